//! Which other files a file reads.

use indexmap::IndexSet;

use tricep_analysis::builtins::loads_file;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{DeclKind, Expr, declarations};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::{Purpose, link, linked_files, locate};

/// `root`, its modules, imports and loaded files, and theirs.
pub fn inputs(db: &dyn Db, root: File) -> IndexSet<File> {
    reached(db, root, |file| linked_files(db, file).to_vec())
}

/// The files that `root` imports, extends or loads, directly or not. They lend it values, which a module does not.
pub fn included_files(db: &dyn Db, root: File) -> IndexSet<File> {
    let mut files = reached(db, root, |file| {
        let statements = declarations(db, file).iter();
        let statements =
            statements.filter(|it| matches!(it.kind(db), DeclKind::Import | DeclKind::Extends));
        statements.filter_map(|&it| link(db, it).file()).collect()
    });
    files.shift_remove(&root);
    files
}

/// `root`, the files that `links` leads to from there, and what any of them loads.
fn reached(db: &dyn Db, root: File, links: impl Fn(File) -> Vec<File>) -> IndexSet<File> {
    let (mut sources, mut loaded, mut next) = (IndexSet::from([root]), Vec::new(), 0);
    while let Some(&file) = sources.get_index(next) {
        next += 1;
        if file.kind(db) != FileKind::Json {
            sources.extend(links(file));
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
