//! The type of the object that declares a module or a test: `name`, `params`, `outputs` and so on,
//! built from the interface of the file that it refers to.

use crate::config::config;
use crate::db::Db;
use crate::files::FileKind;
use crate::hir::{Decl, DeclKind};
use crate::interface::linked_interface;
use crate::resolve::{link, target_scope};
use crate::types::{
    Bounds, Flags, Kind, Object, Property, Rest, StringType, Ty, depends_on, extensions,
    scope_property,
};

const MAX_DEPLOYMENT_NAME: i64 = 64;

/// `None` if the path leads to nothing usable.
#[salsa::tracked(returns(copy))]
pub fn module_body<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Ty<'db>> {
    let (interface, file) = (linked_interface(db, decl)?, decl.file(db));
    let params = required_if_needed(db, "params", interface.params, Flags::WRITE_ONLY)
        .described("The values of the module's parameters.");
    if decl.kind(db) == DeclKind::Test {
        return Some(
            Object::new(vec![params], Rest::Closed)
                .named("test")
                .intern(db),
        );
    }
    let name = StringType {
        pattern: Some(r"^[-\w._()]+$".into()),
        length: Bounds {
            min: None,
            max: Some(MAX_DEPLOYMENT_NAME),
        },
        ..StringType::default()
    };
    let mut properties = vec![
        Property::new(
            "name",
            Ty::new(db, Kind::String(name)),
            Flags::REQUIRES_DEPLOY_TIME_CONSTANT
                | Flags::READABLE_AT_DEPLOY_START
                | Flags::IDENTIFIER,
        )
        .described("The name of the nested deployment. One is generated if it is left out."),
        scope_property(db, interface.scope != target_scope(db, file)),
        params,
        Property::new("outputs", interface.outputs, Flags::READ_ONLY)
            .described("The module's outputs."),
        Property::new(
            "identity",
            identity(db),
            Flags::REQUIRES_DEPLOY_TIME_CONSTANT,
        )
        .described("The identity that deploys the module."),
        depends_on(db),
    ];
    if config(db, file).feature("moduleExtensionConfigs") {
        let configs = required_if_needed(
            db,
            "extensionConfigs",
            extension_configs(db, decl),
            Flags::WRITE_ONLY,
        );
        properties.push(configs.described("The configuration of each of the module's extensions."));
    }
    Some(
        Object::new(properties, Rest::Closed)
            .named("module")
            .intern(db),
    )
}

/// A property that may be left out unless its type, an object, has something required.
fn required_if_needed<'db>(
    db: &'db dyn Db,
    name: &str,
    ty: Ty<'db>,
    mut flags: Flags,
) -> Property<'db> {
    flags.set(Flags::REQUIRED, ty.needs_properties(db));
    Property::new(name, ty, flags)
}

/// The configuration of each extension of the file that a module or `using` leads to, by alias.
pub(super) fn extension_configs<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Ty<'db> {
    let Some(file) = link(db, decl)
        .file()
        .filter(|file| file.kind(db) == FileKind::Bicep)
    else {
        return Ty::Object;
    };
    let mut properties = Vec::new();
    for extension in extensions(db, file).iter().filter(|it| it.decl.is_some()) {
        let configuration = match extension.provider {
            Ok(_) => extension.configuration_to_pass(db),
            Err(_) => Some(Ty::Any),
        };
        if let Some(ty) = configuration {
            properties.push(required_if_needed(db, &extension.name, ty, Flags::empty()));
        }
    }
    Object::new(properties, Rest::Closed)
        .named("extensionConfigs")
        .intern(db)
}

fn identity<'db>(db: &'db dyn Db) -> Ty<'db> {
    let kinds = Ty::union(
        db,
        ["None", "UserAssigned"].map(|kind| Ty::string_literal(db, kind)),
    );
    let properties = vec![
        Property::new("type", kinds, Flags::REQUIRED),
        Property::new("userAssignedIdentities", Ty::Object, Flags::empty())
            .described("Empty objects, by resource id."),
    ];
    Object::new(properties, Rest::Closed)
        .named("identity")
        .intern(db)
}
