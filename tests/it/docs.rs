//! The examples, commands and links of the manual work. Those of a rule or a code are tested with it.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;
use tricep_analysis::hir::line_index;
use tricep_analysis::testing::Fixture;
use tricep_compiler::build;
use tricep_compiler::diagnostics::{Severity, diagnostics};

use crate::project;

#[derive(Default)]
struct Page {
    path: PathBuf,
    /// The language and the text of each.
    blocks: Vec<(String, String)>,
    links: Vec<String>,
    anchors: Vec<String>,
}

fn pages() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let docs = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let others = [
        "README.md",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "editors/vscode/README.md",
    ]
    .map(|name| root.join(name));
    docs.chain(others)
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .map(read)
        .collect()
}

fn read(path: PathBuf) -> Page {
    let (source, mut page) = (
        fs::read_to_string(&path).unwrap(),
        Page {
            path,
            ..Page::default()
        },
    );
    let (mut text, mut language) = (String::new(), String::new());
    for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                page.links.push(dest_url.into())
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                (language, text) = (name.into(), String::new())
            }
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
            Event::End(TagEnd::CodeBlock) => page
                .blocks
                .push((std::mem::take(&mut language), text.clone())),
            Event::End(TagEnd::Heading(_)) => {
                let kept = text
                    .to_lowercase()
                    .replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "");
                page.anchors.push(kept.replace(' ', "-"));
            }
            _ => {}
        }
    }
    page
}

fn blocks(language: &str) -> Vec<String> {
    let pages = pages()
        .into_iter()
        .filter(|page| !page.path.ends_with("rules.md") && !page.path.ends_with("errors.md"));
    let all: Vec<_> = pages
        .flat_map(|page| page.blocks)
        .filter(|it| it.0 == language)
        .map(|it| it.1)
        .collect();
    assert!(!all.is_empty());
    all
}

#[test]
fn links_lead_somewhere() {
    let (pages, mut broken) = (pages(), Vec::new());
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() {
                page.path.clone()
            } else {
                page.path.with_file_name(file)
            };
            let path = tricep_analysis::files::normalise(&path);
            let has_anchor =
                |it: &Page| it.path == path && it.anchors.iter().any(|it| it == anchor);
            if !path.exists() || !(anchor.is_empty() || pages.iter().any(has_anchor)) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

/// Each is a whole file, with its modules after `//- name`. A comment names the codes of its own line.
#[test]
fn examples_have_the_diagnostics_that_their_comments_name() {
    let named = Regex::new(r"//.*\b(BCP\d+|allowed-value-overridden)").unwrap();
    for text in blocks("bicep") {
        let Fixture { db, file, .. } = &Fixture::new(&text);
        let lines = file.text(db).lines().zip(0..);
        let expected: Vec<_> = lines
            .filter_map(|(text, line)| Some((line, named.captures(text)?.get(1)?.as_str())))
            .collect();
        let all = diagnostics(db, *file);
        // An example may leave a name unused.
        let found = all
            .iter()
            .filter(|it| !it.code.has(tricep_codes::Tags::UNNECESSARY));
        let found: Vec<_> = found
            .map(|it| (line_index(db, *file).line(it.range.start()), it.code.name()))
            .collect();
        assert_eq!(found, expected, "in\n{text}");
        assert_eq!(
            build::template(db, *file).is_err(),
            all.iter().any(|it| it.severity == Severity::Error)
        );
    }
}

#[test]
fn configurations_are_accepted() {
    for text in blocks("jsonc") {
        let fixture = Fixture::new(&format!(
            "//- app/main.bicep\n//- app/bicepconfig.json\n{text}//- shared/bicepconfig.json\n{{}}"
        ));
        assert_eq!(diagnostics(&fixture.db, fixture.file), [], "in\n{text}");
    }
}

#[test]
fn commands_name_verbs_and_flags_that_exist() {
    let (project, command) = (
        project(""),
        Regex::new(r"(?m)^(?:tricep|cargo run --release --) ([^#>|\n]*)").unwrap(),
    );
    for found in command.captures_iter(&blocks("sh").concat()) {
        // An argument before `--help` that is not known is still refused.
        let output = project.run(
            &found[1]
                .split_whitespace()
                .chain(["--help"])
                .collect::<Vec<_>>(),
        );
        assert_eq!(output.status, 0, "{}: {}", &found[0], output.stderr);
    }
}
