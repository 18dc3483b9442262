//! The paths in a file that lead to another.

use rowan::TextRange;

use super::symbol::{MentionSite, Symbol, mentions};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, declarations};

/// Each string and its file, which for a registry module is its template in the cache.
pub fn links(db: &dyn Db, file: File) -> Vec<(TextRange, File)> {
    let all = declarations(db, file)
        .iter()
        .flat_map(|&decl| mentions(db, decl));
    let paths = all.filter(|it| match it.site {
        MentionSite::Target => {
            !matches!(it.decl.kind(db), DeclKind::Resource | DeclKind::Extension)
        }
        site => site == MentionSite::LoadedPath,
    });
    paths
        .filter_map(|path| match path.symbol(db)? {
            Symbol::File(target) => Some((path.range, target)),
            _ => None,
        })
        .collect()
}
