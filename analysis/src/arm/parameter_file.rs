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
    if let Some(build_error) = &all.build_error {
        return Err(build_error.clone());
    }
    if let Some(finding) = all.findings.first() {
        return Err(Box::new(finding.clone()));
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
    let mut parameters = Object::default();
    for (name, outcome) in &all.results.parameters {
        if is_declared(db, file, name) {
            parameters.push(name, entry(outcome)?);
        }
    }
    root.push("parameters", parameters);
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
/// others too, and Azure would reject those.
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
            let id = vault_id(subscription, group, vault);
            secret_reference(id, secret.to_vec())
        }
        Outcome::Failed => return None,
    })
}

/// The id as plain text if all its parts are known, and otherwise as a call of `resourceId`.
fn vault_id(subscription: &Expression, group: &Expression, vault: &Expression) -> Expression {
    if let Some(subscription) = subscription.as_str()
        && let Some(group) = group.as_str()
        && let Some(vault) = vault.as_str()
    {
        let group = format!("/subscriptions/{subscription}/resourceGroups/{group}");
        let id = format!("{group}/providers/Microsoft.KeyVault/vaults/{vault}");
        return id.as_str().into();
    }
    let args = [
        subscription.clone(),
        group.clone(),
        "Microsoft.KeyVault".into(),
        "vaults".into(),
        vault.clone(),
    ];
    call("resourceId", args)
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

/// Replaces a call of `externalInput` with `externalInputs('key')`, which refers to its definition.
fn name_input(inputs: &IndexSet<Expression>, expression: &mut Expression) {
    if matches!(expression, Expression::Call(name, _) if name == EXTERNAL_INPUT)
        && let Some(input) = inputs.get_full(expression)
    {
        *expression = call("externalInputs", [definition(input).0]);
    }
}

/// The entry of an input under `externalInputDefinitions`: its key, and its `kind` and `config`.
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
