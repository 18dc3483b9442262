//! Sample texts, random typos and what must hold for any text, for property tests and the fuzzer.

use crate::{FormatOptions, Language, Parse, SyntaxKind, format, parse};

/// A valid file that uses all of the grammar, laid out as the formatter would.
pub const SAMPLE: &str = r"targetScope = 'subscription'
metadata owner = 'ops'

import { sku, 'a-b' as dashed } from 'types.bicep'
import * as all from 'types.bicep'
extension az
extension 'br:example.invalid/k8s:1' with { namespace: 'default' } as k8s

// Settings
@description('Héllo \'wörld\' \u{1F600}')
@sys.minLength(1)
param names string[] = ['a', 'b']
param input resourceInput<'Microsoft.Web/sites@2024-04-01'>.properties.*
param existingSite resource'Microsoft.Web/sites@2024-04-01'

@export()
type shape = {
  @minValue(-1)
  sides: (3 | -4 | null)?
  'a b': [string, !true]
  *: all.other[*]!
}

func double(value int, type bool) int => type ? value * 2 : -value

var total int = reduce(range(0, 3), 0, (sum, item) => sum + item % 2) /* six */ - 1
var script = $$'''
echo ${HOME} $${names[?^1] ?? 'none'}
'''
#disable-next-line no-unused-vars BCP081
var merged = union(input, {
  ...input.?tags!
  '${total}-key': map(names, name => toUpper(name))
})

resource site 'Microsoft.Web/sites@2024-04-01' existing = if (!empty(names) && total >= 1) {
  name: 'site'

  @description('A slot')
  resource slot 'slots' = {
    name: 'staging' // swapped on release
  }
}

module apps 'app.bicep' = [
  for (name, index) in names: if (name =~ 'a') {
    params: { id: site::slot.id, all: [...names, index] }
  }
]

test smoke 'app.bicep' = {}
assert positive = total > 0
output ids array = [for name in names: '${name}/${site.id}']
";

const FRAGMENTS: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "'",
    "'''",
    "$'''",
    "${",
    "\\",
    "\"",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "\t",
    ",",
    ":",
    "::",
    ".",
    "...",
    "?",
    "|",
    "=",
    "=>",
    "<",
    ">",
    "!",
    "-",
    "*",
    "@",
    "#",
    "é",
    "😀",
    "// c\n",
    "/* c */",
    "/*",
    "\n// c\n",
    "\n/* c */ ",
    "\n#disable-next-line a\n",
    " for ",
    " if ",
    "\nresource ",
    "\nvar x ",
    "x",
    "1",
];

/// `SAMPLE` after a few insertions and deletions. `below(n)` must give a number less than `n`.
pub fn damaged_sample(mut below: impl FnMut(usize) -> usize) -> String {
    let mut text = SAMPLE.to_owned();
    for _ in 0..=below(6) {
        damage(&mut text, &mut below);
    }
    text
}

/// Makes one insertion or deletion.
pub fn damage(text: &mut String, mut below: impl FnMut(usize) -> usize) {
    let start = text.floor_char_boundary(below(text.len() + 1));
    match below(3) {
        0 => text.replace_range(start..text.floor_char_boundary(start + below(12)), ""),
        _ => text.insert_str(start, FRAGMENTS[below(FRAGMENTS.len())]),
    }
}

/// Declarations that nest or chain `levels` deep, one for each way to do so.
pub fn deep_declarations(levels: usize) -> Vec<String> {
    let shapes = [
        ("var x = ", "(", "1", ")"),
        ("var x = ", "[", "1", "]"),
        ("var x = ", "{ a: ", "1", " }"),
        ("var x = ", "f(", "1", ")"),
        ("var x = ", "a[", "1", "]"),
        ("var x = ", "'${", "1", "}'"),
        ("var x = ", "a ? b : ", "1", ""),
        ("var x = ", "a => ", "1", ""),
        ("var x = ", "[for a in b: ", "1", "]"),
        ("var x = ", "", "1", " + 1"),
        ("var x = ", "", "a", ".b"),
        ("var x = ", "", "a", "[0]"),
        ("type x = ", "{ a: ", "int", " }"),
        ("type x = ", "a<", "int", ">"),
        ("type x = ", "", "int", "[]"),
        ("", "resource a 'b' = {\n", "", "}\n"),
    ];
    let build = |(head, open, core, close): (&str, &str, &str, &str)| {
        format!(
            "{head}{}{core}{}\n",
            open.repeat(levels),
            close.repeat(levels)
        )
    };
    shapes.map(build).into()
}

/// The tree holds every byte, its nodes are tight, and its errors lie in the text.
pub fn assert_lossless(text: &str, language: Language) {
    let parse = parse(text, language);
    assert_eq!(parse.green().to_string(), text);
    // Nor does it depend on what was parsed before.
    let mut memory = crate::ParseCache::default();
    for earlier in [
        SAMPLE,
        &text[text.floor_char_boundary(text.len() / 3)..],
        text,
    ] {
        memory.parse(earlier, Language::Bicep);
        assert_eq!(memory.parse(text, language), parse, "{text}");
    }
    assert!(parse.errors().iter().all(|error| {
        text.get(std::ops::Range::<usize>::from(error.range))
            .is_some()
    }));
    assert!(
        parse.errors().is_sorted_by_key(|error| error.range.start()),
        "{text}"
    );
    for node in parse.syntax().descendants().skip(1) {
        let ends = [node.first_token(), node.last_token()];
        assert!(
            ends.iter()
                .all(|end| end.as_ref().is_some_and(|token| !token.kind().is_trivia())),
            "{text}"
        );
        assert!(
            node.kind() != SyntaxKind::Error || !parse.errors().is_empty(),
            "{text}"
        );
    }
}

/// Formatting keeps all code and comments, and formatting again changes nothing.
pub fn assert_formats_faithfully(text: &str, language: Language, options: &FormatOptions) {
    let before = parse(text, language);
    let once = format(&before, options);
    let after = parse(&once, language);
    let visible =
        |text: &str| text.replace(|it: char| it.is_whitespace() || it == ',' || it == '|', "");
    assert_eq!(visible(&once), visible(text), "{text:?}");
    assert_eq!(format(&after, options), once, "{text:?}");
    if before.errors().is_empty() {
        assert_eq!(
            (after.errors(), content(&after)),
            (before.errors(), content(&before)),
            "{text:?}"
        );
    }
}

/// The nodes and tokens that carry meaning, and apart from them the comments.
fn content(parse: &Parse) -> (Vec<String>, Vec<String>) {
    use SyntaxKind::*;
    let (mut code, mut comments) = (Vec::new(), Vec::new());
    for element in parse.syntax().descendants_with_tokens() {
        match (element.kind(), element.as_token()) {
            (Whitespace | Newline | Comma | Pipe | UnionType, _) => {}
            (kind, Some(token)) if kind.is_trivia() => {
                comments.push(token.text().split_whitespace().collect())
            }
            (_, Some(token)) => code.push(token.text().to_owned()),
            (kind, None) => code.push(format!("{kind:?}")),
        }
    }
    (code, comments)
}
