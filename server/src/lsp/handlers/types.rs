//! The command `tricep.updateTypes`, and the check of the installed catalog.

use std::sync::Mutex;

use serde_json::Value;
use tower_lsp::lsp_types::MessageType;

use super::restore::policy;
use crate::lsp::tracked_disk::TrackedDisk;
use crate::lsp::{Result, Router, Snapshot};
use crate::threads::locked;
use crate::types_update::{DEFAULT_SOURCE, set_aside_unusable, update};

pub(super) fn register(router: &mut Router) {
    router.on_start(check_installed);
    router.command("tricep.updateTypes", update_types);
}

fn check_installed(snapshot: &Snapshot) {
    snapshot.host().spawn(|host| {
        // Not `Disk`, which would keep the catalog's file open for the rest of the session.
        let disk = TrackedDisk::default();
        if let Some(message) = set_aside_unusable(&disk, |installed| installed.verify().is_ok()) {
            host.catalog_changed();
            host.client.show_message(MessageType::WARNING, message);
        }
    });
}

/// The argument, if any, is a path or a URL as for `tricep types update`. The outcome is shown as a message.
fn update_types(snapshot: &Snapshot, arguments: Vec<Value>) -> Result<Value> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

    let source: Option<String> =
        serde_json::from_value(arguments.into_iter().next().unwrap_or_default())?;
    let policy = policy(snapshot);
    snapshot.host().spawn(move |host| {
        let _turn = locked(&ONE_AT_A_TIME);
        let progress = host.client.progress("Updating Azure's resource types");
        let report = |stage, percentage| progress.report(stage, Some(percentage));
        match update(
            &policy,
            source.as_deref().unwrap_or(DEFAULT_SOURCE),
            None,
            &report,
        ) {
            Ok(summary) => {
                host.catalog_changed();
                host.client.show_message(MessageType::INFO, summary);
            }
            Err(error) => host
                .client
                .show_message(MessageType::ERROR, format!("The update failed: {error:#}.")),
        }
    });
    Ok(Value::Null)
}
