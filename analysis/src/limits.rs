//! Bounds that keep any input quick and small. Each lies well above real use. `docs/limits.md` lists them, with
//! those of the parser.

/// The size of any file that is read.
pub const FILE_BYTES: u64 = 32 << 20;
/// How many files may lie on one chain of modules and imports.
pub const MODULE_DEPTH: usize = 200;
/// How many declarations may lie on one chain of references, which goes on through imports.
pub(crate) const REFERENCE_DEPTH: usize = 2000;
/// The size of a value that is computed at compile time, in bytes of text plus items.
pub(crate) const VALUE_SIZE: usize = 4 << 20;
/// What each item counts as, besides its text.
pub(crate) const ITEM_SIZE: usize = 8;
/// How deeply such a value may be nested.
pub const VALUE_DEPTH: usize = 512;
/// How many files may lie on one chain of `extends` in `bicepconfig.json`, as in the official compiler.
pub(crate) const CONFIG_DEPTH: usize = 64;
/// The text of a template with all its modules. Azure takes 4 MB, but does not count white space.
pub(crate) const TEMPLATE_BYTES: usize = 64 << 20;
/// What one file's own expressions may grow to once variables and the names of resources are inlined.
pub(crate) const INLINED_BYTES: usize = 16 << 20;
/// How deeply a template's expression may nest, through inlined variables or, when evaluated, through calls.
pub(crate) const EXPRESSION_DEPTH: usize = 1000;
/// The sizes of all the values that one evaluation computes on its way, added up.
pub(crate) const EVALUATION_WORK: usize = 128 << 20;
/// The work of all the evaluations in one parameter file.
pub(crate) const FILE_EVALUATION_WORK: usize = 4 * EVALUATION_WORK;
/// The work of one plan, with all its modules.
pub const PLAN_WORK: usize = 2 * EVALUATION_WORK;
/// The memory of all the values that a parameter file's declarations have.
pub(crate) const FILE_VALUES: usize = 256 << 20;
/// What each step counts as, besides the size of its result.
pub(crate) const EVALUATION_STEP: usize = 32;
/// The size of a computed value that the checker keeps as a literal type. A larger one is just a string or an array.
pub(crate) const FOLDED_SIZE: usize = 256 << 10;
/// How many items of an array with spreads the checker tells apart by position.
pub(crate) const SPREAD_ITEMS: usize = 4096;
/// The work of checking one declaration. See `budget`.
pub(crate) const DECLARATION_STEPS: usize = 8 << 20;
/// The work of checking all the declarations of a file.
pub const FILE_STEPS: usize = 32 << 20;
/// How many findings the checker reports in one declaration.
pub const DECLARATION_FINDINGS: usize = 500;
/// How many diagnostics of one file are shown.
pub const FILE_DIAGNOSTICS: usize = 5000;
/// Among more names than this, none is suggested for a misspelt one. Azure's resource types must stay below it.
pub(crate) const SPELLING_CANDIDATES: usize = 5000;
/// How many values an ARM template may hold. Each takes far more memory than text.
pub(crate) const JSON_VALUES: usize = 2_000_000;
/// How many definitions of an ARM template may lie on one chain of `$ref`.
pub(crate) const JSON_REFERENCE_DEPTH: usize = 200;
/// The size of a `bicepconfig.json`.
pub(crate) const CONFIG_BYTES: usize = 1 << 20;
/// How many properties a schema or a README lists before it opens no more objects.
pub const LISTED_FIELDS: usize = 5000;
/// The levels of an outline. Each is two levels of JSON, of which some editors read no more than 128.
pub const ANSWER_DEPTH: usize = 50;
