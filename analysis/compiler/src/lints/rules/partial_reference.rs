//! Reads that may lack their property at deployment time.

use super::use_resource_symbol_reference::USE_SYMBOL;
use crate::lints::shared::reported_expr;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{Partial, Read, ReadSource};
use tricep_analysis::edit::{Fix, extend_reference, read_by_symbol, symbol_text};
use tricep_analysis::finding::{Finding, Place};
use tricep_analysis::hir::{Anchor, DeclKind, Expr, ExprId};
use tricep_analysis::infer::ReferenceCall;
use tricep_analysis::resolve::ExprRef;

pub(super) static LINT: Lint = Lint {
    code: "partial-reference",
    is_official: false,
    documentation: "
A read that may lack its property at deployment time.

Without an API version, `reference()` gives the provider's answer to the PUT, which need not be complete. A property that
the resource's own body sets is not reported, nor is a deployment. The address of a dynamic public IP is reported however
it is read. The fixes read through the resource's symbol, or add the API version.

A few properties, such as a host pool's registration token, are only in the answer to the PUT. For those it is the GET that
is reported, and the fix drops the API version. See [the dialect](dialect.md).",
    bad: "
resource cluster 'Microsoft.Kusto/clusters@2024-04-13' = {
  name: 'telemetry'
  location: resourceGroup().location
  sku: { name: 'Standard_L8s', tier: 'Standard' }
}

output uri string = reference(cluster.id).uri",
    good: "
resource cluster 'Microsoft.Kusto/clusters@2024-04-13' = {
  name: 'telemetry'
  location: resourceGroup().location
  sku: { name: 'Standard_L8s', tier: 'Standard' }
}

output uri string = cluster.properties.uri",
    check: Check::Expr(&[Form::Call, Form::Member, Form::Index], check),
    fix: Some(change_source),
    other_fix: Some(add_version),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let (db, here) = (context.db, context.decl.expr_ref(expr));
    let is_relevant =
        !matches!(&context.body[expr], Expr::Call(call) if call.name.text != "reference");
    let is_end = is_relevant && context.body.access_into(expr).is_none();
    let Some(read) = is_end.then(|| Read::around(db, here)).flatten() else {
        return;
    };
    // A variable that holds the whole result is judged where a property is picked from it.
    let step = read
        .first_property(db)
        .filter(|&step| step < read.steps.len());
    let is_judged_here = match step {
        Some(step) => read.steps[step].decl == context.decl,
        None => context.kind != DeclKind::Var || context.body.value != Some(expr),
    };
    if let Some(partial) = read
        .partial(db)
        .filter(|_| is_judged_here && read.missing(db).is_none())
    {
        let place = match &read.source {
            ReadSource::Call(call)
                if partial == Partial::NoVersion && call.call.decl == context.decl =>
            {
                call.call.place()
            }
            _ => here.place(),
        };
        context.report_at(place, partial.message(db, &read));
    }
}

fn add_version<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    Some(Fix::manual(
        "Add the API version",
        [extend_reference(
            db,
            &call_without_version(db, finding.place)?,
            "",
        )?],
    ))
}

fn change_source<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    use_symbol(db, finding).or_else(|| use_put_response(db, finding))
}

fn use_symbol<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let call = call_without_version(db, finding.place)?;
    let edit = read_by_symbol(db, call.call, call.target.as_ref()?)?;
    // The title of `use-resource-symbol-reference`'s fix, so that a call with both warnings offers it once.
    Some(Fix::manual(USE_SYMBOL, [edit]))
}

/// Replaces the read up to its `properties` with a `reference()` that has no API version.
fn use_put_response<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let read = Read::around(db, finding.place.decl.expr_ref(reported_expr(finding)?))
        .filter(|it| it.partial(db) == Some(Partial::OnlyInPutResponse))?;
    let resource = read.declared()?;
    let is_plain = |step: &ExprRef<'db>| {
        let is_safe_access = step.decl.body(db).access(step.expr).is_some_and(|it| it.1);
        step.decl == finding.place.decl && !is_safe_access
    };
    if resource.header(db).is_existing || !read.steps.iter().all(is_plain) {
        return None;
    }
    let symbol = match &read.source {
        ReadSource::Symbol(_, symbol) => symbol.place().text(db).to_owned(),
        ReadSource::Call(call) => symbol_text(db, call.call.decl, call.target.as_ref()?)?,
    };
    let step = read.steps.get(read.first_property(db)?)?;
    let (properties, _) = step.decl.body(db).access(step.expr)?;
    let text = format!("reference({symbol}.id)");
    let edit = step.decl.at(properties).replace(db, text);
    Some(Fix::manual("Read the answer to the PUT", [edit]))
}

fn call_without_version<'db>(db: &'db dyn Db, place: Place<'db>) -> Option<ReferenceCall<'db>> {
    let Anchor::Expr(expr) = place.anchor else {
        return None;
    };
    let read = Read::around(db, place.decl.expr_ref(expr))
        .filter(|it| it.partial(db) == Some(Partial::NoVersion))?;
    if let ReadSource::Call(call) = read.source {
        Some(call)
    } else {
        None
    }
}
