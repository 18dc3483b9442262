//! Changes a project so that it still parses, and often still builds, which few changes of bytes do. A target uses it by
//! declaring this module.

use std::ops::Range;

use fastrand::Rng;
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzzer_mutate};
use tricep_syntax::{Language, SyntaxKind, SyntaxNode, parse};

/// Between semicolons. The first `_` stands for the expression that is replaced, and each other for any in the project.
const FORMS: &str = "0;1;-1;9223372036854775807;'';'a';'A/b';'[a]';'{0}';true;false;null;[];{};i;pText;pInt;pBool;pArray;pObject;\
    pSecret;resourceGroup().name;deployment().name;any(_);any(_);any(pText);any(pObject);any(pSecret);(_);_!;!_;-_;\
    _[0];_[_];_[?_];_[^1];_.a;_.?a;_.?a.b;_.id;_.name;_.properties;_.outputs;_ ?? _;_ == _;_ != _;_ =~ _;_ < _;_ && _;\
    _ || pBool;pBool && _;_ + _;_ - pInt;_ * 2;_ / pInt;_ % _;(true ? _ : _);(pBool ? _ : _);(pBool ? _ : null);\
    (_ == null ? _ : _);(empty(pText) ? _ : fail('a'));'${_}';'a${_}';'${_}/${_}';'${_}${pText}';'${_}${pSecret}';\
    [_];[_, _][pInt];[..._, _];{ a: _ };{ a: _ }.a;{ a: _, A: _ }[pText];{ '${_}': _ };{ ..._ };{ ..._, ...pObject };\
    [for i in range(0, 2): _];[for (x, i) in pArray: _];map([_], x => x)[0];map(pArray, x => _);filter(_, x => _);\
    reduce([_], _, (x, y) => x);sort(_, (x, y) => x < y);toObject(_, x => x);mapValues(_, x => _);groupBy(_, x => '${x}');\
    string(_);int(_);bool(_);json(_);json(string(_));array(_);toLower(_);toUpper(_);trim(_);length(_);empty(_);first(_);last(_);\
    concat(_, _);union(_, _);intersection(_, _);shallowMerge([_, _]);flatten([_]);items(_);objectKeys(_);contains(_, _);\
    take(_, pInt);skip(_, 1);substring(_, pInt);substring(_, 0, 1);replace(_, _, pText);split(_, '/');split(_, '/')[1];\
    join(_, _);padLeft(_, 5);indexOf(_, _);startsWith(_, _);endsWith(_, 'a');format(_, _);range(0, _);min(_, 1);max(_, _);\
    guid(_);uniqueString(_);base64(_);uriComponent(_);uri(_, _);resourceId('A.B/c', _);reference(_, '2020-01-01')";

/// What `FORMS` may name, so that a plan has unknown values and a secret.
const PARAMETERS: [&str; 6] = [
    "param pText string",
    "param pInt int",
    "param pBool bool",
    "param pArray array",
    "param pObject object",
    "@secure()\nparam pSecret string",
];

/// Between semicolons. What may go on a line before a declaration, where `_` stands for any expression.
const DECLARATIONS: &str = "@secure();@export();@batchSize(1);@onlyIfModified();@onlyIfNotExists();@onlyIfNotExists(_);\
    @nullIfNotFound();@maxLength(2);@minValue(1);@allowed([_]);var a = _;param b any = _;output c any = _;\
    output d string = string(_);func e(x any) any => _;\
    resource f 'A.B/c@2020-01-01' = { name: 'f', properties: { a: _ } };\
    resource g 'A.B/c@2020-01-01' = [for i in range(0, 2): if (pBool) { name: 'g${i}${_}' }]";

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok();
    let text = text.filter(|_| random.u8(..4) > 0);
    match text.and_then(|it| mutated(it, &mut random)) {
        Some(text) if text.len() <= max_size => write(&text, data),
        _ => fuzzer_mutate(data, size, max_size),
    }
});

fuzz_crossover!(|one: &[u8], other: &[u8], out: &mut [u8], seed: u32| {
    let [one, other] = [one, other].map(String::from_utf8_lossy);
    let merged = merged(&one, &other, &mut Rng::with_seed(seed.into()));
    merged.map_or(0, |it| write(&it, out))
});

fn mutated(text: &str, random: &mut Rng) -> Option<String> {
    let nodes = nodes(text);
    let expressions = ranges(&nodes, SyntaxKind::is_expression);
    let filled = |forms: &str, mut first: Option<&str>, random: &mut Rng| {
        let mut pieces = random.choice(Vec::from_iter(forms.split(';')))?.split('_');
        let mut new = pieces.next()?.to_owned();
        for piece in pieces {
            let other = &text[random.choice(&expressions)?.clone()];
            new.extend([first.take().unwrap_or(other), piece]);
        }
        Some(new)
    };
    let (old, new) = match random.u8(..8) {
        0 => {
            let start = random
                .choice(ranges(&nodes, SyntaxKind::is_declaration))?
                .start;
            (start..start, filled(DECLARATIONS, None, random)? + "\n")
        }
        1 => {
            let is_part = |it: SyntaxKind| {
                it.is_declaration() || matches!(it, SyntaxKind::Property | SyntaxKind::Decorator)
            };
            (random.choice(ranges(&nodes, is_part))?, String::new())
        }
        2 => {
            let old = random.choice(&expressions)?.clone();
            (old, text[random.choice(&expressions)?.clone()].to_owned())
        }
        _ => {
            let old = random.choice(&expressions)?.clone();
            (old.clone(), filled(FORMS, Some(&text[old]), random)?)
        }
    };
    let mut text = [&text[..old.start], &new, &text[old.end..]].concat();
    let start = text[..old.start].rfind("//- ").map_or(Some(0), |header| {
        Some(header + text[header..].find('\n')? + 1)
    })?;
    for declaration in PARAMETERS {
        let name = declaration.rsplit(' ').nth(1)?;
        if new.contains(name) && !text.contains(declaration) {
            text.insert_str(start, &format!("{declaration}\n"));
        }
    }
    Some(text)
}

/// Replaces a node of `one` with one of the same sort from `other`, or puts that before it.
fn merged(one: &str, other: &str, random: &mut Rng) -> Option<String> {
    let (is_of_sort, replaces): (fn(SyntaxKind) -> bool, bool) = match random.u8(..4) {
        0 => (SyntaxKind::is_expression, true),
        1 => (SyntaxKind::is_type, true),
        2 => (|it| it == SyntaxKind::Property, false),
        _ => (SyntaxKind::is_declaration, false),
    };
    let old = random.choice(ranges(&nodes(one), is_of_sort))?;
    let new = &other[random.choice(ranges(&nodes(other), is_of_sort))?];
    Some(match replaces {
        true => [&one[..old.start], new, &one[old.end..]].concat(),
        false => [&one[..old.start], new, "\n", &one[old.start..]].concat(),
    })
}

/// The lines that part the files of a `Fixture` are comments, so all parse as one.
fn nodes(text: &str) -> Vec<SyntaxNode> {
    let root = parse(text, Language::Bicep).syntax();
    root.descendants().collect()
}

fn ranges(nodes: &[SyntaxNode], is_wanted: impl Fn(SyntaxKind) -> bool) -> Vec<Range<usize>> {
    let wanted = nodes.iter().filter(|it| is_wanted(it.kind()));
    wanted.map(|it| it.text_range().into()).collect()
}

/// Gives the length, which is zero if it does not fit.
fn write(text: &str, out: &mut [u8]) -> usize {
    out.get_mut(..text.len()).map_or(0, |out| {
        out.copy_from_slice(text.as_bytes());
        text.len()
    })
}
