//! A dependency that is already implied.

use rustc_hash::FxHashSet;

use crate::lints::shared::reported_expr;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{RuntimeCause, is_inside_nameof, runtime_reads};
use tricep_analysis::edit::{Fix, delete_item};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Body, Decl, DeclKind, Expr, ExprId};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::bindings;

pub(super) static LINT: Lint = Lint {
    code: "no-unnecessary-dependson",
    documentation: "
An entry of `dependsOn` that the declaration already waits for, because it refers to it, is its child, or refers to
something that does.

The fix removes the entry. Where the wait would then pass through another resource, it is offered only in the editor.",
    bad: "
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
}

resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = {
  parent: zone
  name: 'www'
  dependsOn: [zone]
}",
    good: "
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
}

resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = {
  parent: zone
  name: 'www'
}",
    check: Check::Declaration(&[DeclKind::Resource, DeclKind::Module], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let db = context.db;
    for (entry, target) in redundant(db, context.decl, |_| true) {
        context.report(
            entry,
            format!(
                "This already waits for `{}`. Remove the entry.",
                target.name(db)
            ),
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (decl, entry) = (finding.place.decl, reported_expr(finding)?);
    let (list, entries) = depends_on(decl.body(db))?;
    let is_alone = entries.len() == 1 && !decl.at(list).has_comment(db);
    let range = if is_alone {
        decl.at(list).property_range(db)?
    } else {
        finding.place.outer_range(db)
    };
    let is_safe = safely_removed(db, decl).contains(&entry);
    let title = if is_safe {
        "Remove the entry"
    } else {
        "Remove the entry, and wait only through other resources"
    };
    Some(Fix {
        title: title.into(),
        edits: vec![delete_item(db, decl.file(db), range)],
        is_safe,
    })
}

/// Azure drops a resource whose condition is false from the order, together with what that would wait for.
#[salsa::tracked]
fn safely_removed<'db>(db: &'db dyn Db, decl: Decl<'db>) -> FxHashSet<ExprId> {
    redundant(db, decl, |between| between.kind(db) == DeclKind::Var)
        .into_iter()
        .map(|(entry, _)| entry)
        .collect()
}

/// The entries that repeat an earlier one, or name what is `implied`.
fn redundant<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    through: impl Fn(Decl<'db>) -> bool,
) -> Vec<(ExprId, Decl<'db>)> {
    let Some((_, entries)) = depends_on(decl.body(db)) else {
        return Vec::new();
    };
    let (bindings, mut implied) = (bindings(db, decl), implied(db, decl, through));
    let is_redundant = |&(_, target): &(ExprId, Decl<'db>)| {
        matches!(target.kind(db), DeclKind::Resource | DeclKind::Module)
            && !target.header(db).is_loop
            && !implied.insert(target)
    };
    entries
        .iter()
        .filter_map(|&entry| Some((entry, bindings.value(entry)?)))
        .filter(is_redundant)
        .collect()
}

fn depends_on(body: &Body) -> Option<(ExprId, &[ExprId])> {
    let list = body.field("dependsOn")?;
    let Expr::Array(entries) = &body[list] else {
        return None;
    };
    Some((list, entries))
}

/// What `decl` waits for without any `dependsOn`, directly and `through` these declarations.
fn implied<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    through: impl Fn(Decl<'db>) -> bool,
) -> FxHashSet<Decl<'db>> {
    let (mut reached, mut pending) = (FxHashSet::default(), vec![decl]);
    while let Some(next) = pending.pop() {
        pending.extend(
            uses(db, next)
                .iter()
                .filter(|&&target| reached.insert(target) && through(target)),
        );
    }
    // Naming an `existing` resource waits for nothing, but reading its properties does.
    let is_read = |target: Decl<'db>| {
        let mut reads = runtime_reads(db, decl).iter();
        reads.any(|read| read.cause == RuntimeCause::Property(target))
    };
    reached.retain(|&target| !target.header(db).is_existing || is_read(target));
    reached
}

/// The variables, resources and modules that a declaration refers to outside its `dependsOn`, or is nested in.
#[salsa::tracked(returns(deref))]
fn uses<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Decl<'db>> {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let list = body
        .field("dependsOn")
        .filter(|_| decl.kind(db) != DeclKind::Var);
    let is_use = |&(expr, target): &(ExprId, Decl<'db>)| {
        matches!(
            target.kind(db),
            DeclKind::Var | DeclKind::Resource | DeclKind::Module
        ) && !body
            .parent(expr)
            .is_some_and(|outer| matches!(body[outer], Expr::Child { .. }))
            && !body.is_within(expr, list)
            && !is_inside_nameof(body, inference, expr)
    };
    bindings(db, decl)
        .values()
        .filter(is_use)
        .map(|(_, target)| target)
        .chain(decl.parent(db))
        .collect()
}
