//! A template over the size limit. The plan finds it.

use crate::lints::Lint;

pub(super) static LINT: Lint = Lint {
    code: tricep_plan::TEMPLATE_TOO_LARGE,
    is_official: false,
    documentation: "
A template that is over Resource Manager's limit of 4 MB, even without white space. Also a resource of over 1 MB,
and an expression of over 81,920 characters.

Each module declaration holds a copy of that module's whole template. The message names those that weigh most. A loop
holds only one copy, and a template spec none. Below, `site.bicep` stands for a module of over 2 MB.",
    bad: "
module east 'site.bicep' = { params: { region: 'eastus' } }
module west 'site.bicep' = { params: { region: 'westus' } }
//- site.bicep
param region string",
    good: "
module sites 'site.bicep' = [for region in ['eastus', 'westus']: { params: { region: region } }]",
    ..Lint::WARNING
};
