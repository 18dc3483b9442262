//! `test`, on generated files, since hardly any public project has tests.

use anyhow::{Result, ensure};
use tricep_tests::Project;

use crate::Setup;
use crate::commands::cost;
use crate::table::{compare, heading};

const CONFIG: &str = r#"//- bicepconfig.json
{ "experimentalFeaturesEnabled": { "testFramework": true, "assertions": true } }
"#;

pub(crate) fn run(setup: &Setup) -> Result<()> {
    heading("`test`", &["ms", "Tricep", "peer", "ratio"]);
    // A template may have 32 assertions.
    for count in [2, 32] {
        let project = Project::new("", &fixture(count));
        let mut times = [None; 2];
        for (compiler, time) in setup.compilers.iter().zip(&mut times) {
            let mut command = compiler.command();
            command.arg("test").arg(project.path("tests.bicep"));
            let output = command.arg("--no-restore").output()?;
            let errors = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "{command:?} failed: {errors}");
            *time = cost(&mut command, setup.rounds)?.milliseconds;
        }
        let name = format!("{count} tests of {count} resources and assertions");
        compare(&name, times[0], times[1]);
    }
    Ok(())
}

fn fixture(count: usize) -> String {
    let mut template = "//- main.bicep\nparam stage string\nparam location string\n".to_owned();
    let mut tests = "//- tests.bicep\n".to_owned();
    for n in 0..count {
        template += &format!(
            "
var name{n} = toLower('st${{stage}}{n}${{uniqueString(stage, location)}}')
resource account{n} 'Microsoft.Storage/storageAccounts@2023-01-01' = {{
  name: name{n}
  location: location
  kind: 'StorageV2'
  sku: {{ name: stage == 'S0' ? 'Standard_GRS' : 'Standard_LRS' }}
}}
assert fits{n} = length(name{n}) <= 24 && startsWith(name{n}, 'sts')
"
        );
        tests += &format!(
            "test stage{n} 'main.bicep' = {{\n  params: {{ stage: 'S{n}', location: 'westeurope' }}\n}}\n"
        );
    }
    [CONFIG, &template, &tests].concat()
}
