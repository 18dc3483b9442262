//! The sketch of a parameter: its argument or default, with the parts that its schema calls secure.

use serde_json::Value;

use super::{MAX_SIZE, MAX_TYPE_LEVELS, Sketch, Values};
use crate::arm::eval::Schema;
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
        secured(value, Schema::new(self.template, schema), 0)
    }
}

/// Marks the parts of `value` that `schema` declares secure.
fn secured(mut value: Sketch, schema: Schema<'_>, level: usize) -> Sketch {
    let declared = schema.type_name();
    value.is_list |= declared.is_some_and(|it| it.eq_ignore_ascii_case("array"));
    if !value.may_be_set() || !schema.may_hold_secret(&mut Vec::new()) {
        return value;
    }
    let parts = subschemas(schema);
    if schema.is_secure()
        || parts.is_empty()
        || level > 2 * MAX_TYPE_LEVELS
        || value.size() > MAX_SIZE
    {
        value.is_secret = true;
        return value;
    }
    for (step, inner) in parts {
        let name = match step {
            Step::Same => {
                value = secured(value, schema.part(inner), level + 1);
                continue;
            }
            Step::Member(name) => name,
        };
        // A type that contains itself in several places would grow too fast level by level.
        let member = secured(value.member(name), schema.part(inner), level + 2);
        if member.holds_secret() {
            value.add(name, member);
        }
    }
    value
}

/// What a schema inside another describes.
enum Step<'a> {
    /// A variant, or an item.
    Same,
    /// The member with this name, or any.
    Member(Option<&'a str>),
}

fn subschemas(schema: Schema<'_>) -> Vec<(Step<'_>, &Expression)> {
    let properties = schema.properties().into_iter().flat_map(Object::named);
    let mut all = Vec::from_iter(properties.map(|(name, it)| (Step::Member(Some(name)), it)));
    let others = schema.inherited("additionalProperties");
    all.extend(others.map(|it| (Step::Member(None), it)));
    let items = schema.inherited("items").into_iter();
    all.extend(
        items
            .chain(schema.prefix_items())
            .map(|it| (Step::Same, it)),
    );
    let variants = schema.discriminator().into_iter();
    all.extend(
        variants
            .flat_map(|it| it.1.named())
            .map(|it| (Step::Same, it.1)),
    );
    all
}
