//! Standing in for the official `bicep` program, for tools such as the Azure CLI.

use std::env;
use std::path::Path;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use tricep_analysis::config::OFFICIAL_VERSION;

/// The subcommands of the official program that we lack.
const VERBS: &[&str] = &[
    "console",
    "decompile",
    "decompile-params",
    "deploy",
    "docs",
    "jsonrpc",
    "local-deploy",
    "publish-extension",
    "publish-provider",
    "snapshot",
    "teardown",
    "test",
    "what-if",
];

/// Whether the program was started under the name `bicep`.
pub(super) fn is_standing_in() -> bool {
    let program = env::args_os().next().unwrap_or_default();
    Path::new(&program)
        .file_stem()
        .is_some_and(|name| name.eq_ignore_ascii_case("bicep"))
}

/// Tools take the first number on this line, and choose their flags by it.
pub(super) fn answer_version() -> bool {
    let is_asked = env::args_os()
        .nth(1)
        .is_some_and(|flag| flag == "--version" || flag == "-v")
        && is_standing_in();
    if is_asked {
        anstream::println!(
            "Bicep CLI version {OFFICIAL_VERSION} (tricep {})",
            env!("CARGO_PKG_VERSION")
        );
    }
    is_asked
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
