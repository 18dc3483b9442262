//! Templates with extensions and assertions.

use serde_json::{Value, json};

use super::{assert_has, decompiled, run, template, warned};

fn with_import(provider: &str, type_name: &str) -> Value {
    json!({
        "languageVersion": "2.0",
        "imports": { "other": { "provider": provider, "version": "1.0.0" } },
        "resources": { "app": { "import": "other", "type": type_name, "properties": { "uniqueName": "shop" } } },
        "outputs": { "id": { "type": "string", "value": "[reference('app').appId]" } },
    })
}

#[test]
fn kubernetes_resources_keep_their_plan() {
    let text = decompiled(
        "",
        json!({
            "languageVersion": "2.0",
            "parameters": { "config": { "type": "securestring" } },
            "imports": { "cluster": {
                "provider": "Kubernetes", "version": "1.0.0",
                "config": { "kubeConfig": "[parameters('config')]", "namespace": "default" },
            } },
            "resources": {
                "first": { "import": "cluster", "type": "core/ConfigMap@v1", "properties": { "metadata": { "name": "a" } } },
                "second": {
                    "import": "cluster", "type": "core/ConfigMap@v1", "dependsOn": ["first"],
                    "properties": { "metadata": { "name": "b" }, "data": { "uid": "[reference('first').metadata.uid]" } },
                },
            },
        }),
    );
    assert_has(
        &text,
        &[
            "extension kubernetes with {\n  kubeConfig: config\n  namespace: 'default'\n} as cluster",
            "resource firstResource 'cluster:core/ConfigMap@v1' = {\n  metadata: {",
            "uid: firstResource.metadata.uid",
        ],
    );
}

#[test]
fn microsoft_graph_gets_its_registry_reference() {
    let members = with_import("MicrosoftGraph", "Microsoft.Graph/applications@beta");
    let text = decompiled("", members);
    assert_has(&text, &["/microsoftgraph/beta:1.0.0'", "= app.appId"]);
}

#[test]
fn an_unknown_extension_must_be_configured() {
    let output = run(&template("", with_import("Own", "Thing@v1")).to_string());
    assert_eq!((output.status, output.stdout.as_str()), (1, ""));
    assert_has(&output.stderr, &["`other`", "bicepconfig.json"]);
}

#[test]
fn assertions_are_comments_unless_the_feature_is_on() {
    let members = json!({
        "languageVersion": "2.1-experimental",
        "parameters": { "count": { "type": "int" } },
        "resources": {},
        "asserts": { "isFew": "[less(parameters('count'), 5)]" },
    });
    let (text, warnings) = warned("", members.clone());
    assert_has(&text, &["\n// assert isFew = count < 5\n"]);
    assert_has(&warnings.concat(), &["`isFew` is now a comment"]);

    let project = crate::project("");
    project.write("main.json", template("", members).to_string());
    project.write(
        "bicepconfig.json",
        r#"{ "experimentalFeaturesEnabled": { "assertions": true } }"#,
    );
    let output = project.run(&["decompile", "main.json", "--stdout"]);
    assert_eq!(output.stderr, "");
    assert_has(&output.stdout, &["\nassert isFew = count < 5\n"]);
}
