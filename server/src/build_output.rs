//! Decides whether a build may write over the file that is at its output path.
//!
//! `main.bicep` and `main.bicepparam` both build to `main.json`, and a hand-written template or parameter file often
//! has that name too. So the command line and the editor both ask [`ensure_replaceable`] before they write.
//!
//! A built template is known by its `_generator`, whichever compiler wrote it. A built parameter file has no such mark,
//! its schema has no room for one, and a person may well choose the same layout. So [`remember_built`] keeps a checksum
//! of it in the data folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;
use tricep_analysis::catalog::data_folder;
use tricep_analysis::db::{Db, System};
use tricep_analysis::files::{File, FileKind, is_source};
use tricep_analysis::template::from_arm_json;
use tricep_compiler::inputs::inputs;

use crate::disk::Disk;
use crate::write;

/// Whether the user has asked for just this file to be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// The user named the file or passed `--force`, which is consent to replace a hand-written one of the same kind.
    Named,
    Default,
}

/// What is at the output path now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Existing {
    /// Nothing, or nothing worth keeping.
    Nothing,
    Template {
        is_built: bool,
    },
    Parameters,
    OtherJson,
    NotJson,
}

/// Fails, with the reason, if writing `output`, which was built from `source`, to `path` would lose something.
pub(crate) fn ensure_replaceable(
    db: &dyn Db,
    source: File,
    output: &str,
    path: &Path,
    target: Target,
) -> Result<()> {
    // A device or a pipe holds nothing to lose.
    if !path.is_file() {
        return Ok(());
    }
    if is_input(db, source, path) {
        bail!("it is an input of this build");
    }
    if is_source(path) {
        bail!("it is a Bicep source file");
    }
    let text = match read_text(path) {
        Ok(text) => text,
        Err(error) => bail!("it cannot be read ({error})"),
    };
    // Comments fail to parse, and would be lost.
    let value = |json: &str| serde_json::from_str::<Value>(json).ok();
    if text.lines().eq(output.lines()) || value(&text).is_some_and(|it| Some(it) == value(output)) {
        return Ok(());
    }

    let is_building_template = source.kind(db) != FileKind::Parameters;
    let is_built = match classify(&text) {
        Existing::Nothing => return Ok(()),
        // Such as the error message of a failed run whose output was redirected.
        Existing::NotJson if has_json_extension(path) => return Ok(()),
        Existing::NotJson | Existing::OtherJson => {
            bail!("it is neither a template nor a parameter file")
        }
        Existing::Template { .. } if !is_building_template => bail!("it is a template"),
        Existing::Parameters if is_building_template => bail!("it is a parameter file"),
        Existing::Parameters => is_remembered(path, &text),
        Existing::Template { is_built } => is_built,
    };
    if !is_built && target != Target::Named {
        bail!("it may be written by hand");
    }
    Ok(())
}

/// Records that the parameter file `text` was built to `path`, so that the next build may replace the file.
pub(crate) fn remember_built(path: &Path, text: &str) {
    let Some(record) = record_path(path) else {
        return;
    };
    // Without the record the next build is refused, which loses nothing.
    _ = std::fs::create_dir_all(record.with_file_name(""));
    _ = write::atomically(&record, digest_of_lines(text).as_bytes());
}

fn is_remembered(path: &Path, text: &str) -> bool {
    let recorded = record_path(path).and_then(|record| Disk.read(&record).ok());
    recorded.is_some_and(|recorded| recorded == digest_of_lines(text).as_bytes())
}

fn record_path(output: &Path) -> Option<PathBuf> {
    let output = Disk.real_path(output)?;
    Some(data_folder(&Disk)?.join("built").join(digest(output)))
}

/// The same whatever git does to the line endings.
fn digest_of_lines(text: &str) -> String {
    digest(text.lines().collect::<Vec<&str>>())
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Whether the build of `source` reads `path` under any name, as when `main.bicep` loads `main.json`.
fn is_input(db: &dyn Db, source: File, path: &Path) -> bool {
    let is_at_path = |input: &File| same_file::is_same_file(input.path(db), path).unwrap_or(false);
    inputs(db, source).iter().any(is_at_path)
}

/// From the disk, since the database may hold an older version or an editor's buffer.
fn read_text(path: &Path) -> std::io::Result<String> {
    let bytes = Disk.read(path)?;
    // A byte order mark wins, as in the UTF-16 that a redirection writes in Windows PowerShell.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

fn has_json_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn classify(text: &str) -> Existing {
    let text = text.trim();
    if text.is_empty() || text == "{}" {
        return Existing::Nothing;
    }
    // Decided from the text, so that an output that is cut short or has a merge conflict can be built again.
    if starts_like_built_template(text) {
        return Existing::Template { is_built: true };
    }
    if !text.starts_with(['{', '[', '"', '/', '<', '#']) {
        return Existing::NotJson;
    }
    let Ok(root) = from_arm_json::<Value>(text) else {
        return if text.contains("deploymentParameters.json") {
            Existing::Parameters
        } else {
            Existing::OtherJson
        };
    };
    let schema = root["$schema"].as_str().unwrap_or_default().to_lowercase();
    if root.get("resources").is_some() || schema.contains("deploymenttemplate.json") {
        let is_built = is_compiler(&root["metadata"]["_generator"]);
        return Existing::Template { is_built };
    }
    if root["parameters"].is_object() {
        return Existing::Parameters;
    }
    Existing::OtherJson
}

/// A hand-written template may hold a built one, but only inside one of its other sections.
fn starts_like_built_template(text: &str) -> bool {
    let Some((head, rest)) = text.split_once("\"_generator\"") else {
        return false;
    };
    let has_section = ["\"resources\"", "\"variables\"", "\"parameters\""]
        .iter()
        .any(|section| head.contains(section));
    let after_colon = rest.trim_start().trim_start_matches(':');
    let mut values = serde_json::Deserializer::from_str(after_colon).into_iter::<Value>();
    // A conflict is likeliest in the generator itself, which holds the version and a hash.
    let generator = values.next().and_then(Result::ok);
    head.contains("Template.json") && !has_section && generator.is_none_or(|it| is_compiler(&it))
}

/// Other tools write a `_generator` too, into templates that people go on to edit.
fn is_compiler(generator: &Value) -> bool {
    matches!(generator["name"].as_str(), Some("bicep" | "tricep"))
}
