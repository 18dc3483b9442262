//! The catalog file, as the importer writes it and the reader expects it.
//!
//! ```text
//! header     magic, then little-endian: format u32, blocks u32, names u32, directory CRC u32, fingerprint u64
//! directory  blocks + 1 pairs of u32: a block's first record and its offset; the last pair marks the end
//!            `names` pairs of u32, sorted: the hash of a resource type's name, and its family record
//! blocks     zstd frames with checksums, each a run of records with their lengths before them
//! ```
//!
//! A record lists the records it links to, then its data, so that two versions of an object differ only in a few
//! bytes at the front. Records with one name lie side by side, which is why small blocks compress well.
//!
//! | record | data |
//! |---|---|
//! | root (number 0) | name, version, flags, configuration type, fallback family, link to the names |
//! | names | every resource type's name |
//! | family | for each API version: name, version, scopes, link to its contents |
//! | contents | body type, functions |
//! | type | an object, a discriminated object or a union; smaller types are written where they are used |

pub(super) const MAGIC: &[u8; 8] = b"TRICEPty";
/// Raise this with any change to the layout, and regenerate the embedded catalog.
pub(super) const FORMAT: u32 = 1;
pub(super) const HEADER_BYTES: usize = 32;
pub(super) const ROOT_RECORD: u32 = 0;
/// No block is larger than this when unpacked.
pub(super) const BLOCK_LIMIT: usize = 32 << 20;
/// Arrays of arrays deeper than this hold `any`.
pub(super) const ARRAY_DEPTH: usize = 16;
/// In a property's flags: a description follows.
pub(super) const DESCRIBED: u8 = 0x80;

/// The first byte of a type.
pub(super) mod tag {
    pub(in crate::catalog) const LINK: u8 = 0;
    pub(in crate::catalog) const ANY: u8 = 1;
    pub(in crate::catalog) const NULL: u8 = 2;
    pub(in crate::catalog) const BOOL: u8 = 3;
    pub(in crate::catalog) const INT: u8 = 4;
    pub(in crate::catalog) const PLAIN_STRING: u8 = 5;
    pub(in crate::catalog) const STRING: u8 = 6;
    pub(in crate::catalog) const LITERAL: u8 = 7;
    pub(in crate::catalog) const ARRAY: u8 = 8;
    pub(in crate::catalog) const OBJECT: u8 = 9;
    pub(in crate::catalog) const DISCRIMINATED: u8 = 10;
    pub(in crate::catalog) const UNION: u8 = 11;
}

pub(super) fn name_hash(type_name: &str) -> u32 {
    checksum(type_name.to_ascii_lowercase().as_bytes())
}

pub(super) fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// Appends values to a record's data.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Output(pub(super) Vec<u8>);

impl Output {
    pub(super) fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    pub(super) fn count(&mut self, count: usize) {
        self.unsigned(count as u64);
    }

    pub(super) fn signed(&mut self, value: i64) {
        self.unsigned(((value << 1) ^ (value >> 63)) as u64);
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub(super) fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub(super) fn bounds(&mut self, min: Option<i64>, max: Option<i64>) {
        self.byte(u8::from(min.is_some()) | u8::from(max.is_some()) << 1);
        [min, max]
            .into_iter()
            .flatten()
            .for_each(|bound| self.signed(bound));
    }

    fn unsigned(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8);
    }
}

/// Reads what `Output` wrote. `None` means that the data is damaged.
#[derive(Clone, Copy)]
pub(super) struct Input(pub(super) &'static [u8]);

impl Input {
    pub(super) fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub(super) fn flag(&mut self) -> Option<bool> {
        Some(self.byte()? != 0)
    }

    pub(super) fn count(&mut self) -> Option<usize> {
        self.unsigned()?.try_into().ok()
    }

    pub(super) fn signed(&mut self) -> Option<i64> {
        let value = self.unsigned()?;
        Some((value >> 1) as i64 ^ -((value & 1) as i64))
    }

    pub(super) fn bytes(&mut self) -> Option<&'static [u8]> {
        let length = self.count()?;
        self.0.split_off(..length)
    }

    pub(super) fn text(&mut self) -> Option<&'static str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub(super) fn bounds(&mut self) -> Option<(Option<i64>, Option<i64>)> {
        let present = self.byte()?;
        let mut bound = |bit: u8| {
            if present & bit == 0 {
                Some(None)
            } else {
                self.signed().map(Some)
            }
        };
        Some((bound(1)?, bound(2)?))
    }

    fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}
