//! Finding resources and their types from the strings that name them.

use rustc_hash::FxHashMap;

use crate::lints::Context;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Call, Decl, DeclKind, Expr, ExprId, declarations};
use tricep_analysis::infer::{ReferenceTarget, TargetSyntax};
use tricep_analysis::types::resource_of;

/// The resources of this type that are not loops, in the file that is being checked.
pub(in crate::lints) fn single_resources<'db>(
    context: &Context<'db>,
    type_name: &str,
) -> &'db [Decl<'db>] {
    by_type(context.db, context.file())
        .get(&*type_name.to_ascii_lowercase())
        .map_or(&[], Vec::as_slice)
}

/// `expr` as a call of `reference` or of a `list*` function, not on a resource.
pub(in crate::lints) fn read_by_id<'db>(context: &Context<'db>, expr: ExprId) -> Option<&'db Call> {
    let Expr::Call(call) = &context.body[expr] else {
        return None;
    };
    matches!(context.inference.builtin(expr), Some("reference" | "list*")).then_some(call)
}

/// The resource type in `id`, which is a call of `resourceId` or starts with the type, directly or through variables.
pub(in crate::lints) fn type_in_id<'db>(context: &Context<'db>, id: ExprId) -> Option<&'db str> {
    let db = context.db;
    let id = context.decl.expr_ref(id).resolve_value(db);
    let spelling = match ReferenceTarget::named_by(db, id).map(|it| it.syntax) {
        Some(TargetSyntax::Computed(call, position)) => {
            // Official quirk: the rules do not look into `subscriptionResourceId` and its kin.
            let written = call
                .builtin_call(db)
                .filter(|it| it.name.text == "resourceId")?;
            call.with_expr(written.args[position]).resolve_value(db)
        }
        _ => id,
    };
    let text = spelling.decl.body(db).string(spelling.expr)?;
    is_type_name(text).then_some(text.as_str())
}

/// `text` and each shorter type that it starts with, since a name may follow the type.
pub(in crate::lints) fn possible_types(text: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(text), |text| {
        Some(text.rsplit_once('/')?.0).filter(|rest| rest.contains('/'))
    })
}

fn is_type_name(text: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    text.split_once('/').is_some_and(|(provider, types)| {
        provider
            .split_once('.')
            .is_some_and(|(vendor, service)| is_word(vendor) && is_word(service))
            && types.split('/').all(is_word)
    })
}

#[salsa::tracked]
fn by_type<'db>(db: &'db dyn Db, file: File) -> FxHashMap<Box<str>, Vec<Decl<'db>>> {
    let mut by_type: FxHashMap<Box<str>, Vec<Decl<'db>>> = FxHashMap::default();
    for &decl in declarations(db, file) {
        if decl.kind(db) == DeclKind::Resource
            && decl.parent(db).is_none()
            && !decl.header(db).is_loop
            && let Ok(resource) = resource_of(db, decl)
        {
            by_type
                .entry(resource.name.to_ascii_lowercase().as_str().into())
                .or_default()
                .push(decl);
        }
    }
    by_type
}
