//! Code that still checks after an extraction, but would mean something else in or beside a nested deployment.

use rowan::TextRange;
use rustc_hash::FxHashSet;

use tricep_analysis::db::Db;
use tricep_analysis::deployment::{possible_targets, target};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, Expr, declarations};
use tricep_analysis::infer::{TargetSyntax, infer};
use tricep_analysis::resolve::{ExprRef, bindings, link};

/// A sentence that says why the declarations in `moved` cannot go into a module.
pub(super) fn obstacle(db: &dyn Db, file: File, moved: TextRange) -> Option<String> {
    for &decl in declarations(db, file) {
        let name = decl.name(db);
        if is_moved(db, decl, moved) {
            if decl.kind(db) == DeclKind::Module && decl.body(db).field("name").is_none() {
                return Some(format!(
                    "`{name}` has no `name`, so its deployment is named after the one around it, and would get another \
                     name. Give it a `name` first."
                ));
            }
            if asks_for_deployment(db, decl) {
                return Some(format!(
                    "`{name}` uses `deployment()`, which is another deployment inside a module. Read it in a variable \
                     first."
                ));
            }
        }
        for (expr, _) in decl.body(db).exprs.iter() {
            if let Some(function) = parted_read(db, decl.expr_ref(expr), moved) {
                return Some(format!(
                    "The call of `{function}` in `{name}` relies on its target being in the same template. Read the \
                     target through its symbol first."
                ));
            }
        }
    }
    None
}

fn is_moved<'db>(db: &'db dyn Db, decl: Decl<'db>, moved: TextRange) -> bool {
    moved.contains_range(decl.source(db).whole)
}

/// Whether `decl` calls `deployment()`, itself or through what it imports. The variables of its own file do not count:
/// they stay behind, and their values are passed in.
fn asks_for_deployment<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let (mut pending, mut seen) = (vec![decl], FxHashSet::default());
    while let Some(next) = pending.pop() {
        if !seen.insert(next) {
            continue;
        }
        if next.kind(db).is_imported() {
            let Some(source) = link(db, next).file() else {
                continue;
            };
            if source.kind(db) == FileKind::Json {
                if source.text(db).contains("deployment()") {
                    return true;
                }
                continue;
            }
            // `import *` names nothing, and takes every export.
            let wanted = next.header(db).target.as_ref();
            pending.extend(declarations(db, source).iter().filter(|it| {
                it.header(db).is_exported && wanted.is_none_or(|name| name == it.name(db))
            }));
            continue;
        }
        let mut exprs = next.body(db).exprs.iter();
        if exprs.any(|(expr, _)| infer(db, next).builtin(expr) == Some("deployment")) {
            return true;
        }
        let used = bindings(db, next).values().map(|(_, target)| target);
        pending.extend(used.filter(|&it| next != decl || it.kind(db).is_imported()));
    }
    false
}

/// The function's name, if `at` is a `reference()` or a `list*()` that would no longer find its target or wait for it.
///
/// Azure waits for a target in the same template, and takes its API version from there. Any other it reads at once.
fn parted_read<'db>(db: &'db dyn Db, at: ExprRef<'db>, moved: TextRange) -> Option<&'db str> {
    let Expr::Call(call) = at.node(db) else {
        return None;
    };
    let function = infer(db, at.decl).builtin(at.expr)?;
    if !matches!(function, "reference" | "list*") {
        return None;
    }
    let id = at.with_expr(*call.args.first()?);
    let is_call_moved = is_moved(db, at.decl, moved);
    let is_parted = |resource: Decl<'db>| is_moved(db, resource, moved) != is_call_moved;
    let certain = target(db, id);
    let is_broken = match certain.map(|it| (it.declared, it.syntax)) {
        // Symbols are names only in some templates, and the new one may not be such a template.
        Some((Some(resource), TargetSyntax::Symbol)) => is_call_moved || is_parted(resource),
        Some((Some(resource), _)) if call.args.len() == 1 => is_parted(resource),
        // Without a version it needs a target in its template, and there is no telling on which side that is.
        _ if call.args.len() == 1 => true,
        // The id is passed in, which makes the whole module wait for the target.
        Some((_, TargetSyntax::Member(_))) if is_call_moved => false,
        _ => possible_targets(db, id)
            .into_iter()
            .any(|it| is_parted(it) && !it.header(db).is_existing),
    };
    is_broken.then_some(call.name.text.as_str())
}
