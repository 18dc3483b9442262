//! What is known of Azure beyond its types: the role that a GUID names, a property's values, and naming rules.

use rowan::TextSize;
use tricep_analysis::azure;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, decl_at};
use tricep_analysis::infer::infer;
use tricep_analysis::suggestions::{Position, ValueKind, roles_in, value_kinds};
use tricep_analysis::types::{Ty, azure_resource, declared_type};

use super::Hover;
use crate::markdown::{self, code};
use crate::symbol::{Mention, MentionSite, mention_at};

/// How many of a list's values are shown.
const EXAMPLES: usize = 4;

/// On a string that ends with a role's GUID.
pub(super) fn role(db: &dyn Db, file: File, offset: TextSize) -> Option<Hover> {
    let decl = decl_at(db, file, offset)?;
    let mut roles = roles_in(decl.body(db)).map(|(at, name)| (decl.source(db).range(at), name));
    let (range, name) = roles.find(|(range, _)| range.contains_inclusive(offset))?;
    // A name in one of the string's holes has a hover of its own.
    if mention_at(db, file, offset).is_some_and(|it| it.range != range) {
        return None;
    }
    let markdown = format!("The built-in role **{}**.", markdown::text(name));
    Some(Hover { range, markdown })
}

/// On a listed value of which more is known.
pub(super) fn string(db: &dyn Db, file: File, offset: TextSize) -> Option<Hover> {
    let decl = decl_at(db, file, offset)?;
    let expr = decl.source(db).expr_at(offset)?;
    let written = decl.body(db).string(expr)?;
    let is_described =
        |list: &azure::ValueList| list.find(written).is_some_and(|it| !it.detail.is_empty());
    azure::lists().iter().find(|list| is_described(list))?;
    let kinds = value_kinds(db, decl, Position::Value(expr));
    let mut lists = kinds.iter().filter_map(ValueKind::list);
    let list = lists.find(|list| is_described(list))?;
    let detail = markdown::text(list.find(written)?.detail);
    Some(Hover {
        range: decl.source(db).range(expr),
        markdown: format!("A known {}: {detail}.", list.noun),
    })
}

pub(super) fn naming_rule<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<String> {
    let MentionSite::Key { object, .. } = mention.site else {
        return None;
    };
    if mention.name != "name" || mention.decl.body(db).object() != Some(object) {
        return None;
    }
    let rule = tricep_plan::naming_rule(&azure_resource(db, mention.decl)?.name)?;
    Some(format!("**Naming rule.** {rule}"))
}

/// On a property or a parameter that takes the values of a list.
pub(super) fn values<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<String> {
    let decl = mention.decl;
    let (position, ty) = match mention.site {
        MentionSite::Key { value, .. } => (Position::Value(value), infer(db, decl).expected(value)),
        MentionSite::Name if decl.kind(db) == DeclKind::Param => {
            (Position::Parameter, Some(declared_type(db, decl)))
        }
        MentionSite::Name => {
            let value = decl.body(db).value?;
            (Position::Value(value), infer(db, decl).expected(value))
        }
        _ => return None,
    };
    // An enum of the type itself is described already.
    let is_other = |base| base != Ty::String && base != Ty::Array;
    if ty.is_some_and(|it| it.choices(db).is_some() || it.base(db).is_some_and(is_other)) {
        return None;
    }
    let mut kinds = value_kinds(db, decl, position);
    kinds.retain(|it| !matches!(it, ValueKind::Enum(_)));
    let (noun, examples): (&str, Vec<&str>) = match kinds.first()? {
        ValueKind::RoleId | ValueKind::RoleGuid | ValueKind::RoleName(_) => {
            return Some("**Open enum.** Completion offers the built-in roles by name. Others are accepted too.".into());
        }
        kind @ ValueKind::Group(Some(target)) => {
            let groups = azure::private_links_to(target).map(|link| link.group);
            (kind.list()?.noun, groups.take(EXAMPLES).collect())
        }
        kind => {
            let list = kind.list()?;
            let spread = list
                .offered()
                .step_by(list.offered().count().div_ceil(EXAMPLES));
            (list.noun, spread.map(|entry| entry.value).collect())
        }
    };
    let examples: Vec<String> = examples.iter().map(|it| code(&format!("'{it}'"))).collect();
    Some(format!(
        "**Open enum.** Completion offers each known {noun}, such as {}. Others are accepted too.",
        examples.join(", ")
    ))
}
