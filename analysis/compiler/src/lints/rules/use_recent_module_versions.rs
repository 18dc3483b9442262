//! A registry module that has a newer version.

use tricep_codes::Tags;
use tricep_syntax::quote;

use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::{Finding, Severity};
use tricep_analysis::hir::{Decl, DeclKind};
use tricep_analysis::resolve::artifact::{Artifact, known_newer_tag};

pub(super) static LINT: Lint = Lint {
    code: "use-recent-module-versions",
    // What it finds depends on more than the files.
    tags: Tags::empty(),
    default_level: Some(Severity::Hint),
    documentation: "
A registry module that has a newer version.

A public module's versions come from the index as it was last downloaded, and any other's from the module cache. The fix
in the editor writes the newest version, whose parameters may differ. `tricep upgrade` shows how.",
    bad: "
module vault 'br/public:avm/res/key-vault/vault:0.9.0' = {
  params: { name: 'secrets' }
}",
    good: "
module vault 'br/public:avm/res/key-vault/vault:0.13.0' = {
  params: { name: 'secrets' }
}",
    check: Check::Declaration(&[DeclKind::Module], check),
    fix: Some(fix),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    if let Some(path) = context.body.target
        && let Some(newest) = newer_tag(context.db, context.decl)
    {
        context.report(
            path,
            format!("This module has a newer version, `{newest}`."),
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (decl, newest) = (finding.place.decl, newer_tag(db, finding.place.decl)?);
    let (module, _) = decl.header(db).target.as_ref()?.rsplit_once(':')?;
    Some(Fix::manual(
        format!("Use `{newest}`"),
        [finding
            .place
            .replace(db, quote(&format!("{module}:{newest}")))],
    ))
}

fn newer_tag<'db>(db: &'db dyn Db, module: Decl<'db>) -> Option<String> {
    match Artifact::linked_by(db, module)? {
        Artifact::Registry(reference) => known_newer_tag(db, module.file(db), &reference),
        Artifact::TemplateSpec(_) => None,
    }
}
