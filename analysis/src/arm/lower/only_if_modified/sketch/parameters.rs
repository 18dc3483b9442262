//! The sketch of a parameter: its argument or default, with the parts that its schema calls secure.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{MAX_SIZE, MAX_TYPE_LEVELS, Sketch, Values, as_object};
use crate::arm::{Expression, Object};

impl Values<'_> {
    pub(super) fn parameter(&mut self, name: &str) -> Sketch {
        let Some(schema @ Expression::Object(members)) = self.template.parameters.field(name)
        else {
            return Sketch::unknown();
        };
        let arguments = &self.arguments;
        let mut given = arguments.members.iter();
        let argument = match given.find(|(key, _)| key.eq_ignore_ascii_case(name)) {
            _ if arguments.is_open || arguments.others.is_some() => arguments.member(Some(name)),
            Some((_, argument)) => argument.clone(),
            None => Sketch::of_scalar(Value::Null),
        };
        let mut parts = argument.members.iter();
        if parts.any(|(key, _)| key.eq_ignore_ascii_case("reference")) {
            return Sketch::secret();
        }
        let mut value = argument.member(Some("value"));
        if let Some(default) = members.field("defaultValue") {
            match value.constant {
                Some(Value::Null) => value = self.of(default),
                Some(_) => {}
                None => value = value.joined(self.of(default)),
            }
        }
        self.secured(value, schema, 0)
    }

    /// Marks the parts of `value` that `schema` declares secure.
    fn secured(&self, mut value: Sketch, schema: &Expression, level: usize) -> Sketch {
        let Some(schema) = self.resolved(schema) else {
            return value;
        };
        let declared = schema.field("type").and_then(Expression::as_str);
        value.is_list |= declared.is_some_and(|it| it.eq_ignore_ascii_case("array"));
        if !value.may_be_set() || !self.reaches_secure(schema, &mut FxHashSet::default()) {
            return value;
        }
        if is_secure(schema) || level > 2 * MAX_TYPE_LEVELS || value.size() > MAX_SIZE {
            value.is_secret = true;
            return value;
        }
        for (step, inner) in subschemas(schema) {
            let name = match step {
                Step::Same => {
                    value = self.secured(value, inner, level + 1);
                    continue;
                }
                Step::Member(name) => name,
            };
            // A type that contains itself in several places would grow too fast level by level.
            let member = self.secured(value.member(name), inner, level + 2);
            if member.holds_secret() {
                value.add(name, member);
            }
        }
        value
    }

    fn reaches_secure<'s>(
        &'s self,
        schema: &'s Object,
        seen: &mut FxHashSet<*const Object>,
    ) -> bool {
        if !seen.insert(schema) {
            return false;
        }
        let inner = subschemas(schema).into_iter();
        let mut inner = inner.filter_map(|(_, it)| self.resolved(it));
        is_secure(schema) || inner.any(|it| self.reaches_secure(it, seen))
    }

    /// The schema, or the one that its `$ref` leads to.
    fn resolved<'s>(&'s self, mut schema: &'s Expression) -> Option<&'s Object> {
        for _ in 0..crate::limits::JSON_REFERENCE_DEPTH {
            let members = as_object(schema)?;
            let Some(pointer) = members.field("$ref").and_then(Expression::as_str) else {
                return Some(members);
            };
            let mut steps = pointer.split('/').skip(2);
            schema = self.template.definitions.field(steps.next()?)?;
            for step in steps {
                schema = match schema {
                    Expression::Array(items) => items.get(step.parse::<usize>().ok()?)?,
                    _ => as_object(schema)?.field(step)?,
                };
            }
        }
        None
    }
}

fn is_secure(schema: &Object) -> bool {
    let declared = schema.field("type").and_then(Expression::as_str);
    declared.is_some_and(|it| it.to_ascii_lowercase().starts_with("secure"))
}

/// What a schema inside another describes.
enum Step<'a> {
    /// A variant, or an item.
    Same,
    /// The member with this name, or any.
    Member(Option<&'a str>),
}

fn subschemas(schema: &Object) -> Vec<(Step<'_>, &Expression)> {
    let section = |name: &str| schema.field(name).and_then(as_object);
    let mut all = Vec::new();
    for (name, property) in section("properties").into_iter().flat_map(Object::named) {
        all.push((Step::Member(Some(name)), property));
    }
    all.extend(
        schema
            .field("additionalProperties")
            .map(|it| (Step::Member(None), it)),
    );
    all.extend(schema.field("items").map(|it| (Step::Same, it)));
    if let Some(Expression::Array(items)) = schema.field("prefixItems") {
        all.extend(items.iter().map(|it| (Step::Same, it)));
    }
    let variants = section("discriminator").and_then(|it| as_object(it.field("mapping")?));
    for (_, variant) in variants.into_iter().flat_map(Object::named) {
        all.push((Step::Same, variant));
    }
    all
}
