//! Values that are one slip away from a suggestion.
//!
//! This file judges the strings that are written out. The plan judges those that it computes, under the same code.

use tricep_analysis::azure::{Spelling, is_near_any_list, near_miss};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::{Finding, FixHint, Place};
use tricep_analysis::hir::{Anchor, ExprId};
use tricep_analysis::secrets::hides_values_in_messages;
use tricep_analysis::suggestions::{LIKELY_TYPO, Position, likely_typo, typo_message, value_kinds};
use tricep_syntax::quote;

use crate::lints::shared::open_enums::{KINDS, Unsuggested};
use crate::lints::{Check, Context, Lint, planned};

pub(super) static LINT: Lint = Lint {
    code: LIKELY_TYPO,
    is_official: false,
    documentation: "
A value that is one slip away from a suggested one, or a size that contradicts its tier.

It covers every open enum, and [Azure's values](azure-values.md) such as regions, sizes and roles, also where the plan
computes them. A value that may just be newer than the list, such as `Standard_D2s_v9`, is not reported.",
    bad: "
param location string = 'westeurop'

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app'
  location: location
}",
    good: "
param location string = 'westeurope'

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app'
  location: location
}",
    check: Check::Declaration(&KINDS, check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    for (expr, _) in context.body.exprs.iter() {
        if let Some((meant, noun)) = azure_typo(context, expr) {
            report(context, expr, noun, meant);
            continue;
        }
        for unsuggested in context.unsuggested(expr) {
            check_open_enum(context, expr, &unsuggested);
        }
    }
}

fn azure_typo(context: &Context<'_>, expr: ExprId) -> Option<(&'static str, &'static str)> {
    let written = context.body.string(expr)?;
    if !is_near_any_list(written) || context.body.is_key(expr) {
        return None;
    }
    let kinds = value_kinds(context.db, context.decl, Position::Value(expr));
    let typo = likely_typo(written, &kinds)?;
    // A closed enum has an error of its own for it, and the author of an open one may know better.
    let expected = context.inference.expected(expr);
    let choices = expected.and_then(|it| it.choices(context.db));
    let is_judged = choices.is_some_and(|it| !it.is_open || it.values.contains(&context.ty(expr)));
    (!is_judged).then_some(typo)
}

fn check_open_enum<'db>(
    context: &mut Context<'db>,
    expr: ExprId,
    unsuggested: &Unsuggested<'db>,
) -> Option<()> {
    let db = context.db;
    let written = unsuggested.value.as_str(db)?;
    let suggestions = unsuggested.suggestions.iter();
    let suggestions = suggestions.filter_map(|it| Some(it.as_str(db)?.as_str()));
    let meant = near_miss(written, suggestions, Spelling::Codes)?;
    let is_compared = context.body.string(expr).is_some();
    if context.is_operand(expr) && !is_compared {
        return None;
    }
    let literal = literal(context, expr, unsuggested);
    if let Some(Place {
        decl,
        anchor: Anchor::Expr(literal),
    }) = literal
    {
        // Azure's own list may be newer than the resource type's, and has judged the string already.
        let kinds = value_kinds(db, decl, Position::Value(literal));
        let mut lists = kinds.iter().filter_map(|kind| kind.list());
        if lists.any(|list| list.find(written).is_some()) || likely_typo(written, &kinds).is_some()
        {
            return None;
        }
    }
    let place = literal.unwrap_or(context.decl.at(expr));
    if hides_values_in_messages(db, context.decl) || hides_values_in_messages(db, place.decl) {
        return None;
    }
    let message = typo_message(written, "suggested value", meant);
    context.report_at(place, message).fix_hint = literal.map(|_| FixHint::Respell(meant.into()));
    Some(())
}

/// The string in this file that gives the value, which may lie in a variable.
fn literal<'db>(
    context: &Context<'db>,
    expr: ExprId,
    unsuggested: &Unsuggested<'db>,
) -> Option<Place<'db>> {
    let db = context.db;
    let value = context.decl.expr_ref(expr);
    let sources = value.sources_of_part(db, &unsuggested.path);
    let mut values = sources.iter().map(|source| source.value);
    let literal =
        values.find(|it| it.decl.body(db).string(it.expr) == unsuggested.value.as_str(db));
    Some(literal?.place())
}

fn report(context: &mut Context<'_>, literal: ExprId, noun: &str, meant: &str) -> Option<()> {
    if hides_values_in_messages(context.db, context.decl) {
        return None;
    }
    let written = context.body.string(literal)?;
    let message = typo_message(written, &format!("known {noun}"), meant);
    context.report(literal, message).fix_hint = Some(FixHint::Respell(meant.into()));
    Some(())
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (literal, meant) = match &finding.fix_hint {
        Some(FixHint::Respell(meant)) => (finding.place, meant.to_string()),
        _ => planned::respelling(db, finding)?,
    };
    let text = quote(&meant);
    let title = format!("Change to `{text}`");
    Some(Fix::manual(title, [literal.replace(db, text)]))
}
