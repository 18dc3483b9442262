//! Whichever item is accepted, the code still parses.

use tricep_syntax::{Language, parse};

use super::*;

#[test]
fn every_item_gives_well_formed_code() {
    let around = format!(
        "@discriminator('k')\ntype t = {{ k: 'a', 'b c': int[] }} | {{ k: 'it\\'s' }}\nparam p {{ 'x-y': t, z: t[] }}\n\
         func f(a t) int => 1\n{VAULT} existing = {{\n  resource s 'secrets' existing = {{}}\n}}\n"
    );
    let places = [
        "var a = §",
        "var a = [§]",
        "var a = '${§}'",
        "var a = f(§)",
        "var a = sort([], §)",
        "var a = 1 + § * 2",
        "var a = p.§",
        "var a = p.?§",
        "var a = p[§]",
        "var a = vault.§",
        "var a = vault::§",
        "var a = sys.§",
        "output a t[] = §",
        "output a t[] = [\n  §\n]",
        "output a t = {\n  §: 1\n}",
        "param a §",
        "param a t.§",
        "type a = { b: int | § }",
        "@§\nparam a string",
        "resource a § = {}",
        "resource a 'Microsoft.Resources/deploymentScripts@2023-08-01' = §",
        "resource a 'Microsoft.Web/sites@2024-04-01' = if (true) §",
        "module a § = {}",
        "import §",
        "import { § } from 'lib.bicep'",
        "#disable-next-line §\nvar a = 1",
        "§",
    ];
    for (place, typed) in places
        .iter()
        .flat_map(|place| ["$0", "s$0"].map(|typed| (place, typed)))
    {
        let fixture = Fixture::new(&format!(
            "{around}{}\n//- lib.bicep\n@export()\nvar shared = 1",
            place.replace('§', typed)
        ));
        let completions = at(&fixture, fixture.cursor(), None);
        assert!(!completions.items.is_empty(), "{place}");
        // A declaration's keyword is only its first word.
        for item in completions
            .items
            .iter()
            .filter(|item| *place != "§" || item.kind != ItemKind::Keyword)
        {
            let text = applied(&fixture, &completions, item);
            assert_eq!(parse(&text, Language::Bicep).errors(), [], "in\n{text}");
        }
    }
}
