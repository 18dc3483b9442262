//! Chains of property and index accesses, such as `account.properties.?endpoints[0]`.
//!
//! A chain is lowered as a whole, because its start can depend on what follows: `account.id` is a
//! `resourceId(...)`, while `account.properties` is a `reference(...)`. So the chain is first taken
//! apart into a root and a list of [`Step`]s. The root is lowered, which may use up the first step,
//! and the remaining steps are applied to the result.
//!
//! A safe access (`.?`) also covers the steps after it, so they all join one call: `a.?b.c` is
//! `tryGet(a, 'b', 'c')`.

use rustc_hash::FxHashSet;

use super::expressions::skip_casts;
use super::imports::symbol;
use super::reads::{consume_step, lists_outputs};
use super::{DeclContext, Lowering};
use crate::arm::{Expression, Object, call, object};
use crate::db::Db;
use crate::deployment::denoted;
use crate::files::File;
use crate::hir::{BinaryOp, DeclKind, Expr, ExprId, Name, declarations_of};
use crate::interface::{linked_interface, resource_outputs};
use crate::resolve::link;
use crate::types::{Flags, Kind, Ty};

/// One `.name` or `[index]` of a chain.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) key: Expression,
    /// It is written `.?name` or `[?index]`.
    pub(super) is_safe: bool,
    /// It is written `[^index]`.
    from_end: bool,
    /// It is written with brackets.
    pub(super) is_indexed: bool,
    /// Parentheses close before it, so no earlier `.?` covers it.
    starts_chain: bool,
    /// It picks one of a module's outputs, whose content lies under `value`.
    pub(super) is_output: bool,
}

impl Step {
    fn member(name: &Name, is_safe: bool) -> Step {
        Step {
            key: name.into(),
            is_safe,
            from_end: false,
            is_indexed: false,
            starts_chain: false,
            is_output: false,
        }
    }
}

impl<'db> Lowering<'db> {
    /// Lowers the whole chain of accesses that ends at `expr`.
    pub(super) fn access(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        // Walk from the last access towards the root, and stop early at a resource or module.
        let mut steps = Vec::new();
        let mut root = expr;
        let target = loop {
            if let Some(target) = self.target(context, root) {
                break Some(target);
            }
            let Some((base, is_safe)) = context.body.access(root) else {
                break None;
            };
            if let Some(start) = self.special_access(context, root) {
                steps.reverse();
                return apply_steps(start, steps);
            }
            steps.push(self.step(context, root, base, is_safe));
            root = context.body.unasserted(base);
        };
        steps.reverse();

        // Each step nests the result one level deeper.
        let added_depth = steps.len();
        self.depth += added_depth;
        let start = match target {
            Some(target) => self.target_root(context, expr, &target, &mut steps),
            None => self.value_root(context, root, &mut steps),
        };
        self.depth -= added_depth;

        let mut chain = apply_steps(start, steps);
        self.apply_fresh_read(context, expr, &mut chain);
        chain
    }

    /// Lowers `access` if the template cannot get its value by picking from the value of its base.
    fn special_access(&mut self, context: &DeclContext<'db>, access: ExprId) -> Option<Expression> {
        if let Some(imported) = symbol(self.db, context, access) {
            return Some(self.variable(&imported));
        }
        self.computed_identity(context, access)
            .or_else(|| self.indirect_member(context, access))
            .or_else(|| self.passed_member(context, access))
    }

    /// The step that `access` takes from `base`.
    fn step(
        &mut self,
        context: &DeclContext<'db>,
        access: ExprId,
        base: ExprId,
        is_safe: bool,
    ) -> Step {
        let body = context.body;
        let (key, from_end) = match body[access] {
            Expr::Index {
                index, from_end, ..
            } => (self.expression(context, index), from_end),
            _ if let Some((_, name)) = body.named_access(access) => (name.into(), false),
            _ => (Expression::Null, false),
        };
        Step {
            key,
            is_safe,
            from_end,
            is_indexed: matches!(body[access], Expr::Index { .. }),
            starts_chain: body.is_grouped(body.unasserted(base)),
            is_output: self.is_outputs(context, base),
        }
    }

    /// The start of a chain on a resource or module. Removes the steps that it accounts for.
    fn target_root(
        &mut self,
        context: &DeclContext<'db>,
        chain: ExprId,
        target: &DeclContext<'db>,
        steps: &mut Vec<Step>,
    ) -> Expression {
        if let Some(info) = self.resource_info(context, chain, target, steps) {
            return info;
        }
        self.within_limits(context.decl.at(chain), |lowering| {
            lowering.read(target, steps)
        })
    }

    /// The start of a chain on any other value. Removes the steps that it accounts for.
    fn value_root(
        &mut self,
        context: &DeclContext<'db>,
        root: ExprId,
        steps: &mut Vec<Step>,
    ) -> Expression {
        if let Some(config) = self.extension_read(context, root, steps) {
            return config;
        }
        if let Some(member) = self.chosen_identity(context, root, steps) {
            return member;
        }
        self.expression(context, root)
    }

    /// Lowers `resource[key]` where `key` is computed, but can only name members that are known
    /// before the deployment, such as `'id' | 'name'`. The result picks from an object of just
    /// those members. `reference` would lack some of them, and is not allowed in a variable.
    fn computed_identity(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
    ) -> Option<Expression> {
        let db = self.db;
        let Expr::Index {
            base, index, safe, ..
        } = context.body[expr]
        else {
            return None;
        };
        if context.body.string(index).is_some() {
            return None;
        }
        let target = self.target(context, base)?;

        let owner = context.inference.ty(base);
        let mut names = Vec::new();
        for key in context.inference.ty(index).members(db) {
            let name = key.as_str(db)?;
            if !owner
                .property(db, name)?
                .flags
                .contains(Flags::READABLE_AT_DEPLOY_START)
            {
                return None;
            }
            names.push(name);
        }

        let mut members = Object::default();
        for name in names {
            members.push(name, self.member(&target, Step::member(name, safe)));
        }
        if members.0.len() == 1 {
            return Some(members.0.remove(0).1);
        }
        Some(Expression::from(members).get(self.expression(context, index)))
    }

    /// `access`, if it reads from a resource that a module outputs. The output holds only the id.
    fn passed_member(&mut self, context: &DeclContext<'db>, access: ExprId) -> Option<Expression> {
        let (base, is_safe) = context.body.access(access)?;
        let output = context.body.unasserted(base);
        if !self.is_resource_output(context, output) {
            return None;
        }
        let id = self.expression(context, output);
        let member = context.body.named_access(access).map(|it| it.1.as_str());
        let resource = context
            .inference
            .ty(output)
            .non_null(self.db)
            .as_resource(self.db);
        let value = match (member, resource) {
            (Some("id"), _) => return Some(id),
            (Some("name"), _) => call("last", [call("split", [id.clone(), "/".into()])]),
            (Some("type"), Some(resource)) => resource.name.as_str().into(),
            (Some("apiVersion"), Some(resource)) => (*resource.version).into(),
            _ => self.unsupported(
                context.decl.at(access),
                "this read, since a module outputs only the id of a resource. Pass it to another module",
            ),
        };
        if !is_safe {
            return Some(value);
        }
        let is_absent = call("equals", [id, Expression::Null]);
        Some(call("if", [is_absent, Expression::Null, value]))
    }

    /// Whether `expr` is `module.outputs.name`, for an output that holds a resource.
    fn is_resource_output(&mut self, context: &DeclContext<'db>, expr: ExprId) -> bool {
        let db = self.db;
        let Some((outputs, name)) = context.body.named_access(expr) else {
            return false;
        };
        let ty = context.inference.ty(expr).non_null(db);
        if ty.as_resource(db).is_some() {
            return self.is_outputs(context, outputs);
        }
        // The type of `output account resource = ...` does not tell.
        let declared = || {
            let outputs = context.body.unasserted(outputs);
            let (owner, _) = context
                .body
                .named_access(outputs)
                .filter(|it| it.1 == "outputs")?;
            let file = link(db, denoted(db, context.decl, owner)?.target).file()?;
            resource_outputs(db, file).contains(name).then_some(())
        };
        declared().is_some()
    }

    /// Lowers `access` if its base is a `?:` or `??` between resources or modules.
    pub(super) fn member_of_choice(
        &mut self,
        context: &DeclContext<'db>,
        access: ExprId,
    ) -> Option<Expression> {
        let (choice, name) = context.body.named_access(access)?;
        let (_, is_safe) = context.body.access(access)?;
        self.in_each_branch(context, choice, &Step::member(name, is_safe))
    }

    /// Lowers the `.id`, `.name` or `.type` in `(c ? a : b).id`, where `a` and `b` are resources or
    /// modules, and removes that step. `reference` gives at most the `id`, and takes a request for it.
    fn chosen_identity(
        &mut self,
        context: &DeclContext<'db>,
        choice: ExprId,
        steps: &mut Vec<Step>,
    ) -> Option<Expression> {
        let step = steps
            .first()
            .filter(|it| matches!(it.key.as_str(), Some("id" | "name" | "type")))?;
        let is_deployed =
            |ty: &Ty<'db>| matches!(ty.kind(self.db), Kind::Resource(_) | Kind::Module(_));
        let types = context.inference.ty(choice).members(self.db);
        if !types.iter().any(is_deployed) {
            return None;
        }
        let value = self.in_each_branch(context, choice, step)?;
        Some(consume_step(steps, value))
    }

    /// Moves an access into the branches of a choice, also through variables: `(c ? a : b).step`
    /// becomes `c ? a.step : b.step`, and `(a ?? b).step` becomes `a.?step ?? b.step`. `None` if a
    /// branch is not a resource, a module or null.
    fn in_each_branch(
        &mut self,
        context: &DeclContext<'db>,
        choice: ExprId,
        step: &Step,
    ) -> Option<Expression> {
        let expr = skip_casts(context, choice);
        self.within_limits(context.decl.at(expr), |lowering| {
            if let Some(target) = lowering.target(context, expr) {
                return Some(lowering.member(&target, step.clone()));
            }
            match context.body[expr] {
                Expr::Null => Some(Expression::Null),
                Expr::Ternary {
                    condition,
                    then,
                    otherwise,
                } => {
                    let then = lowering.in_each_branch(context, then, step);
                    let otherwise = lowering.in_each_branch(context, otherwise, step);
                    let condition = lowering.expression(context, condition);
                    Some(call("if", [condition, then?, otherwise?]))
                }
                Expr::Binary {
                    op: BinaryOp::Coalesce,
                    left,
                    right,
                } => {
                    let mut safe_step = step.clone();
                    safe_step.is_safe = true;
                    let left = lowering.in_each_branch(context, left, &safe_step)?;
                    let right = lowering.in_each_branch(context, right, step)?;
                    Some(call("coalesce", [left, right]))
                }
                _ => {
                    let db = lowering.db;
                    let value = context.decl.expr_ref(expr).variable_value(db)?;
                    lowering.in_each_branch(&DeclContext::of(db, value.decl), value.expr, step)
                }
            }
        })
    }

    fn member(&mut self, target: &DeclContext<'db>, step: Step) -> Expression {
        let mut steps = vec![step];
        let start = self.read(target, &mut steps);
        apply_steps(start, steps)
    }

    /// Whether `expr` gives a module's `outputs` as `reference` does, each with its content under
    /// `value`.
    fn is_outputs(&mut self, context: &DeclContext<'db>, expr: ExprId) -> bool {
        let db = self.db;
        let expr = context.body.unasserted(expr);
        if let Some((owner, name)) = context.body.named_access(expr) {
            let owner_types = context.inference.ty(owner).members(db);
            if owner_types
                .iter()
                .any(|ty| matches!(ty.kind(db), Kind::Module(_)))
            {
                return name == "outputs";
            }
        }
        // They may have come through variables, ternaries and objects.
        let types = context.inference.ty(expr).non_null(db).members(db);
        if types.is_empty()
            || !types
                .iter()
                .all(|ty| module_outputs(db, self.file).contains(ty))
        {
            return false;
        }
        let secret = types.iter().filter(|ty| ty.contains_secrets(db)).count();
        let is_listed = secret > 0 && lists_outputs(&self.expression(context, expr));
        if is_listed && secret < types.len() {
            self.unsupported(
                context.decl.at(expr),
                "a choice between `outputs` of which only some hold secrets. Pick the output in each branch",
            );
        }
        !is_listed
    }
}

/// The type of each module's `outputs`.
#[salsa::tracked]
fn module_outputs<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Ty<'db>> {
    declarations_of(db, file, DeclKind::Module)
        .filter_map(|module| Some(linked_interface(db, module)?.outputs))
        .collect()
}

fn apply_steps(mut result: Expression, steps: Vec<Step>) -> Expression {
    let mut is_guarded = false;
    for step in steps {
        is_guarded &= !step.starts_chain;
        result = apply_access(result, step.key, step.is_safe, step.from_end, is_guarded);
        is_guarded |= step.is_safe;
        if step.is_output {
            result = apply_access(result, "value".into(), step.is_safe, false, is_guarded);
        }
    }
    result
}

/// Applies one access to `base`. With `is_guarded`, `base` is the `tryGet` of an earlier safe
/// access in the same chain, and the key joins its arguments.
pub(super) fn apply_access(
    base: Expression,
    key: Expression,
    is_safe: bool,
    from_end: bool,
    is_guarded: bool,
) -> Expression {
    if is_safe {
        let function = if from_end {
            "tryIndexFromEnd"
        } else {
            "tryGet"
        };
        return call(function, [base, key]);
    }
    match base {
        Expression::Call(name, mut args) if is_guarded => {
            if from_end {
                args.push(object([("value", key), ("fromEnd", true.into())]));
            } else {
                args.push(key);
            }
            Expression::Call(name, args)
        }
        _ if from_end => call("indexFromEnd", [base, key]),
        _ => base.get(key),
    }
}
