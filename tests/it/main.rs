//! Tests of the real process, one module an area.

mod azure_cli;
mod azure_values;
mod baselines;
mod budget;
mod build;
mod capabilities;
mod check;
mod clients;
mod code_actions;
mod completion;
mod config_schema;
mod configuration;
mod decompile;
mod diagnostics;
mod dialect;
mod docs;
mod environments;
mod fix_sweep;
mod format;
mod incremental;
mod jsonrpc;
mod layers;
#[cfg(unix)]
mod limits;
mod logging;
mod mcp;
mod memory;
mod navigation;
mod oddities;
mod offline;
mod only_if_modified;
mod plan_findings;
mod protocol;
mod readme;
mod refactorings;
mod registry;
mod replacing;
mod schema;
mod sharing;
mod simulator;
mod snapshot;
mod specs;
mod sweep;
mod users_text;
mod values;
mod workspace;
#[cfg(unix)]
mod writing;

use tricep_tests::Project;

fn project(fixture: &str) -> Project {
    Project::new(env!("CARGO_BIN_EXE_tricep"), fixture)
}

/// `bytes` is the order of each unit's bytes. It adds no byte order mark.
fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}
