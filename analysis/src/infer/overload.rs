//! Calls of built-in functions: choosing an overload and checking the arguments against it.
//!
//! The first overload that accepts the number and the kinds of the arguments wins. `returns` then
//! works out the type of the result.

use smallvec::SmallVec;
use tricep_codes as codes;

use super::assign::{Destination, Role};
use super::call::{Arguments, count_range};
use super::callee::overloads;
use super::{Callee, Checker};
use crate::builtins::{Expectation, Function, LambdaOutput, Overload, Param, Spec};
use crate::finding::Severity;
use crate::hir::{Call, Expr, ExprId};
use crate::types::{Kind, Ty};

/// An overload that takes as many arguments as the call has.
struct Candidate {
    /// Its position among the overloads that exist in this file.
    position: usize,
    overload: &'static Overload,
    /// The first argument that it does not accept. `None` until the arguments are inferred.
    first_mismatch: Option<usize>,
}

impl<'db> Checker<'db> {
    /// Checks a call of a built-in function, and gives the type of its result.
    pub(super) fn infer_builtin_call(
        &mut self,
        expr: ExprId,
        call: &'db Call,
        function: &'static Function,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let db = self.db;
        let callee = |overload: usize| Callee::Builtin {
            name: function.name,
            overload,
        };
        let all = overloads(db, self.decl.file(db), function);
        let mut candidates = candidates(all.clone(), call.args.len());

        // Arguments are inferred once, so the likeliest overload decides what is expected of them.
        let (position, likeliest) = match (candidates.first(), all.clone().next()) {
            (Some(candidate), _) => (candidate.position, candidate.overload),
            (None, Some(first)) => (0, first),
            (None, None) => return Ty::Error,
        };
        self.set_callee(expr, callee(position));
        let is_only = candidates.len() <= 1;
        let args = self.infer_builtin_arguments(call, likeliest, is_only, expected);
        let arities = all.map(|it| it.params.iter().map(|param| param.arity));
        if args.contains(&Ty::Error) || !self.check_argument_count(call, arities) {
            return Ty::Error;
        }

        for candidate in &mut candidates {
            candidate.first_mismatch = self.first_mismatch(candidate.overload, &args);
        }
        let mut matching = candidates.iter().filter(|it| it.first_mismatch.is_none());
        let Some(chosen) = matching.next() else {
            return self.report_no_overload(call, &args, &candidates);
        };
        self.set_callee(expr, callee(chosen.position));
        if !self.check_arguments_in_depth(call, chosen.overload, &args) {
            // Folding the call would only report the same error again.
            return Ty::from_spec(db, &chosen.overload.returns);
        }

        // An `any` argument fits several overloads, so the one that was chosen is only a guess.
        let is_ambiguous =
            matching.next().is_some() && args.iter().any(|ty| *ty.kind(db) == Kind::Any);
        let result = self.builtin_result(expr, call, function, chosen.overload, &args);
        if is_ambiguous && result != Ty::Error {
            return result.as_hint(db);
        }
        result
    }

    fn first_mismatch(&self, overload: &Overload, args: &[Ty<'db>]) -> Option<usize> {
        (0..args.len()).find(|&index| !self.argument_fits(args[index], param_at(overload, index)))
    }

    /// Checks what choosing an overload ignores: properties, items and null. False if an object
    /// argument has an error in its properties.
    fn check_arguments_in_depth(
        &mut self,
        call: &Call,
        overload: &Overload,
        args: &[Ty<'db>],
    ) -> bool {
        let db = self.db;
        let mut has_wrong_shape = false;
        for (index, (&arg, &ty)) in call.args.iter().zip(args).enumerate() {
            let spec = &param_at(overload, index).spec;
            if matches!(spec, Spec::Shape { .. }) && !ty.is_nullable(db) {
                let reported = self.result.findings.len();
                self.assign(
                    arg,
                    Ty::from_spec(db, spec),
                    Destination::new(Role::Argument),
                );
                let found = &self.result.findings[reported..];
                has_wrong_shape |= found.iter().any(|it| it.severity == Severity::Error);
            }
            if matches!(spec, Spec::ArrayOf(_)) {
                self.assign_items(arg, Ty::from_spec(db, spec));
            }
            if ty.is_nullable(db) && !Ty::Null.fits(db, Ty::from_spec(db, spec)) {
                self.warn_if_nullable(arg, ty, Ty::from_spec(db, spec));
            }
        }
        !has_wrong_shape
    }

    /// Infers the arguments. `is_only` says that no other overload can take as many.
    fn infer_builtin_arguments(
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
                args.push(self.infer_lambda(arg, &inputs, self.lambda_output(output, expected)));
                continue;
            }
            let wanted = match (expectation, param) {
                (Expectation::Result, _) => expected,
                (Expectation::ArrayOfResult, _) if expected != Ty::Any => {
                    Ty::array_of(db, expected)
                }
                (Expectation::ItemOfInput, _) => self.expected_item(args[0]),
                (_, Some(param)) if is_only => Ty::from_spec(db, &param.spec),
                _ => Ty::Any,
            };
            args.push(self.infer_expr(arg, wanted));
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
                    && given.non_null(db).fits(db, Ty::from_spec(db, returns))
            }
            _ => ty.non_null(db).fits(db, Ty::from_spec(db, &param.spec)),
        }
    }

    /// Reports the argument at which the candidates that got furthest failed.
    fn report_no_overload(
        &mut self,
        call: &Call,
        args: &[Ty<'db>],
        candidates: &[Candidate],
    ) -> Ty<'db> {
        let db = self.db;
        let mismatches = candidates.iter().filter_map(|it| it.first_mismatch);
        let index = mismatches.max().unwrap_or(0);
        let wanted: Vec<Ty<'db>> = candidates
            .iter()
            .filter(|it| it.first_mismatch == Some(index))
            .map(|it| Ty::from_spec(db, &param_at(it.overload, index).spec))
            .collect();
        let code = if wanted.len() == 1 {
            codes::ARGUMENT_TYPE_MISMATCH
        } else {
            codes::NO_MATCHING_OVERLOAD
        };
        let name = &call.name.text;
        let wanted = Ty::union(db, wanted).display(db);
        let given = self.display_redacted(args[index]);
        let message = format!("`{name}` needs `{wanted}` here, but this is `{given}`.");
        self.error(code, call.args[index], message)
    }
}

fn candidates(
    overloads: impl Iterator<Item = &'static Overload>,
    argument_count: usize,
) -> SmallVec<[Candidate; 4]> {
    let mut candidates = SmallVec::new();
    for (position, overload) in overloads.enumerate() {
        let (least, most) = count_range(overload.params.iter().map(|param| param.arity));
        if (least..=most).contains(&argument_count) {
            candidates.push(Candidate {
                position,
                overload,
                first_mismatch: None,
            });
        }
    }
    candidates
}

/// For an overload that takes as many arguments as the call has.
fn param_at(overload: &Overload, index: usize) -> &'static Param {
    overload
        .param_at(index)
        .expect("the number of arguments was checked")
}
