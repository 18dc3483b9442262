//! Reads of a resource or module, such as `account.id` or `network.outputs.subnet`.
//!
//! What the file itself says (`id`, `name`, `type`, `apiVersion`) is computed in place, and costs
//! no request. The rest comes from Azure during the deployment: `properties` from
//! `reference(address)`, other members from `reference(address, version, 'full')`, and secure
//! outputs from a `list*` call. The address is the symbolic name if the template has one for it,
//! and otherwise the id.

use super::accesses::Step;
use super::{DeclContext, Lowering};
use crate::arm::{Expression, LanguageVersion, call};
use crate::builtins::is_list_function;
use crate::config::config;
use crate::deployment::{
    Read, ReadById, ReadForm, is_missing_from_value, is_symbolic_by_dialect, read_by_id,
    read_by_name, uses_apply_deployment,
};
use crate::hir::{Anchor, Call, DeclKind, ExprId};
use crate::interface::linked_interface;
use crate::template::LIST_OUTPUTS;
use crate::types::{Kind, Namespace};

impl<'db> Lowering<'db> {
    /// The start of the chain `steps` on `target`. Removes the steps that it accounts for.
    pub(super) fn read(&mut self, target: &DeclContext<'db>, steps: &mut Vec<Step>) -> Expression {
        let Some(first) = steps.first() else {
            return self.whole(target);
        };
        let (name, is_safe) = (first.key.as_str().unwrap_or_default(), first.is_safe);
        let is_module = target.decl.kind(self.db) == DeclKind::Module;
        let may_be_missing = first.key.as_str().is_none_or(is_missing_from_value);
        let value = match name {
            "name" if is_module => self.own_resource_name(target),
            "outputs" if is_module && self.reads_secret(target, steps) => {
                // Listed outputs have no `value` around them.
                for step in steps.iter_mut().take(2) {
                    step.is_output = false;
                }
                call(
                    LIST_OUTPUTS,
                    [self.address(target), self.api_version(target)],
                )
            }
            _ if self.is_completing && may_be_missing && !matches!(name, "name" | "type") => {
                let whole = self.whole(target);
                return self.if_deployed_when(is_safe, target, whole);
            }
            _ if is_module || !self.is_azure(target) => {
                let properties = self.properties(target);
                return self.if_deployed_when(is_safe, target, properties);
            }
            // These two are known even if the resource is not deployed.
            "type" => return consume_step(steps, self.type_name(target)),
            "apiVersion" => return consume_step(steps, self.api_version(target)),
            "id" => self.id(target),
            "name" => self.own_resource_name(target),
            "properties" if !is_safe => self.properties(target),
            _ => {
                let full = self.full(target);
                return self.if_deployed_when(is_safe, target, full);
            }
        };
        let value = self.if_deployed_when(is_safe, target, value);
        consume_step(steps, value)
    }

    /// A safe access (`r.?x`) gives null while the condition of `r` is false. A plain one does not
    /// check.
    fn if_deployed_when(
        &mut self,
        is_safe: bool,
        target: &DeclContext<'db>,
        value: Expression,
    ) -> Expression {
        if !is_safe {
            return value;
        }
        self.if_deployed(target, value)
    }

    /// A resource, a module or a loop of them as a value.
    pub(super) fn whole(&mut self, target: &DeclContext<'db>) -> Expression {
        let value = self.read_whole(target);
        if self.is_completing {
            return self.complete(target, value);
        }
        value
    }

    fn read_whole(&mut self, target: &DeclContext<'db>) -> Expression {
        let is_full = target.decl.kind(self.db) == DeclKind::Resource && self.is_azure(target);
        if target.decl.header(self.db).is_loop && target.index.is_none() {
            if !self.has_symbol(target) {
                let what = "a read of this whole loop, because runtime values identify its resources. Read them in a module";
                return self.unsupported(target.decl.at(Anchor::Name), what);
            }
            let extent = is_full.then(|| Expression::from("full"));
            return self.read_active_twin(target, |symbol| {
                call("references", [symbol].into_iter().chain(extent.clone()))
            });
        }
        if is_full {
            self.full(target)
        } else {
            self.properties(target)
        }
    }

    /// Lowers a hand-written `reference('name')` or `list*('name', ...)` in a template that is
    /// symbolic only because it uses the dialect. A symbolic template does not find a resource by
    /// its name, so the call gets the id or the symbol instead. `None` for any other call.
    pub(super) fn readdress_call(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        written: &Call,
    ) -> Option<Expression> {
        let db = self.db;
        if !self.is_symbolic() {
            return None;
        }
        let by_name = is_symbolic_by_dialect(db, self.file)
            .then(|| read_by_name(db, context.decl.expr_ref(expr)));
        let Some(read) = by_name.flatten() else {
            return self.read_compared_by_id(context, expr, written);
        };
        let target = match read.symbol {
            Some(symbol) if symbol.decl == context.decl => self.target(context, symbol.expr)?,
            Some(symbol) => self.target(&DeclContext::of(db, symbol.decl), symbol.expr)?,
            None => DeclContext::of(db, read.target),
        };
        // Without an API version, an id would not find a resource that is written in a nested
        // deployment.
        let is_nested =
            uses_apply_deployment(db, read.target) && self.twin_condition(&target).is_none();
        let mut args = vec![if is_nested && written.args.len() == 1 {
            self.address(&target)
        } else {
            self.id(&target)
        }];
        args.extend(self.expressions(context, &written.args[1..]));
        Some(call(written.name.text.clone(), args))
    }

    /// `reference(id)` asks for the response to a PUT, which `@onlyIfModified` makes in a nested
    /// deployment or not at all. With an API version it is a GET that waits for the stand-in.
    fn read_compared_by_id(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        written: &Call,
    ) -> Option<Expression> {
        let ReadById::Compared(target) = read_by_id(self.db, context.decl.expr_ref(expr))? else {
            return None;
        };
        if !uses_apply_deployment(self.db, target) {
            return None;
        }
        let id = self.expression(context, written.args[0]);
        let version = self.api_version(&DeclContext::of(self.db, target));
        Some(call("reference", [id, version]))
    }

    /// A function that is called on a resource or on `this`.
    pub(super) fn method(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        written: &Call,
    ) -> Expression {
        let name = &written.name.text;
        let receiver_type = written
            .receiver
            .map(|it| context.inference.ty(it).kind(self.db));
        if let Some(Kind::Namespace(Namespace::This(_))) = receiver_type {
            // The live resource, or null.
            let existing = call("target", ["full".into()]);
            return match name.as_str() {
                "exists" => call("not", [call("empty", [existing])]),
                _ => existing,
            };
        }
        let target = written
            .receiver
            .and_then(|receiver| self.target(context, receiver));
        match target.filter(|target| is_list_function(name) && self.is_azure(target)) {
            Some(target) => {
                let mut args = self.expressions(context, &written.args);
                if args.is_empty() {
                    args.push(self.api_version(&target));
                }
                self.read_active_twin(&target, |address| {
                    call(name.clone(), [address].into_iter().chain(args.clone()))
                })
            }
            None => {
                let what = format!(
                    "this call of `{name}`. Call it on the symbol of one of Azure's own resources"
                );
                self.unsupported(context.decl.at(expr), &what)
            }
        }
    }

    /// `resourceInfo('r')`, if the experimental feature is on and the chain `steps` at `expr`
    /// starts with one of its members.
    pub(super) fn resource_info(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        target: &DeclContext<'db>,
        steps: &[Step],
    ) -> Option<Expression> {
        let db = self.db;
        if self.language < LanguageVersion::V2_1Experimental
            || !config(db, self.file).feature("resourceInfoCodegen")
        {
            return None;
        }
        let first = steps
            .first()
            .filter(|it| !it.is_safe && !self.is_for_plan())?;
        let is_member = matches!(first.key.as_str()?, "id" | "name" | "type" | "apiVersion");
        // What names or places a resource is computed before Resource Manager knows the others.
        let is_late = context.decl.kind(db) == DeclKind::Output
            || ["properties", "params"]
                .iter()
                .any(|name| context.body.is_within(expr, context.body.field(name)));
        let is_plain = target.decl.kind(db) == DeclKind::Resource
            && self.is_azure(target)
            && self.has_symbol(target)
            && !uses_apply_deployment(db, target.decl);
        (is_member && is_late && is_plain).then(|| call("resourceInfo", [self.address(target)]))
    }

    /// The id, where a parameter or an output passes the resource itself.
    pub(super) fn passed_resource(
        &mut self,
        context: &DeclContext<'db>,
        value: ExprId,
    ) -> Option<Expression> {
        let db = self.db;
        let ty = context.body.annotation.map(|ty| &context.body[ty]);
        let is_passed = matches!(ty, Some(crate::hir::TypeExpr::Resource(_)))
            || context.decl.kind(db) == DeclKind::Module
                && context.inference.expected(value)?.as_resource(db).is_some();
        let target = self.target(context, value).filter(|_| is_passed)?;
        Some(self.id(&target))
    }

    /// A plain `reference('r')` gives the response to the PUT, which can lack properties. If the
    /// read at `expr` is `ReadForm::Fresh`, this gives the `reference` at the start of `chain` an
    /// API version, so that it makes a GET.
    pub(super) fn apply_fresh_read(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        chain: &mut Expression,
    ) {
        let db = self.db;
        if let Expression::Call(function, args) = chain_start(chain)
            && (function.as_str(), args.len()) == ("reference", 1)
            && let Some(read) = Read::around(db, context.decl.expr_ref(expr))
            && let Some(resource) = read
                .declared()
                .filter(|_| read.form(db) == Some(ReadForm::Fresh))
        {
            let full = call(
                "reference",
                [
                    args.remove(0),
                    self.api_version(&DeclContext::of(db, resource)),
                    "full".into(),
                ],
            );
            *chain_start(chain) = full.get("properties");
        }
    }

    /// The `properties` of the deployed resource.
    fn properties(&mut self, target: &DeclContext<'db>) -> Expression {
        if self.twin_condition(target).is_some() {
            return self.full(target).get("properties");
        }
        let version = (!self.has_symbol(target)).then(|| self.api_version(target));
        call(
            "reference",
            std::iter::once(self.address(target)).chain(version),
        )
    }

    /// The whole deployed resource, with `location`, `identity` and the like.
    fn full(&mut self, target: &DeclContext<'db>) -> Expression {
        let version = self.api_version(target);
        self.read_active_twin(target, |address| {
            call("reference", [address, version.clone(), "full".into()])
        })
    }

    /// `value`, or null while the condition of `target` is false.
    pub(super) fn if_deployed(
        &mut self,
        target: &DeclContext<'db>,
        value: Expression,
    ) -> Expression {
        match self.condition(target) {
            Some(condition) => call("if", [condition, value, Expression::Null]),
            None => value,
        }
    }

    /// Whether the output that `steps` pick after `outputs` is secure, so that `reference` would
    /// lack it.
    fn reads_secret(&self, module: &DeclContext<'db>, steps: &[Step]) -> bool {
        let db = self.db;
        let Some(outputs) = linked_interface(db, module.decl).map(|interface| interface.outputs)
        else {
            return false;
        };
        // Official quirk: an output that is picked with brackets is listed as soon as any is
        // secure.
        let named = steps
            .get(1)
            .filter(|step| !step.is_indexed)
            .and_then(|step| outputs.property(db, step.key.as_str()?));
        named
            .map_or(outputs, |output| output.ty)
            .contains_secrets(db)
    }
}

/// Whether the outputs of a module are listed anywhere in `value`.
pub(super) fn lists_outputs(value: &Expression) -> bool {
    value.any(&|part| matches!(part, Expression::Call(name, _) if name == LIST_OUTPUTS))
}

/// Drops the first step, whose result is `value`. If it was a `.?`, the next step becomes one,
/// since `value` may be null.
pub(super) fn consume_step(steps: &mut Vec<Step>, value: Expression) -> Expression {
    let first = steps.remove(0);
    if let Some(next) = steps.first_mut() {
        next.is_safe |= first.is_safe;
    }
    value
}

/// What a chain of accesses picks from.
fn chain_start(mut chain: &mut Expression) -> &mut Expression {
    let is_access = |it: &Expression| match it {
        Expression::Call(name, args) => {
            matches!(name.as_str(), "tryGet" | "indexFromEnd" | "tryIndexFromEnd")
                && !args.is_empty()
        }
        other => matches!(other, Expression::Access(_)),
    };
    while is_access(chain) {
        chain = match chain {
            Expression::Access(parts) => &mut parts.0,
            Expression::Call(_, args) => &mut args[0],
            _ => unreachable!("only these are accesses"),
        };
    }
    chain
}
