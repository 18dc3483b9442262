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

mod digest;
mod nested;
mod stand_ins;

use self::nested::Subject;
use super::modules::deployment_properties;
use super::twins::{PROBE, rename_while_inactive, restrict};
use super::{DeclContext, Lowering};
use crate::arm::{
    CopyLoop, DEPLOYMENT_API_VERSION, DEPLOYMENT_TYPE, Expression, Object, Resource, Template,
    call, object,
};
use crate::deployment::{Watched, runtime_reads, watched};
use crate::hir::{ExprId, Name};
use crate::resolve::{TargetScope, target_scope};
use crate::types::Flags;

const LAST: &str = "last";
const READY: &str = "ready";
const RECORD: &str = "record";

/// Well below the 24,576 characters that an expression may have.
const MAX_CONVERTED_SIZE: usize = 20_000;

impl<'db> Lowering<'db> {
    /// What stands in the template for `resource`. `drop_unread_stand_ins` later removes what
    /// nothing needs.
    pub(super) fn lower_if_modified(
        &mut self,
        context: &DeclContext<'db>,
        mut resource: Resource,
        condition: Option<ExprId>,
    ) -> Vec<Resource> {
        // What decorators say of the resource is no part of its state.
        let mut metadata = None;
        if context.body.field("metadata").is_none() {
            metadata = resource.body.remove("metadata");
        }
        let Some(subject) = self.subject(context, &resource) else {
            return vec![resource];
        };
        // A deployment's name stays bound to the location where it was first used.
        let mut key_parts = vec![call("toLower", [self.id(context)])];
        key_parts.extend(location(subject.scope));
        let key = call("uniqueString", key_parts);

        let (last, recorded) = self.record_read(context, &resource, &key, condition);

        let mut arguments = subject.placement(&resource.identity);
        let mut body = Expression::from(std::mem::take(&mut resource.body));
        protect_keys(&mut body);
        arguments.extend([("key", key.clone()), ("body", body), ("recorded", recorded)]);
        let mut probe = Resource {
            symbol: self.generated_symbol(context.decl, PROBE),
            copy_loop: resource.copy_loop.clone(),
            condition: resource.condition.clone(),
            depends_on: std::mem::take(&mut resource.depends_on),
            ..deployment(PROBE, key.clone(), arguments, subject.probe())
        };
        probe.depends_on.push(same_iteration(&last));
        probe
            .body
            .0
            .extend(metadata.map(|it| ("metadata".into(), it)));

        let stand_in = Resource {
            copy_loop: unbatched(&resource),
            is_existing: true,
            options: Object::default(),
            depends_on: vec![same_iteration(&probe)],
            ..resource
        };
        let ready = Resource {
            symbol: self.generated_symbol(context.decl, READY),
            copy_loop: stand_in.copy_loop.clone(),
            condition: stand_in.condition.clone(),
            depends_on: vec![same_iteration(&stand_in)],
            ..subject.ready(key, full_read(&stand_in))
        };
        let mut all = vec![last, probe, stand_in, ready];
        all.iter_mut().for_each(rename_while_inactive);
        all
    }

    /// The `existing` resource that reads the record, and the recorded digests: `{}` if the
    /// resource must be written.
    fn record_read(
        &mut self,
        context: &DeclContext<'db>,
        resource: &Resource,
        key: &Expression,
        condition: Option<ExprId>,
    ) -> (Resource, Expression) {
        let mut last = Resource {
            copy_loop: unbatched(resource),
            condition: resource.condition.clone(),
            ..optional_lookup(
                self.generated_symbol(context.decl, LAST),
                deployment_identity(RECORD, key.clone()),
            )
        };
        let may_skip = condition.map(|it| self.expression(context, it));
        let is_known_at_start = runtime_reads(self.db, context.decl)
            .iter()
            .all(|read| !context.body.is_within(read.expr, condition));
        if let Some(may_skip) = may_skip.clone().filter(|_| is_known_at_start) {
            restrict(&mut last, may_skip);
        }

        let mut record = full_read(&last);
        if let Some(is_read) = last.condition.clone() {
            record = call("if", [is_read, record, Expression::Null]);
        }
        let nothing = || Expression::from(Object::default());
        let digests = pick(record, &["properties", "outputs", "digests", "value"]);
        let mut recorded = call("coalesce", [digests, nothing()]);
        if let Some(may_skip) = may_skip {
            recorded = call("if", [may_skip, recorded, nothing()]);
        }
        (last, recorded)
    }

    fn subject(&self, context: &DeclContext<'db>, resource: &Resource) -> Option<Subject> {
        let db = self.db;
        let declared = self.resource_type(context)?;
        let mut watched = watched(db, context.decl).clone().ok()?;
        let members: Vec<Expression> = resource
            .body
            .0
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        if let Watched::Members(watched_members) = &mut watched {
            for name in members.iter().filter_map(Expression::as_str) {
                // Such as `tags` on a type that does not declare them.
                let property = declared.body.property(db, name);
                if property.is_some_and(|it| it.flags.contains(Flags::FALLBACK)) {
                    watched_members.push((name.into(), Watched::Whole));
                }
            }
        }
        let mut identity = resource.identity.clone();
        for (key, value) in &mut identity.0 {
            if value.as_str().is_none() {
                *value = call("parameters", [key.clone()]);
            }
        }
        Some(Subject {
            scope: target_scope(db, self.file),
            identity,
            kind: declared.to_string().to_ascii_lowercase(),
            members,
            options: resource.options.clone(),
            watched,
        })
    }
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
            let is_index = |it: &Expression| it.as_lookup() == name.map(|name| ("copyIndex", name));
            let reads_by_index =
                |it: &Expression| stand_ins::read_call(it).is_some() && it.any(&is_index);
            if name.is_none() || repeated.input.any(&reads_by_index) {
                return false;
            }
            let index = Expression::from("tricepIndex");
            let mut input = std::mem::take(&mut repeated.input);
            input.rewrite(&mut |it| {
                if is_index(it) {
                    *it = call("lambdaVariables", [index.clone()]);
                }
            });
            let indexes = call("range", [0.into(), std::mem::take(&mut repeated.count)]);
            *value = call("map", [indexes, call("lambda", [index, input])]);
        }
        _ => value.for_each_child_mut(&mut |child| is_possible &= loops_to_maps(child, None)),
    }
    is_possible
}

/// A nested deployment called `tricep-ROLE-KEY`.
fn deployment(
    role: &str,
    key: Expression,
    arguments: Vec<(&str, Expression)>,
    template: Template,
) -> Resource {
    let mut parameters = Object::default();
    for (name, value) in arguments {
        parameters.push(name, object([("value", value)]));
    }
    let mut body = Object::default();
    if let Some(location) = location(template.scope) {
        body.push("location", location);
    }
    let template = ("template", template.into_expression());
    body.push(
        "properties",
        deployment_properties(Some(parameters.into()), template),
    );
    Resource {
        symbol: role.into(),
        identity: deployment_identity(role, key),
        body,
        ..Resource::default()
    }
}

fn deployment_identity(role: &str, key: Expression) -> Object {
    let pattern = format!("tricep-{role}-{{0}}");
    Object::from_iter([
        ("type", DEPLOYMENT_TYPE.into()),
        ("apiVersion", DEPLOYMENT_API_VERSION.into()),
        ("name", call("format", [pattern.as_str().into(), key])),
    ])
}

/// A deployment above a resource group must say where its record is kept.
fn location(scope: TargetScope) -> Option<Expression> {
    (scope != TargetScope::ResourceGroup).then(|| call("deployment", []).get("location"))
}

/// An `existing` resource that reads as null if it is missing.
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

/// A GET of `resource`, with the envelope around its properties.
fn full_read(resource: &Resource) -> Expression {
    let version = resource
        .identity
        .get("apiVersion")
        .cloned()
        .unwrap_or_default();
    call(
        "reference",
        [same_iteration(resource), version, "full".into()],
    )
}

/// `value.?a.?b`.
fn pick(value: Expression, names: &[&str]) -> Expression {
    names
        .iter()
        .fold(value, |value, &name| call("tryGet", [value, name.into()]))
}
