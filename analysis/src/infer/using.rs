//! The type of what follows `using ... with`.

use crate::db::Db;
use crate::types::{Flags, Kind, Object, Property, Rest, Tagged, Ty};

pub(super) fn deployment_settings<'db>(db: &'db dyn Db) -> Ty<'db> {
    let one_of = |values: &[&str]| {
        Ty::union(
            db,
            values.iter().map(|value| Ty::string_literal(db, *value)),
        )
    };
    let required = |name: &str, ty: Ty<'db>| Property::new(name, ty, Flags::REQUIRED);
    let optional = |name: &str, ty: Ty<'db>| Property::new(name, ty, Flags::empty());
    let object = |name: &str, properties: Vec<Property<'db>>| {
        Object::new(properties, Rest::Closed).named(name).intern(db)
    };
    let (action, strings) = (one_of(&["delete", "detach"]), Ty::array_of(db, Ty::String));
    let on_unmanage = vec![
        required("resources", action),
        optional("resourceGroups", action),
        optional("managementGroups", action),
    ];
    let deny = vec![
        required(
            "mode",
            one_of(&["denyDelete", "denyWriteAndDelete", "none"]),
        ),
        optional("applyToChildScopes", Ty::Bool),
        optional("excludedActions", strings),
        optional("excludedPrincipals", strings),
    ];
    let stack = vec![
        optional("description", Ty::String),
        required("actionOnUnmanage", object("actionOnUnmanage", on_unmanage))
            .described("What happens to resources that leave the stack."),
        required("denySettings", object("denySettings", deny))
            .described("What others may not do to the stack's resources."),
    ];
    let variant = |mode: &str, own: Vec<Property<'db>>| {
        let scope = required("scope", Ty::String).described("The id of the scope to deploy to.");
        (
            mode.into(),
            object(
                mode,
                [
                    vec![
                        required("mode", one_of(&[mode])),
                        scope,
                        optional("name", Ty::String),
                    ],
                    own,
                ]
                .concat(),
            ),
        )
    };
    let variants = vec![variant("deployment", Vec::new()), variant("stack", stack)];
    Ty::new(
        db,
        Kind::Tagged(Tagged {
            name: None,
            tag: "mode".into(),
            common: Vec::new(),
            variants,
            secure: false,
        }),
    )
}
