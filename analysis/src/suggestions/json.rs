//! Finds the parameters of an ARM template that go to a place which takes a kind of value.
//!
//! It mirrors `bicep`, on a template's expressions. Nobody types in these, so only the parameters matter.

use indexmap::IndexSet;

use super::{
    MAX_PARAMETER_USES, ParameterUse, ValueKind, is_id_function, is_role_type, keeps_spelling,
    linkable, precedes_role_guid, sites_of, split_at_holder,
};
use crate::arm::value_sources::{Source, Tracer, lookup, member, members};
use crate::arm::{Expression, Module, Resource, Template, source_template};
use crate::db::Db;
use crate::files::File;
use crate::resolve::Part;

/// How many templates may lie inside one another.
const MAX_NESTING: u8 = 16;
/// How many calls such as `toLower` one value is followed through.
const MAX_RESPELLINGS: usize = 64;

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
    Search::new(template).linkable_type_of_id(value)
}

fn uses_in(template: &Template, depth: u8) -> IndexSet<ParameterUse> {
    let mut search = Search::new(template);
    for resource in &template.resources {
        search.start_at_sites(resource);
        if let Some(depth) = depth.checked_sub(1) {
            search.start_at_module(resource, depth);
        }
    }
    let bodies = template.resources.iter().map(|it| &it.body);
    for section in bodies.chain([&template.variables]) {
        for (_, value) in &section.0 {
            search.start_at_roles(value);
        }
    }
    search.uses
}

struct Search<'t> {
    tracer: Tracer<'t>,
    uses: IndexSet<ParameterUse>,
}

impl<'t> Search<'t> {
    fn new(template: &'t Template) -> Search<'t> {
        Search {
            tracer: Tracer::new(template),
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
        for expression in self.tracer.descendants(outermost) {
            if let Some((value, kind)) = self.role_in(expression) {
                self.follow(value, &[], &kind);
            }
        }
    }

    fn role_in(&self, expression: &'t Expression) -> Option<(&'t Expression, ValueKind)> {
        let (function, arguments) = match expression {
            Expression::Access(parts) => return self.role_lookup(&parts.0, &parts.1),
            Expression::Call(function, arguments) => (function, &arguments[..]),
            _ => return None,
        };
        let is = |name: &str| function.eq_ignore_ascii_case(name);
        match arguments {
            [name] if is("roleDefinitions") => Some((name, ValueKind::RoleName(None))),
            [table, key] if is("tryGet") => self.role_lookup(table, key),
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
        let Expression::Object(table) = self
            .tracer
            .variable(table)
            .filter(|_| key.as_str().is_none())?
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

    /// What the part at `path` may come from, also past the functions that keep its spelling.
    fn sources(&mut self, value: &'t Expression, path: &[Part]) -> Vec<Source<'t>> {
        let mut pending = self.tracer.sources(value, path);
        let (mut sources, mut respellings) = (Vec::new(), 0..MAX_RESPELLINGS);
        while let Some((source, path)) = pending.pop() {
            if let Expression::Call(function, arguments) = source
                && let [argument] = &arguments[..]
                && keeps_spelling(function)
                && respellings.next().is_some()
            {
                pending.extend(self.tracer.sources(argument, &path));
            } else {
                sources.push((source, path));
            }
        }
        sources
    }
}
