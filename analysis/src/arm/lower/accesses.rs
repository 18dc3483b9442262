//! Chains of `.name` and `[index]`. After a `.?`, the rest of a chain joins one `tryGet`.

use super::expressions::unwrapped;
use super::imports::symbol;
use super::reads::{LIST_OUTPUTS, consume};
use super::{Lowering, Site};
use crate::arm::{Expression, Object, call, object};
use crate::hir::{BinaryOp, Expr, ExprId, Name};
use crate::types::{Flags, Kind, Ty};

#[derive(Clone)]
pub(super) struct Step {
    pub(super) key: Expression,
    pub(super) is_safe: bool,
    from_end: bool,
    /// Parentheses close before it, so no earlier `.?` covers it.
    starts_chain: bool,
    /// It picks one of a module's outputs, whose content lies under `value`.
    pub(super) is_output: bool,
}

impl<'db> Lowering<'db> {
    pub(super) fn access(&mut self, site: &Site<'db>, expr: ExprId) -> Expression {
        let (body, mut steps, mut root) = (site.body, Vec::new(), expr);
        let target = loop {
            if let Some(target) = self.target(site, root) {
                break Some(target);
            }
            let Some((base, is_safe)) = body.access(root) else {
                break None;
            };
            let imported = symbol(self.db, site, root).map(|it| self.variable(&it));
            if let Some(start) = imported.or_else(|| self.computed_identity(site, root)) {
                steps.reverse();
                return follow(start, steps);
            }
            let (key, from_end) = match &body[root] {
                Expr::Index {
                    index, from_end, ..
                } => (self.expression(site, *index), *from_end),
                _ => (
                    body.named_access(root)
                        .map(|(_, name)| name.into())
                        .unwrap_or_default(),
                    false,
                ),
            };
            let starts_chain = body.is_grouped(body.unasserted(base));
            let is_output = self.is_outputs(site, base);
            if is_output
                && root != expr
                && site
                    .inference
                    .ty(root)
                    .non_null(self.db)
                    .as_resource(self.db)
                    .is_some()
            {
                return self.unsupported(
                    site.decl.at(expr),
                    "a read from a resource that a module outputs",
                );
            }
            steps.push(Step {
                key,
                is_safe,
                from_end,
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
            Some(target) => self.bounded(site.decl.at(expr), |it| it.read(&target, &mut steps)),
            None => self
                .chosen_identity(site, root, &mut steps)
                .unwrap_or_else(|| self.expression(site, root)),
        };
        self.depth -= added;
        let mut chain = follow(base, steps);
        self.freshen(site, expr, &mut chain);
        chain
    }

    /// `resource[name]`, if each value that `name` can have is a member that is known at the start. `reference` would
    /// lack some of those, and may not stand in a variable.
    fn computed_identity(&mut self, site: &Site<'db>, expr: ExprId) -> Option<Expression> {
        let (
            db,
            &Expr::Index {
                base,
                index,
                safe: is_safe,
                ..
            },
        ) = (self.db, &site.body[expr])
        else {
            return None;
        };
        let target = site
            .body
            .string(index)
            .is_none()
            .then(|| self.target(site, base))??;
        let owner = site.inference.ty(base);
        let is_known = |name: &&Name| {
            owner
                .property(db, name)
                .is_some_and(|it| it.flags.contains(Flags::KNOWN_AT_START))
        };
        let names = site
            .inference
            .ty(index)
            .members(db)
            .into_iter()
            .map(|it| it.as_str(db).filter(is_known));
        let mut members = Object::default();
        for name in names.collect::<Option<Vec<_>>>()? {
            let step = Step {
                key: name.into(),
                is_safe,
                from_end: false,
                starts_chain: false,
                is_output: false,
            };
            members.push(name, self.member(&target, step));
        }
        Some(match members.0.len() {
            1 => members.0.remove(0).1,
            _ => Expression::from(members).get(self.expression(site, index)),
        })
    }

    /// The first of `steps` on a choice between resources or modules, if `reference` would lack that member.
    fn chosen_identity(
        &mut self,
        site: &Site<'db>,
        choice: ExprId,
        steps: &mut Vec<Step>,
    ) -> Option<Expression> {
        let step = steps
            .first()
            .filter(|it| matches!(it.key.as_str(), Some("id" | "name" | "type")))?;
        let is_deployed =
            |ty: &Ty<'db>| matches!(ty.kind(self.db), Kind::Resource(_) | Kind::Module(_));
        if !site
            .inference
            .ty(choice)
            .members(self.db)
            .iter()
            .any(is_deployed)
        {
            return None;
        }
        let value = self.in_each_branch(site, choice, step)?;
        Some(consume(steps, value))
    }

    /// `(c ? a : b).step` as `c ? a.step : b.step`, and `(a ?? b).step` as `a.?step ?? b.step`, also through variables.
    fn in_each_branch(
        &mut self,
        site: &Site<'db>,
        choice: ExprId,
        step: &Step,
    ) -> Option<Expression> {
        let (db, expr) = (self.db, unwrapped(site, choice));
        self.bounded(site.decl.at(expr), |lowering| {
            match (lowering.target(site, expr), &site.body[expr]) {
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
                    let [then, otherwise] =
                        [then, otherwise].map(|branch| lowering.in_each_branch(site, branch, step));
                    Some(call(
                        "if",
                        [lowering.expression(site, condition), then?, otherwise?],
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
                        site,
                        left,
                        &Step {
                            is_safe: true,
                            ..step.clone()
                        },
                    );
                    Some(call(
                        "coalesce",
                        [if_there?, lowering.in_each_branch(site, right, step)?],
                    ))
                }
                (None, _) => {
                    let value = site.decl.written(expr).variable_value(db)?;
                    lowering.in_each_branch(&Site::of(db, value.decl), value.expr, step)
                }
            }
        })
    }

    fn member(&mut self, target: &Site<'db>, step: Step) -> Expression {
        let mut steps = vec![step];
        let start = self.read(target, &mut steps);
        follow(start, steps)
    }

    /// Whether `expr` gives a module's `outputs` as `reference` does, each with its content under `value`.
    fn is_outputs(&mut self, site: &Site<'db>, expr: ExprId) -> bool {
        let (db, expr) = (self.db, site.body.unasserted(expr));
        let is_module = |ty: &Ty<'db>| matches!(ty.kind(db), Kind::Module(_));
        if let Some((owner, name)) = site.body.named_access(expr)
            && site.inference.ty(owner).members(db).iter().any(is_module)
        {
            return name == "outputs";
        }
        // They may have come through variables, ternaries and objects.
        let types = site.inference.ty(expr).non_null(db).members(db);
        if types.is_empty() || !types.iter().all(|ty| self.outputs.contains(ty)) {
            return false;
        }
        let is_listing =
            |part: &Expression| matches!(part, Expression::Call(name, _) if name == LIST_OUTPUTS);
        let secret = types.iter().filter(|ty| ty.holds_secrets(db)).count();
        let is_listed = secret > 0 && self.expression(site, expr).any(&is_listing);
        if is_listed && secret < types.len() {
            self.unsupported(
                site.decl.at(expr),
                "a choice between `outputs` of which only some hold secrets",
            );
        }
        !is_listed
    }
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

fn take(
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
