//! All that the caller of a module may know of it, from Bicep or from ARM JSON.

use crate::db::Db;
use crate::files::{File, FileKind};
use crate::finding::Origin;
use crate::hir::{Anchor, Decl, DeclKind, Name, TypeExpr, declarations_of};
use crate::resolve::{TargetScope, link, target_scope};
use crate::template::{field, template};
use crate::types::{
    Flags, OUTPUTS, Object, Property, Rest, Ty, declared_type, description, json_property,
    json_type, required_flag,
};

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Interface<'db> {
    pub scope: TargetScope,
    /// Both are objects.
    pub params: Ty<'db>,
    pub outputs: Ty<'db>,
    /// From `metadata description`.
    pub description: Option<Name>,
}

/// Reads annotations only, so that an edit inside a module's resources changes nothing for its callers.
/// `None` for JSON that is not a template.
#[salsa::tracked(returns(as_ref))]
pub fn interface<'db>(db: &'db dyn Db, file: File) -> Option<Interface<'db>> {
    let _span = tracing::debug_span!("interface", file = ?file.path(db)).entered();
    let (params, outputs, description) = match file.kind(db) {
        FileKind::Json => {
            let template = template(db, file).as_ref().ok()?;
            let members =
                |section: &serde_json::Map<String, serde_json::Value>| -> Vec<Property<'db>> {
                    section
                        .iter()
                        .map(|(name, it)| json_property(file, name, it, json_type(db, file, it)))
                        .collect()
                };
            let description = field(&template.metadata, "description")
                .and_then(|it| it.as_str())
                .map(Name::new);
            (
                members(&template.parameters),
                members(&template.outputs),
                description,
            )
        }
        FileKind::Bicep | FileKind::Parameters => {
            let members = |kind: DeclKind| {
                declarations_of(db, file, kind)
                    .filter_map(|decl| member(db, decl))
                    .collect()
            };
            let metadata = declarations_of(db, file, DeclKind::Metadata)
                .find(|decl| decl.name(db) == "description")
                .map(|it| it.body(db));
            (
                members(DeclKind::Param),
                members(DeclKind::Output),
                metadata.and_then(|it| it.string(it.value?).cloned()),
            )
        }
    };
    let object = |properties: Vec<Property<'db>>, name: &str| {
        Object::new(properties, Rest::Closed).named(name).intern(db)
    };
    Some(Interface {
        scope: target_scope(db, file),
        params: object(params, "params"),
        outputs: object(outputs, OUTPUTS),
        description,
    })
}

/// The interface of the file that a module, a test or `using` leads to.
pub fn linked_interface<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<&'db Interface<'db>> {
    interface(db, link(db, decl).file()?)
}

/// The `using` statement of a parameter file.
#[salsa::tracked(returns(copy))]
pub fn using<'db>(db: &'db dyn Db, file: File) -> Option<Decl<'db>> {
    declarations_of(db, file, DeclKind::Using).next()
}

/// The parameter file that `file` extends.
pub fn extended(db: &dyn Db, file: File) -> Option<File> {
    link(db, declarations_of(db, file, DeclKind::Extends).next()?).file()
}

/// Each `param` of a parameter file, then those of the files that it extends, nearest first.
pub fn parameter_values<'db>(db: &'db dyn Db, file: File) -> impl Iterator<Item = Decl<'db>> {
    let files = std::iter::successors(Some(file), move |&file| extended(db, file));
    files.flat_map(move |file| declarations_of(db, file, DeclKind::ParamValue))
}

/// The parameter that `param name = ...` in a parameter file gives a value to.
pub fn assigned_parameter<'db>(
    db: &'db dyn Db,
    assignment: Decl<'db>,
) -> Option<&'db Property<'db>> {
    linked_interface(db, using(db, assignment.file(db))?)?
        .params
        .property(db, assignment.name(db))
}

fn member<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Property<'db>> {
    let body = decl.body(db);
    let is_optional = decl.kind(db) == DeclKind::Param && body.value.is_some();
    let mut flags = if is_optional {
        Flags::empty()
    } else {
        required_flag(body, body.annotation)
    };
    flags.set(Flags::SECURE, body.decorator("secure").is_some());
    (!decl.name(db).is_empty()).then(|| Property {
        description: description(body, &body.decorators).cloned(),
        origin: Some(Origin::Bicep(decl.at(Anchor::Name))),
        ..Property::new(decl.name(db).clone(), declared_type(db, decl), flags)
    })
}

/// The names of the file's outputs that are declared as `resource`.
#[salsa::tracked(returns(deref))]
pub(crate) fn resource_outputs(db: &dyn Db, file: File) -> Vec<Name> {
    if file.kind(db) != FileKind::Bicep {
        return Vec::new();
    }
    let mut names = Vec::new();
    for output in declarations_of(db, file, DeclKind::Output) {
        let body = output.body(db);
        if body
            .annotation
            .is_some_and(|ty| matches!(body[ty], TypeExpr::Resource(_)))
        {
            names.push(output.name(db).clone());
        }
    }
    names
}
