//! The linter: rules that users can configure in `bicepconfig.json`, and suppress in the source.
//!
//! A rule is one [`Lint`] constant, in its own file under `rules`. It holds the code, the default
//! level, the documentation, a bad and a good example, the check and the fixes. The reference page
//! and the tests of the examples are made from that constant, so neither can drift from the rule.
//!
//! A rule does not walk the file. Its [`Check`] says what it wants to be called with: some forms of
//! expression, some kinds of declaration, or the file. [`findings`] makes one pass over each
//! declaration, and calls the rules that are on with a [`Context`]. For `'${name}'`, that pass
//! meets a [`Form::Interpolation`] and calls `simplify-interpolation`, which reports the
//! expression. `diagnostics` later gives the finding its range, and drops it if it is suppressed.
//! Only when someone asks for the edit is [`fix`] called.
//!
//! What must stay true:
//!
//! - The findings are memoised for each declaration, so that an edit lints only what it affects. A
//!   check that reads the text or a source map loses that, and [`Check::File`] never has it.
//! - A fix gets nothing but the finding, and works out the rest again. That keeps the cost of edits
//!   out of the work that follows each keystroke.
//! - A rule that the official linter has too must not warn on a file that is clean there. Where
//!   that means copying an oddity, a comment starts with `Official quirk:`. What the official rule
//!   overlooks goes to a rule with a code of its own.
//! - [`ALL`] is sorted by code, since [`find`] searches it by halves.
//!
//! The rules that need a plan of the deployment are slower, and run apart from these, in `planned`.

#[cfg(test)]
mod dialect_tests;
pub(crate) mod planned;
mod reference;
mod rules;
mod run;
mod shared;
#[cfg(test)]
mod tests;

pub(crate) use self::reference::fenced;
pub use self::reference::reference;
pub use self::rules::ALL;
pub(crate) use self::rules::allowed_value_overridden::LINT as ALLOWED_VALUE_OVERRIDDEN;
pub use self::rules::nested_deployment_template_scoping::LINT as NESTED_TEMPLATE_SCOPING;
pub(crate) use self::rules::no_conflicting_version_constraints::LINT as CONFLICTING_VERSIONS;
pub(crate) use self::rules::no_incompatible_entrypoint_version::LINT as INCOMPATIBLE_ENTRY_VERSION;
pub(crate) use self::rules::unused_suppression::LINT as UNUSED_SUPPRESSION;
pub(crate) use self::run::error_findings;
pub use self::run::{Context, FileContext, findings, forced_findings};
use tricep_analysis::config::{Config, Level, config};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::files::File;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{DeclKind, Expr, ExprId};
use tricep_codes::{Code, Severity, Tags};

pub struct Lint {
    pub code: &'static str,
    pub default_level: Level,
    /// Whether the official compiler has it too.
    pub is_official: bool,
    /// What else is known of its diagnostics.
    pub tags: Tags,
    /// Markdown. The first paragraph is one sentence that says what is reported.
    pub documentation: &'static str,
    /// A `testing::Fixture` whose first file the lint reports, and that has no errors.
    pub bad: &'static str,
    /// The first file of `bad`, corrected. With a `fix`, exactly what that makes of it.
    pub good: &'static str,
    /// The name of each, and Markdown that says what it does and gives its default.
    pub options: &'static [(&'static str, &'static str)],
    pub check: Check,
    /// The finding's place must tell it all that it needs.
    pub fix: Option<Fixer>,
    /// A second choice, offered after `fix`.
    pub other_fix: Option<Fixer>,
}

pub type Fixer = for<'db> fn(&'db dyn Db, &Finding<'db>) -> Option<Fix>;

#[derive(Clone, Copy)]
pub enum Check {
    /// Called with each expression of these forms. Memoised for each declaration.
    Expr(&'static [Form], fn(&mut Context<'_>, ExprId)),
    /// Called with each declaration of these kinds, and memoised likewise.
    Declaration(&'static [DeclKind], fn(&mut Context<'_>)),
    /// Called after every edit, so it must be very cheap.
    File(fn(&mut FileContext<'_>)),
    /// Other code reports it, at any severity: `diagnostics` applies the configured level.
    Elsewhere,
}

/// The variants of `Expr` that a lint can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Str,
    Interpolation,
    Object,
    Member,
    Index,
    Call,
    Ternary,
}

pub fn find(code: &str) -> Option<&'static Lint> {
    ALL.binary_search_by_key(&code, |lint| lint.code)
        .ok()
        .map(|position| ALL[position])
}

/// The fix of a lint's finding, if it has one there.
pub fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    find(&finding.code)?
        .fix
        .filter(|_| !finding.place.decl.header(db).is_broken)?(db, finding)
}

pub(crate) fn other_fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    find(&finding.code)?
        .other_fix
        .filter(|_| !finding.place.decl.header(db).is_broken)?(db, finding)
}

impl Lint {
    /// What most lints have in common, for `..Lint::WARNING`.
    pub const WARNING: Lint = Lint {
        code: "",
        default_level: Some(Severity::Warning),
        is_official: true,
        tags: Tags::ALWAYS_DETECTED,
        documentation: "",
        bad: "",
        good: "",
        options: &[],
        check: Check::Elsewhere,
        fix: None,
        other_fix: None,
    };
    pub const ERROR: Lint = Lint {
        default_level: Some(Severity::Error),
        ..Lint::WARNING
    };
    pub(crate) const OFF: Lint = Lint {
        default_level: None,
        ..Lint::WARNING
    };

    pub(crate) const fn as_code(&self) -> Code {
        let level = match self.default_level {
            Some(level) => level,
            None => Severity::Warning,
        };
        let tags = if self.is_official {
            self.tags.union(Tags::OFFICIAL)
        } else {
            self.tags
        };
        Code::of_rule(self.code, level, tags)
    }

    pub fn level(&self, config: &Config) -> Level {
        config
            .rule_level(self.code)
            .unwrap_or(self.default_level)
            .filter(|_| config.linter_enabled)
    }

    pub fn option<'db>(
        &self,
        db: &'db dyn Db,
        file: File,
        name: &str,
    ) -> Option<&'db serde_json::Value> {
        config(db, file).rule_option(self.code, name)
    }
}

impl Form {
    const COUNT: usize = Form::Ternary as usize + 1;

    fn of(expr: &Expr) -> Option<Form> {
        Some(match expr {
            Expr::Str(_) => Form::Str,
            Expr::Interpolation { .. } => Form::Interpolation,
            Expr::Object(_) => Form::Object,
            Expr::Member { .. } => Form::Member,
            Expr::Index { .. } => Form::Index,
            Expr::Call(_) => Form::Call,
            Expr::Ternary { .. } => Form::Ternary,
            _ => return None,
        })
    }
}
