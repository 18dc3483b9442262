//! Whether memory stays level in a long session.

use anyhow::Result;

use crate::Setup;
use crate::client::Client;
use crate::table::{compare, heading};

pub(crate) fn run(setup: &Setup) -> Result<()> {
    heading(
        "Memory in use (MB)",
        &["file", "after 1,000 edits", "after 20,000", "ratio"],
    );
    for file in &setup.files {
        let mut client = Client::start(&setup.servers[0], file.parent().unwrap_or(file));
        let (mut buffer, _) = client.open(file)?;
        let [early, late] = [0..1000, 1000..20_000].map(|edits| {
            for edit in edits {
                // New names, values and types each time, as half-typed text has.
                let probe = match edit % 3 {
                    0 => format!("var probe{edit} = {{ key{edit}: 'text{edit}', other: missing{edit} }}"),
                    1 => format!("param probe{edit} {{ key{edit}: 'text{edit}' | 'other' }}"),
                    _ => {
                        format!("resource probe{edit} 'Microsoft.Storage/type{edit}@2023-01-01' = {{ name: '{edit}' }}")
                    }
                };
                client.retype(&mut buffer, probe);
                client.await_diagnostics(&buffer);
            }
            client.megabytes("VmRSS")
        });
        compare(&setup.title(file)?, early, late);
    }
    Ok(())
}
