//! The expressions that reduce a body or a live resource to a digest.

use super::pick;
use crate::arm::{Expression, Object, call};
use crate::deployment::Watched;

/// `guid` takes at most 131,072 characters, so text is hashed in parts of this length.
const PART_LENGTH: i64 = 100_000;

/// `kind` is the type with its API version, so that a new version counts as an edit.
pub(super) fn of_body(kind: &str, body: Expression) -> Expression {
    call("guid", [kind.into(), hashed_parts(call("string", [body]))])
}

pub(super) fn of_live_state(resource: Expression, watched: &Watched) -> Expression {
    // The projection is long, so a lambda gives its text a name.
    let text = call("string", [project(resource, watched, 0)]);
    let digest = call(
        "guid",
        [hashed_parts(call("lambdaVariables", ["text".into()]))],
    );
    let lambda = call("lambda", ["text".into(), digest]);
    call("map", [vec![text].into(), lambda]).get(0)
}

/// A short text with a hash of each part of `text`.
fn hashed_parts(text: Expression) -> Expression {
    let full_parts = call("div", [call("length", [text.clone()]), PART_LENGTH.into()]);
    let indexes = call("range", [0.into(), call("add", [full_parts, 1.into()])]);
    let start = call(
        "mul",
        [call("lambdaVariables", ["i".into()]), PART_LENGTH.into()],
    );
    // The parts overlap by one, so that a surrogate pair is whole in one of them.
    let part = call(
        "take",
        [call("skip", [text, start]), (PART_LENGTH + 1).into()],
    );
    let hash = call("lambda", ["i".into(), call("guid", [part])]);
    call("string", [call("map", [indexes, hash])])
}

/// The watched parts of `value`, as nested arrays. `depth` counts the lambdas around it.
fn project(value: Expression, watched: &Watched, depth: usize) -> Expression {
    let name = Expression::from(format!("v{depth}").as_str());
    let each = call("lambdaVariables", [name.clone()]);
    let mapped =
        |list: Expression, body: Expression| call("map", [list, call("lambda", [name, body])]);
    match watched {
        Watched::Whole => value,
        Watched::Members(members) => Expression::Array(
            members
                .iter()
                .map(|(name, it)| project(pick(value.clone(), &[name]), it, depth))
                .collect(),
        ),
        Watched::Items(item) => mapped(
            call("coalesce", [value, Vec::new().into()]),
            project(each, item, depth + 1),
        ),
        Watched::Entries(entry) => mapped(
            call(
                "items",
                [call("coalesce", [value, Object::default().into()])],
            ),
            vec![
                each.clone().get("key"),
                project(each.get("value"), entry, depth + 1),
            ]
            .into(),
        ),
    }
}
