//! Each request, timed from the edit that comes before it.

use std::path::Path;
use std::thread::sleep;

use anyhow::Result;
use serde_json::{Value, json};

use crate::client::{Buffer, Client, KEYSTROKE};
use crate::table::{compare, heading, median};
use crate::{Program, Setup};

/// A row's name, the method, and the text in the edited line that the cursor follows.
pub(crate) const REQUESTS: &[(&str, &str, &str)] = &[
    (
        "completion of members",
        "textDocument/completion",
        "environment().",
    ),
    ("completion of names", "textDocument/completion", "string("),
    (TYPE_COMPLETION, "textDocument/completion", "Microsoft.Sto"),
    (
        ROLE_COMPLETION,
        "textDocument/completion",
        "Definitions', '",
    ),
    ("signature help", "textDocument/signatureHelp", "string("),
    ("hover", "textDocument/hover", "string("),
    ("definition", "textDocument/definition", "string("),
    ("type definition", "textDocument/typeDefinition", "string("),
    ("references", "textDocument/references", "string("),
    ("highlights", "textDocument/documentHighlight", "string("),
    ("rename", "textDocument/rename", "string("),
    (
        "call hierarchy",
        "textDocument/prepareCallHierarchy",
        "string(",
    ),
    ("outline", "textDocument/documentSymbol", ""),
    ("workspace symbols", "workspace/symbol", ""),
    ("semantic tokens", "textDocument/semanticTokens/full", ""),
    ("folding", "textDocument/foldingRange", ""),
    ("selection range", "textDocument/selectionRange", "string("),
    ("links", "textDocument/documentLink", ""),
    ("code lenses", "textDocument/codeLens", ""),
    ("inlay hints", "textDocument/inlayHint", ""),
    ("code actions", "textDocument/codeAction", "missing"),
    ("formatting", "textDocument/formatting", ""),
    (
        "range formatting",
        "textDocument/rangeFormatting",
        "string(",
    ),
    ("template preview", "tricep/template", ""),
    ("deployment graph", "tricep/graph", ""),
];
const TYPE_COMPLETION: &str = "completion of resource types";
const ROLE_COMPLETION: &str = "completion of roles";

type Figures = Vec<(String, Option<f64>)>;

pub(crate) fn run(setup: &Setup) -> Result<()> {
    for file in &setup.files {
        heading(&setup.title(file)?, &["ms", "Tricep", "peer", "ratio"]);
        let columns = setup
            .servers
            .iter()
            .map(|it| measure(it, file, setup.rounds))
            .collect::<Result<Vec<_>>>()?;
        for (index, (name, ours)) in columns[0].iter().enumerate() {
            compare(name, *ours, columns.get(1).and_then(|peer| peer[index].1));
        }
    }
    Ok(())
}

/// The median time from an edit to the answer, and the answer's size in bytes. `None` if the server lacks the request.
pub(crate) fn time(
    client: &mut Client,
    buffer: &mut Buffer,
    name: &str,
    rounds: usize,
) -> Option<(f64, usize)> {
    let &(_, method, cursor) = REQUESTS
        .iter()
        .find(|it| it.0 == name)
        .expect("a known request");
    let (mut samples, mut bytes) = (Vec::new(), 0);
    for round in 0..rounds {
        let sent = match method {
            _ if name == TYPE_COMPLETION => client.retype(
                buffer,
                format!("resource probe{round} 'Microsoft.Sto' = {{}}"),
            ),
            _ if name == ROLE_COMPLETION => client.retype(
                buffer,
                format!(
                    "var probe{round} = resourceId('Microsoft.Authorization/roleDefinitions', '')"
                ),
            ),
            // A file with an error is not built.
            "tricep/template" => client.retype(buffer, format!("var probe = {round}")),
            _ => client.edit(buffer),
        };
        let answer = client
            .connection
            .try_request(method, parameters(buffer, method, cursor))
            .ok()?;
        samples.push(client.since(sent));
        bytes = answer.to_string().len();
        client.await_diagnostics(buffer);
        sleep(KEYSTROKE);
    }
    Some((median(samples)?, bytes))
}

pub(crate) fn time_diagnostics(
    client: &mut Client,
    buffer: &mut Buffer,
    rounds: usize,
) -> Option<f64> {
    median((0..rounds).map(|_| {
        sleep(KEYSTROKE);
        client.edit_to_diagnostics(buffer)
    }))
}

/// The median of three starts, and the last of the servers.
pub(crate) fn start(
    server: &Program,
    root: &Path,
    file: &Path,
) -> Result<(Client, Buffer, Option<f64>)> {
    let mut samples = Vec::new();
    loop {
        let mut client = Client::start(server, root);
        let (buffer, took) = client.open(file)?;
        samples.push(took);
        if samples.len() == 3 {
            return Ok((client, buffer, median(samples)));
        }
    }
}

fn measure(server: &Program, file: &Path, rounds: usize) -> Result<Figures> {
    let (mut client, mut buffer, started) = start(server, file.parent().unwrap_or(file), file)?;
    let mut figures = vec![("start to first diagnostics".to_owned(), started)];
    figures.push((
        "edit to diagnostics".to_owned(),
        time_diagnostics(&mut client, &mut buffer, rounds),
    ));
    for &(name, ..) in REQUESTS {
        let timed = time(&mut client, &mut buffer, name, rounds);
        figures.push((format!("edit to {name}"), timed.map(|it| it.0)));
        if name == TYPE_COMPLETION {
            figures.push((
                "size of that reply (kB)".to_owned(),
                timed.map(|it| it.1 as f64 / 1000.0),
            ));
        }
    }
    figures.push(("peak memory (MB)".to_owned(), client.megabytes("VmHWM")));
    Ok(figures)
}

/// The members of all requests, since a server ignores those that one does not have.
fn parameters(buffer: &Buffer, method: &str, cursor: &str) -> Value {
    let position = buffer.after(cursor);
    let screen =
        json!({ "start": buffer.at(0), "end": { "line": buffer.line + 60, "character": 0 } });
    let range = if cursor.is_empty() {
        screen
    } else {
        json!({ "start": position, "end": position })
    };
    let context = match method {
        "textDocument/references" => json!({ "includeDeclaration": true }),
        "textDocument/codeAction" => json!({ "diagnostics": [] }),
        _ => Value::Null,
    };
    json!({
        "textDocument": { "uri": buffer.uri },
        "position": position,
        "positions": [position],
        "range": range,
        "context": context,
        "newName": "renamedByTheBenchmark",
        "query": "storage",
        "options": { "tabSize": 2, "insertSpaces": true },
    })
}
