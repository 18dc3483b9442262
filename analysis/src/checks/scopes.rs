//! Whether a resource or module can live where its `scope` says, and be deployed there from this
//! file.
//!
//! `deployment::scope` works out the scope. A module's must match the `targetScope` of its file. A
//! resource's must be one that its type supports and, unless the resource is `existing`, one that
//! this file can deploy to without a module.

use tricep_codes::{self as codes, Code};

use super::Context;
use super::parents::reject_resource_parameter;
use crate::catalog::Scopes;
use crate::db::Db;
use crate::deployment::{Scope, ScopeError, ancestors, declared_scope, parent, scope};
use crate::hir::{Anchor, Decl, DeclKind, ExprId};
use crate::interface::linked_interface;
use crate::resolve::{TargetScope, target_scope};
use crate::types::{Kind, Resource, Ty};

/// What messages call each scope that a type can support.
const PLACES: [(Scopes, &str); 5] = [
    (Scopes::TENANT, "the tenant"),
    (Scopes::MANAGEMENT_GROUP, "a management group"),
    (Scopes::SUBSCRIPTION, "a subscription"),
    (Scopes::RESOURCE_GROUP, "a resource group"),
    (Scopes::EXTENSION, "another resource"),
];

pub(super) fn check(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    let resource = context.azure_resource();
    if resource.is_none() && context.kind != DeclKind::Module {
        return;
    }
    let Some(object) = context.body.object() else {
        return;
    };
    // A child has its parent's scope. If it writes one too, `parents` reports that.
    let is_child = parent(db, decl).is_some();
    let value = context.body.field("scope").filter(|_| !is_child);
    let at = value.map_or(Anchor::Name, Anchor::Expr);
    check_uncertain(context, at);
    if value.is_some_and(|value| context.inference.ty(value) == Ty::Error) {
        return;
    }

    let resolved = if is_child {
        Ok(scope(db, decl).clone())
    } else {
        declared_scope(db, decl)
    };
    let resolved = match resolved {
        Ok(resolved) => resolved,
        Err(error) => {
            if let Some(value) = value {
                report_invalid(context, error, value);
            }
            return;
        }
    };
    if let Scope::Extension(holder) = &resolved
        && holder.target.header(db).is_broken
    {
        return;
    }
    let Some(resource) = resource else {
        check_module(context, &resolved, at);
        return;
    };
    let has_invalid_parent = !is_child && context.body.property(object, "parent").is_some();
    if !has_invalid_parent {
        check_resource(context, resource, &resolved, at);
    }
}

/// Reports a `value` of `scope` that gives no scope.
fn report_invalid(context: &mut Context<'_>, error: ScopeError, value: ExprId) {
    let is_module = context.azure_resource().is_none();
    match error {
        ScopeError::Module => {
            let code = if is_module {
                codes::INVALID_MODULE_SCOPE
            } else {
                codes::INVALID_RESOURCE_SCOPE
            };
            let message = "A module is not a scope. Name a resource, or call a function such as `resourceGroup(...)`.";
            context.report(code, value, message);
        }
        ScopeError::Unnamed if is_module => {
            let code = unsupported_scope_code(target_scope(context.db, context.file));
            let message = "This group has no `name`, so it cannot be a scope yet.";
            context.report(code, value, message);
        }
        ScopeError::Unnamed => {}
        ScopeError::Unresolved => report_unresolved(context, value),
    }
}

/// Warns of a computed scope that may turn out wrong. The official compiler accepts these, so they
/// cannot be errors.
fn check_uncertain(context: &mut Context<'_>, at: Anchor) {
    let (db, decl) = (context.db, context.decl);
    if let Ok(Scope::Computed {
        is_uncertain: true, ..
    }) = declared_scope(db, decl)
    {
        let message = "A value that is not a call such as `resourceGroup(...)` may take the place of this scope, \
                       for example through a spread. Pick the ids instead, as in `resourceGroup(groupName)`.";
        context.report(codes::UNCERTAIN_SCOPE, at, message);
        return;
    }
    let mut outermost = scope(db, decl);
    while let Scope::Extension(holder) = outermost {
        outermost = scope(db, holder.target);
    }
    let is_written = context.kind == DeclKind::Resource && !decl.header(db).is_existing;
    let own = target_scope(db, context.file);
    if is_written && matches!(outermost, Scope::Computed { level, .. } if *level == own) {
        let message = "This may be outside the scope of this file, where only a module can deploy.";
        context.report(codes::UNCERTAIN_SCOPE, at, message);
    }
}

fn report_unresolved(context: &mut Context<'_>, value: ExprId) {
    let db = context.db;
    let is_scope = |member: Ty<'_>| match member.kind(db) {
        Kind::Object(object) => object.scope.is_some(),
        kind => matches!(kind, Kind::Resource(_) | Kind::Module(_)),
    };
    // Any other value has the wrong type, which has been reported.
    if !reject_resource_parameter(context, value)
        && context
            .inference
            .ty(value)
            .members(db)
            .into_iter()
            .any(is_scope)
    {
        let message = "A scope must be one resource or one call. Move the choice into the arguments, \
                       as in `resourceGroup(isShared ? 'shared' : 'own')`.";
        context.report(codes::SCOPE_NOT_RESOLVABLE, value, message);
    }
}

fn check_module(context: &mut Context<'_>, scope: &Scope<'_>, at: Anchor) {
    let own = target_scope(context.db, context.file);
    let Some(wanted) = linked_interface(context.db, context.decl).map(|interface| interface.scope)
    else {
        return;
    };
    if scope.level(own) != Some(wanted) {
        let message = match wanted {
            TargetScope::Local => {
                "This module runs locally, so it needs a local file and no `scope`.".into()
            }
            _ => format!(
                "This module deploys to {}, not to {}. Give it `scope: {}(...)`.",
                describe(as_flag(Some(wanted))),
                describe(as_flag(scope.level(own))),
                wanted.name()
            ),
        };
        context.report(codes::INVALID_MODULE_SCOPE, at, message);
        return;
    }
    if wanted == TargetScope::ManagementGroup
        && matches!(own, TargetScope::Subscription | TargetScope::ResourceGroup)
    {
        let message =
            "A management group can be reached only from a file that targets one, or the tenant.";
        context.report(unsupported_scope_code(own), at, message);
    }
}

/// The code for a scope that a module cannot have in a file that targets `own`.
fn unsupported_scope_code(own: TargetScope) -> Code {
    match own {
        TargetScope::Tenant | TargetScope::Local => codes::UNSUPPORTED_SCOPE_IN_TENANT,
        TargetScope::ManagementGroup => codes::UNSUPPORTED_SCOPE_IN_MANAGEMENT_GROUP,
        TargetScope::Subscription => codes::UNSUPPORTED_SCOPE_IN_SUBSCRIPTION,
        TargetScope::ResourceGroup => codes::UNSUPPORTED_SCOPE_IN_RESOURCE_GROUP,
    }
}

fn check_resource<'db>(
    context: &mut Context<'db>,
    resource: &Resource<'db>,
    scope: &Scope<'db>,
    at: Anchor,
) {
    let (db, decl, name) = (context.db, context.decl, &resource.name);
    let own = target_scope(db, context.file);
    let root = ancestors(db, decl).last().map(|it| it.target);
    let is_deployed = !decl.header(db).is_existing;
    let (readable, writable) = match resource.catalog {
        Some(known) => (known.readable_scopes(), known.writable_scopes()),
        None => (Scopes::ALL, Scopes::ALL),
    };
    let requested = as_flag(scope.level(own));
    let supported = readable | writable;

    if is_deployed && writable.is_empty() {
        let message = format!("`{name}` can be read but not deployed. Add `existing`.");
        context.report(codes::READ_ONLY_RESOURCE_TYPE, Anchor::Name, message);
    }
    if !supported.intersects(requested) && root.is_none() {
        let (supported, requested) = (describe(supported), describe(requested));
        let message = format!("`{name}` belongs to {supported}, not to {requested}.");
        context.report(codes::INVALID_RESOURCE_SCOPE, at, message);
    } else if is_deployed && !is_reachable(db, scope, own) {
        report_outside_file_scope(context, root, at);
    } else if is_deployed && readable.intersects(requested) && !writable.intersects(requested) {
        let requested = describe(requested);
        let message = format!("In {requested}, `{name}` can be read but not deployed.");
        context.report(codes::READ_ONLY_RESOURCE_SCOPE, at, message);
    }
}

/// `root` is the topmost ancestor of a child resource, which sets the scope for it.
fn report_outside_file_scope<'db>(context: &mut Context<'db>, root: Option<Decl<'db>>, at: Anchor) {
    let db = context.db;
    let advice = "Only a module can deploy there.";
    let Some(root) = root else {
        let message = format!("This is outside the scope of this file. {advice}");
        context.report(codes::RESOURCE_OUTSIDE_FILE_SCOPE, at, message);
        return;
    };
    let name = root.name(db);
    let message = format!("`{name}` lies outside the scope of this file. {advice}");
    let scope = root.body(db).field("scope");
    let place = root.at(scope.map_or(Anchor::Name, Anchor::Expr));
    let finding = context.report(codes::PARENT_OUTSIDE_FILE_SCOPE, at, message);
    finding.point_to(place, "The scope is set here.");
}

/// Whether a file that targets `own` can deploy to `target` without a module.
fn is_reachable<'db>(db: &'db dyn Db, target: &Scope<'db>, own: TargetScope) -> bool {
    match target {
        Scope::Inherited | Scope::Tenant => true,
        Scope::Extension(holder) => is_reachable(db, scope(db, holder.target), own),
        Scope::Computed { level, .. } => *level == own,
        _ => target.level(own) == Some(own) && target.operands().next().is_none(),
    }
}

/// Whether a file with this target scope can deploy the type without naming another scope.
pub fn is_deployable_at(resource: crate::catalog::ResourceType, level: TargetScope) -> bool {
    resource.writable_scopes().contains(as_flag(Some(level)))
}

fn as_flag(level: Option<TargetScope>) -> Scopes {
    match level {
        Some(TargetScope::Tenant | TargetScope::Local) => Scopes::TENANT,
        Some(TargetScope::ManagementGroup) => Scopes::MANAGEMENT_GROUP,
        Some(TargetScope::Subscription) => Scopes::SUBSCRIPTION,
        Some(TargetScope::ResourceGroup) => Scopes::RESOURCE_GROUP,
        None => Scopes::EXTENSION,
    }
}

fn describe(scopes: Scopes) -> String {
    PLACES
        .iter()
        .filter(|(flag, _)| scopes.intersects(*flag))
        .map(|(_, name)| *name)
        .collect::<Vec<_>>()
        .join(" or ")
}
