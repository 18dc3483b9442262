//! Module declarations.
//!
//! A module becomes a `Microsoft.Resources/deployments` resource that holds the module's whole
//! template. That template is built once for all callers, by `template_text`, and is embedded as
//! finished JSON. Each entry of `params` becomes `{ value }`, or `{ reference }` for a secret in a
//! key vault.

use super::expressions::skip_casts;
use super::indirect::pick;
use super::{DeclContext, Lowering};
use crate::arm::expression::escape_copy_key;
use crate::arm::{
    Expression, Object, Resource, call, object, overrides_allowed, template_text,
    with_allowed_overridden,
};
use crate::deployment::{has_identity_form, scope};
use crate::hir::{Anchor, Entry, Expr, ExprId};
use crate::infer::Callee;
use crate::limits;
use crate::resolve::artifact::Artifact;
use crate::resolve::{TargetScope, link, target_scope};

impl<'db> Lowering<'db> {
    pub(super) fn module(&mut self, context: &DeclContext<'db>) -> Resource {
        let mut module = self.outline(context);
        module.module = self.module_reference(context.decl);
        module.identity.push("type", self.type_name(context));
        module
            .identity
            .push("apiVersion", self.api_version(context));
        module
            .identity
            .push("name", self.own_resource_name(context));
        self.add_placement(context, &mut module.identity);
        module.body.0.extend(
            self.deployment_location(context)
                .map(|location| ("location".into(), location)),
        );
        if let Some(identity) = context.body.field("identity") {
            module
                .body
                .push("identity", self.expression(context, identity));
        }
        let mut parameters = context
            .body
            .field("params")
            .map(|params| self.arguments(context, params));
        let mut template = self.template_member(context);
        self.decorate_module(context, &module, &mut parameters, &mut template.1);
        let mut properties = deployment_properties(parameters, template).into_object();
        if let Some(configs) = context.body.field("extensionConfigs") {
            properties.push("extensionConfigs", self.extension_configs(context, configs));
        }
        module.body.push("properties", properties);
        self.add_metadata(context.decl, &context.body.decorators, &mut module.body);
        self.keep_probes_apart(context.decl, &mut module);
        module
    }

    /// A deployment above a resource group must say where its record is kept.
    pub(super) fn deployment_location(&self, context: &DeclContext<'db>) -> Option<Expression> {
        let own = target_scope(self.db, self.file);
        let source = if own == TargetScope::ResourceGroup {
            "resourceGroup"
        } else {
            "deployment"
        };
        let level = scope(self.db, context.decl).level(own)?;
        (!matches!(level, TargetScope::ResourceGroup | TargetScope::Local))
            .then(|| call(source, []).get("location"))
    }

    /// The `template` of the nested deployment, or the `templateLink` to a template spec.
    fn template_member(&mut self, context: &DeclContext<'db>) -> (&'static str, Expression) {
        if let Some(Artifact::TemplateSpec(spec)) = Artifact::linked_by(self.db, context.decl) {
            let link = object([("id", spec.resource_id().as_str().into())]);
            return ("templateLink", link);
        }
        ("template", self.embedded_template(context))
    }

    /// The module's template, or null where nothing would use it.
    fn embedded_template(&mut self, context: &DeclContext<'db>) -> Expression {
        let db = self.db;
        if self.is_for_plan() {
            return Expression::Null;
        }
        // A dry run needs the template only to see whether an override of `@allowed` can be
        // applied.
        if self.dry_run.is_some() && !overrides_allowed(db, context.decl) {
            return Expression::Null;
        }
        // The file has failed already, or will when it is written.
        if self.embedded > limits::TEMPLATE_BYTES || self.build_error.is_some() {
            return Expression::Null;
        }
        let Some(file) = link(db, context.decl).file() else {
            return self.unsupported(context.decl.at(Anchor::Name), "a module without its file");
        };
        let text = match template_text(db, file) {
            Ok(text) => text,
            Err(build_error) => return self.fail((**build_error).clone()),
        };
        self.embedded += text.bytes();
        match with_allowed_overridden(db, [context.decl], text) {
            Ok(text) => Expression::Json(text),
            Err(build_error) => self.fail(*build_error),
        }
    }

    pub(super) fn arguments(&mut self, context: &DeclContext<'db>, params: ExprId) -> Expression {
        let Expr::Object(entries) = &context.body[skip_casts(context, params)] else {
            return self.unsupported(
                context.decl.at(params),
                "`params` that are not an object literal",
            );
        };
        let argument = |entry: &Entry| match *entry {
            Entry::Property { key, value, .. } => (
                escape_copy_key(self.expression(context, key)),
                self.argument(context, value),
            ),
            Entry::Spread(operand) => (
                self.unsupported(context.decl.at(operand), "`...` among `params`"),
                Expression::Null,
            ),
        };
        entries.iter().map(argument).collect::<Object>().into()
    }

    /// One entry of `params`, as `{ value }` or `{ reference }`.
    pub(super) fn argument(&mut self, context: &DeclContext<'db>, value: ExprId) -> Expression {
        let inner = skip_casts(context, value);
        // Each branch is wrapped on its own, since either may be a secret, which has no `value`.
        if let Expr::Ternary {
            condition,
            then,
            otherwise,
        } = context.body[inner]
        {
            let condition = self.expression(context, condition);
            let then = self.argument(context, then);
            let otherwise = self.argument(context, otherwise);
            return call("if", [condition, then, otherwise]);
        }
        if let Expr::Call(written) = &context.body[inner]
            && let Some(Callee::Method { name, .. }) = context.inference.callee(inner)
            && name == "getSecret"
        {
            let vault = written
                .receiver
                .and_then(|vault| self.vault_id(context, vault));
            let Some(vault) = vault else {
                let what = "a secret of a vault that is chosen this way";
                return self.unsupported(context.decl.at(inner), what);
            };
            return secret_reference(vault, self.expressions(context, &written.args));
        }
        match self.passed_resource(context, value) {
            Some(id) => wrapped(id),
            None => wrapped(self.expression(context, value)),
        }
    }

    /// The id of the key vault on which `getSecret` is called.
    fn vault_id(&mut self, context: &DeclContext<'db>, vault: ExprId) -> Option<Expression> {
        if let Some(target) = self.target(context, vault) {
            return Some(self.id(&target));
        }
        if !has_identity_form(self.db, context.decl.expr_ref(vault)) {
            return None;
        }
        Some(pick(self.identity_form(context, vault), "id"))
    }
}

/// Puts `{ value }` around an argument.
fn wrapped(mut value: Expression) -> Expression {
    match &mut value {
        // A ternary from an inlined variable.
        Expression::Call(name, args) if name == "if" => {
            args[1..]
                .iter_mut()
                .for_each(|branch| *branch = wrapped(std::mem::take(branch)));
            return value;
        }
        Expression::Loop(repeated) => {
            repeated.input = std::mem::take(&mut repeated.input).into_call()
        }
        _ => {}
    }
    object([("value", value)])
}

/// The `properties` of a nested deployment. `template` is the key and value of its `template` or
/// `templateLink`.
pub(super) fn deployment_properties(
    parameters: Option<Expression>,
    template: (&str, Expression),
) -> Expression {
    let settings = [
        (
            "expressionEvaluationOptions",
            object([("scope", "inner".into())]),
        ),
        ("mode", "Incremental".into()),
    ];
    object(
        settings
            .into_iter()
            .chain(parameters.map(|it| ("parameters", it)))
            .chain([template]),
    )
}

/// A parameter that Azure fills from a vault. `secret` is its name, and perhaps its version.
pub(in crate::arm) fn secret_reference(vault: Expression, secret: Vec<Expression>) -> Expression {
    let named = ["secretName", "secretVersion"].into_iter().zip(secret);
    object([(
        "reference",
        object(
            [("keyVault", object([("id", vault)]))]
                .into_iter()
                .chain(named),
        ),
    )])
}
