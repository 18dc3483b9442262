//! `change-not-deployed` for the values that a parameter file or a caller passes to a resource in another file.
//!
//! The lint itself compares a resource's body with that in its file's baseline. Here the file and its baseline are both
//! planned, with today's modules. So each change that `@onlyIfNotExists` swallows comes from an edit of this file or of
//! one that it imports, extends or loads, and is reported on the value that it changes.

use tricep_analysis::arm::eval::Unknown;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{changes, may_pass_to_skipped_write, needs_baseline};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::{Finding, Place};
use tricep_analysis::hir::{Anchor, DeclKind, declarations_of};
use tricep_analysis::interface::using;
use tricep_analysis::limits;
use tricep_plan::compare::{Change, Difference, Inventory, compare, differences};
use tricep_plan::{
    Context, DeploymentId, Offline, Options, Plan, ResourceId, Subject, Value, are_equal, plan_file,
};

use super::planned::can_be_planned;
use super::{Diagnostic, Levels, Related};
use crate::inputs::included_files;
use crate::lints;

const CODE: &str = "change-not-deployed";

/// Each with the finding behind it. There are none while either version of the file has an error.
pub(super) fn undeployed_values<'db>(
    db: &'db dyn Db,
    file: File,
) -> Vec<(Finding<'db>, Diagnostic)> {
    let Some(baseline) = file.baseline(db) else {
        return Vec::new();
    };
    let is_edited = |file: File| {
        file.baseline(db)
            .is_some_and(|it| it.content(db) != file.content(db))
    };
    let includes_edit = included_files(db, file).into_iter().any(is_edited);
    let may_differ = includes_edit && needs_baseline(db, file)
        || (includes_edit || is_edited(file)) && may_pass_to_skipped_write(db, file);
    if !may_differ {
        return Vec::new();
    }
    let context = Context::of(db, file);
    let (Some(old), Some(new)) = (plan(db, baseline, &context), plan(db, file, &context)) else {
        return Vec::new();
    };
    let comparison = compare(&Inventory::of(db, &old), &Inventory::of(db, &new));
    let versions = Versions {
        db,
        file,
        includes_edit,
        old,
        new,
    };
    let levels = Levels::of(db, file);

    let mut found: Vec<(Finding<'db>, Diagnostic)> = Vec::new();
    let swallowed = comparison.resources.iter().filter(|it| it.is_swallowed);
    let edits = swallowed.flat_map(|change| change.differences.iter().map(move |it| (change, it)));
    for (change, difference) in edits {
        let Some(finding) = versions.finding(change, difference) else {
            continue;
        };
        // The items of a loop give the same one.
        let is_new = found.iter().all(|(it, _)| *it != finding);
        if is_new && let Some(severity) = levels.of_finding(db, &finding) {
            let diagnostic = Diagnostic {
                severity,
                related: Vec::from_iter(versions.related(change)),
                ..super::located(db, &finding)
            };
            found.push((finding, diagnostic));
        }
        if found.len() == limits::DECLARATION_FINDINGS {
            break;
        }
    }
    found
}

/// A template's parameters have their defaults, or else are unknown.
fn plan(db: &dyn Db, file: File, context: &Context) -> Option<Plan> {
    if !can_be_planned(db, file) {
        return None;
    }
    let required = declarations_of(db, file, DeclKind::Param);
    let required = required.filter(|it| it.body(db).value.is_none());
    let unknown = |name: &str| Unknown::call("parameters", &[name.into()]).into();
    let options = Options {
        context: context.clone(),
        parameters: required
            .map(|it| (it.name(db).clone(), unknown(it.name(db))))
            .collect(),
        is_for_findings: true,
        ..Options::default()
    };
    let plan = plan_file(db, file, &options, &mut Offline).ok();
    plan.filter(|it| !it.is_cut_short)
}

/// The plans of a file and of its baseline.
struct Versions<'db> {
    db: &'db dyn Db,
    file: File,
    /// A file that it imports, extends or loads differs from its baseline.
    includes_edit: bool,
    old: Plan,
    new: Plan,
}

impl<'db> Versions<'db> {
    fn finding(&self, change: &Change, difference: &Difference) -> Option<Finding<'db>> {
        let (db, entry) = (self.db, change.entry());
        let place = if self.file.kind(db) == FileKind::Parameters {
            self.assignment(difference)
        } else {
            // A parameter that was only renamed gives another unknown.
            let sides = difference.old.as_ref().zip(difference.new.as_ref());
            let is_certain = sides.is_none_or(|(old, new)| are_equal(old, new) == Some(false));
            let place = self
                .argument(change, difference)
                .or_else(|| self.own_resource(change, difference));
            place.filter(|_| is_certain)
        };
        let resource = &self.new[entry.resource];
        let name = if resource.symbol.is_empty() {
            &resource.type_name
        } else {
            &resource.symbol
        };
        let message = format!(
            "This changes `{}`, but `@onlyIfNotExists` skips `{name}` wherever it already exists. \
             The deployment will succeed there without this edit.",
            difference.path
        );
        let finding = Finding::new(lints::find(CODE)?.as_code(), place?, message);
        difference.is_in_body().then_some(finding)
    }

    /// The edited assignment, or else the `using` statement.
    fn assignment(&self, difference: &Difference) -> Option<Place<'db>> {
        let db = self.db;
        let name = self.edited_parameter(Plan::ROOT, Plan::ROOT, difference);
        let mut assignments = declarations_of(db, self.file, DeclKind::ParamValue);
        let own =
            name.and_then(|name| assignments.find(|it| it.name(db).eq_ignore_ascii_case(name)));
        own.map(|it| it.at(Anchor::Name)).or_else(|| {
            let statement = using(db, self.file)?;
            Some(statement.at(statement.body(db).target?))
        })
    }

    /// The edited argument of the call that leads to the resource, or else that call. `None` for the file's own
    /// resources.
    fn argument(&self, change: &Change, difference: &Difference) -> Option<Place<'db>> {
        let outermost_call = |plan: &Plan, id: ResourceId| plan.trail(plan[id].deployment).last();
        let call = outermost_call(&self.new, change.entry().resource)?;
        let old_call = outermost_call(&self.old, change.old.as_ref()?.resource);
        let nested = self.new[call].nested?;
        let old_nested = old_call.and_then(|it| self.old[it].nested);
        let name = old_nested.and_then(|old| self.edited_parameter(old, nested, difference));
        let subject = |name: &str| Subject::Parameter(name.into());
        let passed = name.and_then(|name| self.new.place_of(self.db, nested, &subject(name)));
        let module = self.new[call].source?.decl(self.db);
        let passed = passed.filter(|it| it.decl == module);
        Some(passed.unwrap_or(module.at(Anchor::Name)))
    }

    /// A resource of this file that an included file changes, unless the lint reports that property.
    fn own_resource(&self, change: &Change, difference: &Difference) -> Option<Place<'db>> {
        let db = self.db;
        let decl = self.new[change.entry().resource].source?.decl(db);
        let covers = |path: &str| {
            let rest = difference.path.strip_prefix(path);
            path.is_empty() || rest.is_some_and(|it| it.is_empty() || it.starts_with(['.', '[']))
        };
        let is_reported = || changes(db, decl).iter().any(|it| covers(&it.path));
        (self.includes_edit && decl.file(db) == self.file && !is_reported())
            .then(|| decl.at(Anchor::Name))
    }

    /// The parameter that changes just as the property does, or else the only one that changes at all.
    fn edited_parameter(
        &self,
        old: DeploymentId,
        new: DeploymentId,
        difference: &Difference,
    ) -> Option<&str> {
        let sides =
            |it: &Difference| [&it.old, &it.new].map(|it| it.as_ref().map(Value::fingerprint));
        let mut edited = Vec::new();
        // Both versions use the same template, so its parameters come in the same order.
        for (old, new) in self.old[old]
            .parameters
            .iter()
            .zip(&self.new[new].parameters)
        {
            let own = differences(Some(&old.value), Some(&new.value));
            if own.iter().any(|it| sides(it) == sides(difference)) {
                return Some(&new.name);
            }
            edited.extend(own.first().map(|_| new.name.as_str()));
        }
        edited.first().copied().filter(|_| edited.len() == 1)
    }

    fn related(&self, change: &Change) -> Option<Related> {
        let decl = self.new[change.entry().resource].source?.decl(self.db);
        Some(Related {
            file: decl.file(self.db),
            range: decl.at(Anchor::Name).range(self.db),
            message: "The resource is declared here.".into(),
        })
    }
}
