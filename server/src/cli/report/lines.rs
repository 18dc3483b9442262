//! The formats that give each diagnostic one line.

use tricep_compiler::diagnostics::{Severity, documentation_url};

use super::{Entry, Point, Span, printable, severity_name};
use crate::cli::batch::shown;

pub(super) fn concise(
    Entry {
        span,
        code,
        severity,
        message,
        ..
    }: &Entry,
) -> String {
    let (path, Point { line, column }, severity) =
        (shown(&span.path), span.start, severity_name(*severity));
    printable(&format!(
        "{path}:{line}:{column}: {severity}[{code}]: {message}"
    )) + "\n"
}

/// The form of MSBuild, which problem matchers for the official program expect.
pub(super) fn official(
    Entry {
        span,
        code,
        severity,
        message,
        ..
    }: &Entry,
) -> String {
    let level = match severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Info | Severity::Hint => "Info",
    };
    let Point { line, column } = span.start;
    let link = documentation_url(*code)
        .map(|url| format!(" [{url}]"))
        .unwrap_or_default();
    printable(&format!(
        "{}({line},{column}) : {level} {code}: {message}{link}",
        span.path.display()
    )) + "\n"
}

pub(super) fn github(
    Entry {
        span: Span { path, start, end },
        code,
        severity,
        message,
        ..
    }: &Entry,
) -> String {
    let data = |text: &str| {
        printable(
            &text
                .replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A"),
        )
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "notice",
    };
    let file = property(&shown(path).replace(std::path::MAIN_SEPARATOR, "/"));
    // GitHub accepts columns only within one line.
    let columns =
        (start.line == end.line).then(|| format!(",col={},endColumn={}", start.column, end.column));
    let place = format!(
        "file={file},line={},endLine={}{}",
        start.line,
        end.line,
        columns.unwrap_or_default()
    );
    format!(
        "::{command} title={},{place}::{}\n",
        property(code),
        data(message)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_start_a_line_or_a_property_of_its_own() {
        let point = Point { line: 1, column: 2 };
        let entry = Entry {
            span: Span {
                path: "a,b::c\n.bicep".into(),
                start: point,
                end: point,
            },
            code: tricep_codes::INVALID_CHARACTER,
            severity: Severity::Error,
            message: "100%\n::stop\u{1b}[2J".to_owned(),
            related: Vec::new(),
            excerpt: String::new(),
            identity: Default::default(),
            fixes: Vec::new(),
        };
        expect_test::expect![[r#"
            ::error title=BCP001,file=a%2Cb%3A%3Ac%0A.bicep,line=1,endLine=1,col=2,endColumn=2::100%25%0A::stop\u{1b}[2J
            a,b::c\n.bicep:1:2: error[BCP001]: 100%\n::stop\u{1b}[2J
        "#]]
        .assert_eq(&(github(&entry) + &concise(&entry)));
    }
}
