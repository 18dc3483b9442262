//! Working beside Microsoft's tools: the portable dialect, `tricep eject`, and the template of `build-params`.

use std::path::Path;

use expect_test::{Expect, expect};
use serde_json::{Value, json};
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::diagnostics;
use tricep_tests::Project;
use tricep_tests::simulator::{Cloud, GROUP, Mode};

use crate::dialect::built;
use crate::project;

const PORTABLE: &str = r#"{ "tricep": { "dialect": "portable" } }"#;
const ZONE: &str = "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {\n  name: 'a.com'\n  location: 'global'\n}\n";

/// Ejects, and shows that the result is portable and is left alone by a second run. Returns the report.
fn eject(project: &Project) -> String {
    let output = project.run(&["eject"]);
    assert_eq!(output.status, 0, "{output:?}");
    let check = project.run(&["check", "--config", "dialect=portable"]);
    assert_eq!(check.status, 0, "{check:?}");
    assert_eq!(project.run(&["eject", "--check"]).status, 0);
    output.stdout
}

/// Also with CRLF.
fn check(before: &str, after: Expect) {
    let ejected = |text: &str| {
        let project = project("");
        project.write("main.bicep", text);
        eject(&project);
        project.read("main.bicep")
    };
    let plain = ejected(before);
    after.assert_eq(&plain);
    assert_eq!(
        ejected(&before.replace('\n', "\r\n")),
        plain.replace('\n', "\r\n")
    );
}

#[test]
fn every_spelling_of_an_open_enum_is_ejected_with_its_comments() {
    check(
        "@sys.recommend(/* few */ [
  'a' // first
  'b'
])
@description('Kept.')
param a string

@metadata({ owner: 'web' })
param b  ('x' | 'y' | string)[]?

@export()
type c =
  | 80 // plain
  | 443
  | int // any other

@minLength(1)
type closed = ('p' | 'q')[]
@openEnum() // for now
param d closed

@maxLength(9)
type short = string
type e = { f: 'm' | short | null, g: [1 | int] }

func h(size 's' | string) string => size
",
        expect![[r#"
            /* few */
            @metadata({
              _bicep_autocomplete_suggestions: [
                'a' // first
                'b'
              ]
            })
            @description('Kept.')
            param a string

            @metadata({ owner: 'web', _bicep_autocomplete_suggestions: ['x', 'y'] })
            param b  string[]?

            @export()
            @metadata({
              _bicep_autocomplete_suggestions: [
                80 // plain
                443
              ]
            })
            type c = int // any other

            @minLength(1)
            type closed = ('p' | 'q')[]
            @metadata({ _bicep_autocomplete_suggestions: ['p', 'q'] }) // for now
            @minLength(1)
            param d string[]

            @maxLength(9)
            type short = string
            type e = {
              @metadata({ _bicep_autocomplete_suggestions: ['m'] })
              f: short?, g: [
              @metadata({ _bicep_autocomplete_suggestions: [1] })
              int] }

            func h(size string /* 's' | string */) string => size
        "#]],
    );
}

#[test]
fn ejecting_keeps_the_schemas() {
    let mut random = fastrand::Rng::with_seed(18);
    let mut source = "type closed = 'p' | 'q'\n".to_owned();
    for number in 0..60 {
        let (decorator, ty) = [
            ("@recommended(['b', 'a'])\n", "string"),
            ("@recommended([\n  2 // two\n  -1\n])\n", "int"),
            ("@openEnum()\n", "closed"),
            ("@openEnum()\n", "('it\\'s' | '\\${x}')"),
            ("", "('b' | string | 'a')"),
            ("", "(7 /* lucky */ | int)"),
        ][random.usize(..6)];
        let other = ["", "@description('d')\n", "@metadata({ a: 1 })\n"][random.usize(..3)];
        let suffix = ["", "?", "[]", "[]?"][random.usize(..4)];
        source += &match random.bool() {
            true => format!("{other}{decorator}param p{number} {ty}{suffix}\n"),
            false => format!("param p{number} {{\n{decorator}{other}it: {ty}{suffix}\n}}\n"),
        };
    }
    let project = project(&source);
    let parameters = || {
        let built = project.run(&["build", "main.bicep", "--stdout"]);
        built.json()["parameters"].take()
    };
    let before = parameters();
    assert_eq!(eject(&project), "Wrote main.bicep\n");
    assert_eq!(parameters(), before);
    let comments =
        |text: &str| text.matches("// two").count() + text.matches("/* lucky */").count();
    assert_eq!(comments(&project.read("main.bicep")), comments(&source));
}

#[test]
fn write_policies_are_ejected_and_listed() {
    let other = ZONE.replace("zone", "kept").replace("a.com", "b.com");
    let project = project(&format!(
        "param force bool = false\n\n// Slow to write.\n@onlyIfModified(!force /* on request */)\n{ZONE}\n@onlyIfNotExists(!force)\n{other}"
    ));
    expect![[r#"
        Wrote main.bicep

        What behaves differently:
          main.bicep
            `zone` is deployed every time, also when nothing has changed.
            `kept` is declared twice: `keptForced` writes it while `keepKept` is false. Make each later edit in both.
    "#]].assert_eq(&eject(&project));
    expect![[r#"
        param force bool = false

        // Slow to write.
        /* on request */
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
          name: 'a.com'
          location: 'global'
        }

        var keepKept = !force

        @onlyIfNotExists()
        resource kept 'Microsoft.Network/dnsZones@2018-05-01' = if (keepKept) {
          name: 'b.com'
          location: 'global'
        }

        resource keptForced 'Microsoft.Network/dnsZones@2018-05-01' = if (!keepKept) {
          name: 'b.com'
          location: 'global'
        }
    "#]]
    .assert_eq(&project.read("main.bicep"));
}

#[test]
fn a_read_that_the_official_form_would_break_is_listed() {
    let project = project(
        "resource db 'Microsoft.DBforMySQL/flexibleServers@2023-12-30' = { name: 'shop', location: 'westeurope' }
output all string[] = [db.properties.fullyQualifiedDomainName, db.properties.state]",
    );
    expect![[r#"
        This is standard Bicep already.

        What behaves differently:
          main.bicep
            Microsoft's compiler reads `db.properties.fullyQualifiedDomainName` from the answer to the PUT, which is known to lack it. Write `db.?properties!.fullyQualifiedDomainName`, a separate GET with any compiler.
            Microsoft's compiler reads `db.properties.state` from the answer to the PUT, and not with a separate GET.
    "#]].assert_eq(&eject(&project));
}

#[test]
fn a_condition_that_twins_cannot_keep_is_dropped_and_listed() {
    let conditional = ZONE.replace("= {", "= if (isOn) {");
    for resource in [conditional, format!("{ZONE}output it object = zone")] {
        let project = project(&format!(
            "param isOn bool = true\nparam keep bool = false\n@onlyIfNotExists(keep)\n{resource}"
        ));
        let report = eject(&project);
        assert!(report.contains("never updated") && report.contains("The plan differs"));
    }
}

#[test]
fn ejected_twins_deploy_as_the_condition_did() {
    let source = "param keep bool = false
param team string = 'a'

@description('The network.')
@onlyIfNotExists(keep)
resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = {
  name: 'web'
  location: team

  resource front 'subnets' = {
    name: 'front'
    properties: { addressPrefix: '${network.name} ${team}' }
  }
}

var frontId = network::front.id

@onlyIfNotExists(keep && team != 'c')
resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [
  for i in range(0, 2): {
    name: '${i}.com'
    location: 'global'
    tags: { front: frontId }
    properties: { zoneType: any(network.location) }
  }
]

resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = {
  parent: zones[1]
  name: 'www'
  properties: { metadata: { kind: zones[0].properties.zoneType } }
  dependsOn: [network]
}

output prefix string = network::front.properties.addressPrefix
output isLocal bool = zones[0].properties.zoneType == team
";
    let project = project(source);
    assert!(!eject(&project).contains("plan differs"));
    let ejected = project.read("main.bicep");
    expect![[r#"
        param keep bool = false
        param team string = 'a'

        var keepNetwork = keep

        @description('The network.')
        @onlyIfNotExists()
        resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = if (keepNetwork) {
          name: 'web'
          location: team

          resource front 'subnets' = {
            name: 'front'
            properties: { addressPrefix: '${network.name} ${team}' }
          }
        }

        @description('The network.')
        resource networkForced 'Microsoft.Network/virtualNetworks@2024-05-01' = if (!keepNetwork) {
          name: 'web'
          location: team

          resource front 'subnets' = {
            name: 'front'
            properties: { addressPrefix: '${networkForced.name} ${team}' }
          }
        }

        var frontId = network::front.id
        var keepZones = keep && team != 'c'

        @onlyIfNotExists()
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [
          for i in range(0, 2): if (keepZones) {
            name: '${i}.com'
            location: 'global'
            tags: { front: frontId }
            properties: { zoneType: any(keepNetwork ? network!.location : networkForced!.location) }
            dependsOn: [networkForced::front]
          }
        ]

        resource zonesForced 'Microsoft.Network/dnsZones@2018-05-01' = [
          for i in range(0, 2): if (!keepZones) {
            name: '${i}.com'
            location: 'global'
            tags: { front: frontId }
            properties: { zoneType: any(keepNetwork ? network!.location : networkForced!.location) }
            dependsOn: [networkForced::front]
          }
        ]

        resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = {
          parent: zones[1]
          name: 'www'
          properties: { metadata: { kind: keepZones ? zones[0]!.properties.zoneType : zonesForced[0]!.properties.zoneType } }
          dependsOn: [network, networkForced, zonesForced]
        }

        output prefix string = keepNetwork
          ? network::front!.properties.addressPrefix
          : networkForced::front!.properties.addressPrefix
        output isLocal bool = (keepZones ? zones[0]!.properties.zoneType : zonesForced[0]!.properties.zoneType) == team
    "#]].assert_eq(&ejected);
    let templates = [source, &ejected].map(built);
    for seed in 0..4 {
        let mut clouds = [Cloud::new(seed), Cloud::new(seed)];
        for (keep, team) in [(seed < 2, "a"), (true, "b"), (true, "c"), (false, "d")] {
            let values = json!({ "keep": keep, "team": team });
            let [before, after] = [0, 1]
                .map(|side| clouds[side].deploy(GROUP, &templates[side], &values, Mode::Complete));
            assert_eq!(before.unwrap(), after.unwrap(), "{values}");
            assert_eq!(clouds[0].writable_state(), clouds[1].writable_state());
            assert_eq!(clouds[0].puts.len(), clouds[1].puts.len(), "{values}");
        }
    }
}

#[test]
fn an_overridden_value_joins_each_list_that_it_reaches() {
    let project = project(
        "module vm 'vm.bicep' = {
  params: {
    #disable-next-line BCP088 allowed-value-overridden
    os: 'win11'
  }
}
//- vm.bicep
@allowed(['win10', 'linux'])
param os string
module disk 'disk.bicep' = { params: { os: os } }
//- disk.bicep
param os 'win10' | 'linux' | 'bsd'
output os string = os
",
    );
    expect![[r#"
        Wrote disk.bicep
        Wrote main.bicep
        Wrote vm.bicep

        What behaves differently:
          main.bicep
            `os` in vm.bicep now allows `'win11'`, for every caller.
          vm.bicep
            `os` in disk.bicep now allows `'win11'`, for every caller.
    "#]]
    .assert_eq(&eject(&project));
    assert!(!project.read("main.bicep").contains("#disable"));
    assert!(project.read("disk.bicep").contains("'bsd' | 'win11'"));
}

#[test]
fn a_template_with_an_overridden_list_is_copied() {
    let template = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "parameters": { "os": { "type": "string", "allowedValues": ["win10"] } },
        "resources": [],
    });
    let project = project(&format!(
        "module vm 'vm.json' = {{\n  params: {{\n    #disable-next-line BCP036\n    os: 'bsd'\n  }}\n}}\n\
         //- prod.bicepparam\nusing 'vm.json'\n#disable-next-line BCP033\nparam os = 'bsd'\n//- vm.json\n{template}"
    ));
    expect![[r#"
        Wrote main.bicep
        Wrote main.vm.json
        Wrote prod.bicepparam
        Wrote prod.relaxed.json

        What behaves differently:
          main.bicep
            'vm.json' is replaced by main.vm.json, a copy without the overridden lists. The copy does not follow changes to the original.
          prod.bicepparam
            'vm.json' is replaced by prod.relaxed.json, a copy without the overridden lists. The copy does not follow changes to the original.
    "#]].assert_eq(&eject(&project));
    assert!(project.read("vm.json").contains("allowedValues"));
    assert!(!project.read("main.vm.json").contains("allowedValues"));
    assert_eq!(
        project.read("prod.bicepparam"),
        "using 'prod.relaxed.json'\nparam os = 'bsd'\n"
    );
}

#[test]
fn nothing_is_written_unless_all_can_be() {
    let open = "param a 'x' | string\n";
    for obstacle in [
        "var broken = missing",
        "@recommended(['a'])\n@metadata({ _bicep_autocomplete_suggestions: ['b'] })\nparam both string",
    ] {
        let project = project(&format!("{open}//- other.bicep\n{obstacle}"));
        let output = project.run(&["eject"]);
        assert_eq!(output.status, 1, "{output:?}");
        assert!(output.stderr.contains("Nothing was changed"));
        assert_eq!(project.read("main.bicep"), open);
    }
    let project = project(open);
    assert_eq!(project.run(&["eject", "--check"]).status, 1);
    assert_eq!(project.read("main.bicep"), open);
}

#[test]
fn every_example_is_ejected_with_the_same_plan() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    for example in std::fs::read_dir(examples).unwrap() {
        let project = project("");
        project.copy(&example.unwrap().path(), "");
        let report = eject(&project);
        assert!(
            !report.contains("plan differs") && !report.contains("now fails"),
            "{report}"
        );
    }
}

/// The text of `name` after the action whose title starts with `title`, at the cursor of `fixture`.
fn after_action(fixture: &str, title: &str, name: &str) -> Option<String> {
    let project = project(fixture);
    let mut editor = project.editor();
    let (text, cursor) = (editor.text("main.bicep"), "/*|*/");
    editor.replace("main.bicep", cursor, "");
    let position = editor.position("main.bicep", text.find(cursor).unwrap());
    let params = json!({
        "textDocument": { "uri": project.uri("main.bicep") },
        "range": { "start": position, "end": position },
        "context": { "diagnostics": [] },
    });
    let actions = editor.request("textDocument/codeAction", params);
    let is_chosen = |it: &&Value| it["title"].as_str().unwrap().starts_with(title);
    let mut action = actions.as_array().unwrap().iter().find(is_chosen)?.clone();
    if action["edit"].is_null() {
        action = editor.request("codeAction/resolve", action);
    }
    editor.apply_workspace_edit(&action["edit"]);
    Some(editor.text(name))
}

#[test]
fn actions_convert_between_the_spellings() {
    let after = |fixture: &str, title: &str| after_action(fixture, title, "main.bicep").unwrap();
    let dialect = "@recommended([\n  'a' // why\n])\nparam /*|*/os string\n";
    let portable = "@metadata({\n  _bicep_autocomplete_suggestions: [\n    'a' // why\n  ]\n})\nparam /*|*/os string\n";
    let plain = |text: &str| text.replace("/*|*/", "");
    assert_eq!(
        after(dialect, "Move the suggestions to `@metadata`"),
        plain(portable)
    );
    assert_eq!(
        after(portable, "Move the suggestions to `@recommended`"),
        plain(dialect)
    );
    assert_eq!(
        after(portable, "Allow only"),
        plain(dialect).replace("recommended", "allowed")
    );
    let shared =
        "@metadata({ a: 1, _bicep_autocomplete_suggestions: [1, 2] })\ntype /*|*/t = int\n";
    assert_eq!(
        after(shared, "Move"),
        "@metadata({ a: 1 })\n@recommended([1, 2])\ntype t = int\n"
    );
    assert_eq!(
        after(shared, "Allow only"),
        "@metadata({ a: 1 })\ntype t = 1 | 2\n"
    );
}

#[test]
fn a_portable_project_gets_only_portable_actions() {
    let after = |source: &str, title: &str| {
        after_action(
            &format!("{source}//- bicepconfig.json\n{PORTABLE}"),
            title,
            "main.bicep",
        )
    };
    let open = "@metadata({ _bicep_autocomplete_suggestions: ['a', 'b'] })\nparam os string\n";
    assert_eq!(
        after(
            "@allowed(['a', 'b'])\nparam /*|*/os string\n",
            "Only suggest"
        )
        .unwrap(),
        open
    );
    assert_eq!(
        after("param /*|*/os 'a' | 'b'\n", "Only suggest").unwrap(),
        open
    );
    assert_eq!(
        after("param os /*|*/'a' | 'b' | string\n", "Move").unwrap(),
        open
    );
    assert_eq!(after(&open.replace("os s", "/*|*/os s"), "Move"), None);
    assert_eq!(
        after(&format!("@/*|*/onlyIfModified()\n{ZONE}"), "Remove `@only").unwrap(),
        ZONE
    );
    let rejected =
        "module m 'm.bicep' = {\n  params: { os: /*|*/'z' }\n}\n//- m.bicep\nparam os 'a' | 'b'\n";
    assert_eq!(after(rejected, "Override"), None);
}

#[test]
fn no_fix_turns_a_read_of_the_put_response_into_a_get() {
    let pool = "resource pool 'Microsoft.DesktopVirtualization/hostPools@2023-09-05' = { name: 'p', location: 'x' }\n";
    let after = |read: &str, title: &str| {
        let fixture = format!("{pool}output it string = /*|*/{read}\n");
        let text = after_action(&fixture, title, "main.bicep")?;
        Some(text.rsplit_once(" = ")?.1.trim_end().to_owned())
    };
    let right = "reference(pool.id).registrationInfo.token";
    assert_eq!(after(right, "Use the symbol"), None);
    assert_eq!(after(right, "Add the API version"), None);
    for get in ["pool.properties", "reference(pool.id, '2023-09-05')"] {
        let read = format!("{get}.registrationInfo.token");
        assert_eq!(after(&read, "Read the answer").unwrap(), right);
    }
    assert_eq!(
        after("reference(pool.id).objectId", "Use the symbol").unwrap(),
        "pool.properties.objectId"
    );
}

#[test]
fn completion_knows_the_portable_spelling() {
    let labels = |fixture: &str| {
        let project = project(fixture);
        let mut editor = project.editor();
        let answer = editor.ask("completion", json!({}));
        let items = answer["items"].as_array().unwrap().iter();
        items
            .map(|it| it["label"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    for (ty, value) in [("string", "$0"), ("array", "[$0]"), ("string[]?", "[$0]")] {
        let offered = labels(&format!(
            "@metadata({{ _bicep_autocomplete_suggestions: ['z'] }})\nparam a {ty} = {value}"
        ));
        assert!(offered.contains(&"'z'".to_owned()), "{ty}: {offered:?}");
    }
    let offered = labels(&format!(
        "@$0\nparam a string\n//- bicepconfig.json\n{PORTABLE}"
    ));
    assert!(offered.contains(&"recommended values".to_owned()));
    assert!(
        !offered
            .iter()
            .any(|it| it == "recommended" || it == "openEnum")
    );
}

#[test]
fn an_override_in_a_parameter_file_needs_its_template() {
    let project = project(
        "@allowed(['B1'])\nparam sku string\noutput sku string = sku\n//- prod.bicepparam\nusing 'main.bicep'\n\
         #disable-next-line BCP088 allowed-value-overridden\nparam sku = 'P1'\n",
    );
    let build =
        |flags: &[&str]| project.run(&[&["build-params", "prod.bicepparam"], flags].concat());
    let denied = build(&["--deny-warnings"]);
    assert!(denied.status == 1 && denied.stderr.contains("override-needs-template"));
    assert!(!project.path("prod.json").exists());
    assert_eq!(build(&["--stdout"]).stderr, "");
    assert!(
        build(&["--stdout", "--no-template"])
            .stderr
            .contains("override-needs-template")
    );

    project.write("prod.template.json", r#"{ "resources": [] }"#);
    assert_eq!(build(&["--with-template"]).status, 2);
    assert!(!project.path("prod.json").exists());
    for value in ["P1", "P2"] {
        project.write(
            "prod.bicepparam",
            project.read("prod.bicepparam").replace("P1", value),
        );
        let output = build(&["--with-template", "--deny-warnings", "--outdir", "out"]);
        assert_eq!((output.status, &*output.stderr), (0, ""));
        assert!(project.read("out/prod.json").contains(value));
        assert!(
            !project
                .read("out/prod.template.json")
                .contains("allowedValues")
        );
    }
}

#[test]
fn suggestions_in_metadata_change_no_verdict() {
    let source = "@metadata({ KEY: [1, 20, 99] })\n@maxValue(30)\nparam n int
@metadata({ KEY: ['a', 'zz'] })\n@maxLength(3)\nparam s string
@metadata({ KEY: [1, 20] })\nparam list int[]
@metadata({ KEY: [1, 20] })\ntype count = int
param holder { n: count, maybe: count? }
func narrowed(n count) 1 | 2 => n
output direct 1 | 2 = n
output member 1 | 2 = holder.n
output defaulted 1 | 2 = holder.?maybe ?? 1
output item 1 | 2 = list[0]
output chosen 1 | 2 = n > 1 ? holder.n : 1
output text 'a' | 'b' = s
output lowered 'a' | 'b' = toLower(s)
@minValue(50)\noutput tooSmall int = n
@minLength(5)\noutput tooShort string = s";
    for key in ["other", "_bicep_autocomplete_suggestions"] {
        let fixture = Fixture::new(&source.replace("KEY", key));
        let found = diagnostics(&fixture.db, fixture.file).iter();
        let codes = Vec::from_iter(found.map(|it| it.code.to_string()));
        assert_eq!(codes, ["BCP328", "BCP333"], "{key}");
    }
}
