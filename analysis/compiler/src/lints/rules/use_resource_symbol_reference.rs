//! A read by id of a resource that has a symbol.

use crate::lints::shared::reported_expr;
use crate::lints::shared::resources::read_by_id;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{Availability, Naming, Read, naming, target};
use tricep_analysis::edit::{Fix, may_be_hidden};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Call, Decl, DeclKind, Expr, ExprId};
use tricep_analysis::types::resource_of;

pub(super) const USE_SYMBOL: &str = "Use the symbol";

pub(super) static LINT: Lint = Lint {
    code: "use-resource-symbol-reference",
    documentation: "
A call of `reference` or a `list*` function on a resource that the file declares, with that resource's API version.

Through the symbol, the result is checked and the deployment waits for the resource. The fix in the editor rewrites the
call.",
    bad: "
resource logs 'Microsoft.Storage/storageAccounts@2024-01-01' existing = {
  name: 'logs'
}

var keys = listKeys(logs.id, logs.apiVersion)",
    good: "
resource logs 'Microsoft.Storage/storageAccounts@2024-01-01' existing = {
  name: 'logs'
}

var keys = logs.listKeys()",
    check: Check::Expr(&[Form::Call], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let Some(text) = through_symbol(context, expr) else {
        return;
    };
    // Reported all the same, as by the official linter, so that one directive serves both.
    let message = if symbol_would_lose_value(context, expr) {
        format!(
            "Keep this call and disable the rule for its line: `{text}` would be a separate GET here, and Azure gives this \
             value only in its answer to the PUT."
        )
    } else {
        format!("Read this through the resource's symbol, as `{text}`.")
    };
    context.report(expr, message);
}

/// Whether the call reads what only the response to the PUT holds, where a read by symbol is a GET.
fn symbol_would_lose_value(context: &Context<'_>, call: ExprId) -> bool {
    let db = context.db;
    let is_put_only = |read: Read<'_>| read.availability(db) == Availability::PutOnly;
    matches!(&context.body[call], Expr::Call(written) if written.args.len() == 1)
        && naming(db, context.decl.file(db)) == Naming::Classic
        && Read::around(db, context.decl.expr_ref(call)).is_some_and(is_put_only)
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (context, expr) = (
        Context::new(db, finding.place.decl),
        reported_expr(finding)?,
    );
    if symbol_would_lose_value(&context, expr) {
        return None;
    }
    let (call, text) = (read_by_id(&context, expr)?, through_symbol(&context, expr)?);
    let sources: Vec<&str> = call
        .args
        .iter()
        .map(|&argument| context.decl.at(argument).text(db))
        .collect();
    let text = text.strip_suffix("...)").map_or(text.clone(), |start| {
        format!("{start}{})", sources[1..].join(", "))
    });
    // A symbol has `id` where the full result has `resourceId`, and a resource cannot refer to itself.
    let member = context
        .body
        .parent(expr)
        .and_then(|outer| context.body.named_access(outer));
    let is_full = call.name.text == "reference" && call.args.len() > 2;
    let target = read_resource(&context, call)?;
    // An id may name something that is there although the declaration is not deployed. Its symbol then fails.
    let id = *call.args.first()?;
    let is_computed = owner(&context, id, &["id", "name"]).is_none();
    if is_computed
        && (target.body(db).condition().is_some() || may_be_hidden(db, target, context.decl))
    {
        return None;
    }
    let is_readable = |name: &str| {
        resource_of(db, target)
            .as_ref()
            .is_ok_and(|it| it.body.property(db, name).is_some())
    };
    (target != context.decl && (!is_full || member.is_some_and(|(_, name)| is_readable(name))))
        .then(|| Fix::manual(USE_SYMBOL, [finding.place.replace(db, text)]))
}

/// What to write instead, with `...` for further arguments.
fn through_symbol(context: &Context<'_>, expr: ExprId) -> Option<String> {
    let call = read_by_id(context, expr)?;
    let symbol = read_resource(context, call)?.name(context.db);
    Some(match (&*call.name.text, call.args.len() > 2) {
        ("reference", false) => format!("{symbol}.properties"),
        ("reference", true) => symbol.to_string(),
        (function, false) => format!("{symbol}.{function}()"),
        (function, true) => format!("{symbol}.{function}(...)"),
    })
}

fn read_resource<'db>(context: &Context<'db>, call: &Call) -> Option<Decl<'db>> {
    let id = *call.args.first()?;
    let target = identified(context, id)?;
    let resource = resource_of(context.db, target).as_ref().ok()?;
    let is_own_version = |&version: &ExprId| {
        context
            .body
            .string(version)
            .is_some_and(|version| version.eq_ignore_ascii_case(&resource.version))
            || owner(context, version, &["apiVersion"]) == Some(target)
    };
    call.args
        .get(1)
        .is_none_or(is_own_version)
        .then_some(target)
}

/// The `r` of `r.property`.
fn owner<'db>(context: &Context<'db>, expr: ExprId, properties: &[&str]) -> Option<Decl<'db>> {
    let (base, name) = context.body.named_access(expr)?;
    let is_named =
        properties.contains(&name.as_str()) && matches!(context.body[base], Expr::Name(_));
    context
        .bindings
        .value(base)
        .filter(|target| is_named && target.kind(context.db) == DeclKind::Resource)
}

/// The resource that `id` is certain to name, if `id` is written in place and a bare symbol can stand for it.
fn identified<'db>(context: &Context<'db>, id: ExprId) -> Option<Decl<'db>> {
    let db = context.db;
    let by_symbol = owner(context, id, &["id", "name"]);
    if by_symbol.is_none() {
        context.builtin_call(id, "resourceId")?;
    }
    let resource = target(db, context.decl.expr_ref(id))?.declared?;
    let is_plain = resource.parent(db).is_none() && !resource.header(db).is_loop;
    (is_plain || by_symbol.is_some()).then_some(resource)
}
