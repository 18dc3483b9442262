//! All that plans a parameter file, in the editor and on the command line, against a cold `build-params` of that file.
//!
//! It works on a copy of the folder, since `snapshot` writes a file and `--since` needs a commit.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};
use tricep_tests::Project;
use url::Url;

use crate::Setup;
use crate::client::{Buffer, Client, uri};
use crate::commands::cost;
use crate::table::{heading, median, row};

const BUILD: &str = "`build-params --stdout`";
const PLAN_VIEW: &str = "edit to plan";

/// The samples of one parameter file, in milliseconds, by row.
#[derive(Default)]
struct Times(IndexMap<String, Vec<f64>>);

pub(crate) fn run(setup: &Setup) -> Result<()> {
    let copy = Project::new("", "");
    copy.copy(&setup.folder, "");
    copy.commit();
    let is_parameter_file = |path: &PathBuf| path.extension().is_some_and(|it| it == "bicepparam");
    let found = tricep::disk::find_sources(&copy.root, 1).flatten();
    let mut files: Vec<PathBuf> = found.filter(is_parameter_file).collect();
    files.sort();
    let mut all = Vec::new();
    for file in &files {
        if let Some(mut times) = in_editor(setup, file)? {
            on_command_line(setup, file, &mut times)?;
            all.push(times);
        }
    }
    print(&all, files.len());
    Ok(())
}

fn print(all: &[Times], files: usize) {
    let faster = all.iter().filter(|it| it.of(PLAN_VIEW) < it.of(BUILD));
    let title = format!(
        "Plans: an edit's is faster than the build for {} of {}; {} more have no plan",
        faster.count(),
        all.len(),
        files - all.len()
    );
    let columns = [
        "ms",
        "least",
        "median",
        "90th percentile",
        "worst",
        "median ratio to the build",
    ];
    heading(&title, &columns);
    for name in all.iter().take(1).flat_map(|it| it.0.keys()) {
        let mut sorted: Vec<f64> = all.iter().map(|it| it.of(name)).collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let mut figures = Vec::from([0, last / 2, last * 9 / 10, last].map(|it| Some(sorted[it])));
        figures.push(median(all.iter().map(|it| it.of(name) / it.of(BUILD))));
        row(name, &figures);
    }
}

/// Each edit is to the template, which is then checked, lowered and planned again with all its modules.
fn in_editor(setup: &Setup, file: &Path) -> Result<Option<Times>> {
    let mut client = Client::start(&setup.servers[0], file.parent().unwrap_or(file));
    let environment = json!({ "textDocument": { "uri": uri(file) } });
    let first = client.connection.request("tricep/plan", environment);
    let template = first["template"].as_str();
    let template = template.and_then(|it| Url::parse(it).ok()?.to_file_path().ok());
    let Some(template) = template.filter(|it| it.extension().is_some_and(|it| it == "bicep"))
    else {
        return Ok(None);
    };
    let (mut buffer, _) = client.open(&template)?;
    let document = json!({ "uri": buffer.uri });
    let choice = json!({ "textDocument": document, "environment": uri(file) });
    client
        .connection
        .request("tricep/chooseEnvironment", choice);
    let plain = json!({ "textDocument": document });
    let marked = json!({ "textDocument": document, "since": "HEAD", "instances": true });
    // The revision is planned once, in the background.
    while is_pending(&client.connection.request("tricep/plan", marked.clone())) {
        client.connection.expect("tricep/planChanged");
    }

    let mut times = Times::default();
    let views = [
        (PLAN_VIEW, vec![("tricep/plan", plain.clone())]),
        (
            "edit to graph, with instances and changes",
            vec![("tricep/graph", plain), ("tricep/plan", marked)],
        ),
    ];
    for round in 0..setup.rounds {
        for (position, (name, requests)) in views.iter().enumerate() {
            let output = format!("probe{round}x{position}");
            let sent = client.retype(&mut buffer, format!("output {output} int = {round}"));
            let mut plan = Value::Null;
            for (method, params) in requests {
                plan = client.connection.request(method, params.clone());
            }
            times.add(name, client.since(sent));
            if plan["error"].is_string() {
                return Ok(None);
            }
            let is_refreshed = plan["nodes"].to_string().contains(&output);
            ensure!(is_refreshed, "{} has an old plan", file.display());
        }
        values(&mut client, &mut buffer, round + 2, &mut times)?;
    }
    Ok(Some(times))
}

fn is_pending(plan: &Value) -> bool {
    let summary = plan["summary"].as_str().unwrap_or_default();
    summary.ends_with("comparing with HEAD")
}

/// Types a loop of `count` items, and waits for the hint that says so.
fn values(client: &mut Client, buffer: &mut Buffer, count: usize, times: &mut Times) -> Result<()> {
    let probe = format!("var probe = [for it in range(0, {count}): it]");
    let sent = client.retype(buffer, probe);
    let params = json!({
        "textDocument": { "uri": buffer.uri },
        "range": { "start": buffer.at(0), "end": { "line": buffer.line + 60, "character": 0 } },
        "position": buffer.after("var p"),
    });
    loop {
        client.connection.expect("tricep/planChanged");
        let hints = client
            .connection
            .request("textDocument/inlayHint", params.clone());
        if hints[0]["label"] == format!("{count} items") {
            break;
        }
    }
    times.add("edit to value hints, with the pause", client.since(sent));
    let sent = Instant::now();
    let hover = client.connection.request("textDocument/hover", params);
    times.add("hover with a value", client.since(sent));
    ensure!(hover.to_string().contains("Value in"), "no value: {hover}");
    Ok(())
}

fn on_command_line(setup: &Setup, file: &Path, times: &mut Times) -> Result<()> {
    for line in [BUILD, "`plan`", "`snapshot`", "`plan --since HEAD`"] {
        let mut command = setup.compilers[0].command();
        command.args(line.trim_matches('`').split(' '));
        let cost = cost(command.arg(file).arg("--no-restore"), setup.rounds)?;
        times.add(line, cost.milliseconds.unwrap_or(f64::NAN));
    }
    Ok(())
}

impl Times {
    fn add(&mut self, name: &str, milliseconds: f64) {
        self.0
            .entry(name.to_owned())
            .or_default()
            .push(milliseconds);
    }

    fn of(&self, name: &str) -> f64 {
        median(self.0[name].iter().copied()).unwrap_or(f64::NAN)
    }
}
