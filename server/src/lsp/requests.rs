//! A request from its arrival to its answer: cancellation, retries, and the protocol's errors.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures::channel::oneshot;
use salsa::{CancellationToken, Database as _};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode};
use tower_lsp::lsp_types::request::{
    DocumentDiagnosticRequest, Request as _, WorkspaceDiagnosticRequest,
};

use super::main_loop::Event;
use super::{Error, Snapshot, uri};
use crate::threads::{Interruption, guard, locked};

/// The code for a valid request that cannot be met, which this version of lsp-types lacks.
const REQUEST_FAILED: i64 = -32803;
const SERVER_CANCELLED: i64 = -32802;

pub(super) struct Request {
    pub(super) method: String,
    params: Value,
    /// How many edits had been made when the request arrived.
    pub(super) edits_before: u64,
    /// Whether a scan of the disk was started for this request.
    pub(super) has_own_scan: bool,
    reply: oneshot::Sender<jsonrpc::Result<String>>,
    running: Running,
}

/// When a request that could not finish should run again.
pub(super) enum Retry {
    Now,
    AfterScan,
    AfterChange,
}

/// Stops the worker that has the request.
type Running = Arc<Mutex<Option<CancellationToken>>>;

/// tower-lsp cancels a request by dropping its future.
struct StopOnDrop(Running);

impl Request {
    /// Also returns the answer to come, as JSON text.
    pub(super) fn new(
        method: String,
        params: Value,
    ) -> (Request, impl Future<Output = jsonrpc::Result<String>>) {
        let (reply, answer) = oneshot::channel();
        let running = Running::default();
        let stop = StopOnDrop(running.clone());
        let answer = async move {
            let _stop = stop;
            answer
                .await
                .unwrap_or_else(|_| Err(jsonrpc::Error::request_cancelled()))
        };
        (
            Request {
                method,
                params,
                edits_before: 0,
                has_own_scan: false,
                reply,
                running,
            },
            answer,
        )
    }

    /// The document that the request's positions refer to.
    pub(super) fn document(&self) -> Option<PathBuf> {
        Some(uri::to_path(
            &self
                .params
                .pointer("/textDocument/uri")?
                .as_str()?
                .parse()
                .ok()?,
        ))
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.reply.is_canceled()
    }

    pub(super) fn refuse_as_outdated(self) {
        self.give_up(jsonrpc::Error::content_modified(), true);
    }

    pub(super) fn refuse_at_shutdown(self) {
        self.give_up(jsonrpc::Error::request_cancelled(), false);
    }

    /// A pull of diagnostics has an error of its own, which tells the editor whether to ask again.
    fn give_up(self, mut error: jsonrpc::Error, should_ask_again: bool) {
        if [
            DocumentDiagnosticRequest::METHOD,
            WorkspaceDiagnosticRequest::METHOD,
        ]
        .contains(&&*self.method)
        {
            error.code = ErrorCode::ServerError(SERVER_CANCELLED);
            error.data = Some(json!({ "retriggerRequest": should_ask_again }));
        }
        _ = self.reply.send(Err(error));
    }

    /// Answers, or hands the request back to the main loop.
    pub(super) fn run(self, snapshot: Snapshot) {
        *locked(&self.running) = Some(snapshot.db.cancellation_token());
        if self.is_cancelled() {
            return;
        }
        let _span = tracing::info_span!("request", method = self.method).entered();
        let session = snapshot.session.clone();
        let outcome = guard(|| session.router.answer(&snapshot, &self.method, &self.params));
        // The next edit need not wait while the answer is written.
        drop(snapshot);
        let fail = |code, message: String| {
            Err(jsonrpc::Error {
                code,
                message: message.into(),
                data: None,
            })
        };
        let answer = match outcome {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(Error::Refused(reason))) => fail(ErrorCode::ServerError(REQUEST_FAILED), reason),
            Ok(Err(Error::InvalidParams(reason))) => fail(ErrorCode::InvalidParams, reason),
            Ok(Err(Error::UnknownMethod)) => fail(
                ErrorCode::MethodNotFound,
                format!("Tricep has no {}.", self.method),
            ),
            Ok(Err(Error::AwaitsWorkspace)) => {
                return session.host.send(Event::Retry(self, Retry::AfterScan));
            }
            Ok(Err(Error::AwaitsChange)) => {
                return session.host.send(Event::Retry(self, Retry::AfterChange));
            }
            Ok(Err(Error::AwaitsReload)) | Err(Interruption::Cancelled) => {
                return session.host.send(Event::Retry(self, Retry::Now));
            }
            Err(Interruption::Panicked(message)) => fail(
                ErrorCode::InternalError,
                format!("A bug in Tricep stopped {}: {message}", self.method),
            ),
        };
        _ = self.reply.send(answer);
    }
}

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        if let Some(token) = locked(&self.0).take() {
            token.cancel();
        }
    }
}
