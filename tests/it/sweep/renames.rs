//! A property test: in random programs, every rename that is accepted leaves the simulated cloud as it was.

use fastrand::Rng;
use serde_json::{Value, json};
use tricep_analysis::edit::apply;
use tricep_analysis::files::File;
use tricep_analysis::hir::declarations;
use tricep_analysis::testing::Fixture;
use tricep_compiler::build;
use tricep_ide::rename::rename;
use tricep_ide::symbol::{MentionSite, mentions};
use tricep_tests::simulator::{Cloud, GROUP, Mode};

const PROGRAMS: u64 = 40;
/// The names that are renamed, where they are declared or written as keys.
const NAMES: [&str; 5] = ["port", "host", "rules", "list", "inner"];

/// Expressions for a list of rules and for one rule. Each `LIST` and `RULE` stands for another such expression.
const LISTS: [&str; 10] = [
    "concat(LIST, LIST)",
    "union(LIST, LIST)",
    "[...LIST, RULE]",
    "(choose ? LIST : LIST)",
    "flatten([LIST, LIST])",
    "array(RULE)",
    "reduce(LIST, spare, (all, next) => concat(all, [next]))",
    "map(LIST, it => union(it, { more: 1 }))",
    "filter(LIST, it => contains(it, 'port'))",
    "map(items({ b: RULE, m: RULE }), it => it.value)",
];
const RULES: [&str; 6] = [
    "last(LIST)!",
    "union(RULE, RULE)",
    "{ ...RULE, port: 7 }",
    "shallowMerge(LIST)",
    "mapValues(RULE, it => it)",
    "{ wrapped: RULE }.wrapped",
];
/// The last few make keys visible, so they come up less often.
const SETTINGS: [&str; 10] = [
    "{ a: string(RULE.?port ?? 0) }",
    "{ a: RULE.?host ?? 'none' }",
    "{ a: string(length(LIST)) }",
    "{ a: string(RULE == RULE) }",
    "{ a: string(contains(RULE, 'host')) }",
    "{ a: nameof(rules), b: '${nameof(rules[0].port)}-a' }",
    "RULE",
    "{ a: string(LIST) }",
    "{ a: join(objectKeys(RULE), ',') }",
    "{ a: string(RULE[?key] ?? 0) }",
];

fn expand(random: &mut Rng, pattern: &str, depth: u32) -> String {
    let mut text = pattern.to_owned();
    while let Some(start) = text.find("LIST").or(text.find("RULE")) {
        let choices: &[&str] = match (text[start..].starts_with("LIST"), depth) {
            (true, 0) => &["rules", "others", "[{ port: 3, host: 'c' }]"],
            (false, 0) => &["rules[0]", "others[0]", "{ port: 4 }"],
            (true, _) => &LISTS,
            (false, _) => &RULES,
        };
        let choice = choices[random.usize(..choices.len())];
        let inner_depth = random.u32(..depth.max(1));
        let inner = expand(random, choice, inner_depth);
        text.replace_range(start..start + "LIST".len(), &format!("any({inner})"));
    }
    text
}

fn program(random: &mut Rng) -> String {
    let mut file = |middle: &str| {
        let limit = if random.bool() { 6 } else { SETTINGS.len() };
        let settings = SETTINGS[random.usize(..limit)];
        let text = format!(
            "param spare array = []
param choose bool = true
param key string = 'port'
{middle}
resource group 'Microsoft.Network/networkSecurityGroups@2024-05-01' = {{
  name: 'id-${{uniqueString(deployment().name)}}'
  location: 'here'
  properties: any({{ settings: {settings} }})
}}
"
        );
        expand(random, &text, 2)
    };
    let main = file(
        "type rule = { port: int?, host: string? }
param rules rule[] = [{ port: 1, host: 'a' }]
module inner 'inner.bicep' = [for turn in range(0, 2): { params: { rules: concat(rules, [{ port: turn }]) } }]
var others = inner[1].outputs.list",
    );
    let inner = file(
        "param rules array
var others = [{ port: 2, host: 'b' }]
output list array = LIST",
    );
    format!("{main}//- inner.bicep\n{inner}")
}

fn deployed(fixture: &Fixture) -> Result<Value, String> {
    let text = build::template(&fixture.db, fixture.file)
        .map_err(|failure| failure.diagnostic.message.clone())?;
    let template = serde_json::from_str(&text).unwrap();
    let mut cloud = Cloud::new(0);
    cloud.deploy(GROUP, &template, &json!({}), Mode::Incremental)?;
    Ok(json!(cloud.writable_state()))
}

#[test]
fn an_accepted_rename_keeps_what_is_deployed() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..PROGRAMS {
        let text = program(&mut Rng::with_seed(seed));
        let (fixture, mut renamed) = (Fixture::new(&text), Fixture::new(&text));
        let db = &fixture.db;
        let before = deployed(&fixture).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let decls = fixture
            .files
            .iter()
            .flat_map(|&file| declarations(db, file));
        let mut tried = Vec::new();
        for mention in decls.flat_map(|&decl| mentions(db, decl)) {
            if !NAMES.contains(&mention.name) || matches!(mention.site, MentionSite::Expr(_)) {
                continue;
            }
            let (file, offset) = (mention.decl.file(db), mention.range.start());
            let Ok(edits) = rename(db, file, offset, "fresh", &fixture.files) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            if tried.contains(&edits) {
                continue;
            }
            let mut new_text = String::new();
            for &file in &fixture.files {
                let text = apply(db, file, &edits);
                File::edit(&mut renamed.db, file.path(db), text.as_str().into());
                new_text += &text;
            }
            assert_eq!(
                deployed(&renamed).as_ref(),
                Ok(&before),
                "seed {seed}:\n{new_text}"
            );
            tried.push(edits);
        }
    }
    assert!(
        refused > 0 && accepted > 2 * refused,
        "{accepted} accepted, {refused} refused"
    );
}
