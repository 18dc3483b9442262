//! Bidirectional checking, one declaration at a time.
//!
//! `expr` computes types from the inside out, and records what each place expects on the way in. `assign` then holds
//! the value against the declared type. A value with an error inside has the error type, and is not held against anything.

mod access;
mod assign;
mod assign_object;
mod assign_scalar;
mod call;
mod callee;
mod declaration;
mod decorators;
mod dialect_decorators;
mod expr;
mod loads;
mod module;
mod names;
mod operators;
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
pub use self::module::module_body;
pub use self::names::export_type;
pub use self::reference::{FULL_MEMBERS, ReferenceCall, Spelling, Target};
pub use self::secrets::{Hidden, findings_without};
pub use self::spending::past_ceiling;
use crate::budget::Budget;
use crate::db::Db;
use crate::finding::{Finding, Remedy, Severity};
use crate::hir::{Anchor, Body, Decl, DeclKind, ExprId, LocalId};
use crate::limits;
use crate::resolve::{Bindings, bindings, cycle_error, imported, link};
use crate::types::{Kind, Namespace, Resource, Ty, declared_type, extensions, resource_of};

#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Inference<'db> {
    types: Vec<Ty<'db>>,
    /// `any` where nothing is expected.
    expected: Vec<Ty<'db>>,
    locals: Vec<Ty<'db>>,
    callees: FxHashMap<usize, Callee<'db>>,
    /// Their messages may show secrets. Users get `secrets::reported_findings`.
    pub findings: Vec<Finding<'db>>,
    /// Whether a message spells out a value.
    pub shows_values: bool,
    budget: Budget,
}

#[salsa::tracked]
pub fn infer<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Inference<'db> {
    let _span = tracing::trace_span!("infer", name = %decl.name(db)).entered();
    check(db, decl, Hidden::Nothing)
}

fn check<'db>(db: &'db dyn Db, decl: Decl<'db>, hidden: Hidden) -> Inference<'db> {
    let (body, bindings) = (decl.body(db), bindings(db, decl));
    if cycle_error(db, decl).is_none() {
        // Asked for here, a long chain of declarations does not stack up the frames of their expressions too.
        bindings
            .values()
            .for_each(|(_, target)| _ = type_of(db, target));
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
    checker.declaration();
    checker.result.shows_values = checker.has_shown_value.get();
    // Reported last, since findings are taken back while the members of a union are tried.
    let (budget, mut result) = (checker.budget, checker.result);
    result.findings.extend(budget.error(decl.at(Anchor::Name)));
    Inference { budget, ..result }
}

/// The type that the declaration's name has as a value. A conditional resource or module is nullable, and a loop
/// is an array. For a `type` or an `output` it is what was declared, and for a `func` what it returns.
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
    /// What the checker knows. `Ty::unhinted` may know more.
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

    /// The name of the built-in function that `expr` calls. All of `listKeys` and its kin are `list*`.
    pub fn builtin(&self, expr: ExprId) -> Option<&'static str> {
        match self.callee(expr)? {
            Callee::Builtin { name, .. } => Some(name),
            _ => None,
        }
    }
}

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
    let may_be_skipped = |decl: Decl<'db>| {
        let condition = decl
            .body(db)
            .condition()
            .map(|condition| infer(db, decl).ty(condition).kind(db));
        match condition {
            None | Some(Kind::BoolLiteral(true) | Kind::Error) => false,
            Some(Kind::Any) => decl.kind(db) == DeclKind::Module,
            Some(_) => true,
        }
    };
    if decl.outwards(db).any(may_be_skipped) || body.decorator("nullIfNotFound").is_some() {
        ty = ty.or_null(db);
    }
    if decl.header(db).is_loop {
        Ty::array_of(db, ty)
    } else {
        ty
    }
}

fn position<T>(id: la_arena::Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

struct Checker<'db> {
    db: &'db dyn Db,
    decl: Decl<'db>,
    body: &'db Body,
    bindings: &'db Bindings<'db>,
    /// In half-typed code, literals keep their shape around an error, and nothing is held against its declared type.
    is_broken: bool,
    hidden: Hidden,
    has_shown_value: Cell<bool>,
    budget: Budget,
    result: Inference<'db>,
}

impl<'db> Checker<'db> {
    fn error(&mut self, code: Code, at: impl Into<Anchor>, message: impl Into<String>) -> Ty<'db> {
        self.report(Finding::new(code, self.decl.at(at), message));
        Ty::Error
    }

    fn warn(
        &mut self,
        code: Code,
        at: impl Into<Anchor>,
        message: impl Into<String>,
        remedy: Option<Remedy>,
    ) {
        self.report(Finding {
            remedy,
            ..Finding::new(code, self.decl.at(at), message).with_severity(Severity::Warning)
        });
    }

    fn report(&mut self, finding: Finding<'db>) {
        if self.budget.is_exhausted() {
            // The types that this was found with are incomplete.
            return;
        }
        if self.result.findings.len() < limits::DECLARATION_FINDINGS {
            self.result.findings.push(finding);
        } else if !self.drops(finding.severity) {
            let limit = limits::DECLARATION_FINDINGS;
            let message =
                format!("This declaration has more than {limit} problems. The rest are not shown.");
            self.result
                .findings
                .push(Finding::new(codes::LIMIT_EXCEEDED, finding.place, message));
        }
    }

    /// Whether a finding would be one too many. There is room for a last error, so that the file cannot be built.
    fn drops(&self, severity: Severity) -> bool {
        self.result.findings.len()
            >= limits::DECLARATION_FINDINGS + usize::from(severity == Severity::Error)
    }

    fn set_callee(&mut self, call: ExprId, callee: Callee<'db>) {
        self.result.callees.insert(position(call), callee);
    }
}
