//! What holds for a value, whatever it turns out to be.

use super::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Int,
    /// Any number but a 64-bit integer.
    Number,
    String,
    Array,
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// `None` if it may be anything, null included.
    pub kind: Option<Kind>,
    /// In characters for a string, and in items or members for an array or an object.
    pub min_length: usize,
    /// `usize::MAX` where there is no bound.
    pub max_length: usize,
    /// The characters that a string may hold.
    pub alphabet: Alphabet,
}

/// A set of characters. It has a bit for each of ASCII, and that of the null character stands for all others too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Every unknown holds one, and a wider alignment makes each allocation slower.
#[repr(Rust, packed(8))]
pub struct Alphabet(u128);

impl Kind {
    /// With its article, for a message.
    pub fn described(self) -> &'static str {
        match self {
            Kind::Null => "null",
            Kind::Bool => "a boolean",
            Kind::Int => "an integer",
            Kind::Number => "a number that is not a 64-bit integer",
            Kind::String => "a string",
            Kind::Array => "an array",
            Kind::Object => "an object",
        }
    }
}

impl Facts {
    pub const NONE: Facts = Facts {
        kind: None,
        min_length: 0,
        max_length: usize::MAX,
        alphabet: Alphabet::ALL,
    };
    pub const GUID: Facts = Facts::string(36, 36, Alphabet::of("0123456789abcdef-"));

    pub const fn of(kind: Kind) -> Facts {
        Facts {
            kind: Some(kind),
            ..Facts::NONE
        }
    }

    pub const fn string(min_length: usize, max_length: usize, alphabet: Alphabet) -> Facts {
        Facts {
            kind: Some(Kind::String),
            min_length,
            max_length,
            alphabet,
        }
    }

    /// The length, if there is only one that it can have.
    pub fn exact_length(self) -> Option<usize> {
        (self.min_length == self.max_length).then_some(self.min_length)
    }

    /// What holds for a value that is one or the other.
    pub fn either(self, other: Facts) -> Facts {
        if self.kind != other.kind {
            return Facts::NONE;
        }
        Facts {
            kind: self.kind,
            min_length: self.min_length.min(other.min_length),
            max_length: self.max_length.max(other.max_length),
            alphabet: self.alphabet.union(other.alphabet),
        }
    }

    /// What holds for a value that both describe.
    pub fn both(self, other: Facts) -> Facts {
        Facts {
            kind: self.kind.or(other.kind),
            min_length: self.min_length.max(other.min_length),
            max_length: self.max_length.min(other.max_length),
            alphabet: Alphabet(self.alphabet.0 & other.alphabet.0),
        }
    }
}

impl Alphabet {
    pub const ALL: Alphabet = Alphabet(u128::MAX);
    pub(crate) const EMPTY: Alphabet = Alphabet(0);
    pub const DIGITS: Alphabet = Alphabet::of("0123456789");
    pub const LOWER_CASE: Alphabet = Alphabet::of("abcdefghijklmnopqrstuvwxyz");
    pub const UPPER_CASE: Alphabet = Alphabet::of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const OTHERS: Alphabet = Alphabet(1);

    pub const fn of(text: &str) -> Alphabet {
        // A shift of 128 bits takes several times as long as this look-up.
        static BITS: [u128; 256] = {
            let (mut bits, mut byte) = ([Alphabet::OTHERS.0; 256], 0);
            while byte < 128 {
                bits[byte] = 1 << byte;
                byte += 1;
            }
            bits
        };
        let bytes = text.as_bytes();
        let mut bits = 0;
        let mut position = 0;
        while position < bytes.len() {
            bits |= BITS[bytes[position] as usize];
            position += 1;
        }
        Alphabet(bits)
    }

    pub const fn union(self, other: Alphabet) -> Alphabet {
        Alphabet(self.0 | other.0)
    }

    /// Only ASCII characters can be taken out.
    pub const fn without(self, other: Alphabet) -> Alphabet {
        Alphabet(self.0 & !(other.0 & !Alphabet::OTHERS.0))
    }

    pub fn overlaps(self, other: Alphabet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn includes(self, other: Alphabet) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn may_hold(self, letter: char) -> bool {
        self.includes(Alphabet::of(letter.encode_utf8(&mut [0; 4])))
    }

    /// The alphabet after `toUpper`, or else after `toLower`.
    pub(super) fn with_case(self, is_upper: bool) -> Alphabet {
        const DISTANCE: u8 = b'a' - b'A';
        let (from, to) = Alphabet::case_change(is_upper);
        let changed = self.0 & from.0;
        let mut result = if is_upper {
            Alphabet(changed >> DISTANCE)
        } else {
            Alphabet(changed << DISTANCE)
        };
        // A few other characters, such as the Kelvin sign, have an ASCII letter as their other case.
        if self.overlaps(Alphabet::OTHERS) {
            result = result.union(to);
        }
        result.union(self.without(from))
    }

    pub(super) fn is_kept_by_case_change(self, is_upper: bool) -> bool {
        let (from, _) = Alphabet::case_change(is_upper);
        !self.overlaps(from.union(Alphabet::OTHERS))
    }

    pub(super) fn may_hold_white_space(self) -> bool {
        self.overlaps(Alphabet::of(" \t\n\r\u{b}\u{c}").union(Alphabet::OTHERS))
    }

    fn case_change(is_upper: bool) -> (Alphabet, Alphabet) {
        if is_upper {
            (Alphabet::LOWER_CASE, Alphabet::UPPER_CASE)
        } else {
            (Alphabet::UPPER_CASE, Alphabet::LOWER_CASE)
        }
    }
}

impl Value {
    /// For a known value, its own type, length and characters.
    pub fn facts(&self) -> Facts {
        let (length, alphabet) = match self {
            Value::Unknown(unknown) => return unknown.facts,
            Value::String(text) if text.is_ascii() => (text.len(), Alphabet::of(text)),
            Value::String(text) => (text.encode_utf16().count(), Alphabet::of(text)),
            Value::Array(items) => (items.len(), Alphabet::ALL),
            Value::Object(members) => (members.len(), Alphabet::ALL),
            _ => {
                return Facts {
                    kind: self.kind(),
                    ..Facts::NONE
                };
            }
        };
        Facts {
            kind: self.kind(),
            min_length: length,
            max_length: length,
            alphabet,
        }
    }

    /// The facts of its text, where it stands in a string.
    pub fn text_facts(&self) -> Facts {
        match self.kind() {
            Some(Kind::String) => self.facts(),
            Some(Kind::Int) => Facts::string(1, 20, Alphabet::DIGITS.union(Alphabet::of("-"))),
            Some(Kind::Bool) => Facts::string(4, 5, Alphabet::of("TrueFalse")),
            _ => Facts::of(Kind::String),
        }
    }
}
