//! A refactoring keeps what is deployed and keeps secrets secret, and nothing that the editor shows spells one out.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::hir::parse;
use tricep_analysis::testing::Fixture;
use tricep_compiler::build::template;
use tricep_compiler::diagnostics::{diagnostics, rule_fixes, shown_findings};
use tricep_ide::assists::{Kind, Resolve};
use tricep_ide::hover::{hover, with_arm_expression};
use tricep_ide::inlay_hints::{HintKind, inlay_hints};
use tricep_syntax::{TextRange, TextSize};
use tricep_tests::invariants::actions;
use tricep_tests::simulator::{Cloud, GROUP, Mode};

const SECRET: &str = "open-sesame";

/// Values for the properties of a zone. `#` stands for the zone before it.
const VALUES: [&str; 13] = [
    "'fixed'",
    "'cost$${prefix}\\t{x}'",
    "label",
    "password",
    "login.key",
    "login.user",
    "deployment().name",
    "run",
    "nameof(login.user)",
    "empty(extras) ? 'none' : extras[0]",
    "string(#.properties.registrationVirtualNetworks)",
    "guid(#.id)",
    "reference(#.id).zoneType",
];

fn random_file(random: &mut fastrand::Rng) -> String {
    let mut text = "param prefix string = 'shop'
param extras array = []
@secure()
param password string
var label = '${prefix}-web'
var run = deployment().name
var login = { user: label, key: 'k=${password}' }
"
    .to_owned();
    for position in 0..3 {
        let mut value = || {
            let choices = if position == 0 {
                &VALUES[..10]
            } else {
                &VALUES
            };
            let chosen = random.choice(choices).unwrap();
            chosen.replace('#', &format!("zone{}", position.max(1) - 1))
        };
        text += &format!(
            "resource zone{position} 'Microsoft.Network/dnsZones@2018-05-01' = {{
  name: '${{prefix}}{position}.example'
  location: 'global'
  properties: {{ zoneType: 'Public', registrationVirtualNetworks: [{{ id: {} }}, {{ id: {} }}] }}
}}
",
            value(),
            value()
        );
    }
    let name = if random.bool() { "name: 'app'" } else { "" };
    text + &format!(
        "module app 'app.bicep' = {{ {name} }}
output size int = length(label)
//- app.bicep
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {{
  name: '${{uniqueString(deployment().name)}}.example'
  location: 'global'
}}
"
    )
}

/// The resources and outputs after a deployment. It fails if the history shows the secret.
fn deployed(fixture: &Fixture) -> Result<Value, String> {
    let text = template(&fixture.db, fixture.file).map_err(|it| it.diagnostic.message)?;
    let template: Value = serde_json::from_str(&text).unwrap();
    let mut cloud = Cloud::new(0);
    let parameters = json!({ "password": SECRET });
    let outputs = cloud.deploy(GROUP, &template, &parameters, Mode::Incremental)?;
    let sources: String = fixture
        .files
        .iter()
        .map(|it| it.text(&fixture.db))
        .collect();
    for (id, record) in &cloud.history {
        let properties = &record["properties"];
        let outputs = properties["outputs"].as_object().into_iter().flatten();
        let is_plain = |name: &str| !sources.contains(&format!("@secure()\noutput {name} "));
        let mut shown = outputs.filter(|(name, _)| is_plain(name)).map(|(_, it)| it);
        if properties["parameters"].to_string().contains(SECRET)
            || shown.any(|it| it.to_string().contains(SECRET))
        {
            return Err(format!("the history of {id} shows the secret"));
        }
    }
    Ok(json!([cloud.writable_state(), outputs]))
}

/// The fixture's text after `edits`.
fn edited(fixture: &Fixture, edits: &[TextEdit]) -> String {
    let db = &fixture.db;
    let mut files = fixture.files.clone();
    files.extend(edits.iter().map(|it| it.file).find(|it| !it.exists(db)));
    let mut text = String::new();
    for file in files {
        let name = file.path(db).file_name().unwrap().display();
        text += &format!("//- {name}\n{}", apply(db, file, edits));
    }
    text
}

#[test]
fn a_refactoring_keeps_the_simulated_result() {
    let mut random = fastrand::Rng::with_seed(14);
    let mut titles = BTreeSet::new();
    for _ in 0..12 {
        let fixture = Fixture::new(&random_file(&mut random));
        let (db, file) = (&fixture.db, fixture.file);
        let before =
            deployed(&fixture).unwrap_or_else(|error| panic!("{error}: {}", file.text(db)));
        let mut seen = BTreeSet::new();
        for node in parse(db, file).syntax().descendants() {
            if !node.kind().is_declaration() && random.u8(..6) != 0 {
                continue;
            }
            let range = node.text_range();
            for offered in actions(db, file, range, Resolve::None, &fixture.files) {
                let is_refactoring = matches!(offered.kind, Kind::Extract | Kind::Inline)
                    || offered.title.starts_with("Convert");
                if !is_refactoring {
                    continue;
                }
                let chosen = Resolve::One(&offered.title);
                let resolved = actions(db, file, range, chosen, &fixture.files);
                let Some(Ok(edits)) = resolved.into_iter().find_map(|it| it.edits) else {
                    continue;
                };
                let text = edited(&fixture, &edits);
                if seen.insert(text.clone()) {
                    let after = deployed(&Fixture::new(&text));
                    assert_eq!(after.as_ref(), Ok(&before), "{}:\n{text}", offered.title);
                    titles.insert(offered.title);
                }
            }
        }
    }
    for title in [
        "Extract into a module",
        "Extract a variable",
        "Extract a parameter",
    ] {
        assert!(titles.contains(title), "{title} is not among {titles:?}");
    }
}

#[test]
fn a_fix_that_changes_more_than_it_seems_to_says_so() {
    let titles = |text: &str| -> String {
        let fixture = Fixture::new(text);
        let findings = shown_findings(&fixture.db, fixture.file);
        let fixes = findings.flat_map(|it| rule_fixes(&fixture.db, it));
        fixes.map(|fix| fix.title + "\n").collect()
    };
    let child = "resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'z' }
resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = { name: '${zone.name}/www' }\n";
    assert_eq!(titles(child), "Write `parent: zone`\n");
    assert_eq!(
        titles(&format!("{child}output key string = guid(record.name)")),
        "Write `parent: zone`, which shortens the name that `key` reads\n"
    );
    let guarded = |ty: &str, key: &str, otherwise: &str| {
        titles(&format!(
            "param a {ty}\nparam key {key}\noutput b string? = contains(a, key) ? a[key] : {otherwise}"
        ))
    };
    assert_eq!(guarded("object", "string", "null"), "Use `.?` and `??`\n");
    assert!(guarded("object", "string", "'x'").contains("also replaces a null"));
    assert_eq!(guarded("array", "int", "'x'"), "");
}

/// All that the editor shows for the first file.
fn everything_shown(text: &str) -> String {
    let fixture = Fixture::new(text);
    let (db, file) = (&fixture.db, fixture.file);
    let whole = TextRange::up_to(TextSize::of(file.text(db)));
    let hints = inlay_hints(db, file, whole, &[HintKind::Value, HintKind::Type]);
    let mut shown = format!("{:?} {hints:?}", diagnostics(db, file));
    for element in parse(db, file).syntax().descendants_with_tokens() {
        let start = element.text_range().start();
        if let Some(found) = hover(db, file, start) {
            shown += &with_arm_expression(db, file, start, found).markdown;
        }
        for action in actions(db, file, TextRange::empty(start), Resolve::None, &[]) {
            shown += &action.title;
        }
    }
    shown
}

const TAKER: &str = "//- taker.bicep
@secure()
param key string = ''
param count int = 0
@allowed(['a'])
param choice string = 'a'
@maxLength(2)
param short string = ''
";

#[test]
fn loaded_content_that_goes_to_a_secure_place_is_never_shown() {
    let misuses = "module wrong 'taker.bicep' = { params: { count: data, choice: data.key, short: data.key } }
var sum = data.key + 1
var missing = data.nothing
var picked = { a: 1 }[data.key]
var twice = { '${data.key}': 1, '${data.key}': 2 }
var again = -loadJsonContent('./data.json').key
@minValue(data.key)
param limited int
resource one 'Microsoft.Network/dnsZones@2018-05-01' = { name: data.key, location: 'global', '${data.key}': 1 }
resource two 'Microsoft.Network/dnsZones@2018-05-01' = { name: data.key, location: 'global' }
output flag bool = data.key";
    let file = |passed: &str| {
        format!(
            "var data = loadJsonContent('data.json')\n{passed}\n{misuses}\n\
             //- data.json\n{{\"key\": \"{SECRET}\"}}\n{TAKER}"
        )
    };
    assert!(everything_shown(&file("")).contains(SECRET));
    for passed in [
        "module m 'taker.bicep' = { params: { key: data.key } }",
        "module m 'taker.bicep' = [for it in [data]: { params: { key: it.key } }]",
        "module m 'taker.bicep' = { params: { key: loadJsonContent('data.json').key } }",
        "@secure()\nparam p string = loadTextContent('data.json')",
        "resource s 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = { name: 'v/s', properties: { value: data.key } }",
    ] {
        let shown = everything_shown(&file(passed));
        if let Some(at) = shown.find(SECRET) {
            let start = shown.floor_char_boundary(at.saturating_sub(200));
            panic!("{passed}\nshows {}", &shown[start..at]);
        }
    }
}

#[test]
fn messages_hide_a_literal_that_goes_to_a_secure_place() {
    let messages = |passed: &str| {
        let fixture = Fixture::new(&format!(
            "var text = '{SECRET}'\nmodule m 'taker.bicep' = {{ params: {{ count: text, {passed} }} }}\n{TAKER}"
        ));
        format!("{:?}", diagnostics(&fixture.db, fixture.file))
    };
    assert!(messages("").contains(SECRET));
    assert!(!messages("key: text").contains(SECRET));
}
