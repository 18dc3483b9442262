//! .NET's standard and custom date formats, in the invariant culture.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::EvalError;

pub(super) fn write(time: DateTime, offset: Offset, format: &str) -> Result<String, EvalError> {
    let is_universal = matches!(format, "u" | "r" | "R");
    let time = if is_universal {
        time.saturating_sub(Offset::UTC.duration_until(offset))
    } else {
        time
    };
    let pattern = match format {
        "d" => "MM/dd/yyyy",
        "D" => "dddd, dd MMMM yyyy",
        "f" => "dddd, dd MMMM yyyy HH:mm",
        "F" => "dddd, dd MMMM yyyy HH:mm:ss",
        "g" => "MM/dd/yyyy HH:mm",
        "G" => "MM/dd/yyyy HH:mm:ss",
        "m" | "M" => "MMMM dd",
        "o" | "O" => "yyyy-MM-ddTHH:mm:ss.fffffffK",
        "r" | "R" => "ddd, dd MMM yyyy HH:mm:ss 'GMT'",
        "s" => "yyyy-MM-ddTHH:mm:ss",
        "t" => "HH:mm",
        "T" => "HH:mm:ss",
        "u" => "yyyy-MM-dd HH:mm:ssZ",
        "y" | "Y" => "yyyy MMMM",
        "" => "MM/dd/yyyy HH:mm:ss zzz",
        _ if format.len() == 1 => return Err(invalid()),
        custom => custom,
    };
    custom(time, offset, pattern).ok_or_else(invalid)
}

fn custom(time: DateTime, offset: Offset, pattern: &str) -> Option<String> {
    let mut text = String::new();
    let mut letters = pattern.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => text.push(letters.next()?),
            '%' => {}
            '\'' | '"' => loop {
                match letters.next()? {
                    '\\' => text.push(letters.next()?),
                    closing if closing == letter => break,
                    quoted => text.push(quoted),
                }
            },
            _ => {
                let count = 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
                let part = field(time, offset, letter, count)?;
                // An empty fraction takes its point with it.
                if part.is_empty() && text.ends_with('.') {
                    text.pop();
                }
                text.push_str(&part);
            }
        }
    }
    Some(text)
}

/// What `count` repeats of `letter` stand for.
fn field(time: DateTime, offset: Offset, letter: char, count: usize) -> Option<String> {
    let number = |value: i8| format!("{value:0width$}", width = count.min(2));
    let name = |short, long| {
        time.strftime(if count == 3 { short } else { long })
            .to_string()
    };
    let fraction = || {
        format!("{:07}", time.subsec_nanosecond() / 100)
            .get(..count)
            .map(str::to_owned)
    };
    let (sign, minutes) = (
        if offset.is_negative() { '-' } else { '+' },
        offset.seconds().abs() / 60,
    );
    Some(match (letter, count) {
        ('y', 1 | 2) => number((time.year() % 100) as i8),
        ('y', _) => format!(
            "{:0width$}",
            time.year(),
            width = count.min(u16::MAX.into())
        ),
        ('M', 1 | 2) => number(time.month()),
        ('M', _) => name("%b", "%B"),
        ('d', 1 | 2) => number(time.day()),
        ('d', _) => name("%a", "%A"),
        ('H', _) => number(time.hour()),
        ('h', _) => number((time.hour() + 11) % 12 + 1),
        ('m', _) => number(time.minute()),
        ('s', _) => number(time.second()),
        ('f', _) => fraction()?,
        ('F', _) => fraction()?.trim_end_matches('0').to_owned(),
        ('t', _) => (if time.hour() < 12 { "AM" } else { "PM" })[..count.min(2)].to_owned(),
        ('g', _) => "A.D.".to_owned(),
        ('z', 1 | 2) => format!("{sign}{}", number((minutes / 60) as i8)),
        ('z' | 'K', _) => format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        _ => letter.to_string().repeat(count),
    })
}

fn invalid() -> EvalError {
    EvalError::new("The format must be a .NET date format, such as `u` or `yyyy-MM-dd`.")
}
