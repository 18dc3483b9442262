//! Holds a value against a schema, and conceals the parts that the schema calls secure.

use std::fmt;

use super::functions::any_equals;
use super::lambdas::Lambda;
use super::{Error, Evaluated, Evaluator, Facts, Host, Kind, Members, Schema, Unknown, Value};
use crate::arm::{Expression, Object};
use crate::limits;

/// What is being validated, for a message.
struct Position<'a> {
    subject: fmt::Arguments<'a>,
    /// From the whole value to the current part.
    path: Vec<Value>,
    /// How long `path` was where it entered a secret. Nothing from there on may be quoted.
    secret_at: Option<usize>,
}

impl Position<'_> {
    fn error(&self, problem: impl fmt::Display) -> Box<Error> {
        let mut place = String::new();
        for step in &self.path[..self.secret_at.unwrap_or(self.path.len())] {
            match step.as_str() {
                Some(name) if tricep_syntax::is_identifier(name) => place += &format!(".{name}"),
                _ => place += &format!("[{}]", step.quoted()),
            }
        }
        if !place.is_empty() {
            place = format!(", at `{place}`,");
        }
        let mut error = Error::new(format!("{}{place} {problem}.", self.subject));
        error.causes.is_late = self.secret_at.is_some();
        error
    }

    /// `detailed` says something of the value, which `vague` must not.
    fn error_about_value(&self, detailed: String, vague: String) -> Box<Error> {
        self.error(if self.secret_at.is_some() {
            vague
        } else {
            detailed
        })
    }
}

impl<'a> Evaluator<'a> {
    /// Fails only if no value that `value` may turn out to be fits. `subject` starts the message.
    pub fn validate(
        &mut self,
        host: &mut dyn Host,
        value: &Value,
        schema: Schema<'a>,
        subject: fmt::Arguments<'_>,
    ) -> Evaluated<()> {
        let mut position = Position {
            subject,
            path: Vec::new(),
            secret_at: (!self.settings.quotes_values).then_some(0),
        };
        self.check(host, value, schema, &mut position)
    }

    /// `value` with a secret in place of each part that `schema` calls secure. The whole is written as `spelling`.
    pub fn conceal(
        &mut self,
        value: &Value,
        schema: Schema<'_>,
        spelling: &dyn Fn() -> Unknown,
    ) -> Evaluated {
        let is_scalar = !matches!(value.kind(), None | Some(Kind::Array | Kind::Object));
        let is_empty = !is_scalar && value.facts().max_length == 0;
        if !self.settings.conceals_secrets
            || value.is_null()
            || is_empty
            || is_scalar && !schema.is_secure()
        {
            return Ok(value.clone());
        }
        let mut seen = Vec::new();
        let may_hold_secret = schema.may_hold_secret(&mut seen);
        self.budget.spend(seen.len() * limits::EVALUATION_STEP)?;
        if !may_hold_secret {
            return Ok(value.clone());
        }
        let variant = schema.discriminator().map(|(name, variants)| {
            let variant = variants.field(value.member(name)?.as_str()?)?;
            Some(schema.part(variant))
        });
        if schema.is_secure() || value.as_unknown().is_some() || matches!(variant, Some(None)) {
            self.budget.spend(value.size())?;
            let concealed = spelling().concealing(value);
            if concealed.has_secret() {
                self.add_causes(super::Causes::LATE);
            }
            return Ok(concealed);
        }
        let budget = self.budget;
        if let Some(Some(variant)) = variant {
            return budget.descend(|| self.conceal(value, variant, spelling));
        }

        let mut conceal_part = |key: Value, part: &Value, inner: Option<&Expression>| match inner {
            Some(inner) => {
                let spelling = || Unknown::access(&spelling().into(), &key);
                budget.descend(|| self.conceal(part, schema.part(inner), &spelling))
            }
            None => Ok(part.clone()),
        };
        if let Some(items) = value.as_array() {
            let mut concealed = Vec::new();
            for (index, item) in items.iter().enumerate() {
                concealed.push(conceal_part(
                    Value::Int(index as i64),
                    item,
                    schema.item(index),
                )?);
            }
            return Ok(concealed.into());
        }
        let mut concealed = Members::default();
        for (name, member) in value.as_object().into_iter().flatten() {
            let member = conceal_part(name.as_str().into(), member, schema.member(name))?;
            concealed.insert(name.clone(), member);
        }
        Ok(concealed.into())
    }

    /// What holds for every value that fits `schema`, with what its list of allowed values says.
    pub fn facts_of(&mut self, host: &mut dyn Host, schema: Schema<'a>) -> Facts {
        let facts = schema.facts();
        if facts.kind != Some(Kind::String) {
            return facts;
        }
        let allowed = self.allowed_values(host, schema).unwrap_or_default();
        let allowed = allowed.as_array().unwrap_or_default().iter();
        facts.both(
            allowed
                .map(Value::facts)
                .reduce(Facts::either)
                .unwrap_or(Facts::NONE),
        )
    }

    /// Null if there is no list to enforce.
    fn allowed_values(&mut self, host: &mut dyn Host, schema: Schema<'a>) -> Evaluated {
        match schema.inherited("allowedValues") {
            Some(allowed) if !self.settings.ignores_allowed_values => self.evaluate(host, allowed),
            _ => Ok(Value::Null),
        }
    }

    fn check(
        &mut self,
        host: &mut dyn Host,
        value: &Value,
        schema: Schema<'a>,
        position: &mut Position<'_>,
    ) -> Evaluated<()> {
        if let Some(content) = value.revealed() {
            let outer = position.secret_at;
            position.secret_at = outer.or(Some(position.path.len()));
            self.check(host, content, schema, position)?;
            position.secret_at = outer;
            return Ok(());
        }
        let Some(kind) = value.kind() else {
            return Ok(());
        };
        if kind == Kind::Null && schema.is_nullable() {
            return Ok(());
        }
        if let Some(wanted) = schema.kind().filter(|&wanted| wanted != kind) {
            let (wanted, found) = (wanted.described(), kind.described());
            return Err(position.error(format_args!("must be {wanted}, but it is {found}")));
        }
        check_bounds(value, schema, position)?;
        self.check_allowed(host, value, schema, position)?;
        match value {
            Value::Array(items) => self.check_items(host, items, schema, position)?,
            Value::Object(members) => self.check_members(host, value, members, schema, position)?,
            _ => {}
        }
        self.check_own_rule(host, value, schema, position)
    }

    fn check_allowed(
        &mut self,
        host: &mut dyn Host,
        value: &Value,
        schema: Schema<'a>,
        position: &Position<'_>,
    ) -> Evaluated<()> {
        let list = self.allowed_values(host, schema)?;
        let Some(allowed) = list.as_array() else {
            return Ok(());
        };
        self.budget
            .spend(allowed.len().saturating_mul(value.size()))?;
        let is_ruled_out = |value: &Value| any_equals(allowed, value) == Some(false);
        if !is_ruled_out(value) {
            return Ok(());
        }
        // The list of an array may be that of its items.
        let culprit = match value {
            Value::Array(items) => items.iter().find(|item| is_ruled_out(item)),
            _ if value.kind() == Some(Kind::Array) => None,
            _ => Some(value),
        };
        let Some(culprit) = culprit else {
            return Ok(());
        };
        Err(position.error_about_value(
            format!(
                "allows only {}, but it has {}",
                list.quoted(),
                culprit.quoted()
            ),
            format!("allows only {}, but it has another value", list.quoted()),
        ))
    }

    fn check_items(
        &mut self,
        host: &mut dyn Host,
        items: &[Value],
        schema: Schema<'a>,
        position: &mut Position<'_>,
    ) -> Evaluated<()> {
        let needed = schema.prefix_items().len();
        if items.len() < needed {
            return Err(position.error(format_args!("needs {needed} items, but it has fewer")));
        }
        for (index, item) in items.iter().enumerate() {
            let Some(inner) = schema.item(index) else {
                break;
            };
            if *inner == Expression::Bool(false) {
                return Err(position.error(format_args!("takes {needed} items, but it has more")));
            }
            self.check_part(
                host,
                Value::Int(index as i64),
                item,
                schema.part(inner),
                position,
            )?;
        }
        Ok(())
    }

    fn check_members(
        &mut self,
        host: &mut dyn Host,
        object: &Value,
        members: &Members,
        schema: Schema<'a>,
        position: &mut Position<'_>,
    ) -> Evaluated<()> {
        let declared = schema.properties().map_or(0, |it| it.0.len());
        self.budget.spend(declared * members.len())?;
        for (name, inner) in schema.properties().into_iter().flat_map(Object::named) {
            if object.member(name).is_none() && !schema.part(inner).is_nullable() {
                return Err(position.error(format_args!("lacks the property `{name}`")));
            }
        }
        let is_declared = |name: &str| {
            schema
                .properties()
                .is_some_and(|it| it.field(name).is_some())
        };
        for (name, member) in members {
            let key = Value::String(name.clone());
            match schema.member(name) {
                Some(Expression::Bool(false))
                    if member.kind().is_some_and(|it| it != Kind::Null) =>
                {
                    return Err(position.error_about_value(
                        format!(
                            "has the property {}, which its type does not allow",
                            key.quoted()
                        ),
                        "has a property that its type does not allow".to_owned(),
                    ));
                }
                // A property that is null counts as absent, unless it is required.
                Some(_) if member.is_null() && !is_declared(name) => {}
                Some(inner) => self.check_part(host, key, member, schema.part(inner), position)?,
                None => {}
            }
        }
        let Some((name, variants)) = schema.discriminator() else {
            return Ok(());
        };
        let tag = object.member(name).unwrap_or(&Value::Null);
        if !tag.is_known() {
            return Ok(());
        }
        let Some(variant) = tag.as_str().and_then(|tag| variants.field(tag)) else {
            let names: Vec<Value> = variants.named().map(|(name, _)| name.into()).collect();
            let names = Value::from(names).quoted();
            return Err(position.error(format_args!("needs one of {names} as its `{name}`")));
        };
        let budget = self.budget;
        budget.descend(|| self.check(host, object, schema.part(variant), position))
    }

    fn check_part(
        &mut self,
        host: &mut dyn Host,
        key: Value,
        part: &Value,
        schema: Schema<'a>,
        position: &mut Position<'_>,
    ) -> Evaluated<()> {
        position.path.push(key);
        let budget = self.budget;
        budget.descend(|| self.check(host, part, schema, position))?;
        position.path.pop();
        Ok(())
    }

    /// Runs the lambda of `@validate`.
    fn check_own_rule(
        &mut self,
        host: &mut dyn Host,
        value: &Value,
        schema: Schema<'a>,
        position: &Position<'_>,
    ) -> Evaluated<()> {
        let Some(Expression::Array(rule)) = schema.inherited("validate") else {
            return Ok(());
        };
        // A secret is not handed to a lambda, whose errors and values can be seen.
        let lambda = rule.first().and_then(Lambda::of);
        let Some(lambda) =
            lambda.filter(|_| position.secret_at.is_none() || !self.settings.conceals_secrets)
        else {
            return Ok(());
        };
        if self.apply_lambda(host, lambda, [value.clone()])? != Value::Bool(false) {
            return Ok(());
        }
        Err(match rule.get(1).and_then(Expression::as_str) {
            Some(reason) => position.error(format_args!(
                "fails its validation: {}",
                Value::from(reason).quoted()
            )),
            None => position.error("fails its validation"),
        })
    }
}

fn check_bounds(value: &Value, schema: Schema<'_>, position: &Position<'_>) -> Evaluated<()> {
    let (keys, unit) = match value.kind() {
        Some(Kind::String) => (["minLength", "maxLength"], " characters"),
        Some(Kind::Array) => (["minLength", "maxLength"], " items"),
        Some(Kind::Int) if value.is_known() => (["minValue", "maxValue"], ""),
        _ => return Ok(()),
    };
    let [least, most] = keys.map(|key| schema.integer(key));
    if least.is_none() && most.is_none() {
        return Ok(());
    }
    let facts = value.facts();
    let lengths =
        [facts.min_length, facts.max_length].map(|it| i64::try_from(it).unwrap_or(i64::MAX));
    let [low, high] = value.as_int().map_or(lengths, |number| [number; 2]);
    let (side, bound, found, vague) = match (least, most) {
        (Some(least), _) if high < least => ("least", least, high, "less"),
        (_, Some(most)) if low > most => ("most", most, low, "more"),
        _ => return Ok(()),
    };
    let verb = if unit.is_empty() {
        ("be", "is")
    } else {
        ("have", "has")
    };
    let rule = format!("must {} at {side} {bound}{unit}", verb.0);
    let shown = if unit.is_empty() {
        "it".to_owned()
    } else {
        value.quoted()
    };
    let found = if low == high {
        found.to_string()
    } else {
        format!("{found} or {vague}")
    };
    Err(position.error_about_value(format!("{rule}, but {shown} {} {found}", verb.1), rule))
}
