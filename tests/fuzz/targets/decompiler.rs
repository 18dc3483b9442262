//! Any text as a template, as a parameter file and as pasted JSON. What comes out of the first has no errors.

#![no_main]

use tricep_analysis::files::File;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::has_errors;
use tricep_decompile::{decompile, decompile_parameters, paste};

const SCHEMA: &str = r#"{ "$schema": "/deploymentTemplate.json", "#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut fixture = Fixture::new("");
    let (source, output) = (Fixture::path("a.json"), Fixture::path("a.bicep"));
    _ = paste(&fixture.db, fixture.file, 0.into(), text);
    _ = decompile_parameters(&fixture.db, &source, text, &output, None);
    // The fuzzer would be slow to find the schema.
    let template = text.replacen('{', SCHEMA, 1);
    if let Ok(result) = decompile(&fixture.db, &source, &template, &output) {
        for file in &result.files {
            File::edit(&mut fixture.db, &file.path, file.text.as_str().into());
        }
        assert!(!has_errors(&fixture.db, File::at(&fixture.db, &output)));
    }
});
