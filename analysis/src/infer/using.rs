//! Checks for parameter files: the values that `extends` brings in, and the type of the settings in
//! `using ... with { ... }`.

use rustc_hash::FxHashSet;

use super::assign::{Destination, Role, Source};
use super::{Checker, type_of};
use crate::db::Db;
use crate::interface::{linked_interface, parameter_values, using};
use crate::types::{Flags, Kind, Object, Property, Rest, Tagged, Ty};

impl<'db> Checker<'db> {
    /// Checks each value that `extends` brings in against this file's template, which the base may
    /// not know.
    pub(super) fn check_inherited_values(&mut self) {
        let (db, file) = (self.db, self.decl.file(self.db));
        let template = using(db, file).and_then(|using| linked_interface(db, using));
        let (Some(template), Some(path)) = (template, self.body.target) else {
            return;
        };
        let mut seen = FxHashSet::default();
        for value in parameter_values(db, file) {
            let name = value.name(db);
            let is_in_effect = seen.insert(name);
            if !is_in_effect || value.file(db) == file {
                continue;
            }
            let Some(param) = template.params.property(db, name) else {
                continue;
            };
            let source = Source {
                ty: type_of(db, value),
                expr: path,
                is_whole: false,
            };
            let destination = Destination {
                origin: param.origin,
                // The base may have made the value from a secret, so no message quotes it.
                is_secure: true,
                ..Destination::new(Role::Value)
            };
            let reported = self.result.findings.len();
            self.assign_source(source, accepted_type(db, param), destination);
            let base = value.file(db).name(db);
            for finding in &mut self.result.findings[reported..] {
                let context = format!("`{name}` is inherited from `{base}`. ");
                finding.message.insert_str(0, &context);
                // A fix would edit the path, and not the value.
                finding.fix_hint = None;
            }
        }
    }
}

/// What a parameter file may give to `param`. For an optional one, `null` stands for its default.
pub(super) fn accepted_type<'db>(db: &'db dyn Db, param: &Property<'db>) -> Ty<'db> {
    if param.is_required(db) {
        param.ty
    } else {
        param.ty.or_null(db)
    }
}

/// The type of the object after `using ... with`.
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
        let mut properties = vec![
            required("mode", one_of(&[mode])),
            scope,
            optional("name", Ty::String),
        ];
        properties.extend(own);
        (mode.into(), object(mode, properties))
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
