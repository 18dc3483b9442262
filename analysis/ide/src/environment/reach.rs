//! Which parameter files lead to a file. This reads only summaries, so no other deployment is analysed for it.

use std::path::Path;

use rustc_hash::FxHashSet;
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::DeclKind;
use tricep_compiler::offline::{PARAMETERS_FOLDER, is_base_file, template_of_json};

use crate::index::summary;

pub fn is_environment(db: &dyn Db, file: File) -> bool {
    file.kind(db) == FileKind::Parameters && file.exists(db) && !is_base_file(db, file)
        || template_of_json(db, file).is_some()
}

/// The environments of `file`, sorted by path: those among `candidates`, those beside it, and those that its
/// configuration names. For an environment, they are itself and the others of its template.
pub fn reaching(db: &dyn Db, candidates: &[File], file: File) -> Vec<File> {
    let mut all = candidates.to_vec();
    // A file that is opened alone has no workspace to search.
    if let Some(folder) = file.path(db).parent() {
        all.extend(File::all_in(db, folder, &[FileKind::Parameters]));
        all.extend(json_files_near(db, folder));
    }
    let configured = config(db, file).environments.keys();
    all.extend(configured.map(|path| File::at(db, path)));
    if is_environment(db, file) {
        all.push(file);
        let template = local_template(db, file);
        all.retain(|&it| it == file || template.is_some() && local_template(db, it) == template);
    } else {
        all.retain(|&it| reached(db, it).contains(&file));
    }
    all.retain(|&it| is_environment(db, it));
    all.sort_by_key(|it| it.path(db));
    all.dedup();
    all
}

/// `root`, and the files that it leads to through `using`, `extends`, modules and imports.
#[salsa::tracked]
pub(super) fn reached(db: &dyn Db, root: File) -> FxHashSet<File> {
    let mut seen = FxHashSet::from_iter([root]);
    let mut pending = vec![root];
    while let Some(file) = pending.pop() {
        for &(_, target) in links(db, file) {
            if seen.insert(target) {
                pending.push(target);
            }
        }
    }
    seen
}

fn local_template(db: &dyn Db, file: File) -> Option<File> {
    let mut links = links(db, file).iter();
    links.find_map(|&(kind, target)| (kind == DeclKind::Using).then_some(target))
}

/// Unlike the summary, this has no offsets, and so stays the same through most edits.
#[salsa::tracked(returns(deref))]
fn links(db: &dyn Db, file: File) -> Vec<(DeclKind, File)> {
    let mut links = Vec::new();
    if file.kind(db) == FileKind::Json {
        links.extend(template_of_json(db, file).map(|it| (DeclKind::Using, it)));
        return links;
    }
    for path in &summary(db, file).paths {
        if let Some(kind) = path.statement
            && !matches!(kind, DeclKind::Test | DeclKind::Extension)
        {
            links.push((kind, File::at(db, &path.target)));
        }
    }
    links
}

/// Those that may be parameter files. A workspace has too many to list and read.
fn json_files_near(db: &dyn Db, folder: &Path) -> Vec<File> {
    let mut all = Vec::from_iter(File::all_in(db, folder, &[FileKind::Json]));
    all.retain(|it| it.name(db).to_lowercase().contains("param"));
    all.extend(File::all_in(
        db,
        &folder.join(PARAMETERS_FOLDER),
        &[FileKind::Json],
    ));
    all
}
