//! Reviews as a comment on a pull request.
//!
//! Users' text stands only in code spans and code blocks, where no markup, link or mention takes effect.
//!
//! A comment that is too long loses the properties of its resources first, then the last resources of each file, and
//! only then whole files. New ids come first in a comparison, so they go last.

use tricep_ide::markdown;
use tricep_plan::compare::{ChangeKind, Comparison, Line};

use super::{Review, paragraphs};
use crate::cli::report::{counted, printable};

/// GitHub takes 65,536 characters. The rest is for what a workflow adds.
const MAX_BYTES: usize = 60_000;
/// The characters of one line or name.
const MAX_LINE: usize = 400;
/// The new ids that a file's warning names, and the diagnostics that are listed for it.
const MAX_LISTED: usize = 10;

/// How much is shown.
#[derive(Clone, Copy)]
struct Limits {
    files: usize,
    /// For each file.
    resources: usize,
    /// For each resource.
    lines: usize,
}

pub(super) fn render(reviews: &[Review], shows_bodies: bool) -> String {
    let mut sections: Vec<Section<'_>> = Vec::new();
    for review in reviews {
        let lines = review
            .comparison
            .as_ref()
            .map(|it| paragraphs(it, shows_bodies));
        let paragraphs = lines.unwrap_or_default();
        sections.push(Section { review, paragraphs });
    }
    sections.sort_by_key(Section::rank);
    let all = sections.iter().flat_map(|it| &it.paragraphs);
    let mut limits = Limits {
        files: sections.len(),
        resources: sections
            .iter()
            .map(|it| it.paragraphs.len())
            .max()
            .unwrap_or(0),
        lines: all.map(Vec::len).max().unwrap_or(0),
    };
    loop {
        let text = comment(&sections, limits);
        if text.len() <= MAX_BYTES {
            return text;
        }
        let limit = match limits {
            Limits { lines: 3.., .. } => &mut limits.lines,
            Limits { resources: 4.., .. } => &mut limits.resources,
            _ => &mut limits.files,
        };
        *limit = *limit * 3 / 4;
    }
}

fn comment(sections: &[Section<'_>], limits: Limits) -> String {
    let mut text = "## Deployment plan\n".to_owned();
    for section in &sections[..limits.files] {
        text += &section.render(limits);
    }
    if limits.files < sections.len() {
        let rest = &sections[limits.files..];
        let changed = rest.iter().filter(|it| it.review.may_differ()).count();
        text += &format!(
            "\nThere is no room for {}, of which {changed} changed. Run `tricep plan` to see all.\n",
            counted(rest.len(), "more file"),
        );
    }
    text
}

struct Section<'a> {
    review: &'a Review,
    paragraphs: Vec<Vec<Line>>,
}

impl Section<'_> {
    /// Files with a new id come first, and those with nothing to say last.
    fn rank(&self) -> (bool, bool, bool) {
        let comparison = self.review.comparison.as_ref();
        let has_new_id = comparison.is_ok_and(|it| it.count(ChangeKind::Replaced) > 0);
        let is_clean = self.review.diagnostics.is_empty();
        (!has_new_id, is_clean, !self.review.may_differ())
    }

    fn render(&self, limits: Limits) -> String {
        let review = self.review;
        let mut text = format!("\n### {}\n\n", review.heading(code));
        match &review.comparison {
            Ok(comparison) => {
                text += &format!("{}\n", review.summary(comparison));
                text += &warning(comparison, limits);
            }
            Err(reason) => text += &format!("**Not compared.** {}\n", code(reason)),
        }
        text += &block("diff", &self.changes(limits));
        if !review.diagnostics.is_empty() {
            text += &format!("\n**{}**\n", counted(review.diagnostics.len(), "problem"));
            let listed = review.diagnostics.iter().take(MAX_LISTED);
            text += &block("text", &listed.map(diagnostic).collect::<Vec<String>>());
        }
        text
    }

    /// The sign stands in the first column, where it gives the line its colour.
    fn changes(&self, limits: Limits) -> Vec<String> {
        let mut lines = Vec::new();
        for paragraph in self.paragraphs.iter().take(limits.resources) {
            for line in paragraph.iter().take(limits.lines) {
                let sign = line.kind.map_or(' ', ChangeKind::sign);
                lines.push(format!("{sign} {}{}", "    ".repeat(line.depth), line.text));
            }
            if paragraph.len() > limits.lines {
                lines.push(format!(
                    "      … and {} more",
                    paragraph.len() - limits.lines
                ));
            }
        }
        if self.paragraphs.len() > limits.resources {
            let rest = self.paragraphs.len() - limits.resources;
            lines.push(format!(
                "  … and {rest} more. Run `tricep plan` to see all."
            ));
        }
        lines
    }
}

/// An alert about the resources that get a new id.
fn warning(comparison: &Comparison, limits: Limits) -> String {
    let replaced = comparison.resources.iter();
    let replaced = replaced.filter(|it| it.kind == ChangeKind::Replaced);
    let mut text = String::new();
    for change in replaced.take(MAX_LISTED.min(limits.resources)) {
        let note = change.note().unwrap_or_default();
        text += &format!("> - {}: {note}\n", code(&change.title()));
    }
    if text.is_empty() {
        return text;
    }
    format!("\n> [!WARNING]\n> **A changed id makes a new resource.**\n{text}")
}

fn diagnostic(json: &serde_json::Value) -> String {
    let [file, code, message] =
        ["file", "code", "message"].map(|key| json[key].as_str().unwrap_or_default());
    format!("{file}:{}: {code}: {message}", json["start"]["line"])
}

fn code(text: &str) -> String {
    markdown::code(&one_line(text))
}

fn block(language: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let body: String = lines.iter().map(|line| one_line(line) + "\n").collect();
    format!("\n{}\n", markdown::fenced(language, &body))
}

fn one_line(text: &str) -> String {
    let mut line = printable(text);
    if let Some((end, _)) = line.char_indices().nth(MAX_LINE) {
        line.replace_range(end.., "…");
    }
    line
}
