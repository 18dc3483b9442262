//! A diagnostic with the lines of source that it concerns.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::line_index;
use tricep_analysis::secrets::spelled_secrets;
use tricep_compiler::diagnostics::{Diagnostic, Severity, documentation_url};
use tricep_syntax::{ColumnUnit, TextRange};

use super::printable;
use crate::cli::batch::shown;

/// A longer line is not shown: it is generated, and laying it out for each of its diagnostics takes quadratic time.
const LINE_BYTES: u32 = 4096;

pub(super) fn render(db: &dyn Db, file: File, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let mut title = level
        .primary_title(printable(&diagnostic.message))
        .id(diagnostic.code.name());
    if let Some(url) = documentation_url(diagnostic.code) {
        title = title.id_url(url);
    }
    let mut groups = vec![title.element(snippet(db, file, diagnostic.range))];
    for related in &diagnostic.related {
        let title = Level::NOTE.secondary_title(printable(&related.message));
        groups.push(title.element(snippet(db, related.file, related.range)));
    }
    Renderer::styled().render(&groups)
}

/// Holds only the lines of `range`, so that a file with many diagnostics is not read again for each.
fn snippet(db: &dyn Db, file: File, range: TextRange) -> Element<'static> {
    let (lines, path) = (line_index(db, file), printable(&shown(file.path(db))));
    let start = lines.position(range.start(), ColumnUnit::Utf16);
    let (first, last) = (
        lines.line_range(start.line),
        lines.line_range(lines.line(range.end())),
    );
    if first.len().max(last.len()) > LINE_BYTES.into() {
        return Origin::path(path)
            .line(start.line as usize + 1)
            .char_column(start.column as usize + 1)
            .into();
    }
    let whole = first.cover(last);
    let secrets = secrets_within(db, file, whole);
    let text = |range: TextRange| {
        masked(file.text(db), range, &secrets)
            .replace("\r\n", "\n")
            .replace('\r', "\n")
    };
    let length_to = |offset| text(TextRange::new(whole.start(), whole.end().min(offset))).len();
    Snippet::source(text(whole) + "\n")
        .path(path)
        .line_start(start.line as usize + 1)
        .annotation(AnnotationKind::Primary.span(length_to(range.start())..length_to(range.end())))
        .into()
}

/// That range of the file's text, with a mask in place of each secret.
pub(super) fn without_secrets(db: &dyn Db, file: File, range: TextRange) -> String {
    masked(file.text(db), range, &secrets_within(db, file, range))
}

/// The parts of `lines` that spell out a secret, in order.
fn secrets_within(db: &dyn Db, file: File, lines: TextRange) -> Vec<TextRange> {
    let all = spelled_secrets(db, file).iter();
    let mut ranges: Vec<TextRange> = all
        .filter_map(|it| it.place().range(db).intersect(lines))
        .collect();
    ranges.sort_by_key(|range| range.start());
    ranges
}

/// That range of `text`, with a mask in place of each of `secrets`. Line breaks stay, so lines keep their numbers.
fn masked(text: &str, range: TextRange, secrets: &[TextRange]) -> String {
    let mut masked = String::new();
    let mut rest = range;
    for &secret in secrets {
        let Some(secret) = secret.intersect(rest).filter(|it| !it.is_empty()) else {
            continue;
        };
        masked += &text[TextRange::new(rest.start(), secret.start())];
        masked += "'***'";
        masked.extend(text[secret].matches(['\r', '\n']));
        rest = TextRange::new(secret.end(), rest.end());
    }
    masked + &text[rest]
}
