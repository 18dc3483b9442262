//! Finds the resources that the entries of `dependsOn` and the reads of a finished template name.
//!
//! `@onlyIfModified` needs `languageVersion` 2.0, and moves a resource into a nested deployment. A
//! classic template names resources by id, by name or by the name of their loop, so each of those
//! must first be turned into a symbol.

use rustc_hash::FxHashSet;

use super::stand_ins::{symbol_in, type_in, type_of};
use crate::arm::{Expression, LanguageVersion, Object, Resource, Template};
use crate::hir::Name;

/// How many variables an address is followed through.
const MAX_STEPS: usize = 16;

/// The symbol of each resource, in order. Those of a classic template are made up.
pub(super) fn symbols(template: &Template) -> Vec<Name> {
    let mut taken = FxHashSet::default();
    let mut all = Vec::new();
    for (position, resource) in template.resources.iter().enumerate() {
        let mut symbol = resource.symbol.clone();
        if symbol.is_empty() {
            let type_name = type_of(resource);
            let last = type_name.rsplit('/').next().unwrap_or_default();
            let last = last.replace(|it: char| !it.is_ascii_alphanumeric(), "");
            symbol = format!("{last}::{position}").into();
        }
        while !taken.insert(symbol.clone()) {
            symbol = format!("{symbol}_").into();
        }
        all.push(symbol);
    }
    all
}

/// What an address means.
pub(super) enum Target {
    /// It is a symbol already.
    Symbol(usize),
    /// These resources, found by their names alone.
    Named(Vec<usize>),
    /// An id of this type. It is that of these resources, or it is not known which.
    Id(String, Option<Vec<usize>>),
    Unknown,
}

/// `user` is the position of the resource that holds the address, which it never means.
pub(super) fn target(template: &Template, address: &Expression, user: Option<usize>) -> Target {
    let address = followed(template, address);
    let matching = |test: &dyn Fn(&Resource) -> bool| -> Vec<usize> {
        let resources = template.resources.iter().enumerate();
        let found = resources.filter(|&(position, it)| Some(position) != user && test(it));
        found.map(|(position, _)| position).collect()
    };
    if template.language != LanguageVersion::V1
        && let Some(symbol) = symbol_in(address)
        && let Some(position) = template.resources.iter().position(|it| it.symbol == symbol)
    {
        return Target::Symbol(position);
    }
    let name_of = |resource: &Resource| {
        let name = resource.identity.get("name");
        name.map(|it| followed(template, it).clone())
    };
    let named = matching(&|it| {
        let is_loop_name = it.copy_loop.is_some() && address.as_str() == Some(it.loop_name());
        is_loop_name || name_of(it).as_ref() == Some(address)
    });
    if !named.is_empty() {
        return Target::Named(named);
    }
    let Some(type_name) = type_in(address).or_else(|| top_level_type(address)) else {
        return Target::Unknown;
    };
    let mut found = matching(&|it| type_of(it) == type_name);
    if found.len() > 1 {
        found = matching(&|it| {
            type_of(it) == type_name
                && it
                    .identity
                    .get("name")
                    .is_some_and(|it| ends_in(address, it))
        });
    }
    Target::Id(type_name, Some(found).filter(|it| !it.is_empty()))
}

/// Calls `visit` for each expression in `members`, at any depth.
pub(super) fn for_each_part(members: &Object, visit: &mut dyn FnMut(&Expression)) {
    members.0.iter().for_each(|(_, value)| value.walk(visit));
}

/// `value`, or that of the variable that it names.
pub(super) fn followed<'a>(template: &'a Template, mut value: &'a Expression) -> &'a Expression {
    for _ in 0..MAX_STEPS {
        match value.as_lookup() {
            Some(("variables", name)) if let Some(next) = template.variables.field(name) => {
                value = next
            }
            _ => break,
        }
    }
    value
}

/// The type in `concat('Namespace/type/', name)` or `'Namespace/type/name'`, as people write ids.
fn top_level_type(address: &Expression) -> Option<String> {
    let start = match address {
        Expression::Call(function, args) if function == "concat" && args.len() == 2 => &args[0],
        _ => address,
    };
    let (type_name, _) = start.as_str()?.rsplit_once('/')?;
    let (namespace, rest) = type_name.split_once('/')?;
    (namespace.contains('.') && !rest.contains('/')).then(|| type_name.to_ascii_lowercase())
}

/// Whether the last arguments of the call `id` are the segments of `name`.
fn ends_in(id: &Expression, name: &Expression) -> bool {
    let Expression::Call(_, args) = id else {
        return false;
    };
    let segments: Vec<Expression> = match name {
        Expression::String(text) => text.split('/').map(Expression::from).collect(),
        Expression::Call(function, parts)
            if function == "format" && parts.first().is_some_and(is_joining_pattern) =>
        {
            parts[1..].to_vec()
        }
        _ => vec![name.clone()],
    };
    let is_split_name = |it: &Expression| {
        matches!(it, Expression::Access(parts)
            if matches!(&parts.0, Expression::Call(function, split) if function == "split" && split.first() == Some(name)))
    };
    args.ends_with(&segments) || args.last().is_some_and(is_split_name)
}

/// `{0}/{1}`, with any number of segments but one.
fn is_joining_pattern(pattern: &Expression) -> bool {
    pattern.as_str().is_some_and(|text| {
        let mut segments = text.split('/').enumerate();
        text.contains('/') && segments.all(|(position, it)| it == format!("{{{position}}}"))
    })
}
