//! A value that only the deployment will know: the expression for it, and what is known about it anyway.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::StrExt;

use super::value::{Summary, identity_hasher};
use super::{Alphabet, Facts, Kind, Members, Value};
use crate::hir::Name;
use crate::limits;

/// Past these an unknown forgets its expression, which could otherwise double with each variable.
const MAX_TERM_SIZE: usize = 256 << 10;
const MAX_TERM_DEPTH: usize = 100;

#[derive(Clone)]
pub struct Unknown {
    /// A hash of the expression, so that comparing two takes no walk.
    pub(super) identity: u64,
    pub(super) term: Term,
    pub(super) facts: Facts,
    pub(super) summary: Summary,
    parts: Parts,
}

/// How an unknown is written.
#[derive(Clone)]
pub(super) enum Term {
    Call(Name, Vec<Value>),
    Access(Value, Value),
    /// From its pieces if it is a partly known string, and otherwise as `unknown()`.
    Omitted,
}

#[derive(Clone, PartialEq, Eq)]
enum Parts {
    None,
    /// A partly known string. No two known pieces are adjacent, and no piece has pieces of its own.
    Pieces(Vec<Value>),
    /// An object that has these members, and may have more.
    Members(Members),
    /// The content of a secret. It serves to validate and to compare, and is never shown.
    Concealed(Value),
}

impl Unknown {
    pub fn call(name: &str, args: &[Value]) -> Unknown {
        let term = Term::Call(name.into(), args.to_vec());
        Unknown::new(&name.to_ascii_lowercase_smolstr(), args, term)
    }

    pub fn access(base: &Value, key: &Value) -> Unknown {
        let term = Term::Access(base.clone(), key.clone());
        Unknown::new("", [base, key], term)
    }

    fn new<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a Value>,
        term: Term,
    ) -> Unknown {
        let mut hasher = identity_hasher();
        operation.hash(&mut hasher);
        let operands = operands.into_iter().inspect(|it| it.digest(&mut hasher));
        let summary = Summary::around(operands);
        let mut unknown = Unknown {
            identity: hasher.finish(),
            term,
            facts: Facts::NONE,
            summary,
            parts: Parts::None,
        };
        unknown.summary.has_unknown = true;
        if unknown.summary.size > MAX_TERM_SIZE || unknown.summary.depth > MAX_TERM_DEPTH {
            unknown.term = Term::Omitted;
            unknown.summary.size = limits::ITEM_SIZE;
            unknown.summary.depth = 0;
        }
        unknown
    }

    /// Adds to what is known about it.
    pub fn with(mut self, facts: Facts) -> Unknown {
        self.facts = self.facts.both(facts);
        self
    }

    /// Tells it apart from others that are written alike, such as each call of `newGuid`.
    pub fn distinguished_by(mut self, difference: impl Hash) -> Unknown {
        let mut hasher = identity_hasher();
        (self.identity, difference).hash(&mut hasher);
        self.identity = hasher.finish();
        self
    }

    pub fn secret(mut self) -> Unknown {
        self.summary.has_secret = true;
        self
    }

    /// An object that has at least these members.
    pub fn with_members(mut self, members: Members) -> Unknown {
        self.hold(Summary::around(members.values()));
        self.parts = Parts::Members(members);
        self.with(Facts::of(Kind::Object))
    }

    /// `value` as a secret that is written like `self`.
    ///
    /// Only its type and whether it is empty stay visible. Templates test that to see whether a secret was passed.
    pub fn concealing(mut self, value: &Value) -> Value {
        let facts = value.facts();
        if value.is_null() || facts.max_length == 0 {
            return value.clone();
        }
        let content = value.revealed().unwrap_or(value);
        self.identity = Unknown::new("secret", [content], Term::Omitted).identity;
        self.facts = Facts {
            kind: facts.kind,
            min_length: facts.min_length.min(1),
            ..Facts::NONE
        };
        self.summary.depth = self.summary.depth.max(content.summary().depth + 1);
        self.parts = Parts::Concealed(content.clone());
        self.secret().into()
    }

    /// `value`, which is written like `self` if it is a partly known string.
    pub fn spelling(self, value: Value) -> Value {
        match &value {
            Value::Unknown(text) if matches!(text.parts, Parts::Pieces(_)) => {
                let mut spelt = Unknown::clone(text);
                spelt.hold(self.summary);
                spelt.summary.has_secret |= self.summary.has_secret;
                spelt.term = self.term;
                spelt.into()
            }
            _ => value,
        }
    }

    /// The function and its arguments, if the expression is a call.
    pub fn as_call(&self) -> Option<(&str, &[Value])> {
        match &self.term {
            Term::Call(name, args) => Some((name, args)),
            _ => None,
        }
    }

    /// The base and the key, if the expression is an access.
    pub fn as_access(&self) -> Option<(&Value, &Value)> {
        match &self.term {
            Term::Access(base, key) => Some((base, key)),
            _ => None,
        }
    }

    pub fn known_members(&self) -> Option<&Members> {
        match &self.parts {
            Parts::Members(members) => Some(members),
            _ => None,
        }
    }

    pub(super) fn pieces(&self) -> Option<&[Value]> {
        match &self.parts {
            Parts::Pieces(pieces) => Some(pieces),
            _ => None,
        }
    }

    /// Accounts for something that is kept beside the expression.
    fn hold(&mut self, kept: Summary) {
        self.summary.size = self.summary.size.max(kept.size);
        self.summary.depth = self.summary.depth.max(kept.depth);
    }
}

impl Value {
    /// The string that these make up. Each is a string, or an unknown that stands for its text.
    pub fn concatenated<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Value {
        let parts = parts.into_iter().flat_map(Value::pieces);
        let parts: SmallVec<[&Value; 16]> = parts.filter(|it| it.as_str() != Some("")).collect();
        let are_known = |a: &&Value, b: &&Value| a.as_str().is_some() && b.as_str().is_some();
        let joined = |run: &[&Value]| match run {
            [only] => Value::clone(only),
            _ => {
                let texts: SmallVec<[&str; 16]> = run.iter().filter_map(|it| it.as_str()).collect();
                texts.concat().as_str().into()
            }
        };
        let pieces: SmallVec<[Value; 8]> = parts.chunk_by(are_known).map(joined).collect();
        match pieces.as_slice() {
            [] => return "".into(),
            [only] if only.kind() == Some(Kind::String) => return only.clone(),
            _ => {}
        }

        let mut text = Unknown::new("concat", &pieces, Term::Omitted);
        text.hold(Summary::around(&pieces));
        text.facts = Facts::string(0, 0, Alphabet::EMPTY);
        for piece in pieces.iter().map(Value::text_facts) {
            text.facts.min_length = text.facts.min_length.saturating_add(piece.min_length);
            text.facts.max_length = text.facts.max_length.saturating_add(piece.max_length);
            text.facts.alphabet = text.facts.alphabet.union(piece.alphabet);
        }
        text.parts = Parts::Pieces(pieces.into_vec());
        text.into()
    }

    /// The known strings and the unknowns that a partly known string is made of. Any other value is its only piece.
    pub fn pieces(&self) -> &[Value] {
        let pieces = self.as_unknown().and_then(Unknown::pieces);
        pieces.unwrap_or(std::slice::from_ref(self))
    }

    /// The same value, of which `facts` are known too.
    pub fn assuming(&self, facts: Facts) -> Value {
        match self {
            Value::Unknown(unknown) if unknown.facts.both(facts) != unknown.facts => {
                Unknown::clone(unknown).with(facts).into()
            }
            _ => self.clone(),
        }
    }

    /// The content of a secret string, to find its copies by. It must not be shown.
    pub fn concealed_text(&self) -> Option<&str> {
        self.revealed()?.as_str()
    }

    pub(super) fn revealed(&self) -> Option<&Value> {
        match &self.as_unknown()?.parts {
            Parts::Concealed(content) => Some(content),
            _ => None,
        }
    }
}

impl From<Unknown> for Value {
    fn from(unknown: Unknown) -> Value {
        Value::Unknown(Arc::new(unknown))
    }
}

impl PartialEq for Unknown {
    fn eq(&self, other: &Unknown) -> bool {
        self.identity == other.identity && self.facts == other.facts && self.parts == other.parts
    }
}

impl Eq for Unknown {}

/// Not derived, since that would print the content of a secret.
impl std::fmt::Debug for Unknown {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "[{}]", self.to_expression())
    }
}
