//! What the server says to the editor unasked. No call waits for the editor, so all are safe in a handler.

use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::Sender;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;
use tower_lsp::jsonrpc::Id;
use tower_lsp::lsp_types::notification::{self, Notification};
use tower_lsp::lsp_types::request::{self, Request};
use tower_lsp::lsp_types::*;

use super::transport;
use crate::threads::locked;

const PROCESS_CHECK: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Client(Arc<Shared>);

/// Long work as the editor shows it. It ends when dropped.
pub(crate) struct Progress {
    client: Client,
    token: ProgressToken,
    stage: Arc<Mutex<Stage>>,
}

struct Shared {
    /// `None` once the session is over.
    output: Mutex<Option<Box<dyn Write + Send>>>,
    gone: Sender<()>,
    last_id: AtomicI64,
    awaited: Mutex<FxHashMap<Id, Callback>>,
    shows_progress: AtomicBool,
}

type Callback = Box<dyn FnOnce(Option<Value>) + Send>;

#[derive(PartialEq)]
enum Stage {
    /// The editor has not accepted the token yet.
    Offered,
    Shown,
    Ended,
}

impl Client {
    pub(crate) fn notify<N: Notification>(&self, params: N::Params) {
        self.send(None, N::METHOD, &params);
    }

    /// `then` gets `None` if the editor refuses. It runs on the reading thread, so it must be quick.
    pub(crate) fn request<R: Request>(
        &self,
        params: R::Params,
        then: impl FnOnce(Option<R::Result>) + Send + 'static,
    ) {
        let id = self.next_id();
        let callback = |result: Option<Value>| {
            then(result.and_then(|result| serde_json::from_value(result).ok()))
        };
        locked(&self.0.awaited).insert(Id::Number(id), Box::new(callback));
        self.send(Some(id), R::METHOD, &params);
    }

    pub(crate) fn show_message(&self, level: MessageType, message: impl Into<String>) {
        self.notify::<notification::ShowMessage>(ShowMessageParams {
            typ: level,
            message: message.into(),
        });
    }

    pub(crate) fn log(&self, level: MessageType, message: impl Into<String>) {
        self.notify::<notification::LogMessage>(LogMessageParams {
            typ: level,
            message: message.into(),
        });
    }

    /// Silent in an editor that cannot show progress.
    pub(crate) fn progress(&self, title: impl Into<String>) -> Progress {
        let token = ProgressToken::String(format!("tricep/{}", self.next_id()));
        let progress = Progress {
            client: self.clone(),
            token,
            stage: Arc::new(Mutex::new(Stage::Offered)),
        };
        if self.0.shows_progress.load(Ordering::Relaxed) {
            let (client, token, stage) =
                (self.clone(), progress.token.clone(), progress.stage.clone());
            let begin = WorkDoneProgressBegin {
                title: title.into(),
                percentage: Some(0),
                ..Default::default()
            };
            let params = WorkDoneProgressCreateParams {
                token: token.clone(),
            };
            self.request::<request::WorkDoneProgressCreate>(params, move |accepted| {
                let mut stage = locked(&stage);
                if accepted.is_some() {
                    client.step(&token, WorkDoneProgress::Begin(begin));
                    match *stage {
                        Stage::Ended => {
                            client.step(&token, WorkDoneProgress::End(Default::default()))
                        }
                        _ => *stage = Stage::Shown,
                    }
                }
            });
        }
        progress
    }

    /// `gone` is told when the editor has left.
    pub(super) fn new(output: Box<dyn Write + Send>, gone: Sender<()>) -> Client {
        let (output, awaited) = (Mutex::new(Some(output)), Mutex::default());
        Client(Arc::new(Shared {
            output,
            gone,
            last_id: 0.into(),
            awaited,
            shows_progress: false.into(),
        }))
    }

    /// Writes one message from any thread. An editor that no longer listens has died.
    pub(super) fn write(&self, body: &str) {
        if locked(&self.0.output)
            .as_mut()
            .is_some_and(|output| transport::write(output, body).is_err())
        {
            self.has_left();
        }
    }

    pub(super) fn has_left(&self) {
        _ = self.0.gone.send(());
    }

    /// Ends the session once the editor's process has ended, since a child of it may keep the streams open.
    pub(super) fn watch_process(&self, id: u32) {
        let state = move || process_alive::state(id.into());
        // A process that cannot be seen from the start runs in another container, or on another machine.
        if !state().is_alive() {
            return;
        }
        let client = self.clone();
        std::thread::spawn(move || {
            while state() != process_alive::State::Dead {
                std::thread::sleep(PROCESS_CHECK);
            }
            client.has_left();
        });
    }

    /// Waits until the message being written is whole, and drops all later ones.
    pub(super) fn close(&self) {
        *locked(&self.0.output) = None;
        locked(&self.0.awaited).clear();
    }

    pub(super) fn set_shows_progress(&self, shows_progress: bool) {
        self.0
            .shows_progress
            .store(shows_progress, Ordering::Relaxed);
    }

    pub(super) fn receive(&self, id: &Id, result: Option<Value>) {
        let callback = locked(&self.0.awaited).remove(id);
        if let Some(callback) = callback {
            callback(result);
        }
    }

    fn send(&self, id: Option<i64>, method: &str, params: &impl Serialize) {
        let id = id.map(|id| format!(r#""id":{id},"#)).unwrap_or_default();
        let params = serde_json::to_string(params).expect("protocol types are JSON");
        let params = if params == "null" {
            String::new()
        } else {
            format!(r#","params":{params}"#)
        };
        self.write(&format!(
            r#"{{"jsonrpc":"2.0",{id}"method":"{method}"{params}}}"#
        ));
    }

    fn next_id(&self) -> i64 {
        self.0.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn step(&self, token: &ProgressToken, step: WorkDoneProgress) {
        let value = ProgressParamsValue::WorkDone(step);
        self.notify::<notification::Progress>(ProgressParams {
            token: token.clone(),
            value,
        });
    }
}

impl Progress {
    pub(crate) fn report(&self, message: impl Into<String>, percentage: Option<u32>) {
        let stage = locked(&self.stage);
        if *stage == Stage::Shown {
            let report = WorkDoneProgressReport {
                message: Some(message.into()),
                percentage,
                cancellable: None,
            };
            self.client
                .step(&self.token, WorkDoneProgress::Report(report));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if std::mem::replace(&mut *locked(&self.stage), Stage::Ended) == Stage::Shown {
            self.client
                .step(&self.token, WorkDoneProgress::End(Default::default()));
        }
    }
}
