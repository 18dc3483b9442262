//! Calls: finding what a name calls, and checking calls that have a single signature.
//!
//! Those are the calls of user-defined functions and of resource methods. Built-in functions
//! continue in `overload`.

use smallvec::SmallVec;
use tricep_codes::{self as codes, Code};

use super::assign::{Destination, Role};
use super::callee::is_available;
use super::{Callee, Checker, builtin_functions, methods, signatures};
use crate::builtins::{self, Arity, Function, FunctionFlags, Replacement};
use crate::finding::{Finding, FixHint};
use crate::hir::{Call, Decl, DeclKind, Expr, ExprId};
use crate::resolve::{Export, exported_through, imported};
use crate::spelling::closest;
use crate::types::{Kind, Namespace, Ty};

pub(super) type Arguments<'db> = SmallVec<[Ty<'db>; 4]>;

impl<'db> Checker<'db> {
    pub(super) fn infer_call(
        &mut self,
        expr: ExprId,
        call: &'db Call,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let callee = match call.receiver {
            Some(receiver) => self.resolve_method(receiver, call),
            None => self.resolve_function(expr, call),
        };
        match callee {
            Some(Callee::Builtin { name, .. }) => {
                let Some(function) = builtins::function(name) else {
                    return Ty::Error;
                };
                let ty = self.infer_builtin_call(expr, call, function, expected);
                let needs_default = function.flags.contains(FunctionFlags::PARAM_DEFAULTS_ONLY);
                if needs_default && !self.is_in_parameter_default(expr) {
                    let message = format!(
                        "`{name}` differs on every run, so only a parameter's default can call it."
                    );
                    return self.error(codes::ONLY_IN_PARAMETER_DEFAULT, call.name.span, message);
                }
                ty
            }
            Some(callee) => self.infer_single_signature_call(expr, call, callee),
            None => {
                // The arguments may have errors of their own, and the editor wants their types.
                for &arg in &call.args {
                    self.infer_expr(arg, Ty::Any);
                }
                Ty::Error
            }
        }
    }

    fn is_in_parameter_default(&self, expr: ExprId) -> bool {
        self.decl.kind(self.db) == DeclKind::Param && self.body.is_within(expr, self.body.value)
    }

    /// Whether one of `signatures` takes as many arguments as `call` has. Reports it if not. A
    /// signature is given as the arities of its parameters.
    pub(super) fn check_argument_count<A: Iterator<Item = Arity>>(
        &mut self,
        call: &Call,
        signatures: impl Iterator<Item = A>,
    ) -> bool {
        let counts: SmallVec<[(usize, usize); 4]> = signatures.map(count_range).collect();
        if counts
            .iter()
            .any(|&(least, most)| (least..=most).contains(&call.args.len()))
        {
            return true;
        }
        let least = counts.iter().map(|&(least, _)| least).min().unwrap_or(0);
        let most = counts.iter().map(|&(_, most)| most).max().unwrap_or(0);
        let wanted = match (least, most) {
            (1, 1) => "1 argument".to_owned(),
            (least, usize::MAX) => format!("{least} or more arguments"),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        self.error(
            codes::WRONG_ARGUMENT_COUNT,
            call.name.span,
            format!(
                "`{}` takes {wanted} here, but has {}.",
                call.name.text,
                call.args.len()
            ),
        );
        false
    }

    /// What `name(...)` calls. `None` after an error.
    fn resolve_function(&mut self, expr: ExprId, call: &Call) -> Option<Callee<'db>> {
        let (db, name) = (self.db, &call.name.text);
        let target = self.bindings.value(expr);
        match target.map(|target| (target, target.kind(db))) {
            Some((target, DeclKind::Func)) => return self.user_function(call, target),
            Some((target, DeclKind::ImportedName)) => match imported(db, target) {
                Some(export) if export.kind == DeclKind::Func => {
                    return Some(Callee::User(export.clone()));
                }
                _ => {}
            },
            _ => {}
        }
        let function = self.available_builtin(name);
        if target.is_some() || call.hidden_by.is_some() {
            self.report_shadowed(call, function.map(|function| function.namespace.name()));
            return None;
        }
        if function.is_none() && !self.report_if_arm_only(call) {
            self.report_unknown_name(expr, call.name.span.into(), name);
        }
        function.map(|function| Callee::Builtin {
            name: function.name,
            overload: 0,
        })
    }

    /// Reports calling a name that belongs to a declaration or a local which is no function.
    /// `namespace` is that of the built-in function which it shadows, if there is one.
    pub(super) fn report_shadowed(&mut self, call: &Call, namespace: Option<&'static str>) {
        let (name, place) = (&call.name.text, self.decl.at(call.name.span));
        self.report(match namespace {
            Some(namespace) => Finding {
                fix_hint: Some(FixHint::Qualify(namespace)),
                ..Finding::new(
                    codes::SHADOWED_FUNCTION,
                    place,
                    format!(
                        "Your `{name}` hides the built-in one. Write `{namespace}.{name}(...)`."
                    ),
                )
            },
            None => Finding::new(
                codes::NOT_A_FUNCTION,
                place,
                format!("`{name}` cannot be called, because it is not a function."),
            ),
        });
    }

    fn user_function(&mut self, call: &Call, decl: Decl<'db>) -> Option<Callee<'db>> {
        let export = Export {
            name: call.name.text.clone(),
            kind: DeclKind::Func,
            file: decl.file(self.db),
            decl: Some(decl),
        };
        (self.type_of_reference(call.name.span.into(), decl) != Ty::Error)
            .then_some(Callee::User(export))
    }

    fn available_builtin(&self, name: &str) -> Option<&'static Function> {
        builtins::function(name)
            .filter(|function| is_available(self.db, self.decl.file(self.db), function))
    }

    /// What `receiver.name(...)` calls. `None` after an error.
    fn resolve_method(&mut self, receiver: ExprId, call: &Call) -> Option<Callee<'db>> {
        let (db, name) = (self.db, &call.name.text);
        let ty = self.infer_expr(receiver, Ty::Any);
        let method = Callee::Method {
            receiver: ty,
            name: name.clone(),
        };
        let (code, known): (Code, Vec<&str>) = match ty.non_null(db).kind(db) {
            Kind::Error => return None,
            _ if name.is_empty() => return None,
            Kind::Namespace(namespace @ (Namespace::Sys | Namespace::Az)) => {
                let is_in = |function: &&Function| {
                    (function.namespace == builtins::Namespace::Sys)
                        == (*namespace == Namespace::Sys)
                };
                if let Some(function) = self.available_builtin(name).filter(is_in) {
                    return Some(Callee::Builtin {
                        name: function.name,
                        overload: 0,
                    });
                }
                if *namespace == Namespace::Sys && self.report_if_arm_only(call) {
                    return None;
                }
                (
                    codes::UNKNOWN_NAMESPACE_FUNCTION,
                    builtin_functions(db, self.decl.file(db))
                        .filter(is_in)
                        .map(|function| function.name)
                        .collect(),
                )
            }
            Kind::Namespace(Namespace::Imports(import)) => {
                match exported_through(db, *import, name) {
                    Some(export) if export.kind == DeclKind::Func => {
                        return Some(Callee::User(export.clone()));
                    }
                    _ => (codes::UNKNOWN_NAMESPACE_FUNCTION, Vec::new()),
                }
            }
            _ if !signatures(db, self.decl.file(db), &method).is_empty() => {
                // Official quirk: an item of a loop gets no warning.
                let is_item = matches!(self.body[receiver], Expr::Index { .. });
                if ty.is_nullable(db) && name != "getSecret" && !is_item {
                    let message = "This resource may not be deployed, and calling a function on \
                                   it would then fail the deployment. Add `!` if that cannot \
                                   happen.";
                    self.warn_with_fix(
                        codes::POSSIBLY_ABSENT_CALL,
                        call.name.span,
                        message,
                        FixHint::AssertNonNull(receiver),
                    );
                }
                return Some(method);
            }
            Kind::Namespace(_) => (codes::UNKNOWN_NAMESPACE_FUNCTION, methods(db, ty)),
            Kind::Resource(_) | Kind::Module(_) | Kind::Object(_) => {
                (codes::UNKNOWN_METHOD, methods(db, ty))
            }
            _ => (codes::FUNCTION_OF_NON_OBJECT, Vec::new()),
        };
        let guess = closest(name, known);
        let code = match (guess, code) {
            (None, _) => code,
            (Some(_), codes::UNKNOWN_NAMESPACE_FUNCTION) => codes::MISSPELT_NAMESPACE_FUNCTION,
            (Some(_), _) => codes::MISSPELT_METHOD,
        };
        let finding = Finding::new(
            code,
            self.decl.at(call.name.span),
            format!("`{}` has no function `{name}`.", self.display_redacted(ty)),
        );
        self.report(finding.suggesting(guess));
        None
    }

    /// Reports a function of ARM templates that Bicep has syntax for instead. True if it was one.
    fn report_if_arm_only(&mut self, call: &Call) -> bool {
        let name = call.name.text.as_str();
        let function = builtins::arm_function(name).filter(|function| function.name == name);
        let Some(Replacement { code, syntax }) = function.and_then(|it| it.replacement) else {
            return false;
        };
        let message = format!("`{name}` exists only in ARM templates. In Bicep, write {syntax}.");
        self.error(code, call.name.span, message);
        true
    }

    /// A call with one signature, whose arguments are checked like assignments.
    fn infer_single_signature_call(
        &mut self,
        expr: ExprId,
        call: &Call,
        callee: Callee<'db>,
    ) -> Ty<'db> {
        let Some(signature) = signatures(self.db, self.decl.file(self.db), &callee).pop() else {
            return Ty::Error;
        };
        let is_method = matches!(callee, Callee::Method { .. });
        self.set_callee(expr, callee);
        let wanted = |index: usize| {
            signature
                .params
                .get(index)
                .map_or(Ty::Any, |param| param.ty)
        };
        let args: Arguments<'db> = call
            .args
            .iter()
            .enumerate()
            .map(|(index, &arg)| self.infer_expr(arg, wanted(index)))
            .collect();
        let arities = signature.params.iter().map(|it| it.arity);
        if args.contains(&Ty::Error) || !self.check_argument_count(call, std::iter::once(arities)) {
            return Ty::Error;
        }
        let mut fits = true;
        for ((&arg, ty), param) in call.args.iter().zip(args).zip(&signature.params) {
            self.assign(arg, param.ty, Destination::new(Role::Argument));
            fits &= ty.non_null(self.db).fits(self.db, param.ty);
        }
        if !fits {
            return Ty::Error;
        }
        // In `r.listKeys(version, body)`, a body that the catalog does not describe may change what
        // comes back.
        let is_undescribed =
            is_method && call.args.len() == 2 && signature.params[1].ty == Ty::Object;
        if is_undescribed {
            return signature.returns.as_hint(self.db);
        }
        signature.returns
    }
}

/// The least and the greatest number of arguments that parameters of these arities take.
pub(super) fn count_range(arities: impl Iterator<Item = Arity>) -> (usize, usize) {
    arities.fold((0, 0), |(least, most), arity| match arity {
        Arity::Required => (least + 1, most + 1),
        Arity::Optional => (least, most + 1),
        Arity::Variadic { min } => (least + usize::from(min), usize::MAX),
    })
}
