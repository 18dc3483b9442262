//! A property test of the offline plan: what it calls known is what the simulator deploys, and what it says must fail does.

use fastrand::Rng;
use serde_json::{Value, json};
use tricep_plan::{Certainty, Context, Offline};
use tricep_tests::simulator::{Cloud, GROUP, Mode, Status, Submission};

use crate::dialect::built;

const PROGRAMS: u64 = 60;
const ZONE: &str = "'Microsoft.Network/dnsZones@2018-05-01'";
const PARAMETERS: &str =
    "param word string\nparam flag bool\nparam words string[]\nparam number int";

/// Writes random expressions. Some fail for some values of the parameters.
struct Writer {
    random: Rng,
    /// The strings that only a run can give, where those are allowed.
    late: &'static [&'static str],
}

impl Writer {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.random.usize(..choices.len())].to_owned()
    }

    /// Fills each `#TEXT`, `#LIST` and `#TEST` in one of the patterns.
    fn fill(&mut self, patterns: &[&str], depth: u32) -> String {
        let pattern = self.pick(patterns);
        let mut parts = pattern.split('#');
        let mut filled = parts.next().unwrap().to_owned();
        for part in parts {
            let (hole, rest) = part.split_at(4);
            filled += &match hole {
                "TEXT" => self.text(depth - 1),
                "LIST" => self.list(depth - 1),
                _ => self.test(depth - 1),
            };
            filled += rest;
        }
        filled
    }

    fn text(&mut self, depth: u32) -> String {
        if depth > 0 {
            let patterns = [
                "format('{0}-{1}', #TEXT, #TEXT)",
                "toUpper(#TEXT)",
                "take(#TEXT, number)",
                "substring(#TEXT, 0, number)",
                "replace(#TEXT, '-', '')",
                "uniqueString(#TEXT)",
                "guid(#TEXT)",
                "string(length(#TEXT))",
                "string(length(#LIST))",
                "(#TEST ? #TEXT : #TEXT)",
                "join(#LIST, '.')",
                "concat(#LIST, [word])[number]",
                "(concat(#LIST, words)[?number] ?? #TEXT)",
                "union({ a: #TEXT }, { b: #TEXT }).a",
            ];
            return self.fill(&patterns, depth);
        }
        if !self.late.is_empty() && self.random.bool() {
            return self.pick(self.late);
        }
        self.pick(&[
            "word",
            "word",
            "'Plain'",
            "resourceGroup().name",
            "resourceGroup().location",
            "subscription().subscriptionId",
            "deployment().name",
        ])
    }

    fn list(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.pick(&["words", "split(resourceGroup().id, '/')"]);
        }
        let patterns = [
            "[#TEXT, #TEXT]",
            "split(#TEXT, '-')",
            "union(#LIST, [#TEXT])",
            "skip(#LIST, number)",
            "map(#LIST, item => '${item}!')",
            "filter(#LIST, item => length(item) > number)",
        ];
        self.fill(&patterns, depth)
    }

    fn test(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.pick(&["flag", "(number > 1)"]);
        }
        let patterns = [
            "(string(#TEXT) == string(#TEXT))",
            "empty(#TEXT)",
            "startsWith(#TEXT, #TEXT)",
            "contains(#LIST, #TEXT)",
            "(length(#TEXT) > 12)",
            "(#TEST && #TEST)",
            "(#TEST || !#TEST)",
        ];
        self.fill(&patterns, depth)
    }

    fn program(&mut self) -> String {
        self.late = &[];
        let (condition, name, items) = (self.test(1), self.text(1), self.list(1));
        let (inner_condition, inner_output) = (self.test(1), self.text(2));
        self.late = &["string(first.properties.provisioningState)", "first.name"];
        let (note, argument) = (self.text(2), self.text(1));
        self.late = &["inner.outputs.text", "string(first.location)"];
        let (text, list, test) = (self.text(3), self.list(2), self.test(2));
        let guarded = self.pick(&["maybe.?location", "maybe.?location", "maybe!.location"]);
        format!(
            "{PARAMETERS}
resource first {ZONE} = {{ name: 'first', location: 'global' }}
resource maybe {ZONE} = if ({condition}) {{ name: concat('z', {name}), location: 'global' }}
resource many {ZONE} = [for (each, i) in {items}: {{
  name: 'many${{i}}'
  location: 'global'
  properties: any({{ each: each, note: {note} }})
}}]
module inner 'inner.bicep' = {{
  name: 'inner'
  params: {{ word: any({argument}), flag: !flag, words: words, number: number }}
}}
output text string = {text}
output list array = {list}
output test bool = {test}
output place string? = {guarded}
//- inner.bicep
@maxLength(30)
{PARAMETERS}
resource zone {ZONE} = if ({inner_condition}) {{ name: 'inner', location: 'global', tags: {{ word: word }} }}
output text string = {inner_output}"
        )
    }

    fn parameters(&mut self) -> Value {
        let words = ["one", "Two-three", "one"];
        json!({
            "word": self.pick(&["", "rg", "a-b", "with/slash", "A rather long piece of text, é"]),
            "flag": self.random.bool(),
            "words": words[..self.random.usize(..=3)],
            "number": self.random.usize(..4),
        })
    }
}

#[test]
fn the_plan_is_right_about_whatever_it_claims() {
    let (mut known_values, mut foreseen_failures) = (0, 0);
    for seed in 0..PROGRAMS {
        let mut writer = Writer {
            random: Rng::with_seed(seed),
            late: &[],
        };
        let source = writer.program();
        let template = built(&source);
        for _ in 0..4 {
            let parameters = writer.parameters();
            let submission = Submission {
                name: "main",
                scope: GROUP,
                template: &template,
                parameters: &parameters,
                mode: Mode::Incremental,
            };
            let mut cloud = Cloud::new(seed);
            let outcome = cloud.run(submission);
            for context in [cloud.context(submission), Context::default()] {
                let plan = submission.plan(context, &mut Offline);
                known_values += outcome
                    .confirms(&plan)
                    .unwrap_or_else(|problem| panic!("{problem}\n{parameters}\n{source}"));
                let mut failures = plan.failures.iter();
                if failures.any(|it| it.certainty == Certainty::Always) {
                    assert_ne!(outcome.status(), Status::Succeeded);
                    foreseen_failures += 1;
                }
            }
        }
    }
    assert!(
        known_values > 1000 && foreseen_failures > 30,
        "too little was claimed: {known_values} values, {foreseen_failures} failures"
    );
}
