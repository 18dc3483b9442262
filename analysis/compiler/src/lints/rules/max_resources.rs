//! Azure's limit on the resources of a template.

use crate::lints::shared::limits::at_most;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::hir::{Decl, DeclKind};

pub(super) static LINT: Lint = Lint {
    code: "max-resources",
    documentation: "
More than 800 resources and modules in one file.

Azure refuses such a template. Move some of them into a module. Each turn of a loop counts for Azure, but not here.",
    bad: "
module site1 'site.bicep' = {}
// ...
module site801 'site.bicep' = {}",
    good: "
module eastSites 'east.bicep' = {}
module westSites 'west.bicep' = {}",
    check: Check::File(check),
    ..Lint::ERROR
};

fn check(context: &mut FileContext<'_>) {
    let db = context.db;
    let is_deployed = |decl: &Decl<'_>| {
        matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module)
            && !decl.header(db).is_existing
    };
    at_most(
        context,
        800,
        "resources and modules",
        context.declarations.iter().copied().filter(is_deployed),
    );
}
