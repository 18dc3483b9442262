//! What `--mode validate` prints about the resources that differ.

use std::fmt::Write;

use anyhow::Result;
use clap::builder::styling::{AnsiColor, Style};
use serde_json::Value;
use tricep_plan::snapshot::Change;

use crate::cli::report::printable;

/// The changes by scope, as what-if lists them. For `hidden`, see `Change::secret_paths`.
pub(super) fn listing(mut changes: Vec<Change<'_>>, hidden: &[Change<'_>]) -> Result<String> {
    changes.sort_by_key(|change| split_id(change.id).0);
    let mut text = String::new();
    for group in changes.chunk_by(|left, right| split_id(left.id).0 == split_id(right.id).0) {
        writeln!(text, "Scope: {}\n", printable(split_id(group[0].id).0))?;
        for change in group {
            let (sign, style) = marker(change.old, change.new);
            writeln!(
                text,
                "  {style}{sign} {}{style:#}",
                printable(split_id(change.id).1)
            )?;
            let secret_paths: Vec<String> = change.secret_paths(hidden);
            for difference in change.differences() {
                let (sign, style) = marker(difference.old.as_ref(), difference.new.as_ref());
                let values = difference
                    .old
                    .iter()
                    .chain(&difference.new)
                    .map(|it| it.to_json());
                // The listing ends up in a pipeline's log.
                let is_secret = secret_paths.iter().any(|it| overlap(it, &difference.path));
                let spelt = |value: Value| match value {
                    Value::String(_) | Value::Array(_) | Value::Object(_) if is_secret => {
                        "<secret>".to_owned()
                    }
                    _ => value.to_string(),
                };
                let values: Vec<String> = values.map(spelt).collect();
                let line = printable(&format!("{}: {}", difference.path, values.join(" => ")));
                writeln!(text, "    {style}{sign}{style:#} {line}")?;
            }
            text.push('\n');
        }
    }
    Ok(text)
}

/// Whether the paths are the same, or one leads on from the other.
fn overlap(left: &str, right: &str) -> bool {
    let rest: Option<&str> = left.strip_prefix(right).or(right.strip_prefix(left));
    rest.is_some_and(|it| it.is_empty() || it.starts_with(['.', '[']))
}

fn marker<T>(old: Option<T>, new: Option<T>) -> (char, Style) {
    match (old, new) {
        (None, _) => ('+', AnsiColor::Green.on_default()),
        (_, None) => ('-', AnsiColor::Red.on_default()),
        _ => ('~', AnsiColor::Magenta.on_default()),
    }
}

/// The scope, and the resource within it.
fn split_id(id: &str) -> (&str, &str) {
    if !id.starts_with('/') {
        return ("<unknown>", id);
    }
    if let Some((scope, resource)) = id.rsplit_once("/providers/") {
        return (if scope.is_empty() { "/" } else { scope }, resource);
    }
    // A resource group.
    let start = id.find("/resourceGroups/").unwrap_or(0);
    (&id[..start], &id[start + 1..])
}
