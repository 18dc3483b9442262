//! Changes one setting in the text of a `bicepconfig.json`, and keeps its comments and layout.

use jsonc_parser::cst::CstRootNode;

use super::Level;
use super::chain::SYNTAX;
use super::settings::{is_compiler_code, level_name};

/// `text`, which may be empty, with the level of a rule or a compiler warning set.
/// `None` if it is broken, so that the edit would overwrite something.
pub fn with_level(text: &str, code: &str, level: Level) -> Option<String> {
    let name = level_name(level);
    let root =
        CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &SYNTAX).ok()?;
    let (path, key): (&[&str], &str) = match is_compiler_code(code) {
        true => (&["tricep", "diagnostics"], code),
        false => (&["analyzers", "core", "rules", code], "level"),
    };
    let object = path
        .iter()
        .try_fold(root.object_value_or_create()?, |object, key| {
            object.object_value_or_create(key)
        })?;
    match object.get(key) {
        Some(entry) => entry.set_value(name.into()),
        None => _ = object.append(key, name.into()),
    }
    Some(root.to_string())
}
