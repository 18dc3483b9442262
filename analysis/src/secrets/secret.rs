//! One secret inside a value, and what becomes of it when that value is put into an object, picked from or computed with.

use super::origins::SecretKind;
use crate::hir::Name;
use crate::resolve::ExprRef;

/// Beyond these sizes a value's secrets lose their paths, which keeps the work linear.
const MAX_SECRETS: usize = 64;
const MAX_PATH: usize = 12;
/// Beyond this many, secrets that differ only in their origin count as one.
const MAX_ORIGINS: usize = 16;

/// One secret that goes into a value.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Secret<'db> {
    /// Where it enters the file.
    pub origin: ExprRef<'db>,
    pub kind: SecretKind,
    pub exposure: Exposure,
    /// The properties that lead from the value to the part that it is in. An array adds no step.
    pub(super) path: Vec<Name>,
}

/// How much of a secret a value gives away, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, salsa::SalsaValue)]
pub enum Exposure {
    /// It depends on the secret without holding it, as `empty(password)` or a hash does.
    Influence,
    /// It may hold the secret.
    Possible,
    /// A property of a resource was set to the secret, and Azure may or may not give that property back.
    Written,
    /// The secret is somewhere inside it.
    Inside,
    /// The secret is inside it, and its type says where.
    Typed,
    /// Every part of it counts as the secret.
    Whole,
}

impl Secret<'_> {
    /// Whether whoever sees the value is certain to see the secret. Only this deserves a warning.
    pub fn is_revealed(&self) -> bool {
        match self.exposure {
            Exposure::Influence | Exposure::Possible => false,
            Exposure::Written => self.path.is_empty(),
            Exposure::Inside | Exposure::Typed | Exposure::Whole => true,
        }
    }

    pub(super) fn at_most(self, exposure: Exposure) -> Self {
        Secret {
            exposure: self.exposure.min(exposure),
            ..self
        }
    }

    /// In the result of a computation that may move the parts of the value around.
    pub(super) fn without_path(mut self) -> Self {
        if self.path.is_empty() && self.exposure != Exposure::Typed {
            return self;
        }
        let limit = if self.is_revealed() {
            Exposure::Inside
        } else {
            Exposure::Possible
        };
        self.path.clear();
        self.at_most(limit)
    }

    /// In an object that has the value as its property `name`.
    pub(super) fn under(mut self, name: &Name) -> Self {
        self.path.insert(0, name.clone());
        if self.path.len() > MAX_PATH {
            return self.without_path();
        }
        self
    }

    /// In the value's property `name`, or in an unknown property. `is_typed` says whether that property has a type.
    pub(super) fn picked(mut self, name: Option<&str>, is_typed: bool) -> Option<Self> {
        if self.path.is_empty() {
            return match self.exposure {
                Exposure::Whole => Some(self),
                Exposure::Typed if is_typed => None,
                _ => Some(self.at_most(Exposure::Possible)),
            };
        }
        let first = self.path.remove(0);
        match name {
            // Azure ignores the letter case of property names.
            Some(name) => first.eq_ignore_ascii_case(name).then_some(self),
            None => Some(self.at_most(Exposure::Possible)),
        }
    }
}

/// For a secret that is merged with other properties, so that not every property of the result is secret.
pub(super) fn only_somewhere(secret: Secret<'_>) -> Secret<'_> {
    if secret.path.is_empty() && secret.exposure == Exposure::Whole {
        secret.at_most(Exposure::Inside)
    } else {
        secret
    }
}

/// Without repeats, and within the limits above.
pub(super) fn bounded<'db>(secrets: Vec<Secret<'db>>) -> Vec<Secret<'db>> {
    let mut kept: Vec<Secret<'db>> = Vec::new();
    for mut secret in secrets {
        if kept.len() >= MAX_SECRETS {
            secret = secret.without_path();
        }
        let is_known = kept.iter().any(|it| {
            (it.kind, it.exposure, &it.path) == (secret.kind, secret.exposure, &secret.path)
                && (it.origin == secret.origin || kept.len() >= MAX_ORIGINS)
        });
        if !is_known {
            kept.push(secret);
        }
    }
    kept
}
