//! From JSON values to expressions, in a form where equal meanings look equal.
//!
//! Functions, parameters and variables get their declared spelling, and each `copyIndex` is tied to its loop. What
//! `Expression` has no variant for is a call whose name no template can spell: the constants below.

use rustc_hash::FxHashSet;
use tricep_analysis::arm::{Expression, Object, call, parse_expression};
use tricep_analysis::builtins::arm_function;
use tricep_analysis::resolve::TargetScope;
use tricep_analysis::template::LIST_OUTPUTS;

use super::json::Content;
use super::{Json, Line, Reader};
use crate::Problem;

/// `(loop, count, item)`, where `loop` is a number that no other loop of the template has.
pub(crate) const FOR: &str = "<for>";
/// `(loop)`: the position in that loop.
pub(crate) const INDEX: &str = "<index>";
/// `(text, is behind the previous line)`, as an item of an array or a key of an object.
pub(crate) const COMMENT: &str = "<comment>";
/// `(name)`: something that a pasted fragment uses and does not declare.
pub(crate) const UNDECLARED: &str = "<undeclared>";

/// The end of the warning about a mistake that the template may never run into.
pub(crate) const MISTAKE_NOTE: &str = " It has become a call of `fail`, for you to mend.";

/// The functions of templates that the table of built-in functions has no entry for.
const OTHER_FUNCTIONS: [&str; 5] = [
    "copyIndex",
    "lambda",
    "lambdaVariables",
    "references",
    LIST_OUTPUTS,
];

pub(crate) fn between_brackets(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('[')?.strip_suffix(']')?;
    (!inner.starts_with('[')).then_some(inner)
}

/// The value of a string that is no expression.
pub(crate) fn unescaped(text: &str) -> &str {
    let is_escaped = text.starts_with("[[") && text.ends_with(']');
    if is_escaped { &text[1..] } else { text }
}

pub(crate) fn arguments_of<'a>(value: &'a Expression, function: &str) -> Option<&'a [Expression]> {
    match value {
        Expression::Call(name, args) if name == function => Some(args),
        _ => None,
    }
}

/// The `name` in `function('name')`.
pub(crate) fn name_in<'a>(value: &'a Expression, function: &str) -> Option<&'a str> {
    let (called, name) = value.as_lookup()?;
    (called == function).then_some(name)
}

pub(crate) fn index_of(repeated: i64) -> Expression {
    call(INDEX, [repeated.into()])
}

pub(crate) fn is_comment(value: &Expression) -> bool {
    arguments_of(value, COMMENT).is_some()
}

/// `value` for the item `index` of the loop `repeated`.
pub(crate) fn at_index(value: &Expression, repeated: i64, index: &Expression) -> Expression {
    fn replace(value: &mut Expression, old: &Expression, new: &Expression) {
        if value == old {
            *value = new.clone();
        } else {
            value.for_each_child_mut(&mut |child| replace(child, old, new));
        }
    }
    let mut value = value.clone();
    replace(&mut value, &index_of(repeated), index);
    value
}

/// A value in which nothing is evaluated. `string` gives the value of each string and key.
pub(crate) fn literal(json: &Json, string: fn(&str) -> &str) -> Expression {
    match &json.content {
        Content::Scalar(value) => value.as_str().map_or(value.into(), |it| string(it).into()),
        Content::Array(items) => {
            let mut read = Vec::new();
            for item in items {
                push_item(&mut read, item, literal(item, string));
            }
            read.extend(comments(&json.comments.closing, false));
            read.into()
        }
        Content::Object(_) => {
            let mut read = Object::default();
            for (key, value) in data_members(json) {
                push_member(&mut read, value, string(key).into(), literal(value, string));
            }
            push_comments(&mut read, &json.comments.closing, false);
            read.into()
        }
    }
}

/// Of several with one key in any letter case, the last counts.
pub(crate) fn distinct_members(json: &Json) -> Vec<(&str, &Json)> {
    last_by(json, str::to_lowercase)
}

/// Inside a value, `http_proxy` and `HTTP_PROXY` are two keys.
fn data_members(json: &Json) -> Vec<(&str, &Json)> {
    last_by(json, str::to_owned)
}

fn last_by(json: &Json, spelling: fn(&str) -> String) -> Vec<(&str, &Json)> {
    let mut seen = FxHashSet::default();
    let members = json.members().iter().rev();
    let members = members.filter(|(key, _)| seen.insert(spelling(key)));
    let mut distinct: Vec<_> = members.map(|(key, value)| (key.as_str(), value)).collect();
    distinct.reverse();
    distinct
}

fn comments(texts: &[String], is_behind: bool) -> impl Iterator<Item = Expression> {
    let texts = texts.iter();
    texts.map(move |text| call(COMMENT, [text.as_str().into(), is_behind.into()]))
}

pub(super) fn push_comments(object: &mut Object, texts: &[String], is_behind: bool) {
    let entries = comments(texts, is_behind).map(|comment| (comment, Expression::Null));
    object.0.extend(entries);
}

fn push_item(items: &mut Vec<Expression>, json: &Json, item: Expression) {
    items.extend(comments(&json.comments.above, false));
    items.push(item);
    items.extend(comments(&json.comments.behind, true));
}

pub(super) fn push_member(object: &mut Object, json: &Json, key: Expression, value: Expression) {
    push_comments(object, &json.comments.above, false);
    object.push(key, value);
    push_comments(object, &json.comments.behind, true);
}

/// Whether this member stands for one property for each of its loops.
pub(super) fn is_loop_list(key: &str, value: &Json) -> bool {
    let loops = value.items();
    let are_loops = !loops.is_empty() && loops.iter().all(|it| it.member("input").is_some());
    are_loops && key.eq_ignore_ascii_case("copy")
}

/// A loop around the value that is being read.
#[derive(Clone)]
pub(super) struct OpenLoop {
    pub(super) id: i64,
    pub(super) name: String,
    /// That of a resource or an output, which `copyIndex()` means.
    pub(super) is_default: bool,
}

impl Reader<'_> {
    pub(crate) fn value(&mut self, json: &Json) -> Result<Expression, Problem> {
        Ok(match &json.content {
            Content::Scalar(value) => match value.as_str() {
                Some(text) => self.string(text, &json.line)?,
                None => value.into(),
            },
            Content::Array(items) => {
                let mut read = Vec::new();
                for item in items {
                    push_item(&mut read, item, self.value(item)?);
                }
                read.extend(comments(&json.comments.closing, false));
                read.into()
            }
            Content::Object(_) => self.object_without(json, &[])?.into(),
        })
    }

    pub(super) fn optional(
        &mut self,
        json: &Json,
        key: &str,
    ) -> Result<Option<Expression>, Problem> {
        json.get(key).map(|it| self.value(it)).transpose()
    }

    pub(super) fn object_without(
        &mut self,
        json: &Json,
        skipped: &[&str],
    ) -> Result<Object, Problem> {
        let mut read = Object::default();
        // Only a declaration has members to skip.
        let members = if skipped.is_empty() {
            data_members(json)
        } else {
            distinct_members(json)
        };
        for (key, value) in members {
            if skipped.iter().any(|it| it.eq_ignore_ascii_case(key)) {
                continue;
            }
            if !is_loop_list(key, value) {
                let key = self.string(key, &value.line)?;
                push_member(&mut read, value, key, self.value(value)?);
                continue;
            }
            push_comments(&mut read, &value.comments.above, false);
            for copy in value.items() {
                let name = self.optional(copy, "name")?.unwrap_or_default();
                push_member(&mut read, copy, name, self.copy(copy, false)?);
            }
        }
        push_comments(&mut read, &json.comments.closing, false);
        Ok(read)
    }

    /// The loop of a property, a variable or an output.
    pub(super) fn copy(&mut self, copy: &Json, is_default: bool) -> Result<Expression, Problem> {
        let count = self.count(copy)?;
        let id = self.open_loop(copy, is_default);
        let item = self.optional(copy, "input");
        self.loops.pop();
        Ok(call(FOR, [id.into(), count, item?.unwrap_or_default()]))
    }

    pub(super) fn count(&mut self, copy: &Json) -> Result<Expression, Problem> {
        let count = self.optional(copy, "count")?;
        let count = count.ok_or_else(|| copy.line.problem("This `copy` has no `count`."))?;
        let number = count.as_str().and_then(|digits| digits.parse().ok());
        Ok(number.map_or(count, Expression::Int))
    }

    pub(super) fn open_loop(&mut self, copy: &Json, is_default: bool) -> i64 {
        self.loop_count += 1;
        self.loops.push(OpenLoop {
            id: self.loop_count,
            name: copy.text("name").unwrap_or_default().to_owned(),
            is_default,
        });
        self.loop_count
    }

    fn string(&mut self, text: &str, line: &Line) -> Result<Expression, Problem> {
        let Some(mut value) = parsed(text, line)? else {
            return Ok(unescaped(text).into());
        };
        self.bind(&mut value, line)?;
        Ok(value)
    }

    pub(super) fn bind(&mut self, value: &mut Expression, line: &Line) -> Result<(), Problem> {
        if self.lacks("resourceGroup") && is_group_location(value) {
            let message = "This scope has no `resourceGroup()`, so its location is now `deployment().location`.";
            self.warnings.push(line.problem(message));
            *value = call("deployment", []).get("location");
        }
        let mut result = Ok(());
        value.for_each_child_mut(&mut |child| {
            if result.is_ok() {
                result = self.bind(child, line);
            }
        });
        result?;
        let Expression::Call(name, args) = value else {
            return Ok(());
        };
        let Some(spelt) = self.function_name(name) else {
            return Err(line.problem(format!(
                "Templates have no function `{name}`. If this is meant as text, start it with `[[`."
            )));
        };
        *name = spelt.as_str().into();
        match (spelt.as_str(), args.as_slice()) {
            ("copyIndex", args) => *value = self.loop_index(args, line),
            (section @ ("parameters" | "variables"), [Expression::String(name)]) => {
                *value = self.lookup(section, name, line);
            }
            (function, []) if self.lacks(function) => {
                let scope = self.scope.name();
                let reason = format!(
                    "The scope `{scope}` has no `{function}()`. If the template is for another, correct its `$schema`."
                );
                *value = self.failure(line, &reason);
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether `function()` describes a scope that a deployment of this template does not have.
    fn lacks(&self, function: &str) -> bool {
        let scopes: &[TargetScope] = match function {
            _ if self.is_fragment => return false,
            "resourceGroup" => &[TargetScope::ResourceGroup],
            "subscription" => &[TargetScope::ResourceGroup, TargetScope::Subscription],
            "managementGroup" => &[TargetScope::ManagementGroup],
            _ => return false,
        };
        !scopes.contains(&self.scope)
    }

    fn function_name(&self, name: &str) -> Option<String> {
        let own = self.function_names.iter().map(String::as_str);
        let mut others = OTHER_FUNCTIONS.into_iter().chain(own);
        if let Some(other) = others.find(|it| it.eq_ignore_ascii_case(name)) {
            return Some(other.to_owned());
        }
        match arm_function(name)?.name {
            "list*" => Some(format!("list{}", name.get("list".len()..)?)),
            spelt => Some(spelt.to_owned()),
        }
    }

    fn lookup(&mut self, section: &str, name: &str, line: &Line) -> Expression {
        let declared = match section {
            "parameters" => &self.parameter_names,
            _ => &self.variable_names,
        };
        if let Some(spelt) = declared.get(&name.to_lowercase()) {
            return call(section, [spelt.as_str().into()]);
        }
        if self.is_fragment {
            return call(UNDECLARED, [name.into()]);
        }
        self.failure(line, &format!("`{name}` is not among the {section}."))
    }

    /// The loop that a `copyIndex` with these arguments counts.
    pub(super) fn counted_loop(&self, args: &[Expression]) -> Option<i64> {
        let found = match args.first().and_then(Expression::as_str) {
            Some(name) => self
                .loops
                .iter()
                .rfind(|it| it.name.eq_ignore_ascii_case(name)),
            None => self.loops.iter().rfind(|it| it.is_default),
        };
        found.map(|it| it.id)
    }

    fn loop_index(&mut self, args: &[Expression], line: &Line) -> Expression {
        let index = match self.counted_loop(args) {
            Some(id) => index_of(id),
            None if self.is_fragment => call(UNDECLARED, ["i".into()]),
            None => return self.failure(line, "`copyIndex` stands outside its loop."),
        };
        match args.last().filter(|it| it.as_str().is_none()) {
            None | Some(Expression::Int(0)) => index,
            Some(offset) => call("add", [index, offset.clone()]),
        }
    }

    /// Resource Manager fails on such a mistake only if it evaluates it, and so does `fail`.
    fn failure(&mut self, line: &Line, reason: &str) -> Expression {
        let message = format!("{reason}{MISTAKE_NOTE}");
        self.warnings.push(line.problem(message));
        call("fail", [reason.into()])
    }
}

fn is_group_location(value: &Expression) -> bool {
    matches!(value, Expression::Access(parts)
        if parts.1.as_str().is_some_and(|it| it.eq_ignore_ascii_case("location"))
            && matches!(&parts.0, Expression::Call(name, args) if name.eq_ignore_ascii_case("resourceGroup") && args.is_empty()))
}

/// `None` if the string is no expression.
pub(super) fn parsed(text: &str, line: &Line) -> Result<Option<Expression>, Problem> {
    let parsed = between_brackets(text).map(parse_expression).transpose();
    parsed.map_err(|reason| {
        line.problem(format!(
            "This is malformed: {reason}. If it is meant as text, start it with `[[`."
        ))
    })
}
