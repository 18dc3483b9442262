//! JSON as people write it, as a tree in which each value knows its line and its comments.

use std::path::Path;
use std::sync::Arc;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ast, parse_to_ast};
use serde_json::Value;
use tricep_analysis::template::escape_control_characters;

use crate::Problem;

/// A line of a JSON file, counted from 1.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) path: Arc<Path>,
    number: u32,
}

impl Line {
    pub(crate) fn problem(&self, message: impl Into<String>) -> Problem {
        Problem {
            path: self.path.to_path_buf(),
            line: self.number,
            message: message.into(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Json {
    pub(crate) line: Line,
    pub(crate) content: Content,
    pub(crate) comments: Comments,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Scalar(Value),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

/// Each with its `//` or its `/*` and `*/`, which Bicep shares.
#[derive(Clone, Debug, Default)]
pub(crate) struct Comments {
    pub(crate) above: Vec<String>,
    /// On the line where the value ends.
    pub(crate) behind: Vec<String>,
    /// After the last item or member.
    pub(crate) closing: Vec<String>,
}

impl Json {
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Json, Problem> {
        let text = text.trim_start_matches('\u{feff}');
        let escaped = escape_control_characters(text);
        let mut builder = Builder {
            path: path.into(),
            text: &escaped,
            line_ends: line_ends(text, &escaped),
            comments: Vec::new(),
        };
        let collected = CollectOptions {
            comments: CommentCollectionStrategy::Separate,
            tokens: false,
        };
        let parsed = parse_to_ast(&escaped, &collected, &ParseOptions::default());
        let parsed = parsed.map_err(|error| {
            let line = builder.line(error.range().start);
            line.problem(format!("This is not JSON: {}.", error.kind()))
        })?;
        let Some(root) = parsed.value else {
            return Err(builder.line(0).problem("The file is empty."));
        };
        if let Some(comments) = &parsed.comments {
            let ranges = comments.all_comments().iter().map(Ranged::range);
            builder.comments = ranges.rev().map(|it| it.start..it.end).collect();
        }
        let above = builder.comments_before(root.start());
        let mut json = builder.build(&root)?;
        json.comments.above = above;
        let below = builder.comments_before(usize::MAX);
        json.comments.closing.extend(below);
        Ok(json)
    }

    /// A value that the decompiler makes up, which is reported at the line of this one.
    pub(crate) fn derived(&self, content: Content) -> Json {
        Json {
            line: self.line.clone(),
            content,
            comments: Comments::default(),
        }
    }

    pub(crate) fn derived_from(&self, value: Value) -> Json {
        self.derived(match value {
            Value::Array(items) => {
                Content::Array(items.into_iter().map(|it| self.derived_from(it)).collect())
            }
            Value::Object(members) => {
                let members = members.into_iter();
                Content::Object(
                    members
                        .map(|(key, it)| (key, self.derived_from(it)))
                        .collect(),
                )
            }
            scalar => Content::Scalar(scalar),
        })
    }

    /// In any letter case. A member that is null counts as absent.
    pub(crate) fn get(&self, key: &str) -> Option<&Json> {
        self.member(key).filter(|it| !it.is(&Value::Null))
    }

    /// Like `get`, but a null is present.
    pub(crate) fn member(&self, key: &str) -> Option<&Json> {
        let mut members = self.members().iter();
        let (_, value) = members.rfind(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(value)
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Json> {
        let Content::Object(members) = &mut self.content else {
            return None;
        };
        let mut members = members.iter_mut();
        let (_, value) = members.rfind(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(value)
    }

    pub(crate) fn set(&mut self, key: &str, value: Json) {
        self.remove(key);
        if let Content::Object(members) = &mut self.content {
            members.push((key.to_owned(), value));
        }
    }

    pub(crate) fn remove(&mut self, key: &str) {
        if let Content::Object(members) = &mut self.content {
            members.retain(|(name, _)| !name.eq_ignore_ascii_case(key));
        }
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub(crate) fn is(&self, scalar: &Value) -> bool {
        matches!(&self.content, Content::Scalar(value) if value == scalar)
    }

    pub(crate) fn has_flag(&self, key: &str) -> bool {
        self.get(key).is_some_and(|it| it.is(&true.into()))
    }

    pub(crate) fn is_object(&self) -> bool {
        matches!(self.content, Content::Object(_))
    }

    /// Empty unless this is an object.
    pub(crate) fn members(&self) -> &[(String, Json)] {
        match &self.content {
            Content::Object(members) => members,
            _ => &[],
        }
    }

    /// The members of the member `key`.
    pub(crate) fn section(&self, key: &str) -> &[(String, Json)] {
        self.get(key).map_or(&[], Json::members)
    }

    /// Empty unless this is an array.
    pub(crate) fn items(&self) -> &[Json] {
        match &self.content {
            Content::Array(items) => items,
            _ => &[],
        }
    }

    /// The items of the member `key`.
    pub(crate) fn list(&self, key: &str) -> &[Json] {
        self.get(key).map_or(&[], Json::items)
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = &Json> {
        let values = self.members().iter().map(|(_, value)| value);
        self.items().iter().chain(values)
    }

    pub(crate) fn children_mut(&mut self) -> Vec<&mut Json> {
        match &mut self.content {
            Content::Scalar(_) => Vec::new(),
            Content::Array(items) => items.iter_mut().collect(),
            Content::Object(members) => members.iter_mut().map(|(_, value)| value).collect(),
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::Array(items) => items.iter().map(Json::to_value).collect(),
            Content::Object(members) => {
                let members = members.iter();
                members.map(|(key, it)| (key, it.to_value())).collect()
            }
        }
    }

    /// The comments at this value and anywhere inside it, but for those inside the members `elsewhere`.
    pub(crate) fn comments_except(&self, elsewhere: &dyn Fn(&str, &Json) -> bool) -> Vec<String> {
        let mut all = self.comments.above.clone();
        for (key, value) in self.members() {
            if !elsewhere(key, value) {
                all.extend(value.all_comments());
            }
        }
        all.extend(self.items().iter().flat_map(Json::all_comments));
        all.extend_from_slice(&self.comments.closing);
        all.extend_from_slice(&self.comments.behind);
        all
    }

    pub(crate) fn all_comments(&self) -> Vec<String> {
        self.comments_except(&|_, _| false)
    }

    /// The comments above and behind this value.
    pub(crate) fn outer_comments(&self) -> Vec<String> {
        [&self.comments.above[..], &self.comments.behind].concat()
    }
}

/// Where each line of `original` ends in `escaped`, in which a line break inside a string has become `\u000a`.
fn line_ends(original: &str, escaped: &str) -> Vec<usize> {
    let (mut ends, mut offset) = (Vec::new(), 0);
    for byte in original.bytes() {
        if byte == b'\n' {
            ends.push(offset);
        }
        let is_kept = escaped.as_bytes().get(offset) == Some(&byte);
        offset += if is_kept { 1 } else { "\\u000a".len() };
    }
    ends
}

struct Builder<'a> {
    path: Arc<Path>,
    text: &'a str,
    line_ends: Vec<usize>,
    /// Those that have no owner yet, from the last to the first.
    comments: Vec<std::ops::Range<usize>>,
}

impl Builder<'_> {
    fn line(&self, offset: usize) -> Line {
        Line {
            path: self.path.clone(),
            number: self.line_ends.partition_point(|&end| end < offset) as u32 + 1,
        }
    }

    fn comments_before(&mut self, offset: usize) -> Vec<String> {
        let mut taken = Vec::new();
        while let Some(range) = self.comments.pop_if(|it| it.start < offset) {
            let comment = self.text[range].trim_end().replace("\r\n", "\n");
            // Bicep ends a line at a lone carriage return, and JSON does not.
            taken.push(comment.replace('\r', " "));
        }
        taken
    }

    /// An item or a member's value, with its comments. The next one, or the closing bracket, is at `limit`.
    fn child(&mut self, value: &ast::Value<'_>, limit: usize) -> Result<Json, Problem> {
        let above = self.comments_before(value.start());
        let mut json = self.build(value)?;
        let line = self.line(value.end()).number as usize;
        let line_end = self.line_ends.get(line - 1).copied().unwrap_or(usize::MAX);
        json.comments.above = above;
        json.comments.behind = self.comments_before(line_end.min(limit));
        Ok(json)
    }

    fn build(&mut self, value: &ast::Value<'_>) -> Result<Json, Problem> {
        let line = self.line(value.start());
        let content = match value {
            ast::Value::NullKeyword(_) => Content::Scalar(Value::Null),
            ast::Value::BooleanLit(it) => Content::Scalar(it.value.into()),
            ast::Value::StringLit(it) => Content::Scalar(it.value.as_ref().into()),
            ast::Value::NumberLit(it) => Content::Scalar(
                serde_json::from_str(it.value)
                    .map_err(|_| line.problem("JSON has no such number."))?,
            ),
            ast::Value::Array(array) => {
                let mut items = Vec::new();
                for (position, item) in array.elements.iter().enumerate() {
                    let next = array.elements.get(position + 1);
                    items.push(self.child(item, next.map_or(value.end(), Ranged::start))?);
                }
                Content::Array(items)
            }
            ast::Value::Object(object) => {
                let mut members = Vec::new();
                for (position, member) in object.properties.iter().enumerate() {
                    let next = object.properties.get(position + 1);
                    let limit = next.map_or(value.end(), Ranged::start);
                    let key = member.name.as_str().to_owned();
                    members.push((key, self.child(&member.value, limit)?));
                }
                Content::Object(members)
            }
        };
        let comments = Comments {
            closing: self.comments_before(value.end()),
            ..Comments::default()
        };
        Ok(Json {
            line,
            content,
            comments,
        })
    }
}
