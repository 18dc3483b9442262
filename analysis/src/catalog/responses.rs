//! What Azure's responses hold, beyond what the flags of its types say.
//!
//! A GET leaves out a site's `siteConfig` and a secret's `value`, but the types flag few such
//! properties, and often only in their latest API versions. The descriptions say more. [`learn`]
//! gathers both from all versions into `data/response-facts.tsv`, by the names of the object and
//! the property, and [`annotate`] adds them to the flags of each object as it is decoded.
//!
//! The facts are kept beside the catalog and not in it, so that they also hold for a catalog that a
//! user imported earlier. A newer catalog's own descriptions are read by the same rules. A wrong
//! fact costs a needless write, and a missing one might hide drift, so the rules lean to the first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Catalog, Property, PropertyFlags, ResourceType, Shape};

const NOT_RETURNED: PropertyFlags = PropertyFlags::NOT_RETURNED;
const PUT_ONLY: PropertyFlags = PropertyFlags::PUT_ONLY.union(NOT_RETURNED);
const HIDDEN_SECRET: PropertyFlags = PropertyFlags::HOLDS_SECRET.union(NOT_RETURNED);

/// How the table spells each flag.
const SPELLINGS: [(PropertyFlags, &str); 3] = [
    (PropertyFlags::NOT_RETURNED, "not-returned"),
    (PropertyFlags::PUT_ONLY, "put-only"),
    (PropertyFlags::HOLDS_SECRET, "secret"),
];

/// A bare "not returned" is not among these: most often it is about a value that is absent only in some state.
const NOT_RETURNED_PHRASES: [&str; 22] = [
    "- write only",
    "[input only]",
    "does not return the contents",
    "get request on this value, it will be empty",
    "input only.",
    "key will not be returned",
    "masked in the response",
    "never be returned",
    "not be filled on 'get'",
    "not be included in any response",
    "not be returned in get",
    "not be returned in this or future",
    "not returned from calls to get",
    "not returned in get",
    "not returned in response",
    "not returned in the get",
    "not returned on get",
    "not returned on response",
    "not shown in event source responses",
    "only returned through post",
    "set to null in get",
    "write-only property",
];
const PUT_ONLY_PHRASES: [&str; 2] = ["only after a put", "only in the create response"];

/// A writable string whose name ends so is a secret, unless it is described as the address of one.
const SECRET_ENDINGS: [&str; 14] = [
    "accesskey",
    "accesstoken",
    "accountkey",
    "apikey",
    "appsecret",
    "clientsecret",
    "connectionstring",
    "passphrase",
    "password",
    "privatekey",
    "refreshtoken",
    "sastoken",
    "secretkey",
    "sharedkey",
];
const ADDRESS_PHRASES: [&str; 4] = ["key vault secret", "name of", "reference to", "secret name"];

/// What no flag or description says: the end of the object's name, the property, and its facts.
const UNDOCUMENTED: [(&str, &str, PropertyFlags); 12] = [
    ("", "protectedParameters", HIDDEN_SECRET),
    ("", "protectedSettings", HIDDEN_SECRET),
    ("AdditionalUnattendContent", "content", HIDDEN_SECRET),
    (
        "ApiConnectionDefinitionProperties",
        "parameterValues",
        NOT_RETURNED,
    ),
    // Azure/bicep-types-az#2023
    ("HostPoolProperties", "registrationInfo", PUT_ONLY),
    ("OSProfile", "customData", NOT_RETURNED),
    ("RegistrationInfo", "token", PropertyFlags::HOLDS_SECRET),
    ("SecretProperties", "value", HIDDEN_SECRET),
    ("SiteConfig", "azureStorageAccounts", NOT_RETURNED),
    ("SiteConfig", "metadata", NOT_RETURNED),
    // A GET gives these only with `$expand=userData`.
    ("VirtualMachineProperties", "userData", NOT_RETURNED),
    ("VirtualMachineScaleSetVMProfile", "userData", NOT_RETURNED),
];

/// Types whose `name` picks one of several operations. The catalog has one flag for them all.
const TYPES_WITH_VARIANTS: [&str; 2] = [
    "Microsoft.Web/sites/config",
    "Microsoft.Web/sites/slots/config",
];
/// Those of their variants that have a GET, and from which API version on. The rest are read with `list()`.
const VARIANTS_WITH_GET: [(&str, &str); 4] = [
    ("authsettingsV2", "2021-03-01"),
    ("logs", ""),
    ("slotConfigNames", ""),
    ("web", ""),
];

impl ResourceType {
    /// Whether a GET can read it. `variant` is the last segment of the resource's name, if that is known.
    pub fn has_get(self, variant: Option<&str>) -> bool {
        let is_this_type = |name: &&str| name.eq_ignore_ascii_case(self.name());
        if !TYPES_WITH_VARIANTS.iter().any(is_this_type) {
            return !self.readable_scopes().is_empty();
        }
        VARIANTS_WITH_GET.iter().any(|&(name, since)| {
            variant.is_some_and(|it| it.eq_ignore_ascii_case(name)) && self.api_version() >= since
        })
    }
}

/// Adds what is known about the properties of the object named `object` to their flags.
pub(super) fn annotate(object: &str, properties: &mut [Property]) {
    static ROWS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let rows = include_str!("../../data/response-facts.tsv").lines();
        rows.filter(|row| !row.starts_with('#')).collect()
    });
    let first = ROWS.partition_point(|row| row.split('\t').next() < Some(object));
    let rows = ROWS[first..].iter().map_while(|row| {
        row.strip_prefix(object)?
            .strip_prefix('\t')?
            .split_once('\t')
    });
    for (name, facts) in rows {
        let Some(property) = properties.iter_mut().find(|it| it.name == name) else {
            continue;
        };
        for (flag, spelling) in SPELLINGS {
            if facts.contains(spelling) {
                property.flags |= flag;
            }
        }
    }
    for property in properties.iter_mut().filter(|it| it.description.is_some()) {
        property.flags |= stated_facts(object, property);
    }
}

/// The text of `data/response-facts.tsv`, from a catalog with descriptions.
pub fn learn(catalog: &'static Catalog) -> String {
    let mut providers = BTreeMap::<String, Vec<ResourceType>>::new();
    for name in catalog.type_names() {
        let provider = name.split('/').next().unwrap_or_default();
        let resources = providers.entry(provider.to_ascii_lowercase()).or_default();
        resources.extend(catalog.versions(name));
    }
    let mut facts = BTreeMap::<(&str, &str), PropertyFlags>::new();
    for resources in providers.into_values() {
        for ((object, name), versions) in versions_of_properties(resources) {
            let learned = facts_of_versions(object, &versions);
            if !learned.is_empty() {
                *facts.entry((object, name)).or_insert(learned) |= learned;
            }
        }
    }
    let mut table =
        "# Generated: see docs/resource-types.md. Object, property, facts.\n".to_owned();
    for ((object, name), flags) in facts {
        let set = SPELLINGS.iter().filter(|(flag, _)| flags.contains(*flag));
        let spelt: Vec<&str> = set.map(|&(_, spelling)| spelling).collect();
        table += &format!("{object}\t{name}\t{}\n", spelt.join(" "));
    }
    table
}

/// Each form that a property has in one provider's resources, newest first, by object and name.
fn versions_of_properties(
    mut resources: Vec<ResourceType>,
) -> FxHashMap<(&'static str, &'static str), Vec<&'static Property>> {
    resources.sort_by_key(|it| Reverse(it.api_version()));
    let mut versions = FxHashMap::<_, Vec<_>>::default();
    let mut seen = FxHashSet::default();
    for resource in resources {
        let mut pending = vec![resource.body()];
        while let Some(ty) = pending.pop() {
            if !seen.insert(ty) {
                continue;
            }
            if let Shape::Object { name, .. } | Shape::Discriminated { name, .. } = *ty.shape() {
                for property in ty.properties() {
                    versions
                        .entry((name, property.name))
                        .or_default()
                        .push(property);
                }
            }
            pending.extend(ty.properties().iter().map(|it| it.ty));
            pending.extend(ty.unnamed_parts());
        }
    }
    versions
}

/// What holds for a property at every version, unless the flags of each already say so.
fn facts_of_versions(object: &str, newest_first: &[&Property]) -> PropertyFlags {
    let is_write_only = |it: &&Property| it.flags.contains(PropertyFlags::WRITE_ONLY);
    let is_sensitive = |it: &&Property| it.ty.is_sensitive();
    let mut facts =
        PropertyFlags::from_iter(newest_first.iter().map(|it| stated_facts(object, it)));
    // Providers correct their flags in new versions, and leave the old ones as they were.
    if newest_first.first().is_some_and(is_write_only) {
        facts |= PropertyFlags::NOT_RETURNED;
    }
    if newest_first.first().is_some_and(is_sensitive) {
        facts |= PropertyFlags::HOLDS_SECRET;
    }
    if newest_first.iter().all(is_write_only) {
        facts -= PUT_ONLY;
    }
    if newest_first.iter().all(is_sensitive) {
        facts -= PropertyFlags::HOLDS_SECRET;
    }
    facts
}

/// What the name and the description of one property say.
fn stated_facts(object: &str, property: &Property) -> PropertyFlags {
    let description = property
        .description
        .unwrap_or_default()
        .to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|it| description.contains(it));
    let mut facts = PropertyFlags::empty();
    if says(&NOT_RETURNED_PHRASES) {
        facts |= NOT_RETURNED;
    }
    if says(&PUT_ONLY_PHRASES) {
        facts |= PUT_ONLY;
    }
    let name = property.name.to_ascii_lowercase();
    if SECRET_ENDINGS.iter().any(|it| name.ends_with(it))
        && property.ty.is_string()
        && !property.flags.contains(PropertyFlags::READ_ONLY)
        && !says(&ADDRESS_PHRASES)
    {
        facts |= PropertyFlags::HOLDS_SECRET;
    }
    for (owner, name, known) in UNDOCUMENTED {
        if property.name == name && object.ends_with(owner) {
            facts |= known;
        }
    }
    facts
}
