//! What Azure's resource types leave out: the regions, sizes, roles and the like that their plain strings take.
//!
//! A [`ValueList`] holds the known values of one thing, and a [`Site`] names a property that takes them. The lists are
//! open: Azure adds values every month, so a value that is absent is never wrong for that alone. [`near_miss`] tells a
//! slip of the hand from a value that is merely newer.
//!
//! The lists are no part of any type. That way they cannot change a template or a diagnostic of the official compiler.
//! `crate::suggestions` finds the expressions that they apply to.
//!
//! The data is parsed on first use, and borrows from the program's own text. `scripts/azure-values` writes it.

mod near_miss;
mod tiers;

use std::sync::LazyLock;

pub use self::near_miss::{Spelling, is_near_any_list, near_miss, preload};
use crate::resolve::Part;

const TABLE: &str = include_str!("../../data/azure-values.tsv");

pub const REGION: &str = "region";
/// Its values are the names, and their details the GUIDs.
pub const ROLE: &str = "role";
/// Its values are the GUIDs, and their details the names.
pub const ROLE_GUID: &str = "role-guid";
/// Not a list: the sites that have it take a role's whole resource id.
pub const ROLE_DEFINITION_ID: &str = "role-definition-id";
pub const PRIVATE_LINK_GROUP: &str = "private-link-group";
pub const PRIVATE_DNS_ZONE: &str = "private-dns-zone";

pub const ROLE_DEFINITION_TYPE: &str = "Microsoft.Authorization/roleDefinitions";
const GUID_LENGTH: usize = 36;

#[derive(Debug)]
pub struct ValueList {
    /// Such as `vm-size`.
    pub name: &'static str,
    /// What one value is, such as "virtual machine size".
    pub noun: &'static str,
    pub spelling: Spelling,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// A private link's group or zone may hold a placeholder, such as `{regionName}`.
    pub value: &'static str,
    /// A few words, or nothing. For the size of a database or an App Service plan, its tier.
    pub detail: &'static str,
    /// Former names and internal regions are accepted, but not offered.
    pub is_offered: bool,
}

/// A property that takes the values of a list.
#[derive(Debug)]
pub struct Site {
    /// `*` for every type.
    pub type_name: &'static str,
    /// From the resource's body.
    pub path: Vec<Part>,
    pub list: &'static str,
}

/// A part of a resource that a private endpoint can connect to, and the DNS zones that resolve it.
#[derive(Debug)]
pub struct PrivateLink {
    pub type_name: &'static str,
    pub group: &'static str,
    pub zones: Vec<&'static str>,
}

#[derive(Default)]
struct Data {
    lists: Vec<ValueList>,
    sites: Vec<Site>,
    private_links: Vec<PrivateLink>,
}

static DATA: LazyLock<Data> = LazyLock::new(Data::parse);

pub fn lists() -> &'static [ValueList] {
    &DATA.lists
}

pub fn list(name: &str) -> Option<&'static ValueList> {
    lists().iter().find(|list| list.name == name)
}

pub fn sites(type_name: &str) -> impl Iterator<Item = &'static Site> {
    let all = DATA.sites.iter();
    all.filter(move |site| site.type_name == "*" || site.type_name.eq_ignore_ascii_case(type_name))
}

pub fn private_links() -> &'static [PrivateLink] {
    &DATA.private_links
}

/// Empty unless private endpoints can connect to this type.
pub fn private_links_to(type_name: &str) -> impl Iterator<Item = &'static PrivateLink> {
    let all = private_links().iter();
    all.filter(move |link| link.type_name.eq_ignore_ascii_case(type_name))
}

/// The group of `type_name` that `written` is a slip for.
pub fn near_group(type_name: &str, written: &str) -> Option<&'static str> {
    let groups = private_links_to(type_name).map(|link| link.group);
    near_miss(written, groups, Spelling::Words)
}

/// The name of the built-in role whose GUID `text` ends with.
pub fn role_name(text: &str) -> Option<&'static str> {
    let guid = text.get(text.len().checked_sub(GUID_LENGTH)?..)?;
    if guid.as_bytes()[8] != b'-' {
        return None;
    }
    Some(list(ROLE_GUID)?.find(guid)?.detail)
}

/// The GUID of the built-in role that has or had this name.
pub fn role_guid(name: &str) -> Option<&'static str> {
    Some(list(ROLE)?.find(name)?.detail)
}

impl ValueList {
    fn new(name: &'static str) -> ValueList {
        let (noun, spelling) = match name {
            REGION => ("region", Spelling::Words),
            ROLE => ("built-in role", Spelling::Words),
            ROLE_GUID => ("built-in role's GUID", Spelling::Guid),
            PRIVATE_LINK_GROUP => ("private endpoint group", Spelling::Words),
            PRIVATE_DNS_ZONE => ("private link DNS zone", Spelling::Words),
            "service-endpoint" => ("service endpoint", Spelling::Words),
            "service-tag" => ("service tag", Spelling::Words),
            "subnet-delegation" => ("subnet delegation", Spelling::Words),
            "app-service-plan-sku" => ("App Service plan size", Spelling::Codes),
            "cognitive-kind" => ("kind of AI service", Spelling::Codes),
            "cognitive-sku" => ("AI service SKU", Spelling::Codes),
            "linux-fx-version" => ("runtime stack", Spelling::Codes),
            "mysql-sku" => ("MySQL server size", Spelling::Codes),
            "postgresql-sku" => ("PostgreSQL server size", Spelling::Codes),
            "sql-database-sku" => ("SQL database SKU", Spelling::Codes),
            "sql-elastic-pool-sku" => ("SQL elastic pool SKU", Spelling::Codes),
            "vm-size" => ("virtual machine size", Spelling::Codes),
            "workload-profile" => ("workload profile", Spelling::Codes),
            _ => (name, Spelling::Codes),
        };
        ValueList {
            name,
            noun,
            spelling,
            entries: Vec::new(),
        }
    }

    pub fn offered(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_offered)
    }

    /// Azure ignores the letter case, and takes `West Europe` for `westeurope`.
    pub fn find(&self, value: &str) -> Option<&Entry> {
        let value = self.normalised(value);
        let mut entries = self.entries.iter();
        entries.find(|entry| entry.value.eq_ignore_ascii_case(&value))
    }

    /// The value that `written` is a slip for.
    pub fn near_miss(&self, written: &str) -> Option<&'static str> {
        // Most values are right, and finding one costs far less than looking for slips up to it.
        if self.find(written).is_some() {
            return None;
        }
        let values = self.entries.iter().map(|entry| entry.value);
        near_miss(&self.normalised(written), values, self.spelling)
    }

    fn normalised<'a>(&self, value: &'a str) -> std::borrow::Cow<'a, str> {
        if self.name == REGION && value.contains(' ') {
            return value.replace(' ', "").into();
        }
        value.into()
    }

    fn add_once(&mut self, value: &'static str) {
        if self.find(value).is_none() {
            self.entries.push(Entry {
                value,
                detail: "",
                is_offered: true,
            });
        }
    }
}

impl Data {
    fn parse() -> Data {
        let mut data = Data::default();
        let mut section = "";
        for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
            if let Some(header) = line.strip_prefix('[') {
                section = header.trim_end_matches(']');
                continue;
            }
            let mut cells = line.split('\t');
            let cells = std::array::from_fn(|_| cells.next().unwrap_or_default());
            data.add_row(section, cells);
        }
        data.add_derived_lists();
        data
    }

    fn add_row(&mut self, section: &'static str, [first, second, third]: [&'static str; 3]) {
        match section {
            "sites" => self.sites.push(Site {
                type_name: first,
                path: parse_path(second),
                list: third,
            }),
            "private-links" => self.private_links.push(PrivateLink {
                type_name: first,
                group: second,
                zones: third.split(' ').collect(),
            }),
            _ => {
                if self.lists.last().is_none_or(|list| list.name != section) {
                    self.lists.push(ValueList::new(section));
                }
                let position = self.lists.len() - 1;
                self.lists[position].entries.push(Entry {
                    value: first,
                    detail: second,
                    is_offered: third.is_empty(),
                });
            }
        }
    }

    fn add_derived_lists(&mut self) {
        let mut guids = ValueList::new(ROLE_GUID);
        let roles = self.lists.iter().filter(|list| list.name == ROLE);
        for role in roles.flat_map(ValueList::offered) {
            guids.entries.push(Entry {
                value: role.detail,
                detail: role.value,
                is_offered: true,
            });
        }
        let mut groups = ValueList::new(PRIVATE_LINK_GROUP);
        let mut zones = ValueList::new(PRIVATE_DNS_ZONE);
        for link in &self.private_links {
            groups.add_once(link.group);
            link.zones.iter().for_each(|zone| zones.add_once(zone));
        }
        self.lists.extend([guids, groups, zones]);
    }
}

/// Reads `properties.subnets[].name`.
fn parse_path(text: &str) -> Vec<Part> {
    let mut path = Vec::new();
    for step in text.split('.') {
        path.push(Part::Property(step.trim_end_matches("[]").into()));
        if step.ends_with("[]") {
            path.push(Part::Any);
        }
    }
    path
}
