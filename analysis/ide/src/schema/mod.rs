//! What a resource type or a module takes and gives, spelt out in full for a reader.
//!
//! A hover shows one level of a type. `tricep schema`, a module's README and the report of an
//! upgrade need all levels, and get them here as a tree of [`Field`]s, which is plain data. A
//! [`Schema`] groups such trees under headings, and prints as Bicep-like text or as JSON.
//!
//! Types may contain themselves, and Azure's reach hundreds of others. So an object is not opened
//! inside itself, nor below [`Listing::depth`], nor once `limits::LISTED_FIELDS` fields are listed.
//! Such a field says so with `has_more`.
//!
//! The default of a parameter that holds a secret never enters a `Field`.

mod fields;
mod print;

use tricep_analysis::catalog;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::DeclKind;
use tricep_analysis::infer::export_type;
use tricep_analysis::interface::interface;
use tricep_analysis::resolve::exports;
use tricep_analysis::spelling::closest;
use tricep_analysis::types::{Flags, Property, Ty, description, list, resource_type_named};

pub(crate) use self::fields::{
    Lister, innermost, is_declared, shown_default, type_text, written_default,
};
use tricep_plan::naming_rule;

pub use self::fields::{DefaultValue, Field, Listing};
use crate::describe::reference_url;

#[derive(Debug)]
pub struct Schema {
    /// The type with its version, or the module as it was named.
    pub name: String,
    pub description: Option<String>,
    /// Labelled facts about the whole, such as its other versions.
    pub facts: Vec<(&'static str, String)>,
    pub sections: Vec<(&'static str, Vec<Field>)>,
}

/// The schema of `TYPE@VERSION`, or of the newest stable version of `TYPE`. The error is a clause for the user.
///
/// `file` only gives the configuration. It need not exist.
pub fn of_resource_type(
    db: &dyn Db,
    file: File,
    text: &str,
    listing: Listing<'_>,
) -> Result<Schema, String> {
    let (name, version) = text.split_once('@').unwrap_or((text, ""));
    let versions = catalog::azure(db).versions(name);
    let Some(preferred) = catalog::azure(db).preferred_version(name) else {
        return Err(unknown_type(db, name));
    };
    let version_names = || versions.iter().map(|it| it.api_version());
    let chosen = if version.is_empty() {
        preferred
    } else {
        catalog::azure(db).resource(name, version).ok_or_else(|| {
            let known = list(version_names());
            format!(
                "{} has no version `{version}`; it has {known}",
                preferred.name()
            )
        })?
    };
    let name = format!("{}@{}", chosen.name(), chosen.api_version());
    let resource = resource_type_named(db, file, &name).map_err(|error| error.message)?;
    let mut facts = vec![("versions", version_names().collect::<Vec<_>>().join(", "))];
    facts.extend(naming_rule(chosen.name()).map(|rule| ("naming", rule)));
    facts.extend(reference_url(&resource).map(|url| ("reference", url)));
    Ok(Schema {
        name,
        description: None,
        facts,
        sections: sections(db, [("body", resource.body)], listing)?,
    })
}

/// The parameters, outputs and exported types of a Bicep file or an ARM template.
pub fn of_module(
    db: &dyn Db,
    file: File,
    name: &str,
    listing: Listing<'_>,
) -> Result<Schema, String> {
    let Some(interface) = interface(db, file) else {
        return Err(format!("{name} is not a deployment template"));
    };
    let roots = [
        ("parameters", interface.params),
        ("outputs", interface.outputs),
    ];
    // Everything that a module gives is read-only, and is wanted all the same.
    let listing = Listing {
        has_read_only: true,
        ..listing
    };
    let mut sections = sections(db, roots, listing)?;
    for (_, outputs) in sections.iter_mut().filter(|it| it.0 == "outputs") {
        outputs.iter_mut().for_each(|it| it.is_required = false);
    }
    if listing.path.is_empty() {
        let mut lister = Lister::new(db, listing);
        let types = exported_types(db, file).into_iter();
        sections.push(("types", types.map(|it| lister.field(&it)).collect()));
    }
    Ok(Schema {
        name: name.to_owned(),
        description: interface.description.as_deref().map(str::to_owned),
        facts: vec![("targetScope", interface.scope.name().to_owned())],
        sections,
    })
}

/// Each as a property that has the type's name.
pub(crate) fn exported_types<'db>(db: &'db dyn Db, file: File) -> Vec<Property<'db>> {
    let mut types = Vec::new();
    for export in exports(db, file) {
        if export.kind != DeclKind::Type {
            continue;
        }
        let body = export.decl.map(|decl| decl.body(db));
        let mut property =
            Property::new(export.name.clone(), export_type(db, export), Flags::empty());
        property.description = body.and_then(|it| description(it, &it.decorators).cloned());
        types.push(property);
    }
    types
}

fn sections<'db, const N: usize>(
    db: &'db dyn Db,
    roots: [(&'static str, Ty<'db>); N],
    listing: Listing<'_>,
) -> Result<Vec<(&'static str, Vec<Field>)>, String> {
    let (mut sections, mut first_error) = (Vec::new(), None);
    for (heading, ty) in roots {
        let mut lister = Lister::new(db, listing);
        if listing.path.is_empty() {
            sections.push((heading, lister.fields(ty)));
            continue;
        }
        match fields::property_at(db, ty, listing.path) {
            Ok(property) => sections.push((heading, vec![lister.picked_field(property)])),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    match first_error {
        Some(error) if sections.is_empty() => Err(error),
        _ => Ok(sections),
    }
}

fn unknown_type(db: &dyn Db, name: &str) -> String {
    let all = catalog::azure(db).type_names().iter().copied();
    let wanted = name.to_lowercase();
    let mut similar: Vec<&str> = all
        .clone()
        .filter(|it| it.to_lowercase().contains(&wanted))
        .collect();
    similar.sort_by_key(|it| it.len());
    if similar.is_empty() {
        let provider = |name: &str| name.split('/').next().map(str::to_lowercase);
        let is_sibling = |it: &&str| provider(it) == provider(name);
        similar.extend(closest(name, all.filter(is_sibling)));
    }
    if similar.is_empty() {
        format!("there is no resource type `{name}`")
    } else {
        format!(
            "there is no resource type `{name}`; similar ones: {}",
            list(similar)
        )
    }
}
