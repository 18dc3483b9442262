//! The servers for other programs: many modules compiled through one `jsonrpc` process, and a call of an `mcp` tool.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tricep_tests::Connection;

use crate::table::{compare, heading, median, milliseconds};
use crate::{Program, Setup};

const MODULES: usize = 200;

pub(crate) fn run(setup: &Setup) -> Result<()> {
    let mut all: Vec<&PathBuf> = setup
        .sources
        .iter()
        .filter(|it| it.ends_with("main.bicep"))
        .collect();
    if all.is_empty() {
        all.extend(&setup.sources);
    }
    // Evenly from the smallest to the largest, and then in the order in which a script would meet them.
    let count = all.len().min(MODULES);
    let mut modules: Vec<&PathBuf> = (0..count).map(|it| all[it * all.len() / count]).collect();
    modules.sort();

    heading(
        "Servers for other programs",
        &["ms", "Tricep", "peer", "ratio"],
    );
    for modules in [&[&setup.files[0]], &modules[..]] {
        let mut times = [None; 2];
        for (compiler, time) in setup.compilers.iter().zip(&mut times) {
            *time = compile_all(compiler, modules);
        }
        let name = format!("`jsonrpc`: start, and compile {}", modules.len());
        compare(&name, times[0], times[1]);
    }
    for file in &setup.files {
        let name = format!("`mcp`: `check` of {}", setup.title(file)?);
        compare(&name, check_by_mcp(setup, file)?, None);
    }
    Ok(())
}

/// `None` if the program does not serve the protocol.
fn compile_all(compiler: &Program, modules: &[&PathBuf]) -> Option<f64> {
    let mut command = compiler.command();
    command.args(["jsonrpc", "--stdio"]).stderr(Stdio::null());
    let started = Instant::now();
    let mut connection = Connection::start(&mut command);
    // A connection panics, and so says why, once the other side has gone.
    let work = std::panic::AssertUnwindSafe(|| {
        for path in modules {
            connection.request("bicep/compile", json!({"path": path}));
        }
    });
    std::panic::catch_unwind(work).ok()?;
    Some(milliseconds(started.elapsed()))
}

fn check_by_mcp(setup: &Setup, file: &Path) -> Result<Option<f64>> {
    let mut command = setup.compilers[0].command();
    let mut process = command
        .arg("mcp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = process.stdin.take().context("no input")?;
    let mut lines = BufReader::new(process.stdout.take().context("no output")?).lines();
    let mut time = |method: &str, params: Value| -> Result<f64> {
        let started = Instant::now();
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        )?;
        let response: Value =
            serde_json::from_str(&lines.next().context("the server has ended")??)?;
        ensure!(
            response.get("result").is_some(),
            "{method} failed: {response}"
        );
        Ok(milliseconds(started.elapsed()))
    };
    let client = json!({"name": "benchmark", "version": "1"});
    time(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    )?;
    let call = json!({"name": "check", "arguments": {"path": file}});
    let times: Vec<f64> = (0..setup.rounds)
        .map(|_| time("tools/call", call.clone()))
        .collect::<Result<_>>()?;
    drop(input);
    process.wait()?;
    Ok(median(times))
}
