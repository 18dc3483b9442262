//! Imports small packages and reads them back, and looks into the embedded catalog.

use std::io::{Cursor, Write};

use expect_test::{Expect, expect};
use flate2::Compression;
use flate2::write::GzEncoder;
use salsa::Setter;
use serde_json::{Value, json};

use super::import::{self, Profile};
use super::*;
use crate::testing::{Fixture, decode_all};

#[test]
fn a_version_with_any_suffix_is_not_stable() {
    for stable in ["2024-01-01", "v1", "v1.0", ""] {
        assert!(is_stable(stable), "{stable}");
    }
    for preview in [
        "2024-01-01-preview",
        "2024-01-01-preview2",
        "v2beta2",
        "beta",
    ] {
        assert!(!is_stable(preview), "{preview}");
    }
    let preferred = kubernetes().preferred_version("batch/CronJob");
    assert_eq!(preferred.map(|it| it.api_version()), Some("v1"));
}

#[test]
fn the_embedded_catalog_has_azure() {
    let catalog = embedded();
    assert!(catalog.type_names().len() > 3000);
    assert!(!catalog.settings().has_descriptions);
    assert!(!catalog.has_type("Microsoft.Storage/storageAccount"));

    let account = catalog
        .resource("microsoft.storage/STORAGEACCOUNTS", "2023-05-01")
        .unwrap();
    assert_eq!(
        (account.name(), account.writable_scopes()),
        ("Microsoft.Storage/storageAccounts", Scopes::RESOURCE_GROUP)
    );
    assert!(
        account
            .functions()
            .iter()
            .any(|function| function.name == "listKeys")
    );
    let Shape::Object { properties, .. } = account.body().shape() else {
        panic!("the body is an object")
    };
    let facts = ["name", "apiVersion", "kind"]
        .map(|name| properties.iter().find(|it| it.name == name).unwrap());
    expect![[r#"
        name #9: string(3..24)^[a-z0-9]+$
        apiVersion #10: '2023-05-01'
        kind #1: 'Storage' | 'StorageV2' | 'BlobStorage' | 'FileStorage' | 'BlockBlobStorage' | string"#]]
    .assert_eq(&facts.map(|it| show_property(it, 1)).join("\n"));
}

#[test]
fn every_embedded_type_decodes() {
    let catalog = embedded();
    let resources = catalog
        .type_names()
        .iter()
        .flat_map(|name| catalog.versions(name));
    assert!(resources.clone().count() > 36_000);
    decode_all(resources.copied());
    assert_eq!(catalog.verify(), Ok(()));
}

/// The embedded catalog is of format 1, and holds none of these facts itself.
#[test]
fn facts_about_responses_hold_at_every_version() {
    let hidden_secret = PropertyFlags::NOT_RETURNED | PropertyFlags::HOLDS_SECRET;
    for (name, property, flags) in [
        ("Web/sites", "siteConfig", PropertyFlags::NOT_RETURNED),
        ("KeyVault/vaults/secrets", "value", hidden_secret),
        (
            "Compute/virtualMachines/extensions",
            "protectedSettings",
            hidden_secret,
        ),
        (
            "DesktopVirtualization/hostPools",
            "registrationInfo",
            PropertyFlags::PUT_ONLY,
        ),
    ] {
        let member = |ty: CatalogType, name: &str| {
            *ty.properties().iter().find(|it| it.name == name).unwrap()
        };
        let versions = embedded().versions(&format!("Microsoft.{name}"));
        assert!(versions.len() > 5);
        for resource in versions {
            let found = member(member(resource.body(), "properties").ty, property);
            assert!(found.flags.contains(flags), "{resource:?}");
        }
    }
}

#[test]
fn an_imported_catalog_has_the_facts_of_its_own_descriptions() {
    let described = |text: &str| json!({"type": at(1), "flags": 0, "description": text});
    let types = json!([
        {"$type": "ObjectType", "name": "Thing", "properties": {
            "seed": described("This is not returned on GET."),
            "receipt": described("Returned only after a PUT operation."),
            "rootPassword": described("For the first login."),
            "vaultPassword": described("The name of the secret."),
            "failover": described("Not returned if there has never been one."),
        }},
        {"$type": "StringType"},
    ]);
    let catalog = open(import::extension(&package_of(types)).unwrap()).unwrap();
    expect![[r#"
        # Generated: see docs/resource-types.md. Object, property, facts.
        Thing, receipt, not-returned put-only
        Thing, rootPassword, secret
        Thing, seed, not-returned
    "#]]
    .assert_eq(&responses::learn(catalog).replace('\t', ", "));
    let seed = catalog.versions("thing")[0].body().properties()[0];
    assert_eq!(seed.flags, PropertyFlags::NOT_RETURNED);
}

#[test]
fn some_variants_of_a_type_have_a_get() {
    let config = |version| {
        embedded()
            .resource("Microsoft.Web/sites/config", version)
            .unwrap()
    };
    assert!(config("2024-04-01").has_get(Some("web")));
    assert!(config("2024-04-01").has_get(Some("authsettingsV2")));
    assert!(!config("2020-06-01").has_get(Some("authsettingsV2")));
    assert!(!config("2015-08-01").has_get(Some("appsettings")));
    assert!(!config("2024-04-01").has_get(None));
}

#[test]
fn every_kind_of_type_survives() {
    check(
        json!([
            {"$type": "ObjectType", "name": "Thing", "additionalProperties": at(8), "sensitive": true, "properties": {
                "z": {"type": at(1), "flags": 17, "description": "The key."},
                "größe": {"type": at(2), "flags": 2},
                "list": {"type": at(3), "flags": 0},
                "pet": {"type": at(7), "flags": 0},
            }},
            {"$type": "StringType", "minLength": 1, "pattern": "^a", "sensitive": true},
            {"$type": "IntegerType", "minValue": i64::MIN, "maxValue": i64::MAX},
            {"$type": "ArrayType", "itemType": at(4), "maxLength": 3},
            {"$type": "UnionType", "elements": [at(6), at(5), at(9)]},
            {"$type": "StringLiteralType", "value": "a"},
            {"$type": "StringLiteralType", "value": "b"},
            {"$type": "DiscriminatedObjectType", "name": "Pet", "discriminator": "kind", "elements": {"cat": at(0)},
             "baseProperties": {"age": {"type": at(10), "flags": 4}}},
            {"$type": "SomeLaterType"},
            {"$type": "BuiltInType", "kind": 5},
            {"$type": "NullType"},
        ]),
        expect![[r#"
            secure Thing {
            z #17: secure string(1..)^a // The key.
            größe #2: int(-9223372036854775808..9223372036854775807)
            list #0: ['b' | 'a' | string](..3)
            pet #0: Pet by kind cat=Thing {
            age #4: null }
            *: any }"#]],
    );
}

#[test]
fn unions_and_arrays_that_contain_themselves_end() {
    check(
        json!([
            {"$type": "UnionType", "elements": [at(0), at(1), at(2)]},
            {"$type": "UnionType", "elements": [at(0), at(3)]},
            {"$type": "ArrayType", "itemType": at(2)},
            {"$type": "BooleanType"},
        ]),
        expect!["bool | [[[[[[[[[[[[[[[[any]]]]]]]]]]]]]]]]"],
    );
}

#[test]
fn versions_share_equal_types_even_round_a_cycle() {
    let types = |leaf: &str| {
        json!([
            {"$type": "ResourceType", "body": at(1)},
            {"$type": "ObjectType", "name": "A", "properties": {"b": {"type": at(2)}}},
            {"$type": "ObjectType", "name": "B", "properties": {"a": {"type": at(1)}, "leaf": {"type": at(3)}}},
            {"$type": leaf},
        ])
    };
    let index = json!({"resources": {
        "T/t@2020-01-01-preview": {"$ref": "1.json#/0"},
        "t/T@2021-01-01": {"$ref": "3.json#/0"},
        "T/t@2020-01-01": {"$ref": "2.json#/0"},
    }});
    let files = [
        ("index.json", index),
        ("1.json", types("NullType")),
        ("2.json", types("NullType")),
        ("3.json", types("AnyType")),
    ];
    let catalog = open(
        import::extension(&archive(
            &files.map(|(name, json)| (name, json.to_string())),
        ))
        .unwrap(),
    )
    .unwrap();
    let versions = catalog.versions("t/t");
    assert_eq!(
        format!("{versions:?}"),
        "[t/T@2021-01-01, T/t@2020-01-01, T/t@2020-01-01-preview]"
    );
    assert_eq!(versions[1].body(), versions[2].body());
    assert_ne!(versions[0].body(), versions[1].body());
}

#[test]
fn an_extension_has_settings_methods_and_older_scopes() {
    let fixture = Fixture::new("");
    let package = archive(&[
        ("./types.tgz", sample("1.2.3")),
        ("linux-x64.bin", vec![0; 100]),
    ]);
    fixture.system.write(&Fixture::path("package.tgz"), package);
    let catalog = extension(&fixture.db, fixture.named("package.tgz")).unwrap();
    let settings = catalog.settings();
    assert_eq!(
        (settings.name, settings.version, settings.is_singleton),
        ("Sample", "1.2.3", true)
    );
    assert_eq!(
        settings.configuration.map(|it| show(it, 1)).as_deref(),
        Some("Body { }")
    );
    assert_eq!(
        settings.fallback_resource.map(ResourceType::name),
        Some("thing")
    );

    let thing = catalog.resource("thing", "").unwrap();
    assert_eq!(
        thing.readable_scopes(),
        Scopes::SUBSCRIPTION | Scopes::RESOURCE_GROUP
    );
    assert_eq!(thing.writable_scopes(), Scopes::RESOURCE_GROUP);
    let [method] = thing.functions() else {
        panic!("one method")
    };
    assert_eq!(
        (method.name, method.parameters.unwrap()[0].name),
        ("greet", "who")
    );
}

#[test]
fn resources_are_checked_against_a_local_or_a_cached_package() {
    let types = json!([
        {"$type": "ObjectType", "name": "Thing", "properties": {"size": {"type": at(1), "flags": 1}}},
        {"$type": "IntegerType"},
    ]);
    let cached = "~/.bicep/br/example.io/things/1$/types.tgz";
    for (reference, path) in [
        ("types.tgz", "types.tgz"),
        ("br:example.io/things:1", cached),
    ] {
        let resources = "resource a 'thing@v1' = { size: 'big' }\nresource b 'other@v1' = {}";
        let fixture = Fixture::new(&format!("extension '{reference}' as things\n{resources}"));
        fixture
            .system
            .write(&Fixture::path(path), package_of(types.clone()));
        let findings = crate::hir::declarations(&fixture.db, fixture.file)
            .iter()
            .flat_map(|&decl| &crate::infer::infer(&fixture.db, decl).findings);
        let codes: Vec<_> = findings.map(|it| it.code).collect();
        assert_eq!(codes, ["BCP036", "BCP029"]);
    }
}

#[test]
fn the_newer_of_the_embedded_and_the_installed_catalog_wins() {
    let mut fixture = Fixture::new("");
    let path = installed_path(&*fixture.system).unwrap();
    let mut version_with = |bytes: Vec<u8>| {
        fixture.system.write(&path, bytes);
        let settings = Settings::get(&fixture.db);
        let generation = settings.catalog_generation(&fixture.db) + 1;
        settings
            .set_catalog_generation(&mut fixture.db)
            .to(generation);
        azure(&fixture.db).settings().version
    };
    let built_in = embedded().settings().version;
    assert_eq!(
        version_with(import::extension(&sample("0.2.99")).unwrap()),
        built_in
    );
    assert_eq!(
        version_with(import::extension(&sample("0.10.0")).unwrap()),
        "0.10.0"
    );
    assert_eq!(version_with(b"not a catalog".to_vec()), built_in);
}

#[test]
fn a_cut_or_changed_catalog_is_noticed() {
    let whole = import::extension(&sample("7.7.7")).unwrap();
    assert!(
        (0..whole.len()).all(|length| open(whole[..length].to_vec()) == Err(Unusable::Damaged))
    );

    let mut later = whole.clone();
    later[8] += 1;
    assert_eq!(open(later), Err(Unusable::OtherFormat));

    let mut changed = whole.clone();
    changed[whole.len() - 10] ^= 0xff;
    let catalog = open(changed).unwrap();
    assert!(!catalog.has_type("thing") && catalog.is_damaged());
    assert!(open(whole).unwrap().has_type("thing"));
}

#[test]
fn bad_packages_are_explained() {
    let index = r#"{"resources": {"a": {"$ref": "types.json#/1"}}}"#;
    let errors = [
        import::extension(b"plain text"),
        import::extension(&archive(&[("index.json", index)])),
        import::extension(&archive(&[("index.json", index), ("types.json", "[]")])),
        import::extension(&archive(&[("index.json", "{}")])),
        import::azure(b"MZ", Profile::Described, &mut |_, _| {}),
        import::azure(b"PK", Profile::Described, &mut |_, _| {}),
    ];
    expect![[r#"
        expected a gzipped tar archive: invalid gzip header
        it holds no types.json
        types.json is not usable: a reference points past its last type
        index.json is not a file of Bicep types: missing field `resources` at line 1 column 2
        expected Azure.Bicep.Types.Az.dll, or a zip or NuGet package that holds it
        the zip is damaged: invalid Zip archive: Could not find EOCD"#]]
    .assert_eq(&errors.map(Result::unwrap_err).join("\n"));
}

#[test]
fn random_type_graphs_import_or_fail_cleanly() {
    let mut random = fastrand::Rng::with_seed(3);
    let tags = [
        "ObjectType",
        "UnionType",
        "ArrayType",
        "DiscriminatedObjectType",
        "StringType",
        "BuiltInType",
        "X",
    ];
    let mut imported = 0;
    for _ in 0..200 {
        let entry = |_| {
            let (tag, kind, is_list) = (
                tags[random.usize(..tags.len())],
                random.u8(..10),
                random.bool(),
            );
            let [a, b, c, d] = [(); 4].map(|()| at(random.usize(..8)));
            let elements = if is_list {
                json!([a, b])
            } else {
                json!({"a": a})
            };
            json!({"$type": tag, "kind": kind, "itemType": c, "elements": elements, "properties": {"p": {"type": d}}})
        };
        if let Ok(bytes) = import::extension(&package_of((0..6).map(entry).collect())) {
            let catalog = open(bytes).unwrap();
            decode_all(catalog.versions("thing").iter().copied());
            assert!(!catalog.is_damaged());
            imported += 1;
        }
    }
    assert!(imported > 20, "{imported}");
}

/// Shows the first of `types`.
fn check(types: Value, expected: Expect) {
    let catalog = open(import::extension(&package_of(types)).unwrap()).unwrap();
    expected.assert_eq(&show(catalog.resource("thing", "v1").unwrap().body(), 2));
}

fn package_of(mut types: Value) -> Vec<u8> {
    let list = types.as_array_mut().unwrap();
    let index = json!({"resources": {"thing@v1": {"$ref": format!("types.json#/{}", list.len())}}});
    list.push(json!({"$type": "ResourceType", "body": at(0)}));
    archive(&[
        ("index.json", index.to_string()),
        ("types.json", types.to_string()),
    ])
}

fn sample(version: &str) -> Vec<u8> {
    let (body, thing) = (
        json!({"$ref": "types.json#/0"}),
        json!({"$ref": "types.json#/1"}),
    );
    let settings = json!({"name": "Sample", "version": version, "isSingleton": true, "configurationType": body});
    let index =
        json!({"resources": {"thing": thing}, "settings": settings, "fallbackResourceType": thing});
    let types = json!([
        {"$type": "ObjectType", "name": "Body", "properties": {}},
        {"$type": "ResourceType", "name": "thing", "body": at(0), "scopeType": 12, "readOnlyScopes": 4, "flags": 0,
         "functions": {"greet": {"type": at(2)}}},
        {"$type": "FunctionType", "parameters": [{"name": "who", "type": at(0)}], "output": at(0)},
    ]);
    archive(&[
        ("index.json", format!("\u{feff}{index}")),
        ("types.json", types.to_string()),
    ])
}

fn archive(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.as_ref().len() as u64);
        tar.append_data(&mut header, name, content.as_ref())
            .unwrap();
    }
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&tar.into_inner().unwrap()).unwrap();
    gzip.finish().unwrap()
}

fn at(position: usize) -> Value {
    json!({"$ref": format!("#/{position}")})
}

fn open(bytes: Vec<u8>) -> Result<&'static Catalog, Unusable> {
    Catalog::open(Box::new(Cursor::new(bytes)))
}

fn show(ty: CatalogType, depth: usize) -> String {
    let range = |min: Option<i64>, max: Option<i64>| {
        let bound = |bound: Option<i64>| bound.map(|it| it.to_string()).unwrap_or_default();
        if min.or(max).is_some() {
            format!("({}..{})", bound(min), bound(max))
        } else {
            String::new()
        }
    };
    let secure = |sensitive: bool| if sensitive { "secure " } else { "" };
    let members = |properties: &[Property]| -> String {
        properties
            .iter()
            .map(|it| format!("\n{}", show_property(it, depth - 1)))
            .collect()
    };
    match *ty.shape() {
        Shape::Any | Shape::Null | Shape::Bool => format!("{ty:?}").to_lowercase(),
        Shape::Int { min, max } => format!("int{}", range(min, max)),
        Shape::String {
            min_length,
            max_length,
            pattern,
            sensitive,
        } => {
            format!(
                "{}string{}{}",
                secure(sensitive),
                range(min_length, max_length),
                pattern.unwrap_or_default()
            )
        }
        Shape::StringLiteral(value) => format!("'{value}'"),
        Shape::Array {
            item,
            min_length,
            max_length,
        } => {
            format!("[{}]{}", show(item, depth), range(min_length, max_length))
        }
        Shape::Object { name, .. } | Shape::Discriminated { name, .. } if depth == 0 => {
            name.to_owned()
        }
        Shape::Object {
            name,
            properties,
            additional,
            sensitive,
        } => {
            let rest = additional
                .map(|it| format!("\n*: {}", show(it, 0)))
                .unwrap_or_default();
            format!(
                "{}{name} {{{}{rest} }}",
                secure(sensitive),
                members(properties)
            )
        }
        Shape::Discriminated {
            name,
            discriminator,
            base_properties,
            variants,
        } => {
            let variants: Vec<_> = variants
                .iter()
                .map(|&(value, ty)| format!("{value}={}", show(ty, 0)))
                .collect();
            format!(
                "{name} by {discriminator} {} {{{} }}",
                variants.join(" "),
                members(base_properties)
            )
        }
        Shape::Union(members) => members
            .iter()
            .map(|&it| show(it, depth))
            .collect::<Vec<_>>()
            .join(" | "),
    }
}

fn show_property(property: &Property, depth: usize) -> String {
    let description = property
        .description
        .map(|text| format!(" // {text}"))
        .unwrap_or_default();
    format!(
        "{} #{}: {}{description}",
        property.name,
        property.flags.bits(),
        show(property.ty, depth)
    )
}
