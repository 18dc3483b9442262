//! The nested templates of `@onlyIfModified`: the probe, the apply inside it, and the record that
//! both write.

use super::super::twins::twins;
use super::digest::{self, lambda_variable};
use super::{READY, RECORD, deployment, generated_template, optional_lookup, pick, same_iteration};
use crate::arm::{CopyLoop, Expression, LanguageVersion, Object, Resource, Template, call, object};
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
    /// The probe takes the parameter `compared`, which holds the `secretsVersion`.
    pub(super) has_version: bool,
    /// That parameter also holds the body without its secrets.
    pub(super) is_masked: bool,
}

impl Subject {
    pub(super) fn of(resource: &Resource, scope: TargetScope, watched: Watched) -> Subject {
        let mut identity = resource.identity.clone();
        for (key, value) in &mut identity.0 {
            if value.as_str().is_none() {
                *value = call("parameters", [key.clone()]);
            }
        }
        let text = |key: &str| identity.get(key).and_then(Expression::as_str);
        let [type_name, version] = ["type", "apiVersion"].map(|it| text(it).unwrap_or_default());
        Subject {
            scope,
            kind: format!("{type_name}@{version}").to_ascii_lowercase(),
            identity,
            members: resource.body.0.iter().map(|it| it.0.clone()).collect(),
            options: resource.options.clone(),
            watched,
            has_version: false,
            is_masked: false,
        }
    }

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
        let empty = Template {
            scope: self.scope,
            ..Template::default()
        };
        let clear = Resource {
            symbol: "clear".into(),
            ..self.deployment(RECORD, parameter("key"), Vec::new(), empty)
        };
        // `references` gives the whole of what a loop has fetched. `reference` would GET it again.
        let live = Resource {
            condition: Some(is_same_body.clone()),
            copy_loop: Some(CopyLoop {
                count: 1.into(),
                batch_size: None,
            }),
            ..optional_lookup("live".into(), self.identity.clone())
        };
        let watched = call("variables", ["watched".into()]);
        let list = call("json", [watched.clone()]);
        let (compared, body) = match (self.has_version, self.is_masked) {
            (false, _) => (parameter("body"), parameter("body")),
            (true, true) => (parameter("compared"), parameter("compared").get("body")),
            (true, false) => {
                let both = vec![parameter("compared"), parameter("body")];
                (both.into(), parameter("body"))
            }
        };
        let state = lambda_variable("r");
        let (seen, needs_list) = self.live_digest(state.clone(), list.clone());
        let is_same_state = call("equals", [recorded("seen"), seen]);
        let is_visible = digest::is_visible(body, state, list, self.has_version);
        let may_skip = call("and", [is_same_state, is_visible]);
        let states = call("references", ["live".into(), "full".into()]);
        let may_skip = call("map", [states, call("lambda", ["r".into(), may_skip])]).get(0);
        let is_missing = call(
            "equals",
            [call("reference", ["live[0]".into()]), Expression::Null],
        );
        let may_skip = call("if", [is_missing, false.into(), may_skip]);

        let mut arguments = self.placement(&self.identity);
        arguments.extend([
            ("key", parameter("key")),
            ("body", parameter("body")),
            (
                "digests",
                object([("wanted", wanted.clone()), ("seen", recorded("seen"))]),
            ),
            ("skip", call("if", [is_same_body, may_skip, false.into()])),
        ]);
        arguments.extend(needs_list.then_some(("watched", watched)));
        let apply = Resource {
            depends_on: vec![(&clear.symbol).into(), (&live.symbol).into()],
            ..self.deployment("apply", parameter("key"), arguments, self.apply())
        };
        let mut own = vec![("recorded", "object")];
        own.extend(self.has_version.then_some(("compared", "secureObject")));
        let list = digest::watch_list(&self.watched).to_string();
        Template {
            variables: Object::from_iter([
                ("watched", list.as_str().into()),
                ("wanted", digest::of_body(&self.kind, compared)),
                ("same", call("equals", [recorded("wanted"), wanted])),
            ]),
            ..self.template(&own, vec![live, clear, apply])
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
        self.deployment(READY, key, vec![("found", found)], template)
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

        let version = self.identity.get("apiVersion").cloned().unwrap_or_default();
        let state = call("reference", [same_iteration(&put), version, "full".into()]);
        let list = call("json", [parameter("watched")]);
        let (seen, needs_list) = self.live_digest(state, list);
        let written = object([
            ("wanted", parameter("digests").get("wanted")),
            ("seen", seen),
        ]);
        let digests = call("if", [parameter("skip"), parameter("digests"), written]);
        let done = Resource {
            depends_on: vec![same_iteration(&keep), same_iteration(&put)],
            ..self.record(digests)
        };
        let mut own = vec![("digests", "object"), ("skip", "bool")];
        own.extend(needs_list.then_some(("watched", "string")));
        self.template(&own, vec![keep, put, done])
    }

    /// The digest of `state`, and whether it uses the watch `list`.
    fn live_digest(&self, state: Expression, list: Expression) -> (Expression, bool) {
        match digest::of_small_state(state.clone(), &self.watched) {
            Some(seen) => (seen, false),
            None => (digest::of_live_state(state, list, &self.watched), true),
        }
    }

    /// The deployment that fills the record.
    fn record(&self, digests: Expression) -> Resource {
        let output = object([("type", "object".into()), ("value", parameter("digests"))]);
        let template = Template {
            scope: self.scope,
            parameters: parameters([("digests", "object")]),
            outputs: Object::from_iter([("digests", output)]),
            ..Template::default()
        };
        Resource {
            symbol: "done".into(),
            ..self.deployment(
                RECORD,
                parameter("key"),
                vec![("digests", digests)],
                template,
            )
        }
    }

    fn deployment(
        &self,
        role: &str,
        key: Expression,
        arguments: Vec<(&str, Expression)>,
        template: Template,
    ) -> Resource {
        deployment(
            role,
            key,
            arguments,
            self.scope,
            generated_template(template),
        )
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
