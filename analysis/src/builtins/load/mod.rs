//! The `load*` functions, which read files at compile time.
//!
//! `load` gives a call's value, and `load_notices` what else the user should hear about the file. Parsed
//! documents are memoised for each file, so many calls with different JSONPaths share one parse.

mod encoding;
mod folder;
mod json_path;
#[cfg(test)]
mod tests;
mod yaml;

use base64::Engine;
use serde_json::Value;
use tricep_codes::{self as codes, Code};

use self::encoding::Encoding;
use super::evaluate::encoding::BASE64;
use super::evaluate::json::{Document, Misread, read_json_document};
use super::evaluate::{MAX_TEXT_LENGTH, letters};
use super::{Loader, check_size, loader};
use crate::db::Db;
use crate::files::{File, is_of_wider_units};
use crate::finding::Severity;
use crate::limits::ITEM_SIZE;
use crate::resolve::{PathError, Purpose, locate};

/// As much as fits in a string once it is Base64.
const MAX_BINARY_BYTES: usize = MAX_TEXT_LENGTH / 4 * 3;
/// Azure's limit on a template, which the official compiler applies to a JSON or YAML file.
const MAX_DOCUMENT_LENGTH: usize = 1_048_576;
/// What it costs a filter to test one value.
const TEST_STEPS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct LoadFinding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// The index of the argument to mark.
    pub argument: usize,
}

/// A call that reads one file.
struct FileCall<'a> {
    loader: Loader,
    file: File,
    /// `None` unless the call names one.
    named_encoding: Option<Encoding>,
    /// Empty unless the call has a JSONPath.
    query: &'a str,
}

/// The result of calling `function`, which must have a `loader`, in the file `from`.
pub fn load(db: &dyn Db, from: File, function: &str, args: &[Value]) -> Result<Value, LoadFinding> {
    if loader(function) == Some(Loader::Directory) {
        let path = text_at(args, 0)?.unwrap_or_default();
        return folder::describe(db, from, path, text_at(args, 1)?.unwrap_or("*"));
    }
    let call = FileCall::new(db, from, function, args)?;
    if let Some(document) = call.document(db)? {
        return json_path::select(&document.value, call.query)
            .map_err(|message| LoadFinding::error(codes::INVALID_JSON_PATH, 1, message));
    }
    if call.loader == Loader::Text {
        return Ok(text(db, call.file, call.encoding(), MAX_TEXT_LENGTH)?.into());
    }
    let bytes = call.file.bytes(db);
    if bytes.len() > MAX_BINARY_BYTES {
        return Err(too_large(MAX_BINARY_BYTES, "bytes"));
    }
    Ok(BASE64.encode(bytes).into())
}

/// Roughly how many values the call's JSONPath may go through or copy.
pub(crate) fn search_steps(db: &dyn Db, from: File, function: &str, args: &[Value]) -> usize {
    match FileCall::new(db, from, function, args) {
        Ok(call) if json_path::may_select_many(call.query) => {
            call.file.bytes(db).len().min(MAX_DOCUMENT_LENGTH) / 8
        }
        _ => 0,
    }
}

/// What a call that picks its `result` with one filter took of its `search_steps`.
pub(crate) fn filter_steps(
    db: &dyn Db,
    from: File,
    function: &str,
    args: &[Value],
    result: &Value,
) -> Option<usize> {
    let call = FileCall::new(db, from, function, args).ok()?;
    let document = call.document(db).ok()??;
    let tested = json_path::filtered_count(&document.value, call.query)?;
    Some(tested * TEST_STEPS + check_size(result).ok()? / ITEM_SIZE)
}

/// The warnings and notes about a call, whether or not it succeeds.
pub(crate) fn load_notices(
    db: &dyn Db,
    from: File,
    function: &str,
    args: &[Value],
) -> Vec<LoadFinding> {
    let Ok(call) = FileCall::new(db, from, function, args) else {
        return Vec::new();
    };
    let mut notices = Vec::from_iter(call.encoding_notice(db));
    if let Ok(Some(document)) = call.document(db) {
        let misreads = document.misreads.0.iter();
        notices.extend(misreads.map(|&(misread, line)| misread_warning(misread, line)));
    }
    notices
}

impl<'a> FileCall<'a> {
    fn new(
        db: &dyn Db,
        from: File,
        function: &str,
        args: &'a [Value],
    ) -> Result<Self, LoadFinding> {
        let Some(loader) = loader(function).filter(|loader| *loader != Loader::Directory) else {
            return Err(LoadFinding::error(
                codes::ARGUMENT_TYPE_MISMATCH,
                0,
                "This function reads no file.",
            ));
        };
        let path = text_at(args, 0)?.unwrap_or_default();
        let query = match loader {
            Loader::Json | Loader::Yaml => text_at(args, 1)?,
            _ => None,
        };
        Ok(FileCall {
            loader,
            file: locate(db, from, path, Purpose::Load)?,
            named_encoding: named_encoding(args, encoding_index(loader))?,
            query: query.unwrap_or_default(),
        })
    }

    fn encoding(&self) -> Encoding {
        self.named_encoding.unwrap_or(Encoding::Utf8)
    }

    /// `None` unless the call reads JSON or YAML.
    fn document<'db>(&self, db: &'db dyn Db) -> Result<Option<&'db Document>, LoadFinding> {
        let parsed = match self.loader {
            Loader::Json => json_document(db, self.file, self.encoding()),
            Loader::Yaml => yaml_document(db, self.file, self.encoding()),
            Loader::Text | Loader::Base64 | Loader::Directory => return Ok(None),
        };
        parsed.as_ref().map(Some).map_err(LoadFinding::clone)
    }

    fn encoding_notice(&self, db: &dyn Db) -> Option<LoadFinding> {
        if self.loader == Loader::Base64 {
            return None;
        }
        if is_misencoded(db, self.file, self.encoding()) {
            return Some(LoadFinding {
                code: codes::INVALID_ENCODING,
                severity: Severity::Warning,
                message: format!(
                    "The file is not `{}`, so some characters cannot be read. Save it as UTF-8, or name its encoding in this call.",
                    self.encoding().name()
                ),
                argument: 0,
            });
        }
        let marked = Encoding::marked_in(self.file.bytes(db))?;
        if self.named_encoding? == marked {
            return None;
        }
        Some(LoadFinding {
            code: codes::ENCODING_MISMATCH,
            severity: Severity::Info,
            message: format!(
                "The file's byte order mark says `{}`, so it is read as that and not as named here.",
                marked.name()
            ),
            argument: encoding_index(self.loader),
        })
    }
}

impl LoadFinding {
    fn error(code: Code, argument: usize, message: impl Into<String>) -> LoadFinding {
        LoadFinding {
            code,
            severity: Severity::Error,
            message: message.into(),
            argument,
        }
    }
}

impl From<PathError> for LoadFinding {
    fn from(error: PathError) -> LoadFinding {
        LoadFinding::error(error.code, 0, error.message)
    }
}

fn misread_warning(misread: Misread, line: usize) -> LoadFinding {
    let explanation = match misread {
        Misread::TextAfterValue => {
            "more text follows the first JSON value, and is ignored. Put the values in one array, or remove the rest"
        }
        Misread::SecondDocument => {
            "another YAML document starts, but only the first is loaded. Give each a file of its own"
        }
        Misread::UnclosedBracket => {
            "the text ends with a bracket still open, so part of the file may be missing"
        }
        Misread::RepeatedKey => "a key is repeated, so its earlier value is lost. Remove one",
        Misread::OctalNumber => {
            "a number starts with 0, so it is read as octal. Remove the zero, or put the value in quotes"
        }
        Misread::LeadingZero => {
            "a value is read as a decimal number, and loses its leading zero. Put it in quotes to keep it"
        }
        Misread::RoundedInteger => {
            "an integer does not fit in 64 bits, and is rounded. Put it in quotes to keep every digit"
        }
        Misread::NotFinite => {
            "a value is read as infinity or NaN, which JSON cannot hold. Put it in quotes if it is text"
        }
    };
    LoadFinding {
        code: codes::MISREAD_FILE,
        severity: Severity::Warning,
        message: format!("At line {line} of this file, {explanation}."),
        argument: 0,
    }
}

#[salsa::tracked(returns(copy))]
fn is_misencoded(db: &dyn Db, file: File, encoding: Encoding) -> bool {
    let (text, has_invalid_bytes) = encoding.decode(file.bytes(db));
    has_invalid_bytes || is_of_wider_units(&text)
}

#[salsa::tracked]
fn json_document(db: &dyn Db, file: File, encoding: Encoding) -> Result<Document, LoadFinding> {
    read_json_document(&text(db, file, encoding, MAX_DOCUMENT_LENGTH)?)
        .map_err(|it| LoadFinding::error(codes::INVALID_JSON, 0, it.message))
}

#[salsa::tracked]
fn yaml_document(db: &dyn Db, file: File, encoding: Encoding) -> Result<Document, LoadFinding> {
    yaml::parse(&text(db, file, encoding, MAX_DOCUMENT_LENGTH)?)
        .map_err(|it| LoadFinding::error(codes::INVALID_YAML, 0, it))
}

fn text(db: &dyn Db, file: File, encoding: Encoding, limit: usize) -> Result<String, LoadFinding> {
    // No encoding takes more than three bytes for a character, so a larger file need not be decoded.
    let bytes = Some(file.bytes(db)).filter(|bytes| bytes.len() <= 3 * (limit + 1));
    let text = bytes
        .map(|bytes| encoding.decode(bytes).0)
        .filter(|text| letters::length(text) <= limit);
    text.ok_or_else(|| too_large(limit, "characters"))
}

fn named_encoding(args: &[Value], index: usize) -> Result<Option<Encoding>, LoadFinding> {
    let Some(name) = text_at(args, index)? else {
        return Ok(None);
    };
    let unknown = "The encoding must be `utf-8`, `utf-16`, `utf-16BE`, `us-ascii` or `iso-8859-1`.";
    let encoding = Encoding::named(name)
        .ok_or_else(|| LoadFinding::error(codes::ARGUMENT_TYPE_MISMATCH, index, unknown))?;
    Ok(Some(encoding))
}

fn encoding_index(loader: Loader) -> usize {
    if loader == Loader::Text { 1 } else { 2 }
}

fn text_at(args: &[Value], index: usize) -> Result<Option<&str>, LoadFinding> {
    let text = args
        .get(index)
        .map(|value| value.as_str().ok_or("This argument must be a string."));
    text.transpose()
        .map_err(|message| LoadFinding::error(codes::ARGUMENT_TYPE_MISMATCH, index, message))
}

fn too_large(limit: usize, unit: &str) -> LoadFinding {
    LoadFinding::error(
        codes::LOADED_FILE_TOO_LARGE,
        0,
        format!("The file is too large to embed: this function takes up to {limit} {unit}."),
    )
}
