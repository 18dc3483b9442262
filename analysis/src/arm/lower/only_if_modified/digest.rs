//! The expressions with which the nested templates compare a resource.
//!
//! Template expressions cannot recurse, so a walk over a value is a `reduce` that replaces each
//! node of a list with its children, a fixed number of times. What to watch is data
//! ([`watch_list`]) that the walk follows. That keeps the expressions the same size for any type.
//! Only where it is shorter is the live state picked by an expression that names each part.
//!
//! The patterns are written in the syntax of templates.
//! `$name` stands for a lambda's variable, and `#name` for an expression that is put in.

use serde_json::{Map, Value};

use crate::arm::{Expression, call, parse_expression};
use crate::deployment::Watched;
use crate::hir::Name;

/// The most levels of a body that are checked. A deeper body is always written.
const BODY_LEVELS: i64 = 24;

/// `guid` takes at most 131,072 characters, so text is hashed in parts. They overlap by one, so
/// that a surrogate pair is whole in one of them.
const HASH: &str = "guid(string(map(range(0, add(div(length(#text), 100000), 1)), lambda('i',
    guid(take(skip(#text, mul($i, 100000)), 100001))))))";

/// A node is `[watched, key, value]`. An object or array that is watched in part is replaced with
/// its watched members, between two markers.
const STATE: &str = "reduce(range(0, #levels), createArray(createArray(#watched, 0, #live)),
    lambda('a', 'j', flatten(map($a, lambda('n',
        if(and(not(equals($n[0], 1)), contains('{[', #kind)),
            concat(
                createArray(createArray(1, $n[1])),
                if(equals(#kind, '{'),
                    filter(
                        map(items($n[2]), lambda('e', createArray(#member, $e.key, $e.value))),
                        lambda('c', not(contains(createArray(0, 2), $c[0])))),
                    map($n[2], lambda('c', createArray($n[0], 0, $c)))),
                createArray(createArray(1))),
            createArray($n)))))))";

/// A node is `[watched, values in the body, live values]`, for one path that leaves out the indexes
/// of arrays, since providers reorder items. A node that passes is replaced with its members, and
/// one that fails stays. It passes if the live digest vouches for it, or each value is there as is.
const IS_VISIBLE: &str = "empty(reduce(range(0, #levels),
    createArray(createArray(#watched, array(#body), array(#live))),
    lambda('a', 'j', flatten(map($a, lambda('n',
        if(or(
                if(contains(createArray(0, 2), $n[0]), #excused,
                    not(empty(filter($n[2], lambda('x', not(equals(coalesce($x, ''), ''))))))),
                empty(filter($n[1], lambda('x', not(or(
                    #isObject, contains(concat($n[2], createArray('')), coalesce($x, '')))))))),
            map(
                union(createArray(), flatten(map($n[1], lambda('x',
                    if(#isObject, objectKeys($x), createArray()))))),
                lambda('k', concat(createArray(#member), map(skip($n, 1), lambda('s',
                    flatten(map($s, lambda('x', array(tryGet($x, $k)))))))))),
            createArray($n))))))))";

/// Fails for a member that the body sets and the live resource lacks, and for one that is not plain
/// after all.
const ARE_VISIBLE: &str = "empty(filter(#names, lambda('k', and(
    not(equals(coalesce(#set, ''), '')),
    or(equals(coalesce(tryGet(#live, $k), ''), ''), contains('{[', #kind))))))";

/// `watched` as JSON: 1 for a value that is watched whole, 0 for one that cannot be read, 2 for one
/// that is left out for another reason, and otherwise an object, whose `*` is for other keys.
pub(super) fn watch_list(watched: &Watched) -> Value {
    match watched {
        Watched::Unreadable => 0.into(),
        Watched::Whole => 1.into(),
        Watched::Ignored => 2.into(),
        Watched::Members { named, others } => {
            let mut members = Map::new();
            for (name, member) in named {
                members.insert(name.to_string(), watch_list(member));
            }
            members.insert("*".into(), watch_list(others));
            members.into()
        }
    }
}

/// `kind` is the type with its API version, so that a new version counts as an edit.
pub(super) fn of_body(kind: &str, body: Expression) -> Expression {
    call("guid", [kind.into(), hashed(body)])
}

/// The digest of `live`, by an expression that names each watched part. `None` unless that is
/// shorter than the walk.
pub(super) fn of_small_state(live: Expression, watched: &Watched) -> Option<Expression> {
    if *watched == Watched::Whole {
        return Some(hashed(live));
    }
    let length = |state: Expression| state.to_string().len();
    let picked = length(projection(Expression::Null, watched, 0)?);
    let walked = length(walk(Expression::Null, Expression::Null, watched));
    (picked <= walked).then_some(hashed(projection(live, watched, 0)?))
}

/// `list` is the `watch_list` of `watched`.
pub(super) fn of_live_state(live: Expression, list: Expression, watched: &Watched) -> Expression {
    hashed(walk(live, list, watched))
}

fn hashed(value: Expression) -> Expression {
    let is_name = value.as_lookup().is_some();
    let text = call("string", [value]);
    if is_name {
        return filled(HASH, &[("text", text)]);
    }
    let hash: Expression = filled(HASH, &[("text", lambda_variable("t"))]);
    call(
        "map",
        [vec![text].into(), call("lambda", ["t".into(), hash])],
    )
    .get(0)
}

fn walk(live: Expression, list: Expression, watched: &Watched) -> Expression {
    // Each level of objects may lie in an array.
    let levels = 2 * watched.depth() as i64 + 1;
    let parts = [
        ("levels", levels.into()),
        ("watched", list),
        ("live", live),
        ("kind", kind_of(lambda_variable("n").get(2))),
        ("member", watched_member(lambda_variable("e").get("key"))),
    ];
    filled(STATE, &parts)
}

/// The watched parts of `value` as nested arrays, unless some have no names to pick them by.
fn projection(value: Expression, watched: &Watched, depth: usize) -> Option<Expression> {
    let Watched::Members { named, others } = watched else {
        return None;
    };
    if **others != Watched::Ignored {
        return None;
    }
    let name = format!("v{depth}");
    let member = |key: Expression| call("tryGet", [lambda_variable(&name), key]);
    let (mut whole, mut parts) = (Vec::new(), Vec::new());
    for (key, inner) in named {
        match inner {
            Watched::Whole => whole.push(key.as_str()),
            Watched::Members { .. } => {
                parts.push(projection(member(key.into()), inner, depth + 1)?)
            }
            Watched::Unreadable | Watched::Ignored => {}
        }
    }
    if whole.len() > 2 {
        let keys = call("split", [whole.join(" ").as_str().into(), " ".into()]);
        let each = call("lambda", ["k".into(), member(lambda_variable("k"))]);
        parts.push(call("map", [keys, each]));
    } else {
        parts.extend(whole.iter().map(|&key| member(key.into())));
    }
    if whole.iter().any(|key| key.contains(' ')) {
        return None;
    }
    let each = call("lambda", [name.as_str().into(), parts.into()]);
    Some(call("map", [call("array", [value]), each]))
}

/// Whether the live resource shows each value that the body sets, so that drift would be seen. A
/// `secretsVersion` excuses the properties that are known to be unreadable.
pub(super) fn is_visible(
    body: Expression,
    live: Expression,
    list: Expression,
    has_version: bool,
) -> Expression {
    let excused = if has_version {
        call("equals", [lambda_variable("n").get(0), 0.into()])
    } else {
        false.into()
    };
    let parts = [
        ("levels", BODY_LEVELS.into()),
        ("watched", list),
        ("body", body),
        ("live", live),
        ("excused", excused),
        ("isObject", is_object(lambda_variable("x"))),
        ("member", watched_member(lambda_variable("k"))),
    ];
    filled(IS_VISIBLE, &parts)
}

/// Like `is_visible`, for the plain members `names` of an object, all of which are watched.
pub(super) fn are_visible(names: &[Name], body: Expression, live: Expression) -> Expression {
    let set = call("tryGet", [body, lambda_variable("k")]);
    let names = Vec::from_iter(names.iter().map(Expression::from));
    let parts = [
        ("names", names.into()),
        ("kind", kind_of(set.clone())),
        ("set", set),
        ("live", live),
    ];
    filled(ARE_VISIBLE, &parts)
}

pub(super) fn is_object(value: Expression) -> Expression {
    call("equals", [kind_of(value), "{".into()])
}

pub(super) fn lambda_variable(name: &str) -> Expression {
    call("lambdaVariables", [name.into()])
}

/// The first character of the value's JSON. The array around it keeps a string in its quotes.
fn kind_of(value: Expression) -> Expression {
    let text = call("string", [vec![value].into()]);
    call("substring", [text, 1.into(), 1.into()])
}

/// What is watched of the member `key` of the node `n`. A number holds for all below it.
fn watched_member(key: Expression) -> Expression {
    let watched = || lambda_variable("n").get(0);
    let member = |key| call("tryGet", [watched(), key]);
    call("coalesce", [member(key), member("*".into()), watched()])
}

/// Parses one of the patterns above, and puts `parts` in.
fn filled(pattern: &str, parts: &[(&str, Expression)]) -> Expression {
    let mut text = String::new();
    let mut rest = pattern;
    while let Some(start) = rest.find(['$', '#']) {
        let after = &rest[start + 1..];
        let end = after.find(|it: char| !it.is_ascii_alphabetic());
        let (name, tail) = after.split_at(end.unwrap_or(after.len()));
        let function = if rest[start..].starts_with('$') {
            "lambdaVariables"
        } else {
            "part"
        };
        text.extend([&rest[..start], function, "('", name, "')"]);
        rest = tail;
    }
    text.push_str(rest);
    let mut expression = parse_expression(&text).expect("the patterns are well-formed");
    expression.rewrite(&mut |it| {
        if let Some(("part", name)) = it.as_lookup()
            && let Some((_, part)) = parts.iter().find(|(key, _)| *key == name)
        {
            *it = part.clone();
        }
    });
    expression
}
