//! Strings as rows of literal pieces and holes.

use std::borrow::Cow;

use tricep_analysis::arm::eval::Kind;
use tricep_analysis::arm::{Expression, call};
use tricep_analysis::resolve::TargetScope;
use tricep_analysis::template::RESOURCE_GROUP_TYPE;

use crate::read::Template;
use crate::read::values::{FOR, arguments_of, at_index, is_comment, name_in};

/// How many variables and calls one question may follow. They can refer to each other in a circle, or double at each
/// step.
pub(super) const FUEL: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Literal(String),
    Hole(Expression),
}

/// No literal piece is empty, or follows another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Text(pub(crate) Vec<Piece>);

/// How far variables are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Only those that hide a slash, so that each name keeps the variable that it was written with.
    Segments,
    Variables,
    /// Also the defaults of parameters, which a deployment may replace.
    Defaults,
}

impl Text {
    fn push_literal(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Piece::Literal(last)) => last.push_str(text),
            _ => self.0.push(Piece::Literal(text.to_owned())),
        }
    }

    fn append(&mut self, other: &Text) {
        for piece in &other.0 {
            match piece {
                Piece::Literal(text) => self.push_literal(text),
                hole => self.0.push(hole.clone()),
            }
        }
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Piece::Literal(text)] => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is(&self, word: &str) -> bool {
        self.as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case(word))
    }

    /// The literal text before the first hole.
    pub(crate) fn start(&self) -> &str {
        literal(self.0.first())
    }

    fn end(&self) -> &str {
        literal(self.0.last())
    }

    fn has_slash(&self) -> bool {
        self.0.iter().any(|it| literal(Some(it)).contains('/'))
    }

    /// The parts between its slashes that are not empty.
    pub(crate) fn segments(&self) -> Vec<Text> {
        let (mut segments, mut current) = (Vec::new(), Text::default());
        for piece in &self.0 {
            let Piece::Literal(text) = piece else {
                current.0.push(piece.clone());
                continue;
            };
            for (position, part) in text.split('/').enumerate() {
                if position > 0 {
                    segments.push(std::mem::take(&mut current));
                }
                current.push_literal(part);
            }
        }
        segments.push(current);
        segments.retain(|it| !it.0.is_empty());
        segments
    }

    pub(crate) fn joined(start: &str, segments: &[Text]) -> Text {
        let mut joined = Text::default();
        for (position, segment) in segments.iter().enumerate() {
            joined.push_literal(if position == 0 { start } else { "/" });
            joined.append(segment);
        }
        joined
    }

    pub(crate) fn eq_ignoring_case(&self, other: &Text) -> bool {
        let is_same = |pair: (&Piece, &Piece)| match pair {
            (Piece::Literal(left), Piece::Literal(right)) => left.eq_ignore_ascii_case(right),
            (left, right) => left == right,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_same)
    }

    /// Whether some values of the holes could make the two equal, as far as their ends tell.
    pub(crate) fn may_equal(&self, other: &Text) -> bool {
        if let (Some(left), Some(right)) = (self.as_str(), other.as_str()) {
            return left.eq_ignore_ascii_case(right);
        }
        let is_same = |(left, right): (u8, u8)| left.eq_ignore_ascii_case(&right);
        let mut starts = self.start().bytes().zip(other.start().bytes());
        let mut ends = self.end().bytes().rev().zip(other.end().bytes().rev());
        starts.all(is_same) && ends.all(is_same)
    }
}

fn literal(piece: Option<&Piece>) -> &str {
    match piece {
        Some(Piece::Literal(text)) => text,
        _ => "",
    }
}

/// The texts and the arguments that `format` joins, unless its pattern does more than that.
pub(crate) fn format_parts(args: &[Expression]) -> Option<Vec<Expression>> {
    let (pattern, args) = args.split_first()?;
    let (mut rest, mut parts) = (pattern.as_str()?, Vec::new());
    while let Some(offset) = rest.find(['{', '}']) {
        let (text, brace) = rest.split_at(offset);
        parts.push(text.into());
        if brace.starts_with("{{") || brace.starts_with("}}") {
            parts.push(brace[..1].into());
            rest = &brace[2..];
        } else {
            let (digits, after) = brace.strip_prefix('{')?.split_once('}')?;
            parts.push(args.get(digits.parse::<usize>().ok()?)?.clone());
            rest = after;
        }
    }
    parts.push(rest.into());
    Some(parts)
}

fn current(function: &str, member: &str) -> Expression {
    call(function, []).get(member)
}

fn subscription_id(id: Option<&Expression>) -> Expression {
    let id = id
        .cloned()
        .unwrap_or_else(|| current("subscription", "subscriptionId"));
    call("concat", ["/subscriptions/".into(), id])
}

fn group_id(subscription: Option<&Expression>, name: Option<&Expression>) -> Expression {
    let name = name
        .cloned()
        .unwrap_or_else(|| current("resourceGroup", "name"));
    call(
        "concat",
        [
            subscription_id(subscription),
            "/resourceGroups/".into(),
            name,
        ],
    )
}

fn management_group_id(name: Option<&Expression>) -> Expression {
    let name = name
        .cloned()
        .unwrap_or_else(|| current("managementGroup", "name"));
    call(
        "concat",
        [
            "/providers/Microsoft.Management/managementGroups/".into(),
            name,
        ],
    )
}

impl Template<'_> {
    /// The id of the scope that the template is deployed to.
    pub(crate) fn scope_id(&self) -> Expression {
        match self.scope {
            TargetScope::ResourceGroup => group_id(None, None),
            TargetScope::Subscription => subscription_id(None),
            TargetScope::ManagementGroup => management_group_id(None),
            TargetScope::Tenant | TargetScope::Local => "".into(),
        }
    }

    /// The id of the scope that a resource's `subscriptionId` and `resourceGroup` name.
    pub(crate) fn moved_scope_id(
        &self,
        subscription: Option<&Expression>,
        group: Option<&Expression>,
    ) -> Expression {
        match (subscription, group) {
            (None, None) => self.scope_id(),
            (_, None) => subscription_id(subscription),
            (_, Some(_)) => group_id(subscription, group),
        }
    }

    pub(crate) fn text(&self, value: &Expression, depth: Depth) -> Text {
        let mut text = Text::default();
        self.flatten(value, depth, &mut { FUEL }, &mut text);
        text
    }

    pub(crate) fn constant_text(&self, value: &Expression) -> Option<String> {
        self.text(value, Depth::Variables)
            .as_str()
            .map(str::to_owned)
    }

    /// The opposite of `text`.
    pub(crate) fn expression(&self, text: &Text) -> Expression {
        let part = |piece: &Piece| match piece {
            Piece::Literal(text) => text.as_str().into(),
            Piece::Hole(value) => value.clone(),
        };
        match text.0.as_slice() {
            [] => "".into(),
            [only] if self.kind(&part(only)) != Some(Kind::Int) => part(only),
            pieces => call(
                "concat",
                ["".into()].into_iter().chain(pieces.iter().map(part)),
            ),
        }
    }

    /// `value`, past variables and accesses to what is written out.
    pub(crate) fn resolve<'a>(
        &'a self,
        value: &'a Expression,
        depth: Depth,
    ) -> Cow<'a, Expression> {
        self.resolve_within(value, depth, &mut { FUEL })
    }

    pub(super) fn resolve_within<'a>(
        &'a self,
        value: &'a Expression,
        depth: Depth,
        fuel: &mut usize,
    ) -> Cow<'a, Expression> {
        if *fuel == 0 {
            return Cow::Borrowed(value);
        }
        let variable = name_in(value, "variables").and_then(|name| self.variable(name));
        let parameter = name_in(value, "parameters").filter(|_| depth == Depth::Defaults);
        let default = parameter.and_then(|name| self.parameter(name)?.value.as_ref());
        if let Some(next) = variable.or(default) {
            *fuel -= 1;
            return self.resolve_within(next, depth, fuel);
        }
        match value {
            Expression::Access(parts) => {
                let base = self.resolve_within(&parts.0, depth, fuel);
                let key = self.resolve_within(&parts.1, depth, fuel);
                if let Some(part) = part_of(&base, &key).filter(|_| *fuel > 0) {
                    *fuel -= 1;
                    return Cow::Owned(self.resolve_within(&part, depth, fuel).into_owned());
                }
            }
            Expression::Call(name, args) if name == "add" => {
                if let [Expression::Int(left), Expression::Int(right)] = args[..] {
                    return Cow::Owned(left.saturating_add(right).into());
                }
            }
            _ => {}
        }
        Cow::Borrowed(value)
    }

    fn flatten(&self, value: &Expression, depth: Depth, fuel: &mut usize, text: &mut Text) {
        let resolved = self.resolve_within(value, depth, fuel);
        let keeps_variable = depth == Depth::Segments && *resolved != *value && {
            let mut whole = Text::default();
            self.flatten(&resolved, Depth::Variables, fuel, &mut whole);
            !whole.has_slash()
        };
        if keeps_variable {
            return text.0.push(Piece::Hole(value.clone()));
        }
        match &*resolved {
            Expression::String(literal) => return text.push_literal(literal),
            Expression::Int(number) => return text.push_literal(&number.to_string()),
            _ => {}
        }
        let parts = if *fuel > 0 {
            self.parts(&resolved, fuel)
        } else {
            None
        };
        match parts {
            Some(parts) => parts
                .iter()
                .for_each(|part| self.flatten(part, depth, fuel, text)),
            None => text.0.push(Piece::Hole(resolved.into_owned())),
        }
    }

    /// What `value` joins, if it is a string that is made of others.
    fn parts(&self, value: &Expression, fuel: &mut usize) -> Option<Vec<Expression>> {
        *fuel -= 1;
        match value {
            Expression::Call(name, args) => match name.as_str() {
                "concat" => Some(args.clone()),
                "format" => format_parts(args),
                "string"
                    if args.len() == 1
                        && matches!(self.kind(&args[0]), Some(Kind::Int | Kind::String)) =>
                {
                    Some(args.clone())
                }
                _ if name.ends_with("esourceId") => self.id_parts(name, args, fuel),
                _ => None,
            },
            Expression::Access(parts) if parts.1.as_str()?.eq_ignore_ascii_case("id") => {
                let Expression::Call(function, _) = &parts.0 else {
                    return None;
                };
                Some(vec![match function.as_str() {
                    "resourceGroup" => group_id(None, None),
                    "subscription" => subscription_id(None),
                    "managementGroup" => management_group_id(None),
                    _ => return None,
                }])
            }
            _ => None,
        }
    }

    /// The parts of a call of `resourceId` or its kin.
    fn id_parts(
        &self,
        function: &str,
        args: &[Expression],
        fuel: &mut usize,
    ) -> Option<Vec<Expression>> {
        let skipped = usize::from(function == "extensionResourceId");
        let (position, type_name) =
            args.iter()
                .enumerate()
                .skip(skipped)
                .find_map(|(position, arg)| {
                    let mut text = Text::default();
                    self.flatten(arg, Depth::Variables, fuel, &mut text);
                    text.has_slash().then_some((position, text))
                })?;
        let (given, names) = (&args[..position], &args[position + 1..]);
        let type_name = type_name.as_str()?.trim_matches('/');
        let (namespace, levels) = type_name.split_once('/')?;
        if levels.split('/').count() != names.len() {
            return None;
        }
        let is_in_subscription = function == "subscriptionResourceId"
            || function == "resourceId"
                && self.scope == TargetScope::Subscription
                && given.len() < 2;
        let holder = match (function, given) {
            ("extensionResourceId", [holder]) => holder.clone(),
            ("tenantResourceId", []) => "".into(),
            ("managementGroupResourceId", [] | [_]) => management_group_id(given.first()),
            (_, [] | [_]) if is_in_subscription => subscription_id(given.first()),
            ("resourceId", []) if self.scope != TargetScope::ResourceGroup => "".into(),
            ("resourceId", [] | [_]) if self.scope == TargetScope::ResourceGroup => {
                group_id(None, given.first())
            }
            ("resourceId", [subscription, group]) => group_id(Some(subscription), Some(group)),
            _ => return None,
        };
        let mut parts = vec![holder];
        if !is_in_subscription || !type_name.eq_ignore_ascii_case(RESOURCE_GROUP_TYPE) {
            parts.push(format!("/providers/{namespace}").as_str().into());
        }
        for (level, name) in levels.split('/').zip(names) {
            parts.extend([format!("/{level}/").as_str().into(), name.clone()]);
        }
        Some(parts)
    }
}

fn part_of(base: &Expression, key: &Expression) -> Option<Expression> {
    match (base, key) {
        (Expression::Object(members), Expression::String(key)) => members.field(key).cloned(),
        (Expression::Array(items), Expression::Int(index)) => {
            let mut items = items.iter().filter(|it| !is_comment(it));
            items.nth(usize::try_from(*index).ok()?).cloned()
        }
        _ => match arguments_of(base, FOR)? {
            [Expression::Int(id), _, item] => Some(at_index(item, *id, key)),
            _ => None,
        },
    }
}
