//! The fixes of races. They change only the order of a deployment, and never what it deploys.

use rustc_hash::FxHashSet;
use tricep_analysis::arm::SourceRef;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{
    Fix, append, decorator_name, insert_decorator, is_in_loop, nested_name, outermost,
};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Decl, DeclKind, Expr, declarations_of};
use tricep_analysis::resolve::{bindings, reachable};
use tricep_plan::{FixHint, Plan};

use super::report_behind;

/// A `FixHint` in terms of declarations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) enum Reordering<'db> {
    OneAtATime(Decl<'db>),
    DependOn {
        waiter: Decl<'db>,
        awaited: Decl<'db>,
    },
}

impl<'db> Reordering<'db> {
    /// `None` inside a JSON template.
    pub(super) fn of(db: &'db dyn Db, plan: &Plan, fix_hint: FixHint) -> Option<Reordering<'db>> {
        let decl = |id: tricep_plan::ResourceId| Some(plan[id].source?.decl(db));
        Some(match fix_hint {
            FixHint::OneAtATime(item) => Reordering::OneAtATime(decl(item)?),
            FixHint::DependOn { waiter, awaited } => Reordering::DependOn {
                waiter: decl(waiter)?,
                awaited: decl(awaited)?,
            },
            FixHint::DelayRead { read, awaited } => {
                let awaited = decl(awaited)?;
                let waiter =
                    existing_resource(db, read).filter(|it| it.file(db) == awaited.file(db))?;
                Reordering::DependOn { waiter, awaited }
            }
        })
    }
}

/// The `existing` resource that an expression reads, if it names only one.
fn existing_resource<'db>(db: &'db dyn Db, read: SourceRef) -> Option<Decl<'db>> {
    let reader = read.decl(db);
    let body = reader.body(db);
    let mut named = bindings(db, reader)
        .values()
        .filter(|&(expr, target)| body.is_within(expr, read.expr) && target.header(db).is_existing);
    match (named.next(), named.next()) {
        (Some((_, only)), None) => Some(only),
        _ => None,
    }
}

pub(in crate::lints) fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    match report_behind(db, finding)?.reordering? {
        Reordering::OneAtATime(repeated) => one_at_a_time(db, repeated),
        Reordering::DependOn { waiter, awaited } => depend_on(db, waiter, awaited),
    }
}

fn one_at_a_time<'db>(db: &'db dyn Db, repeated: Decl<'db>) -> Option<Fix> {
    // A resource nested in a loop repeats with it, and takes no decorator for that.
    if !repeated.header(db).is_loop {
        return None;
    }
    let edit = match repeated.body(db).decorator("batchSize") {
        Some((_, call)) => repeated.at(*call.args.first()?).replace(db, "1"),
        None => {
            let decorator = format!("@{}(1)", decorator_name(db, repeated, "batchSize"));
            let start = repeated.source(db).full.start();
            insert_decorator(db, repeated.file(db), start, &decorator)
        }
    };
    let title = format!("Put `@batchSize(1)` on `{}`", repeated.name(db));
    Some(Fix::safe(title, [edit]))
}

fn depend_on<'db>(db: &'db dyn Db, waiter: Decl<'db>, awaited: Decl<'db>) -> Option<Fix> {
    let (body, file) = (waiter.body(db), waiter.file(db));
    let first_name = outermost(db, awaited).name(db);
    let is_hidden = body.locals.values().any(|it| it.name.text == *first_name);
    if is_hidden || is_in_loop(db, awaited) || refers_to(db, awaited, waiter) {
        return None;
    }
    let entry = nested_name(db, awaited);
    let (list, item) = match body.field("dependsOn") {
        Some(list) if matches!(body[list], Expr::Array(_)) => (list, entry.clone()),
        Some(_) => return None,
        None => (body.object()?, format!("dependsOn: [{entry}]")),
    };
    let edit = append(db, file, &waiter.at(list).node(db), |_| vec![item]);
    Some(Fix {
        title: format!("Make `{}` depend on `{entry}`", waiter.name(db)),
        edits: vec![edit],
        is_safe: !may_become_duplicate(db, waiter),
    })
}

/// A `dependsOn` on an `existing` resource makes the template name all such resources, and then no two may be the same.
fn may_become_duplicate<'db>(db: &'db dyn Db, waiter: Decl<'db>) -> bool {
    if !waiter.header(db).is_existing {
        return false;
    }
    let mut written_types = Vec::new();
    let mut existing_types = FxHashSet::default();
    for resource in declarations_of(db, waiter.file(db), DeclKind::Resource) {
        let (body, header) = (resource.body(db), resource.header(db));
        let Some(Expr::Str(text)) = body.target.map(|it| &body[it]) else {
            continue;
        };
        // A nested resource gives only the last part of its type.
        let type_name = text.split('@').next().unwrap_or_default();
        let last = type_name
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        if !header.is_existing {
            written_types.push(last);
        } else if header.is_loop || !existing_types.insert(last) {
            return true;
        }
    }
    written_types.iter().any(|it| existing_types.contains(it))
}

/// Directly or through other declarations, so that waiting for `user` would close a cycle.
fn refers_to<'db>(db: &'db dyn Db, user: Decl<'db>, used: Decl<'db>) -> bool {
    let next = |decl: Decl<'db>| {
        let named = bindings(db, decl).values().map(|(_, target)| target);
        named.chain(decl.parent(db))
    };
    reachable(std::iter::once(user), next).contains(&used)
}
