//! Requests that misbehave on purpose, for the tests of the real process. They exist only with `TRICEP_TEST_REQUESTS`.

use std::time::Duration;

use serde_json::Value;
use tower_lsp::lsp_types::{MessageType, Url};

use super::DocumentParams;
use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    if std::env::var_os("TRICEP_TEST_REQUESTS").is_some() {
        router.custom("tricep/test/panic", panic);
        router.custom("tricep/test/hang", hang);
        router.custom("tricep/test/text", text);
        router.custom("tricep/test/files", files);
    }
}

fn panic(_: &Snapshot, _: Value) -> Result<()> {
    panic!("asked to panic")
}

/// Asks the editor a question, and then works until it is cancelled.
fn hang(snapshot: &Snapshot, _: Value) -> Result<()> {
    let _progress = snapshot.host().client.progress("Hanging");
    snapshot.host().client.log(MessageType::LOG, "hanging");
    loop {
        snapshot.stop_if_cancelled();
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn text(snapshot: &Snapshot, params: DocumentParams) -> Result<String> {
    Ok(snapshot
        .file(&params.text_document.uri)
        .text(&snapshot.db)
        .to_owned())
}

fn files(snapshot: &Snapshot, _: Value) -> Result<Vec<Url>> {
    Ok(snapshot
        .workspace_files()?
        .into_iter()
        .map(|file| snapshot.uri(file))
        .collect())
}
