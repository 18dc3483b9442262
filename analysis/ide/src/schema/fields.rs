//! Turning a type into a tree of fields.

use crate::describe::bounds_text;
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_analysis::finding::{Origin, Place};
use tricep_analysis::hir::{Anchor, DeclKind};
use tricep_analysis::interface::interface;
use tricep_analysis::limits::LISTED_FIELDS;
use tricep_analysis::secrets::{
    default_spells_secret, hides_values_in_messages, json_default_spells_secret,
};
use tricep_analysis::spelling::closest;
use tricep_analysis::template::{field, template};
use tricep_analysis::types::{Bounds, Detail, Flags, Kind, Property, Ty, list};
use tricep_syntax::{property_key, quote};

/// Wide enough for the longest of Azure's enums.
const WHOLE_ENUM: Detail = Detail {
    depth: 0,
    width: 1000,
    hides_values: false,
};
/// A type can be an array of itself.
const MAX_ARRAY_NESTING: usize = 4;

/// Which fields to list.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// The one property to list, such as `properties.networkAcls`. Empty for all.
    pub path: &'a str,
    /// How many levels.
    pub depth: usize,
    pub has_read_only: bool,
}

/// A property, a parameter or an output, or one variant of a tagged union.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    /// Of a variant, its condition: `kind == 'blob'`. `*` stands for any other property.
    pub name: String,
    /// In Bicep's syntax, with `object` for any object.
    pub ty: String,
    pub is_variant: bool,
    pub is_required: bool,
    pub is_read_only: bool,
    pub is_write_only: bool,
    pub is_secure: bool,
    /// As its author wrote it.
    pub description: Option<String>,
    pub default: Option<DefaultValue>,
    /// Such as `length 3 to 24`.
    pub constraints: Vec<String>,
    /// Those of the object, or of each item of an array.
    pub fields: Vec<Field>,
    /// It has fields that are not listed.
    pub has_more: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefaultValue {
    /// Bicep text, perhaps of several lines.
    Shown(String),
    Secret,
}

/// What lies directly inside a value.
enum Member<'db> {
    Property(Property<'db>),
    Variant { condition: String, ty: Ty<'db> },
}

pub(crate) struct Lister<'db> {
    db: &'db dyn Db,
    depth: usize,
    has_read_only: bool,
    /// Whether to open the types that a module takes from Azure's, as with `resourceInput<>`.
    pub(crate) opens_azure_types: bool,
    /// The types that are being listed, outermost first.
    open: Vec<Ty<'db>>,
    listed: usize,
}

impl<'db> Lister<'db> {
    pub(crate) fn new(db: &'db dyn Db, listing: Listing<'_>) -> Lister<'db> {
        Lister {
            db,
            depth: listing.depth,
            has_read_only: listing.has_read_only,
            opens_azure_types: true,
            open: Vec::new(),
            listed: 0,
        }
    }

    pub(crate) fn fields(&mut self, ty: Ty<'db>) -> Vec<Field> {
        self.open.push(ty);
        let mut fields = Vec::new();
        for member in members(self.db, ty) {
            match member {
                Member::Property(it) if it.is_read_only() && !self.has_read_only => {}
                Member::Property(it) => fields.push(self.field(&it)),
                Member::Variant { condition, ty } => fields.push(self.variant(condition, ty)),
            }
        }
        self.open.pop();
        fields
    }

    pub(crate) fn field(&mut self, property: &Property<'db>) -> Field {
        let db = self.db;
        let ty = property.ty.hint_or_self(db);
        let is_system = property.flags.contains(Flags::SYSTEM);
        let mut field = Field {
            name: property.name.to_string(),
            ty: type_text(db, ty, 0),
            is_required: property.is_required(db),
            is_read_only: property.is_read_only(),
            is_write_only: property.is_write_only() && !is_system,
            is_secure: property.flags.contains(Flags::SECURE) || ty.non_null(db).is_secure(db),
            description: property.description.as_deref().map(str::to_owned),
            default: shown_default(db, property),
            constraints: constraints(db, ty),
            ..Field::default()
        };
        self.listed += 1;
        let inner = innermost(db, ty);
        if self.may_open(inner) {
            field.fields = self.fields(inner);
        } else {
            field.has_more = !members(db, inner).is_empty();
        }
        field
    }

    /// A property that was asked for by name. All inside a read-only one is read-only, and wanted.
    pub(super) fn picked_field(&mut self, property: &Property<'db>) -> Field {
        self.has_read_only |= property.is_read_only();
        self.field(property)
    }

    /// A variant is no level of its own.
    fn variant(&mut self, condition: String, ty: Ty<'db>) -> Field {
        self.depth += 1;
        let has_more = self.listed >= LISTED_FIELDS;
        let fields = if has_more {
            Vec::new()
        } else {
            self.fields(ty)
        };
        self.depth -= 1;
        Field {
            name: condition,
            ty: "object".to_owned(),
            is_variant: true,
            fields,
            has_more,
            ..Field::default()
        }
    }

    fn may_open(&self, ty: Ty<'db>) -> bool {
        self.open.len() < self.depth
            && self.listed < LISTED_FIELDS
            && !self.open.contains(&ty)
            && (self.opens_azure_types || !ty.is_lenient(self.db))
    }
}

/// The properties or variants of an object, or of the items of an array. Those that all variants share come once.
fn members<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Vec<Member<'db>> {
    let mut members = Vec::new();
    match innermost(db, ty).kind(db) {
        Kind::Object(object) => {
            let declared = object.properties().iter().filter(|it| is_declared(it));
            members.extend(declared.cloned().map(Member::Property));
            if let Some(rest) = object.rest.ty().filter(|it| *it.kind(db) != Kind::Any) {
                members.push(Member::Property(Property::new("*", rest, Flags::empty())));
            }
        }
        Kind::Tagged(tagged) => {
            let variants: Vec<Ty<'db>> = tagged.complete_variants(db).collect();
            let objects: Vec<_> = variants.iter().filter_map(|it| it.as_object(db)).collect();
            let is_shared = |property: &Property<'db>| {
                let is_in = |other: Option<&Property<'db>>| other == Some(property);
                objects.iter().all(|it| is_in(it.property(&property.name)))
            };
            members.push(Member::Property(tagged.tag_property(db)));
            let first = objects.first().map_or(&[][..], |it| it.properties());
            for property in first {
                if property.name != tagged.tag && is_declared(property) && is_shared(property) {
                    members.push(Member::Property(property.clone()));
                }
            }
            for ((tag, _), object) in tagged.variants.iter().zip(&objects) {
                let own = object.properties().iter();
                let own = own.filter(|it| it.name != tagged.tag && !is_shared(it));
                let own = object.with_properties(own.cloned().collect());
                members.push(Member::Variant {
                    condition: format!("{} == {}", property_key(&tagged.tag), quote(tag)),
                    ty: Ty::new(db, Kind::Object(own)),
                });
            }
        }
        _ => {}
    }
    members
}

/// The property at a dotted `path`, through arrays and variants.
pub(super) fn property_at<'db>(
    db: &'db dyn Db,
    mut ty: Ty<'db>,
    path: &str,
) -> Result<&'db Property<'db>, String> {
    let mut found = None;
    for step in path.split('.') {
        let step = step.trim_end_matches("[]");
        let objects = innermost(db, ty).objects(db);
        let all = objects.iter().flat_map(|it| it.properties());
        let Some(property) = all.clone().find(|it| it.name.eq_ignore_ascii_case(step)) else {
            let names = all.filter(|it| is_declared(it)).map(|it| it.name.as_str());
            let names: indexmap::IndexSet<&str> = names.collect();
            return Err(match closest(step, names.iter().copied()) {
                Some(meant) => format!("there is no property `{step}`; try `{meant}`"),
                None if names.is_empty() => format!("there is no property `{step}`"),
                None => format!("there is no property `{step}`, only {}", list(names)),
            });
        };
        (ty, found) = (property.ty, Some(property));
    }
    found.ok_or_else(|| "name a property".to_owned())
}

/// The default of a module's parameter, in the form that may be shown.
pub(crate) fn shown_default<'db>(
    db: &'db dyn Db,
    property: &Property<'db>,
) -> Option<DefaultValue> {
    let text = written_default(db, property)?;
    let is_empty = matches!(text.as_str(), "''" | "[]" | "{}" | "null");
    let is_hidden = match property.origin {
        Some(Origin::Bicep(place)) => {
            hides_values_in_messages(db, place.decl) || default_spells_secret(db, place.decl)
        }
        _ => json_default(db, property)
            .is_some_and(|it| json_default_spells_secret(&property.name, it)),
    };
    if (is_hidden || property.contains_secrets(db)) && !is_empty {
        Some(DefaultValue::Secret)
    } else {
        Some(DefaultValue::Shown(text))
    }
}

/// The default of a module's parameter, which may be a secret.
pub(crate) fn written_default<'db>(db: &'db dyn Db, property: &Property<'db>) -> Option<String> {
    match property.origin? {
        Origin::Bicep(Place {
            decl,
            anchor: Anchor::Name,
        }) if decl.kind(db) == DeclKind::Param => {
            let value = decl.expr_ref(decl.body(db).value?);
            Some(value.text(db).replace("\r\n", "\n"))
        }
        _ => json_default(db, property).map(|it| bicep_text(it, Layout::OneLine)),
    }
}

fn json_default<'db>(db: &'db dyn Db, property: &Property<'db>) -> Option<&'db serde_json::Value> {
    let Origin::Json(file) = property.origin? else {
        return None;
    };
    // A property of one of the template's types may have the name of a parameter.
    let parameter = interface(db, file)?.params.property(db, &property.name)?;
    let parameters = &template(db, file).as_ref().ok()?.parameters;
    let default = field(parameters.get(property.name.as_str())?, "defaultValue")?;
    (parameter == property).then_some(default)
}

/// Not one of those that the language lets any resource have.
pub(crate) fn is_declared(property: &Property<'_>) -> bool {
    let is_of_language = match property.name.as_str() {
        "dependsOn" => property.flags.contains(Flags::SYSTEM),
        // A provider's own properties are of the catalog's types, and an author's have an origin.
        "asserts" => property.origin.is_none() && !matches!(property.ty, Ty::Catalog(..)),
        _ => false,
    };
    !property.flags.contains(Flags::FALLBACK) && !is_of_language
}

/// What is left of `ty` without null, and inside any arrays.
pub(crate) fn innermost<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Ty<'db> {
    let mut ty = ty.hint_or_self(db).resolved(db).non_null(db);
    for _ in 0..MAX_ARRAY_NESTING {
        if let Kind::Array { item, .. } = ty.kind(db) {
            ty = item.resolved(db).non_null(db);
        }
    }
    ty
}

/// An object's own name would mean nothing to the reader, since its fields follow.
pub(crate) fn type_text<'db>(db: &'db dyn Db, ty: Ty<'db>, nesting: usize) -> String {
    let ty = ty.resolved(db).non_null(db);
    match ty.kind(db) {
        Kind::Object(_) | Kind::Tagged(_) => "object".to_owned(),
        Kind::Array { item, .. } if *item.kind(db) != Kind::Any && nesting < MAX_ARRAY_NESTING => {
            let item = type_text(db, *item, nesting + 1);
            if item.contains(" | ") {
                format!("({item})[]")
            } else {
                format!("{item}[]")
            }
        }
        Kind::Array { .. } => "array".to_owned(),
        Kind::Tuple(_) => ty.display_with(db, Detail::FULL),
        _ => ty.display_with(db, WHOLE_ENUM),
    }
}

fn constraints<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Vec<String> {
    let bounded = |what: &str, bounds: Bounds| Some(format!("{what} {}", bounds_text(bounds)?));
    let mut constraints = Vec::new();
    for member in ty.members(db) {
        match member.kind(db) {
            Kind::Int { range } => constraints.extend(bounded("value", *range)),
            Kind::Array { length, .. } => constraints.extend(bounded("length", *length)),
            Kind::String(text) => {
                constraints.extend(bounded("length", text.length));
                constraints.extend(text.pattern.as_ref().map(|it| format!("pattern {it}")));
            }
            _ => {}
        }
    }
    constraints
}
