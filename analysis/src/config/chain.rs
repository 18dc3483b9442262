//! Parses a configuration file, and those that it extends.

use jsonc_parser::ast::Object;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use rowan::{TextRange, TextSize};
use tricep_codes::{self as codes, Code};

use super::ConfigProblem;
use crate::db::Db;
use crate::files::{Content, File};
use crate::finding::Severity;
use crate::limits::{CONFIG_BYTES, CONFIG_DEPTH};

/// Plain JSON with comments: the official tools read the same file, and accept no more.
pub(super) const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

const START: Range = Range { start: 0, end: 0 };

pub(super) struct Layer<'db> {
    pub(super) file: File,
    pub(super) root: Object<'db>,
}

/// `source` first, and its furthest base last.
pub(super) fn layers(db: &dyn Db, source: File) -> Result<Vec<Layer<'_>>, ConfigProblem> {
    let mut layers = vec![parse(db, source)?];
    while let Some(Layer { file, root }) = layers.last()
        && let Some(extends) = root.get("extends").filter(|it| !is_blank(&it.value))
    {
        let refuse =
            |code, reason: &str| Err(problem(db, *file, extends.value.range(), code, reason));
        let Some(path) = extends
            .value
            .as_string_lit()
            .map(|text| text.value.replace('\\', "/"))
        else {
            return refuse(
                codes::CONFIG_INVALID,
                "`extends` must be a string: the path of another configuration file",
            );
        };
        if path.starts_with('/') || path.contains(':') {
            return refuse(
                codes::CONFIG_EXTENDS_ABSOLUTE,
                "`extends` must be a path relative to this file",
            );
        }
        let base = File::at(db, &file.sibling(db, &path));
        if matches!(base.content(db), Content::Missing | Content::Folder) {
            return refuse(
                codes::CONFIG_UNREADABLE,
                &format!("there is no file at {}", base.path(db).display()),
            );
        }
        if layers.iter().any(|layer| layer.file == base) {
            return refuse(
                codes::CONFIG_EXTENDS_CYCLE,
                "`extends` leads back to this file",
            );
        }
        if layers.len() == CONFIG_DEPTH {
            return refuse(
                codes::CONFIG_EXTENDS_TOO_DEEP,
                &format!("a chain of `extends` may hold at most {CONFIG_DEPTH} files"),
            );
        }
        layers.push(parse(db, base)?);
    }
    Ok(layers)
}

/// A warning for a file that parses although some of its characters could not be decoded.
pub(super) fn check_encoding(db: &dyn Db, file: File) -> Option<ConfigProblem> {
    if !file.is_misencoded(db) {
        return None;
    }
    let start = file.text(db).find(char::REPLACEMENT_CHARACTER)?;
    let range = Range { start, end: start };
    let reason = "this character cannot be read, because the file is not UTF-8. Save it as UTF-8";
    Some(ConfigProblem {
        severity: Severity::Warning,
        ..problem(db, file, range, codes::INVALID_ENCODING, reason)
    })
}

fn is_blank(value: &ast::Value<'_>) -> bool {
    let is_empty_string = value
        .as_string_lit()
        .is_some_and(|text| text.value.trim().is_empty());
    is_empty_string || value.as_null_keyword().is_some()
}

/// An error whose message ends with `reason`.
pub(super) fn problem(
    db: &dyn Db,
    file: File,
    range: Range,
    code: Code,
    reason: &str,
) -> ConfigProblem {
    let text = file.text(db);
    let (start, end) = (
        text.floor_char_boundary(range.start),
        text.ceil_char_boundary(range.end.max(range.start)),
    );
    let line = text[..start].matches('\n').count() + 1;
    let column = text[..start]
        .chars()
        .rev()
        .take_while(|letter| *letter != '\n')
        .count()
        + 1;
    ConfigProblem {
        code,
        severity: Severity::Error,
        message: format!(
            "In {}, line {line}, column {column}: {reason}.",
            file.path(db).display()
        ),
        file,
        range: TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32)),
    }
}

fn parse(db: &dyn Db, file: File) -> Result<Layer<'_>, ConfigProblem> {
    if let Content::Unreadable(reason) = file.content(db) {
        return Err(problem(
            db,
            file,
            START,
            codes::CONFIG_UNREADABLE,
            &format!("the file cannot be read ({reason})"),
        ));
    }
    if file.text(db).len() > CONFIG_BYTES {
        return Err(problem(
            db,
            file,
            START,
            codes::CONFIG_UNREADABLE,
            &format!("the file is larger than {} MiB", CONFIG_BYTES >> 20),
        ));
    }
    match parse_to_ast(file.text(db), &CollectOptions::default(), &SYNTAX)
        .map(|parsed| parsed.value)
    {
        Ok(Some(ast::Value::Object(root))) => Ok(Layer { file, root }),
        Ok(Some(other)) => Err(problem(
            db,
            file,
            other.range(),
            codes::CONFIG_INVALID,
            "the file must hold one JSON object",
        )),
        Ok(None) => Err(problem(
            db,
            file,
            START,
            codes::CONFIG_NOT_JSON,
            "the file is empty; write `{}` for the defaults",
        )),
        Err(error) => {
            let hint = if file.is_misencoded(db) {
                "; save it as UTF-8"
            } else {
                ""
            };
            Err(problem(
                db,
                file,
                error.range(),
                codes::CONFIG_NOT_JSON,
                &format!("this is not valid JSON ({}){hint}", error.kind()),
            ))
        }
    }
}
