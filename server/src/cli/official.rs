//! Standing in for the official `bicep` program, for tools such as the Azure CLI.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgAction, Command};
use tricep_analysis::config::OFFICIAL_VERSION;

use super::{Status, complain};

/// The subcommands of the official program that we lack.
const VERBS: &[&str] = &[
    "deploy",
    "local-deploy",
    "publish-extension",
    "publish-provider",
    "teardown",
    "what-if",
];

/// Whether the program was started under the name `bicep`.
pub(super) fn is_standing_in() -> bool {
    let program = env::args_os().next().unwrap_or_default();
    Path::new(&program)
        .file_stem()
        .is_some_and(|name| name.eq_ignore_ascii_case("bicep"))
}

/// The Azure CLI takes the first number on this line, and PSRule the second-last word. Both choose their flags by it.
pub(super) fn answer_version() -> bool {
    let is_asked = env::args_os()
        .nth(1)
        .is_some_and(|flag| flag == "--version" || flag == "-v")
        && is_standing_in();
    if is_asked {
        anstream::println!(
            "Bicep CLI version {OFFICIAL_VERSION} (tricep-{})",
            env!("CARGO_PKG_VERSION")
        );
    }
    is_asked
}

/// Rewrites `--switch true` and `--switch false`, which the official program accepts, into what clap reads.
/// Clap cannot do it alone: a switch with an optional value would also take the file name that follows it.
pub(super) fn join_switch_values(
    arguments: impl Iterator<Item = OsString>,
    command: fn() -> Command,
) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    let mut arguments = arguments.peekable();
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            joined.push(argument);
            joined.extend(arguments);
            break;
        }
        let Some(flag) = argument.to_str().and_then(|it| it.strip_prefix("--")) else {
            joined.push(argument);
            continue;
        };
        let attached = flag.split_once(['=', ':']);
        let following = arguments.peek().and_then(|next| next.to_str());
        let (name, value) = attached.unwrap_or((flag, following.unwrap_or_default()));
        let Ok(value) = value.to_ascii_lowercase().parse::<bool>() else {
            joined.push(argument);
            continue;
        };
        match switch_kind(&command(), name) {
            Some(Switch::WithValue) => joined.push(format!("--{name}={value}").into()),
            Some(Switch::Plain) if value => joined.push(format!("--{name}").into()),
            Some(Switch::Plain) => {}
            None => {
                joined.push(argument);
                continue;
            }
        }
        if attached.is_none() {
            arguments.next();
        }
    }
    joined
}

enum Switch {
    /// Leaving it out means `false`.
    Plain,
    /// Leaving it out means what the configuration says.
    WithValue,
}

/// `None` unless `--name` is a switch of `command` or of one of its subcommands.
fn switch_kind(command: &Command, name: &str) -> Option<Switch> {
    for argument in command.get_arguments() {
        let aliases = argument.get_all_aliases().unwrap_or_default();
        if argument.get_long() != Some(name) && !aliases.contains(&name) {
            continue;
        }
        if matches!(argument.get_action(), ArgAction::SetTrue) {
            return Some(Switch::Plain);
        }
        return argument
            .is_require_equals_set()
            .then_some(Switch::WithValue);
    }
    command
        .get_subcommands()
        .find_map(|subcommand| switch_kind(subcommand, name))
}

/// Replaces "unrecognized subcommand" where the official program has that verb.
pub(super) fn explain(error: clap::Error) -> clap::Error {
    match error.get(ContextKind::InvalidSubcommand) {
        Some(ContextValue::String(verb)) if VERBS.contains(&verb.as_str()) => {
            let message =
                format!("Tricep has no `{verb}` command. Use Microsoft's Bicep CLI for it.\n");
            clap::Error::raw(ErrorKind::InvalidSubcommand, message)
        }
        _ => error,
    }
}

/// For the commands whose official counterparts exit with 1 after any failure.
pub(super) fn exit_status(result: anyhow::Result<Status>) -> Status {
    result.unwrap_or_else(complain).min(Status::Findings)
}
