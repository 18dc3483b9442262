//! `@onlyIfModified`: a probe deployment decides whether anything changed, an apply deployment writes or keeps the
//! resource and leaves the record for the next probe, and the author's symbol becomes an `existing` resource.

use super::modules::deployment_properties;
use super::twins::{APPLY, twins};
use super::{DeclContext, Lowering};
use crate::arm::{
    CopyLoop, DEPLOYMENT_API_VERSION, DEPLOYMENT_TYPE, Expression, LanguageVersion, Object,
    Resource, Template, call, object,
};
use crate::deployment::{Watched, watched};
use crate::hir::{Anchor, ExprId};
use crate::resolve::{TargetScope, target_scope};
use crate::types::Flags;

const PROBE: &str = "probe";

/// What the two nested templates know of the resource.
struct Subject {
    scope: TargetScope,
    /// Whatever in it is not a literal comes from a parameter of the same name.
    identity: Object,
    /// `type@version`.
    kind: String,
    /// The top-level members of the body.
    members: Vec<Expression>,
    options: Object,
    watched: Watched,
}

impl<'db> Lowering<'db> {
    pub(super) fn compared(
        &mut self,
        context: &DeclContext<'db>,
        mut resource: Resource,
        condition: Option<ExprId>,
    ) -> Vec<Resource> {
        // What decorators say of the resource is no part of its state.
        let metadata = context
            .body
            .field("metadata")
            .is_none()
            .then(|| resource.body.remove("metadata"))
            .flatten();
        let Some(subject) = self.subject(context, &resource) else {
            self.unsupported(
                context.decl.at(Anchor::Name),
                "`@onlyIfModified` on a body whose top-level names are computed",
            );
            return Vec::new();
        };
        let location = (subject.scope != TargetScope::ResourceGroup)
            .then(|| call("deployment", []).get("location"));
        // A name stays bound to the location where it was first used.
        let key = call(
            "uniqueString",
            [call("toLower", [self.id(context)])]
                .into_iter()
                .chain(location.clone()),
        );
        let name = |role: &str| {
            call(
                "format",
                [format!("tricep-{role}-{{0}}").as_str().into(), key.clone()],
            )
        };

        let [probe, apply] = [PROBE, APPLY].map(|role| self.companion(context.decl, role));
        let index = resource.repeat.as_ref().map(|_| call("copyIndex", []));
        let [probed, applied] = [&probe, &apply].map(|it| {
            self.item_address(
                &DeclContext {
                    index: index.clone(),
                    ..context.clone()
                },
                it,
            )
        });
        let answer = |output: &str| {
            call("reference", [probed.clone()])
                .get("outputs")
                .get(output)
                .get("value")
        };
        let allowed = condition.map(|condition| self.expression(context, condition));
        let skip = allowed.map_or(answer("unchanged"), |allowed| {
            call("and", [allowed, answer("unchanged")])
        });

        let deployment = |symbol, role: &str, template: Template, own: Vec<(&str, Expression)>| {
            let placed = resource
                .identity
                .0
                .iter()
                .filter(|(_, value)| value.as_str().is_none())
                .cloned();
            let own = own
                .into_iter()
                .chain([("body", resource.body.clone().into())])
                .map(|(name, it)| (name.into(), it));
            let arguments: Object = placed
                .chain(own)
                .map(|(name, value)| (name, object([("value", value)])))
                .collect();
            let properties = deployment_properties(
                Some(arguments.into()),
                ("template", template.into_expression()),
            );
            Resource {
                symbol,
                identity: deployment_identity(name(role)),
                body: location
                    .iter()
                    .map(|it| ("location", it.clone()))
                    .chain([("properties", properties)])
                    .collect(),
                options: Object::default(),
                ..resource.clone()
            }
        };
        let mut probe = deployment(probe, PROBE, subject.probe(), vec![("record", name(APPLY))]);
        // A read is evaluated even where the condition is false, and then there is no probe to read.
        let if_probed = |value: Expression, otherwise: Expression| match &resource.condition {
            Some(condition) => call("if", [condition.clone(), value, otherwise]),
            None => value,
        };
        let [wanted, seen] =
            ["wanted", "seen"].map(|output| (output, if_probed(answer(output), "".into())));
        let given = vec![wanted, seen, ("skip", if_probed(skip, false.into()))];
        let mut apply = deployment(apply, APPLY, subject.apply(), given);
        apply.depends_on.push(probed.clone());
        // Only the writes go in batches.
        probe.repeat = probe.repeat.map(|repeat| CopyLoop {
            batch_size: None,
            ..repeat
        });
        let existing = Resource {
            repeat: probe.repeat.clone(),
            is_existing: true,
            options: Object::default(),
            body: metadata.map(|it| ("metadata", it)).into_iter().collect(),
            depends_on: vec![applied],
            ..resource
        };
        vec![probe, apply, existing]
    }

    fn subject(&self, context: &DeclContext<'db>, resource: &Resource) -> Option<Subject> {
        let (db, declared) = (self.db, self.resource_type(context)?);
        let mut watched = watched(db, context.decl).clone().ok()?;
        let names: Vec<&str> = resource
            .body
            .0
            .iter()
            .map(|(name, _)| name.as_str())
            .collect::<Option<_>>()?;
        if let Watched::Members(members) = &mut watched {
            // Such as `tags` on a type that does not declare them.
            let is_fallback = |name: &&&str| {
                declared
                    .body
                    .property(db, name)
                    .is_some_and(|it| it.flags.contains(Flags::FALLBACK))
            };
            members.extend(
                names
                    .iter()
                    .filter(is_fallback)
                    .map(|&name| (name.into(), Watched::Whole)),
            );
        }
        let inside = |(key, value): &(Expression, Expression)| {
            (
                key.clone(),
                if value.as_str().is_some() {
                    value.clone()
                } else {
                    call("parameters", [key.clone()])
                },
            )
        };
        Some(Subject {
            scope: target_scope(db, self.file),
            identity: resource.identity.0.iter().map(inside).collect(),
            kind: declared.to_string().to_ascii_lowercase(),
            members: names.into_iter().map(Expression::from).collect(),
            options: resource.options.clone(),
            watched,
        })
    }
}

impl Subject {
    /// A template of its own, because one template may not hold an `existing` and a deployed resource with one id.
    fn probe(&self) -> Template {
        let looked_up = |symbol: &str, identity: Object| Resource {
            symbol: symbol.into(),
            is_existing: true,
            options: Object::from_iter([("nullIfNotFound", Vec::new().into())]),
            identity,
            ..Resource::default()
        };
        let (live, last) = (
            self.read("live"),
            call(
                "reference",
                ["last".into(), DEPLOYMENT_API_VERSION.into(), "full".into()],
            ),
        );
        let wanted = call(
            "guid",
            [
                self.kind.as_str().into(),
                call("string", [parameter("body")]),
            ],
        );
        let seen = self.digest(live.clone());
        let state =
            |resource: &Expression| pick(resource.clone(), &["properties", "provisioningState"]);
        let recorded =
            |output: &str| pick(last.clone(), &["properties", "outputs", output, "value"]);
        let equals = |left: Expression, right: Expression| call("equals", [left, right]);
        let needs = vec![
            call("not", [equals(live.clone(), Expression::Null)]),
            equals(
                call(
                    "toLower",
                    [call("coalesce", [state(&live), "Succeeded".into()])],
                ),
                "succeeded".into(),
            ),
            equals(state(&last), "Succeeded".into()),
            equals(recorded("wanted"), wanted.clone()),
            equals(recorded("seen"), seen.clone()),
        ];
        let unchanged = call("not", [call("contains", [needs.into(), false.into()])]);
        self.template(
            &[("record", "string")],
            vec![
                looked_up("live", self.identity.clone()),
                looked_up("last", deployment_identity(parameter("record"))),
            ],
            [
                ("wanted", "string", wanted),
                ("seen", "string", seen),
                ("unchanged", "bool", unchanged),
            ],
        )
    }

    /// A plain condition would have complete mode and stacks delete the resource. The skipping twin keeps it declared.
    fn apply(&self) -> Template {
        let resource = Resource {
            symbol: "put".into(),
            options: self.options.clone(),
            identity: self.identity.clone(),
            body: self
                .members
                .iter()
                .map(|it| (it.clone(), call("tryGet", [parameter("body"), it.clone()])))
                .collect(),
            ..Resource::default()
        };
        let seen = call(
            "if",
            [
                parameter("skip"),
                parameter("seen"),
                self.digest(self.read("put")),
            ],
        );
        self.template(
            &[("wanted", "string"), ("seen", "string"), ("skip", "bool")],
            twins(resource, "keep".into(), parameter("skip")).into(),
            [
                ("wanted", "string", parameter("wanted")),
                ("seen", "string", seen),
            ],
        )
    }

    /// The body is a secure parameter, so that it stays out of the deployment history.
    fn template(
        &self,
        own: &[(&str, &str)],
        resources: Vec<Resource>,
        outputs: impl IntoIterator<Item = (&'static str, &'static str, Expression)>,
    ) -> Template {
        let placed = self
            .identity
            .0
            .iter()
            .filter_map(|(_, value)| Some((value.as_lookup()?.1, "string")));
        let parameters = placed
            .chain(own.iter().copied())
            .chain([("body", "secureObject")]);
        Template {
            scope: self.scope,
            language: LanguageVersion::V2,
            parameters: parameters
                .map(|(name, ty)| (name, object([("type", ty.into())])))
                .collect(),
            resources,
            outputs: outputs
                .into_iter()
                .map(|(name, ty, it)| (name, object([("type", ty.into()), ("value", it)])))
                .collect(),
            ..Template::default()
        }
    }

    fn read(&self, symbol: &str) -> Expression {
        call(
            "reference",
            [
                symbol.into(),
                self.identity.get("apiVersion").cloned().unwrap_or_default(),
                "full".into(),
            ],
        )
    }

    fn digest(&self, resource: Expression) -> Expression {
        call(
            "guid",
            [call("string", [project(resource, &self.watched, 0)])],
        )
    }
}

/// `depth` counts the lambdas around it.
fn project(value: Expression, watched: &Watched, depth: usize) -> Expression {
    let name = Expression::from(format!("v{depth}").as_str());
    let each = call("lambdaVariables", [name.clone()]);
    let mapped =
        |list: Expression, body: Expression| call("map", [list, call("lambda", [name, body])]);
    match watched {
        Watched::Whole => value,
        Watched::Members(members) => Expression::Array(
            members
                .iter()
                .map(|(name, it)| project(pick(value.clone(), &[name]), it, depth))
                .collect(),
        ),
        Watched::Items(item) => mapped(
            call("coalesce", [value, Vec::new().into()]),
            project(each, item, depth + 1),
        ),
        Watched::Entries(entry) => mapped(
            call(
                "items",
                [call("coalesce", [value, Object::default().into()])],
            ),
            vec![
                each.clone().get("key"),
                project(each.get("value"), entry, depth + 1),
            ]
            .into(),
        ),
    }
}

/// `value.?a.?b`.
fn pick(value: Expression, names: &[&str]) -> Expression {
    names
        .iter()
        .fold(value, |value, &name| call("tryGet", [value, name.into()]))
}

fn parameter(name: &str) -> Expression {
    call("parameters", [name.into()])
}

fn deployment_identity(name: Expression) -> Object {
    Object::from_iter([
        ("type", DEPLOYMENT_TYPE.into()),
        ("apiVersion", DEPLOYMENT_API_VERSION.into()),
        ("name", name),
    ])
}
