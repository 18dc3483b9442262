//! Names that other files of the workspace export, each with the edit that imports it.

use std::cmp::Reverse;

use super::{Completer, Item, ItemKind, Rank, Subject};
use crate::imports::{Importable, importable, side_effect};
use tricep_analysis::files::{relative_path, shared_parts};
use tricep_analysis::hir::DeclKind;
use tricep_analysis::resolve::symbols;

const MAX_IMPORTS: usize = 30;

impl<'db> Completer<'_, 'db> {
    pub(super) fn importable(&mut self, kinds: &[DeclKind]) {
        let (db, file, typed) = (self.db, self.file, self.cursor.typed());
        if typed.is_empty() || self.cursor.is_quoted() {
            return;
        }
        let (symbols, own) = (symbols(db, file), file.path(db));
        let others = (self.request.workspace)()
            .into_iter()
            .filter(|other| *other != file);
        // The editor matches the rest of the word loosely, so only the first letter must agree.
        let mut found: Vec<&'db Importable> = others
            .flat_map(|other| importable(db, other))
            .filter(|it| kinds.contains(&it.kind) && starts_with(&it.name, &typed[..1]))
            .filter(|it| symbols.global(&it.name).is_none())
            .collect();
        found.sort_by_cached_key(|it| {
            let path = it.file.path(db);
            let shared = shared_parts(path, own);
            (
                !starts_with(&it.name, typed),
                Reverse(shared),
                &it.name,
                path.as_os_str(),
            )
        });
        self.result.is_incomplete |= found.len() > MAX_IMPORTS;
        for export in found
            .into_iter()
            .filter(|it| it.is_of_use_to(db, file))
            .take(MAX_IMPORTS)
        {
            let item = Item::new(export.name.clone(), ItemKind::of(export.kind))
                .ranked(Rank::Imported)
                .detailed(format!(
                    "import from {}{}",
                    relative_path(own, export.file.path(db)),
                    side_effect(db, file)
                ))
                .about(Subject::Importable(export));
            let item = Item {
                extra_edit: Some(export.edit(db, file, self.cursor.range.start())),
                ..item
            };
            self.add(if export.kind == DeclKind::Func {
                self.called(item, true)
            } else {
                item
            });
        }
    }
}

fn starts_with(name: &str, start: &str) -> bool {
    name.get(..start.len())
        .is_some_and(|it| it.eq_ignore_ascii_case(start))
}
