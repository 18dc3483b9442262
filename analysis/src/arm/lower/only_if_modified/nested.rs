//! The nested templates of `@onlyIfModified`: the probe, the apply inside it, and the record that
//! both write.

use super::super::twins::twins;
use super::{READY, RECORD, deployment, digest, full_read, optional_lookup, pick, same_iteration};
use crate::arm::{Expression, LanguageVersion, Object, Resource, Template, call, object};
use crate::deployment::Watched;
use crate::resolve::TargetScope;

/// What the nested templates know of the resource.
pub(super) struct Subject {
    pub(super) scope: TargetScope,
    /// Whatever in it is not a literal comes from a parameter of the same name.
    pub(super) identity: Object,
    /// `type@version`.
    pub(super) kind: String,
    /// The top-level members of the body.
    pub(super) members: Vec<Expression>,
    pub(super) options: Object,
    pub(super) watched: Watched,
}

impl Subject {
    /// The arguments that tell a nested template the computed members of `identity`.
    pub(super) fn placement(&self, identity: &Object) -> Vec<(&str, Expression)> {
        self.computed_members()
            .map(|name| (name, identity.get(name).cloned().unwrap_or_default()))
            .collect()
    }

    /// A template of its own, because one template may not hold an `existing` and a deployed
    /// resource with one id.
    pub(super) fn probe(&self) -> Template {
        let wanted = call("variables", ["wanted".into()]);
        let is_same_body = call("variables", ["same".into()]);
        let recorded = |name: &str| pick(parameter("recorded"), &[name]);

        // Whatever fails from here on, the next run finds an empty record and writes.
        let clear = self.record("clear", Object::default().into());
        let live = Resource {
            condition: Some(is_same_body.clone()),
            ..optional_lookup("live".into(), self.identity.clone())
        };
        let exists = call(
            "not",
            [call("equals", [full_read(&live), Expression::Null])],
        );
        let seen = digest::of_live_state(full_read(&live), &self.watched);
        let is_same_state = call("and", [exists, call("equals", [recorded("seen"), seen])]);

        let mut arguments = self.placement(&self.identity);
        arguments.extend([
            ("key", parameter("key")),
            ("body", parameter("body")),
            (
                "digests",
                object([("wanted", wanted.clone()), ("seen", recorded("seen"))]),
            ),
            (
                "skip",
                call("if", [is_same_body, is_same_state, false.into()]),
            ),
        ]);
        let apply = Resource {
            depends_on: vec![same_iteration(&clear), same_iteration(&live)],
            ..deployment("apply", parameter("key"), arguments, self.apply())
        };
        Template {
            variables: Object::from_iter([
                ("wanted", digest::of_body(&self.kind, parameter("body"))),
                ("same", call("equals", [recorded("wanted"), wanted])),
            ]),
            ..self.template(&[("recorded", "object")], vec![live, clear, apply])
        }
    }

    /// A deployment that does nothing but evaluate `read`.
    pub(super) fn ready(&self, key: Expression, read: Expression) -> Resource {
        let template = Template {
            scope: self.scope,
            parameters: parameters([("found", "bool")]),
            ..Template::default()
        };
        let found = call("not", [call("equals", [read, Expression::Null])]);
        deployment(READY, key, vec![("found", found)], template)
    }

    /// A plain condition would have complete mode and stacks delete the resource. The skipping twin
    /// keeps it declared.
    fn apply(&self) -> Template {
        let mut body = Object::default();
        for name in &self.members {
            body.push(
                name.clone(),
                call("tryGet", [parameter("body"), name.clone()]),
            );
        }
        let resource = Resource {
            symbol: "put".into(),
            options: self.options.clone(),
            identity: self.identity.clone(),
            body,
            ..Resource::default()
        };
        let [keep, put] = twins(resource, "keep".into(), parameter("skip"));

        let written = object([
            ("wanted", parameter("digests").get("wanted")),
            (
                "seen",
                digest::of_live_state(full_read(&put), &self.watched),
            ),
        ]);
        let digests = call("if", [parameter("skip"), parameter("digests"), written]);
        let done = Resource {
            depends_on: vec![same_iteration(&keep), same_iteration(&put)],
            ..self.record("done", digests)
        };
        self.template(
            &[("digests", "object"), ("skip", "bool")],
            vec![keep, put, done],
        )
    }

    /// The deployment that replaces the record.
    fn record(&self, symbol: &str, digests: Expression) -> Resource {
        let output = object([("type", "object".into()), ("value", parameter("digests"))]);
        let template = Template {
            scope: self.scope,
            parameters: parameters([("digests", "object")]),
            outputs: Object::from_iter([("digests", output)]),
            ..Template::default()
        };
        Resource {
            symbol: symbol.into(),
            ..deployment(
                RECORD,
                parameter("key"),
                vec![("digests", digests)],
                template,
            )
        }
    }

    /// The body is a secure parameter, so that it stays out of the deployment history.
    fn template(&self, own: &[(&str, &str)], resources: Vec<Resource>) -> Template {
        let mut all: Vec<(&str, &str)> = self.computed_members().map(|it| (it, "string")).collect();
        all.extend([("key", "string"), ("body", "secureObject")]);
        all.extend(own);
        Template {
            scope: self.scope,
            language: LanguageVersion::V2,
            parameters: parameters(all),
            resources,
            ..Template::default()
        }
    }

    fn computed_members(&self) -> impl Iterator<Item = &str> {
        let values = self.identity.0.iter().map(|(_, value)| value);
        values.filter_map(|value| Some(value.as_lookup()?.1))
    }
}

/// From names and types.
fn parameters<'a>(all: impl IntoIterator<Item = (&'a str, &'a str)>) -> Object {
    all.into_iter()
        .map(|(name, ty)| (name, object([("type", ty.into())])))
        .collect()
}

fn parameter(name: &str) -> Expression {
    call("parameters", [name.into()])
}
