//! Which files a build reads, so that its output never replaces one of them.

use indexmap::IndexSet;

use crate::builtins::loads_file;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Expr, declarations};
use crate::infer::infer;
use crate::resolve::{Purpose, linked_files, locate};

/// `root`, its modules, imports and loaded files, and theirs.
pub fn inputs(db: &dyn Db, root: File) -> IndexSet<File> {
    let (mut sources, mut loaded, mut next) = (IndexSet::from([root]), Vec::new(), 0);
    while let Some(&file) = sources.get_index(next) {
        next += 1;
        if file.kind(db) != FileKind::Json {
            sources.extend(linked_files(db, file));
            loaded.extend(loaded_files(db, file));
        }
    }
    sources.extend(loaded);
    sources
}

fn loaded_files(db: &dyn Db, file: File) -> impl Iterator<Item = File> {
    declarations(db, file).iter().flat_map(move |&decl| {
        decl.body(db).exprs.values().filter_map(move |expr| {
            let Expr::Call(call) = expr else { return None };
            let path = call.args.first().filter(|_| loads_file(&call.name.text))?;
            locate(
                db,
                file,
                infer(db, decl).ty(*path).as_str(db)?,
                Purpose::Load,
            )
            .ok()
        })
    })
}
