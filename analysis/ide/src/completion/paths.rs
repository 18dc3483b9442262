//! Paths of local files.

use std::path::Path;

use tricep_syntax::literals::escape;
use tricep_syntax::quote;

use super::{Completer, Item, ItemKind, Rank, Snippet};
use tricep_analysis::files::normalise;
use tricep_analysis::resolve::Purpose;

impl<'db> Completer<'_, 'db> {
    pub(super) fn paths(&mut self, purpose: Purpose) {
        let (db, written) = (self.db, self.cursor.written());
        if purpose == Purpose::Using {
            self.add(
                Item::new("none", ItemKind::Keyword)
                    .ranked(Rank::Unlikely)
                    .detailed("a file that others extend"),
            );
        }
        if !matches!(purpose, Purpose::Load | Purpose::Extends) && self.artifacts(&written, purpose)
        {
            return;
        }
        let before = &written[..written.rfind('/').map_or(0, |slash| slash + 1)];
        if before.starts_with('/') {
            return;
        }
        let own = self.file.path(db);
        let folder = normalise(&own.parent().unwrap_or(own).join(before));
        // Not through a query: this is the one moment when the list must be fresh, and nothing depends on it.
        let Ok(mut entries) = db.system().list(&folder) else {
            return;
        };
        entries.sort();
        let wants_hidden = written[before.len()..].starts_with('.');
        for entry in entries
            .iter()
            .filter(|it| wants_hidden || !it.name.starts_with('.'))
        {
            let path = format!("{before}{}", entry.name);
            if entry.is_folder {
                self.partial(
                    Item::new(format!("{}/", entry.name), ItemKind::Folder),
                    &format!("{path}/"),
                );
            } else if is_usable(&entry.name, purpose) && folder.join(&entry.name) != own {
                self.add_string(
                    Item::new(&entry.name, ItemKind::File).ranked(Rank::Fitting),
                    &quote(&path),
                );
            }
        }
        if folder.parent().is_some() {
            self.partial(Item::new("../", ItemKind::Folder), &format!("{before}../"));
        }
    }

    /// Adds the start of a path or a reference, and leaves the cursor inside the quotes.
    pub(super) fn partial(&mut self, item: Item<'db>, text: &str) {
        self.add_string(
            item.expanding(Snippet::around(&format!("'{}", escape(text)), "'")),
            &quote(text),
        );
    }
}

fn is_usable(name: &str, purpose: Purpose) -> bool {
    let extensions: &[&str] = match purpose {
        Purpose::Load => return true,
        Purpose::Extends => &["bicepparam"],
        Purpose::Extension => &["tgz"],
        _ if name == tricep_analysis::config::FILE_NAME => &[],
        _ => &["bicep", "json", "jsonc", "arm"],
    };
    Path::new(name)
        .extension()
        .is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}
