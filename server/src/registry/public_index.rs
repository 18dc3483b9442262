//! Keeps a copy of the index of public modules, which completion reads.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use tricep_analysis::db::System;
use tricep_analysis::limits::FILE_BYTES;
use tricep_analysis::resolve::artifact::{parse_public_index, public_index_path};

use super::{Policy, http};
use crate::disk::Disk;
use crate::write;

const URL: &str = "https://live-data.bicep.azure.com/module-index";
const FRESH_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// Downloads the index unless the copy is fresh, and returns the file if it was written. A bad answer changes nothing.
pub(crate) fn refresh(policy: &Policy) -> Result<Option<PathBuf>> {
    let Some(path) = public_index_path(&Disk) else {
        return Ok(None);
    };
    let age = path
        .metadata()
        .ok()
        .and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
    if age.is_some_and(|age| age < FRESH_FOR) {
        return Ok(None);
    }
    let url = Disk
        .variable("TRICEP_MODULE_INDEX")
        .unwrap_or_else(|| URL.to_owned());
    let bytes = http::download(policy, &url, FILE_BYTES, &|_, _| {})?;
    let text = str::from_utf8(&bytes)
        .unwrap_or_default()
        .trim_start_matches('\u{feff}');
    parse_public_index(text).context("the answer is not an index of modules")?;
    write::creating_folders(&path, &bytes)?;
    Ok(Some(path))
}
