//! A module's published source: the `source.tgz` beside its template in the cache.
//!
//! `pack` makes the archive for `publish`. `entry_point` unpacks one as read-only files, so that go
//! to definition can land in Bicep and not in the JSON built from it.
//!
//! An archive comes from someone else. Only modules are unpacked, and only below the archive's own
//! folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use oci_client::client::ImageLayer;
use serde::{Deserialize, Serialize};
use tricep_analysis::catalog::data_folder;
use tricep_analysis::db::{Db, System};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::limits::FILE_BYTES;

use crate::disk::Disk;

pub(super) const ARCHIVE_NAME: &str = "source.tgz";
const METADATA_NAME: &str = "__metadata.json";
const UNPACKED_BYTES: u64 = 4 * FILE_BYTES;
const FILE_COUNT: usize = 10_000;

/// The archive of a module's files, of which the first is its entry point. Paths start at their common folder.
pub(crate) fn pack(db: &dyn Db, files: &[File]) -> Result<Vec<u8>> {
    let holds_all = |folder: &&Path| files.iter().all(|file| file.path(db).starts_with(folder));
    let root = files
        .first()
        .and_then(|first| first.path(db).ancestors().skip(1).find(holds_all));
    let root = root.context("the module's files have no common folder")?;
    let mut contents = Vec::new();
    let mut source_files = Vec::new();
    for file in files {
        let parts: Vec<_> = file
            .path(db)
            .strip_prefix(root)?
            .iter()
            .map(|part| part.to_string_lossy())
            .collect();
        let path = parts.join("/");
        let kind = if file.kind(db) == FileKind::Json {
            "armTemplate"
        } else {
            "bicep"
        };
        contents.push((format!("files/{path}"), file.text(db)));
        source_files.push(SourceFile {
            archive_path: format!("files/{path}"),
            path,
            kind: kind.to_owned(),
        });
    }
    let entry_point = source_files[0].path.clone();
    let metadata = serde_json::to_string(&Metadata {
        metadata_version: 1,
        entry_point,
        source_files,
    })?;
    contents.push((METADATA_NAME.to_owned(), &metadata));

    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, text) in contents {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, path, text.as_bytes())?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// The entry point of the source that was published with the cached `template`, unpacked as read-only files.
/// `None` if there is none, or if it is not usable.
pub(crate) fn entry_point(template: &Path) -> Option<PathBuf> {
    let archive = Disk.read(&template.with_file_name(ARCHIVE_NAME)).ok()?;
    unpack(&archive, &data_folder(&Disk)?.join("sources")).ok()
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    metadata_version: u32,
    entry_point: String,
    source_files: Vec<SourceFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SourceFile {
    path: String,
    archive_path: String,
    kind: String,
}

/// Each archive gets a folder of its own below `parent`, which appears whole.
fn unpack(archive: &[u8], parent: &Path) -> Result<PathBuf> {
    let mut contents = BTreeMap::new();
    for entry in tar::Archive::new(GzDecoder::new(archive).take(UNPACKED_BYTES))
        .entries()?
        .take(FILE_COUNT)
    {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        if entry.header().entry_type().is_file() {
            entry.read_to_end(&mut bytes)?;
            contents.insert(
                String::from_utf8_lossy(&entry.path_bytes()).into_owned(),
                bytes,
            );
        }
    }
    let metadata: Metadata =
        serde_json::from_slice(contents.get(METADATA_NAME).context("it has no metadata")?)?;
    ensure!(
        is_plain(&metadata.entry_point),
        "its entry point lies outside it"
    );

    let digest = ImageLayer::oci_v1(archive.to_vec(), None).sha256_digest();
    let folder = parent.join(&digest["sha256:".len()..][..32]);
    if !folder.is_dir() {
        fs::create_dir_all(parent)?;
        let draft = tempfile::Builder::new()
            .prefix(".tricep-")
            .tempdir_in(parent)?;
        for file in metadata
            .source_files
            .iter()
            .filter(|file| is_plain(&file.path))
        {
            if let Some(bytes) = contents.remove(&file.archive_path) {
                write_read_only(&draft.path().join(&file.path), &bytes)?;
            }
        }
        // This fails if another process was quicker, which the check below accepts.
        _ = fs::rename(draft.path(), &folder);
    }
    Some(folder.join(metadata.entry_point))
        .filter(|path| path.is_file())
        .context("it lacks its entry point")
}

/// Whether `path` stays below a folder on every system, and names a module. Other files, such as `.git/config`, could
/// steer the tools that an editor runs in that folder. The templates of other modules, under `<cache>`, are not plain.
fn is_plain(path: &str) -> bool {
    let (is_portable, path) = (!path.contains(['\\', ':', '<']), Path::new(path));
    let has_extension = |wanted: &&str| {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
    };
    is_portable
        && path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        && ["bicep", "json", "jsonc", "arm"].iter().any(has_extension)
}

fn write_read_only(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, bytes)?;
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions)
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tricep_analysis::testing::Fixture;

    use super::*;

    #[test]
    fn packed_source_unpacks_with_its_folders() {
        let fixture = Fixture::new("//- app/main.bicep\nparam a int\n//- lib/größe.json\n{}\n");
        let (archive, parent) = (
            pack(&fixture.db, &fixture.files).unwrap(),
            tempfile::tempdir().unwrap(),
        );
        let entry = unpack(&archive, parent.path()).unwrap();
        assert_eq!(fs::read_to_string(&entry).unwrap(), "param a int\n");
        assert_eq!(
            fs::read_to_string(entry.with_file_name("../lib/größe.json")).unwrap(),
            "{}\n"
        );
        assert!(fs::metadata(&entry).unwrap().permissions().readonly());
        assert_eq!(unpack(&archive, parent.path()).unwrap(), entry);
    }

    #[test]
    fn only_modules_are_unpacked_and_none_outside_the_folder() {
        let top = tempfile::tempdir().unwrap();
        let absolute = top.path().join("absolute.bicep").display().to_string();
        let paths = [
            "main.bicep",
            "../../relative.bicep",
            &absolute,
            ".git/config",
        ];
        let unpack_with = |entry_point: &str| {
            let files = [0, 1, 2, 3].map(
                |it| json!({"path": paths[it], "archivePath": it.to_string(), "kind": "bicep"}),
            );
            let metadata =
                json!({"metadataVersion": 1, "entryPoint": entry_point, "sourceFiles": files})
                    .to_string();
            let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
            for name in [METADATA_NAME, "0", "1", "2", "3"] {
                let mut header = tar::Header::new_gnu();
                header.set_size(metadata.len() as u64);
                archive
                    .append_data(&mut header, name, metadata.as_bytes())
                    .unwrap();
            }
            unpack(
                &archive.into_inner().unwrap().finish().unwrap(),
                &top.path().join("sources"),
            )
        };
        assert!(
            !unpack_with(paths[0])
                .unwrap()
                .with_file_name(".git")
                .exists()
        );
        assert!(unpack_with(paths[1]).is_err() && unpack_with(paths[2]).is_err());
        assert_eq!(fs::read_dir(top.path()).unwrap().count(), 1);
    }
}
