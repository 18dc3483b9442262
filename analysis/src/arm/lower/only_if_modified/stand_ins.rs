//! Keeps only those stand-ins of `@onlyIfModified` that a read needs in order to wait for the
//! probe.
//!
//! A `reference` waits for an `existing` resource that has its symbol or its id. A read of a
//! *child* waits for it only if something else reads that `existing` resource, which is the job of
//! the `ready` deployment. The search is made in the finished template, so it misses no way of
//! writing a read: one whose target is unknown might be of anything.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::twins::rename_while_inactive;
use super::Symbols;
use crate::arm::{Expression, Object, Resource, Template, is_read_function};
use crate::hir::Name;

const RESOURCE_GROUP_TYPE: &str = "microsoft.resources/resourcegroups";

/// Makes `resource` wait for the probe of each replaced resource that it depends on.
pub(super) fn wait_for_probes(resource: &mut Resource, generated: &FxHashMap<Name, Symbols>) {
    for entry in std::mem::take(&mut resource.depends_on) {
        let probe = symbol_in(&entry).and_then(|symbol| {
            let mut same_item = entry.clone();
            let text = match &mut same_item {
                Expression::Call(_, args) => &mut args[0],
                text => text,
            };
            let index = &text.as_str()?[symbol.len()..];
            *text = Expression::String(format!("{}{index}", generated.get(symbol)?.probe).into());
            Some(same_item)
        });
        resource.depends_on.push(entry);
        resource.depends_on.extend(probe);
    }
}

pub(super) fn drop_unread(template: &mut Template, stand_ins: &FxHashMap<Name, Symbols>) {
    let mut unwanted: FxHashSet<Name> = stand_ins.values().map(|it| it.ready.clone()).collect();
    let symbols: FxHashSet<Name> = template
        .resources
        .iter()
        .map(|it| it.symbol.clone())
        .collect();
    let mut reads = Reads {
        known_symbols: &symbols,
        variables: &template.variables,
        symbols: FxHashSet::default(),
        types: FxHashSet::default(),
        listed_types: FxHashSet::default(),
        roots: FxHashSet::default(),
        has_unknown_target: false,
    };

    let mut read_symbols = reads.search(&template.outputs);
    for resource in &mut template.resources {
        if unwanted.contains(&resource.symbol) {
            continue;
        }
        let own = reads.search(&resource.body);
        // To depend on a stand-in is to fetch it. A dependant that reads nothing waits for the
        // probe alone.
        resource.depends_on.retain(|entry| match symbol_in(entry) {
            Some(symbol) if stand_ins.contains_key(symbol) => own.contains(symbol),
            _ => true,
        });
        read_symbols.extend(own);
    }

    for resource in &template.resources {
        let Some(generated) = stand_ins.get(&resource.symbol) else {
            continue;
        };
        let type_name = type_of(resource);
        if reads.needs_ready(resource) {
            unwanted.remove(&generated.ready);
        } else if !read_symbols.contains(&resource.symbol) && !reads.types.contains(&type_name) {
            unwanted.insert(resource.symbol.clone());
        }
    }
    template
        .resources
        .retain(|it| !unwanted.contains(&it.symbol));
    rename_inactive_namesakes(template, stand_ins);
}

/// Resource Manager drops a stand-in whose reads are all behind a false guard, and then rejects a
/// resource with the same id whose condition is false, as if it were one of two.
fn rename_inactive_namesakes(template: &mut Template, stand_ins: &FxHashMap<Name, Symbols>) {
    let kept = template
        .resources
        .iter()
        .filter(|it| stand_ins.contains_key(&it.symbol));
    let types: FxHashSet<String> = kept
        .filter(|it| it.condition.is_some())
        .map(type_of)
        .collect();
    for resource in &mut template.resources {
        if types.contains(&type_of(resource)) {
            rename_while_inactive(resource);
        }
    }
}

/// The targets of a template's reads. Types are in lower case.
struct Reads<'a> {
    known_symbols: &'a FxHashSet<Name>,
    variables: &'a Object,
    /// Of the search that is running.
    symbols: FxHashSet<Name>,
    /// Of the resources that are read by id.
    types: FxHashSet<String>,
    /// Those of `types` that a `list*` function reads.
    listed_types: FxHashSet<String>,
    /// The top-level types with which ids start whose rest is computed.
    roots: FxHashSet<String>,
    has_unknown_target: bool,
}

impl Reads<'_> {
    /// Notes the reads by id in `members`, and gives the symbols that are read there.
    fn search(&mut self, members: &Object) -> FxHashSet<Name> {
        for (key, value) in &members.0 {
            self.visit(key);
            self.visit(value);
        }
        std::mem::take(&mut self.symbols)
    }

    fn visit(&mut self, part: &Expression) {
        if let Some((function, target)) = read_call(part) {
            self.note(function, target);
        } else if let Expression::Call(function, args) = part
            && function == "resourceInfo"
        {
            self.symbols
                .extend(args.iter().filter_map(symbol_in).map(Name::from));
        }
        match part {
            // The reads of a nested template are its own.
            Expression::Object(members) if members.get("expressionEvaluationOptions").is_some() => {
                let own = members
                    .0
                    .iter()
                    .filter(|(key, _)| key.as_str() != Some("template"));
                own.for_each(|(_, value)| self.visit(value));
            }
            _ => part.for_each_child(&mut |child| self.visit(child)),
        }
    }

    fn note(&mut self, function: &str, target: &Expression) {
        let variables = self.variables;
        let target = match target.as_lookup() {
            Some(("variables", name)) => variables.get(name).unwrap_or(target),
            _ => target,
        };
        if let Some(symbol) = symbol_in(target).filter(|&it| self.known_symbols.contains(it)) {
            self.symbols.insert(symbol.into());
        } else if let Some(type_name) = type_in(target) {
            if function != "reference" {
                self.listed_types.insert(type_name.clone());
            }
            self.types.insert(type_name);
        } else if let Some(root) = root_type(target) {
            self.roots.insert(root);
        } else {
            self.has_unknown_target = true;
        }
    }

    /// Whether a read might be of `resource`, or of something in it, without being a GET of its
    /// own id.
    fn needs_ready(&self, resource: &Resource) -> bool {
        let type_name = &type_of(resource);
        let may_be_below = |root: &String| {
            let may_be_attached = resource.identity.get("scope").is_some();
            may_be_attached || type_name == RESOURCE_GROUP_TYPE || type_name.starts_with(root)
        };
        let is_inside = |read: &String| {
            let rest = read.strip_prefix(type_name);
            type_name == RESOURCE_GROUP_TYPE || rest.is_some_and(|it| it.starts_with('/'))
        };
        self.has_unknown_target
            || self.listed_types.contains(type_name)
            || self.types.iter().any(is_inside)
            || self.roots.iter().any(may_be_below)
    }
}

/// The function and the target, if `part` is a call that reads a resource.
pub(super) fn read_call(part: &Expression) -> Option<(&str, &Expression)> {
    let Expression::Call(function, args) = part else {
        return None;
    };
    Some((function.as_str(), args.first()?)).filter(|_| is_read_function(function))
}

/// The `r` of `'r'`, `'r[0]'` or `format('r[{0}]', index)`.
pub(super) fn symbol_in(address: &Expression) -> Option<&str> {
    let text = match address {
        Expression::Call(function, args) if function == "format" => args.first()?.as_str()?,
        _ => address.as_str()?,
    };
    text.split('[').next()
}

/// The type that a call of `resourceId` or its kin names.
pub(super) fn type_in(id: &Expression) -> Option<String> {
    let Expression::Call(function, args) = id else {
        return None;
    };
    if !function.to_ascii_lowercase().ends_with("resourceid") || function.contains('.') {
        return None;
    }
    // Subscriptions, groups and names have no slash, and the id of a scope starts with one.
    let is_type = |text: &&str| text.contains('/') && !text.starts_with('/');
    let type_name = args.iter().filter_map(Expression::as_str).rfind(is_type)?;
    Some(type_name.trim_end_matches('/').to_ascii_lowercase())
}

/// The type in `format('Namespace/type/{0}', name)`, in lower case.
fn root_type(id: &Expression) -> Option<String> {
    let pattern = match id {
        Expression::Call(function, args) if function == "format" => args.first()?.as_str()?,
        _ => return None,
    };
    let mut segments = pattern.split('{').next()?.split('/');
    let (namespace, name, _) = (segments.next()?, segments.next()?, segments.next()?);
    let type_name = format!("{namespace}/{name}").to_ascii_lowercase();
    (namespace.contains('.') && type_name != RESOURCE_GROUP_TYPE).then_some(type_name)
}

pub(super) fn type_of(resource: &Resource) -> String {
    let type_name = resource.identity.get("type").and_then(Expression::as_str);
    type_name.unwrap_or_default().to_ascii_lowercase()
}
