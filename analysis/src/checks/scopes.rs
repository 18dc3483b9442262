//! Whether a resource or module can live where its `scope` says, and be deployed there from this file.

use tricep_codes::{self as codes, Code};

use super::Context;
use super::parents::is_parameter;
use crate::catalog::Scopes;
use crate::db::Db;
use crate::deployment::{Scope, ScopeFault, ancestors, parent, scope, written_scope};
use crate::hir::{Anchor, DeclKind, ExprId};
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
    let Some(object) = context
        .body
        .object()
        .filter(|_| resource.is_some() || context.kind == DeclKind::Module)
    else {
        return;
    };
    let is_child = parent(db, decl).is_some();
    let value = context.body.field("scope").filter(|_| !is_child);
    let at = value.map_or(Anchor::Name, Anchor::Expr);
    uncertain(context, at);
    match (
        if is_child {
            Ok(scope(db, decl).clone())
        } else {
            written_scope(db, decl)
        },
        resource,
    ) {
        _ if value.is_some_and(|value| context.inference.ty(value) == Ty::Error) => {}
        (Ok(_), Some(_)) if !is_child && context.body.property(object, "parent").is_some() => {}
        (Ok(Scope::Extension(holder)), _) if holder.target.header(db).is_broken => {}
        (Ok(scope), Some(resource)) => of_resource(context, resource, &scope, at),
        (Ok(scope), None) => of_module(context, &scope, at),
        (Err(ScopeFault::Module), _) => {
            let message = "A module is not a scope. Name a resource, or call a function such as `resourceGroup(...)`.";
            context.report(
                if resource.is_some() {
                    codes::INVALID_RESOURCE_SCOPE
                } else {
                    codes::INVALID_MODULE_SCOPE
                },
                at,
                message,
            );
        }
        (Err(ScopeFault::Unnamed), Some(_)) => {}
        (Err(ScopeFault::Unnamed), None) => {
            let code = unsupported(target_scope(db, context.file));
            context.report(
                code,
                at,
                "This group has no `name`, so it cannot be a scope yet.",
            );
        }
        (Err(ScopeFault::Unresolved), _) => value
            .into_iter()
            .for_each(|value| unresolved(context, value)),
    }
}

/// The official compiler accepts these scopes, so they are only warnings.
fn uncertain(context: &mut Context<'_>, at: Anchor) {
    let (db, decl) = (context.db, context.decl);
    if let Ok(Scope::Computed {
        is_uncertain: true, ..
    }) = written_scope(db, decl)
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

fn unresolved(context: &mut Context<'_>, value: ExprId) {
    let db = context.db;
    let is_scope = |member: Ty<'_>| match member.kind(db) {
        Kind::Object(object) => object.scope.is_some(),
        kind => matches!(kind, Kind::Resource(_) | Kind::Module(_)),
    };
    // Any other value has the wrong type, which has been reported.
    if !is_parameter(context, value)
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

fn of_module(context: &mut Context<'_>, scope: &Scope<'_>, at: Anchor) {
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
                places(flag(Some(wanted))),
                places(flag(scope.level(own))),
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
        context.report(unsupported(own), at, message);
    }
}

/// The code for a scope that a module cannot have in a file that targets `own`.
fn unsupported(own: TargetScope) -> Code {
    match own {
        TargetScope::Tenant | TargetScope::Local => codes::UNSUPPORTED_SCOPE_IN_TENANT,
        TargetScope::ManagementGroup => codes::UNSUPPORTED_SCOPE_IN_MANAGEMENT_GROUP,
        TargetScope::Subscription => codes::UNSUPPORTED_SCOPE_IN_SUBSCRIPTION,
        TargetScope::ResourceGroup => codes::UNSUPPORTED_SCOPE_IN_RESOURCE_GROUP,
    }
}

fn of_resource<'db>(
    context: &mut Context<'db>,
    resource: &Resource<'db>,
    scope: &Scope<'db>,
    at: Anchor,
) {
    let (db, decl, name) = (context.db, context.decl, &resource.name);
    let own = target_scope(db, context.file);
    let (root, is_deployed) = (ancestors(db, decl).last(), !decl.header(db).is_existing);
    let (readable, writable) = resource.catalog.map_or((Scopes::ALL, Scopes::ALL), |it| {
        (it.readable_scopes(), it.writable_scopes())
    });
    let (requested, supported) = (flag(scope.level(own)), readable | writable);
    if is_deployed && writable.is_empty() {
        context.report(
            codes::READ_ONLY_RESOURCE_TYPE,
            Anchor::Name,
            format!("`{name}` can be read but not deployed. Add `existing`."),
        );
    }
    if !supported.intersects(requested) && root.is_none() {
        context.report(
            codes::INVALID_RESOURCE_SCOPE,
            at,
            format!(
                "`{name}` belongs to {}, not to {}.",
                places(supported),
                places(requested)
            ),
        );
    } else if is_deployed && !is_reachable(db, scope, own) {
        let advice = "Only a module can deploy there.";
        match root {
            None => {
                _ = context.report(
                    codes::RESOURCE_OUTSIDE_FILE_SCOPE,
                    at,
                    format!("This is outside the scope of this file. {advice}"),
                )
            }
            Some(root) => {
                let message = format!(
                    "`{}` lies outside the scope of this file. {advice}",
                    root.target.name(db)
                );
                let scope = root
                    .target
                    .body(db)
                    .field("scope")
                    .map_or(Anchor::Name, Anchor::Expr);
                context
                    .report(codes::PARENT_OUTSIDE_FILE_SCOPE, at, message)
                    .point_to(root.target.at(scope), "The scope is set here.");
            }
        }
    } else if is_deployed && readable.intersects(requested) && !writable.intersects(requested) {
        context.report(
            codes::READ_ONLY_RESOURCE_SCOPE,
            at,
            format!(
                "In {}, `{name}` can be read but not deployed.",
                places(requested)
            ),
        );
    }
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

fn flag(level: Option<TargetScope>) -> Scopes {
    match level {
        Some(TargetScope::Tenant | TargetScope::Local) => Scopes::TENANT,
        Some(TargetScope::ManagementGroup) => Scopes::MANAGEMENT_GROUP,
        Some(TargetScope::Subscription) => Scopes::SUBSCRIPTION,
        Some(TargetScope::ResourceGroup) => Scopes::RESOURCE_GROUP,
        None => Scopes::EXTENSION,
    }
}

fn places(scopes: Scopes) -> String {
    PLACES
        .iter()
        .filter(|(flag, _)| scopes.intersects(*flag))
        .map(|(_, name)| *name)
        .collect::<Vec<_>>()
        .join(" or ")
}
