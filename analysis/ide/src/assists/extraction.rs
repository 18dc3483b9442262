//! Whether an expression means the same once it is moved out of its declaration.
//!
//! The actions that extract or inline code share these tests. Moving an expression can go wrong in
//! three ways: it uses a name or a function that is tied to its place (`stands_alone`); its value
//! cannot be stored (`is_data`); or it is now evaluated in deployments that used to skip it, and
//! may fail there (`may_be_skipped`, `is_safe_to_evaluate`). `movable` finds the expression that
//! the user means.

use tricep_syntax::SyntaxKind;

use super::context::Context;
use tricep_analysis::builtins::loads_file;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{is_inlined, is_inside_nameof, runtime_reads};
use tricep_analysis::edit::{Names, camel_case, reindented};
use tricep_analysis::hir::{BinaryOp, Body, DeclKind, Entry, Expr, ExprId, Name};
use tricep_analysis::infer::{Callee, infer};
use tricep_analysis::resolve::{ExprRef, bindings};
use tricep_analysis::secrets::is_computed_from_secret;
use tricep_analysis::template::DEPLOYMENT_TYPE;
use tricep_analysis::types::{Flags, Kind, Ty, resource_of};
use tricep_compiler::diagnostics::Suppressions;

/// The properties of a resource or module that the compiler reads as they are written.
const STRUCTURAL: [&str; 4] = ["dependsOn", "scope", "parent", "extensionConfigs"];

/// Functions that succeed on any arguments of the right types.
const TOTAL_FUNCTIONS: [&str; 14] = [
    "concat",
    "deployment",
    "empty",
    "environment",
    "guid",
    "length",
    "resourceGroup",
    "string",
    "subscription",
    "take",
    "tenant",
    "toLower",
    "toUpper",
    "uniqueString",
];

/// The selected expression, or the one at the cursor, if a declaration of its own could hold it.
pub(super) fn movable<'db>(cx: &Context<'_, 'db>) -> Option<ExprRef<'db>> {
    let (db, decl) = (cx.db, cx.decl?);
    let at = decl.expr_ref(selected(cx)?);
    let (body, inference) = (decl.body(db), infer(db, decl));
    let is_in_value = matches!(
        decl.kind(db),
        DeclKind::Var
            | DeclKind::Resource
            | DeclKind::Module
            | DeclKind::Output
            | DeclKind::ParamValue
    ) && body.ancestors(at.expr).last() == body.value;
    let is_worth_it = !matches!(
        at.node(db),
        Expr::Missing
            | Expr::Null
            | Expr::Name(_)
            | Expr::Local(_)
            | Expr::Lambda { .. }
            | Expr::Spread(_)
            | Expr::If { .. }
    );
    let is_movable = is_in_value
        && is_worth_it
        && !is_structural(db, at)
        && !is_in_nested_template(db, at)
        && !is_inside_nameof(body, inference, at.expr)
        && is_data(db, inference.ty(at.expr))
        && stands_alone(db, at)
        && !continues_as_chain(db, at)
        && (reads_at_runtime(db, at)
            || (!is_computed_from_secret(db, at) && is_safe_to_evaluate(db, at)))
        && !is_under_directive(db, at);
    is_movable.then_some(at)
}

/// A free name for the value, from the properties and the declaration around it.
pub(super) fn name_for<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> String {
    let (body, own) = (at.decl.body(db), at.decl.name(db).as_str());
    let mut keys = body
        .ancestors(at.expr)
        .filter_map(|it| body.name_of(it))
        .map(Name::as_str);
    let (key, outer) = (
        keys.next(),
        keys.find(|it| !matches!(*it, "properties" | "params")),
    );
    let qualified = camel_case(&[outer.unwrap_or(own), key.unwrap_or("value")]);
    let plain = match key {
        Some("name" | "id" | "type" | "kind" | "value" | "properties") => qualified.clone(),
        _ => camel_case(&[key.unwrap_or(own)]),
    };
    Names::of(db, at.decl.file(db)).fresh(&[plain, qualified])
}

/// The text, for a declaration at the top level.
pub(super) fn outdented<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> String {
    reindented(db, at.decl.file(db), &at.place().node(db), "")
}

pub(super) fn reads_at_runtime<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let first = at
        .decl
        .body(db)
        .descendants(at.expr)
        .next()
        .unwrap_or(at.expr);
    runtime_reads(db, at.decl)
        .iter()
        .any(|read| (first..=at.expr).contains(&read.expr))
}

/// Whether evaluating it in every deployment adds no way to fail.
pub(super) fn is_safe_to_evaluate<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    !may_be_skipped(db, at) || cannot_fail(db, at)
}

/// Whether the deployment may never evaluate it. Variables and parameters are always evaluated.
pub(super) fn may_be_skipped<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let body = at.decl.body(db);
    let guards = |(inner, outer): (ExprId, ExprId)| match body[outer] {
        Expr::Ternary { condition, .. }
        | Expr::If { condition, .. }
        | Expr::For {
            iterable: condition,
            ..
        } => inner != condition,
        Expr::Binary {
            op: BinaryOp::And | BinaryOp::Or | BinaryOp::Coalesce,
            left,
            ..
        } => inner != left,
        Expr::Lambda { .. } => true,
        _ => false,
    };
    let mut enclosing = at.decl.outwards(db).skip(1);
    body.ancestors(at.expr)
        .zip(body.ancestors(at.expr).skip(1))
        .any(guards)
        || enclosing.any(|it| it.header(db).is_conditional)
        || at.decl.header(db).is_existing
        || is_inlined(db, at.decl)
}

/// Whether values of this type can be stored: they are not resources, modules, scopes or namespaces.
pub(super) fn is_data<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    let items = ty
        .non_null(db)
        .item(db)
        .map(|item| item.members(db))
        .unwrap_or_default();
    ty.members(db).into_iter().chain(items).all(|it| {
        !matches!(
            it.kind(db),
            Kind::Error
                | Kind::Resource(_)
                | Kind::Module(_)
                | Kind::Namespace(_)
                | Kind::Lambda { .. }
        )
    })
}

/// Whether it uses only names that the whole file can see, and no function that is tied to its place.
pub(super) fn stands_alone<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let (body, bindings, inference) = (at.decl.body(db), bindings(db, at.decl), infer(db, at.decl));
    body.descendants(at.expr).all(|inner| match &body[inner] {
        // What binds it lies around the use, so it is inside `at` if it comes no later in the arena.
        Expr::Local(local) => body[*local].binder.is_some_and(|binder| binder <= at.expr),
        Expr::Name(name) => match bindings.value(inner) {
            Some(target) => target.kind(db) != DeclKind::Resource || target.parent(db).is_none(),
            None => name == "az" || name == "sys",
        },
        Expr::Call(call) => call.name.text != "getSecret" && inference.ty(inner) != Ty::Error,
        _ => true,
    })
}

/// Whether it is the argument of a function that reads a file, which must be known while compiling.
pub(super) fn is_loaded<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let mut functions = at
        .decl
        .body(db)
        .ancestors(at.expr)
        .skip(1)
        .filter_map(|it| infer(db, at.decl).builtin(it));
    functions.any(loads_file)
}

fn selected(cx: &Context<'_, '_>) -> Option<ExprId> {
    let (db, decl) = (cx.db, cx.decl?);
    let (body, source) = (decl.body(db), decl.source(db));
    let key_value = |expr: ExprId| {
        body.entries(body.parent(expr)?)
            .iter()
            .find_map(|entry| match *entry {
                Entry::Property { key, value, .. } if key == expr => Some(value),
                _ => None,
            })
    };
    if !cx.range.is_empty() {
        let (inside, _) = source
            .exprs
            .iter()
            .rfind(|(_, range)| cx.range.contains_range(**range))?;
        let is_exact =
            source.range(inside) == cx.range || decl.at(inside).outer_range(db) == cx.range;
        return (is_exact && key_value(inside).is_none()).then_some(inside);
    }
    let innermost = source.expr_at(cx.range.start())?;
    key_value(innermost).or_else(|| {
        body.ancestors(innermost)
            .find(|&it| !is_continued(body, it))
    })
}

/// Whether `.name`, `[index]`, `::name`, `.call()` or `!` follows.
fn is_continued(body: &Body, expr: ExprId) -> bool {
    body.parent(expr).is_some_and(|outer| match &body[outer] {
        Expr::Member { base, .. }
        | Expr::Index { base, .. }
        | Expr::Child { base, .. }
        | Expr::NonNull(base) => *base == expr,
        Expr::Call(call) => call.receiver == Some(expr),
        _ => false,
    })
}

/// The rest of a chain is skipped after a `.?` that gives null, and a module's outputs are read in one piece.
fn continues_as_chain<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let body = at.decl.body(db);
    let mut links = std::iter::successors(body.access(body.unasserted(at.expr)), |(base, _)| {
        body.access(body.unasserted(*base))
    });
    is_continued(body, at.expr)
        && links.any(|(base, is_safe)| is_safe || !is_data(db, infer(db, at.decl).ty(base)))
}

fn is_structural<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let body = at.decl.body(db);
    let is_module = at.decl.kind(db) == DeclKind::Module;
    let Some(object) = body
        .object()
        .filter(|_| is_module || at.decl.kind(db) == DeclKind::Resource)
    else {
        return false;
    };
    let field = body
        .ancestors(at.expr)
        .find(|&it| body.parent(it) == Some(object));
    body.is_within(object, at.expr)
        || field.is_some_and(|value| match body.name_of(value).map(Name::as_str) {
            Some("params") => value == at.expr,
            Some("identity") => is_module,
            Some(key) => STRUCTURAL.contains(&key),
            None => true,
        })
}

/// Such a template may be evaluated on its own, where the names of this file mean nothing.
fn is_in_nested_template<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let body = at.decl.body(db);
    let is_deployment = || {
        resource_of(db, at.decl)
            .as_ref()
            .is_ok_and(|it| it.name.eq_ignore_ascii_case(DEPLOYMENT_TYPE))
    };
    at.decl.kind(db) == DeclKind::Resource
        && is_deployment()
        && body.ancestors(at.expr).any(|it| {
            body.name_of(it)
                .is_some_and(|key| key.eq_ignore_ascii_case("template"))
        })
}

pub(super) fn cannot_fail<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let (body, inference) = (at.decl.body(db), infer(db, at.decl));
    let is_certain =
        |it: ExprId| !inference.ty(it).is_nullable(db) && *inference.ty(it).kind(db) != Kind::Any;
    body.descendants(at.expr).all(|inner| match &body[inner] {
        Expr::Member { safe: true, .. } => true,
        Expr::Member { base, name, .. } => {
            let property = inference.ty(*base).property(db, &name.text);
            let is_scope = inference.ty(*base).as_object(db).is_some_and(|it| it.scope.is_some());
            is_certain(*base)
                && property.is_some_and(|it| is_scope || it.is_required(db) || it.flags.contains(Flags::READABLE_AT_DEPLOY_START))
        }
        Expr::Call(call) => {
            matches!(inference.callee(inner), Some(Callee::Builtin { name, .. }) if TOTAL_FUNCTIONS.contains(name))
                && call.args.iter().all(|&it| is_certain(it))
        }
        // The name of an `existing` resource is computed where it is used.
        Expr::Name(_) => bindings(db, at.decl).value(inner).is_none_or(|it| !it.header(db).is_existing),
        Expr::Binary { op: BinaryOp::Coalesce | BinaryOp::Equal | BinaryOp::NotEqual, .. } => true,
        Expr::Binary { op: BinaryOp::Divide | BinaryOp::Remainder, .. } => false,
        &Expr::Binary { left, right, .. } => is_certain(left) && is_certain(right),
        &(Expr::Unary { operand, .. }
        | Expr::Spread(operand)
        | Expr::Ternary { condition: operand, .. }
        | Expr::For { iterable: operand, .. }) => is_certain(operand),
        Expr::Index { .. } | Expr::NonNull(_) | Expr::Child { .. } => false,
        _ => true,
    })
}

/// What a directive suppresses would move away from it, or the directive from what it suppresses.
fn is_under_directive<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    Suppressions::of(db, at.decl.file(db))
        .above(at.place().range(db).start())
        .is_some()
        || (at.text(db).contains('#')
            && at
                .place()
                .node(db)
                .descendants_with_tokens()
                .any(|it| it.kind() == SyntaxKind::Directive))
}
