//! Secrets, and properties that a GET does not return.

use std::rc::Rc;

use fastrand::Rng;
use serde_json::{Value, json};
use tricep_plan::Resource;
use tricep_tests::simulator::{Cloud, GROUP, Mode, Providers, Stored, View};

use super::{ZONE, always_modified, run};
use crate::dialect::built;

const PARAMETERS: &str = "
@secure()
param password string
param host string
param tls string
param users { name: string, @secure()\n key: string }[]
";

/// A password that is never returned, secrets that are, and a property that a GET leaves out.
const RESOURCES: &str = "
var connection = 'Server=${host};Password=${password}'

DECORATOR
resource server 'Microsoft.DBforMySQL/flexibleServers@2023-12-30' = {
  name: 'shop'
  location: 'westeurope'
  properties: union({ administratorLogin: host }, { administratorLoginPassword: password })
}

DECORATOR
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'a.com'
  location: 'global'
  tags: { connection: connection, plain: tls }
}

DECORATOR
resource text 'Microsoft.Network/dnsZones/TXT@2018-05-01' = {
  parent: zone
  name: 'users'
  properties: { TTL: 60, TXTRecords: [for user in users: { value: [user.name, user.key] }] }
}

DECORATOR
resource site 'Microsoft.Web/sites@2023-12-01' = {
  name: 'app'
  location: 'westeurope'
  properties: { httpsOnly: true, siteConfig: { minTlsVersion: any(tls), appSettings: any(users) } }
}
";

const TYPES: &str = "types: ['Microsoft.DBforMySQL/flexibleServers', 'Microsoft.Network/dnsZones', \
    'Microsoft.Network/dnsZones/TXT', 'Microsoft.Web/sites']";

fn on_resources(decorator: &str) -> Value {
    let resources = RESOURCES.replace("DECORATOR", decorator);
    built(&format!("param version int{PARAMETERS}{resources}"))
}

fn on_module(decorator: &str) -> Value {
    let call = |file: &str| {
        format!(
            "module it '{file}' = {{ params: {{ password: password, host: host, tls: tls, users: users }} }}"
        )
    };
    built(&format!(
        "param version int{PARAMETERS}{decorator}\n{}\n//- outer.bicep{PARAMETERS}{}\n//- inner.bicep{PARAMETERS}{}",
        call("outer.bicep"),
        call("inner.bicep"),
        RESOURCES.replace("DECORATOR", "")
    ))
}

fn versioned() -> [Value; 2] {
    [
        on_resources("@onlyIfModified({ secretsVersion: version })"),
        on_module(&format!(
            "@onlyIfModified({{ secretsVersion: version, {TYPES} }})"
        )),
    ]
}

fn first_values() -> Value {
    json!({
        "version": 1, "password": "hush", "host": "db", "tls": "1.2",
        "users": [{ "name": "a", "key": "hush-a" }, { "name": "b", "key": "hush-b" }],
    })
}

#[test]
fn any_history_with_secrets_ends_as_it_would_without_the_decorator() {
    let plain = on_resources("");
    let unversioned = [
        on_resources("@onlyIfModified()"),
        on_module(&format!("@onlyIfModified({{ {TYPES} }})")),
    ];
    let versioned = versioned().map(|it| (it, true));
    for (template, has_version) in versioned
        .into_iter()
        .chain(unversioned.map(|it| (it, false)))
    {
        for seed in 0..6 {
            let (mut cloud, mut values) = (Cloud::new(seed), first_values());
            let mut random = Rng::with_seed(seed);
            run(&mut cloud, &template, values.clone());
            for step in 0..8 {
                let event = happen(&mut random, &mut cloud, &mut values, &template, has_version);
                let mut expected = cloud.clone();
                run(&mut expected, &plain, values.clone());
                run(&mut cloud, &template, values.clone());
                let at = format!("seed {seed}, step {step}: {event}");
                assert_eq!(cloud.writable_state(), expected.writable_state(), "{at}");
                run(&mut cloud, &template, values.clone());
                assert_eq!(cloud.puts.is_empty(), has_version, "{at}: {:?}", cloud.puts);
            }
        }
    }
}

fn happen(
    random: &mut Rng,
    cloud: &mut Cloud,
    values: &mut Value,
    template: &Value,
    has_version: bool,
) -> &'static str {
    let text = Value::from(format!("text{}", random.u32(..)));
    let mut drift = |end: &str, pointer: &str| {
        let mut resources = cloud.resources.iter_mut();
        let (_, stored) = resources.find(|(id, _)| id.ends_with(end)).unwrap();
        *stored.written.pointer_mut(pointer).unwrap() = text.clone();
    };
    match random.usize(..11) {
        0 => values["host"] = text,
        1 => values["tls"] = text,
        2 => values["users"][1]["name"] = text,
        3 | 4 => {
            let secret = random.choice(["/password", "/users/0/key"]).unwrap();
            *values.pointer_mut(secret).unwrap() = text;
            values["version"] = random.u32(2..).into();
            return "a new secret";
        }
        5 | 6 => {
            let (end, pointer) = random
                .choice([
                    ("/a.com", "/tags/plain"),
                    ("/shop", "/properties/administratorLogin"),
                    ("/users", "/properties/TXTRecords/0/value/0"),
                ])
                .unwrap();
            drift(end, pointer);
            return "drift beside a secret";
        }
        7 | 8 => {
            drift("/app", "/properties/siteConfig/minTlsVersion");
            drift("/shop", "/properties/administratorLoginPassword");
            if has_version {
                values["version"] = random.u32(2..).into();
            }
            return "drift that cannot be seen";
        }
        9 => {
            let id = random.choice(cloud.resources.keys().cloned()).unwrap();
            cloud.delete(&id);
            return "deletion";
        }
        _ => {
            let mut others = values.clone();
            (others["password"], others["version"]) = (text, 0.into());
            cloud.fail_after = Some(random.usize(..30));
            _ = cloud.deploy(GROUP, template, &others, Mode::Incremental);
            return "a failed run with another secret";
        }
    }
    "an edit"
}

#[test]
fn no_digest_depends_on_a_secret() {
    for template in versioned() {
        let mut others = first_values();
        others["password"] = "other".into();
        others["users"][0]["key"] = "other".into();
        let [one, another] = [first_values(), others.clone()].map(|values| {
            let mut cloud = Cloud::new(0);
            run(&mut cloud, &template, values);
            cloud.history.retain(|id, _| id.contains("/tricep-"));
            cloud
        });
        assert_eq!(one.history.len(), 12);
        assert_eq!(one.history, another.history);
        let mut cloud = one;
        run(&mut cloud, &template, others);
        assert_eq!(cloud.puts, [""; 0]);
    }
}

#[test]
fn a_value_that_the_live_resource_lacks_is_always_written() {
    for decorator in [
        "@onlyIfModified()",
        "@onlyIfModified({ secretsVersion: 1 })",
    ] {
        let template = built(&format!(
            "param settings object\n{decorator}
resource lock 'Microsoft.Authorization/locks@2020-05-01' = {{ name: 'keep', properties: settings }}"
        ));
        for (owners, puts) in [
            (json!(null), 0),
            (json!([]), 0),
            (json!([{ "applicationId": "" }]), 0),
            (json!([{ "applicationId": "a" }]), 1),
            (json!([{ "unknown": false }]), 1),
        ] {
            let values = json!({ "settings": { "level": "ReadOnly", "owners": owners } });
            let mut cloud = Cloud::new(0);
            run(&mut cloud, &template, values.clone());
            run(&mut cloud, &template, values);
            assert_eq!(cloud.puts.len(), puts, "{decorator} {owners}");
        }
    }
}

/// Without a walk, since each value of this body has a fixed place.
#[test]
fn a_plain_value_that_the_live_resource_lacks_is_always_written() {
    let template = built(
        "param notes any\n@onlyIfModified()
resource lock 'Microsoft.Authorization/locks@2020-05-01' = { name: 'keep', properties: { level: 'ReadOnly', notes: notes } }",
    );
    assert!(!template.to_string().contains("reduce("));
    let wrong_type = json!({ "deep": "a" });
    for (notes, omitted, puts) in [
        (json!("a"), "nothing", 0),
        (json!(""), "notes", 0),
        (json!("a"), "notes", 1),
        (json!(false), "notes", 1),
        (json!(""), "level", 1),
        (wrong_type, "nothing", 1),
    ] {
        let mut cloud = Cloud::new(0);
        cloud.providers = Rc::new(Omitting(omitted));
        for _ in 0..2 {
            run(&mut cloud, &template, json!({ "notes": notes }));
        }
        assert_eq!(cloud.puts.len(), puts, "{notes} without {omitted}");
    }
}

/// Providers that never return one property.
struct Omitting(&'static str);

impl Providers for Omitting {
    fn required_parent<'a>(&self, _: &'a str) -> Option<&'a str> {
        None
    }

    fn store(&self, resource: &Resource) -> Value {
        resource.body.to_json()
    }

    fn answer_put(&self, id: &str, resources: &View<'_, Stored>, clock: u64) -> Value {
        self.get(id, resources, clock).unwrap()
    }

    fn get(&self, id: &str, resources: &View<'_, Stored>, _: u64) -> Option<Value> {
        let mut whole = resources.get(&id.to_lowercase())?.written.clone();
        whole["properties"].as_object_mut()?.shift_remove(self.0);
        Some(whole)
    }

    fn list(&self, _: &Value) -> Value {
        Value::Null
    }
}

#[test]
fn drift_in_a_property_that_the_type_lacks_is_mended() {
    let template = built(&format!(
        "@onlyIfModified()\nresource zone '{ZONE}' = {{ name: 'a.com', location: 'global', properties: any({{ novel: 'a' }}) }}"
    ));
    let mut cloud = Cloud::new(0);
    run(&mut cloud, &template, json!({}));
    for (live, puts) in [("a", 0), ("b", 1)] {
        cloud.resources.values_mut().next().unwrap().written["properties"]["novel"] = live.into();
        run(&mut cloud, &template, json!({}));
        assert_eq!(cloud.puts.len(), puts);
    }
}

/// The resource sees only the finished text, which is a secret as a whole.
#[test]
fn an_edit_beside_a_secret_is_written_wherever_the_two_were_joined() {
    let parameters = "@secure()\nparam password string\nparam host string\n";
    let joined = "'${host}:${password}'";
    let zone = format!(
        "resource zone '{ZONE}' = {{ name: 'a.com', location: 'global', tags: {{ link: link }} }}"
    );
    let inner = format!("//- inner.bicep\n@secure()\nparam link string\n{zone}");
    let decorator = "@onlyIfModified({ secretsVersion: 1, types: ['Microsoft.Network/dnsZones'] })";
    let call =
        |file: &str, params: &str| format!("module it '{file}' = {{ params: {{ {params} }} }}\n");
    let both = call("outer.bicep", "host: host, password: password");
    let joining = call("inner.bicep", &format!("link: {joined}"));
    let passing = call("inner.bicep", "link: link");
    for source in [
        format!("param link string = {joined}\n@onlyIfModified({{ secretsVersion: 1 }})\n{zone}"),
        format!("{decorator}\n{joining}{inner}"),
        format!("{decorator}\n{both}//- outer.bicep\n{parameters}{joining}{inner}"),
        format!("param link string = {joined}\n{decorator}\n{passing}{inner}"),
        format!(
            "{decorator}\n{}//- outer.bicep\nparam link string\n{passing}{inner}",
            joining.replace("inner", "outer")
        ),
    ] {
        let (template, mut cloud) = (built(&format!("{parameters}{source}")), Cloud::new(0));
        for (host, password, puts) in [("a", "x", 1), ("a", "y", 0), ("b", "y", 1), ("b", "y", 0)] {
            let values = json!({ "host": host, "password": password });
            run(&mut cloud, &template, values);
            assert_eq!(cloud.puts.len(), puts, "{host}, {password}: {source}");
        }
    }
}

#[test]
fn a_body_that_is_too_large_to_mask_is_warned_of_and_always_written() {
    for (length, is_too_large) in [(13_000, true), (1_000, false)] {
        let text = "x".repeat(length);
        let source = format!(
            "@secure()\nparam password string\nvar a = '${{password}}{text}'\nvar b = '{text}${{password}}'
@onlyIfModified({{ secretsVersion: 1 }})
resource zone '{ZONE}' = {{ name: 'a.com', location: 'global', tags: {{ it: '${{a}}${{b}}' }} }}"
        );
        assert_eq!(always_modified(&source).len(), usize::from(is_too_large));
        let (template, mut cloud) = (built(&source), Cloud::new(0));
        for puts in [1, usize::from(is_too_large)] {
            run(&mut cloud, &template, json!({ "password": "p" }));
            assert_eq!(cloud.puts.len(), puts);
        }
    }
}
