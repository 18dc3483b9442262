//! Installs a newer catalog of Azure's resource types for the user, and sets aside one that is of no use.

use std::fs;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use tricep_analysis::catalog::import::{self, Profile};
use tricep_analysis::catalog::{self, Catalog, Unusable};
use tricep_analysis::db::System;

use crate::disk::Disk;
use crate::registry::{Policy, http};
use crate::write;

pub(crate) const DEFAULT_SOURCE: &str =
    "https://github.com/Azure/bicep/releases/latest/download/bicep-langserver.zip";
const SOURCE_BYTES: u64 = 512 << 20;

/// Imports `source`, a path or a URL, and returns a sentence that says what is now in use. The file is replaced in
/// one step, at the end. It is `outfile`, or else the user's own catalog. `progress` is told the stage, and the
/// percentage of the whole.
pub(crate) fn update(
    policy: &Policy,
    source: &str,
    outfile: Option<PathBuf>,
    progress: &dyn Fn(&'static str, u32),
) -> Result<String> {
    let path = outfile
        .or_else(|| catalog::installed_path(&Disk))
        .context("there is no home folder to keep the types in")?;
    let last = std::cell::Cell::new(None);
    let report = |stage, start: u32, done: u64, total: u64| {
        let step = (stage, start + (50 * done / total.max(1)) as u32);
        if last.replace(Some(step)) != Some(step) {
            progress(step.0, step.1);
        }
    };
    let package = if source.starts_with("https://") || source.starts_with("http://") {
        let on_chunk = |done, total: Option<u64>| {
            report("Downloading", 0, done, total.unwrap_or(SOURCE_BYTES))
        };
        http::download(policy, source, SOURCE_BYTES, &on_chunk)
            .context("cannot download the types")?
    } else {
        read(source).with_context(|| format!("cannot read {source}"))?
    };
    let mut on_file = |done, total| report("Importing", 50, done as u64, total as u64);
    let bytes = import::azure(&package, Profile::Described, &mut on_file)
        .map_err(|reason| anyhow!("cannot import the types: {reason}"))?;
    drop(package);

    let imported = Catalog::open(Box::new(std::io::Cursor::new(bytes.clone())))?;
    let (version, built_in) = (
        imported.settings().version,
        catalog::embedded().settings().version,
    );
    ensure!(
        !catalog::embedded().is_newer_than(imported),
        "those types ({version}) are older than the built-in ones ({built_in}), so nothing was changed"
    );
    write::creating_folders(&path, &bytes)?;
    Ok(format!(
        "Installed Azure's types {version}: {} resource types, with descriptions.",
        imported.type_names().len()
    ))
}

/// Renames the installed catalog if it is damaged or outdated, and returns a sentence that says so.
/// `is_sound` decides how hard to look for damage behind a good header.
pub(crate) fn set_aside_unusable(
    system: &dyn System,
    is_sound: impl FnOnce(&'static Catalog) -> bool,
) -> Option<String> {
    let path = catalog::installed_path(system)?;
    let reason = match catalog::installed(system).transpose()? {
        Err(problem @ Unusable::Unreadable(_)) => {
            return Some(format!("{} is not used: {problem}.", path.display()));
        }
        Err(problem) => problem.to_string(),
        Ok(installed)
            if catalog::embedded().is_newer_than(installed) && !installed.is_damaged() =>
        {
            "the built-in types are newer".to_owned()
        }
        Ok(installed) if installed.is_damaged() || !is_sound(installed) => {
            Unusable::Damaged.to_string()
        }
        Ok(_) => return None,
    };
    let done = if fs::rename(&path, path.with_extension("unused")).is_ok() {
        "was set aside"
    } else {
        "is of no use"
    };
    Some(format!(
        "{} {done}: {reason}. Run `tricep types update` to get a new one.",
        path.display()
    ))
}

fn read(path: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Disk.open(path.as_ref())?
        .take(SOURCE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= SOURCE_BYTES,
        "it is larger than the limit of {} MiB",
        SOURCE_BYTES >> 20
    );
    Ok(bytes)
}
