//! An editor that retypes one line of a file in any language server, and times the answers.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tricep_tests::{Connection, usual_capabilities};
use url::Url;

use crate::Program;
use crate::table::milliseconds;

/// The gap between a fast typist's keys.
pub(crate) const KEYSTROKE: Duration = Duration::from_millis(30);

pub(crate) struct Client {
    pub(crate) connection: Connection,
    started: Instant,
    is_incremental: bool,
}

/// An open file, with a line of ours above its first resource or module, so that most of it moves with each edit.
pub(crate) struct Buffer {
    pub(crate) uri: String,
    pub(crate) line: usize,
    /// Our line.
    pub(crate) probe: String,
    /// The first parameter's name, or an expression if there is none.
    pub(crate) parameter: String,
    version: usize,
    above: String,
    below: String,
}

impl Client {
    pub(crate) fn start(server: &Program, root: &Path) -> Client {
        let started = Instant::now();
        let mut connection = Connection::start(server.command().stderr(Stdio::null()));
        let mut capabilities = usual_capabilities();
        capabilities["window"] = json!({ "workDoneProgress": true });
        capabilities["experimental"] = json!({ "tricepPlan": true });
        let features = &mut capabilities["textDocument"];
        features["codeAction"]["resolveSupport"] = json!({ "properties": ["edit"] });
        features["codeAction"]["dataSupport"] = true.into();
        features["completion"]["completionItem"]["resolveSupport"] =
            json!({ "properties": ["documentation"] });
        features["semanticTokens"] = json!({ "requests": { "full": true }, "tokenTypes": [], "tokenModifiers": [], "formats": ["relative"] });
        // Some servers offer only the features that the client names.
        for name in [
            "synchronization",
            "definition",
            "references",
            "documentHighlight",
            "formatting",
            "codeLens",
        ] {
            features[name] = json!({});
        }
        let params =
            json!({ "processId": null, "rootUri": uri(root), "capabilities": capabilities });
        let sync =
            connection.request("initialize", params)["capabilities"]["textDocumentSync"].take();
        connection.notify("initialized", json!({}));
        Client {
            connection,
            started,
            is_incremental: sync == 2 || sync["change"] == 2,
        }
    }

    /// Also returns the time from the server's start to the file's diagnostics.
    pub(crate) fn open(&mut self, path: &Path) -> Result<(Buffer, f64)> {
        let text =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let buffer = Buffer::new(uri(path), &text.replace("\r\n", "\n"));
        let document = json!({ "uri": buffer.uri, "languageId": "bicep", "version": 1, "text": buffer.text() });
        self.connection
            .notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.await_diagnostics(&buffer);
        Ok((buffer, self.since(self.started)))
    }

    /// Replaces our line, and returns when the edit was sent.
    pub(crate) fn retype(&mut self, buffer: &mut Buffer, probe: String) -> Instant {
        let range = json!({ "start": buffer.at(0), "end": buffer.at(buffer.probe.len()) });
        buffer.probe = probe;
        buffer.version += 1;
        let change = match self.is_incremental {
            true => json!({ "range": range, "text": buffer.probe }),
            false => json!({ "text": buffer.text() }),
        };
        let document = json!({ "uri": buffer.uri, "version": buffer.version });
        self.connection.unread.clear();
        let sent = Instant::now();
        self.connection.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
        sent
    }

    /// An edit that names something new, so that no server can reuse its last answer.
    pub(crate) fn edit(&mut self, buffer: &mut Buffer) -> Instant {
        let (parameter, version) = (&buffer.parameter, buffer.version);
        let probe =
            format!("var probe = [string({parameter}), environment().name, missing{version}]");
        self.retype(buffer, probe)
    }

    pub(crate) fn edit_to_diagnostics(&mut self, buffer: &mut Buffer) -> f64 {
        let sent = self.edit(buffer);
        self.await_diagnostics(buffer);
        self.since(sent)
    }

    pub(crate) fn await_diagnostics(&mut self, buffer: &Buffer) {
        self.connection.wait_for(|message| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["uri"] == buffer.uri
                && message["params"]["version"] == buffer.version
        });
    }

    /// From `moment` to the last message that was awaited.
    pub(crate) fn since(&self, moment: Instant) -> f64 {
        milliseconds(self.connection.arrived - moment)
    }

    /// A line of the server's status in Linux's `/proc`, such as `VmHWM`, in megabytes.
    pub(crate) fn megabytes(&self, field: &str) -> Option<f64> {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.connection.process_id())).ok()?;
        let kilobytes: f64 = status
            .split_once(field)?
            .1
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()?;
        Some(kilobytes / 1024.0)
    }

    /// The processor time that the server's threads have had, on Linux.
    pub(crate) fn processor_time(&self) -> Option<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.connection.process_id())).ok()?;
        let time = |thread: fs::DirEntry| {
            let nanoseconds = fs::read_to_string(thread.path().join("schedstat")).ok()?;
            Some(milliseconds(Duration::from_nanos(
                nanoseconds.split(' ').next()?.parse().ok()?,
            )))
        };
        threads.flatten().map(time).sum()
    }
}

impl Buffer {
    fn new(uri: String, text: &str) -> Buffer {
        let first = ["\nresource ", "\nmodule "]
            .iter()
            .filter_map(|keyword| text.find(keyword))
            .min();
        let cut = first
            .and_then(|first| text[..=first].rfind("\n\n"))
            .map_or(0, |blank| blank + 1);
        let parameter = text
            .lines()
            .find_map(|line| line.strip_prefix("param ")?.split(' ').next());
        Buffer {
            uri,
            line: text[..cut].matches('\n').count(),
            probe: String::new(),
            parameter: parameter.unwrap_or("true").to_owned(),
            version: 1,
            above: text[..cut].to_owned(),
            below: text[cut..].to_owned(),
        }
    }

    pub(crate) fn text(&self) -> String {
        format!("{}{}\n{}", self.above, self.probe, self.below)
    }

    pub(crate) fn at(&self, character: usize) -> Value {
        json!({ "line": self.line, "character": character })
    }

    /// The position just past `text` in our line.
    pub(crate) fn after(&self, text: &str) -> Value {
        self.at(self.probe.find(text).expect("a part of the probe") + text.len())
    }
}

pub(crate) fn uri(path: &Path) -> String {
    Url::from_file_path(path).expect("an absolute path").into()
}
