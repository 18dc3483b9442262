//! The decompiler: from ARM templates to the Bicep that a person would have written, with proof that it deploys the same.
//!
//! A template travels through five steps:
//!
//! 1. `read` parses the JSON with its lines and comments, puts linked files in place of their links, and gives every
//!    nested template the inner scope.
//! 2. `identity` works out which resource each id, name and entry of `dependsOn` means, and what waits for what.
//! 3. `write` makes the text. It uses a symbol only where that gives the same value for any parameters.
//! 4. `repair` runs the checker on the text, and loosens the types that it objects to. A resource that still has an
//!    error is written again in a plainer form.
//! 5. `verify` plans both and compares the plans. If they differ, all is done again with fewer liberties, and what
//!    still differs is reported.
//!
//! `files` runs steps 2 to 4 for each nested template and then for its caller. All of it happens in a fork of the
//! database, so nothing is written until the caller has the whole result.
//!
//! The planner's reader of templates is not used for step 1, since it keeps neither lines nor comments. That also keeps
//! the proof independent: the two sides share only the parser of expressions.

mod files;
mod identity;
mod names;
mod parameters;
mod paste;
mod read;
mod repair;
mod verify;
mod write;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;

use tricep_analysis::db::Db;

use self::files::{Converter, Style};
pub use self::parameters::decompile_parameters;
pub use self::paste::{PasteKind, Pasted, paste};
use self::read::Json;
use self::verify::{Original, Proof};

/// For a smaller template, a second thread costs more than it saves.
const MIN_PARALLEL_BYTES: usize = 16 << 10;
/// Enough for the most deeply nested input.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct Decompiled {
    /// The main file, and then its modules.
    pub files: Vec<Output>,
    /// Everything in which the result is not the template.
    pub warnings: Vec<Problem>,
    /// The plans contradict each other, although the template's has no failure and no other warning gives a reason.
    /// That is a fault of the decompiler, which the fuzzer looks for.
    pub has_unexplained_difference: bool,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub path: PathBuf,
    pub text: String,
}

/// Something to say about a line of a JSON file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub path: PathBuf,
    /// Counted from 1.
    pub line: u32,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

/// The Bicep for the template `text`, whose main file is to lie at `output`. `source` names the JSON in messages, and
/// is where its links start from. Not for use in a query.
pub fn decompile(
    db: &dyn Db,
    source: &Path,
    text: &str,
    output: &Path,
) -> Result<Decompiled, Problem> {
    let _span = tracing::info_span!("decompile", file = ?source).entered();
    let mut json = Json::parse(source, text)?;
    if !is_template(&json) {
        let is_parameter_file = json
            .text("$schema")
            .is_some_and(|it| it.contains("Parameters.json"));
        return Err(json.line.problem(match is_parameter_file {
            true => "This is a parameter file, and not a template. Use `decompile-params`.",
            false => "This is not a deployment template, since it lacks the `$schema` of one.",
        }));
    }
    read::links::inline_links(db, &mut json)?;
    let is_large = text.len() >= MIN_PARALLEL_BYTES;
    let original = OnceLock::new();
    let plan_original = || original.get_or_init(|| Original::of(&json));
    let attempt = |style| {
        let mut converter = Converter::new(db, style, source, output);
        let (_, main) = join(is_large, plan_original, || converter.convert_main(&json));
        let main = main?;
        let (drafts, warnings) = converter.results(main);
        let (db, result) = (&converter.db, &converter.files[main]);
        let (files, proof) = join(
            is_large,
            || drafts.formatted(),
            || verify::prove(db, &json, plan_original(), result, &warnings),
        );
        Ok::<_, Problem>(((files, warnings), proof?))
    };
    let mut best = attempt(Style::Idiomatic);
    let flaws = |it: &Result<(_, Proof), Problem>| {
        it.as_ref().map_or(usize::MAX, |it| it.1.differences.len())
    };
    if flaws(&best) > 0 {
        let literal = attempt(Style::Literal);
        if flaws(&literal) < flaws(&best) {
            tracing::debug!(first = ?best.as_ref().map(|it| &it.1), "kept the literal form");
            best = literal;
        }
    }
    let ((files, mut warnings), proof) = best?;
    let has_unexplained_difference = proof.is_refuted && warnings.is_empty();
    warnings.extend(proof.differences);
    warnings.sort();
    warnings.dedup();
    Ok(Decompiled {
        files,
        warnings,
        has_unexplained_difference,
    })
}

/// The results of both. `aside` runs on another thread if that is wanted and one can be had.
fn join<A: Send, B>(
    is_parallel: bool,
    aside: impl Fn() -> A + Sync,
    here: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let thread = is_parallel.then(|| builder.spawn_scoped(scope, &aside).ok());
        let own = here();
        match thread.flatten().map(|it| it.join()) {
            Some(Ok(other)) => (other, own),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => (aside(), own),
        }
    })
}

fn is_template(json: &Json) -> bool {
    let schema = json.text("$schema").unwrap_or_default();
    schema
        .to_ascii_lowercase()
        .contains("deploymenttemplate.json")
}
