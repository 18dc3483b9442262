//! Host names that differ from one Azure cloud to the next.

use rowan::{TextRange, TextSize};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::cmp::Reverse;

use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::{Anchor, Body, DeclKind, Expr, ExprId, Name};

pub(super) static LINT: Lint = Lint {
    code: "no-hardcoded-env-urls",
    documentation: "
A host name of Azure's public cloud in a string, other than in `@description`, `@metadata` and parameter files.

The file then fails in the other clouds. `environment()` has these names for the cloud that is being deployed to, and
most resources return their own addresses.",
    bad: "var endpoint = 'https://logs.blob.core.windows.net'",
    good: "var endpoint = 'https://logs.blob.${environment().suffixes.storage}'",
    options: &[
        ("disallowedhosts", "The hosts to report. By default, the twelve that `environment()` can replace."),
        (
            "excludedhosts",
            "Longer hosts that are fine although they hold one. By default `schema.management.azure.com`.",
        ),
    ],
    check: Check::Expr(&[Form::Str, Form::Interpolation], check),
    ..Lint::WARNING
};

const DISALLOWED: &[&str] = &[
    "azuredatalakeanalytics.net",
    "azuredatalakestore.net",
    "batch.core.windows.net",
    "core.windows.net",
    "database.windows.net",
    "datalake.azure.net",
    "gallery.azure.com",
    "graph.windows.net",
    "login.microsoftonline.com",
    "management.azure.com",
    "management.core.windows.net",
    "vault.azure.net",
];
const EXCLUDED: &[&str] = &["schema.management.azure.com"];

fn check(context: &mut Context<'_>, expr: ExprId) {
    let (db, body) = (context.db, context.body);
    let (segments, holes) = match &body[expr] {
        Expr::Str(text) => (std::slice::from_ref(text), &[][..]),
        Expr::Interpolation { segments, holes } => (&**segments, &**holes),
        _ => return,
    };
    if body.target == Some(expr)
        || context.kind == DeclKind::Metadata
        || is_documentation(body, expr)
        || !segments.iter().any(|text| text.contains('.'))
    {
        return;
    }
    if context.file().kind(db) == FileKind::Parameters {
        return;
    }
    let hosts = |option: &str, default: &[&'static str]| -> Hosts<'_> {
        match LINT
            .option(db, context.file(), option)
            .and_then(|hosts| hosts.as_array())
        {
            Some(hosts) => hosts
                .iter()
                .filter_map(|host| host.as_str())
                .filter(|host| !host.is_empty())
                .collect(),
            None => default.into(),
        }
    };
    let (disallowed, excluded) = (
        hosts("disallowedhosts", DISALLOWED),
        hosts("excludedhosts", EXCLUDED),
    );
    // Official quirk: the rule gives up at the first piece of a string that is long enough for a
    // host and has none. Files that are clean for it stay clean here.
    let shortest = disallowed.iter().map(|host| host.len()).min().unwrap_or(0);
    let has_host = |text: &Name| !forbidden(text, &disallowed, &[]).is_empty();
    let mut long_enough = segments
        .iter()
        .filter(|text| text.len() + "}${".len() >= shortest);
    if !long_enough.next().is_some_and(has_host) {
        return;
    }
    // Only now is the source read, for the place of each host in a string of many lines.
    let (text, source) = (context.decl.at(expr).text(db), context.decl.source(db));
    for part in forbidden(text, &disallowed, &excluded) {
        if !holes.iter().any(|&hole| {
            source
                .range(hole)
                .contains_range(part + source.range(expr).start())
        }) {
            let message = format!(
                "`{}` exists in one Azure cloud only. Take it from `environment()`.",
                &text[part]
            );
            context.report(Anchor::Within(expr, part), message);
        }
    }
}

type Hosts<'a> = SmallVec<[&'a str; 16]>;

/// Where one host is part of another, only the longer counts.
fn forbidden(text: &str, disallowed: &[&str], excluded: &[&str]) -> Vec<TextRange> {
    let text = text.to_ascii_lowercase();
    let mut found: Vec<(TextRange, bool)> = Vec::new();
    for (hosts, is_excluded) in [(disallowed, false), (excluded, true)] {
        found.extend(
            hosts
                .iter()
                .flat_map(|host| occurrences(&text, host))
                .map(|range| (range, is_excluded)),
        );
    }
    found.sort_by_key(|&(range, is_excluded)| (range.start(), Reverse(range.end()), !is_excluded));
    found.dedup_by(|(later, _), (earlier, _)| earlier.contains_range(*later));
    found
        .into_iter()
        .filter(|(_, is_excluded)| !is_excluded)
        .map(|(range, _)| range)
        .collect()
}

fn occurrences(lowered: &str, host: &str) -> Vec<TextRange> {
    let host = if host.bytes().any(|byte| byte.is_ascii_uppercase()) {
        host.to_ascii_lowercase().into()
    } else {
        Cow::from(host)
    };
    if !lowered.contains(&*host) {
        return Vec::new();
    }
    let is_whole = |&start: &usize| {
        !lowered[..start].ends_with(char::is_alphanumeric)
            && !lowered[start + host.len()..].starts_with(char::is_alphanumeric)
    };
    let starts = lowered
        .match_indices(&*host)
        .map(|(start, _)| start)
        .filter(is_whole);
    starts
        .map(|start| TextRange::at(TextSize::new(start as u32), TextSize::of(&*host)))
        .collect()
}

fn is_documentation(body: &Body, expr: ExprId) -> bool {
    let root = body
        .ancestors(expr)
        .last()
        .filter(|&root| Some(root) != body.value);
    root.is_some_and(
        |it| matches!(&body[it], Expr::Call(call) if matches!(&*call.name.text, "description" | "metadata")),
    )
}
