//! Statements that exist only behind an experimental feature.

use tricep_codes as codes;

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
        DeclKind::Test => (
            codes::TEST_FEATURE_OFF,
            Anchor::Name,
            "`test`",
            "testFramework",
        ),
        DeclKind::Assert => (
            codes::ASSERT_FEATURE_OFF,
            Anchor::Name,
            "`assert`",
            "assertions",
        ),
        DeclKind::ExtensionConfig => (
            codes::INVALID_PARAMETER_FILE_DECLARATION,
            Anchor::Name,
            "`extensionConfig`",
            "moduleExtensionConfigs",
        ),
        DeclKind::Using if body.value.is_some() => (
            codes::USING_WITH_FEATURE_OFF,
            Anchor::Name,
            "`using ... with`",
            "deployCommands",
        ),
        DeclKind::Using => return require_settings(context),
        DeclKind::Resource => match asserts().filter(|_| context.azure_resource().is_some()) {
            Some(key) => (
                codes::ASSERT_FEATURE_OFF,
                key.into(),
                "`asserts`",
                "assertions",
            ),
            None => return,
        },
        _ => return,
    };
    if !config(context.db, context.file).feature(feature) {
        let message = format!(
            "{what} is experimental. Turn on `{feature}` under `experimentalFeaturesEnabled` in bicepconfig.json."
        );
        context.report(code, at, message);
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
        context.report(codes::USING_WITHOUT_DEPLOYMENT, Anchor::Whole, message);
    }
}
