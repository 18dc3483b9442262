//! Computes the values of a parameter file. Its faults are diagnostics too, and never quote a value.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use tricep_codes as codes;

use super::eval::{Budget, Error, Evaluated};
use super::lower::{DeclContext, Lowering};
use super::param_file_host::{Scope, already_reported};
use super::parameter_values::uncomputable;
use super::{BuildError, Expression, Template};
use crate::builtins::{FunctionFlags, function};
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Known(Value),
    /// Needs external inputs, and refers to nothing else.
    Pending(Expression),
    /// The arguments of `getSecret`.
    Secret(Vec<Expression>),
    /// The fault has been reported.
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
    let (mut lowering, mut imported) = (Lowering::new(db, file), Template::default());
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
        let is_valid = invalid.check(db, decl, lacks_variable, &mut all.findings);
        if can_compute && is_valid {
            let lowered = lowering.value(&DeclContext::of(db, decl));
            match lowering
                .finish(lowered)
                .map(|lowered| scope.outcome(lowered))
            {
                Ok(Ok(computed)) => {
                    all.findings.extend(
                        mismatch(db, decl, &computed).or_else(|| unlisted(db, decl, &computed)),
                    );
                    outcome = computed;
                }
                Ok(Err(error)) => all.findings.extend(failure(db, decl, &error)),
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
    let results = &mut all.results;
    let mut take = |lookup, name: &Name| scope.take(lookup, name);
    results.configuration = take("using", &Name::default());
    results.parameters.extend(
        of_kind(DeclKind::ParamValue)
            .filter_map(|it| Some((it.name(db).clone(), take("parameters", it.name(db))?))),
    );
    let in_order = [
        DeclKind::ParamValue,
        DeclKind::Var,
        DeclKind::ExtensionConfig,
        DeclKind::Using,
    ]
    .into_iter()
    .flat_map(of_kind);
    results
        .inputs
        .extend(in_order.flat_map(|decl| inputs.remove(&decl).unwrap_or_default()));
    if let Some(base) = base {
        for (name, outcome) in &base.results.parameters {
            results
                .parameters
                .entry(name.clone())
                .or_insert_with(|| outcome.clone());
        }
        for (name, settings) in &base.results.extension_configs {
            results
                .extension_configs
                .entry(name.clone())
                .or_insert_with(|| settings.clone());
        }
        results.inputs.extend(base.results.inputs.iter().cloned());
        all.build_error = all.build_error.or_else(|| base.build_error.clone());
    }
    all
}

/// The declarations that read an unset environment variable or call a function such as `utcNow`, and those
/// that use them. Their types are fine, so the checker does not know that they cannot be used.
#[derive(Default)]
struct InvalidValues<'db>(FxHashSet<Decl<'db>>);

impl<'db> InvalidValues<'db> {
    /// Reports each use of an invalid declaration in `decl`. Returns whether `decl` is valid itself.
    fn check(
        &mut self,
        db: &'db dyn Db,
        decl: Decl<'db>,
        lacks_variable: bool,
        findings: &mut Vec<Finding<'db>>,
    ) -> bool {
        let inference = infer(db, decl);
        let mut called = decl
            .body(db)
            .exprs
            .iter()
            .filter_map(|(expr, _)| function(inference.builtin(expr)?));
        let mut is_valid = !lacks_variable
            && !called.any(|it| it.flags.contains(FunctionFlags::PARAM_DEFAULTS_ONLY));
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

fn is_sound<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    !decl.header(db).is_broken
        && cycle_error(db, decl).is_none()
        && infer(db, decl)
            .findings
            .iter()
            .all(|it| it.severity != Severity::Error || is_only_unlisted(it))
}

/// The value may be meant: whether the file builds is decided by the directive above it.
fn is_only_unlisted(finding: &Finding<'_>) -> bool {
    matches!(
        finding.remedy,
        Some(crate::finding::Remedy::NotAllowed { .. })
    )
}

fn failure<'db>(db: &'db dyn Db, decl: Decl<'db>, error: &Error) -> Option<Finding<'db>> {
    (error.message != already_reported().message).then(|| uncomputable(db, decl, error))
}

/// The checker could not know the type of a value such as `json(readEnvironmentVariable(...))`.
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

/// The checker lets a string from the environment stand for any allowed value.
fn unlisted<'db>(db: &'db dyn Db, decl: Decl<'db>, outcome: &Outcome) -> Option<Finding<'db>> {
    let (Outcome::Known(value), DeclKind::ParamValue) = (outcome, decl.kind(db)) else {
        return None;
    };
    let root = decl.body(db).value?;
    let mut pending = vec![(
        value,
        infer(db, decl).ty(root),
        assigned_parameter(db, decl)?.ty,
    )];
    while let Some((value, given, wanted)) = pending.pop() {
        let wanted = wanted.non_null(db);
        match value {
            Value::String(text)
                if given.is_loose_string(db) && !Ty::string_literal(db, text).fits(db, wanted) =>
            {
                let (name, allowed) = (decl.name(db), wanted.display(db));
                let message =
                    format!("`{name}` needs `{allowed}`, but the environment gives another value.");
                return Some(Finding::new(codes::TYPE_MISMATCH, decl.at(root), message));
            }
            Value::Array(items)
                if let (Kind::Tuple(given), Kind::Array { item, .. }) =
                    (given.kind(db), wanted.kind(db)) =>
            {
                pending.extend(
                    items
                        .iter()
                        .zip(given)
                        .map(|(value, &given)| (value, given, *item)),
                );
            }
            Value::Array(items)
                if let (Kind::Array { item: given, .. }, Kind::Array { item, .. }) =
                    (given.kind(db), wanted.kind(db)) =>
            {
                pending.extend(items.iter().map(|value| (value, *given, *item)));
            }
            Value::Object(members) => pending.extend(members.iter().filter_map(|(name, it)| {
                Some((
                    it,
                    given.property(db, name)?.ty,
                    wanted.property(db, name)?.ty,
                ))
            })),
            _ => {}
        }
    }
    None
}
