//! Says how to get the descriptions of Azure's properties, where the catalog in use has none.

use tricep_analysis::catalog;
use tricep_analysis::db::Db;
use tricep_analysis::types::Flags;

use crate::symbol::{Mention, Symbol};

pub(super) fn section<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<String> {
    if catalog::azure(db).settings().has_descriptions {
        return None;
    }
    let Symbol::Property { owner, property } = mention.symbol(db)? else {
        return None;
    };
    let is_of_provider = owner.non_null(db).is_lenient(db)
        && property.origin.is_none()
        && !property.flags.contains(Flags::SYSTEM);
    (is_of_provider && property.description.is_none()).then(|| {
        "*For the descriptions of Azure's properties, run `tricep types update`.*".to_owned()
    })
}
