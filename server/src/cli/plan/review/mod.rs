//! `tricep plan --since` and `--against`: how each plan differs from that of a revision, or of another environment.
//!
//! Both give a [`Review`] for each file, which needs no database, and which the three formats print.
//!
//! A mistake in today's files fails the command, as it does without these flags. One in the revision does not, or no
//! change could mend a broken main branch. Such a file is listed as not compared, and counts as changed.

mod json;
mod markdown;
mod text;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use rustc_hash::FxHashMap;
use tricep_analysis::db::Database;
use tricep_analysis::files::{Content, File};
use tricep_compiler::offline::{Given, is_base_file};
use tricep_plan::Context;
use tricep_plan::compare::{
    ChangeKind, Comparison, Inventory, Line, compare, compare_environments, differences,
};

use super::{Arguments, Format, NOTHING_TO_PLAN, is_parameter_file};
use crate::cli::batch::{Batch, absolute, shown};
use crate::cli::report::{Entry, Report, Stream, counted, entries_as_json, printable_json};
use crate::cli::{Status, complain, print};
use crate::revision::{Revision, comparable, inventory_at};

struct Review {
    file: String,
    base: Base,
    /// Or else the reason why there is none.
    comparison: Result<Comparison, String>,
    /// Today's errors or findings, as JSON.
    diagnostics: Vec<serde_json::Value>,
}

/// What a file is compared with.
enum Base {
    Revision { name: String, history: History },
    Environment(String),
}

/// What became of a file since the revision.
enum History {
    Kept,
    Created,
    Deleted,
    MovedFrom(String),
}

/// One file as it is on the disk.
struct Today {
    /// `None` if it has errors.
    inventory: Option<Inventory>,
    context: Context,
    entries: Vec<Entry>,
    status: Status,
}

/// Gathers the reviews, with the diagnostics and the status of today's files.
struct Reviewer<'a> {
    arguments: &'a Arguments,
    given: &'a [Given],
    reviews: Vec<Review>,
    report: Report,
    status: Status,
}

pub(super) fn run(
    batch: &mut Batch,
    arguments: &Arguments,
    paths: &[PathBuf],
    given: &[Given],
) -> Result<Status> {
    let mut reviewer = Reviewer {
        arguments,
        given,
        reviews: Vec::new(),
        report: Report::new(arguments.reporting()),
        status: Status::Success,
    };
    if let Some(name) = &arguments.since {
        reviewer.since(batch, paths, name)?;
    }
    if let Some(other) = &arguments.against {
        reviewer.against(batch, paths, &absolute(other)?)?;
    }
    reviewer.print()
}

impl Reviewer<'_> {
    fn against(&mut self, batch: &mut Batch, paths: &[PathBuf], other: &Path) -> Result<()> {
        ensure!(!paths.is_empty(), NOTHING_TO_PLAN);
        let others = [other.to_owned()];
        self.arguments.restoring.restore(batch, &others)?;
        let base = self.today(batch, &others).remove(0)?;
        self.status = self.status.max(base.status);
        self.report.add(Ok(base.entries));

        let mut paths = paths.to_vec();
        // A folder may hold the other environment too.
        if paths.len() > 1 {
            paths.retain(|path| path != other);
        }
        for (path, today) in paths.iter().zip(self.today(batch, &paths)) {
            let old = base.inventory.clone();
            let old = old.ok_or_else(|| "The other environment has errors.".to_owned());
            self.add(path, Base::Environment(shown(other)), old, today);
        }
        Ok(())
    }

    fn since(&mut self, batch: &mut Batch, paths: &[PathBuf], name: &str) -> Result<()> {
        let folder = self.arguments.inputs().shared_folder()?;
        let revision = Revision::find(
            &batch.db,
            &folder.context("the files share no folder")?,
            name,
        )
        .with_context(|| format!("cannot compare with {name}"))?;
        let mut earlier = Batch {
            db: revision.database(&batch.db),
        };
        let (moved_from, deleted) = self.history(&revision, &earlier.db, paths)?;
        ensure!(!paths.is_empty() || !deleted.is_empty(), NOTHING_TO_PLAN);

        let old_path = |path: &PathBuf| moved_from.get(path).unwrap_or(path).clone();
        let todays = self.today(batch, paths);
        let mut contexts: FxHashMap<PathBuf, Context> = FxHashMap::default();
        for (path, today) in paths.iter().zip(&todays) {
            let context = today.as_ref().map(|it| it.context.clone());
            contexts.insert(old_path(path), context.unwrap_or_default());
        }
        for path in &deleted {
            let file = File::at(&earlier.db, path);
            let context = self.arguments.context.for_file(&earlier.db, file);
            contexts.insert(path.clone(), context);
        }
        let mut olds = self.inventories_at(&mut earlier, &contexts)?;

        let mut todays: Vec<(&PathBuf, Result<Today>)> = paths.iter().zip(todays).collect();
        todays.extend(deleted.iter().map(|path| (path, Ok(Today::nothing()))));
        for (path, today) in todays {
            let old = olds.remove(&old_path(path)).unwrap_or(Ok(None));
            let history = match (&old, moved_from.get(path)) {
                _ if deleted.contains(path) => History::Deleted,
                (Ok(None), _) => History::Created,
                (_, Some(from)) => History::MovedFrom(shown(from)),
                (_, None) => History::Kept,
            };
            let old = old.map(Option::unwrap_or_default);
            let old = old.map_err(|error| format!("It could not be planned then: {error:#}"));
            let name = name.to_owned();
            self.add(path, Base::Revision { name, history }, old, today);
        }
        Ok(())
    }

    /// The earlier path of each of `paths` that has moved, and the environments in the searched folders that are gone.
    fn history(
        &self,
        revision: &Revision,
        earlier: &Database,
        paths: &[PathBuf],
    ) -> Result<(FxHashMap<PathBuf, PathBuf>, Vec<PathBuf>)> {
        let mut searched = Vec::new();
        for path in &self.arguments.paths {
            searched.push(absolute(path)?);
        }
        if searched.is_empty() {
            searched.push(absolute(Path::new("."))?);
        }
        let (mut moved_from, mut deleted) = (FxHashMap::default(), Vec::new());
        // The search hashes every source of the repository, and says nothing of a file that is named and was there.
        let was_there =
            |path: &PathBuf| paths.contains(path) && File::at(earlier, path).exists(earlier);
        if searched.iter().all(was_there) {
            return Ok((moved_from, deleted));
        }
        for (from, to) in revision.missing_files()? {
            match to {
                Some(to) if paths.contains(&to) => _ = moved_from.insert(to, from),
                Some(_) => {}
                None => deleted.push(from),
            }
        }
        deleted.retain(|path| {
            searched.iter().any(|folder| path.starts_with(folder))
                && !paths.contains(path)
                && is_parameter_file(path)
                && !is_base_file(earlier, File::at(earlier, path))
        });
        Ok((moved_from, deleted))
    }

    /// `contexts` has today's for each path to plan. A file that the revision lacks is left out.
    fn inventories_at(
        &self,
        earlier: &mut Batch,
        contexts: &FxHashMap<PathBuf, Context>,
    ) -> Result<FxHashMap<PathBuf, Result<Option<Inventory>>>> {
        let mut paths: Vec<PathBuf> = contexts.keys().cloned().collect();
        paths.retain(|path| *File::at(&earlier.db, path).content(&earlier.db) != Content::Missing);
        let (arguments, given) = (self.arguments, self.given);
        arguments.restoring.restore(earlier, &paths)?;
        let inventories = earlier.map(&paths, |db, file| {
            let path = file.path(db);
            let then = arguments.context.for_file(db, file);
            inventory_at(db, path, &comparable(then, contexts[path].clone()), given)
        });
        Ok(paths.into_iter().zip(inventories).collect())
    }

    fn today(&self, batch: &Batch, paths: &[PathBuf]) -> Vec<Result<Today>> {
        let (arguments, given) = (self.arguments, self.given);
        batch.map(paths, |db, file| {
            let attempt = arguments.attempt(db, file, given)?;
            Ok(Today {
                inventory: attempt.planned.map(|it| Inventory::of(db, &it.plan)),
                context: arguments.context.for_file(db, file),
                entries: attempt.entries,
                status: attempt.status,
            })
        })
    }

    fn add(
        &mut self,
        path: &Path,
        base: Base,
        old: Result<Inventory, String>,
        today: Result<Today>,
    ) {
        let today = today.unwrap_or_else(|error| Today {
            inventory: None,
            status: complain(error),
            ..Today::nothing()
        });
        let comparison = match (old, &today.inventory, &base) {
            (_, None, _) => Err("It cannot be planned.".to_owned()),
            (Err(reason), ..) => Err(reason),
            (Ok(old), Some(new), Base::Revision { .. }) => Ok(compare(&old, new)),
            (Ok(old), Some(new), Base::Environment(_)) => Ok(compare_environments(&old, new)),
        };
        let diagnostics = entries_as_json(&today.entries);
        self.reviews.push(Review {
            file: shown(path),
            base,
            comparison,
            diagnostics: diagnostics.as_array().cloned().unwrap_or_default(),
        });
        self.status = self.status.max(today.status);
        self.report.add(Ok(today.entries));
    }

    fn print(mut self) -> Result<Status> {
        let (reviews, shows_bodies) = (&self.reviews, self.arguments.bodies);
        match self.arguments.format {
            Format::Text => print(anstream::stdout(), text::render(reviews, shows_bodies))?,
            Format::Json => print(io::stdout(), printable_json(&json::render(reviews)))?,
            Format::Markdown => print(io::stdout(), markdown::render(reviews, shows_bodies))?,
        }
        if self.arguments.exit_code && reviews.iter().any(Review::may_differ) {
            self.status = self.status.max(Status::Findings);
        }
        Ok(self.status.max(self.report.print(Stream::Stderr)?))
    }
}

impl Today {
    fn nothing() -> Today {
        Today {
            inventory: Some(Inventory::default()),
            context: Context::default(),
            entries: Vec::new(),
            status: Status::Success,
        }
    }
}

impl Review {
    fn may_differ(&self) -> bool {
        !self.comparison.as_ref().is_ok_and(Comparison::is_empty)
    }

    /// Such as `prod.bicepparam since main`. `quoted` writes the names.
    fn heading(&self, quoted: impl Fn(&str) -> String) -> String {
        let file = quoted(&self.file);
        let (name, history) = match &self.base {
            Base::Environment(other) => return format!("{file} against {}", quoted(other)),
            Base::Revision { name, history } => (quoted(name), history),
        };
        match history {
            History::Kept => format!("{file} since {name}"),
            History::Created => format!("{file}, created since {name}"),
            History::Deleted => format!("{file}, deleted since {name}"),
            History::MovedFrom(old) => format!("{file}, moved from {} since {name}", quoted(old)),
        }
    }

    /// One sentence with the counts, in no words of the user's.
    fn summary(&self, comparison: &Comparison) -> String {
        let words = match self.base {
            Base::Revision { .. } => ["with a new id", "no longer declared", "added", "changed"],
            Base::Environment(_) => ["", "only in the other", "only in this one", "different"],
        };
        let kinds = [
            ChangeKind::Replaced,
            ChangeKind::Removed,
            ChangeKind::Added,
            ChangeKind::Changed,
        ];
        let counts = kinds.map(|kind| comparison.count(kind));
        let counts = counts
            .into_iter()
            .zip(words)
            .filter(|(count, _)| *count > 0);
        let mut parts: Vec<String> = counts.map(|(it, words)| format!("{it} {words}")).collect();
        if comparison.is_empty() {
            return format!(
                "No changes, in {}.",
                counted(comparison.unchanged, "resource")
            );
        }
        if comparison.unchanged > 0 || parts.is_empty() {
            parts.push(format!("{} the same", comparison.unchanged));
        }
        let outputs = if comparison.outputs.is_empty() {
            ""
        } else {
            " The outputs differ."
        };
        format!("Resources: {}.{outputs}", parts.join(", "))
    }
}

/// The lines of each resource, and then those of the outputs. `shows_bodies` adds the properties of a new resource.
fn paragraphs(comparison: &Comparison, shows_bodies: bool) -> Vec<Vec<Line>> {
    let mut paragraphs = Vec::new();
    for change in &comparison.resources {
        let mut lines = change.lines();
        if shows_bodies && change.kind == ChangeKind::Added {
            let properties = differences(None, Some(&change.entry().content()));
            lines.extend(properties.iter().map(|it| it.line()));
        }
        paragraphs.push(lines);
    }
    let closing = comparison.closing_lines();
    paragraphs.extend(
        closing
            .chunk_by(|_, next| next.depth > 0)
            .map(<[Line]>::to_vec),
    );
    paragraphs
}
