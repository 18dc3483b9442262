//! A module is a nested deployment with its template inside.

use super::expressions::unwrapped;
use super::{Lowering, Site};
use crate::arm::expression::guarded;
use crate::arm::{Expression, Object, Resource, call, object, relaxed, template_text};
use crate::deployment::scope;
use crate::hir::{Anchor, Entry, Expr, ExprId};
use crate::infer::Callee;
use crate::limits;
use crate::resolve::artifact::Artifact;
use crate::resolve::{TargetScope, link, target_scope};

impl<'db> Lowering<'db> {
    pub(super) fn module(&mut self, site: &Site<'db>) -> Resource {
        let mut module = self.outline(site);
        module.identity.push("type", self.type_name(site));
        module.identity.push("apiVersion", self.api_version(site));
        module.identity.push("name", self.own_resource_name(site));
        self.add_placement(site, &mut module.identity);
        module.body.0.extend(
            self.deployment_location(site)
                .map(|location| ("location".into(), location)),
        );
        if let Some(identity) = site.body.field("identity") {
            module
                .body
                .push("identity", self.expression(site, identity));
        }
        if let Some(configs) = site.body.field("extensionConfigs") {
            self.unsupported(site.decl.at(configs), "the experimental `extensionConfigs`");
        }
        let parameters = site
            .body
            .field("params")
            .map(|params| self.arguments(site, params));
        module.body.push(
            "properties",
            deployment_properties(parameters, self.template_member(site)),
        );
        self.add_metadata(site.decl, &site.body.decorators, &mut module.body);
        module
    }

    /// A deployment above a resource group must say where its record is kept.
    pub(super) fn deployment_location(&self, site: &Site<'db>) -> Option<Expression> {
        let own = target_scope(self.db, self.file);
        let source = if own == TargetScope::ResourceGroup {
            "resourceGroup"
        } else {
            "deployment"
        };
        let level = scope(self.db, site.decl).level(own)?;
        (!matches!(level, TargetScope::ResourceGroup | TargetScope::Local))
            .then(|| call(source, []).get("location"))
    }

    fn template_member(&mut self, site: &Site<'db>) -> (&'static str, Expression) {
        let db = self.db;
        if let Some(Artifact::TemplateSpec(spec)) = Artifact::linked_by(db, site.decl) {
            return (
                "templateLink",
                object([("id", spec.resource_id().as_str().into())]),
            );
        }
        if self.embedded > limits::TEMPLATE_BYTES || self.refusal.is_some() {
            // The file has failed already, or will when it is written, so further modules are not worth building.
            return ("template", Expression::Null);
        }
        let template = match link(db, site.decl)
            .file()
            .map(|file| template_text(db, file))
        {
            Some(Ok(text)) => {
                self.embedded += text.bytes();
                match relaxed(db, [site.decl], text) {
                    Ok(text) => Expression::Json(text),
                    Err(refusal) => self.refuse(*refusal),
                }
            }
            Some(Err(refusal)) => self.refuse((**refusal).clone()),
            None => self.unsupported(site.decl.at(Anchor::Name), "a module without its file"),
        };
        ("template", template)
    }

    fn arguments(&mut self, site: &Site<'db>, params: ExprId) -> Expression {
        let Expr::Object(entries) = &site.body[unwrapped(site, params)] else {
            return self.unsupported(
                site.decl.at(params),
                "`params` that are not an object literal",
            );
        };
        let argument = |entry: &Entry| match *entry {
            Entry::Property { key, value, .. } => (
                guarded(self.expression(site, key)),
                self.argument(site, value),
            ),
            Entry::Spread(operand) => (
                self.unsupported(site.decl.at(operand), "`...` among `params`"),
                Expression::Null,
            ),
        };
        entries.iter().map(argument).collect::<Object>().into()
    }

    /// Each branch of a ternary is wrapped on its own, since either may refer to a secret and have no `value`.
    fn argument(&mut self, site: &Site<'db>, value: ExprId) -> Expression {
        let inner = unwrapped(site, value);
        match (&site.body[inner], site.inference.callee(inner)) {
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
                    self.expression(site, condition),
                    self.argument(site, then),
                    self.argument(site, otherwise),
                ],
            ),
            (Expr::Call(written), Some(Callee::Method { name, .. })) if name == "getSecret" => {
                let vault = match written
                    .receiver
                    .and_then(|receiver| self.target(site, receiver))
                {
                    Some(vault) => self.id(&vault),
                    None => self.unsupported(
                        site.decl.at(inner),
                        "a secret of a vault that is chosen this way",
                    ),
                };
                secret_reference(vault, self.expressions(site, &written.args))
            }
            _ => wrapped(
                self.passed_resource(site, value)
                    .unwrap_or_else(|| self.expression(site, value)),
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
