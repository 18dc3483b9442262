//! Computed values that are one slip away from one of Azure's, and sizes that contradict their tier.

use rustc_hash::FxHashSet;
use tricep_analysis::arm::SourceRef;
use tricep_analysis::arm::eval::Value;
use tricep_analysis::azure::{self, Site, ValueList};
use tricep_analysis::db::Db;
use tricep_analysis::resolve::Part;
use tricep_analysis::suggestions::{LIKELY_TYPO, typo_message};

use super::Finding;
use super::open_enums::Search;
use crate::{Plan, Resource, Subject};

/// A computed string that takes part in a typo, and what it should be. The two are the same if another is to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Respelling {
    pub written: String,
    pub meant: String,
}

struct Typo {
    message: String,
    respellings: Vec<Respelling>,
}

pub(super) fn check(db: &dyn Db, plan: &Plan, findings: &mut Vec<Finding>) {
    // One wrong region reaches every resource.
    let mut checked = FxHashSet::default();
    let mut search = Search::new(db);
    for id in plan.written() {
        let resource = &plan[id];
        if resource.extension.is_some() {
            continue;
        }
        let tier = resource.body.member("sku").and_then(|it| it.member("tier"));
        let tier = tier.and_then(Value::as_str);
        let mut report = |typo: Typo, path: &[Part]| {
            if findings.iter().all(|it| it.message != typo.message) {
                findings.push(Finding {
                    source: property_source(db, resource, path),
                    causes: Default::default(),
                    respellings: typo.respellings,
                    ..Finding::new(LIKELY_TYPO, plan, Subject::Resource(id), typo.message)
                });
            }
        };
        let mut slips = Vec::new();
        // The enums of a JSON template are its author's concern, and their types would have to be loaded.
        if let Some(ty) = resource.source.and_then(|_| plan.body_type(db, id)) {
            search.walk(&resource.body, ty, &mut slips);
        }
        for site in azure::sites(&resource.type_name) {
            slips.retain(|it| it.path != site.path);
            for (written, target) in strings_at(resource, site) {
                if checked.insert((site.list, written, tier, target))
                    && let Some(typo) = find_typo(site, written, tier, target)
                {
                    report(typo, &site.path);
                }
            }
        }
        for slip in slips {
            report(
                misspelt(slip.written, "suggested value", slip.meant),
                &slip.path,
            );
        }
    }
}

/// The known strings at a site, each with the type of the private endpoint's target that stands beside it.
fn strings_at<'p>(resource: &'p Resource, site: &Site) -> Vec<(&'p str, Option<&'static str>)> {
    let start = match &site.path[..] {
        [Part::Property(name)] if name == "name" => {
            return Vec::from_iter(own_name(resource, site));
        }
        _ => &resource.body,
    };
    let mut reached = vec![(start, None)];
    for part in &site.path {
        let mut next = Vec::new();
        for (value, target) in reached {
            if let Part::Property(name) = part {
                let target = value.member("privateLinkServiceId").and_then(linkable_type);
                next.extend(value.member(name).map(|it| (it, target)));
            } else {
                let items = value.as_array().unwrap_or_default();
                next.extend(items.iter().map(|it| (it, target)));
            }
        }
        reached = next;
    }
    let known = reached.into_iter();
    known
        .filter_map(|(value, target)| Some((known_end(value, site)?, target)))
        .collect()
}

/// A role definition that is written is a custom one, whose name is in no list.
fn own_name<'p>(resource: &'p Resource, site: &Site) -> Option<(&'p str, Option<&'static str>)> {
    let name = resource.name.as_str()?;
    (site.list != azure::ROLE_GUID).then_some((name, None))
}

/// The string, or for a role's id its last segment, which is known even if the subscription is not.
fn known_end<'p>(value: &'p Value, site: &Site) -> Option<&'p str> {
    if site.list != azure::ROLE_DEFINITION_ID || value.has_secret() {
        return value.as_str();
    }
    let (_, end) = value.pieces().last()?.as_str()?.rsplit_once('/')?;
    Some(end)
}

fn linkable_type(id: &Value) -> Option<&'static str> {
    let segments = id.segments();
    let [.., namespace, type_name, _] = &segments[..] else {
        return None;
    };
    let type_name = format!("{}/{}", namespace.as_str()?, type_name.as_str()?);
    Some(azure::private_links_to(&type_name).next()?.type_name)
}

fn find_typo(site: &Site, written: &str, tier: Option<&str>, target: Option<&str>) -> Option<Typo> {
    if site.list == azure::ROLE_DEFINITION_ID {
        return find_role_typo(written);
    }
    let list = azure::list(site.list)?;
    // Only a list of sizes has tiers for its details.
    if let Some(tier) = tier.filter(|_| site.path.first() == Some(&Part::Property("sku".into())))
        && let Some(own) = list.contradicting_tier(written, tier)
    {
        let size = list.find(written)?.value;
        let tier_text = Value::from(tier).quoted();
        return Some(Typo {
            message: format!("The size '{size}' is in the tier '{own}', and not in {tier_text}."),
            respellings: vec![respelling(tier, own), respelling(written, size)],
        });
    }
    let meant = match target {
        Some(target) => azure::near_group(target, written).filter(|_| list.find(written).is_none()),
        None => list.near_miss(written),
    };
    Some(misspelt(written, &known(list), meant?))
}

/// `written` ends a role's id. A module that looks names up in a table leaves there any name that the table lacks.
fn find_role_typo(written: &str) -> Option<Typo> {
    if let Some(guid) = azure::role_guid(written) {
        let name = Value::from(written).quoted();
        return Some(Typo {
            message: format!(
                "{name} ends up in a role's id, which needs the GUID and not the name. Did you mean '{guid}'?"
            ),
            respellings: vec![respelling(written, guid)],
        });
    }
    [azure::ROLE, azure::ROLE_GUID]
        .into_iter()
        .find_map(|name| {
            let list = azure::list(name)?;
            Some(misspelt(written, &known(list), list.near_miss(written)?))
        })
}

fn known(list: &ValueList) -> String {
    format!("known {}", list.noun)
}

fn misspelt(written: &str, what: &str, meant: &str) -> Typo {
    Typo {
        message: typo_message(written, what, meant),
        respellings: vec![respelling(written, meant)],
    }
}

fn respelling(written: &str, meant: &str) -> Respelling {
    let (written, meant) = (written.to_owned(), meant.to_owned());
    Respelling { written, meant }
}

/// The innermost expression on `path` that the resource's body spells out.
fn property_source(db: &dyn Db, resource: &Resource, path: &[Part]) -> Option<SourceRef> {
    let mut source = resource.source?;
    let body = source.decl(db).body(db);
    let mut object = body.object()?;
    for part in path {
        let Part::Property(name) = part else { break };
        let Some(value) = body.property(object, name) else {
            break;
        };
        source.expr = Some(value);
        object = value;
    }
    Some(source)
}
