//! Applies a resource's write policy, and lowers `@onlyIfNotExists(condition)`.
//!
//! Resource Manager has an `onlyIfNotExists` option, but would ignore a condition given to it and
//! always skip. So the resource is emitted twice, as *twins* with one id and opposite conditions.
//! `r::kept` has the option and is active while the condition holds, and `r` is written as usual
//! otherwise. A read picks the active twin, and a dependant waits for both.

use super::{DeclContext, Lowering};
use crate::arm::{Expression, Resource, call};
use crate::deployment::{ONLY_IF_NOT_EXISTS, WritePolicy, uses_apply_deployment, write_policy};
use crate::hir::{Decl, ExprId, Name};
use crate::resolve::symbols;

/// The suffix of the symbol of the twin that may be skipped: `r::kept`.
const KEPT: &str = "kept";

const UNUSED_NAME: &str = "tricep-unused-{0}";

impl<'db> Lowering<'db> {
    /// What stands in the template for `resource`, which was lowered as if undecorated.
    pub(super) fn apply_write_policy(
        &mut self,
        context: &DeclContext<'db>,
        resource: Resource,
    ) -> Vec<Resource> {
        match write_policy(self.db, context.decl) {
            WritePolicy::IfMissing { condition: None } => vec![skippable(resource)],
            WritePolicy::IfMissing {
                condition: Some(condition),
            } => {
                let (condition, symbol) = (
                    self.expression(context, condition),
                    self.generated_symbol(context.decl, KEPT),
                );
                twins(resource, symbol, condition).into()
            }
            WritePolicy::IfModified { .. } if uses_apply_deployment(self.db, context.decl) => {
                self.request_if_modified(context);
                vec![resource]
            }
            WritePolicy::IfModified { .. } | WritePolicy::Always => vec![resource],
        }
    }

    /// `read` of the address of `target`, or of whichever of its twins is active.
    pub(super) fn read_active_twin(
        &mut self,
        target: &DeclContext<'db>,
        read: impl Fn(Expression) -> Expression,
    ) -> Expression {
        let own = read(self.address(target));
        let Some(condition) = self.twin_condition(target) else {
            return own;
        };
        let kept = self.item_address(target, &self.generated_symbol(target.decl, KEPT));
        call("if", [self.expression(target, condition), read(kept), own])
    }

    /// The condition of `@onlyIfNotExists(condition)`, if `target` is emitted as twins.
    pub(super) fn twin_condition(&self, target: &DeclContext<'db>) -> Option<ExprId> {
        if self.is_for_plan() {
            return None;
        }
        match write_policy(self.db, target.decl) {
            WritePolicy::IfMissing { condition } => condition,
            WritePolicy::IfModified { .. } | WritePolicy::Always => None,
        }
    }

    /// What else a dependant of `target` must wait for.
    pub(super) fn extra_dependency(&mut self, target: &DeclContext<'db>) -> Option<Expression> {
        self.twin_condition(target)?;
        Some(self.item_address(target, &self.generated_symbol(target.decl, KEPT)))
    }

    /// The symbol `decl::role` for a generated resource, with underscores added until no nested
    /// resource has it.
    pub(super) fn generated_symbol(&self, decl: Decl<'db>, role: &str) -> Name {
        let children = symbols(self.db, self.file).children(decl);
        let mut name = role.to_owned();
        while children
            .iter()
            .any(|child| child.name(self.db).eq_ignore_ascii_case(&name))
        {
            name.push('_');
        }
        format!("{}::{name}", self.symbol_name(decl)).into()
    }
}

/// The twin called `symbol`, which is active and may be skipped while `skip` holds, and then the
/// ordinary one.
pub(super) fn twins(resource: Resource, symbol: Name, skip: Expression) -> [Resource; 2] {
    let mut kept = skippable(Resource {
        symbol,
        ..resource.clone()
    });
    let mut written = resource;
    restrict(&mut kept, skip.clone());
    restrict(&mut written, call("not", [skip]));
    rename_while_inactive(&mut kept);
    rename_while_inactive(&mut written);
    [kept, written]
}

/// Adds `condition` to the resource's own.
pub(super) fn restrict(resource: &mut Resource, condition: Expression) {
    resource.condition = Some(match resource.condition.take() {
        Some(own) => call("and", [own, condition]),
        None => condition,
    });
}

/// Gives the resource a name of its own while its condition is false. Resource Manager rejects a
/// template in which two such resources share an id, as soon as a dependency touches either.
pub(super) fn rename_while_inactive(resource: &mut Resource) {
    let (Some(condition), Some(name)) = (&resource.condition, resource.identity.get("name")) else {
        return;
    };
    let is_renamed = name.any(&|it| {
        it.as_str()
            .is_some_and(|text| text.starts_with(UNUSED_NAME))
    });
    if is_renamed {
        return;
    }
    // The author's name may not be computable then, so it takes no part.
    let mut pattern = String::from(UNUSED_NAME);
    let mut values = vec![call("uniqueString", [(&resource.symbol).into()])];
    if resource.copy_loop.is_some() {
        pattern.push_str("-{1}");
        values.push(call("copyIndex", []));
    }
    let type_name = resource.identity.get("type").and_then(Expression::as_str);
    let levels = type_name.unwrap_or_default().matches('/').count();
    pattern.push_str(&"/unused".repeat(levels.saturating_sub(1)));
    values.insert(0, pattern.as_str().into());
    let name = call(
        "if",
        [condition.clone(), name.clone(), call("format", values)],
    );
    resource.identity.set("name", name);
}

fn skippable(mut resource: Resource) -> Resource {
    resource.options.push(ONLY_IF_NOT_EXISTS, Vec::new());
    resource
}
