//! Whether memory levels off: the commands and the server on the whole folder, with every file checked.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use crate::Setup;
use crate::client::Client;
use crate::commands::cost;
use crate::table::{heading, row};

pub(crate) fn run(setup: &Setup) -> Result<()> {
    let title = format!("Memory ({} files)", setup.sources.len());
    heading(&title, &["work", "ms", "peak MB"]);
    for arguments in [["check", "--no-restore"], ["format", "--check"]] {
        let mut command = setup.compilers[0].command();
        let cost = cost(command.args(arguments).arg(&setup.folder), 1)?;
        let name = format!("`{}`", arguments.join(" "));
        row(&name, &[cost.milliseconds, cost.megabytes]);
    }
    let started = Instant::now();
    let mut client = Client::start(&setup.servers[0], &setup.folder);
    let settings = json!({ "tricep": { "diagnostics": { "scope": "workspace" } } });
    let method = "workspace/didChangeConfiguration";
    client
        .connection
        .notify(method, json!({ "settings": settings }));
    // Each message is taken as it comes, since the whole may outlast the patience of one wait.
    let mut token = None;
    loop {
        let message = client.connection.wait_for(|_| true);
        let params = &message["params"];
        if params["value"]["title"] == "Indexing Bicep files" {
            token = Some(params["token"].clone());
        } else if params["value"]["kind"] == "end" && token.as_ref() == Some(&params["token"]) {
            break;
        }
    }
    let figures = [Some(client.since(started)), client.megabytes("VmHWM")];
    row("the server with workspace diagnostics", &figures);
    Ok(())
}
