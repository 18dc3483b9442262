//! What makes two mentions of one name mentions of the same thing, and how far away that thing can be seen.

use smallvec::{SmallVec, smallvec};

use super::parameter_files::JsonKey;
use crate::symbol::{Mention, MentionSite, Symbol};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::finding::{Origin, Place};
use tricep_analysis::hir::{Anchor, Decl, DeclKind, LocalId, Name, declarations};
use tricep_analysis::interface::assigned_parameter;
use tricep_analysis::limits::MODULE_DEPTH;
use tricep_analysis::resolve::{Export, bindings, imported, reachable};
use tricep_analysis::types::{Object, Property};

pub(super) type Identities<'db> = SmallVec<[Identity<'db>; 2]>;

/// Only things of one name are ever compared, so the name is left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity<'db> {
    Declaration(Decl<'db>),
    Local(Decl<'db>, LocalId),
    /// A property of an object type, or a key of a literal.
    Member(Place<'db>),
    /// An export of an ARM template.
    TemplateExport(File),
    /// A property that no Bicep declares, with its template if it has one, and the name of its object.
    ForeignProperty(Option<File>, Option<Name>),
    /// An expression that reads or tests a property, whether or not a type declares that.
    Read(Place<'db>),
    JsonKey(JsonKey),
    /// Whatever is tied to this must keep its name, because of what happens at this place.
    Pinned(Pin, Place<'db>),
    /// A function, a decorator, a namespace, a type or a resource type.
    BuiltIn(&'static str),
}

/// Why a property cannot be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pin {
    ReachesAzure,
    /// It is passed to an ARM template, or to a module that cannot be found.
    ReachesTemplate,
    /// Its name is turned into a value, as by `items` or `string`.
    BecomesValue,
    ComputedRead,
    /// A parameter or an output that is read from Azure's record of a deployment.
    ReadFromDeployment,
    /// It is read from, or merged with, an object whose keys are not written anywhere.
    UnknownKeys,
    OtherLetterCase,
    NewNameIsTaken,
    NewNameIsRead,
    /// It is seen through another path to a file that differs in the editor.
    UnsavedFile,
}

pub(super) fn identities<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Identities<'db> {
    match mention.symbol(db) {
        Some(Symbol::Declaration(decl)) => {
            let source = match decl.kind(db) {
                DeclKind::ImportedName if !decl.is_aliased(db) => {
                    imported(db, decl).map(Identity::of_export)
                }
                DeclKind::ParamValue => {
                    assigned_parameter(db, decl).map(|it| Identity::of_property(None, it))
                }
                _ => None,
            };
            std::iter::once(Identity::Declaration(decl))
                .chain(source)
                .collect()
        }
        Some(Symbol::Local(decl, local)) => smallvec![Identity::Local(decl, local)],
        Some(Symbol::Export(export)) => smallvec![Identity::of_export(&export)],
        Some(Symbol::Property { owner, .. }) => {
            let of_object = |object: &Object<'db>| {
                Some(Identity::of_property(
                    Some(object),
                    object.property(mention.name)?,
                ))
            };
            let is_own = matches!(
                mention.site,
                MentionSite::Key { .. } | MentionSite::TypeMember(..)
            );
            let own = is_own.then(|| Identity::Member(mention.place(db)));
            own.into_iter()
                .chain(owner.objects(db).into_iter().filter_map(of_object))
                .collect()
        }
        Some(Symbol::Function(tricep_analysis::infer::Callee::Decorator(_))) => {
            smallvec![Identity::BuiltIn("decorator")]
        }
        Some(Symbol::Function(_)) => smallvec![Identity::BuiltIn("function")],
        Some(Symbol::Namespace(_)) => smallvec![Identity::BuiltIn("namespace")],
        Some(Symbol::BuiltInType(_)) => smallvec![Identity::BuiltIn("type")],
        Some(Symbol::ResourceType(_)) => smallvec![Identity::BuiltIn("resource type")],
        Some(Symbol::File(_)) | None => SmallVec::new(),
    }
}

impl<'db> Identity<'db> {
    pub(super) fn of_property(
        owner: Option<&Object<'db>>,
        property: &Property<'db>,
    ) -> Identity<'db> {
        let owner = || owner.and_then(|owner| owner.name.clone());
        match property.origin {
            Some(Origin::Bicep(Place {
                decl,
                anchor: Anchor::Name,
            })) => Identity::Declaration(decl),
            Some(Origin::Bicep(place)) => Identity::Member(place),
            Some(Origin::Json(file)) => Identity::ForeignProperty(Some(file), owner()),
            None => Identity::ForeignProperty(None, owner()),
        }
    }

    fn of_export(export: &Export<'db>) -> Identity<'db> {
        export
            .decl
            .map_or(Identity::TemplateExport(export.file), Identity::Declaration)
    }

    /// The Bicep file that declares it.
    pub(super) fn file(&self, db: &'db dyn Db) -> Option<File> {
        match self {
            Identity::Declaration(decl)
            | Identity::Local(decl, _)
            | Identity::Member(Place { decl, .. }) => Some(decl.file(db)),
            _ => None,
        }
    }

    /// Whether `file` can write it as a key or after a dot.
    pub(super) fn is_property_in(&self, db: &'db dyn Db, file: File) -> bool {
        self.is_property_elsewhere(db)
            && !matches!(self, Identity::Declaration(decl) if decl.file(db) == file)
    }

    pub(super) fn is_property_elsewhere(&self, db: &'db dyn Db) -> bool {
        match self {
            Identity::Declaration(decl) => {
                matches!(
                    decl.kind(db),
                    DeclKind::Param | DeclKind::Output | DeclKind::ParamValue
                )
            }
            Identity::Member(_) | Identity::ForeignProperty(..) => true,
            _ => false,
        }
    }

    /// Through how many modules, imports and the like another file can see it.
    pub(super) fn reach(&self, db: &'db dyn Db) -> usize {
        match *self {
            Identity::Declaration(decl) => match decl.kind(db) {
                DeclKind::ParamValue => MODULE_DEPTH,
                DeclKind::Param | DeclKind::Output => 1,
                _ => usize::from(decl.header(db).is_exported),
            },
            Identity::Member(place) if is_in_interface(db, place) => MODULE_DEPTH,
            _ => 0,
        }
    }
}

/// Whether a property can be part of the type of something that other files see.
fn is_in_interface<'db>(db: &'db dyn Db, place: Place<'db>) -> bool {
    let is_key = matches!(place.anchor, Anchor::Expr(_));
    let is_root = |decl: &Decl<'db>| match decl.kind(db) {
        DeclKind::Param | DeclKind::Output => !is_key,
        kind => kind == DeclKind::ParamValue || decl.header(db).is_exported,
    };
    let seen = reachable(
        declarations(db, place.decl.file(db))
            .iter()
            .copied()
            .filter(is_root),
        |decl| {
            let (bindings, is_inferred) = (bindings(db, decl), decl.body(db).annotation.is_none());
            let values = bindings
                .values()
                .filter(move |_| is_inferred)
                .map(|(_, target)| target);
            bindings.types().map(|(_, target)| target).chain(values)
        },
    );
    seen.contains(&place.decl) && !(is_key && place.decl.body(db).annotation.is_some())
}
