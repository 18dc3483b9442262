//! The rules of individual decorators, such as that `@batchSize` needs a loop.

use tricep_codes::{self as codes, Code};

use super::Checker;
use super::assign::{Destination, Role};
use super::decorators::Subject;
use crate::hir::{Call, Expr, ExprId, TypeExpr, TypeId};
use crate::types::{Bounds, Kind, Ty, literal_value};

/// How the type under a decorator is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TypeSpelling {
    /// Spelt out right here, as in `string` or `{ a: int }`.
    InPlace,
    /// The name of a declared type, or a part of one.
    Alias,
    /// A part of `resourceInput<>` or `resourceOutput<>`.
    ResourceDerived,
}

/// A rule that a decorator breaks: the code and the message.
type Violation = (Code, String);

impl<'db> Checker<'db> {
    /// Applies the rules of one decorator, whose arguments are known to have the right types.
    pub(super) fn check_decorator_rules(
        &mut self,
        expr: ExprId,
        call: &Call,
        subject: Subject<'db>,
    ) {
        if let Some((code, message)) = self.violation(call, subject) {
            self.error(code, expr, message);
            return;
        }
        match call.name.text.as_str() {
            "retryOn" if call.args.len() == 2 => {
                let positive = Ty::int_in(self.db, Bounds::at_least(1));
                self.assign(call.args[1], positive, Destination::new(Role::Argument));
            }
            "allowed" => self.check_allowed_values(expr, call.args[0], subject),
            "metadata" => self.assign_to_expected(call.args[0]),
            _ => self.check_dialect_decorator(expr, call, subject),
        }
    }

    /// The first rule that the decorator breaks, of those that make further checks pointless.
    fn violation(&self, call: &Call, subject: Subject<'db>) -> Option<Violation> {
        let name = call.name.text.as_str();
        let spelling = subject.annotation.map(|ty| self.type_spelling(ty));
        let header = self.decl.header(self.db);
        let violation = |code: Code, message: &str| Some((code, message.to_owned()));
        match name {
            "secure" | "allowed" | "minLength" | "maxLength" | "minValue" | "maxValue"
                if spelling == Some(TypeSpelling::Alias) =>
            {
                let message = format!(
                    "`@{name}` cannot change a type that is declared elsewhere. \
                     Put it on that declaration."
                );
                Some((codes::DECORATOR_ON_TYPE_REFERENCE, message))
            }
            "sealed" => self.sealed_violation(subject, spelling),
            "minLength" | "maxLength" => self.length_violation(call, subject, spelling),
            "minValue" => self.minimum_above(call, "maxValue", subject),
            "discriminator" => self.discriminator_violation(call.args[0], subject),
            "batchSize" if !header.is_loop => violation(
                codes::BATCH_SIZE_WITHOUT_LOOP,
                "`@batchSize` is only for a resource or module with a `for` loop.",
            ),
            "batchSize" if self.number_argument(call) < Some(1) => {
                violation(codes::BATCH_SIZE_TOO_SMALL, "A batch holds 1 or more.")
            }
            "nullIfNotFound" if !header.is_existing => violation(
                codes::NULL_IF_NOT_FOUND_ON_DEPLOYED,
                "Only an `existing` resource can be missing. Add `existing`, or remove this.",
            ),
            "allowed" if self.is_empty_array(call.args[0]) => violation(
                codes::EMPTY_ALLOWED,
                "`@allowed` with no values would reject everything. List at least one.",
            ),
            _ => None,
        }
    }

    fn sealed_violation(
        &self,
        subject: Subject<'db>,
        spelling: Option<TypeSpelling>,
    ) -> Option<Violation> {
        if spelling == Some(TypeSpelling::ResourceDerived) {
            let message = "A type that comes from a resource cannot be sealed.";
            return Some((codes::SEALED_RESOURCE_TYPE, message.into()));
        }
        let object = subject.ty.as_object(self.db)?;
        if subject.ty != Ty::Object && object.rest.ty().is_some() {
            let message =
                "A type with a `*` entry allows further properties, so it cannot be sealed.";
            return Some((codes::SEALED_WITH_ADDITIONAL_PROPERTIES, message.into()));
        }
        None
    }

    fn length_violation(
        &self,
        call: &Call,
        subject: Subject<'db>,
        spelling: Option<TypeSpelling>,
    ) -> Option<Violation> {
        let name = &call.name.text;
        // Official quirk: `@sys.minLength` and `@sys.maxLength` escape this rule.
        let is_unqualified = call.receiver.is_none();
        if is_unqualified
            && spelling == Some(TypeSpelling::InPlace)
            && self.lists_its_values(subject)
        {
            let message = format!("This type lists its values, so `@{name}` has nothing to limit.");
            return Some((codes::ALLOWED_ON_UNION, message));
        }
        if self.number_argument(call) < Some(0) {
            return Some((
                codes::NEGATIVE_LENGTH,
                "A length cannot be below zero.".into(),
            ));
        }
        if name == "minLength" {
            return self.minimum_above(call, "maxLength", subject);
        }
        None
    }

    /// Compares the decorator `minimum` with the one called `maximum` on the same subject.
    fn minimum_above(
        &self,
        minimum: &Call,
        maximum: &str,
        subject: Subject<'db>,
    ) -> Option<Violation> {
        let (_, other) = self.body.find_decorator(subject.decorators, maximum)?;
        if self.number_argument(minimum)? <= self.number_argument(other)? {
            return None;
        }
        let name = &minimum.name.text;
        let message = format!("`@{name}` is above `@{maximum}`, so no value can satisfy both.");
        Some((codes::MINIMUM_ABOVE_MAXIMUM, message))
    }

    fn discriminator_violation(&self, tag: ExprId, subject: Subject<'db>) -> Option<Violation> {
        match subject.ty.kind(self.db) {
            Kind::Tagged(tagged) if self.body.string(tag) != Some(&tagged.tag) => {
                let message = format!("This union is already told apart by `{}`.", tagged.tag);
                Some((codes::CONFLICTING_DISCRIMINATOR, message))
            }
            Kind::Tagged(_) | Kind::Error => None,
            _ => {
                let message = "`@discriminator` needs a union of two or more object types.";
                Some((codes::DISCRIMINATOR_WITHOUT_UNION, message.into()))
            }
        }
    }

    fn check_allowed_values(&mut self, decorator: ExprId, values: ExprId, subject: Subject<'db>) {
        // Official quirk: the `?` in `('a' | 'b')?` hides the list from this rule.
        let is_nullable_union = match subject.annotation.map(|ty| &self.body[ty]) {
            Some(&TypeExpr::Nullable(base)) => matches!(self.body[base], TypeExpr::Union(_)),
            _ => false,
        };
        if !is_nullable_union && self.lists_its_values(subject) {
            let message =
                "This type already lists its values, so `@allowed` cannot list them again.";
            self.error(codes::ALLOWED_ON_UNION, decorator, message);
        }
        if subject.ty.base(self.db) == Some(Ty::Array) {
            // On an array, the values may be items or whole arrays.
            self.assign(values, Ty::Any, Destination::new(Role::Value));
        } else {
            self.assign_to_expected(values);
        }
    }

    /// Checks `argument` against the type that was expected of it when it was inferred.
    fn assign_to_expected(&mut self, argument: ExprId) {
        let expected = self.result.expected(argument).unwrap_or(Ty::Any);
        self.assign(argument, expected, Destination::new(Role::Value));
    }

    fn number_argument(&self, call: &Call) -> Option<i64> {
        literal_value(self.body, *call.args.first()?)?.as_i64()
    }

    fn is_empty_array(&self, expr: ExprId) -> bool {
        matches!(&self.body[expr], Expr::Array(items) if items.is_empty())
    }

    fn lists_its_values(&self, subject: Subject<'db>) -> bool {
        let members = subject.ty.members(self.db);
        members.iter().all(|it| it.is_literal(self.db))
    }

    fn type_spelling(&self, ty: TypeId) -> TypeSpelling {
        match self.body[ty] {
            TypeExpr::Generic { .. } => TypeSpelling::ResourceDerived,
            TypeExpr::Name(_) if self.bindings.ty(ty).is_some() => TypeSpelling::Alias,
            TypeExpr::Nullable(base) | TypeExpr::NonNull(base) => self.type_spelling(base),
            ref other => other
                .accessed()
                .map_or(TypeSpelling::InPlace, |base| self.type_spelling(base)),
        }
    }
}
