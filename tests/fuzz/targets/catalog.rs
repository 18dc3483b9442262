//! Any bytes as a package of types, and as the JSON in one: an index on the first line, then a list of types.
//! What the importer accepts, the reader must decode in full.

#![no_main]

use std::io::Cursor;

use flate2::Compression;
use flate2::write::GzEncoder;
use tricep_analysis::catalog::Catalog;
use tricep_analysis::catalog::import::{self, Profile};
use tricep_analysis::testing::decode_all;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let imports = [
        import::azure(bytes, Profile::Described, &mut |_, _| {}),
        import::extension(bytes),
        import::extension(&archive(bytes)),
    ];
    for written in imports.into_iter().flatten() {
        let catalog =
            Catalog::open(Box::new(Cursor::new(written))).expect("an imported catalog opens");
        decode_all(
            catalog
                .type_names()
                .iter()
                .flat_map(|name| catalog.versions(name))
                .copied(),
        );
        assert_eq!(catalog.verify(), Ok(()));
    }
});

fn archive(bytes: &[u8]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    for (name, content) in ["index.json", "types.json"]
        .into_iter()
        .zip(bytes.splitn(2, |&byte| byte == b'\n'))
    {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, name, content).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}
