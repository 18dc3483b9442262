//! `tricep plan --since` and `--against`.

use std::fs;

use expect_test::expect;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use super::{command, run};

const SHOP: &str = "//- infra/prod.bicepparam
using 'main.bicep'
param stage = 'prod'
param password = 'hunter1'
param size = 'S3'
//- infra/dev.bicepparam
using 'main.bicep'
param stage = 'dev'
param password = 'hunter0'
//- infra/main.bicep
param stage string
param size string = 'Basic'
@secure()
param password string
module data 'data.bicep' = { params: { name: 'orders-${stage}', size: size, password: password } }
//- infra/data.bicep
param name string
param size string
@secure()
param password string
resource server 'Microsoft.Sql/servers@2021-11-01' = {
  name: name
  location: 'westeurope'
  tags: loadJsonContent('tags.json')
  properties: { administratorLogin: 'shop', administratorLoginPassword: password }
  resource database 'databases' = { name: 'orders', location: 'westeurope', sku: { name: size } }
}
//- infra/tags.json
{ \"owner\": \"web\" }
";

fn shop() -> Project {
    let project = crate::project(SHOP);
    project.commit();
    project
}

fn replace(project: &Project, name: &str, old: &str, new: &str) {
    let text = project.read(name);
    assert!(text.contains(old), "{text}");
    project.write(name, text.replace(old, new));
}

fn json_of(project: &Project, line: &str) -> Value {
    run(project, &format!("{line} --format json")).json()
}

#[test]
fn a_renamed_server_stands_out_as_a_new_and_empty_one() {
    let project = shop();
    replace(&project, "infra/prod.bicepparam", "'prod'", "'live'");
    let output = run(&project, "plan --since HEAD");
    assert_eq!((output.status, &*output.stderr), (0, ""));
    expect![[r#"
        infra/dev.bicepparam since HEAD
        No changes, in 2 resources.

        infra/prod.bicepparam since HEAD

          ! Microsoft.Sql/servers 'orders-prod' => 'orders-live'  (data > server)
              This is a new, empty server. The old one is left behind with its data, or a stack deletes it.

          ! Microsoft.Sql/servers/databases 'orders-prod/orders' => 'orders-live/orders'  (data > server::database)
              This is a new, empty database. The old one is left behind with its data, or a stack deletes it.

        Resources: 2 with a new id.
    "#]].assert_eq(&output.stdout);
    expect![[r#"
        ## Deployment plan

        ### `infra/prod.bicepparam` since `HEAD`

        Resources: 2 with a new id.

        > [!WARNING]
        > **A changed id makes a new resource.**
        > - `Microsoft.Sql/servers 'orders-prod' => 'orders-live'  (data > server)`: This is a new, empty server. The old one is left behind with its data, or a stack deletes it.
        > - `Microsoft.Sql/servers/databases 'orders-prod/orders' => 'orders-live/orders'  (data > server::database)`: This is a new, empty database. The old one is left behind with its data, or a stack deletes it.

        ```diff
        ! Microsoft.Sql/servers 'orders-prod' => 'orders-live'  (data > server)
              This is a new, empty server. The old one is left behind with its data, or a stack deletes it.
        ! Microsoft.Sql/servers/databases 'orders-prod/orders' => 'orders-live/orders'  (data > server::database)
              This is a new, empty database. The old one is left behind with its data, or a stack deletes it.
        ```

        ### `infra/dev.bicepparam` since `HEAD`

        No changes, in 2 resources.
    "#]].assert_eq(&run(&project, "plan --since HEAD --format markdown").stdout);
    let coloured = Output::of(command(&project, "plan --since HEAD").env("CLICOLOR_FORCE", "1"));
    assert!(
        coloured
            .stdout
            .contains("\x1b[31m  ! Microsoft.Sql/servers")
    );
}

#[test]
fn only_a_change_gives_the_status_one_and_only_if_that_is_asked_for() {
    let project = shop();
    replace(
        &project,
        "infra/main.bicep",
        "module data",
        "// Moved.\nmodule store",
    );
    assert_eq!(run(&project, "plan --since HEAD --exit-code").status, 0);
    replace(&project, "infra/tags.json", "web", "data");
    assert_eq!(run(&project, "plan --since HEAD --exit-code").status, 1);
    assert_eq!(run(&project, "plan --since HEAD").status, 0);
    assert_eq!(
        json_of(&project, "plan --since HEAD")[0]["resources"][0]["differences"],
        json!([{ "path": "tags.owner", "old": "web", "new": "data" }])
    );
}

#[test]
fn no_format_shows_a_secret() {
    let project = shop();
    replace(&project, "infra/prod.bicepparam", "hunter1", "hunter2");
    for base in ["--since HEAD", "--against infra/dev.bicepparam"] {
        for format in ["text", "json", "markdown"] {
            let line = format!("plan infra/prod.bicepparam {base} --bodies --format {format}");
            let output = run(&project, &line);
            assert!(
                output.stdout.contains("administratorLoginPassword"),
                "{output:?}"
            );
            assert!(!format!("{output:?}").contains("hunter"), "{output:?}");
        }
    }
}

#[test]
fn two_environments_are_compared_by_declaration() {
    let project = crate::project(SHOP);
    let output = run(
        &project,
        "plan infra --against infra/dev.bicepparam --exit-code",
    );
    assert_eq!(output.status, 1);
    expect![[r#"
        infra/prod.bicepparam against infra/dev.bicepparam

          ~ Microsoft.Sql/servers/databases 'orders-prod/orders'  (data > server::database)
              ~ name: 'orders-dev/orders' => 'orders-prod/orders'
              ~ sku.name: 'Basic' => 'S3'

          ~ Microsoft.Sql/servers 'orders-prod'  (data > server)
              ~ name: 'orders-dev' => 'orders-prod'
              ~ properties.administratorLoginPassword: <secret> => <another secret>

        Resources: 2 different.
    "#]]
    .assert_eq(&output.stdout);
}

#[test]
fn environments_that_were_created_moved_or_deleted_are_told_apart() {
    let project = shop();
    fs::rename(
        project.path("infra/prod.bicepparam"),
        project.path("infra/live.bicepparam"),
    )
    .unwrap();
    let moved = &json_of(&project, "plan --since HEAD")[1];
    assert_eq!(
        moved["oldFile"].as_str().unwrap().replace('\\', "/"),
        "infra/prod.bicepparam"
    );
    assert_eq!(moved["changed"], false);

    project.commit();
    fs::remove_file(project.path("infra/dev.bicepparam")).unwrap();
    let deleted = &json_of(&project, "plan infra --since HEAD")[1];
    assert_eq!(deleted["resources"][0]["kind"], "removed");

    project.commit();
    project.write(
        "infra/new.bicepparam",
        project.read("infra/live.bicepparam"),
    );
    let created = &json_of(&project, "plan --since HEAD")[1];
    assert_eq!(created["oldFile"], Value::Null);
    assert_eq!(created["resources"][0]["kind"], "added");
}

#[test]
fn a_broken_revision_fails_nothing_but_is_not_called_unchanged() {
    let project = shop();
    replace(&project, "infra/main.bicep", "'Basic'", "1");
    let broken = run(&project, "plan --since HEAD --format markdown");
    assert!(
        broken.status == 1 && broken.stdout.contains("BCP033"),
        "{broken:?}"
    );
    project.commit();
    replace(&project, "infra/main.bicep", "= 1", "= 'Basic'");
    let mended = run(&project, "plan --since HEAD");
    assert!(
        mended.status == 0 && mended.stdout.contains("Not compared."),
        "{mended:?}"
    );
    assert_eq!(run(&project, "plan --since HEAD --exit-code").status, 1);
}

#[test]
fn wrong_arguments_are_refused() {
    let project = shop();
    for (line, reason) in [
        ("plan --since absent", "cannot compare with absent"),
        ("plan --against absent.bicepparam", "does not exist"),
        ("plan --exit-code", "--since"),
        ("plan --format markdown", "--since"),
        (
            "plan --since HEAD --against infra/dev.bicepparam",
            "cannot be used with",
        ),
    ] {
        let output = run(&project, line);
        assert!(
            output.status == 2 && output.stderr.contains(reason),
            "{output:?}"
        );
    }
    assert_eq!(run(&crate::project(SHOP), "plan --since HEAD").status, 2);
}

#[test]
fn only_a_setting_that_changes_moves_the_resources() {
    let project = shop();
    let deploy_to = |group: &str| {
        let settings = json!({ "infra/prod.bicepparam": { "resourceGroup": group } });
        let config = json!({ "tricep": { "environments": settings } });
        project.write("bicepconfig.json", config.to_string());
    };
    let status =
        |flags: &str| run(&project, &format!("plan --since HEAD --exit-code{flags}")).status;
    deploy_to("shop");
    assert_eq!(status(""), 0);
    project.commit();
    deploy_to("sales");
    assert_eq!((status(""), status(" --resource-group one")), (1, 0));
}

#[test]
fn what_git_does_to_files_is_no_change() {
    let project = crate::project(
        "//- main.bicepparam
using none
//- main.bicep
output texts array = [loadTextContent('script.sh'), loadTextContent('made.txt')]
//- .gitattributes
*.sh text eol=crlf
",
    );
    project.write("script.sh", "one\r\ntwo\r\n");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(".", project.path("here")).unwrap();
        replace(&project, "main.bicep", "'script.sh'", "'here/script.sh'");
    }
    project.write(".gitignore", "made.txt\n");
    project.commit();
    project.write("made.txt", "generated");
    let output = run(&project, "plan main.bicep --since HEAD --exit-code");
    assert_eq!(output.status, 0, "{output:?}");
}

/// The text of a comment that is neither in a code span nor in a code block.
fn prose(markdown: &str) -> String {
    let (mut prose, mut is_in_block) = (String::new(), false);
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Text(text) if !is_in_block => prose += &text,
            Event::Html(text) | Event::InlineHtml(text) => prose += &text,
            _ => {}
        }
    }
    prose
}

#[test]
fn users_text_stays_text_in_a_comment() {
    let project = shop();
    let mut random = fastrand::Rng::with_seed(19);
    let marks = [
        "`",
        "```",
        "\\n",
        "\\r",
        "@evil",
        "<b>evil",
        "[evil](x)",
        " ",
        "|",
        "~~~",
        "\\\\",
    ];
    for _ in 0..8 {
        let text: String = (0..12)
            .map(|_| marks[random.usize(..marks.len())])
            .collect();
        let values = format!(
            "using 'main.bicep'\nparam stage = '{text}'\nparam password = 'a'\nparam size = '{text}'"
        );
        project.write("infra/prod.bicepparam", &values);
        project.write("infra/` @evil ``.bicepparam", &values);
        let comment = run(&project, "plan --since HEAD --format markdown").stdout;
        assert!(
            comment.contains("evil") && !prose(&comment).contains("evil"),
            "{comment}"
        );
    }
}

#[test]
fn a_long_comment_fits_and_keeps_its_warning() {
    let project = shop();
    let many =
        "resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for index in range(0, 700): {
  name: '${stage}-${padLeft(index, 50, 'z')}.com'
  location: 'global'
}]
";
    project.write("infra/main.bicep", project.read("infra/main.bicep") + many);
    replace(&project, "infra/prod.bicepparam", "'prod'", "'live'");
    let comment = run(&project, "plan --since HEAD --format markdown --bodies").stdout;
    assert!(
        (30_000..=65_536).contains(&comment.len()),
        "{}",
        comment.len()
    );
    assert!(comment.contains("new, empty server") && comment.contains("more. Run"));
    assert!(prose(&comment).contains("700 added"));
}

#[test]
fn line_endings_are_a_change_only_where_git_sees_one() {
    for (setting, attributes, text, status) in [
        ("true", "", "one\ntwo\n", 0),
        ("true", "", "one\r\ntwo\n", 0),
        ("input", "", "one\r\ntwo\r\n", 0),
        ("false", "* text=auto", "one\r\ntwo\r\n", 0),
        ("false", "*.sh eol=crlf", "one\ntwo\n", 0),
        ("false", "", "one\r\ntwo\r\n", 1),
        ("true", "*.sh -text", "one\r\ntwo\r\n", 1),
    ] {
        let project =
            crate::project("//- main.bicep\noutput text string = loadTextContent('script.sh')\n");
        project.write("script.sh", "one\ntwo\n");
        project.write(".gitattributes", attributes);
        project.commit();
        let repository = git2::Repository::open(&project.root).unwrap();
        repository
            .config()
            .unwrap()
            .set_str("core.autocrlf", setting)
            .unwrap();
        project.write("script.sh", text);
        let output = run(&project, "plan main.bicep --since HEAD --exit-code");
        assert_eq!(output.status, status, "{setting} {attributes}: {output:?}");
    }
}

#[test]
fn no_format_shows_a_copy_of_a_secret_or_a_secret_setting() {
    let project = crate::project(
        "//- main.bicep
param word string = 'hunter1a'
resource server 'Microsoft.Sql/servers@2021-11-01' = {
  name: 'orders'
  location: 'westeurope'
  properties: { administratorLoginPassword: word }
}
resource name 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = { name: 'vault/server', properties: { value: server.name } }
resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'shop'
  location: 'westeurope'
  properties: {
    siteConfig: {
      appSettings: [
        { name: 'URL', value: 'sql://shop:${word}@${server.properties.fullyQualifiedDomainName}' }
        { name: 'HEADER', value: base64('${resourceGroup().name}:${word}') }
        { name: 'API_KEY', value: 'hunter1b' }
        { name: 'STORE', value: 'Host=a;Password=hunter1c' }
        { name: 'DB_PASSWORD', value: '@Microsoft.KeyVault(SecretName=v1)' }
        { name: 'SERVER', value: 'orders/v1' }
      ]
    }
  }
}
output login string = 'shop:${word}'
",
    );
    project.commit();
    replace(&project, "main.bicep", "hunter1", "hunter2");
    replace(&project, "main.bicep", "v1", "v2");
    for flags in [
        "",
        "--format json",
        "--since HEAD",
        "--since HEAD --format json",
        "--since HEAD --format markdown",
    ] {
        let output = run(
            &project,
            format!("plan main.bicep --bodies {flags}").trim_end(),
        );
        assert!(!output.stdout.contains("hunter"), "{}", output.stdout);
        for shown in ["SecretName=v2", "orders/v2", "login"] {
            assert!(output.stdout.contains(shown), "{output:?}");
        }
    }
}

#[test]
fn a_variable_or_a_parameter_that_is_named_like_a_secret_is_one() {
    let project = crate::project(
        "//- main.bicepparam
using 'main.bicep'
param header = 'Bearer ${readEnvironmentVariable('CI_TOKEN')}'
param stage = readEnvironmentVariable('CI_STAGE')
param apiKey = 'hunter2b'
//- main.bicep
param header string
param stage string
param apiKey string
",
    );
    project.commit();
    let output = "output all array = [header, stage, 'key ${apiKey}']\n";
    project.write("main.bicep", project.read("main.bicep") + output);
    for line in ["plan --bodies", "plan --since HEAD --format markdown"] {
        let variables = [("CI_TOKEN", "hunter2a"), ("CI_STAGE", "staging")];
        let output = Output::of(command(&project, line).envs(variables));
        assert!(output.stdout.contains("'staging'"), "{output:?}");
        assert!(!output.stdout.contains("hunter"), "{output:?}");
    }
    let built = Output::of(
        command(&project, "build-params main.bicepparam --stdout")
            .envs([("CI_TOKEN", "hunter2a"), ("CI_STAGE", "a")]),
    );
    assert!(built.stdout.contains("Bearer hunter2a"), "{built:?}");
}
