//! A language server in whose buffers edits are made and undone.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_syntax::{ColumnUnit, LineColumn, LineIndex};
use tricep_tests::{Editor, Project, pulling, usual_capabilities};
use url::Url;

pub(super) struct Server<'a> {
    pub(super) editor: Editor<'a>,
    /// It has the files as they are on the disk.
    db: &'a Database,
    /// The file that stays open.
    main: PathBuf,
    /// The other open files.
    others: Vec<PathBuf>,
    version: i32,
}

pub(super) fn document(path: &Path) -> Value {
    json!({ "uri": Url::from_file_path(path).unwrap().as_str() })
}

impl<'a> Server<'a> {
    pub(super) fn start(
        project: &'a Project,
        db: &'a Database,
        workspace: &Path,
        main: &Path,
    ) -> Server<'a> {
        let mut capabilities = pulling(usual_capabilities());
        // It then computes diagnostics and the edits of actions only when asked, and does not scan the disk.
        capabilities["workspace"]["didChangeWatchedFiles"] = json!({ "dynamicRegistration": true });
        let features = &mut capabilities["textDocument"];
        features["codeAction"]["dataSupport"] = true.into();
        features["codeAction"]["resolveSupport"] = json!({ "properties": ["edit"] });
        let root = &document(workspace)["uri"];
        let mut server = Server {
            editor: project.editor_with(json!({ "rootUri": root, "capabilities": capabilities })),
            db,
            main: main.to_owned(),
            others: Vec::new(),
            version: 0,
        };
        server.open(main, server.saved(main));
        server
    }

    fn saved(&self, path: &Path) -> &'a str {
        File::at(self.db, path).text(self.db)
    }

    fn open(&mut self, path: &Path, text: &str) {
        let mut opened = document(path);
        opened["languageId"] = "bicep".into();
        opened["version"] = self.version.into();
        opened["text"] = text.into();
        let params = json!({ "textDocument": opened });
        self.editor.notify("textDocument/didOpen", params);
    }

    pub(super) fn set_text(&mut self, path: &Path, text: &str) {
        if path != self.main {
            self.others.push(path.to_owned());
            return self.open(path, text);
        }
        self.version += 1;
        let mut changed = document(path);
        changed["version"] = self.version.into();
        let params = json!({ "textDocument": changed, "contentChanges": [{ "text": text }] });
        self.editor.notify("textDocument/didChange", params);
    }

    /// Applies a `WorkspaceEdit`, and gives the number of files that it changes.
    pub(super) fn apply(&mut self, change: &Value) -> usize {
        let changes = change["documentChanges"].as_array().unwrap().iter();
        let changes: Vec<&Value> = changes.filter(|it| it["kind"] != "create").collect();
        for change in &changes {
            let uri = Url::parse(change["textDocument"]["uri"].as_str().unwrap());
            let path = uri.unwrap().to_file_path().unwrap();
            let text = edited(self.saved(&path), change["edits"].as_array().unwrap());
            self.set_text(&path, &text);
        }
        changes.len()
    }

    pub(super) fn undo(&mut self) {
        for path in std::mem::take(&mut self.others) {
            let params = json!({ "textDocument": document(&path) });
            self.editor.notify("textDocument/didClose", params);
        }
        let main = self.main.clone();
        self.set_text(&main, self.saved(&main));
        self.editor.unread.clear();
    }
}

fn edited(text: &str, edits: &[Value]) -> String {
    let lines = LineIndex::new(text);
    let offset = |edit: &Value, side: &str| {
        let position = &edit["range"][side];
        let [line, column] =
            ["line", "character"].map(|key| position[key].as_u64().unwrap() as u32);
        usize::from(lines.offset(LineColumn { line, column }, ColumnUnit::Utf16))
    };
    let mut edits = Vec::from_iter(edits);
    edits.sort_by_key(|it| offset(it, "start"));
    let mut text = text.to_owned();
    for edit in edits.into_iter().rev() {
        let range = offset(edit, "start")..offset(edit, "end");
        text.replace_range(range, edit["newText"].as_str().unwrap());
    }
    text
}
