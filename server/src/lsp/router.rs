//! The table of requests, commands and hooks, which each feature in `handlers` adds itself to.

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp::lsp_types::request::{ExecuteCommand, Request};
use tower_lsp::lsp_types::{ClientCapabilities, ExecuteCommandParams, ServerCapabilities};
use tricep_analysis::files::File;
use tricep_ide::index::Failure;

use super::{Snapshot, UserSettings};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub(crate) enum Error {
    /// The request cannot be met, for a reason that the editor shows to the user.
    Refused(String),
    InvalidParams(String),
    UnknownMethod,
    /// Not a failure: the request runs again once the workspace's files are known.
    AwaitsWorkspace,
    /// Not a failure: the request runs again after the next change.
    AwaitsChange,
    /// Not a failure: a file that the request would edit is being read again, and then the request runs again.
    AwaitsReload,
}

/// A handler may be cancelled at any query and run again, so it should do nothing lasting before its last one.
pub(crate) struct Router {
    /// What the server announces. Each feature sets its own field.
    pub capabilities: ServerCapabilities,
    pub client: ClientCapabilities,
    /// As they were at start-up. Handlers read the current ones from their snapshot.
    pub settings: UserSettings,
    routes: FxHashMap<&'static str, Route>,
    commands: FxHashMap<&'static str, Command>,
    pub(super) start_hooks: Vec<fn(&Snapshot)>,
    pub(super) check_hooks: Vec<fn(&Snapshot, File)>,
    pub(super) index_hooks: Vec<fn(&Snapshot, File)>,
}

struct Route {
    handler: Handler,
    kind: RouteKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RouteKind {
    Ordinary,
    Background,
    EditsWorkspace,
}

/// From parameters to the result's JSON text.
type Handler = Box<dyn Fn(&Snapshot, &Value) -> Result<String> + Send + Sync>;
type Command = fn(&Snapshot, Vec<Value>) -> Result<Value>;

impl Router {
    /// Answers a request of the protocol.
    pub(crate) fn on<R: Request + 'static>(
        &mut self,
        handler: fn(&Snapshot, R::Params) -> Result<R::Result>,
    ) {
        self.custom(R::METHOD, handler);
    }

    /// Answers a request that no user waits for, so that an edit interrupts it at once.
    pub(crate) fn on_background<R: Request + 'static>(
        &mut self,
        handler: fn(&Snapshot, R::Params) -> Result<R::Result>,
    ) {
        self.add_route(R::METHOD, erase(handler), RouteKind::Background);
    }

    /// Answers a request that must find every file to edit. A watcher can miss changes, so this request gets the
    /// workspace's files only after a scan of the disk that is made for it.
    pub(crate) fn on_workspace_edit<R: Request + 'static>(
        &mut self,
        handler: fn(&Snapshot, R::Params) -> Result<R::Result>,
    ) {
        self.add_route(R::METHOD, erase(handler), RouteKind::EditsWorkspace);
    }

    /// Answers a request of our own, or one of the protocol with other types than those of lsp-types.
    pub(crate) fn custom<P: DeserializeOwned + 'static, R: Serialize + 'static>(
        &mut self,
        method: &'static str,
        handler: fn(&Snapshot, P) -> Result<R>,
    ) {
        self.add_route(method, erase(handler), RouteKind::Ordinary);
    }

    /// Answers a request of our own that may take long, so that an edit interrupts it at once.
    pub(crate) fn custom_background<P: DeserializeOwned + 'static, R: Serialize + 'static>(
        &mut self,
        method: &'static str,
        handler: fn(&Snapshot, P) -> Result<R>,
    ) {
        self.add_route(method, erase(handler), RouteKind::Background);
    }

    /// Announces and answers a command of `workspace/executeCommand`, given its arguments.
    pub(crate) fn command(&mut self, name: &'static str, handler: Command) {
        self.capabilities
            .execute_command_provider
            .get_or_insert_default()
            .commands
            .push(name.to_owned());
        self.commands.insert(name, handler);
    }

    /// Runs `hook` once, in the first quiet moment after start-up. It runs on the main loop, so it must be quick.
    pub(crate) fn on_start(&mut self, hook: fn(&Snapshot)) {
        self.start_hooks.push(hook);
    }

    /// Runs `hook` for each open file after every change, once the diagnostics are out.
    pub(crate) fn after_check(&mut self, hook: fn(&Snapshot, File)) {
        self.check_hooks.push(hook);
    }

    /// Runs `hook` for each file of the workspace in quiet moments, to warm the queries that searches need.
    pub(crate) fn on_index(&mut self, hook: fn(&Snapshot, File)) {
        self.index_hooks.push(hook);
    }

    pub(super) fn new(
        capabilities: ServerCapabilities,
        client: ClientCapabilities,
        settings: UserSettings,
    ) -> Router {
        Router {
            capabilities,
            client,
            settings,
            routes: FxHashMap::default(),
            commands: FxHashMap::default(),
            start_hooks: Vec::new(),
            check_hooks: Vec::new(),
            index_hooks: Vec::new(),
        }
    }

    pub(super) fn is_background(&self, method: &str) -> bool {
        self.kind_of(method) == Some(RouteKind::Background)
    }

    pub(super) fn edits_workspace(&self, method: &str) -> bool {
        self.kind_of(method) == Some(RouteKind::EditsWorkspace)
    }

    fn kind_of(&self, method: &str) -> Option<RouteKind> {
        self.routes.get(method).map(|route| route.kind)
    }

    fn add_route(&mut self, method: &'static str, handler: Handler, kind: RouteKind) {
        self.routes.insert(method, Route { handler, kind });
    }

    pub(super) fn answer(
        &self,
        snapshot: &Snapshot,
        method: &str,
        params: &Value,
    ) -> Result<String> {
        if method != ExecuteCommand::METHOD {
            return (self.routes.get(method).ok_or(Error::UnknownMethod)?.handler)(
                snapshot, params,
            );
        }
        let ExecuteCommandParams {
            command, arguments, ..
        } = Deserialize::deserialize(params)?;
        let unknown =
            || Error::InvalidParams(format!("Tricep has no command named \"{command}\"."));
        Ok(
            self.commands.get(command.as_str()).ok_or_else(unknown)?(snapshot, arguments)?
                .to_string(),
        )
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Error {
        Error::InvalidParams(error.to_string())
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        match failure {
            Failure::AwaitsWorkspace => Error::AwaitsWorkspace,
            Failure::Refused(reason) => Error::Refused(reason),
        }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        Error::Refused(format!("{error:#}"))
    }
}

fn erase<P: DeserializeOwned + 'static, R: Serialize + 'static>(
    handler: fn(&Snapshot, P) -> Result<R>,
) -> Handler {
    Box::new(move |snapshot, params| {
        Ok(serde_json::to_string(&handler(
            snapshot,
            P::deserialize(params)?,
        )?)?)
    })
}
