//! Inputs built to exhaust the stack, the memory or the user's patience. Most go through `check`, `build`, `format`
//! and the server, with 2 GB of address space.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};
use tricep_syntax::testing::deep_declarations;
use tricep_tests::{Output, Project, error_codes, usual_capabilities};

use crate::project;

/// Without the linter, whose limits on counts would stop a build early.
const NO_LINTS: &str =
    "\n//- bicepconfig.json\n{ \"analyzers\": { \"core\": { \"enabled\": false } } }\n";

/// `line` with each number below `count` for `#`, and the next one for `§`.
fn repeated(line: &str, count: usize) -> String {
    (0..count)
        .map(|number| {
            line.replace('#', &number.to_string())
                .replace('§', &(number + 1).to_string())
        })
        .collect()
}

fn capped(project: &Project) -> Command {
    let mut shell = Command::new("sh");
    // Only Linux enforces this limit.
    let cap = if cfg!(target_os = "linux") {
        "ulimit -v 2000000;"
    } else {
        ""
    };
    shell
        .arg("-c")
        .arg(format!("{cap} exec \"$0\" \"$@\""))
        .arg(&project.program);
    shell
        .current_dir(&project.root)
        .env("HOME", &project.home)
        .env("TRICEP_OFFLINE", "1");
    shell
}

/// `code` is that of an error which all must report, or empty if there must be none.
#[track_caller]
fn check(fixture: &str, code: &str) {
    check_project(&project(&format!("{fixture}{NO_LINTS}")), code, code);
}

#[track_caller]
fn check_project(project: &Project, code: &str, code_of_build: &str) {
    let name = project.current.as_str();
    let build = if name.ends_with(".bicep") {
        "build"
    } else {
        "build-params"
    };
    for (command, code) in [("check", code), (build, code_of_build)] {
        let output =
            Output::of(capped(project).args([command, name, "--diagnostics-format", "concise"]));
        let report = output.stdout + &output.stderr;
        let is_expected = output.status == i32::from(!code.is_empty()) && report.contains(code);
        assert!(
            is_expected,
            "{command} gave {}: {report:.1000}",
            output.status
        );
    }
    assert!(Output::of(capped(project).args(["format", "--check", name])).status < 2);

    let mut editor = project.editor_from(
        &mut capped(project),
        json!({ "capabilities": usual_capabilities() }),
    );
    editor.open(name);
    let end = editor.position(name, editor.text(name).trim_end().len());
    for feature in ["hover", "completion", "documentSymbol", "selectionRange"] {
        let mut params = editor.document(name);
        (params["position"], params["positions"]) = (end.clone(), json!([end]));
        editor.request(&format!("textDocument/{feature}"), params);
    }
    let codes = error_codes(&Value::from(editor.diagnostics(name)));
    // In the editor an error in a module is shown in that module.
    let is_expected = if code.is_empty() {
        codes.is_empty()
    } else {
        codes.iter().any(|it| it == code || it == "BCP104")
    };
    assert!(is_expected, "the server gave {:?}", codes.first());
}

#[test]
fn large_files() {
    check(
        &format!("var a = [{}1]", "1,".repeat(tricep_syntax::MAX_BYTES / 2)),
        "limit-exceeded",
    );
    check(
        &"var a\n".repeat(tricep_syntax::MAX_DECLARATIONS + 1),
        "limit-exceeded",
    );

    let project = project("module m 'a.json' = {}");
    std::fs::File::create(project.path("a.json"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    check_project(&project, "BCP091", "BCP091");
    project.write(
        "a.json",
        format!(
            r#"{{ "variables": {{ "a": [{}1] }} }}"#,
            "1,".repeat(2_000_000)
        ),
    );
    assert!(
        project
            .run(&["check"])
            .stdout
            .contains("more than 2000000 values")
    );
    project.write("bicepconfig.json", " ".repeat(2 << 20));
    assert!(project.run(&["check"]).stdout.contains("larger than 1 MiB"));
}

#[test]
fn deep_brackets_and_long_operator_chains() {
    check(&deep_declarations(5000).concat(), "nesting-too-deep");
    let nested = |open: &str, core: &str, close: &str| {
        format!("{}{core}{}", open.repeat(490), close.repeat(490))
    };
    let (object, ty, sum) = (
        nested("{ a: ", "1", " }"),
        nested("{ a: ", "int", " }"),
        nested("p + ", "p", ""),
    );
    check(
        &format!("param p int\noutput a {ty} = {object}\noutput b int = {sum}"),
        "",
    );
}

#[test]
fn deep_json_and_yaml() {
    for (function, code) in [("loadJsonContent", "BCP186"), ("loadYamlContent", "BCP340")] {
        check(
            &format!(
                "var a = {function}('a.json')\n//- a.json\n{}",
                "[".repeat(100_000)
            ),
            code,
        );
    }
    let (path, document) = (
        "..*".repeat(12),
        format!("{}{}", "[".repeat(100), "]".repeat(100)),
    );
    check(
        &format!("var a = loadJsonContent('a.json', '${path}')\n//- a.json\n{document}"),
        "BCP235",
    );
    let definitions =
        repeated(r##""t#": { "$ref": "@/definitions/t§" }, "##, 5000).replace('@', "#");
    let template = format!(
        r##"{{ "$schema": "deploymentTemplate.json#", "resources": [], "definitions": {{ {definitions} "t5000": {{}} }},
        "parameters": {{ "a": {{ "$ref": "#/definitions/t0" }} }} }}"##
    );
    check(
        &format!("module m 'a.json' = {{ params: {{ a: 1 }} }}\n//- a.json\n{template}"),
        "BCP188",
    );
}

#[test]
fn long_chains_of_declarations() {
    let variables = |count| {
        format!(
            "param v0 int\n{}output o any = v{count}",
            repeated("var v§ = [v#]\n", count)
        )
    };
    check(&variables(1990), "");
    check(&variables(2100), "limit-exceeded");
    check(
        &format!(
            "type t0 = int\n{}param p t2100",
            repeated("type t§ = t#[]\n", 2100)
        ),
        "limit-exceeded",
    );
    let link = format!(
        "//- m#.bicep\nimport {{ v as v0 }} from 'm§.bicep'\n{}@export()\nvar v = v500\n",
        repeated("var v§ = [v#]\n", 500)
    );
    check(
        &format!("{}//- m20.bicep\n@export()\nvar v = 1", repeated(&link, 20)),
        "limit-exceeded",
    );
    check(
        &format!("{}var v3000 = v0", repeated("var v# = v§\n", 3000)),
        "BCP080",
    );
    check(
        &format!(
            "{}//- m250.bicep\n",
            repeated("//- m#.bicep\nmodule m 'm§.bicep' = {}\n", 250)
        ),
        "limit-exceeded",
    );
}

#[test]
fn values_and_types_that_double() {
    for step in [
        "'${v#}${v#}'",
        "[v#, v#]",
        "{ a: v#, b: v# }",
        "base64(string([v#, v#]))",
        "p ? [v#] : { a: v# }",
    ] {
        let steps = repeated(&format!("var v§ = {step}\n"), 64);
        check(
            &format!("param p bool\nvar v0 = 'a'\n{steps}output o any = v64"),
            "",
        );
    }
    let types = repeated(
        "type t§ = { a: t#, b: t# }\ntype u§ = { a: u#, b: u# }\n",
        64,
    );
    check(
        &format!("type t0 = int\ntype u0 = string\n{types}param p t64\noutput o u64 = p"),
        "BCP036",
    );
    let steps = repeated("var v§ = '${v#}${v#}'\n", 64);
    check(
        &format!("//- a.bicepparam\nusing none\nvar v0 = 'a'\n{steps}param a = v64"),
        "BCP338",
    );
    let aliases = repeated("a§: &a§ [*a#, *a#]\n", 64);
    check(
        &format!(
            "var a = loadYamlContent('a.yaml')\n//- a.yaml\na0: &a0 {}\n{aliases}",
            "a".repeat(100)
        ),
        "BCP340",
    );
}

#[test]
fn templates_that_double() {
    let modules = repeated(
        "//- m#.bicep\nmodule a 'm§.bicep' = {}\nmodule b 'm§.bicep' = {}\n",
        64,
    );
    check_project(
        &project(&format!("{modules}//- m64.bicep\n")),
        "",
        "limit-exceeded",
    );
}

#[test]
fn huge_ranges() {
    check(
        "output a array = [for i in range(0, 2000000000): i]\noutput b string = padLeft('a', 9000000000000)",
        "",
    );
    check(
        "//- a.bicepparam\nusing none\nparam a = range(0, 9223372036854775807)",
        "BCP338",
    );
}

#[test]
fn thousands_of_members() {
    let (properties, values) = (repeated("a#: int\n", 5000), repeated("a#: #\n", 5000));
    check(&format!("output o {{\n{properties}}} = {{\n{values}}}"), "");
    check(
        &format!(
            "output o object = union({}{{}})",
            repeated("{ a#: # }, ", 3000)
        ),
        "",
    );
    check(
        &format!(
            "type t = {}'z'\noutput o t[] = [{}]",
            repeated("'a#' | ", 2000),
            repeated("'a#', ", 2000)
        ),
        "",
    );
}

/// Whether `text` stops at the file's ceiling. Real work up to there takes long in a debug build, so most of the steps
/// go to one search, which is run once but paid for at each of its uses.
fn reaches_the_ceiling(fixture: &str) -> bool {
    // Declarations that do not depend on each other are checked from the last to the first.
    let (text, files) = fixture.split_at(fixture.find("//- ").unwrap_or(fixture.len()));
    const DOCUMENT_BYTES: usize = 1_000_000;
    let count = tricep_analysis::limits::FILE_STEPS / (DOCUMENT_BYTES / 8) - 16;
    let searches = repeated("var spent# = loadJsonContent('big.json', '$.*')\n", count);
    let document = format!("{{ \"a\": 1 }}{}", " ".repeat(DOCUMENT_BYTES));
    let project = project(&format!(
        "{text}\n{searches}{files}\n//- big.json\n{document}{NO_LINTS}"
    ));
    let output = Output::of(capped(&project).args(["check", "--diagnostics-format", "concise"]));
    output.status == 1 && output.stdout.contains("checking stops here")
}

#[test]
fn thousands_of_uses_of_a_wide_type() {
    let report = |fixture: &str| {
        let project = project(&format!("{fixture}{NO_LINTS}"));
        Output::of(capped(&project).args(["check", "--diagnostics-format", "concise"])).stdout
    };
    let wide = format!(
        "var v = [{}]\ntype t = {}-1\n",
        repeated("#, ", 5000),
        repeated("# | ", 5000)
    );
    let uses = |count| wide.clone() + &repeated("output o# string = first([...v, #])\n", count);
    assert!(
        report(&uses(10)).contains("error[BCP033]")
            && !report(&uses(10)).contains("limit-exceeded")
    );
    assert!(!reaches_the_ceiling(&uses(10)));
    assert!(reaches_the_ceiling(&uses(4200)));
    // Picking an item and naming a member do not go through the whole.
    assert_eq!(
        report(&(wide.clone() + &repeated("output o# int = v[#]\n", 4200))),
        ""
    );
    let unions = wide + &repeated("type u# = t | -§1\n", 4200);
    assert!(reaches_the_ceiling(&unions));

    let doubled = format!("type t0 = 1\n{}", repeated("type t§ = [t#, t#]\n", 30));
    check(&format!("{doubled}type u = t30 | [1]"), "limit-exceeded");
}

/// Many declarations, which must not change how the others are checked.
fn crowd() -> String {
    repeated("param p# int = 1\n", 600)
}

#[test]
fn a_long_list_of_objects_with_a_wide_enum_is_checked_to_its_end() {
    let object = format!("{{ kind: 'a', role: {}'z' }}", repeated("'r#' | ", 700));
    for ty in [
        format!("type t = {object}"),
        format!("@discriminator('kind')\ntype t = {object} | {{ kind: 'b' }}"),
    ] {
        let items = repeated("{ kind: 'a', role: 'r#' }, ", 600);
        let project = project(&format!(
            "{}{ty}\nparam a t[] = [{items}{{ kind: 'a', role: 1 }}]",
            crowd()
        ));
        let report = project
            .run(&["check", "--diagnostics-format", "concise"])
            .stdout;
        assert!(report.contains("error[BCP036]") && !report.contains("limit-exceeded"));
    }
}

#[test]
fn outputs_with_a_wide_type_are_built_among_many_declarations() {
    let module = format!(
        "//- m.bicep\noutput wide {}-1 = 1\noutput x int = 1",
        repeated("# | ", 700)
    );
    let reads = "(p1 > 0 ? m.outputs : n.outputs).x, ".repeat(200);
    let modules = "module m 'm.bicep' = {}\nmodule n 'm.bicep' = {}\n";
    check(
        &format!("{}{modules}output o array = [{reads}]\n{module}", crowd()),
        "",
    );
}

#[test]
fn a_path_folds_after_large_values() {
    let doubled = format!("var v0 = 'a'\n{}", repeated("var v§ = '${v#}${v#}'\n", 17));
    let large = "base64([v17, v17][0]), toUpper(v17), ".repeat(8);
    check(
        &format!(
            "{}{doubled}var a = [{large}loadTextContent('${{v0}}.txt')]\n//- a.txt\na",
            crowd()
        ),
        "",
    );
}

#[test]
fn a_filter_pays_for_the_entries_that_it_tests_and_picks() {
    let entries = repeated(
        &format!(r#"{{ "n": #, "text": "{}" }}, "#, "a".repeat(250)),
        700,
    );
    let searches = |filter: &str| {
        let calls = repeated(
            &format!("loadJsonContent('a.json', '$.all[?(@.n {filter} #)].text'), "),
            500,
        );
        format!(
            "{}var a = [{calls}]\n//- a.json\n{{ \"all\": [{entries}{{}}] }}",
            repeated("param p# int = 1\n", 100)
        )
    };
    check(&searches("=="), "");
    check(&searches("!="), "limit-exceeded");
}

#[test]
fn thousands_of_large_computed_values() {
    let doubled = format!("var v0 = 'a'\n{}", repeated("var v§ = '${v#}${v#}'\n", 17));
    let copies = |count| doubled.clone() + &repeated("var w# = '${v17}#'\n", count);
    check(&copies(50), "");
    assert!(reaches_the_ceiling(&copies(20_000)));
    let padded = repeated("param a# = '${v21}#'\n", 1200);
    let doubled = repeated("var v§ = '${v#}${v#}'\n", 21);
    check(
        &format!("//- a.bicepparam\nusing none\nvar v0 = 'a'\n{doubled}{padded}"),
        "BCP338",
    );
    let searches = repeated("var w# = loadJsonContent('a.json', '$[#:]')\n", 5000);
    assert!(reaches_the_ceiling(&format!(
        "{searches}//- a.json\n[{}1]",
        repeated("#, ", 50_000)
    )));
}

#[test]
fn a_declaration_that_runs_out_of_budget_is_an_error() {
    let wide = format!("var v = [{}]\n", repeated("#, ", 5000));
    let uses = |count| format!("{wide}var a = [{}]\n", repeated("v[p + #], ", count));
    check(&format!("param p int\n{}", uses(100)), "");
    check(&format!("param p int\n{}", uses(2000)), "limit-exceeded");
}

#[test]
fn a_value_too_deep_to_check_is_an_error() {
    let nested = repeated("var v§ = { a: v# }\n", 600);
    check(
        &format!("type t = {{ a: t? }}\nvar v0 = 1\n{nested}output o t = v600"),
        "limit-exceeded",
    );
}

#[test]
fn a_module_past_the_ceiling_stops_its_caller() {
    let searches = repeated("var w# = loadJsonContent('a.json', '$.*')\n", 400);
    let document = format!("{{ \"a\": 1 }}{}", " ".repeat(1_000_000));
    check(
        &format!("module m 'm.bicep' = {{}}\n//- m.bicep\n{searches}//- a.json\n{document}"),
        "limit-exceeded",
    );
}

#[test]
fn thousands_of_problems() {
    check(
        &format!("var a = [{}]", repeated("b#, ", 20_000)),
        "limit-exceeded",
    );
    let project = project(&format!(
        "{}output last int = ''",
        repeated("var unused# = 1\n", 6000)
    ));
    let report = project
        .run(&["check", "--diagnostics-format", "concise"])
        .stdout;
    assert!(
        report.starts_with("main.bicep:1:1: info[limit-exceeded]")
            && report.contains("error[BCP033]")
    );
    assert_eq!(report.lines().count(), 5001);
}

#[test]
fn cycles_of_modules_and_links() {
    check(
        "module a 'a.bicep' = {}\n//- a.bicep\nimport * as m from 'main.bicep'",
        "BCP095",
    );
    let project = project(
        "module a 'a/main.bicep' = {}\nmodule b 'b/main.bicep' = {}\nmodule c 'c.bicep' = {}",
    );
    for (link, target) in [("a", "."), ("b", "."), ("c.bicep", "c.bicep")] {
        symlink(target, project.path(link)).unwrap();
    }
    check_project(&project, "loop of symbolic links", "BCP091");
}

#[test]
fn devices_pipes_and_folders() {
    let uses = [
        "module m '§' = {}",
        "var a = loadTextContent('§')",
        "var a = loadFileAsBase64('§')",
    ];
    for (name, code) in [
        ("device.bicep", "BCP091"),
        ("pipe.bicep", "BCP091"),
        ("folder.bicep", "BCP275"),
    ] {
        for statement in uses {
            let project = project(&format!(
                "{}\n//- folder.bicep/a\n",
                statement.replace('§', name)
            ));
            symlink("/dev/zero", project.path("device.bicep")).unwrap();
            assert!(
                Command::new("mkfifo")
                    .arg(project.path("pipe.bicep"))
                    .status()
                    .unwrap()
                    .success()
            );
            check_project(&project, code, code);
        }
    }
}

#[test]
fn a_search_reads_no_device_as_a_gitignore() {
    for name in [".gitignore", "inner/.ignore", "../.gitignore"] {
        let project = project("//- main.bicep\n//- inner/a.txt\n");
        symlink("/dev/zero", project.path(name)).unwrap();
        assert_eq!(
            Output::of(capped(&project).arg("check")).status,
            0,
            "{name}"
        );
    }
}

#[test]
fn a_machine_with_many_cores_stays_under_the_cap() {
    let project = project(&repeated("//- m#.bicep\noutput a int = #\n", 300));
    let output = Output::of(
        capped(&project)
            .env("RAYON_NUM_THREADS", "128")
            .arg("check"),
    );
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn a_decorator_at_each_level_of_a_chain_of_modules() {
    let link = "@onlyIfModified({ types: ['Microsoft.Network/dnsZones'] })
module next 'm§.bicep' = {}
//- m§.bicep
";
    let zone = "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.example', location: 'global' }";
    // Each level's text was once copied for each level above it.
    let large = format!("metadata filler = '{}'\n", "a".repeat(2_000_000));
    let project = project(&format!("{}{large}{zone}", repeated(link, 45)));
    let output = Output::of(capped(&project).args(["check", "main.bicep"]));
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn each_command_says_when_a_plan_stops_early() {
    let text = "a".repeat(100_000);
    let project = project(&format!(
        "@onlyIfModified()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {{ name: 'a.example', location: 'global' }}
module outer 'outer.bicep' = [for i in range(0, 700): {{}}]
//- outer.bicep
module inner 'inner.bicep' = [for i in range(0, 700): {{}}]
//- inner.bicep
output text string = '{text}'
//- main.bicepparam
using 'main.bicep'
"
    ));
    for (command, status) in [
        ("plan main.bicepparam", 2),
        ("snapshot main.bicepparam", 1),
        ("eject --check main.bicep", 1),
    ] {
        let output = Output::of(capped(&project).args(command.split(' ')));
        let report = output.stdout + &output.stderr;
        assert!(
            output.status == status && report.contains("than Tricep will do"),
            "{command}: {report:.1000}"
        );
    }
}

#[test]
fn a_value_that_doubles_through_module_calls_ends_each_command() {
    for (ty, first, doubled, outcome) in [
        ("string", "'a'", "'${value}${value}'", "that Azure allows"),
        // A function's result that is too large is unknown.
        ("array", "[1]", "concat(value, value)", "[format("),
        (
            "object",
            "{ a: 1 }",
            "{ left: value, right: value }",
            "over the 4 MiB",
        ),
    ] {
        let link = format!(
            "param value {ty}\nmodule next 'm§.bicep' = {{ params: {{ value: {doubled} }} }}\n//- m§.bicep\n"
        );
        let project = project(&format!(
            "{}param value {ty}
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {{ name: 'a.example', location: 'global', tags: {{ size: 'n${{length(value)}}' }} }}
//- main.bicepparam
using 'main.bicep'
param value = {first}
",
            repeated(&link, 40)
        ));
        for command in ["plan --format json", "snapshot"] {
            let output = Output::of(
                capped(&project)
                    .args(command.split(' '))
                    .arg("main.bicepparam"),
            );
            let mut report = output.stdout + &output.stderr;
            if command == "snapshot" && output.status == 0 {
                report += &project.read("main.snapshot.json");
            }
            assert!(
                report.contains(outcome),
                "{command} with {ty}: {report:.1000}"
            );
        }
    }
}

#[test]
fn a_template_of_four_megabytes_is_planned_and_decompiled_whole() {
    let tags = repeated(&format!("tag#: '{}', ", "a".repeat(240)), 20);
    let zone = format!(
        "resource zone# 'Microsoft.Network/dnsZones@2018-05-01' = {{ name: 'z#.example', location: 'global', tags: {{ {} }} }}\n",
        tags.trim_end_matches(", ")
    );
    let project = project(&format!("{}{NO_LINTS}", repeated(&zone, 740)));
    assert_eq!(project.run(&["build", "main.bicep"]).status, 0);
    assert!(project.read("main.json").len() > 3_800_000);
    for (command, last) in [
        ("plan main.json", "Planned 740 resources"),
        ("plan main.bicep --against main.json", "in 740 resources"),
        ("decompile main.json --stdout", "z739.example"),
    ] {
        let output = Output::of(capped(&project).args(command.split(' ')));
        assert!(
            output.status == 0 && output.stdout.contains(last),
            "{command}: {:.1000}",
            output.stderr
        );
    }
}
