//! The handle through which slow work, such as a download, reaches the editor and the main loop.

use std::path::PathBuf;

use crossbeam_channel::Sender;

use super::Client;
use super::main_loop::Event;
use crate::registry::Outcome;
use crate::threads;

/// Unlike a snapshot, it holds no database, so keeping it delays no edit.
#[derive(Clone)]
pub(crate) struct Host {
    pub client: Client,
    events: Sender<Event>,
}

impl Host {
    /// Runs `work` on a thread of its own.
    pub(crate) fn spawn(&self, work: impl FnOnce(&Host) + Send + 'static) {
        let host = self.clone();
        threads::spawn("task", move || work(&host));
    }

    /// Reads these files again, and all below these folders, and updates the diagnostics.
    pub(crate) fn reload(&self, paths: Vec<PathBuf>) {
        self.send(Event::Reload(paths));
    }

    /// Wakes everything that read the catalog of resource types.
    pub(crate) fn catalog_changed(&self) {
        self.send(Event::CatalogChanged);
    }

    /// Reads the files that a restore wrote, and puts its failures into the diagnostics.
    pub(crate) fn restored(&self, outcomes: Vec<Outcome>) {
        self.send(Event::Restored(outcomes));
    }

    pub(super) fn new(client: Client, events: Sender<Event>) -> Host {
        Host { client, events }
    }

    pub(super) fn send(&self, event: Event) {
        // After the session has ended, nobody needs it.
        _ = self.events.send(event);
    }
}
