//! Regenerates an embedded catalog, or the facts about responses: see `docs/resource-types.md`.

use std::io::Cursor;

use tricep_analysis::catalog::import::{self, Profile};
use tricep_analysis::catalog::{Catalog, responses};

const USAGE: &str = "usage: import_types azure|responses|kubernetes PACKAGE";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kind, source] = arguments.as_slice() else {
        return Err(USAGE.into());
    };
    let package = std::fs::read(source)?;
    let azure = |profile| import::azure(&package, profile, &mut |_, _| {});
    let (name, bytes) = match kind.as_str() {
        "azure" => ("azure.catalog", azure(Profile::Embedded)?),
        "responses" => {
            let described = Catalog::open(Box::new(Cursor::new(azure(Profile::Described)?)))?;
            (
                "response-facts.tsv",
                responses::learn(described).into_bytes(),
            )
        }
        "kubernetes" => ("kubernetes.catalog", import::kubernetes(&package)?),
        _ => return Err(USAGE.into()),
    };
    let path = format!("{}/data/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::write(&path, &bytes)?;
    println!("Wrote {} bytes to {path}", bytes.len());
    Ok(())
}
