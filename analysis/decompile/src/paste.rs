//! JSON from the clipboard as Bicep for a place in a file.

use serde_json::json;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{indentation_at, line_ending};
use tricep_analysis::files::File;
use tricep_analysis::hir::parse;
use tricep_syntax::{Language, SyntaxKind, TextSize};

use crate::files::{Converter, Style};
use crate::read::Json;
use crate::read::json::Content;
use crate::{Problem, is_template};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PasteKind {
    Template,
    /// One resource, or an array of them.
    Resources,
    Value,
}

pub struct Pasted {
    pub kind: PasteKind,
    /// Indented for its place, and with the file's line ending.
    pub text: String,
    pub warnings: Vec<Problem>,
}

/// `None` where the text should be pasted as it is.
pub fn paste(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    text: &str,
) -> Result<Option<Pasted>, Problem> {
    let scratch = file.sibling(db, "<pasted>.bicep");
    let json = text
        .trim_start()
        .starts_with(['{', '['])
        .then(|| Json::parse(&scratch, text));
    let (Some(Ok(json)), Some(is_top_level)) = (json, is_top_level(db, file, offset)) else {
        return Ok(None);
    };
    // The lenient reader takes `{ a: 'b' }` too.
    let as_bicep = tricep_syntax::parse(&format!("var value = {}", text.trim()), Language::Bicep);
    if as_bicep.errors().is_empty() {
        return Ok(None);
    }
    let is_resource = |it: &Json| {
        ["type", "apiVersion", "name"]
            .iter()
            .all(|key| it.text(key).is_some())
    };
    let takes_declarations = is_top_level && file.language(db) == Language::Bicep;
    let mut template = json.derived_from(json!({}));
    let kind = if takes_declarations && is_template(&json) {
        template = json;
        PasteKind::Template
    } else if takes_declarations && is_resource(&json) {
        template.set("resources", template.derived(Content::Array(vec![json])));
        PasteKind::Resources
    } else if takes_declarations && !json.items().is_empty() && json.items().iter().all(is_resource)
    {
        template.set("resources", json);
        PasteKind::Resources
    } else {
        let variables = template.derived(Content::Object(vec![(PLACEHOLDER.to_owned(), json)]));
        template.set("variables", variables);
        PasteKind::Value
    };
    let mut converter = Converter::new(db, Style::Fragment, &scratch, &scratch);
    let main = converter.convert_main(&template)?;
    let (drafts, warnings) = converter.results(main);
    let mut text = drafts.formatted().remove(0).text;
    if kind == PasteKind::Value {
        text = text.replacen(&format!("var {PLACEHOLDER} = "), "", 1);
    }
    let text = placed(
        text.trim_end(),
        indentation_at(db, file, offset),
        line_ending(db, file),
    );
    Ok(Some(Pasted {
        kind,
        text,
        warnings,
    }))
}

const PLACEHOLDER: &str = "pastedValue";

/// `None` inside a string or a comment.
fn is_top_level(db: &dyn Db, file: File, offset: TextSize) -> Option<bool> {
    let root = parse(db, file).syntax();
    let Some(token) = root.token_at_offset(offset).left_biased() else {
        return Some(true);
    };
    let is_text = token.kind().is_string_piece() || token.kind().is_comment();
    if is_text && offset < token.text_range().end() || token.kind() == SyntaxKind::LineComment {
        return None;
    }
    let line_start = file.text(db)[..offset.into()]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let is_inside = token
        .parent_ancestors()
        .any(|it| it.kind().is_declaration() && it.text_range().contains(offset));
    Some(line_start.trim().is_empty() && !is_inside)
}

/// Only the line breaks between tokens are changed: those in a multi-line string are part of its value.
fn placed(text: &str, indentation: &str, line_ending: &str) -> String {
    let root = tricep_syntax::parse(text, Language::Bicep).syntax();
    let mut result = String::new();
    for token in root
        .descendants_with_tokens()
        .filter_map(|it| it.into_token())
    {
        if token.kind() == SyntaxKind::Newline {
            result += &line_ending.repeat(token.text().matches('\n').count());
            result += indentation;
            result += token.text().rsplit('\n').next().unwrap_or_default();
        } else {
            result += token.text();
        }
    }
    result
}
