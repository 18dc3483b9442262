//! Finding the resources that an id, a name or a symbol means.

use tricep_analysis::arm::eval::Kind;
use tricep_analysis::arm::{Expression, call};
use tricep_analysis::resolve::TargetScope;
use tricep_analysis::template::{MANAGEMENT_GROUP_TYPE, RESOURCE_GROUP_TYPE};

use super::{Depth, Piece, Text};
use crate::read::values::at_index;
use crate::read::{Resource, Template};

/// How many indices are tried for one loop.
const MAX_INDICES: usize = 24;

/// A resource, one item of a loop of them, or a whole loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) resource: usize,
    pub(crate) index: Option<Expression>,
}

impl Target {
    pub(crate) fn whole(resource: usize) -> Target {
        Target {
            resource,
            index: None,
        }
    }
}

/// The ids of a template's resources.
#[derive(Default)]
pub(crate) struct Directory {
    entries: Vec<Entry>,
}

struct Entry {
    id: Expression,
    /// Of the id and of the name. Those of a loop have its index as a hole.
    segments: [Vec<Text>; 2],
    /// The id as a compiled template computes it, if that splits the name.
    split_id: Option<Expression>,
}

impl Template<'_> {
    /// The id of the scope or the resource that holds `resource` and its parents. Empty for the tenant.
    pub(crate) fn holder_id(&self, resource: &Resource<'_>) -> Expression {
        let outer = self.moved_scope_id(resource.subscription.as_ref(), resource.group.as_ref());
        let Some(scope) = &resource.scope else {
            return outer;
        };
        let text = self.text(scope, Depth::Variables);
        let start = text.start().to_ascii_lowercase();
        if text.is("/") {
            "".into()
        } else if start.is_empty() || start.starts_with('/') {
            scope.clone()
        } else if start.starts_with(&MANAGEMENT_GROUP_TYPE.to_ascii_lowercase())
            && text.segments().len() == 3
        {
            call("concat", ["/providers/".into(), scope.clone()])
        } else {
            call("concat", [outer, "/providers/".into(), scope.clone()])
        }
    }

    /// One name for each level of its type, unless a hole hides the slashes.
    pub(crate) fn name_segments(&self, resource: &Resource<'_>) -> Option<Vec<Expression>> {
        if resource.levels() <= 1 {
            return Some(vec![resource.name.clone()]);
        }
        let segments = self.text(&resource.name, Depth::Segments).segments();
        let names = segments.iter().map(|it| self.expression(it));
        (segments.len() == resource.levels()).then(|| names.collect())
    }

    /// The id of a resource of this type and these names, in the place where `resource` lies.
    pub(crate) fn id_beside(
        &self,
        resource: &Resource<'_>,
        type_name: &str,
        names: Vec<Expression>,
    ) -> Expression {
        let holder = self.holder_id(resource);
        let is_at_home =
            resource.scope.is_none() && resource.subscription.is_none() && resource.group.is_none();
        let (function, first) = match self.scope {
            _ if holder.as_str() == Some("") => ("tenantResourceId", None),
            TargetScope::ResourceGroup if is_at_home => ("resourceId", None),
            TargetScope::Subscription if is_at_home => ("subscriptionResourceId", None),
            _ if resource.has_type(RESOURCE_GROUP_TYPE) && resource.group.is_none() => {
                ("subscriptionResourceId", resource.subscription.clone())
            }
            _ => ("extensionResourceId", Some(holder)),
        };
        call(
            function,
            first.into_iter().chain([type_name.into()]).chain(names),
        )
    }
}

fn split_name(resource: &Resource<'_>) -> Vec<Expression> {
    let parts = call("split", [resource.name.clone(), "/".into()]);
    (0..resource.levels() as i64)
        .map(|level| parts.clone().get(level))
        .collect()
}

fn ends_with(whole: &[Text], end: &[Text], is_same: fn(&Text, &Text) -> bool) -> bool {
    let mut pairs = whole.iter().rev().zip(end.iter().rev());
    !end.is_empty() && whole.len() >= end.len() && pairs.all(|(left, right)| is_same(left, right))
}

/// A string that names a resource.
struct Wanted {
    segments: Vec<Text>,
    /// It is a whole id, and not a name or the end of an id.
    is_id: bool,
}

impl Wanted {
    fn of(text: &Text) -> Wanted {
        Wanted {
            segments: text.segments(),
            is_id: text.start().starts_with('/'),
        }
    }

    /// Hand-written templates often compute an id in the wrong scope, so this leaves the scope out.
    fn without_scope(mut self) -> Wanted {
        if let Some(position) = self.segments.iter().rposition(|it| it.is("providers")) {
            self.segments.drain(..=position);
            self.is_id = false;
        }
        self
    }

    fn fits(&self, [id, name]: &[Vec<Text>; 2], is_same: fn(&Text, &Text) -> bool) -> bool {
        if self.is_id {
            return id.len() == self.segments.len() && ends_with(id, &self.segments, is_same);
        }
        ends_with(id, &self.segments, is_same) || ends_with(name, &self.segments, is_same)
    }
}

impl Directory {
    /// Lists the resources that `template` has gained.
    pub(crate) fn update(&mut self, template: &Template<'_>) {
        for resource in &template.resources[self.entries.len()..] {
            let id_with = |names| template.id_beside(resource, &resource.type_name, names);
            let names = template.name_segments(resource);
            let id = id_with(names.unwrap_or_else(|| split_name(resource)));
            self.entries.push(Entry {
                segments: [&id, &resource.name]
                    .map(|it| template.text(it, Depth::Variables).segments()),
                split_id: (resource.levels() > 1).then(|| id_with(split_name(resource))),
                id,
            });
        }
    }

    pub(crate) fn id(&self, template: &Template<'_>, target: &Target) -> Expression {
        for_item(template, target, &self.entries[target.resource].id)
    }

    /// Whether `value` is the target's `.id` letter for letter. Ids are compared in any case, but may be hashed too.
    pub(crate) fn is_spelt_as_id(
        &self,
        template: &Template<'_>,
        target: &Target,
        value: &Expression,
    ) -> bool {
        let entry = &self.entries[target.resource];
        let wanted = template.text(value, Depth::Variables);
        let mut ids = [&entry.id].into_iter().chain(&entry.split_id);
        ids.any(|id| template.text(&for_item(template, target, id), Depth::Variables) == wanted)
    }

    /// The resources that have this id, this name or this symbol in every deployment.
    pub(crate) fn find(&self, template: &Template<'_>, value: &Expression) -> Vec<Target> {
        let text = template.text(value, Depth::Variables);
        by_symbol(template, &text)
            .unwrap_or_else(|| self.search(template, &Wanted::of(&text), Depth::Variables))
    }

    /// Like `find`, for a string that is known to name something in the template.
    pub(crate) fn find_leniently(
        &self,
        template: &Template<'_>,
        value: &Expression,
    ) -> Vec<Target> {
        let mut found = self.find(template, value);
        for depth in [Depth::Variables, Depth::Defaults] {
            if found.is_empty() {
                let wanted = Wanted::of(&template.text(value, depth)).without_scope();
                found = self.search(template, &wanted, depth);
            }
        }
        found
    }

    /// The resources that some values of the parameters could make `value` name.
    pub(crate) fn candidates(&self, template: &Template<'_>, value: &Expression) -> Vec<Target> {
        let wanted = Wanted::of(&template.text(value, Depth::Variables)).without_scope();
        let entries = self.entries.iter().enumerate();
        let fitting = entries.filter(|(_, entry)| wanted.fits(&entry.segments, Text::may_equal));
        fitting
            .map(|(position, _)| Target::whole(position))
            .collect()
    }

    fn search(&self, template: &Template<'_>, wanted: &Wanted, depth: Depth) -> Vec<Target> {
        let mut found = Vec::new();
        let mut indices = None;
        for (position, entry) in self.entries.iter().enumerate() {
            let resource = &template.resources[position];
            let fits = |target: &Target| {
                [&entry.id].into_iter().chain(&entry.split_id).any(|id| {
                    let parts = [id, &resource.name].map(|it| for_item(template, target, it));
                    wanted.fits(
                        &parts.map(|it| template.text(&it, depth).segments()),
                        Text::eq_ignoring_case,
                    )
                })
            };
            let is_plain = resource.repeat.is_none() && depth == Depth::Variables;
            let is_found = is_plain && wanted.fits(&entry.segments, Text::eq_ignoring_case);
            if is_found {
                found.push(Target::whole(position));
            }
            let needs_no_more = is_found || is_plain && entry.split_id.is_none();
            if needs_no_more || !wanted.fits(&entry.segments, Text::may_equal) {
                continue;
            }
            if resource.repeat.is_none() {
                found.extend(Some(Target::whole(position)).filter(fits));
                continue;
            }
            let indices =
                indices.get_or_insert_with(|| possible_indices(template, &wanted.segments));
            let mut items = indices.iter().map(|index| Target {
                resource: position,
                index: Some(index.clone()),
            });
            found.extend(items.find(fits));
        }
        found
    }
}

fn for_item(template: &Template<'_>, target: &Target, value: &Expression) -> Expression {
    match (&template.resources[target.resource].repeat, &target.index) {
        (Some(repeat), Some(index)) => at_index(value, repeat.id, index),
        _ => value.clone(),
    }
}

/// `symbol`, `symbol[index]`, or the name of a loop.
fn by_symbol(template: &Template<'_>, text: &Text) -> Option<Vec<Target>> {
    let (symbol, index) = match text.0.as_slice() {
        _ if text.start().starts_with('/') => return None,
        [Piece::Literal(whole)] => {
            match whole.strip_suffix(']').and_then(|it| it.split_once('[')) {
                Some((name, digits)) => (Some(name), Some(Expression::Int(digits.parse().ok()?))),
                None => (Some(whole.as_str()), None),
            }
        }
        [
            Piece::Literal(start),
            Piece::Hole(index),
            Piece::Literal(end),
        ] if end == "]" => (Some(start.strip_suffix('[')?), Some(index.clone())),
        _ => (None, None),
    };
    let mut found = Vec::new();
    for (resource, it) in template.resources.iter().enumerate() {
        let loop_name = it.repeat.as_ref().and_then(|it| it.name.as_ref());
        let is_loop_name =
            loop_name.is_some_and(|it| template.text(it, Depth::Variables).eq_ignoring_case(text));
        if symbol.is_some() && it.symbol == symbol || is_loop_name && index.is_none() {
            let index = index.clone().filter(|_| it.repeat.is_some());
            found.push(Target { resource, index });
        }
    }
    (!found.is_empty()).then_some(found)
}

/// The numbers in a string that could be the index of the item that it names.
fn possible_indices(template: &Template<'_>, segments: &[Text]) -> Vec<Expression> {
    let mut indices = Vec::new();
    for piece in segments.iter().rev().flat_map(|it| &it.0) {
        match piece {
            Piece::Hole(value) => value.walk(&mut |part| {
                if let Expression::Access(parts) = part
                    && parts.1.as_str().is_none()
                {
                    indices.push(parts.1.clone());
                }
                if template.kind(part) == Some(Kind::Int) {
                    indices.push(part.clone());
                }
            }),
            Piece::Literal(text) => {
                let numbers = text.split(|it: char| !it.is_ascii_digit());
                for number in numbers.filter_map(|digits| digits.parse::<i64>().ok()) {
                    indices.extend([number, (number - 1).max(0)].map(Expression::Int));
                }
            }
        }
    }
    indices.truncate(MAX_INDICES);
    // For a loop over an array that is written out.
    indices.extend((0..4).map(Expression::Int));
    indices
}
