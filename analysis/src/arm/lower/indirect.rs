//! Scopes and names that are reached through values: choices, objects, arrays, loops and lambdas.
//!
//! A template has no value for `resourceGroup('shared')`, and its value for a resource lacks the
//! name. So the expression that leads there is lowered a second time, in its *identity form*. Each
//! scope becomes an object of its ids, each resource an object of its `id`, `name`, `type` and
//! `apiVersion`, and the variables that hold either are written out. Resource Manager then does the
//! choosing, and the wanted member is picked from the result:
//!
//! ```text
//! var home = isShared ? resourceGroup('shared') : resourceGroup()
//! scope: home      =>      "resourceGroup": "[if(parameters('isShared'), 'shared', resourceGroup().name)]"
//! ```
//!
//! Where the whole value is needed as well, it is *completed*: see `arm::incomplete`.

use super::accesses::apply_access;
use super::dry_run::Form;
use super::expressions::skip_casts;
use super::identity::current_subscription;
use super::{DeclContext, Lowering};
use crate::arm::{Expression, Object, call, object};
use crate::deployment::{
    IndirectRead, Scope, called_scope, denoted, holds_identities, indirect_read, parent,
};
use crate::hir::{BinaryOp, Body, DeclKind, Expr, ExprId};
use crate::infer::type_of;
use crate::resolve::{ExprRef, bindings};

impl<'db> Lowering<'db> {
    /// The value of `access`, if it reads a `name` or a `type` that the value of a resource lacks.
    pub(super) fn indirect_member(
        &mut self,
        context: &DeclContext<'db>,
        access: ExprId,
    ) -> Option<Expression> {
        let read = indirect_read(self.db, context.decl.expr_ref(access))?;
        let (base, member) = context.body.named_access(access)?;
        if self.target(context, base).is_some() {
            return None;
        }
        if let Some(chosen) = self.member_of_choice(context, access) {
            return Some(chosen);
        }
        if read == IndirectRead::FromMappedIdentity {
            return None;
        }
        let identities = self.identity_form(context, base);
        if has_safe_access(context.body, access) {
            return Some(apply_access(identities, member.into(), true, false, false));
        }
        Some(pick(identities, member))
    }

    /// `value`, which is what Azure gives for `target`, with the members that it lacks.
    pub(super) fn complete(&mut self, target: &DeclContext<'db>, value: Expression) -> Expression {
        let db = self.db;
        if !self.is_azure(target) {
            return value;
        }
        if !target.decl.header(db).is_loop || target.index.is_some() {
            let identity = self.identity_object(target);
            return self.merged_unless_null(target, value, identity);
        }
        // Nothing in the value of a module tells which of its loop it is.
        let Some(resource) = self.resource_type(target) else {
            return value;
        };
        let segments = match parent(db, target.decl) {
            Some(_) => 1,
            None => resource.name.matches('/').count().max(1),
        };
        let variable = Expression::from(format!("__item{}", self.depth).as_str());
        let item = call("lambdaVariables", [variable.clone()]);
        let identity = object([
            ("name", self.name_in_id(item.clone().get("id"), segments)),
            ("type", self.type_name(target)),
        ]);
        let completed = self.merged_unless_null(target, item, identity);
        call("map", [value, call("lambda", [variable, completed])])
    }

    fn merged_unless_null(
        &mut self,
        target: &DeclContext<'db>,
        value: Expression,
        identity: Expression,
    ) -> Expression {
        let ty = type_of(self.db, target.decl);
        let one = ty.item(self.db).unwrap_or(ty);
        let merged = call("shallowMerge", [vec![self.copy(&value), identity].into()]);
        if one.non_null(self.db) == one {
            return merged;
        }
        let is_null = call("equals", [value, Expression::Null]);
        call("if", [is_null, Expression::Null, merged])
    }

    /// `expr`, with an object of ids in place of each scope and each resource.
    pub(super) fn identity_form(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        if let Some(stand_in) = self.dry_run_placeholder(context, expr, Form::Identity) {
            return stand_in;
        }
        self.within_limits(context.decl.at(expr), |lowering| {
            lowering.identity_form_by_kind(context, skip_casts(context, expr))
        })
    }

    fn identity_form_by_kind(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        let (db, at) = (self.db, context.decl.expr_ref(expr));
        if let Some(target) = self.target(context, expr) {
            return self.identity_object(&target);
        }
        if let Some(scope) = called_scope(db, at) {
            return self.scope_object(context, &scope);
        }
        match &context.body[expr] {
            Expr::Name(_) | Expr::Child { .. } => self.named_identities(context, expr),
            Expr::Array(items) => self.array(context, items, Self::identity_form),
            Expr::Object(entries) => self.object(context, entries, Self::identity_form),
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => call(
                "if",
                [
                    self.expression(context, *condition),
                    self.identity_form(context, *then),
                    self.identity_form(context, *otherwise),
                ],
            ),
            Expr::Binary {
                op: BinaryOp::Coalesce,
                left,
                right,
            } => {
                let mut first = self.identity_form(context, *left);
                if let Some(target) = self.target(context, *left) {
                    first = self.if_deployed(&target, first);
                }
                call("coalesce", [first, self.identity_form(context, *right)])
            }
            Expr::Member { base, name, .. } if !self.reads_inside_identity(at) => {
                let base = self.identity_form(context, *base);
                let is_safe = has_safe_access(context.body, expr);
                apply_access(base, (&name.text).into(), is_safe, false, false)
            }
            Expr::Index {
                base,
                index,
                from_end,
                ..
            } if !self.reads_inside_identity(at) => {
                let base = self.identity_form(context, *base);
                let key = self.expression(context, *index);
                let is_safe = has_safe_access(context.body, expr);
                apply_access(base, key, is_safe, *from_end, false)
            }
            Expr::For { body, .. } if context.body.value == Some(expr) => self
                .for_each_iteration(context, |lowering, item| {
                    lowering.identity_form(item, *body)
                }),
            Expr::Local(local) => self.local(context, *local, Self::identity_form),
            Expr::Lambda { params, body } => {
                self.lambda(context, params, *body, Self::identity_form)
            }
            Expr::Call(written) if at.moves_values(db) => {
                let lower = |&arg: &ExprId| self.identity_form(context, arg);
                let args: Vec<Expression> = written.args.iter().map(lower).collect();
                call(written.name.text.clone(), args)
            }
            _ => self.expression(context, expr),
        }
    }

    /// A variable, or a whole loop of resources or modules.
    fn named_identities(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        let db = self.db;
        let variable = context.decl.expr_ref(expr).variable_value(db);
        if let Some(value) = variable.filter(|it| holds_identities(db, it.decl)) {
            return self.identity_form(&DeclContext::of(db, value.decl), value.expr);
        }
        match denoted(db, context.decl, expr) {
            Some(whole) if whole.index.is_none() && whole.target.header(db).is_loop => {
                self.for_each_iteration(&DeclContext::of(db, whole.target), Self::identity_object)
            }
            _ => self.expression(context, expr),
        }
    }

    /// The array of `lower` for each iteration of the declaration's loop. Like `references`, it
    /// leaves out what is not deployed.
    fn for_each_iteration(
        &mut self,
        context: &DeclContext<'db>,
        lower: impl FnOnce(&mut Self, &DeclContext<'db>) -> Expression,
    ) -> Expression {
        let value = context.body.value.map(|value| &context.body[value]);
        let Some(&Expr::For { iterable, .. }) = value else {
            return Expression::Null;
        };
        // The depth tells it from the variable of any such loop around it.
        let variable = Expression::from(format!("__index{}", self.depth).as_str());
        let item = DeclContext {
            index: Some(call("lambdaVariables", [variable.clone()])),
            ..context.clone()
        };
        let mut indexes = call("range", [0.into(), self.count(context, iterable)]);
        if let Some(condition) = self.condition(&item) {
            indexes = call(
                "filter",
                [indexes, call("lambda", [variable.clone(), condition])],
            );
        }
        call(
            "map",
            [indexes, call("lambda", [variable, lower(self, &item)])],
        )
    }

    fn identity_object(&mut self, target: &DeclContext<'db>) -> Expression {
        if !self.is_azure(target) {
            return self.whole(target);
        }
        let mut members = Object::default();
        members.push("name", self.own_resource_name(target));
        if target.decl.kind(self.db) != DeclKind::Module {
            members.push("id", self.id(target));
            members.push("type", self.type_name(target));
            members.push("apiVersion", self.api_version(target));
        }
        members.into()
    }

    /// The members that `resourceGroup()` and its kin use for the same ids.
    fn scope_object(&mut self, context: &DeclContext<'db>, scope: &Scope<'db>) -> Expression {
        let ids = self.scope_ids(context, scope);
        let name = |function: &str| ids.name.unwrap_or_else(|| call(function, []).get("name"));
        let subscription = ids.subscription.unwrap_or_else(current_subscription);
        match scope {
            Scope::ResourceGroup { .. } => object([
                ("subscriptionId", subscription),
                ("name", name("resourceGroup")),
            ]),
            Scope::Subscription { .. } => object([("subscriptionId", subscription)]),
            Scope::ManagementGroup { .. } => object([("name", name("managementGroup"))]),
            _ => object([]),
        }
    }

    /// Whether `access` gives something inside a resource or a scope, such as its location. An
    /// identity lacks that.
    fn reads_inside_identity(&self, access: ExprRef<'db>) -> bool {
        let db = self.db;
        access.sources(db).iter().any(|source| {
            let symbol = bindings(db, source.value.decl).value(source.value.expr);
            match symbol.map(|it| (it.kind(db), it.header(db).is_loop)) {
                Some((DeclKind::Resource | DeclKind::Module, is_loop)) => {
                    source.path.len() > usize::from(is_loop)
                }
                _ => !source.path.is_empty() && called_scope(db, source.value).is_some(),
            }
        })
    }

    /// The last `segments` names in `id`, where types and names alternate.
    fn name_in_id(&mut self, id: Expression, segments: usize) -> Expression {
        let parts = call("split", [id, "/".into()]);
        if segments == 1 {
            return call("last", [parts]);
        }
        let names = (0..segments as i64)
            .rev()
            .map(|level| call("indexFromEnd", [self.copy(&parts), (2 * level + 1).into()]));
        call("join", [names.collect::<Vec<_>>().into(), "/".into()])
    }
}

/// `value.key`, without the parts of `value` that cannot be picked.
pub(super) fn pick(value: Expression, key: &str) -> Expression {
    match value {
        Expression::Object(mut members) if members.get(key).is_some() => {
            members.remove(key).unwrap_or_default()
        }
        Expression::Call(name, mut args) if name == "if" => {
            for branch in args.iter_mut().skip(1) {
                *branch = pick(std::mem::take(branch), key);
            }
            Expression::Call(name, args)
        }
        other => other.get(key),
    }
}

/// Whether `access`, or one before it in its chain, has a `?`.
fn has_safe_access(body: &Body, access: ExprId) -> bool {
    std::iter::successors(body.access(access), |&(base, _)| {
        body.access(body.unasserted(base))
    })
    .any(|(_, is_safe)| is_safe)
}
