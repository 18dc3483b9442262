//! What can be told of a template's values without running it: where they may hold a secret, which
//! properties they may set, and which are constant.
//!
//! `crate::secrets` answers the first question for Bicep source. A registry module exists only as
//! JSON, so this works on the IR. A [`Sketch`] errs on one side: it may call a value set or secret
//! that is not, and never the reverse.

mod parameters;
mod reads;
mod values;

use serde_json::Value;

pub(super) use self::values::Values;
use crate::hir::Name;

/// Beyond this, a part of a type is taken for a secret.
const MAX_TYPE_LEVELS: usize = 6;
/// Beyond this many nodes, a sketch loses its detail.
const MAX_SIZE: usize = 4096;

/// An array shares one sketch with its items.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sketch {
    pub(super) constant: Option<Value>,
    pub(super) is_list: bool,
    /// It may be a number, a Boolean or text that is not empty.
    has_scalar: bool,
    /// It may be anything.
    is_open: bool,
    pub(super) is_secret: bool,
    pub(super) members: Vec<(Name, Sketch)>,
    /// The members whose names are computed.
    pub(super) others: Option<Box<Sketch>>,
}

impl Sketch {
    pub(super) fn unknown() -> Sketch {
        Sketch {
            is_open: true,
            ..Sketch::default()
        }
    }

    pub(super) fn secret() -> Sketch {
        Sketch {
            is_secret: true,
            ..Sketch::unknown()
        }
    }

    fn of_scalar(value: Value) -> Sketch {
        Sketch {
            has_scalar: !value.is_null() && value != "",
            constant: Some(value),
            ..Sketch::default()
        }
    }

    fn parts(&self) -> impl Iterator<Item = &Sketch> {
        let named = self.members.iter().map(|(_, member)| member);
        named.chain(self.others.as_deref())
    }

    pub(super) fn holds_secret(&self) -> bool {
        self.is_secret || self.parts().any(Sketch::holds_secret)
    }

    pub(super) fn may_be_set(&self) -> bool {
        self.has_scalar || self.is_open || self.parts().any(Sketch::may_be_set)
    }

    fn size(&self) -> usize {
        1 + self.parts().map(Sketch::size).sum::<usize>()
    }

    /// A value that is computed from this one in an unknown way.
    fn blurred(&self) -> Sketch {
        Sketch {
            is_secret: self.holds_secret(),
            ..Sketch::unknown()
        }
    }

    /// Either this value or the other, or a mix of them.
    fn joined(mut self, other: Sketch) -> Sketch {
        self.constant = None;
        self.is_list |= other.is_list;
        self.has_scalar |= other.has_scalar;
        self.is_open |= other.is_open;
        self.is_secret |= other.is_secret;
        for (name, member) in other.members {
            self.add(Some(&name), member);
        }
        if let Some(others) = other.others {
            self.add(None, *others);
        }
        self
    }

    fn add(&mut self, name: Option<&str>, member: Sketch) {
        let Some(name) = name else {
            let others = self.others.take().unwrap_or_default();
            self.others = Some(Box::new(others.joined(member)));
            return;
        };
        let mut members = self.members.iter_mut();
        match members.find(|(key, _)| key.eq_ignore_ascii_case(name)) {
            Some((_, known)) => *known = std::mem::take(known).joined(member),
            None => self.members.push((name.into(), member)),
        }
    }

    /// The member `name`, or any member.
    pub(super) fn member(&self, name: Option<&str>) -> Sketch {
        let mut found = Sketch {
            is_open: self.is_open,
            is_secret: self.is_secret,
            ..Sketch::default()
        };
        for (key, member) in &self.members {
            if name.is_none_or(|name| key.eq_ignore_ascii_case(name)) {
                found = found.joined(member.clone());
            }
        }
        if let Some(others) = &self.others {
            found = found.joined((**others).clone());
        }
        if let (Some(whole), Some(name)) = (&self.constant, name) {
            let value = crate::template::field(whole, name);
            found.constant = Some(value.cloned().unwrap_or_default());
        }
        found
    }

    fn item(&self) -> Sketch {
        Sketch {
            constant: None,
            is_list: false,
            ..self.clone()
        }
    }

    fn list(self) -> Sketch {
        Sketch {
            constant: None,
            is_list: true,
            ..self
        }
    }

    fn picked(&self, key: &Sketch) -> Sketch {
        match &key.constant {
            Some(Value::String(name)) => self.member(Some(name)),
            _ if self.is_list => self.item(),
            _ => self.member(None).joined(self.item()),
        }
    }

    pub(super) fn is_empty_list(&self) -> bool {
        let items = self.constant.as_ref().and_then(Value::as_array);
        items.is_some_and(Vec::is_empty)
    }
}

fn joined(all: impl IntoIterator<Item = Sketch>) -> Sketch {
    all.into_iter().fold(Sketch::default(), Sketch::joined)
}
