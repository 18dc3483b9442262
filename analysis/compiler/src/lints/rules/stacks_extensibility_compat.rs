//! Extension settings that a deployment stack cannot keep.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::config::config;
use tricep_analysis::finding::Severity;
use tricep_analysis::hir::{DeclKind, Expr, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "stacks-extensibility-compat",
    default_level: Some(Severity::Info),
    documentation: "
A secure setting of an extension that does not come from a key vault, or a plain one that does.

A deployment stack keeps an extension's settings, to delete its resources later. It stores a secure one only as a
reference to a key vault. The rule covers `extensionConfig` in a parameter file and a module's `extensionConfigs`.",
    bad: "
extensionConfig cluster with {
  namespace: 'default'
  kubeConfig: readEnvironmentVariable('KUBE_CONFIG')
}",
    good: "
extensionConfig cluster with {
  namespace: 'default'
  kubeConfig: az.getSecret('subscription', 'group', 'vault', 'kubeConfig')
}",
    check: Check::Declaration(&[DeclKind::Extension, DeclKind::ExtensionConfig, DeclKind::Module], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let body = context.body;
    // Without the feature, an extension's own settings are not what a stack keeps.
    if context.kind == DeclKind::Extension
        && !config(context.db, context.file()).feature("moduleExtensionConfigs")
    {
        return;
    }
    if context.kind != DeclKind::Module {
        body.value
            .into_iter()
            .for_each(|settings| check_settings(context, settings));
    } else if let Some(all) = body.field("extensionConfigs") {
        body.properties(all)
            .for_each(|(_, _, settings)| check_settings(context, settings));
    }
}

fn check_settings(context: &mut Context<'_>, settings: ExprId) {
    let (db, body) = (context.db, context.body);
    for (name, _, value) in body.properties(settings) {
        let Some(expected) = context.inference.expected(value) else {
            continue;
        };
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            let is_from_vault =
                matches!(&body[value], Expr::Call(call) if call.name.text == "getSecret");
            let is_extension = |part: ExprId| {
                context
                    .bindings
                    .value(part)
                    .is_some_and(|it| it.kind(db) == DeclKind::Extension)
            };
            match body[value] {
                Expr::Ternary {
                    then, otherwise, ..
                } => pending.extend([then, otherwise]),
                _ if is_from_vault == expected.is_secure(db)
                    || body.descendants(value).any(is_extension) => {}
                _ if is_from_vault => {
                    context.report(
                        value,
                        format!(
                            "`{name}` is not secure, so a stack cannot read it from a key vault."
                        ),
                    );
                }
                _ => {
                    _ = context.report(
                        value,
                        format!("A stack can keep `{name}` only if it comes from `getSecret`."),
                    )
                }
            }
        }
    }
}
