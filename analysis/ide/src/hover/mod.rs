//! Hover: the description of the symbol under the cursor, then whatever each of `SECTIONS` has to add.

mod arm_expression;
mod azure;
#[cfg(test)]
mod dialect_tests;
mod missing_descriptions;
mod reads;
#[cfg(test)]
mod tests;
mod write_policies;

use rowan::{TextRange, TextSize};

pub use self::arm_expression::with_arm_expression;
use super::secrets::showable_at;
use super::symbol::{Mention, MentionSite, Symbol, mention_at};
use super::{describe, markdown};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::types::Property;

/// Markdown about a mention, which need not have a symbol. Users' text must go through `markdown`.
type Section = for<'db> fn(&'db dyn Db, &Mention<'db>) -> Option<String>;

/// In the order shown, after the description.
const SECTIONS: &[Section] = &[
    azure::values,
    azure::naming_rule,
    reads::section,
    write_policies::section,
    missing_descriptions::section,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    pub markdown: String,
}

pub fn hover(db: &dyn Db, file: File, offset: TextSize) -> Option<Hover> {
    hover_of(db, file, offset, false)
}

/// `is_secret` says that a plan has found the value to be a secret, which the source alone may not tell.
pub(crate) fn hover_of(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    is_secret: bool,
) -> Option<Hover> {
    if let Some(role) = azure::role(db, file, offset) {
        return Some(role);
    }
    let Some(mention) = mention_at(db, file, offset) else {
        return azure::string(db, file, offset);
    };
    let sections = SECTIONS.iter().filter_map(|section| section(db, &mention));
    let description = description(db, &mention, is_secret);
    let markdown = markdown::paragraphs(description.into_iter().chain(sections));
    (!markdown.is_empty()).then_some(Hover {
        range: mention.range,
        markdown,
    })
}

fn description<'db>(db: &'db dyn Db, mention: &Mention<'db>, is_secret: bool) -> Option<String> {
    let symbol = match mention.symbol(db)? {
        // Reading a property gives the value that was written for it.
        Symbol::Property { owner, property } if let MentionSite::Expr(read) = mention.site => {
            let ty = showable_at(db, mention.decl, Some(read), property.ty);
            Symbol::Property {
                owner,
                property: Property { ty, ..property },
            }
        }
        symbol => symbol,
    };
    let describe = match is_secret {
        true => describe::secret,
        false => describe::symbol,
    };
    Some(describe(db, mention.decl.file(db), &symbol).markdown())
}
