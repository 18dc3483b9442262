//! Tricep with the whole folder as its workspace, beside itself with only the edited file's folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use tricep_analysis::files::normalise;

use crate::Setup;
use crate::client::{Client, KEYSTROKE};
use crate::requests::{start, time, time_diagnostics};
use crate::table::{compare, heading, median, row};

const SEARCHES: [&str; 3] = ["references", "rename", "workspace symbols"];
const OPEN_CALLERS: usize = 30;

pub(crate) fn run(setup: &Setup) -> Result<()> {
    let file = &setup.files[0];
    heading(
        &setup.title(file)?,
        &["ms", "its folder", "whole workspace", "ratio"],
    );
    let (narrow, wide) = (
        measure(setup, file.parent().unwrap_or(file), file)?,
        measure(setup, &setup.folder, file)?,
    );
    narrow
        .into_iter()
        .zip(wide)
        .for_each(|((name, narrow), (_, wide))| compare(&name, narrow, wide));
    shared_file(setup)
}

fn measure(setup: &Setup, root: &Path, file: &Path) -> Result<Vec<(String, Option<f64>)>> {
    let (mut client, mut buffer, started) = start(&setup.servers[0], root, file)?;
    let mut figures = vec![("start to first diagnostics".to_owned(), started)];
    // An edit stops the indexing, so each sample needs a server that has just begun it.
    let mut samples = Vec::new();
    for _ in 0..setup.rounds {
        let mut client = Client::start(&setup.servers[0], root);
        let (mut buffer, _) = client.open(file)?;
        client.edit_to_diagnostics(&mut buffer);
        client
            .connection
            .wait_for(|message| message["params"]["value"]["title"] == "Indexing Bicep files");
        sleep(KEYSTROKE);
        samples.push(client.edit_to_diagnostics(&mut buffer));
    }
    figures.push((
        "edit to diagnostics while indexing".to_owned(),
        median(samples),
    ));
    await_index(&mut client);
    figures.push((
        "edit to diagnostics afterwards".to_owned(),
        time_diagnostics(&mut client, &mut buffer, setup.rounds),
    ));
    for name in SEARCHES {
        figures.push((
            format!("edit to {name}"),
            time(&mut client, &mut buffer, name, setup.rounds).map(|it| it.0),
        ));
    }
    sleep(Duration::from_secs(3));
    figures.push(("peak memory (MB)".to_owned(), client.megabytes("VmHWM")));
    let before = client.processor_time();
    sleep(Duration::from_secs(5));
    let spent = client
        .processor_time()
        .zip(before)
        .map(|(after, before)| after - before);
    figures.push(("processor time in 5 idle seconds".to_owned(), spent));
    Ok(figures)
}

fn await_index(client: &mut Client) {
    let begin = client
        .connection
        .wait_for(|message| message["params"]["value"]["title"] == "Indexing Bicep files");
    let is_end = |it: &Value| {
        it["params"]["token"] == begin["params"]["token"] && it["params"]["value"]["kind"] == "end"
    };
    client.connection.wait_for(is_end);
}

/// Edits the file that most others name, with those open. Each edit adds an error, or takes it away, for all of them.
fn shared_file(setup: &Setup) -> Result<()> {
    let mut uses: Vec<(PathBuf, &PathBuf)> = Vec::new();
    for source in &setup.sources {
        let text = String::from_utf8_lossy(&fs::read(source)?).into_owned();
        let paths = text
            .split('\'')
            .filter(|part| part.ends_with(".bicep") && !part.contains('\n'));
        uses.extend(paths.map(|path| (normalise(&source.with_file_name(path)), source)));
    }
    uses.sort();
    uses.dedup();
    let groups = uses
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|group| group[0].0.is_file());
    let size = |path: &Path| fs::metadata(path).map_or(0, |it| it.len());
    let Some(group) = groups.max_by_key(|it| (it.len().min(OPEN_CALLERS), size(&it[0].0))) else {
        return Ok(());
    };
    let mut client = Client::start(&setup.servers[0], &setup.folder);
    let callers = group
        .iter()
        .take(OPEN_CALLERS)
        .map(|it| client.open(it.1))
        .collect::<Result<Vec<_>>>()?;
    let (mut buffer, _) = client.open(&group[0].0)?;
    let (mut own, mut all) = (Vec::new(), Vec::new());
    for round in 0..2 * setup.rounds {
        sleep(KEYSTROKE);
        let sent = if round % 2 == 0 {
            client.edit(&mut buffer)
        } else {
            client.retype(&mut buffer, String::new())
        };
        client.await_diagnostics(&buffer);
        own.push(client.since(sent));
        callers
            .iter()
            .for_each(|(caller, _)| client.await_diagnostics(caller));
        all.push(client.since(sent));
    }
    heading(
        &format!(
            "{}, with {} callers open",
            setup.title(&group[0].0)?,
            callers.len()
        ),
        &["ms", "Tricep"],
    );
    row("edit to its diagnostics", &[median(own)]);
    row("edit to those of every caller", &[median(all)]);
    Ok(())
}
