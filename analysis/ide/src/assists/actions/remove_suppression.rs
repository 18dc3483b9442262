//! Removes a code that suppresses nothing, and its directive with the last one.
//!
//! ```bicep
//! output sizes array = [
//!   #disable-next-line $0BCP318
//!   1
//! ]
//! ```
//! Remove the unused `BCP318`
//! ```bicep
//! output sizes array = [
//!   1
//! ]
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_compiler::diagnostics::{UNUSED_SUPPRESSION, unused_suppressions};

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let range = Some(problem.diagnostic)
        .filter(|it| it.code == UNUSED_SUPPRESSION)?
        .range;
    let fix = unused_suppressions(cx.db, cx.file)
        .into_iter()
        .find(|it| it.range == range)?
        .removal;
    cx.offer(Kind::PreferredFix, fix.title, || fix.edits)
}
