//! The reading thread: tower-lsp keeps the protocol's life cycle and cancellation, and every handler only queues.
//!
//! There is no runtime. A message's future is polled at once, so nothing overtakes it, and again by whichever thread
//! wakes it, so an answer goes out without changing threads.

use std::io::{BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use crossbeam_channel::unbounded;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use tower::Service;
use tower_lsp::jsonrpc::{self, Error, ErrorCode, Id, Response};
use tower_lsp::lsp_types::*;
use tower_lsp::{LanguageServer, LspService};

use super::main_loop::{self, Event};
use super::requests::Request;
use super::snapshot::Session;
use super::{Client, Host, capabilities, transport, uri};
use crate::threads;

/// The one method through which tower-lsp sees every request of the [`super::Router`].
const ROUTED: &str = "tricep/routed";
/// How long a busy main loop may keep the process after the client has left.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// Serves one client until it leaves. Returns whether it asked for a shutdown first.
pub fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    overrides: Vec<(String, Value)>,
    client_process: Option<u32>,
) -> bool {
    let (gone, departure) = unbounded();
    let host = main_loop::start(Client::new(Box::new(output), gone), overrides);
    client_process
        .into_iter()
        .for_each(|id| host.client.watch_process(id));
    let was_shut_down = Arc::new(AtomicBool::new(false));
    let connection = Connection::new(host.clone(), was_shut_down.clone());
    threads::spawn("reader", move || connection.run(input));
    // This thread has nothing else to do while the editor initialises.
    tricep_analysis::azure::preload();
    _ = departure.recv();
    let (done, finished) = unbounded();
    host.send(Event::Exit(done));
    _ = finished.recv_timeout(EXIT_TIMEOUT);
    was_shut_down.load(Ordering::SeqCst)
}

struct Connection {
    service: LspService<Backend>,
    host: Host,
    is_initialized: bool,
    was_shut_down: Arc<AtomicBool>,
}

impl Connection {
    fn new(host: Host, was_shut_down: Arc<AtomicBool>) -> Connection {
        let builder = LspService::build(|_| Backend { host: host.clone() });
        let (service, _) = builder.custom_method(ROUTED, Backend::routed).finish();
        Connection {
            service,
            host,
            is_initialized: false,
            was_shut_down,
        }
    }

    fn run(mut self, input: impl Read) {
        let mut input = BufReader::with_capacity(64 << 10, input);
        while let Some(message) = transport::read(&mut input) {
            match message {
                Ok(message) if message["method"] == "exit" => break,
                // The panic hook has reported it, and one lost message is better than a deaf server.
                Ok(message) => _ = catch_unwind(AssertUnwindSafe(|| self.receive(message))),
                Err(reason) => self.refuse(Id::Null, ErrorCode::ParseError, reason),
            }
        }
        self.host.client.has_left();
    }

    fn refuse(&self, id: Id, code: ErrorCode, message: String) {
        let error = Error {
            code,
            message: message.into(),
            data: None,
        };
        respond(&self.host.client, &Response::from_error(id, error), false);
    }

    fn receive(&mut self, mut message: Value) {
        let mut take = |key: &str| message.get_mut(key).map(Value::take);
        let Ok(id) = take("id").map(serde_json::from_value).transpose() else {
            return self.refuse(
                Id::Null,
                ErrorCode::InvalidRequest,
                "An id must be an integer or a string.".into(),
            );
        };
        let (params, result) = (take("params").unwrap_or_default(), take("result"));
        match (take("method"), id) {
            (Some(Value::String(method)), id) => self.call(method, id, params),
            (None, Some(id)) if result.is_some() || take("error").is_some() => {
                self.host.client.receive(&id, result)
            }
            (_, id) => self.refuse(
                id.unwrap_or(Id::Null),
                ErrorCode::InvalidRequest,
                "The message names no method.".into(),
            ),
        }
    }

    fn call(&mut self, method: String, id: Option<Id>, mut params: Value) {
        let is_routed = id.is_some() && method != "initialize" && method != "shutdown";
        let request = match method.as_str() {
            _ if is_routed => {
                jsonrpc::Request::build(ROUTED).params(Value::Array(vec![method.into(), params]))
            }
            "initialize" | "shutdown" if id.is_none() => return,
            "initialize" => {
                capabilities::make_readable(&mut params);
                self.is_initialized = true;
                jsonrpc::Request::build(method).params(params)
            }
            "shutdown" => {
                self.was_shut_down
                    .store(self.is_initialized, Ordering::SeqCst);
                jsonrpc::Request::build(method)
            }
            "initialized" => jsonrpc::Request::build(method).params(json!({})),
            _ => jsonrpc::Request::build(method).params(params),
        };
        let request = match id {
            Some(id) => request.id(id),
            None => request,
        };
        let client = self.host.client.clone();
        let answer = self.service.call(request.finish()).map(move |response| {
            if let Ok(Some(response)) = response {
                respond(&client, &response, is_routed);
            }
        });
        Arc::new(Task {
            future: Mutex::new(Some(answer.boxed())),
            is_woken: AtomicBool::new(false),
        })
        .wake();
    }
}

/// A routed request's result is JSON text already, which spares building a tree of values for a large answer.
fn respond(client: &Client, response: &Response, is_routed: bool) {
    match response.result() {
        Some(Value::String(result)) if is_routed => {
            client.write(&format!(
                r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#,
                json!(response.id())
            ));
        }
        _ => client.write(&json!(response).to_string()),
    }
}

/// A future that runs on the thread that wakes it.
struct Task {
    future: Mutex<Option<BoxFuture<'static, ()>>>,
    is_woken: AtomicBool,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Ordering::SeqCst);
        // If someone is polling already, they see the flag when they have let go of the lock.
        while self.is_woken.load(Ordering::SeqCst) {
            let Ok(mut slot) = self.future.try_lock() else {
                return;
            };
            self.is_woken.store(false, Ordering::SeqCst);
            let waker = Waker::from(self.clone());
            if slot.as_mut().is_some_and(|future| {
                future
                    .poll_unpin(&mut Context::from_waker(&waker))
                    .is_ready()
            }) {
                *slot = None;
            }
            drop(slot);
            std::sync::atomic::fence(Ordering::SeqCst);
        }
    }
}

struct Backend {
    host: Host,
}

impl Backend {
    async fn routed(&self, mut call: Value) -> jsonrpc::Result<String> {
        let method = call[0].as_str().unwrap_or_default().to_owned();
        let (request, answer) = Request::new(method, call[1].take());
        self.host.send(Event::Request(request));
        answer.await
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<InitializeResult> {
        params
            .process_id
            .into_iter()
            .for_each(|id| self.host.client.watch_process(id));
        let session = Session::new(self.host.clone(), params);
        let capabilities = session.router.capabilities.clone();
        self.host.send(Event::Initialize(Box::new(session)));
        let server_info = ServerInfo {
            name: "Tricep".to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        };
        Ok(InitializeResult {
            capabilities,
            server_info: Some(server_info),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.host.send(Event::Initialized);
    }

    async fn shutdown(&self) -> jsonrpc::Result<()> {
        let (done, finished) = oneshot::channel();
        self.host.send(Event::Shutdown(done));
        _ = finished.await;
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.host.send(Event::Open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.host.send(Event::Change(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.host
            .reload(vec![uri::to_path(&params.text_document.uri)]);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.host.send(Event::Close(params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.host.reload(
            params
                .changes
                .iter()
                .map(|change| uri::to_path(&change.uri))
                .collect(),
        );
    }

    async fn did_rename_files(&self, params: RenameFilesParams) {
        let uris = params
            .files
            .iter()
            .flat_map(|file| [&file.old_uri, &file.new_uri]);
        self.host.reload(
            uris.filter_map(|text| Some(uri::to_path(&text.parse().ok()?)))
                .collect(),
        );
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.host.send(Event::Folders(params.event));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.host
            .send(Event::Configure(params.settings.get("tricep").cloned()));
    }
}
