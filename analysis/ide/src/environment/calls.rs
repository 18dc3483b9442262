//! The deployments of one file in a plan, and the values that its source has in each.

use rustc_hash::FxHashMap;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId};
use tricep_analysis::resolve::bindings;
use tricep_analysis::types::literal_value;
use tricep_plan::{DeploymentId, Plan, Resource, Value};

/// One deployment of a file: the outermost, or one call of it as a module.
pub(super) struct Call<'a, 'db> {
    db: &'db dyn Db,
    plan: &'a Plan,
    pub(super) id: DeploymentId,
    resources: FxHashMap<Decl<'db>, Vec<&'a Resource>>,
    observed: FxHashMap<(Decl<'db>, ExprId), Observed<'a>>,
}

#[derive(Default)]
struct Observed<'a> {
    in_validation: Vec<&'a Value>,
    in_run: Vec<&'a Value>,
}

/// In the order of the plan. `only` saves the work for all other declarations.
pub(super) fn calls<'a, 'db>(
    db: &'db dyn Db,
    plan: &'a Plan,
    file: File,
    only: Option<Decl<'db>>,
) -> Vec<Call<'a, 'db>> {
    let all = (0..plan.deployments.len()).map(DeploymentId);
    let own = all.filter(|&id| plan[id].file == Some(file));
    own.map(|id| Call::new(db, plan, id, only)).collect()
}

impl<'a, 'db> Call<'a, 'db> {
    pub(super) fn new(
        db: &'db dyn Db,
        plan: &'a Plan,
        id: DeploymentId,
        only: Option<Decl<'db>>,
    ) -> Call<'a, 'db> {
        let deployment = &plan[id];
        let mut resources: FxHashMap<Decl<'db>, Vec<&Resource>> = FxHashMap::default();
        for &resource in &deployment.resources {
            let resource = &plan[resource];
            // A template may have a second, `existing` entry for a resource, only to read it.
            if let Some(decl) = resource.source.map(|it| it.decl(db))
                && resource.is_existing == decl.header(db).is_existing
            {
                resources.entry(decl).or_default().push(resource);
            }
        }
        let mut decls = FxHashMap::default();
        let mut observed: FxHashMap<(Decl<'db>, ExprId), Observed<'_>> = FxHashMap::default();
        for (position, (source, value)) in deployment.observed.iter().enumerate() {
            let mut whole = *source;
            let Some(expr) = whole.expr.take() else {
                continue;
            };
            let decl = *decls.entry(whole).or_insert_with(|| whole.decl(db));
            if only.is_some_and(|it| it != decl) {
                continue;
            }
            let entry = observed.entry((decl, expr)).or_default();
            if position < deployment.observed_in_validation {
                entry.in_validation.push(value);
            } else {
                entry.in_run.push(value);
            }
        }
        Call {
            db,
            plan,
            id,
            resources,
            observed,
        }
    }

    /// Such as `store > accounts[1]`. Empty for the outermost deployment.
    pub(super) fn path(&self) -> String {
        let call = self.plan[self.id].call;
        call.map_or(String::new(), |it| self.plan.symbols(it).join(" > "))
    }

    /// Whether the plan stopped early, so that a missing instance tells nothing.
    pub(super) fn is_cut_short(&self) -> bool {
        self.plan.is_cut_short
    }

    /// One for each item of its loop, also where the condition is false.
    pub(super) fn instances(&self, decl: Decl<'db>) -> &[&'a Resource] {
        self.resources.get(&decl).map_or(&[], Vec::as_slice)
    }

    /// The final names of those instances that may be deployed.
    pub(super) fn names(&self, decl: Decl<'db>) -> Vec<Value> {
        let instances = self.instances(decl).iter();
        let named = instances.filter(|it| it.is_active() && it.extension.is_none());
        named.map(|it| it.name.clone()).collect()
    }

    /// The value of a parameter, a variable or an output.
    pub(super) fn binding(&self, decl: Decl<'db>) -> Option<Value> {
        let deployment = &self.plan[self.id];
        let section = match decl.kind(self.db) {
            DeclKind::Param | DeclKind::ParamValue => &deployment.parameters,
            DeclKind::Var => &deployment.variables,
            DeclKind::Output => &deployment.outputs,
            _ => return None,
        };
        let name = decl.name(self.db);
        let found = section.iter().find(|it| it.name == *name)?;
        Some(found.value.clone())
    }

    /// Each value that `expr` had, with repeats. None at all if it was never computed.
    pub(super) fn values(&self, decl: Decl<'db>, expr: ExprId) -> Vec<Value> {
        let body = decl.body(self.db);
        if let Some(observed) = self.observed.get(&(decl, expr)) {
            // The run computes again what the validation could not know before the deployment's reads.
            let is_final = |value: &&&Value| observed.in_run.is_empty() || value.is_known();
            let early = observed.in_validation.iter().filter(is_final);
            let all = early.chain(&observed.in_run);
            return all.map(|&it| it.clone()).collect();
        }
        // The plan records only calls and accesses.
        match body[expr] {
            Expr::Name(_) => {
                let target = bindings(self.db, decl).value(expr);
                Vec::from_iter(target.and_then(|it| self.binding(it)))
            }
            Expr::NonNull(operand) => self.values(decl, operand),
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => {
                let choices = self.values(decl, condition);
                if !choices.iter().all(Value::is_known) {
                    return Vec::new();
                }
                let mut values = Vec::new();
                for (choice, branch) in [(true, then), (false, otherwise)] {
                    if choices.contains(&Value::Bool(choice)) {
                        let of_branch = self.values(decl, branch);
                        if of_branch.is_empty() {
                            return Vec::new();
                        }
                        values.extend(of_branch);
                    }
                }
                values
            }
            _ => Vec::from_iter(literal_value(body, expr).map(|it| Value::from(&it))),
        }
    }
}
