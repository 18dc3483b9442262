//! Type inference: the type of every expression in a declaration, and the errors in them.
//!
//! # The idea
//!
//! The unit of work is one declaration. [`infer`] is a memoised query that walks a declaration's
//! expressions and returns an [`Inference`]: for each expression its type, the type that its
//! position expects, and what it calls. Other declarations are seen only through [`type_of`]. So an
//! edit re-checks the edited declaration, and those that use it only if its type changed. Lints,
//! the compiler and the editor all read the same `Inference`.
//!
//! # The main types
//!
//! - `Checker` is the state of one walk. Most files here add the methods for one construct to it.
//! - `Assignment` compares a value (a `Source`) with a target type. A `Destination` says where the
//!   value goes, which decides the code, wording and severity of a mismatch.
//! - [`Ty`] is a type. Read the overview of [`crate::types`] first: it defines *hinted*, *loose*
//!   and *lenient*, which are used throughout.
//!
//! # How one declaration travels
//!
//! Take `output port int = settings.port`.
//!
//! 1. `check_declaration` finds the declared type, `int`.
//! 2. `infer_expr` computes the value's type from the inside out: `type_of(settings)`, then its
//!    property `port`. On the way in it records that `int` is expected, for completion.
//! 3. `assign` compares the two types. [`Ty::fits`] says whether the value is of the right kind;
//!    `Assignment` then goes into properties, items, lengths and ranges. Where the value is a
//!    literal it follows the syntax, so that an error points at the innermost wrong expression.
//!
//! Constants are folded along the way: the type of `1 + 2` is the literal type `3`.
//!
//! # What must stay true
//!
//! - An expected type never changes an inferred one. Inferring and assigning are separate steps.
//! - One mistake gives one error. An expression with an error has `Ty::Error`, which spreads to the
//!   expressions around it and fits everything.
//! - No query calls itself. `resolve::cycle_error` finds cycles between declarations from names
//!   alone, and `type_of` asks it first.
//! - Work is bounded on any input. What grows with the size of a type is charged to a `Budget`; see
//!   `spending`.
//! - No message shows a secret. A value's type is printed through `display_redacted`; see
//!   `secrets`.
//!
//! # Why it is built this way
//!
//! Bicep has no type variables, so one pass is enough and nothing needs unifying. The hard
//! requirement is agreement: standard Bicep must be valid here exactly when it is for the official
//! compiler. Where we could infer more than it does, we keep that as a hint for the editor or
//! report only a warning. Where it is irregular, we follow it and say so in a comment that starts
//! with `Official quirk:`.

mod access;
mod assign;
mod assign_array;
mod assign_object;
mod assign_scalar;
mod assign_tagged;
mod call;
mod callee;
mod constants;
mod declaration;
mod decorator_rules;
mod decorators;
mod dialect_decorators;
mod expr;
mod index;
mod loads;
mod mismatch;
mod module;
mod names;
mod operators;
mod overload;
mod reference;
mod returns;
mod returns_text;
mod secrets;
mod spending;
mod using;

use std::cell::Cell;

use rustc_hash::FxHashMap;
use tricep_codes::{self as codes, Code};

pub use self::callee::{Callee, Signature, SignatureParam, builtin_functions, methods, signatures};
pub use self::constants::certain_literal;
pub use self::module::module_body;
pub use self::names::export_type;
pub(crate) use self::reference::FULL_REFERENCE_PROPERTIES;
pub use self::reference::{ReferenceCall, ReferenceTarget, TargetSyntax};
pub use self::secrets::Redaction;
pub(crate) use self::secrets::redacted_findings;
pub use self::spending::findings_if_over_budget;
use crate::budget::Budget;
use crate::db::Db;
use crate::finding::{Finding, FixHint, Severity};
use crate::hir::{Anchor, Body, Decl, DeclKind, ExprId, LocalId};
use crate::limits;
use crate::resolve::{Bindings, bindings, cycle_error, imported, link};
use crate::types::{Kind, Namespace, Resource, Ty, declared_type, extensions, resource_of};

/// Everything that checking one declaration found out.
#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Inference<'db> {
    /// The type of each expression, by its `ExprId`.
    types: Vec<Ty<'db>>,
    /// The type that each expression's position expects; `any` where nothing is expected.
    expected: Vec<Ty<'db>>,
    /// The type of each loop variable and of each parameter of a lambda or function.
    locals: Vec<Ty<'db>>,
    callees: FxHashMap<usize, Callee<'db>>,
    /// Their messages may show secrets. Show users `secrets::reported_findings` instead.
    pub findings: Vec<Finding<'db>>,
    /// Whether a message spells out a value, and so may need redacting.
    pub shows_values: bool,
    budget: Budget,
}

/// Checks one declaration.
#[salsa::tracked]
pub fn infer<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Inference<'db> {
    let _span = tracing::trace_span!("infer", name = %decl.name(db)).entered();
    check(db, decl, Redaction::Nothing)
}

fn check<'db>(db: &'db dyn Db, decl: Decl<'db>, hidden: Redaction) -> Inference<'db> {
    let (body, bindings) = (decl.body(db), bindings(db, decl));
    if cycle_error(db, decl).is_none() {
        // Infer the dependencies now, while the stack is shallow. Asked for from deep inside an
        // expression, a long chain of declarations would pile up all those frames too.
        for (_, target) in bindings.values() {
            type_of(db, target);
        }
    }
    let result = Inference {
        types: vec![Ty::Error; body.exprs.len()],
        expected: vec![Ty::Any; body.exprs.len()],
        locals: vec![Ty::Error; body.locals.len()],
        ..Inference::default()
    };
    let mut checker = Checker {
        db,
        decl,
        body,
        bindings,
        is_broken: decl.header(db).is_broken,
        hidden,
        has_shown_value: Cell::new(false),
        budget: Budget::default(),
        result,
    };
    checker.check_declaration();
    checker.result.shows_values = checker.has_shown_value.get();
    // Reported last, since findings are taken back while the members of a union are tried.
    let (budget, mut result) = (checker.budget, checker.result);
    result.findings.extend(budget.error(decl.at(Anchor::Name)));
    Inference { budget, ..result }
}

/// The type that the declaration's name has as a value.
///
/// A conditional resource or module is nullable, and a loop is an array. For a `type` or an
/// `output` it is what was declared, and for a `func` what it returns.
#[salsa::tracked(returns(copy))]
pub fn type_of<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Ty<'db> {
    if cycle_error(db, decl).is_some() {
        return Ty::Error;
    }
    let namespace = |namespace: Namespace<'db>| Ty::new(db, Kind::Namespace(namespace));
    match decl.kind(db) {
        DeclKind::Param => declared_type(db, decl).loosened(db),
        DeclKind::Resource | DeclKind::Module | DeclKind::Test => deployed_type(db, decl),
        DeclKind::ImportedName => {
            imported(db, decl).map_or(Ty::Error, |export| export_type(db, export))
        }
        DeclKind::ImportedAll => link(db, decl)
            .file()
            .map_or(Ty::Error, |_| namespace(Namespace::Imports(decl))),
        DeclKind::Extension => {
            let extension = extensions(db, decl.file(db))
                .iter()
                .find(|extension| extension.decl == Some(decl));
            extension
                .and_then(|extension| extension.namespace())
                .map_or(Ty::Error, namespace)
        }
        _ if decl.body(db).annotation.is_some() => declared_type(db, decl),
        _ => decl
            .body(db)
            .value
            .map_or(Ty::Error, |value| infer(db, decl).ty(value)),
    }
}

impl<'db> Inference<'db> {
    /// The type that checking goes by. If it is `any`, `Ty::hint_or_self` may know more.
    pub fn ty(&self, expr: ExprId) -> Ty<'db> {
        self.types[position(expr)]
    }

    /// The type that the place of `expr` asks for. For an object with a known tag, that variant.
    pub fn expected(&self, expr: ExprId) -> Option<Ty<'db>> {
        Some(self.expected[position(expr)]).filter(|ty| *ty != Ty::Any)
    }

    pub fn local(&self, local: LocalId) -> Ty<'db> {
        self.locals[position(local)]
    }

    /// What a call or a decorator calls, whether or not its arguments fit.
    pub fn callee(&self, call: ExprId) -> Option<&Callee<'db>> {
        self.callees.get(&position(call))
    }

    /// The name of the built-in function that `expr` calls. All of `listKeys` and its kin are
    /// `list*`.
    pub fn builtin(&self, expr: ExprId) -> Option<&'static str> {
        match self.callee(expr)? {
            Callee::Builtin { name, .. } => Some(name),
            _ => None,
        }
    }
}

/// The type of a resource, module or test: its declared body, narrowed by the values written in it.
fn deployed_type<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Ty<'db> {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let narrowed = |declared: Ty<'db>| {
        body.object()
            .map_or(declared, |it| declared.narrowed_by(db, inference.ty(it)))
    };
    let kind = match decl.kind(db) {
        DeclKind::Resource => {
            let resource = resource_of(db, decl).as_ref().ok();
            resource.map(|it| {
                Kind::Resource(Box::new(Resource {
                    body: narrowed(it.body),
                    ..it.clone()
                }))
            })
        }
        _ => module_body(db, decl).map(|declared| Kind::Module(narrowed(declared))),
    };
    let Some(mut ty) = kind.map(|kind| Ty::new(db, kind)) else {
        return Ty::Error;
    };
    let may_be_skipped = |it| may_be_skipped(db, it);
    if decl.outwards(db).any(may_be_skipped) || body.decorator("nullIfNotFound").is_some() {
        ty = ty.or_null(db);
    }
    if decl.header(db).is_loop {
        Ty::array_of(db, ty)
    } else {
        ty
    }
}

/// Whether the `if` of a resource or module may keep it from being deployed.
fn may_be_skipped<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let Some(condition) = decl.body(db).condition() else {
        return false;
    };
    match infer(db, decl).ty(condition).kind(db) {
        Kind::BoolLiteral(true) | Kind::Error => false,
        // Official quirk: a condition of type `any` makes a module nullable, but not a resource.
        Kind::Any => decl.kind(db) == DeclKind::Module,
        _ => true,
    }
}

fn position<T>(id: la_arena::Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

/// The state of checking one declaration.
struct Checker<'db> {
    db: &'db dyn Db,
    decl: Decl<'db>,
    body: &'db Body,
    bindings: &'db Bindings<'db>,
    /// Whether the declaration has a syntax error, as it does while being typed. Literals then keep
    /// their shape around an error, for completion, and no value is assigned to its target.
    is_broken: bool,
    /// Which values messages must leave out.
    hidden: Redaction,
    has_shown_value: Cell<bool>,
    budget: Budget,
    result: Inference<'db>,
}

impl<'db> Checker<'db> {
    /// Reports an error, and returns the error type for the caller to pass on.
    fn error(&mut self, code: Code, at: impl Into<Anchor>, message: impl Into<String>) -> Ty<'db> {
        self.report(Finding::new(code, self.decl.at(at), message));
        Ty::Error
    }

    /// Reports a warning, even under a code that is an error elsewhere.
    fn warn(&mut self, code: Code, at: impl Into<Anchor>, message: impl Into<String>) {
        let finding = Finding::new(code, self.decl.at(at), message);
        self.report(finding.with_severity(Severity::Warning));
    }

    /// Reports at the level of `code`, which is a warning's, with what a quick fix needs.
    fn warn_with_fix(
        &mut self,
        code: Code,
        at: impl Into<Anchor>,
        message: impl Into<String>,
        fix_hint: FixHint,
    ) {
        let mut finding = Finding::new(code, self.decl.at(at), message);
        finding.fix_hint = Some(fix_hint);
        self.report(finding);
    }

    fn report(&mut self, finding: Finding<'db>) {
        if self.budget.is_exhausted() {
            // The types that this was found with are incomplete.
            return;
        }
        if self.result.findings.len() < limits::DECLARATION_FINDINGS {
            self.result.findings.push(finding);
        } else if !self.is_over_finding_limit(finding.severity) {
            let limit = limits::DECLARATION_FINDINGS;
            let message =
                format!("This declaration has more than {limit} problems. The rest are not shown.");
            self.result
                .findings
                .push(Finding::new(codes::LIMIT_EXCEEDED, finding.place, message));
        }
    }

    /// Whether a further finding would be dropped. One slot past the limit is kept for an error, so
    /// that many warnings cannot hide that the file does not build.
    fn is_over_finding_limit(&self, severity: Severity) -> bool {
        let room_for_last_error = usize::from(severity == Severity::Error);
        self.result.findings.len() >= limits::DECLARATION_FINDINGS + room_for_last_error
    }

    fn set_callee(&mut self, call: ExprId, callee: Callee<'db>) {
        self.result.callees.insert(position(call), callee);
    }
}
