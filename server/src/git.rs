//! Earlier versions of files. The library runs none of a repository's hooks, filters or helpers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use git2::{ErrorCode, Repository, Tree};
use tricep_analysis::files::Content;

/// `None` if the revision has no such file.
pub(crate) fn content_at(path: &Path, revision: &str) -> Result<Option<Content>> {
    // The file need not be on the disk, if its text came from standard input.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (repository, root) = repository_of(&path)?;
    let tree = tree_at(&repository, revision)?;
    match tree.get_path(path.strip_prefix(root)?) {
        Ok(entry) => Ok(repository
            .find_blob(entry.id())
            .ok()
            .map(|blob| blob.content().to_vec().into())),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(plain(error)),
    }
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
