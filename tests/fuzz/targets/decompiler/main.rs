//! Any text as a template, as a parameter file and as pasted JSON. What comes out of the first has no errors, and the
//! template's plan unless a warning says why not. A `Fixture` that builds stands for its template.

#![no_main]

mod mutator;

use fastrand::Rng;
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use serde_json::Value;
use tricep_analysis::files::File;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::has_errors;
use tricep_decompile::{decompile, decompile_parameters, paste};
use tricep_tests::invariants::built;

const SCHEMA: &str = r#"{ "$schema": "/deploymentTemplate.json", "#;

fuzz_target!(|text: &str| {
    let compiled = compiled(text);
    let text = compiled.as_deref().unwrap_or(text);
    let mut fixture = Fixture::new("");
    let (source, output) = (Fixture::path("a.json"), Fixture::path("a.bicep"));
    _ = paste(&fixture.db, fixture.file, 0.into(), text);
    _ = decompile_parameters(&fixture.db, &source, text, &output, None);
    // The fuzzer would be slow to find the schema.
    let template = text.replacen('{', SCHEMA, 1);
    if let Ok(result) = decompile(&fixture.db, &source, &template, &output) {
        for file in &result.files {
            File::edit(&mut fixture.db, &file.path, file.text.as_str().into());
        }
        assert!(!has_errors(&fixture.db, File::at(&fixture.db, &output)));
        assert!(!result.has_unexplained_difference, "{:?}", result.warnings);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    match template(&data[..size]).filter(|_| random.u8(..8) > 0) {
        Some(mut template) => {
            mutator::mutate(&mut template, &mut random);
            write(&template, &mut data[..max_size])
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});

fuzz_crossover!(|one: &[u8], other: &[u8], out: &mut [u8], seed: u32| {
    let Some((mut one, other)) = template(one).zip(template(other)) else {
        return 0;
    };
    mutator::merge(&mut one, &other, &mut Rng::with_seed(seed.into()));
    write(&one, out)
});

fn compiled(text: &str) -> Option<String> {
    let fixture = text.starts_with("//- ").then(|| Fixture::new(text))?;
    built(&fixture.db, fixture.file)
}

fn template(bytes: &[u8]) -> Option<Value> {
    let text = str::from_utf8(bytes).ok()?;
    serde_json::from_str(compiled(text).as_deref().unwrap_or(text)).ok()
}

/// Gives the length, which is zero if it does not fit.
fn write(template: &Value, out: &mut [u8]) -> usize {
    let text = template.to_string();
    out.get_mut(..text.len()).map_or(0, |out| {
        out.copy_from_slice(text.as_bytes());
        text.len()
    })
}
