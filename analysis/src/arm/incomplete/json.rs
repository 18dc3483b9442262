//! The needs of an ARM template that is used as a module, and the origins of its outputs.

use indexmap::IndexSet;

use super::needs::{MAX_LEVELS, MAX_PATHS, any_members};
use super::origins::Origin;
use crate::arm::eval::Schema;
use crate::arm::value_sources::{Source, Tracer, access, key_part, lookup, member};
use crate::arm::{Expression, Object, Resource, Template, source_template};
use crate::db::Db;
use crate::files::File;
use crate::resolve::Part;

/// How many templates may lie inside one another.
const MAX_NESTING: u8 = 16;

/// The members of its parameters that the template reads. Each path starts with the name of a parameter.
pub(super) fn needs(db: &dyn Db, file: File) -> Vec<Vec<Part>> {
    match source_template(db, file) {
        Ok(template) => needs_of(template, MAX_NESTING).into_iter().collect(),
        Err(_) => Vec::new(),
    }
}

/// What the part at `path` of the output `name` may be.
pub(super) fn origins(db: &dyn Db, file: File, name: &Part, path: &[Part]) -> IndexSet<Origin> {
    match source_template(db, file) {
        Ok(template) => origins_in(template, name, path, MAX_NESTING),
        Err(_) => IndexSet::new(),
    }
}

/// Whether any output may hold a resource as a value.
#[salsa::tracked(returns(copy))]
pub(super) fn outputs_resource(db: &dyn Db, file: File) -> bool {
    (0..MAX_LEVELS).any(|levels| {
        origins(db, file, &Part::Any, &vec![Part::Any; levels]).contains(&Origin::Output)
    })
}

fn needs_of(template: &Template, depth: u8) -> IndexSet<Vec<Part>> {
    let mut tracer = Tracer::new(template);
    let mut wanted: Vec<Source<'_>> = Vec::new();
    let mut sections = vec![&template.variables, &template.outputs, &template.parameters];
    let mut roots = Vec::new();
    for resource in &template.resources {
        sections.extend([&resource.identity, &resource.body]);
        roots.extend(&resource.condition);
        wanted.extend(needs_of_deployment(resource, depth).unwrap_or_default());
    }
    roots.extend(sections.iter().flat_map(|it| &it.0).map(|it| &it.1));
    for root in roots {
        for expression in tracer.descendants(root) {
            wanted.extend(own_needs(expression));
        }
    }

    let mut paths = IndexSet::new();
    for (name, schema) in template.parameters.named() {
        if let Some(member) = required_name(template, schema) {
            paths.insert([&[Part::Property(name.into())], &member[..]].concat());
        }
    }
    for (value, path) in wanted {
        for (source, inside) in tracer.sources(value, &path) {
            if let Some(name) = lookup(source, "parameters")
                && paths.len() < MAX_PATHS
            {
                paths.insert([vec![Part::Property(name.into())], inside].concat());
            }
        }
    }
    paths
}

/// The members that `expression` takes from its operands.
fn own_needs(expression: &Expression) -> Vec<Source<'_>> {
    if let Some((base, keys)) = access(expression) {
        let path: Vec<Part> = keys.iter().map(key_part).collect();
        let read = |length: usize| (base, path[..length].to_vec());
        return (1..=path.len()).map(read).collect();
    }
    let Expression::Call(function, args) = expression else {
        return Vec::new();
    };
    match (&*function.to_ascii_lowercase(), &args[..]) {
        ("contains", [holder, key]) => vec![(holder, vec![key_part(key)])],
        ("items" | "objectkeys" | "mapvalues", [holder, ..]) => vec![(holder, vec![Part::Any])],
        // One of the template's own functions.
        (name, args) if name.contains('.') => {
            let each = |arg| any_members().map(move |path| (arg, path));
            args.iter().flat_map(each).collect()
        }
        _ => Vec::new(),
    }
}

/// What a nested deployment needs of its arguments.
fn needs_of_deployment(resource: &Resource, depth: u8) -> Option<Vec<Source<'_>>> {
    let arguments = resource.arguments().filter(|_| resource.is_deployment())?;
    let paths: Vec<Vec<Part>> = match resource.nested_template() {
        Some(nested) => needs_of(nested, depth.checked_sub(1)?)
            .into_iter()
            .collect(),
        None => any_members()
            .map(|path| [vec![Part::Any], path].concat())
            .collect(),
    };
    let in_arguments = |path| (arguments, below_value(path));
    Some(paths.into_iter().map(in_arguments).collect())
}

/// The path to a `name` or `type` that `schema` requires of an object, or of each item of an array.
fn required_name(template: &Template, schema: &Expression) -> Option<Vec<Part>> {
    let schema = Schema::new(template, schema);
    let (object, mut path) = match schema.inherited("items") {
        Some(item) => (schema.part(item), vec![Part::Any]),
        None => (schema, Vec::new()),
    };
    let properties = object.properties()?;
    let is_required = |name: &&str| {
        let property = properties.field(name);
        property.is_some_and(|it| member(it, "nullable") != Some(&Expression::Bool(true)))
    };
    let name = ["name", "type"].into_iter().find(is_required)?;
    path.push(Part::Property(name.into()));
    Some(path)
}

fn origins_in(template: &Template, name: &Part, path: &[Part], depth: u8) -> IndexSet<Origin> {
    let mut tracer = Tracer::new(template);
    let mut pending: IndexSet<Source<'_>> = outputs_named(&template.outputs, name, path).collect();
    let mut found = IndexSet::new();
    for position in 0..MAX_PATHS {
        let Some((value, path)) = pending.get_index(position).cloned() else {
            break;
        };
        for (source, path) in tracer.sources(value, &path) {
            if let Some(name) = lookup(source, "parameters") {
                let name = Part::Property(name.into());
                found.insert(Origin::Parameter([vec![name], path].concat()));
                continue;
            }
            let Expression::Call(function, args) = source else {
                continue;
            };
            match (&*function.to_ascii_lowercase(), &args[..], &path[..]) {
                ("reference", [_, _, _], []) | ("references", [_, _], [_]) => {
                    found.insert(Origin::Output);
                }
                // The path is `outputs`, a name, `value`.
                ("reference", [address, ..], [_, name, _, inside @ ..]) if depth > 0 => {
                    for resource in &template.resources {
                        let Some(nested) = resource
                            .nested_template()
                            .filter(|_| may_address(template, address, resource))
                        else {
                            continue;
                        };
                        for origin in origins_in(nested, name, inside, depth - 1) {
                            match (origin, resource.arguments()) {
                                (Origin::Parameter(path), arguments) => {
                                    pending.extend(arguments.map(|it| (it, below_value(path))));
                                }
                                (other, _) => _ = found.insert(other),
                            }
                        }
                    }
                }
                _ => {}
            }
        }
    }
    found
}

fn outputs_named<'t>(
    outputs: &'t Object,
    name: &Part,
    path: &[Part],
) -> impl Iterator<Item = Source<'t>> {
    let named = outputs.named();
    named
        .filter(|(key, _)| name.overlaps(&Part::Property((*key).into())))
        .filter_map(|(_, output)| match member(output, "value") {
            Some(value) => Some((value, path.to_vec())),
            None => {
                let input = member(member(output, "copy")?, "input")?;
                Some((input, path.get(1..)?.to_vec()))
            }
        })
}

/// False only where `address` is the symbol of another resource.
fn may_address(template: &Template, address: &Expression, resource: &Resource) -> bool {
    let is_named = |it: &Resource| address.as_str() == Some(it.symbol.as_str());
    is_named(resource) || !template.resources.iter().any(is_named)
}

/// From a path that starts with a parameter's name to the same place among a deployment's arguments.
fn below_value(mut path: Vec<Part>) -> Vec<Part> {
    path.insert(1, Part::Property("value".into()));
    path
}
