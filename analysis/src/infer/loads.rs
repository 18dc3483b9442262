//! The types of what the `load*` functions read.

use super::Checker;
use crate::builtins::{self, Function, LoadFault, Value};
use crate::db::Db;
use crate::files::File;
use crate::finding::Finding;
use crate::hir::Call;
use crate::types::Ty;

#[derive(PartialEq, Eq, salsa::SalsaValue)]
struct Loaded<'db> {
    ty: Ty<'db>,
    faults: Vec<LoadFault>,
    /// A search pays for the worst case first, but a filter that picks a few entries takes far less.
    unused_steps: usize,
}

impl<'db> Checker<'db> {
    pub(super) fn loaded(&mut self, call: &Call, function: &Function, args: &[Ty<'db>]) -> Ty<'db> {
        let mut values: Vec<Value> = Vec::new();
        for (&arg, ty) in call.args.iter().zip(args) {
            let Some(value) = ty.constant(self.db) else {
                return self.error(
                    "BCP032",
                    arg,
                    "Files are read while compiling, so this must be known by then.",
                );
            };
            values.push(value);
        }
        let (db, file) = (self.db, self.decl.file(self.db));
        if !self
            .steps
            .affords(builtins::search_steps(db, file, function.name, &values))
        {
            let message = "This searches too large a document for a file with so many declarations. Split either.";
            return self.error("limit-exceeded", call.args[1], message);
        }
        let Loaded {
            ty,
            faults,
            unused_steps,
        } = loaded(db, file, function.name, values);
        self.steps.left += unused_steps;
        for fault in faults {
            let place = self
                .decl
                .at(call.args[fault.argument.min(call.args.len() - 1)]);
            self.report(Finding::new(
                fault.code,
                fault.severity,
                place,
                &fault.message,
            ));
        }
        *ty
    }
}

/// A query of its own, so that neither an edit around the call nor a second call goes through the data again.
#[salsa::tracked]
fn loaded<'db>(
    db: &'db dyn Db,
    from: File,
    function: &'static str,
    args: Vec<Value>,
) -> Loaded<'db> {
    let (result, paid) = (
        builtins::load(db, from, function, &args),
        builtins::search_steps(db, from, function, &args),
    );
    let taken = result
        .as_ref()
        .ok()
        .filter(|_| paid > 0)
        .and_then(|it| builtins::filter_steps(db, from, function, &args, it));
    Loaded {
        ty: result
            .as_ref()
            .map_or(Ty::Error, |value| Ty::of_data(db, value)),
        faults: result
            .err()
            .into_iter()
            .chain(builtins::load_notice(db, from, function, &args))
            .collect(),
        unused_steps: paid.saturating_sub(taken.unwrap_or(paid)),
    }
}
