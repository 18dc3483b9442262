//! Whether code elsewhere in the file would notice an edit that looks local.

use crate::catalog;
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, ExprId, declarations};
use crate::infer::infer;
use crate::resolve::{ExprRef, bindings, cycle_error, symbols};
use crate::secrets::list_function;
use crate::types::azure_resource;

/// A clause for the title of a fix for which `respelled_id_reader` finds something.
pub const RESPELLS_ID: &str = "which changes the letter case of its id";

/// A declaration whose value may change if `resource` gets the API version `version`.
///
/// A template spells a type as the catalog does, and that differs between versions. Azure ignores the letter case of an
/// id, but `guid`, `uniqueString` and `==` do not, so a resource that is named after the id would be replaced.
pub fn respelled_id_reader<'db>(
    db: &'db dyn Db,
    resource: Decl<'db>,
    version: &str,
) -> Option<Decl<'db>> {
    let current = azure_resource(db, resource)?;
    let before = current.catalog.map_or(&*current.name, |it| it.name());
    let after = catalog::azure(db).resource(&current.name, version);
    if after.map_or(&*current.name, |it| it.name()) != before
        && let Some(reader) = id_reader(db, resource)
    {
        return Some(reader);
    }
    let inherits_version = |child: &&Decl<'db>| {
        let written = child.header(db).target.as_ref();
        written.is_some_and(|it| !it.contains('@'))
    };
    let children = symbols(db, resource.file(db)).children(resource);
    children
        .iter()
        .filter(inherits_version)
        .find_map(|&child| respelled_id_reader(db, child, version))
}

/// A declaration that uses the id or the type of `resource` as text, and not only to point Azure to the resource.
fn id_reader<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Option<Decl<'db>> {
    if cycle_error(db, resource).is_some() {
        return None;
    }
    for at in uses_of(db, resource) {
        let (user, body) = (at.decl, at.decl.body(db));
        let whole = with_index(db, at);
        if let Some(access) = body.access_into(whole) {
            let member = body.named_access(access).map(|(_, name)| name.as_str());
            if matches!(member, Some("id" | "type") | None) && !is_pointer(db, at.with_expr(access))
            {
                return Some(user);
            }
        } else if user.kind(db) == DeclKind::Resource && body.is_within(whole, body.field("scope"))
        {
            // The id of an extension resource starts with that of its scope.
            if let Some(reader) = id_reader(db, user) {
                return Some(reader);
            }
        } else if !is_structural(db, at.with_expr(whole)) {
            return Some(user);
        }
    }
    None
}

/// A declaration that reads `resource.name`, or takes the resource whole.
pub fn name_reader<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Option<Decl<'db>> {
    let reads_name = |at: &ExprRef<'db>| {
        let (body, whole) = (at.decl.body(db), with_index(db, *at));
        match body.access_into(whole) {
            Some(access) => body
                .named_access(access)
                .is_none_or(|(_, member)| member == "name"),
            None => !is_structural(db, at.with_expr(whole)),
        }
    };
    uses_of(db, resource).find(reads_name).map(|at| at.decl)
}

fn uses_of<'db>(db: &'db dyn Db, target: Decl<'db>) -> impl Iterator<Item = ExprRef<'db>> {
    let all = declarations(db, target.file(db));
    all.iter().flat_map(move |&user| {
        let uses = bindings(db, user).values();
        uses.filter(move |(_, it)| *it == target)
            .map(move |(expr, _)| user.expr_ref(expr))
    })
}

/// The symbol of a resource with the index that picks one of its loop, and any `!`.
fn with_index<'db>(db: &'db dyn Db, symbol: ExprRef<'db>) -> ExprId {
    let (body, inference) = (symbol.decl.body(db), infer(db, symbol.decl));
    let is_resource = |expr: &ExprId| {
        matches!(body[*expr], Expr::Index { .. } | Expr::NonNull(_))
            && inference.ty(*expr).non_null(db).as_resource(db).is_some()
    };
    let around = body.ancestors(symbol.expr).skip(1);
    around.take_while(is_resource).last().unwrap_or(symbol.expr)
}

/// Whether the resource `at` is only a parent, a scope, a dependency, or the receiver of a call.
fn is_structural<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let body = at.decl.body(db);
    let is_in_field = |name: &str| body.is_within(at.expr, body.field(name));
    match body.parent(at.expr).map(|outer| &body[outer]) {
        Some(Expr::Child { .. }) => true,
        Some(Expr::Call(call)) if call.receiver == Some(at.expr) => true,
        _ => {
            matches!(at.decl.kind(db), DeclKind::Resource | DeclKind::Module)
                && ["parent", "scope", "dependsOn"]
                    .into_iter()
                    .any(is_in_field)
        }
    }
}

/// Whether the id `at` goes straight to Azure, which ignores its letter case.
fn is_pointer<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let (body, inference) = (at.decl.body(db), infer(db, at.decl));
    let Some(outer) = body.parent(at.expr) else {
        return false;
    };
    if inference.builtin(outer) == Some("reference")
        || list_function(body, inference, outer).is_some()
    {
        return true;
    }
    let is_plain_data = body.ancestors(outer).all(|it| {
        matches!(
            body[it],
            Expr::Object(_)
                | Expr::Array(_)
                | Expr::For { .. }
                | Expr::If { .. }
                | Expr::Ternary { .. }
        )
    });
    let key = body.ancestors(at.expr).find_map(|it| body.name_of(it));
    let asks_for_id = key.is_some_and(|key| {
        matches!(key.as_str(), "id" | "scope" | "scopes")
            || key.ends_with("Id")
            || key.ends_with("Ids")
    });
    at.decl.kind(db) == DeclKind::Resource && is_plain_data && asks_for_id
}
