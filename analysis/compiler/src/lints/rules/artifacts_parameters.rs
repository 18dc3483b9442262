//! The `_artifactsLocation` convention of quickstart and marketplace templates.

use crate::lints::shared::lacks;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::hir::{Anchor, Body, Decl, DeclKind, ExprId};
use tricep_analysis::interface::linked_interface;
use tricep_analysis::types::{Ty, declared_type};

pub(super) static LINT: Lint = Lint {
    code: "artifacts-parameters",
    documentation: "
An `_artifactsLocation` or `_artifactsLocationSasToken` parameter that deployment scripts cannot fill in as usual.

The two come together, and both are strings. The location's default, if it has one, is a URL or uses
`deployment().properties.templateLink.uri`. The token is secure, and its default can only be empty. A file that has both
passes them on to each module that has them too.",
    bad: "param _artifactsLocation string",
    good: "
param _artifactsLocation string

@secure()
param _artifactsLocationSasToken string = ''",
    check: Check::File(check),
    ..Lint::WARNING
};

const LOCATION: &str = "_artifactsLocation";
const TOKEN: &str = "_artifactsLocationSasToken";

fn check(context: &mut FileContext<'_>) {
    let db = context.db;
    let find = |name: &str| {
        context
            .of_kind(DeclKind::Param)
            .find(|param| param.name(db).eq_ignore_ascii_case(name))
    };
    let (location, token) = match (find(LOCATION), find(TOKEN)) {
        (Some(location), Some(token)) => (location, token),
        (Some(only), None) | (None, Some(only)) => {
            let message =
                format!("`{LOCATION}` and `{TOKEN}` belong together. Declare the other one too.");
            context.report(only.at(Anchor::Name), message);
            return;
        }
        (None, None) => return,
    };
    for param in [location, token] {
        if !declared_type(db, param).fits(db, Ty::String) {
            context.report(
                param.at(Anchor::Name),
                "Deployment scripts pass a `string` for this parameter.",
            );
        }
    }
    if token.body(db).decorator("secure").is_none() && declared_type(db, token) != Ty::Error {
        context.report(
            token.at(Anchor::Name),
            "The token grants access to the artifacts. Add `@secure()`.",
        );
    }
    let body = location.body(db);
    if let Some(default) = body.value.filter(|&default| !is_address(body, default)) {
        let message = "This default is neither a URL nor made from `deployment().properties.templateLink.uri`.";
        context.report(location.at(default), message);
    }
    let body = token.body(db);
    if let Some(default) = body
        .value
        .filter(|&default| body.string(default).is_none_or(|text| !text.is_empty()))
    {
        context.report(token.at(default), "The token's default can only be `''`.");
    }
    context
        .of_kind(DeclKind::Module)
        .for_each(|module| check_module(context, module));
}

fn check_module<'db>(context: &mut FileContext<'db>, module: Decl<'db>) {
    let (db, body) = (context.db, module.body(context.db));
    let declared =
        linked_interface(db, module).and_then(|interface| interface.params.as_object(db));
    for param in declared.map_or(&[][..], |params| params.properties()) {
        if [LOCATION, TOKEN]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(&param.name))
            && body
                .field("params")
                .is_none_or(|given| lacks(body, given, &param.name))
        {
            context.report(
                module.at(Anchor::Name),
                format!("Pass `{}` on to this module.", param.name),
            );
        }
    }
}

fn is_address(body: &Body, default: ExprId) -> bool {
    body.string(default).is_some_and(|text| {
        text.get(..4)
            .is_some_and(|start| start.eq_ignore_ascii_case("http"))
    }) || body.descendants(default).any(|it| {
        body.named_access(it)
            .is_some_and(|(_, name)| name == "templateLink")
    })
}
