//! What must hold for any project, however broken. Property tests and the fuzz targets share these checks.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;
use tricep_analysis::arm::read_template_value;
use tricep_analysis::config::config;
use tricep_analysis::db::{Database, Db};
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::parse;
use tricep_analysis::testing::Fixture;
use tricep_compiler::build::{self, Environment};
use tricep_compiler::diagnostics::diagnostics;
use tricep_ide::assists::{Assist, Request, Resolve};
use tricep_ide::inlay_hints::HintKind;
use tricep_ide::*;
use tricep_plan::{Offline, Options, findings, plan_file};
use tricep_syntax::{FormatOptions, TextRange, TextSize, format};

/// Asks for everything that an editor shows of a whole file.
pub fn ask_about_file(db: &dyn Db, file: File) {
    let (text, files) = (file.text(db), [file]);
    let all = TextRange::up_to(TextSize::of(text));
    let tokens = semantic_tokens::semantic_tokens(db, file, all, true);
    assert!(
        tokens
            .windows(2)
            .all(|pair| pair[0].range.end() <= pair[1].range.start()),
        "{text}"
    );
    let mut items = outline::outline(db, file);
    while let Some(item) = items.pop() {
        assert!(
            all.contains_range(item.whole) && item.whole.contains_range(item.name_range),
            "{text}"
        );
        assert!(
            !item.name.trim().is_empty(),
            "the protocol forbids a blank name: {text}"
        );
        items.extend(item.children);
    }
    let substance = |text: &str| text.replace([' ', '\t', '\r', '\n', ',', '|'], "");
    assert_eq!(
        substance(&format(parse(db, file), &config(db, file).formatting)),
        substance(text),
        "{text}"
    );
    for diagnostic in diagnostics(db, file) {
        assert!(
            is_in(db, file, diagnostic.range),
            "{diagnostic:?} in {text}"
        );
        assert!(
            diagnostic
                .related
                .iter()
                .all(|it| is_in(db, it.file, it.range)),
            "{diagnostic:?} in {text}"
        );
    }
    folding::folds(db, file);
    links::links(db, file);
    graph::graph(db, file).mermaid(db);
    inlay_hints::inlay_hints(
        db,
        file,
        all,
        &[
            HintKind::Value,
            HintKind::Type,
            HintKind::Reminder,
            HintKind::Role,
        ],
    );
    workspace_symbols::workspace_symbols(db, &files, "a");
    moves::path_edits(
        db,
        &files,
        &[(file.path(db).to_owned(), Fixture::path("moved/main.bicep"))],
    );
}

/// Asks for everything that an editor offers at a position.
pub fn ask_at(db: &dyn Db, file: File, offset: usize) {
    let (offset, files) = (TextSize::new(offset as u32), vec![file]);
    let is_in = |file: File, range: TextRange| is_in(db, file, range);
    ask_to_write(db, file, offset);
    hover::hover(db, file, offset);
    let found = [
        definition::definition(db, file, offset, &|_| None),
        definition::type_definition(db, file, offset),
    ];
    let mut targets = found.iter().flatten().flat_map(|found| &found.targets);
    assert!(targets.all(|it| is_in(it.file, it.whole) && it.whole.contains_range(it.name)));
    assert!(
        references::highlights(db, file, offset)
            .iter()
            .all(|it| it.file == file && is_in(file, it.range))
    );
    assert!(
        references::references(db, file, offset, &files)
            .unwrap()
            .iter()
            .all(|it| is_in(it.file, it.range))
    );
    assert!(
        rename::prepare(db, file, offset)
            .iter()
            .all(|(range, _)| is_in(file, *range))
    );
    assert!(
        rename::rename(db, file, offset, "name", &files)
            .iter()
            .all(|edits| can_be_applied(db, edits))
    );
    assert!(
        selection::selection_ranges(db, file, offset)
            .iter()
            .all(|range| range.contains_inclusive(offset))
    );
    let callable = calls::callable_at(db, file, offset);
    calls::incoming(db, callable, &files).unwrap();
    calls::outgoing(db, callable);
}

pub fn actions<'db>(
    db: &'db dyn Db,
    file: File,
    range: TextRange,
    resolve: Resolve<'_>,
    all: &[File],
) -> Vec<Assist<'db>> {
    let (wants, workspace) = (&|_| true, &|| all.to_vec());
    assists::assists(
        db,
        &Request {
            file,
            range,
            wants,
            resolve,
            can_create_files: true,
            uses_plan: true,
            roots: &[],
            workspace,
        },
    )
}

/// The output of a file that builds. It must be JSON, and a template's expressions must parse.
pub fn built(db: &dyn Db, file: File) -> Option<String> {
    let text = match file.kind(db) {
        FileKind::Bicep if file.exists(db) => build::template(db, file).ok()?,
        FileKind::Parameters if file.exists(db) => {
            build::parameters(db, file, Environment::Read).ok()?
        }
        _ => return None,
    };
    match serde_json::from_str::<Value>(&text) {
        Ok(output) => {
            let values = output["outputs"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(_, output)| &output["value"]);
            for value in values.chain([&output["variables"]]) {
                read_template_value(value).unwrap_or_else(|error| panic!("{error} in {text}"));
            }
        }
        Err(error) => assert!(
            error.to_string().starts_with("recursion limit"),
            "{error} in {text}"
        ),
    }
    Some(text)
}

/// Formats the file in the database. Returns whether it builds, in which case its output must be the same after.
pub fn assert_formatting_keeps_output(
    db: &mut Database,
    file: File,
    options: &FormatOptions,
) -> bool {
    let Some(before) = built(db, file) else {
        return false;
    };
    let (path, formatted) = (file.path(db).to_owned(), format(parse(db, file), options));
    File::edit(db, &path, formatted.as_str().into());
    assert_eq!(built(db, file), Some(before), "{formatted}");
    true
}

fn ask_to_write(db: &dyn Db, file: File, offset: TextSize) {
    let text = file.text(db);
    let list = completion::complete(
        db,
        completion::Request {
            file,
            offset,
            trigger: None,
            workspace: &Vec::new,
        },
    );
    for range in list
        .items
        .iter()
        .map(|item| item.range.unwrap_or(list.range))
    {
        assert!(
            range.contains_inclusive(offset) && !text[range].contains(['\n', '\r']),
            "at {offset:?} in\n{text}"
        );
    }
    list.items
        .iter()
        .take(2)
        .for_each(|item| _ = item.documentation(db, file));
    assert!(
        signature_help::signature_help(db, file, offset)
            .is_none_or(|help| help.active < help.overloads.len())
    );

    let earlier =
        TextSize::new(text.floor_char_boundary(usize::from(offset).saturating_sub(12)) as u32);
    for range in [TextRange::empty(offset), TextRange::new(earlier, offset)] {
        for Assist { title, edits, .. } in actions(db, file, range, Resolve::Cheap, &[file]) {
            assert!(
                can_be_applied(db, &edits.unwrap().unwrap()),
                "`{title}` at {range:?} in\n{text}"
            );
        }
    }
}

/// Editors refuse edits that overlap, and an insertion that is listed after a replacement with the same start.
fn can_be_applied(db: &dyn Db, edits: &[TextEdit]) -> bool {
    let crosses = |later: &TextEdit, earlier: &TextEdit| {
        let (a, b) = (later.range, earlier.range);
        later.file == earlier.file
            && a.start() < b.end()
            && (b.start() < a.end() || b.start() == a.start())
    };
    let is_valid = |(position, edit): (usize, &TextEdit)| {
        is_in(db, edit.file, edit.range)
            && !edits[..position].iter().any(|other| crosses(edit, other))
    };
    edits.iter().enumerate().all(is_valid)
}

fn is_in(db: &dyn Db, file: File, range: TextRange) -> bool {
    file.text(db)
        .get(std::ops::Range::<usize>::from(range))
        .is_some()
}

/// Plans a file that builds, and again with a secret in each secure string parameter. No message, body or output may
/// show it. Gives how many parameters had it.
pub fn assert_plan_keeps_secrets(db: &dyn Db, file: File) -> usize {
    if built(db, file).is_none() {
        return 0;
    }
    let mut options = Options::default();
    let Ok(first) = plan_file(db, file, &options, &mut Offline) else {
        return 0;
    };
    // Computed, since a fuzzer learns the strings that are compared.
    let secret = format!(
        "z{:x}",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(file.text(db))
    );
    let parameters = first
        .deployments
        .iter()
        .take(1)
        .flat_map(|it| &it.parameters);
    let secure = parameters.filter(|it| it.type_name.eq_ignore_ascii_case("secureString"));
    options.parameters = secure
        .map(|it| (it.name.clone(), secret.as_str().into()))
        .collect();

    let plan = plan_file(db, file, &options, &mut Offline).expect("it was planned before");
    let mut shown = plan.omissions();
    shown.extend(plan.failures.iter().map(|it| it.message.clone()));
    for finding in findings(db, &plan) {
        finding.place(db, &plan);
        shown.push(finding.message);
    }
    let outputs = plan.deployments.iter().flat_map(|it| &it.outputs);
    let parts = plan.resources.iter().flat_map(|it| [&it.id, &it.body]);
    let values = outputs.map(|it| &it.value).chain(parts);
    shown.extend(values.map(|it| it.to_json().to_string()));
    for text in shown {
        assert!(!text.to_lowercase().contains(&secret), "{text}");
    }
    options.parameters.len()
}
