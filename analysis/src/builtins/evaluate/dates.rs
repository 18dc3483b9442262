//! Reading times and durations, and arithmetic on them.

use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime;
use jiff::fmt::temporal::{Pieces, SpanParser};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use serde_json::Value;

use super::{EvalError, Evaluated, bounded, date_format, int_at, optional, text_at};

/// Azure writes the clock time with a `Z`, whatever its offset was.
const DEFAULT_FORMAT: &str = "yyyy-MM-ddTHH:mm:ssZ";

/// Besides ISO 8601, a time is one of these dates followed by one of `CLOCK_FORMS`.
const DATE_FORMS: &[&str] = &[
    "%m/%d/%Y",
    "%Y/%m/%d",
    "%m-%d-%Y",
    "%Y-%m-%d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%a, %d %b %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
];
const CLOCK_FORMS: &[&str] = &["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];

pub(crate) fn add(args: &[Value]) -> Evaluated {
    let (time, offset) = parse_time(text_at(args, 0)?)?;
    let duration = parse_duration(text_at(args, 1)?).ok_or_else(|| {
        EvalError::new("The duration must be ISO 8601 without weeks, such as `P1DT2H`.")
    })?;
    let time = in_range(time.checked_add(duration).ok())?;
    bounded(date_format::write(
        time,
        offset,
        optional(args, 2, text_at)?.unwrap_or(DEFAULT_FORMAT),
    )?)
}

pub(crate) fn from_epoch(args: &[Value]) -> Evaluated {
    let time = Timestamp::from_second(int_at(args, 0)?)
        .ok()
        .map(|instant| Offset::UTC.to_datetime(instant));
    Ok(date_format::write(in_range(time)?, Offset::UTC, DEFAULT_FORMAT)?.into())
}

pub(crate) fn to_epoch(args: &[Value]) -> Evaluated {
    let (time, offset) = parse_time(text_at(args, 0)?)?;
    let since = time.duration_since(Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH));
    Ok(
        (since.as_secs() - i64::from(since.subsec_nanos() < 0) - i64::from(offset.seconds()))
            .into(),
    )
}

fn parse_time(text: &str) -> Result<(DateTime, Offset), EvalError> {
    let text = text.trim();
    if let Ok(pieces) = Pieces::parse(text) {
        let time = pieces
            .date()
            .to_datetime(pieces.time().unwrap_or(Time::midnight()));
        return Ok((time, pieces.to_numeric_offset().unwrap_or(Offset::UTC)));
    }
    parse_other_form(text)
        .map(|time| (time, Offset::UTC))
        .ok_or_else(|| EvalError {
            message: "Write the time in ISO 8601, such as `2025-01-31T12:00:00Z`.".to_owned(),
            // Azure reads many more forms, but each has a digit.
            is_unsupported: text.contains(|letter: char| letter.is_ascii_digit()),
        })
}

fn parse_other_form(text: &str) -> Option<DateTime> {
    let text = text.trim_end_matches(" GMT").trim_end_matches('Z');
    let mut forms = DATE_FORMS.iter().flat_map(|date| {
        CLOCK_FORMS
            .iter()
            .map(move |clock| format!("{date}{clock}"))
    });
    let time = forms.find_map(|form| strtime::parse(form, text).ok()?.to_datetime().ok())?;
    let century = match time.year() {
        0..50 => 2000,
        50..100 => 1900,
        _ => 0,
    };
    time.with().year(century + time.year()).build().ok()
}

/// A year, or twelve months, is 365 days, and any other month 30.
fn parse_duration(text: &str) -> Option<Span> {
    let is_xml_form =
        !text.contains(|letter: char| letter.is_lowercase() || "W+,".contains(letter));
    let span = SpanParser::new()
        .parse_span(text.trim())
        .ok()
        .filter(|_| is_xml_form)?;
    let months = i64::from(span.get_years()) * 12 + i64::from(span.get_months());
    let days = months / 12 * 365 + months % 12 * 30 + i64::from(span.get_days());
    let length = span.abs().years(0).months(0).try_days(days.abs()).ok()?;
    Some(if span.is_negative() {
        length.negate()
    } else {
        length
    })
}

fn in_range(time: Option<DateTime>) -> Result<DateTime, EvalError> {
    time.filter(|time| time.year() >= 1)
        .ok_or_else(|| EvalError::new("The result must lie in the years 1 to 9999."))
}
