//! One name for two things that cannot share it. The planner finds the rest: one id twice in a template.

use tricep_analysis::arm::eval::{Value, are_equal};

use super::ids::{Id, grouped};
use super::names::{is_globally_unique, own_name};
use super::order::{Order, compare_neighbours};
use super::{DUPLICATE_RESOURCE, Finding};
use crate::dependencies::key;
use crate::{Plan, Resource, ResourceId, Subject};

const ROLE_ASSIGNMENT: &str = "Microsoft.Authorization/roleAssignments";

pub(super) fn check(plan: &Plan, order: &Order<'_>, findings: &mut Vec<Finding>) {
    let all = (0..plan.resources.len()).map(ResourceId);
    let calls = all.filter(|&id| plan[id].is_module() && plan[id].is_written());
    for group in grouped(calls, |id| Some(key(&plan[id].id))).values() {
        findings.extend(compare_neighbours(group, |first, second| {
            concurrent_deployments(plan, order, first, second)
        }));
    }

    let unique_name = |id: ResourceId| {
        let resource = &plan[id];
        let namespace = if resource.type_name.eq_ignore_ascii_case(ROLE_ASSIGNMENT) {
            resource.scope.subscription().map(key)
        } else if is_globally_unique(&resource.type_name) {
            None
        } else {
            return None;
        };
        let type_name = resource.type_name.to_ascii_lowercase();
        Some((type_name, namespace, key(&own_name(resource))))
    };
    for group in grouped(plan.written(), unique_name).values() {
        findings.extend(compare_neighbours(group, |first, second| {
            shared_name(plan, order, first, second)
        }));
    }
}

fn concurrent_deployments(
    plan: &Plan,
    order: &Order<'_>,
    first: ResourceId,
    second: ResourceId,
) -> Option<Finding> {
    let is_found_by_planner = plan[first].deployment == plan[second].deployment
        && plan[first].is_certain()
        && plan[second].is_certain();
    // A deployment that does nothing, such as one for telemetry, is over at once and has nothing to mix up.
    let does_something = plan[second]
        .nested
        .is_some_and(|nested| !plan[nested].resources.is_empty() || plan[nested].file.is_some());
    if is_found_by_planner || !does_something {
        return None;
    }
    let (earlier, later) = order.concurrent(first, second)?;
    // Everything inside two calls that have one name is a repeat of that mistake.
    if later != second && key(&plan[earlier].id) == key(&plan[later].id) {
        return None;
    }
    let message = format!(
        "`{}` and `{}` run at the same time, and each starts a deployment named {} in the same scope. \
         One may fail, or get the outputs of the other. Give each its own name, or leave `name` out.",
        plan[earlier].label(),
        plan[later].label(),
        plan[second].name.quoted(),
    );
    let mut finding = Finding::new(DUPLICATE_RESOURCE, plan, Subject::Name(second), message);
    finding.causes |= plan[earlier].causes | plan[later].causes;
    Some(finding.with_other(plan, first, "This has the same name."))
}

fn shared_name(
    plan: &Plan,
    order: &Order<'_>,
    first: ResourceId,
    second: ResourceId,
) -> Option<Finding> {
    let (earlier, later) = (&plan[first], &plan[second]);
    let are_apart = Id::of(&earlier.id).differs_from(&Id::of(&later.id));
    let message = if later.type_name.eq_ignore_ascii_case(ROLE_ASSIGNMENT) {
        let difference = grant_difference(earlier, later).or(are_apart.then_some("scopes"))?;
        format!(
            "Two role assignments with different {difference} have the same name, and Azure refuses the second. \
             Make the name a `guid` of the scope, the principal and the role."
        )
    } else if are_apart {
        format!(
            "Two resources in different places are both named {}, \
             but the name of a `{}` must be unique in all of Azure.",
            own_name(later).quoted(),
            later.type_name
        )
    } else {
        return None;
    };
    if !order.are_deployed_together(&[first], second) {
        return None;
    }
    let mut finding = Finding::new(DUPLICATE_RESOURCE, plan, Subject::Name(second), message);
    let (earlier, later) = order.side_by_side(first, second)?;
    finding.causes |= plan[earlier].causes | plan[later].causes;
    Some(finding.with_other(plan, first, "This has the same name."))
}

fn grant_difference(first: &Resource, second: &Resource) -> Option<&'static str> {
    let both = |name: &str| {
        let property = |it: &Resource| it.body.member("properties")?.member(name).cloned();
        property(first).zip(property(second))
    };
    if both("principalId").is_some_and(|(a, b)| are_different_principals(&a, &b)) {
        return Some("principals");
    }
    // The id of one role can start in several ways.
    let role = |id: &Value| id.with_case(false).segments().pop();
    let (first, second) = both("roleDefinitionId")?;
    let (first, second) = (role(&first)?, role(&second)?);
    (first.is_known() && second.is_known() && first != second).then_some("roles")
}

fn are_different_principals(first: &Value, second: &Value) -> bool {
    if let (Some(first), Some(second)) = (identity_owner(first), identity_owner(second)) {
        return Id::of(&first).differs_from(&Id::of(&second));
    }
    are_equal(&first.with_case(false), &second.with_case(false)) == Some(false)
}

/// The id of the resource whose own managed identity this is the `principalId` of.
fn identity_owner(principal: &Value) -> Option<Value> {
    let mut path = Vec::new();
    let mut base = principal;
    while let Some((inner, member)) = base.as_unknown()?.as_access() {
        path.push(member.as_str()?);
        base = inner;
    }
    let ("reference", [id, ..]) = base.as_unknown()?.as_call()? else {
        return None;
    };
    let is_own = matches!(
        path[..],
        ["principalId"] | ["principalId", "properties" | "identity"]
    );
    is_own.then(|| id.clone())
}
