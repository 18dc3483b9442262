//! The schema of a parameter, an output or a function's argument, as a template holds it.

use super::{Facts, Kind};
use crate::arm::{Expression, Object, Template};
use crate::limits;
use crate::template::pointer_step;

/// A schema in a template, in which its `$ref` is resolved.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    template: &'a Template,
    /// `None` where a template has no schema, or `true`, so that any value fits.
    members: Option<&'a Object>,
    /// What its `$ref` points to.
    target: Option<&'a Expression>,
}

impl<'a> Schema<'a> {
    pub fn new(template: &'a Template, schema: &'a Expression) -> Schema<'a> {
        match schema {
            Expression::Object(members) => Schema::of(template, members),
            _ => Schema {
                template,
                members: None,
                target: None,
            },
        }
    }

    pub fn of(template: &'a Template, members: &'a Object) -> Schema<'a> {
        let pointer = members.field("$ref").and_then(Expression::as_str);
        Schema {
            template,
            members: Some(members),
            target: pointer.and_then(|it| pointed_to(template, it)),
        }
    }

    /// A member of this schema itself.
    pub fn own(self, key: &str) -> Option<&'a Expression> {
        self.members?.field(key)
    }

    /// As the template spells it, such as `secureString`.
    pub fn type_name(self) -> Option<&'a str> {
        self.inherited("type")?.as_str()
    }

    pub fn is_secure(self) -> bool {
        let start = self.type_name().and_then(|name| name.get(.."secure".len()));
        start.is_some_and(|start| start.eq_ignore_ascii_case("secure"))
    }

    /// A schema without a type takes any value, null included.
    pub fn is_nullable(self) -> bool {
        match self.inherited("nullable") {
            Some(nullable) => *nullable == Expression::Bool(true),
            None => self.type_name().is_none(),
        }
    }

    /// What holds for every value that fits.
    pub fn facts(self) -> Facts {
        let Some(kind) = self.kind().filter(|_| !self.is_nullable()) else {
            return Facts::NONE;
        };
        let bound = |key: &str| usize::try_from(self.integer(key)?).ok();
        Facts {
            min_length: bound("minLength").unwrap_or(0),
            max_length: bound("maxLength").unwrap_or(usize::MAX),
            ..Facts::of(kind)
        }
    }

    pub(super) fn kind(self) -> Option<Kind> {
        let name = self.type_name()?;
        let kinds = [
            ("string", Kind::String),
            ("object", Kind::Object),
            ("bool", Kind::Bool),
            ("array", Kind::Array),
            ("int", Kind::Int),
            ("secureString", Kind::String),
            ("secureObject", Kind::Object),
        ];
        let (_, kind) = kinds.iter().find(|(it, _)| it.eq_ignore_ascii_case(name))?;
        Some(*kind)
    }

    pub(super) fn integer(self, key: &str) -> Option<i64> {
        match self.inherited(key)? {
            Expression::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// A member of this schema, or else of those that it refers to.
    pub(in crate::arm) fn inherited(self, key: &str) -> Option<&'a Expression> {
        let mut schema = self;
        for _ in 0..limits::JSON_REFERENCE_DEPTH {
            match schema.own(key) {
                None => schema = schema.referred()?,
                found => return found,
            }
        }
        None
    }

    fn referred(self) -> Option<Schema<'a>> {
        Some(self.part(self.target?))
    }

    pub(in crate::arm) fn part<'b>(self, schema: &'b Expression) -> Schema<'b>
    where
        'a: 'b,
    {
        Schema::new(self.template, schema)
    }

    pub(in crate::arm) fn properties(self) -> Option<&'a Object> {
        self.part(self.inherited("properties")?).members
    }

    pub(in crate::arm) fn prefix_items(self) -> &'a [Expression] {
        match self.inherited("prefixItems") {
            Some(Expression::Array(items)) => items,
            _ => &[],
        }
    }

    /// The schema of one member of an object. It is `false` if the object may not have that member.
    pub(super) fn member(self, name: &str) -> Option<&'a Expression> {
        let declared = self.properties().and_then(|it| it.field(name));
        declared.or_else(|| self.inherited("additionalProperties"))
    }

    pub(super) fn item(self, position: usize) -> Option<&'a Expression> {
        let prefixed = self.prefix_items().get(position);
        prefixed.or_else(|| self.inherited("items"))
    }

    /// The name of the property that tells variants apart, and those by its value.
    pub(in crate::arm) fn discriminator(self) -> Option<(&'a str, &'a Object)> {
        let discriminator = self.part(self.inherited("discriminator")?);
        let name = discriminator.own("propertyName")?.as_str()?;
        Some((name, self.part(discriminator.own("mapping")?).members?))
    }

    /// Whether any part of a value that fits may be secure. `seen` holds the schemas that were looked at.
    pub(in crate::arm) fn may_hold_secret(self, seen: &mut Vec<*const Object>) -> bool {
        let Some(members) = self.members else {
            return false;
        };
        if seen.contains(&std::ptr::from_ref(members)) {
            return false;
        }
        // In doubt, it is a secret.
        if self.is_secure() || seen.len() > limits::EXPRESSION_DEPTH {
            return true;
        }
        if self.own("$ref").is_some() {
            seen.push(members);
            return self.referred().is_none_or(|it| it.may_hold_secret(seen));
        }
        let named = [self.properties(), self.discriminator().map(|it| it.1)];
        let named = named
            .into_iter()
            .flatten()
            .flat_map(|it| it.0.iter().map(|it| &it.1));
        let others = ["items", "additionalProperties"].map(|key| self.own(key));
        let mut parts = named
            .chain(others.into_iter().flatten())
            .chain(self.prefix_items());
        parts.any(|part| self.part(part).may_hold_secret(seen))
    }
}

fn pointed_to<'a>(template: &'a Template, pointer: &str) -> Option<&'a Expression> {
    let mut steps = pointer.strip_prefix("#/")?.split('/');
    let section = match steps.next()? {
        "parameters" => &template.parameters,
        "outputs" => &template.outputs,
        _ => &template.definitions,
    };
    let mut target = section.field(&pointer_step(steps.next()?))?;
    for step in steps {
        target = match target {
            Expression::Object(members) => members.field(&pointer_step(step))?,
            Expression::Array(items) => items.get(step.parse::<usize>().ok()?)?,
            _ => return None,
        };
    }
    Some(target)
}
