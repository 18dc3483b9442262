//! Reads a catalog file: its directory when it is opened, and each block and record when first needed.
//!
//! A type's name leads through the directory, by its hash, to the record of its *family*: all its API versions. A record's
//! number leads to its block, which is unpacked once and kept. `decoder` then reads the record's bytes.
//!
//! Each record has one handle, even if two threads ask at once, so handles compare by address.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::io::SeekFrom;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use zstd::bulk::Decompressor;

use super::decoder::{Decoder, Root};
use super::format::{self, Input};
use super::is_stable;
use super::shape::Contents;
use super::{CatalogType, ResourceType, Shape};
use crate::db::Storage;

/// A set of resource types. Damage that is found late makes the types concerned `any`, and is remembered.
pub struct Catalog {
    fingerprint: u64,
    /// The pairs of the file's directory: `block_count + 1` for blocks, then the names.
    directory: Vec<u8>,
    block_count: usize,
    root: OnceLock<Root>,
    names: OnceLock<&'static [&'static str]>,
    is_damaged: AtomicBool,
    state: Mutex<State>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CatalogSettings {
    pub name: &'static str,
    pub version: &'static str,
    pub is_singleton: bool,
    pub has_descriptions: bool,
    /// The type of the object after `with`.
    pub configuration: Option<CatalogType>,
    /// Stands for every resource type that the catalog does not list.
    pub fallback_resource: Option<ResourceType>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unusable {
    Damaged,
    OtherFormat,
    Unreadable(String),
}

impl Catalog {
    /// Both arguments match in any case.
    pub fn resource(&'static self, type_name: &str, api_version: &str) -> Option<ResourceType> {
        self.versions(type_name)
            .iter()
            .copied()
            .find(|it| it.api_version().eq_ignore_ascii_case(api_version))
    }

    /// Newest first, and a stable version before the preview of the same date.
    pub fn versions(&'static self, type_name: &str) -> &'static [ResourceType] {
        let hash = format::name_hash(type_name);
        let names = &self.pairs()[self.block_count + 1..];
        names[names.partition_point(|pair| split(pair).0 < hash)..]
            .iter()
            .map(split)
            .take_while(|&(other, _)| other == hash)
            .map(|(_, record)| self.family(record))
            .find(|family| {
                family
                    .first()
                    .is_some_and(|it| it.name().eq_ignore_ascii_case(type_name))
            })
            .unwrap_or_default()
    }

    /// The newest stable version, or else the newest.
    pub fn preferred_version(&'static self, type_name: &str) -> Option<ResourceType> {
        let versions = self.versions(type_name);
        let stable = versions.iter().find(|it| is_stable(it.api_version()));
        stable.or(versions.first()).copied()
    }

    pub fn has_type(&'static self, type_name: &str) -> bool {
        !self.versions(type_name).is_empty()
    }

    /// Sorted without regard to case, and spelt as their newest versions spell them.
    pub fn type_names(&'static self) -> &'static [&'static str] {
        self.names.get_or_init(|| {
            let names = self
                .root()
                .names
                .and_then(|names| self.decode(names, |it| it.list(Decoder::text)));
            names.unwrap_or_default()
        })
    }

    pub fn settings(&'static self) -> &'static CatalogSettings {
        &self.root().settings
    }

    pub fn is_newer_than(&'static self, other: &'static Catalog) -> bool {
        let numbers = |catalog: &'static Catalog| {
            catalog
                .settings()
                .version
                .split('.')
                .map(|it| it.parse::<u64>().ok())
        };
        numbers(self).gt(numbers(other))
    }

    /// Whether anything read so far was damaged.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    /// Checks every block, keeping none of them.
    pub fn verify(&self) -> Result<(), Unusable> {
        if !(0..self.block_count).all(|block| self.unpack(&mut self.state(), block).is_some()) {
            self.is_damaged.store(true, Ordering::Relaxed);
        }
        if self.is_damaged() {
            Err(Unusable::Damaged)
        } else {
            Ok(())
        }
    }

    /// Reads the directory. A catalog with the same content as an earlier, sound one is that one.
    pub fn open(mut storage: Box<dyn Storage>) -> Result<&'static Catalog, Unusable> {
        static OPENED: Mutex<Vec<&Catalog>> = Mutex::new(Vec::new());

        let length = storage
            .seek(SeekFrom::End(0))
            .map_err(|error| Unusable::Unreadable(error.to_string()))?;
        let header = read_at(&mut *storage, 0, format::HEADER_BYTES).ok_or(Unusable::Damaged)?;
        let &[magic, format_and_blocks, names_and_checksum, fingerprint] =
            header.as_chunks::<8>().0
        else {
            return Err(Unusable::Damaged);
        };
        let ((version, block_count), (name_count, checksum)) =
            (split(&format_and_blocks), split(&names_and_checksum));
        if magic == *format::MAGIC && version != format::FORMAT {
            return Err(Unusable::OtherFormat);
        }
        let directory_bytes = (u64::from(block_count) + 1 + u64::from(name_count)) * 8;
        if magic != *format::MAGIC || directory_bytes > length {
            return Err(Unusable::Damaged);
        }
        let directory = read_at(
            &mut *storage,
            format::HEADER_BYTES as u64,
            directory_bytes as usize,
        )
        .filter(|directory| format::checksum(directory) == checksum)
        .filter(|directory| {
            u64::from(split(&directory.as_chunks().0[block_count as usize]).1) == length
        })
        .ok_or(Unusable::Damaged)?;

        let fingerprint = u64::from_le_bytes(fingerprint);
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(same) = opened
            .iter()
            .find(|it| it.fingerprint == fingerprint && !it.is_damaged())
        {
            return Ok(same);
        }
        let state = State {
            storage,
            decompressor: Decompressor::default(),
            blocks: FxHashMap::default(),
            types: FxHashMap::default(),
            families: FxHashMap::default(),
        };
        let catalog = Box::leak(Box::new(Catalog {
            fingerprint,
            directory,
            block_count: block_count as usize,
            root: OnceLock::new(),
            names: OnceLock::new(),
            is_damaged: AtomicBool::new(false),
            state: Mutex::new(state),
        }));
        opened.push(catalog);
        Ok(catalog)
    }

    pub(super) fn shape(&'static self, record: u32) -> Shape {
        self.decode(record, |it| it.stored_shape())
            .unwrap_or(Shape::Any)
    }

    pub(super) fn contents(&'static self, record: u32) -> Contents {
        self.decode(record, |it| {
            Some(Contents {
                body: it.ty()?,
                functions: it.list(Decoder::function)?,
            })
        })
        .unwrap_or_else(|| Contents {
            body: CatalogType::ready(Shape::Any),
            functions: &[],
        })
    }

    fn root(&'static self) -> &'static Root {
        self.root.get_or_init(|| {
            let Some((mut root, fallback)) = self.decode(format::ROOT_RECORD, |it| it.root())
            else {
                return Root::default();
            };
            root.settings.fallback_resource =
                fallback.and_then(|record| self.family(record).first().copied());
            root
        })
    }

    fn family(&'static self, record: u32) -> &'static [ResourceType] {
        if let Some(family) = self.state().families.get(&record) {
            return family;
        }
        let family = self
            .decode(record, |it| it.list(Decoder::resource))
            .unwrap_or_default();
        // If another thread was quicker, its handles are the ones that all must use.
        self.state().families.entry(record).or_insert(family)
    }

    fn decode<T>(
        &'static self,
        record: u32,
        read: impl FnOnce(&mut Decoder<'_>) -> Option<T>,
    ) -> Option<T> {
        let state = &mut *self.state();
        let decoded = self
            .record(state, record)
            .and_then(|data| read(&mut Decoder::new(self, &mut state.types, data)?));
        self.is_damaged
            .fetch_or(decoded.is_none(), Ordering::Relaxed);
        decoded
    }

    fn record(&self, state: &mut State, record: u32) -> Option<Input> {
        let blocks = &self.pairs()[..self.block_count];
        let block = blocks
            .partition_point(|pair| split(pair).0 <= record)
            .checked_sub(1)?;
        if !state.blocks.contains_key(&block) {
            let unpacked = self.unpack(state, block)?;
            state.blocks.insert(block, unpacked.leak());
        }
        let mut records = Input(state.blocks[&block]);
        for _ in split(&blocks[block]).0..record {
            records.bytes()?;
        }
        records.bytes().map(Input)
    }

    fn unpack(&self, state: &mut State, block: usize) -> Option<Vec<u8>> {
        let (start, end) = (
            split(&self.pairs()[block]).1,
            split(&self.pairs()[block + 1]).1,
        );
        let length = Some(end.checked_sub(start)? as usize)
            .filter(|&length| length <= format::BLOCK_LIMIT)?;
        let packed = read_at(&mut *state.storage, start.into(), length)?;
        let size = zstd::zstd_safe::get_frame_content_size(&packed).ok()??;
        let size = usize::try_from(size)
            .ok()
            .filter(|&size| size <= format::BLOCK_LIMIT)?;
        state.decompressor.decompress(&packed, size).ok()
    }

    fn pairs(&self) -> &[[u8; 8]] {
        self.directory.as_chunks().0
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Catalog {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Catalog {}

impl Hash for Catalog {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Catalog({:016x})", self.fingerprint)
    }
}

impl fmt::Display for Unusable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unusable::Damaged => write!(formatter, "it is damaged"),
            Unusable::OtherFormat => write!(formatter, "another version of Tricep wrote it"),
            Unusable::Unreadable(reason) => write!(formatter, "it cannot be read: {reason}"),
        }
    }
}

impl std::error::Error for Unusable {}

struct State {
    storage: Box<dyn Storage>,
    decompressor: Decompressor<'static>,
    blocks: FxHashMap<usize, &'static [u8]>,
    types: FxHashMap<u32, CatalogType>,
    families: FxHashMap<u32, &'static [ResourceType]>,
}

fn split(pair: &[u8; 8]) -> (u32, u32) {
    let both = u64::from_le_bytes(*pair);
    (both as u32, (both >> 32) as u32)
}

fn read_at(storage: &mut dyn Storage, offset: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    storage
        .seek(SeekFrom::Start(offset))
        .and_then(|_| storage.read_exact(&mut bytes))
        .ok()?;
    Some(bytes)
}
