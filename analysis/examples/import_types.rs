//! Regenerates an embedded catalog: see `docs/resource-types.md`.

use tricep_analysis::catalog::import::{self, Profile};

const USAGE: &str = "usage: import_types azure|kubernetes PACKAGE";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kind, source] = arguments.as_slice() else {
        return Err(USAGE.into());
    };
    let package = std::fs::read(source)?;
    let catalog = match kind.as_str() {
        "azure" => import::azure(&package, Profile::Embedded, &mut |_, _| {})?,
        "kubernetes" => import::kubernetes(&package)?,
        _ => return Err(USAGE.into()),
    };
    let path = format!("{}/data/{kind}.catalog", env!("CARGO_MANIFEST_DIR"));
    std::fs::write(&path, &catalog)?;
    println!("Wrote {} bytes to {path}", catalog.len());
    Ok(())
}
