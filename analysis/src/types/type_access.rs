//! Lowering type expressions that pick a part of something: `config.port`, `list[*]`, `ns.name` and
//! `resourceInput<'...'>.properties`.

use tricep_codes as codes;

use super::annotation::{Lowering, exported_type};
use super::resource::resource_type_named;
use super::{Kind, Namespace, Ty, View, list};
use crate::config::config;
use crate::finding::{Finding, Severity};
use crate::hir::{Anchor, Decl, DeclKind, Name, TypeExpr, TypeId};
use crate::resolve::{BUILT_IN_TYPES, exports, link};
use crate::spelling::closest;

impl<'db> Lowering<'db> {
    pub(super) fn lower_access(&mut self, id: TypeId) -> Ty<'db> {
        let db = self.db;
        let Some(base) = self.body[id].accessed() else {
            return Ty::Error;
        };
        let base = self.lower_base(base).non_null(db);
        let ty = match (&self.body[id], base.kind(db)) {
            (_, Kind::Error) => Ty::Error,
            (_, Kind::Any) if base.is_lenient(db) || self.is_resource_derived(id) => base,
            (TypeExpr::Member { name, .. }, _) => {
                self.property_type(base, &name.text, name.span.into())
            }
            (TypeExpr::Rest(_), _) => self.rest_type(id, base),
            (TypeExpr::Items(_), Kind::Array { item, .. }) if base != Ty::Array => *item,
            (TypeExpr::Items(_), _) => {
                let shown = base.display(db);
                let message = format!("`[*]` needs an array with an item type, not `{shown}`.");
                self.error(codes::NO_ITEM_TYPE, id, message)
            }
            (&TypeExpr::Index { index, .. }, _) => self.indexed_type(id, base, index),
            _ => Ty::Error,
        };
        ty.resolved(db)
    }

    /// `base.*`, the type of the properties that `base` does not list.
    fn rest_type(&mut self, id: TypeId, base: Ty<'db>) -> Ty<'db> {
        if base != Ty::Object
            && let Some(object) = base.as_object(self.db)
            && let Some(rest) = object.rest.ty()
        {
            return rest;
        }
        let shown = base.display(self.db);
        let message = format!("`{shown}` has no `*` entry for `.*` to pick.");
        self.error(codes::NO_ADDITIONAL_PROPERTIES, id, message)
    }

    /// `base['name']`, or `base[0]` of a tuple.
    fn indexed_type(&mut self, id: TypeId, base: Ty<'db>, index: TypeId) -> Ty<'db> {
        let db = self.db;
        let position = match self.lower(index, &[]).kind(db) {
            Kind::Error => return Ty::Error,
            Kind::StringLiteral(name) => return self.property_type(base, name, index.into()),
            Kind::IntLiteral(position) => *position,
            _ => {
                let message = "This needs a literal number or string.";
                return self.error(codes::NOT_A_CONSTANT, index, message);
            }
        };
        let Kind::Tuple(items) = base.kind(db) else {
            let shown = base.display(db);
            let message =
                format!("`{shown}` is not a tuple. For the items of an array, write `[*]`.");
            return self.error(codes::NOT_A_TUPLE, id, message);
        };
        if position < 0 {
            let message = "A position in a tuple cannot be negative.";
            return self.error(codes::NEGATIVE_TUPLE_INDEX, index, message);
        }
        if let Some(item) = items.get(position as usize) {
            return *item;
        }
        let message = format!("`{}` has no item {position}.", base.display(db));
        self.error(codes::INDEX_OUT_OF_BOUNDS, index, message)
    }

    /// `resourceInput<'...'>` or `resourceOutput<'...'>`: the body of that resource type.
    pub(super) fn lower_generic(&mut self, id: TypeId) -> Ty<'db> {
        let TypeExpr::Generic {
            receiver,
            name,
            args,
        } = &self.body[id]
        else {
            return Ty::Error;
        };
        let is_built_in = receiver
            .is_none_or(|it| matches!(&self.body[it], TypeExpr::Name(name) if name == "sys"));
        if self.bindings.ty(id) == Some(self.decl) {
            // It is reported as a type that contains itself.
            return Ty::Error;
        }
        let is_undeclared = receiver.is_none()
            && self.bindings.ty(id).is_none()
            && !BUILT_IN_TYPES.contains(&name.text.as_str());
        if is_undeclared {
            return self.report_unknown_type(id, &name.text);
        }
        let view = match name.text.as_str() {
            "resourceInput" if is_built_in => View::Input,
            "resourceOutput" if is_built_in => View::Output,
            _ => {
                return self.error(
                    codes::TYPE_NOT_GENERIC,
                    name.span,
                    "Only `resourceInput` and `resourceOutput` take `<...>`.",
                );
            }
        };
        let [argument] = **args else {
            return self.error(
                codes::WRONG_ARGUMENT_COUNT,
                id,
                format!(
                    "`{}` takes one resource type, but has {}.",
                    name.text,
                    args.len()
                ),
            );
        };
        match &self.body[argument] {
            TypeExpr::Missing => Ty::Error,
            TypeExpr::Interpolation | TypeExpr::Name(_) => self.error(
                codes::NOT_A_CONSTANT,
                argument,
                "This needs a plain string, written here and without `${...}`.",
            ),
            TypeExpr::Str(text) => self
                .resource_named(argument, text)
                .map_or(Ty::Error, |it| it.derived_body(self.db, view)),
            _ => self.error(
                codes::ARGUMENT_TYPE_MISMATCH,
                argument,
                "This needs a string of the form `'type@version'`.",
            ),
        }
    }

    /// `resource 'type@version'`, the type of a parameter or output that passes a resource.
    pub(super) fn lower_resource(&mut self, id: TypeId, name: Option<TypeId>) -> Ty<'db> {
        let db = self.db;
        if !config(db, self.decl.file(db)).feature("resourceTypedParamsAndOutputs") {
            let message = "A `resource` type here is experimental. Turn on \
                           `resourceTypedParamsAndOutputs` under `experimentalFeaturesEnabled` in \
                           bicepconfig.json.";
            return self.error(codes::RESOURCE_TYPE_FEATURE_OFF, id, message);
        }
        match name.map(|name| (name, &self.body[name])) {
            Some((name, TypeExpr::Str(text))) => match self.resource_named(name, text) {
                Some(resource) if resource.is_azure() => {
                    Ty::new(db, Kind::Resource(Box::new(resource)))
                }
                Some(_) => self.error(
                    codes::EXTENSION_RESOURCE_AS_TYPE,
                    name,
                    "Only Azure's own resources can be passed between modules.",
                ),
                None => Ty::Error,
            },
            Some((name, _)) => self.error(
                codes::INTERPOLATED_RESOURCE_TYPE,
                name,
                "A resource type must be a plain string, without `${...}`.",
            ),
            None if self.decl.kind(db) == DeclKind::Output => Ty::Any,
            None => self.error(
                codes::INVALID_RESOURCE_TYPE,
                id,
                "Name the resource's type, as in `resource 'type@version'`.",
            ),
        }
    }

    fn resource_named(&mut self, id: TypeId, text: &str) -> Option<super::Resource<'db>> {
        let resource = resource_type_named(self.db, self.decl.file(self.db), text);
        resource
            .map_err(|problem| self.error(problem.code, id, problem.message))
            .ok()
    }

    /// Whether the chain of accesses that ends in `id` starts at a resource's body.
    fn is_resource_derived(&self, mut id: TypeId) -> bool {
        while let Some(base) = self.body[id].accessed() {
            id = base;
        }
        matches!(self.body[id], TypeExpr::Generic { .. })
    }

    /// Lowers what stands before a dot. A namespace and a resource's whole body are allowed only
    /// here.
    fn lower_base(&mut self, id: TypeId) -> Ty<'db> {
        let db = self.db;
        let namespace = |namespace: Namespace<'db>| Ty::new(db, Kind::Namespace(namespace));
        let ty = match (&self.body[id], self.bindings.ty(id)) {
            (TypeExpr::Generic { .. }, _) => self.lower_generic(id),
            (TypeExpr::Name(name), None) if name == "sys" => namespace(Namespace::Sys),
            (_, Some(import)) if import.kind(db) == DeclKind::ImportedAll => {
                namespace(Namespace::Imports(import))
            }
            (
                TypeExpr::Object(_) | TypeExpr::Tuple(_) | TypeExpr::Array(_) | TypeExpr::Union(_),
                _,
            ) => {
                self.lower(id, &[]);
                let message = "A part can be picked only from a type that has a name. Declare \
                               this one with `type`.";
                self.error(codes::ACCESS_ON_UNNAMED_TYPE, id, message)
            }
            _ => match self.cyclic_name(id) {
                Some(name) => {
                    let message =
                        format!("The type `{name}` has an error, so it cannot be used yet.");
                    self.error(codes::INVALID_REFERENCE, id, message)
                }
                None => self.lower(id, &[]),
            },
        };
        self.record(id, ty)
    }

    fn property_type(&mut self, base: Ty<'db>, name: &Name, at: Anchor) -> Ty<'db> {
        let db = self.db;
        match base.kind(db) {
            _ if name.is_empty() => Ty::Error,
            Kind::Namespace(Namespace::Imports(import)) => self.imported_type(*import, name, at),
            Kind::Namespace(_) => match self
                .body
                .annotation
                .and_then(|root| self.built_in(root, name))
            {
                Some(ty) => ty,
                None => self.report_missing_member("sys", name, at, BUILT_IN_TYPES.to_vec()),
            },
            Kind::Object(object) => match object.property(name) {
                Some(property) => property.ty,
                None => {
                    let names = object.properties().iter().map(|it| it.name.as_str());
                    self.report_missing_member(&base.display(db), name, at, names.collect())
                }
            },
            // Child resources that are told apart by their name, such as a web app's `config`.
            Kind::Tagged(tagged)
                if tagged.tag == "name" && base.objects(db).iter().all(|it| it.lenient) =>
            {
                let objects = base.objects(db);
                let found = objects.iter().filter_map(|it| Some(it.property(name)?.ty));
                match Ty::union(db, found) {
                    Ty::Never => {
                        self.report_missing_member(&base.display(db), name, at, Vec::new())
                    }
                    ty => ty,
                }
            }
            Kind::Tagged(_) => {
                let message = format!(
                    "`{}` is one of several object types, so `{name}` cannot be picked from it.",
                    base.display(db)
                );
                self.error(codes::PROPERTY_OF_NON_OBJECT, at, message)
            }
            _ => self.error(
                codes::PROPERTY_OF_NON_OBJECT,
                at,
                format!(
                    "`{}` is not an object type, so it has no `{name}`.",
                    base.display(db)
                ),
            ),
        }
    }

    fn imported_type(&mut self, import: Decl<'db>, name: &Name, at: Anchor) -> Ty<'db> {
        let db = self.db;
        let Some(file) = link(db, import).file() else {
            return self.error(
                codes::VALUE_AS_TYPE,
                at,
                format!(
                    "`{}` could not be imported, so it cannot be used yet.",
                    import.name(db)
                ),
            );
        };
        match exports(db, file).iter().find(|export| export.name == *name) {
            Some(export) if export.kind == DeclKind::Type => exported_type(db, export),
            Some(_) => self.error(
                codes::VALUE_AS_TYPE,
                at,
                format!("`{name}` is a value, but a type is needed here."),
            ),
            None => self.report_missing_member(
                import.name(db),
                name,
                at,
                exports(db, file)
                    .iter()
                    .map(|it| it.name.as_str())
                    .collect(),
            ),
        }
    }

    fn report_missing_member(
        &mut self,
        owner: &str,
        name: &str,
        at: Anchor,
        names: Vec<&str>,
    ) -> Ty<'db> {
        self.report(missing_member(
            self.decl.at(at),
            Severity::Error,
            owner,
            name,
            &names,
        ));
        Ty::Error
    }
}

/// The finding for reading `name` from something that has only `names`.
pub(crate) fn missing_member<'db>(
    place: crate::finding::Place<'db>,
    severity: Severity,
    owner: &str,
    name: &str,
    names: &[&str],
) -> Finding<'db> {
    let guess = closest(name, names.iter().copied());
    let (code, hint) = match guess {
        Some(_) => (codes::MISSPELT_PROPERTY_READ, String::new()),
        None if names.is_empty() => (codes::NO_SUCH_PROPERTY, String::new()),
        None => (
            codes::NO_SUCH_PROPERTY_AMONG_OTHERS,
            format!(" It has {}.", list(names)),
        ),
    };
    let finding = Finding::new(
        code,
        place,
        format!("`{owner}` has no property `{name}`.{hint}"),
    )
    .with_severity(severity);
    finding.suggesting(guess)
}
