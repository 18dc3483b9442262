//! Extensions: their declarations, and the configuration that a module call passes to them.
//!
//! A configuration is passed as settings, each `{ value }` or `{ keyVaultReference }`.
//! `extensions('name').config` gives this deployment's own in the same form, so it can be handed on
//! as it is, and must be unwrapped for any other use.

use super::accesses::Step;
use super::expressions::{Lower, skip_casts};
use super::{DeclContext, Lowering};
use crate::arm::expression::escape_copy_key;
use crate::arm::{Expression, LanguageVersion, Object, call, object};
use crate::hir::{Anchor, DeclKind, Entry, Expr, ExprId};
use crate::types::{Provider, extensions};

/// The version of Azure's own extension that the official compiler names.
const AZURE_EXTENSION_VERSION: &str = "0.2.972";

impl<'db> Lowering<'db> {
    pub(super) fn add_extension(&mut self, context: &DeclContext<'db>, all: &mut Object) {
        let found = extensions(self.db, self.file)
            .iter()
            .find(|extension| extension.decl == Some(context.decl));
        let Some((alias, Ok(provider))) = found.map(|it| (&it.name, &it.provider)) else {
            return;
        };
        let (name, version) = match provider {
            Provider::Sys => ("System", "1.0.0"),
            Provider::Az => ("AzureResourceManager", AZURE_EXTENSION_VERSION),
            Provider::Kubernetes => ("Kubernetes", "1.0.0"),
            Provider::Package(catalog) => (catalog.settings().name, catalog.settings().version),
            Provider::Unloaded => return,
        };
        let is_configured = self.language == LanguageVersion::V2_2Experimental;
        let config = context.body.value.map(|_| match self.value(context) {
            Expression::Object(config) if is_configured => {
                let defaults = config
                    .0
                    .into_iter()
                    .map(|(key, value)| (key, object([("defaultValue", value)])));
                defaults.collect::<Object>().into()
            }
            _ if is_configured => self.unsupported(
                context.decl.at(Anchor::Whole),
                "a configuration that is no object literal",
            ),
            config => config,
        });
        let members = [
            (if is_configured { "name" } else { "provider" }, name.into()),
            ("version", version.into()),
        ];
        all.push(
            alias,
            object(
                members
                    .into_iter()
                    .chain(config.map(|config| ("config", config))),
            ),
        );
    }

    /// The `extensionConfigs` of a module call.
    pub(super) fn extension_configs(
        &mut self,
        context: &DeclContext<'db>,
        all: ExprId,
    ) -> Expression {
        self.each_member(context, all, Self::extension_config)
            .unwrap_or_else(|| {
                let what = "computed `extensionConfigs`. Name each extension";
                self.unsupported(context.decl.at(all), what)
            })
    }

    /// The start of the chain `steps` on `root`, if that reads an extension's `config` as a value.
    pub(super) fn extension_read(
        &mut self,
        context: &DeclContext<'db>,
        root: ExprId,
        steps: &mut Vec<Step>,
    ) -> Option<Expression> {
        let extension = self.extension_named(context, root)?;
        if let Some(setting) = steps.get_mut(1) {
            setting.is_output = true;
            return Some(extension);
        }
        let config = extension.get(steps.pop()?.key);
        Some(map_values(config, |it| {
            call("tryGet", [it, "value".into()])
        }))
    }

    fn extension_config(&mut self, context: &DeclContext<'db>, config: ExprId) -> Expression {
        if let Some(choice) = self.each_branch(context, config, Self::extension_config) {
            return choice;
        }
        if let Some(own) = self.own_config(context, config) {
            return own;
        }
        self.each_member(context, config, Self::setting)
            .unwrap_or_else(|| {
                let values = self.expression(context, config);
                map_values(values, |it| object([("value", it)]))
            })
    }

    fn setting(&mut self, context: &DeclContext<'db>, value: ExprId) -> Expression {
        if let Some(choice) = self.each_branch(context, value, Self::setting) {
            return choice;
        }
        if let Some((config, name)) = context.body.named_access(skip_casts(context, value))
            && let Some(own) = self.own_config(context, config)
        {
            return own.get(name);
        }
        into_setting(self.argument(context, value))
    }

    /// This deployment's settings, if `expr` is the `config` of an extension.
    fn own_config(&self, context: &DeclContext<'db>, expr: ExprId) -> Option<Expression> {
        let (base, member) = context.body.named_access(skip_casts(context, expr))?;
        Some(self.extension_named(context, base)?.get(member))
    }

    fn extension_named(&self, context: &DeclContext<'db>, expr: ExprId) -> Option<Expression> {
        let decl = context.bindings.value(expr)?;
        if decl.kind(self.db) != DeclKind::Extension
            || self.language != LanguageVersion::V2_2Experimental
        {
            return None;
        }
        let extension = extensions(self.db, self.file)
            .iter()
            .find(|it| it.decl == Some(decl))?;
        Some(call("extensions", [(&extension.name).into()]))
    }

    /// `expr`, if it is a ternary, with `lower` applied to both branches.
    fn each_branch(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        lower: Lower<'db>,
    ) -> Option<Expression> {
        let Expr::Ternary {
            condition,
            then,
            otherwise,
        } = context.body[skip_casts(context, expr)]
        else {
            return None;
        };
        let condition = self.expression(context, condition);
        let branches = [then, otherwise].map(|it| lower(self, context, it));
        Some(call("if", [condition].into_iter().chain(branches)))
    }

    /// `expr`, if it is an object without a spread, with `lower` applied to each value.
    fn each_member(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        lower: Lower<'db>,
    ) -> Option<Expression> {
        let Expr::Object(entries) = &context.body[skip_casts(context, expr)] else {
            return None;
        };
        let mut members = Object::default();
        for entry in entries {
            let Entry::Property { key, value, .. } = *entry else {
                return None;
            };
            members.push(
                escape_copy_key(self.expression(context, key)),
                lower(self, context, value),
            );
        }
        Some(members.into())
    }
}

/// A setting is like the argument of a parameter, but has another name for a secret's reference.
pub(in crate::arm) fn into_setting(mut argument: Expression) -> Expression {
    if let Expression::Object(members) = &mut argument
        && let Some(secret) = members.remove("reference")
    {
        members.push("keyVaultReference", secret);
    }
    argument
}

fn map_values(members: Expression, change: fn(Expression) -> Expression) -> Expression {
    let name = Expression::from("setting");
    let changed = change(call("lambdaVariables", [name.clone()]));
    call("mapValues", [members, call("lambda", [name, changed])])
}

/// The extension that runs the modules of a `local` deployment.
pub(super) fn add_local_extension(language: LanguageVersion, all: &mut Object) {
    let is_configured = language == LanguageVersion::V2_2Experimental;
    let key = if is_configured { "name" } else { "provider" };
    let members = [(key, "LocalNested".into()), ("version", "0.0.0".into())];
    all.push("az0synthesized", object(members));
}
