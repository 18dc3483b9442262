//! Keeps the rules in VS Code's schema of `bicepconfig.json` current. `UPDATE_EXPECT=1` rewrites them.

use std::path::Path;

use serde_json::{Map, Value, json};
use tricep_analysis::config::level_name;
use tricep_compiler::lints::{self, Lint};

#[test]
fn the_schema_lists_every_rule_with_its_options() {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../editors/vscode/schemas/bicepconfig.json");
    let mut schema: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
    let rules = schema
        .pointer_mut("/properties/analyzers/properties/core/properties/rules/properties")
        .unwrap();
    *rules = Value::Object(
        lints::ALL
            .iter()
            .map(|lint| (lint.code.to_owned(), rule(lint)))
            .collect(),
    );
    expect_test::expect_file![path].assert_eq(&format!("{schema:#}\n"));
}

fn rule(lint: &Lint) -> Value {
    let mut properties =
        Map::from_iter([("level".to_owned(), json!({ "$ref": "#/definitions/level" }))]);
    properties.extend(
        lint.options
            .iter()
            .map(|(name, meaning)| (name.to_string(), json!({ "markdownDescription": meaning }))),
    );
    let description = format!(
        "{} Default level: {}.",
        lint.summary(),
        level_name(lint.default_level)
    );
    json!({ "type": "object", "markdownDescription": description, "properties": properties })
}
