//! JSON files with the positions of their parts, for features that point into them or edit them.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Range;
use rowan::{TextRange, TextSize};

use tricep_analysis::db::Db;
use tricep_analysis::files::File;

/// `None` unless the file is a JSON object. Comments and trailing commas are allowed.
pub(crate) fn root(db: &dyn Db, file: File) -> Option<Object<'_>> {
    let parsed =
        jsonc_parser::parse_to_ast(file.text(db), &Default::default(), &Default::default());
    match parsed.ok()?.value? {
        Value::Object(object) => Some(object),
        _ => None,
    }
}

pub(crate) fn text_range(range: Range) -> TextRange {
    TextRange::new(
        TextSize::new(range.start as u32),
        TextSize::new(range.end as u32),
    )
}
