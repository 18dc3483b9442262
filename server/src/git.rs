//! Earlier versions of files. The library runs none of a repository's hooks, filters or helpers.

use std::path::Path;

use anyhow::{Context, Result};
use git2::{ErrorCode, Repository};
use tricep_analysis::files::Content;

/// `None` if the revision has no such file.
pub(crate) fn content_at(path: &Path, revision: &str) -> Result<Option<Content>> {
    let path = path.canonicalize()?;
    let repository = Repository::discover(path.parent().unwrap_or(&path)).map_err(plain)?;
    let root = repository
        .workdir()
        .context("the repository has no work tree")?
        .canonicalize()?;
    let tree = repository
        .revparse_single(revision)
        .and_then(|it| it.peel_to_tree())
        .map_err(plain)?;
    match tree.get_path(path.strip_prefix(root)?) {
        Ok(entry) => Ok(repository
            .find_blob(entry.id())
            .ok()
            .map(|blob| blob.content().to_vec().into())),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(plain(error)),
    }
}

/// Without the library's numeric classes.
fn plain(error: git2::Error) -> anyhow::Error {
    anyhow::anyhow!("{}", error.message())
}
