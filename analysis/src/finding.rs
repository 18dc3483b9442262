//! What a rule reports: a problem anchored to ids, which stays valid while the declaration moves.

use rowan::TextRange;
pub use tricep_codes::Severity;
use tricep_codes::{self as codes, Code};

use crate::db::Db;
use crate::files::File;
use crate::hir::{Anchor, Decl, Name};

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Finding<'db> {
    pub code: Code,
    pub severity: Severity,
    pub place: Place<'db>,
    pub message: String,
    /// Where the expectation comes from, and what to say there.
    pub related: Option<(Origin<'db>, String)>,
    pub fix_hint: Option<FixHint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Place<'db> {
    pub decl: Decl<'db>,
    pub anchor: Anchor,
}

/// Where a type or a property was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Origin<'db> {
    Bicep(Place<'db>),
    /// Somewhere in an ARM template.
    Json(File),
}

/// What the rule already knew that a fix needs. The edit is computed only when the user asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FixHint {
    /// Replace the name or the string with this one.
    Respell(Name),
    /// The anchor is the object that lacks these properties.
    AddProperties(crate::hir::ExprId, Vec<Name>),
    /// The parameter file lacks values for these parameters.
    AddParameters(Vec<Name>),
    /// Make this access with `.?`.
    SafeAccess(crate::hir::ExprId),
    /// Put `!` after this expression.
    AssertNonNull(crate::hir::ExprId),
    /// Call the function through this namespace.
    Qualify(&'static str),
    /// The value has the right type, but a closed list lacks it.
    NotAllowed {
        value: String,
        allowed: String,
        guess: Option<Name>,
    },
}

impl<'db> Finding<'db> {
    /// A finding at the level that its code has.
    pub fn new(code: Code, place: Place<'db>, message: impl Into<String>) -> Self {
        Finding {
            code,
            severity: code.level,
            place,
            message: message.into(),
            related: None,
            fix_hint: None,
        }
    }

    /// For the few codes whose level depends on where they are found.
    pub fn with_severity(self, severity: Severity) -> Self {
        Finding { severity, ..self }
    }

    /// Adds the name that was probably meant, if there is one, to the message and as the fix hint.
    pub(crate) fn suggesting(mut self, guess: Option<&str>) -> Self {
        if let Some(guess) = guess {
            self.message += &format!(" Did you mean `{guess}`?");
            self.fix_hint = Some(FixHint::Respell(guess.into()));
        }
        self
    }

    pub(crate) fn too_deep(place: Place<'db>) -> Self {
        let message = format!(
            "This ends a chain of more than {} declarations that refer to each other.",
            crate::limits::REFERENCE_DEPTH
        );
        Finding::new(codes::LIMIT_EXCEEDED, place, message)
    }
}

impl<'db> Decl<'db> {
    pub fn at(self, anchor: impl Into<Anchor>) -> Place<'db> {
        Place {
            decl: self,
            anchor: anchor.into(),
        }
    }
}

impl Place<'_> {
    pub fn range(self, db: &dyn Db) -> TextRange {
        self.decl.source(db).range(self.anchor)
    }
}

impl Origin<'_> {
    pub fn location(self, db: &dyn Db) -> (File, TextRange) {
        match self {
            Origin::Bicep(place) => (place.decl.file(db), place.range(db)),
            Origin::Json(file) => (file, TextRange::default()),
        }
    }
}
