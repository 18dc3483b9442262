//! A file that allows more versions than its modules do. `diagnostics::configuration` reports it.

use crate::lints::Lint;

pub(crate) const LINT: Lint = Lint {
    code: "no-incompatible-entrypoint-version",
    documentation: "
A file whose `bicep.version` allows a version of Bicep that one of its local modules rules out.

A file without the setting allows every version. A pipeline that installs Bicep by this file's constraint may then get
one that cannot build the module. Give the file a constraint at least as narrow. Imported files do not count.",
    bad: r#"
//- main.bicep
module network 'network/main.bicep' = {}
//- network/main.bicep
//- network/bicepconfig.json
{ "bicep": { "version": ">=0.40" } }"#,
    good: r#"
//- bicepconfig.json
{ "bicep": { "version": ">=0.40" } }"#,
    ..Lint::WARNING
};
