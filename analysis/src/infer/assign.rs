//! Holding a value against the type that its place asks for.

use rustc_hash::FxHashSet;
use tricep_codes::{self as codes, Code};
use tricep_syntax::quote;

use super::Checker;
use crate::db::Db;
use crate::finding::{Finding, Origin, Remedy, Severity};
use crate::hir::{Anchor, Expr, ExprId, Name};
use crate::limits;
use crate::spelling::closest;
use crate::types::{Detail, Handle, Kind, Ty, list};

/// The place that a value goes to.
#[derive(Clone, Copy)]
pub(super) struct Destination<'db> {
    pub(super) role: Role<'db>,
    /// Where the expectation was declared.
    pub(super) origin: Option<Origin<'db>>,
    pub(super) strictness: Strictness,
    /// See `Flags::SECURE`.
    pub(super) is_secure: bool,
}

/// Decides the code and the wording.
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    /// As the type says: see `Ty::is_lenient`.
    ByType,
    Lenient,
    Strict,
}

#[derive(Clone, Copy)]
pub(super) struct Source<'db> {
    pub(super) ty: Ty<'db>,
    /// The expression that has this type, or else the nearest one that holds such a value somewhere inside.
    pub(super) expr: ExprId,
    pub(super) is_whole: bool,
}

pub(super) struct Assignment<'a, 'db> {
    pub(super) checker: &'a mut Checker<'db>,
    /// Recursive types meet the same pair again, and shared ones meet it exponentially often.
    seen: FxHashSet<(ExprId, Ty<'db>, Ty<'db>)>,
    depth: usize,
    is_argument: bool,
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
}

impl<'db> Source<'db> {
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
    /// `expr` must have been inferred.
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
        if !self.is_broken {
            let mut assignment = Assignment {
                checker: self,
                seen: FxHashSet::default(),
                depth: 0,
                is_argument: destination.role == Role::Argument,
            };
            assignment.check(source, target, destination);
        }
    }

    /// Holds the items of an argument against those of a built-in's parameter, if that is an array.
    pub(super) fn assign_items(&mut self, expr: ExprId, target: Ty<'db>) {
        let db = self.db;
        if let (Some(given), Kind::Array { item, .. }) =
            (self.result.ty(expr).non_null(db).item(db), target.kind(db))
            && !self.is_broken
        {
            let mut assignment = Assignment {
                checker: self,
                seen: FxHashSet::default(),
                depth: 0,
                is_argument: true,
            };
            assignment.check(
                assignment.source(expr).part(given),
                *item,
                Destination::new(Role::ArgumentItem),
            );
        }
    }

    /// Warns if `ty` is nullable.
    pub(super) fn maybe_null(&mut self, expr: ExprId, ty: Ty<'db>, wanted: Ty<'db>) {
        if ty.is_nullable(self.db) {
            let wanted = wanted.display(self.db);
            let message = format!(
                "This may be null, but `{wanted}` is needed. Give a default with `??`, or add `!` if it is never null."
            );
            self.warn(
                codes::POSSIBLY_NULL_VALUE,
                expr,
                message,
                Some(Remedy::AssertNonNull(expr)),
            );
        }
    }
}

impl<'db> Assignment<'_, 'db> {
    pub(super) fn source(&self, expr: ExprId) -> Source<'db> {
        Source {
            ty: self.checker.result.ty(expr),
            expr,
            is_whole: true,
        }
    }

    pub(super) fn literal(&self, source: Source<'db>) -> Option<&'db Expr> {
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
        let (source, target) = (
            Source {
                ty: source.ty.forced(db),
                ..source
            },
            target.forced(db),
        );
        if source.ty == target || self.checker.drops(Severity::Error) {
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
            (Kind::Any, Kind::Handle(_)) if self.is_item_of_chosen_list(source, target) => {}
            (Kind::Any, wanted) if needs_symbol(db, wanted) => {
                self.checker.error(
                    codes::ANY_NOT_ALLOWED,
                    source.expr,
                    "This must name a resource or scope directly, not through `any`.",
                );
            }
            (Kind::Never, Kind::Handle(_)) if source.is_whole => {
                self.mismatch(source, target, destination)
            }
            (Kind::Any | Kind::Error | Kind::Never, _) | (_, Kind::Any | Kind::Error) => {}
            (_, Kind::Handle(_)) if source.ty.non_null(db).fits(db, target) => {}
            _ if source.ty.fits(db, target) => self.check_inside(source, target, destination),
            _ if source.ty.is_nullable(db) && source.ty.non_null(db).fits(db, target) => {
                self.may_be_null(source, target, destination);
                self.check_inside(
                    Source {
                        ty: source.ty.non_null(db),
                        ..source
                    },
                    target,
                    destination,
                );
            }
            _ => self.mismatch(source, target, destination),
        }
    }

    /// Whether this is an item of one list among several, as in `[...(isOn ? [a] : [])]`, and known to fit.
    fn is_item_of_chosen_list(&self, source: Source<'db>, target: Ty<'db>) -> bool {
        let db = self.checker.db;
        // Official quirk: it loses track of the items that these two give.
        let is_joined = matches!(
            self.checker.result.builtin(source.expr),
            Some("concat" | "union")
        );
        !source.is_whole
            && !is_joined
            && matches!(source.ty, Ty::Hinted(_))
            && source.ty.unhinted(db).non_null(db).fits(db, target)
    }

    fn may_be_null(&mut self, source: Source<'db>, target: Ty<'db>, destination: Destination<'db>) {
        if source.is_whole {
            return self.checker.maybe_null(source.expr, source.ty, target);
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

    /// The value has the right form; its properties, items, length or range may still be wrong.
    fn check_inside(
        &mut self,
        source: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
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
                self.check_alternatives(source, members, target, destination)
            }
            (Kind::StringLiteral(_) | Kind::IntLiteral(_), _) if target.lists(db, source.ty) => {}
            (_, Kind::Union(members)) => self.check_against_members(source, members, destination),
            (Kind::Array { loose: true, .. }, Kind::Array { item, .. })
                if item.choices(db).is_some() => {}
            (_, Kind::Array { item, length, .. }) => {
                self.check_items(source, |_| *item, self.inherited(target, destination));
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

    /// The value is one of several. The official compiler looks inside only if null is the sole alternative.
    fn check_alternatives(
        &mut self,
        source: Source<'db>,
        members: &[Ty<'db>],
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        if let [only, Ty::Null] | [Ty::Null, only] = *members {
            self.check(source.part(only), target, destination);
        }
    }

    /// Any of several would do. The value passes if one takes it without complaint.
    fn check_against_members(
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
            fewest = Some(
                fewest
                    .filter(|fewest| fewest.len() <= findings.len())
                    .unwrap_or(findings),
            );
        }
        self.checker
            .result
            .findings
            .extend(fewest.into_iter().flatten());
    }

    fn check_items(
        &mut self,
        source: Source<'db>,
        wanted: impl Fn(usize) -> Ty<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        // In an argument or a call's result, the official compiler looks inside an item only if there is no other.
        let is_unseen = (self.is_argument || matches!(self.literal(source), Some(Expr::Call(_))))
            && matches!(source.ty.kind(db), Kind::Tuple(items) if items.len() > 1);
        match (self.literal(source), source.ty.kind(db)) {
            (Some(Expr::Array(items)), _) => {
                let mut position = 0;
                for &item in items {
                    let source = self.source(item);
                    if !matches!(self.literal(source), Some(Expr::Spread(_))) {
                        let destination = Destination {
                            role: Role::Item,
                            ..destination
                        };
                        self.check_item(source, wanted(position), destination, is_unseen);
                        position += 1;
                        continue;
                    }
                    // Official quirk: it looks inside the items of a spread only if that is a tuple.
                    let (spread, is_unseen) = match source.ty.kind(db) {
                        Kind::Tuple(inner) => (inner.to_vec(), is_unseen),
                        _ => (
                            vec![self.checker.item_of(source.ty).unwrap_or(Ty::Any)],
                            true,
                        ),
                    };
                    let destination = Destination {
                        role: Role::Spread,
                        ..destination
                    };
                    for ty in spread {
                        self.check_item(source.part(ty), wanted(position), destination, is_unseen);
                        position += 1;
                    }
                }
            }
            (Some(Expr::For { body, .. }), _) => {
                self.check(self.source(*body), wanted(0), destination)
            }
            (_, Kind::Tuple(items)) => {
                for (index, &item) in items.iter().enumerate() {
                    self.check_item(source.part(item), wanted(index), destination, is_unseen);
                }
            }
            (_, Kind::Array { item, .. }) => self.check(source.part(*item), wanted(0), destination),
            _ => {}
        }
    }

    /// A fault inside an item that the official compiler leaves unseen must not stop a build, so it is a warning.
    fn check_item(
        &mut self,
        item: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
        is_unseen: bool,
    ) {
        let (db, reported) = (self.checker.db, self.checker.result.findings.len());
        self.check(item, target, destination);
        if is_unseen && (item.ty == Ty::Null || item.ty.non_null(db).fits(db, target)) {
            let found = self.checker.result.findings[reported..]
                .iter_mut()
                .filter(|it| it.code.is_numbered());
            found.for_each(|it| it.severity = Severity::Warning);
        }
    }

    /// The site of a part of `target`, which is as lenient as the whole.
    fn inherited(&self, target: Ty<'db>, destination: Destination<'db>) -> Destination<'db> {
        let is_lenient = self.severity(target, destination) == Severity::Warning;
        Destination {
            strictness: if is_lenient {
                Strictness::Lenient
            } else {
                Strictness::ByType
            },
            ..destination
        }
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
        remedy: Option<Remedy>,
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
            remedy,
        });
    }

    fn mismatch(&mut self, source: Source<'db>, target: Ty<'db>, destination: Destination<'db>) {
        let db = self.checker.db;
        let severity = self.severity(target, destination);
        let choices = target
            .choices(db)
            .filter(|choices| source.ty.non_null(db).base(db) == choices.values[0].base(db));
        // Quotes count towards the distance, so that even one-letter values are close.
        let searched = choices
            .as_ref()
            .filter(|choices| self.checker.budget.try_search_names(choices.values.len()));
        let guess = source
            .ty
            .as_str(db)
            .zip(searched)
            .and_then(|(given, choices)| {
                let names: Vec<(String, &Name)> = choices
                    .values
                    .iter()
                    .filter_map(|it| it.as_str(db))
                    .map(|it| (quote(it), it))
                    .collect();
                let guess = closest(
                    &quote(given),
                    names.iter().map(|(quoted, _)| quoted.as_str()),
                )?;
                names
                    .iter()
                    .find(|(quoted, _)| quoted == guess)
                    .map(|&(_, name)| name)
            });
        let (code, subject) = match destination.role {
            Role::Value | Role::Body => (codes::TYPE_MISMATCH, "The value".to_owned()),
            Role::Property(name) | Role::Tag(name) => (
                if guess.is_some() {
                    codes::MISSPELT_VALUE
                } else {
                    codes::PROPERTY_TYPE_MISMATCH
                },
                format!("`{name}`"),
            ),
            Role::Item => (codes::ITEM_TYPE_MISMATCH, "Each item".to_owned()),
            Role::ArgumentItem => (codes::TYPE_MISMATCH, "Each item".to_owned()),
            Role::Spread => (
                codes::SPREAD_ITEM_MISMATCH,
                "Each item that is spread".to_owned(),
            ),
            Role::Argument => (codes::ARGUMENT_TYPE_MISMATCH, "The argument".to_owned()),
        };
        let is_secret = destination.is_secure
            || target.holds_secrets(db)
            || !self.checker.may_show_plain_value();
        // A guess is close to the value, so it gives most of it away.
        let guess = guess.filter(|_| !is_secret);
        let given = if is_secret {
            source.ty.display_with(db, Detail::SECRET)
        } else {
            source.ty.display(db)
        };
        let allowed =
            choices.map(|choices| list(choices.values.iter().map(|value| value.display(db))));
        let wanted = allowed.as_ref().map_or_else(
            || format!("`{}`", target.non_null(db).display(db)),
            |it| format!("one of {it}"),
        );
        let hint = guess.map_or(String::new(), |guess| {
            format!(" Did you mean `{}`?", quote(guess))
        });
        let message = format!(
            "{subject} must be {wanted}, but {} is `{given}`.{hint}",
            if source.is_whole { "this" } else { "here it" }
        );
        let is_listable =
            source.ty.choices(db).is_some_and(|it| !it.is_open) && !source.ty.is_nullable(db);
        let remedy =
            match allowed.filter(|_| is_listable && !matches!(destination.role, Role::Tag(_))) {
                Some(allowed) => Some(Remedy::NotAllowed {
                    value: given,
                    allowed,
                    guess: guess.cloned(),
                }),
                None => guess.map(|guess| Remedy::Respell(guess.clone())),
            };
        self.report(code, severity, source.expr, destination, message, remedy);
    }
}

/// Whether a place needs resources or scopes that the compiler can name. A `parent` has a rule of its own.
fn needs_symbol<'db>(db: &'db dyn Db, wanted: &Kind<'db>) -> bool {
    match wanted {
        Kind::Array {
            item: item @ Ty::Interned(_),
            ..
        } => *item.kind(db) == Kind::Handle(Handle::Dependency),
        _ => matches!(wanted, Kind::Handle(Handle::Scope | Handle::Dependency)),
    }
}
