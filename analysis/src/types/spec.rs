//! Converting a `Spec` to a type.
//!
//! The table of built-in functions is static data, so it cannot hold interned types. It describes
//! parameters and results with `Spec`s instead.

use super::{Bounds, Flags, Kind, Object, Property, Rest, Ty};
use crate::builtins::{Field, Spec};
use crate::db::Db;
use crate::hir::Name;
use crate::resolve::TargetScope;

impl<'db> Ty<'db> {
    pub fn from_spec(db: &'db dyn Db, spec: &Spec) -> Ty<'db> {
        match *spec {
            Spec::Any => Ty::Any,
            Spec::Never => Ty::Never,
            Spec::Null => Ty::Null,
            Spec::Bool => Ty::Bool,
            Spec::Int => Ty::Int,
            Spec::NonNegativeInt => Ty::int_in(db, Bounds::at_least(0)),
            Spec::String => Ty::String,
            Spec::StringOfLength(min, max) => Ty::string_of_length(
                db,
                Bounds {
                    min: Some(min.into()),
                    max: Some(max.into()),
                },
            ),
            Spec::Literal(text) => Ty::string_literal(db, Name::new_static(text)),
            Spec::Object => Ty::Object,
            Spec::Array => Ty::Array,
            Spec::ArrayOf(item) => Ty::array_of(db, Ty::from_spec(db, item)),
            Spec::Union(members) => {
                Ty::union(db, members.iter().map(|member| Ty::from_spec(db, member)))
            }
            Spec::Shape { name, fields } => {
                let property = |field: &Field| {
                    let flags = if field.required {
                        Flags::REQUIRED
                    } else {
                        Flags::empty()
                    };
                    Property::new(
                        Name::new_static(field.name),
                        Ty::from_spec(db, &field.spec),
                        flags,
                    )
                    .described(field.doc)
                };
                let mut object =
                    Object::new(fields.iter().map(property).collect(), Rest::Closed).named(name);
                object.scope = TargetScope::ALL
                    .into_iter()
                    .find(|scope| scope.name() == name);
                object.intern(db)
            }
            Spec::Lambda {
                params, returns, ..
            } => Ty::new(
                db,
                Kind::Lambda {
                    arity: params.len(),
                    returns: Ty::from_spec(db, returns),
                },
            ),
        }
    }
}
