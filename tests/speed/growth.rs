//! Whether ten times the input costs ten times as much.

use std::fs;

use anyhow::{Result, ensure};

use crate::Setup;
use crate::client::Client;
use crate::commands::cost;
use crate::requests::{time, time_diagnostics};
use crate::table::{compare, heading};

/// Names and texts. The first is the one to build and to edit.
type Files = Vec<(String, String)>;

type Generator = fn(usize) -> Files;

const SHAPES: [(&str, usize, Generator); 6] = [
    ("resources in a file", 70, resources),
    ("chained variables", 150, chain),
    ("properties of a type", 1000, properties),
    ("members of a union", 1000, union),
    ("modules in a workspace", 70, breadth),
    ("modules in a chain", 15, depth),
];

pub(crate) fn run(setup: &Setup) -> Result<()> {
    heading("Growth", &["ms", "smaller", "ten times that", "ratio"]);
    for (name, size, generate) in SHAPES {
        let (small, large) = (
            measure(setup, generate(size))?,
            measure(setup, generate(10 * size))?,
        );
        for ((what, small), (_, large)) in small.into_iter().zip(large) {
            compare(&format!("{size} {name}: {what}"), small, large);
        }
    }
    Ok(())
}

fn measure(setup: &Setup, files: Files) -> Result<Vec<(&'static str, Option<f64>)>> {
    let folder = tempfile::tempdir()?;
    // The linter's limits are Azure's, and these files are not for Azure.
    let rules = r#"{ "max-params": { "level": "off" }, "max-variables": { "level": "off" } }"#;
    fs::write(
        folder.path().join("bicepconfig.json"),
        format!(r#"{{ "analyzers": {{ "core": {{ "rules": {rules} }} }} }}"#),
    )?;
    files
        .iter()
        .try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
    let main = folder.path().join(&files[0].0);
    let mut build = setup.compilers[0].command();
    let output = build.args(["build", "--stdout"]).arg(&main).output()?;
    ensure!(
        output.status.success(),
        "a generated file does not build: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let mut figures = vec![("`build`", cost(&mut build, setup.rounds)?.milliseconds)];
    let mut client = Client::start(&setup.servers[0], folder.path());
    let (mut buffer, _) = client.open(&main)?;
    figures.push((
        "edit to diagnostics",
        time_diagnostics(&mut client, &mut buffer, setup.rounds),
    ));
    figures.push((
        "edit to rename",
        time(&mut client, &mut buffer, "rename", setup.rounds).map(|it| it.0),
    ));
    Ok(figures)
}

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn single(body: String) -> Files {
    vec![(
        "main.bicep".to_owned(),
        format!("param name string\n\n{body}"),
    )]
}

fn resources(count: usize) -> Files {
    single(repeat(count, |n| {
        let tags = if n == 0 {
            "{}".to_owned()
        } else {
            format!("{{ previous: account{}.id }}", n - 1)
        };
        format!(
            "resource account{n} 'Microsoft.Storage/storageAccounts@2023-05-01' = {{\n  name: '${{name}}acc{n}'\n  \
             location: 'global'\n  kind: 'StorageV2'\n  sku: {{ name: 'Standard_LRS' }}\n  tags: {tags}\n}}\n\n"
        )
    }))
}

fn chain(count: usize) -> Files {
    let links = repeat(count, |n| format!("var link{} = toLower(link{n})\n", n + 1));
    single(format!(
        "var link0 = name\n{links}output last string = link{count}\n"
    ))
}

fn properties(count: usize) -> Files {
    let (types, values) = (
        repeat(count, |n| format!("  key{n}: string\n")),
        repeat(count, |n| format!("  key{n}: name\n")),
    );
    single(format!(
        "type wide = {{\n{types}}}\noutput value wide = {{\n{values}}}\n"
    ))
}

fn union(count: usize) -> Files {
    let (members, values) = (
        repeat(count, |n| format!("  | 'value{n}'\n")),
        repeat(count, |n| format!("  'value{n}'\n")),
    );
    single(format!(
        "type many =\n{members}param given many\noutput same many = given\noutput all many[] = [\n{values}]\n\
         output named string = name\n"
    ))
}

fn module(name: &str, target: usize) -> String {
    format!("module {name} 'module{target}.bicep' = {{\n  params: {{ name: name }}\n}}\n\n")
}

fn breadth(count: usize) -> Files {
    let mut files = single(repeat(count, |n| module(&format!("call{n}"), n)));
    files.extend((0..count).map(|n| (format!("module{n}.bicep"), resources(3).remove(0).1)));
    files
}

fn depth(count: usize) -> Files {
    let mut files = single(module("next", 0));
    let next = |n: usize| {
        if n + 1 < count {
            module("next", n + 1)
        } else {
            String::new()
        }
    };
    files.extend((0..count).map(|n| {
        (
            format!("module{n}.bicep"),
            resources(3).remove(0).1 + &next(n),
        )
    }));
    files
}
