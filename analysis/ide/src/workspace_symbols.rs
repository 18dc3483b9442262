//! Finding a declaration anywhere in the workspace by a part of its name.

use rowan::TextRange;

use super::index::summary;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::DeclKind;

/// Editors ask again with each letter typed, so only the best are needed.
const MAX_RESULTS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkspaceSymbol<'db> {
    pub name: &'db str,
    pub kind: DeclKind,
    pub file: File,
    pub range: TextRange,
}

/// The names that hold the letters of `query` in order and in any case, the closest first.
pub fn workspace_symbols<'db>(
    db: &'db dyn Db,
    files: &[File],
    query: &str,
) -> Vec<WorkspaceSymbol<'db>> {
    let query = query.trim().as_bytes();
    let mut found = Vec::new();
    for &file in files {
        for it in &summary(db, file).names {
            if let Some(rank) = rank(it.name.as_bytes(), query) {
                let symbol = WorkspaceSymbol {
                    name: &it.name,
                    kind: it.kind,
                    file,
                    range: it.range,
                };
                found.push(((rank, it.name.len(), found.len()), symbol));
            }
        }
    }
    if found.len() > MAX_RESULTS {
        found.select_nth_unstable_by_key(MAX_RESULTS, |(order, _)| *order);
        found.truncate(MAX_RESULTS);
    }
    found.sort_unstable_by_key(|(order, _)| *order);
    found.into_iter().map(|(_, symbol)| symbol).collect()
}

/// 0 for a prefix, 1 for any other part, and 2 for scattered letters.
fn rank(name: &[u8], query: &[u8]) -> Option<u8> {
    let mut letters = name.iter();
    query
        .iter()
        .all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(wanted)))
        .then(|| {
            match name
                .windows(query.len().max(1))
                .position(|part| part.eq_ignore_ascii_case(query))
            {
                Some(0) => 0,
                Some(_) => 1,
                None => 2,
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use tricep_analysis::testing::Fixture;

    #[test]
    fn closer_names_come_first() {
        let fixture = Fixture::new(
            "var nextTry = 1\nparam other int\nresource vnet 'a/b@1' = {\n  resource network 'c' = {}\n}\n\
             //- b.bicep\noutput NET int = 1",
        );
        let found = workspace_symbols(&fixture.db, &fixture.files, "net");
        assert_eq!(
            found.iter().map(|it| it.name).collect::<Vec<_>>(),
            ["NET", "network", "vnet", "nextTry"]
        );
        assert_eq!(workspace_symbols(&fixture.db, &fixture.files, "").len(), 5);
    }
}
