//! A public module that has a newer version.

use tricep_codes::Tags;
use tricep_syntax::quote;

use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Decl, DeclKind};
use tricep_analysis::resolve::artifact::{
    Artifact, PUBLIC_REGISTRY, RegistryReference, Version, public_modules,
};

pub(super) static LINT: Lint = Lint {
    code: "use-recent-module-versions",
    // What it finds depends on more than the files.
    tags: Tags::empty(),
    documentation: "
A module of the public registry that has a newer version.

The versions come from the index of public modules as it was last downloaded. Without it, nothing is reported. The fix
in the editor writes the newest version, whose parameters may differ.",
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

fn newer_tag<'db>(db: &'db dyn Db, module: Decl<'db>) -> Option<&'db str> {
    let artifact = Artifact::linked_by(db, module)?;
    let Artifact::Registry(RegistryReference {
        registry,
        repository,
        version: Version::Tag(tag),
    }) = artifact
    else {
        return None;
    };
    let path = repository
        .strip_prefix("bicep/")
        .filter(|_| registry == PUBLIC_REGISTRY)?;
    let modules = public_modules(db);
    let newest = &modules[modules.binary_search_by_key(&path, |it| &it.path).ok()?]
        .versions
        .first()?
        .tag;
    let numbers = |tag: &str| {
        tag.split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<Vec<u64>>>()
    };
    (numbers(newest)? > numbers(&tag)?).then_some(newest)
}
