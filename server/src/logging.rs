//! Spans on requests and queries, written to standard error when `TRICEP_LOG` names a level.
//!
//! A span carries only the names of methods, files and declarations, never a value or any source
//! text. Other crates are left out, because they log whole messages, headers and tokens.

use anyhow::{Context, Result};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

const VARIABLE: &str = "TRICEP_LOG";

/// The start of the name of each of our crates.
const OWN_CRATES: &str = "tricep";

/// Without the variable there is no subscriber, and a span costs next to nothing.
pub(crate) fn start() -> Result<()> {
    let setting = std::env::var(VARIABLE).unwrap_or_default();
    if setting.is_empty() {
        return Ok(());
    }
    let level: LevelFilter = setting
        .parse()
        .ok()
        .with_context(|| format!("{VARIABLE} must be info, debug, trace or off"))?;
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(level)
        .with_span_events(FmtSpan::CLOSE)
        .with_timer(uptime())
        .with_target(false)
        .finish()
        .with(Targets::new().with_target(OWN_CRATES, level))
        .init();
    Ok(())
}
