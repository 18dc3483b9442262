//! Why an expression has no value, and which inputs led to that.

use std::ops::{BitOr, BitOrAssign};

use super::Value;
use crate::arm::SourceRef;
use crate::builtins::EvalError;
use crate::hir::Name;

/// Resource Manager's code for nearly all that is wrong with an expression or a parameter.
pub(crate) const INVALID_TEMPLATE: &str = "InvalidTemplate";

pub type Evaluated<T = Value> = Result<T, Box<Error>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// The code that Resource Manager gives.
    pub code: Name,
    /// One or more sentences. They never quote a secret.
    pub message: String,
    /// The innermost expression that failed, if the template was lowered with its sources.
    pub source: Option<SourceRef>,
    pub causes: Causes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Resource Manager fails too.
    Fails,
    /// Only Tricep gives up on this value.
    Unsupported,
    /// The budget is used up, so everything else will end in the same way.
    Exhausted,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Box<Error> {
        Error::with_code(INVALID_TEMPLATE, message)
    }

    pub fn with_code(code: &str, message: impl Into<String>) -> Box<Error> {
        Box::new(Error {
            kind: ErrorKind::Fails,
            code: code.into(),
            message: message.into(),
            source: None,
            causes: Causes::default(),
        })
    }

    pub fn unsupported(message: impl Into<String>) -> Box<Error> {
        let mut error = Error::new(message);
        error.kind = ErrorKind::Unsupported;
        error
    }

    pub(super) fn exhausted() -> Box<Error> {
        let mut error = Error::new("The value takes more work than Tricep will do.");
        error.kind = ErrorKind::Exhausted;
        error
    }

    pub(super) fn in_function(name: &str, error: EvalError) -> Box<Error> {
        let message = format!("`{name}` failed. {}", error.message);
        if error.is_unsupported {
            Error::unsupported(message)
        } else {
            Error::new(message)
        }
    }
}

/// The inputs that were read to compute something. They say which line of a parameter file to blame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Causes {
    /// One bit for each parameter of the outermost template, which has at most 256.
    parameters: [u64; 4],
    /// A secret or a module's output was read. Azure's validation looks at neither.
    pub is_late: bool,
    /// A guess of the host was read. See `Settings::uses_guesses`.
    pub is_guessed: bool,
}

impl Causes {
    pub const LATE: Causes = Causes {
        parameters: [0; 4],
        is_late: true,
        is_guessed: false,
    };
    pub const GUESSED: Causes = Causes {
        is_guessed: true,
        ..Causes::LATE
    };

    /// The parameter at this position in the outermost template.
    pub fn parameter(position: usize) -> Causes {
        let mut causes = Causes::default();
        if let Some(word) = causes.parameters.get_mut(position / 64) {
            *word = 1 << (position % 64);
        }
        causes
    }

    pub fn parameters(self) -> impl Iterator<Item = usize> {
        (0..256).filter(move |position| self.parameters[position / 64] >> (position % 64) & 1 == 1)
    }

    pub fn remove_parameter(&mut self, position: usize) {
        self.parameters[position / 64] &= !(1 << (position % 64));
    }

    pub fn is_empty(self) -> bool {
        self == Causes::default()
    }
}

impl BitOrAssign for Causes {
    fn bitor_assign(&mut self, other: Causes) {
        for (own, added) in self.parameters.iter_mut().zip(other.parameters) {
            *own |= added;
        }
        self.is_late |= other.is_late;
        self.is_guessed |= other.is_guessed;
    }
}

impl BitOr for Causes {
    type Output = Causes;

    fn bitor(mut self, other: Causes) -> Causes {
        self |= other;
        self
    }
}
