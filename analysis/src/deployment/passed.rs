//! Resources that are handed to a function or a module which then reads their `name` or `type`.
//!
//! As a value, a resource has neither (see `indirect.rs`). The receiver cannot compute them, because it does not know
//! that it has a resource, so the place that passes it gets a warning. The receiver's needs are summed up as paths into
//! its parameters, and include the needs of whatever it passes them on to.

use super::indirect::{deployed_source, is_missing_from_value, uses_whole_resource};
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Decl, DeclKind, Expr, ExprId, Name, declarations};
use crate::infer::{Callee, infer};
use crate::resolve::{ExprRef, Part, ValueSource, bindings, link};
use crate::types::{Flags, Kind, Property, Ty};

/// How many functions and modules a value is followed through. This also ends a recursion.
const MAX_DEPTH: u8 = 8;

/// The values that hold a resource or module, and go where its `name` or `type` is needed.
pub(crate) fn resources_passed_without_name<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<ExprId> {
    if !uses_whole_resource(db, decl) {
        return Vec::new();
    }
    let mut needs = needs_of_receivers(db, decl, MAX_DEPTH);
    needs.extend(needs_of_types(db, decl));
    let mut passed: Vec<ExprId> = needs
        .iter()
        .filter(|need| holds_resource(db, need))
        .map(|need| need.value.expr)
        .collect();

    // A function may also hand the resource back, as in `pick(account).name`.
    for base in own_needs(db, decl) {
        let sources = base.value.sources(db);
        let mut arguments = sources.iter().flat_map(|it| returned_arguments(db, it));
        if arguments.any(|it| holds_resource(db, &it)) {
            passed.push(base.value.expr);
        }
    }
    passed.sort();
    passed.dedup();
    passed
}

fn holds_resource<'db>(db: &'db dyn Db, part: &ValueSource<'db>) -> bool {
    let sources = part.value.sources_of_part(db, &part.path);
    sources.iter().any(|it| deployed_source(db, it).is_some())
}

/// The values whose `name` or `type` the declaration reads itself.
fn own_needs<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<ValueSource<'db>> {
    let body = decl.body(db);
    let accesses = body.exprs.iter().filter_map(|it| body.named_access(it.0));
    accesses
        .filter(|(_, member)| is_missing_from_value(member))
        .map(|(base, _)| part_of(decl.expr_ref(base), &[]))
        .collect()
}

/// The values that go to a declared type which requires `name` or `type`.
fn needs_of_types<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<ValueSource<'db>> {
    let inference = infer(db, decl);
    let mut needs = Vec::new();
    for (expr, node) in decl.body(db).exprs.iter() {
        let (Expr::Name(_) | Expr::Child { .. } | Expr::Index { .. }, Some(expected)) =
            (node, inference.expected(expr))
        else {
            continue;
        };
        let (expected, path) = match expected.non_null(db).item(db) {
            Some(item) => (item, &[Part::Any][..]),
            None => (expected, &[][..]),
        };
        if requires_name(db, expected) {
            needs.push(part_of(decl.expr_ref(expr), path));
        }
    }
    needs
}

fn requires_name<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    let Kind::Object(object) = ty.non_null(db).kind(db) else {
        return false;
    };
    let is_required =
        |it: &Property<'db>| is_missing_from_value(&it.name) && it.flags.contains(Flags::REQUIRED);
    !object.lenient && object.properties().iter().any(is_required)
}

/// The parts of the declaration's arguments and `params` whose `name` or `type` the receiver reads.
fn needs_of_receivers<'db>(db: &'db dyn Db, decl: Decl<'db>, depth: u8) -> Vec<ValueSource<'db>> {
    let Some(depth) = depth.checked_sub(1) else {
        return Vec::new();
    };
    let body = decl.body(db);
    let mut needs = Vec::new();
    for (expr, _) in body.exprs.iter() {
        let Some((function, arguments)) = called_function(db, decl.expr_ref(expr)) else {
            continue;
        };
        for (position, path) in needs_of_function(db, function, depth) {
            let argument = arguments.get(*position);
            needs.extend(argument.map(|&it| part_of(decl.expr_ref(it), path)));
        }
    }

    if decl.kind(db) == DeclKind::Module
        && let Some(params) = body.field("params")
        && let Some(file) = link(db, decl).file()
        && file.kind(db) == FileKind::Bicep
    {
        for (name, path) in needs_of_module(db, file, depth) {
            needs.push(match body.property(params, name) {
                Some(value) => part_of(decl.expr_ref(value), path),
                None => {
                    let path = [&[Part::Property(name.clone())], &path[..]].concat();
                    part_of(decl.expr_ref(params), &path)
                }
            });
        }
    }
    needs
}

/// Where the values come from whose `name` or `type` the declaration needs, itself or for a receiver.
fn needed_sources<'db>(db: &'db dyn Db, decl: Decl<'db>, depth: u8) -> Vec<ValueSource<'db>> {
    let mut needs = own_needs(db, decl);
    needs.extend(needs_of_receivers(db, decl, depth));
    needs
        .iter()
        .flat_map(|need| need.value.sources_of_part(db, &need.path))
        .collect()
}

/// Each parameter by position, with the path to a part of it whose `name` or `type` is needed.
#[salsa::tracked(returns(deref))]
fn needs_of_function<'db>(
    db: &'db dyn Db,
    function: Decl<'db>,
    depth: u8,
) -> Vec<(usize, Vec<Part>)> {
    let needs: indexmap::IndexSet<_> = needed_sources(db, function, depth)
        .into_iter()
        .filter_map(|source| Some((parameter_position(db, function, &source)?, source.path)))
        .collect();
    needs.into_iter().collect()
}

/// The same for a module's parameters, by name. Memoised, so that few edits of the module reach its callers.
#[salsa::tracked(returns(deref))]
fn needs_of_module(db: &dyn Db, file: File, depth: u8) -> Vec<(Name, Vec<Part>)> {
    let mut needs = indexmap::IndexSet::new();
    for &decl in declarations(db, file) {
        for ValueSource { value, path } in needed_sources(db, decl, depth) {
            let symbol = bindings(db, value.decl).value(value.expr);
            let Some(parameter) = symbol.filter(|it| it.kind(db) == DeclKind::Param) else {
                continue;
            };
            // A parameter of a resource type is passed as an id, which holds the name.
            let ty = infer(db, value.decl).ty(value.expr).non_null(db);
            if ty.as_resource(db).is_none() {
                needs.insert((parameter.name(db).clone(), path));
            }
        }
    }
    needs.into_iter().collect()
}

/// If `result` is a part of what a function returns, the parts of the call's arguments that it may be.
fn returned_arguments<'db>(db: &'db dyn Db, result: &ValueSource<'db>) -> Vec<ValueSource<'db>> {
    let Some((function, arguments)) = called_function(db, result.value) else {
        return Vec::new();
    };
    let Some(returned) = function.body(db).value else {
        return Vec::new();
    };
    let sources = function
        .expr_ref(returned)
        .sources_of_part(db, &result.path);
    let as_argument = |source: &ValueSource<'db>| {
        let argument = arguments.get(parameter_position(db, function, source)?)?;
        Some(part_of(result.value.with_expr(*argument), &source.path))
    };
    sources.iter().filter_map(as_argument).collect()
}

/// The `func` that `at` calls, and the arguments.
fn called_function<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<(Decl<'db>, &'db [ExprId])> {
    let Expr::Call(call) = at.node(db) else {
        return None;
    };
    match infer(db, at.decl).callee(at.expr)? {
        Callee::User(function) => Some((function.decl?, &call.args[..])),
        _ => None,
    }
}

fn parameter_position<'db>(
    db: &'db dyn Db,
    function: Decl<'db>,
    source: &ValueSource<'db>,
) -> Option<usize> {
    let mut parameters = function.body(db).params.iter();
    let position = parameters.position(|&it| *source.value.node(db) == Expr::Local(it))?;
    (source.value.decl == function).then_some(position)
}

fn part_of<'db>(value: ExprRef<'db>, path: &[Part]) -> ValueSource<'db> {
    ValueSource {
        value,
        path: path.to_vec(),
    }
}
