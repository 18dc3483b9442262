//! Random templates give the same snapshot before and after, also with values that the decompiler's own proof never saw.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{template, with};
use crate::project;

const TEXTS: [&str; 10] = [
    "a", "it''s", "${x}", "$", "{0}", "\\", "é😀", "[b]", "1\n2\n3", "",
];
const TYPES: [&str; 3] = [
    "Microsoft.Network/routeTables",
    "microsoft.network/ROUTETABLES",
    "Microsoft.Network/natGateways",
];

struct Generator {
    random: Rng,
    /// The types and names of the resources so far.
    resources: Vec<(&'static str, String)>,
    is_in_loop: bool,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    /// Fills each `%S`, `%N`, `%B` and `%A` with a string, a number, a Boolean and an array.
    fn expression(&mut self, kind: char, depth: usize) -> String {
        let forms: &[&str] = match (kind, depth) {
            ('S', 0) => return self.plain_text(),
            ('N', 0) if self.is_in_loop => &["copyIndex()", "copyIndex(1)", "-3"],
            ('N', 0) => &["parameters('number')", "7", "-3"],
            ('B', 0) => &["parameters('flag')", "true()"],
            (_, 0) => &["parameters('list')", "createArray('p', 'q')"],
            ('S', _) => &[
                "concat(%S, %N, %S)",
                "format('{1}{{{0}', %S, %B)",
                "if(%B, %S, %S)",
                "toUpper(%S)",
                "string(%A)",
                "coalesce(null(), %S)",
                "concat(%A, createArray(%S))[0]",
            ],
            ('N', _) => &[
                "add(%N, %N)",
                "sub(%N, %N)",
                "mul(%N, %N)",
                "mod(%N, 5)",
                "length(%A)",
                "if(%B, %N, %N)",
            ],
            ('B', _) => &[
                "and(%B, %B, %B)",
                "or(%B, %B)",
                "not(%B)",
                "equals(%S, %S)",
                "equals(%B, %B)",
                "less(%N, %N)",
                "equals(toLower(%S), toLower(%S))",
            ],
            _ => &["concat(%A, %A)", "createArray(%S, %S)", "if(%B, %A, %A)"],
        };
        let mut parts = self.pick(forms).split('%');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let depth = self.random.usize(..depth);
            text += &self.expression(part.chars().next().unwrap(), depth);
            text += &part[1..];
        }
        text
    }

    fn plain_text(&mut self) -> String {
        match self.random.u8(..4) {
            0 if !self.resources.is_empty() => self.id(),
            1 => "parameters('TEXT')".to_owned(),
            _ => format!("'{}'", self.pick(&TEXTS)),
        }
    }

    fn id(&mut self) -> String {
        let (type_name, name) = &self.resources[self.random.usize(..self.resources.len())];
        match self.random.bool() {
            true => format!("resourceId('{type_name}', {name})"),
            false => format!("concat(resourceGroup().id, '/providers/{type_name}/', {name})"),
        }
    }

    fn resource(&mut self, number: usize) -> Value {
        let mut more = json!({});
        if self.random.u8(..3) == 0 {
            more["condition"] = json!(format!("[{}]", self.expression('B', 1)));
        }
        if !self.resources.is_empty() {
            more["dependsOn"] = json!([format!("[{}]", self.id()), format!("[{}]", self.id())]);
        }
        self.is_in_loop = self.random.u8(..3) == 0;
        let name = |index: &str| format!("concat(parameters('text'), '-{number}-', {index})");
        if self.is_in_loop {
            more["copy"] = json!({ "name": format!("loop{number}"), "count": 2 });
        }
        let own_name = name(if self.is_in_loop { "copyIndex()" } else { "1" });
        let type_name = self.pick(&TYPES);
        let value = format!("[{}]", self.expression('S', 4));
        self.is_in_loop = false;
        self.resources.push((type_name, name("1")));
        let resource = json!({ "type": type_name, "apiVersion": "2023-04-01", "name": format!("[{own_name}]"), "tags": { "value": value } });
        with(resource, more)
    }

    fn template(&mut self) -> Value {
        let resources: Vec<Value> = (0..5).map(|number| self.resource(number)).collect();
        let mut outputs = json!({});
        for (kind, type_name) in [('S', "string"), ('N', "int"), ('B', "bool"), ('A', "array")] {
            outputs[type_name] =
                json!({ "type": type_name, "value": format!("[{}]", self.expression(kind, 5)) });
        }
        let parameters = json!({
            "text": { "type": "string" }, "number": { "type": "int" }, "flag": { "type": "bool" },
            "list": { "type": "array", "defaultValue": ["x"] },
        });
        template(
            "",
            json!({ "parameters": parameters, "resources": resources, "outputs": outputs }),
        )
    }
}

#[test]
fn a_random_template_deploys_the_same_as_its_bicep() {
    for seed in 0..25 {
        let mut generator = Generator {
            random: Rng::with_seed(seed),
            resources: Vec::new(),
            is_in_loop: false,
        };
        let project = project("");
        project.write("random.json", format!("{:#}", generator.template()));
        let output = project.run(&["decompile", "random.json"]);
        assert_eq!(
            (output.status, output.stderr.as_str()),
            (0, ""),
            "seed {seed}"
        );
        let [before, after] = ["json", "bicep"].map(|extension| {
            let values = "param text = 'Shop'\nparam number = 11\nparam flag = false\nparam list = ['m', 'n']";
            project.write("p.bicepparam", format!("using 'random.{extension}'\n{values}\n"));
            let subscription = "22222222-2222-2222-2222-222222222222";
            let output = project.run(&["snapshot", "p.bicepparam", "--subscription-id", subscription, "--resource-group", "g"]);
            assert_eq!(output.status, 0, "seed {seed}: {}", output.stderr);
            serde_json::from_str::<Value>(&project.read("p.snapshot.json")).unwrap()
        });
        let bicep = project.read("random.bicep");
        assert_eq!(
            tricep_plan::snapshot::changes(&before, &after),
            Some(Vec::new()),
            "seed {seed}:\n{bicep}"
        );
        assert_eq!(before["outputs"], after["outputs"], "seed {seed}:\n{bicep}");
    }
}
