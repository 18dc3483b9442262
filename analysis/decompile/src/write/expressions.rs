//! Expressions: literals, operators in place of functions, and interpolation in place of `concat` and `format`.

use tricep_analysis::arm::eval::Kind;
use tricep_analysis::arm::{Expression, Object};
use tricep_analysis::builtins::{function, is_list_function};
use tricep_syntax::literals::escape;
use tricep_syntax::{property_key, quote};

use super::Writer;
use crate::identity::{Depth, format_parts};
use crate::names::identifier;
use crate::read::values::{COMMENT, FOR, INDEX, UNDECLARED, arguments_of, is_comment};

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Ternary,
    Coalesce,
    Or,
    And,
    Equality,
    Comparison,
    Sum,
    Product,
    Unary,
    Primary,
}

pub(super) struct Code {
    pub(super) text: String,
    precedence: Precedence,
}

impl Code {
    pub(super) fn new(text: String, precedence: Precedence) -> Code {
        Code { text, precedence }
    }

    pub(super) fn primary(text: String) -> Code {
        Code::new(text, Precedence::Primary)
    }

    /// In parentheses, unless it holds together at least this tightly.
    pub(super) fn operand(self, least: Precedence) -> String {
        if self.precedence < least {
            format!("({})", self.text)
        } else {
            self.text
        }
    }
}

fn operator(function: &str) -> Option<(&'static str, Precedence)> {
    Some(match function {
        "coalesce" => ("??", Precedence::Coalesce),
        "or" => ("||", Precedence::Or),
        "and" => ("&&", Precedence::And),
        "equals" => ("==", Precedence::Equality),
        "less" => ("<", Precedence::Comparison),
        "lessOrEquals" => ("<=", Precedence::Comparison),
        "greater" => (">", Precedence::Comparison),
        "greaterOrEquals" => (">=", Precedence::Comparison),
        "add" => ("+", Precedence::Sum),
        "sub" => ("-", Precedence::Sum),
        "mul" => ("*", Precedence::Product),
        "div" => ("/", Precedence::Product),
        "mod" => ("%", Precedence::Product),
        _ => return None,
    })
}

/// The text of a value that is written out, as `literal` reads it.
pub(crate) fn constant(value: &Expression) -> String {
    match value {
        Expression::Bool(value) => value.to_string(),
        Expression::Int(value) => value.to_string(),
        Expression::String(text) => string(text),
        Expression::Array(items) => block("[", items.iter().map(|it| line(it, constant)), "]"),
        Expression::Object(members) => {
            let member = |(key, value): &(Expression, Expression)| {
                line(key, |key| {
                    format!(
                        "{}: {}",
                        property_key(key.as_str().unwrap_or_default()),
                        constant(value)
                    )
                })
            };
            block("{", members.0.iter().map(member), "}")
        }
        // A fraction, which has no literal.
        Expression::Call(name, args) if args.len() == 1 => {
            format!("{name}({})", constant(&args[0]))
        }
        _ => "null".to_owned(),
    }
}

/// A script or a query is easier to read on lines of its own.
fn string(text: &str) -> String {
    let is_plain = !text.contains(|it: char| it.is_control() && it != '\n' && it != '\t');
    let has_lines = text.trim().matches('\n').count() >= 2;
    if is_plain && has_lines && !text.contains("'''") && !text.ends_with('\'') {
        return format!("'''\n{text}'''");
    }
    quote(text)
}

/// An item or a member with what goes before it, or else the comment that stands in its place.
fn line(entry: &Expression, write: impl FnOnce(&Expression) -> String) -> String {
    match arguments_of(entry, COMMENT) {
        Some([Expression::String(text), Expression::Bool(true)]) => format!(" {text}"),
        Some([Expression::String(text), _]) => format!("\n{text}"),
        _ => format!("\n{}", write(entry)),
    }
}

/// The formatter indents it. Each line comes with its line break before it.
pub(super) fn block(open: &str, lines: impl Iterator<Item = String>, close: &str) -> String {
    let inner: String = lines.collect();
    let end = if inner.is_empty() { "" } else { "\n" };
    format!("{open}{inner}{end}{close}")
}

impl Writer<'_> {
    pub(super) fn text(&mut self, value: &Expression) -> String {
        self.code(value).text
    }

    pub(super) fn code(&mut self, value: &Expression) -> Code {
        match value {
            Expression::Int(number) if *number < 0 => {
                Code::new(number.to_string(), Precedence::Unary)
            }
            Expression::String(text) => {
                let written = string(text);
                self.place.blocks += usize::from(written.contains('\n'));
                Code::primary(written)
            }
            Expression::Array(_) | Expression::Object(_) => {
                Code::primary(self.written_out(value, false))
            }
            Expression::Access(_) => self.chain(value),
            Expression::Call(name, args) => self.call(value, name, args),
            _ => Code::primary(constant(value)),
        }
    }

    /// A `for` can be a property's value only in the literal parts of a resource, and not in another property's loop.
    pub(super) fn written_out(&mut self, value: &Expression, allows_loops: bool) -> String {
        match value {
            Expression::Array(items) => {
                let lines = items
                    .iter()
                    .map(|item| line(item, |it| self.written_out(it, allows_loops)));
                let lines = lines.collect();
                self.bracketed("[", lines, "]")
            }
            Expression::Object(members) => {
                let lines = self.members(members, allows_loops);
                self.bracketed("{", lines, "}")
            }
            _ => self.text(value),
        }
    }

    fn bracketed(&mut self, open: &str, lines: Vec<String>, close: &str) -> String {
        self.place.blocks += 1;
        block(open, lines.into_iter(), close)
    }

    pub(super) fn members(&mut self, members: &Object, allows_loops: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for (key, value) in &members.0 {
            lines.push(line(key, |key| {
                let allows_loops = allows_loops && key.as_str().is_some();
                format!(
                    "{}: {}",
                    self.key(key),
                    self.property_value(value, allows_loops)
                )
            }));
        }
        lines
    }

    pub(super) fn property_value(&mut self, value: &Expression, allows_loops: bool) -> String {
        match arguments_of(value, FOR) {
            Some(args) if allows_loops => self.for_expression(args),
            _ => self.written_out(value, allows_loops),
        }
    }

    fn key(&mut self, key: &Expression) -> String {
        let escaped = arguments_of(key, "string").and_then(|args| args.first()?.as_str());
        match key.as_str().or(escaped) {
            Some(name) => property_key(name),
            None => self.interpolation(std::slice::from_ref(key)),
        }
    }

    fn call(&mut self, whole: &Expression, name: &str, args: &[Expression]) -> Code {
        if let Some(id) = self.symbolic_id(whole) {
            return Code::primary(id);
        }
        if let Some(code) = self.operation(name, args) {
            return code;
        }
        Code::primary(match (name, args) {
            (FOR, _) => self.mapped_loop(args),
            (INDEX, [Expression::Int(id)]) => self.loop_index(*id),
            (UNDECLARED, [Expression::String(name)]) => identifier(name),
            ("parameters", [Expression::String(name)]) => self.parameter(name),
            ("variables", [Expression::String(name)]) => self.variable(name),
            ("parameters" | "variables", [computed]) => self.computed_lookup(name, computed),
            ("lambdaVariables", [Expression::String(name)]) => self.lambda_variable(name),
            ("tryGet" | "indexFromEnd" | "tryIndexFromEnd", [_, _, ..]) => {
                return self.chain(whole);
            }
            _ if whole.is_read() => return self.chain(whole),
            ("json", [Expression::String(text)])
                if ["null", "true", "false", "[]", "{}"].contains(&text.trim()) =>
            {
                self.place.blocks += usize::from(text.contains(['[', '{']));
                text.trim().to_owned()
            }
            ("concat", [_, ..]) => return self.concat(whole, args),
            ("format", _) if let Some(parts) = format_parts(args) => self.interpolation(&parts),
            ("float", [number]) => {
                let digits = self.interpolation(std::slice::from_ref(number));
                format!("{}({digits})", self.qualified("json"))
            }
            _ => self.plain_call(name, args),
        })
    }

    pub(super) fn plain_call(&mut self, name: &str, args: &[Expression]) -> String {
        let callee = match self.symbols.get(&("functions", name.to_owned())) {
            Some(own) => own.clone(),
            None if function(name).is_some() => self.qualified(name),
            None => {
                self.refuse(format!("Bicep has no form for this call of `{name}`."));
                String::new()
            }
        };
        let module = args.first().and_then(|it| self.listed_module(it));
        let args = args.iter().map(|arg| match arguments_of(arg, "lambda") {
            Some(lambda) => self.lambda(lambda, module),
            None => self.text(arg),
        });
        format!("{callee}({})", args.collect::<Vec<_>>().join(", "))
    }

    /// A built-in function or decorator, with its namespace if a symbol hides it.
    pub(super) fn qualified(&self, name: &str) -> String {
        let own = self
            .place
            .function_parameters
            .iter()
            .flat_map(|it| it.values());
        if !self.names.contains(name) && !own.into_iter().any(|it| it == name) {
            return name.to_owned();
        }
        let namespace = function(name).map_or("sys", |it| it.namespace.name());
        format!(
            "{}.{name}",
            if is_list_function(name) {
                "az"
            } else {
                namespace
            }
        )
    }

    fn operation(&mut self, name: &str, args: &[Expression]) -> Option<Code> {
        Some(match (name, args) {
            ("if", [condition, then, otherwise]) => {
                let condition = self.code(condition).operand(Precedence::Or);
                let then = self.code(then).operand(Precedence::Or);
                let text = format!("{condition} ? {then} : {}", self.text(otherwise));
                Code::new(text, Precedence::Ternary)
            }
            ("not", [operand]) => match arguments_of(operand, "equals") {
                Some([left, right]) => self.equality("!", left, right),
                _ => {
                    let text = format!("!{}", self.code(operand).operand(Precedence::Primary));
                    Code::new(text, Precedence::Unary)
                }
            },
            ("equals", [left, right]) => self.equality("=", left, right),
            ("coalesce", [only]) => self.code(only),
            ("coalesce" | "and" | "or", [_, _, ..]) | (_, [_, _]) => {
                let (sign, precedence) = operator(name)?;
                self.binary(sign, precedence, args)
            }
            _ => return None,
        })
    }

    fn equality(&mut self, start: &str, left: &Expression, right: &Expression) -> Code {
        let (end, operands) = match [left, right].map(|it| arguments_of(it, "toLower")) {
            [Some([left]), Some([right])] => ("~", [left, right]),
            _ => ("=", [left, right]),
        };
        self.binary(
            &format!("{start}{end}"),
            Precedence::Equality,
            &operands.map(Clone::clone),
        )
    }

    fn binary(&mut self, sign: &str, precedence: Precedence, operands: &[Expression]) -> Code {
        let mut texts = Vec::new();
        for operand in operands {
            let code = self.code(operand);
            let is_looser =
                code.precedence < precedence || code.precedence == precedence && !texts.is_empty();
            // Few readers know how these two bind.
            let is_unclear = (precedence, code.precedence) == (Precedence::Or, Precedence::And);
            texts.push(if is_looser || is_unclear {
                format!("({})", code.text)
            } else {
                code.text
            });
        }
        Code::new(texts.join(&format!(" {sign} ")), precedence)
    }

    fn concat(&mut self, whole: &Expression, args: &[Expression]) -> Code {
        let kinds: Vec<_> = args.iter().map(|it| self.template.kind(it)).collect();
        let has = |kind| kinds.contains(&Some(kind));
        Code::primary(match self.template.kind(whole) {
            Some(Kind::String) if kinds == [Some(Kind::String)] => return self.code(&args[0]),
            Some(Kind::String) if !has(Kind::Array) && !has(Kind::Object) => {
                self.interpolation(args)
            }
            Some(Kind::Array) if kinds.iter().flatten().all(|it| *it == Kind::Array) => {
                self.spread(args)
            }
            _ => self.plain_call("concat", args),
        })
    }

    fn spread(&mut self, arrays: &[Expression]) -> String {
        let mut items = Vec::new();
        for array in arrays {
            match array {
                Expression::Array(own) if !own.iter().any(is_comment) => {
                    items.extend(own.iter().map(|it| self.text(it)));
                }
                _ => items.push(format!(
                    "...{}",
                    self.code(array).operand(Precedence::Primary)
                )),
            }
        }
        self.place.blocks += 1;
        format!("[{}]", items.join(", "))
    }

    /// Falls back to `format` where a hole would hold what Bicep allows in none.
    pub(super) fn interpolation(&mut self, parts: &[Expression]) -> String {
        let (mut texts, mut holes) = (Vec::new(), Vec::new());
        let (mut text, blocks_before) = (String::new(), self.place.blocks);
        let mut pending: Vec<Expression> = parts.iter().rev().cloned().collect();
        while let Some(part) = pending.pop() {
            match &part {
                Expression::String(piece) => text += piece,
                Expression::Int(number) => text += &number.to_string(),
                _ if let Some(inner) = self.string_parts(&part) => {
                    pending.extend(inner.into_iter().rev())
                }
                _ => {
                    texts.push(std::mem::take(&mut text));
                    holes.push(self.text(&part));
                }
            }
        }
        if self.place.blocks == blocks_before {
            let pieces = texts.iter().zip(&holes);
            let start: String = pieces
                .map(|(text, hole)| format!("{}${{{hole}}}", escape(text)))
                .collect();
            return format!("'{start}{}'", escape(&text));
        }
        let doubled = |text: &str| text.replace('{', "{{").replace('}', "}}");
        let pieces = texts.iter().enumerate();
        let start: String = pieces
            .map(|(number, text)| format!("{}{{{number}}}", doubled(text)))
            .collect();
        let pattern = quote(&(start + &doubled(&text)));
        format!(
            "{}({pattern}, {})",
            self.qualified("format"),
            holes.join(", ")
        )
    }

    /// What a hole would only join again.
    fn string_parts(&self, part: &Expression) -> Option<Vec<Expression>> {
        let Expression::Call(name, args) = part else {
            return None;
        };
        let is_scalar =
            |it: &Expression| !matches!(self.template.kind(it), Some(Kind::Array | Kind::Object));
        match (name.as_str(), args.as_slice()) {
            ("concat", _)
                if self.template.kind(part) == Some(Kind::String) && args.iter().all(is_scalar) =>
            {
                Some(args.clone())
            }
            ("format", _) => format_parts(args),
            ("string", [only])
                if matches!(self.template.kind(only), Some(Kind::Int | Kind::String)) =>
            {
                Some(args.clone())
            }
            _ => None,
        }
    }

    fn parameter(&self, name: &str) -> String {
        let own = self
            .place
            .function_parameters
            .as_ref()
            .and_then(|it| it.get(name));
        own.cloned()
            .unwrap_or_else(|| self.symbol("parameters", name))
    }

    /// Bicep cannot compute a symbol, so this picks from an object of all those that could be meant.
    fn computed_lookup(&mut self, section: &str, name: &Expression) -> String {
        let wanted = self.template.text(name, Depth::Variables);
        let is_variable = section == "variables";
        let declared = if is_variable {
            &self.template.variables
        } else {
            &self.template.parameters
        };
        let fitting = declared.iter().enumerate().filter(|(_, it)| {
            wanted.may_equal(&self.template.text(&it.name.into(), Depth::Variables))
        });
        let mut lines = Vec::new();
        for (position, key) in fitting
            .map(|(position, it)| (position, it.name))
            .collect::<Vec<_>>()
        {
            if is_variable && !self.may_name(crate::identity::Node::Variable(position)) {
                continue;
            }
            let symbol = if is_variable {
                self.variable(key)
            } else {
                self.parameter(key)
            };
            lines.push(format!("\n{}: {symbol}", property_key(key)));
        }
        format!("{}[{}]", self.bracketed("{", lines, "}"), self.text(name))
    }
}
