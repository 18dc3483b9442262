//! Warns about a JSON template that is not UTF-8. It has no diagnostics of its own, so the module, import
//! or `using` that names it gets the warning.

use tricep_codes as codes;

use super::Context;
use crate::files::FileKind;
use crate::resolve::link;

pub(super) fn check(context: &mut Context<'_>) {
    let db = context.db;
    if let Some(path) = context.body.target
        && let Some(target) = link(db, context.decl).file()
        && target.kind(db) == FileKind::Json
        && target.is_misencoded(db)
    {
        let message =
            "This template is not UTF-8, so some characters cannot be read. Save it as UTF-8.";
        context.report(codes::INVALID_ENCODING, path, message);
    }
}
