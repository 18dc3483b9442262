//! Writes the JSON of a `.bicepparam` file, from the values that `assignments` computed.
//!
//! Each parameter has a `value`, a key vault `reference`, or an `expression` that needs external
//! inputs. Those inputs are listed once, under `externalInputDefinitions`, and expressions refer to
//! them by key.

use indexmap::IndexSet;
use tricep_codes as codes;

use super::assignments::{EXTERNAL_INPUT, Environment, Outcome, assignments};
use super::lower::{into_setting, secret_reference};
use super::{BuildError, Expression, JsonText, Object, call, object, unwritable, write};
use crate::db::Db;
use crate::files::File;
use crate::interface::{linked_interface, using};

pub const PARAMETERS_SCHEMA: &str =
    "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#";

/// For a `.bicepparam` file without errors.
pub fn parameter_file<'db>(
    db: &'db dyn Db,
    file: File,
    environment: Environment,
) -> Result<String, BuildError<'db>> {
    let all = assignments(db, file, environment);
    if let Some(build_error) = all
        .build_error
        .clone()
        .or_else(|| all.findings.first().cloned().map(Box::new))
    {
        return Err(build_error);
    }
    let inputs = &all.results.inputs;
    let entry = |outcome: &Outcome| {
        let mut entry = entry(outcome).ok_or_else(|| without_value(db, file))?;
        entry.rewrite(&mut |inner| name_input(inputs, inner));
        Ok::<_, BuildError<'db>>(entry)
    };
    let mut root = Object::from_iter([
        ("$schema", PARAMETERS_SCHEMA.into()),
        ("contentVersion", "1.0.0.0".into()),
    ]);
    let parameters = all
        .results
        .parameters
        .iter()
        .filter(|(name, _)| is_declared(db, file, name))
        .map(|(name, outcome)| entry(outcome).map(|entry| (name, entry)));
    root.push("parameters", parameters.collect::<Result<Object, _>>()?);
    let mut extension_configs = Object::default();
    for (extension, settings) in &all.results.extension_configs {
        let mut config = Object::default();
        for (name, outcome) in settings {
            config.push(name, into_setting(entry(outcome)?));
        }
        extension_configs.push(extension, config);
    }
    if !extension_configs.is_empty() {
        root.push("extensionConfigs", extension_configs);
    }
    if !inputs.is_empty() {
        root.push(
            "externalInputDefinitions",
            inputs
                .iter()
                .enumerate()
                .map(definition)
                .collect::<Object>(),
        );
    }
    if let Some(configuration) = &all.results.configuration {
        root.push("usingConfig", entry(configuration)?);
    }
    write(&root.into())
        .map(|text| text.written())
        .map_err(|reason| unwritable(db, file, reason))
}

/// Whether the file's template has this parameter. A base that several templates share may set
/// others too, and Azure would refuse those.
fn is_declared(db: &dyn Db, file: File, name: &str) -> bool {
    let template = using(db, file).and_then(|using| linked_interface(db, using));
    template.is_none_or(|template| template.params.property(db, name).is_some())
}

fn entry(outcome: &Outcome) -> Option<Expression> {
    Some(match outcome {
        // A value is no expression, so nothing in it is escaped.
        Outcome::Known(value) => object([(
            "value",
            Expression::Json(JsonText::from(format!("{value:#}")).into()),
        )]),
        Outcome::Pending(expression) => object([("expression", expression.clone().into_call())]),
        Outcome::Secret(args) => {
            let ([subscription, group, vault], secret) = args.split_first_chunk()?;
            let id = match (subscription.as_str(), group.as_str(), vault.as_str()) {
                (Some(subscription), Some(group), Some(vault)) => {
                    let group = format!("/subscriptions/{subscription}/resourceGroups/{group}");
                    format!("{group}/providers/Microsoft.KeyVault/vaults/{vault}")
                        .as_str()
                        .into()
                }
                _ => {
                    let ty = ["Microsoft.KeyVault".into(), "vaults".into()];
                    call(
                        "resourceId",
                        [subscription.clone(), group.clone()]
                            .into_iter()
                            .chain(ty)
                            .chain([vault.clone()]),
                    )
                }
            };
            secret_reference(id, secret.to_vec())
        }
        Outcome::Failed => return None,
    })
}

fn without_value<'db>(db: &'db dyn Db, file: File) -> BuildError<'db> {
    let place = crate::hir::declarations(db, file)[0].at(crate::hir::Anchor::Name);
    let message = "This file has no JSON form, because one of its values could not be computed.";
    Box::new(crate::finding::Finding::new(
        codes::NO_TEMPLATE_FORM,
        place,
        message,
    ))
}

fn name_input(inputs: &IndexSet<Expression>, expression: &mut Expression) {
    if matches!(expression, Expression::Call(name, _) if name == EXTERNAL_INPUT)
        && let Some(input) = inputs.get_full(expression)
    {
        *expression = call("externalInputs", [definition(input).0]);
    }
}

/// Its key, and its `kind` and `config`.
fn definition((number, input): (usize, &Expression)) -> (Expression, Expression) {
    let args = if let Expression::Call(_, args) = input {
        args.as_slice()
    } else {
        &[]
    };
    let kind = args
        .first()
        .and_then(Expression::as_str)
        .unwrap_or_default();
    let key = format!(
        "{}_{number}",
        kind.replace(|it: char| !it.is_alphanumeric(), "_")
    );
    (
        key.as_str().into(),
        object(["kind", "config"].into_iter().zip(args.iter().cloned())),
    )
}
