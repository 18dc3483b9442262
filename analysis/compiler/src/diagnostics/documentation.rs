//! Where each code is explained.

use crate::lints;
use tricep_analysis::config::is_compiler_code;

const OWN_CODES: &str = include_str!("../../../../docs/errors.md");

/// The page that documents `code`. Tricep's own codes have one only if the package names its repository.
pub fn documentation_url(code: &str) -> Option<String> {
    let repository =
        Some(env!("CARGO_PKG_REPOSITORY").trim_end_matches('/')).filter(|url| !url.is_empty());
    let own = |page: &str| repository.map(|url| format!("{url}/blob/HEAD/docs/{page}.md#{code}"));
    match lints::find(code) {
        Some(lint) if lint.is_official => {
            Some(format!("https://aka.ms/bicep/linter-diagnostics#{code}"))
        }
        Some(_) => own("rules"),
        None if code.starts_with("BCP") => {
            Some(format!("https://aka.ms/bicep/core-diagnostics#{code}"))
        }
        None => own("errors"),
    }
}

/// The documentation of `code` as Markdown. For a code of the official compiler there is only a link.
pub fn explanation(code: &str) -> Option<String> {
    if let Some(lint) = lints::find(&code.to_ascii_lowercase()) {
        return Some(lint.explanation());
    }
    let is_about_code = |section: &&str| {
        section
            .lines()
            .next()
            .is_some_and(|title| title.eq_ignore_ascii_case(code))
    };
    if let Some(section) = OWN_CODES.split("\n## ").skip(1).find(is_about_code) {
        return Some(format!("## {}\n", section.trim_end()));
    }
    let code = is_compiler_code(code).then(|| code.to_ascii_uppercase())?;
    let url = documentation_url(&code)?;
    Some(format!(
        "## {code}\n\nCodes of this form mean the same as in the official compiler, whose list is at\n{url}\n"
    ))
}
