//! What the nested templates compare of one resource, and the shortest expressions that do it.

use super::digest;
use super::pick;
use super::plain_values::PlainValues;
use crate::arm::{CopyLoop, Expression, Object, Resource, call};
use crate::deployment::Watched;

const PROPERTIES: &str = "properties";

pub(super) struct Comparison {
    /// Nothing beside `properties` is set or watched. The state and `watched` then start inside it.
    is_only_properties: bool,
    watched: Watched,
    /// All that the body sets, if it can be listed.
    plain: Option<Vec<PlainValues>>,
    has_version: bool,
}

impl Comparison {
    pub(super) fn new(
        body: &Object,
        mut watched: Watched,
        plain: Option<Vec<PlainValues>>,
        has_version: bool,
    ) -> Comparison {
        let is_properties = |name: &str| name.eq_ignore_ascii_case(PROPERTIES);
        let counts = |it: &Watched| !matches!(it, Watched::Ignored | Watched::Unreadable);
        let mut keys = body.0.iter().map(|(key, _)| key.as_str());
        let is_only_properties: bool = keys.all(|it| it.is_some_and(is_properties))
            && plain.iter().flatten().all(|it| !it.path.is_empty())
            && counts(watched.member(PROPERTIES))
            && matches!(&watched, Watched::Members { named, others } if !counts(others)
                && named.iter().all(|(name, it)| is_properties(name) || !counts(it)));
        if is_only_properties {
            watched = watched.member(PROPERTIES).clone();
        }
        Comparison {
            is_only_properties,
            watched,
            plain,
            has_version,
        }
    }

    /// The state of the resource `symbol`, which was just written, from a GET.
    pub(super) fn written_state(&self, symbol: &str, api_version: Expression) -> Expression {
        let envelope: Option<Expression> = (!self.is_only_properties).then(|| "full".into());
        let args = [symbol.into(), api_version].into_iter().chain(envelope);
        call("reference", args)
    }

    /// False if the `existing` resource `live` is missing, and otherwise `test`, in which the lambda
    /// variable `name` is its state. It takes no GET beside the one of `live` itself.
    pub(super) fn on_live_state(
        &self,
        live: &mut Resource,
        name: &str,
        test: Expression,
    ) -> Expression {
        let symbol: Expression = (&live.symbol).into();
        let (item, states): (Expression, Expression) = if self.is_only_properties {
            (symbol.clone(), vec![call("reference", [symbol])].into())
        } else {
            // `references` gives the whole of what a loop has fetched. `reference` would GET it again.
            live.copy_loop = Some(CopyLoop {
                count: 1.into(),
                batch_size: None,
            });
            let item: String = format!("{}[0]", live.symbol);
            (
                item.as_str().into(),
                call("references", [symbol, "full".into()]),
            )
        };
        let is_missing: Expression = call("equals", [call("reference", [item]), Expression::Null]);
        let results: Expression = call("map", [states, call("lambda", [name.into(), test])]);
        call("if", [is_missing, false.into(), results.get(0)])
    }

    /// The value of the `list` that the two methods below may use.
    pub(super) fn watch_list(&self) -> Expression {
        (&digest::watch_list(&self.watched)).into()
    }

    pub(super) fn digest(&self, state: Expression, list: Expression) -> Expression {
        digest::of_small_state(state.clone(), &self.watched)
            .unwrap_or_else(|| digest::of_live_state(state, list, &self.watched))
    }

    /// Tests that all hold if `state` shows each value that `body` sets.
    pub(super) fn visibility(
        &self,
        body: Expression,
        state: Expression,
        list: Expression,
    ) -> Vec<Expression> {
        let start: &[&str] = &[PROPERTIES][..usize::from(self.is_only_properties)];
        let walk: Expression = digest::is_visible(
            pick(body.clone(), start),
            state.clone(),
            list,
            self.has_version,
        );
        let listed: Option<Vec<Expression>> = self.plain.as_ref().map(|all| {
            Vec::from_iter(all.iter().map(|values| {
                let path: Vec<&str> = Vec::from_iter(values.path.iter().map(|it| it.as_str()));
                let live: Expression = pick(state.clone(), &path[start.len()..]);
                digest::are_visible(&values.names, pick(body.clone(), &path), live)
            }))
        });
        let length = |it: &Expression| it.to_string().len();
        let is_shorter = |all: &Vec<_>| all.iter().map(length).sum::<usize>() <= length(&walk);
        listed.filter(is_shorter).unwrap_or_else(|| vec![walk])
    }
}
