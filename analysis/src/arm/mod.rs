//! The back end: ARM templates and parameter files, as Azure Resource Manager (ARM) takes them.
//!
//! An ARM template is JSON in which a string in brackets, such as `"[parameters('name')]"`, is an
//! expression that Azure evaluates during the deployment. This module builds templates from Bicep,
//! reads them back from JSON, and evaluates them without Azure.
//!
//! There are three types to know:
//!
//! - An [`Expression`] is a tree for any content of a template, be it written as JSON or in
//!   brackets.
//! - A [`Template`] is the intermediate representation (IR): sections and resources, as plain data
//!   around expressions.
//! - A [`JsonText`] is finished output. It shares the text of the modules that it embeds.
//!
//! A `.bicep` file travels through [`template_text`]: `lower` turns its declarations into a
//! `Template`, `Template::into_expression` lays that out as one tree, and `write` prints it. For
//! each module, lowering calls `template_text` again, which is memoised. A `.bicepparam` file is
//! lowered too, but is then evaluated, since its JSON holds values: see [`parameter_file()`]. A
//! plan starts from [`source_template`], which gives the IR of a Bicep or a JSON file, and runs it
//! in [`eval`].
//!
//! What must stay true:
//!
//! - Nothing here asks whether a file has errors, because diagnostics call this module to find
//!   [`BuildError`]s. The compiler's `build` module checks first, and is the way to get output for
//!   users.
//! - Output follows the official compiler's, down to order and generated names, unless
//!   `docs/differences.md` says otherwise. Code that exists only for that is marked
//!   `// Official quirk:`.
//! - Any input ends in output or an error within the bounds of `crate::limits`.
//!
//! Lowering could print JSON directly. It builds an IR because `@onlyIfModified` rewrites finished
//! resources, and so that a plan evaluates the same expressions that a build writes.

mod assignments;
pub mod eval;
mod expression;
mod forwarding;
mod incomplete;
mod ir;
mod json_text;
mod lower;
mod override_allowed;
mod param_file_host;
mod parameter_file;
mod parameter_values;
mod read;
mod read_template;
mod source;
#[cfg(test)]
mod tests;
pub(crate) mod value_sources;
mod write;

use std::sync::Arc;

use serde::de::IgnoredAny;
use tricep_codes as codes;

pub use self::assignments::{Environment, assignment_findings};
pub use self::expression::{Expression, Loop, Object, call, object};
pub use self::incomplete::incomplete_values;
pub use self::ir::{
    CopyLoop, DEPLOYMENT_API_VERSION, Function, LanguageVersion, Module, Resource, Template,
};
pub use self::json_text::JsonText;
use self::lower::lower;
pub use self::lower::{
    ModuleObstacle, build_errors, deployed_types, lower_test_arguments, module_obstacles,
    resource_obstacle,
};
pub use self::override_allowed::{overrides_allowed, with_allowed_overridden};
pub use self::parameter_file::{PARAMETERS_SCHEMA, parameter_file};
pub use self::parameter_values::{EXTERNAL_INPUTS_VARIABLE, parameter_values};
pub(crate) use self::read::read_loop;
pub use self::read::{parse_expression, read_template_value};
pub use self::read_template::{InlineTemplate, has_inner_scope, read_template};
pub use self::source::{SourceRef, TemplateError, is_read_function, source_template};
pub use self::write::{WriteError, write};
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::finding::Finding;
use crate::hir::{Anchor, Decl, DeclKind, ExprId, declarations};
use crate::limits;
pub use crate::template::DEPLOYMENT_TYPE;
use crate::template::from_arm_json;

/// Why a file without errors has no output. It may lie in a module.
pub type BuildError<'db> = Box<Finding<'db>>;

/// The JSON of the template of a `.bicep` file, or of an ARM template made strict. All its callers
/// share it.
#[salsa::tracked]
pub fn template_text<'db>(db: &'db dyn Db, file: File) -> Result<Arc<JsonText>, BuildError<'db>> {
    let _span = tracing::debug_span!("build", file = ?file.path(db)).entered();
    if file.kind(db) == FileKind::Json {
        return Ok(Arc::new(strict_json(file.text(db)).into()));
    }
    write(&lower(db, file)?.into_expression())
        .map(Arc::new)
        .map_err(|reason| unwritable(db, file, reason))
}

/// What `expr` becomes in the template of a `.bicep` file, as it would stand between brackets.
pub fn expression_text<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> Option<String> {
    use std::fmt::Write;

    let mut lowering = lower::Lowering::new(db, decl.file(db));
    let (expression, mut text) = (
        lowering.expression(&lower::DeclContext::of(db, decl), expr),
        String::new(),
    );
    write!(text, "{}", lowering.finish(expression).ok()?)
        .ok()
        .map(|()| text)
}

fn strict_json(text: &str) -> String {
    match serde_json::from_str::<IgnoredAny>(text) {
        // A carriage return can only stand between tokens.
        Ok(_) if text.contains('\r') => text.trim().replace("\r\n", "\n"),
        Ok(_) => text.trim().to_owned(),
        Err(_) => format!(
            "{:#}",
            from_arm_json::<serde_json::Value>(text).unwrap_or_default()
        ),
    }
}

fn unwritable<'db>(db: &'db dyn Db, file: File, reason: WriteError) -> BuildError<'db> {
    let all = declarations(db, file);
    let place = all
        .iter()
        .rfind(|decl| decl.kind(db) == DeclKind::Module)
        .unwrap_or(&all[0])
        .at(Anchor::Name);
    Box::new(match reason {
        WriteError::TooLarge => {
            let limit = limits::TEMPLATE_BYTES >> 20;
            let message = format!(
                "The output is over {limit} MiB. Each module call holds a copy of its whole template."
            );
            Finding::new(codes::LIMIT_EXCEEDED, place, message)
        }
        WriteError::MisplacedLoop => Finding::new(
            codes::NO_TEMPLATE_FORM,
            place,
            "A template cannot express a `for` inside an expression. Use `map`.",
        ),
    })
}
