//! Finds the resources that each iteration of a parallel loop of modules deploys under one id.
//!
//! Resource Manager lets two modules write one resource at the same time, but not run two
//! deployments with one name, and the names of `@onlyIfModified` derive from the id. Names of their
//! own would give each writer its own record, and a write by one could go unseen by the other. So a
//! decorated call leaves such a resource undecorated. If the module itself decorates it, the loop
//! runs one iteration at a time.

use rustc_hash::FxHashSet;

use super::super::finished::{MAX_LEVELS, finished_template, may_hold_probes, probed_id};
use crate::arm::{Expression, Resource, Template};
use crate::db::Db;
use crate::files::File;

/// Whether the iterations of `deployment`, a call of the module `file`, would run one probe twice
/// at once.
pub(super) fn would_collide(db: &dyn Db, deployment: &Resource, file: File) -> bool {
    let arguments = deployment.arguments();
    let repeats = Repeats::default().inside(&Template::default(), deployment, arguments);
    if repeats.0.is_empty() || !may_hold_probes(db, file) {
        return false;
    }
    let template = finished_template(db, file).as_ref();
    template.is_some_and(|it| repeats.share_a_probe(it, 0))
}

/// For each parallel loop around a template, the names in lower case of the parameters that may
/// differ between its iterations.
#[derive(Default)]
pub(super) struct Repeats(Vec<FxHashSet<String>>);

impl Repeats {
    /// The loops around the template of `deployment`, which is a resource of `template`.
    pub(super) fn inside(
        &self,
        template: &Template,
        deployment: &Resource,
        arguments: Option<&Expression>,
    ) -> Repeats {
        let outer = self.0.iter().filter_map(|parameters| {
            varying_arguments(deployment, arguments, &|it| {
                varies(template, parameters, it)
            })
        });
        let is_parallel = deployment.copy_loop.as_ref().is_some_and(|it| {
            let one = Expression::Int(1);
            it.count != one && it.batch_size != Some(one)
        });
        let has_index = |value: &Expression| value.any(&|it| calls(it, &["copyIndex"]));
        let own = is_parallel.then(|| varying_arguments(deployment, arguments, &has_index));
        Repeats(outer.chain(own.flatten()).collect())
    }

    fn share_a_probe(&self, template: &Template, level: usize) -> bool {
        template.resources.iter().any(|resource| {
            if probed_id(resource).is_some() {
                return self.share(template, resource);
            }
            let nested = resource.nested_template().filter(|_| level < MAX_LEVELS);
            nested.is_some_and(|nested| {
                let inside = self.inside(template, resource, resource.arguments());
                inside.share_a_probe(nested, level + 1)
            })
        })
    }

    /// Whether all iterations of some loop agree on the id of `resource` and on deploying it.
    pub(super) fn share(&self, template: &Template, resource: &Resource) -> bool {
        self.0.iter().any(|parameters| {
            let identity = resource.identity.0.iter().map(|(_, value)| value);
            !identity
                .chain(guards(resource))
                .any(|it| varies(template, parameters, it))
        })
    }
}

/// `None` if the iterations may not all reach the same scope.
fn varying_arguments(
    deployment: &Resource,
    arguments: Option<&Expression>,
    varies: &dyn Fn(&Expression) -> bool,
) -> Option<FxHashSet<String>> {
    let placement = deployment.identity.named().filter(|it| it.0 != "name");
    let mut deciding = placement.map(|it| it.1).chain(guards(deployment));
    if deciding.any(varies) {
        return None;
    }
    let Some(arguments) = arguments else {
        return Some(FxHashSet::default());
    };
    let varying = arguments.as_object()?.named().filter(|it| varies(it.1));
    Some(varying.map(|it| it.0.to_ascii_lowercase()).collect())
}

/// What decides whether, and how often, `resource` is deployed.
fn guards(resource: &Resource) -> impl Iterator<Item = &Expression> {
    let count = resource.copy_loop.as_ref().map(|it| &it.count);
    resource.condition.iter().chain(count)
}

/// Whether `value` may differ between iterations that differ in `parameters` and in their names.
fn varies(template: &Template, parameters: &FxHashSet<String>, value: &Expression) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        let mut lookups = Vec::new();
        if is_unsteady(value, !parameters.is_empty(), &mut lookups) {
            return true;
        }
        for (is_parameter, name) in lookups {
            if is_parameter && parameters.contains(&name) {
                return true;
            }
            let definition = if is_parameter {
                let schema = template
                    .parameters
                    .field(&name)
                    .and_then(Expression::as_object);
                schema.and_then(|it| it.field("defaultValue"))
            } else {
                template.variables.field(&name)
            };
            if seen.insert((is_parameter, name)) {
                pending.extend(definition);
            }
        }
    }
    false
}

/// Whether `part` may differ whatever its parameters and variables are. Notes those in `lookups`,
/// with `true` for a parameter.
fn is_unsteady(part: &Expression, reads_vary: bool, lookups: &mut Vec<(bool, String)>) -> bool {
    if calls(part, &["parameters", "variables"]) {
        let name = part.as_lookup().map(|it| it.1.to_ascii_lowercase());
        let is_computed = name.is_none();
        lookups.extend(name.map(|it| (calls(part, &["parameters"]), it)));
        return is_computed;
    }
    // Of a deployment, only the name tells the iterations apart.
    if let Expression::Access(parts) = part
        && calls(&parts.0, &["deployment"])
        && parts.1.as_str() == Some("location")
    {
        return false;
    }
    let mut is_found =
        calls(part, &["deployment", "newGuid", "utcNow"]) || (reads_vary && part.is_read());
    part.for_each_child(&mut |child| {
        is_found = is_found || is_unsteady(child, reads_vary, lookups);
    });
    is_found
}

fn calls(part: &Expression, functions: &[&str]) -> bool {
    matches!(part, Expression::Call(name, _) if functions.iter().any(|it| name.eq_ignore_ascii_case(it)))
}
