//! The code depends only downward, in the order that `docs/architecture.md` gives.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// The path and the text of each source file under `folder`, without its tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(folder)
        .join("src");
    let paths = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let name = path
            .strip_prefix(&root)
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/");
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        let code = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .lines();
        (
            name,
            code.filter(|line| !line.trim_start().starts_with("//"))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    };
    let all = paths
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(read);
    all.filter(|(name, _)| {
        !name.contains("tests") && !name.ends_with("/testing.rs") && name != "lib.rs"
    })
    .collect()
}

#[test]
fn a_module_of_analysis_uses_only_those_above_it() {
    let page = include_str!("../../docs/architecture.md");
    let section = page
        .split("\n## ")
        .find(|it| it.starts_with("Layers"))
        .unwrap();
    let order: Vec<&str> = section
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
        .collect();
    let rank = |module: &str| {
        order
            .iter()
            .position(|it| *it == module)
            .unwrap_or_else(|| panic!("list `{module}`"))
    };
    let path = Regex::new(r"\bcrate::(?:\{([^}]*)\}|(\w+))").unwrap();
    let mut upward = Vec::new();
    for (name, text) in ["analysis", "analysis/compiler"]
        .into_iter()
        .flat_map(sources)
    {
        let own = name.split(['/', '.']).next().unwrap();
        for found in path.captures_iter(&text) {
            let used = found
                .get(1)
                .or(found.get(2))
                .unwrap()
                .as_str()
                .split(',')
                .map(str::trim);
            let below = used.filter(|it| !it.is_empty() && own != "db" && rank(it) > rank(own));
            upward.extend(below.map(|it| format!("{name} uses {it}")));
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn the_core_knows_nothing_of_the_world_outside() {
    let outside =
        Regex::new(r"\b(std::(fs|env|process)|TcpStream|tokio|tower_lsp|lsp_types|ropey)\b")
            .unwrap();
    let syntax = sources("syntax");
    let analysis = [
        "analysis",
        "analysis/plan",
        "analysis/compiler",
        "analysis/ide",
        "analysis/decompile",
    ]
    .map(sources)
    .concat();
    assert!(syntax.iter().all(|(_, text)| !text.contains("salsa")));
    let found = syntax
        .iter()
        .chain(&analysis)
        .filter_map(|(name, text)| Some((name, outside.find(text)?.as_str())));
    assert_eq!(found.collect::<Vec<_>>(), []);
}
