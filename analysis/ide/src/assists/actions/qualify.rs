//! Calls a built-in function through its namespace, where a declaration hides it.
//!
//! ```bicep
//! @$0description('What the group is for.')
//! param description string
//! ```
//! Change to `sys.description`
//! ```bicep
//! @sys.description('What the group is for.')
//! param description string
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::finding::FixHint;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, (place, FixHint::Qualify(namespace))) = (cx.db, problem.fix_hint()?) else {
        return None;
    };
    let text = format!("{namespace}.{}", place.text(db));
    cx.offer(Kind::PreferredFix, format!("Change to `{text}`"), || {
        vec![place.replace(db, text)]
    })
}
