//! `tricep jsonrpc`: the protocol by which tools drive the official compiler.
//!
//! It is JSON-RPC 2.0 with the framing of LSP, but with no `initialize`, and this program is the
//! side that connects. Requests are answered one at a time, in order, until the connection closes.
//!
//! Clients expect each request to read the files afresh, and most send hundreds. A `Session`
//! therefore keeps its database, and before each request reads again only what changed on the disk.
//! A request that fails, or that meets a bug, gets an error and leaves the session usable.

mod describing;
mod methods;
mod session;

use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use self::session::Session;
use super::Status;
use super::config_option::ConfigOptions;
use crate::lsp::transport;
use crate::threads::{Interruption, guard};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
/// The request was understood, and could not be carried out.
const FAILED: i32 = -32000;

#[derive(clap::Args)]
#[group(multiple = false)]
pub(super) struct Arguments {
    /// Connect to this Unix socket or Windows named pipe
    #[arg(long, value_name = "NAME")]
    pipe: Option<PathBuf>,
    /// Connect to this TCP port on 127.0.0.1
    #[arg(long, value_name = "PORT")]
    socket: Option<u16>,
    /// Use standard input and output [default]
    #[arg(long)]
    stdio: bool,
}

/// An error's code and message.
type Failure = (i32, String);

pub(super) fn run(config: &ConfigOptions, arguments: Arguments) -> Result<Status> {
    let mut session = Session::new(config)?;
    if let Some(name) = &arguments.pipe {
        let pipe =
            connect(name).with_context(|| format!("cannot connect to {}", name.display()))?;
        serve(&mut session, &pipe, &pipe);
    } else if let Some(port) = arguments.socket {
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot connect to the port {port}"))?;
        socket.set_nodelay(true)?;
        serve(&mut session, &socket, &socket);
    } else {
        serve(&mut session, io::stdin(), io::stdout().lock());
    }
    // The process is about to end, and freeing a large database takes time.
    std::mem::forget(session);
    Ok(Status::Success)
}

/// A bare name means what it means to a .NET client: a socket with a prefix, in the temporary folder.
#[cfg(unix)]
fn connect(name: &Path) -> io::Result<std::os::unix::net::UnixStream> {
    let dotnet_socket = || std::env::temp_dir().join(format!("CoreFxPipe_{}", name.display()));
    let is_path = name.components().count() > 1 || name.exists();
    std::os::unix::net::UnixStream::connect(if is_path {
        name.to_owned()
    } else {
        dotnet_socket()
    })
}

#[cfg(windows)]
fn connect(name: &Path) -> io::Result<std::fs::File> {
    // Joining keeps a name that has the prefix already.
    let path = Path::new(r"\\.\pipe\").join(name);
    std::fs::File::options().read(true).write(true).open(path)
}

fn serve(session: &mut Session<'_>, input: impl Read, mut output: impl Write) {
    let mut input = BufReader::new(input);
    while let Some(message) = transport::read(&mut input) {
        let response = match message {
            Ok(message) => respond(session, &message),
            Err(reason) => Some(response(&Value::Null, Err((PARSE_ERROR, reason)))),
        };
        if let Some(response) = response
            && transport::write(&mut output, &response.to_string()).is_err()
        {
            return;
        }
    }
}

/// `None` for a notification, such as a cancellation: the request that it names has been answered by then.
fn respond(session: &mut Session<'_>, message: &Value) -> Option<Value> {
    let Some(method) = message["method"].as_str() else {
        let reason = "A request must be an object with a `method`.".to_owned();
        return Some(response(&message["id"], Err((INVALID_REQUEST, reason))));
    };
    let id = message.get("id")?;
    let _span = tracing::info_span!("request", method).entered();
    // Some clients wrap the one object of parameters in an array.
    let params = message["params"].get(0).unwrap_or(&message["params"]);
    let result = guard(|| methods::call(session, method, params)).unwrap_or_else(|interruption| {
        session.forget_all();
        let reason = match interruption {
            Interruption::Panicked(message) => format!("A bug in Tricep stopped this: {message}"),
            Interruption::Cancelled => "The work was cancelled.".to_owned(),
        };
        Err((INTERNAL_ERROR, reason))
    });
    Some(response(id, result))
}

fn response(id: &Value, result: Result<Value, Failure>) -> Value {
    let mut response = json!({"jsonrpc": "2.0", "id": id});
    match result {
        Ok(result) => response["result"] = result,
        Err((code, message)) => response["error"] = json!({"code": code, "message": message}),
    }
    response
}
