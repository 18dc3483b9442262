//! The result of `loadJsonContent` and the other `load*` functions.
//!
//! They read their file while compiling, so the result has the type of the data itself.

use tricep_codes as codes;

use super::Checker;
use super::spending::value_cost;
use crate::builtins::{self, Function, LoadFinding, Value};
use crate::db::Db;
use crate::files::File;
use crate::finding::Finding;
use crate::hir::Call;
use crate::types::Ty;

#[derive(PartialEq, Eq, salsa::SalsaValue)]
struct Loaded<'db> {
    ty: Ty<'db>,
    findings: Vec<LoadFinding>,
    /// The work of its JSONPath.
    steps: usize,
}

impl<'db> Checker<'db> {
    pub(super) fn infer_load(
        &mut self,
        call: &Call,
        function: &Function,
        args: &[Ty<'db>],
    ) -> Ty<'db> {
        let mut values: Vec<Value> = Vec::new();
        for (&arg, ty) in call.args.iter().zip(args) {
            let Some(value) = ty.constant(self.db) else {
                return self.error(
                    codes::NOT_A_CONSTANT,
                    arg,
                    "Files are read while compiling, so this must be known by then.",
                );
            };
            values.push(value);
        }
        let (db, file) = (self.db, self.decl.file(self.db));
        let Loaded {
            ty,
            findings,
            steps,
        } = loaded(db, file, function.name, values);
        self.budget.spend(*steps);
        for finding in findings {
            let place = self
                .decl
                .at(call.args[finding.argument.min(call.args.len() - 1)]);
            self.report(
                Finding::new(finding.code, place, &finding.message).with_severity(finding.severity),
            );
        }
        *ty
    }
}

/// A query of its own, so that the data is not converted again after an edit near the call.
#[salsa::tracked]
fn loaded<'db>(
    db: &'db dyn Db,
    from: File,
    function: &'static str,
    args: Vec<Value>,
) -> Loaded<'db> {
    let result = builtins::load(db, from, function, &args);
    let mut steps = builtins::search_steps(db, from, function, &args);
    if steps > 0
        && let Ok(value) = &result
    {
        steps = match builtins::filter_steps(db, from, function, &args, value) {
            // A filter that picks a few entries takes far less than the worst case.
            Some(filter_steps) => steps.min(filter_steps),
            None => steps + value_cost(value),
        };
    }
    Loaded {
        ty: result
            .as_ref()
            .map_or(Ty::Error, |value| Ty::from_loaded_data(db, value)),
        findings: result
            .err()
            .into_iter()
            .chain(builtins::load_notices(db, from, function, &args))
            .collect(),
        steps,
    }
}
