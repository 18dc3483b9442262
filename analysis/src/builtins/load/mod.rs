//! The `load*` functions, which read files at compile time.

mod encoding;
mod folder;
mod json_path;
#[cfg(test)]
mod tests;
mod yaml;

use base64::Engine;
use serde_json::Value;

use self::encoding::Encoding;
use super::check_size;
use super::evaluate::encoding::BASE64;
use super::evaluate::json::{Document, Misread, read_json_document};
use super::evaluate::letters;
use crate::db::Db;
use crate::files::{File, is_of_wider_units};
use crate::finding::Severity;
use crate::limits::ITEM_SIZE;
use crate::resolve::{PathFault, Purpose, locate};

/// The limits that Azure puts on a literal and on a template, as the official compiler applies them.
const TEXT_CHARACTERS: usize = 131_072;
const BINARY_BYTES: usize = TEXT_CHARACTERS / 4 * 3;
const DOCUMENT_CHARACTERS: usize = 1_048_576;
/// What it costs a filter to test one value.
const TEST_STEPS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct LoadFault {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    /// The index of the argument to mark.
    pub argument: usize,
}

/// The result of calling `function`, which has the flag `LOADS_FILE`, in the file `from`.
pub fn load(db: &dyn Db, from: File, function: &str, args: &[Value]) -> Result<Value, LoadFault> {
    let path = text_at(args, 0)?.unwrap_or_default();
    if function == "loadDirectoryFileInfo" {
        return folder::describe(db, from, path, text_at(args, 1)?.unwrap_or("*"));
    }
    let file = locate(db, from, path, Purpose::Load)?;
    let encoding = named_encoding(function, args)?.unwrap_or(Encoding::Utf8);
    match function {
        "loadFileAsBase64" if file.bytes(db).len() > BINARY_BYTES => {
            Err(too_large(BINARY_BYTES, "bytes"))
        }
        "loadFileAsBase64" => Ok(BASE64.encode(file.bytes(db)).into()),
        "loadTextContent" => text(db, file, encoding, TEXT_CHARACTERS).map(Value::from),
        _ => json_path::select(
            &document(db, file, function, encoding)?.value,
            text_at(args, 1)?.unwrap_or_default(),
        )
        .map_err(|it| LoadFault::error("BCP235", 1, it)),
    }
}

/// Roughly how many values the call's JSONPath may go through or copy.
pub fn search_steps(db: &dyn Db, from: File, function: &str, args: &[Value]) -> usize {
    match (function, args) {
        (
            "loadJsonContent" | "loadYamlContent",
            [Value::String(path), Value::String(query), ..],
        ) if json_path::may_select_many(query) => locate(db, from, path, Purpose::Load)
            .map_or(0, |file| file.bytes(db).len().min(DOCUMENT_CHARACTERS) / 8),
        _ => 0,
    }
}

/// What a call that picks its `result` with one filter took of its `search_steps`.
pub fn filter_steps(
    db: &dyn Db,
    from: File,
    function: &str,
    args: &[Value],
    result: &Value,
) -> Option<usize> {
    let [Value::String(path), Value::String(query), ..] = args else {
        return None;
    };
    let file = locate(db, from, path, Purpose::Load).ok()?;
    let encoding = named_encoding(function, args)
        .ok()?
        .unwrap_or(Encoding::Utf8);
    let tested =
        json_path::filtered_count(&document(db, file, function, encoding).ok()?.value, query)?;
    Some(tested * TEST_STEPS + check_size(result).ok()? / ITEM_SIZE)
}

/// The warnings and notes about a call, whether or not it succeeds.
pub fn load_notice(db: &dyn Db, from: File, function: &str, args: &[Value]) -> Vec<LoadFault> {
    let mut notices = Vec::from_iter(encoding_notice(db, from, function, args));
    if let Some(document) = loaded_document(db, from, function, args) {
        let misreads = document.misreads.0.iter();
        notices.extend(misreads.map(|&(misread, line)| misread_warning(misread, line)));
    }
    notices
}

fn loaded_document<'db>(
    db: &'db dyn Db,
    from: File,
    function: &str,
    args: &[Value],
) -> Option<&'db Document> {
    if !matches!(function, "loadJsonContent" | "loadYamlContent") {
        return None;
    }
    let file = locate(db, from, args.first()?.as_str()?, Purpose::Load).ok()?;
    let encoding = named_encoding(function, args).ok()?;
    document(db, file, function, encoding.unwrap_or(Encoding::Utf8)).ok()
}

fn misread_warning(misread: Misread, line: usize) -> LoadFault {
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
    LoadFault {
        code: "misread-file",
        severity: Severity::Warning,
        message: format!("At line {line} of this file, {explanation}."),
        argument: 0,
    }
}

fn encoding_notice(db: &dyn Db, from: File, function: &str, args: &[Value]) -> Option<LoadFault> {
    if matches!(function, "loadDirectoryFileInfo" | "loadFileAsBase64") {
        return None;
    }
    let named = named_encoding(function, args).ok()?;
    let file = locate(db, from, args.first()?.as_str()?, Purpose::Load).ok()?;
    let encoding = named.unwrap_or(Encoding::Utf8);
    if is_misread(db, file, encoding) {
        let message = format!(
            "The file is not `{}`, so some characters cannot be read. Save it as UTF-8, or name its encoding in this call.",
            encoding.name()
        );
        return Some(LoadFault {
            code: "invalid-encoding",
            severity: Severity::Warning,
            message,
            argument: 0,
        });
    }
    let marked = Encoding::marked_in(file.bytes(db))
        .filter(|marked| named.is_some_and(|it| it != *marked))?
        .name();
    let message = format!(
        "The file's byte order mark says `{marked}`, so it is read as that and not as named here."
    );
    Some(LoadFault {
        code: "BCP185",
        severity: Severity::Info,
        message,
        argument: encoding_index(function),
    })
}

impl LoadFault {
    fn error(code: &'static str, argument: usize, message: impl Into<String>) -> LoadFault {
        LoadFault {
            code,
            severity: Severity::Error,
            message: message.into(),
            argument,
        }
    }
}

impl From<PathFault> for LoadFault {
    fn from(fault: PathFault) -> LoadFault {
        LoadFault::error(fault.code, 0, fault.message)
    }
}

#[salsa::tracked(returns(copy))]
fn is_misread(db: &dyn Db, file: File, encoding: Encoding) -> bool {
    let (text, has_misfits) = encoding.decode(file.bytes(db));
    has_misfits || is_of_wider_units(&text)
}

fn document<'db>(
    db: &'db dyn Db,
    file: File,
    function: &str,
    encoding: Encoding,
) -> Result<&'db Document, LoadFault> {
    let read = if function == "loadYamlContent" {
        yaml_document
    } else {
        json_document
    };
    read(db, file, encoding).as_ref().map_err(LoadFault::clone)
}

#[salsa::tracked]
fn json_document(db: &dyn Db, file: File, encoding: Encoding) -> Result<Document, LoadFault> {
    read_json_document(&text(db, file, encoding, DOCUMENT_CHARACTERS)?)
        .map_err(|it| LoadFault::error("BCP186", 0, it.message))
}

#[salsa::tracked]
fn yaml_document(db: &dyn Db, file: File, encoding: Encoding) -> Result<Document, LoadFault> {
    yaml::parse(&text(db, file, encoding, DOCUMENT_CHARACTERS)?)
        .map_err(|it| LoadFault::error("BCP340", 0, it))
}

fn text(db: &dyn Db, file: File, encoding: Encoding, limit: usize) -> Result<String, LoadFault> {
    // No encoding takes more than three bytes for a character, so a larger file need not be decoded.
    let bytes = Some(file.bytes(db)).filter(|bytes| bytes.len() <= 3 * (limit + 1));
    let text = bytes
        .map(|bytes| encoding.decode(bytes).0)
        .filter(|text| letters::length(text) <= limit);
    text.ok_or_else(|| too_large(limit, "characters"))
}

fn named_encoding(function: &str, args: &[Value]) -> Result<Option<Encoding>, LoadFault> {
    let index = encoding_index(function);
    let unknown = "The encoding must be `utf-8`, `utf-16`, `utf-16BE`, `us-ascii` or `iso-8859-1`.";
    let named =
        |name| Encoding::named(name).ok_or_else(|| LoadFault::error("BCP070", index, unknown));
    text_at(args, index)?.map(named).transpose()
}

fn encoding_index(function: &str) -> usize {
    if function == "loadTextContent" { 1 } else { 2 }
}

fn text_at(args: &[Value], index: usize) -> Result<Option<&str>, LoadFault> {
    let text = args
        .get(index)
        .map(|value| value.as_str().ok_or("This argument must be a string."));
    text.transpose()
        .map_err(|message| LoadFault::error("BCP070", index, message))
}

fn too_large(limit: usize, unit: &str) -> LoadFault {
    LoadFault::error(
        "BCP184",
        0,
        format!("The file is too large to embed: this function takes up to {limit} {unit}."),
    )
}
