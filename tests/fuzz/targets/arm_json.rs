//! Any bytes as an ARM template that is called, imported from and given parameters, and as data and configuration.

#![no_main]

use std::fmt::Write;

use tricep_analysis::hir::DeclKind;
use tricep_analysis::template::template;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::diagnostics;
use tricep_syntax::quote;
use tricep_tests::invariants::built;

const USERS: &str = "
module called 'a.json' = { params: { a: 1 } }
output all object = called.outputs
//- main.bicepparam
using 'a.json'
param a = { kind: 'a', b: [1] }
//- json.bicep
output json any = loadJsonContent('a.json')
//- configured/yaml.bicep
output yaml any = loadYamlContent('../a.json')
";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut fixture = Fixture::new(USERS);
    fixture.system.write(&Fixture::path("a.json"), bytes);
    fixture
        .system
        .write(&Fixture::path("configured/bicepconfig.json"), bytes);
    let mut importer = String::new();
    let exports = template(&fixture.db, fixture.named("a.json"))
        .iter()
        .flat_map(|it| it.exports());
    for (number, (name, kind)) in exports.enumerate() {
        _ = writeln!(
            importer,
            "import {{ {} as i{number} }} from 'a.json'",
            quote(&name)
        );
        _ = match kind {
            DeclKind::Type => writeln!(importer, "param p{number} i{number}"),
            DeclKind::Var => writeln!(importer, "output o{number} any = i{number}"),
            _ => Ok(()),
        };
    }
    let importer = fixture.edit("importer.bicep", &importer);
    for &file in fixture.files.iter().chain([&importer]) {
        diagnostics(&fixture.db, file);
        built(&fixture.db, file);
    }
});
