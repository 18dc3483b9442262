//! Why a resource of a finished template cannot be decorated.

use super::super::classic::{self, Target, for_each_part};
use super::super::order::Order;
use super::super::sketch::Sketch;
use super::super::stand_ins::{read_call, type_of};
use crate::arm::{Expression, LanguageVersion, Object, Resource, Template};
use crate::catalog::{CatalogType, PropertyFlags, Shape};
use crate::deployment::Watched;

/// Why the resource cannot be moved into a nested deployment.
pub(super) fn why_not_movable(resource: &Resource) -> Option<&'static str> {
    let is_own_state =
        |it: &Expression| matches!(it, Expression::Call(name, _) if name == "target");
    let is_computed = |name: &str| name.starts_with('[') || name.eq_ignore_ascii_case("copy");
    let body = &resource.body;
    if body.field("method").is_some() || resource.options.field("waitUntil").is_some() {
        Some("the module gives it `@patch` or `@waitUntil`")
    } else if body.0.iter().any(|(_, value)| value.any(&is_own_state)) {
        Some("its body uses `this`")
    } else if body.named().any(|(name, _)| is_computed(name)) {
        Some("a name at the top of its body is computed")
    } else if resource.identity.get("apiVersion")?.as_str().is_none() {
        Some("its API version is computed")
    } else {
        None
    }
}

/// The first property that `body` may set and that cannot be read back.
pub(super) fn unreadable_member<'a>(watched: &Watched, body: &'a Sketch) -> Option<&'a str> {
    body.members
        .iter()
        .find_map(|(name, member)| match watched.member(name) {
            Watched::Unreadable => member.may_be_set().then_some(name.as_str()),
            inner @ Watched::Members { .. } => unreadable_member(inner, member),
            _ => None,
        })
}

/// Calls `visit` for each expression of the template that may read a resource.
fn for_each_part_of(template: &Template, visit: &mut dyn FnMut(&Expression)) {
    let bodies = template.resources.iter().map(|it| &it.body);
    for members in bodies.chain([&template.outputs]) {
        for_each_part(members, visit);
    }
}

/// A property that the template reads from the response to the resource's PUT, and a GET lacks.
pub(super) fn read_only_in_put_response(
    template: &Template,
    position: usize,
    body: CatalogType,
) -> Option<String> {
    let mut found = None;
    for_each_part_of(template, &mut |part| {
        let mut names = Vec::new();
        let mut base = part;
        loop {
            match base {
                Expression::Access(parts) => {
                    names.push(&parts.1);
                    base = &parts.0;
                }
                Expression::Call(name, args) if name == "tryGet" && !args.is_empty() => {
                    names.extend(args[1..].iter().rev());
                    base = &args[0];
                }
                _ => break,
            }
        }
        let Expression::Call(function, args) = base else {
            return;
        };
        if function != "reference" || args.len() != 1 || names.is_empty() {
            return;
        }
        let is_target = match classic::target(template, &args[0], None) {
            Target::Symbol(target) => target == position,
            Target::Named(targets) | Target::Id(_, Some(targets)) => targets.contains(&position),
            Target::Id(type_name, None) => type_name == type_of(&template.resources[position]),
            Target::Unknown => false,
        };
        let path = names.iter().rev().filter_map(|it| it.as_str());
        if is_target && found.is_none() {
            found = first_not_returned(body, ["properties"].into_iter().chain(path));
        }
    });
    found
}

fn first_not_returned<'a>(
    mut ty: CatalogType,
    path: impl Iterator<Item = &'a str>,
) -> Option<String> {
    for name in path {
        if let Shape::Array { item, .. } = *ty.shape() {
            ty = item;
        }
        let mut properties = ty.properties().iter();
        let property = properties.find(|it| it.name.eq_ignore_ascii_case(name))?;
        let absent = PropertyFlags::NOT_RETURNED | PropertyFlags::WRITE_ONLY;
        if property.flags.intersects(absent) {
            return Some(name.to_owned());
        }
        ty = property.ty;
    }
    None
}

/// Why the template would break if the resources at `moved` were replaced, in `languageVersion` 2.0.
pub(super) fn why_not_symbolic(template: &Template, moved: &[usize]) -> Option<&'static str> {
    if moved.is_empty() {
        return None;
    }
    let order = Order::of(template);
    for (position, resource) in template.resources.iter().enumerate() {
        let properties = resource
            .body
            .field("properties")
            .and_then(Expression::as_object);
        if template.language == LanguageVersion::V1
            && resource.is_deployment()
            && properties.is_some_and(needs_outer_scope)
        {
            return Some("its template evaluates a nested one in the outer scope");
        }
        let is_followed = |entry| order.meant(position, entry).is_some();
        if !resource.depends_on.iter().all(is_followed) {
            return Some("its template has a `dependsOn` that cannot be followed");
        }
    }
    let mut is_lost = false;
    for_each_part_of(template, &mut |part| {
        if let (Some((_, address)), Expression::Call(_, args)) = (read_call(part), part) {
            is_lost |= match classic::target(template, address, None) {
                Target::Unknown => args.len() == 1,
                Target::Named(targets) => {
                    targets.len() > 1 || template.resources[targets[0]].copy_loop.is_some()
                }
                _ => false,
            };
        }
    });
    is_lost.then_some("its template has a `reference()` that cannot be followed")
}

/// `properties` are those of a deployment in a classic template. A nested template without
/// expressions, such as the verified modules' telemetry, means the same in either scope.
fn needs_outer_scope(properties: &Object) -> bool {
    let is_evaluated = |part: &Expression| match part {
        Expression::String(text) => text.starts_with('['),
        _ => matches!(part, Expression::Call(..) | Expression::Loop(_)),
    };
    properties.field("template").is_some_and(|template| {
        properties.field("expressionEvaluationOptions").is_some() || template.any(&is_evaluated)
    })
}
