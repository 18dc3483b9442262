//! Takes the secrets out of what is compared, for `secretsVersion`.
//!
//! The masked body is never deployed, only hashed and searched. So it need not be a valid body, but
//! it must change whenever anything other than a secret does: the host in a connection string, or
//! the name beside a password in a list. A value that is computed from a secret becomes an object
//! whose one key is made of its other ingredients, and whose value is null.

use super::digest::{is_object, lambda_variable};
use super::sketch::{Sketch, Values};
use super::stand_ins::read_call;
use super::{MAX_CONVERTED_SIZE, MAX_EXPRESSION_LENGTH, loops_to_maps};
use crate::arm::{Expression, Loop, Object, call, object};
use crate::deployment::Watched;

/// Variables that hold a secret are copied in, which could grow without end.
const MAX_STEPS: usize = 4096;
const MAX_DEPTH: usize = 100;

/// `None` if no template could hold the result.
pub(super) fn masked(values: &mut Values<'_>, body: &Expression) -> Option<Expression> {
    let masked = Masker::default().mask(values, body)?;
    is_writable(&masked).then_some(masked)
}

/// What the secrets among the `arguments` of a module are computed from, such as the host in a
/// connection string. The module sees only the whole. `None` if no template could hold the result.
pub(super) fn ingredients(
    values: &mut Values<'_>,
    arguments: &Expression,
) -> Option<Vec<Expression>> {
    let entries = match arguments {
        Expression::Object(members) => Vec::from_iter(members.0.iter().map(|it| &it.1)),
        computed => vec![computed],
    };
    let mut all = Vec::new();
    for entry in entries {
        let value = entry.as_object().and_then(|it| it.field("value"));
        let is_passed_on =
            value.is_some_and(|it| is_input(it) && secret_default(values, it).is_none());
        if !is_passed_on && values.of(entry).holds_secret() {
            let mut masked = Masker::default().mask(values, entry)?;
            loops_to_maps(&mut masked, None).then_some(())?;
            all.push(masked.into_call());
        }
    }
    // They are written as one expression, with a little around it.
    let text = text_of(&call("createArray", all.clone()))?;
    (text.len() <= MAX_CONVERTED_SIZE).then_some(all)
}

/// Leaves out of the live digest the places where `body` may put a secret.
pub(super) fn ignore_secrets(watched: &mut Watched, body: &Sketch) {
    if !body.holds_secret() || matches!(watched, Watched::Unreadable | Watched::Ignored) {
        return;
    }
    if body.is_secret {
        *watched = watched.only_unreadable();
        return;
    }
    for (name, member) in body.members.iter().filter(|(_, it)| it.holds_secret()) {
        ignore_secrets(watched.member_mut(name), member);
    }
    if let Some(unnamed) = body.others.as_deref().filter(|it| it.holds_secret()) {
        for member in watched.members_mut() {
            ignore_secrets(member, unnamed);
        }
    }
}

#[derive(Default)]
struct Masker {
    steps: usize,
    depth: usize,
}

impl Masker {
    fn mask(&mut self, values: &mut Values<'_>, value: &Expression) -> Option<Expression> {
        let sketch = values.of(value);
        if !sketch.holds_secret() {
            return Some(value.clone());
        }
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let masked = self.mask_secret(values, value, &sketch);
        self.depth -= 1;
        masked
    }

    fn mask_all(&mut self, values: &mut Values<'_>, all: &[Expression]) -> Option<Vec<Expression>> {
        all.iter().map(|it| self.mask(values, it)).collect()
    }

    fn mask_secret(
        &mut self,
        values: &mut Values<'_>,
        value: &Expression,
        sketch: &Sketch,
    ) -> Option<Expression> {
        if is_input(value) {
            let masked = if sketch.is_secret {
                self.inputs(values, value, false)?
            } else {
                redacted(value.clone(), sketch, 0)
            };
            // A default may be overridden, and must not be evaluated then.
            return Some(match secret_default(values, value) {
                Some(default) => side_by_side(vec![masked, self.inputs(values, default, true)?]),
                None => masked,
            });
        }
        Some(match value {
            Expression::Object(members) => {
                let mut masked = Object::default();
                for (key, member) in &members.0 {
                    let key = match self.mask(values, key)? {
                        same if same == *key => same,
                        other => call("string", [other]),
                    };
                    masked.push(key, self.mask(values, member)?);
                }
                masked.into()
            }
            Expression::Array(items) => {
                let masked = self.mask_all(values, items)?;
                let is_flat = |(new, old): (&Expression, &Expression)| {
                    new == old || matches!(new, Expression::Object(_))
                };
                if masked.iter().zip(items).all(is_flat) {
                    masked.into()
                } else {
                    side_by_side(masked)
                }
            }
            Expression::Loop(repeated) => Expression::Loop(Box::new(Loop {
                count: repeated.count.clone(),
                input: self.mask(values, &repeated.input)?,
            })),
            Expression::Access(parts) => {
                let (base, key) = &**parts;
                opaque(vec![self.mask(values, base)?, self.mask(values, key)?])
            }
            Expression::Call(name, args) => {
                self.mask_call(values, &name.to_ascii_lowercase(), args, sketch)?
            }
            _ => return None,
        })
    }

    fn mask_call(
        &mut self,
        values: &mut Values<'_>,
        function: &str,
        args: &[Expression],
        sketch: &Sketch,
    ) -> Option<Expression> {
        Some(match (function, args) {
            ("variables", [Expression::String(name)]) => {
                let mut value = values.template.variables.field(name)?.clone();
                if !loops_to_maps(&mut value, Some(name)) {
                    return None;
                }
                self.mask(values, &value)?
            }
            // The branches may be evaluated only under their condition.
            ("if", [condition, branches @ ..]) => {
                let branches = self.mask_all(values, branches)?;
                call("if", [condition.clone()].into_iter().chain(branches))
            }
            ("coalesce", [only]) => self.mask(values, only)?,
            ("coalesce", [first, rest @ ..]) => {
                let is_null = call("equals", [first.clone(), Expression::Null]);
                let rest = self.mask(values, &call("coalesce", rest.to_vec()))?;
                call("if", [is_null, rest, self.mask(values, first)?])
            }
            ("map", [list, Expression::Call(_, lambda)]) if let [name, .., body] = &lambda[..] => {
                let items = values.of(list);
                let body = values.with_item(name, &items, |values| self.mask(values, body))?;
                let names = lambda[..lambda.len() - 1].iter().cloned();
                let lambda = call("lambda", names.chain([call("array", [body])]));
                call("flatten", [call("map", [list.clone(), lambda])])
            }
            ("union" | "shallowmerge", _) => side_by_side(self.mask_all(values, args)?),
            ("concat", _) if sketch.is_list => side_by_side(self.mask_all(values, args)?),
            _ => {
                let mut parts = vec![function.into()];
                for arg in args {
                    parts.push(match arg {
                        Expression::Call(name, _) if name == "lambda" => {
                            self.inputs(values, arg, true)?
                        }
                        _ => self.mask(values, arg)?,
                    });
                }
                opaque(parts)
            }
        })
    }

    /// For what cannot be evaluated in parts: its text, and the inputs that it names. Those that
    /// hold secrets count only `with_secrets`.
    fn inputs(
        &mut self,
        values: &mut Values<'_>,
        value: &Expression,
        with_secrets: bool,
    ) -> Option<Expression> {
        let mut named: Vec<Expression> = Vec::new();
        value.clone().rewrite(&mut |part| {
            let is_named = match part.as_lookup() {
                Some(("parameters" | "variables", _)) => true,
                Some(("lambdaVariables", name)) => {
                    values.lambda_variables.iter().any(|it| it.0 == name)
                }
                _ => with_secrets && read_call(part).is_some(),
            };
            if is_named && !named.contains(part) {
                named.push(part.clone());
            }
        });
        named.retain(|it| with_secrets || !values.of(it).holds_secret());
        let mut parts = self.mask_all(values, &named)?;
        parts.push(text_of(value)?.as_str().into());
        Some(opaque(parts))
    }
}

/// Whether `value` is a parameter, a lambda's variable or a `reference`, or a part of one.
fn is_input(value: &Expression) -> bool {
    match value {
        Expression::Access(parts) => is_input(&parts.0),
        Expression::Call(name, args) => match name.to_ascii_lowercase().as_str() {
            "tryget" => args.first().is_some_and(is_input),
            "parameters" | "lambdavariables" | "reference" | "references" => true,
            _ => false,
        },
        _ => false,
    }
}

/// The default of the parameter that `input` is a part of, if it is computed from a secret.
fn secret_default<'a>(values: &mut Values<'a>, input: &Expression) -> Option<&'a Expression> {
    let name = match input {
        Expression::Access(parts) => return secret_default(values, &parts.0),
        Expression::Call(function, args) if function.eq_ignore_ascii_case("tryGet") => {
            return secret_default(values, args.first()?);
        }
        _ => input.as_lookup().filter(|it| it.0 == "parameters")?.1,
    };
    let template = values.template;
    let default = template
        .parameters
        .field(name)?
        .as_object()?
        .field("defaultValue")?;
    values.of(default).holds_secret().then_some(default)
}

/// Changes with `parts`, and sets no value that could be looked for in the live resource.
fn opaque(parts: Vec<Expression>) -> Expression {
    let key = call("string", [object([("of", parts.into())])]);
    call("createObject", [key, Expression::Null])
}

/// One flat array, which the comparison treats as it would the merged value.
fn side_by_side(parts: Vec<Expression>) -> Expression {
    let arrays = parts.into_iter().map(|it| call("array", [it]));
    call("flatten", [Vec::from_iter(arrays).into()])
}

/// `value` with null in place of the secrets that its sketch shows, as an array.
fn redacted(value: Expression, sketch: &Sketch, depth: usize) -> Expression {
    if sketch.is_secret {
        return Expression::Null;
    }
    let (name, entry) = (format!("tricepItem{depth}"), format!("tricepValue{depth}"));
    let item = lambda_variable(&name);
    let mut kept = item.clone();
    if sketch.others.as_ref().is_some_and(|it| it.holds_secret()) {
        let each = redacted(lambda_variable(&entry), &sketch.member(None), depth + 1);
        let lambda = call("lambda", [entry.as_str().into(), each]);
        kept = call("mapValues", [kept, lambda]);
    }
    let mut replaced = Object::default();
    for (key, _) in sketch.members.iter().filter(|(_, it)| it.holds_secret()) {
        let member = call("tryGet", [item.clone(), key.into()]);
        replaced.push(key, redacted(member, &sketch.member(Some(key)), depth + 1));
    }
    let merged = call("shallowMerge", [vec![kept, replaced.into()].into()]);
    let each = call("if", [is_object(item.clone()), merged, item]);
    let lambda = call("lambda", [name.as_str().into(), each]);
    call("map", [call("array", [value]), lambda])
}

fn text_of(value: &Expression) -> Option<String> {
    use std::fmt::Write;

    let mut text = String::new();
    write!(text, "{value}").ok()?;
    Some(text)
}

/// Whether no expression in `value` is too long or holds a loop.
fn is_writable(value: &Expression) -> bool {
    if matches!(value, Expression::Call(..) | Expression::Access(_)) {
        return text_of(value).is_some_and(|it| it.len() <= MAX_EXPRESSION_LENGTH);
    }
    let mut are_all = true;
    value.for_each_child(&mut |child| are_all = are_all && is_writable(child));
    are_all
}
