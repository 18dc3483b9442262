//! An editor for tests: a connection that has been initialised, and the buffers that are open in it.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tricep_syntax::{ColumnUnit, LineColumn, LineIndex, TextSize};

use crate::{Connection, Project};

/// Files are named as in [`Project::uri`].
pub struct Editor<'p> {
    pub project: &'p Project,
    /// The server's.
    pub capabilities: Value,
    connection: Connection,
    /// The version and text of each open file.
    buffers: BTreeMap<String, (i64, String)>,
}

impl Project {
    /// An editor with the usual capabilities, to which diagnostics are pushed, with the current file open.
    pub fn editor(&self) -> Editor<'_> {
        let mut editor = self.editor_with(json!({ "capabilities": usual_capabilities() }));
        editor.open(&self.current);
        editor
    }

    /// An editor with these parameters of `initialize`, and nothing open. The project is its workspace unless they differ.
    pub fn editor_with(&self, params: Value) -> Editor<'_> {
        self.editor_from(&mut self.command(), params)
    }

    /// The same, with the program set up by the caller.
    pub fn editor_from(&self, program: &mut Command, mut params: Value) -> Editor<'_> {
        let members = params.as_object_mut().unwrap();
        members.entry("rootUri").or_insert(self.uri("").into());
        members.entry("capabilities").or_insert(json!({}));
        let mut connection = Connection::start(program.arg("lsp"));
        let capabilities = connection.request("initialize", params)["capabilities"].take();
        connection.notify("initialized", json!({}));
        Editor {
            project: self,
            capabilities,
            connection,
            buffers: BTreeMap::new(),
        }
    }
}

/// `capabilities`, for a client that pulls its diagnostics.
pub fn pulling(mut capabilities: Value) -> Value {
    capabilities["textDocument"]["diagnostic"] = json!({});
    capabilities["workspace"]["diagnostics"] = json!({ "refreshSupport": true });
    capabilities
}

/// Asks until the answer `is_ready`, for what the server does not announce. Panics after a minute.
#[track_caller]
pub fn poll<T: std::fmt::Debug>(mut ask: impl FnMut() -> T, is_ready: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    let mut pause = Duration::from_millis(20);
    loop {
        let answer = ask();
        if is_ready(&answer) {
            return answer;
        }
        assert!(Instant::now() < deadline, "the last answer was {answer:?}");
        std::thread::sleep(pause);
        // Plans wait for a pause, which a request may cut short.
        pause = (pause * 2).min(Duration::from_millis(500));
    }
}

pub fn usual_capabilities() -> Value {
    let formats = ["markdown", "plaintext"];
    json!({
        "workspace": {
            "applyEdit": true,
            "workspaceEdit": { "documentChanges": true, "resourceOperations": ["create", "rename", "delete"] },
        },
        "textDocument": {
            "publishDiagnostics": {
                "versionSupport": true,
                "relatedInformation": true,
                "codeDescriptionSupport": true,
                "tagSupport": { "valueSet": [1, 2] },
            },
            "completion": { "completionItem": { "snippetSupport": true, "documentationFormat": formats } },
            "hover": { "contentFormat": formats },
            "signatureHelp": { "signatureInformation": { "documentationFormat": formats } },
            "codeAction": {
                "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix", "refactor", "source"] } },
                "isPreferredSupport": true,
            },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "rename": { "prepareSupport": true },
        },
    })
}

impl Editor<'_> {
    pub fn open(&mut self, name: &str) {
        self.open_with(name, &self.project.read(name));
    }

    pub fn open_with(&mut self, name: &str, text: &str) {
        self.buffers.insert(name.to_owned(), (1, text.to_owned()));
        let document = json!({ "uri": self.project.uri(name), "languageId": "bicep", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        let params = self.document(name);
        self.notify("textDocument/didClose", params);
    }

    /// The buffer's text, or the file's if it is not open.
    pub fn text(&self, name: &str) -> String {
        self.buffers
            .get(name)
            .map_or_else(|| self.project.read(name), |(_, text)| text.clone())
    }

    /// Replaces the first `old` in an open file with `new`, as an incremental change.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self
            .text(name)
            .find(old)
            .unwrap_or_else(|| panic!("{name} lacks {old:?}"));
        self.splice(name, start..start + old.len(), new);
    }

    pub fn splice(&mut self, name: &str, bytes: std::ops::Range<usize>, new: &str) {
        let range = json!({ "start": self.position(name, bytes.start), "end": self.position(name, bytes.end) });
        let (version, text) = self.buffers.get_mut(name).expect("an open file");
        *version += 1;
        text.replace_range(bytes, new);
        let document = json!({ "uri": self.project.uri(name), "version": version });
        let changes = json!([{ "range": range, "text": new }]);
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": changes }),
        );
    }

    /// Applies an array of `TextEdit`, and opens the file if need be.
    pub fn apply(&mut self, name: &str, edits: &Value) {
        if !self.buffers.contains_key(name) {
            self.open(name);
        }
        let lines = LineIndex::new(&self.text(name));
        let offset = |position: &Value| {
            let [line, column] =
                ["line", "character"].map(|key| position[key].as_u64().unwrap() as u32);
            usize::from(lines.offset(LineColumn { line, column }, self.unit()))
        };
        let place = |edit: &Value| offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        let mut edits: Vec<_> = edits
            .as_array()
            .unwrap()
            .iter()
            .map(|edit| (place(edit), &edit["newText"]))
            .collect();
        edits.sort_by_key(|(range, _)| range.start);
        assert!(
            edits.is_sorted_by(|a, b| a.0.end <= b.0.start),
            "edits overlap: {edits:?}"
        );
        edits
            .into_iter()
            .rev()
            .for_each(|(range, text)| self.splice(name, range, text.as_str().unwrap()));
    }

    /// Applies a `WorkspaceEdit` to the buffers. Files that it creates are also created, empty, on the disk.
    pub fn apply_workspace_edit(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
            self.apply(&self.project.name(uri), edits);
        }
        for change in edit["documentChanges"].as_array().into_iter().flatten() {
            if change["kind"] == "create" {
                self.project
                    .write(&self.project.name(change["uri"].as_str().unwrap()), "");
            } else {
                let name = self
                    .project
                    .name(change["textDocument"]["uri"].as_str().unwrap());
                assert_eq!(
                    change["textDocument"]["version"].as_i64(),
                    self.buffers.get(&name).map(|it| it.0)
                );
                self.apply(&name, &change["edits"]);
            }
        }
    }

    /// Reports files as an editor's watcher would.
    pub fn report_changed(&mut self, names: &[&str]) {
        let kind = |name: &str| {
            if self.project.path(name).exists() {
                2
            } else {
                3
            }
        };
        let changes: Value = names
            .iter()
            .map(|name| json!({ "uri": self.project.uri(name), "type": kind(name) }))
            .collect();
        self.notify(
            "workspace/didChangeWatchedFiles",
            json!({ "changes": changes }),
        );
    }

    pub fn position(&self, name: &str, offset: usize) -> Value {
        let position =
            LineIndex::new(&self.text(name)).position(TextSize::new(offset as u32), self.unit());
        json!({ "line": position.line, "character": position.column })
    }

    /// Parameters that name a document.
    pub fn document(&self, name: &str) -> Value {
        json!({ "textDocument": { "uri": self.project.uri(name) } })
    }

    /// Requests `textDocument/{feature}` in the current file, with the fixture's cursor as `position` and its
    /// selection as `range`, and with the members of `extra`.
    pub fn ask(&mut self, feature: &str, extra: Value) -> Value {
        self.try_ask(feature, extra)
            .unwrap_or_else(|error| panic!("{feature} failed: {error}"))
    }

    pub fn try_ask(&mut self, feature: &str, extra: Value) -> Result<Value, Value> {
        let Project {
            current, cursors, ..
        } = self.project;
        let mut params = self.document(current);
        if let (Some(&start), Some(&end)) = (cursors.first(), cursors.last()) {
            params["position"] = self.position(current, start.into());
            params["range"] =
                json!({ "start": params["position"], "end": self.position(current, end.into()) });
        }
        params
            .as_object_mut()
            .unwrap()
            .extend(extra.as_object().cloned().unwrap_or_default());
        self.try_request(&format!("textDocument/{feature}"), params)
    }

    /// The next diagnostics pushed for the file's present version.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let (uri, version) = (
            self.project.uri(name),
            json!(self.buffers.get(name).map(|it| it.0)),
        );
        let message = self.wait_for(|message| {
            let params = &message["params"];
            message["method"] == "textDocument/publishDiagnostics"
                && params["uri"] == uri
                && params["version"] == version
        });
        message["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Waits for diagnostics with exactly these codes.
    pub fn await_codes(&mut self, name: &str, codes: &[&str]) -> Vec<Value> {
        loop {
            let found = self.diagnostics(name);
            if found.iter().map(|it| &it["code"]).eq(codes) {
                return found;
            }
            eprintln!("{name} has {found:?}, waiting for {codes:?}");
        }
    }

    /// Waits until the errors pushed for the file have exactly these codes.
    pub fn expect_errors(&mut self, name: &str, codes: &[&str]) {
        loop {
            let found = error_codes(&self.diagnostics(name).into());
            if found == codes {
                return;
            }
            eprintln!("{name} has {found:?}, waiting for {codes:?}");
        }
    }

    fn unit(&self) -> ColumnUnit {
        if self.capabilities["positionEncoding"] == "utf-8" {
            ColumnUnit::Utf8
        } else {
            ColumnUnit::Utf16
        }
    }
}

/// The codes of the errors in an array of diagnostics.
pub fn error_codes(diagnostics: &Value) -> Vec<String> {
    let errors = diagnostics
        .as_array()
        .unwrap()
        .iter()
        .filter(|diagnostic| diagnostic["severity"] == 1);
    errors
        .map(|error| error["code"].as_str().unwrap_or("none").to_owned())
        .collect()
}

impl Deref for Editor<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Editor<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}
