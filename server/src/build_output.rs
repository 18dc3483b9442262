//! Decides whether a build may write over the file that is at its output path.
//!
//! `main.bicep` and `main.bicepparam` both build to `main.json`, and a hand-written template or parameter file often
//! has that name too. So the command line and the editor both ask [`ensure_replaceable`] before they write.
//!
//! A built template is known by its `_generator`, whichever compiler wrote it. A built parameter file has no such mark,
//! and its schema has no room for one. How much evidence is needed for it depends on the [`Target`].

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use tricep_analysis::arm::PARAMETERS_SCHEMA;
use tricep_analysis::catalog::data_folder;
use tricep_analysis::db::{Db, System};
use tricep_analysis::files::{File, FileKind, is_source};
use tricep_analysis::template::from_arm_json;
use tricep_compiler::inputs::inputs;

use crate::disk::Disk;
use crate::write;

/// How the output path was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// The user named the file, which is consent to replace a hand-written one of the same kind.
    Named,
    /// `NAME.json`. A parameter file there counts as built if it is laid out exactly as the compilers lay it out.
    Default,
    /// `NAME.parameters.json`, which is also what `generate-params` writes, in the same layout, for the user to fill
    /// in. A file there counts as built only if [`remember_built`] saw it.
    EditorParameters,
}

/// What is at the output path now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Existing {
    /// Nothing, or nothing worth keeping.
    Nothing,
    Template {
        is_built: bool,
    },
    Parameters {
        is_built: bool,
    },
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
    if text.lines().eq(output.lines()) {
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
        Existing::Parameters { .. } if is_building_template => bail!("it is a parameter file"),
        Existing::Parameters { .. } if target == Target::EditorParameters => {
            is_remembered(path, &text)
        }
        Existing::Template { is_built } | Existing::Parameters { is_built } => is_built,
    };
    if !is_built && target != Target::Named {
        bail!("it seems to be written by hand");
    }
    Ok(())
}

/// Records that the editor built `text` to `path`, so that its next build may replace the file.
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
    if !text.starts_with(['{', '[', '/', '<', '#']) {
        return Existing::NotJson;
    }
    let Ok(root) = from_arm_json::<Value>(text) else {
        return if text.contains("deploymentParameters.json") {
            Existing::Parameters { is_built: false }
        } else {
            Existing::OtherJson
        };
    };
    let schema = root["$schema"].as_str().unwrap_or_default().to_lowercase();
    if root.get("resources").is_some() || schema.contains("deploymenttemplate.json") {
        let is_built = root["metadata"]["_generator"].is_object();
        return Existing::Template { is_built };
    }
    if root["parameters"].is_object() {
        let is_built = is_laid_out_as_built(&root, text);
        return Existing::Parameters { is_built };
    }
    Existing::OtherJson
}

/// A hand-written template may hold a built one, but only inside one of its other sections.
fn starts_like_built_template(text: &str) -> bool {
    let Some((head, _)) = text.split_once("\"_generator\"") else {
        return false;
    };
    let has_section = ["\"resources\"", "\"variables\"", "\"parameters\""]
        .iter()
        .any(|section| head.contains(section));
    head.contains("Template.json") && !has_section
}

/// Whether `text` has the header and the indentation of a build, and no comments.
fn is_laid_out_as_built(root: &Value, text: &str) -> bool {
    let header = json!({"$schema": PARAMETERS_SCHEMA, "contentVersion": "1.0.0.0"});
    let header = format!("{header:#}");
    let starts_with_header = text
        .lines()
        .take(3)
        .map(|line| line.trim_end_matches(','))
        .eq(header
            .lines()
            .take(3)
            .map(|line| line.trim_end_matches(',')));

    // Whole lines are not compared, because the compilers escape characters differently.
    let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let rewritten = format!("{root:#}");
    let has_layout = text
        .lines()
        .map(indentation)
        .eq(rewritten.lines().map(indentation));
    starts_with_header && has_layout && serde_json::from_str::<Value>(text).is_ok()
}
