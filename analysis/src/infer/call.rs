//! Calls: finding the function, choosing its overload, and checking the arguments.

use smallvec::SmallVec;
use tricep_codes::{self as codes, Code};

use super::assign::{Destination, Role};
use super::callee::{is_available, overloads};
use super::{Callee, Checker, builtin_functions, methods, signatures};
use crate::builtins::{
    self, Arity, Expectation, Function, LambdaOutput, Overload, Param, Replacement, Spec,
};
use crate::finding::{Finding, Remedy, Severity};
use crate::hir::{Call, Decl, DeclKind, Expr, ExprId};
use crate::resolve::{Export, exported_through, imported};
use crate::spelling::closest;
use crate::types::{Kind, Namespace, Ty};

pub(super) type Arguments<'db> = SmallVec<[Ty<'db>; 4]>;

impl<'db> Checker<'db> {
    pub(super) fn call(&mut self, expr: ExprId, call: &'db Call, expected: Ty<'db>) -> Ty<'db> {
        let callee = match call.receiver {
            Some(receiver) => self.callee_on(receiver, call),
            None => self.bare_callee(expr, call),
        };
        match callee {
            Some(Callee::Builtin { name, .. }) => builtins::function(name)
                .map_or(Ty::Error, |it| self.builtin(expr, call, it, expected)),
            Some(callee) => self.simple_call(expr, call, callee),
            None => {
                call.args
                    .iter()
                    .for_each(|&arg| _ = self.expr(arg, Ty::Any));
                Ty::Error
            }
        }
    }

    /// Reports BCP071 unless one of `signatures`, each given by the arities of its parameters, takes this many arguments.
    pub(super) fn check_count<A: Iterator<Item = Arity>>(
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
        let wanted = match counts
            .into_iter()
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default()
        {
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

    fn bare_callee(&mut self, expr: ExprId, call: &Call) -> Option<Callee<'db>> {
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
        let function = self.available(name);
        if target.is_some() || call.hidden_by.is_some() {
            self.hidden(call, function.map(|function| function.namespace.name()));
            return None;
        }
        if function.is_none() && !self.replaced_by_syntax(call) {
            self.unknown_name(expr, call.name.span.into(), name);
        }
        function.map(|function| Callee::Builtin {
            name: function.name,
            overload: 0,
        })
    }

    /// A declaration or a local has the name that is called. `namespace` has a function of that name.
    pub(super) fn hidden(&mut self, call: &Call, namespace: Option<&'static str>) {
        let (name, place) = (&call.name.text, self.decl.at(call.name.span));
        self.report(match namespace {
            Some(namespace) => Finding {
                remedy: Some(Remedy::Qualify(namespace)),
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
        (self.reference(call.name.span.into(), decl) != Ty::Error).then_some(Callee::User(export))
    }

    fn available(&self, name: &str) -> Option<&'static Function> {
        builtins::function(name)
            .filter(|function| is_available(self.db, self.decl.file(self.db), function))
    }

    fn callee_on(&mut self, receiver: ExprId, call: &Call) -> Option<Callee<'db>> {
        let (db, name) = (self.db, &call.name.text);
        let ty = self.expr(receiver, Ty::Any);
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
                if let Some(function) = self.available(name).filter(is_in) {
                    return Some(Callee::Builtin {
                        name: function.name,
                        overload: 0,
                    });
                }
                if *namespace == Namespace::Sys && self.replaced_by_syntax(call) {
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
                    let message = "This resource may not be deployed, and calling a function on it would then fail \
                                   the deployment. Add `!` if that cannot happen.";
                    self.warn(
                        codes::POSSIBLY_ABSENT_CALL,
                        call.name.span,
                        message,
                        Some(Remedy::AssertNonNull(receiver)),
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
            format!("`{}` has no function `{name}`.", self.shown(ty)),
        );
        self.report(finding.suggesting(guess));
        None
    }

    /// Reports a function of ARM templates that Bicep spells differently.
    fn replaced_by_syntax(&mut self, call: &Call) -> bool {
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
    fn simple_call(&mut self, expr: ExprId, call: &Call, callee: Callee<'db>) -> Ty<'db> {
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
            .map(|(index, &arg)| self.expr(arg, wanted(index)))
            .collect();
        if args.contains(&Ty::Error)
            || !self.check_count(
                call,
                std::iter::once(signature.params.iter().map(|it| it.arity)),
            )
        {
            return Ty::Error;
        }
        let mut fits = true;
        for ((&arg, ty), param) in call.args.iter().zip(args).zip(&signature.params) {
            self.assign(arg, param.ty, Destination::new(Role::Argument));
            fits &= ty.non_null(self.db).fits(self.db, param.ty);
        }
        // A body that the catalog does not describe may change what comes back.
        let is_undescribed =
            is_method && call.args.len() == 2 && signature.params[1].ty == Ty::Object;
        match () {
            _ if !fits => Ty::Error,
            _ if is_undescribed => signature.returns.as_hint(self.db),
            _ => signature.returns,
        }
    }

    fn builtin(
        &mut self,
        expr: ExprId,
        call: &'db Call,
        function: &'static Function,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let db = self.db;
        let all = overloads(db, self.decl.file(db), function);
        let takes_count = |(_, overload): &(usize, &Overload)| {
            let (least, most) = count_range(overload.params.iter().map(|param| param.arity));
            (least..=most).contains(&call.args.len())
        };
        let candidates: SmallVec<[(usize, &Overload); 4]> =
            all.clone().enumerate().filter(takes_count).collect();
        let Some(likeliest) = candidates
            .first()
            .copied()
            .or(all.clone().enumerate().next())
        else {
            return Ty::Error;
        };
        self.set_callee(
            expr,
            Callee::Builtin {
                name: function.name,
                overload: likeliest.0,
            },
        );
        let is_only = candidates.len() <= 1;
        let args = self.builtin_arguments(call, likeliest.1, is_only, expected);
        if args.contains(&Ty::Error)
            || !self.check_count(
                call,
                all.map(|it| it.params.iter().map(|param| param.arity)),
            )
        {
            return Ty::Error;
        }
        let first_misfit = |overload: &Overload| {
            (0..args.len())
                .find(|&index| !self.argument_fits(args[index], param_at(overload, index)))
        };
        let misfits: SmallVec<[Option<usize>; 4]> = candidates
            .iter()
            .map(|(_, overload)| first_misfit(overload))
            .collect();
        let mut matching = candidates
            .iter()
            .zip(&misfits)
            .filter(|(_, misfit)| misfit.is_none())
            .map(|(it, _)| *it);
        let Some((position, overload)) = matching.next() else {
            return self.no_overload(call, &args, &candidates, &misfits);
        };
        self.set_callee(
            expr,
            Callee::Builtin {
                name: function.name,
                overload: position,
            },
        );
        let mut has_wrong_shape = false;
        for (index, (&arg, &ty)) in call.args.iter().zip(&args).enumerate() {
            let spec = &param_at(overload, index).spec;
            if matches!(spec, Spec::Shape { .. }) && !ty.is_nullable(db) {
                let reported = self.result.findings.len();
                self.assign(arg, Ty::of_spec(db, spec), Destination::new(Role::Argument));
                let found = &self.result.findings[reported..];
                has_wrong_shape |= found.iter().any(|it| it.severity == Severity::Error);
            }
            if matches!(spec, Spec::ArrayOf(_)) {
                self.assign_items(arg, Ty::of_spec(db, spec));
            }
            if ty.is_nullable(db) && !Ty::Null.fits(db, Ty::of_spec(db, spec)) {
                self.maybe_null(arg, ty, Ty::of_spec(db, spec));
            }
        }
        if has_wrong_shape {
            // Folding the call would only report the same again.
            return Ty::of_spec(db, &overload.returns);
        }
        let is_ambiguous =
            matching.next().is_some() && args.iter().any(|ty| *ty.kind(db) == Kind::Any);
        let result = self.builtin_result(expr, call, function, overload, &args);
        if is_ambiguous && result != Ty::Error {
            result.as_hint(db)
        } else {
            result
        }
    }

    /// Infers the arguments. `is_only` says that no other overload can take as many.
    fn builtin_arguments(
        &mut self,
        call: &Call,
        overload: &Overload,
        is_only: bool,
        expected: Ty<'db>,
    ) -> Arguments<'db> {
        let db = self.db;
        let mut args: Arguments<'db> = Arguments::new();
        for (index, &arg) in call.args.iter().enumerate() {
            let param = overload.param_at(index);
            let expectation = param.map_or(Expectation::Declared, |param| param.expectation);
            if matches!(self.body[arg], Expr::Lambda { .. }) {
                let (inputs, output) = match expectation {
                    Expectation::Lambda(inputs, output) => (inputs, output),
                    _ => (&[][..], LambdaOutput::Any),
                };
                let inputs: Vec<Ty<'db>> = inputs
                    .iter()
                    .map(|&input| self.lambda_input(input, &args))
                    .collect();
                args.push(self.lambda(arg, &inputs, self.lambda_output(output, expected)));
                continue;
            }
            let wanted = match (expectation, param) {
                (Expectation::Result | Expectation::InitialResult, _) => expected,
                (Expectation::ArrayOfResult, _) if expected != Ty::Any => {
                    Ty::array_of(db, expected)
                }
                (Expectation::ItemOfInput, _) => self.expected_item(args[0]),
                (_, Some(param)) if is_only => Ty::of_spec(db, &param.spec),
                _ => Ty::Any,
            };
            args.push(self.expr(arg, wanted));
        }
        args
    }

    pub(super) fn argument_fits(&self, ty: Ty<'db>, param: &Param) -> bool {
        let db = self.db;
        match (param.spec, ty.kind(db)) {
            (
                Spec::Lambda {
                    params,
                    required,
                    returns,
                },
                Kind::Lambda {
                    arity,
                    returns: given,
                },
            ) => {
                (usize::from(required)..=params.len()).contains(arity)
                    && given.non_null(db).fits(db, Ty::of_spec(db, returns))
            }
            _ => ty.non_null(db).fits(db, Ty::of_spec(db, &param.spec)),
        }
    }

    fn no_overload(
        &mut self,
        call: &Call,
        args: &[Ty<'db>],
        candidates: &[(usize, &Overload)],
        misfits: &[Option<usize>],
    ) -> Ty<'db> {
        let db = self.db;
        let index = misfits.iter().flatten().copied().max().unwrap_or(0);
        let furthest = candidates
            .iter()
            .zip(misfits)
            .filter(|(_, misfit)| **misfit == Some(index));
        let wanted: Vec<Ty<'db>> = furthest
            .map(|((_, overload), _)| Ty::of_spec(db, &param_at(overload, index).spec))
            .collect();
        let code = if wanted.len() == 1 {
            codes::ARGUMENT_TYPE_MISMATCH
        } else {
            codes::NO_MATCHING_OVERLOAD
        };
        let (name, wanted, given) = (
            &call.name.text,
            Ty::union(db, wanted).display(db),
            self.shown(args[index]),
        );
        self.error(
            code,
            call.args[index],
            format!("`{name}` needs `{wanted}` here, but this is `{given}`."),
        )
    }
}

/// For an overload that takes as many arguments as the call has.
fn param_at(overload: &Overload, index: usize) -> &'static Param {
    overload
        .param_at(index)
        .expect("the number of arguments was checked")
}

fn count_range(arities: impl Iterator<Item = Arity>) -> (usize, usize) {
    arities.fold((0, 0), |(least, most), arity| match arity {
        Arity::Required => (least + 1, most + 1),
        Arity::Optional => (least, most + 1),
        Arity::Variadic { min } => (least + usize::from(min), usize::MAX),
    })
}
