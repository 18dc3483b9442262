//! The table, in one file for each topic.

use crate::Entry;

/// Declares a constant for each entry, and `ENTRIES` with all of them. An entry's doc comment is
/// also its explanation for users. The tags at the top apply to every entry.
macro_rules! codes {
    (
        tags: $($common:ident)?;
        $(
            $(#[doc = $explanation:literal])+
            $constant:ident = $name:literal, $level:ident $(, [$($tag:ident),+])?
            $(, example $example:literal)?;
        )+
    ) => {
        use crate::{Code, Entry, Severity, Tags};

        const COMMON_TAGS: Tags = Tags::empty()$(.union(Tags::$common))?;

        $(
            $(#[doc = $explanation])+
            pub const $constant: Code = Code {
                name: $name,
                level: Severity::$level,
                tags: COMMON_TAGS$($(.union(Tags::$tag))+)?,
            };
        )+

        pub(super) const ENTRIES: &[Entry] = &[$(
            Entry {
                code: $constant,
                explanation: concat!($($explanation, "\n"),+),
                example: codes!(@optional $($example)?),
            },
        )+];
    };
    (@optional) => { None };
    (@optional $example:literal) => { Some($example) };
}

mod characters;
mod configuration;
mod files;
mod names;
mod own;
mod parameter_files;
mod placement;
mod registries;
mod resources;
mod syntax;
mod types;
mod values;

pub use self::characters::*;
pub use self::configuration::*;
pub use self::files::*;
pub use self::names::*;
pub use self::own::*;
pub use self::parameter_files::*;
pub use self::placement::*;
pub use self::registries::*;
pub use self::resources::*;
pub use self::syntax::*;
pub use self::types::*;
pub use self::values::*;

/// The whole table, by topic.
pub fn entries() -> impl Iterator<Item = &'static Entry> {
    const TOPICS: &[&[Entry]] = &[
        characters::ENTRIES,
        configuration::ENTRIES,
        files::ENTRIES,
        names::ENTRIES,
        own::ENTRIES,
        parameter_files::ENTRIES,
        placement::ENTRIES,
        registries::ENTRIES,
        resources::ENTRIES,
        syntax::ENTRIES,
        types::ENTRIES,
        values::ENTRIES,
    ];
    TOPICS.iter().copied().flatten()
}
