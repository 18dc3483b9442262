//! Writes a module's template back with its [`Changes`].
//!
//! Reading JSON into the IR keeps the meaning of resources, but not of descriptions and other text.
//! So only a resource that is replaced goes through the IR whole. The bodies of the others, and all
//! other sections, are copied from the JSON.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::super::carry_out;
use super::super::classic::{self, Target};
use super::super::order::Order;
use super::super::stand_ins::{read_call, type_of};
use super::{Changes, INGREDIENTS, OPTIONS, received_ingredients};
use crate::arm::expression::escape_copy_key;
use crate::arm::{Expression, LanguageVersion, Object, Resource, Template, call, parse_expression};
use crate::hir::Name;
use crate::template::{entry, field_mut};

/// `json` is the template that `changes` were made for.
pub(super) fn template(json: Value, changes: Changes<'_>, has_options: bool) -> Option<Expression> {
    let Value::Object(mut root) = json else {
        return None;
    };
    let original = changes.template;
    let addresses = Addresses {
        template: original,
        symbols: classic::symbols(original),
        order: Order::of(original),
        moved: changes.own.iter().map(|it| it.0).collect(),
    };
    let mut entries = Vec::new();
    flatten_resources(member(&mut root, "resources").take(), &mut entries);
    if has_options {
        let parameters = member(&mut root, "parameters");
        if !parameters.is_object() {
            *parameters = json!({});
        }
        parameters[OPTIONS] = json!({ "type": "secureObject" });
    }
    if let Some(outputs) = field_mut(&mut root, "outputs") {
        addresses.readdress_json(outputs);
    }

    // The members of each resource as they are written, by its symbol.
    let mut bodies: FxHashMap<Name, Object> = FxHashMap::default();
    let mut nested: FxHashMap<usize, Changes<'_>> = changes.nested.into_iter().collect();
    let mut changed = original.clone();
    for (position, (resource, mut members)) in changed.resources.iter_mut().zip(entries).enumerate()
    {
        resource.symbol = addresses.symbols[position].clone();
        addresses.follow(resource, position);
        if addresses.moved.contains(&position) {
            continue;
        }
        members.retain(|key, _| key == "comments" || resource.body.get(key).is_some());
        let mut inner = None;
        if resource.module.is_some() {
            let properties = member(&mut members, "properties").as_object_mut()?;
            let json = member(properties, "template").take();
            inner = Some(match nested.remove(&position) {
                Some(changes) => {
                    if has_options {
                        pass_options(member(properties, "parameters"), &changes.ingredients)?;
                    }
                    template(json, changes, has_options)?
                }
                None => verbatim(&json),
            });
        }
        members
            .values_mut()
            .for_each(|it| addresses.readdress_json(it));
        let body = match inner {
            Some(inner) => {
                let properties = member(&mut members, "properties").as_object()?;
                let properties = replacing(properties, "template", inner);
                replacing(&members, "properties", properties.into())
            }
            None => members
                .iter()
                .map(|(key, it)| (key.as_str(), verbatim(it)))
                .collect(),
        };
        bodies.insert(resource.symbol.clone(), body);
    }

    if !changes.own.is_empty() {
        if original.language == LanguageVersion::V1 {
            *member(&mut root, "languageVersion") = "2.0".into();
            changed.language = LanguageVersion::V2;
        }
        for (_, output) in &mut changed.outputs.0 {
            addresses.readdress(output);
        }
        let mut requests = Vec::new();
        for (position, mut prepared) in changes.own {
            let resource = &mut changed.resources[position];
            let loop_name = resource.loop_name.take();
            let mut adapt = |part: &mut Expression| {
                addresses.readdress(part);
                prepare_for_probe(part, loop_name.as_deref());
            };
            let members = resource.identity.0.iter_mut().chain(&mut resource.body.0);
            members.for_each(|(_, value)| adapt(value));
            let others = [&mut resource.condition, &mut prepared.masked_body];
            others.into_iter().flatten().for_each(&mut adapt);
            resource.depends_on.iter_mut().for_each(&mut adapt);
            adapt(&mut prepared.request.id);
            requests.push(prepared);
        }
        carry_out(&mut changed, requests);
    }
    for resource in &mut changed.resources {
        if let Some(body) = bodies.remove(&resource.symbol) {
            resource.body = body;
        }
    }
    let resources = Template {
        language: changed.language,
        resources: changed.resources,
        ..Template::default()
    };
    let resources = resources
        .into_expression()
        .into_object()
        .remove("resources")?;
    Some(replacing(&root, "resources", resources).into())
}

/// Keeps a template's addresses right once some of its resources have moved into probes.
struct Addresses<'a> {
    template: &'a Template,
    symbols: Vec<Name>,
    order: Order<'a>,
    moved: Vec<usize>,
}

impl Addresses<'_> {
    /// Makes `resource`, which is at `position`, depend on symbols and read what is still there.
    fn follow(&self, resource: &mut Resource, position: usize) {
        if self.moved.is_empty() {
            return;
        }
        for entry in std::mem::take(&mut resource.depends_on) {
            match (
                classic::target(self.template, &entry, Some(position)),
                self.order.meant(position, &entry),
            ) {
                (Target::Symbol(_), _) | (_, None) => resource.depends_on.push(entry),
                (_, Some(targets)) => {
                    let symbols = targets
                        .iter()
                        .map(|&it| Expression::from(&self.symbols[it]));
                    resource.depends_on.extend(symbols);
                }
            }
        }
        for (_, value) in &mut resource.body.0 {
            self.readdress(value);
        }
    }

    /// A read by name gets the symbol. A read by id of a resource that has moved gets an API
    /// version, since the response to its PUT is no longer in this template.
    fn readdress(&self, value: &mut Expression) {
        if self.moved.is_empty() {
            return;
        }
        value.rewrite(&mut |part| {
            let Some((_, address)) = read_call(part) else {
                return;
            };
            let target = classic::target(self.template, address, None);
            let Expression::Call(_, args) = part else {
                return;
            };
            match target {
                Target::Named(targets) => args[0] = (&self.symbols[targets[0]]).into(),
                Target::Id(type_name, targets) if args.len() == 1 => {
                    let is_candidate =
                        |it: &&usize| targets.as_ref().is_none_or(|all| all.contains(it));
                    let candidates = self.moved.iter().filter(is_candidate);
                    let mut moved = candidates.map(|&it| &self.template.resources[it]);
                    let resource = moved.find(|it| type_of(it) == type_name);
                    args.extend(resource.and_then(|it| it.identity.get("apiVersion").cloned()));
                }
                _ => {}
            }
        });
    }

    fn readdress_json(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|it| self.readdress_json(it)),
            Value::Object(members) => members.values_mut().for_each(|it| self.readdress_json(it)),
            Value::String(text) if !self.moved.is_empty() => {
                let Some(before) = expression_in(text) else {
                    return;
                };
                let mut after = before.clone();
                self.readdress(&mut after);
                if after != before {
                    *text = format!("[{after}]");
                }
            }
            _ => {}
        }
    }
}

fn expression_in(text: &str) -> Option<Expression> {
    parse_expression(text.strip_prefix('[')?.strip_suffix(']')?).ok()
}

/// The generated resources have loops with other names, and `createObject` is written back as JSON,
/// where the key `copy` would mean a loop.
fn prepare_for_probe(value: &mut Expression, loop_name: Option<&str>) {
    let is_own_loop = |it: &Expression| {
        let names = it.as_str().zip(loop_name);
        names.is_some_and(|(name, own)| name.eq_ignore_ascii_case(own))
    };
    match value {
        Expression::Call(function, args)
            if function.eq_ignore_ascii_case("copyIndex")
                && args.first().is_some_and(is_own_loop) =>
        {
            args.remove(0);
        }
        Expression::Object(members) => {
            for (key, member) in &mut members.0 {
                // The loop of a property hides that of the resource if it has the same name.
                let is_hidden = matches!(member, Expression::Loop(_)) && is_own_loop(key);
                prepare_for_probe(member, loop_name.filter(|_| !is_hidden));
                prepare_for_probe(key, loop_name);
                *key = escape_copy_key(std::mem::take(key));
            }
            return;
        }
        _ => {}
    }
    value.for_each_child_mut(&mut |child| prepare_for_probe(child, loop_name));
}

/// Adds the options to the `parameters` of a nested deployment, with any new `ingredients`.
fn pass_options(arguments: &mut Value, ingredients: &[Expression]) -> Option<()> {
    let mut options = format!("parameters('{OPTIONS}')");
    if !ingredients.is_empty() {
        let all = [received_ingredients()].into_iter();
        let all = call("createArray", all.chain(ingredients.iter().cloned()));
        options = format!("union({options}, createObject('{INGREDIENTS}', {all}))");
    }
    match arguments {
        Value::String(text) => {
            let given = expression_in(text)?;
            let added = format!("createObject('{OPTIONS}', createObject('value', {options}))");
            *text = format!("[union({given}, {added})]");
        }
        Value::Null | Value::Object(_) => {
            arguments[OPTIONS] = json!({ "value": format!("[{options}]") })
        }
        _ => return None,
    }
    Some(())
}

/// Lists resources in the order of `read_template`: each before those that are written inside it.
fn flatten_resources(resources: Value, all: &mut Vec<Map<String, Value>>) {
    let entries = match resources {
        Value::Array(items) => items,
        Value::Object(members) => members.into_values().collect(),
        _ => return,
    };
    for entry in entries {
        if let Value::Object(mut members) = entry {
            let children = field_mut(&mut members, "resources").map(Value::take);
            all.push(members);
            flatten_resources(children.unwrap_or_default(), all);
        }
    }
}

/// The member `name` in any letter case, added as null if it is missing.
fn member<'a>(members: &'a mut Map<String, Value>, name: &str) -> &'a mut Value {
    let key = entry(members, name).map_or(name, |(key, _)| key).to_owned();
    members.entry(key).or_insert(Value::Null)
}

/// `members` as they are, but for the one called `name`.
fn replacing(members: &Map<String, Value>, name: &str, replacement: Expression) -> Object {
    let mut replacement = Some(replacement);
    let written = members.iter().map(|(key, value)| {
        let replaced = replacement.take_if(|_| key.eq_ignore_ascii_case(name));
        (key.as_str(), replaced.unwrap_or_else(|| verbatim(value)))
    });
    written.collect()
}

fn verbatim(value: &Value) -> Expression {
    Expression::Json(Arc::new(format!("{value:#}").into()))
}
