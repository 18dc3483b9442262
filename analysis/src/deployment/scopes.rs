//! Where a resource or module lives: its `scope` property, read into a [`Scope`].
//!
//! A template has no scope objects, only fields such as `subscriptionId` and `resourceGroup`. So
//! the value must be traced, at compile time, to a call such as `resourceGroup('shared')` or to a
//! resource, whose arguments or name fill those fields. Whether the scope is allowed is left to
//! `checks`.

use super::reference::resolve_with_types;
use super::runtime::is_azure_resource;
use super::{Reference, denoted, parent};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, ExprId};
use crate::infer::infer;
use crate::resolve::{ExprRef, Part, TargetScope, ValueSource, cycle_error, target_scope};
use crate::template::{MANAGEMENT_GROUP_TYPE, RESOURCE_GROUP_TYPE};
use crate::types::{Rest, Ty, resource_of};

/// Where a resource or module lives. An id that is `None` is that of the running deployment, as in
/// `resourceGroup()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Scope<'db> {
    /// No scope is written, so it is the file's own.
    Inherited,
    Tenant,
    ManagementGroup {
        name: Option<ExprRef<'db>>,
    },
    Subscription {
        id: Option<ExprRef<'db>>,
    },
    ResourceGroup {
        /// The id, or the value of a `Computed` subscription that holds the group.
        subscription: Option<ExprRef<'db>>,
        name: Option<ExprRef<'db>>,
    },
    /// Attached to another resource.
    Extension(Reference<'db>),
    /// One of several scopes of one kind, which `value` picks when the deployment starts.
    Computed {
        level: TargetScope,
        value: ExprRef<'db>,
        /// Whether any of them may lie in another subscription.
        names_subscription: bool,
        /// Whether it may be something else than a call such as `resourceGroup(...)`, say from a spread parameter.
        is_uncertain: bool,
    },
}

/// Why the value of `scope` gives no [`Scope`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScopeError {
    /// The value is a module.
    Module,
    /// The value is a resource group or a management group that lacks its `name`.
    Unnamed,
    /// It is not one call or one resource, as with a ternary or a value of the wrong type.
    Unresolved,
}

/// A child has the scope of its topmost ancestor. A scope with an error counts as inherited.
#[salsa::tracked]
pub fn scope<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Scope<'db> {
    match parent(db, decl) {
        Some(parent) => scope(db, parent.target).through(db, parent),
        None => declared_scope(db, decl).unwrap_or(Scope::Inherited),
    }
}

/// What the declaration's own `scope` property says, whatever its parent.
pub(crate) fn declared_scope<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
) -> Result<Scope<'db>, ScopeError> {
    if decl.kind(db) != DeclKind::Module && !is_azure_resource(db, decl) {
        return Ok(Scope::Inherited);
    }
    let Some(value) = decl.body(db).field("scope") else {
        return Ok(Scope::Inherited);
    };
    if cycle_error(db, decl).is_some() {
        return Err(ScopeError::Unresolved);
    }
    let Some(holder) = denoted(db, decl, value) else {
        let source = resolve_with_types(db, decl.expr_ref(value));
        return called_scope(db, source)
            .or_else(|| computed_scope(db, decl, value))
            .ok_or(ScopeError::Unresolved);
    };
    if holder.target.header(db).is_loop && holder.index.is_none() {
        return Err(ScopeError::Unresolved);
    }
    if holder.target.kind(db) == DeclKind::Module {
        return Err(ScopeError::Module);
    }
    scope_inside(db, holder)
}

impl<'db> Scope<'db> {
    /// The kind of scope, in a file that targets `own`. `None` for an extension.
    pub fn level(&self, own: TargetScope) -> Option<TargetScope> {
        match self {
            Scope::Inherited => Some(own),
            Scope::Tenant => Some(TargetScope::Tenant),
            Scope::ManagementGroup { .. } => Some(TargetScope::ManagementGroup),
            Scope::Subscription { .. } => Some(TargetScope::Subscription),
            Scope::ResourceGroup { .. } => Some(TargetScope::ResourceGroup),
            Scope::Computed { level, .. } => Some(*level),
            Scope::Extension(_) => None,
        }
    }

    /// The expressions that give its ids.
    pub(crate) fn operands(&self) -> impl Iterator<Item = &ExprRef<'db>> {
        let ids = match self {
            Scope::Inherited | Scope::Tenant | Scope::Extension(_) => [None, None],
            Scope::ManagementGroup { name: only } | Scope::Subscription { id: only } => {
                [only.as_ref(), None]
            }
            Scope::ResourceGroup { subscription, name } => [subscription.as_ref(), name.as_ref()],
            Scope::Computed { value, .. } => [Some(value), None],
        };
        ids.into_iter().flatten()
    }

    /// This scope of the target of `via`, as the holder of `via` sees it. See [`Reference::carry`].
    pub fn through(&self, db: &'db dyn Db, via: &Reference<'db>) -> Scope<'db> {
        let carry = |id: &Option<ExprRef<'db>>| id.map(|id| via.carry(db, id).unwrap_or(id));
        match self {
            Scope::Inherited | Scope::Tenant => self.clone(),
            Scope::ManagementGroup { name } => Scope::ManagementGroup { name: carry(name) },
            Scope::Subscription { id } => Scope::Subscription { id: carry(id) },
            Scope::ResourceGroup { subscription, name } => Scope::ResourceGroup {
                subscription: carry(subscription),
                name: carry(name),
            },
            Scope::Extension(holder) => Scope::Extension(holder.through(db, via)),
            Scope::Computed { .. } => {
                let mut carried = self.clone();
                if let Scope::Computed { value, .. } = &mut carried {
                    *value = via.carry(db, *value).unwrap_or(*value);
                }
                carried
            }
        }
    }
}

/// A resource group in a subscription, or a management group in the tenant, is a scope in itself.
/// Any other resource is extended.
fn scope_inside<'db>(db: &'db dyn Db, holder: Reference<'db>) -> Result<Scope<'db>, ScopeError> {
    let has_type = |name: &str| {
        let resource = resource_of(db, holder.target).as_ref();
        resource.is_ok_and(|it| it.name.eq_ignore_ascii_case(name))
    };
    let outer = scope(db, holder.target);
    let level = outer.level(target_scope(db, holder.target.file(db)));
    if level == Some(TargetScope::Subscription) && has_type(RESOURCE_GROUP_TYPE) {
        let name = holder.field(db, "name").ok_or(ScopeError::Unnamed)?;
        let subscription = outer.through(db, &holder).operands().next().copied();
        return Ok(Scope::ResourceGroup {
            subscription,
            name: Some(name),
        });
    }
    if level == Some(TargetScope::Tenant) && has_type(MANAGEMENT_GROUP_TYPE) {
        let name = holder.field(db, "name").ok_or(ScopeError::Unnamed)?;
        return Ok(Scope::ManagementGroup { name: Some(name) });
    }
    Ok(Scope::Extension(holder))
}

/// The scope that `source` gives, if it is a call such as `resourceGroup('shared')`.
pub(crate) fn called_scope<'db>(db: &'db dyn Db, source: ExprRef<'db>) -> Option<Scope<'db>> {
    let Expr::Call(call) = &source.decl.body(db)[source.expr] else {
        return None;
    };
    let id = |arg: Option<&ExprId>| arg.map(|&arg| source.with_expr(arg));
    Some(match infer(db, source.decl).builtin(source.expr)? {
        "tenant" => Scope::Tenant,
        "managementGroup" => Scope::ManagementGroup {
            name: id(call.args.first()),
        },
        "subscription" => Scope::Subscription {
            id: id(call.args.first()),
        },
        "resourceGroup" => Scope::ResourceGroup {
            subscription: id(call.args.iter().nth_back(1)),
            name: id(call.args.last()),
        },
        _ => return None,
    })
}

/// A scope that is picked among several of one kind, through variables, objects, arrays or loops.
/// The official compiler accepts that too, but leaves the ids out, and so deploys to the wrong place.
fn computed_scope<'db>(db: &'db dyn Db, decl: Decl<'db>, value: ExprId) -> Option<Scope<'db>> {
    let body = decl.body(db);
    // Official quirk: only a ternary that is written in place is rejected.
    if matches!(body[body.unasserted(value)], Expr::Ternary { .. }) {
        return None;
    }
    let level = common_level(db, infer(db, decl).ty(value))?;
    let value = decl.expr_ref(value);
    let (mut has_ids, mut names_subscription, mut is_uncertain) = (false, false, false);
    for source in value.sources(db) {
        match called_scope(db, source.value).filter(|_| source.path.is_empty()) {
            Some(scope) => {
                has_ids |= scope.operands().next().is_some();
                names_subscription |= matches!(
                    scope,
                    Scope::ResourceGroup {
                        subscription: Some(_),
                        ..
                    }
                );
            }
            None => is_uncertain |= may_have_value(db, &source),
        }
    }
    Some(match level {
        TargetScope::Local => return None,
        TargetScope::Tenant => Scope::Tenant,
        _ if has_ids || is_uncertain => Scope::Computed {
            level,
            value,
            names_subscription,
            is_uncertain,
        },
        TargetScope::ManagementGroup => Scope::ManagementGroup { name: None },
        TargetScope::Subscription => Scope::Subscription { id: None },
        TargetScope::ResourceGroup => Scope::ResourceGroup {
            subscription: None,
            name: None,
        },
    })
}

/// The kind of scope that every value of the type is.
fn common_level<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Option<TargetScope> {
    let members = ty.members(db);
    let mut levels = members.into_iter().map(|it| it.as_object(db)?.scope);
    let first = levels.next()??;
    levels.all(|other| other == Some(first)).then_some(first)
}

/// False for null, and for a property that the declared type of the source does not list.
fn may_have_value<'db>(db: &'db dyn Db, source: &ValueSource<'db>) -> bool {
    let ty = infer(db, source.value.decl).ty(source.value.expr);
    match (source.path.first(), ty.non_null(db).as_object(db)) {
        (Some(Part::Property(name)), Some(object)) => {
            object.property(name).is_some() || matches!(object.rest, Rest::Typed(_))
        }
        _ => *source.value.node(db) != Expr::Null,
    }
}
