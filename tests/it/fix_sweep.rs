//! The fixes that `check --fix` applies add no error and do not change what is deployed.
//!
//! The ignored test holds that for every file below the folder that `TRICEP_CORPUS` names, or for every
//! `TRICEP_CORPUS_STEP`th. It edits in memory only.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tricep::disk::{Disk, find_sources};
use tricep_analysis::arm::{Expression, call, parse_expression};
use tricep_analysis::db::Database;
use tricep_analysis::edit::apply;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::testing::Fixture;
use tricep_compiler::build::{Environment, parameters, template};
use tricep_compiler::diagnostics::safe_fixes;
use tricep_compiler::lints;

#[test]
fn the_examples_of_the_rules() {
    let mut fixes = 0;
    for lint in lints::ALL {
        let mut fixture = Fixture::new(lint.bad);
        fixes += fix(&mut fixture.db, fixture.file)
            .unwrap_or_else(|problem| panic!("{}: {problem}", lint.code));
    }
    assert!(fixes >= 10, "only {fixes} fixes were tried");
}

#[test]
fn the_comparison_notices_a_change() {
    let built = |text: &str| {
        let fixture = Fixture::new(&format!(
            "param a string\nvar b = 'x'\noutput o string = {text}"
        ));
        deployed(&fixture.db, fixture.file).unwrap()
    };
    assert_eq!(built("concat(a, '{', b)"), built("'${a}{${b}'"));
    assert_ne!(built("concat(a, '-', b)"), built("'${b}-${a}'"));
    assert_ne!(built("concat(a, '-')"), built("'${a}'"));
}

#[test]
#[ignore = "needs a corpus"]
fn every_file_of_a_corpus() {
    let folder = std::env::var("TRICEP_CORPUS").expect("TRICEP_CORPUS names a folder");
    let step = std::env::var("TRICEP_CORPUS_STEP").map_or(1, |step| step.parse().unwrap());
    let mut paths: Vec<_> = find_sources(Path::new(&folder), 1).flatten().collect();
    paths.sort();
    let mut db = Database::new(Arc::new(Disk));
    let (mut fixes, mut files, mut problems) = (0, 0, Vec::new());
    for path in paths.iter().step_by(step) {
        let file = File::at(&db, path);
        match fix(&mut db, file) {
            Ok(count) => (fixes, files) = (fixes + count, files + usize::from(count > 0)),
            Err(problem) => problems.push(format!("{}: {problem}", path.display())),
        }
    }
    println!("{fixes} fixes in {files} files");
    assert!(fixes > 0 && problems.is_empty(), "{}", problems.join("\n"));
}

/// Fixes a file that builds until nothing is left, and returns the number of fixes. The edits are undone again.
fn fix(db: &mut Database, file: File) -> Result<usize, String> {
    let mut fixes = safe_fixes(db, file);
    let Some(before) = (!fixes.is_empty())
        .then(|| deployed(db, file).ok())
        .flatten()
    else {
        return Ok(0);
    };
    let (path, original, mut count) = (file.path(db).to_owned(), file.text(db).to_owned(), 0);
    while !fixes.is_empty() {
        count += fixes.len();
        let text = apply(
            db,
            file,
            &fixes
                .into_iter()
                .flat_map(|fix| fix.edits)
                .collect::<Vec<_>>(),
        );
        File::edit(db, &path, text.as_str().into());
        fixes = safe_fixes(db, file);
    }
    let after = deployed(db, file);
    File::edit(db, &path, original.as_str().into());
    difference(&before, &after?).map_or(Ok(count), Err)
}

/// The file's output, with one spelling for each value and without what nothing uses.
fn deployed(db: &Database, file: File) -> Result<Value, String> {
    let built = if file.kind(db) == FileKind::Bicep {
        template(db, file)
    } else {
        parameters(db, file, Environment::Read)
    };
    let text = built.map_err(|it| format!("{}: {}", it.diagnostic.code, it.diagnostic.message))?;
    let mut root: Value = serde_json::from_str(&text).unwrap();
    normalise(&mut root);
    let sections = root.as_object_mut().unwrap();
    let mut optional: Vec<(String, Value)> = Vec::new();
    for (section, mention) in [
        ("variables", "variables('#')"),
        ("definitions", "#/definitions/#"),
    ] {
        let (start, end) = mention.rsplit_once('#').unwrap();
        let Some(Value::Object(mut members)) = sections.remove(section) else {
            continue;
        };
        let Value::Array(loops) = members.remove("copy").unwrap_or(Value::Array(Vec::new())) else {
            continue;
        };
        let loops = loops
            .into_iter()
            .map(|it| (it["name"].as_str().unwrap().to_owned(), it));
        optional.extend(
            members
                .into_iter()
                .chain(loops)
                .map(|(name, it)| (format!("{start}{name}{end}"), it)),
        );
    }
    if let Some(Value::Array(namespaces)) = sections.remove("functions") {
        for namespace in &namespaces {
            for (name, function) in namespace["members"].as_object().unwrap() {
                optional.push((
                    format!("{}.{name}(", namespace["namespace"].as_str().unwrap()),
                    function.clone(),
                ));
            }
        }
    }
    let (mut kept, mut generated) = (root.to_string(), Vec::new());
    while let Some((_, index)) = (0..optional.len())
        .filter_map(|it| Some((first_use(&optional[it], &kept)?, it)))
        .min()
    {
        let (mention, value) = optional.remove(index);
        kept += &value.to_string();
        root[&mention] = value;
        let name = mention
            .trim_end_matches("')")
            .rsplit(['/', '\''])
            .next()
            .unwrap();
        if name.starts_with(['$', '_']) {
            generated.push((name.to_owned(), generated.len()));
        }
    }
    // The compiler numbers the names that it makes up, so they shift when another goes.
    generated.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let rename =
        |text: String, (name, number): &(String, usize)| text.replace(name, &format!("<{number}>"));
    Ok(serde_json::from_str(&generated.iter().fold(root.to_string(), rename)).unwrap())
}

/// An export counts as used, after all else.
fn first_use((mention, member): &(String, Value), kept: &str) -> Option<usize> {
    let is_whole = |at: &usize| {
        mention.ends_with(['(', ')']) || kept[at + mention.len()..].starts_with(['"', '/'])
    };
    let used = kept
        .match_indices(mention.as_str())
        .map(|(at, _)| at)
        .find(is_whole);
    used.or(member["metadata"]
        .get("__bicep_export!")
        .map(|_| usize::MAX))
}

fn normalise(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with('[') && text.ends_with(']') => {
            let Ok(mut expression) = parse_expression(&text[1..text.len() - 1]) else {
                return;
            };
            simplify(&mut expression);
            *value = match &expression {
                Expression::String(text) => text.as_str().into(),
                Expression::Null => Value::Null,
                _ => format!("[{expression}]").into(),
            };
        }
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(members) => {
            members.remove("_generator");
            members.values_mut().for_each(normalise);
            if let Some(Value::Array(entries)) = members.get_mut("dependsOn") {
                entries.sort_by_key(Value::to_string);
                entries.dedup();
            }
        }
        _ => {}
    }
}

/// Writes `format` as `concat`, flattens that, and gives null one spelling.
fn simplify(expression: &mut Expression) {
    expression.for_each_child_mut(&mut simplify);
    let Expression::Call(name, args) = &*expression else {
        return;
    };
    let parts = match (name.as_str(), args.first().and_then(Expression::as_str)) {
        ("null", _) => return *expression = Expression::Null,
        ("json", Some(text)) if text.trim().eq_ignore_ascii_case("null") => {
            return *expression = Expression::Null;
        }
        ("format", Some(pattern)) => filled(pattern, &args[1..]),
        ("concat", _) => Some(args.clone()),
        _ => None,
    };
    let Some(parts) = parts else { return };
    let flat = parts.into_iter().flat_map(|part| match part {
        Expression::Call(name, inner) if name == "concat" => inner,
        Expression::Int(number) => vec![number.to_string().as_str().into()],
        part => vec![part],
    });
    let mut joined: Vec<Expression> = Vec::new();
    for part in flat.filter(|part| part.as_str() != Some("")) {
        match (joined.last_mut(), part.as_str()) {
            (Some(Expression::String(last)), Some(text)) => *last = format!("{last}{text}").into(),
            _ => joined.push(part),
        }
    }
    *expression = match joined.len() {
        0 => "".into(),
        1 => joined.remove(0),
        _ => call("concat", joined),
    };
}

/// The pieces of a `format` pattern, unless it has more than plain `{0}` holes.
fn filled(mut pattern: &str, args: &[Expression]) -> Option<Vec<Expression>> {
    let mut parts: Vec<Expression> = Vec::new();
    while let Some(at) = pattern.find(['{', '}']) {
        let (brace, rest) = pattern[at..].split_at(1);
        parts.push(pattern[..at].into());
        let (part, rest) = match rest.strip_prefix(brace) {
            Some(rest) => (brace.into(), rest),
            None => rest.split_once('}').and_then(|(it, rest)| {
                Some((args.get(it.parse::<usize>().ok()?)?.clone(), rest))
            })?,
        };
        parts.push(part);
        pattern = rest;
    }
    parts.push(pattern.into());
    Some(parts)
}

/// The first place where the two differ.
fn difference(before: &Value, after: &Value) -> Option<String> {
    let inner = match (before, after) {
        _ if before == after => return None,
        (Value::Object(old), Value::Object(new)) => old
            .keys()
            .chain(new.keys())
            .find_map(|key| Some(format!("{key} {}", difference(&before[key], &after[key])?))),
        (Value::Array(old), Value::Array(new)) => old
            .iter()
            .zip(new)
            .find_map(|(old, new)| difference(old, new)),
        _ => None,
    };
    inner.or_else(|| {
        Some(format!(
            "was {:.300} and is {:.300}",
            before.to_string(),
            after.to_string()
        ))
    })
}
