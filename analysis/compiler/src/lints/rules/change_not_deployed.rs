//! Edits that `@onlyIfNotExists` will keep from a resource that already exists.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{
    ChangeKind, ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, WritePolicy, changes, write_policy,
};
use tricep_analysis::edit::{
    Fix, Names, TextEdit, camel_case, declare_above, decorator_name, line_ending,
};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Call, Decl, DeclKind, ExprId};
use tricep_codes::Tags;

pub(super) static LINT: Lint = Lint {
    code: "change-not-deployed",
    // What it finds depends on more than the files.
    tags: Tags::empty(),
    is_official: false,
    documentation: "
An edit that will not reach a resource that already exists, because it has `@onlyIfNotExists()`.

Each property that was added, changed or removed is reported, also where the edit is in a variable or in a parameter's
default. An edit in a parameter file, or to the arguments of a module, is reported there. The editor compares with git's
`HEAD`, or with the file as it was opened; `tricep check --since REV` compares with that revision. The fixes switch to
`@onlyIfModified()`, or make the decorator conditional on a new parameter. Below, `tags` is new.",
    bad: "
@onlyIfNotExists()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: 'web' }
}",
    good: "
@onlyIfModified()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: 'web' }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    fix: Some(switch),
    other_fix: Some(make_conditional),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    if write_policy(db, decl) != (WritePolicy::IfMissing { condition: None })
        || decl.header(db).is_existing
    {
        return;
    }
    for change in changes(db, decl) {
        let verb = match change.kind {
            ChangeKind::Added => "added",
            ChangeKind::Changed => "changed",
            ChangeKind::Removed => "removed",
        };
        let what = if change.path.is_empty() {
            "The body".to_owned()
        } else {
            format!("`{}`", change.path)
        };
        let how = if change.is_by_default {
            " through a parameter's default"
        } else {
            ""
        };
        let message = format!(
            "{what} was {verb}{how}, but `@onlyIfNotExists` skips `{}` wherever it already exists. \
             The deployment will succeed there without this edit.",
            decl.name(db)
        );
        context.report(change.anchor, message);
    }
}

fn switch<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let decl = finding.place.decl;
    let (_, call) = decorator(db, decl)
        .filter(|_| tricep_analysis::checks::why_not_comparable(db, decl).is_none())?;
    Some(Fix::manual(
        "Switch to `@onlyIfModified()`",
        [decl.at(call.name.span).replace(db, ONLY_IF_MODIFIED)],
    ))
}

fn make_conditional<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (decl, file) = (finding.place.decl, finding.place.decl.file(db));
    let (expr, call) = decorator(db, decl)?;
    let name = Names::of(db, file).fresh(&[camel_case(&["update", decl.name(db)])]);
    let (description, ending) = (
        decorator_name(db, decl, "description"),
        line_ending(db, file),
    );
    let param = format!(
        "@{description}('Deploy {} even if it exists.'){ending}param {name} bool = false",
        decl.name(db)
    );
    let arguments = rowan::TextRange::new(
        decl.source(db).range(call.name.span).end(),
        decl.source(db).range(expr).end(),
    );
    let edits = [
        declare_above(db, decl, &param),
        TextEdit::replace(file, arguments, format!("(!{name})")),
    ];
    Some(Fix::manual(
        format!("Deploy it when a new parameter `{name}` is true"),
        edits,
    ))
}

/// The decorator that the fixes change. Both write the dialect, so a portable project has none.
fn decorator<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<(ExprId, &'db Call)> {
    let is_portable = config(db, decl.file(db)).is_portable;
    decl.body(db)
        .decorator(ONLY_IF_NOT_EXISTS)
        .filter(|_| !is_portable)
}
