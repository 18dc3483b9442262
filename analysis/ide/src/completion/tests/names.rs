//! Keywords, names in scope, properties, members, types, decorators, imports and directives.

use expect_test::expect;

use super::*;

#[test]
fn keywords_start_a_declaration() {
    let keywords = |fixture| labels_where(fixture, |item| item.kind == ItemKind::Keyword);
    expect!["param resource module output func metadata targetScope var type import extension"]
        .assert_eq(&keywords("var a = {}\n$0"));
    expect!["using param extends var type import extension"]
        .assert_eq(&keywords("//- a.bicepparam\nus$0"));
    check("resource a 'b' ex$0", expect!["existing"]);
    check("import * as a $0", expect!["from"]);
    check("var a = [for (b, c) $0]", expect!["in"]);
}

#[test]
fn nothing_is_offered_for_a_new_name_or_in_prose() {
    for fixture in [
        "var $0",
        "param na$0 string",
        "type a = {\n  $0\n}",
        "func f($0) int => 1",
        "var a = [for $0 in []: 1]",
        "// var a = $0",
        "/* a.$0 */",
        "var a = 'b $0'",
        "var a = '${1} b$0 ${2}'",
        "var a = '''\n#$0\n'''",
    ] {
        assert_eq!(labels_where(fixture, |_| true), "", "{fixture}");
    }
}

#[test]
fn names_in_scope_with_locals_and_fitting_ones_first() {
    check(
        "param s string\nparam n int\ntype t = int\nfunc f() int => 1\noutput o int = $0",
        expect!["n s f"],
    );
    check(
        "var item = 1\nvar a = [for (item, i) in []: map([], x => '${$0}')]",
        expect!["x item i"],
    );
    check("var list = []\nvar a = [for item in $0]", expect!["list"]);
    check(
        "param p int\nvar v = 1\nfunc f(a int) int =>\n  $0",
        expect!["a v"],
    );
    check(
        &format!("{VAULT} = {{\n  resource secret 'secrets' = {{}}\n}}\noutput a int = $0"),
        expect!["vault vault::secret"],
    );
    let child = "resource s 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {\n  parent: $0\n}";
    check(
        &format!("param a string\n{VAULT} existing = {{}}\n{child}"),
        expect!["vault a"],
    );
}

#[test]
fn functions_that_can_be_called_here() {
    let some = |fixture| {
        labels_where(fixture, |it| {
            ["utcNow", "min", "tenant", "readEnvironmentVariable"]
                .iter()
                .any(|name| it.label.ends_with(name))
        })
    };
    expect!["utcNow min tenant"].assert_eq(&some("param a string = $0"));
    expect!["min sys.min tenant"].assert_eq(&some("var min = 1\nvar a = $0"));
    expect!["tenant"].assert_eq(&some("var a = az.$0"));
    expect!["min readEnvironmentVariable"].assert_eq(&some("//- a.bicepparam\nvar a = $0"));
    check_applied(
        "var a = toL$0('A')",
        "toLower",
        expect!["var a = toLower('A')"],
    );
    check_applied("var a = toL$0", "toLower", expect!["var a = toLower()"]);
}

#[test]
fn properties_that_are_not_set_with_required_ones_first() {
    let ty = "param a { x: int?, y: int, z: int, 'a-b': int? } =";
    check(&format!("{ty} {{\n  z: 1\n  $0\n}}"), expect!["y x a-b"]);
    check(&format!("{ty} {{\n  z$0: 1\n}}"), expect!["y z x a-b"]);
    check(
        &format!("{ty} {{\n  z: 1\n  $0\nvar b = 1"),
        expect!["y x a-b"],
    );
    check(&format!("{ty} {{ z: 1, $0 }}"), expect!["y x a-b"]);
    check(
        &format!("{VAULT} existing = {{\n  $0\n}}"),
        expect!["name scope"],
    );
    check_applied(
        &format!("{ty} {{ a$0 }}"),
        "a-b",
        expect!["param a { x: int?, y: int, z: int, 'a-b': int? } = { 'a-b':  }"],
    );
}

#[test]
fn a_tag_picks_the_variant() {
    let ty = "@discriminator('kind')\ntype pet = { kind: 'cat', lives: int } | { kind: 'dog', breed: string }\nparam a pet";
    check(&format!("{ty} = {{ $0 }}"), expect!["kind"]);
    check(&format!("{ty} = {{ kind: '$0' }}"), expect!["'cat' 'dog'"]);
    check(&format!("{ty} = {{ kind: 'dog', $0 }}"), expect!["breed"]);
    check(&format!("{ty}\nvar b = a.$0"), expect!["kind lives breed"]);
    check(
        "@discriminator('$0')\ntype a = { k: 'x', n: int } | { k: 'y', n: int }",
        expect!["'k'"],
    );
}

#[test]
fn the_expected_type_reaches_into_lambdas_spreads_and_nullable_parameters() {
    let ty = "type row = { key: string, size: int? }\n";
    for place in [
        "output a { rows: row[] }[] = map([1], x => {\n  rows: map([2], y => {\n    $0\n  })\n})",
        "output a row = {\n  ...(true ? {\n    $0\n  } : {})\n}",
        "output a row = union({}, { $0 })",
        "param a row?\n//- main.bicepparam\nusing 'main.bicep'\nparam a = {\n  $0\n}",
    ] {
        assert_eq!(labels(&format!("{ty}{place}")), "key size", "{place}");
    }
}

#[test]
fn parameters_that_a_parameter_file_lacks() {
    let files = |rest| {
        format!(
            "param a int = 1\nparam b int\nparam c int\n//- a.bicepparam\nusing 'main.bicep'\nparam c = 1\n{rest}"
        )
    };
    check(&files("param $0"), expect!["b a"]);
    check_applied(&files("param a$0 = 2"), "b", expect!["param b = 2"]);
    assert!(documentation(&files("param $0"), "a").contains("Default: `1`"));
}

#[test]
fn members_of_values() {
    check(
        "param a { b: { c: int }? }\nvar d = (a.?b).$0",
        expect!["c"],
    );
    check("var a = map([{ b: 1 }], it => it.$0)", expect!["b"]);
    check(
        "var a = { b: 1, 'c-d': 2 }\nvar e = a['$0']",
        expect!["'b' 'c-d'"],
    );
    check(
        "module m 'm.bicep' = {}\nvar a = m.$0\n//- m.bicep\noutput b int = 1",
        expect!["outputs name identity"],
    );
    check(
        "module m 'm.bicep' = if (false) {}\nvar a = m!.outputs.$0\n//- m.bicep\noutput b int = 1",
        expect!["b"],
    );
    check(
        &format!("{VAULT} = {{\n  resource secret 'secrets' = {{}}\n}}\nvar a = vault::$0"),
        expect!["secret"],
    );
    check_applied(
        "var a = { 'c-d': 2 }\nvar e = a.?c$0",
        "c-d",
        expect!["var e = a[?'c-d']"],
    );
    let is_method = |item: &Item<'_>| item.kind == ItemKind::Method;
    assert_eq!(
        labels_where(
            &format!("{VAULT} existing = {{}}\nvar a = vault.$0"),
            is_method
        ),
        "getSecret"
    );
}

#[test]
fn types_and_their_members() {
    check(
        "type a = int\nvar v = 1\nfunc f(b $0",
        expect!["string array bool int object any resourceInput resourceOutput a"],
    );
    check(
        "type a = { b: int, *: string }\nparam c a.$0",
        expect!["b *"],
    );
    check(
        "param a resourceInput<'Microsoft.KeyVault/vaults@2023-07-01'>.properties.sku.$0",
        expect!["family name"],
    );
}

#[test]
fn the_options_of_only_if_modified_and_the_types_of_a_module() {
    let module = "module it 'it.bicep' = {}
//- it.bicep
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
resource old 'Microsoft.KeyVault/vaults@2023-07-01' existing = { name: 'old' }
module inner 'inner.bicep' = {}
//- inner.bicep
resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = { name: 'a.com/www' }";
    let offered = |options: &str| labels(&format!("@onlyIfModified({options})\n{module}"));
    assert_eq!(offered("{ when: true, $0 }"), "secretsVersion types");
    assert_eq!(
        offered("{ types: ['$0'] }"),
        "'Microsoft.Network/dnsZones' 'Microsoft.Network/dnsZones/A'"
    );
    let rest = offered("{ types: ['microsoft.network/dnszones', $0] }");
    assert!(rest.starts_with("'Microsoft.Network/dnsZones/A'"), "{rest}");
}

#[test]
fn decorators_that_fit() {
    check(
        "@$0\nparam a int",
        expect!["description metadata allowed minValue maxValue recommended openEnum"],
    );
    check(
        "type a = {\n  @sys.$0\n  b: bool\n}",
        expect!["description metadata"],
    );
    check(
        &format!("@$0\n{VAULT} = {{}}"),
        expect!["description onlyIfNotExists retryOn onlyIfModified"],
    );
    check_applied(
        "@d$0\nparam description string",
        "sys.description",
        expect!["@sys.description('')"],
    );
}

const SHARED: &str = "\n//- lib/shared.bicep\n@export()\ntype size = int\n@export()\nvar small = 1\n\
                      @export()\nfunc scale(a int) int => a\nvar secret = 1";

#[test]
fn exported_names() {
    check(
        &format!("import {{ small, $0 }} from 'lib/shared.bicep'{SHARED}"),
        expect!["size scale"],
    );
    check(
        &format!("import * as all from 'lib/shared.bicep'\nvar a = all.$0{SHARED}"),
        expect!["small scale"],
    );
    check(
        &format!("import * as all from 'lib/shared.bicep'\nparam a all.$0{SHARED}"),
        expect!["size"],
    );
}

#[test]
fn a_name_of_another_file_brings_its_import() {
    let imported =
        |text: &str| labels_where(&format!("{text}{SHARED}"), |item| item.extra_edit.is_some());
    assert_eq!(imported("output a int = s$0"), "scale small");
    assert_eq!(
        imported(
            "import { small as tiny } from 'lib/shared.bicep'\nvar scale = 1\noutput a int = s$0"
        ),
        ""
    );
    assert_eq!(
        imported(
            "output a int = s$0\n//- b.bicep\nmodule m 'main.bicep' = {}\n@export()\nvar sum = 1"
        ),
        "scale small"
    );
    check_applied(
        &format!("//- app/main.bicep\nparam a si$0{SHARED}"),
        "size",
        expect![[r#"
        import { size } from '../lib/shared.bicep'

        param a size"#]],
    );
    check_applied(
        &format!("targetScope = 'tenant' // why\nparam a si$0{SHARED}"),
        "size",
        expect![[r#"

        import { size } from 'lib/shared.bicep'
        param a size"#]],
    );
    check_applied(
        &format!("import {{ small }} from './lib/shared.bicep'\nparam a si$0{SHARED}"),
        "size",
        expect![[r#"
            import { small, size } from './lib/shared.bicep'
            param a size"#]],
    );
    check_applied(
        &format!("import {{\n  small\n}} from 'lib/shared.bicep'\nparam a si$0{SHARED}"),
        "size",
        expect![[r#"
              size
            param a size"#]],
    );
}

#[test]
fn directives_and_their_codes() {
    check_applied(
        "  #dis$0",
        "#disable-next-line",
        expect!["  #disable-next-line"],
    );
    let asked = |fixture| labels_where(fixture, |item| item.rank == Rank::Asked);
    assert_eq!(
        asked("#disable-next-line $0\nresource a 'A.B/c@2020-01-01' = { name: 'a' }"),
        "BCP081"
    );
    assert_eq!(
        asked("var a = {\n  #disable-next-line $0\n  b: json('null')\n}"),
        "simplify-json-null"
    );
    assert_eq!(
        asked("#disable-diagnostics BCP081 BCP035\n#restore-diagnostics BCP035 $0"),
        "BCP081"
    );
    check_applied(
        "#disable-next-line simplify-j$0",
        "simplify-json-null",
        expect!["#disable-next-line simplify-json-null"],
    );
}

#[test]
fn a_rejected_value_offers_the_code_that_overrides_it() {
    let call =
        "module m 'm.bicep' = {\n  params: {\n    #disable-next-line $0\n    os: 'win11'\n  }\n}";
    let fixture = format!("{call}\n//- m.bicep\n@allowed(['win10', 'linux'])\nparam os string");
    assert_eq!(
        labels_where(&fixture, |item| item.rank == Rank::Asked),
        "BCP088"
    );
}

#[test]
fn the_result_of_reference_has_the_members_of_its_target() {
    let has = |read: &str, name: &str| {
        labels(&format!(
            "{VAULT} = {{ name: 'v' }}\noutput a string = {read}.$0"
        ))
        .split(' ')
        .any(|it| it == name)
    };
    assert!(has("reference(vault.id)", "vaultUri") && !has("reference(vault.id)", "location"));
    assert!(has("reference(vault.id, '2023-07-01').sku", "family"));
    assert!(has("reference(vault.id, '2023-07-01', 'Full')", "location"));
    assert!(has(
        "reference(vault.id, '2023-07-01', 'Full').properties",
        "vaultUri"
    ));
}
