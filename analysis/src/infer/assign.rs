//! Assignment: checking a value against the type that its position requires.
//!
//! `Assignment::check` first asks `Ty::fits` whether the value is of the right kind, and reports a
//! mismatch if not. `check_inside` then hands objects, tagged unions, arrays and scalars to the
//! `assign_*` modules, which call `check` again for each part.

use rustc_hash::FxHashSet;
use tricep_codes::{self as codes, Code};

use super::Checker;
use crate::db::Db;
use crate::finding::{Finding, FixHint, Origin, Severity};
use crate::hir::{Anchor, Expr, ExprId, Name};
use crate::limits;
use crate::types::{Handle, Kind, Ty};

/// The place that a value goes to.
#[derive(Clone, Copy)]
pub(super) struct Destination<'db> {
    pub(super) role: Role<'db>,
    /// Where the expectation was declared.
    pub(super) origin: Option<Origin<'db>>,
    pub(super) strictness: Strictness,
    /// Whether the value is a secret here, so that no message may quote it.
    pub(super) is_secure: bool,
}

/// What the value is to the code around it. This picks the code and wording of a mismatch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role<'db> {
    Value,
    /// The object of a resource or module.
    Body,
    Property(&'db Name),
    /// The tag of a tagged union, which no suppression may override.
    Tag(&'db Name),
    Item,
    Spread,
    Argument,
    /// An item of an array that a built-in function takes.
    ArgumentItem,
}

/// Whether a mismatch is an error or a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    /// A warning if the target type is lenient, or else an error.
    ByType,
    /// Always a warning.
    Lenient,
    /// Always an error.
    Strict,
}

/// The value that is being assigned.
#[derive(Clone, Copy)]
pub(super) struct Source<'db> {
    pub(super) ty: Ty<'db>,
    /// Where to report: the value's own expression, or else the nearest one that contains the
    /// value.
    pub(super) expr: ExprId,
    /// Whether `expr` is the value itself. In `tags: myTags`, the property `env` of `myTags` has no
    /// expression here, so it is only a part of `expr`.
    pub(super) is_whole: bool,
}

/// The state of comparing one value with one target type, at every depth.
pub(super) struct Assignment<'a, 'db> {
    pub(super) checker: &'a mut Checker<'db>,
    /// The comparisons already made. A recursive type would repeat one forever, and a type with
    /// shared parts exponentially often.
    seen: FxHashSet<(ExprId, Ty<'db>, Ty<'db>)>,
    depth: usize,
    pub(super) is_argument: bool,
}

impl<'db> Destination<'db> {
    pub(super) fn new(role: Role<'db>) -> Destination<'db> {
        Destination {
            role,
            origin: None,
            strictness: Strictness::ByType,
            is_secure: false,
        }
    }

    pub(super) fn with_role(self, role: Role<'db>) -> Destination<'db> {
        Destination { role, ..self }
    }

    pub(super) fn with_strictness(self, strictness: Strictness) -> Destination<'db> {
        Destination { strictness, ..self }
    }
}

impl<'db> Source<'db> {
    /// The same expression, taken to have another type.
    pub(super) fn with_ty(self, ty: Ty<'db>) -> Source<'db> {
        Source { ty, ..self }
    }

    /// A part of this value that has no expression of its own.
    pub(super) fn part(self, ty: Ty<'db>) -> Source<'db> {
        Source {
            ty,
            expr: self.expr,
            is_whole: false,
        }
    }
}

impl<'db> Checker<'db> {
    /// Checks that `expr`, which must have been inferred, can be given where `target` is required.
    pub(super) fn assign(&mut self, expr: ExprId, target: Ty<'db>, destination: Destination<'db>) {
        let source = Source {
            ty: self.result.ty(expr),
            expr,
            is_whole: true,
        };
        self.assign_source(source, target, destination);
    }

    pub(super) fn assign_source(
        &mut self,
        source: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        if self.is_broken {
            return;
        }
        let is_argument = destination.role == Role::Argument;
        Assignment::new(self, is_argument).check(source, target, destination);
    }

    /// Checks the items of an argument against those of a built-in's parameter, if that is an
    /// array.
    pub(super) fn assign_items(&mut self, expr: ExprId, target: Ty<'db>) {
        let db = self.db;
        let Some(given) = self.result.ty(expr).non_null(db).item(db) else {
            return;
        };
        let Kind::Array { item: wanted, .. } = target.kind(db) else {
            return;
        };
        if self.is_broken {
            return;
        }
        let mut assignment = Assignment::new(self, true);
        let source = assignment.source(expr).part(given);
        assignment.check(source, *wanted, Destination::new(Role::ArgumentItem));
    }

    /// Warns if `expr`, of type `ty`, may be null where `wanted` is needed.
    pub(super) fn warn_if_nullable(&mut self, expr: ExprId, ty: Ty<'db>, wanted: Ty<'db>) {
        if ty.is_nullable(self.db) {
            let wanted = wanted.display(self.db);
            let message = format!(
                "This may be null, but `{wanted}` is needed. Give a default with `??`, or add `!` \
                 if it is never null."
            );
            self.warn_with_fix(
                codes::POSSIBLY_NULL_VALUE,
                expr,
                message,
                FixHint::AssertNonNull(expr),
            );
        }
    }
}

impl<'a, 'db> Assignment<'a, 'db> {
    fn new(checker: &'a mut Checker<'db>, is_argument: bool) -> Self {
        Assignment {
            checker,
            seen: FxHashSet::default(),
            depth: 0,
            is_argument,
        }
    }

    pub(super) fn source(&self, expr: ExprId) -> Source<'db> {
        Source {
            ty: self.checker.result.ty(expr),
            expr,
            is_whole: true,
        }
    }

    /// The syntax of the value, unless it is only a part of some expression.
    pub(super) fn written_expr(&self, source: Source<'db>) -> Option<&'db Expr> {
        let body = self.checker.body;
        source.is_whole.then(|| &body[source.expr])
    }

    pub(super) fn check(
        &mut self,
        source: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let source = source.with_ty(source.ty.resolved(db));
        let target = target.resolved(db);
        if source.ty == target || self.checker.is_over_finding_limit(Severity::Error) {
            return;
        }
        let budget = &mut self.checker.budget;
        if self.depth > limits::VALUE_DEPTH {
            budget.exhaust();
        }
        if !budget.try_spend(source.ty.assignment_cost(db, target)) {
            return;
        }
        match (source.ty.kind(db), target.kind(db)) {
            (Kind::Any, Kind::Handle(_)) if self.is_item_of_conditional_array(source, target) => {}
            (Kind::Any, wanted) if needs_symbol(db, wanted) => {
                self.checker.error(
                    codes::ANY_NOT_ALLOWED,
                    source.expr,
                    "This must name a resource or scope directly, not through `any`.",
                );
            }
            (Kind::Never, Kind::Handle(_)) if source.is_whole => {
                self.report_mismatch(source, target, destination)
            }
            (Kind::Any | Kind::Error | Kind::Never, _) | (_, Kind::Any | Kind::Error) => {}
            // A resource that may not be deployed can still be a parent, scope or dependency.
            (_, Kind::Handle(_)) if source.ty.non_null(db).fits(db, target) => {}
            _ if source.ty.fits(db, target) => self.check_inside(source, target, destination),
            _ if source.ty.is_nullable(db) && source.ty.non_null(db).fits(db, target) => {
                self.report_nullable(source, target, destination);
                let non_null = source.with_ty(source.ty.non_null(db));
                self.check_inside(non_null, target, destination);
            }
            _ => self.report_mismatch(source, target, destination),
        }
    }

    /// Whether this is an item of an array such as `[...(isOn ? [a] : [])]`. Its type is `any`, but
    /// the hint shows that it fits, so it is allowed where a plain `any` is not.
    fn is_item_of_conditional_array(&self, source: Source<'db>, target: Ty<'db>) -> bool {
        let db = self.checker.db;
        // Official quirk: items that come out of `concat` or `union` no longer count as resources.
        let is_joined = matches!(
            self.checker.result.builtin(source.expr),
            Some("concat" | "union")
        );
        !source.is_whole
            && !is_joined
            && matches!(source.ty, Ty::Hinted(_))
            && source.ty.hint_or_self(db).non_null(db).fits(db, target)
    }

    fn report_nullable(
        &mut self,
        source: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        if source.is_whole {
            return self
                .checker
                .warn_if_nullable(source.expr, source.ty, target);
        }
        let part = if let Role::Property(name) = destination.role {
            format!("`{name}`")
        } else {
            "A part".into()
        };
        let message = format!(
            "{part} of this value may be null, but `{}` is needed there.",
            target.display(self.checker.db)
        );
        self.report(
            codes::POSSIBLY_NULL_VALUE,
            Severity::Warning,
            source.expr,
            destination,
            message,
            None,
        );
    }

    /// Checks the properties, items, length or range of a value that is of the right kind.
    fn check_inside(
        &mut self,
        source: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let source = source.with_ty(source.ty.without_suggestions(db));
        let has_parts = matches!(
            target.kind(db),
            Kind::Object(_) | Kind::Tagged(_) | Kind::Array { .. } | Kind::Tuple(_)
        );
        if has_parts && !source.is_whole && !self.seen.insert((source.expr, source.ty, target)) {
            return;
        }
        self.depth += 1;
        match (source.ty.kind(db), target.kind(db)) {
            (Kind::Null, _) => {}
            (Kind::Union(members), _) => {
                self.check_union_source(source, members, target, destination)
            }
            (Kind::StringLiteral(_) | Kind::IntLiteral(_), _) if target.lists(db, source.ty) => {}
            (_, Kind::Union(members)) => self.check_union_target(source, members, destination),
            (Kind::Array { loose: true, .. }, Kind::Array { item, .. })
                if item.choices(db).is_some() => {}
            (_, Kind::Array { item, length, .. }) => {
                self.check_items(
                    source,
                    |_| *item,
                    self.destination_of_part(target, destination),
                );
                self.check_length(source, *length, target, destination);
            }
            (_, Kind::Tuple(items)) => {
                if let Kind::Tuple(_) = source.ty.kind(db) {
                    let item = |index: usize| items.get(index).copied().unwrap_or(Ty::Any);
                    self.check_items(source, item, destination);
                }
                self.check_length(source, target.length(db), target, destination);
            }
            (_, Kind::Object(object)) => self.check_object(source, target, object, destination),
            (_, Kind::Tagged(tagged)) => self.check_tagged(source, target, tagged, destination),
            (_, Kind::String(text)) => self.check_text(source, text, target, destination),
            (_, Kind::Int { range, .. }) => self.check_range(source, *range, target, destination),
            _ => {}
        }
        self.depth -= 1;
    }

    /// Checks a value whose type is a union of `members`.
    fn check_union_source(
        &mut self,
        source: Source<'db>,
        members: &[Ty<'db>],
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        // Official quirk: a union is checked in depth only if it is one type or null.
        if let [only, Ty::Null] | [Ty::Null, only] = *members {
            self.check(source.part(only), target, destination);
        }
    }

    /// The value passes if any one member accepts it. Otherwise the findings of the member that
    /// came closest are kept.
    fn check_union_target(
        &mut self,
        source: Source<'db>,
        members: &[Ty<'db>],
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let reported = self.checker.result.findings.len();
        let mut fewest: Option<Vec<Finding<'db>>> = None;
        for &member in members.iter().filter(|&&member| source.ty.fits(db, member)) {
            self.check(source, member, destination);
            let findings = self.checker.result.findings.split_off(reported);
            if findings.is_empty() {
                return;
            }
            if fewest.as_ref().is_none_or(|it| findings.len() < it.len()) {
                fewest = Some(findings);
            }
        }
        if let Some(findings) = fewest {
            self.checker.result.findings.extend(findings);
        }
    }

    /// The destination of a part of `target`, which is as lenient as the whole.
    fn destination_of_part(
        &self,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) -> Destination<'db> {
        let is_lenient = self.severity(target, destination) == Severity::Warning;
        let strictness = if is_lenient {
            Strictness::Lenient
        } else {
            Strictness::ByType
        };
        destination.with_strictness(strictness)
    }

    pub(super) fn severity(&self, target: Ty<'db>, destination: Destination<'db>) -> Severity {
        match destination.strictness {
            Strictness::Lenient => Severity::Warning,
            Strictness::ByType if target.is_lenient(self.checker.db) => Severity::Warning,
            Strictness::ByType | Strictness::Strict => Severity::Error,
        }
    }

    pub(super) fn report(
        &mut self,
        code: Code,
        severity: Severity,
        at: impl Into<Anchor>,
        destination: Destination<'db>,
        message: String,
        fix_hint: Option<FixHint>,
    ) {
        let related = destination
            .origin
            .map(|origin| (origin, "The expectation comes from here.".to_owned()));
        let place = self.checker.decl.at(at);
        self.checker.report(Finding {
            code,
            severity,
            place,
            message,
            related,
            fix_hint,
        });
    }
}

/// Whether the target must be a resource or scope that is known while compiling, which rules out
/// `any`. `parent` is left out because it has an error of its own.
fn needs_symbol<'db>(db: &'db dyn Db, wanted: &Kind<'db>) -> bool {
    match wanted {
        Kind::Array {
            item: item @ Ty::Interned(_),
            ..
        } => *item.kind(db) == Kind::Handle(Handle::Dependency),
        _ => matches!(wanted, Kind::Handle(Handle::Scope | Handle::Dependency)),
    }
}
