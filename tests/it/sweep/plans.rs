//! Equal plans as the oracle for edits: no rename, safe fix or refactoring changes what a file or its callers deploy.
//!
//! Each file is planned twice: with its defaults, where most values are known, and with every parameter unknown, where
//! every branch counts.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use tricep::disk::{Disk, find_sources};
use tricep_analysis::arm::eval::Unknown;
use tricep_analysis::db::Database;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, Name, declarations_of};
use tricep_analysis::resolve::artifact::local_files;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::{
    Severity, diagnostics, has_errors, planned_findings, shown_findings,
};
use tricep_compiler::lints;
use tricep_ide::assists::{Kind, Resolve};
use tricep_ide::{calls, rename};
use tricep_plan::compare::{Change, Difference, Inventory, compare};
use tricep_plan::snapshot::is_fatal;
use tricep_plan::{Context, Offline, Options, Value, plan_file};
use tricep_syntax::TextRange;

use super::edits::{declared_names, selections};
use super::{actions, corpus_where, setting, with_edits};

const FRESH_NAME: &str = "freshName";
/// The callers of a file that are planned with it.
const MAX_CALLERS: usize = 2;

struct Edit {
    /// Such as `Extract a variable`.
    kind: String,
    place: TextRange,
    edits: Vec<TextEdit>,
    /// The name that a rename replaces.
    old_name: Option<String>,
}

/// One plan of one file, from before any edit.
struct Oracle {
    root: File,
    /// The parameters that are given as unknowns.
    unknown: Vec<Name>,
    inventory: Inventory,
    failures: usize,
}

#[derive(Default)]
struct Tally {
    edits: BTreeMap<String, usize>,
    broken: Vec<String>,
}

#[test]
#[ignore = "needs a corpus"]
fn edits_of_large_files_keep_their_plans() {
    let smallest = setting("TRICEP_CORPUS_BYTES", 20_000);
    let (mut db, all, sample) = corpus_where(1, |bytes| bytes >= smallest);
    let (mut tally, mut files) = (Tally::default(), 0);
    for file in sample {
        if !has_errors(&db, file) {
            files += 1;
            let most = setting("TRICEP_CORPUS_EDITS", usize::MAX);
            sweep(&mut db, file, &all, most, &mut tally);
        }
    }
    let count: usize = tally.edits.values().sum();
    println!("{count} edits in {files} files: {:#?}", tally.edits);
    assert!(
        count > 0 && tally.broken.is_empty(),
        "{} changed a plan",
        tally.broken.len()
    );
}

#[test]
fn edits_of_the_examples_keep_their_plans() {
    let mut db = Database::new(Arc::new(Disk));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("examples");
    let mut paths: Vec<_> = find_sources(&folder, 1).flatten().collect();
    paths.sort();
    let all: Vec<File> = paths.iter().map(|path| File::at(&db, path)).collect();
    let mut tally = Tally::default();
    for &file in &all {
        sweep(&mut db, file, &all, 2, &mut tally);
    }
    assert!(tally.edits.len() >= 4, "{:?}", tally.edits);
    assert_eq!(tally.broken, [""; 0]);
}

#[test]
fn every_edit_of_broken_unions_and_of_lambdas_keeps_the_plan() {
    let Fixture {
        mut db,
        file,
        files,
        ..
    } = Fixture::new(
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
    let mut tally = Tally::default();
    sweep(&mut db, file, &files, usize::MAX, &mut tally);
    assert_eq!(
        (tally.edits["Extract a type"], tally.broken),
        (3, Vec::new())
    );
}

#[test]
fn the_oracle_notices_a_change_in_a_branch_that_the_defaults_do_not_take() {
    let text = "param isLarge bool = false\noutput size int = isLarge ? 8 : 1";
    let mut fixture = Fixture::new(text);
    let oracles = oracles(&fixture.db, fixture.file);
    fixture.edit("main.bicep", &text.replace('8', "9"));
    let verdicts = oracles
        .iter()
        .map(|it| it.objection(&fixture.db, None).is_some());
    assert_eq!(Vec::from_iter(verdicts), [false, true]);
}

/// Tries at `most` so many edits of each kind, chosen at random.
fn sweep(db: &mut Database, file: File, all: &Vec<File>, most: usize, tally: &mut Tally) {
    let callers = calls::callers(db, file, all).unwrap().into_iter();
    let mut roots: Vec<File> = callers.map(|(caller, _)| caller).collect();
    roots.dedup();
    roots.retain(|&it| !has_errors(db, it));
    roots.truncate(MAX_CALLERS);
    roots.insert(0, file);
    let oracles: Vec<Oracle> = roots.iter().flat_map(|&it| oracles(db, it)).collect();
    if oracles.is_empty() {
        return;
    }
    let mut random = Rng::with_seed(19);
    let mut edits = renames(db, file, all, most, &mut random);
    edits.extend(safe_fixes(db, file, most, &mut random));
    edits.extend(refactorings(db, file, all, most, &mut random));
    for edit in edits {
        *tally.edits.entry(edit.kind.clone()).or_default() += 1;
        let objection = with_edits(db, &edit.edits, |db| {
            let mut oracles = oracles.iter();
            oracles.find_map(|it| it.objection(db, edit.old_name.as_deref()))
        });
        if let Some(objection) = objection {
            let (path, text) = (file.path(db).display(), &file.text(db)[edit.place]);
            let report = format!(
                "{} at {:?} `{text:.80}` of {path}:\n{objection:.1500}",
                edit.kind, edit.place
            );
            println!("{report}");
            tally.broken.push(report);
        }
    }
}

fn renames(db: &Database, file: File, all: &Vec<File>, most: usize, random: &mut Rng) -> Vec<Edit> {
    let mut names = declared_names(db, file);
    random.shuffle(&mut names);
    let renamed = names.into_iter().filter_map(|(name, offset)| {
        Some(Edit {
            kind: "Rename".into(),
            place: TextRange::empty(offset),
            edits: rename::rename(db, file, offset, FRESH_NAME, all).ok()?,
            old_name: Some(name),
        })
    });
    renamed.take(most).collect()
}

fn safe_fixes(db: &Database, file: File, most: usize, random: &mut Rng) -> Vec<Edit> {
    let mut findings = Vec::from_iter(shown_findings(db, file).chain(planned_findings(db, file)));
    random.shuffle(&mut findings);
    let mut fixes: Vec<Edit> = Vec::new();
    for finding in findings {
        let kind = format!("Fix {}", finding.code);
        if fixes.iter().filter(|it| it.kind == kind).count() < most
            && let Some(fix) = lints::fix(db, finding).filter(|it| it.is_safe)
        {
            fixes.push(Edit {
                kind,
                place: finding.place.range(db),
                edits: fix.edits,
                old_name: None,
            });
        }
    }
    fixes
}

fn refactorings(
    db: &Database,
    file: File,
    all: &[File],
    most: usize,
    random: &mut Rng,
) -> Vec<Edit> {
    let mut places = Vec::from_iter(selections(db, file));
    random.shuffle(&mut places);
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for place in places {
        for action in actions(db, file, place, Resolve::None, all) {
            // These say in their titles what they change.
            let is_a_change = ["Add `@", "Update "]
                .iter()
                .any(|it| action.title.starts_with(it));
            if is_a_change || matches!(action.kind, Kind::Fix | Kind::PreferredFix) {
                continue;
            }
            let kind = action.title.split(" `").next().unwrap().to_owned();
            let count = counts.entry(kind.clone()).or_default();
            if *count >= most {
                continue;
            }
            let resolved = actions(db, file, place, Resolve::One(&action.title), all).into_iter();
            let edits = resolved.filter_map(|it| it.edits).flatten().next();
            if let Some(edits) = edits.filter(|it| seen.insert(format!("{it:?}"))) {
                *count += 1;
                found.push(Edit {
                    kind,
                    place,
                    edits,
                    old_name: None,
                });
            } else if matches!(action.kind, Kind::FixAll | Kind::OrganizeImports) {
                // It is the same everywhere.
                *count = most;
            }
        }
    }
    found
}

fn oracles(db: &Database, root: File) -> Vec<Oracle> {
    let parameters = Vec::from_iter(declarations_of(db, root, DeclKind::Param));
    let required = parameters.iter().filter(|it| it.body(db).value.is_none());
    let mut choices = vec![
        Vec::from_iter(required.map(|it| it.name(db).clone())),
        Vec::from_iter(parameters.iter().map(|it| it.name(db).clone())),
    ];
    choices.dedup();
    let oracle = |unknown: Vec<Name>| {
        let (inventory, failures) = planned(db, root, &unknown, None)?;
        Some(Oracle {
            root,
            unknown,
            inventory,
            failures,
        })
    };
    choices.into_iter().filter_map(oracle).collect()
}

/// With the number of its failures. A parameter that was renamed stays the same unknown.
fn planned(
    db: &Database,
    root: File,
    unknown: &[Name],
    old_name: Option<&str>,
) -> Option<(Inventory, usize)> {
    let mut parameters = Vec::new();
    for decl in declarations_of(db, root, DeclKind::Param) {
        let name = decl.name(db);
        let original = old_name.filter(|_| name == FRESH_NAME).unwrap_or(name);
        if unknown.iter().any(|it| it == original) {
            let value = Unknown::call("parameters", &[original.into()]);
            parameters.push((name.clone(), value.into()));
        }
    }
    let context = Context {
        subscription_id: Some("00000000-0000-0000-0000-000000000001".into()),
        resource_group: Some("group".into()),
        location: Some("westeurope".into()),
        deployment_name: Some("main".into()),
        ..Context::default()
    };
    let options = Options {
        context,
        parameters,
        ..Options::default()
    };
    if has_errors(db, root) {
        return None;
    }
    let plan = plan_file(db, root, &options, &mut Offline).ok()?;
    // A template that Azure rejects deploys nothing, and its plan has an unknown for whatever fails.
    let is_sound = !plan.is_cut_short && !plan.failures.iter().any(is_fatal);
    is_sound.then(|| (Inventory::of(db, &plan), plan.failures.len()))
}

impl Oracle {
    /// What is different now.
    fn objection(&self, db: &Database, old_name: Option<&str>) -> Option<String> {
        let Some((inventory, failures)) = planned(db, self.root, &self.unknown, old_name) else {
            let files = local_files(db, &[self.root]).into_iter().rev();
            let mut all = files.flat_map(|file| diagnostics(db, file));
            let error = all.find(|it| it.severity == Severity::Error && it.code != "BCP104");
            return Some(format!("There is no plan any more: {error:?}"));
        };
        if failures > self.failures {
            return Some(format!(
                "{} has more failures",
                self.root.path(db).display()
            ));
        }
        let mut comparison = compare(&self.inventory, &inventory);
        comparison.omissions.clear();
        if let Some(name) = old_name {
            comparison.resources.retain(|it| !is_respelt(it, name));
            // The names of outputs and of their properties are for the caller, whose plan is compared too.
            if is_same_but_for(name, &self.inventory.outputs, &inventory.outputs) {
                comparison.outputs.clear();
            }
        }
        (!comparison.is_empty()).then(|| comparison.to_string())
    }
}

/// Whether only the name of a property that is read from an unknown parameter differs.
fn is_respelt(change: &Change, name: &str) -> bool {
    let is_read = |it: &Difference| match (&it.old, &it.new) {
        (Some(old), Some(new)) => !old.is_known() && is_same_but_for(name, old, new),
        _ => false,
    };
    let (Some(old), Some(new)) = (&change.old, &change.new) else {
        return false;
    };
    let has_same_id =
        old.id == new.id || !new.id.is_known() && is_same_but_for(name, &old.id, &new.id);
    has_same_id && change.differences.iter().all(is_read)
}

fn is_same_but_for(name: &str, old: &Value, new: &Value) -> bool {
    let [old, new] = [old, new].map(|it| it.to_json().to_string());
    old == new.replace(FRESH_NAME, name)
}
