//! The formatter. It aims at the same output as the official one, so that a team that uses both
//! sees no changes going back and forth.
//!
//! `layout` walks the tree and describes each node as text, possible line breaks and groups, with
//! each comment attached to the child that it belongs to. `document` prints that description, and
//! breaks a group only if it does not fit the width.
//!
//! Formatting keeps every token and comment, and formatting twice gives the same text as once. The
//! layout depends on where the author broke lines, so the second property needs [`format`] to
//! repeat its pass until nothing changes.

mod comments;
mod document;
mod layout;
#[cfg(test)]
mod tests;

use crate::{LineEnding, Parse};

/// Real code is settled after one or two.
const MAX_PASSES: usize = 8;

/// The `formatting` section of `bicepconfig.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatOptions {
    pub indent_kind: IndentKind,
    /// `None` keeps the file's own line ending.
    pub newline_kind: Option<LineEnding>,
    pub insert_final_newline: bool,
    pub indent_size: usize,
    pub width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndentKind {
    Space,
    Tab,
}

impl Default for FormatOptions {
    fn default() -> Self {
        Self {
            indent_kind: IndentKind::Space,
            newline_kind: None,
            insert_final_newline: true,
            indent_size: 2,
            width: 120,
        }
    }
}

/// A declaration with a syntax error stays as it is, and so does the inside of every string and comment.
/// So does a file that formatting would take past the limits on size.
pub fn format(parse: &Parse, options: &FormatOptions) -> String {
    let (mut parse, mut text) = (parse.clone(), parse.green().to_string());
    // An object that was broken for its width then counts as written broken, which can change the call around it.
    for _ in 0..MAX_PASSES {
        let Some(output) = one_pass(&parse, &text, options).filter(|output| *output != text) else {
            break;
        };
        parse = crate::parse(&output, parse.language);
        if parse.is_too_large() {
            break;
        }
        text = output;
    }
    text
}

fn one_pass(parse: &Parse, text: &str, options: &FormatOptions) -> Option<String> {
    let newline = options
        .newline_kind
        .unwrap_or_else(|| LineEnding::of(text))
        .as_str();
    let mut output = layout::file(parse, text).print(options, newline)?;
    if options.insert_final_newline && !output.ends_with(['\r', '\n']) {
        output.push_str(newline);
    }
    Some(output)
}
