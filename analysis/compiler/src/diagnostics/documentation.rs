//! Where each code is explained, and the explanations as Markdown.

use tricep_analysis::config::is_compiler_code;
use tricep_codes::{self as codes, Code, Entry, Severity, Tags};

use crate::lints::{self, fenced};

/// The page that documents `code`. Tricep's own codes have one only if the package names its
/// repository.
pub fn documentation_url(code: Code) -> Option<String> {
    let is_rule = code.has(Tags::RULE);
    if code.has(Tags::OFFICIAL) {
        let page = if is_rule { "linter" } else { "core" };
        return Some(format!("https://aka.ms/bicep/{page}-diagnostics#{code}"));
    }
    let repository = env!("CARGO_PKG_REPOSITORY").trim_end_matches('/');
    let page = if is_rule { "rules" } else { "errors" };
    (!repository.is_empty()).then(|| format!("{repository}/blob/HEAD/docs/{page}.md#{code}"))
}

/// What `code` means, as one line of Markdown.
pub fn summary(code: Code) -> Option<String> {
    match lints::find(&code) {
        Some(lint) => Some(lint.summary()),
        None => Some(codes::find(&code)?.explanation().replace('\n', " ")),
    }
}

/// The documentation of the code called `name`, in any letter case.
pub fn explanation(name: &str) -> Option<String> {
    if let Some(lint) = lints::find(&name.to_ascii_lowercase()) {
        return Some(lint.explanation());
    }
    if let Some(entry) = codes::find(name) {
        return Some(section(entry));
    }
    let name = name.to_ascii_uppercase();
    is_compiler_code(&name).then(|| {
        format!(
            "## {name}\n\nTricep does not report this code. The official compiler's list is at\n\
             https://aka.ms/bicep/core-diagnostics#{name}\n"
        )
    })
}

fn section(entry: &Entry) -> String {
    let code = entry.code;
    let level = match code.level {
        Severity::Error if code.has(Tags::LENIENT) => {
            "Error, or a warning where the expected type may be inaccurate, as Azure's can be."
        }
        Severity::Error => "Error.",
        Severity::Warning => "Warning.",
        Severity::Info | Severity::Hint => "Note.",
    };
    let mut text = format!("## {code}\n\n{level}\n{}\n", entry.explanation());
    if let Some(example) = entry.example() {
        text += &format!("\nReported:\n\n{}", fenced(&example));
    }
    if code.is_numbered() {
        let url = documentation_url(code).unwrap_or_default();
        text += &format!("\nMicrosoft's page: {url}\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use expect_test::expect_file;
    use tricep_analysis::testing::Fixture;

    use super::*;
    use crate::diagnostics::diagnostics;

    const PREFACE: &str = "\
# Diagnostic codes

<!-- Generated from syntax/codes. To update: UPDATE_EXPECT=1 cargo test --workspace --lib documentation -->

`tricep explain CODE` explains any code that `check` reports. One such as `BCP036` means the same as in the official compiler, and the
linter's are in [Linter rules](rules.md). This page has the rest, which only Tricep reports. An error on this page cannot
be suppressed.
";

    #[test]
    fn each_example_is_reported_under_its_code() {
        let mut wrong = Vec::new();
        for entry in codes::entries() {
            let (code, Some(example)) = (entry.code, entry.example()) else {
                continue;
            };
            let fixture = Fixture::new(&example);
            let found = diagnostics(&fixture.db, fixture.file);
            let has_level = |severity| severity == code.level || code.has(Tags::LENIENT);
            if !found
                .iter()
                .any(|it| it.code == code && has_level(it.severity))
            {
                let found: Vec<_> = found.iter().map(|it| (it.code, it.severity)).collect();
                wrong.push(format!("{code}: {found:?}"));
            }
        }
        assert_eq!(wrong, [""; 0]);
    }

    #[test]
    fn no_two_codes_have_one_name() {
        let rules = lints::ALL.iter().map(|lint| lint.code);
        let mut seen = HashSet::new();
        for name in codes::entries().map(|it| it.code.name()).chain(rules) {
            assert!(seen.insert(name), "{name}");
        }
    }

    #[test]
    fn the_page_of_our_own_codes_is_current() {
        let mut page = PREFACE.to_owned();
        for entry in codes::entries().filter(|it| !it.code.is_numbered()) {
            page += &format!("\n{}", section(entry));
        }
        expect_file!["../../../../docs/errors.md"].assert_eq(&page);
    }
}
