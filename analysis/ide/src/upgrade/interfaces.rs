//! How two versions of a module's interface, or of a resource type, differ for one declaration.
//!
//! Two versions may differ in hundreds of places. So only the top level is compared in full. Below
//! that, an object is compared only if the declaration gives it a value.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use tricep_analysis::db::Db;
use tricep_analysis::hir::{Body, Decl, DeclKind, Entry, Expr, ExprId};
use tricep_analysis::interface::{linked_interface, parameter_values};
use tricep_analysis::types::{Kind, Property, Resource, Ty, azure_resource, list};

use super::successor::successor;
use crate::markdown::shortened;
use crate::schema::{
    DefaultValue, innermost, is_declared, shown_default, type_text, written_default,
};

const MAX_DEPTH: usize = 8;
/// The levels that are compared inside a value that is computed, and may hold anything.
const MAX_COMPUTED_DEPTH: usize = 2;
const SHOWN_LENGTH: usize = 100;

/// Azure's types record no defaults, so these are from its documentation: the type, the first version with the new
/// default, the property, and the change.
const AZURE_DEFAULTS: [(&str, &str, &str, &str); 1] = [(
    "Microsoft.KeyVault/vaults",
    "2026-02-01",
    "properties.enableRbacAuthorization",
    "false => true, so a new vault ignores its access policies; set it either way",
)];

/// Each item is a clause that starts with a path, such as "`sku.tier`: 'Basic' => 'Free'".
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Changes {
    /// What the declaration sets, or may set.
    pub(super) removed: Vec<String>,
    pub(super) removed_unused: Vec<String>,
    pub(super) required: Vec<String>,
    pub(super) defaults: Vec<String>,
    /// Whether one of `defaults` is Azure's own, whose effect no plan shows.
    pub(super) has_unplanned_default: bool,
    pub(super) types: Vec<String>,
    pub(super) removed_outputs: Vec<String>,
    pub(super) added: Vec<String>,
}

/// A type with the database that it belongs to.
#[derive(Clone, Copy)]
pub(super) struct Side<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) ty: Ty<'db>,
}

/// What the declaration gives to one place.
#[derive(Clone, Default)]
struct Given<'db> {
    /// The entries of its literal objects. An array has those of all its items.
    entries: Vec<(&'db str, &'db Body, ExprId)>,
    is_set: bool,
    /// It may have entries that are not spelt out.
    is_computed: bool,
}

#[derive(Default)]
struct Comparer<'db> {
    changes: Changes,
    seen: FxHashSet<(Ty<'db>, Ty<'db>)>,
}

pub(super) fn compare<'db>(
    (old_db, old): (&'db dyn Db, Decl<'db>),
    (new_db, new): (&'db dyn Db, Decl<'db>),
) -> Changes {
    let (mut comparer, body) = (Comparer::default(), old.body(old_db));
    let sides = |old, new| {
        (
            Side {
                db: old_db,
                ty: old,
            },
            Side {
                db: new_db,
                ty: new,
            },
        )
    };
    let mut given = Given::default();
    if let Some((old, new)) = azure_resource(old_db, old).zip(azure_resource(new_db, new)) {
        body.object().into_iter().for_each(|it| given.add(body, it));
        comparer.objects(sides(old.body, new.body), &given, "", MAX_DEPTH);
        comparer.azure_defaults(old, new, &given);
    }
    let interfaces = linked_interface(old_db, old).zip(linked_interface(new_db, new));
    if let Some((before, after)) = interfaces.filter(|_| old.kind(old_db) != DeclKind::Import) {
        if old.kind(old_db) == DeclKind::Using {
            for assignment in parameter_values(old_db, old.file(old_db)) {
                let (name, body) = (assignment.name(old_db).as_str(), assignment.body(old_db));
                given
                    .entries
                    .extend(body.value.map(|value| (name, body, value)));
            }
        } else {
            body.field("params")
                .into_iter()
                .for_each(|it| given.add(body, it));
        }
        comparer.objects(sides(before.params, after.params), &given, "", MAX_DEPTH);
        comparer.outputs(sides(before.outputs, after.outputs));
    }
    // An `existing` resource sets nothing but its name, and so needs nothing.
    if old.header(old_db).is_existing {
        comparer.changes = Changes::default();
    }
    comparer.changes
}

impl<'db> Side<'db> {
    /// The properties of all that it may be, by name. With a literal tag in `given`, those of that variant.
    fn properties(self, given: &Given<'db>) -> IndexMap<&'db str, &'db Property<'db>> {
        let mut properties = IndexMap::new();
        for object in self.variant(given).objects(self.db) {
            for property in object.properties().iter().filter(|it| is_declared(it)) {
                properties.entry(property.name.as_str()).or_insert(property);
            }
        }
        properties
    }

    pub(super) fn all_properties(self) -> IndexMap<&'db str, &'db Property<'db>> {
        self.properties(&Given::default())
    }

    pub(super) fn inside(self, property: &Property<'db>) -> Side<'db> {
        Side {
            ty: property.ty,
            ..self
        }
    }

    fn requires(self, name: &str, given: &Given<'db>) -> bool {
        let objects = self.variant(given).objects(self.db);
        let is_required = |property: &Property<'db>| property.is_required(self.db);
        !objects.is_empty()
            && objects
                .iter()
                .all(|it| it.property(name).is_some_and(is_required))
    }

    fn variant(self, given: &Given<'db>) -> Ty<'db> {
        let ty = innermost(self.db, self.ty);
        let Kind::Tagged(tagged) = ty.kind(self.db) else {
            return ty;
        };
        let mut tags = given.entries.iter().filter(|it| it.0 == tagged.tag);
        match (tags.next(), tags.next()) {
            (Some((_, body, tag)), None) => {
                let variant = body.string(*tag).and_then(|it| tagged.variant(self.db, it));
                variant.unwrap_or(ty)
            }
            _ => ty,
        }
    }
}

impl<'db> Given<'db> {
    fn add(&mut self, body: &'db Body, value: ExprId) {
        self.is_set = true;
        match &body[value] {
            Expr::Object(entries) => {
                let properties = body.properties(value);
                self.entries
                    .extend(properties.map(|(name, _, it)| (name.as_str(), body, it)));
                self.is_computed |= entries.iter().any(|it| matches!(it, Entry::Spread(_)));
            }
            Expr::Array(items) => items.iter().for_each(|&item| self.add(body, item)),
            Expr::For { body: item, .. } => self.add(body, *item),
            Expr::Ternary {
                then, otherwise, ..
            } => {
                self.add(body, *then);
                self.add(body, *otherwise);
            }
            Expr::Null => {}
            _ => self.is_computed = true,
        }
    }

    fn member(&self, name: &str) -> Given<'db> {
        let mut member = Given::default();
        for &(_, body, value) in self.entries.iter().filter(|it| it.0 == name) {
            member.add(body, value);
        }
        member.is_computed |= self.is_computed && !member.is_set;
        member
    }

    fn may_be_set(&self) -> bool {
        self.is_set || self.is_computed
    }
}

impl<'db> Comparer<'db> {
    fn objects(
        &mut self,
        (old, new): (Side<'db>, Side<'db>),
        given: &Given<'db>,
        prefix: &str,
        depth: usize,
    ) {
        let (mut before, mut after) = (old.properties(given), new.properties(given));
        before.retain(|_, it| !it.is_read_only());
        after.retain(|_, it| !it.is_read_only());
        // An object without listed properties takes any.
        if !prefix.is_empty() && after.is_empty() {
            return;
        }
        for (&name, &property) in &before {
            let (path, value) = (format!("{prefix}{name}"), given.member(name));
            let Some(&kept) = after.get(name) else {
                let hint =
                    successor(property, old, new).map(|it| format!(", perhaps now `{prefix}{it}`"));
                let list = if value.may_be_set() {
                    &mut self.changes.removed
                } else {
                    &mut self.changes.removed_unused
                };
                list.push(format!("`{path}`{}", hint.unwrap_or_default()));
                continue;
            };
            if !value.is_set {
                self.defaults((old.db, property), (new.db, kept), &path);
            }
            if !value.may_be_set() {
                continue;
            }
            let sides = (old.inside(property), new.inside(kept));
            self.types(sides, &path);
            let is_spelt = !value.entries.is_empty();
            let depth = if is_spelt {
                depth
            } else {
                depth.min(MAX_COMPUTED_DEPTH + 1)
            };
            if depth > 1 && (is_spelt || self.seen.insert((property.ty, kept.ty))) {
                let items = if kept.ty.non_null(new.db).item(new.db).is_some() {
                    "[]"
                } else {
                    ""
                };
                self.objects(sides, &value, &format!("{path}{items}."), depth - 1);
            }
        }
        for (&name, &property) in &after {
            let path = format!("{prefix}{name}");
            if new.requires(name, given) && !old.requires(name, given) && !given.member(name).is_set
            {
                let ty = shortened(&type_text(new.db, property.ty, 0), SHOWN_LENGTH);
                self.changes.required.push(format!("`{path}`: {ty}"));
            } else if !before.contains_key(name) && !before.is_empty() {
                self.changes.added.push(path);
            }
        }
    }

    fn defaults(
        &mut self,
        old: (&'db dyn Db, &Property<'db>),
        new: (&'db dyn Db, &Property<'db>),
        path: &str,
    ) {
        // Modules often trade an empty default for a nullable type, which callers do not notice.
        let [before, after] = [old, new].map(|(db, property)| {
            written_default(db, property)
                .filter(|it| !matches!(it.as_str(), "''" | "[]" | "{}" | "null"))
        });
        // One that has become required is reported as that.
        if before == after || new.1.is_required(new.0) {
            return;
        }
        let [before, after] = [old, new].map(|(db, property)| match shown_default(db, property) {
            Some(DefaultValue::Shown(text)) => shortened(&text, SHOWN_LENGTH),
            Some(DefaultValue::Secret) => "<secret>".to_owned(),
            None => "none".to_owned(),
        });
        self.changes
            .defaults
            .push(format!("`{path}`: {before} => {after}"));
    }

    fn azure_defaults(&mut self, old: &Resource<'db>, new: &Resource<'db>, given: &Given<'db>) {
        for (type_name, since, path, change) in AZURE_DEFAULTS {
            let is_crossed = old.version.as_str() < since && since <= new.version.as_str();
            let value = path
                .split('.')
                .fold(given.clone(), |it, name| it.member(name));
            if old.name.eq_ignore_ascii_case(type_name) && is_crossed && !value.is_set {
                self.changes.defaults.push(format!("`{path}`: {change}"));
                self.changes.has_unplanned_default |= !value.is_computed;
            }
        }
    }

    /// Only a change by which the place takes less.
    fn types(&mut self, (old, new): (Side<'db>, Side<'db>), path: &str) {
        let base = |side: Side<'db>| side.ty.non_null(side.db).base(side.db);
        let values = |side: Side<'db>| {
            let choices = innermost(side.db, side.ty).choices(side.db)?;
            let texts: Vec<String> = choices
                .values
                .iter()
                .map(|it| it.display(side.db))
                .collect();
            Some((texts, choices.is_open))
        };
        let is_other_kind = base(old)
            .zip(base(new))
            .is_some_and(|(old, new)| old != new && new != Ty::Any);
        let is_closed_anew =
            values(new).is_some_and(|it| !it.1) && values(old).is_none_or(|it| it.1);
        if is_other_kind || is_closed_anew {
            let [before, after] =
                [old, new].map(|it| shortened(&type_text(it.db, it.ty, 0), SHOWN_LENGTH));
            self.changes
                .types
                .push(format!("`{path}`: {before} => {after}"));
        } else if let Some(((mut before, _), (after, _))) = values(old).zip(values(new)) {
            before.retain(|value| !after.contains(value));
            if !before.is_empty() {
                self.changes
                    .types
                    .push(format!("`{path}` no longer lists {}", list(before)));
            }
        }
    }

    fn outputs(&mut self, (old, new): (Side<'db>, Side<'db>)) {
        let after = new.all_properties();
        for (name, output) in old.all_properties() {
            if !after.contains_key(name) {
                let hint = successor(output, old, new).map(|it| format!(", perhaps now `{it}`"));
                let line = format!("`{name}`{}", hint.unwrap_or_default());
                self.changes.removed_outputs.push(line);
            }
        }
    }
}
