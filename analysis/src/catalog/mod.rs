//! Resource types: Azure's, embedded or updated by the user, and those of extensions.
//!
//! Azure publishes its types as hundreds of megabytes of JSON, of which one file needs a few
//! kilobytes. `import` turns that JSON into one compressed catalog file, in which equal types are
//! stored once. A [`Catalog`] reads only the file's directory when it is opened, and decodes a
//! block when a type in it is first asked for. That is why the program starts in milliseconds.
//! `format` describes the file, and `responses` adds what a GET is known to leave out.
//!
//! A [`ResourceType`] is one type at one API version. Its body is a [`CatalogType`], a small handle
//! whose [`Shape`] refers to further handles, so recursive types need no special treatment.
//!
//! Catalogs never change, so they live outside salsa. Each distinct one is loaded once and never
//! freed, which lets the handles be `Copy` and `'static`.

mod decoder;
mod format;
pub mod import;
mod reader;
pub mod responses;
mod shape;
#[cfg(test)]
mod tests;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Cursor, ErrorKind};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

pub use self::reader::{Catalog, CatalogSettings, Unusable};
pub use self::shape::{
    CatalogType, Function, Property, PropertyFlags, ResourceType, Scopes, Shape,
};
use crate::db::{Db, Settings, System};
use crate::files::File;

const FILE_NAME: &str = "azure.catalog";

/// Azure's resource types, from the [`newest`] catalog.
pub fn azure(db: &dyn Db) -> &'static Catalog {
    azure_under(db, Settings::get(db))
}

/// The types of an extension, from its `types.tgz` or from a package that holds one.
pub fn extension(db: &dyn Db, types_tgz: File) -> Result<&'static Catalog, String> {
    extension_in(db, types_tgz).clone()
}

/// The catalog inside this program.
pub fn embedded() -> &'static Catalog {
    static BYTES: &[u8] = include_bytes!("../../data/azure.catalog");
    static CATALOG: LazyLock<&Catalog> = LazyLock::new(|| {
        Catalog::open(Box::new(Cursor::new(BYTES))).expect("the embedded catalog is tested")
    });
    *CATALOG
}

/// The types of the built-in `kubernetes` extension.
pub fn kubernetes() -> &'static Catalog {
    static BYTES: &[u8] = include_bytes!("../../data/kubernetes.catalog");
    static CATALOG: LazyLock<&Catalog> = LazyLock::new(|| {
        Catalog::open(Box::new(Cursor::new(BYTES))).expect("the embedded catalog is tested")
    });
    *CATALOG
}

/// The catalog that `tricep types update` wrote, if there is one.
pub fn installed(system: &dyn System) -> Result<Option<&'static Catalog>, Unusable> {
    match installed_path(system).map(|path| system.open(&path)) {
        None => Ok(None),
        Some(Ok(storage)) => Catalog::open(storage).map(Some),
        Some(Err(error))
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        Some(Err(error)) => Err(Unusable::Unreadable(error.to_string())),
    }
}

pub fn installed_path(system: &dyn System) -> Option<PathBuf> {
    Some(data_folder(system)?.join(FILE_NAME))
}

/// The catalog that a release carries beside the program, if it is there and can be read.
pub fn bundled(system: &dyn System) -> Option<&'static Catalog> {
    Catalog::open(system.open(&bundled_path(system)?).ok()?).ok()
}

pub fn bundled_path(system: &dyn System) -> Option<PathBuf> {
    Some(system.program_folder()?.join(FILE_NAME))
}

/// Where Tricep keeps the downloads that it does not share with the official tools.
pub fn data_folder(system: &dyn System) -> Option<PathBuf> {
    Some(system.home()?.join(".tricep"))
}

/// The catalog that `azure` gives a new database. At equal versions the embedded one loses, as it has no descriptions.
pub fn newest(system: &dyn System) -> &'static Catalog {
    let others = bundled(system)
        .into_iter()
        .chain(installed(system).ok().flatten());
    others.fold(embedded(), |best, other| {
        if best.is_newer_than(other) {
            best
        } else {
            other
        }
    })
}

#[salsa::tracked(returns(copy))]
fn azure_under(db: &dyn Db, settings: Settings) -> &'static Catalog {
    _ = settings.catalog_generation(db);
    settings
        .inherited_catalog(db)
        .unwrap_or_else(|| newest(db.system()))
}

#[salsa::tracked]
fn extension_in(db: &dyn Db, file: File) -> Result<&'static Catalog, String> {
    // Projects often hold copies of one package, and tests make many databases.
    static IMPORTED: LazyLock<Mutex<FxHashMap<u64, &Catalog>>> = LazyLock::new(Mutex::default);

    let bytes = file.bytes(db);
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    let mut imported = IMPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(catalog) = imported.get(&hasher.finish()) {
        return Ok(catalog);
    }
    let written = import::extension(bytes)?;
    let catalog =
        Catalog::open(Box::new(Cursor::new(written))).map_err(|problem| problem.to_string())?;
    imported.insert(hasher.finish(), catalog);
    Ok(catalog)
}

/// Whether an API version is no preview: a date such as `2024-01-01`, or an extension's `v1` or `v1.0`.
pub fn is_stable(api_version: &str) -> bool {
    let numbers = api_version.strip_prefix('v').unwrap_or(api_version);
    !numbers.contains(char::is_alphabetic)
}
