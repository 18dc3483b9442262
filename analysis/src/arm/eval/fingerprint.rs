//! Equality of values that come from two different plans.
//!
//! [`Value::identity`] serves within one plan, where it must tell apart two calls of `newGuid`, or the indices of two
//! loops. It does so by where they stand, which any move of code changes. A fingerprint goes by the expression alone. It
//! ignores the order of an object's members, the names of a lambda's variables, and whether a value is concealed.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::unknown::Term;
use super::{Unknown, Value};
use crate::hir::Name;

/// These are written alike in every scope, and only their identity says which one they describe.
const SCOPE_FUNCTIONS: [&str; 3] = ["resourcegroup", "subscription", "managementgroup"];

impl Value {
    /// The same for values that deploy the same, in any plan. It covers secrets, so it must never be shown.
    pub fn fingerprint(&self) -> u64 {
        Fingerprints::default().value(self)
    }

    /// The fingerprint of a resource's id, in which letter case means nothing.
    pub fn id_fingerprint(&self) -> u64 {
        Fingerprints::default().text(self, true)
    }
}

#[derive(Default)]
struct Fingerprints {
    /// By identity. An expression can hold the same unknown very many times.
    unknowns: FxHashMap<u64, u64>,
    /// The variables of the lambdas around the current expression.
    variables: Vec<Name>,
}

impl Fingerprints {
    fn value(&mut self, value: &Value) -> u64 {
        match value.revealed().unwrap_or(value) {
            Value::Array(items) => hash(("array", self.each(items))),
            Value::Object(members) => {
                let members = members.iter().map(|(key, it)| hash((key, self.value(it))));
                hash(("object", members.fold(0, u64::wrapping_add)))
            }
            Value::Unknown(unknown) if unknown.pieces().is_none() => self.unknown(unknown),
            text @ (Value::String(_) | Value::Unknown(_)) => self.text(text, false),
            scalar => scalar.identity(),
        }
    }

    fn each(&mut self, values: &[Value]) -> Vec<u64> {
        values.iter().map(|it| self.value(it)).collect()
    }

    /// A string, however it is divided into pieces.
    fn text(&mut self, text: &Value, ignores_case: bool) -> u64 {
        let (mut known, mut holes) = (String::new(), Vec::new());
        let mut pending = vec![text];
        while let Some(piece) = pending.pop() {
            let piece = piece.revealed().unwrap_or(piece);
            let call = piece.as_unknown().and_then(Unknown::as_call);
            match (piece, call) {
                (Value::String(piece), _) if ignores_case => known += &piece.to_lowercase(),
                (Value::String(piece), _) => known += piece,
                _ if piece.as_unknown().and_then(Unknown::pieces).is_some() => {
                    pending.extend(piece.pieces().iter().rev());
                }
                (_, Some(("toLower" | "toUpper", [inner]))) if ignores_case => pending.push(inner),
                _ => holes.push((known.len(), self.value(piece))),
            }
        }
        hash(("text", known, holes))
    }

    fn unknown(&mut self, unknown: &Unknown) -> u64 {
        // Inside a lambda, one unknown can mean several things.
        if !self.variables.is_empty() {
            return self.expression(unknown);
        }
        if let Some(&known) = self.unknowns.get(&unknown.identity) {
            return known;
        }
        let fingerprint = self.expression(unknown);
        self.unknowns.insert(unknown.identity, fingerprint);
        fingerprint
    }

    fn expression(&mut self, unknown: &Unknown) -> u64 {
        match &unknown.term {
            Term::Omitted => unknown.identity,
            Term::Access(base, key) => {
                // The compiler writes a read in either form.
                if key.as_str() == Some("properties")
                    && let Some(("reference", [id, version, _])) =
                        base.as_unknown().and_then(Unknown::as_call)
                {
                    return self.call("reference", &[id.clone(), version.clone()]);
                }
                let key = match key.as_str() {
                    Some(name) => hash(name.to_lowercase()),
                    None => self.value(key),
                };
                hash(("access", self.value(base), key))
            }
            Term::Call(name, args) => {
                let name = name.to_ascii_lowercase();
                if SCOPE_FUNCTIONS.contains(&name.as_str()) {
                    return unknown.identity;
                }
                self.call(&name, args)
            }
        }
    }

    fn call(&mut self, name: &str, args: &[Value]) -> u64 {
        match (name, args) {
            // Its message is not deployed, and may name a symbol.
            ("fail", _) => hash(name),
            ("lambda", [names @ .., body]) => {
                let outer = self.variables.len();
                let names = names.iter().filter_map(Value::as_str);
                self.variables.extend(names.map(Name::new));
                let body = self.value(body);
                self.variables.truncate(outer);
                hash((name, body))
            }
            ("lambdavariables", [Value::String(variable)]) => {
                hash((name, self.variables.iter().rposition(|it| it == variable)))
            }
            (_, [id, rest @ ..]) if name == "reference" || name.starts_with("list") => {
                hash((name, self.text(id, true), self.each(rest)))
            }
            _ => hash((name, self.each(args))),
        }
    }
}

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}
