//! The resources and modules that an environment does not deploy, and why.

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{BinaryOp, Decl, DeclKind, Expr, ExprId, declarations};
use tricep_analysis::resolve::link;
use tricep_plan::{DeploymentId, Plan, Value};

use super::Planned;
use super::calls::{Call, calls};
use super::reach::reached;
use crate::markdown::{code, shortened};

const CONDITION_LENGTH: usize = 100;

pub struct Skipped<'db> {
    pub decl: Decl<'db>,
    /// A clause such as ``"`isPublic` is false"``. It reads well both as Markdown and as plain text.
    pub reason: String,
    /// The reason is not its own: nothing calls the file.
    pub is_with_file: bool,
}

/// The declarations of `file` that no call of it deploys.
pub fn skipped<'db>(db: &'db dyn Db, planned: &Planned, file: File) -> Vec<Skipped<'db>> {
    let plan = &planned.plan;
    let calls = calls(db, plan, file, None);
    let of_file = calls.is_empty().then(|| why_not_called(db, plan, file));
    let mut all = Vec::new();
    for &decl in declarations(db, file) {
        let reason = match &of_file {
            _ if !is_deployable(db, decl) => None,
            Some(reason) => reason.clone(),
            None => why_skipped(db, &calls, decl),
        };
        all.extend(reason.map(|reason| Skipped {
            decl,
            reason,
            is_with_file: of_file.is_some(),
        }));
    }
    all
}

fn is_deployable<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module) && !decl.header(db).is_existing
}

/// `None` if any of `calls` may deploy it.
pub(super) fn why_skipped<'db>(
    db: &'db dyn Db,
    calls: &[Call<'_, 'db>],
    decl: Decl<'db>,
) -> Option<String> {
    if calls.iter().any(Call::is_cut_short) {
        return None;
    }
    let mut instances = calls.iter().flat_map(|call| call.instances(decl));
    if !is_deployable(db, decl) || instances.clone().any(|it| it.is_active()) {
        return None;
    }
    if instances.next().is_none() {
        let looped = decl.outwards(db).find(|it| it.header(db).is_loop)?;
        let body = looped.body(db);
        let Expr::For { iterable, .. } = body[body.value?] else {
            return None;
        };
        return Some(format!("{} is empty", quoted(db, looped, iterable)));
    }
    // A nested resource also has the conditions of those around it.
    let conditions = decl.outwards(db);
    let mut conditions = conditions.filter_map(|it| Some((it, it.body(db).condition()?)));
    let (owner, condition) = conditions
        .clone()
        .find_map(|(owner, it)| Some((owner, false_part(db, calls, owner, it)?)))
        .or_else(|| conditions.next())?;
    Some(format!("{} is false", quoted(db, owner, condition)))
}

/// The smallest operand of `&&` that is false wherever it is computed.
fn false_part<'db>(
    db: &'db dyn Db,
    calls: &[Call<'_, 'db>],
    decl: Decl<'db>,
    condition: ExprId,
) -> Option<ExprId> {
    if let Expr::Binary { op, left, right } = decl.body(db)[condition]
        && op == BinaryOp::And
    {
        let mut operands = [left, right].into_iter();
        if let Some(part) = operands.find_map(|it| false_part(db, calls, decl, it)) {
            return Some(part);
        }
    }
    let values = calls.iter().flat_map(|call| call.values(decl, condition));
    let values: Vec<Value> = values.collect();
    let is_false = !values.is_empty() && values.iter().all(|it| *it == Value::Bool(false));
    is_false.then_some(condition)
}

/// Names a skipped module that would have led to `file`.
pub(super) fn why_not_called(db: &dyn Db, plan: &Plan, file: File) -> Option<String> {
    if !plan.gaps.is_empty() || plan.is_cut_short {
        return None;
    }
    for id in (0..plan.deployments.len()).map(DeploymentId) {
        let Some(caller) = plan[id].file.filter(|&it| reached(db, it).contains(&file)) else {
            continue;
        };
        let call = [Call::new(db, plan, id, None)];
        for &module in declarations(db, caller) {
            if module.kind(db) == DeclKind::Module
                && let Some(target) = link(db, module).file()
                && reached(db, target).contains(&file)
                && let Some(reason) = why_skipped(db, &call, module)
            {
                let name = caller.name(db);
                let (symbol, name) = (code(module.name(db)), code(&name));
                return Some(format!("{reason} for the module {symbol} in {name}"));
            }
        }
    }
    None
}

fn quoted<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> String {
    let lines = decl.expr_ref(expr).text(db).lines().map(str::trim);
    let text = lines.collect::<Vec<&str>>().join(" ");
    code(&shortened(&text, CONDITION_LENGTH))
}
