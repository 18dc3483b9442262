//! Computes the values of a `.bicepparam` file.
//!
//! A parameter file's JSON holds values, not expressions. So each declaration is lowered as in a
//! template and then evaluated, in dependency order, to an [`Outcome`]. What the file inherits
//! through `extends` is computed first, and fills in what the file does not set.
//!
//! The diagnostics and the build share this one query. Its messages never quote a value, which may
//! be a secret.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use tricep_codes as codes;

use super::eval::{Budget, Error, Evaluated};
use super::lower::{DeclContext, Lowering};
use super::param_file_host::{Scope, already_reported};
use super::parameter_values::uncomputable;
use super::{BuildError, Expression, Template};
use crate::config::config;
use crate::db::Db;
use crate::files::File;
use crate::finding::{Finding, Severity};
use crate::hir::{Decl, DeclKind, Name, declarations_of};
use crate::infer::infer;
use crate::interface::assigned_parameter;
use crate::resolve::{bindings, cycle_error, dependency_order, link, symbols};
use crate::types::{Kind, Ty};

pub(super) const EXTERNAL_INPUT: &str = "externalInput";
pub(super) const READ_VARIABLE: &str = "readEnvironmentVariable";

/// Whether `readEnvironmentVariable` is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Environment {
    Read,
    /// For a preview: what depends on an environment variable stays an expression.
    Hidden,
}

#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub(super) struct Assignments<'db> {
    pub(super) results: Results,
    pub(super) findings: Vec<Finding<'db>>,
    pub(super) build_error: Option<BuildError<'db>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Results {
    /// The file's own, then those that it inherits.
    pub(super) parameters: IndexMap<Name, Outcome>,
    /// The settings of each `extensionConfig`, by the extension's name.
    pub(super) extension_configs: IndexMap<Name, Settings>,
    /// What follows `using ... with`.
    pub(super) configuration: Option<Outcome>,
    /// The distinct calls of `externalInput`, in the order that numbers them.
    pub(super) inputs: IndexSet<Expression>,
}

pub(super) type Settings = Vec<(Name, Outcome)>;

/// What one declaration evaluates to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Known(Value),
    /// Needs external inputs, and refers to nothing else.
    Pending(Expression),
    /// The arguments of `getSecret`.
    Secret(Vec<Expression>),
    /// The error has been reported.
    Failed,
}

/// What goes wrong in computing the values of a `.bicepparam` file.
pub fn assignment_findings<'db>(db: &'db dyn Db, file: File) -> &'db [Finding<'db>] {
    &assignments(db, file, Environment::Read).findings
}

#[salsa::tracked]
pub(super) fn assignments<'db>(
    db: &'db dyn Db,
    file: File,
    environment: Environment,
) -> Assignments<'db> {
    let of_kind = |kind: DeclKind| declarations_of(db, file, kind);
    let base = of_kind(DeclKind::Extends).find_map(|decl| link(db, decl).file());
    let base = base.map(|base| assignments(db, base, environment));

    // The evaluator finds imported variables and functions in a template that holds only those.
    let mut lowering = Lowering::new(db, file);
    let mut imported = Template::default();
    lowering.add_imports(&mut imported);
    let mut all = Assignments {
        build_error: lowering.finish(()).err(),
        ..Assignments::default()
    };
    let check_cancelled = || db.unwind_if_revision_cancelled();
    let budget = Budget::new(0, &check_cancelled);
    let mut scope = Scope::new(
        db,
        environment,
        &imported,
        &budget,
        base.map(|base| &base.results),
    );
    // An inherited value can be read by its name, until this file sets its own.
    for (name, outcome) in base.iter().flat_map(|base| &base.results.parameters) {
        if symbols(db, file).global(name).is_none() {
            scope.bind("parameters", name, outcome.clone());
        }
    }

    let mut invalid = InvalidValues::default();
    let mut inputs: FxHashMap<Decl<'db>, Vec<Expression>> = FxHashMap::default();
    for &decl in dependency_order(db, file)
        .iter()
        .filter(|decl| decl.body(db).value.is_some())
    {
        let lookup = match decl.kind(db) {
            DeclKind::Var => "variables",
            DeclKind::ParamValue => "parameters",
            DeclKind::Using => "using",
            _ => continue,
        };
        let mut outcome = Outcome::Failed;
        let reported = all.findings.len();
        let can_compute = is_sound(db, decl) && scope.check_reads(decl, &mut all.findings);
        let lacks_variable = all.findings[reported..]
            .iter()
            .any(|it| it.code == codes::MISSING_ENVIRONMENT_VARIABLE);
        let is_error = lacks_variable && !config(db, file).allows_unset_variables();
        let is_valid = invalid.check(db, decl, is_error, &mut all.findings);
        if can_compute && is_valid {
            let lowered = lowering.value(&DeclContext::of(db, decl));
            match lowering.finish(lowered) {
                Ok(lowered) => {
                    outcome = checked_outcome(db, decl, &mut scope, lowered, &mut all.findings)
                }
                Err(build_error) => all.build_error = Some(build_error),
            }
        }
        inputs.insert(decl, std::mem::take(&mut scope.inputs));
        scope.bind(lookup, decl.name(db), outcome);
    }

    for decl in of_kind(DeclKind::ExtensionConfig) {
        if !is_sound(db, decl) || !scope.check_reads(decl, &mut all.findings) {
            continue;
        }
        let lowered = lowering.value(&DeclContext::of(db, decl));
        match lowering.finish(lowered).map(|it| settings(&mut scope, it)) {
            Ok(Ok(settings)) => {
                let name = decl.name(db).clone();
                all.results.extension_configs.insert(name, settings);
            }
            Ok(Err(error)) => all.findings.extend(failure(db, decl, &error)),
            Err(build_error) => all.build_error = Some(build_error),
        }
        inputs.insert(decl, std::mem::take(&mut scope.inputs));
    }

    all.results.configuration = scope.take("using", &Name::default());
    for decl in of_kind(DeclKind::ParamValue) {
        let name = decl.name(db);
        if let Some(outcome) = scope.take("parameters", name) {
            all.results.parameters.insert(name.clone(), outcome);
        }
    }
    for decl in INPUT_ORDER.into_iter().flat_map(of_kind) {
        all.results
            .inputs
            .extend(inputs.remove(&decl).unwrap_or_default());
    }
    if let Some(base) = base {
        all.results.inherit(&base.results);
        all.build_error = all.build_error.or_else(|| base.build_error.clone());
    }
    all
}

/// External inputs are numbered by the kind of declaration that holds them, in this order.
const INPUT_ORDER: [DeclKind; 4] = [
    DeclKind::ParamValue,
    DeclKind::Var,
    DeclKind::ExtensionConfig,
    DeclKind::Using,
];

impl Results {
    /// Adds what the extended file sets and this one does not.
    fn inherit(&mut self, base: &Results) {
        for (name, outcome) in &base.parameters {
            self.parameters
                .entry(name.clone())
                .or_insert_with(|| outcome.clone());
        }
        for (name, settings) in &base.extension_configs {
            self.extension_configs
                .entry(name.clone())
                .or_insert_with(|| settings.clone());
        }
        self.inputs.extend(base.inputs.iter().cloned());
    }
}

/// Evaluates the value of `decl`. Reports a failure, or a result that its parameter does not take.
fn checked_outcome<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    scope: &mut Scope<'_, 'db>,
    value: Expression,
    findings: &mut Vec<Finding<'db>>,
) -> Outcome {
    match scope.outcome(value) {
        Ok(outcome) => {
            let problem = mismatch(db, decl, &outcome)
                .or_else(|| disallowed_environment_value(db, decl, &outcome));
            findings.extend(problem);
            outcome
        }
        Err(error) => {
            findings.extend(failure(db, decl, &error));
            Outcome::Failed
        }
    }
}

/// The declarations that read an unset environment variable, and those that use them. Their types
/// are fine, so the checker does not know that they cannot be used.
#[derive(Default)]
struct InvalidValues<'db>(FxHashSet<Decl<'db>>);

impl<'db> InvalidValues<'db> {
    /// Reports each use of an invalid declaration in `decl`. Returns whether `decl` is valid
    /// itself.
    fn check(
        &mut self,
        db: &'db dyn Db,
        decl: Decl<'db>,
        lacks_variable: bool,
        findings: &mut Vec<Finding<'db>>,
    ) -> bool {
        let mut is_valid = !lacks_variable;
        for (expr, target) in bindings(db, decl).values() {
            if self.0.contains(&target) {
                let message = format!(
                    "`{}` has an error, so it cannot be used yet.",
                    target.name(db)
                );
                findings.push(Finding::new(
                    codes::INVALID_REFERENCE,
                    decl.at(expr),
                    message,
                ));
                is_valid = false;
            }
        }
        if !is_valid {
            self.0.insert(decl);
        }
        is_valid
    }
}

/// Each setting is computed by itself, since any of them may be a secret.
fn settings(scope: &mut Scope<'_, '_>, config: Expression) -> Evaluated<Settings> {
    let mut settings = Settings::new();
    match config {
        Expression::Object(members) if members.0.iter().all(|(key, _)| key.as_str().is_some()) => {
            for (key, value) in members.0 {
                settings.push((
                    key.as_str().unwrap_or_default().into(),
                    scope.outcome(value)?,
                ));
            }
        }
        computed => {
            let Outcome::Known(Value::Object(members)) = scope.outcome(computed)? else {
                return Err(Error::new(
                    "Name each setting, since one of them is not known yet.",
                ));
            };
            for (name, value) in members {
                settings.push((name.into(), Outcome::Known(value)));
            }
        }
    }
    Ok(settings)
}

/// Whether the checker found nothing in `decl` that would make evaluating it meaningless.
fn is_sound<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    !decl.header(db).is_broken
        && cycle_error(db, decl).is_none()
        && infer(db, decl)
            .findings
            .iter()
            .all(|it| it.severity != Severity::Error || is_only_unlisted(it))
}

/// Whether the error is only that `@allowed` lacks the value. A directive can override that, so the
/// value is still computed.
fn is_only_unlisted(finding: &Finding<'_>) -> bool {
    matches!(
        finding.fix_hint,
        Some(crate::finding::FixHint::NotAllowed { .. })
    )
}

fn failure<'db>(db: &'db dyn Db, decl: Decl<'db>, error: &Error) -> Option<Finding<'db>> {
    (error.message != already_reported().message).then(|| uncomputable(db, decl, error))
}

/// Checks the type of a value such as `json(readEnvironmentVariable(...))`, which the checker could
/// not know.
fn mismatch<'db>(db: &'db dyn Db, decl: Decl<'db>, outcome: &Outcome) -> Option<Finding<'db>> {
    let (Outcome::Known(value), DeclKind::ParamValue) = (outcome, decl.kind(db)) else {
        return None;
    };
    let (body, inference) = (decl.body(db), infer(db, decl));
    let root = body.value.filter(|&root| inference.ty(root) == Ty::Any)?;
    let wanted = assigned_parameter(db, decl)?.ty.non_null(db).base(db)?;
    let found = match value {
        Value::String(_) => Ty::String,
        Value::Number(number) if number.is_i64() => Ty::Int,
        Value::Bool(_) => Ty::Bool,
        Value::Array(_) => Ty::Array,
        Value::Object(_) => Ty::Object,
        _ => return None,
    };
    let is_from_environment = body
        .descendants(root)
        .any(|expr| inference.builtin(expr) == Some(READ_VARIABLE));
    (is_from_environment && !found.fits(db, wanted)).then(|| {
        let message = format!(
            "`{}` needs `{}`, but the environment gives `{}`.",
            decl.name(db),
            wanted.display(db),
            found.display(db)
        );
        Finding::new(codes::TYPE_MISMATCH, decl.at(root), message)
    })
}

/// Checks strings from the environment against `@allowed`. The checker lets them stand for any
/// allowed value.
fn disallowed_environment_value<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    outcome: &Outcome,
) -> Option<Finding<'db>> {
    let (Outcome::Known(value), DeclKind::ParamValue) = (outcome, decl.kind(db)) else {
        return None;
    };
    let root = decl.body(db).value?;
    let given = infer(db, decl).ty(root);
    let wanted = assigned_parameter(db, decl)?.ty;
    // Each part of the value, with the type that the checker gave it and the type that it must have.
    let mut pending = vec![(value, given, wanted)];
    while let Some((value, given, wanted)) = pending.pop() {
        let wanted = wanted.non_null(db);
        match value {
            Value::String(text) if given.is_loose_string(db) => {
                if Ty::string_literal(db, text).fits(db, wanted) {
                    continue;
                }
                let name = decl.name(db);
                let allowed = wanted.display(db);
                let message =
                    format!("`{name}` needs `{allowed}`, but the environment gives another value.");
                return Some(Finding::new(codes::TYPE_MISMATCH, decl.at(root), message));
            }
            Value::Array(items) if let Kind::Array { item: wanted, .. } = wanted.kind(db) => {
                for (position, item) in items.iter().enumerate() {
                    let given = match given.kind(db) {
                        Kind::Tuple(types) => types.get(position),
                        Kind::Array { item, .. } => Some(item),
                        _ => None,
                    };
                    if let Some(given) = given {
                        pending.push((item, *given, *wanted));
                    }
                }
            }
            Value::Object(members) => {
                for (name, member) in members.iter() {
                    if let Some(given) = given.property(db, name)
                        && let Some(wanted) = wanted.property(db, name)
                    {
                        pending.push((member, given.ty, wanted.ty));
                    }
                }
            }
            _ => {}
        }
    }
    None
}
