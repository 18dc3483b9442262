//! Equal plans as the oracle for edits: no rename, safe fix or refactoring changes what a file or its callers deploy.
//!
//! A language server makes the edits and compares the plans, so `TRICEP_CORPUS_PROGRAM` can name a faster build. This
//! process only reads the files, to choose the places.

mod edits;
mod oracle;
mod server;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use tricep::disk::{Disk, find_sources};
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_ide::calls;
use tricep_tests::Project;

use self::oracle::Oracle;
use self::server::Server;
use super::setting;
use crate::project;

/// The folder of the project that holds the files to edit.
const SOURCES: &str = "sources";
/// As many as the server keeps plans of a revision.
const MAX_ORACLES: usize = 4;

/// A copy of some files, and what came of the edits to them.
struct Sweep {
    project: Project,
    db: Database,
    all: Vec<File>,
    files: usize,
    edits: BTreeMap<String, usize>,
    broken: Vec<String>,
}

#[test]
#[ignore = "needs a corpus"]
fn edits_of_large_files_keep_their_plans() {
    let folder = std::env::var("TRICEP_CORPUS").expect("TRICEP_CORPUS names a folder");
    let mut sweep = Sweep::of_folder(Path::new(&folder));
    // The user's own, for its restored modules.
    sweep.project.home = std::env::home_dir().unwrap();
    if let Some(program) = std::env::var_os("TRICEP_CORPUS_PROGRAM") {
        sweep.project.program = program.into();
    }
    let smallest = setting("TRICEP_CORPUS_BYTES", 20_000);
    let mut large = sweep.all.clone();
    large.retain(|it| it.text(&sweep.db).len() >= smallest);
    for &file in large.iter().step_by(setting("TRICEP_CORPUS_STEP", 1)) {
        sweep.try_edits(file, setting("TRICEP_CORPUS_EDITS", usize::MAX));
    }
    let count: usize = sweep.edits.values().sum();
    println!("{count} edits in {} files: {:#?}", sweep.files, sweep.edits);
    assert!(
        count > 0 && sweep.broken.is_empty(),
        "{} changed a plan",
        sweep.broken.len()
    );
}

#[test]
fn edits_of_the_examples_keep_their_plans() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("examples");
    let mut sweep = Sweep::of_folder(&folder);
    for file in sweep.all.clone() {
        sweep.try_edits(file, 2);
    }
    assert!(sweep.edits.len() >= 4, "{:?}", sweep.edits);
    assert_eq!(sweep.broken, [""; 0]);
}

#[test]
fn every_edit_of_broken_unions_and_of_lambdas_keeps_the_plan() {
    let mut sweep = Sweep::of_text(
        "param disk {
  tier:
    | 'Premium'
    | 'Standard'
  cache: // Why.
    | 'None'
    | 'Read'
}
output chosen array = map([disk.tier], it => toLower(it))
",
    );
    sweep.try_edits(sweep.all[0], usize::MAX);
    assert_eq!(
        (sweep.edits["Extract a type"], sweep.broken),
        (3, Vec::new())
    );
}

#[test]
fn the_oracle_notices_a_change_in_a_branch_that_the_defaults_do_not_take() {
    let text = "param isLarge bool = false\noutput size int = isLarge ? 8 : 1";
    let sweep = Sweep::of_text(text);
    let file = sweep.all[0];
    let mut server = sweep.server(file);
    let oracles = Oracle::all_of(&mut server, &sweep.db, file);
    server.set_text(file.path(&sweep.db), &text.replace('8', "9"));
    let verdicts = oracles.iter().map(|it| it.objection(&mut server, None));
    assert_eq!(
        Vec::from_iter(verdicts.map(|it| it.is_some())),
        [false, true]
    );
}

impl Sweep {
    fn of_text(text: &str) -> Sweep {
        Sweep::new(|project| project.write(&format!("{SOURCES}/main.bicep"), text))
    }

    fn of_folder(folder: &Path) -> Sweep {
        Sweep::new(|project| project.copy(folder, SOURCES))
    }

    fn new(add_sources: impl FnOnce(&Project)) -> Sweep {
        // A revision takes ignored files from the disk. So `HEAD` has the files as they are, without the editor's buffers.
        // Searches for sources also read `.ignore`, which takes precedence.
        let project = project("//- .gitignore\n*\n//- .ignore\n!*");
        project.commit();
        add_sources(&project);
        let db = Database::new(Arc::new(Disk));
        let mut paths: Vec<PathBuf> = find_sources(&project.path(SOURCES), 1).flatten().collect();
        paths.sort();
        Sweep {
            all: paths.iter().map(|path| File::at(&db, path)).collect(),
            project,
            db,
            files: 0,
            edits: BTreeMap::new(),
            broken: Vec::new(),
        }
    }

    /// Its workspace is the topmost folder of the sources that holds `file`.
    fn server(&self, file: File) -> Server<'_> {
        let (path, sources) = (file.path(&self.db), self.project.path(SOURCES));
        let mut folders = path.ancestors().skip(1);
        let topmost = folders.find(|it| it.parent() == Some(&sources));
        Server::start(&self.project, &self.db, topmost.unwrap_or(&sources), path)
    }

    /// Tries at `most` so many edits of each kind, chosen at random.
    fn try_edits(&mut self, file: File, most: usize) {
        let (db, started) = (&self.db, Instant::now());
        let mut server = self.server(file);
        let mut oracles = Oracle::all_of(&mut server, db, file);
        let own = oracles.len();
        if own == 0 {
            return;
        }
        let callers = calls::callers(db, file, &self.all).unwrap().into_iter();
        let mut callers: Vec<File> = callers.map(|(caller, _)| caller).collect();
        callers.dedup();
        for caller in callers {
            if oracles.len() < MAX_ORACLES {
                oracles.extend(Oracle::all_of(&mut server, db, caller));
            }
        }
        oracles.truncate(MAX_ORACLES);

        let all = edits::all(&mut server, db, file, most, &mut Rng::with_seed(19));
        let found = started.elapsed();
        let mut broken = Vec::new();
        let path = file.path(db).strip_prefix(self.project.path(SOURCES));
        let path = path.unwrap().display();
        for edit in &all {
            let files = server.apply(&edit.change);
            // Callers see a file only through its names and its plan.
            let is_local = edit.renamed.is_none() && files == 1;
            let mut asked = oracles
                .iter()
                .take(if is_local { own } else { MAX_ORACLES });
            let objection = asked.find_map(|it| it.objection(&mut server, edit.renamed.as_ref()));
            server.undo();
            if let Some(objection) = objection {
                let (kind, place, text) = (&edit.kind, edit.place, &file.text(db)[edit.place]);
                let report =
                    format!("{kind} at {place:?} `{text:.80}` of {path}:\n{objection:.1500}");
                println!("{report}");
                broken.push(report);
            }
        }
        let (count, total) = (all.len(), started.elapsed());
        println!("{path}: {count} edits in {total:.1?}, of which {found:.1?} to find them");
        drop(server);
        self.files += 1;
        self.broken.extend(broken);
        for edit in all {
            *self.edits.entry(edit.kind).or_default() += 1;
        }
    }
}
