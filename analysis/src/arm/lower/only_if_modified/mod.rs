//! `@onlyIfModified`: a resource is written unless its body and its live state are as the last
//! write left them.
//!
//! That write is remembered in a *record*, a deployment without resources whose output holds two
//! digests. In place of a resource `r`, the template has:
//!
//! | symbol | what it is |
//! |---|---|
//! | `r::last` | a read of the record, unless the run is forced |
//! | `r::probe` | the deployment that empties the record, compares, writes or keeps the resource, and fills the record |
//! | `r` | an `existing` stand-in that waits for the probe, if anything reads the resource |
//! | `r::ready` | an empty deployment that reads the stand-in, if a read by id needs that in order to wait |
//!
//! The shape follows from one rule of Resource Manager: it refuses to read anything whose state is
//! `Failed`. So the record is a deployment that cannot fail, it is empty while a write is under
//! way, and the live resource is read only if the record says that it was written successfully.
//! Keeping the digests in the deployment that writes would be cheaper, but after one failure no
//! later run could read them.
//!
//! The lowering is a pass over the IR, [`carry_out`], which is given a [`Request`] for each resource.
//! A decorator on a resource makes one request. One on a module call makes them for the module's
//! finished template, at any depth (`module_calls`).

mod classic;
mod collisions;
mod comparison;
mod digest;
mod finished;
mod masking;
mod module_calls;
mod nested;
mod obstacles;
mod order;
mod plain_values;
mod siblings;
mod sketch;
mod stand_ins;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::comparison::Comparison;
pub use self::module_calls::{ModuleObstacle, deployed_types, module_obstacles};
use self::nested::Subject;
pub use self::obstacles::resource_obstacle;
use self::plain_values::plain_values;
use self::sketch::{Sketch, Values};
use self::stand_ins::type_of;
use super::modules::deployment_properties;
use super::twins::{rename_while_inactive, restrict};
use super::{DeclContext, Lowering};
use crate::arm::write::write_compact;
use crate::arm::{
    CopyLoop, DEPLOYMENT_API_VERSION, DEPLOYMENT_TYPE, Expression, Object, Resource, Template,
    call, object,
};
use crate::catalog;
use crate::deployment::{Watched, modified_options, watched};
use crate::hir::Name;
use crate::resolve::TargetScope;

const APPLY: &str = "apply";
const LAST: &str = "last";
const PROBE: &str = "probe";
const READY: &str = "ready";
const RECORD: &str = "record";

/// The documented limit, less the brackets.
const MAX_EXPRESSION_LENGTH: usize = 24_574;
/// Well below that.
const MAX_CONVERTED_SIZE: usize = 20_000;

const UNMASKABLE: &str = "its body is too large or intricate to tell its secrets from the rest";

/// The members that Resource Manager keeps for any resource, also if its type does not declare them.
const COMMON_MEMBERS: [&str; 7] = [
    "kind",
    "location",
    "managedBy",
    "plan",
    "sku",
    "tags",
    "zones",
];

/// That one resource of a template be written only if it is modified.
pub(super) struct Request {
    symbol: Name,
    /// Text that differs from one resource to the next, and names its deployments.
    id: Expression,
    when: Option<Expression>,
    secrets_version: Option<Expression>,
    watched: Watched,
    /// Whether `metadata` describes the declaration, and so is no part of the resource's state.
    has_annotations: bool,
}

impl<'db> Lowering<'db> {
    /// Notes what the decorator of a resource asks for. `lower_if_modified` carries it out.
    pub(super) fn request_if_modified(&mut self, context: &DeclContext<'db>) {
        let db = self.db;
        let (Some(options), Ok(watched)) = (
            modified_options(db, context.decl),
            watched(db, context.decl),
        ) else {
            return;
        };
        let request = Request {
            symbol: self.symbol_name(context.decl),
            id: self.id(context),
            when: options.when.map(|it| self.expression(context, it)),
            secrets_version: options
                .secrets_version
                .map(|it| self.expression(context, it)),
            watched: watched.clone(),
            has_annotations: context.body.field("metadata").is_none(),
        };
        self.if_modified.push(request);
    }

    pub(super) fn lower_if_modified(&mut self, template: &mut Template) {
        if self.build_error.is_some() {
            return;
        }
        let prepared = self.prepare_requests(template);
        if !self.is_for_plan() && self.dry_run.is_none() {
            self.order_siblings(template, &prepared);
        }
        if !prepared.is_empty() {
            carry_out(template, prepared);
        }
    }

    /// Takes the requests, and gives those that can be granted.
    fn prepare_requests(&mut self, template: &Template) -> Vec<Prepared> {
        if self.if_modified.is_empty() {
            return Vec::new();
        }
        let mut values = Values::new(catalog::azure(self.db), template, Sketch::unknown());
        let requests = std::mem::take(&mut self.if_modified).into_iter();
        let prepared = requests.filter_map(|request| {
            let mut resources = values.template.resources.iter();
            let resource = resources.find(|it| it.symbol == request.symbol)?;
            prepare(request, resource, &mut values)
        });
        prepared.collect()
    }
}

/// A request, with what is compared in place of a body that holds secrets.
struct Prepared {
    request: Request,
    masked_body: Option<Expression>,
    comparison: Comparison,
}

/// `None` if the secrets cannot be taken out, so that the resource must be written every time.
fn prepare(mut request: Request, resource: &Resource, values: &mut Values<'_>) -> Option<Prepared> {
    let mut body = resource.body.clone();
    if request.has_annotations {
        body.remove("metadata");
    }
    for (name, _) in body.named().filter(|it| COMMON_MEMBERS.contains(&it.0)) {
        let member = request.watched.member_mut(name);
        if *member == Watched::Ignored {
            *member = Watched::Whole;
        }
    }
    let mut masked_body = None;
    if request.secrets_version.is_some() {
        let sketch = values.of_object(&body);
        if sketch.holds_secret() {
            masking::ignore_secrets(&mut request.watched, &sketch);
            masked_body = Some(masking::masked(values, &body.clone().into())?);
        }
    }
    let has_version = request.secrets_version.is_some();
    let version = resource.identity.get("apiVersion");
    let known = version.and_then(|it| values.catalog.resource(&type_of(resource), it.as_str()?));
    let plain =
        known.and_then(|it| plain_values(values, &body, it.body(), &request.watched, has_version));
    Some(Prepared {
        comparison: Comparison::new(&body, request.watched.clone(), plain, has_version),
        request,
        masked_body,
    })
}

/// The symbols of what is generated for one resource.
struct Symbols {
    last: Name,
    probe: Name,
    ready: Name,
}

/// Replaces each requested resource of a symbolic template with those that the overview lists.
fn carry_out(template: &mut Template, requests: Vec<Prepared>) {
    let symbols = template.resources.iter();
    let taken: FxHashSet<String> = symbols.map(|it| it.symbol.to_lowercase()).collect();
    let mut generated: FxHashMap<Name, Symbols> = FxHashMap::default();
    let mut pending: FxHashMap<Name, Prepared> = FxHashMap::default();
    for prepared in requests {
        let symbol = prepared.request.symbol.clone();
        let fresh = |role: &str| {
            let mut name = format!("{symbol}::{role}");
            while taken.contains(&name.to_lowercase()) {
                name.push('_');
            }
            Name::from(name)
        };
        let [last, probe, ready] = [LAST, PROBE, READY].map(fresh);
        generated.insert(symbol.clone(), Symbols { last, probe, ready });
        pending.insert(symbol, prepared);
    }
    for mut resource in std::mem::take(&mut template.resources) {
        stand_ins::wait_for_probes(&mut resource, &generated);
        match pending.remove(&resource.symbol) {
            Some(prepared) => {
                let symbols = &generated[&resource.symbol];
                let all = replacements(resource, prepared, symbols, template.scope);
                template.resources.extend(all);
            }
            None => template.resources.push(resource),
        }
    }
    stand_ins::drop_unread(template, &generated);

    // Indented, these deployments and the templates in them would be mostly white space.
    let deployments =
        FxHashSet::from_iter(generated.values().flat_map(|it| [&it.probe, &it.ready]));
    for resource in &mut template.resources {
        if deployments.contains(&resource.symbol)
            && let Some(Ok(text)) = resource.body.get("properties").map(write_compact)
        {
            resource
                .body
                .set("properties", Expression::Json(Arc::new(text)));
        }
    }
}

fn replacements(
    mut resource: Resource,
    prepared: Prepared,
    symbols: &Symbols,
    scope: TargetScope,
) -> [Resource; 4] {
    let Prepared {
        request,
        masked_body,
        comparison,
    } = prepared;
    let mut metadata = None;
    if request.has_annotations {
        metadata = resource.body.remove("metadata");
    }
    // A deployment's name stays bound to the location where it was first used.
    let key_parts = [call("toLower", [request.id])].into_iter();
    let key = call("uniqueString", key_parts.chain(location(scope)));
    let (last, recorded) = record_read(&resource, symbols.last.clone(), &key, request.when);

    let subject = Subject {
        has_version: request.secrets_version.is_some(),
        is_masked: masked_body.is_some(),
        ..Subject::of(&resource, scope, comparison)
    };
    let mut arguments = subject.placement(&resource.identity);
    arguments.push(("body", std::mem::take(&mut resource.body).into()));
    if let Some(version) = request.secrets_version {
        let body = masked_body.map(|it| ("body", it));
        let members = [("secretsVersion", version)].into_iter().chain(body);
        arguments.push(("compared", object(members)));
    }
    arguments.iter_mut().for_each(|it| protect_keys(&mut it.1));
    arguments.push(("recorded", recorded));
    let nested = generated_template(subject.probe());
    let mut probe = Resource {
        symbol: symbols.probe.clone(),
        copy_loop: resource.copy_loop.clone(),
        condition: resource.condition.clone(),
        depends_on: std::mem::take(&mut resource.depends_on),
        ..deployment(
            deployment_name(PROBE, key.clone()),
            arguments,
            scope,
            nested,
        )
    };
    probe.depends_on.push(same_iteration(&last));
    let annotations = metadata.map(|it| ("metadata".into(), it));
    probe.body.0.extend(annotations);

    let stand_in = Resource {
        copy_loop: unbatched(&resource),
        is_existing: true,
        options: Object::default(),
        depends_on: vec![same_iteration(&probe)],
        ..resource
    };
    let ready = Resource {
        symbol: symbols.ready.clone(),
        copy_loop: stand_in.copy_loop.clone(),
        condition: stand_in.condition.clone(),
        depends_on: vec![same_iteration(&stand_in)],
        ..subject.ready(key, call("reference", [same_iteration(&stand_in)]))
    };
    let mut all = [last, probe, stand_in, ready];
    all.iter_mut().for_each(rename_while_inactive);
    all
}

/// The `existing` resource that reads the record, and the recorded digests: `{}` if the resource
/// must be written.
fn record_read(
    resource: &Resource,
    symbol: Name,
    key: &Expression,
    may_skip: Option<Expression>,
) -> (Resource, Expression) {
    let mut last = Resource {
        copy_loop: unbatched(resource),
        condition: resource.condition.clone(),
        ..optional_lookup(
            symbol,
            deployment_identity(deployment_name(RECORD, key.clone())),
        )
    };
    if let Some(known_at_start) = may_skip.clone().filter(|it| !it.any(&Expression::is_read)) {
        restrict(&mut last, known_at_start);
    }
    // With an API version, this would be a second GET.
    let mut record = call("reference", [same_iteration(&last)]);
    if let Some(is_read) = last.condition.clone() {
        record = call("if", [is_read, record, Expression::Null]);
    }
    let nothing = || Expression::from(Object::default());
    let digests = pick(record, &["outputs", "digests", "value"]);
    let mut recorded = call("coalesce", [digests, nothing()]);
    if let Some(may_skip) = may_skip {
        recorded = call("if", [may_skip, recorded, nothing()]);
    }
    (last, recorded)
}

/// The template around it already says what generated it.
fn generated_template(template: Template) -> Expression {
    let mut members = template.into_expression().into_object();
    members.remove("metadata");
    members.into()
}

/// Validation evaluates the keys in a deployment's parameters twice, and so fails on one that
/// stands in brackets. It leaves the result of `createObject` alone.
fn protect_keys(value: &mut Expression) {
    let has_risky_key = match value {
        Expression::Object(members) => members.0.iter().any(|(key, _)| may_be_bracketed(key)),
        _ => false,
    };
    if has_risky_key && value.size() <= MAX_CONVERTED_SIZE {
        let mut converted = value.clone();
        if loops_to_maps(&mut converted, None) {
            *value = converted.into_call();
            return;
        }
    }
    if !matches!(value, Expression::Call(..) | Expression::Access(_)) {
        value.for_each_child_mut(&mut protect_keys);
    }
}

fn may_be_bracketed(key: &Expression) -> bool {
    match key {
        Expression::String(text) => text.starts_with('[') && text.ends_with(']'),
        Expression::Call(function, args) if function == "format" => {
            let pattern = args.first().and_then(Expression::as_str);
            pattern.is_none_or(|it| it.starts_with(['[', '{']) && it.ends_with([']', '}']))
        }
        _ => true,
    }
}

/// Replaces each loop in `value`, which is the property `name`, by a `map`, since an expression can
/// hold no `copy`. Gives `false` if a loop chooses by its index what to read, which a lambda may
/// not.
fn loops_to_maps(value: &mut Expression, name: Option<&str>) -> bool {
    let mut is_possible = true;
    match value {
        Expression::Object(members) => {
            for (key, member) in &mut members.0 {
                is_possible &= loops_to_maps(member, key.as_str());
            }
        }
        Expression::Loop(repeated) => {
            let Some(name) = name else {
                return false;
            };
            let is_index = |it: &Expression| it.as_index_of(name).is_some();
            let reads_by_index =
                |it: &Expression| stand_ins::read_call(it).is_some() && it.any(&is_index);
            if repeated.input.any(&reads_by_index) {
                return false;
            }
            let index = Expression::from("tricepIndex");
            let mut input = std::mem::take(&mut repeated.input);
            input.replace_index(name, &call("lambdaVariables", [index.clone()]));
            let indexes = call("range", [0.into(), std::mem::take(&mut repeated.count)]);
            *value = call("map", [indexes, call("lambda", [index, input])]);
        }
        _ => value.for_each_child_mut(&mut |child| is_possible &= loops_to_maps(child, None)),
    }
    is_possible
}

/// A nested deployment, as yet without a symbol.
fn deployment(
    name: Expression,
    arguments: Vec<(&str, Expression)>,
    scope: TargetScope,
    template: Expression,
) -> Resource {
    let mut parameters = Object::default();
    for (name, value) in arguments {
        parameters.push(name, object([("value", value)]));
    }
    let mut body = Object::default();
    if let Some(location) = location(scope) {
        body.push("location", location);
    }
    let parameters = (!parameters.is_empty()).then(|| parameters.into());
    body.push(
        "properties",
        deployment_properties(parameters, ("template", template)),
    );
    Resource {
        identity: deployment_identity(name),
        body,
        ..Resource::default()
    }
}

/// `tricep-ROLE-KEY`.
fn deployment_name(role: &str, key: Expression) -> Expression {
    let pattern = format!("tricep-{role}-{{0}}");
    call("format", [pattern.as_str().into(), key])
}

fn deployment_identity(name: Expression) -> Object {
    Object::from_iter([
        ("type", DEPLOYMENT_TYPE.into()),
        ("apiVersion", DEPLOYMENT_API_VERSION.into()),
        ("name", name),
    ])
}

/// A deployment above a resource group must say where its record is kept.
fn location(scope: TargetScope) -> Option<Expression> {
    (scope != TargetScope::ResourceGroup).then(|| call("deployment", []).get("location"))
}

fn optional_lookup(symbol: Name, identity: Object) -> Resource {
    Resource {
        symbol,
        is_existing: true,
        options: Object::from_iter([("nullIfNotFound", Vec::new().into())]),
        identity,
        ..Resource::default()
    }
}

/// Only the writes go in batches.
fn unbatched(resource: &Resource) -> Option<CopyLoop> {
    let count = resource.copy_loop.as_ref()?.count.clone();
    Some(CopyLoop {
        count,
        batch_size: None,
    })
}

/// How another part of the same declaration names `resource`: in a loop, by the same index.
fn same_iteration(resource: &Resource) -> Expression {
    if resource.copy_loop.is_none() {
        return (&resource.symbol).into();
    }
    let pattern = format!("{}[{{0}}]", resource.symbol);
    call("format", [pattern.as_str().into(), call("copyIndex", [])])
}

/// `value.?a.?b`.
fn pick(value: Expression, names: &[&str]) -> Expression {
    names
        .iter()
        .fold(value, |value, &name| call("tryGet", [value, name.into()]))
}
