//! `decompile`, `decompile-params` and pasting JSON as Bicep.

mod command;
mod differences;
mod extensions;
mod paste;
mod round_trip;
mod scopes;
mod style;

use serde_json::{Value, json};
use tricep_tests::Output;

use crate::project;

/// The members of a template, with the `$schema` of a scope such as `subscription`, or of a resource group.
fn template(scope: &str, mut members: Value) -> Value {
    let name = if scope.is_empty() {
        "deployment".to_owned()
    } else {
        format!("{scope}Deployment")
    };
    members["$schema"] = json!(format!(
        "https://schema.management.azure.com/schemas/2019-08-01/{name}Template.json#"
    ));
    members["contentVersion"] = json!("1.0.0.0");
    if members.get("resources").is_none() {
        members["resources"] = json!([]);
    }
    members
}

fn run(json: &str) -> Output {
    let project = project("");
    project.write("main.json", json);
    project.run(&["decompile", "main.json", "--stdout"])
}

/// The Bicep for a template that converts without a warning, and so with an equal plan.
#[track_caller]
fn decompiled(scope: &str, members: Value) -> String {
    let output = run(&format!("{:#}", template(scope, members)));
    assert_eq!(
        (output.status, output.stderr.as_str()),
        (0, ""),
        "{}",
        output.stdout
    );
    output.stdout
}

/// The Bicep for a template that converts, and its warnings.
#[track_caller]
fn warned(scope: &str, members: Value) -> (String, Vec<String>) {
    let output = run(&format!("{:#}", template(scope, members)));
    assert_eq!(output.status, 0, "{}", output.stderr);
    let warnings = output.stderr.lines().map(str::to_owned).collect();
    (output.stdout, warnings)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "`{part}` is in:\n{text}");
    }
}

fn network(name: &str) -> Value {
    json!({ "type": "Microsoft.Network/virtualNetworks", "apiVersion": "2023-04-01", "name": name, "location": "westeurope" })
}

fn with(mut resource: Value, more: Value) -> Value {
    resource
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().cloned().unwrap());
    resource
}
