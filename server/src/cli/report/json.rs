//! The formats for programs: our own JSON, and SARIF 2.1.0.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;
use tricep_codes::Code;
use tricep_compiler::diagnostics::{Severity, documentation_url, explanation, summary};
use uuid::Uuid;

use super::{Entry, Span, Suggestion, severity_name};
use crate::cli::batch::shown;
use crate::lsp::uri::from_path;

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
        value["fixes"] = entry.fixes.iter().map(plain_fix).collect();
        value
    };
    entries.iter().map(describe).collect()
}

fn plain_fix(fix: &Suggestion) -> Value {
    let edits = fix.edits.iter().map(|(span, text)| {
        json!({ "file": shown(&span.path), "start": span.start, "end": span.end, "text": text })
    });
    json!({ "title": fix.title, "safe": fix.is_safe, "edits": edits.collect::<Value>() })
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
    let mut fingerprints = Fingerprints::default();
    let result = |entry: &Entry| {
        let related = entry.related.iter().enumerate().map(|(id, (span, text))| {
            json!({ "id": id, "physicalLocation": location(span, root.as_ref()), "message": message(text) })
        });
        let mut result = json!({
            "ruleId": entry.code.name(),
            "ruleIndex": codes.partition_point(|code| *code < entry.code),
            "level": level(entry.severity),
            "message": message(&entry.message),
            "locations": [{ "physicalLocation": location(&entry.span, root.as_ref()) }],
            "relatedLocations": related.collect::<Value>(),
            "partialFingerprints": { "tricep/v1": fingerprints.next(entry) },
        });
        if !entry.fixes.is_empty() {
            let fixes = entry.fixes.iter();
            result["fixes"] = fixes.map(|it| fix(it, root.as_ref())).collect();
        }
        result
    };
    let rules: Value = codes.iter().copied().map(rule).collect();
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

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "note",
    }
}

fn rule(code: Code) -> Value {
    let mut rule =
        json!({ "id": code.name(), "defaultConfiguration": { "level": level(code.level) } });
    if let Some(summary) = summary(code) {
        let first_sentence = summary.split_inclusive(". ").next().unwrap_or_default();
        rule["shortDescription"] = message(first_sentence.trim_end());
        rule["fullDescription"] = message(&summary);
        rule["help"] = message(&summary);
        let markdown = explanation(code.name()).unwrap_or(summary);
        rule["help"]["markdown"] = markdown.into();
    }
    if let Some(url) = documentation_url(code) {
        rule["helpUri"] = url.into();
    }
    rule
}

/// Numbers the results that are alike, so that each has a fingerprint of its own.
#[derive(Default)]
struct Fingerprints(BTreeMap<Uuid, usize>);

impl Fingerprints {
    fn next(&mut self, entry: &Entry) -> String {
        let file = shown(&entry.span.path).replace('\\', "/");
        let parts = [
            &file,
            entry.code.name(),
            &entry.identity.declaration,
            &entry.identity.text,
        ];
        let hash = Uuid::new_v5(&Uuid::nil(), parts.join("\n").as_bytes());
        let count = self.0.entry(hash).or_default();
        *count += 1;
        format!("{}:{count}", hash.simple())
    }
}

fn fix(fix: &Suggestion, root: Option<&Url>) -> Value {
    let by_file = fix
        .edits
        .chunk_by(|left, right| left.0.path == right.0.path);
    let changes = by_file.map(|edits| {
        let replacements = edits.iter().map(|(span, text)| {
            json!({ "deletedRegion": location(span, root)["region"], "insertedContent": { "text": text } })
        });
        json!({
            "artifactLocation": location(&edits[0].0, root)["artifactLocation"],
            "replacements": replacements.collect::<Value>(),
        })
    });
    json!({
        "description": message(&fix.title),
        "artifactChanges": changes.collect::<Value>(),
        "properties": { "safe": fix.is_safe },
    })
}

fn location(Span { path, start, end }: &Span, root: Option<&Url>) -> Value {
    let uri = String::from(from_path(path));
    let artifact = match root.and_then(|root| uri.strip_prefix(root.as_str())) {
        Some(relative) => json!({ "uri": relative.replace(':', "%3A"), "uriBaseId": ROOT }),
        None => json!({ "uri": uri }),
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
