//! Names for what a template leaves unnamed, or names in a way that Bicep cannot spell.

use rustc_hash::FxHashSet;
use tricep_analysis::arm::{DEPLOYMENT_TYPE, Expression};
use tricep_analysis::builtins::{decorator, function};
use tricep_analysis::edit::singular;
use tricep_syntax::is_identifier;

use crate::identity::{Depth, Piece};
use crate::read::values::{INDEX, name_in};
use crate::read::{Resource, Template};

/// What no symbol can be called.
const RESERVED: [&str; 4] = ["az", "sys", "this", "copy"];
/// Allowed as names, but they would hide a type or read as the start of something else.
const KEYWORDS: [&str; 19] = [
    "extension",
    "func",
    "import",
    "any",
    "array",
    "bool",
    "existing",
    "for",
    "if",
    "in",
    "int",
    "module",
    "object",
    "output",
    "param",
    "resource",
    "string",
    "type",
    "var",
];
/// Words of a resource type that say nothing without the provider's name before them.
const VAGUE_WORDS: [&str; 9] = [
    "account",
    "cluster",
    "component",
    "namespace",
    "profile",
    "server",
    "service",
    "vault",
    "zone",
];
/// What people call a type, where its own name is something else.
const USUAL_NAMES: [(&str, &str); 10] = [
    (
        "Microsoft.Compute/virtualMachines/extensions",
        "vmExtension",
    ),
    ("Microsoft.Insights/components", "appInsights"),
    ("Microsoft.KeyVault/vaults", "keyVault"),
    ("Microsoft.Logic/workflows", "logicApp"),
    (
        "Microsoft.ManagedIdentity/userAssignedIdentities",
        "identity",
    ),
    ("Microsoft.Management/managementGroups", "group"),
    ("Microsoft.Network/publicIPAddresses", "publicIp"),
    ("Microsoft.Resources/resourceGroups", "group"),
    ("Microsoft.Web/serverfarms", "appServicePlan"),
    ("Microsoft.Web/sites", "webApp"),
];
const MAX_LENGTH: usize = 48;

/// The names that are taken in one scope. Bicep refuses two that differ only in case.
#[derive(Clone, Default)]
pub(crate) struct Names {
    in_lower_case: FxHashSet<String>,
    exact: FxHashSet<String>,
}

impl Names {
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.exact.contains(name)
    }

    pub(crate) fn is_free(&self, name: &str) -> bool {
        is_identifier(name)
            && !RESERVED.contains(&name)
            && !self.in_lower_case.contains(&name.to_lowercase())
    }

    pub(crate) fn insert(&mut self, name: &str) {
        self.in_lower_case.insert(name.to_lowercase());
        self.exact.insert(name.to_owned());
    }

    /// Takes `wanted` if it can. Otherwise it tries it in camel case, then with `suffix`, and then with numbers.
    pub(crate) fn claim(&mut self, wanted: &str, suffix: &str) -> String {
        let stem = identifier(wanted);
        let plain = [stem.clone(), format!("{stem}{suffix}")];
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let name = plain
            .into_iter()
            .chain(numbered)
            .find(|it| self.is_free(it));
        let name = name.unwrap_or_default();
        self.insert(&name);
        name
    }

    /// Like `claim`, for a name that nobody knows yet, and that had better hide nothing built in.
    pub(crate) fn invent(&mut self, wanted: &str, suffix: &str) -> String {
        let wanted = identifier(wanted);
        if !is_built_in(&wanted) {
            return self.claim(&wanted, suffix);
        }
        self.claim(&format!("{wanted}{suffix}"), "")
    }
}

pub(crate) fn is_built_in(name: &str) -> bool {
    function(name).is_some_and(|it| it.name == name)
        || decorator(name).is_some()
        || KEYWORDS.contains(&name)
}

/// `text` itself if Bicep can spell it.
pub(crate) fn identifier(text: &str) -> String {
    if is_identifier(text) {
        return text.to_owned();
    }
    let name = camel_case(text);
    match name.as_str() {
        "" => "value".to_owned(),
        "true" | "false" | "null" => name + "Value",
        _ if is_identifier(&name) => name,
        _ => format!("_{name}"),
    }
}

pub(crate) fn camel_case(text: &str) -> String {
    let mut name = String::new();
    for word in text
        .split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty())
    {
        if !name.is_empty() {
            name += &capitalised(word);
            continue;
        }
        // In `VMName`, the last capital starts the next word.
        let capitals = word.bytes().take_while(u8::is_ascii_uppercase).count();
        let starts_word = capitals > 1 && word[capitals..].starts_with(char::is_lowercase);
        let (start, rest) =
            word.split_at(capitals - usize::from(starts_word && &word[capitals..] != "s"));
        name = start.to_ascii_lowercase() + rest;
    }
    name
}

pub(crate) fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters
        .next()
        .map(|it| it.to_ascii_uppercase())
        .into_iter()
        .chain(letters)
        .collect()
}

fn plural(word: &str) -> String {
    match word.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if word.ends_with("ss") || word.ends_with('x') => format!("{word}es"),
        _ if word.ends_with('s') => word.to_owned(),
        _ => format!("{word}s"),
    }
}

/// What to call a parameter or a loop's item that has this value.
pub(crate) fn hint(value: &Expression) -> String {
    match value {
        Expression::Call(name, args) => match (name.as_str(), args.as_slice()) {
            ("parameters" | "variables", [Expression::String(name)]) => name.to_string(),
            ("length", [counted]) => hint(counted) + "Count",
            (INDEX, _) => "index".to_owned(),
            (_, []) => name.to_string(),
            (_, [.., last]) if name.ends_with("esourceId") => format!("{}Id", stem(&hint(last))),
            _ => {
                let mut inner = args.iter().filter(|it| it.as_str().is_none());
                inner.next().map_or("value".to_owned(), hint)
            }
        },
        Expression::Access(parts) => match (&parts.0, parts.1.as_str()) {
            (Expression::Call(owner, args), Some(key))
                if args.is_empty() && !key.starts_with(owner.as_str()) =>
            {
                format!("{owner}{}", capitalised(key))
            }
            (_, Some(key)) if key != "value" => key.to_owned(),
            _ => hint(&parts.0),
        },
        _ => camel_case(value.as_str().unwrap_or("value")),
    }
}

/// `vnet` for `vnetName`, and `vnet2` for `vnetName2`.
fn stem(name: &str) -> String {
    let (word, number) = name.split_at(name.trim_end_matches(|it: char| it.is_ascii_digit()).len());
    let endings = [
        "_name",
        "NamePrefix",
        "Names",
        "Name",
        "name",
        "NAME",
        "Prefix",
    ];
    let stem = endings.iter().find_map(|it| word.strip_suffix(it));
    format!("{}{number}", stem.unwrap_or(word))
}

/// What one resource of this type is called: `storageAccount`, `sqlServer`.
pub(crate) fn type_word(type_name: &str) -> String {
    if let Some((_, usual)) = USUAL_NAMES
        .iter()
        .find(|it| it.0.eq_ignore_ascii_case(type_name))
    {
        return (*usual).to_owned();
    }
    let word = singular(&camel_case(
        type_name.rsplit('/').next().unwrap_or_default(),
    ));
    if !VAGUE_WORDS.contains(&word.as_str()) {
        return word;
    }
    let namespace = type_name.split('/').next().unwrap_or_default();
    camel_case(namespace.rsplit('.').next().unwrap_or_default()) + &capitalised(&word)
}

/// The words of a resource's own name: those of its variables and of its literal text.
fn name_words(resource: &Resource<'_>, template: &Template<'_>) -> (String, bool) {
    let own = template.name_segments(resource).and_then(|mut it| it.pop());
    let own = own.unwrap_or_else(|| resource.name.clone());
    let (mut words, mut has_symbol) = (Vec::new(), false);
    let pieces = match name_in(&own, "variables") {
        Some(_) => vec![Piece::Hole(own)],
        None => template.text(&own, Depth::Segments).0,
    };
    for piece in pieces {
        match piece {
            Piece::Literal(text) => words.push(text),
            Piece::Hole(value) => {
                let word = hint(&value);
                // A portal export calls its parameters like `virtualNetworks_hub_name`.
                let is_plain = !word.contains('_') && stem(&word) != "resource";
                has_symbol |= stem(&word) != word && is_plain;
                if !["index", "value", "resourceGroupId", "deploymentName"].contains(&word.as_str())
                {
                    words.push(stem(&word));
                }
            }
        }
    }
    let name = camel_case(&words.join(" "));
    let word_count = words
        .iter()
        .filter(|it| it.contains(char::is_alphanumeric))
        .count();
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    let is_readable = is_identifier(&name) && name.len() <= MAX_LENGTH && digits < 6;
    (
        if is_readable { name } else { String::new() },
        has_symbol && word_count == 1,
    )
}

/// The name that a resource should have, and what to add to it if that is taken.
pub(crate) fn resource_name(resource: &Resource<'_>, template: &Template<'_>) -> (String, String) {
    let is_deployment = resource.has_type(DEPLOYMENT_TYPE);
    let word = type_word(&resource.type_name);
    let suffix = if is_deployment {
        "Deployment"
    } else {
        "Resource"
    };
    if let Some(symbol) = resource.symbol {
        return (identifier(symbol), suffix.to_owned());
    }
    let others = template
        .resources
        .iter()
        .filter(|it| type_word_is(it, resource));
    let is_alone = others.count() <= 1 && !is_deployment;
    let (own, is_from_symbol) = name_words(resource, template);
    let says_type = own.to_lowercase().contains(&word.to_lowercase());
    let name = match () {
        _ if own.is_empty() || is_alone && !is_from_symbol => word,
        _ if is_from_symbol || says_type || is_deployment => own,
        _ => own + &capitalised(&word),
    };
    match resource.repeat {
        Some(_) if !is_deployment => (plural(&name), format!("{suffix}s")),
        _ => (name, suffix.to_owned()),
    }
}

fn type_word_is(left: &Resource<'_>, right: &Resource<'_>) -> bool {
    let [left, right] = [left, right].map(|it| it.type_name.rsplit('/').next().unwrap_or_default());
    left.eq_ignore_ascii_case(right)
}
