use super::*;
use crate::hir::declarations;
use crate::testing::Fixture;

const START: &str = "@secure()
param password string
@secure()
param bundle object
param user { name: string, @secure()
key: string }
param names string[]
func listNames(text string) string => text
resource stores 'Microsoft.Storage/storageAccounts@2024-01-01' existing = [for n in names: { name: n }]
resource link 'Microsoft.Network/connections@2024-05-01' = if (!empty(password)) {
  name: 'link'
  properties: { connectionType: 'IPsec', sharedKey: password }
}
var alias = link
var sameUser = user
var settings = { db: { host: 'h', password: password }, port: 1 }
var pair = ['plain', password]
var rows = [for n in names: { name: n, key: password }]
";

/// How much the value gives away: `revealed`, `possible`, `influence` or `none`.
fn verdict(declarations_before: &str, value: &str) -> &'static str {
    let fixture = Fixture::new(&format!("{declarations_before}var result = {value}"));
    let db = &fixture.db;
    let result = *declarations(db, fixture.file).last().unwrap();
    let at = result.expr_ref(result.body(db).value.unwrap());
    if secrets_in(db, at).iter().any(Secret::is_revealed) {
        "revealed"
    } else if is_computed_from_secret(db, at) {
        "possible"
    } else if secrets_in(db, at).is_empty() {
        "none"
    } else {
        "influence"
    }
}

#[test]
fn a_secret_is_followed_to_the_part_that_holds_it() {
    let mut wrong = Vec::new();
    for (value, expected) in [
        ("settings", "revealed"),
        ("settings.db.password", "revealed"),
        ("settings.db.host", "none"),
        ("{ a: base64(password), b: 1 }[names[0]]", "possible"),
        ("union({ a: base64(password) }, { b: 1 }).b", "none"),
        ("{ ...bundle, a: 1 }.a", "possible"),
        ("json(string(settings)).port", "possible"),
        ("base64('a:${password}')", "revealed"),
        ("pair[0]", "none"),
        ("pair[1]", "revealed"),
        ("sameUser", "revealed"),
        ("sameUser.name", "none"),
        ("sameUser.key", "revealed"),
        ("map(rows, row => row.name)", "influence"),
        ("map(rows, row => row.key)", "revealed"),
        ("map(rows, (row, i) => i)", "influence"),
        ("[for it in items(bundle): it.key]", "influence"),
        ("[for it in items(bundle): it.value]", "revealed"),
        ("empty(password) ? 'a' : 'b'", "influence"),
        ("nameof(password)", "none"),
        ("stores[0].listKeys().keys[0].value", "revealed"),
        ("listNames('a')", "none"),
        ("link!.properties.sharedKey", "revealed"),
        ("alias!.properties.sharedKey", "revealed"),
        ("reference(link.id).sharedKey", "revealed"),
        ("link!.properties", "possible"),
        ("link!.properties.connectionType", "none"),
        ("link.id", "none"),
    ] {
        let found = verdict(START, value);
        if found != expected {
            wrong.push(format!("{value}: {found}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_chain_of_wrappers_loses_a_secret_or_invents_one() {
    let wrappers = [
        "{ a: #, b: 'x' }.a",
        "{ ...{ a: # } }.a",
        "['x', #][1]",
        "first([#])",
        "map([#], it => it)[0]",
        "filter([#], it => true)[0]",
        "union({ a: # }, { b: 1 }).a",
        "items({ a: # })[0].value",
        "flag ? # : 'x'",
        "any(#) ?? 'x'",
        "'<${#}>'",
        "toLower(#)",
    ];
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..40 {
        let mut chain = "param flag bool\nvar v0 = start\n".to_owned();
        for step in 0..6 {
            let value = random.choice(wrappers).unwrap();
            let value = value.replace('#', &format!("v{step}"));
            chain += &format!("var v{} = {value}\n", step + 1);
        }
        let plain = format!("param start string\n{chain}");
        assert_eq!(verdict(&plain, "v6"), "none", "{chain}");
        let secure = format!("@secure()\n{plain}");
        assert_eq!(verdict(&secure, "v6"), "revealed", "{chain}");
    }
}

#[test]
fn objects_that_double_in_size_keep_few_secrets() {
    let mut chain = "@secure()\nparam v0 string\n".to_owned();
    for step in 0..40 {
        chain += &format!(
            "var v{} = {{ a: any(v{step}), b: any(v{step}) }}\n",
            step + 1
        );
    }
    assert_eq!(verdict(&chain, "v40"), "revealed");
}

#[test]
fn a_secure_place_is_followed_back_to_what_is_written() {
    let fixture = Fixture::new(
        "var login = { user: $0'plain', key: $0'secret' }
var users = [{ key: $0'secret' }]
param fallback string = $0'secret'
resource saved 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = [for user in users: {
  name: login.user
  properties: {
    value: empty($0'plain') ? '${login.key}${user.key}' : fallback
    contentType: $0'plain'
  }
}]",
    );
    let db = &fixture.db;
    for &cursor in &fixture.cursors {
        let decl = crate::hir::decl_at(db, fixture.file, cursor).unwrap();
        let at = decl.expr_ref(decl.source(db).expr_at(cursor).unwrap());
        let is_secret = at.text(db) == "'secret'";
        assert_eq!(goes_to_secure_place(db, at), is_secret, "at {cursor:?}");
    }
}
