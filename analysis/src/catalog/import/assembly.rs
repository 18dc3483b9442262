//! Finds the embedded resources and the version of a .NET assembly, after ECMA-335, partition II, chapters 22 to 25.

use rustc_hash::FxHashMap;

use self::Column::{Blob, Coded, Fixed, Guid, Text};
use super::source::normal_path;

pub(super) struct Assembly<'a> {
    /// Three numbers, such as `0.2.972`.
    pub(super) version: String,
    pub(super) resources: FxHashMap<String, &'a [u8]>,
}

/// `None` if `image` is not a whole assembly.
pub(super) fn read(image: &[u8]) -> Option<Assembly<'_>> {
    let (metadata, resource_data) = metadata_and_resources(image)?;
    let (strings, blobs) = (stream(metadata, b"#Strings")?, stream(metadata, b"#Blob")?);
    let tables = Tables::new(stream(metadata, b"#~")?)?;

    let mut resources = FxHashMap::default();
    for row in tables.rows(MANIFEST_RESOURCE)? {
        // A resource with an implementation lives in another file.
        if let [offset, _, name, 0] = row[..] {
            let name = String::from_utf8_lossy(until_zero(strings.get(name..)?)?);
            let content = resource_data
                .get(offset + 4..)?
                .get(..number(resource_data, offset, 4)?)?;
            resources.insert(normal_path(&name), content);
        }
    }
    // The assembly's own version lacks the build number, which its file and informational versions have.
    let versions = tables
        .rows(CUSTOM_ATTRIBUTE)?
        .filter_map(|row| version_in(blobs.get(row[2]..)?));
    let [major, minor, build] = versions.max()?;
    Some(Assembly {
        version: format!("{major}.{minor}.{build}"),
        resources,
    })
}

fn metadata_and_resources(image: &[u8]) -> Option<(&[u8], &[u8])> {
    let header = image
        .get(number(image, 0x3c, 4)?..)?
        .strip_prefix(b"PE\0\0")?;
    let optional = header.get(20..)?;
    let sections = optional
        .get(number(header, 16, 2)?..)?
        .chunks_exact(40)
        .take(number(header, 2, 2)?);
    let directory = |holder: &[u8], at: usize| {
        let (address, size) = (number(holder, at, 4)?, number(holder, at + 4, 4)?);
        sections.clone().find_map(|section| {
            let content = image
                .get(number(section, 20, 4)?..)?
                .get(..number(section, 16, 4)?)?;
            content
                .get(address.checked_sub(number(section, 12, 4)?)?..)?
                .get(..size)
        })
    };
    let is_64_bit = number(optional, 0, 2)? == 0x20b;
    let runtime_header = directory(optional, if is_64_bit { 224 } else { 208 })?;
    Some((
        directory(runtime_header, 8)?,
        directory(runtime_header, 24)?,
    ))
}

fn stream<'a>(metadata: &'a [u8], wanted: &[u8]) -> Option<&'a [u8]> {
    let list = metadata.get(16..)?.get(number(metadata, 12, 4)?..)?;
    let mut header = list.get(4..)?;
    for _ in 0..number(list, 2, 2)? {
        let name = until_zero(header.get(8..)?)?;
        if name == wanted {
            return metadata
                .get(number(header, 0, 4)?..)?
                .get(..number(header, 4, 4)?);
        }
        header = header.get(8 + (name.len() + 1).next_multiple_of(4)..)?;
    }
    None
}

/// The version in an attribute whose only argument is a short string such as `0.2.972+e899dc9`.
fn version_in(blob: &[u8]) -> Option<[u32; 3]> {
    let [..0x80, 1, 0, length, rest @ ..] = blob else {
        return None;
    };
    let mut numbers = str::from_utf8(rest.get(..usize::from(*length))?)
        .ok()?
        .split(['.', '+', '-']);
    let mut next = || numbers.next()?.parse().ok();
    Some([next()?, next()?, next()?])
}

struct Tables<'a> {
    wide_heaps: usize,
    row_counts: [usize; 64],
    data: &'a [u8],
}

impl<'a> Tables<'a> {
    fn new(stream: &'a [u8]) -> Option<Self> {
        let present = u64::from_le_bytes(*stream.get(8..)?.first_chunk()?);
        let mut row_counts = [0; 64];
        let mut at = 24;
        for table in (0..64).filter(|table| present >> table & 1 == 1) {
            row_counts[table] = number(stream, at, 4)?;
            at += 4;
        }
        Some(Self {
            wide_heaps: number(stream, 6, 1)?,
            row_counts,
            data: stream.get(at..)?,
        })
    }

    fn rows(&self, table: usize) -> Option<impl Iterator<Item = Vec<usize>>> {
        let row_bytes = |table: usize| {
            SCHEMA[table]
                .iter()
                .map(|column| self.width(column))
                .sum::<usize>()
        };
        let table_bytes = |table: usize| row_bytes(table).checked_mul(self.row_counts[table]);
        let start = (0..table).try_fold(0_usize, |start, earlier| {
            start.checked_add(table_bytes(earlier)?)
        })?;
        let rows = self
            .data
            .get(start..)?
            .get(..table_bytes(table)?)?
            .chunks_exact(row_bytes(table));
        Some(rows.map(move |mut row| {
            let cells = SCHEMA[table]
                .iter()
                .filter_map(|column| row.split_off(..self.width(column)));
            cells.map(little_endian).collect()
        }))
    }

    fn width(&self, column: &Column) -> usize {
        let is_wide = match *column {
            Fixed(bytes) => return bytes,
            Text => self.wide_heaps & 1 != 0,
            Guid => self.wide_heaps & 2 != 0,
            Blob => self.wide_heaps & 4 != 0,
            Coded(tag_bits, tables) => tables
                .iter()
                .any(|&table| self.row_counts[table] >> (16 - tag_bits) != 0),
        };
        if is_wide { 4 } else { 2 }
    }
}

enum Column {
    Fixed(usize),
    Text,
    Guid,
    Blob,
    /// A row of one of these tables, with so many bits to say which.
    Coded(u32, &'static [usize]),
}

const CUSTOM_ATTRIBUTE: usize = 0x0c;
const MANIFEST_RESOURCE: usize = 0x28;

const TYPE: Column = Coded(0, &[0x02]);
const FIELD: Column = Coded(0, &[0x04]);
const METHOD: Column = Coded(0, &[0x06]);
const PARAMETER: Column = Coded(0, &[0x08]);
const EVENT: Column = Coded(0, &[0x14]);
const PROPERTY: Column = Coded(0, &[0x17]);
const ASSEMBLY_REFERENCE: Column = Coded(0, &[0x23]);
const ANY_TYPE: Column = Coded(2, &[0x02, 0x01, 0x1b]);
const ANY_METHOD: Column = Coded(1, &[0x06, 0x0a]);
const IMPLEMENTATION: Column = Coded(2, &[0x26, 0x23, 0x27]);
const ATTRIBUTE_OWNER: Column = Coded(
    5,
    &[
        6, 4, 1, 2, 8, 9, 0x0a, 0, 0x0e, 0x17, 0x14, 0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27,
        0x28, 0x2a, 0x2b, 0x2c,
    ],
);

/// The columns of each table up to the resources, which can only be found by measuring all that come before.
const SCHEMA: [&[Column]; MANIFEST_RESOURCE + 1] = [
    &[Fixed(2), Text, Guid, Guid, Guid],                // Module
    &[Coded(2, &[0x00, 0x1a, 0x23, 0x01]), Text, Text], // TypeRef
    &[Fixed(4), Text, Text, ANY_TYPE, FIELD, METHOD],   // TypeDef
    &[FIELD],                                           // FieldPtr
    &[Fixed(2), Text, Blob],                            // Field
    &[METHOD],                                          // MethodPtr
    &[Fixed(8), Text, Blob, PARAMETER],                 // MethodDef
    &[PARAMETER],                                       // ParamPtr
    &[Fixed(4), Text],                                  // Param
    &[TYPE, ANY_TYPE],                                  // InterfaceImpl
    &[Coded(3, &[0x02, 0x01, 0x1a, 0x06, 0x1b]), Text, Blob], // MemberRef
    &[Fixed(2), Coded(2, &[0x04, 0x08, 0x17]), Blob],   // Constant
    &[ATTRIBUTE_OWNER, Coded(3, &[0x06, 0x0a]), Blob],  // CustomAttribute
    &[Coded(1, &[0x04, 0x08]), Blob],                   // FieldMarshal
    &[Fixed(2), Coded(2, &[0x02, 0x06, 0x20]), Blob],   // DeclSecurity
    &[Fixed(6), TYPE],                                  // ClassLayout
    &[Fixed(4), FIELD],                                 // FieldLayout
    &[Blob],                                            // StandAloneSig
    &[TYPE, EVENT],                                     // EventMap
    &[EVENT],                                           // EventPtr
    &[Fixed(2), Text, ANY_TYPE],                        // Event
    &[TYPE, PROPERTY],                                  // PropertyMap
    &[PROPERTY],                                        // PropertyPtr
    &[Fixed(2), Text, Blob],                            // Property
    &[Fixed(2), METHOD, Coded(1, &[0x14, 0x17])],       // MethodSemantics
    &[TYPE, ANY_METHOD, ANY_METHOD],                    // MethodImpl
    &[Text],                                            // ModuleRef
    &[Blob],                                            // TypeSpec
    &[Fixed(2), Coded(1, &[4, 6]), Text, Coded(0, &[0x1a])], // ImplMap
    &[Fixed(4), FIELD],                                 // FieldRVA
    &[Fixed(8)],                                        // EncLog
    &[Fixed(4)],                                        // EncMap
    &[Fixed(16), Blob, Text, Text],                     // Assembly
    &[Fixed(4)],                                        // AssemblyProcessor
    &[Fixed(12)],                                       // AssemblyOS
    &[Fixed(12), Blob, Text, Text, Blob],               // AssemblyRef
    &[Fixed(4), ASSEMBLY_REFERENCE],                    // AssemblyRefProcessor
    &[Fixed(12), ASSEMBLY_REFERENCE],                   // AssemblyRefOS
    &[Fixed(4), Text, Blob],                            // File
    &[Fixed(8), Text, Text, IMPLEMENTATION],            // ExportedType
    &[Fixed(4), Fixed(4), Text, IMPLEMENTATION],        // ManifestResource
];

fn number(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    bytes.get(at..)?.get(..width).map(little_endian)
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .rev()
        .fold(0, |value, &byte| value << 8 | usize::from(byte))
}

/// Names are short, so a heap without zeros costs little.
fn until_zero(bytes: &[u8]) -> Option<&[u8]> {
    bytes
        .iter()
        .take(1024)
        .position(|&byte| byte == 0)
        .map(|end| &bytes[..end])
}
