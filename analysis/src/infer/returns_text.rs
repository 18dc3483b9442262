//! The bounds on the length of a computed string.
//!
//! They let a name such as `'st${uniqueString(id)}'` be checked against a resource's limits.

use super::Checker;
use super::assign::{Destination, Role};
use crate::builtins::ResultRule;
use crate::hir::Call;
use crate::types::{Bounds, Kind, StringType, Ty};

impl<'db> Checker<'db> {
    pub(super) fn text_result(&self, rule: ResultRule, args: &[Ty<'db>]) -> Option<Ty<'db>> {
        let db = self.db;
        let first = *args.first()?;
        let length = first.length(db);
        let number = |index: usize| args.get(index).map(|ty| ty.range(db));
        let bounds = match rule {
            ResultRule::SameLength => length,
            ResultRule::Padded => padded_length(length, number(1)?),
            ResultRule::Trimmed => Bounds {
                min: None,
                max: length.max,
            },
            ResultRule::Concatenated => args
                .iter()
                .map(|&ty| self.printed_length(ty))
                .reduce(Bounds::joined)?,
            ResultRule::Prefix => prefix_length(length, number(1)?),
            ResultRule::Substring if args.len() == 3 => Bounds {
                min: None,
                ..number(2)?
            },
            ResultRule::Suffix | ResultRule::Substring => suffix_length(length, number(1)?),
            _ => return None,
        };
        let loose = rule != ResultRule::Concatenated
            && matches!(first.kind(db), Kind::String(StringType { loose: true, .. }));
        let string = StringType {
            length: bounds,
            loose,
            ..StringType::default()
        };
        Some(Ty::new(db, Kind::String(string)))
    }

    /// Neither the start nor the end of the part may lie outside the string.
    pub(super) fn check_substring(&mut self, call: &Call, args: &[Ty<'db>]) {
        let db = self.db;
        let mut room = args[0].length(db).max;
        for (&arg, ty) in call.args.iter().zip(args).skip(1) {
            if ty.is_nullable(db) {
                continue;
            }
            let allowed = Bounds {
                min: Some(0),
                max: room,
            };
            self.assign(
                arg,
                Ty::int_in(db, allowed),
                Destination::new(Role::Argument),
            );
            let used = ty.range(db).min.unwrap_or(0);
            room = room.map(|room| shortened(room, used));
        }
    }

    /// The length of a value inside `${...}`.
    pub(super) fn printed_length(&self, ty: Ty<'db>) -> Bounds {
        let db = self.db;
        let digits = |number: i64| number.to_string().len() as i64;
        match ty.kind(db) {
            Kind::String(_) | Kind::StringLiteral(_) => ty.length(db),
            Kind::IntLiteral(value) => Bounds::exactly(digits(*value)),
            Kind::Int { range, .. } => {
                let min = range
                    .min
                    .filter(|&min| min > 0)
                    .or(range.max.filter(|&max| max < 0))
                    .map_or(1, digits);
                Bounds {
                    min: Some(min),
                    max: range
                        .min
                        .zip(range.max)
                        .map(|(min, max)| digits(min).max(digits(max))),
                }
            }
            Kind::Bool { .. } | Kind::BoolLiteral(_) => Bounds {
                min: Some(4),
                max: Some(5),
            },
            Kind::Union(members) => members
                .iter()
                .map(|&it| self.printed_length(it))
                .reduce(Bounds::span)
                .unwrap_or_default(),
            _ => Bounds::NONE,
        }
    }
}

/// The length of a string that is padded to `width`.
fn padded_length(length: Bounds, width: Bounds) -> Bounds {
    let max = match (length.max, width.max) {
        (Some(length), Some(width)) => Some(length.max(width)),
        _ => None,
    };
    let min = length.min.max(width.min);
    Bounds { min, max }
}

/// The length of the first `count` characters of a string.
fn prefix_length(length: Bounds, count: Bounds) -> Bounds {
    let min = length.min.unwrap_or(0).min(count.min.unwrap_or(0));
    let max = match (length.max, count.max) {
        (Some(length), Some(count)) => Some(length.min(count)),
        (length, count) => length.or(count),
    };
    // A negative count takes nothing.
    Bounds {
        min: Some(min.max(0)),
        max: max.map(|max| max.max(0)),
    }
}

/// The length of what follows the first `skipped` characters of a string.
fn suffix_length(length: Bounds, skipped: Bounds) -> Bounds {
    let min = match (length.min, skipped.max) {
        (Some(length), Some(skipped)) => Some(shortened(length, skipped)),
        _ => None,
    };
    let least_skipped = skipped.min.unwrap_or(0);
    Bounds {
        min: min.filter(|&min| min > 0),
        max: length.max.map(|length| shortened(length, least_skipped)),
    }
}

/// `length - by`, where neither `by` nor the result goes below zero.
fn shortened(length: i64, by: i64) -> i64 {
    length.saturating_sub(by.max(0)).max(0)
}
