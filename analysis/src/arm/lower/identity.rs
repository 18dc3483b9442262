//! Which resource or module an expression refers to (its *target*), and what identifies that: type,
//! name, scope and id.
//!
//! All of it is built from the target's declaration, without asking Azure. `crate::deployment` has
//! already worked out the parent and the scope. This file lowers the expressions that it found,
//! each in its own declaration and in the right iteration of a loop.

use super::expressions::skip_casts;
use super::indirect::pick;
use super::{DeclContext, Lowering};
use crate::arm::{DEPLOYMENT_API_VERSION, DEPLOYMENT_TYPE, Expression, Object, call};
use crate::deployment::{
    Reference, Scope, denoted, generated_name_prefix, is_inlined, is_omitted_from_template, parent,
    scope,
};
use crate::hir::{Anchor, Decl, DeclKind, Expr, ExprId, Name};
use crate::resolve::{ExprRef, TargetScope, target_scope};
use crate::template::MANAGEMENT_GROUP_TYPE;
use crate::types::{Kind, Resource, Ty, declared_type, resource_of};

/// The ids that name a scope. One that is `None` is that of the running deployment.
pub(super) struct ScopeIds {
    pub(super) subscription: Option<Expression>,
    /// Of the resource group or the management group.
    pub(super) name: Option<Expression>,
}

impl<'db> Lowering<'db> {
    /// The one resource or module that `expr` stands for, or the parameter through which a resource
    /// is passed.
    pub(super) fn target(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
    ) -> Option<DeclContext<'db>> {
        let db = self.db;
        let expr = skip_casts(context, expr);
        let ty = context.inference.ty(expr);
        // After `var r = any(resource)` the type of `r` does not tell, so look at its value.
        if *ty.kind(db) == Kind::Any
            && let Some(value) = context.decl.expr_ref(expr).variable_value(db)
            && is_inlined(db, value.decl)
        {
            return self.within_limits(value.place(), |lowering| {
                lowering.target(&DeclContext::of(db, value.decl), value.expr)
            });
        }
        if !matches!(
            ty.non_null(db).kind(db),
            Kind::Resource(_) | Kind::Module(_)
        ) {
            return None;
        }
        if let Some(decl) = context.bindings.value(expr)
            && decl.kind(db) == DeclKind::Param
        {
            return Some(DeclContext::of(db, decl));
        }
        let reference = denoted(db, context.decl, expr)?;
        Some(self.referred(context, &reference))
    }

    /// The context of the declaration and iteration that `reference` points to. `from` is the
    /// declaration that holds the reference, in which its index is lowered.
    pub(super) fn referred(
        &mut self,
        from: &DeclContext<'db>,
        reference: &Reference<'db>,
    ) -> DeclContext<'db> {
        self.iteration_context(from, reference.target, reference.index.as_ref())
    }

    /// Its key in a symbolic template, such as `parent::child`.
    pub(super) fn symbol_name(&self, decl: Decl<'db>) -> Name {
        match decl.parent(self.db) {
            Some(outer) => format!("{}::{}", self.symbol_name(outer), decl.name(self.db)).into(),
            None => decl.name(self.db).clone(),
        }
    }

    /// Whether the template has an entry for `target` under a symbolic name.
    pub(super) fn has_symbol(&self, target: &DeclContext<'db>) -> bool {
        self.is_symbolic()
            && target.decl.kind(self.db) != DeclKind::Param
            && !is_omitted_from_template(self.db, target.decl)
    }

    /// How `reference`, `list*` and `dependsOn` name it: by its symbol, or else by its id.
    pub(super) fn address(&mut self, target: &DeclContext<'db>) -> Expression {
        if !self.has_symbol(target) {
            return self.id(target);
        }
        self.item_address(target, &self.symbol_name(target.decl))
    }

    /// `symbol`, with the index of `target` if it has one.
    pub(super) fn item_address(&mut self, target: &DeclContext<'db>, symbol: &Name) -> Expression {
        match &target.index {
            Some(index) => call(
                "format",
                [format!("{symbol}[{{0}}]").as_str().into(), self.copy(index)],
            ),
            None => symbol.into(),
        }
    }

    /// `None` for a module.
    pub(super) fn resource_type(&self, target: &DeclContext<'db>) -> Option<&'db Resource<'db>> {
        match target.decl.kind(self.db) {
            DeclKind::Resource => resource_of(self.db, target.decl).as_ref().ok(),
            _ => declared_type(self.db, target.decl)
                .non_null(self.db)
                .as_resource(self.db),
        }
    }

    pub(super) fn is_azure(&self, target: &DeclContext<'db>) -> bool {
        self.resource_type(target).is_none_or(Resource::is_azure)
    }

    /// As the catalog spells it.
    pub(super) fn type_name(&self, target: &DeclContext<'db>) -> Expression {
        let spelt = |resource: &'db Resource<'db>| {
            resource
                .catalog
                .map_or(resource.name.as_str(), |it| it.name())
        };
        self.resource_type(target)
            .map_or(DEPLOYMENT_TYPE, spelt)
            .into()
    }

    pub(super) fn api_version(&self, target: &DeclContext<'db>) -> Expression {
        let spelt = |resource: &'db Resource<'db>| {
            resource
                .catalog
                .map_or(&*resource.version, |it| it.api_version())
        };
        self.resource_type(target)
            .map_or(DEPLOYMENT_API_VERSION, spelt)
            .into()
    }

    /// What `.name` gives: for a child, only its own part.
    pub(super) fn own_resource_name(&mut self, target: &DeclContext<'db>) -> Expression {
        let (db, decl) = (self.db, target.decl);
        match (decl.kind(db), target.body.field("name")) {
            (DeclKind::Param, _) => call("last", [call("split", [self.id(target), "/".into()])]),
            (_, Some(name)) => self.expression(target, name),
            (DeclKind::Module, None) => self.generated_name(target),
            _ => self.unsupported(decl.at(Anchor::Name), "a resource without a name"),
        }
    }

    /// The names of its ancestors and its own, joined by slashes.
    pub(super) fn full_name(&mut self, target: &DeclContext<'db>) -> Expression {
        if parent(self.db, target.decl).is_none() {
            return self.own_resource_name(target);
        }
        let names = self.name_segments(target);
        let holes: Vec<String> = (0..names.len())
            .map(|position| format!("{{{position}}}"))
            .collect();
        call(
            "format",
            std::iter::once(holes.join("/").as_str().into()).chain(names),
        )
    }

    pub(super) fn id(&mut self, target: &DeclContext<'db>) -> Expression {
        self.within_limits(target.decl.at(Anchor::Name), |lowering| {
            lowering.id_in_scope(target)
        })
    }

    /// Its own `if`, joined with those of the resources that it is written in.
    pub(super) fn condition(&mut self, target: &DeclContext<'db>) -> Option<Expression> {
        let outer = target
            .decl
            .parent(self.db)
            .and_then(|outer| self.condition(&DeclContext::of(self.db, outer)));
        let own = target
            .body
            .condition()
            .map(|condition| self.expression(target, condition));
        outer
            .into_iter()
            .chain(own)
            .reduce(|outer, own| call("and", [outer, own]))
    }

    /// The members that put a resource or module in another scope than the file's.
    pub(super) fn add_placement(&mut self, context: &DeclContext<'db>, members: &mut Object) {
        let own = target_scope(self.db, self.file);
        let place = scope(self.db, context.decl);
        if let Scope::Extension(holder) = place {
            let holder = self.referred(context, holder);
            members.push("scope", self.id(&holder));
            return;
        }
        let ids = self.scope_ids(context, place);
        let level = place.level(own);
        if level == Some(TargetScope::Tenant) && own != TargetScope::Tenant {
            members.push("scope", "/");
            return;
        }
        if level == Some(TargetScope::ManagementGroup)
            && let Some(name) = ids.name
        {
            // Official quirk: a module, or a resource seen from a management group, names a
            // management group by a relative id.
            let is_resource = context.decl.kind(self.db) == DeclKind::Resource;
            if is_resource && own != TargetScope::ManagementGroup {
                members.push("scope", management_group_id(name));
            } else {
                let pattern = format!("{MANAGEMENT_GROUP_TYPE}/{{0}}");
                members.push("scope", call("format", [pattern.as_str().into(), name]));
            }
            return;
        }
        match ids.subscription {
            Some(id) => members.push("subscriptionId", id),
            // With no member at all, it would be deployed to the file's own resource group.
            None if level == Some(TargetScope::Subscription)
                && own == TargetScope::ResourceGroup =>
            {
                members.push("subscriptionId", current_subscription());
                return;
            }
            None => {}
        }
        if let Some(name) = ids.name {
            members.push("resourceGroup", name);
        }
    }

    /// The ids of `place`, which was worked out for `from`.
    pub(super) fn scope_ids(&mut self, from: &DeclContext<'db>, place: &Scope<'db>) -> ScopeIds {
        let (subscription, name) = match *place {
            Scope::Inherited | Scope::Tenant | Scope::Extension(_) => (None, None),
            Scope::ManagementGroup { name } => (None, name),
            Scope::Subscription { id } => (id, None),
            Scope::ResourceGroup { subscription, name } => (subscription, name),
            Scope::Computed {
                level,
                value,
                names_subscription,
                is_uncertain,
            } => {
                let context = self.context_of(from, &value);
                let picked = self.identity_form(&context, value.expr);
                let has_name = level != TargetScope::Subscription;
                let name = has_name.then(|| pick(self.copy(&picked), "name"));
                let subscription = match level {
                    TargetScope::ResourceGroup if is_uncertain => {
                        Some(self.subscription_of(picked))
                    }
                    TargetScope::ResourceGroup if !names_subscription => None,
                    TargetScope::ManagementGroup => None,
                    _ => Some(pick(picked, "subscriptionId")),
                };
                return ScopeIds { subscription, name };
            }
        };
        ScopeIds {
            subscription: subscription.map(|id| self.subscription_id(from, &id)),
            name: name.map(|id| self.operand(from, &id)),
        }
    }

    /// `value` is the id itself, or a scope such as `subscription(id)`.
    fn subscription_id(&mut self, from: &DeclContext<'db>, value: &ExprRef<'db>) -> Expression {
        let (db, context) = (self.db, self.context_of(from, value));
        let types = context.inference.ty(value.expr).members(db);
        let is_scope = |ty: &Ty<'db>| ty.as_object(db).is_some_and(|it| it.scope.is_some());
        if types.iter().any(is_scope) {
            return pick(self.identity_form(&context, value.expr), "subscriptionId");
        }
        self.expression(&context, value.expr)
    }

    /// Also of what `resourceGroup()` returns, which a caller may pass. That has its subscription
    /// only in its id.
    fn subscription_of(&mut self, group: Expression) -> Expression {
        let is_listed = call("contains", [self.copy(&group), "subscriptionId".into()]);
        let in_id = call("split", [self.copy(&group).get("id"), "/".into()]).get(2);
        call("if", [is_listed, group.get("subscriptionId"), in_id])
    }

    fn id_in_scope(&mut self, target: &DeclContext<'db>) -> Expression {
        let db = self.db;
        if target.decl.kind(db) == DeclKind::Param {
            return call("parameters", [target.decl.name(db).into()]);
        }
        let place = scope(db, target.decl);
        let ids = self.scope_ids(target, place);
        let level = place.level(target_scope(db, self.file));
        let (function, scope_argument) = match (level, ids.name) {
            _ if let Scope::Extension(holder) = place => {
                let holder = self.referred(target, holder);
                ("extensionResourceId", Some(self.id(&holder)))
            }
            (Some(TargetScope::Tenant), _) => ("tenantResourceId", None),
            (Some(TargetScope::ManagementGroup), Some(name)) => {
                ("extensionResourceId", Some(management_group_id(name)))
            }
            (Some(TargetScope::ManagementGroup), None) => {
                let current = call("managementGroup", []).get("id");
                ("extensionResourceId", Some(current))
            }
            (Some(TargetScope::Subscription), _) => ("subscriptionResourceId", ids.subscription),
            (_, Some(name)) => {
                let pattern = "/subscriptions/{0}/resourceGroups/{1}".into();
                let subscription = ids.subscription.unwrap_or_else(current_subscription);
                let group = call("format", [pattern, subscription, name]);
                ("extensionResourceId", Some(group))
            }
            (_, None) => ("resourceId", None),
        };
        let mut args = Vec::from_iter(scope_argument);
        args.push(self.type_name(target));
        args.extend(self.name_segments(target));
        call(function, args)
    }

    /// The parts of the full name, one for each level of the type: `vnet` and `subnet`.
    fn name_segments(&mut self, target: &DeclContext<'db>) -> Vec<Expression> {
        let name = self.own_resource_name(target);
        if let Some(parent) = parent(self.db, target.decl) {
            let parent = self.referred(target, parent);
            let mut names = self.within_limits(target.decl.at(Anchor::Name), |lowering| {
                lowering.name_segments(&parent)
            });
            names.push(name);
            return names;
        }
        // Without a parent, the name holds all its levels, with slashes between them.
        let levels = match self.resource_type(target) {
            Some(resource) => resource.name.matches('/').count(),
            None => 1,
        };
        if levels <= 1 {
            return vec![name];
        }
        let mut segments = Vec::new();
        for level in 0..levels as i64 {
            segments.push(call("split", [self.copy(&name), "/".into()]).get(level));
        }
        segments
    }

    /// The name of a module that has no `name`. With the hash and the index, it fits the 64
    /// characters of a deployment's name.
    fn generated_name(&mut self, module: &DeclContext<'db>) -> Expression {
        let symbol = module.decl.name(self.db);
        let repeated = module
            .body
            .value
            .filter(|_| module.decl.header(self.db).is_loop);
        let index = repeated.map(|binder| self.loop_index(module, binder));
        let holes = if index.is_some() { "-{0}-{1}" } else { "-{0}" };
        let pattern = format!("{}{holes}", generated_name_prefix(self.db, module.decl));
        let hash = call(
            "uniqueString",
            [symbol.into(), call("deployment", []).get("name")],
        );
        call(
            "format",
            [Some(pattern.as_str().into()), index, Some(hash)]
                .into_iter()
                .flatten(),
        )
    }

    fn operand(&mut self, from: &DeclContext<'db>, operand: &ExprRef<'db>) -> Expression {
        let context = self.context_of(from, operand);
        self.expression(&context, operand.expr)
    }

    /// The declaration of `value`, in the iteration that `from` means.
    fn context_of(&mut self, from: &DeclContext<'db>, value: &ExprRef<'db>) -> DeclContext<'db> {
        let iteration = value.iteration(self.db);
        if value.decl == from.decl && iteration.is_none() {
            return from.clone();
        }
        self.iteration_context(from, value.decl, iteration.as_ref())
    }

    /// The context of `decl`, for the iteration `index` of its loop if one is given.
    fn iteration_context(
        &mut self,
        from: &DeclContext<'db>,
        decl: Decl<'db>,
        index: Option<&ExprRef<'db>>,
    ) -> DeclContext<'db> {
        let mut context = DeclContext::of(self.db, decl);
        let Some(index) = index else { return context };
        let mut position = self.operand(from, index);
        if index.counts_from_end(self.db)
            && let Some(&Expr::For { iterable, .. }) =
                context.body.value.map(|value| &context.body[value])
        {
            position = call("sub", [self.count(&context, iterable), position]);
        }
        context.index = Some(position);
        context
    }
}

fn management_group_id(name: Expression) -> Expression {
    call("tenantResourceId", [MANAGEMENT_GROUP_TYPE.into(), name])
}

pub(super) fn current_subscription() -> Expression {
    call("subscription", []).get("subscriptionId")
}
