//! Goes down through the nested deployments of a module, and decides for each resource of the listed
//! types whether it can be decorated.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::classic;
use super::super::collisions::{Path, collisions};
use super::super::finished::{
    MAX_LEVELS, declared_types, finished_template, linked_file, probed_id,
};
use super::super::masking::ingredients;
use super::super::sketch::{Sketch, Values};
use super::super::stand_ins::type_of;
use super::super::{Lowering, Prepared, Request, UNMASKABLE, prepare};
use super::refusals::{
    read_only_in_put_response, unreadable_member, why_not_movable, why_not_symbolic,
};
use super::repeats::Repeats;
use super::{ModuleObstacle, OPTIONS, received_ingredients};
use crate::arm::{Expression, Object, Resource, Template, call, object};
use crate::catalog::{self, Catalog, Shape};
use crate::db::Db;
use crate::deployment::{
    HOLDS_A_SECRET, ModifiedOptions, ONLY_IF_NOT_EXISTS, UNKNOWN_TYPE, read_from_put_response,
    unreadable, watched_state,
};
use crate::files::File;
use crate::hir::{Decl, ExprId, Name};

/// The sections of a file's template that the arguments of its modules are computed from.
#[salsa::tracked]
fn caller_values(db: &dyn Db, file: File) -> Template {
    Lowering::new(db, file).values_and_resources()
}

pub(super) fn survey<'db>(
    db: &'db dyn Db,
    module: Decl<'db>,
    options: &ModifiedOptions<'db>,
    outline: &Resource,
    arguments: Option<&Expression>,
) -> (Option<Changes<'db>>, Vec<ModuleObstacle>) {
    let template = linked_file(db, module).and_then(|file| finished_template(db, file).as_ref());
    let Some(template) = template else {
        return (None, Vec::new());
    };
    let catalog = catalog::azure(db);
    let outer = caller_values(db, module.file(db));
    let run = |colliding: FxHashSet<Path>| {
        let mut survey = Survey {
            catalog,
            options,
            colliding,
            path: vec![0],
            ids: FxHashMap::default(),
            obstacles: Vec::new(),
        };
        let mut caller = Values::new(catalog, outer, Sketch::unknown());
        let around = Surroundings::default();
        let changes = survey.call(outline, arguments, template, &mut caller, &around);
        (changes, survey)
    };
    let (mut changes, mut survey) = run(FxHashSet::default());
    let mut caller = outer.clone();
    let properties = object(arguments.map(|it| ("parameters", it.clone())));
    caller.resources = vec![Resource {
        body: Object::from_iter([("properties", properties)]),
        ..outline.clone()
    }];
    let found = collisions(db, &caller, &[Some(template)], &survey.ids);
    if !found.is_empty() {
        (changes, survey) = run(found.into_iter().flatten().collect());
    }
    (changes, survey.obstacles)
}

/// What to do to one template. Resources are given by their positions.
pub(super) struct Changes<'a> {
    pub(super) template: &'a Template,
    pub(super) own: Vec<(usize, Prepared)>,
    pub(super) nested: Vec<(usize, Changes<'a>)>,
    /// Of the secrets in its arguments, as expressions of the template around it.
    pub(super) ingredients: Vec<Expression>,
}

/// What the deployments around a template mean for its resources.
#[derive(Default)]
struct Surroundings {
    level: usize,
    repeats: Repeats,
    /// Some secret was computed in a way that cannot be followed.
    lacks_ingredients: bool,
}

impl Changes<'_> {
    fn masks_any(&self) -> bool {
        self.own.iter().any(|it| it.1.masked_body.is_some())
            || self.nested.iter().any(|it| it.1.masks_any())
    }
}

struct Survey<'a, 'db> {
    catalog: &'static Catalog,
    options: &'a ModifiedOptions<'db>,
    /// The resources that modules inside the call may deploy at once.
    colliding: FxHashSet<Path>,
    /// Of the deployment whose template is being surveyed.
    path: Path,
    /// The `Request::id` of each resource that is decorated.
    ids: FxHashMap<Path, Expression>,
    obstacles: Vec<ModuleObstacle>,
}

/// A reason, and whether a `secretsVersion` would remove it.
type Refusal = (String, bool);

impl Survey<'_, '_> {
    /// Goes into `template`, which `deployment` deploys with `arguments`.
    fn call<'t>(
        &mut self,
        deployment: &Resource,
        arguments: Option<&Expression>,
        template: &'t Template,
        caller: &mut Values<'_>,
        around: &Surroundings,
    ) -> Option<Changes<'t>> {
        let found = match arguments.filter(|_| self.options.secrets_version.is_some()) {
            Some(arguments) => ingredients(caller, arguments),
            None => Some(Vec::new()),
        };
        let inside = Surroundings {
            level: around.level + 1,
            repeats: around
                .repeats
                .inside(caller.template, deployment, arguments),
            lacks_ingredients: around.lacks_ingredients || found.is_none(),
        };
        let arguments = arguments.map(|it| caller.of(it)).unwrap_or_default();
        let mut changes = self.template(template, arguments, &inside)?;
        if changes.masks_any() {
            changes.ingredients = found.unwrap_or_default();
        }
        Some(changes)
    }

    /// `None` if nothing in `template` changes.
    fn template<'t>(
        &mut self,
        template: &'t Template,
        arguments: Sketch,
        around: &Surroundings,
    ) -> Option<Changes<'t>> {
        let mut values = Values::new(self.catalog, template, arguments);
        let symbols = classic::symbols(template);
        let (mut own, mut nested) = (Vec::new(), Vec::new());
        for (position, resource) in template.resources.iter().enumerate() {
            let (inner, item) = (resource.nested_template(), self.item(resource));
            if let Some(computed) = computed_template(template, resource)
                && !is_inactive(resource, &mut values)
            {
                self.refuse_all_in(computed);
            }
            let is_concerned = inner.is_some() || item.is_some();
            if !is_concerned || resource.is_existing || is_inactive(resource, &mut values) {
                continue;
            }
            if let Some(inner) = inner {
                // The module's author has decorated the resource in it already.
                if probed_id(resource).is_some() {
                    continue;
                }
                if around.level > MAX_LEVELS {
                    self.refuse_too_deep(inner);
                    continue;
                }
                let given = resource.arguments();
                self.path.push(position);
                let changes = self.call(resource, given, inner, &mut values, around);
                self.path.pop();
                nested.extend(changes.map(|it| (position, it)));
                continue;
            }
            // It is skipped whenever it exists.
            if resource.options.field(ONLY_IF_NOT_EXISTS).is_some() {
                continue;
            }
            match self.resource(position, &symbols[position], &mut values, around) {
                Ok(prepared) => own.push((position, prepared)),
                Err(refusal) => self.refuse(item, refusal),
            }
        }
        let positions = Vec::from_iter(own.iter().map(|it| it.0));
        if let Some(reason) = why_not_symbolic(template, &positions) {
            for (position, _) in own.drain(..) {
                self.refuse(
                    self.item(&template.resources[position]),
                    (reason.into(), false),
                );
            }
        }
        for (position, prepared) in &own {
            let id = prepared.request.id.clone();
            self.ids.insert(self.path_of(*position), id);
        }
        (!own.is_empty() || !nested.is_empty()).then_some(Changes {
            template,
            own,
            nested,
            ingredients: Vec::new(),
        })
    }

    fn path_of(&self, position: usize) -> Path {
        [&self.path[..], &[position]].concat()
    }

    /// The item of `types` that names the type of `resource`.
    fn item(&self, resource: &Resource) -> Option<ExprId> {
        let type_name = type_of(resource);
        let mut types = self.options.types.iter();
        Some(types.find(|it| it.1.eq_ignore_ascii_case(&type_name))?.0)
    }

    /// For each listed type that is named in a template which cannot be changed.
    fn refuse_all_in(&mut self, template: &Expression) {
        for &(item, name) in &self.options.types {
            if template.any(&|it| it.as_str().is_some_and(|it| it.eq_ignore_ascii_case(name))) {
                let reason = "the module deploys it from a template that is loaded as data, or evaluated in the outer scope";
                self.refuse(Some(item), (reason.into(), false));
            }
        }
    }

    fn refuse_too_deep(&mut self, template: &Template) {
        let declared = declared_types(template);
        for &(item, name) in &self.options.types {
            if declared.iter().any(|it| it.eq_ignore_ascii_case(name)) {
                let reason = format!("it lies more than {MAX_LEVELS} modules deep");
                self.refuse(Some(item), (reason, false));
            }
        }
    }

    fn refuse(&mut self, item: Option<ExprId>, (reason, needs_version): Refusal) {
        let obstacle = item.map(|item| ModuleObstacle {
            item,
            reason,
            needs_version,
        });
        if let Some(obstacle) = obstacle.filter(|it| !self.obstacles.contains(it)) {
            self.obstacles.push(obstacle);
        }
    }

    fn resource(
        &self,
        position: usize,
        symbol: &Name,
        values: &mut Values<'_>,
        around: &Surroundings,
    ) -> Result<Prepared, Refusal> {
        let for_good = |reason: &str| (reason.to_owned(), false);
        let template = values.template;
        let resource = &template.resources[position];
        let version = resource.identity.get("apiVersion");
        let version = version.map(|it| values.of(it)).and_then(|it| it.constant);
        let version = version.as_ref().and_then(|it| it.as_str());
        let known = version.and_then(|it| self.catalog.resource(&type_of(resource), it));
        let known = known.ok_or_else(|| for_good(UNKNOWN_TYPE))?;
        let name = resource.identity.get("name").cloned().unwrap_or_default();
        let variant = last_segment(&name, values);
        if !known.has_get(variant.as_deref()) {
            return Err(for_good("it has no GET, so its live state cannot be seen"));
        }
        if let Some(reason) = why_not_movable(resource) {
            return Err(for_good(reason));
        }
        if around.repeats.share(template, resource) {
            return Err(for_good(
                "the iterations of a loop of modules deploy the same one at once. `@batchSize(1)` on that loop would let it be skipped",
            ));
        }
        if self.colliding.contains(&self.path_of(position)) {
            return Err(for_good(
                "two parts of the module may deploy the same one at once. A `dependsOn` between them would let it be skipped",
            ));
        }
        if let Some(name) = read_only_in_put_response(template, position, known.body()) {
            return Err((read_from_put_response(&name), false));
        }
        let body = values.of_object(&resource.body);
        let tag = match known.body().shape() {
            Shape::Discriminated { discriminator, .. } if *discriminator == "name" => variant,
            Shape::Discriminated { discriminator, .. } => {
                let tag = resource.body.field(discriminator).map(|it| values.of(it));
                tag.and_then(|it| Some(it.constant?.as_str()?.to_owned()))
            }
            _ => None,
        };
        let watched = watched_state(known.body(), tag.as_deref());
        let option = |name: &str| call("parameters", [OPTIONS.into()]).get(name);
        let secrets_version = self
            .options
            .secrets_version
            .map(|_| option("secretsVersion"));
        if secrets_version.is_none() {
            if let Some(name) = unreadable_member(&watched, &body) {
                return Err((unreadable(name), true));
            }
            if body.holds_secret() {
                return Err((HOLDS_A_SECRET.into(), true));
            }
        }
        let placement = resource.identity.0.iter();
        let placement = placement.filter(|(key, _)| key.as_str() != Some("apiVersion"));
        let parts = Vec::from_iter(placement.map(|(_, value)| value.clone()));
        let request = Request {
            symbol: symbol.clone(),
            id: call("string", [parts.into()]),
            when: self.options.when.map(|_| option("when")),
            secrets_version,
            watched,
            has_annotations: true,
        };
        let mut prepared = prepare(request, resource, values)
            .filter(|it| it.masked_body.is_none() || !around.lacks_ingredients)
            .ok_or_else(|| for_good(UNMASKABLE))?;
        if prepared.masked_body.is_some() {
            let version = vec![option("secretsVersion"), received_ingredients()];
            prepared.request.secrets_version = Some(version.into());
        }
        Ok(prepared)
    }
}

/// The template of a nested deployment, where that is a value of the template around it.
fn computed_template<'a>(outer: &'a Template, deployment: &'a Resource) -> Option<&'a Expression> {
    let properties = deployment.body.field("properties")?.as_object()?;
    let template = properties.field("template")?;
    deployment
        .is_deployment()
        .then(|| classic::followed(outer, template))
}

/// Whether the call's arguments are certain to leave it out.
fn is_inactive(resource: &Resource, values: &mut Values<'_>) -> bool {
    let mut is = |value: Option<&Expression>, constant: serde_json::Value| {
        value.is_some_and(|it| values.of(it).constant == Some(constant))
    };
    is(resource.copy_loop.as_ref().map(|it| &it.count), 0.into())
        || is(resource.condition.as_ref(), false.into())
}

/// The `web` of `'app/web'` and of `format('{0}/{1}', app, 'web')`.
fn last_segment(name: &Expression, values: &mut Values<'_>) -> Option<String> {
    let end = match name {
        Expression::Call(function, args) if function == "format" => {
            let pattern = args.first()?.as_str()?;
            if pattern.ends_with('}') {
                args.last()?
            } else {
                &args[0]
            }
        }
        Expression::Call(function, args) if function == "concat" => args.last()?,
        _ => name,
    };
    let text = values.of(end).constant?;
    Some(text.as_str()?.rsplit('/').next()?.to_owned())
}
