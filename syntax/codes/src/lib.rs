//! Every diagnostic code of the compiler, declared once.
//!
//! A rule reports a constant from this crate, such as [`UNKNOWN_NAME`], and writes only the
//! message. The constant carries what other code needs to know about it: the name that users see,
//! its level and its [`Tags`]. Nothing decides by the spelling of a name. The same entry holds the
//! explanation and the example that `tricep explain` prints, and a test checks that each example is
//! reported under its code.
//!
//! Names of the form `BCP057` mean the same as in the official compiler, so that existing
//! `#disable-next-line` comments keep working. Linter rules are not listed here: each is declared
//! beside its check, and makes its code with [`Code::of_rule`].
//!
//! This is a crate of its own because the parser, the checker and the server all report codes.

mod table;

use std::fmt;
use std::ops::Deref;

pub use self::table::*;

/// The kind of a diagnostic. It dereferences to its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code {
    name: &'static str,
    /// The level at which it is reported, before the project's configuration is applied.
    pub level: Severity,
    tags: Tags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Hint,
    Info,
    Warning,
    Error,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Tags: u8 {
        /// The official compiler has this code too.
        const OFFICIAL = 1;
        /// A linter rule, which the configuration can set to any level.
        const RULE = 1 << 1;
        /// The error becomes a warning where the expected type may be inaccurate, as Azure's
        /// resource types sometimes are.
        const LENIENT = 1 << 2;
        /// Tricep gives this warning wherever the official compiler does. So a directive that
        /// suppresses nothing here suppresses nothing there either, and can be called unused.
        const ALWAYS_DETECTED = 1 << 3;
        /// Naming it in `#disable-next-line` overrides a module's list of allowed values.
        const OVERRIDABLE = 1 << 4;
        /// It marks code that can be removed, which editors fade.
        const UNNECESSARY = 1 << 5;
    }
}

/// A code's entry in the table.
pub struct Entry {
    pub code: Code,
    explanation: &'static str,
    example: Option<&'static str>,
}

/// The entry whose code is called `name`, in any letter case.
pub fn find(name: &str) -> Option<&'static Entry> {
    entries().find(|entry| entry.code.eq_ignore_ascii_case(name))
}

impl Code {
    pub const fn of_rule(name: &'static str, level: Severity, tags: Tags) -> Code {
        let tags = tags.union(Tags::RULE);
        Code { name, level, tags }
    }

    pub const fn name(self) -> &'static str {
        self.name
    }

    pub const fn has(self, tag: Tags) -> bool {
        self.tags.contains(tag)
    }

    /// Whether this is one of the official compiler's numbered codes.
    pub const fn is_numbered(self) -> bool {
        self.has(Tags::OFFICIAL) && !self.has(Tags::RULE)
    }
}

impl Entry {
    /// One paragraph of Markdown.
    pub fn explanation(&self) -> String {
        let lines: Vec<&str> = self.explanation.lines().map(str::trim).collect();
        lines.join("\n")
    }

    /// Source that is reported under this code. A line `//- name` starts another file. A few codes
    /// have none, since they need a registry or a very large file.
    pub fn example(&self) -> Option<String> {
        const INDENTED_LINE: &str = "\n        ";
        let text = self.example?.replace(INDENTED_LINE, "\n");
        Some(text.trim_start().to_owned())
    }
}

impl Deref for Code {
    type Target = str;

    fn deref(&self) -> &str {
        self.name
    }
}

impl PartialEq<&str> for Code {
    fn eq(&self, name: &&str) -> bool {
        self.name == *name
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.name, formatter)
    }
}
