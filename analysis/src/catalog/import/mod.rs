//! Turns published resource types into a catalog file: bytes in, bytes out. Errors are sentences for the user.

mod assembly;
mod convert;
mod source;
mod writer;

use std::io::{Cursor, Read};

use flate2::read::{DeflateDecoder, GzDecoder};
use rustc_hash::FxHashMap;

const AZURE_ASSEMBLY: &str = "Azure.Bicep.Types.Az.dll";
const KUBERNETES_ASSEMBLY: &str = "Azure.Bicep.Types.K8s.dll";
/// The most that an assembly, or one JSON file in it, may unpack to.
const FILE_BYTES: u64 = 256 << 20;
/// The most that an extension's archive may unpack to. A package also holds programs, which are skipped.
const ARCHIVE_BYTES: u64 = 1 << 30;
const EXTENSION_TYPES_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Facts only, packed as tightly as possible: the catalog inside the program.
    Embedded,
    /// With descriptions, packed quickly.
    Described,
}

/// Imports Azure's types from their assembly, or from a package or zip that holds it.
/// `progress` is told how many files are done, and of how many.
pub fn azure(
    bytes: &[u8],
    profile: Profile,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<u8>, String> {
    from_assembly(AZURE_ASSEMBLY, bytes, profile, progress)
}

/// Imports the types of the built-in `kubernetes` extension likewise, to be embedded.
pub fn kubernetes(bytes: &[u8]) -> Result<Vec<u8>, String> {
    from_assembly(
        KUBERNETES_ASSEMBLY,
        bytes,
        Profile::Embedded,
        &mut |_, _| {},
    )
}

fn from_assembly(
    name: &str,
    bytes: &[u8],
    profile: Profile,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<u8>, String> {
    let unzipped = if bytes.starts_with(b"PK") {
        Some(assembly_in_zip(name, bytes)?)
    } else {
        None
    };
    let assembly = assembly::read(unzipped.as_deref().unwrap_or(bytes))
        .ok_or_else(|| format!("expected {name}, or a zip or NuGet package that holds it"))?;
    let read = |path: &str| {
        let packed = assembly
            .resources
            .get(&format!("{path}.deflated"))
            .ok_or_else(|| missing(path))?;
        read_within(DeflateDecoder::new(*packed), FILE_BYTES, path)
    };
    convert::catalog(&read, Some(&assembly.version), profile, progress)
}

/// Imports an extension's `types.tgz`, or a package that holds one.
pub fn extension(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let mut files = files_in_archive(bytes)?;
    if let Some(inner) = files.remove("types.tgz") {
        files = files_in_archive(&inner)?;
    }
    let read = |path: &str| files.get(path).cloned().ok_or_else(|| missing(path));
    convert::catalog(&read, None, Profile::Described, &mut |_, _| {})
}

fn assembly_in_zip(name: &str, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let damaged = |error| format!("the zip is damaged: {error}");
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let is_assembly = |path: &&str| path.rsplit(['/', '\\']).next() == Some(name);
    let path = zip
        .file_names()
        .find(is_assembly)
        .ok_or_else(|| missing(name))?
        .to_owned();
    read_within(zip.by_name(&path).map_err(damaged)?, FILE_BYTES, name)
}

/// The files that can hold types, by their paths. Nothing is written to the disk.
fn files_in_archive(bytes: &[u8]) -> Result<FxHashMap<String, Vec<u8>>, String> {
    let damaged = |error| format!("expected a gzipped tar archive: {error}");
    let mut archive = tar::Archive::new(GzDecoder::new(bytes).take(ARCHIVE_BYTES));
    let mut files = FxHashMap::default();
    let mut allowance = EXTENSION_TYPES_BYTES;
    for entry in archive.entries().map_err(damaged)? {
        let entry = entry.map_err(damaged)?;
        let path = source::normal_path(&String::from_utf8_lossy(&entry.path_bytes()));
        if path.ends_with(".json") || path == "types.tgz" {
            let content = read_within(entry, allowance, &path)?;
            allowance -= content.len() as u64;
            files.insert(path, content);
        }
    }
    Ok(files)
}

fn read_within(reader: impl Read, limit: u64, name: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    reader
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("{name} is damaged: {error}"))?;
    if bytes.len() as u64 > limit {
        Err(format!("{name} is too large when unpacked"))
    } else {
        Ok(bytes)
    }
}

fn missing(path: &str) -> String {
    format!("it holds no {path}")
}
