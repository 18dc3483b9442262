//! The checks that all decorators share: that one exists, may stand where it does, and has the
//! right arguments.
//!
//! `decorator_rules` has the rules of individual decorators. What a decorator does to a type is in
//! `types::constraints`.

use tricep_codes::{self as codes, Code};

use super::assign::{Destination, Role};
use super::{Callee, Checker};
use crate::builtins::{self, Decorator, Spec, Targets};
use crate::config::config;
use crate::hir::{Call, DeclKind, Expr, ExprId, TypeId};
use crate::spelling::closest;
use crate::types::{Flags, Kind, Namespace, Object, Property, Rest, Ty, annotations};

/// A kind of thing that decorators can stand on.
#[derive(Clone, Copy)]
struct Placement {
    target: Targets,
    /// The code for a decorator that does not belong here.
    misplaced_code: Code,
    /// What a message calls this kind of thing.
    noun: &'static str,
}

/// The declaration or type member that a list of decorators stands on.
#[derive(Clone, Copy)]
pub(super) struct Subject<'db> {
    placement: Placement,
    pub(super) decorators: &'db [ExprId],
    pub(super) annotation: Option<TypeId>,
    /// The annotated type without null, and before the decorators are applied.
    pub(super) ty: Ty<'db>,
}

impl Placement {
    const TYPE_MEMBER: Placement = Placement {
        target: Targets::TYPE_MEMBER,
        misplaced_code: codes::NOT_A_TYPE_DECORATOR,
        noun: "a type's member",
    };

    fn of_declaration(kind: DeclKind) -> Placement {
        let (target, misplaced_code, noun) = match kind {
            DeclKind::Param => (
                Targets::PARAM,
                codes::NOT_A_PARAMETER_DECORATOR,
                "a parameter",
            ),
            DeclKind::Var => (Targets::VAR, codes::NOT_A_VARIABLE_DECORATOR, "a variable"),
            DeclKind::Resource => (
                Targets::RESOURCE,
                codes::NOT_A_RESOURCE_DECORATOR,
                "a resource",
            ),
            DeclKind::Module | DeclKind::Test => {
                (Targets::MODULE, codes::NOT_A_MODULE_DECORATOR, "a module")
            }
            DeclKind::Output => (Targets::OUTPUT, codes::NOT_AN_OUTPUT_DECORATOR, "an output"),
            DeclKind::Type => (Targets::TYPE, codes::NOT_A_TYPE_DECORATOR, "a type"),
            DeclKind::Func => (Targets::FUNC, codes::DECORATOR_NOT_ALLOWED, "a function"),
            DeclKind::Metadata => (
                Targets::METADATA,
                codes::NOT_A_METADATA_DECORATOR,
                "metadata",
            ),
            DeclKind::Import => (Targets::IMPORT, codes::DECORATOR_NOT_ALLOWED, "an import"),
            DeclKind::Extension => (
                Targets::EXTENSION,
                codes::DECORATOR_NOT_ALLOWED,
                "an extension",
            ),
            // Like metadata, it takes only a description.
            DeclKind::ParamValue => (
                Targets::METADATA,
                codes::DECORATOR_NOT_ALLOWED,
                "this statement",
            ),
            _ => (
                Targets::empty(),
                codes::DECORATOR_NOT_ALLOWED,
                "this statement",
            ),
        };
        Placement {
            target,
            misplaced_code,
            noun,
        }
    }
}

impl<'db> Checker<'db> {
    /// Checks the decorators of the members of this declaration's types, and then its own.
    pub(super) fn check_decorators(&mut self) {
        let body = self.body;
        for member in body.type_members() {
            self.check_decorator_list(Placement::TYPE_MEMBER, &member.decorators, Some(member.ty));
        }
        let placement = Placement::of_declaration(self.decl.kind(self.db));
        self.check_decorator_list(placement, &body.decorators, body.annotation);
    }

    fn check_decorator_list(
        &mut self,
        placement: Placement,
        decorators: &'db [ExprId],
        annotation: Option<TypeId>,
    ) {
        if decorators.is_empty() {
            return;
        }
        let db = self.db;
        let ty = annotation.map_or(Ty::Any, |ty| annotations(db, self.decl).ty(ty).non_null(db));
        let subject = Subject {
            placement,
            decorators,
            annotation,
            ty,
        };
        for &decorator in decorators {
            self.check_decorator(decorator, subject);
        }
    }

    fn check_decorator(&mut self, expr: ExprId, subject: Subject<'db>) {
        let db = self.db;
        let Expr::Call(call) = &self.body[expr] else {
            if self.infer_expr(expr, Ty::Any) != Ty::Error {
                self.error(
                    codes::DECORATOR_NOT_A_CALL,
                    expr,
                    "A decorator is a call, such as `@description('...')`.",
                );
            }
            return;
        };
        let decorator = self.find_decorator(expr, call, subject);
        let mut has_error = !self.infer_decorator_arguments(call, decorator, subject);
        let Some(decorator) = decorator else { return };
        self.set_callee(expr, Callee::Decorator(decorator.name));
        self.record_type(expr, Ty::Any);
        let name = decorator.name;
        self.check_not_repeated(expr, call, name, subject);
        let arities = decorator.params.iter().map(|param| param.arity);
        if has_error || !self.check_argument_count(call, std::iter::once(arities)) {
            return;
        }
        for (&arg, param) in call.args.iter().zip(decorator.params) {
            let (given, wanted) = (self.result.ty(arg), Ty::from_spec(db, &param.spec));
            // Its options are checked one by one, and may be computed.
            if name == "onlyIfModified" && matches!(self.body[arg], Expr::Object(_)) {
                let options = wanted
                    .objects(db)
                    .first()
                    .map(|it| (*it).clone().intern(db));
                self.assign(
                    arg,
                    options.unwrap_or(wanted),
                    Destination::new(Role::Argument),
                );
                continue;
            }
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
                        self.display_redacted(given)
                    ),
                );
                return;
            }
            self.assign_items(arg, wanted);
            let may_be_computed =
                matches!(param.spec, Spec::Lambda { .. } | Spec::Bool) || name == "onlyIfModified";
            has_error |= !may_be_computed && !self.require_literal(arg);
        }
        self.check_subject_type(expr, decorator, subject);
        if !has_error {
            self.check_decorator_rules(expr, call, subject);
        }
    }

    /// False if an argument has an error. `decorator` is `None` if it is unknown or misplaced.
    fn infer_decorator_arguments(
        &mut self,
        call: &Call,
        decorator: Option<&Decorator>,
        subject: Subject<'db>,
    ) -> bool {
        let db = self.db;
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
                    self.infer_lambda(arg, &[value.unwrap_or(Ty::Any)], Ty::Bool)
                }
                _ => self.infer_expr(arg, expected),
            };
            has_error |= ty == Ty::Error;
        }
        !has_error
    }

    fn check_not_repeated(&mut self, expr: ExprId, call: &Call, name: &str, subject: Subject<'db>) {
        // Official quirk: a repetition written with `sys.` is overlooked. Published files have
        // them.
        if call.receiver.is_some() {
            return;
        }
        let is_same = |other: &&ExprId| match &self.body[**other] {
            Expr::Call(other) => other.name.text == name && other.receiver.is_none(),
            _ => false,
        };
        let is_repeated = subject.decorators.iter().filter(is_same).nth(1).is_some();
        if is_repeated {
            let message = format!("`@{name}` is here more than once. Keep one.");
            self.error(codes::DUPLICATE_DECORATOR, expr, message);
        }
    }

    /// Reports a decorator on a type that it is not for, such as `@minLength` on an `int`.
    fn check_subject_type(&mut self, expr: ExprId, decorator: &Decorator, subject: Subject<'db>) {
        let (db, name) = (self.db, decorator.name);
        let applies_to = Ty::from_spec(db, &decorator.applies_to);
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
    }

    /// Whether `decorator` may stand on this kind of subject. Reports it if not.
    fn check_placement(
        &mut self,
        expr: ExprId,
        call: &Call,
        decorator: &Decorator,
        subject: Subject<'db>,
    ) -> bool {
        let name = &call.name.text;
        // Official quirk: `@sys.allowed` passes on a type member, where `@allowed` does not.
        // Published modules rely on that.
        let is_tolerated = name == "allowed"
            && call.receiver.is_some()
            && subject.placement.target == Targets::TYPE_MEMBER;
        if is_tolerated {
            let message = "`@sys.allowed` has no effect on a member of a type: any value is \
                           accepted. Write the values as the type, as in `'a' | 'b'`.";
            self.warn(codes::ALLOWED_NOT_ENFORCED, expr, message);
        }
        // Official quirk: `@export` and `@metadata` on an import are ignored.
        let is_ignored = subject.placement.target == Targets::IMPORT
            && matches!(name.as_str(), "export" | "metadata");
        if decorator.targets.intersects(subject.placement.target) || is_tolerated || is_ignored {
            return true;
        }
        let code = if name == "export" && subject.placement.target == Targets::TYPE_MEMBER {
            codes::MISPLACED_EXPORT
        } else if subject.placement.target == Targets::FUNC
            && !matches!(decorator.applies_to, Spec::Any)
        {
            codes::DECORATOR_TYPE_MISMATCH
        } else {
            subject.placement.misplaced_code
        };
        self.error(
            code,
            expr,
            format!("`@{name}` cannot stand on {}.", subject.placement.noun),
        );
        false
    }

    /// The built-in decorator that `call` names. Reports one that is unknown or misplaced.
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
        let receiver = call
            .receiver
            .map(|receiver| self.infer_expr(receiver, Ty::Any));
        let takes_none = subject.placement.target.is_empty()
            || (self.decl.kind(db) == DeclKind::ParamValue && name != "description");
        match (decorator, receiver.map(|ty| ty.kind(db))) {
            (_, Some(Kind::Error)) => {}
            _ if name.is_empty() => {}
            _ if self.decl.kind(db) == DeclKind::Assert => {
                // Official quirk: no decorator is known on an assertion, so the codes are those of
                // an unknown name.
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
                self.report_shadowed(call, decorator.map(|_| "sys"))
            }
            (Some(decorator), None | Some(Kind::Namespace(Namespace::Sys))) => {
                if self.check_placement(expr, call, decorator, subject) {
                    return Some(decorator);
                }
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
            (None, None) => _ = self.report_unknown_name(expr, call.name.span.into(), name),
        }
        None
    }

    /// The type that is expected of the argument at `index`. For some it depends on the subject.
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
                .map_or(Ty::Any, |param| Ty::from_spec(db, &param.spec)),
        }
    }
}
