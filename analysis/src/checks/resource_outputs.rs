//! Reads of a module's `resource` outputs while the experimental feature for them is off.
//!
//! Such an output has no type, so nothing that the caller does with it is checked. One error, where
//! the caller first reads the output, says why.

use rustc_hash::FxHashSet;
use tricep_codes as codes;

use crate::config::config;
use crate::db::Db;
use crate::files::File;
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, ExprId, Name, declarations, declarations_of};
use crate::interface::resource_outputs;
use crate::resolve::{bindings, link};
use crate::types::OUTPUTS;

pub(super) fn find<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let mut unread: FxHashSet<(Decl<'db>, &Name)> = FxHashSet::default();
    for module in declarations_of(db, file, DeclKind::Module) {
        if let Some(source) = link(db, module).file() {
            unread.extend(
                disabled_outputs(db, source)
                    .iter()
                    .map(|name| (module, name)),
            );
        }
    }
    // The usual case, in which no body of this file is read.
    if unread.is_empty() {
        return Vec::new();
    }

    let mut findings = Vec::new();
    for &decl in declarations(db, file) {
        for (expr, _) in decl.body(db).exprs.iter() {
            if let Some((module, name)) = output_read(db, decl, expr)
                && unread.remove(&(module, name))
            {
                let message = format!(
                    "The output `{name}` is a resource, which is experimental. Turn on \
                     `resourceTypedParamsAndOutputs` in the module's bicepconfig.json, or pass its name."
                );
                findings.push(Finding::new(
                    codes::RESOURCE_TYPE_FEATURE_OFF,
                    decl.at(expr),
                    message,
                ));
            }
        }
    }
    findings
}

/// The names of the outputs of type `resource` in a file that may not have any.
fn disabled_outputs(db: &dyn Db, file: File) -> &[Name] {
    let outputs = resource_outputs(db, file);
    if outputs.is_empty() || config(db, file).feature("resourceTypedParamsAndOutputs") {
        return &[];
    }
    outputs
}

/// The module and the name, if `expr` is `module.outputs.name`.
fn output_read<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    expr: ExprId,
) -> Option<(Decl<'db>, &'db Name)> {
    let body = decl.body(db);
    let (outputs, name) = body.named_access(expr)?;
    let (module, member) = body.named_access(body.unasserted(outputs))?;
    if member != OUTPUTS {
        return None;
    }
    let (module, _) = bindings(db, decl).indexed(body, module)?;
    Some((module, name))
}
