//! .NET's standard and custom number formats, in the invariant culture.

use std::collections::VecDeque;

use serde_json::Number;

use super::floats::float_text;
use super::{EvalError, fits};

/// A custom format sees no more of a float than this many digits.
const CUSTOM_FLOAT_DIGITS: usize = 15;
/// Enough digits to write any float exactly.
const EXACT_FLOAT_DIGITS: usize = 767;

/// `number` in a `style` such as `N2` or `#,##0.00`.
pub(super) fn write(number: &Number, style: &str) -> Result<String, EvalError> {
    let mut letters = style.chars();
    let kind = letters.next().filter(char::is_ascii_alphabetic);
    let precision = letters.as_str();
    let (Some(kind), true) = (kind, precision.bytes().all(|it| it.is_ascii_digit())) else {
        return Ok(custom(Decimal::of(number, CUSTOM_FLOAT_DIGITS), style));
    };
    let precision = (!precision.is_empty()).then(|| precision.parse().unwrap_or(usize::MAX));
    fits(precision.unwrap_or(0))?;
    standard(number, kind, precision).ok_or_else(|| {
        EvalError::new("A placeholder has a format that .NET lacks for this kind of number.")
    })
}

/// A number as decimal digits, so that rounding it is exact.
#[derive(Clone)]
struct Decimal {
    is_negative: bool,
    /// Without zeros at either end, so zero has none.
    digits: Vec<u8>,
    /// How many digits stand before the point. It may be negative, or exceed their number.
    point: isize,
    /// Otherwise a half is rounded away from zero.
    rounds_half_to_even: bool,
}

impl Decimal {
    /// A float is first rounded to `float_digits`.
    fn of(number: &Number, float_digits: usize) -> Decimal {
        let text = match number.as_i64() {
            Some(integer) => format!("{integer:e}"),
            None => format!("{:.*e}", float_digits - 1, number.as_f64().unwrap_or(0.0)),
        };
        let (mantissa, power) = text.split_once('e').unwrap_or_default();
        let mut decimal = Decimal {
            is_negative: mantissa.starts_with('-'),
            digits: mantissa.bytes().filter(u8::is_ascii_digit).collect(),
            point: power.parse().unwrap_or(0) + 1,
            rounds_half_to_even: !number.is_i64() && float_digits == EXACT_FLOAT_DIGITS,
        };
        decimal.trim();
        decimal
    }

    fn trim(&mut self) {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
    }

    /// Keeps the first `count` digits.
    fn round(&mut self, count: isize) {
        let Ok(count) = usize::try_from(count) else {
            return self.digits.clear();
        };
        if count >= self.digits.len() {
            return;
        }
        let dropped = self.digits.split_off(count);
        let is_even = self.digits.last().is_none_or(|digit| digit % 2 == 0);
        let is_tie_down = dropped == b"5" && self.rounds_half_to_even && is_even;
        if dropped[0] >= b'5' && !is_tie_down {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => {
                    self.digits.push(b'1');
                    self.point += 1;
                }
            }
        }
        self.trim();
    }

    /// Moves the point to after `whole_digits`, and returns the power of ten that makes up for it.
    fn normalize(&mut self, whole_digits: isize) -> isize {
        let power = std::mem::replace(&mut self.point, whole_digits) - whole_digits;
        if self.digits.is_empty() { 0 } else { power }
    }

    fn digits_in(&self, places: std::ops::Range<isize>) -> String {
        let digit = |place| Some(*self.digits.get(usize::try_from(place).ok()?)?);
        places
            .map(|place| char::from(digit(place).unwrap_or(b'0')))
            .collect()
    }

    /// The digits before the point, padded with zeros to `min_length`.
    fn whole(&self, min_length: isize) -> String {
        let length = if self.digits.is_empty() {
            0
        } else {
            self.point
        };
        self.digits_in(self.point - length.max(min_length)..self.point)
    }

    /// The digits after the point, padded with zeros to `min_length`.
    fn fraction(&self, min_length: isize) -> String {
        let length = if self.digits.is_empty() {
            0
        } else {
            self.digits.len() as isize - self.point
        };
        self.digits_in(self.point..self.point + length.max(min_length))
    }

    /// Without a sign.
    fn text(&self, min_decimals: isize, is_grouped: bool) -> String {
        let whole = self.whole(1);
        let mut text: String = with_separators(&whole, is_grouped).collect();
        let fraction = self.fraction(min_decimals);
        if !fraction.is_empty() {
            text += ".";
            text += &fraction;
        }
        text
    }

    fn fixed(mut self, decimals: isize, is_grouped: bool) -> String {
        self.round(self.point + decimals);
        self.text(decimals, is_grouped)
    }
}

/// Each digit, with the comma that follows it if any does.
fn with_separators(whole: &str, is_grouped: bool) -> impl Iterator<Item = String> {
    whole.char_indices().map(move |(index, digit)| {
        let remaining = whole.len() - index - 1;
        if is_grouped && remaining > 0 && remaining.is_multiple_of(3) {
            format!("{digit},")
        } else {
            digit.to_string()
        }
    })
}

fn standard(number: &Number, kind: char, precision: Option<usize>) -> Option<String> {
    let mut decimal = Decimal::of(number, EXACT_FLOAT_DIGITS);
    let precision_or = |default: usize| precision.unwrap_or(default) as isize;
    let padded =
        |digits: String| "0".repeat(precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
    let exponent = if kind.is_uppercase() { 'E' } else { 'e' };
    let sign = if decimal.is_negative { "-" } else { "" };
    let unsigned = match kind {
        'B' | 'b' => return Some(padded(format!("{:b}", number.as_i64()?))),
        'X' => return Some(padded(format!("{:X}", number.as_i64()?))),
        'x' => return Some(padded(format!("{:x}", number.as_i64()?))),
        'C' | 'c' if decimal.is_negative => {
            return Some(format!("(¤{})", decimal.fixed(precision_or(2), true)));
        }
        'C' | 'c' => format!("¤{}", decimal.fixed(precision_or(2), true)),
        'D' | 'd' => padded(number.as_i64()?.unsigned_abs().to_string()),
        'E' | 'e' => {
            decimal.round(precision_or(6) + 1);
            let power = decimal.normalize(1);
            let mantissa = decimal.text(precision_or(6), false);
            format!("{mantissa}{exponent}{power:+04}")
        }
        'F' | 'f' => decimal.fixed(precision_or(2), false),
        'N' | 'n' => decimal.fixed(precision_or(2), true),
        'P' | 'p' => {
            decimal.point += 2;
            decimal.fixed(precision_or(2), true) + " %"
        }
        'G' | 'g' if precision_or(0) > 0 => {
            decimal.round(precision_or(0));
            if (-3..=precision_or(0)).contains(&decimal.point) {
                decimal.text(0, false)
            } else {
                let power = decimal.normalize(1);
                format!("{}{exponent}{power:+03}", decimal.text(0, false))
            }
        }
        'G' | 'g' | 'R' | 'r' => match number.as_i64() {
            Some(integer) => integer.unsigned_abs().to_string(),
            None => float_text(number.as_f64()?.abs()).replace('E', &exponent.to_string()),
        },
        _ => return None,
    };
    Some(format!("{sign}{unsigned}"))
}

/// One element of a custom format.
#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    /// `0`, which always gives a digit.
    Zero,
    /// `#`, which gives a digit only where the number has one.
    Digit,
    Point,
    Comma,
    /// `%` or `‰`, and how far it moves the point.
    Scale(char, isize),
    /// Such as `E+00`.
    Exponent {
        letter: char,
        shows_plus: bool,
        width: usize,
    },
    Text(char),
}

/// Up to three sections, separated by `;`, are for positive numbers, negative ones and zero.
fn custom(decimal: Decimal, style: &str) -> String {
    let sections = parse_sections(style);
    let section = |index: usize| sections.get(index).filter(|it| !it.is_empty());
    let negative_section = section(1).filter(|_| decimal.is_negative);
    let (text, is_zero) = fill(negative_section.unwrap_or(&sections[0]), decimal.clone());
    if is_zero && sections.len() > 1 {
        let zero = Decimal::of(&0.into(), CUSTOM_FLOAT_DIGITS);
        return fill(section(2).unwrap_or(&sections[0]), zero).0;
    }
    if decimal.is_negative && negative_section.is_none() && !text.is_empty() {
        return format!("-{text}");
    }
    text
}

fn parse_sections(style: &str) -> Vec<Vec<Symbol>> {
    let mut sections = Vec::new();
    let mut symbols = Vec::new();
    let mut letters = style.chars();
    while let Some(letter) = letters.next() {
        match letter {
            ';' => sections.push(std::mem::take(&mut symbols)),
            '0' => symbols.push(Symbol::Zero),
            '#' => symbols.push(Symbol::Digit),
            '.' => symbols.push(Symbol::Point),
            ',' => symbols.push(Symbol::Comma),
            '%' => symbols.push(Symbol::Scale(letter, 2)),
            '‰' => symbols.push(Symbol::Scale(letter, 3)),
            '\\' => symbols.extend(letters.next().map(Symbol::Text)),
            '\'' | '"' => {
                let quoted = letters.by_ref().take_while(|next| *next != letter);
                symbols.extend(quoted.map(Symbol::Text));
            }
            'E' | 'e' => {
                let rest = letters.as_str();
                let zeros = rest.strip_prefix(['+', '-']).unwrap_or(rest);
                let after = zeros.trim_start_matches('0');
                if after.len() == zeros.len() {
                    symbols.push(Symbol::Text(letter));
                    continue;
                }
                symbols.push(Symbol::Exponent {
                    letter,
                    shows_plus: rest.starts_with('+'),
                    width: (zeros.len() - after.len()).min(10),
                });
                letters = after.chars();
            }
            _ => symbols.push(Symbol::Text(letter)),
        }
    }
    sections.push(symbols);
    sections
}

/// The unsigned number in one section's form, and whether it rounds to zero there.
fn fill(symbols: &[Symbol], mut decimal: Decimal) -> (String, bool) {
    let is_place = |symbol: &Symbol| matches!(symbol, Symbol::Zero | Symbol::Digit);
    let places = |symbols: &[Symbol]| symbols.iter().filter(|it| is_place(it)).count() as isize;
    let point = symbols.iter().position(|it| *it == Symbol::Point);
    let (before, after) = symbols.split_at(point.unwrap_or(symbols.len()));

    // A comma between places groups thousands. One after the last place divides by a thousand.
    let first_place = before.iter().position(is_place).unwrap_or(before.len());
    let last_place = before.iter().rposition(is_place).unwrap_or(before.len());
    let is_grouped = before[first_place..last_place].contains(&Symbol::Comma);
    let divisors = before[last_place..]
        .iter()
        .filter(|it| **it == Symbol::Comma);
    decimal.point -= 3 * divisors.count() as isize;
    for symbol in symbols {
        if let Symbol::Scale(_, shift) = symbol {
            decimal.point += shift;
        }
    }

    let mut power = 0;
    if symbols
        .iter()
        .any(|it| matches!(it, Symbol::Exponent { .. }))
    {
        decimal.round(places(symbols));
        power = decimal.normalize(places(before));
    } else {
        decimal.round(decimal.point + places(after));
    }
    let first_zero = before.iter().position(|it| *it == Symbol::Zero);
    let last_zero = after.iter().rposition(|it| *it == Symbol::Zero);
    let whole = decimal.whole(first_zero.map_or(0, |first| places(&before[first..])));
    let fraction = decimal.fraction(last_zero.map_or(0, |last| places(&after[..=last])));

    // Digits are aligned to the right, so the first place takes all that the others have no room for.
    let mut whole: VecDeque<String> = with_separators(&whole, is_grouped).collect();
    let mut places_left = places(before) as usize;
    let mut fraction = fraction.chars();
    let mut text = String::new();
    for (index, symbol) in symbols.iter().enumerate() {
        match *symbol {
            Symbol::Zero | Symbol::Digit if index < before.len() => {
                places_left -= 1;
                text.extend(whole.drain(..whole.len().saturating_sub(places_left)));
            }
            Symbol::Zero | Symbol::Digit => text.extend(fraction.next()),
            Symbol::Point if index == before.len() => {
                text.extend(whole.drain(..));
                if !fraction.as_str().is_empty() {
                    text.push('.');
                }
            }
            Symbol::Point | Symbol::Comma => {}
            Symbol::Scale(letter, _) | Symbol::Text(letter) => text.push(letter),
            Symbol::Exponent {
                letter,
                shows_plus,
                width,
            } => {
                let sign = match power {
                    ..0 => "-",
                    _ if shows_plus => "+",
                    _ => "",
                };
                text += &format!("{letter}{sign}{:0width$}", power.abs());
            }
        }
    }
    (text, decimal.digits.is_empty())
}
