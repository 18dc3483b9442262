//! Whether two values are the same, although a template and its compiled Bicep compute them in different ways.

use tricep_analysis::arm::{Expression, Object, call};
use tricep_plan::Value;

use crate::read::values::{arguments_of, name_in};

pub(super) fn are_alike(old: &Value, new: &Value) -> bool {
    if old.is_known() || new.is_known() || old.has_secret() != new.has_secret() {
        return old.fingerprint() == new.fingerprint();
    }
    let [old, new] = [old, new].map(|value| {
        let mut expression = value.to_expression();
        simplify(&mut expression);
        number_variables(&mut expression, &mut Vec::new());
        expression
    });
    old == new
}

/// Gives one form to what a template and its compiled Bicep write differently.
fn simplify(value: &mut Expression) {
    value.for_each_child_mut(&mut simplify);
    let simpler = match &*value {
        Expression::Call(name, args) => match (name.to_ascii_lowercase().as_str(), args.as_slice())
        {
            // A symbol reads the declared API version, and ids are compared in any case.
            ("reference", [id] | [id, _]) => {
                call("reference", [in_lower_case(id)]).get("properties")
            }
            ("reference", [id, _, _]) => call("reference", [in_lower_case(id)]),
            (name, [id, rest @ ..]) if name.starts_with("list") => {
                call(name, [in_lower_case(id)].into_iter().chain(rest.to_vec()))
            }
            ("createobject", entries) => {
                let pairs = entries.as_chunks().0.iter();
                Object(
                    pairs
                        .map(|[key, value]| (key.clone(), value.clone()))
                        .collect(),
                )
                .into()
            }
            ("createarray", items) => items.to_vec().into(),
            ("flatten", [Expression::Array(arrays)]) => joined(arrays.clone()),
            ("length", [range])
                if let Some([Expression::Int(0), count]) = arguments_of(range, "range") =>
            {
                count.clone()
            }
            ("format", args) if let Some(parts) = crate::identity::format_parts(args) => {
                joined(parts)
            }
            ("concat", parts) => joined(parts.to_vec()),
            // Bicep's operators take two operands.
            (name @ ("and" | "or" | "coalesce"), args) => call(name, operands(args, name).cloned()),
            (name, args) => call(name, args.to_vec()),
        },
        Expression::Access(parts) => match (arguments_of(&parts.0, "range"), parts.1.as_str()) {
            (Some([Expression::Int(0), _]), _) => parts.1.clone(),
            (_, Some(key)) if let Some(index) = stored_index(&parts.0, key) => index.clone(),
            (_, Some(key)) => parts.0.clone().get(key.to_lowercase().as_str()),
            _ => return,
        },
        _ => return,
    };
    *value = simpler;
}

/// `i`, if the member `key` of `item` is `map(range(0, n), x => { key: x })[i].key`.
fn stored_index<'a>(item: &'a Expression, key: &str) -> Option<&'a Expression> {
    let Expression::Access(parts) = item else {
        return None;
    };
    let [range, lambda] = arguments_of(&parts.0, "map")? else {
        return None;
    };
    let [variable, Expression::Object(members)] = arguments_of(lambda, "lambda")? else {
        return None;
    };
    let is_index = arguments_of(members.field(key)?, "lambdavariables")? == [variable.clone()];
    let starts_at_zero = arguments_of(range, "range")?.first() == Some(&0.into());
    (is_index && starts_at_zero).then_some(&parts.1)
}

fn joined(parts: Vec<Expression>) -> Expression {
    let mut flat: Vec<Expression> = Vec::new();
    for part in operands(&parts, "concat") {
        let part = match part {
            Expression::Int(number) => &number.to_string().as_str().into(),
            _ => part,
        };
        match (flat.last_mut(), part.as_str()) {
            (_, Some("")) => {}
            (Some(Expression::String(last)), Some(text)) => *last = format!("{last}{text}").into(),
            (Some(Expression::Array(last)), _) if let Expression::Array(items) = part => {
                last.extend_from_slice(items);
            }
            _ => flat.push(part.clone()),
        }
    }
    if flat.len() == 1 {
        flat.remove(0)
    } else {
        call("concat", flat)
    }
}

fn in_lower_case(id: &Expression) -> Expression {
    let mut id = id.clone();
    id.rewrite(&mut |part| {
        if let Expression::String(text) = part {
            *text = text.to_lowercase().into();
        }
    });
    id
}

/// Names the variables of each lambda by their place, since the decompiler renames one that would hide a symbol.
fn number_variables(value: &mut Expression, bound: &mut Vec<String>) {
    let numbered = |position: usize| Expression::from(position.to_string().as_str());
    if let Some(name) = name_in(value, "lambdavariables") {
        if let Some(position) = bound.iter().rposition(|it| it.eq_ignore_ascii_case(name)) {
            *value = call("lambdavariables", [numbered(position)]);
        }
        return;
    }
    let outer = bound.len();
    if let Expression::Call(name, args) = value
        && name == "lambda"
        && let Some((_, variables)) = args.split_last_mut()
    {
        for variable in variables {
            bound.push(variable.as_str().unwrap_or_default().to_owned());
            *variable = numbered(bound.len() - 1);
        }
    }
    value.for_each_child_mut(&mut |child| number_variables(child, bound));
    bound.truncate(outer);
}

/// The operands, with those of each nested call of `function` in its place.
fn operands<'a>(args: &'a [Expression], function: &'a str) -> impl Iterator<Item = &'a Expression> {
    let inner = move |it| arguments_of(it, function).unwrap_or(std::slice::from_ref(it));
    args.iter().flat_map(inner)
}
