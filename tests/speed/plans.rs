//! From an edit to the refreshed plan, against a cold `build-params` of the same parameter file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use url::Url;

use crate::Setup;
use crate::client::Client;
use crate::commands::cost;
use crate::table::{heading, median, row};

/// In milliseconds.
struct Times {
    plan: f64,
    build: f64,
}

pub(crate) fn run(setup: &Setup) -> Result<()> {
    let is_parameter_file = |path: &PathBuf| path.extension().is_some_and(|it| it == "bicepparam");
    let found = tricep::disk::find_sources(&setup.folder, 1).flatten();
    let mut files: Vec<PathBuf> = found.filter(is_parameter_file).collect();
    files.sort();
    let mut all = Vec::new();
    for file in &files {
        all.extend(measure(setup, file)?);
    }
    let faster = all.iter().filter(|it| it.plan < it.build).count();
    let title = format!(
        "Plans: faster than the build for {faster} of {}; {} more have no plan",
        all.len(),
        files.len() - all.len()
    );
    heading(&title, &["", "median", "90th percentile", "worst"]);
    let figures = |figure: fn(&Times) -> f64| {
        let mut sorted: Vec<f64> = all.iter().map(figure).collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len().saturating_sub(1);
        [last / 2, last * 9 / 10, last].map(|rank| sorted.get(rank).copied())
    };
    row("edit to plan, ms", &figures(|it| it.plan));
    row("cold `build-params`, ms", &figures(|it| it.build));
    row("ratio", &figures(|it| it.plan / it.build));
    Ok(())
}

/// The edit is to the template, which is then checked, lowered and planned again with all its modules.
fn measure(setup: &Setup, file: &Path) -> Result<Option<Times>> {
    let mut client = Client::start(&setup.servers[0], file.parent().unwrap_or(file));
    let uri = Url::from_file_path(file).expect("an absolute path");
    let document = json!({ "textDocument": { "uri": uri.as_str() } });
    let first = client.connection.request("tricep/plan", document.clone());
    let template = first["template"].as_str();
    let template = template.and_then(|it| Url::parse(it).ok()?.to_file_path().ok());
    let Some(template) = template.filter(|it| it.extension().is_some_and(|it| it == "bicep"))
    else {
        return Ok(None);
    };
    let (mut buffer, _) = client.open(&template)?;
    let mut times = Vec::new();
    for round in 0..setup.rounds {
        let name = format!("probe{round}");
        let line = format!("output {name} string = string({round})");
        let sent = client.retype(&mut buffer, line);
        let plan = client.connection.request("tricep/plan", document.clone());
        times.push(client.since(sent));
        if plan["error"].is_string() {
            return Ok(None);
        }
        let is_refreshed = plan["nodes"].to_string().contains(&name);
        ensure!(is_refreshed, "{} has an old plan", file.display());
    }
    drop(client);
    let mut command = setup.compilers[0].command();
    command.arg("build-params").arg(file);
    let build = cost(command.args(["--stdout", "--no-restore"]), setup.rounds)?.milliseconds;
    let both = median(times).zip(build);
    Ok(both.map(|(plan, build)| Times { plan, build }))
}
