//! The dialect on calls of registry modules, whose cache entry must never change.

use serde_json::{Value, json};
use tricep_tests::Project;
use tricep_tests::simulator::{Cloud, GROUP, Mode};

use super::mock::{Artifact, Server, TEMPLATE_LAYER};
use super::{cached, run};
use crate::dialect::built;
use crate::project;

/// A project that has restored `net:1`, the name of its cache entry, and the module's template.
fn restored(decorator: &str, params: &str) -> (Project, String, String) {
    let module = built(
        "@allowed(['Public'])\nparam kind string = 'Public'
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', properties: { zoneType: kind } }",
    )
    .to_string();
    let layer = module.clone().into_bytes();
    let server = Server::start(move |it| Artifact::new(TEMPLATE_LAYER, layer.clone()).answer(it));
    let host = &server.host;
    let project = project(&format!(
        "{decorator}\nmodule net 'br:{host}/net:1' = {{\n  params: {{\n{params}\n  }}\n}}\n"
    ));
    assert_eq!(run(&project, host, &["restore"]).status, 0);
    (project, cached(host, "main.json"), module)
}

/// The number of writes in each of two runs.
fn writes(project: &Project) -> [usize; 2] {
    let output = project.run(&["build", "main.bicep", "--stdout"]);
    assert_eq!(output.status, 0, "{output:?}");
    let template: Value = output.json();
    let mut cloud = Cloud::new(0);
    [(); 2].map(|()| {
        cloud
            .deploy(GROUP, &template, &json!({}), Mode::Incremental)
            .unwrap();
        cloud.puts.len()
    })
}

const DECORATOR: &str = "@onlyIfModified({ types: ['Microsoft.Network/dnsZones'] })";

#[test]
fn a_decorated_call_skips() {
    let (project, entry, module) = restored(DECORATOR, "");
    assert_eq!(writes(&project), [1, 0]);
    assert_eq!(project.read(&entry), module);
}

#[test]
fn an_override_is_ejected_to_a_relaxed_copy() {
    let params =
        "#disable-next-line BCP036 allowed-value-overridden\nkind: 'Private' // not public yet";
    let (project, entry, module) = restored(DECORATOR, params);
    assert_eq!(writes(&project), [1, 0]);

    let output = project.run(&["eject"]);
    assert!(
        output.status == 0 && output.stdout.contains("is replaced by main.net.json"),
        "{output:?}"
    );
    let source = project.read("main.bicep");
    assert!(source.contains("'main.net.json'") && source.contains("// not public yet"));
    assert!(!source.contains(['#', '@']), "{source}");
    assert_eq!(writes(&project), [1, 1]);
    assert_eq!(project.read(&entry), module);
}
