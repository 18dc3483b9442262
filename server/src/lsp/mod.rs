//! The language server.
//!
//! The reading thread ([`service`]) only queues messages. The main loop ([`main_loop`]) owns the database and the open
//! documents, and applies changes in order. Workers answer requests from a [`Snapshot`], and write the answer themselves.

mod baselines;
mod capabilities;
mod client;
mod closed_files;
mod convert;
mod documents;
mod environments;
mod handlers;
mod host;
mod main_loop;
mod planned;
mod publish;
mod requests;
mod router;
mod service;
mod settings;
mod snapshot;
pub(crate) mod tracked_disk;
pub(crate) mod transport;
pub(crate) mod uri;
mod workers;
mod workspace;

pub(crate) use self::client::Client;
pub(crate) use self::convert::Positions;
pub(crate) use self::host::Host;
pub(crate) use self::router::{Error, Result, Router};
pub use self::service::serve;
pub(crate) use self::settings::UserSettings;
pub(crate) use self::snapshot::Snapshot;
