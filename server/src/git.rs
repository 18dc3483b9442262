//! Earlier versions of files. The library runs none of a repository's hooks, filters or helpers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use git2::{AttrCheckFlags, AttrValue, Blob, ErrorCode, Repository, Tree};
use tricep_analysis::db::System;
use tricep_analysis::files::Content;

use crate::disk::Disk;

/// `None` if the revision has no such file.
pub(crate) fn content_at(path: &Path, revision: &str) -> Result<Option<Content>> {
    // The file need not be on the disk, if its text came from standard input.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (repository, root) = repository_of(&path)?;
    let tree = tree_at(&repository, revision)?;
    let relative = path.strip_prefix(root)?;
    match tree.get_path(relative) {
        Ok(entry) => Ok(repository
            .find_blob(entry.id())
            .ok()
            .map(|blob| checked_out(&repository, relative, &blob).into())),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(plain(error)),
    }
}

/// With the line endings that it would have in the work tree, since multi-line strings and loaded files keep theirs.
///
/// Where git converts them, a file may have either kind and still count as unchanged. So today's file decides.
pub(crate) fn checked_out(repository: &Repository, relative: &Path, blob: &Blob<'_>) -> Vec<u8> {
    let attribute = |name| {
        let value = repository.get_attr(relative, name, AttrCheckFlags::default());
        AttrValue::from_string(value.ok().flatten())
    };
    let config = repository.config().ok();
    let converts_all = config.is_some_and(|config| {
        let setting = "core.autocrlf";
        config.get_bool(setting).unwrap_or(false)
            || config.get_string(setting).is_ok_and(|it| it == "input")
    });
    let is_converted = match attribute("text") {
        AttrValue::False => false,
        AttrValue::Unspecified => converts_all || attribute("eol") != AttrValue::Unspecified,
        _ => true,
    };
    let stored = blob.content();
    if !is_converted || blob.is_binary() || stored.contains(&b'\r') {
        return stored.to_vec();
    }
    let today = repository
        .workdir()
        .and_then(|root| Disk.read(&root.join(relative)).ok());
    let Some(today) = today.filter(|it| it.contains(&b'\r')) else {
        return stored.to_vec();
    };
    // It may mix both kinds.
    if today.iter().filter(|&&byte| byte != b'\r').eq(stored) {
        return today;
    }
    let lines: Vec<&[u8]> = stored.split(|&byte| byte == b'\n').collect();
    lines.join(b"\r\n".as_slice())
}

/// The repository around an absolute `path`, and the folder above `path` that is its work tree.
pub(crate) fn repository_of(path: &Path) -> Result<(Repository, PathBuf)> {
    let folder = path.ancestors().find(|it| it.is_dir()).unwrap_or(path);
    let repository = Repository::discover(folder).map_err(plain)?;
    let work_tree = repository.workdir();
    let work_tree = work_tree.context("the repository has no work tree")?;
    let is_root = |it: &&Path| same_file::is_same_file(it, work_tree).unwrap_or(false);
    let root = path.ancestors().find(is_root).with_context(|| {
        format!(
            "a symbolic link leads into the repository; use the path from {}",
            work_tree.display()
        )
    })?;
    Ok((repository, root.to_owned()))
}

pub(crate) fn tree_at<'r>(repository: &'r Repository, revision: &str) -> Result<Tree<'r>> {
    let tree = repository.revparse_single(revision);
    tree.and_then(|it| it.peel_to_tree()).map_err(|error| {
        if repository.is_shallow() {
            anyhow!(
                "{}; this is a shallow clone, so fetch that revision first",
                error.message()
            )
        } else {
            plain(error)
        }
    })
}

/// Without the library's numeric classes.
pub(crate) fn plain(error: git2::Error) -> anyhow::Error {
    anyhow!("{}", error.message())
}
