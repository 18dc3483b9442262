//! Literal types are the values known at compile time. This converts between the two.

use serde_json::{Map, Value};

use super::{Flags, Kind, Object, Property, Rest, Ty};
use crate::db::Db;
use crate::hir::{Body, Entry, Expr, ExprId};
use crate::limits;

impl<'db> Ty<'db> {
    /// The one value of this type, unless it has several or that value exceeds `limits::VALUE_SIZE`.
    pub fn constant(self, db: &'db dyn Db) -> Option<Value> {
        self.constant_within(db, &mut limits::VALUE_SIZE.clone(), limits::VALUE_DEPTH)
    }

    /// Like `constant`, for many calls that together may do only the `work` that is left.
    pub fn constant_from(self, db: &'db dyn Db, work: &mut usize) -> Option<Value> {
        let mut budget = limits::VALUE_SIZE.min(*work);
        *work -= budget;
        let value = self.constant_within(db, &mut budget, limits::VALUE_DEPTH);
        *work += budget;
        value
    }

    pub fn of_value(db: &'db dyn Db, value: &Value) -> Ty<'db> {
        match value {
            Value::Null => Ty::Null,
            Value::Bool(value) => Ty::new(db, Kind::BoolLiteral(*value)),
            // Bicep has no type for fractions.
            Value::Number(number) => number
                .as_i64()
                .map_or(Ty::Any, |value| Ty::new(db, Kind::IntLiteral(value))),
            Value::String(text) => Ty::string_literal(db, text.as_str()),
            Value::Array(items) => Ty::new(
                db,
                Kind::Tuple(items.iter().map(|it| Ty::of_value(db, it)).collect()),
            ),
            Value::Object(members) => object_of(db, members, Ty::of_value),
        }
    }

    /// The type of what `json` or a `load*` function has read. Such data changes apart from the code that tests it,
    /// so its arrays are not tuples, as in the official compiler.
    pub fn of_data(db: &'db dyn Db, value: &Value) -> Ty<'db> {
        match value {
            Value::Array(items) => Ty::array_of(
                db,
                Ty::union(db, items.iter().map(|it| Ty::of_data(db, it))),
            ),
            Value::Object(members) => object_of(db, members, Ty::of_data),
            _ => Ty::of_value(db, value),
        }
    }

    /// Whether the type has just one value. An object type written with only literals counts as that object.
    pub fn is_literal(self, db: &'db dyn Db) -> bool {
        self.is_choice(db) || self.constant(db).is_some()
    }

    fn constant_within(self, db: &'db dyn Db, budget: &mut usize, depth: usize) -> Option<Value> {
        // A nested value costs more than its text, since each level is an allocation.
        *budget = budget.checked_sub(16)?;
        let depth = depth.checked_sub(1)?;
        Some(match self.kind(db) {
            Kind::Null => Value::Null,
            Kind::BoolLiteral(value) => Value::Bool(*value),
            Kind::IntLiteral(value) => Value::from(*value),
            Kind::StringLiteral(text) => {
                *budget = budget.checked_sub(text.len())?;
                Value::from(text.as_str())
            }
            Kind::Tuple(items) => items
                .iter()
                .map(|it| it.constant_within(db, budget, depth))
                .collect::<Option<_>>()?,
            Kind::Object(object)
                if object.rest.ty().is_none() && !object.lenient && object.scope.is_none() =>
            {
                let member = |property: &Property<'db>| {
                    let is_present = property.flags.contains(Flags::REQUIRED);
                    Some((
                        property.name.to_string(),
                        is_present.then(|| property.ty.constant_within(db, budget, depth))??,
                    ))
                };
                Value::Object(
                    object
                        .properties()
                        .iter()
                        .map(member)
                        .collect::<Option<_>>()?,
                )
            }
            _ => return None,
        })
    }
}

/// The value of an expression that is written with literals alone, as a decorator's arguments must be.
pub fn literal_value(body: &Body, expr: ExprId) -> Option<Value> {
    Some(match &body[expr] {
        Expr::Null => Value::Null,
        Expr::Bool(value) => Value::Bool(*value),
        Expr::Int(value) => Value::from(*value),
        Expr::Str(text) => Value::from(text.as_str()),
        Expr::Array(items) => items
            .iter()
            .map(|&item| literal_value(body, item))
            .collect::<Option<_>>()?,
        Expr::Object(entries) => {
            let member = |entry: &Entry| match *entry {
                Entry::Property { key, value, .. } => {
                    Some((body.string(key)?.to_string(), literal_value(body, value)?))
                }
                Entry::Spread(_) => None,
            };
            Value::Object(entries.iter().map(member).collect::<Option<Map<_, _>>>()?)
        }
        _ => return None,
    })
}

fn object_of<'db>(
    db: &'db dyn Db,
    members: &Map<String, Value>,
    ty: fn(&'db dyn Db, &Value) -> Ty<'db>,
) -> Ty<'db> {
    let properties = members
        .iter()
        .map(|(name, value)| Property::new(name, ty(db, value), Flags::REQUIRED));
    Object::new(properties.collect(), Rest::Closed).intern(db)
}
