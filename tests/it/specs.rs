//! Runs the Markdown files under `tests/specs`, whose `README.md` describes their form.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use tricep_analysis::config;
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::line_index;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::{Diagnostic, Severity, all_diagnostics};
use tricep_compiler::lints;

const LEVELS: [(&str, Severity); 4] = [
    ("error", Severity::Error),
    ("warning", Severity::Warning),
    ("info", Severity::Info),
    ("hint", Severity::Hint),
];

#[test]
fn specs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name("tests")
        .join("specs");
    let filter = std::env::var("SPEC").unwrap_or_default();
    let (mut count, mut problems) = (0, Vec::new());
    for path in markdown_files(&root) {
        let (name, text) = (
            path.strip_prefix(&root).unwrap().display(),
            fs::read_to_string(&path).unwrap(),
        );
        for mut case in cases(&text)
            .into_iter()
            .filter(|it| format!("{name} {}", it.heading).contains(&filter))
        {
            case.lints
                .extend(path.file_stem().and_then(|stem| stem.to_str()));
            let shown = |(line, problem): (usize, String)| {
                format!("{name}:{line} ({}): {problem}", case.heading)
            };
            problems.extend(case.run().into_iter().map(shown));
            count += 1;
        }
    }
    assert!(count > 0, "no case matches SPEC={filter}");
    assert!(
        problems.is_empty(),
        "{} problems in {count} cases:\n{}",
        problems.len(),
        problems.join("\n")
    );
}

#[test]
fn the_runner_notices_what_is_wrong() {
    let text = "# a\n```bicep\nvar a = b\nvar c = 1 // error: BCP057\nvar d = e // error: BCP057 \"zzz\"\n```";
    let lines: Vec<usize> = cases(text)[0]
        .run()
        .into_iter()
        .map(|(line, _)| line)
        .collect();
    assert_eq!(lines, [3, 4, 5, 5]);
}

#[derive(Default)]
struct Case<'a> {
    heading: &'a str,
    lints: Vec<&'a str>,
    files: Vec<Source<'a>>,
}

#[derive(Default)]
struct Source<'a> {
    name: &'a str,
    text: String,
    /// For each line of `text`, its number in the Markdown file.
    lines: Vec<usize>,
    assertions: Vec<Assertion<'a>>,
}

struct Assertion<'a> {
    /// An index into `Source::lines`.
    line: usize,
    severity: Severity,
    code: &'a str,
    message: &'a str,
}

impl Case<'_> {
    /// Each problem with its line in the Markdown file.
    fn run(&self) -> Vec<(usize, String)> {
        let asserted = self
            .files
            .iter()
            .flat_map(|file| &file.assertions)
            .map(|it| it.code);
        let watched: Vec<&str> = asserted.chain(self.lints.iter().copied()).collect();
        let text: String = self
            .files
            .iter()
            .map(|file| format!("//- {}\n{}", file.name, file.text))
            .collect();
        // The configuration lies above the project, so that a case's own is nearer.
        let fixture = Fixture::new(&format!(
            "{text}//- /{}\n{}",
            config::FILE_NAME,
            turning_on(&watched)
        ));
        let (db, mut problems) = (&fixture.db, Vec::new());
        for source in &self.files {
            let file = fixture.named(source.name);
            if file.kind(db) == FileKind::Json || !source.name.contains(".bicep") {
                continue;
            }
            let mut unmet: Vec<&Assertion<'_>> = source.assertions.iter().collect();
            let is_watched = |it: &&Diagnostic| {
                lints::find(&it.code).is_none() || watched.contains(&it.code.name())
            };
            for found in all_diagnostics(db, file).iter().filter(is_watched) {
                let line = line_index(db, file).line(found.range.start()) as usize;
                match unmet
                    .iter()
                    .position(|it| source.line(it.line) == source.line(line) && it.matches(found))
                {
                    Some(position) => _ = unmet.remove(position),
                    None => problems.push((
                        source.line(line),
                        format!(
                            "unexpected {:?} {}: {}",
                            found.severity, found.code, found.message
                        ),
                    )),
                }
            }
            let missing = |it: &Assertion<'_>| {
                format!("missing {:?} {} {}", it.severity, it.code, it.message)
            };
            problems.extend(
                unmet
                    .into_iter()
                    .map(|it| (source.line(it.line), missing(it))),
            );
        }
        problems.sort();
        problems
    }
}

impl<'a> Source<'a> {
    fn add_line(&mut self, number: usize, line: &'a str) {
        let start = line
            .match_indices("// ")
            .map(|(at, _)| at)
            .find(|&at| assertion(&line[at..], 0).is_some());
        let (code, mut rest) = start.map_or((line, ""), |at| (line[..at].trim_end(), &line[at..]));
        while !rest.is_empty() {
            let Some((next, after)) = assertion(rest, self.lines.len()) else {
                panic!("line {number}: `{rest}` is not an assertion");
            };
            self.assertions.push(next);
            rest = after.trim();
        }
        if start.is_none() || !code.is_empty() {
            self.text.extend([code, "\n"]);
            self.lines.push(number);
        }
    }

    /// The end of the file counts as its last line.
    fn line(&self, index: usize) -> usize {
        self.lines
            .get(index)
            .or(self.lines.last())
            .copied()
            .unwrap_or_default()
    }
}

impl Assertion<'_> {
    fn matches(&self, found: &Diagnostic) -> bool {
        self.severity == found.severity
            && found.code == self.code
            && found.message.contains(self.message)
    }
}

fn assertion(text: &str, line: usize) -> Option<(Assertion<'_>, &str)> {
    let (level, rest) = text.strip_prefix("// ")?.split_once(": ")?;
    let &(_, severity) = LEVELS.iter().find(|(name, _)| *name == level)?;
    let (code, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let (message, rest) = rest
        .strip_prefix('"')
        .and_then(|rest| rest.split_once('"'))
        .unwrap_or(("", rest));
    Some((
        Assertion {
            line,
            severity,
            code,
            message,
        },
        rest,
    ))
}

fn cases(markdown: &str) -> Vec<Case<'_>> {
    let (mut cases, mut case) = (Vec::new(), Case::default());
    let mut lines = (1..).zip(markdown.lines());
    while let Some((_, line)) = lines.next() {
        if let Some(info) = line.strip_prefix("```") {
            let name = match info.split_once(' ').map_or(info, |(_, name)| name.trim()) {
                "bicep" => "main.bicep",
                "bicepparam" => "main.bicepparam",
                "json" => config::FILE_NAME,
                name => name,
            };
            let mut source = Source {
                name,
                ..Source::default()
            };
            lines
                .by_ref()
                .take_while(|(_, line)| *line != "```")
                .for_each(|(at, line)| source.add_line(at, line));
            assert!(
                case.files.iter().all(|it| it.name != name),
                "`{}` has two files called {name}",
                case.heading
            );
            case.files.extend(name.contains('.').then_some(source));
        } else if let Some(codes) = line
            .strip_prefix("<!-- lints:")
            .and_then(|rest| rest.strip_suffix("-->"))
        {
            case.lints = codes.split_whitespace().collect();
            assert!(
                case.lints.iter().all(|code| lints::find(code).is_some()),
                "an unknown lint in `{line}`"
            );
        } else if line.starts_with('#') {
            let next = Case {
                heading: line.trim_start_matches(['#', ' ']),
                lints: case.lints.clone(),
                files: vec![],
            };
            cases.push(std::mem::replace(&mut case, next));
        }
    }
    cases
        .into_iter()
        .chain([case])
        .filter(|case| !case.files.is_empty())
        .collect()
}

fn turning_on(codes: &[&str]) -> Value {
    let off = codes
        .iter()
        .filter_map(|code| lints::find(code))
        .filter(|lint| lint.default_level.is_none());
    let rules: Map<String, Value> = off
        .map(|lint| (lint.code.into(), json!({ "level": "warning" })))
        .collect();
    json!({ "analyzers": { "core": { "rules": rules } } })
}

fn markdown_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let all = paths.into_iter().flat_map(|path| {
        if path.is_dir() {
            markdown_files(&path)
        } else {
            vec![path]
        }
    });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}
