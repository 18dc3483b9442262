//! The database's firewalls, by which queries run, and its agreement with a fresh one.

use std::sync::{Arc, Mutex};

use salsa::Database as _;
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::diagnostics;

const PROJECT: &str = "
import { Size } from 'types.bicep'
param name string
param size Size = 'small'
var label = '${name}-a'
var loud = toUpper(label)
module store 'store.bicep' = {
  params: { name: loud, size: size }
}
output id string = store.outputs.id
//- store.bicep
import { Size } from 'types.bicep'
param name string
param size Size
resource account 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: name
  location: 'westeurope'
  kind: 'StorageV2'
  sku: { name: size == 'small' ? 'Standard_LRS' : 'Premium_LRS' }
}
output id string = account.id
//- types.bicep
@export()
type Size = 'small' | 'large'
@export()
type Unrelated = { count: int }
//- main.bicepparam
using 'main.bicep'
param name = 'demo'
";

/// How often each of `queries` runs to check `main.bicep` again after one replacement in the file `name`.
fn reruns<const N: usize>(name: &str, (old, new): (&str, &str), queries: [&str; N]) -> [usize; N] {
    let events = Arc::new(Mutex::new(Vec::new()));
    let log = events.clone();
    let observe = move |event: salsa::Event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(database_key.ingredient_index());
        }
    };
    let mut fixture = Fixture::with_database(PROJECT, |system| {
        Database::observed(system, Box::new(observe))
    });
    let text = fixture.named(name).text(&fixture.db).to_owned();
    assert!(text.contains(old));
    // The file is open and has been typed in, which is when speed matters.
    fixture.edit(name, &format!("{text}\n"));
    diagnostics(&fixture.db, fixture.file);
    events.lock().unwrap().clear();

    fixture.edit(name, &text.replacen(old, new, 1));
    diagnostics(&fixture.db, fixture.file);
    let ran: Vec<String> = events
        .lock()
        .unwrap()
        .iter()
        .map(|&it| fixture.db.ingredient_debug_name(it).into())
        .collect();
    queries.map(|query| ran.iter().filter(|name| *name == query).count())
}

#[test]
fn inserting_a_line_infers_nothing() {
    let edit = ("param name", "// A comment.\n\nparam name");
    assert_eq!(
        reruns(
            "main.bicep",
            edit,
            ["parse", "bindings", "infer", "type_of"]
        ),
        [1, 0, 0, 0]
    );
}

#[test]
fn an_edit_that_keeps_a_type_infers_one_declaration() {
    assert_eq!(
        reruns("main.bicep", ("-a'", "-b'"), ["bindings", "graph", "infer"]),
        [1, 0, 1]
    );
}

#[test]
fn an_edit_that_changes_a_type_infers_its_users_only() {
    // The variable, the module that takes it, and the output that reads the module.
    assert_eq!(
        reruns("main.bicep", ("toUpper(label)", "toUpper(name)"), ["infer"]),
        [3]
    );
}

#[test]
fn a_new_declaration_infers_only_itself() {
    assert_eq!(
        reruns(
            "main.bicep",
            ("var loud", "var extra = 1\nvar loud"),
            ["infer"]
        ),
        [1]
    );
}

#[test]
fn a_default_value_is_hidden_behind_its_annotation() {
    assert_eq!(
        reruns("main.bicep", ("= 'small'", "= 'large'"), ["infer"]),
        [1]
    );
}

#[test]
fn an_edit_inside_a_resource_infers_nothing_in_callers() {
    // The resource and the output that reads it, both in the module.
    assert_eq!(
        reruns(
            "store.bicep",
            ("westeurope", "northeurope"),
            ["infer", "interface", "module_body"]
        ),
        [2, 0, 0]
    );
}

#[test]
fn a_changed_parameter_reaches_callers() {
    assert_eq!(
        reruns(
            "store.bicep",
            ("param name string", "param name string?"),
            ["interface", "module_body"]
        ),
        [1, 1]
    );
}

#[test]
fn an_export_that_nobody_imports_wakes_nobody() {
    assert_eq!(
        reruns(
            "types.bicep",
            ("count: int", "count: bool"),
            ["infer", "interface"]
        ),
        [1, 0]
    );
}

#[test]
fn creating_a_missing_file_wakes_those_who_asked_for_it() {
    let mut fixture = Fixture::new("module child 'child.bicep' = {}\n");
    let codes = |fixture: &Fixture| {
        diagnostics(&fixture.db, fixture.file)
            .iter()
            .map(|it| it.code)
            .collect::<Vec<_>>()
    };
    assert_eq!(codes(&fixture), ["BCP091"]);
    fixture.system.write(&Fixture::path("child.bicep"), "");
    fixture.named("child.bicep").reload(&mut fixture.db);
    assert_eq!(codes(&fixture), [""; 0]);
}

fn shown(db: &Database, name: &str) -> Vec<String> {
    let all = diagnostics(db, File::at(db, &Fixture::path(name)));
    all.iter()
        .map(|it| format!("{:?} {} {}", it.range, it.code, it.message))
        .collect()
}

#[test]
fn after_random_edits_and_file_changes_it_agrees_with_a_fresh_database() {
    const NAMES: [&str; 6] = [
        "main.bicep",
        "store.bicep",
        "types.bicep",
        "main.bicepparam",
        "other.bicep",
        "bicepconfig.json",
    ];
    const PIECES: [&str; 14] = [
        "\nmodule again 'main.bicep' = {}\n",
        "\nmodule other 'other.bicep' = {}\n",
        "\ntype Ring = { next: Ring?, size: Size }\n",
        "\ntype Knot = { a: Knot.b, b: Knot.a }\n",
        "\nvar name = label\n",
        "\nvar label = loud\n",
        "\n#disable-next-line no-unused-vars\n",
        "\n@export()\n",
        "?",
        "'",
        "{",
        "\n",
        ".id",
        "{}",
    ];
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut fixture = Fixture::new(PROJECT);
        for step in 0..25 {
            let [name, other] = [(); 2].map(|()| NAMES[random.usize(..NAMES.len())]);
            let (path, mut text) = (
                Fixture::path(name),
                fixture.named(name).text(&fixture.db).to_owned(),
            );
            let at = random.usize(..=text.len());
            match random.u8(..12) {
                0 => fixture.system.remove(&path),
                1 => {
                    fixture.system.remove(&path);
                    fixture.system.write(&Fixture::path(other), text);
                }
                kind => {
                    let (end, piece) = if kind < 5 {
                        (at + random.usize(..9), "")
                    } else {
                        (at, PIECES[random.usize(..PIECES.len())])
                    };
                    let start = if piece.len() > 3 {
                        text[..at].rfind('\n').unwrap_or(0)
                    } else {
                        at
                    };
                    text.replace_range(
                        start..if piece.len() > 3 {
                            start
                        } else {
                            end.min(text.len())
                        },
                        piece,
                    );
                    fixture.edit(name, &text);
                    fixture.system.write(&path, text);
                }
            }
            for name in [name, other] {
                fixture.named(name).reload(&mut fixture.db);
            }
            let fresh = Database::new(fixture.system.clone());
            for name in &NAMES[..5] {
                assert_eq!(
                    shown(&fixture.db, name),
                    shown(&fresh, name),
                    "seed {seed}, step {step}, {name}"
                );
            }
        }
    }
}

#[test]
fn half_typed_names_and_types_are_forgotten() {
    let mut fixture = Fixture::new(PROJECT);
    let original = fixture.file.text(&fixture.db).to_owned();
    let [early, late] = [0..1100, 1100..2100].map(|edits| {
        for edit in edits {
            let line = match edit % 3 {
                0 => format!("var probe{edit} = {{ key{edit}: 'text{edit}', other: missing{edit} }}"),
                1 => format!("param probe{edit} {{ key{edit}: 'text{edit}' | 'other' }}"),
                _ => format!("resource probe{edit} 'Microsoft.Storage/type{edit}@2023-01-01' = {{ name: '{edit}' }}"),
            };
            let file = fixture.edit("main.bicep", &format!("{line}\n{original}"));
            diagnostics(&fixture.db, file);
        }
        let usage = (&mut fixture.db as &mut dyn salsa::Database).memory_usage();
        let all =
            usage.structs.iter().map(|it| (it.debug_name(), it)).chain(usage.queries.iter().map(|(k, v)| (*k, v)));
        all.map(|(name, it)| (name, it.count())).collect::<std::collections::BTreeMap<_, _>>()
    });
    let grown: Vec<_> = late
        .iter()
        .filter(|(name, count)| **count > early.get(*name).unwrap_or(&0) + 50)
        .collect();
    assert_eq!(grown, [], "from {early:?}");
}

/// Files that are seldom checked hold types whose slots have been given to others in the meantime.
#[test]
fn forgotten_types_are_not_mistaken_for_their_successors() {
    let (mut fixture, mut random) = (Fixture::new(PROJECT), fastrand::Rng::with_seed(1));
    let names = ["main.bicep", "store.bicep", "types.bicep"];
    let originals = names.map(|name| fixture.named(name).text(&fixture.db).to_owned());
    for step in 0..1600 {
        let (which, word) = (step / 40 % 3, random.u8(..30));
        let text = originals[which]
            .replace("'small'", &format!("'size{word}'"))
            .replace("-a", &format!("-{step}"));
        let text = format!(
            "{text}\noutput extra {{ a: 'x{word}'[] }} = {{ a: ['x{}'] }}",
            random.u8(..30)
        );
        fixture
            .system
            .write(&Fixture::path(names[which]), text.clone());
        let file = fixture.edit(names[which], &text);
        diagnostics(&fixture.db, file);
        if random.u8(..25) == 0 {
            let name = names[random.usize(..3)];
            assert_eq!(
                shown(&fixture.db, name),
                shown(&Database::new(fixture.system.clone()), name),
                "step {step}"
            );
        }
    }
}
