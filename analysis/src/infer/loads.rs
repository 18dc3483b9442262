//! The types of what the `load*` functions read.

use super::Checker;
use crate::builtins::{self, Function, LoadFault, Value};
use crate::db::Db;
use crate::files::File;
use crate::finding::Finding;
use crate::hir::Call;
use crate::types::Ty;

impl<'db> Checker<'db> {
    pub(super) fn loaded(&mut self, call: &Call, function: &Function, args: &[Ty<'db>]) -> Ty<'db> {
        let mut values: Vec<Value> = Vec::new();
        for (&arg, ty) in call.args.iter().zip(args) {
            let Some(value) = ty.constant(self.db) else {
                return self.error("BCP032", arg, "Files are read while compiling, so this must be known by then.");
            };
            values.push(value);
        }
        let (db, file) = (self.db, self.decl.file(self.db));
        if !self.steps.affords(builtins::search_steps(db, file, function.name, &values)) {
            let message = "This searches too large a document for a file with so many declarations. Split either.";
            return self.error("limit-exceeded", call.args[1], message);
        }
        let (ty, faults) = loaded(db, file, function.name, values);
        for fault in faults {
            let place = self.decl.at(call.args[fault.argument.min(call.args.len() - 1)]);
            self.report(Finding::new(fault.code, fault.severity, place, &fault.message));
        }
        *ty
    }
}

/// A query of its own, so that neither an edit around the call nor a second call goes through the data again.
#[salsa::tracked]
fn loaded<'db>(db: &'db dyn Db, from: File, function: &'static str, args: Vec<Value>) -> (Ty<'db>, Vec<LoadFault>) {
    let (ty, fault) = match builtins::load(db, from, function, &args) {
        Ok(value) => (Ty::of_data(db, &value), None),
        Err(fault) => (Ty::Error, Some(fault)),
    };
    (ty, fault.into_iter().chain(builtins::load_notice(db, from, function, &args)).collect())
}
