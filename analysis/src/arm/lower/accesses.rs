//! Chains of `.name` and `[index]`. After a `.?`, the rest of a chain joins one `tryGet`.

use rustc_hash::FxHashSet;

use super::expressions::unwrapped;
use super::imports::symbol;
use super::reads::{consume, lists_outputs};
use super::{DeclContext, Lowering};
use crate::arm::{Expression, Object, call, object};
use crate::db::Db;
use crate::deployment::denoted;
use crate::files::{File, FileKind};
use crate::hir::{BinaryOp, DeclKind, Expr, ExprId, Name, TypeExpr, declarations_of};
use crate::interface::linked_interface;
use crate::resolve::link;
use crate::types::{Flags, Kind, Ty};

#[derive(Clone)]
pub(super) struct Step {
    pub(super) key: Expression,
    pub(super) is_safe: bool,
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
    pub(super) fn access(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        let (body, mut steps, mut root) = (context.body, Vec::new(), expr);
        let target = loop {
            if let Some(target) = self.target(context, root) {
                break Some(target);
            }
            let Some((base, is_safe)) = body.access(root) else {
                break None;
            };
            let imported = symbol(self.db, context, root).map(|it| self.variable(&it));
            if let Some(start) = imported
                .or_else(|| self.computed_identity(context, root))
                .or_else(|| self.indirect_member(context, root))
                .or_else(|| self.passed_member(context, root))
            {
                steps.reverse();
                return follow(start, steps);
            }
            let (key, from_end) = match &body[root] {
                Expr::Index {
                    index, from_end, ..
                } => (self.expression(context, *index), *from_end),
                _ => (
                    body.named_access(root)
                        .map(|(_, name)| name.into())
                        .unwrap_or_default(),
                    false,
                ),
            };
            let starts_chain = body.is_grouped(body.unasserted(base));
            let is_output = self.is_outputs(context, base);
            steps.push(Step {
                key,
                is_safe,
                from_end,
                is_indexed: matches!(body[root], Expr::Index { .. }),
                starts_chain,
                is_output,
            });
            root = body.unasserted(base);
        };
        steps.reverse();
        // Each step nests the result one level deeper.
        self.depth += steps.len();
        let added = steps.len();
        let base = match target {
            Some(target) if let Some(info) = self.resource_info(context, expr, &target, &steps) => {
                info
            }
            Some(target) => self.bounded(context.decl.at(expr), |it| it.read(&target, &mut steps)),
            None if let Some(config) = self.extension_read(context, root, &mut steps) => config,
            None => self
                .chosen_identity(context, root, &mut steps)
                .unwrap_or_else(|| self.expression(context, root)),
        };
        self.depth -= added;
        let mut chain = follow(base, steps);
        self.freshen(context, expr, &mut chain);
        chain
    }

    /// `resource[name]`, if each value that `name` can have is a member that is known at the start. `reference` would
    /// lack some of those, and may not stand in a variable.
    fn computed_identity(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
    ) -> Option<Expression> {
        let (
            db,
            &Expr::Index {
                base,
                index,
                safe: is_safe,
                ..
            },
        ) = (self.db, &context.body[expr])
        else {
            return None;
        };
        let target = context
            .body
            .string(index)
            .is_none()
            .then(|| self.target(context, base))??;
        let owner = context.inference.ty(base);
        let is_known = |name: &&Name| {
            owner
                .property(db, name)
                .is_some_and(|it| it.flags.contains(Flags::KNOWN_AT_START))
        };
        let names = context
            .inference
            .ty(index)
            .members(db)
            .into_iter()
            .map(|it| it.as_str(db).filter(is_known));
        let mut members = Object::default();
        for name in names.collect::<Option<Vec<_>>>()? {
            members.push(name, self.member(&target, Step::member(name, is_safe)));
        }
        Some(match members.0.len() {
            1 => members.0.remove(0).1,
            _ => Expression::from(members).get(self.expression(context, index)),
        })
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

    fn is_resource_output(&mut self, context: &DeclContext<'db>, expr: ExprId) -> bool {
        let db = self.db;
        let Some((outputs, name)) = context.body.named_access(expr) else {
            return false;
        };
        if context
            .inference
            .ty(expr)
            .non_null(db)
            .as_resource(db)
            .is_some()
        {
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

    /// `access`, if its base is a choice whose branches name resources or modules.
    pub(super) fn member_of_choice(
        &mut self,
        context: &DeclContext<'db>,
        access: ExprId,
    ) -> Option<Expression> {
        let (choice, name) = context.body.named_access(access)?;
        let (_, is_safe) = context.body.access(access)?;
        self.in_each_branch(context, choice, &Step::member(name, is_safe))
    }

    /// The first of `steps` on a choice between resources or modules, if `reference` would lack that member.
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
        if !context
            .inference
            .ty(choice)
            .members(self.db)
            .iter()
            .any(is_deployed)
        {
            return None;
        }
        let value = self.in_each_branch(context, choice, step)?;
        Some(consume(steps, value))
    }

    /// `(c ? a : b).step` as `c ? a.step : b.step`, and `(a ?? b).step` as `a.?step ?? b.step`, also through variables.
    fn in_each_branch(
        &mut self,
        context: &DeclContext<'db>,
        choice: ExprId,
        step: &Step,
    ) -> Option<Expression> {
        let (db, expr) = (self.db, unwrapped(context, choice));
        self.bounded(context.decl.at(expr), |lowering| {
            match (lowering.target(context, expr), &context.body[expr]) {
                (Some(target), _) => Some(lowering.member(&target, step.clone())),
                (None, Expr::Null) => Some(Expression::Null),
                (
                    None,
                    &Expr::Ternary {
                        condition,
                        then,
                        otherwise,
                    },
                ) => {
                    let [then, otherwise] = [then, otherwise]
                        .map(|branch| lowering.in_each_branch(context, branch, step));
                    Some(call(
                        "if",
                        [lowering.expression(context, condition), then?, otherwise?],
                    ))
                }
                (
                    None,
                    &Expr::Binary {
                        op: BinaryOp::Coalesce,
                        left,
                        right,
                    },
                ) => {
                    let if_there = lowering.in_each_branch(
                        context,
                        left,
                        &Step {
                            is_safe: true,
                            ..step.clone()
                        },
                    );
                    Some(call(
                        "coalesce",
                        [if_there?, lowering.in_each_branch(context, right, step)?],
                    ))
                }
                (None, _) => {
                    let value = context.decl.written(expr).variable_value(db)?;
                    lowering.in_each_branch(&DeclContext::of(db, value.decl), value.expr, step)
                }
            }
        })
    }

    fn member(&mut self, target: &DeclContext<'db>, step: Step) -> Expression {
        let mut steps = vec![step];
        let start = self.read(target, &mut steps);
        follow(start, steps)
    }

    /// Whether `expr` gives a module's `outputs` as `reference` does, each with its content under `value`.
    fn is_outputs(&mut self, context: &DeclContext<'db>, expr: ExprId) -> bool {
        let (db, expr) = (self.db, context.body.unasserted(expr));
        let is_module = |ty: &Ty<'db>| matches!(ty.kind(db), Kind::Module(_));
        if let Some((owner, name)) = context.body.named_access(expr)
            && context
                .inference
                .ty(owner)
                .members(db)
                .iter()
                .any(is_module)
        {
            return name == "outputs";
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
        let secret = types.iter().filter(|ty| ty.holds_secrets(db)).count();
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

/// The names of the file's outputs that are declared as `resource`.
#[salsa::tracked(returns(deref))]
fn resource_outputs(db: &dyn Db, file: File) -> Vec<Name> {
    if file.kind(db) != FileKind::Bicep {
        return Vec::new();
    }
    let mut names = Vec::new();
    for output in declarations_of(db, file, DeclKind::Output) {
        let body = output.body(db);
        if body
            .annotation
            .is_some_and(|ty| matches!(body[ty], TypeExpr::Resource(_)))
        {
            names.push(output.name(db).clone());
        }
    }
    names
}

fn follow(mut result: Expression, steps: Vec<Step>) -> Expression {
    let mut is_guarded = false;
    for step in steps {
        is_guarded &= !step.starts_chain;
        result = take(result, step.key, step.is_safe, step.from_end, is_guarded);
        is_guarded |= step.is_safe;
        if step.is_output {
            result = take(result, "value".into(), step.is_safe, false, is_guarded);
        }
    }
    result
}

pub(super) fn take(
    base: Expression,
    key: Expression,
    is_safe: bool,
    from_end: bool,
    is_guarded: bool,
) -> Expression {
    match base {
        _ if is_safe => call(
            if from_end {
                "tryIndexFromEnd"
            } else {
                "tryGet"
            },
            [base, key],
        ),
        Expression::Call(name, mut args) if is_guarded => {
            args.push(if from_end {
                object([("value", key), ("fromEnd", true.into())])
            } else {
                key
            });
            Expression::Call(name, args)
        }
        _ if from_end => call("indexFromEnd", [base, key]),
        _ => base.get(key),
    }
}
