//! A resource id that is put together by hand.

use rustc_hash::FxHashSet;

use crate::lints::shared::contains_ignoring_case;
use crate::lints::shared::resources::possible_types;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{DeclKind, Expr, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "use-resource-id-functions",
    documentation: "
A string put together by hand in a resource's property whose name ends in `id`.

A mistake in it shows only during the deployment. Use the `.id` of a resource, a parameter, or `resourceId` and its kin.
Properties that are known to hold other kinds of id, such as `principalId`, are left alone.",
    bad: "
param site string

resource hook 'Microsoft.Web/sites@2024-04-01' = {
  name: site
  location: resourceGroup().location
  properties: { serverFarmId: '${resourceGroup().id}/providers/Microsoft.Web/serverfarms/plan' }
}",
    good: "
param site string

resource hook 'Microsoft.Web/sites@2024-04-01' = {
  name: site
  location: resourceGroup().location
  properties: { serverFarmId: resourceId('Microsoft.Web/serverfarms', 'plan') }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::OFF
};

const ID_FUNCTIONS: &[&str] = &[
    "extensionResourceId",
    "guid",
    "managementGroupResourceId",
    "reference",
    "resourceId",
    "roleDefinitions",
    "subscription",
    "subscriptionResourceId",
    "tenantResourceId",
];

/// Properties that hold some other kind of id.
const OTHER_IDS: &[&str] = &[
    "appId",
    "clientId",
    "connectorId",
    "dataTypeId",
    "defaultMenuItemId",
    "groupId",
    "keyId",
    "keyVaultId",
    "keyVaultSecretId",
    "menuId",
    "metricId",
    "nodeAgentSkuId",
    "objectId",
    "policyDefinitionReferenceId",
    "principalId",
    "ruleId",
    "schemaId",
    "servicePrincipalClientId",
    "sid",
    "startingDeviceId",
    "storageAccountSubscriptionId",
    "subscriptionId",
    "syntheticMonitorId",
    "targetProtectionContainerId",
    "targetWorkerSizeId",
    "tenantId",
    "timeZoneId",
    "uid",
    "uniqueFindingId",
    "vlanId",
    "workerSizeId",
];

/// Objects whose ids, at any depth, are of some other kind.
const OTHER_OBJECTS: &[&str] = &["detector", "tags"];

/// Types whose bodies have ids of their own, with all their children.
const OTHER_TYPES: &[&str] = &[
    "Microsoft.ApiManagement/service/backends",
    "Microsoft.ApiManagement/service/subscriptions",
    "Microsoft.Insights/webtests",
    "Microsoft.Logic/workflows",
    "Microsoft.Portal/dashboards",
    "Microsoft.Web/sites/config",
];

fn check(context: &mut Context<'_>) {
    let (body, Some(resource), Some(root)) = (
        context.body,
        context.resource(),
        context.body.field("properties"),
    ) else {
        return;
    };
    let is_other = |name: &str| {
        OTHER_TYPES
            .iter()
            .any(|other| other.eq_ignore_ascii_case(name))
    };
    if possible_types(&resource.name).any(is_other) {
        return;
    }
    let is_database = contains_ignoring_case(&resource.name, "Microsoft.DocumentDB/");
    let mut skipped: FxHashSet<ExprId> = FxHashSet::default();
    let properties: Vec<_> = body
        .descendants(root)
        .flat_map(|object| body.properties(object))
        .collect();
    for &(name, _, value) in &properties {
        if OTHER_OBJECTS.contains(&name.as_str()) || (is_database && name == "resource") {
            skipped.extend(body.descendants(value));
        }
    }
    for (name, key, value) in properties {
        let is_other_id = skipped.contains(&value) || (is_database && name == "id");
        if holds_resource_id(name) && !is_other_id && is_made_by_hand(context, value) {
            context.report(
                key,
                format!(
                    "If `{name}` is a resource id, use a resource's `.id` or `resourceId(...)`."
                ),
            );
        }
    }
}

fn holds_resource_id(name: &str) -> bool {
    name.as_bytes()
        .last_chunk::<2>()
        .is_some_and(|end| end.eq_ignore_ascii_case(b"id"))
        && !["guid", "Guid", "GUID", "uuid", "Uuid", "UUID"]
            .iter()
            .any(|end| name.ends_with(end))
        && !OTHER_IDS
            .iter()
            .any(|other| other.eq_ignore_ascii_case(name))
}

fn is_made_by_hand(context: &Context<'_>, value: ExprId) -> bool {
    let source = context.decl.expr_ref(value).resolve_value(context.db);
    let holder = Context::new(context.db, source.decl);
    let (db, body) = (holder.db, holder.body);
    let is_deployed = |part: ExprId| {
        holder
            .bindings
            .value(part)
            .is_some_and(|it| matches!(it.kind(db), DeclKind::Resource | DeclKind::Module))
    };
    let accessed = |&part: &ExprId| body.access(part).map(|(base, _)| body.unasserted(base));
    let root = std::iter::successors(Some(source.expr), accessed)
        .last()
        .unwrap_or(source.expr);
    let is_suspect = match &body[root] {
        Expr::Str(text) => text.contains('/'),
        Expr::Call(call) => !ID_FUNCTIONS.contains(&&*call.name.text),
        Expr::Name(_) | Expr::Local(_) | Expr::Ternary { .. } => false,
        _ => true,
    };
    is_suspect && context.is_string(value) && !body.descendants(source.expr).any(is_deployed)
}
