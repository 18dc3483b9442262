//! A region that the user of a file cannot choose.

use rowan::TextRange;

use crate::lints::shared::locations::module_locations;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, TextEdit};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Anchor, DeclKind, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "no-hardcoded-location",
    documentation: "
A fixed string other than `'global'` as the `location` of a resource, or as an optional location parameter of a module.

Whoever deploys the file may not be able to use that region. If the string comes from a variable, the variable is
reported, and the fix in the editor turns it into a parameter.",
    bad: "
var location = 'westus'

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app'
  location: location
}",
    good: "
param location string = 'westus'

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app'
  location: location
}",
    check: Check::Declaration(&[DeclKind::Resource, DeclKind::Module], check),
    fix: Some(fix),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    if context.kind == DeclKind::Resource {
        context
            .body
            .field("location")
            .into_iter()
            .for_each(|value| check_value(context, value));
        return;
    }
    for param in module_locations(context) {
        context
            .field(&["params", param])
            .into_iter()
            .for_each(|value| check_value(context, value));
    }
}

fn check_value(context: &mut Context<'_>, value: ExprId) {
    let source = context.decl.expr_ref(value).resolve_value(context.db);
    let body = source.decl.body(context.db);
    if body
        .string(source.expr)
        .is_none_or(|text| text.eq_ignore_ascii_case("global"))
    {
        return;
    }
    if source.decl == context.decl {
        context.report(
            value,
            "Nobody can deploy this to another region. Take the location from a parameter.",
        );
    } else if body.value == Some(source.expr) {
        let message =
            "This variable fixes the region that resources are deployed to. Make it a parameter.";
        context.report_at(source.decl.at(Anchor::Name), message);
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let variable = Some(finding.place.decl)
        .filter(|it| it.kind(db) == DeclKind::Var && !it.header(db).is_exported)?;
    let source = variable.source(db);
    let start = TextRange::new(source.whole.start(), source.name.end());
    let annotation = if variable.body(db).annotation.is_some() {
        ""
    } else {
        " string"
    };
    let edit = TextEdit::replace(
        variable.file(db),
        start,
        format!("param {}{annotation}", variable.name(db)),
    );
    Some(Fix::manual("Make it a parameter", [edit]))
}
