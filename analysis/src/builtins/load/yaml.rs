//! Builds a value from the events of a YAML parser.
//!
//! Only the first document is read. Scalars get the types that the official compiler gives them, `<<`
//! merges mappings, and the copies that aliases make count towards the size limit.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use crate::builtins::evaluate::floats::float_value;
use crate::builtins::evaluate::json::{Document, Misread, Misreads};
use crate::builtins::evaluate::{check_size, fits};
use crate::limits::VALUE_DEPTH;

/// The parser refuses a `-` at the end of a plain scalar in brackets, as in `[+, -]`. It is given this
/// noncharacter in place of such a dash.
const HIDDEN_DASH: &str = "\u{fdd0}";

pub(super) fn parse(text: &str) -> Result<Document, String> {
    // The parser would take it for the end of the text, and drop the rest.
    if let Some(line) = text.lines().position(|line| line.contains('\0')) {
        return Err(format!(
            "The YAML cannot be read at line {}: it holds the character U+0000.",
            line + 1
        ));
    }
    let hides_dashes = !text.contains(HIDDEN_DASH);
    let mut text = text.to_owned();
    if hides_dashes {
        for closer in [',', ']', '}'] {
            text = text.replace(&format!("-{closer}"), &format!("{HIDDEN_DASH}{closer}"));
        }
    }
    let builder = Builder {
        parser: Parser::new_from_str(&text),
        hides_dashes,
        last_block_scalar: final_block_scalar(&text),
        bracket_depth: 0,
        text: text.chars().collect(),
        anchors: FxHashMap::default(),
        copied: 0,
        misreads: Misreads::default(),
    };
    builder.first_document()
}

/// Where the `|` or `>` scalar starts that the text ends with, if it does.
fn final_block_scalar(text: &str) -> Option<Marker> {
    if !text.contains(['|', '>']) {
        return None;
    }
    let mut parser = Parser::new_from_str(text);
    let mut last = None;
    loop {
        match parser.next_token().ok()? {
            (Event::StreamEnd, _) => return last,
            (Event::MappingEnd | Event::SequenceEnd | Event::DocumentEnd, _) => {}
            (Event::Scalar(_, TScalarStyle::Literal | TScalarStyle::Folded, ..), place) => {
                last = Some(place);
            }
            _ => last = None,
        }
    }
}

struct Builder<'a> {
    parser: Parser<std::str::Chars<'a>>,
    hides_dashes: bool,
    last_block_scalar: Option<Marker>,
    /// How many `[` and `{` are open.
    bracket_depth: usize,
    /// What the index of a `Marker` counts.
    text: Vec<char>,
    anchors: FxHashMap<usize, Value>,
    /// The size of all copies made for anchors and aliases.
    copied: usize,
    misreads: Misreads,
}

impl Builder<'_> {
    fn first_document(mut self) -> Result<Document, String> {
        let Some(start) = self.next_document()? else {
            return Err("The YAML holds no value.".to_owned());
        };
        let value = self.value(start, 0)?;
        check_size(&value).map_err(|error| error.message)?;
        while let Some((event, place)) = self.next_document()? {
            let is_empty = matches!(&event, Event::Scalar(text, ..) if text.is_empty());
            if !is_empty {
                self.misreads.add(Misread::SecondDocument, || place.line());
                break;
            }
        }
        Ok(Document {
            value,
            misreads: self.misreads,
        })
    }

    /// The first event of the next document's value.
    fn next_document(&mut self) -> Result<Option<(Event, Marker)>, String> {
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(None),
                (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
                start => return Ok(Some(start)),
            }
        }
    }

    fn next(&mut self) -> Result<(Event, Marker), String> {
        let (mut event, place) = self
            .parser
            .next_token()
            .map_err(|error| error_at(*error.marker(), error.info()))?;
        if let Event::Scalar(text, ..) = &mut event
            && self.hides_dashes
        {
            *text = text.replace(HIDDEN_DASH, "-");
        }
        Ok((event, place))
    }

    fn value(&mut self, (event, place): (Event, Marker), depth: usize) -> Result<Value, String> {
        if depth > VALUE_DEPTH {
            return Err(error_at(place, "it is nested too deeply"));
        }
        let outer_depth = self.bracket_depth;
        let is_collection = matches!(event, Event::SequenceStart(..) | Event::MappingStart(..));
        if is_collection && matches!(self.text.get(place.index()), Some('[' | '{')) {
            self.bracket_depth += 1;
        }
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                (self.scalar(text, style, tag, place), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth)?, anchor),
            Event::Alias(anchor) => {
                let Some(value) = self.anchors.get(&anchor) else {
                    return Err(error_at(place, "an alias lies inside its anchor"));
                };
                (copy(value, &mut self.copied)?, 0)
            }
            _ => return Err(error_at(place, "a value is missing")),
        };
        self.bracket_depth = outer_depth;
        if anchor != 0 {
            self.anchors.insert(anchor, copy(&value, &mut self.copied)?);
        }
        Ok(value)
    }

    fn scalar(&mut self, text: String, style: TScalarStyle, tag: Option<Tag>, at: Marker) -> Value {
        if Some(at) == self.last_block_scalar {
            // Official quirk: a block at the end of the file loses its final line breaks.
            return text.trim_end_matches('\n').into();
        }
        if style != TScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str") {
            return text.into();
        }
        // Official quirk: an empty value in brackets, as in `{a: , b}`, is a string and not null.
        if text.is_empty() && self.bracket_depth > 0 {
            return text.into();
        }
        let Some((value, misread)) = typed(&text) else {
            return text.into();
        };
        if let Some(misread) = misread {
            self.misreads.add(misread, || at.line());
        }
        value
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, String> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items.into()),
                start => items.push(self.value(start, depth + 1)?),
            }
        }
    }

    /// A key that is written here wins over a merged one, and an earlier merged one over a later.
    fn mapping(&mut self, depth: usize) -> Result<Value, String> {
        let mut members = Map::new();
        let mut written = FxHashSet::default();
        loop {
            let (event, place) = self.next()?;
            if event == Event::MappingEnd {
                return Ok(members.into());
            }
            let is_merge =
                matches!(&event, Event::Scalar(key, TScalarStyle::Plain, ..) if key == "<<");
            let key = self.key(event, place, depth)?;
            let start = self.next()?;
            let value = self.value(start, depth + 1)?;
            if is_merge && let Some(sources) = merge_sources(&value) {
                for (key, value) in sources.into_iter().flatten() {
                    members.entry(key).or_insert_with(|| value.clone());
                }
            } else if written.insert(key.clone()) {
                members.insert(key, value);
            } else {
                return Err(error_at(place, "this key is repeated"));
            }
        }
    }

    /// A key keeps its spelling, even where it looks like a number.
    fn key(&mut self, event: Event, place: Marker, depth: usize) -> Result<String, String> {
        if let Event::Scalar(text, _, anchor, _) = event {
            if anchor != 0 {
                self.anchors.insert(anchor, text.as_str().into());
            }
            return Ok(text);
        }
        match self.value((event, place), depth + 1)? {
            Value::String(key) => Ok(key),
            Value::Array(_) | Value::Object(_) => {
                Err(error_at(place, "a key cannot be a list or a mapping"))
            }
            scalar => Ok(scalar.to_string()),
        }
    }
}

/// The mappings that `<<: value` merges, if it is a mapping or a list of them.
fn merge_sources(value: &Value) -> Option<Vec<&Map<String, Value>>> {
    match value {
        Value::Array(items) => items.iter().map(Value::as_object).collect(),
        other => Some(vec![other.as_object()?]),
    }
}

/// What a plain scalar means, unless it is a string. This is YAML 1.2's core schema, except that letter
/// case is ignored, and a number may be binary or hold `_`.
fn typed(text: &str) -> Option<(Value, Option<Misread>)> {
    let text = text.to_ascii_lowercase();
    let not_finite = |number| Some((float_value(number), Some(Misread::NotFinite)));
    match text.as_str() {
        "" | "~" | "null" => Some((Value::Null, None)),
        "true" => Some((true.into(), None)),
        "false" => Some((false.into(), None)),
        ".inf" | "+.inf" => not_finite(f64::INFINITY),
        "-.inf" => not_finite(f64::NEG_INFINITY),
        ".nan" => not_finite(f64::NAN),
        _ => number(&text),
    }
}

fn number(text: &str) -> Option<(Value, Option<Misread>)> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let sign = &text[..text.len() - unsigned.len()];
    let unsigned = unsigned.replace('_', "");
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, unsigned.as_str()),
    };
    let is_integer = digits.chars().all(|digit| digit.is_digit(radix));
    if is_integer && let Ok(integer) = i64::from_str_radix(&format!("{sign}{digits}"), radix) {
        let has_leading_zero = radix == 10 && digits.len() > 1 && digits.starts_with('0');
        return Some((
            integer.into(),
            has_leading_zero.then_some(Misread::LeadingZero),
        ));
    }
    let number: f64 = format!("{sign}{unsigned}").parse().ok()?;
    let misread = if number.is_infinite() {
        Some(Misread::NotFinite)
    } else {
        is_integer.then_some(Misread::RoundedInteger)
    };
    Some((float_value(number), misread))
}

fn copy(value: &Value, copied: &mut usize) -> Result<Value, String> {
    *copied += check_size(value).map_err(|error| error.message)?;
    fits(*copied).map_err(|error| error.message)?;
    Ok(value.clone())
}

fn error_at(place: Marker, reason: &str) -> String {
    format!(
        "The YAML cannot be read at line {}, column {}: {reason}.",
        place.line(),
        place.col() + 1
    )
}
