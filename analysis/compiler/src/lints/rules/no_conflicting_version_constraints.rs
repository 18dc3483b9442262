//! Version constraints that exclude each other. `diagnostics::configuration` reports them.

use crate::lints::Lint;

pub(crate) const LINT: Lint = Lint {
    code: "no-conflicting-version-constraints",
    documentation: "
A file and its local modules whose `bicep.version` constraints no version of Bicep meets at once.

One compiler builds them all, so the project cannot be built as configured. Imported files do not count.",
    bad: r#"
//- main.bicep
module network 'network/main.bicep' = {}
module legacy 'legacy/main.bicep' = {}
//- network/main.bicep
//- network/bicepconfig.json
{ "bicep": { "version": ">=0.40" } }
//- legacy/main.bicep
//- legacy/bicepconfig.json
{ "bicep": { "version": "<0.30" } }"#,
    good: "
//- main.bicep
module network 'network/main.bicep' = {}",
    ..Lint::ERROR
};
