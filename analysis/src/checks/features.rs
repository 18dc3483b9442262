//! Statements that exist only behind an experimental feature.

use super::Context;
use crate::config::config;
use crate::hir::{Anchor, DeclKind};

pub(super) fn check(context: &mut Context<'_>) {
    let body = context.body;
    let asserts = || {
        body.properties(body.object()?)
            .find(|(name, ..)| *name == "asserts")
            .map(|(_, key, _)| key)
    };
    let (code, at, what, feature) = match context.kind {
        DeclKind::Test => ("BCP348", Anchor::Name, "`test`", "testFramework"),
        DeclKind::Assert => ("BCP349", Anchor::Name, "`assert`", "assertions"),
        DeclKind::ExtensionConfig => (
            "BCP337",
            Anchor::Name,
            "`extensionConfig`",
            "moduleExtensionConfigs",
        ),
        DeclKind::Using if body.value.is_some() => {
            ("BCP435", Anchor::Name, "`using ... with`", "deployCommands")
        }
        DeclKind::Using => return require_settings(context),
        DeclKind::Resource => match asserts().filter(|_| context.azure_resource().is_some()) {
            Some(key) => ("BCP349", key.into(), "`asserts`", "assertions"),
            None => return,
        },
        _ => return,
    };
    if !config(context.db, context.file).feature(feature) {
        let message = format!(
            "{what} is experimental. Turn on `{feature}` under `experimentalFeaturesEnabled` in bicepconfig.json."
        );
        context.error(code, at, message);
    }
}

fn require_settings(context: &mut Context<'_>) {
    let names_template = context
        .decl
        .header(context.db)
        .target
        .as_ref()
        .is_some_and(|path| path != "none");
    if names_template && config(context.db, context.file).feature("deployCommands") {
        let message = "Under `deployCommands`, `using` must say how to deploy. Add `with { mode: 'deployment', scope: ... }`.";
        context.error("BCP443", Anchor::Whole, message);
    }
}
