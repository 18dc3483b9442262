//! The bounds on the length of a computed string.
//!
//! They let a name such as `'st${uniqueString(id)}'` be checked against a resource's limits.

use super::Checker;
use super::assign::{Destination, Role};
use crate::builtins::ResultRule;
use crate::hir::Call;
use crate::types::{Bounds, Kind, Text, Ty};

impl<'db> Checker<'db> {
    pub(super) fn text_result(&self, rule: ResultRule, args: &[Ty<'db>]) -> Option<Ty<'db>> {
        let db = self.db;
        let first = *args.first()?;
        let length = first.length(db);
        let number = |index: usize| args.get(index).map(|ty| ty.range(db));
        let bounds = match rule {
            ResultRule::SameLength => length,
            ResultRule::Padded => Bounds {
                min: length.min.max(number(1)?.min),
                max: length
                    .max
                    .zip(number(1)?.max)
                    .map(|(own, padded)| own.max(padded)),
            },
            ResultRule::Trimmed => Bounds {
                min: None,
                max: length.max,
            },
            ResultRule::Concatenated => args
                .iter()
                .map(|&ty| self.printed_length(ty))
                .reduce(Bounds::joined)?,
            ResultRule::Prefix => {
                let count = number(1)?;
                let min = length.min.unwrap_or(0).min(count.min.unwrap_or(0)).max(0);
                Bounds {
                    min: Some(min),
                    max: length
                        .max
                        .into_iter()
                        .chain(count.max)
                        .min()
                        .map(|max| max.max(0)),
                }
            }
            ResultRule::Substring if args.len() == 3 => Bounds {
                min: None,
                ..number(2)?
            },
            ResultRule::Suffix | ResultRule::Substring => {
                let count = number(1)?;
                let shortened = |length: i64, by: i64| length.saturating_sub(by.max(0)).max(0);
                let min = length
                    .min
                    .zip(count.max)
                    .map(|(length, by)| shortened(length, by))
                    .filter(|&min| min > 0);
                Bounds {
                    min,
                    max: length
                        .max
                        .map(|length| shortened(length, count.min.unwrap_or(0))),
                }
            }
            _ => return None,
        };
        let loose = rule != ResultRule::Concatenated
            && matches!(first.kind(db), Kind::String(Text { loose: true, .. }));
        Some(Ty::new(
            db,
            Kind::String(Text {
                length: bounds,
                loose,
                ..Text::default()
            }),
        ))
    }

    /// Neither the start nor the end of the part may lie outside the string.
    pub(super) fn check_substring(&mut self, call: &Call, args: &[Ty<'db>]) {
        let db = self.db;
        let mut room = args[0].length(db).max;
        for (&arg, ty) in call
            .args
            .iter()
            .zip(args)
            .skip(1)
            .filter(|(_, ty)| !ty.is_nullable(db))
        {
            self.assign(
                arg,
                Ty::int_in(
                    db,
                    Bounds {
                        min: Some(0),
                        max: room,
                    },
                ),
                Destination::new(Role::Argument),
            );
            room = room.map(|room| {
                room.saturating_sub(ty.range(db).min.unwrap_or(0).max(0))
                    .max(0)
            });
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
