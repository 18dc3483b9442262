//! Azure's regions, sizes, roles and the like, wherever a value goes to a property that takes them.

use rustc_hash::FxHashSet;
use tricep_analysis::azure::{self, PrivateLink};
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::{DeclKind, Name, declarations_of};
use tricep_analysis::resolve::{TargetScope, target_scope};
use tricep_analysis::suggestions::{Position, ValueKind, endpoint_groups, value_kinds};
use tricep_analysis::types::{Ty, azure_resource};
use tricep_syntax::{SyntaxKind, SyntaxNode, quote};

use super::{Completer, Item, ItemKind, Rank, Snippet, Subject};

const NOTE: &str = "A value that Azure is known to take. Others are accepted too.";
const ENUM_NOTE: &str = "A value that is listed where this one is passed on to.";

/// The ends of DNS zones that differ between clouds. `no-hardcoded-env-urls` reports them if they are spelt out.
const CLOUD_SUFFIXES: [(&str, &str); 2] = [
    ("core.windows.net", "storage"),
    (".database.windows.net", "sqlServerHostname"),
];

impl<'db> Completer<'_, 'db> {
    pub(super) fn azure_values(&mut self, holder: &SyntaxNode, expected: Option<Ty<'db>>) {
        let choices = expected.and_then(|it| it.choices(self.db));
        if choices.as_ref().is_some_and(|it| !it.is_open) || !self.may_be_string(expected) {
            return;
        }
        let kinds = self.kinds_at_cursor(holder).unwrap_or_default();
        // A location is mostly a parameter, so a space does not open the list for it.
        let is_quiet = self.request.trigger == Some(' ');
        let already = self.result.items.len();
        self.roles(&kinds);
        for kind in &kinds {
            match *kind {
                ValueKind::Listed(azure::REGION) if is_quiet => {}
                ValueKind::Listed(azure::PRIVATE_DNS_ZONE) => self.zones(),
                ValueKind::Listed(name) => {
                    for entry in azure::list(name).into_iter().flat_map(|it| it.offered()) {
                        self.add_known(entry.value, entry.detail);
                    }
                }
                ValueKind::Group(target) => self.groups(target, &kinds),
                // An author who lists values has chosen among these.
                ValueKind::Enum(_) if choices.is_some() => {}
                ValueKind::Enum(ref values) => {
                    for text in values.iter().map(|it| quote(it)) {
                        let item = self.known(&text, "").about(Subject::Note(ENUM_NOTE));
                        self.add_string(item, &text);
                    }
                }
                ValueKind::RoleId | ValueKind::RoleGuid | ValueKind::RoleName(_) => {}
            }
        }
        if self.result.items.len() > already {
            // The names in scope are missing after a space, so the editor must ask again.
            self.result.is_incomplete |= is_quiet;
            let mut labels = FxHashSet::default();
            self.result
                .items
                .retain(|it| labels.insert(it.label.clone()));
        }
    }

    fn may_be_string(&self, expected: Option<Ty<'db>>) -> bool {
        let is_text = |it: &Ty<'db>| it.base(self.db).is_none_or(|base| base == Ty::String);
        expected.is_none_or(|it| it.non_null(self.db).members(self.db).iter().any(is_text))
    }

    fn kinds_at_cursor(&self, holder: &SyntaxNode) -> Option<Vec<ValueKind>> {
        let decl = self.decl_of(holder)?;
        let position = if holder.kind() == SyntaxKind::ArrayExpr {
            Position::Items(self.expr_of(holder)?.1)
        } else {
            Position::Value(self.expr_at_cursor(decl)?)
        };
        Some(value_kinds(self.db, decl, position))
    }

    /// Outside quotes, the names in scope that fit come first.
    fn known(&self, label: &str, detail: &str) -> Item<'db> {
        let rank = if self.cursor.is_quoted() {
            Rank::Asked
        } else {
            Rank::Usual
        };
        let detail = if detail.is_empty() {
            "suggested value"
        } else {
            detail
        };
        Item::new(label, ItemKind::Value)
            .ranked(rank)
            .detailed(detail)
            .about(Subject::Note(NOTE))
    }

    fn add_known(&mut self, value: &str, detail: &str) {
        let text = quote(value);
        let item = self.known(&text, detail);
        match with_stops(&text) {
            Some(snippet) => self.add_string(item.expanding(snippet), &text),
            None => self.add_string(item, &text),
        }
    }

    /// Each role under its name, written in the most readable form that the place takes.
    fn roles(&mut self, kinds: &[ValueKind]) {
        let mut takes_any_name = false;
        let mut names: Vec<&Name> = Vec::new();
        for kind in kinds {
            match kind {
                ValueKind::RoleName(Some(keys)) => names.extend(keys.iter()),
                ValueKind::RoleName(None) => takes_any_name = true,
                _ => {}
            }
        }
        for name in names {
            self.add_known(name, "role");
        }
        let takes_guid = kinds.contains(&ValueKind::RoleGuid);
        if !takes_any_name && !takes_guid && !kinds.contains(&ValueKind::RoleId) {
            return;
        }
        for role in azure::list(azure::ROLE)
            .into_iter()
            .flat_map(|it| it.offered())
        {
            let label = quote(role.value);
            let text = if takes_any_name {
                label.clone()
            } else if takes_guid {
                quote(role.detail)
            } else {
                self.role_id(role.detail)
            };
            let item = self.known(&label, role.detail).inserting(text);
            self.add_string(item, &label);
        }
    }

    fn role_id(&self, guid: &str) -> String {
        let type_name = azure::ROLE_DEFINITION_TYPE;
        if self.file.kind(self.db) == FileKind::Parameters {
            return format!("'/providers/{type_name}/{guid}'");
        }
        let function = role_id_function(target_scope(self.db, self.file));
        format!("{function}('{type_name}', '{guid}')")
    }

    fn groups(&mut self, target: Option<&str>, kinds: &[ValueKind]) {
        let has_target = |kind: &ValueKind| matches!(kind, ValueKind::Group(Some(_)));
        let links: Vec<&PrivateLink> = match target {
            Some(target) => azure::private_links_to(target).collect(),
            None if kinds.iter().any(has_target) => return,
            None => azure::private_links().iter().collect(),
        };
        for link in links {
            self.add_known(link.group, link.type_name);
        }
    }

    /// First those of the file's private endpoints, then those of its resources, then all others.
    fn zones(&mut self) {
        let (db, file) = (self.db, self.file);
        let connected = endpoint_groups(db, file).into_iter();
        let connected = connected.flat_map(|(target, group)| {
            azure::private_links_to(target).filter(move |it| it.group.eq_ignore_ascii_case(&group))
        });
        let declared = declarations_of(db, file, DeclKind::Resource)
            .filter_map(|decl| azure_resource(db, decl))
            .flat_map(|resource| azure::private_links_to(&resource.name));
        for link in connected.chain(declared).chain(azure::private_links()) {
            let detail = format!("{} of {}", link.group, link.type_name);
            for zone in &link.zones {
                match self.zone_for_any_cloud(zone) {
                    Some(text) => {
                        let label = quote(zone);
                        let item = self.known(&label, &detail).inserting(text);
                        self.add_string(item, &label);
                    }
                    None => self.add_known(zone, &detail),
                }
            }
        }
    }

    fn zone_for_any_cloud(&self, zone: &str) -> Option<String> {
        if self.file.kind(self.db) == FileKind::Parameters || zone.contains('{') {
            return None;
        }
        CLOUD_SUFFIXES.iter().find_map(|(suffix, property)| {
            let start = zone.strip_suffix(suffix)?;
            Some(format!("'{start}${{environment().suffixes.{property}}}'"))
        })
    }
}

/// Only a template for a subscription or a resource group has a subscription to name.
pub(super) fn role_id_function(scope: TargetScope) -> &'static str {
    match scope {
        TargetScope::Tenant | TargetScope::ManagementGroup => "tenantResourceId",
        _ => "subscriptionResourceId",
    }
}

/// `text` with a stop for each `{placeholder}`, if it has any.
fn with_stops(text: &str) -> Option<Snippet> {
    if !text.contains('{') {
        return None;
    }
    let mut snippet = Snippet::default();
    for (position, part) in text.split(['{', '}']).enumerate() {
        if position % 2 == 0 {
            snippet.text(part);
        } else {
            snippet.stop(part);
        }
    }
    Some(snippet)
}
