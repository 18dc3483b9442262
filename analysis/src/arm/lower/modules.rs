//! A module is a nested deployment with its template inside.

use super::expressions::unwrapped;
use super::indirect::pick;
use super::{DeclContext, Lowering};
use crate::arm::expression::guarded;
use crate::arm::{
    Expression, Object, Resource, call, object, overrides_allowed, relaxed, template_text,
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
        let parameters = context
            .body
            .field("params")
            .map(|params| self.arguments(context, params));
        let mut properties =
            deployment_properties(parameters, self.template_member(context)).into_object();
        if let Some(configs) = context.body.field("extensionConfigs") {
            properties.push("extensionConfigs", self.extension_configs(context, configs));
        }
        module.body.push("properties", properties);
        self.add_metadata(context.decl, &context.body.decorators, &mut module.body);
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

    fn template_member(&mut self, context: &DeclContext<'db>) -> (&'static str, Expression) {
        let db = self.db;
        if let Some(Artifact::TemplateSpec(spec)) = Artifact::linked_by(db, context.decl) {
            return (
                "templateLink",
                object([("id", spec.resource_id().as_str().into())]),
            );
        }
        if self.is_for_plan() || self.dry_run.is_some() && !overrides_allowed(db, context.decl) {
            return ("template", Expression::Null);
        }
        if self.embedded > limits::TEMPLATE_BYTES || self.build_error.is_some() {
            // The file has failed already, or will when it is written, so further modules are not worth building.
            return ("template", Expression::Null);
        }
        let template = match link(db, context.decl)
            .file()
            .map(|file| template_text(db, file))
        {
            Some(Ok(text)) => {
                self.embedded += text.bytes();
                match relaxed(db, [context.decl], text) {
                    Ok(text) => Expression::Json(text),
                    Err(build_error) => self.refuse(*build_error),
                }
            }
            Some(Err(build_error)) => self.refuse((**build_error).clone()),
            None => self.unsupported(context.decl.at(Anchor::Name), "a module without its file"),
        };
        ("template", template)
    }

    fn arguments(&mut self, context: &DeclContext<'db>, params: ExprId) -> Expression {
        let Expr::Object(entries) = &context.body[unwrapped(context, params)] else {
            return self.unsupported(
                context.decl.at(params),
                "`params` that are not an object literal",
            );
        };
        let argument = |entry: &Entry| match *entry {
            Entry::Property { key, value, .. } => (
                guarded(self.expression(context, key)),
                self.argument(context, value),
            ),
            Entry::Spread(operand) => (
                self.unsupported(context.decl.at(operand), "`...` among `params`"),
                Expression::Null,
            ),
        };
        entries.iter().map(argument).collect::<Object>().into()
    }

    /// Each branch of a ternary is wrapped on its own, since either may refer to a secret and have no `value`.
    pub(super) fn argument(&mut self, context: &DeclContext<'db>, value: ExprId) -> Expression {
        let inner = unwrapped(context, value);
        match (&context.body[inner], context.inference.callee(inner)) {
            (
                &Expr::Ternary {
                    condition,
                    then,
                    otherwise,
                },
                _,
            ) => call(
                "if",
                [
                    self.expression(context, condition),
                    self.argument(context, then),
                    self.argument(context, otherwise),
                ],
            ),
            (Expr::Call(written), Some(Callee::Method { name, .. })) if name == "getSecret" => {
                let vault = match written
                    .receiver
                    .and_then(|receiver| self.target(context, receiver))
                {
                    Some(vault) => self.id(&vault),
                    None if let Some(receiver) = written.receiver
                        && has_identity_form(self.db, context.decl.written(receiver)) =>
                    {
                        pick(self.identity_form(context, receiver), "id")
                    }
                    None => self.unsupported(
                        context.decl.at(inner),
                        "a secret of a vault that is chosen this way",
                    ),
                };
                secret_reference(vault, self.expressions(context, &written.args))
            }
            _ => wrapped(
                self.passed_resource(context, value)
                    .unwrap_or_else(|| self.expression(context, value)),
            ),
        }
    }
}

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

/// `template` is that member, or `templateLink`.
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
