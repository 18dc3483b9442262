//! Every lint's examples are its first test. `tests/specs/lints` has the finer points.

use expect_test::expect_file;

use super::{ALL, Lint, fix, reference};
use crate::diagnostics::{Severity, all_diagnostics, diagnostics, findings, planned_findings};
use tricep_analysis::edit::apply;
use tricep_analysis::testing::Fixture;

#[test]
fn lints_are_sorted_by_code() {
    assert!(ALL.is_sorted_by(|a, b| a.code < b.code));
}

#[test]
fn the_reference_is_current() {
    expect_file!["../../../../docs/rules.md"].assert_eq(&reference());
}

#[test]
fn examples_hold() {
    let problems: Vec<String> = ALL
        .iter()
        .filter_map(|lint| Some(format!("{}: {}", lint.code, check(lint).err()?)))
        .collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn limits_are_exact() {
    let limits = [
        ("max-asserts", 32, "assert a# = true\n"),
        ("max-outputs", 64, "output o# int = 1\n"),
        ("max-params", 256, "param p# int\n"),
        ("max-resources", 800, "module m# 'empty.bicep' = {}\n"),
        ("max-variables", 512, "var v# = 1\n"),
    ];
    for (code, limit, line) in limits {
        for count in [limit, limit + 1] {
            let text: String = (0..count)
                .map(|number| line.replace('#', &number.to_string()))
                .collect();
            let fixture = Fixture::new(&format!("{text}//- empty.bicep\n"));
            let found = diagnostics(&fixture.db, fixture.file)
                .iter()
                .filter(|it| it.code == code)
                .count();
            assert_eq!(found, count - limit, "{code}");
        }
    }
}

fn check(lint: &Lint) -> Result<(), String> {
    let settings = format!(
        r#"{{"analyzers":{{"core":{{"rules":{{"{}":{{"level":"warning"}}}}}}}}}}"#,
        lint.code
    );
    let settings = format!("\n//- /bicepconfig.json\n{settings}");
    let mut fixture = Fixture::new(&format!("{}{settings}", lint.bad.trim_end()));
    let (name, good) = first_file(lint.good);
    if !is_reported(lint, &fixture)? && !NEEDS_MORE_THAN_FILES.contains(&lint.code) {
        return Err("the bad example is not reported".into());
    }
    let (db, file) = (&fixture.db, fixture.file);
    let edits: Vec<_> = findings(db, file)
        .chain(planned_findings(db, file))
        .filter(|it| it.code == lint.code)
        .filter_map(|it| fix(db, it))
        .collect();
    let fixed = apply(
        db,
        file,
        &edits
            .into_iter()
            .flat_map(|fix| fix.edits)
            .collect::<Vec<_>>(),
    );
    if lint.fix.is_some() && fixed.trim() != good && !NEEDS_MORE_THAN_FILES.contains(&lint.code) {
        return Err(format!("the fix gives\n{fixed}"));
    }
    fixture.edit(name, good);
    if is_reported(lint, &fixture)? {
        Err("the good example is reported".into())
    } else {
        Ok(())
    }
}

/// Their examples are too long to print, or depend on a download, an extension or git. They have tests of their own.
const NEEDS_MORE_THAN_FILES: &[&str] = &[
    "change-not-deployed",
    "max-asserts",
    "max-outputs",
    "max-params",
    "max-resources",
    "max-variables",
    "stacks-extensibility-compat",
    "template-too-large",
    "use-recent-module-versions",
];

fn is_reported(lint: &Lint, fixture: &Fixture) -> Result<bool, String> {
    let all = all_diagnostics(&fixture.db, fixture.file);
    match all
        .iter()
        .find(|it| it.severity == Severity::Error && it.code != lint.code)
    {
        Some(error) if !NEEDS_MORE_THAN_FILES.contains(&lint.code) => {
            Err(format!("{}: {}", error.code, error.message))
        }
        _ => Ok(all.iter().any(|it| it.code == lint.code)),
    }
}

fn first_file(example: &str) -> (&str, &str) {
    let named = example
        .trim()
        .strip_prefix("//- ")
        .and_then(|rest| rest.split_once('\n'));
    named.unwrap_or(("main.bicep", example.trim()))
}
