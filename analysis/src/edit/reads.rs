//! Rewriting a read of a resource by its id.

use rowan::TextRange;
use tricep_syntax::quote;

use super::{TextEdit, outermost};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr};
use crate::infer::{ReferenceCall, ReferenceTarget, TargetSyntax};
use crate::resolve::ExprRef;

/// How `reader` can name the target, if it is one of the file's resources.
pub fn symbol_text<'db>(
    db: &'db dyn Db,
    reader: Decl<'db>,
    target: &ReferenceTarget<'db>,
) -> Option<String> {
    let resource = target
        .declared
        .filter(|it| it.kind(db) == DeclKind::Resource)?;
    if let TargetSyntax::Member(symbol) = target.syntax {
        return Some(symbol.place().text(db).to_owned());
    }
    let is_repeated = resource.header(db).is_loop || is_in_loop(db, resource);
    (!is_repeated && !may_be_hidden(db, resource, reader)).then(|| nested_name(db, resource))
}

/// Whether a variable of a loop or a lambda in `reader` has the name that `nested_name` starts with.
pub fn may_be_hidden<'db>(db: &'db dyn Db, resource: Decl<'db>, reader: Decl<'db>) -> bool {
    let first = outermost(db, resource).name(db);
    let mut locals = reader
        .outwards(db)
        .flat_map(|it| it.body(db).locals.values());
    locals.any(|it| it.name.text == *first)
}

/// `vault::key`.
pub fn nested_name<'db>(db: &'db dyn Db, resource: Decl<'db>) -> String {
    let outer = resource.parent(db).map(|it| nested_name(db, it) + "::");
    outer.unwrap_or_default() + resource.name(db)
}

/// Whether `nested_name` lacks an index, because a resource around this one is a loop.
pub fn is_in_loop<'db>(db: &'db dyn Db, resource: Decl<'db>) -> bool {
    resource
        .parent(db)
        .is_some_and(|it| it.header(db).is_loop || is_in_loop(db, it))
}

/// Turns `reference(r.id)` into `r.properties`, a `'Full'` one into `r`, and `listKeys(r.id, v)` into `r.listKeys(v)`.
pub fn read_by_symbol<'db>(
    db: &'db dyn Db,
    call: ExprRef<'db>,
    target: &ReferenceTarget<'db>,
) -> Option<TextEdit> {
    let (symbol, Expr::Call(written)) = (symbol_text(db, call.decl, target)?, call.node(db)) else {
        return None;
    };
    let text = match ReferenceCall::at(db, call) {
        Some(reference) if reference.is_full? => symbol,
        Some(_) => format!("{symbol}.properties"),
        None => {
            let rest: Vec<&str> = written.args[1..]
                .iter()
                .map(|&arg| call.decl.at(arg).text(db))
                .collect();
            let is_implied = rest == [format!("{symbol}.apiVersion")];
            format!(
                "{symbol}.{}({})",
                written.name.text,
                if is_implied {
                    String::new()
                } else {
                    rest.join(", ")
                }
            )
        }
    };
    Some(call.place().replace(db, text))
}

/// Appends the API version if the call has none, and then `extra`.
pub fn extend_reference<'db>(
    db: &'db dyn Db,
    call: &ReferenceCall<'db>,
    extra: &str,
) -> Option<TextEdit> {
    let Expr::Call(written) = call.call.node(db) else {
        return None;
    };
    let version = match call.version {
        Some(_) => String::new(),
        None => {
            let declared = call
                .target
                .as_ref()
                .and_then(|it| symbol_text(db, call.call.decl, it))
                .map(|it| format!("{it}.apiVersion"));
            format!(
                ", {}",
                declared.or_else(|| Some(quote(call.likely_type(db)?.api_version())))?
            )
        }
    };
    let decl = call.call.decl;
    let end = decl
        .at(written.args[usize::from(call.version.is_some())])
        .outer_range(db)
        .end();
    let replaced = TextRange::new(end, decl.at(*written.args.last()?).outer_range(db).end());
    Some(TextEdit::replace(decl.file(db), replaced, version + extra))
}
