//! What all runs over files share: finding the inputs, and working through them in parallel.
//!
//! `Inputs` turns the files, folders and patterns of the command line into absolute, sorted,
//! distinct paths. `Batch::map` runs a command's work on each, and returns the results in that
//! order, so the output does not depend on which thread was first. A file that cannot be read, or
//! that meets a bug, fails alone. `Batch::map_bounded` does the same in bounded memory.

use std::ffi::OsStr;
use std::mem;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use globset::GlobBuilder;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashSet;
use salsa::Setter;
use tricep_analysis::checks::lacks_using;
use tricep_analysis::db::{Database, Settings, System};
use tricep_analysis::files::{Content, File, FileKind, is_source, normalise};
use tricep_analysis::resolve::artifact::local_files;
use tricep_codes as codes;
use tricep_compiler::diagnostics::{Severity, diagnostics};

use super::config_option::ConfigOptions;
use crate::disk::{Disk, find_sources};
use crate::memory::Budget;
use crate::threads::{Interruption, STACK_BYTES, guard, locked};

/// Work that takes less time than this shows no progress bar.
const TIMEOUT: Duration = Duration::from_millis(300);
/// Enough to keep all threads busy.
const MANY_FILES: usize = 200;

pub(crate) struct Batch {
    pub db: Database,
}

#[derive(clap::Args)]
pub(crate) struct Inputs {
    /// Files, and folders to search for .bicep and .bicepparam files [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Take the files that match a glob, such as './infra/**/*.bicep'
    #[arg(long, value_name = "GLOB")]
    pub pattern: Vec<String>,
}

impl Batch {
    pub(super) fn new(options: &ConfigOptions) -> Result<Batch> {
        Batch::on(Arc::new(Disk), options)
    }

    pub(super) fn on(system: Arc<dyn System>, options: &ConfigOptions) -> Result<Batch> {
        let mut db = Database::new(system);
        let settings = Settings::get(&db);
        settings.set_overrides(&mut db).to(options.overrides());
        if let Some(path) = options.file()? {
            let path = absolute(path)?;
            source(&db, &path).context("--config takes a file or KEY=VALUE")?;
            settings.set_config_file(&mut db).to(Some(path));
        }
        Ok(Batch { db })
    }

    /// `paths` and the local Bicep files that they use, sorted, so that a problem in a module is shown where it is.
    /// It may renew the database, as `map_bounded` does.
    pub(crate) fn with_local_modules(&mut self, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
        let (_, modules) = self.map_finding_modules(&paths, |_, _| Ok(()));
        paths.extend(modules);
        sorted(paths)
    }

    /// `map_bounded` over `with_local_modules`, with the path of each result.
    pub(crate) fn map_with_local_modules<T: Send>(
        &mut self,
        mut paths: Vec<PathBuf>,
        work: impl Fn(&Database, File) -> Result<T> + Sync,
    ) -> (Vec<PathBuf>, Vec<Result<T>>) {
        // A few files need their modules to keep all threads busy. Many would be parsed twice to find those first.
        if paths.len() < MANY_FILES {
            paths = self.with_local_modules(paths);
            let results = self.map_bounded(&paths, work);
            return (paths, results);
        }
        let (mut results, modules) = self.map_finding_modules(&paths, &work);
        results.extend(self.map_bounded(&modules, &work));
        let mut all: Vec<_> = paths.into_iter().chain(modules).zip(results).collect();
        all.sort_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
        all.into_iter().unzip()
    }

    /// Also returns the local Bicep files that `paths` use and do not include, sorted.
    fn map_finding_modules<T: Send>(
        &mut self,
        paths: &[PathBuf],
        work: impl Fn(&Database, File) -> Result<T> + Sync,
    ) -> (Vec<Result<T>>, Vec<PathBuf>) {
        let included: FxHashSet<&OsStr> = paths.iter().map(|path| path.as_os_str()).collect();
        let modules = Mutex::new(FxHashSet::default());
        let results = self.map_bounded(paths, |db, file| {
            for used in local_files(db, &[file]) {
                let path = used.path(db);
                if !included.contains(path.as_os_str())
                    && used.exists(db)
                    && is_source(path)
                    && !is_base_without_using(db, used)
                {
                    locked(&modules).insert(path.to_owned());
                }
            }
            work(db, file)
        });
        let modules = locked(&modules).drain().collect();
        (results, sorted(modules))
    }

    /// The results in the order of `paths`. A file that cannot be read, or that meets a bug, fails alone.
    pub(crate) fn map<T: Send>(
        &self,
        paths: &[PathBuf],
        work: impl Fn(&Database, File) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let shared = Mutex::new(self.db.clone());
        in_parallel(paths, |path| {
            let db = locked(&shared).clone();
            attempt(&db, path, &work)
        })
    }

    /// Like `map`, in memory that does not grow with the number of files: a database that is over its budget is
    /// renewed. So no `File` may be in a result, or be kept over the call.
    pub(crate) fn map_bounded<T: Send>(
        &mut self,
        paths: &[PathBuf],
        work: impl Fn(&Database, File) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        // One file would only read again what an earlier pass has read for it.
        if paths.len() == 1 {
            return self.map(paths, work);
        }
        let shared = Mutex::new((&mut self.db, Arc::new(Budget::default())));
        in_parallel(paths, |path| {
            let mut current = locked(&shared);
            let spent = current.1.is_spent(current.0).then(|| {
                let renewed = current.0.renewed();
                current.1 = Arc::default();
                mem::replace(current.0, renewed)
            });
            let (db, budget) = (current.0.clone(), current.1.clone());
            // Nobody waits: other threads finish their files in the old database, and the last of them frees it.
            drop(current);
            drop(spent);
            budget.spend(&db, || attempt(&db, path, &work))
        })
    }
}

fn attempt<T>(
    db: &Database,
    path: &Path,
    work: impl Fn(&Database, File) -> Result<T>,
) -> Result<T> {
    match guard(|| work(db, source(db, path)?)) {
        Ok(result) => result,
        Err(Interruption::Panicked(message)) => {
            bail!("a bug in Tricep stopped {}: {message}", shown(path))
        }
        Err(Interruption::Cancelled) => bail!("work on {} was cancelled", shown(path)),
    }
}

/// Shows a progress bar if it takes long.
fn in_parallel<T: Send>(paths: &[PathBuf], work: impl Fn(&Path) -> T + Sync) -> Vec<T> {
    let Some(pool) = (paths.len() > 1).then(pool).flatten() else {
        return paths.iter().map(|path| work(path)).collect();
    };
    let style =
        ProgressStyle::with_template("{bar:40} {pos}/{len} files").expect("a valid template");
    let bar = ProgressBar::with_draw_target(Some(paths.len() as u64), ProgressDrawTarget::hidden())
        .with_style(style);
    let (started, reveal) = (Instant::now(), std::sync::Once::new());
    let step = |path: &PathBuf| {
        let result = work(path);
        if started.elapsed() > TIMEOUT {
            reveal.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        bar.inc(1);
        result
    };
    // Files differ a thousandfold in cost, so long runs of them would leave one thread working alone.
    let results = pool.install(|| paths.par_iter().with_max_len(8).map(step).collect());
    bar.finish_and_clear();
    results
}

impl Inputs {
    /// Absolute, sorted and distinct. A file that is named counts even if it is ignored, or has another extension.
    pub(crate) fn find(&self) -> Result<Vec<PathBuf>> {
        self.find_where(|_| true)
    }

    /// The deepest folder that holds every named file and every folder that is searched.
    pub(crate) fn shared_folder(&self) -> Result<Option<PathBuf>> {
        let starts = self
            .named()
            .into_iter()
            .chain(self.pattern.iter().map(|pattern| split_pattern(pattern).0));
        let starts: Vec<PathBuf> = starts.map(|path| absolute(&path)).collect::<Result<_>>()?;
        let holds_all =
            |folder: &&Path| folder.is_dir() && starts.iter().all(|path| path.starts_with(folder));
        Ok(starts[0].ancestors().find(holds_all).map(Path::to_owned))
    }

    /// Of the files in folders and patterns, takes only the `wanted`.
    pub(crate) fn find_where(&self, wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let found = self.matches(wanted)?;
        ensure!(!found.is_empty(), "found no Bicep files to work on");
        Ok(found)
    }

    /// Like `find_where`, for a command to which finding nothing is no failure.
    pub(super) fn matches(&self, wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for path in self.named() {
            let path = absolute(&path)?;
            if path.is_dir() {
                found.extend(search(&path, &wanted)?)
            } else {
                found.push(path)
            }
        }
        for pattern in &self.pattern {
            let (folder, glob) = split_pattern(pattern);
            let glob = GlobBuilder::new(&glob)
                .literal_separator(true)
                .build()?
                .compile_matcher();
            let folder = absolute(&folder)?;
            let matches = |path: &Path| {
                wanted(path)
                    && path
                        .strip_prefix(&folder)
                        .is_ok_and(|rest| glob.is_match(rest))
            };
            found.extend(search(&folder, &matches)?);
        }
        Ok(sorted(found))
    }

    fn named(&self) -> Vec<PathBuf> {
        if self.paths.is_empty() && self.pattern.is_empty() {
            vec![".".into()]
        } else {
            self.paths.clone()
        }
    }
}

/// The file at an absolute `path`, or why it cannot be read.
pub(crate) fn source(db: &Database, path: &Path) -> Result<File> {
    let file = File::at(db, path);
    match file.content(db) {
        Content::Text(_) | Content::Bytes(_) => Ok(file),
        Content::Missing => bail!("{} does not exist", shown(path)),
        Content::Folder => bail!("{} is a folder, not a file", shown(path)),
        Content::Unreadable(reason) => bail!("cannot read {}: {reason}", shown(path)),
    }
}

/// For commands that take Bicep source only. The Bicep parser would report every line of a JSON file.
pub(super) fn ensure_not_json(db: &Database, file: File) -> Result<()> {
    ensure!(
        file.kind(db) != FileKind::Json,
        "{} is JSON, not Bicep; name a .bicep or .bicepparam file",
        shown(file.path(db))
    );
    Ok(())
}

pub(super) fn ensure_kind(db: &Database, file: File, kind: FileKind) -> Result<()> {
    let (name, extension) = (shown(file.path(db)), kind.extension());
    ensure!(file.kind(db) == kind, "{name} is not a .{extension} file");
    Ok(())
}

/// For commands that pass a file's text on, which would otherwise lose the characters that cannot be read.
pub(super) fn ensure_well_encoded(db: &Database, file: File) -> Result<()> {
    ensure!(
        !file.is_misencoded(db),
        "{} is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8",
        shown(file.path(db))
    );
    Ok(())
}

/// A path from the command line in the form that keys files.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(normalise(&path::absolute(path).with_context(|| {
        format!("cannot use the path '{}'", path.display())
    })?))
}

/// Relative if it lies below the current folder.
pub(crate) fn shown(path: &Path) -> String {
    static CURRENT: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    let shown = path
        .strip_prefix(&*CURRENT)
        .unwrap_or(path)
        .display()
        .to_string();
    // GitHub Actions obeys a line that starts so.
    if shown.trim_start().starts_with("::") {
        format!("./{shown}")
    } else {
        shown
    }
}

/// `None` if the system has no room for more threads.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        ThreadPoolBuilder::new()
            .stack_size(STACK_BYTES)
            .build()
            .ok()
    });
    POOL.as_ref()
}

/// By their bytes, which is several times quicker than by their components.
fn sorted(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    paths
}

fn search(folder: &Path, wanted: &impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in find_sources(folder, pool().map_or(1, ThreadPool::current_num_threads)) {
        match entry {
            Ok(path) => found.extend(wanted(&path).then_some(path)),
            Err(error) if error.is_io() => bail!("cannot search {}: {error}", folder.display()),
            // A broken line in some `.gitignore` is not ours to report.
            Err(_) => {}
        }
    }
    Ok(found)
}

/// The folder where the search starts, and the glob for what lies below it.
fn split_pattern(pattern: &str) -> (PathBuf, String) {
    let literal = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())];
    let (folder, glob) = pattern.split_at(literal.rfind(path::is_separator).map_or(0, |at| at + 1));
    (
        Path::new(".").join(folder),
        glob.replace(path::MAIN_SEPARATOR, "/"),
    )
}

/// Whether a file's only error is that it has no `using`, which it does not need to be extended.
fn is_base_without_using(db: &Database, file: File) -> bool {
    lacks_using(db, file)
        && diagnostics(db, file)
            .iter()
            .all(|it| it.severity != Severity::Error || it.code == codes::MISSING_USING)
}
