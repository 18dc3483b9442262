//! Keeping secrets out of the checker's messages.
//!
//! A literal type spells out its value, and that may be a secret. Whether it is one depends on the
//! types of other declarations, so it is not known during inference. Instead the checker notes that
//! a message showed a value, and `secrets::reported_findings` has the declaration checked a second
//! time, with its values hidden, where that is needed.

use super::{Checker, check};
use crate::db::Db;
use crate::finding::Finding;
use crate::hir::Decl;
use crate::types::{Detail, Ty};

/// Which values the messages of a declaration leave out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redaction {
    Nothing,
    /// All, except in a mismatch with a target that is not secure. There the value is the point of
    /// the message.
    UnlessPassedAsPlain,
    All,
}

/// The findings of `infer`, with the `hidden` values in no message and no fix hint.
pub(crate) fn redacted_findings<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    hidden: Redaction,
) -> Vec<Finding<'db>> {
    check(db, decl, hidden).findings
}

impl<'db> Checker<'db> {
    /// Prints the type of a value for a message, without literal values if those are hidden.
    pub(super) fn display_redacted(&self, ty: Ty<'db>) -> String {
        let without_values = ty.display_with(self.db, Detail::SECRET);
        let with_values = ty.display(self.db);
        if with_values != without_values {
            self.has_shown_value.set(true);
        }
        match self.hidden {
            Redaction::Nothing => with_values,
            Redaction::UnlessPassedAsPlain | Redaction::All => without_values,
        }
    }

    /// Whether a message may show a value that is being passed where no secret is asked for.
    pub(super) fn may_show_plain_value(&self) -> bool {
        self.has_shown_value.set(true);
        self.hidden != Redaction::All
    }
}
