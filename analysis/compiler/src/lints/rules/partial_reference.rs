//! Reads that may lack their property at deployment time.

use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{Partial, Read, ReadSource};
use tricep_analysis::edit::{Fix, extend_reference, read_by_symbol};
use tricep_analysis::finding::{Finding, Place};
use tricep_analysis::hir::{Anchor, DeclKind, Expr, ExprId};
use tricep_analysis::infer::ReferenceCall;

pub(super) static LINT: Lint = Lint {
    code: "partial-reference",
    is_official: false,
    documentation: "
A read that may lack its property at deployment time.

Without an API version, `reference()` gives the provider's answer to the PUT, which need not be complete. A property that
the resource's own body sets is not reported, nor is a deployment. The address of a dynamic public IP is reported however
it is read. The fixes add the API version, or read through the resource's symbol. See [the dialect](dialect.md).",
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

output uri string = reference(cluster.id, cluster.apiVersion).uri",
    check: Check::Expr(&[Form::Call, Form::Member, Form::Index], check),
    fix: Some(add_version),
    other_fix: Some(use_symbol),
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

fn use_symbol<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let call = call_without_version(db, finding.place)?;
    let edit = read_by_symbol(db, call.call, call.target.as_ref()?)?;
    Some(Fix::manual(format!("Read `{}`", edit.text), [edit]))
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
