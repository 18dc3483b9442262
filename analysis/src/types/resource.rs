//! Resolving a resource's type string, such as `'Microsoft.Web/sites@2024-04-01'`.
//!
//! This finds the extension that owns the type and its entry in that extension's catalog. A
//! well-formed Azure type that the catalog lacks is still usable, with a warning.

use std::fmt;

use tricep_codes::{self as codes, Code};

use super::resource_body::{Placement, resource_body};
use super::{Extension, Provider, Ty, View, extensions, list};
use crate::catalog::ResourceType;
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, DeclKind, Expr, Name};

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Resource<'db> {
    /// The full type without the version, as the author spelt it.
    pub name: Name,
    /// Empty for an extension's type that has none.
    pub version: Name,
    pub provider: Provider,
    /// The name of the extension that it comes from.
    pub extension: Name,
    /// `None` if there are no types for it.
    pub catalog: Option<ResourceType>,
    /// The provider's properties and the language's own, such as `dependsOn`.
    pub body: Ty<'db>,
}

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct ResourceTypeError {
    pub code: Code,
    pub message: String,
}

/// The type of a `resource` declaration. It needs no inference. `Err(None)` means that the parser
/// has already reported the error.
#[salsa::tracked]
pub fn resource_of<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
) -> Result<Resource<'db>, Option<ResourceTypeError>> {
    let header = decl.header(db);
    let Some(written) = &header.target else {
        let body = decl.body(db);
        let is_interpolated = body
            .target
            .is_some_and(|target| matches!(body[target], Expr::Interpolation { .. }));
        return Err(is_interpolated.then(|| {
            problem(
                codes::INTERPOLATED_RESOURCE_TYPE,
                "A resource type must be a plain string, without `${...}`.",
            )
        }));
    };
    let (is_existing, is_nested) = (header.is_existing, decl.parent(db).is_some());
    let placement = Placement {
        is_existing,
        is_nested,
        qualified_name: qualified_name(db, decl).filter(|_| !is_nested),
    };
    let text = match decl.parent(db) {
        Some(parent) => nested_type(db, parent, written)?,
        None => written.to_string(),
    };
    Ok(resolve_type_string(db, decl.file(db), &text, placement)?)
}

/// The type of `decl`, if it is one of Azure's own resources and not an extension's.
pub fn azure_resource<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<&'db Resource<'db>> {
    if decl.kind(db) != DeclKind::Resource {
        return None;
    }
    let resource = resource_of(db, decl).as_ref().ok()?;
    resource.is_azure().then_some(resource)
}

/// The type that `text`, of the form `type@version` or `extension:type@version`, names in `file`.
pub fn resource_type_named<'db>(
    db: &'db dyn Db,
    file: File,
    text: &str,
) -> Result<Resource<'db>, ResourceTypeError> {
    resolve_type_string(db, file, text, Placement::default())
}

impl<'db> Resource<'db> {
    pub fn is_azure(&self) -> bool {
        self.provider == Provider::Az
    }

    /// The type of its parent, if it is a child type.
    pub fn parent_name(&self) -> Option<&str> {
        let (parent, _) = self.name.rsplit_once('/')?;
        (parent.contains('/') || !self.is_azure()).then_some(parent)
    }

    /// The body just as the provider describes it.
    pub(crate) fn declared_body(&self, view: View) -> Ty<'db> {
        self.catalog
            .map_or(Ty::Any, |it| Ty::Catalog(it.body(), view))
    }

    /// What `resourceInput<>` and `resourceOutput<>` pick their part from.
    pub(super) fn derived_body(&self, db: &'db dyn Db, view: View) -> Ty<'db> {
        resource_body(db, self, Placement::default(), view)
    }

    /// The warning for a type that cannot be checked.
    pub(crate) fn missing_types_warning(&self, db: &dyn Db) -> Option<ResourceTypeError> {
        if self.catalog.is_some() || self.provider == Provider::Unloaded {
            return None;
        }
        if self.parent_name().is_some_and(|it| {
            it.split('/')
                .skip(2)
                .any(|segment| segment.eq_ignore_ascii_case("providers"))
        }) {
            let message = "A type with `/providers/` in it cannot be checked. Use the last type \
                           alone, with `scope`.";
            return Some(problem(codes::PROVIDERS_IN_TYPE, message));
        }
        let versions: Vec<&str> = self
            .provider
            .catalog(db)?
            .versions(&self.name)
            .iter()
            .map(|it| it.api_version())
            .take(3)
            .collect();
        let known = if versions.is_empty() {
            String::new()
        } else {
            format!(" The newest known are {}.", list(versions))
        };
        Some(problem(
            codes::UNKNOWN_RESOURCE_TYPE,
            format!("There are no types for `{self}`, so its properties are not checked.{known}"),
        ))
    }
}

impl fmt::Display for Resource<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{}{}",
            self.name,
            if self.version.is_empty() { "" } else { "@" },
            self.version
        )
    }
}

/// See `Placement::qualified_name`. A query of its own, so that most edits of the body leave
/// `resource_of` alone.
#[salsa::tracked(returns(as_deref))]
fn qualified_name<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<String> {
    let body = decl.body(db);
    let ending = match body.field("name").map(|name| &body[name]) {
        Some(Expr::Str(text)) => text.as_str(),
        Some(Expr::Interpolation { segments, .. }) => segments.last()?,
        _ => "",
    };
    if body.field("parent").is_some() {
        return None;
    }
    let (_, last_segment) = ending.rsplit_once('/').unwrap_or_default();
    Some(last_segment.to_owned())
}

/// The full type string of a resource that is declared inside `parent` with the type `written`.
fn nested_type<'db>(
    db: &'db dyn Db,
    parent: Decl<'db>,
    written: &str,
) -> Result<String, ResourceTypeError> {
    let parent_file = parent.file(db);
    let Some(parent) = resource_of(db, parent)
        .as_ref()
        .ok()
        .filter(|_| !parent.header(db).is_loop)
    else {
        return Err(problem(
            codes::INVALID_PARENT_TYPE,
            "This type depends on that of the resource around it, which has an error.",
        ));
    };
    let (segment, version) = written
        .split_once('@')
        .unwrap_or((written, &parent.version));
    if let Some((alias, _)) = segment.split_once(':') {
        usable_extensions(db, parent_file, Some(alias))?;
    }
    if !is_segment(segment) || (written.contains('@') && !is_segment(version)) {
        let message = "A nested resource names only the last segment of its type, as in \
                       `'subnets'` or `'subnets@2024-05-01'`.";
        return Err(problem(codes::INVALID_NESTED_TYPE, message));
    }
    let colon = if parent.extension.is_empty() { "" } else { ":" };
    let at = if version.is_empty() { "" } else { "@" };
    Ok(format!(
        "{}{colon}{}/{segment}{at}{version}",
        parent.extension, parent.name
    ))
}

fn resolve_type_string<'db>(
    db: &'db dyn Db,
    file: File,
    text: &str,
    placement: Placement<'_>,
) -> Result<Resource<'db>, ResourceTypeError> {
    let (alias, qualified) = text
        .split_once(':')
        .map_or((None, text), |(alias, rest)| (Some(alias), rest));
    let (name, version) = qualified.split_once('@').unwrap_or((qualified, ""));
    if alias == Some("")
        || !name.split('/').all(is_segment)
        || (qualified.contains('@') && !is_segment(version))
    {
        return Err(malformed());
    }
    let candidates = usable_extensions(db, file, alias)?;
    // Without types, the form of the version is the only sign of who owns a resource.
    let is_azure_like = version
        .as_bytes()
        .get(..4)
        .is_some_and(|year| year.iter().all(u8::is_ascii_digit));
    let catalog_entry = |provider: Provider| {
        let catalog = provider.catalog(db)?;
        let fallback = || {
            catalog
                .settings()
                .fallback_resource
                .filter(|_| !is_azure_like)
        };
        catalog.resource(name, version).or_else(fallback)
    };
    let accepts_untyped = |provider: Provider| match provider {
        Provider::Az => is_azure_version(version),
        Provider::Kubernetes => true,
        Provider::Unloaded => !is_azure_like || alias.is_some(),
        Provider::Package(_) | Provider::Sys => false,
    };

    // An extension that has types for it wins. Otherwise it goes to one that takes unknown types.
    let known = candidates
        .iter()
        .find(|(_, provider)| catalog_entry(*provider).is_some());
    let owners = || candidates.iter().filter(|(_, it)| accepts_untyped(*it));
    if known.is_none()
        && owners().any(|(_, it)| *it == Provider::Az)
        && owners().any(|(_, it)| *it == Provider::Kubernetes)
    {
        let message = format!(
            "There are no types for `{text}`, so it may be Azure's or Kubernetes'. Write `az:` or \
             the extension's name before it."
        );
        return Err(problem(codes::AMBIGUOUS_RESOURCE_TYPE, message));
    }
    let Some(&(extension, provider)) = known.or_else(|| owners().next()) else {
        return Err(unowned(version));
    };
    let resource = Resource {
        name: name.into(),
        version: version.into(),
        provider,
        extension: extension.name.clone(),
        catalog: catalog_entry(provider),
        body: Ty::Any,
    };
    Ok(Resource {
        body: resource_body(db, &resource, placement, View::Resource),
        ..resource
    })
}

fn malformed() -> ResourceTypeError {
    let message = "A resource type looks like `'Microsoft.Storage/storageAccounts@2025-01-01'`.";
    problem(codes::INVALID_RESOURCE_TYPE, message)
}

/// The error for a type that no extension has or would accept.
fn unowned(version: &str) -> ResourceTypeError {
    if version.is_empty() {
        return malformed();
    }
    let message = "An Azure type's version is a date, such as `2025-01-01` or \
                   `2025-01-01-preview`, and no `extension` here has this type.";
    problem(codes::INVALID_RESOURCE_TYPE, message)
}

/// A date, perhaps with one of the suffixes that Azure uses.
fn is_azure_version(version: &str) -> bool {
    const SUFFIXES: [&str; 6] = ["", "-preview", "-privatepreview", "-alpha", "-beta", "-rc"];
    let Some((date, suffix)) = version.split_at_checked("2025-01-01".len()) else {
        return false;
    };
    let is_date = date
        .char_indices()
        .all(|(position, letter)| match position {
            4 | 7 => letter == '-',
            _ => letter.is_ascii_digit(),
        });
    is_date && SUFFIXES.iter().any(|it| it.eq_ignore_ascii_case(suffix))
}

/// The extensions of `file` that can own a resource, or only the one called `alias`.
fn usable_extensions<'db>(
    db: &'db dyn Db,
    file: File,
    alias: Option<&str>,
) -> Result<Vec<(&'db Extension<'db>, Provider)>, ResourceTypeError> {
    let mut usable: Vec<(&Extension<'db>, Provider)> = extensions(db, file)
        .iter()
        .filter_map(|it| Some((it, it.owner()?)))
        .collect();
    let Some(alias) = alias else {
        return Ok(usable);
    };
    if !usable.iter().any(|(it, _)| it.name == alias) {
        let known = list(usable.iter().map(|(it, _)| &it.name));
        return Err(problem(
            codes::UNKNOWN_EXTENSION_ALIAS,
            format!("`{alias}` is not an extension of this file, which has {known}."),
        ));
    }
    usable.retain(|(it, _)| it.name == alias);
    Ok(usable)
}

fn is_segment(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_'))
}

fn problem(code: Code, message: impl Into<String>) -> ResourceTypeError {
    ResourceTypeError {
        code,
        message: message.into(),
    }
}
