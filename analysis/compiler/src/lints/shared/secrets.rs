//! The secrets that the official rules see: those that an expression names itself. They overlook what
//! `tricep_analysis::secrets` follows further, and `secret-reaches-output` reports that.

use rustc_hash::FxHashSet;

use super::contains_ignoring_case;
use crate::lints::Context;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::is_inside_nameof;
use tricep_analysis::edit::{Fix, decorator_name, insert_decorator};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Call, Decl, DeclKind, Expr, ExprId, Name, declarations};
use tricep_analysis::infer::infer;
use tricep_analysis::secrets::{self, Secret};
use tricep_analysis::types::{Kind, Ty, declared_type};

pub(in crate::lints) fn is_named_like_password(context: &Context<'_>) -> bool {
    contains_ignoring_case(context.decl.name(context.db), "password")
}

/// Each place with a phrase for it, which names the secret and never holds its value.
pub(in crate::lints) fn named_secrets(
    context: &Context<'_>,
    root: ExprId,
) -> Vec<(ExprId, String)> {
    let secret = |expr: ExprId| match &context.body[expr] {
        Expr::Name(name) => Some((
            secure_read(context, expr)?,
            format!("a secure value from `{name}`"),
        )),
        Expr::Local(local) => Some((
            secure_read(context, expr)?,
            format!("a secure value from `{}`", context.body[*local].name.text),
        )),
        // Official quirk: it overlooks a call on one resource of a loop, or after `!`.
        Expr::Call(Call {
            receiver: Some(it), ..
        }) if matches!(context.body[*it], Expr::Index { .. } | Expr::NonNull(_)) => None,
        _ => Some((
            expr,
            format!("the result of `{}`", list_function(context, expr)?),
        )),
    };
    context.body.descendants(root).filter_map(secret).collect()
}

/// The name of the function, if `expr` calls `listKeys` or one of its kin.
pub(in crate::lints) fn list_function<'db>(
    context: &Context<'db>,
    expr: ExprId,
) -> Option<&'db Name> {
    secrets::list_function(context.body, context.inference, expr)
}

/// The secrets that whoever sees `value` is certain to see, and would not see otherwise.
pub(in crate::lints) fn revealed_secrets<'db>(
    context: &Context<'db>,
    value: ExprId,
) -> impl Iterator<Item = &'db Secret<'db>> {
    let all = secrets::secrets_in(context.db, context.decl.expr_ref(value));
    all.iter()
        .filter(|it| it.is_revealed() && !is_in_a_name(context, it))
}

/// A phrase for `secret` that says where it comes from.
pub(in crate::lints) fn describe<'db>(context: &Context<'db>, secret: &Secret<'db>) -> String {
    let (what, origin) = (secret.kind.description(), secret.origin.decl);
    if origin == context.decl {
        return what.to_owned();
    }
    format!("{what}, through `{}`", origin.name(context.db))
}

/// Azure shows the names of resources and deployments to all, so nothing else can give more away.
fn is_in_a_name<'db>(context: &Context<'db>, secret: &Secret<'db>) -> bool {
    let db = context.db;
    // A name that uses one part of an object, or of the result of `list*`, says nothing about the other parts.
    let origin_type = infer(db, secret.origin.decl).ty(secret.origin.expr);
    if origin_type.non_null(db).base(db) != Some(Ty::String) {
        return false;
    }
    let is_same = |it: &Secret<'db>| it.origin == secret.origin && it.is_revealed();
    declarations(db, context.file())
        .iter()
        .filter(|decl| matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module))
        .filter_map(|decl| Some(decl.expr_ref(decl.body(db).field("name")?)))
        .any(|name| secrets::secrets_in(db, name).iter().any(is_same))
}

/// Whether the history hides the value of this output.
pub(in crate::lints) fn is_secure_output(context: &Context<'_>) -> bool {
    context.body.decorator("secure").is_some()
        || declared_type(context.db, context.decl).is_secure(context.db)
}

/// `mark_secure`, for an output of a type that can be secure.
pub(in crate::lints) fn mark_output_secure<'db>(
    db: &'db dyn Db,
    finding: &Finding<'db>,
) -> Option<Fix> {
    let output = finding.place.decl;
    let ty = declared_type(db, output).non_null(db);
    matches!(ty.kind(db), Kind::String(_) | Kind::Object(_)).then(|| mark_secure(db, output))
}

/// For the editor only, since it changes the module's interface.
pub(in crate::lints) fn mark_secure(db: &dyn Db, decl: Decl<'_>) -> Fix {
    let file = decl.file(db);
    let decorator = format!("@{}()", decorator_name(db, decl, "secure"));
    Fix::manual(
        "Add `@secure()`",
        [insert_decorator(
            db,
            file,
            decl.source(db).whole.start(),
            &decorator,
        )],
    )
}

/// Follows the accesses on a name, to the first that is secure or else to the last if that holds something secure.
fn secure_read(context: &Context<'_>, name: ExprId) -> Option<ExprId> {
    let (db, body) = (context.db, context.body);
    let kind = match context.ty(name).kind(db) {
        // Such as a lambda's variable that goes through a loop of modules.
        Kind::Module(_) => DeclKind::Module,
        // Official quirk: a tagged union loses its `@secure()`.
        Kind::Tagged(tagged) if tagged.secure => return None,
        _ => context.bindings.value(name)?.kind(db),
    };
    if is_inside_nameof(body, context.inference, name) {
        return None;
    }
    let outward = |&inner: &ExprId| {
        let is_access = |outer: ExprId| body.access(outer).is_some_and(|(base, _)| base == inner);
        body.parent(inner)
            .filter(|&outer| body[outer] == Expr::NonNull(inner) || is_access(outer))
    };
    let chain = std::iter::successors(Some(name), outward);
    let whole = chain.clone().last()?;
    let is_secure = chain.clone().any(|part| context.ty(part).is_secure(db));
    let holds_secrets = match kind {
        DeclKind::Param | DeclKind::Var | DeclKind::Module => {
            context.ty(whole).contains_secrets(db)
        }
        DeclKind::Resource => whole != name && has_sensitive_part(db, context.ty(whole)),
        _ => return None,
    };
    (is_secure || holds_secrets).then_some(whole)
}

/// Whether a part of a resource holds a readable property that Azure marks as sensitive.
fn has_sensitive_part<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        let ty = ty.resolved(db).hint_or_self(db).non_null(db);
        if !seen.insert(ty) {
            continue;
        }
        if let Ty::Catalog(declared, _) = ty {
            if declared.reaches_sensitive() {
                return true;
            }
        } else if let Some(object) = ty.as_object(db) {
            // What a file writes to a resource is merged with Azure's type, into objects of its own.
            let readable = object.properties().iter().filter(|it| !it.is_write_only());
            pending.extend(readable.map(|it| it.ty));
            pending.extend(object.rest.ty());
        }
    }
    false
}
