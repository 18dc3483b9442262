//! The comparison of two plans, each from a database of its own.

use expect_test::{Expect, expect};
use tricep_analysis::testing::Fixture;
use tricep_compiler::offline::Prepared;
use tricep_plan::compare::{Inventory, compare, compare_environments, differences};
use tricep_plan::{Context, Value};

fn inventory(files: &str) -> Inventory {
    let Fixture { db, file, .. } = Fixture::new(files);
    let prepared = Prepared::new(&db, file, Context::default(), &[]).unwrap();
    Inventory::of(&db, &prepared.plan(&db).unwrap())
}

#[track_caller]
fn check(old: &str, new: &str, expected: Expect) {
    expected.assert_eq(&compare(&inventory(old), &inventory(new)).to_string());
}

#[track_caller]
fn assert_same(old: &str, new: &str) {
    let comparison = compare(&inventory(old), &inventory(new));
    assert!(comparison.is_empty(), "{comparison}");
    assert!(comparison.unchanged > 0);
}

fn zone(symbol: &str, name: &str, tags: &str) -> String {
    format!(
        "resource {symbol} 'Microsoft.Network/dnsZones@2018-05-01' = {{
  name: {name}
  location: 'global'
  tags: {tags}
}}
"
    )
}

fn server(name: &str, password: &str) -> String {
    format!(
        "resource server 'Microsoft.Sql/servers@2021-11-01' = {{
  name: {name}
  location: resourceGroup().location
  properties: {{ administratorLogin: 'admin', administratorLoginPassword: {password} }}
}}
"
    )
}

#[test]
fn each_kind_of_change_is_listed() {
    let old = zone("kept", "'a.com'", "{ owner: 'web', old: 'x' }")
        + &zone("gone", "'b.com'", "{}")
        + &server("'orders'", "'same'")
        + "output first int = 1\noutput second int = 2";
    let new = zone("kept", "'A.com'", "{ new: 'y', owner: 'data' }")
        + &zone("fresh", "'c.com'", "{ a: 'b' }")
        + &server("'sales'", "'same'")
        + "output first int = 3";
    check(
        &old,
        &new,
        expect![[r#"
        ! Microsoft.Sql/servers 'orders' => 'sales'  (server)
            This is a new, empty server. The old one is left behind with its data, or a stack deletes it.
        - Microsoft.Network/dnsZones 'b.com'  (gone)
            It is no longer declared. It stays in Azure, unless a stack or the complete mode deletes it.
        + Microsoft.Network/dnsZones 'c.com'  (fresh)
        ~ Microsoft.Network/dnsZones 'A.com'  (kept)
            + tags.new: 'y'
            ~ tags.owner: 'web' => 'data'
            - tags.old: 'x'
        Outputs
            ~ first: 1 => 3
            - second: 2
    "#]],
    );
}

#[test]
fn moving_code_into_a_module_and_renaming_it_is_no_change() {
    let body = |symbol: &str, item: &str| {
        let tags = format!("{{ id: stamp, at: string(map(items, {item} => {item}.a)) }}");
        "param items array\nparam stamp string = newGuid()\n".to_owned()
            + &zone("other", "'o.com'", "{}")
            + &server("'db'", "other.properties.nameServers[0]")
            + &zone(symbol, "'${uniqueString(resourceGroup().id)}.com'", &tags)
    };
    let moved = format!(
        "//- main.bicep
param items array
module part 'part.bicep' = {{ params: {{ items: items }} }}
//- part.bicep
{}",
        body("renamed", "y")
    );
    assert_same(&body("zone", "x"), &moved);
}

#[test]
fn a_read_from_an_unknown_loop_is_the_same_with_symbolic_names() {
    let reading = |symbol: &str, index: &str, more: &str| {
        let each = zone(symbol, "'${name}-${i}.com'", "{}");
        let each = each
            .replace("= {", "= [for (name, i) in names: {")
            .replace("\n}\n", "\n}]\n");
        let output = format!("output servers array = {symbol}[{index}].properties.nameServers\n");
        format!("param names array\nparam chosen int\n{each}{output}{more}")
    };
    let symbolic = "type unused = string";
    assert_same(
        &reading("a", "chosen", ""),
        &reading("b", "chosen", symbolic),
    );
    assert_same(&reading("a", "0", symbolic), &reading("b", "0", symbolic));
    let [first, second] = ["0", "1"].map(|index| inventory(&reading("a", index, symbolic)));
    assert!(!compare(&first, &second).is_empty());
}

#[test]
fn a_condition_may_stand_on_the_module_or_on_the_resource() {
    let resource = |condition: &str| {
        zone("zone", "'a.com'", "{}").replace("= {", &format!("= if ({condition}) {{"))
    };
    let flags = "param a bool\nparam b bool\n";
    let moved = format!(
        "//- main.bicep\n{flags}module part 'part.bicep' = if (b) {{ params: {{ a: a }} }}\n//- part.bicep\nparam a bool\n{}",
        resource("a")
    );
    assert_same(&(flags.to_owned() + &resource("a && b")), &moved);
    check(
        &(flags.to_owned() + &resource("a")),
        &moved,
        expect![[r#"
        ~ Microsoft.Network/dnsZones 'a.com'  (part > zone)
            ~ @condition: [parameters('a')] => [and(parameters('a'), parameters('b'))]
    "#]],
    );
}

#[test]
fn unknowns_that_are_only_written_alike_differ() {
    let call = |group: &str| {
        format!(
            "//- main.bicep
module part 'part.bicep' = {{ scope: resourceGroup('{group}') }}
output place string = part.outputs.place
//- part.bicep
output place string = resourceGroup().location"
        )
    };
    check(
        &call("a"),
        &call("b"),
        expect![[r#"
        Outputs
            ~ place: [resourceGroup().location] => the same in another scope
    "#]],
    );
    let sorted =
        |test: &str| format!("param items array\noutput o array = sort(items, (a, b) => {test})");
    assert!(!compare(&inventory(&sorted("a < b")), &inventory(&sorted("b < a"))).is_empty());
}

#[test]
fn a_partly_unknown_id_that_changes_is_a_new_resource() {
    check(
        &server("'db-${uniqueString(resourceGroup().id)}'", "'a'"),
        &server("'db-${uniqueString(resourceGroup().name)}'", "'a'"),
        expect![[r#"
            ! Microsoft.Sql/servers [format('db-{0}', uniqueString(resourceGroup().id))] => [format('db-{0}', uniqueString(resourceGroup().name))]  (server)
                This is a new, empty server. The old one is left behind with its data, or a stack deletes it. That is so unless the unknown parts make both ids the same.
        "#]],
    );
}

#[test]
fn a_new_id_is_not_doubted_where_its_known_text_changes() {
    let named = |name: &str| inventory(&format!("param a string\n{}", server(name, "'a'")));
    let comparison = compare(&named("'${a}-one-${a}'"), &named("'${a}-two-${a}'"));
    assert!(!comparison.resources[0].note().unwrap().contains("unless"));
}

#[test]
fn a_secret_is_said_to_change_and_never_shown() {
    let secure = |value: &str| {
        format!(
            "//- main.bicepparam\nusing 'main.bicep'\nparam word = '{value}'\n//- main.bicep\n@secure()\nparam word string\n{}",
            zone("zone", "'a.com'", "{ word: word }")
        )
    };
    let plain = |value: &str| zone("zone", "'a.com'", &format!("{{ word: '{value}' }}"));
    assert_same(&secure("hunter1"), &secure("hunter1"));
    assert_same(&plain("hunter1"), &secure("hunter1"));
    check(
        &secure("hunter1"),
        &secure("hunter2"),
        expect![[r#"
        ~ Microsoft.Network/dnsZones 'a.com'  (zone)
            ~ tags.word: <secret> => <another secret>
    "#]],
    );
    check(
        &plain("hunter1"),
        &secure("hunter2"),
        expect![[r#"
        ~ Microsoft.Network/dnsZones 'a.com'  (zone)
            ~ tags.word: <secret> => [parameters('word')]
    "#]],
    );
    check(
        &server("'db'", "'hunter1'"),
        &server("'db'", "'hunter2'"),
        expect![[r#"
            ~ Microsoft.Sql/servers 'db'  (server)
                ~ properties.administratorLoginPassword: <secret> => <another secret>
        "#]],
    );
}

#[test]
fn a_change_that_will_be_skipped_is_marked() {
    let guarded = |condition: &str, owner: &str| {
        let tags = format!("{{ owner: '{owner}' }}");
        format!("@onlyIfNotExists({condition})\n") + &zone("zone", "'a.com'", &tags)
    };
    check(
        &guarded("", "web"),
        &guarded("", "data"),
        expect![[r#"
        ~ Microsoft.Network/dnsZones 'a.com'  (zone)
            `@onlyIfNotExists` keeps this change from the resource wherever it exists already.
            ~ tags.owner: 'web' => 'data'
    "#]],
    );
    let [old, new] = ["web", "data"].map(|it| inventory(&guarded("false", it)));
    assert!(!compare(&old, &new).resources[0].is_swallowed);
}

#[test]
fn an_item_that_is_inserted_leaves_the_others_alone() {
    let list = |items: &str| format!("output rules array = [{items}]");
    check(
        &list("{ name: 'a', port: 1 }, { name: 'b', port: 2 }"),
        &list("{ name: 'new' }, { name: 'a', port: 1 }, { name: 'b', port: 3 }"),
        expect![[r#"
            Outputs
                + rules[0].name: 'new'
                ~ rules[2].port: 2 => 3
        "#]],
    );
    check(
        &list("1, 2"),
        &list("2, 1"),
        expect![[r#"
        Outputs
            ~ rules[0]: 1 => 2
            ~ rules[1]: 2 => 1
    "#]],
    );
}

#[test]
fn environments_are_matched_by_declaration() {
    let of = |stage: &str| {
        inventory(&(zone("same", "'a.com'", "{}") + &zone("zone", &format!("'{stage}.com'"), "{}")))
    };
    let comparison = compare_environments(&of("dev"), &of("prod"));
    assert_eq!(comparison.unchanged, 1);
    expect![[r#"
        ~ Microsoft.Network/dnsZones 'prod.com'  (zone)
            ~ name: 'dev.com' => 'prod.com'
    "#]]
    .assert_eq(&comparison.to_string());
}

fn random_value(random: &mut fastrand::Rng, depth: usize) -> Value {
    let length = random.usize(0..3);
    match random.usize(0..if depth == 0 { 2 } else { 4 }) {
        0 => random.i64(0..2).into(),
        1 => ["a", "b"][random.usize(0..2)].into(),
        2 => Vec::from_iter((0..length).map(|_| random_value(random, depth - 1))).into(),
        _ => {
            let mut keys = ["name", "x", "y"];
            random.shuffle(&mut keys);
            let keys = keys.into_iter().take(length);
            Value::object(keys.map(|key| (key, random_value(random, depth - 1))))
        }
    }
}

#[test]
fn values_have_differences_exactly_if_they_are_not_equal() {
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..5000 {
        let [old, new] = [(); 2].map(|()| random_value(&mut random, 2));
        let found = differences(Some(&old), Some(&new));
        assert_eq!(
            found.is_empty(),
            old.to_json() == new.to_json(),
            "{old} {new}"
        );
        assert!(found.iter().all(|it| it.old != it.new), "{old} {new}");
    }
}

#[test]
fn a_server_is_replaced_whatever_changes_with_its_name() {
    let new = server("'sales'", "'a'")
        .replace("resource server", "resource sql")
        .replace("'admin'", "'root'");
    let comparison = compare(&inventory(&server("'orders'", "'a'")), &inventory(&new));
    assert_eq!(comparison.resources.len(), 1, "{comparison}");
    assert!(comparison.to_string().contains("a new, empty server"));
}

#[test]
fn a_switch_to_the_complete_mode_is_a_change() {
    let nested = |mode: &str| {
        inventory(&format!(
            "resource nested 'Microsoft.Resources/deployments@2022-09-01' = {{
  name: 'nested'
  properties: {{ mode: '{mode}', template: {{ '$schema': 'x', contentVersion: '1', resources: [] }} }}
}}
"
        ))
    };
    let comparison = compare(&nested("Incremental"), &nested("Complete"));
    assert!(
        comparison
            .to_string()
            .contains("in the complete mode, which deletes"),
        "{comparison}"
    );
    assert!(compare(&nested("Complete"), &nested("Complete")).is_empty());
}

#[test]
fn what_a_plan_lacks_that_stopped_early_is_no_change() {
    let first = zone("first", "'a.example'", "{}");
    let second = zone("second", "'b.example'", "{}");
    let whole = inventory(&format!("{first}{second}output count int = 2"));
    let part = Inventory {
        is_cut_short: true,
        ..inventory(&first)
    };
    assert!(compare(&whole, &part).is_empty() && compare(&part, &whole).is_empty());
    let retagged = inventory(&zone("first", "'a.example'", "{ a: 'b' }"));
    assert_eq!(compare(&part, &retagged).resources.len(), 1);
}

#[test]
fn the_arguments_of_a_linked_template_are_compared_and_not_shown() {
    let linked = |key: &str, count: u32| {
        format!(
            "resource linked 'Microsoft.Resources/deployments@2022-09-01' = {{
  name: 'linked'
  properties: {{
    mode: 'Incremental'
    templateLink: {{ uri: 'https://example.com/a.json' }}
    parameters: {{ key: {{ value: '{key}' }}, count: {{ value: {count} }}, same: {{ value: 'a' }} }}
  }}
}}
"
        )
    };
    assert_same(&linked("one", 1), &linked("one", 1));
    check(
        &linked("one", 1),
        &linked("two", 2),
        expect![[r#"
        ~ Microsoft.Resources/deployments 'linked'  (linked)
            ~ properties.parameters.key: <secret> => <another secret>
            ~ properties.parameters.count: 1 => 2
        Not compared
            In module `linked`: The template of this deployment is not known offline.
    "#]],
    );
}

#[test]
fn the_configuration_of_an_extension_is_compared() {
    let cluster = |namespace: &str, key: &str| {
        format!(
            "extension kubernetes with {{ namespace: '{namespace}', kubeConfig: '{key}' }}
resource map 'core/ConfigMap@v1' = {{ metadata: {{ name: 'map' }} }}
"
        )
    };
    let renamed = cluster("dev", "one").replacen("}\n", "} as other\n", 1);
    assert_same(&cluster("dev", "one"), &renamed);
    check(
        &cluster("dev", "one"),
        &cluster("prod", "two"),
        expect![[r#"
            ~ core/ConfigMap@v1  (map)
                ~ @extension.namespace: 'dev' => 'prod'
                ~ @extension.kubeConfig: <secret> => <another secret>
        "#]],
    );
}

#[test]
fn an_extension_is_configured_from_a_parameter_file_and_through_modules() {
    let files = |namespace: &str, key: &str| {
        format!(
            "//- main.bicepparam
using 'main.bicep'
extensionConfig cluster with {{ namespace: '{namespace}', kubeConfig: '{key}' }}
//- main.bicep
extension kubernetes with {{ namespace: 'default', context: 'main' }} as cluster
module all 'app.bicep' = {{ extensionConfigs: {{ own: cluster.config }} }}
module some 'app.bicep' = {{
  extensionConfigs: {{ own: {{ namespace: '${{cluster.config.namespace}}-2', kubeConfig: 'fixed' }} }}
}}
//- app.bicep
extension kubernetes as own
resource map 'core/ConfigMap@v1' = {{ metadata: {{ name: 'map' }} }}
//- bicepconfig.json
{{ \"experimentalFeaturesEnabled\": {{ \"moduleExtensionConfigs\": true }} }}
"
        )
    };
    assert_same(&files("dev", "one"), &files("dev", "one"));
    check(
        &files("dev", "one"),
        &files("prod", "two"),
        expect![[r#"
            ~ core/ConfigMap  (all > map)
                ~ @extension.namespace: 'dev' => 'prod'
                ~ @extension.kubeConfig: <secret> => <another secret>
            ~ core/ConfigMap  (some > map)
                ~ @extension.namespace: 'dev-2' => 'prod-2'
        "#]],
    );
}

#[test]
fn a_loop_of_unknown_length_may_be_renamed_or_moved() {
    let zones = |symbol: &str, prefix: &str| {
        format!(
            "resource {symbol} 'Microsoft.Network/dnsZones@2018-05-01' = [for name in names: {{
  name: '{prefix}${{name}}'
  location: 'global'
  tags: {{ hash: reduce(range(0, 200), name, (all, it) => guid(all, all)) }}
}}]
"
        )
    };
    let (first, second) = (zones("first", "a"), zones("second", "b"));
    assert_same(
        &format!("param names string[]\n{first}{second}"),
        &format!("param names string[]\n{second}{}", zones("renamed", "a")),
    );
}
