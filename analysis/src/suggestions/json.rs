//! Finds the parameters of an ARM template that go to a place which takes a kind of value.
//!
//! It mirrors `bicep`, on a template's expressions. Nobody types in these, so only the parameters matter.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    MAX_PARAMETER_USES, ParameterUse, ValueKind, is_id_function, is_role_type, keeps_spelling,
    linkable, precedes_role_guid, sites_of, split_at_holder,
};
use crate::arm::{Expression, Module, Object, Resource, Template, source_template};
use crate::db::Db;
use crate::files::File;
use crate::resolve::Part;

/// How many templates may lie inside one another.
const MAX_NESTING: u8 = 16;
/// How many expressions one value is followed through.
const MAX_STEPS: usize = 1024;

/// The part at a path of an expression's value.
type Source<'t> = (&'t Expression, Vec<Part>);

pub(super) fn parameter_uses(db: &dyn Db, file: File) -> IndexSet<ParameterUse> {
    match source_template(db, file) {
        Ok(template) => uses_in(template, MAX_NESTING),
        Err(_) => IndexSet::new(),
    }
}

/// The type of the resource whose id this output is, if private endpoints can connect to it.
pub(super) fn linkable_type_of_output(db: &dyn Db, file: File, name: &str) -> Option<&'static str> {
    let template = source_template(db, file).as_ref().ok()?;
    let value = member(template.outputs.field(name)?, "value")?;
    Tracer::new(template).linkable_type_of_id(value)
}

fn uses_in(template: &Template, depth: u8) -> IndexSet<ParameterUse> {
    let mut tracer = Tracer::new(template);
    for resource in &template.resources {
        tracer.start_at_sites(resource);
        if let Some(depth) = depth.checked_sub(1) {
            tracer.start_at_module(resource, depth);
        }
    }
    let bodies = template.resources.iter().map(|it| &it.body);
    for section in bodies.chain([&template.variables]) {
        for (_, value) in &section.0 {
            tracer.start_at_roles(value);
        }
    }
    tracer.uses
}

struct Tracer<'t> {
    /// By name in lower case.
    variables: FxHashMap<String, &'t Expression>,
    /// The name of the item of each `map` that was met, and the array that it is an item of.
    items: FxHashMap<&'t str, &'t Expression>,
    uses: IndexSet<ParameterUse>,
}

impl<'t> Tracer<'t> {
    fn new(template: &'t Template) -> Tracer<'t> {
        let variables = template.variables.named();
        Tracer {
            variables: variables
                .map(|(name, value)| (name.to_ascii_lowercase(), value))
                .collect(),
            items: FxHashMap::default(),
            uses: IndexSet::new(),
        }
    }

    fn start_at_sites(&mut self, resource: &'t Resource) -> Option<()> {
        let type_name = resource.identity.field("type")?.as_str()?;
        for site in sites_of(type_name, resource.is_existing) {
            if let [Part::Property(name), inside @ ..] = &site.path[..]
                && let Some(value) = resource.body.field(name).or(resource.identity.field(name))
            {
                self.follow(value, inside, &ValueKind::of_site(site));
            }
        }
        Some(())
    }

    fn start_at_module(&mut self, resource: &'t Resource, depth: u8) -> Option<()> {
        let Some(Module::Inline(nested)) = &resource.module else {
            return None;
        };
        let arguments = member(resource.body.field("properties")?, "parameters")?;
        for ParameterUse { mut path, kind } in uses_in(nested.template().ok()?, depth) {
            path.insert(1, Part::Property("value".into()));
            self.follow(arguments, &path, &kind);
        }
        Some(())
    }

    /// The expressions inside `outermost` that make a role's id from its GUID or its name.
    fn start_at_roles(&mut self, outermost: &'t Expression) {
        let mut pending = vec![outermost];
        while let Some(expression) = pending.pop() {
            if let Some((value, kind)) = self.role_in(expression) {
                self.follow(value, &[], &kind);
            }
            match expression {
                Expression::Call(_, parts) | Expression::Array(parts) => pending.extend(parts),
                Expression::Object(members) => pending.extend(members.0.iter().map(|it| &it.1)),
                Expression::Access(parts) => pending.extend([&parts.0, &parts.1]),
                Expression::Loop(repeated) => pending.push(&repeated.input),
                _ => {}
            }
        }
    }

    fn role_in(&mut self, expression: &'t Expression) -> Option<(&'t Expression, ValueKind)> {
        let (function, arguments) = match expression {
            Expression::Access(parts) => return self.role_lookup(&parts.0, &parts.1),
            Expression::Call(function, arguments) => (function, &arguments[..]),
            _ => return None,
        };
        let is = |name: &str| function.eq_ignore_ascii_case(name);
        match arguments {
            [name] if is("roleDefinitions") => Some((name, ValueKind::RoleName(None))),
            [table, key] if is("tryGet") => self.role_lookup(table, key),
            [array, lambda] if is("map") => {
                self.enter_lambda(array, lambda);
                None
            }
            [text, .., guid] if is("format") => {
                let (before, _) = text.as_str()?.rsplit_once('{')?;
                precedes_role_guid(before).then_some((guid, ValueKind::RoleGuid))
            }
            [.., text, guid] if is("concat") => {
                precedes_role_guid(text.as_str()?).then_some((guid, ValueKind::RoleGuid))
            }
            [.., type_name, guid] if is_id_function(function) => {
                is_role_type(type_name.as_str()?).then_some((guid, ValueKind::RoleGuid))
            }
            _ => None,
        }
    }

    fn role_lookup(
        &self,
        table: &'t Expression,
        key: &'t Expression,
    ) -> Option<(&'t Expression, ValueKind)> {
        let Expression::Object(table) = self.variable(table).filter(|_| key.as_str().is_none())?
        else {
            return None;
        };
        let keys = table.named().map(|(name, _)| name);
        Some((key, ValueKind::of_role_table(keys)?))
    }

    fn follow(&mut self, value: &'t Expression, path: &[Part], kind: &ValueKind) {
        if *kind != ValueKind::Group(None) {
            return self.add_uses(value, path, kind);
        }
        let Some((to_holder, inside)) = split_at_holder(path) else {
            return self.add_uses(value, path, kind);
        };
        for (holder, rest) in self.sources(value, to_holder) {
            let mut values = members(holder).into_iter();
            let target = values.find_map(|(_, value)| self.linkable_type_of_id(value));
            let path = [&rest[..], inside].concat();
            self.add_uses(holder, &path, &ValueKind::Group(target));
        }
    }

    fn add_uses(&mut self, value: &'t Expression, path: &[Part], kind: &ValueKind) {
        for (source, inside) in self.sources(value, path) {
            if let Some(name) = lookup(source, "parameters")
                && self.uses.len() < MAX_PARAMETER_USES
            {
                self.uses.insert(ParameterUse {
                    path: [vec![Part::Property(name.into())], inside].concat(),
                    kind: kind.clone(),
                });
            }
        }
    }

    fn linkable_type_of_id(&mut self, id: &'t Expression) -> Option<&'static str> {
        let mut sources = self.sources(id, &[]).into_iter();
        sources.find_map(|(source, _)| match source {
            Expression::Call(function, arguments) if is_id_function(function) => {
                arguments.iter().find_map(|it| linkable(it.as_str()?))
            }
            _ => None,
        })
    }

    /// What the part at `path` may come from, as `ExprRef::sources` finds it in Bicep.
    fn sources(&mut self, value: &'t Expression, path: &[Part]) -> Vec<Source<'t>> {
        let mut pending = vec![(value, path.to_vec())];
        let mut seen = FxHashSet::default();
        let mut sources = Vec::new();
        while let Some((value, path)) = pending.pop().filter(|_| seen.len() < MAX_STEPS) {
            if seen.insert((std::ptr::from_ref(value), path.clone())) {
                match self.made_from(value, &path) {
                    Some(parts) => pending.extend(parts),
                    None => sources.push((value, path)),
                }
            }
        }
        sources
    }

    /// `None` if `value` is a source.
    fn made_from(&mut self, value: &'t Expression, path: &[Part]) -> Option<Vec<Source<'t>>> {
        let each = |values: &'t [Expression], path: &[Part]| {
            Some(values.iter().map(|it| (it, path.to_vec())).collect())
        };
        let picked = |base: &'t Expression, keys: &[Expression]| {
            let steps = keys.iter().map(|key| match key.as_str() {
                Some(name) => Part::Property(name.into()),
                None => Part::Any,
            });
            Some(vec![(base, steps.chain(path.iter().cloned()).collect())])
        };
        let (function, arguments) = match value {
            Expression::Access(parts) => return picked(&parts.0, std::slice::from_ref(&parts.1)),
            Expression::Array(items) => return each(items, path.get(1..)?),
            Expression::Loop(it) => return Some(vec![(&it.input, path.get(1..)?.to_vec())]),
            Expression::Object(_) => return pick_member(value, path),
            Expression::Call(function, arguments) => (function.to_ascii_lowercase(), arguments),
            _ => return None,
        };
        let any_item = [Expression::Null];
        match (function.as_str(), &arguments[..]) {
            ("variables", _) => Some(vec![(self.variable(value)?, path.to_vec())]),
            ("lambdavariables", [name]) => picked(self.items.get(name.as_str()?)?, &any_item),
            ("if", [_, branches @ ..]) | ("coalesce", branches) => each(branches, path),
            ("union" | "concat", parts) if !path.is_empty() => each(parts, path),
            ("filter" | "take" | "skip", [array, _]) => Some(vec![(array, path.to_vec())]),
            ("first" | "last" | "shallowmerge", [array]) => picked(array, &any_item),
            ("flatten", [arrays]) if !path.is_empty() => picked(arrays, &any_item),
            ("tryget", [base, keys @ ..]) => picked(base, keys),
            ("createarray", items) => each(items, path.get(1..)?),
            ("createobject", _) => pick_member(value, path),
            ("map", [array, lambda]) => {
                let result = self.enter_lambda(array, lambda)?;
                Some(vec![(result, path.get(1..)?.to_vec())])
            }
            (function, [_]) if keeps_spelling(function) => each(arguments, path),
            _ => None,
        }
    }

    /// Notes that the lambda's first parameter is an item of `array`, and returns the lambda's body.
    fn enter_lambda(
        &mut self,
        array: &'t Expression,
        lambda: &'t Expression,
    ) -> Option<&'t Expression> {
        let Expression::Call(_, parts) = lambda else {
            return None;
        };
        self.items.insert(parts.first()?.as_str()?, array);
        parts.last()
    }

    fn variable(&self, expression: &Expression) -> Option<&'t Expression> {
        let name = lookup(expression, "variables")?.to_ascii_lowercase();
        self.variables.get(&name).copied()
    }
}

/// The name in `parameters('name')` or `variables('name')`.
fn lookup<'t>(expression: &'t Expression, function: &str) -> Option<&'t str> {
    match expression {
        Expression::Call(name, arguments) if name.eq_ignore_ascii_case(function) => {
            arguments.first()?.as_str()
        }
        _ => None,
    }
}

/// The keys and values of an object, written as JSON or as a call.
fn members(object: &Expression) -> Vec<(&Expression, &Expression)> {
    match object {
        Expression::Object(Object(members)) => members.iter().map(|it| (&it.0, &it.1)).collect(),
        Expression::Call(name, arguments) if name.eq_ignore_ascii_case("createObject") => {
            let (pairs, _) = arguments.as_chunks();
            pairs.iter().map(|[key, value]| (key, value)).collect()
        }
        _ => Vec::new(),
    }
}

fn member<'t>(object: &'t Expression, name: &str) -> Option<&'t Expression> {
    match object {
        Expression::Object(members) => members.field(name),
        _ => None,
    }
}

fn pick_member<'t>(object: &'t Expression, path: &[Part]) -> Option<Vec<Source<'t>>> {
    let (wanted, inside) = path.split_first()?;
    let is_wanted = |key: &Expression| match (wanted, key.as_str()) {
        (Part::Property(name), Some(key)) => name.eq_ignore_ascii_case(key),
        _ => true,
    };
    let picked = members(object)
        .into_iter()
        .filter(|(key, _)| is_wanted(key));
    Some(picked.map(|(_, value)| (value, inside.to_vec())).collect())
}
