//! Regenerates the embedded catalog: see `docs/resource-types.md`.

use tricep_analysis::catalog::import::{self, Profile};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::env::args_os()
        .nth(1)
        .ok_or("usage: import_types PACKAGE")?;
    let catalog = import::azure(&std::fs::read(source)?, Profile::Embedded, &mut |_, _| {})?;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/azure.catalog");
    std::fs::write(path, &catalog)?;
    println!("Wrote {} bytes to {path}", catalog.len());
    Ok(())
}
