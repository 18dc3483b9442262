//! Values in the checker's messages.
//!
//! A literal type spells its value out, and that may be a secret. Whether it is one depends on the types of other
//! declarations, so it is not known during inference. A declaration is checked a second time, with its values hidden,
//! once `secrets::reported_findings` knows that it must be.

use super::{Checker, check};
use crate::db::Db;
use crate::finding::Finding;
use crate::hir::Decl;
use crate::types::{Detail, Ty};

/// Which values the messages of a declaration leave out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    Nothing,
    /// All but one that is being passed where no secret is asked for, whose mismatch is the point of the message.
    UnlessPassedAsPlain,
    All,
}

/// The findings of `infer`, with the `hidden` values in no message and no remedy.
pub fn findings_without<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    hidden: Hidden,
) -> Vec<Finding<'db>> {
    check(db, decl, hidden).findings
}

impl<'db> Checker<'db> {
    /// The type of a value in this declaration, for a message.
    pub(super) fn shown(&self, ty: Ty<'db>) -> String {
        let without_values = ty.display_with(self.db, Detail::SECRET);
        let with_values = ty.display(self.db);
        if with_values != without_values {
            self.has_shown_value.set(true);
        }
        match self.hidden {
            Hidden::Nothing => with_values,
            Hidden::UnlessPassedAsPlain | Hidden::All => without_values,
        }
    }

    /// Whether a message may show a value that is being passed where no secret is asked for.
    pub(super) fn may_show_plain_value(&self) -> bool {
        self.has_shown_value.set(true);
        self.hidden != Hidden::All
    }
}
