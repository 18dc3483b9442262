//! The extensions that a file uses, whether declared or implicit like `az` and `sys`.
//!
//! Each brings a namespace, and may bring resource types and take a configuration.

use tricep_codes as codes;

use super::{Flags, Namespace, Object, Property, Rest, Ty, View};
use crate::catalog::{self, Catalog};
use crate::config::config;
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, DeclKind, Expr, Name, declarations_of};
use crate::resolve::{PathError, Purpose, locate};

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Extension<'db> {
    /// The alias, or else the extension's own name.
    pub name: Name,
    /// `None` for an implicit one.
    pub decl: Option<Decl<'db>>,
    pub provider: Result<Provider, PathError>,
}

/// Where an extension's resource types come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Provider {
    Sys,
    Az,
    /// Built in. It takes any type, since a cluster can define its own.
    Kubernetes,
    Package(&'static Catalog),
    /// A package that could not be downloaded or read. Its declaration has the error, and its
    /// resources are open.
    Unloaded,
}

/// The declared extensions in source order, then the implicit ones that no declaration replaces.
#[salsa::tracked(returns(deref))]
pub fn extensions<'db>(db: &'db dyn Db, file: File) -> Vec<Extension<'db>> {
    let declared = declarations_of(db, file, DeclKind::Extension);
    let mut all: Vec<Extension<'db>> = declared
        .filter_map(|decl| declared_extension(db, decl))
        .collect();
    for name in config(db, file)
        .implicit_extensions
        .iter()
        .map(String::as_str)
        .chain(["sys"])
    {
        let provider = provider_named(db, file, name);
        if !all
            .iter()
            .any(|other| other.name == name || other.provider == provider)
        {
            all.push(Extension {
                name: name.into(),
                decl: None,
                provider,
            });
        }
    }
    all
}

impl<'db> Extension<'db> {
    pub fn namespace(&self) -> Option<Namespace<'db>> {
        match self.provider.as_ref().ok()? {
            Provider::Sys => Some(Namespace::Sys),
            Provider::Az => Some(Namespace::Az),
            Provider::Kubernetes | Provider::Package(_) | Provider::Unloaded => {
                Some(Namespace::Extension(self.decl))
            }
        }
    }

    /// What a caller or a parameter file may pass. The settings that the declaration has are
    /// defaults.
    pub(crate) fn configuration_to_pass(&self, db: &'db dyn Db) -> Option<Ty<'db>> {
        let decl = self.decl?;
        let whole = self.provider.as_ref().ok()?.configuration(db)?;
        let body = decl.body(db);
        let Some(defaults) = body.value else {
            return Some(whole);
        };
        Some(whole.with_optional(db, |name| body.property(defaults, name).is_some()))
    }

    /// The provider of its resources, unless the declaration names no extension at all.
    pub(super) fn owner(&self) -> Option<Provider> {
        match &self.provider {
            Ok(provider) => Some(*provider),
            Err(problem) => matches!(
                problem.code,
                codes::NOT_RESTORED
                    | codes::RESTORE_FAILED
                    | codes::INVALID_EXTENSION_PACKAGE
                    | codes::UNTRUSTED_REGISTRY
            )
            .then_some(Provider::Unloaded),
        }
    }
}

impl Provider {
    /// Its resource types.
    pub fn catalog(self, db: &dyn Db) -> Option<&'static Catalog> {
        match self {
            Provider::Az => Some(catalog::azure(db)),
            Provider::Kubernetes => Some(catalog::kubernetes()),
            Provider::Package(catalog) => Some(catalog),
            Provider::Sys | Provider::Unloaded => None,
        }
    }

    /// The type of what follows `with`, if the extension takes any configuration.
    pub fn configuration<'db>(self, db: &'db dyn Db) -> Option<Ty<'db>> {
        match self {
            Provider::Sys | Provider::Unloaded => None,
            // Only under the feature `azExtensionConfig`.
            Provider::Az => {
                let providers = Property::new("providers", Ty::Any, Flags::empty());
                Some(
                    Object::new(vec![providers], Rest::Unlisted)
                        .named("configuration")
                        .intern(db),
                )
            }
            Provider::Package(catalog) => Some(Ty::Catalog(
                catalog.settings().configuration?,
                View::Resource,
            )),
            Provider::Kubernetes => {
                let properties = vec![
                    Property::new("kubeConfig", Ty::secure_string(db), Flags::REQUIRED)
                        .described("The cluster's kubeconfig file, in Base64."),
                    Property::new("namespace", Ty::String, Flags::REQUIRED)
                        .described("The namespace to deploy to."),
                    Property::new("context", Ty::String, Flags::empty())
                        .described("The kubeconfig context to use."),
                ];
                Some(
                    Object::new(properties, Rest::Closed)
                        .named("configuration")
                        .intern(db),
                )
            }
        }
    }
}

impl<'db> Ty<'db> {
    /// Whether an empty object would lack something.
    pub(crate) fn needs_properties(self, db: &'db dyn Db) -> bool {
        let is_needed =
            |object: &&Object<'db>| object.properties().iter().any(|it| it.is_required(db));
        self.objects(db).iter().any(is_needed)
    }

    /// A configuration in which these properties may be left out. A tagged one is no longer
    /// checked, since its tag may be among them.
    pub(crate) fn with_optional(
        self,
        db: &'db dyn Db,
        is_optional: impl Fn(&str) -> bool,
    ) -> Ty<'db> {
        let Some(object) = self.as_object(db) else {
            return self.as_hint(db);
        };
        let mut properties = object.properties().to_vec();
        for property in properties.iter_mut().filter(|it| is_optional(&it.name)) {
            property.flags.remove(Flags::REQUIRED);
        }
        object.with_properties(properties).intern(db)
    }
}

fn declared_extension<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Extension<'db>> {
    let (file, body) = (decl.file(db), decl.body(db));
    let written = decl.header(db).target.clone();
    let provider = match (body.target.map(|target| &body[target]), &written) {
        (Some(Expr::Interpolation { .. }), _) => Err(PathError {
            code: codes::INTERPOLATED_EXTENSION,
            message: "An extension's reference cannot contain `${...}`.".into(),
        }),
        (Some(Expr::Str(reference)), _) => load_package(db, file, reference),
        (_, Some(name)) => provider_named(db, file, name),
        _ => return None,
    };
    let name = match (decl.name(db), &provider) {
        (alias, _) if !alias.is_empty() => alias.clone(),
        (_, Ok(Provider::Package(catalog)))
            if body.target.is_some_and(|it| body.string(it).is_some()) =>
        {
            catalog.settings().name.into()
        }
        // A reference is no name.
        _ => written
            .filter(|name| !name.contains(':'))
            .unwrap_or_default(),
    };
    Some(Extension {
        name,
        decl: Some(decl),
        provider,
    })
}

fn provider_named(db: &dyn Db, file: File, name: &str) -> Result<Provider, PathError> {
    let alias = config(db, file)
        .extensions
        .get(name)
        .filter(|alias| !alias.reference.starts_with("builtin:"));
    match (alias, name) {
        (Some(alias), _) => load_package(db, alias.declared_in.unwrap_or(file), &alias.reference),
        (None, "sys") => Ok(Provider::Sys),
        (None, "az") => Ok(Provider::Az),
        (None, "kubernetes") => Ok(Provider::Kubernetes),
        (None, "microsoftGraph") => Err(PathError {
            code: codes::BUILT_IN_GRAPH_EXTENSION,
            message:
                "Microsoft Graph is no longer built in. Give its registry reference in quotes."
                    .into(),
        }),
        (None, _) => Err(PathError {
            code: codes::UNKNOWN_EXTENSION,
            message: format!(
                "There is no extension called `{name}`. Give a registry reference in quotes, \
                 or map the name to one under `extensions` in bicepconfig.json."
            ),
        }),
    }
}

fn load_package(db: &dyn Db, from: File, reference: &str) -> Result<Provider, PathError> {
    let types = catalog::extension(db, locate(db, from, reference, Purpose::Extension)?);
    let problem = |reason: String| PathError {
        code: codes::INVALID_EXTENSION_PACKAGE,
        message: format!("The extension's types cannot be read: {reason}"),
    };
    types.map(Provider::Package).map_err(problem)
}
