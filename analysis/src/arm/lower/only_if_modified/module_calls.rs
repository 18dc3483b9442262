//! `@onlyIfModified({ types: [...] })` on a module call.
//!
//! A registry module exists only as JSON, so every module is treated as its finished template.
//! [`Survey`] goes down through the nested deployments with a sketch of each one's arguments, and
//! decides for each resource of the listed types. `always-modified` reports its obstacles, and the
//! build carries out its [`Changes`], so the two cannot disagree.
//!
//! `when` and `secretsVersion` reach each level through one added parameter. So do the
//! ingredients of the secrets that were computed on the way.

mod repeats;
mod rewrite;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::repeats::{Repeats, would_collide};
use super::classic::{self, Target};
use super::masking::ingredients;
use super::sketch::{Sketch, Values, as_object};
use super::stand_ins::{read_call, type_of};
use super::{DeclContext, Lowering, Prepared, Request, UNMASKABLE, prepare};
use crate::arm::{
    DEPLOYMENT_TYPE, Expression, JsonText, LanguageVersion, Module, Object, Resource, Template,
    call, object, read_template, template_text, write,
};
use crate::catalog::{self, Catalog, CatalogType, PropertyFlags, Shape};
use crate::config::config;
use crate::db::Db;
use crate::deployment::{
    HOLDS_A_SECRET, ModifiedOptions, ONLY_IF_NOT_EXISTS, UNKNOWN_TYPE, Watched, modified_options,
    read_from_put_response, unreadable, watched_state,
};
use crate::files::File;
use crate::hir::{Anchor, Decl, DeclKind, ExprId, Name, declarations};
use crate::interface::linked_interface;
use crate::resolve::link;
use crate::template::from_arm_json;

/// The parameter that is added to each template on the way, with `when` and `secretsVersion`.
const OPTIONS: &str = "tricepOnlyIfModified";
/// Its member for what the secrets in the arguments are computed from.
const INGREDIENTS: &str = "ingredients";

/// Nested deployments below this are left alone.
const MAX_LEVELS: usize = 32;

/// Why some resources of a listed type are deployed every time.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct ModuleObstacle {
    /// The item of `types`.
    pub item: ExprId,
    /// A clause that can follow "because".
    pub reason: String,
    /// Whether a `secretsVersion` would remove it.
    pub needs_version: bool,
}

/// The types that a module call could list, as its template spells them.
pub fn deployed_types<'db>(db: &'db dyn Db, module: Decl<'db>) -> Option<&'db [Name]> {
    Some(types_in_file(db, linked_file(db, module)?).as_ref()?)
}

#[salsa::tracked(returns(deref))]
pub fn module_obstacles<'db>(db: &'db dyn Db, module: Decl<'db>) -> Vec<ModuleObstacle> {
    let Some(options) = modified_options(db, module) else {
        return Vec::new();
    };
    let context = DeclContext::of(db, module);
    let mut lowering = Lowering::new(db, module.file(db));
    let params = context.body.field("params");
    let arguments = params.map(|it| lowering.arguments(&context, it));
    let mut outline = lowering.outline(&context);
    lowering.add_placement(&context, &mut outline.identity);
    survey(db, module, &options, &outline, arguments.as_ref()).1
}

impl<'db> Lowering<'db> {
    /// Makes a loop of modules serial if its iterations would collide on a decorated resource.
    pub(in crate::arm::lower) fn keep_probes_apart(
        &self,
        module: Decl<'db>,
        deployment: &mut Resource,
    ) {
        let db = self.db;
        let is_built = !self.is_for_plan() && self.dry_run.is_none() && self.build_error.is_none();
        if is_built
            && linked_file(db, module).is_some_and(|it| would_collide(db, deployment, it))
            && let Some(copy_loop) = &mut deployment.copy_loop
        {
            copy_loop.batch_size = Some(1.into());
        }
    }

    /// Applies the decorator of a module call, if it has one, to its `arguments` and `template`.
    /// `outline` is its deployment so far.
    pub(in crate::arm::lower) fn decorate_module(
        &mut self,
        context: &DeclContext<'db>,
        outline: &Resource,
        arguments: &mut Option<Expression>,
        template: &mut Expression,
    ) {
        let db = self.db;
        let Some(options) = modified_options(db, context.decl) else {
            return;
        };
        let mut passed = Object::default();
        for (name, value) in [
            ("when", options.when),
            ("secretsVersion", options.secrets_version),
        ] {
            if let Some(value) = value {
                passed.push(name, self.expression(context, value));
            }
        }
        let Expression::Json(text) = template else {
            return;
        };
        if config(db, self.file).always_deploy {
            return;
        }
        let Some(changes) = survey(db, context.decl, &options, outline, arguments.as_ref()).0
        else {
            return;
        };
        if !changes.ingredients.is_empty() {
            passed.push(
                INGREDIENTS,
                call("createArray", changes.ingredients.clone()),
            );
        }
        let Some(decorated) = rewritten(text, changes, !passed.is_empty()) else {
            let what = "`@onlyIfModified` in a module that is so large";
            self.unsupported(context.decl.at(Anchor::Name), what);
            return;
        };
        *text = Arc::new(decorated);
        if !passed.is_empty() {
            let mut all = arguments.take().unwrap_or_default().into_object();
            all.push(OPTIONS, object([("value", passed.into())]));
            *arguments = Some(all.into());
        }
    }
}

fn rewritten(text: &JsonText, changes: Changes<'_>, has_options: bool) -> Option<JsonText> {
    let json = from_arm_json(&text.written()).ok()?;
    write(&rewrite::template(json, changes, has_options)?).ok()
}

/// The module's file, unless it has errors that its callers are told of, such as a cycle.
fn linked_file<'db>(db: &'db dyn Db, module: Decl<'db>) -> Option<File> {
    linked_interface(db, module)?;
    link(db, module).file()
}

#[salsa::tracked]
fn finished_template(db: &dyn Db, file: File) -> Option<Template> {
    read_template(&template_text(db, file).as_ref().ok()?.compact()).ok()
}

#[salsa::tracked]
fn types_in_file(db: &dyn Db, file: File) -> Option<Vec<Name>> {
    let mut pending = vec![(finished_template(db, file).as_ref()?, 0)];
    let mut found = BTreeSet::new();
    while let Some((template, level)) = pending.pop() {
        for resource in template.resources.iter().filter(|it| !it.is_existing) {
            let type_name = resource.identity.get("type").and_then(Expression::as_str);
            if let Some(nested) = nested_template(resource).filter(|_| level < MAX_LEVELS) {
                pending.push((nested, level + 1));
            }
            found.extend(type_name.filter(|it| !it.eq_ignore_ascii_case(DEPLOYMENT_TYPE)));
        }
    }
    Some(found.into_iter().map(Name::from).collect())
}

/// The sections of a file's template that the arguments of its modules are computed from.
#[salsa::tracked]
fn caller_values(db: &dyn Db, file: File) -> Template {
    let (mut lowering, mut template) = (Lowering::new(db, file), Template::default());
    for &decl in declarations(db, file) {
        if matches!(
            decl.kind(db),
            DeclKind::Param | DeclKind::Var | DeclKind::Type
        ) {
            lowering.add_declaration(&DeclContext::of(db, decl), &mut template, &mut Vec::new());
        }
    }
    template
}

fn survey<'db>(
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
    let mut caller = Values::new(
        catalog,
        caller_values(db, module.file(db)),
        Sketch::unknown(),
    );
    let mut survey = Survey {
        catalog,
        options,
        obstacles: Vec::new(),
    };
    let around = Surroundings::default();
    let changes = survey.call(outline, arguments, template, &mut caller, &around);
    (changes, survey.obstacles)
}

/// What to do to one template. Resources are given by their positions.
struct Changes<'a> {
    template: &'a Template,
    own: Vec<(usize, Prepared)>,
    nested: Vec<(usize, Changes<'a>)>,
    /// Of the secrets in its arguments, as expressions of the template around it.
    ingredients: Vec<Expression>,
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
            let (inner, item) = (nested_template(resource), self.item(resource));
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
                if around.level <= MAX_LEVELS && !is_probe(resource) {
                    let given = given_arguments(resource);
                    let changes = self.call(resource, given, inner, &mut values, around);
                    nested.extend(changes.map(|it| (position, it)));
                }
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
        (!own.is_empty() || !nested.is_empty()).then_some(Changes {
            template,
            own,
            nested,
            ingredients: Vec::new(),
        })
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

fn received_ingredients() -> Expression {
    let options = call("parameters", [OPTIONS.into()]);
    call("tryGet", [options, INGREDIENTS.into()])
}

fn given_arguments(deployment: &Resource) -> Option<&Expression> {
    as_object(deployment.body.field("properties")?)?.field("parameters")
}

fn nested_template(resource: &Resource) -> Option<&Template> {
    match &resource.module {
        Some(Module::Inline(inline)) => inline.template().ok(),
        _ => None,
    }
}

/// The template of a nested deployment, where that is a value of the template around it.
fn computed_template<'a>(outer: &'a Template, deployment: &'a Resource) -> Option<&'a Expression> {
    let properties = as_object(deployment.body.field("properties")?)?;
    let template = properties.field("template")?;
    let is_deployment = type_of(deployment).eq_ignore_ascii_case(DEPLOYMENT_TYPE);
    is_deployment.then(|| classic::followed(outer, template))
}

/// Whether the module's author has decorated the resource in this deployment already.
fn is_probe(deployment: &Resource) -> bool {
    let is_pattern = |it: &Expression| it.as_str() == Some("tricep-probe-{0}");
    let name = deployment.identity.get("name");
    name.is_some_and(|it| it.any(&is_pattern))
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

/// Why the resource cannot be moved into a nested deployment.
fn why_not_movable(resource: &Resource) -> Option<&'static str> {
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
fn unreadable_member<'a>(watched: &Watched, body: &'a Sketch) -> Option<&'a str> {
    body.members
        .iter()
        .find_map(|(name, member)| match watched.member(name) {
            Watched::Unreadable => member.may_be_set().then_some(name.as_str()),
            inner @ Watched::Members { .. } => unreadable_member(inner, member),
            _ => None,
        })
}

/// Calls `visit` for each expression of the template that may read a resource.
fn for_each_part(template: &Template, visit: &mut dyn FnMut(&Expression)) {
    fn walk(part: &Expression, visit: &mut dyn FnMut(&Expression)) {
        visit(part);
        part.for_each_child(&mut |child| walk(child, visit));
    }
    let bodies = template.resources.iter().map(|it| &it.body);
    for (_, value) in bodies.chain([&template.outputs]).flat_map(|it| &it.0) {
        walk(value, visit);
    }
}

/// A property that the template reads from the response to the resource's PUT, and a GET lacks.
fn read_only_in_put_response(
    template: &Template,
    position: usize,
    body: CatalogType,
) -> Option<String> {
    let mut found = None;
    for_each_part(template, &mut |part| {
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
fn why_not_symbolic(template: &Template, moved: &[usize]) -> Option<&'static str> {
    if moved.is_empty() {
        return None;
    }
    let is_moved = |type_name: &str| {
        let mut resources = moved.iter().map(|&it| &template.resources[it]);
        resources.any(|it| type_of(it) == type_name)
    };
    for (position, resource) in template.resources.iter().enumerate() {
        let properties = resource.body.field("properties").and_then(as_object);
        if template.language == LanguageVersion::V1
            && type_of(resource).eq_ignore_ascii_case(DEPLOYMENT_TYPE)
            && properties.is_some_and(|it| it.field("template").is_some())
        {
            return Some("its template evaluates a nested one in the outer scope");
        }
        for entry in &resource.depends_on {
            match classic::target(template, entry, Some(position)) {
                Target::Id(type_name, None) if !is_moved(&type_name) => {}
                Target::Id(_, None) | Target::Unknown => {
                    return Some("its template has a `dependsOn` that cannot be followed");
                }
                _ => {}
            }
        }
    }
    let mut is_lost = false;
    for_each_part(template, &mut |part| {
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
