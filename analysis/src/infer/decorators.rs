//! Whether each decorator may stand where it does, with those arguments. `types::constraints` applies them.

use tricep_codes::{self as codes, Code};

use super::assign::{Destination, Role};
use super::{Callee, Checker};
use crate::builtins::{self, Decorator, Spec, Targets};
use crate::config::config;
use crate::hir::{Call, DeclKind, Expr, ExprId, TypeExpr, TypeId};
use crate::spelling::closest;
use crate::types::{
    Bounds, Flags, Kind, Namespace, Object, Property, Rest, Ty, annotations, literal_value,
};

/// What a list of decorators stands on.
#[derive(Clone, Copy)]
pub(super) struct Subject<'db> {
    target: Targets,
    /// The code for a decorator that does not belong there, and what to call it.
    refusal: (Code, &'static str),
    pub(super) decorators: &'db [ExprId],
    annotation: Option<TypeId>,
    /// Without null, and before the decorators are applied.
    pub(super) ty: Ty<'db>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TypeSpelling {
    InPlace,
    Alias,
    ResourceDerived,
}

impl<'db> Checker<'db> {
    pub(super) fn decorators(&mut self) {
        let (db, body) = (self.db, self.body);
        let (target, refusal) = match self.decl.kind(db) {
            DeclKind::Param => (
                Targets::PARAM,
                (codes::NOT_A_PARAMETER_DECORATOR, "a parameter"),
            ),
            DeclKind::Var => (
                Targets::VAR,
                (codes::NOT_A_VARIABLE_DECORATOR, "a variable"),
            ),
            DeclKind::Resource => (
                Targets::RESOURCE,
                (codes::NOT_A_RESOURCE_DECORATOR, "a resource"),
            ),
            DeclKind::Module | DeclKind::Test => {
                (Targets::MODULE, (codes::NOT_A_MODULE_DECORATOR, "a module"))
            }
            DeclKind::Output => (
                Targets::OUTPUT,
                (codes::NOT_AN_OUTPUT_DECORATOR, "an output"),
            ),
            DeclKind::Type => (Targets::TYPE, (codes::NOT_A_TYPE_DECORATOR, "a type")),
            DeclKind::Func => (Targets::FUNC, (codes::DECORATOR_NOT_ALLOWED, "a function")),
            DeclKind::Metadata => (
                Targets::METADATA,
                (codes::NOT_A_METADATA_DECORATOR, "metadata"),
            ),
            DeclKind::Import => (Targets::IMPORT, (codes::DECORATOR_NOT_ALLOWED, "an import")),
            DeclKind::Extension => (
                Targets::EXTENSION,
                (codes::DECORATOR_NOT_ALLOWED, "an extension"),
            ),
            // Like metadata, it takes only a description.
            DeclKind::ParamValue => (
                Targets::METADATA,
                (codes::DECORATOR_NOT_ALLOWED, "this statement"),
            ),
            _ => (
                Targets::empty(),
                (codes::DECORATOR_NOT_ALLOWED, "this statement"),
            ),
        };
        let own = (target, refusal, &*body.decorators, body.annotation);
        let members = body.type_members().map(|it| {
            (
                Targets::TYPE_MEMBER,
                (codes::NOT_A_TYPE_DECORATOR, "a type's member"),
                &*it.decorators,
                Some(it.ty),
            )
        });
        for (target, refusal, decorators, annotation) in members
            .chain([own])
            .filter(|(_, _, decorators, _)| !decorators.is_empty())
        {
            let ty =
                annotation.map_or(Ty::Any, |ty| annotations(db, self.decl).ty(ty).non_null(db));
            let subject = Subject {
                target,
                refusal,
                decorators,
                annotation,
                ty,
            };
            decorators
                .iter()
                .for_each(|&decorator| self.decorator(decorator, subject));
        }
    }

    fn decorator(&mut self, expr: ExprId, subject: Subject<'db>) {
        let db = self.db;
        let Expr::Call(call) = &self.body[expr] else {
            if self.expr(expr, Ty::Any) != Ty::Error {
                self.error(
                    codes::DECORATOR_NOT_A_CALL,
                    expr,
                    "A decorator is a call, such as `@description('...')`.",
                );
            }
            return;
        };
        let decorator = self.find_decorator(expr, call, subject);
        let mut has_error = false;
        for (index, &arg) in call.args.iter().enumerate() {
            let expected = decorator.map_or(Ty::Any, |decorator| {
                self.decorator_parameter(decorator, index, subject)
            });
            let ty = match decorator.map(|it| it.name) {
                Some("validate") if index == 0 => {
                    let value = subject
                        .annotation
                        .map(|ty| annotations(db, self.decl).ty(ty));
                    self.lambda(arg, &[value.unwrap_or(Ty::Any)], Ty::Bool)
                }
                _ => self.expr(arg, expected),
            };
            has_error |= ty == Ty::Error;
        }
        let Some(decorator) = decorator else { return };
        self.set_callee(expr, Callee::Decorator(decorator.name));
        self.record(expr, Ty::Any);
        let name = decorator.name;
        // The official compiler overlooks a repetition that is written with `sys.`, and published files have them.
        let is_same = |other: &&ExprId| matches!(&self.body[**other], Expr::Call(it) if it.name.text == name && it.receiver.is_none());
        if call.receiver.is_none() && subject.decorators.iter().filter(is_same).nth(1).is_some() {
            self.error(
                codes::DUPLICATE_DECORATOR,
                expr,
                format!("`@{name}` is here more than once. Keep one."),
            );
        }
        if has_error
            || !self.check_count(
                call,
                std::iter::once(decorator.params.iter().map(|param| param.arity)),
            )
        {
            return;
        }
        for (&arg, param) in call.args.iter().zip(decorator.params) {
            let (given, wanted) = (self.result.ty(arg), Ty::of_spec(db, &param.spec));
            let fits = match param.spec {
                Spec::Lambda { .. } => self.argument_fits(given, param),
                _ => given.fits(db, wanted),
            };
            if !fits {
                self.error(
                    codes::ARGUMENT_TYPE_MISMATCH,
                    arg,
                    format!(
                        "`@{name}` needs `{}`, but this is `{}`.",
                        wanted.display(db),
                        self.shown(given)
                    ),
                );
                return;
            }
            self.assign_items(arg, wanted);
            let may_be_computed = matches!(param.spec, Spec::Lambda { .. } | Spec::Bool);
            has_error |= !may_be_computed && !self.require_literal(arg);
        }
        let applies_to = Ty::of_spec(db, &decorator.applies_to);
        if name == "secure" && matches!(subject.ty.kind(db), Kind::Any | Kind::Error) {
            self.error(
                codes::SECURE_ON_UNCERTAIN_TYPE,
                expr,
                "`@secure` needs a type that is certainly a string or an object.",
            );
        } else if !subject.ty.fits(db, applies_to) {
            self.error(
                codes::DECORATOR_TYPE_MISMATCH,
                expr,
                format!(
                    "`@{name}` is for `{}`, but this is `{}`.",
                    applies_to.display(db),
                    subject.ty.display(db)
                ),
            );
        }
        if !has_error {
            self.particulars(expr, call, subject);
        }
    }

    fn find_decorator(
        &mut self,
        expr: ExprId,
        call: &Call,
        subject: Subject<'db>,
    ) -> Option<&'static Decorator> {
        let (db, name) = (self.db, &call.name.text);
        let is_enabled = |it: &&Decorator| {
            it.feature
                .is_none_or(|feature| config(db, self.decl.file(db)).feature(feature))
        };
        let decorator = builtins::decorator(name).filter(is_enabled);
        let receiver = call.receiver.map(|receiver| self.expr(receiver, Ty::Any));
        let takes_none = subject.target.is_empty()
            || (self.decl.kind(db) == DeclKind::ParamValue && name != "description");
        match (decorator, receiver.map(|ty| ty.kind(db))) {
            (_, Some(Kind::Error)) => {}
            _ if name.is_empty() => {}
            _ if self.decl.kind(db) == DeclKind::Assert => {
                // Official quirk: no decorator is known on an assertion, so the codes are those of an unknown name.
                let functions = builtins::functions().map(|function| function.name);
                let code =
                    closest(name, functions).map_or(codes::UNKNOWN_NAME, |_| codes::MISSPELT_NAME);
                self.error(code, expr, "An assertion takes no decorators.");
            }
            _ if takes_none => {
                _ = self.error(
                    codes::DECORATOR_NOT_ALLOWED,
                    expr,
                    format!("`@{name}` cannot stand on this statement."),
                )
            }
            (_, None) if self.bindings.value(expr).is_some() => {
                self.hidden(call, decorator.map(|_| "sys"))
            }
            (Some(decorator), None | Some(Kind::Namespace(Namespace::Sys))) => {
                // Official quirk: it lets the qualified spelling through, and published modules rely on it.
                let is_tolerated = name == "allowed"
                    && receiver.is_some()
                    && subject.target == Targets::TYPE_MEMBER;
                if is_tolerated {
                    let message = "`@sys.allowed` has no effect on a member of a type: any value is accepted. \
                                   Write the values as the type, as in `'a' | 'b'`.";
                    self.warn(codes::ALLOWED_NOT_ENFORCED, expr, message, None);
                }
                // Official quirk: on an import these are ignored.
                let is_ignored = subject.target == Targets::IMPORT
                    && matches!(name.as_str(), "export" | "metadata");
                if decorator.targets.intersects(subject.target) || is_tolerated || is_ignored {
                    return Some(decorator);
                }
                let code = if name == "export" && subject.target == Targets::TYPE_MEMBER {
                    codes::MISPLACED_EXPORT
                } else if subject.target == Targets::FUNC
                    && !matches!(decorator.applies_to, Spec::Any)
                {
                    codes::DECORATOR_TYPE_MISMATCH
                } else {
                    subject.refusal.0
                };
                self.error(
                    code,
                    expr,
                    format!("`@{name}` cannot stand on {}.", subject.refusal.1),
                );
            }
            (None, _) if builtins::function(name).is_some() => {
                _ = self.error(
                    codes::NOT_A_DECORATOR,
                    expr,
                    format!("`{name}` is a function, not a decorator."),
                )
            }
            (_, Some(_)) => {
                _ = self.error(
                    codes::UNKNOWN_NAMESPACE_FUNCTION,
                    call.name.span,
                    format!("This namespace has no decorator `{name}`."),
                )
            }
            (None, None) => _ = self.unknown_name(expr, call.name.span.into(), name),
        }
        None
    }

    fn decorator_parameter(
        &self,
        decorator: &Decorator,
        index: usize,
        subject: Subject<'db>,
    ) -> Ty<'db> {
        let db = self.db;
        match decorator.name {
            "allowed" | "recommended" | "recommend" => {
                Ty::array_of(db, subject.ty.item(db).unwrap_or(subject.ty))
            }
            "metadata" => {
                let description = Property::new("description", Ty::String, Flags::empty())
                    .described("Shown on hover.");
                Object::new(vec![description], Rest::Typed(Ty::Any)).intern(db)
            }
            _ => decorator
                .params
                .get(index)
                .map_or(Ty::Any, |param| Ty::of_spec(db, &param.spec)),
        }
    }

    /// The rules of single decorators, whose arguments are known to be literals of the right type.
    fn particulars(&mut self, expr: ExprId, call: &Call, subject: Subject<'db>) {
        let (db, body, name) = (self.db, self.body, call.name.text.as_str());
        let number = |call: &Call| literal_value(body, *call.args.first()?)?.as_i64();
        let written = subject.annotation.map(|ty| self.written_type(ty));
        let header = self.decl.header(db);
        let other = |name: &str| {
            body.find_decorator(subject.decorators, name)
                .and_then(|(_, other)| number(other))
        };
        let (code, message) = match name {
            "secure" | "allowed" | "minLength" | "maxLength" | "minValue" | "maxValue"
                if written == Some(TypeSpelling::Alias) =>
            {
                (
                    codes::DECORATOR_ON_TYPE_REFERENCE,
                    format!(
                        "`@{name}` cannot change a type that is declared elsewhere. Put it on that declaration."
                    ),
                )
            }
            "sealed" if written == Some(TypeSpelling::ResourceDerived) => (
                codes::SEALED_RESOURCE_TYPE,
                "A type that comes from a resource cannot be sealed.".into(),
            ),
            "sealed"
                if subject.ty != Ty::Object
                    && subject
                        .ty
                        .as_object(db)
                        .is_some_and(|it| it.rest.ty().is_some()) =>
            {
                (
                    codes::SEALED_WITH_ADDITIONAL_PROPERTIES,
                    "A type with a `*` entry allows further properties, so it cannot be sealed."
                        .into(),
                )
            }
            // Official quirk: the spelling with `sys.` is overlooked.
            "minLength" | "maxLength"
                if call.receiver.is_none()
                    && written == Some(TypeSpelling::InPlace)
                    && self.lists_its_values(subject) =>
            {
                (
                    codes::ALLOWED_ON_UNION,
                    format!("This type lists its values, so `@{name}` has nothing to limit."),
                )
            }
            "minLength" | "maxLength" if number(call) < Some(0) => (
                codes::NEGATIVE_LENGTH,
                "A length cannot be below zero.".into(),
            ),
            "minLength" | "minValue"
                if other(&name.replace("min", "max"))
                    .is_some_and(|max| number(call) > Some(max)) =>
            {
                (
                    codes::MINIMUM_ABOVE_MAXIMUM,
                    format!(
                        "`@{name}` is above `@{}`, so no value can satisfy both.",
                        name.replace("min", "max")
                    ),
                )
            }
            "retryOn" if call.args.len() == 2 => {
                let positive = Ty::int_in(
                    db,
                    Bounds {
                        min: Some(1),
                        max: None,
                    },
                );
                return self.assign(call.args[1], positive, Destination::new(Role::Argument));
            }
            "batchSize" if !header.is_loop => (
                codes::BATCH_SIZE_WITHOUT_LOOP,
                "`@batchSize` is only for a resource or module with a `for` loop.".into(),
            ),
            "batchSize" if number(call) < Some(1) => (
                codes::BATCH_SIZE_TOO_SMALL,
                "A batch holds 1 or more.".into(),
            ),
            "nullIfNotFound" if !header.is_existing => (
                codes::NULL_IF_NOT_FOUND_ON_DEPLOYED,
                "Only an `existing` resource can be missing. Add `existing`, or remove this."
                    .into(),
            ),
            "discriminator" => match subject.ty.kind(db) {
                Kind::Tagged(tagged) if body.string(call.args[0]) != Some(&tagged.tag) => (
                    codes::CONFLICTING_DISCRIMINATOR,
                    format!("This union is already told apart by `{}`.", tagged.tag),
                ),
                Kind::Tagged(_) | Kind::Error => return,
                _ => (
                    codes::DISCRIMINATOR_WITHOUT_UNION,
                    "`@discriminator` needs a union of two or more object types.".into(),
                ),
            },
            "allowed" if matches!(&body[call.args[0]], Expr::Array(values) if values.is_empty()) => {
                (
                    codes::EMPTY_ALLOWED,
                    "`@allowed` with no values would reject everything. List at least one.".into(),
                )
            }
            "allowed" | "metadata" => {
                // Official quirk: the `?` in `('a' | 'b')?` hides the list from this rule.
                let is_nullable = subject.annotation.is_some_and(|ty| {
                    matches!(body[ty], TypeExpr::Nullable(base) if matches!(body[base], TypeExpr::Union(_)))
                });
                if name == "allowed" && !is_nullable && self.lists_its_values(subject) {
                    let message =
                        "This type already lists its values, so `@allowed` cannot list them again.";
                    self.error(codes::ALLOWED_ON_UNION, expr, message);
                }
                let expected = self
                    .result
                    .expected(call.args[0])
                    .filter(|_| name == "metadata" || subject.ty.base(db) != Some(Ty::Array));
                return self.assign(
                    call.args[0],
                    expected.unwrap_or(Ty::Any),
                    Destination::new(Role::Value),
                );
            }
            _ => return self.dialect_decorator(expr, call, subject),
        };
        self.error(code, expr, message);
    }

    fn lists_its_values(&self, subject: Subject<'db>) -> bool {
        let members = subject.ty.members(self.db);
        members.iter().all(|it| it.is_literal(self.db))
    }

    fn written_type(&self, ty: TypeId) -> TypeSpelling {
        match self.body[ty] {
            TypeExpr::Generic { .. } => TypeSpelling::ResourceDerived,
            TypeExpr::Name(_) if self.bindings.ty(ty).is_some() => TypeSpelling::Alias,
            TypeExpr::Nullable(base) | TypeExpr::NonNull(base) => self.written_type(base),
            ref other => other
                .accessed()
                .map_or(TypeSpelling::InPlace, |base| self.written_type(base)),
        }
    }
}
