//! References across the workspace, and highlights within a file.

use rowan::{TextRange, TextSize};

use super::index::{Failure, Workspace, paths_to};
use super::search::{Extent, search};
use super::symbol::{Mention, MentionSite, Symbol, mention_at, mentions_named};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::DeclKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub file: File,
    pub range: TextRange,
    pub is_declaration: bool,
}

/// For a path, all paths to the same file.
pub fn references(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    workspace: &dyn Workspace,
) -> Result<Vec<Reference>, Failure> {
    let Some(start) = mention_at(db, file, offset) else {
        return Ok(Vec::new());
    };
    if matches!(start.site, MentionSite::Target | MentionSite::LoadedPath)
        && let Some(Symbol::File(target)) = start.symbol(db)
    {
        let files = workspace.files()?;
        let paths = paths_to(db, &files, target);
        return Ok(paths
            .map(|(file, path)| Reference {
                file,
                range: path.range,
                is_declaration: false,
            })
            .collect());
    }
    Ok(all_mentions(db, start, workspace)?
        .iter()
        .map(|mention| reference(db, mention))
        .collect())
}

pub fn highlights(db: &dyn Db, file: File, offset: TextSize) -> Vec<Reference> {
    let found = mention_at(db, file, offset).and_then(|start| search(db, start, Extent::File).ok());
    found
        .iter()
        .flat_map(|found| &found.mentions)
        .map(|mention| reference(db, mention))
        .collect()
}

/// With the uses under another name, where it is imported with `as`.
pub(super) fn all_mentions<'db>(
    db: &'db dyn Db,
    start: Mention<'db>,
    workspace: &dyn Workspace,
) -> Result<Vec<Mention<'db>>, Failure> {
    let mut all = Vec::new();
    for mention in search(db, start, Extent::Workspace(workspace))?.mentions {
        all.push(mention);
        if mention.site == MentionSite::ImportedName
            && let Some(alias) = mentions_named(db, mention.decl, mention.decl.name(db)).first()
        {
            all.extend(
                search(db, *alias, Extent::File)?
                    .mentions
                    .iter()
                    .filter(|it| it.site != MentionSite::Name),
            );
        }
    }
    Ok(all)
}

fn reference<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Reference {
    let decl = mention.decl;
    let is_declaration = match mention.site {
        MentionSite::Name if decl.kind(db) == DeclKind::ImportedName => decl.is_aliased(db),
        MentionSite::Name => decl.kind(db) != DeclKind::ParamValue,
        MentionSite::Local(_) | MentionSite::TypeMember(..) => true,
        _ => false,
    };
    Reference {
        file: decl.file(db),
        range: mention.range,
        is_declaration,
    }
}
