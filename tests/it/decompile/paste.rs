//! `tricep/pasteAsBicep`.

use serde_json::{Value, json};

use super::{assert_has, network, template};
use crate::project;

fn paste(fixture: &str, text: &str) -> Result<Value, Value> {
    let project = project(fixture);
    let mut editor = project.editor();
    let mut params = editor.document("main.bicep");
    params["position"] = editor.position("main.bicep", fixture.find("$0").unwrap());
    params["text"] = json!(text);
    editor.try_request("tricep/pasteAsBicep", params)
}

#[test]
fn a_value_is_indented_for_its_place() {
    let pasted = paste(
        "var a = {\r\n  b: $0\r\n}\r\n",
        r#"{ "c": ["[parameters('size')]"] }"#,
    )
    .unwrap();
    assert_eq!(pasted["kind"], "value");
    assert_eq!(
        pasted["text"],
        "{\r\n    c: [\r\n      size\r\n    ]\r\n  }"
    );
}

#[test]
fn resources_and_templates_become_declarations() {
    let resource = paste(
        "param name string\n$0",
        &network("[parameters('name')]").to_string(),
    )
    .unwrap();
    assert_eq!(resource["kind"], "resources");
    assert_has(
        resource["text"].as_str().unwrap(),
        &["resource virtualNetwork 'Microsoft", "name: name"],
    );
    let whole = template("", json!({ "parameters": { "size": { "type": "int" } } }));
    assert_eq!(
        paste("$0", &whole.to_string()).unwrap()["text"],
        "param size int"
    );
}

#[test]
fn other_text_is_left_to_the_editor() {
    let json = r#"{ "a": 1 }"#;
    for (fixture, text) in [
        ("var a = '$0'", json),
        ("// $0", json),
        ("var a = $0", "{ a: 'b' }"),
        ("var a = $0", "plain"),
    ] {
        assert_eq!(paste(fixture, text), Ok(Value::Null), "{fixture}");
    }
    let refusal = paste("var a = $0", "{\n\"a\": \"[f(]\" }").unwrap_err();
    assert_has(refusal["message"].as_str().unwrap(), &["line 2"]);
}
