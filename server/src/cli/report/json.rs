//! The formats for programs: our own JSON, and SARIF 2.1.0.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;
use tricep_codes::Code;
use tricep_compiler::diagnostics::{Severity, documentation_url};

use super::{Entry, Span, severity_name};
use crate::cli::batch::shown;

const SARIF_SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// SARIF's name for the folder that relative paths start from.
const ROOT: &str = "SRCROOT";

pub(super) fn plain(entries: &[Entry]) -> Value {
    let placed = |span: &Span, message: &str| json!({ "file": shown(&span.path), "start": span.start, "end": span.end, "message": message });
    let describe = |entry: &Entry| {
        let mut value = placed(&entry.span, &entry.message);
        value["code"] = entry.code.name().into();
        value["severity"] = severity_name(entry.severity).into();
        value["url"] = documentation_url(entry.code).into();
        value["related"] = entry
            .related
            .iter()
            .map(|(span, message)| placed(span, message))
            .collect();
        value
    };
    entries.iter().map(describe).collect()
}

pub(super) fn sarif(entries: &[Entry], is_complete: bool) -> Value {
    let root = std::env::current_dir()
        .ok()
        .and_then(|folder| Url::from_directory_path(folder).ok());
    let codes = Vec::from_iter(
        entries
            .iter()
            .map(|entry| entry.code)
            .collect::<BTreeSet<_>>(),
    );
    let rule = |code: &Code| match documentation_url(*code) {
        Some(url) => json!({ "id": code.name(), "helpUri": url }),
        None => json!({ "id": code.name() }),
    };
    let result = |entry: &Entry| {
        let related = entry.related.iter().enumerate().map(|(id, (span, text))| {
            json!({ "id": id, "physicalLocation": location(span, root.as_ref()), "message": message(text) })
        });
        json!({
            "ruleId": entry.code.name(),
            "ruleIndex": codes.partition_point(|code| *code < entry.code),
            "level": match entry.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Info | Severity::Hint => "note",
            },
            "message": message(&entry.message),
            "locations": [{ "physicalLocation": location(&entry.span, root.as_ref()) }],
            "relatedLocations": related.collect::<Value>(),
        })
    };
    let rules: Value = codes.iter().map(rule).collect();
    let mut run = json!({
        "tool": { "driver": { "name": "tricep", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "invocations": [{ "executionSuccessful": is_complete }],
        "columnKind": "utf16CodeUnits",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": entries.iter().map(result).collect::<Value>(),
    });
    if let Some(root) = &root {
        run["originalUriBaseIds"] = json!({ ROOT: { "uri": root.as_str() } });
    }
    json!({ "$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run] })
}

fn location(Span { path, start, end }: &Span, root: Option<&Url>) -> Value {
    let uri = Url::from_file_path(path)
        .map(String::from)
        .unwrap_or_default();
    // `url` leaves these as they are, though a URI's path may not hold them.
    let escape = |uri: &str| {
        uri.replace('[', "%5B")
            .replace(']', "%5D")
            .replace('^', "%5E")
            .replace('|', "%7C")
    };
    let artifact = match root.and_then(|root| uri.strip_prefix(root.as_str())) {
        Some(relative) => json!({ "uri": escape(relative).replace(':', "%3A"), "uriBaseId": ROOT }),
        None => json!({ "uri": escape(&uri) }),
    };
    json!({
        "artifactLocation": artifact,
        "region": { "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column },
    })
}

/// In a SARIF message, braces mark placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text } })
}
