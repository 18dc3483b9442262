//! An API version that has long been superseded.

use jiff::civil::Date;
use tricep_codes::Tags;
use tricep_syntax::quote;

use crate::lints::shared::reported_expr;
use crate::lints::shared::resources::{possible_types, read_by_id, type_in_id};
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::catalog::{azure, is_stable};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::effects::{RESPELLS_ID, respelled_id_reader};
use tricep_analysis::finding::Finding;
use tricep_analysis::finding::FixHint;
use tricep_analysis::hir::{DeclKind, ExprId, Name};

pub(super) static LINT: Lint = Lint {
    code: "use-recent-api-versions",
    // What it finds depends on more than the files.
    tags: Tags::empty(),
    documentation: "
An old API version for which there is a newer one, or a preview that a stable version has replaced.

It covers resources, and calls of `reference` and the `list*` functions. The versions come from the resource types in
use, which `tricep types update` renews. The fix in the editor writes the newest, whose properties may differ.",
    bad: "
resource zone 'Microsoft.Network/dnsZones@2016-04-01' existing = {
  name: 'example.com'
}",
    good: "
resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = {
  name: 'example.com'
}",
    options: &[
        ("maxAgeInDays", "From this age a version is old; 730 by default. With 0, only the newest is accepted."),
        ("gracePeriodInDays", "A version is not suggested until it is this old, to reach all regions; 90 by default."),
    ],
    check: Check::Expr(&[Form::Str, Form::Call], check),
    fix: Some(fix),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let Some((at, type_name, version)) = used_version(context, expr) else {
        return;
    };
    if let Some(newer) = newer_version(context, type_name, version) {
        let message = format!("`{type_name}@{version}` is out of date. Use `{newer}`.");
        context.report(at, message).fix_hint = Some(FixHint::Respell(Name::new_static(newer)));
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let Some(FixHint::Respell(newer)) = &finding.fix_hint else {
        return None;
    };
    let written = finding
        .place
        .decl
        .body(db)
        .string(reported_expr(finding)?)?;
    let type_name = &written[..written.find('@').map_or(0, |at| at + 1)];
    let decl = finding.place.decl;
    let is_declared_type = decl.body(db).target == reported_expr(finding);
    let title = if is_declared_type && respelled_id_reader(db, decl, newer).is_some() {
        format!("Use `{newer}`, {RESPELLS_ID}")
    } else {
        format!("Use `{newer}`")
    };
    Some(Fix::manual(
        title,
        [finding
            .place
            .replace(db, quote(&format!("{type_name}{newer}")))],
    ))
}

/// Where the version is written, the type, and the version.
fn used_version<'db>(context: &Context<'db>, expr: ExprId) -> Option<(ExprId, &'db str, &'db str)> {
    if context.kind == DeclKind::Resource && context.body.target == Some(expr) {
        let resource = context.resource().filter(|resource| resource.is_azure())?;
        return context.body.string(expr)?.contains('@').then_some((
            expr,
            &resource.name,
            &resource.version,
        ));
    }
    let [id, version, ..] = *read_by_id(context, expr)?.args else {
        return None;
    };
    let type_name =
        possible_types(type_in_id(context, id)?).find(|name| azure(context.db).has_type(name))?;
    Some((version, type_name, context.known_text(version)?))
}

fn newer_version(context: &Context<'_>, type_name: &str, version: &str) -> Option<&'static str> {
    let (db, file, today) = (context.db, context.file(), context.db.system().today());
    // The date is no input, so an answer must not outlive its revision.
    db.report_untracked_read();
    let days = |option: &str| LINT.option(db, file, option).and_then(|days| days.as_i64());
    let longest = days("maxAgeInDays")
        .or(days("maxAllowedAgeInDays"))
        .unwrap_or(730);
    let grace = days("gracePeriodInDays").unwrap_or(90);
    let age = |version: &str| {
        Some(i64::from(
            (today - version.get(..10)?.parse::<Date>().ok()?).get_days(),
        ))
    };
    let own_age = age(version)?;
    let is_old = own_age >= longest;
    let all = azure(db)
        .versions(type_name)
        .iter()
        .map(|it| it.api_version());
    let mut settled = all.filter(|other| {
        *other != version && age(other).is_some_and(|age| (grace..=own_age).contains(&age))
    });
    let stable = settled.clone().find(|other| is_stable(other));
    match (is_stable(version), is_old) {
        (true, false) => None,
        (true, true) | (false, false) => stable,
        (false, true) => stable.or_else(|| settled.find(|other| age(other) < Some(own_age))),
    }
}
