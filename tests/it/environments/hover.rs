//! Values in hovers.

use serde_json::json;
use tricep_tests::{Editor, poll};

use super::{DEV, PROD, SHOP, choose, eventually, request, start};
use crate::project;

fn whole_hover(editor: &mut Editor, name: &str, offset: usize) -> String {
    let at = json!({ "position": editor.position(name, offset) });
    let hover = request(editor, "textDocument/hover", name, at).unwrap();
    hover["contents"]["value"].as_str().unwrap_or("").to_owned()
}

/// The last paragraph of the hover at the `|` in `place`.
fn hover(editor: &mut Editor, name: &str, place: &str) -> String {
    let start = editor.text(name).find(&place.replace('|', "")).unwrap();
    let text = whole_hover(editor, name, start + place.find('|').unwrap());
    text.rsplit("\n\n").next().unwrap().to_owned()
}

#[test]
fn a_table_shows_where_environments_and_calls_differ() {
    let project = project(SHOP);
    let mut editor = start(&project, &["main.bicep", "store.bicep", DEV]);
    choose(&mut editor, "main.bicep", Some(PROD));
    let table = "| environment | module call | value |
| --- | --- | --- |
| **prod** | `stores[0]` | `'stprodred'` |
| **prod** | `stores[1]` | `'stprodblue'` |
| dev |  | `'stdevred'` |";
    // The other environments follow the announcement of the active one.
    poll(
        || hover(&mut editor, "store.bicep", "name: a|ccountName"),
        |it| *it == table,
    );
    let two = |heading: &str, prod: &str, dev: &str| {
        format!(
            "| environment | {heading} |\n| --- | --- |\n| **prod** | {prod} |\n| dev | {dev} |"
        )
    };
    let expected = [
        ("var p|refix", two("value", "`'stprod'`", "`'stdev'`")),
        ("${t|eam}", two("value", "`'red'`, `'blue'`", "`'red'`")),
        (
            "outputs.n|ame",
            two("value", "`'stprodred'`", "`'stdevred'`"),
        ),
        ("&|& is", two("value", "`true`", "`false`")),
        ("!|= 'lab'", "Value in **prod**, dev: `true`".to_owned()),
        (
            "resource a|ddress",
            two("name", "`'ip-prod'`", "not deployed: `isPublic` is false"),
        ),
    ];
    poll(
        || hover(&mut editor, "main.bicep", expected[0].0),
        |it| *it == expected[0].1,
    );
    for (place, text) in expected {
        assert_eq!(hover(&mut editor, "main.bicep", place), text, "{place}");
    }
}

#[test]
fn values_follow_edits_and_stay_text() {
    let project = project(
        "param size string
param isLarge bool = size == 'large'
output sku object = { tier: isLarge ? 'Premium' : size, fixed: 'a' }
//- main.bicepparam
using 'main.bicep'
param size = 'large'",
    );
    let mut editor = start(&project, &["main.bicep", "main.bicepparam"]);
    let tier = |editor: &mut Editor| hover(editor, "main.bicep", "t|ier");
    eventually(&mut editor, "Value in **main**: `'Premium'`", tier);
    assert!(!hover(&mut editor, "main.bicep", "f|ixed").contains("Value"));
    editor.replace("main.bicepparam", "large", "`[a](b)");
    assert!(!tier(&mut editor).contains("Premium'`"));
    eventually(&mut editor, "Value in **main**: `` '`[a](b)' ``", tier);
    assert_eq!(
        hover(&mut editor, "main.bicepparam", "s|ize"),
        "Value in **main**: `` '`[a](b)' ``"
    );
}

#[test]
fn no_secret_is_shown_anywhere() {
    let project = project(
        "@secure()
param token string
param plain string
param settings object
var derived = toUpper(token)
var loaded = trim(loadTextContent('key.txt'))
var both = { first: plain, rest: [settings.deep] }
module db 'db.bicep' = { params: { login: plain, key: loaded, extra: settings.deep, hint: derived } }
output isLong bool = length(both) > 1
//- db.bicep
param login string
@secure()
param key string
@secure()
param extra string
param hint string
var properties = { administratorLogin: 'admin', administratorLoginPassword: login, version: '${key}${extra}${hint}' }
resource server 'Microsoft.Sql/servers@2023-08-01' = { name: 'shop', location: 'westus', properties: properties }
//- key.txt
hunter1
//- main.bicepparam
using 'main.bicep'
param token = 'hunter2'
param plain = 'hunter3'
param settings = { deep: 'hunter4', shown: 'harmless' }",
    );
    let files = ["main.bicep", "db.bicep"];
    let mut editor = start(&project, &files);
    eventually(&mut editor, "Value in **main**: `<secret>`", |it| {
        hover(it, "db.bicep", "param l|ogin")
    });
    assert_eq!(
        hover(&mut editor, "main.bicep", "param s|ettings"),
        "Value in **main**: `{ deep: <secret>, shown: 'harmless' }`"
    );
    let mut shown = String::new();
    for name in files {
        for offset in 0..editor.text(name).len() {
            shown += &whole_hover(&mut editor, name, offset);
        }
        shown += &super::hints(&mut editor, name);
    }
    let all = json!({ "instances": true });
    let view = request(&mut editor, "tricep/plan", "main.bicep", all);
    let key = json!({ "key": "/db/server" });
    let body = request(&mut editor, "tricep/planBody", "main.bicep", key);
    shown += &format!("{}{}", view.unwrap(), body.unwrap());
    let leak = shown.to_lowercase().find("hunter");
    assert_eq!(leak.map(|at| &shown[at.saturating_sub(200)..at + 7]), None);
}

#[test]
fn a_hover_hides_what_the_plan_view_does() {
    let project = project(
        "param plain string
var API_KEY = toLower(plain)
var settings = [{ name: 'DB_PASSWORD', value: plain }]
var resourceToken = toLower('Abcdefg')
output all array = [API_KEY, settings, resourceToken]
//- main.bicepparam
using 'main.bicep'
param plain = 'hunter2'",
    );
    let mut editor = start(&project, &["main.bicep"]);
    eventually(&mut editor, "Value in **main**: `<secret>`", |it| {
        hover(it, "main.bicep", "var A|PI_KEY")
    });
    for (place, value) in [
        (
            "var s|ettings",
            "[{ name: 'DB_PASSWORD', value: <secret> }]",
        ),
        ("var r|esourceToken", "'abcdefg'"),
    ] {
        let expected = format!("Value in **main**: `{value}`");
        assert_eq!(hover(&mut editor, "main.bicep", place), expected);
    }
}

#[test]
fn no_type_or_default_spells_out_a_value_that_is_shown_as_a_secret() {
    let project = project(
        "param phrase string = 'hunter1'
var near = 'hunter2'
var far = 'hunter3'
var both = { inner: 'hunter4', region: 'westus' }
var harmless = 'shown'
module db 'db.bicep' = { params: { key: near, plain: [phrase, far, both.inner], hint: harmless } }
//- db.bicep
@secure()
param key string
param plain string[]
param hint string
resource servers 'Microsoft.Sql/servers@2023-08-01' = [for (it, index) in plain: {
  name: '${hint}${index}'
  location: 'westus'
  properties: { administratorLoginPassword: it, version: key }
}]
//- main.bicepparam
using 'main.bicep'",
    );
    let mut editor = start(&project, &["main.bicep"]);
    let text = editor.text("main.bicep");
    eventually(&mut editor, "Value in **main**: `<secret>`", |it| {
        hover(it, "main.bicep", "var f|ar")
    });
    for place in ["phrase", "near", "far", "inner]"] {
        for (offset, _) in text.match_indices(place) {
            let shown = whole_hover(&mut editor, "main.bicep", offset);
            assert!(
                shown.contains("<secret>") && !shown.contains("hunter"),
                "{shown}"
            );
        }
    }
    let mut at = |place: &str| whole_hover(&mut editor, "main.bicep", text.find(place).unwrap());
    assert!(at("harmless").contains("var harmless 'shown'"));

    // Without a plan, the file alone tells of what goes straight to a secure place.
    choose(&mut editor, "main.bicep", None);
    editor.replace("main.bicep", "shown", "seen");
    let near = whole_hover(&mut editor, "main.bicep", text.find("near").unwrap());
    assert_eq!(near, "```bicep\nvar near string\n```");
}
