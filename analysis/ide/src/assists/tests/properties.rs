//! What must hold for every action, wherever the cursor is.

use rowan::TextRange;
use rustc_hash::FxHashSet;

use super::{chosen, new_error, offered};
use crate::assists::Resolve;
use tricep_analysis::edit::apply;
use tricep_analysis::hir::{declarations, parse};
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::has_errors;

const DEPLOYMENT: &str = r"import { zones, sku, spare } from 'shared.bicep'

@description('Where it runs.') // remark 1
param location string = resourceGroup().location
@allowed([
  'test' // remark 2
  'live'
])
param stage string
@recommended([1, 2])
param count int = 1
@secure()
param password string
param disk { size: int, kind: ('ssd' | 'hdd')? }?

// remark 3
var prefix = 'shop-${stage}'
var doubled = count + /* remark 4 */ count
var note = 'größe\t\'${prefix}\''
var names = [for (zone, index) in zones: '${prefix}-${zone}-${index * doubled}']

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: take('${prefix}-vault', 24)
  location: location
  tags: { note: note, empty: json('null') ?? '' }
  properties: {
    // remark 5
    sku: { family: 'A', name: 'standard' }
    tenantId: tenant().tenantId
  }

  resource secret 'secrets' = if (!empty(password)) {
    name: 'password'
    properties: { value: password }
  }
}

module workers 'worker.bicep' = [
  for name in names: {
    params: {
      name: name
      size: disk.size
      tier: stage == 'live' ? 'large' : 'small' // remark 6
      vaultId: vault.id
    }
  }
]

output lengths int[] = map(names, name => length(name) - doubled)
output tier sku = 'small'
output address string = vault.properties.vaultUri
//- shared.bicep
@export()
var zones = ['a', 'b']
@export()
var spare = 0
@export()
type sku = 'small' | 'large'
//- worker.bicep
import { sku } from 'shared.bicep'
param name string
param size int
param tier sku
param vaultId string
";

#[test]
fn no_action_adds_an_error_or_loses_a_comment() {
    let mut random = fastrand::Rng::with_seed(5);
    let fixture = Fixture::new(&DEPLOYMENT.replace('\n', "\r\n"));
    let (db, file) = (&fixture.db, fixture.file);
    assert!(!has_errors(db, file));
    let nodes = parse(db, file)
        .syntax()
        .descendants()
        .map(|node| node.text_range());
    let ranges = nodes
        .flat_map(|range| [range, TextRange::empty(range.start())])
        .filter(|_| random.bool());
    let mut seen: FxHashSet<String> = FxHashSet::default();
    for range in ranges {
        for assist in offered(&fixture, range, Resolve::None) {
            if assist.title.starts_with("Update all") && !seen.insert(assist.title.clone()) {
                continue;
            }
            let resolved = offered(&fixture, range, Resolve::One(&assist.title))
                .into_iter()
                .find_map(|it| it.edits);
            let Ok(edits) = resolved.unwrap() else {
                continue;
            };
            let files: FxHashSet<_> = edits
                .iter()
                .map(|edit| edit.file)
                .chain([file])
                .filter(|it| !it.path(db).ends_with("bicepconfig.json"))
                .collect();
            let text: String = files.into_iter().map(|it| apply(db, it, &edits)).collect();
            if seen.insert(text.clone()) {
                let context = format!("`{}` at {range:?} gives:\n{text}", assist.title);
                assert_eq!(new_error(&fixture, &edits), None, "{context}");
                assert!(
                    (1..=6).all(|it| text.contains(&format!("remark {it}"))),
                    "{context}"
                );
                assert!(
                    !text.replace("\r\n", "").contains(['\r', '\n']),
                    "{context}"
                );
            }
        }
    }
    assert!(seen.len() > 60, "only {} actions were tried", seen.len());
}

#[test]
fn inlining_gives_the_tree_that_parentheses_would() {
    let mut random = fastrand::Rng::with_seed(7);
    let tree = |text: &str| {
        let fixture = Fixture::new(text);
        declarations(&fixture.db, fixture.file)
            .last()
            .unwrap()
            .body(&fixture.db)
            .exprs
            .clone()
    };
    let shapes = [
        "# + p",
        "p - #",
        "# * p",
        "p / #",
        "-#",
        "#.x",
        "p[#]",
        "# ?? p",
        "p ?? #",
        "# ? p : p",
        "p ? # : p",
        "p ? p : #",
    ];
    for _ in 0..60 {
        let [value, user] = [(); 2].map(|()| random.choice(shapes).unwrap());
        let value = value.replace('#', "p");
        let fixture = Fixture::new(&format!(
            "param p any\nvar $0a = {value}\nvar b = {}",
            user.replace('#', "a")
        ));
        let inlined = apply(
            &fixture.db,
            fixture.file,
            &chosen(&fixture, "Inline").unwrap(),
        );
        assert_eq!(
            tree(&inlined),
            tree(&format!(
                "var b = {}",
                user.replace('#', &format!("({value})"))
            )),
            "{inlined}"
        );
    }
}
