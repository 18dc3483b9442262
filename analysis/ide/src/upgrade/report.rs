//! What one upgrade changes, gathered from two databases and put into words.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use tricep_analysis::db::Db;
use tricep_analysis::effects::respelled_id_reader;
use tricep_analysis::files::{File, relative_path};
use tricep_analysis::hir::line_index;
use tricep_analysis::resolve::artifact::local_files;
use tricep_compiler::diagnostics::{Severity, diagnostics};
use tricep_compiler::offline::{Prepared, is_base_file};
use tricep_plan::compare::{ChangeKind, Comparison, Inventory, compare};

use super::Upgradable;
use super::interfaces::{self, Changes};
use crate::regressions;

/// How many items of one list are shown.
const MAX_ITEMS: usize = 40;

/// It prints as indented lines, which hold users' text as it is, and no secret.
pub struct Report {
    changes: Changes,
    /// The errors and the compiler's warnings that the new version brings.
    problems: Vec<String>,
    /// For each file that was planned, the difference, or why there is none.
    plans: Vec<(String, Result<Comparison, &'static str>)>,
}

/// `old` and `new` differ only in the version of `upgradable`.
///
/// Those of `parameter_files` that deploy its file are planned. If none does, the file itself is.
pub fn report(
    old: &dyn Db,
    new: &dyn Db,
    upgradable: &Upgradable,
    parameter_files: &[PathBuf],
) -> Report {
    let decls = upgradable.decl(old).zip(upgradable.decl(new));
    let changes = decls.map(|(before, after)| interfaces::compare((old, before), (new, after)));
    let file = File::at(old, &upgradable.path);
    let deploys_it = |path: &&PathBuf| {
        let root = File::at(old, path);
        !is_base_file(old, root) && local_files(old, &[root]).contains(&file)
    };
    let mut roots: Vec<&PathBuf> = parameter_files.iter().filter(deploys_it).collect();
    if roots.is_empty() {
        roots.push(&upgradable.path);
    }
    let plan = |root: &PathBuf| {
        (
            relative_path(&upgradable.path, root),
            compare_plans(old, new, root),
        )
    };
    Report {
        changes: changes.unwrap_or_default(),
        problems: new_problems(old, new, upgradable),
        plans: roots.into_iter().map(plan).collect(),
    }
}

/// The part of a report that is cheap, for trying many versions.
pub fn new_problems(old: &dyn Db, new: &dyn Db, upgradable: &Upgradable) -> Vec<String> {
    let (before, after) = (
        File::at(old, &upgradable.path),
        File::at(new, &upgradable.path),
    );
    let added = regressions::added(
        diagnostics(old, before),
        diagnostics(new, after),
        Severity::Warning,
    );
    let mut problems = Vec::new();
    for diagnostic in added {
        let line = line_index(new, after).line(diagnostic.range.start()) + 1;
        problems.push(format!(
            "line {line}: {} ({})",
            diagnostic.message, diagnostic.code
        ));
    }
    if upgradable.module.is_none()
        && let Some(resource) = upgradable.decl(old)
        && let Some(upgraded) = Upgradable::numbered(new, after, upgradable.position)
        && let Some(reader) = respelled_id_reader(old, resource, &upgraded.version)
    {
        problems.push(format!(
            "This version spells the type in another letter case, which changes the id that `{}` uses as text.",
            reader.name(old)
        ));
    }
    problems
}

impl Report {
    /// Why the upgrade should not be made unseen, as a clause.
    pub fn objection(&self) -> Option<&'static str> {
        let mut comparisons = self.plans.iter().filter_map(|it| it.1.as_ref().ok());
        if !self.problems.is_empty() {
            Some("it brings new problems")
        } else if comparisons.any(|it| it.count(ChangeKind::Replaced) > 0) {
            Some("it would replace a resource with a new one")
        } else if self.changes.has_unplanned_default {
            Some("Azure would take another default")
        } else {
            None
        }
    }
}

fn compare_plans(
    old: &dyn Db,
    new: &dyn Db,
    root: &std::path::Path,
) -> Result<Comparison, &'static str> {
    let inventory = |db: &dyn Db| {
        let prepared = Prepared::as_configured(db, File::at(db, root)).ok()?;
        Some(Inventory::of(db, &prepared.plan(db).ok()?))
    };
    let before = inventory(old).ok_or("it has errors")?;
    let after = inventory(new).ok_or("it has errors with the new version")?;
    Ok(compare(&before, &after))
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let changes = &self.changes;
        write_list(out, "Removed, and set here", &changes.removed)?;
        write_list(out, "Removed, and not set here", &changes.removed_unused)?;
        write_list(out, "Newly required", &changes.required)?;
        write_list(out, "Changed defaults that apply here", &changes.defaults)?;
        write_list(out, "Changed types", &changes.types)?;
        write_list(out, "Removed outputs", &changes.removed_outputs)?;
        if !changes.added.is_empty() {
            writeln!(
                out,
                "  New and optional: {}",
                tricep_analysis::types::list(&changes.added)
            )?;
        }
        write_list(out, "New problems", &self.problems)?;
        for (name, comparison) in &self.plans {
            match comparison {
                Err(reason) => writeln!(
                    out,
                    "  The plans of {name} cannot be compared, because {reason}."
                )?,
                Ok(it) if it.is_empty() && it.omissions.is_empty() => {
                    writeln!(out, "  The plan of {name} stays the same.")?
                }
                Ok(comparison) => {
                    writeln!(out, "  The plan of {name}:")?;
                    for line in comparison.to_string().lines() {
                        writeln!(out, "    {line}")?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn write_list(out: &mut Formatter<'_>, heading: &str, items: &[String]) -> fmt::Result {
    if !items.is_empty() {
        writeln!(out, "  {heading}:")?;
    }
    for item in items.iter().take(MAX_ITEMS) {
        writeln!(out, "    {}", item.replace(['\r', '\n'], " "))?;
    }
    if items.len() > MAX_ITEMS {
        writeln!(out, "    and {} more", items.len() - MAX_ITEMS)?;
    }
    Ok(())
}
