//! Names within one declaration: those that are reserved or have no value, and keys and local variables that repeat.

use tricep_codes::{self as codes, Code};

use super::{Context, clashes};
use crate::db::Db;
use crate::deployment::is_inside_nameof;
use crate::files::FileKind;
use crate::finding::Severity;
use crate::hir::{Anchor, Decl, DeclKind, Expr, TypeExpr, TypeMember};
use crate::types::{Kind, Namespace, Provider, extensions};

pub(super) fn check(context: &mut Context<'_>) {
    check_reserved_names(context);
    check_bare_namespaces(context);
    check_duplicate_keys(context);
    for ty in context.body.types.values() {
        if let TypeExpr::Object(members) = ty {
            check_object_type(context, members);
        }
    }
    check_duplicate_locals(context);
}

fn check_duplicate_keys(context: &mut Context<'_>) {
    if context.is_untyped() {
        return;
    }
    let body = context.body;
    for (object, _) in body.exprs.iter() {
        if body.entries(object).len() < 2 {
            continue;
        }
        let keys = body
            .properties(object)
            .map(|(name, key, _)| (name, (name, key)));
        for ((name, key), _) in clashes(keys) {
            let message = format!("This object sets `{name}` more than once. Keep one.");
            context.report(codes::DUPLICATE_PROPERTY, key, message);
        }
    }
}

/// Two variables of one loop, lambda or function, as in `(a, a) => a`.
fn check_duplicate_locals(context: &mut Context<'_>) {
    let locals = context.body.locals.values();
    let named = locals.filter(|local| !local.name.text.is_empty());
    let by_binder = named.map(|local| ((local.binder, &local.name.text), &local.name));
    for (name, _) in clashes(by_binder) {
        let message = format!("Two variables here are called `{}`. Rename one.", name.text);
        context.report(codes::DUPLICATE_NAME, name.span, message);
    }
}

fn check_reserved_names(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    let name = decl.name(db);
    let own =
        (decl.is_symbol(db) && context.kind != DeclKind::Extension).then_some((name, Anchor::Name));
    let locals = context
        .body
        .locals
        .values()
        .map(|local| (&local.name.text, local.name.span.into()));
    for (name, at) in locals.chain(own) {
        // One with an alias is a symbol like any other, which makes this a plain duplicate.
        let mut unaliased = extensions(db, context.file)
            .iter()
            .filter(|it| it.decl.is_none_or(|it| !it.is_symbol(db)));
        if unaliased.any(|extension| extension.name == *name && extension.provider.is_ok()) {
            context.report(
                codes::RESERVED_NAME,
                at,
                format!("`{name}` is the name of a namespace. Choose another."),
            );
        }
    }
    let is_own_alias =
        context.kind == DeclKind::Extension && name == "sys" && declares_sys(context);
    if let Some((code, message)) = reserved_name(db, decl, name).filter(|_| !is_own_alias) {
        context.report(code, Anchor::Name, message);
    }
}

/// Why `decl` cannot be called `name`, whatever else its file declares.
pub fn reserved_name<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    name: &str,
) -> Option<(Code, &'static str)> {
    let is_in_template = || decl.file(db).kind(db) == FileKind::Bicep;
    Some(match decl.kind(db) {
        _ if name == "this" && decl.is_symbol(db) && is_in_template() => (
            codes::RESERVED_NAME,
            "`this` stands for the resource that it is written in. Choose another name.",
        ),
        DeclKind::Extension if name == "sys" => (
            codes::RESERVED_NAME,
            "`sys` is the name of the built-in functions. Choose another alias.",
        ),
        DeclKind::Var if name == "copy" && is_in_template() => (
            codes::VARIABLE_NAMED_COPY,
            "Templates keep their loops under the name `copy`, so a variable cannot have it.",
        ),
        DeclKind::Metadata if name.starts_with('_') => (
            codes::RESERVED_METADATA_NAME,
            "Names that start with `_` are kept for the compiler's own metadata.",
        ),
        DeclKind::Type if name == "resource" => (
            codes::RESERVED_TYPE_NAME,
            "`resource` already has a meaning in types. Choose another.",
        ),
        _ => return None,
    })
}

/// Reports a namespace such as `sys` that is used as a value. Inference rejects that wherever it
/// expects a certain type, so this is left out once the declaration has an error.
fn check_bare_namespaces(context: &mut Context<'_>) {
    let (db, body, inference) = (context.db, context.body, context.inference);
    if inference
        .findings
        .iter()
        .any(|it| it.severity == Severity::Error)
    {
        return;
    }
    for (expr, node) in body.exprs.iter() {
        if let Expr::Name(name) = node
            && let Kind::Namespace(Namespace::Sys | Namespace::Az | Namespace::Extension(_)) =
                inference.ty(expr).kind(db)
            && !is_inside_nameof(body, inference, expr)
        {
            let step = context
                .steps_out(expr)
                .find(|&(_, outer)| !matches!(body[outer], Expr::NonNull(_)));
            let is_picked_from = step.is_some_and(|(inner, outer)| match &body[outer] {
                Expr::Call(call) => call.receiver == Some(inner),
                _ => body.access(outer).is_some_and(|(base, _)| base == inner),
            });
            if !is_picked_from {
                let message =
                    format!("`{name}` is a namespace, and has no value. Call a function in it.");
                context.report(codes::NAMESPACE_AS_VALUE, expr, message);
            }
        }
    }
}

fn check_object_type(context: &mut Context<'_>, members: &[TypeMember]) {
    let named = |is_computed: bool| {
        members
            .iter()
            .filter(move |it| it.has_computed_name == is_computed)
            .filter_map(|it| it.name.as_ref())
    };
    for name in named(true) {
        context.report(
            codes::COMPUTED_TYPE_PROPERTY,
            name.span,
            "A type cannot compute a property's name. For any name, write `*`.",
        );
    }
    for (name, other) in clashes(named(false).map(|name| (name.text.to_ascii_lowercase(), name))) {
        if name.text != other.text {
            let message = format!(
                "Templates ignore case, so `{}` and `{}` would be one property.",
                name.text, other.text
            );
            context.report(codes::NAMES_DIFFER_ONLY_IN_CASE, name.span, message);
        } else if name.span > other.span {
            context.report(
                codes::DUPLICATE_PROPERTY,
                name.span,
                format!("This type already has `{}`. Keep one.", name.text),
            );
        }
    }
    for (ty, _) in clashes(
        members
            .iter()
            .filter(|member| member.name.is_none())
            .map(|member| ((), member.ty)),
    ) {
        context.report(
            codes::DUPLICATE_ADDITIONAL_PROPERTIES,
            ty,
            "An object type can have only one `*` entry.",
        );
    }
}

/// Whether the file says `extension sys`, which frees the name if it comes with an alias.
fn declares_sys(context: &Context<'_>) -> bool {
    extensions(context.db, context.file)
        .iter()
        .any(|it| it.decl.is_some() && it.provider == Ok(Provider::Sys))
}
