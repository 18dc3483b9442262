//! Which of Azure's lists of values applies to an expression: a region, a size, a role.
//!
//! `crate::azure` knows the properties that take each list, but people seldom type there. They type a parameter's
//! default, a value in a parameter file, or an argument of a module. So each such property is followed back to where its
//! value may be written, and each expression on the way gets the property's [`ValueKind`].
//!
//! Take `location: region`, in a module with `param region string`. The resource gives the kind `region` to the
//! parameter's default. It also adds `region` to the module's [`parameter_uses`], from which each call and each
//! parameter file goes on in its own expressions. `bicep` does this for source files, and `json` for ARM templates,
//! which registry modules are. `enums` adds the enums of the types themselves, in source files.
//!
//! What must stay true:
//!
//! - Nothing here is asked by inference or by a build, so a list can change neither a type nor a template.
//! - It reads the bodies of modules, which the rest of the checker avoids. So it runs only on demand: for a completion,
//!   a hover, or a string that is already suspected of being a typo.
//! - A kind may be given to an expression that no deployment picks. That is harmless, since the lists only suggest.

mod bicep;
mod enums;
mod json;
mod roles;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use self::enums::variant_of;
pub use self::roles::roles_in;
use crate::arm::eval::Value;
use crate::azure::{self, Site, ValueList};
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Decl, DeclKind, ExprId, Name, declarations};
use crate::resolve::{Part, bindings, dependency_order};

/// The code of the warning, which both the linter and the plan give.
pub const LIKELY_TYPO: &str = "likely-typo";

/// What a string stands for. One string may have several kinds, as a role that is given by its name or by its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    /// A value of the list with this name.
    Listed(&'static str),
    /// A role's whole resource id.
    RoleId,
    RoleGuid,
    /// A role's name. If the code looks it up in a table of its own, only the keys of that will do.
    RoleName(Option<Arc<[Name]>>),
    /// A private endpoint's group, with the type of the endpoint's target if that is known.
    Group(Option<&'static str>),
    /// A value of the enum that a resource's property or a module's parameter has for its type.
    Enum(Arc<[Name]>),
}

/// Where in a declaration a value of some kind is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    Value(ExprId),
    /// Any item of this array, which may have none yet.
    Items(ExprId),
    /// The declaration is a parameter that takes such a value.
    Parameter,
}

/// A part of a parameter that is passed on to a place that takes a kind of value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct ParameterUse {
    /// It starts with the parameter's name.
    path: Vec<Part>,
    kind: ValueKind,
}

/// What the value at `position` of `decl` stands for, to judge by where it goes.
pub fn value_kinds<'db>(db: &'db dyn Db, decl: Decl<'db>, position: Position) -> Vec<ValueKind> {
    let mut kinds = Vec::new();
    for user in users(db, decl) {
        for found in &bicep::traced(db, user).found {
            if (found.decl, found.position) == (decl, position) && !kinds.contains(&found.kind) {
                kinds.push(found.kind.clone());
            }
        }
    }
    kinds
}

/// The target's type and the group of each private endpoint in `file` for which both are written out.
pub fn endpoint_groups(db: &dyn Db, file: File) -> Vec<(&'static str, Name)> {
    let all = declarations(db, file).iter();
    all.flat_map(|&decl| &bicep::traced(db, decl).found)
        .filter_map(|found| match (&found.kind, found.position) {
            (ValueKind::Group(Some(target)), Position::Value(expr)) => {
                Some((*target, found.decl.body(db).string(expr)?.clone()))
            }
            _ => None,
        })
        .collect()
}

/// The value that `written` is a slip for, with the noun for such a value.
pub fn likely_typo(written: &str, kinds: &[ValueKind]) -> Option<(&'static str, &'static str)> {
    let is_key = |kind: &ValueKind| match kind {
        ValueKind::RoleName(Some(keys)) => keys.iter().any(|it| it.eq_ignore_ascii_case(written)),
        _ => false,
    };
    let is_listed = |list: &ValueList| list.find(written).is_some();
    let mut lists = kinds.iter().filter_map(ValueKind::list);
    if kinds.iter().any(is_key) || lists.any(is_listed) {
        return None;
    }
    kinds.iter().find_map(|kind| {
        let list = kind.list()?;
        let meant = match kind {
            ValueKind::Group(Some(target)) => azure::near_group(target, written),
            _ => list.near_miss(written),
        };
        Some((meant?, list.noun))
    })
}

/// `what` is such as "known region".
pub fn typo_message(written: &str, what: &str, meant: &str) -> String {
    // The nearest GUID may be that of another role than the author wants.
    let role = azure::role_name(meant).map_or(String::new(), |name| format!(", which is {name}"));
    let (written, meant) = (Value::from(written).quoted(), Value::from(meant).quoted());
    format!("{written} is not a {what}. Did you mean {meant}{role}?")
}

impl ValueKind {
    pub fn of_site(site: &Site) -> ValueKind {
        match site.list {
            azure::ROLE_DEFINITION_ID => ValueKind::RoleId,
            azure::ROLE_GUID => ValueKind::RoleGuid,
            azure::PRIVATE_LINK_GROUP => ValueKind::Group(None),
            list => ValueKind::Listed(list),
        }
    }

    /// The list that holds such values as they are written.
    pub fn list(&self) -> Option<&'static ValueList> {
        azure::list(match self {
            ValueKind::Listed(list) => list,
            ValueKind::RoleId | ValueKind::Enum(_) => return None,
            ValueKind::RoleGuid => azure::ROLE_GUID,
            ValueKind::RoleName(_) => azure::ROLE,
            ValueKind::Group(_) => azure::PRIVATE_LINK_GROUP,
        })
    }

    /// The kind of the index into an object with these keys, if it is a table of roles.
    fn of_role_table<'a>(keys: impl Iterator<Item = &'a str>) -> Option<ValueKind> {
        let keys: Vec<&str> = keys.collect();
        // `Reader` and `Owner` alone may be the keys of anything.
        let is_role = |key: &&&str| key.contains(' ') && azure::role_guid(key).is_some();
        keys.iter().take(MAX_TABLE_KEYS).find(is_role)?;
        let names = keys.into_iter().map(Name::new).collect();
        Some(ValueKind::RoleName(Some(names)))
    }
}

/// How many of an object's keys are looked at to tell whether it is a table of roles.
const MAX_TABLE_KEYS: usize = 16;
/// How many uses of one file's parameters are kept. Each level of modules can multiply them.
const MAX_PARAMETER_USES: usize = 2048;

/// `decl`, and the declarations that may pass its value on.
fn users<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Decl<'db>> {
    if !matches!(decl.kind(db), DeclKind::Param | DeclKind::Var) {
        return vec![decl];
    }
    let mut lenders = FxHashSet::from_iter([decl]);
    let mut users = vec![decl];
    for &other in dependency_order(db, decl.file(db)) {
        let mut used = bindings(db, other).values();
        if used.any(|(_, target)| lenders.contains(&target)) {
            users.push(other);
            if matches!(other.kind(db), DeclKind::Param | DeclKind::Var) {
                lenders.insert(other);
            }
        }
    }
    users
}

/// What a module or a template does with its parameters. Few edits of the module change this.
#[salsa::tracked(returns(deref))]
fn parameter_uses(db: &dyn Db, file: File) -> Vec<ParameterUse> {
    let uses = match file.kind(db) {
        FileKind::Json => json::parameter_uses(db, file),
        FileKind::Bicep => {
            let all = declarations(db, file).iter();
            all.flat_map(|&decl| bicep::traced(db, decl).uses.iter().cloned())
                .collect()
        }
        FileKind::Parameters => return Vec::new(),
    };
    let mut uses = Vec::from_iter(uses);
    // Enums are many, and must not crowd out Azure's lists.
    uses.sort_by_key(|it| matches!(it.kind, ValueKind::Enum(_)));
    uses.truncate(MAX_PARAMETER_USES);
    uses
}

/// The sites of a resource. A role definition that is deployed is a custom one, whose name is a new GUID.
fn sites_of(type_name: &str, is_existing: bool) -> impl Iterator<Item = &'static Site> {
    let is_custom_role = !is_existing && is_role_type(type_name);
    azure::sites(type_name).filter(move |_| !is_custom_role)
}

fn is_role_type(text: &str) -> bool {
    let type_name = text.trim_end_matches('/');
    type_name.eq_ignore_ascii_case(azure::ROLE_DEFINITION_TYPE)
}

/// Whether a role's GUID follows `text` in its id.
fn precedes_role_guid(text: &str) -> bool {
    let before = text.rsplit_once("providers/").map_or(text, |it| it.1);
    text.ends_with('/') && is_role_type(before)
}

/// `resourceId`, `subscriptionResourceId` and their kin.
fn is_id_function(name: &str) -> bool {
    let start = name.len().saturating_sub("resourceId".len());
    name.get(start..)
        .is_some_and(|end| end.eq_ignore_ascii_case("resourceId"))
}

/// Whether the function's result is its argument, for all that a list cares.
fn keeps_spelling(function: &str) -> bool {
    let keeping = ["toLower", "toUpper", "trim", "string"];
    keeping.iter().any(|it| it.eq_ignore_ascii_case(function))
}

/// The type in our own spelling, if private endpoints can connect to it.
fn linkable(type_name: &str) -> Option<&'static str> {
    Some(azure::private_links_to(type_name).next()?.type_name)
}

/// Splits the path of a private endpoint's group at the object that holds it, and so may hold the target's id too.
fn split_at_holder(path: &[Part]) -> Option<(&[Part], &[Part])> {
    let is_property = |part: &Part| matches!(part, Part::Property(_));
    Some(path.split_at(path.iter().rposition(is_property)?))
}
