//! Converts an open enum between the dialect's spellings and the one that the official compiler accepts too.
//!
//! ```bicep
//! @recom$0mended([
//!   'win10' // the default image
//!   'linux'
//! ])
//! param os string
//! ```
//! Move the suggestions to `@metadata`
//! ```bicep
//! @metadata({
//!   _bicep_autocomplete_suggestions: [
//!     'win10' // the default image
//!     'linux'
//!   ]
//! })
//! param os string
//! ```

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::enums::Annotated;
use tricep_analysis::edit::OPEN_ENUM_DECORATORS;
use tricep_analysis::hir::TypeExpr;
use tricep_analysis::portability::Addition;

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, at) = (cx.db, Annotated::at_cursor(cx)?);
    at.choices(db).filter(|choices| choices.is_open)?;
    let site = Some(at.site(db)).filter(|it| it.takes_decorators())?;
    let is_union = matches!(at.decl.body(db)[at.core(db)], TypeExpr::Union(_));
    if is_union
        || OPEN_ENUM_DECORATORS
            .iter()
            .any(|name| at.decorator(db, name).is_some())
    {
        let edits = site.to_metadata(db)?;
        return cx.offer(Kind::Rewrite, Addition::MOVE_TO_METADATA, || edits);
    }
    if cx.is_portable(cx.file) {
        return None;
    }
    let edits = site.move_out_of_metadata(db, Some("recommended"))?;
    cx.offer_narrowing(
        Kind::Rewrite,
        "Move the suggestions to `@recommended`",
        || edits,
    )
}
