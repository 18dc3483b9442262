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
mod uri;
mod workers;
mod workspace;

pub use self::client::{Client, Progress};
pub use self::convert::Positions;
pub use self::host::Host;
pub use self::router::{Error, Result, Router};
pub use self::service::serve;
pub use self::settings::UserSettings;
pub use self::snapshot::Snapshot;
