//! How decorators such as `@minLength` and `@allowed` change the type that they stand on.
//!
//! A misused decorator is reported by `infer::decorators`, not here.

use serde_json::Value;

use super::{Bounds, Kind, Object, Rest, StringType, Tagged, Ty, literal_value};
use crate::db::Db;
use crate::hir::{Body, Call, Expr, ExprId, Name};
use crate::template::SUGGESTIONS_KEY;

/// What decorators, or the keywords of an ARM schema, say about a value.
#[derive(Debug, Default)]
pub(super) struct Constraints {
    pub(super) length: Bounds,
    pub(super) range: Bounds,
    pub(super) secure: bool,
    pub(super) sealed: bool,
    pub(super) allowed: Option<Vec<Value>>,
    pub(super) recommended: Option<Vec<Value>>,
    pub(super) open: bool,
    /// The suggestions in `@metadata`. That is standard Bicep, so they must not change what is accepted.
    pub(super) portable: Option<Vec<Value>>,
}

/// The text of the `@description` among `decorators`, or of the `description` in their `@metadata`.
pub fn description<'a>(body: &'a Body, decorators: &[ExprId]) -> Option<&'a Name> {
    let argument = |name: &str| {
        body.find_decorator(decorators, name)?
            .1
            .args
            .first()
            .copied()
    };
    body.string(
        argument("description").or_else(|| body.property(argument("metadata")?, "description"))?,
    )
}

/// `ty` with the effect of `decorators`.
pub fn constrained<'db>(
    db: &'db dyn Db,
    body: &Body,
    decorators: &[ExprId],
    ty: Ty<'db>,
) -> Ty<'db> {
    let constraints = Constraints::from_decorators(body, decorators);
    let is_empty = |bounds: Bounds| {
        bounds
            .min
            .zip(bounds.max)
            .is_some_and(|(min, max)| min > max)
    };
    if is_empty(constraints.length) || is_empty(constraints.range) {
        return Ty::Error;
    }
    constraints.apply(db, ty)
}

fn portable_suggestions(body: &Body, metadata: &Call) -> Option<Vec<Value>> {
    let list = body.property(*metadata.args.first()?, SUGGESTIONS_KEY)?;
    match literal_value(body, list)? {
        Value::Array(values) if !values.is_empty() => Some(values),
        _ => None,
    }
}

impl Constraints {
    fn from_decorators(body: &Body, decorators: &[ExprId]) -> Constraints {
        let mut constraints = Constraints::default();
        // Official quirk: of two decorators with one name, checking goes by the first, though the
        // template gets the last.
        for &decorator in decorators.iter().rev() {
            let Expr::Call(call) = &body[decorator] else {
                continue;
            };
            let argument = || literal_value(body, *call.args.first()?);
            let number = || argument()?.as_i64();
            let values = || {
                argument()?
                    .as_array()
                    .filter(|values| !values.is_empty())
                    .cloned()
            };
            match call.name.text.as_str() {
                "minLength" => constraints.length.min = number(),
                "maxLength" => constraints.length.max = number(),
                "minValue" => constraints.range.min = number(),
                "maxValue" => constraints.range.max = number(),
                "secure" => constraints.secure = true,
                "sealed" => constraints.sealed = true,
                "allowed" => constraints.allowed = values(),
                "recommended" | "recommend" => constraints.recommended = values(),
                "openEnum" => constraints.open = true,
                "metadata" => constraints.portable = portable_suggestions(body, call),
                _ => {}
            }
        }
        constraints
    }

    pub(super) fn apply<'db>(&self, db: &'db dyn Db, ty: Ty<'db>) -> Ty<'db> {
        let has_list = self.allowed.is_some() || self.recommended.is_some() || self.open;
        let has_limit =
            self.length != Bounds::NONE || self.range != Bounds::NONE || self.secure || self.sealed;
        if !has_list && !has_limit && self.portable.is_none() {
            return ty;
        }
        if ty.is_nullable(db) {
            return self.apply(db, ty.non_null(db)).or_null(db);
        }
        let listed = if has_list {
            self.apply_values(db, ty)
        } else if let Some(values) = &self.portable {
            // One that is out of range would count as a value that it may have.
            let is_in_range = |it: &&Value| it.as_i64().is_none_or(|it| self.range.contains(it));
            let values = Vec::from_iter(values.iter().filter(is_in_range).cloned());
            with_portable_suggestions(db, ty, &values)
        } else {
            ty
        };
        if has_limit {
            Ty::union(
                db,
                listed
                    .members(db)
                    .into_iter()
                    .map(|it| self.apply_limits(db, it)),
            )
        } else {
            listed
        }
    }

    /// Applies `@allowed`, `@recommended` and `@openEnum`. On an array they describe the items.
    fn apply_values<'db>(&self, db: &'db dyn Db, ty: Ty<'db>) -> Ty<'db> {
        let lists_arrays = self
            .allowed
            .as_ref()
            .is_some_and(|values| values.iter().all(Value::is_array));
        if let Kind::Array {
            item,
            length,
            loose,
        } = *ty.kind(db)
            && !lists_arrays
        {
            let item = self.apply_values_to_scalar(
                db,
                if self.allowed.is_some() {
                    Ty::Any
                } else {
                    item
                },
            );
            return Ty::new(
                db,
                Kind::Array {
                    item,
                    length,
                    loose,
                },
            );
        }
        self.apply_values_to_scalar(db, ty)
    }

    fn apply_values_to_scalar<'db>(&self, db: &'db dyn Db, ty: Ty<'db>) -> Ty<'db> {
        let literals =
            |values: &[Value]| Ty::union(db, values.iter().map(|value| Ty::from_value(db, value)));
        if let Some(allowed) = self.allowed.as_deref().map(literals) {
            return if allowed.fits(db, ty.base(db).unwrap_or(ty)) {
                allowed
            } else {
                ty
            };
        }
        let suggested = self
            .recommended
            .as_deref()
            .map_or(ty.non_null(db), literals);
        let Some(base @ (Ty::String | Ty::Int)) = suggested.base(db) else {
            return ty;
        };
        if !base.fits(db, ty.base(db).unwrap_or(ty)) {
            return ty;
        }
        // The declared base keeps its constraints; the suggestions replace those of an aliased
        // type.
        let others = ty
            .members(db)
            .into_iter()
            .filter(|member| member.choices(db).is_none() && *member != Ty::Any);
        let mut members = suggested.members(db);
        members.extend(others);
        if !members
            .iter()
            .any(|member| member.choices(db).is_none() && member.base(db) == Some(base))
        {
            members.push(base);
        }
        Ty::union(db, members)
    }

    /// Applies the bounds, `@secure` and `@sealed` to a type that is not a union.
    fn apply_limits<'db>(&self, db: &'db dyn Db, ty: Ty<'db>) -> Ty<'db> {
        let over = |new: Bounds, old: Bounds| Bounds {
            min: new.min.or(old.min),
            max: new.max.or(old.max),
        };
        let kind = match ty.kind(db) {
            Kind::Int { range } => Kind::Int {
                range: over(self.range, *range),
            },
            Kind::String(text) => Kind::String(StringType {
                length: over(self.length, text.length),
                secure: text.secure || self.secure,
                ..text.clone()
            }),
            Kind::Array {
                item,
                length,
                loose,
            } => Kind::Array {
                item: *item,
                length: over(self.length, *length),
                loose: *loose,
            },
            Kind::Object(object) => {
                let mut object: Object<'db> = object.clone();
                object.secure |= self.secure;
                if self.sealed && (object.rest == Rest::Unlisted || ty == Ty::Object) {
                    object.rest = Rest::Closed;
                }
                Kind::Object(object)
            }
            Kind::Tagged(tagged) if self.secure => Kind::Tagged(Tagged {
                secure: true,
                ..tagged.clone()
            }),
            _ => return ty,
        };
        Ty::new(db, kind)
    }
}

/// Like `@recommended`, but a closed enum stays closed, and an untyped array still takes any item.
fn with_portable_suggestions<'db>(db: &'db dyn Db, ty: Ty<'db>, values: &[Value]) -> Ty<'db> {
    if values.is_empty() {
        return ty;
    }
    let recommended = Constraints {
        recommended: Some(values.to_vec()),
        ..Constraints::default()
    };
    let suggest = |scalar: Ty<'db>| {
        let open = recommended.apply_values_to_scalar(db, scalar);
        match scalar.choices(db) {
            _ if scalar == Ty::Any => open.as_hint(db),
            Some(choices) if !choices.is_open => scalar,
            _ => open,
        }
    };
    let Kind::Array {
        item,
        length,
        loose,
    } = *ty.kind(db)
    else {
        return suggest(ty);
    };
    let item = suggest(item);
    Ty::new(
        db,
        Kind::Array {
            item,
            length,
            loose,
        },
    )
}
