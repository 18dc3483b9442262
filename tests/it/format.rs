//! Formatting in the editor and on the command line, and the care taken in writing files.

use std::fs;

use serde_json::json;
use tricep_analysis::testing::Fixture;
use tricep_syntax::FormatOptions;
use tricep_tests::invariants::assert_formatting_keeps_output;

use crate::{project, utf16};

const UNTIDY: &str = "var a = {\nb:   'é'\n}\n";
const TIDY: &str = "var a = {\n  b: 'é'\n}\n";

fn options() -> serde_json::Value {
    json!({ "options": { "tabSize": 8, "insertSpaces": false } })
}

#[test]
fn the_editor_gets_small_edits_in_the_configured_style() {
    let project = project(&format!(
        "{UNTIDY}//- bicepconfig.json\n{}",
        json!({ "formatting": { "indentSize": 4 } })
    ));
    let mut editor = project.editor();
    let edits = editor.ask("formatting", options());
    assert!(
        edits.as_array().unwrap().iter().all(|edit| edit["newText"]
            .as_str()
            .unwrap()
            .trim()
            .is_empty())
    );
    editor.apply("main.bicep", &edits);
    assert_eq!(editor.text("main.bicep"), "var a = {\n    b: 'é'\n}\n");
    assert_eq!(editor.ask("formatting", options()), json!([]));
}

#[test]
fn range_formatting_keeps_to_the_selected_lines() {
    let project = project("var a = {\nb:  1\n$0c:  2\n$0d:  3\n}\n");
    let mut editor = project.editor();
    let edits = editor.ask("rangeFormatting", options());
    editor.apply("main.bicep", &edits);
    assert_eq!(
        editor.text("main.bicep"),
        "var a = {\nb:  1\n  c: 2\nd:  3\n}\n"
    );
}

#[test]
fn check_lists_files_and_changes_none() {
    let project = project(&format!("{UNTIDY}//- tidy.bicep\n{TIDY}"));
    let output = project.run(&["format", "--check"]);
    assert_eq!(
        (output.status, &*output.stdout),
        (1, "main.bicep is not formatted\n")
    );
    assert_eq!(project.read("main.bicep"), UNTIDY);
    assert_eq!(project.run(&["format"]).status, 0);
    assert_eq!(project.read("main.bicep"), TIDY);
    assert_eq!(project.run(&["format", "--check"]).status, 0);
}

#[test]
fn official_flags_choose_the_style_and_the_destination() {
    let project = project(UNTIDY);
    let style = [
        "--indent-kind",
        "Tab",
        "--newline-kind",
        "CRLF",
        "--insert-final-newline=false",
    ];
    let output = project.run(&[&["format", "main.bicep", "--stdout"], &style[..]].concat());
    assert_eq!(output.stdout, "var a = {\r\n\tb: 'é'\r\n}");
    project.run(&["format", "main.bicep", "--outdir", "out"]);
    project.run(&[
        "format",
        "--insert-final-newline",
        "main.bicep",
        "--outfile",
        "copy.bicep",
        "--indent-size",
        "2",
    ]);
    assert_eq!(
        ["out/main.bicep", "copy.bicep", "main.bicep"].map(|name| project.read(name)),
        [TIDY, TIDY, UNTIDY]
    );
}

#[test]
fn outputs_may_not_overwrite_each_other() {
    let project = project("//- a/main.bicep\n//- b/main.bicep\n");
    for flags in [&["--stdout"][..], &["--outfile", "out"]] {
        assert_eq!(project.run(&[&["format"], flags].concat()).status, 2);
        assert!(!project.path("out").exists());
    }
}

#[test]
fn encodings_and_byte_order_marks_are_kept() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
    ];
    let project = project("");
    for encode in encodings {
        project.write("main.bicep", encode(UNTIDY));
        assert_eq!(project.run(&["format"]).status, 0);
        assert_eq!(fs::read(project.path("main.bicep")).unwrap(), encode(TIDY));
    }
}

#[test]
fn a_misencoded_or_read_only_file_is_left_alone_and_the_others_are_done() {
    let project = project(&format!("{UNTIDY}//- locked.bicep\n{UNTIDY}"));
    project.write("latin.bicep", b"var a =   '\xe9'\n");
    let mut permissions = fs::metadata(project.path("locked.bicep"))
        .unwrap()
        .permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("locked.bicep"), permissions).unwrap();
    let output = project.run(&["format"]);
    assert!(
        output.status == 2
            && output.stderr.contains("UTF-8")
            && output.stderr.contains("read-only"),
        "{output:?}"
    );
    assert_eq!(
        fs::read(project.path("latin.bicep")).unwrap(),
        b"var a =   '\xe9'\n"
    );
    assert_eq!(
        [project.read("locked.bicep"), project.read("main.bicep")],
        [UNTIDY, TIDY]
    );
}

#[test]
fn a_broken_configuration_or_syntax_is_reported() {
    let project = project(&format!(
        "var a = (\n//- other/main.bicep\n{UNTIDY}//- other/bicepconfig.json\n{{ nope"
    ));
    let output = project.run(&["format"]);
    assert!(
        output.status == 1 && output.stderr.contains("bicepconfig.json"),
        "{output:?}"
    );
    assert!(output.stderr.contains("--> main.bicep:1"), "{output:?}");
    assert_eq!(
        [project.read("main.bicep"), project.read("other/main.bicep")],
        ["var a = (\n", UNTIDY]
    );
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = project(&format!("//- real/a.bicep\n{UNTIDY}"));
    fs::set_permissions(
        project.path("real/a.bicep"),
        fs::Permissions::from_mode(0o750),
    )
    .unwrap();
    symlink("real/a.bicep", project.path("link.bicep")).unwrap();
    assert_eq!(project.run(&["format", "link.bicep"]).status, 0);
    assert!(project.path("link.bicep").is_symlink());
    assert_eq!(project.read("real/a.bicep"), TIDY);
    assert_eq!(
        fs::metadata(project.path("real/a.bicep"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o750
    );
    assert_eq!(fs::read_dir(project.path("real")).unwrap().count(), 1);
    // Now the run meets the same file under two names.
    project.write("real/a.bicep", UNTIDY);
    assert_eq!(
        (project.run(&["format"]).status, project.read("link.bicep")),
        (0, TIDY.to_owned())
    );
}

#[test]
fn the_editor_formats_nothing_while_the_configuration_is_broken() {
    let project = project("var a =   1\n//- bicepconfig.json\n{ \"formatting\": ");
    let options = json!({ "options": { "tabSize": 2, "insertSpaces": true } });
    assert!(project.editor().ask("formatting", options).is_null());
}

#[test]
fn formatting_leaves_the_output_unchanged() {
    const TEMPLATE: &str = "@description('''\n  a\r\n b''')\nparam a (1 | -2)[] = [1, -2]\n\
        type t = { b: string?, c: [int, 'd' | 'e'] }\nfunc f(x t) int => x.c[0] > 1 ? -1 : 2 - -3\n\
        resource r 'A.b/c@2020-01-01' = [for (x, i) in a: if (x > 0) { name: '${x}-${ i }', properties: { ...{ f: [x] } } }]\n\
        output o array = map(a, x => { g: f({ c: [x, 'd'] }), h: r[0].?id ?? '' })\n";
    let gaps = [
        " ", "\t", "\n", "\r\n", "\n\n", "/* c */", " // c\n", "\n// c\n", ",",
    ];
    let (mut random, mut fixture, mut built) = (fastrand::Rng::with_seed(1), Fixture::new(""), 0);
    for _ in 0..200 {
        let mut text = TEMPLATE.to_owned();
        for _ in 0..3 {
            let (at, _) = random
                .choice(
                    text.match_indices([' ', '{', '}', '[', ']', ')'])
                        .collect::<Vec<_>>(),
                )
                .unwrap();
            text.insert_str(at, gaps[random.usize(..gaps.len())]);
        }
        let file = fixture.edit("main.bicep", &text);
        let options = FormatOptions {
            width: random.usize(..130),
            ..FormatOptions::default()
        };
        built += usize::from(assert_formatting_keeps_output(
            &mut fixture.db,
            file,
            &options,
        ));
    }
    assert!(built > 20, "only {built} texts were valid");
}

#[test]
fn a_switch_takes_true_or_false_as_the_next_word() {
    let project = project("var a = 1");
    let printed = |flags: &[&str]| {
        let output = project.run(&[&["format"], flags, &["main.bicep"]].concat());
        assert_eq!(output.status, 0, "{flags:?}: {output:?}");
        output.stdout
    };
    for flag in ["--insert-final-newline", "--insertFinalNewline"] {
        assert_eq!(printed(&["--stdout", flag, "false"]), "var a = 1");
        assert_eq!(printed(&["--stdout", flag, "True"]), "var a = 1\n");
        assert_eq!(printed(&["--stdout", flag]), "var a = 1\n");
    }
    assert_eq!(
        printed(&["--stdout", "true", "--insert-final-newline=False"]),
        "var a = 1"
    );
    assert_eq!(printed(&["--stdout", "false"]), "");
    assert_eq!(project.read("main.bicep"), "var a = 1\n");
}
