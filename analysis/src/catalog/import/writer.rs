//! Merges equal records, puts like ones side by side, and packs them into the file.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use zstd::bulk::Compressor;

use super::Profile;
use crate::catalog::format::{self, Output};

/// Each round of `classes` sees one link deeper. Azure's types need a few dozen.
const ROUND_LIMIT: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct RecordId(u32);

/// A record, or a piece of one. The reader takes the links in order, as the data calls for them.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub(super) data: Output,
    pub(super) links: Vec<RecordId>,
}

#[derive(Default)]
pub(super) struct Writer {
    places: IndexSet<String, FxBuildHasher>,
    data: IndexSet<Output, FxBuildHasher>,
    records: Vec<Record>,
}

impl Draft {
    pub(super) fn append(&mut self, other: &Draft) {
        self.data.0.extend_from_slice(&other.data.0);
        self.links.extend_from_slice(&other.links);
    }
}

impl Writer {
    /// Records are stored in the order of their places.
    pub(super) fn add(&mut self, place: &str, draft: Draft) -> RecordId {
        let record = self.reserve(place);
        self.fill(record, draft);
        record
    }

    /// A record that can be linked to before it is filled.
    pub(super) fn reserve(&mut self, place: &str) -> RecordId {
        let place = self
            .places
            .get_index_of(place)
            .unwrap_or_else(|| self.places.insert_full(place.to_owned()).0);
        self.records.push(Record {
            place,
            data: 0,
            links: Vec::new(),
        });
        RecordId(self.records.len() as u32 - 1)
    }

    pub(super) fn fill(&mut self, id: RecordId, draft: Draft) {
        let record = &mut self.records[id.0 as usize];
        record.data = self.data.insert_full(draft.data).0;
        record.links = draft.links;
    }

    pub(super) fn finish(
        mut self,
        root: Draft,
        names: &[(u32, RecordId)],
        profile: Profile,
    ) -> Result<Vec<u8>, String> {
        // No other place is empty, so the root becomes the first record.
        let root = self.add("", root);
        let mut classes = self.classes();
        classes[root.0 as usize] = root.0;

        let mut kept: Vec<usize> = (0..self.records.len())
            .filter(|&id| classes[id] as usize == id)
            .collect();
        kept.sort_by_key(|&id| (&self.places[self.records[id].place], self.records[id].data));
        let mut numbers = vec![0; self.records.len()];
        kept.iter()
            .zip(0..)
            .for_each(|(&id, number)| numbers[id] = number);
        let number_of = |id: RecordId| numbers[classes[id.0 as usize] as usize];

        let blocks = pack(
            kept.iter()
                .map(|&id| self.encode(&self.records[id], number_of)),
            profile,
        )?;
        let mut names: Vec<(u32, u32)> = names
            .iter()
            .map(|&(hash, family)| (hash, number_of(family)))
            .collect();
        names.sort_unstable();
        assemble(&blocks, &names).ok_or_else(|| "its types are too large for a catalog".to_owned())
    }

    /// For each record, the first that cannot be told from it by following links, even round a cycle.
    /// Starts from the records with equal data, and splits each class until its members link to the same classes.
    fn classes(&self) -> Vec<u32> {
        let mut classes: Vec<u32> = self
            .records
            .iter()
            .map(|record| record.data as u32)
            .collect();
        let mut count = 0;
        for _ in 0..ROUND_LIMIT {
            let mut firsts = FxHashMap::<Vec<u32>, u32>::default();
            let mut key = Vec::new();
            let split = self.records.iter().zip(0..).map(|(record, id)| {
                key.clear();
                key.push(classes[id as usize]);
                key.extend(record.links.iter().map(|link| classes[link.0 as usize]));
                firsts
                    .get(&key)
                    .copied()
                    .unwrap_or_else(|| *firsts.entry(key.clone()).or_insert(id))
            });
            classes = split.collect();
            if std::mem::replace(&mut count, firsts.len()) == firsts.len() {
                return classes;
            }
        }
        (0..self.records.len() as u32).collect()
    }

    fn encode(&self, record: &Record, number_of: impl Fn(RecordId) -> u32) -> Output {
        let mut links = Output::default();
        let mut last = 0;
        for &link in &record.links {
            let number = i64::from(number_of(link));
            links.signed(number - std::mem::replace(&mut last, number));
        }
        let mut output = Output::default();
        output.bytes(&links.0);
        output.0.extend_from_slice(&self.data[record.data].0);
        output
    }
}

struct Record {
    place: usize,
    data: usize,
    links: Vec<RecordId>,
}

struct Block {
    records: u32,
    frame: Vec<u8>,
}

fn pack(records: impl Iterator<Item = Output>, profile: Profile) -> Result<Vec<Block>, String> {
    // A block is the least that can be unpacked, so its size is the cost of a type's first use.
    let (block_bytes, level) = match profile {
        Profile::Embedded => (6 << 10, 19),
        Profile::Described => (16 << 10, 3),
    };
    let failed = |error| format!("compression failed: {error}");
    let mut compressor = Compressor::new(level).map_err(failed)?;
    compressor.include_checksum(true).map_err(failed)?;
    let mut blocks = Vec::new();
    let mut records = records.peekable();
    while let Some(first) = records.next() {
        let mut block = Output::default();
        block.bytes(&first.0);
        let mut count = 1;
        while let Some(record) =
            records.next_if(|it| block.0.len() < block_bytes && it.0.len() < 4 * block_bytes)
        {
            block.bytes(&record.0);
            count += 1;
        }
        if block.0.len() > format::BLOCK_LIMIT {
            return Err("one of its types is too large".to_owned());
        }
        blocks.push(Block {
            records: count,
            frame: compressor.compress(&block.0).map_err(failed)?,
        });
    }
    Ok(blocks)
}

fn assemble(blocks: &[Block], names: &[(u32, u32)]) -> Option<Vec<u8>> {
    let pair =
        |(first, second): (u32, u32)| (u64::from(first) | u64::from(second) << 32).to_le_bytes();
    let mut start = (
        0,
        u32::try_from(format::HEADER_BYTES + 8 * (blocks.len() + 1 + names.len())).ok()?,
    );
    let mut directory = pair(start).to_vec();
    let mut fingerprint = DefaultHasher::new();
    for block in blocks {
        start = (
            start.0 + block.records,
            start.1.checked_add(block.frame.len().try_into().ok()?)?,
        );
        directory.extend(pair(start));
        block.frame.hash(&mut fingerprint);
    }
    directory.extend(names.iter().copied().flat_map(pair));

    let mut file = format::MAGIC.to_vec();
    file.extend(pair((format::FORMAT, blocks.len() as u32)));
    file.extend(pair((names.len() as u32, format::checksum(&directory))));
    file.extend(fingerprint.finish().to_le_bytes());
    file.extend(directory);
    blocks
        .iter()
        .for_each(|block| file.extend_from_slice(&block.frame));
    Some(file)
}
