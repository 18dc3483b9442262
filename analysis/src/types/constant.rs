//! Converting between JSON values and literal types.
//!
//! A value that is known while compiling is represented as the type that has only that value.

use serde_json::{Map, Value};

use super::{Flags, Kind, Object, Property, Rest, Ty};
use crate::db::Db;
use crate::hir::{Body, Entry, Expr, ExprId};
use crate::limits;

/// What each part of a value counts as besides its text, since each is an allocation.
const NODE_SIZE: usize = 16;

impl<'db> Ty<'db> {
    /// The one value of this type, unless it has several or that value exceeds
    /// `limits::VALUE_SIZE`.
    pub fn constant(self, db: &'db dyn Db) -> Option<Value> {
        self.constant_with_cost(db).0
    }

    /// Like `constant`, with the steps that it took.
    pub(crate) fn constant_with_cost(self, db: &'db dyn Db) -> (Option<Value>, usize) {
        let mut room = limits::VALUE_SIZE;
        let value = self.constant_within(db, &mut room, limits::VALUE_DEPTH);
        (value, (limits::VALUE_SIZE - room) / NODE_SIZE)
    }

    /// False if the outermost level already rules out a `constant`.
    pub(crate) fn may_be_constant(self, db: &'db dyn Db) -> bool {
        matches!(
            self.kind(db),
            Kind::Null
                | Kind::BoolLiteral(_)
                | Kind::IntLiteral(_)
                | Kind::StringLiteral(_)
                | Kind::Tuple(_)
                | Kind::Object(_)
        )
    }

    pub(crate) fn from_value(db: &'db dyn Db, value: &Value) -> Ty<'db> {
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
                Kind::Tuple(items.iter().map(|it| Ty::from_value(db, it)).collect()),
            ),
            Value::Object(members) => object_of(db, members, Ty::from_value),
        }
    }

    /// The type of what `json` or a `load*` function has read. Such data changes apart from the
    /// code that tests it, so its arrays are not tuples.
    pub(crate) fn from_loaded_data(db: &'db dyn Db, value: &Value) -> Ty<'db> {
        match value {
            // Official quirk: the items of loaded arrays lose their positions.
            Value::Array(items) => Ty::array_of(
                db,
                Ty::union(db, items.iter().map(|it| Ty::from_loaded_data(db, it))),
            ),
            Value::Object(members) => object_of(db, members, Ty::from_loaded_data),
            _ => Ty::from_value(db, value),
        }
    }

    /// Whether the type has just one value. An object type written with only literals counts as
    /// that object.
    pub fn is_literal(self, db: &'db dyn Db) -> bool {
        self.is_choice(db) || self.constant(db).is_some()
    }

    fn constant_within(self, db: &'db dyn Db, room: &mut usize, depth: usize) -> Option<Value> {
        *room = room.checked_sub(NODE_SIZE)?;
        let depth = depth.checked_sub(1)?;
        Some(match self.kind(db) {
            Kind::Null => Value::Null,
            Kind::BoolLiteral(value) => Value::Bool(*value),
            Kind::IntLiteral(value) => Value::from(*value),
            Kind::StringLiteral(text) => {
                *room = room.checked_sub(text.len())?;
                Value::from(text.as_str())
            }
            Kind::Tuple(items) => items
                .iter()
                .map(|it| it.constant_within(db, room, depth))
                .collect::<Option<_>>()?,
            Kind::Object(object)
                if object.rest.ty().is_none() && !object.lenient && object.scope.is_none() =>
            {
                let mut members = Map::new();
                for property in object.properties() {
                    if !property.flags.contains(Flags::REQUIRED) {
                        return None;
                    }
                    let value = property.ty.constant_within(db, room, depth)?;
                    members.insert(property.name.to_string(), value);
                }
                Value::Object(members)
            }
            _ => return None,
        })
    }
}

/// The value of an expression that is written with literals alone, as a decorator's arguments must
/// be.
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
