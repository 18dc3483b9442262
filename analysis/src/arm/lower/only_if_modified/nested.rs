//! The nested templates of `@onlyIfModified`: the probe, the apply inside it, and the record that
//! both write.

use super::super::twins::twins;
use super::comparison::Comparison;
use super::digest::{self, lambda_variable};
use super::{
    APPLY, PROBE, READY, RECORD, deployment, deployment_name, generated_template, optional_lookup,
    pick,
};
use crate::arm::{Expression, LanguageVersion, Object, Resource, Template, call, object};
use crate::resolve::TargetScope;

const KEEP: &str = "keep";
const LIVE: &str = "live";
const PUT: &str = "put";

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
    pub(super) comparison: Comparison,
    /// The probe takes the parameter `compared`, which holds the `secretsVersion`.
    pub(super) has_version: bool,
    /// That parameter also holds the body without its secrets.
    pub(super) is_masked: bool,
}

impl Subject {
    pub(super) fn of(resource: &Resource, scope: TargetScope, comparison: Comparison) -> Subject {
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
            comparison,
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
    /// resource with one id. Reading the skipping twin would spare a GET, but nothing shows that
    /// its `full` state lacks the `tags` or `identity` that the template has and Azure has lost.
    pub(super) fn probe(&self) -> Template {
        let variable = |name: &str| call("variables", [name.into()]);
        let recorded = |name: &str| pick(parameter("recorded"), &[name]);

        // Whatever fails from here on, the next run finds an empty record and writes.
        let empty = Template {
            scope: self.scope,
            ..Template::default()
        };
        let clear = Resource {
            symbol: "clear".into(),
            ..self.inner_deployment(PROBE, RECORD, Vec::new(), empty)
        };
        let mut live = optional_lookup(LIVE.into(), self.identity.clone());
        live.condition = Some(variable("same"));
        let (compared, body) = match (self.has_version, self.is_masked) {
            (false, _) => (parameter("body"), parameter("body")),
            (true, true) => (parameter("compared"), parameter("compared").get("body")),
            (true, false) => {
                let both = vec![parameter("compared"), parameter("body")];
                (both.into(), parameter("body"))
            }
        };
        let (list, state) = (variable("watched"), lambda_variable("r"));
        let seen = self.comparison.digest(state.clone(), list.clone());
        let digest_needs_list = seen.any(&|it| *it == list);
        let mut tests = vec![call("equals", [recorded("seen"), seen])];
        tests.extend(self.comparison.visibility(body, state, list.clone()));
        let may_skip = match tests.len() {
            1 => tests.remove(0),
            _ => call("and", tests),
        };
        let needs_list = may_skip.any(&|it| *it == list);
        let may_skip = self.comparison.on_live_state(&mut live, "r", may_skip);

        let mut arguments = self.placement(&self.identity);
        let digests = object([("wanted", variable("wanted")), ("seen", recorded("seen"))]);
        let skip = call("if", [variable("same"), may_skip, false.into()]);
        arguments.extend([
            ("body", parameter("body")),
            ("digests", digests),
            ("skip", skip),
        ]);
        arguments.extend(digest_needs_list.then_some(("watched", list)));
        let apply = Resource {
            depends_on: vec![(&clear.symbol).into(), LIVE.into()],
            ..self.inner_deployment(PROBE, APPLY, arguments, self.apply(digest_needs_list))
        };
        let mut own = vec![("recorded", "object")];
        own.extend(self.has_version.then_some(("compared", "secureObject")));
        let same = call("equals", [recorded("wanted"), variable("wanted")]);
        let variables = [
            ("wanted", digest::of_body(&self.kind, compared)),
            ("same", same),
        ];
        let list = needs_list.then(|| ("watched", self.comparison.watch_list()));
        Template {
            variables: list.into_iter().chain(variables).collect(),
            ..self.template(&own, vec![live, clear, apply])
        }
    }

    /// A deployment that does nothing but evaluate `read`.
    pub(super) fn ready(&self, key: Expression, read: Expression) -> Resource {
        let template = generated_template(Template {
            scope: self.scope,
            parameters: parameters([("found", "bool")]),
            ..Template::default()
        });
        let found = call("not", [call("equals", [read, Expression::Null])]);
        let name = deployment_name(READY, key);
        deployment(name, vec![("found", found)], self.scope, template)
    }

    /// A template of its own, because a condition must be known when its deployment starts. A plain
    /// one would have complete mode and stacks delete the resource. The skipping twin keeps it declared.
    fn apply(&self, takes_list: bool) -> Template {
        let [keep, put] = twins(self.resource(), KEEP.into(), parameter("skip"));
        let state = self.comparison.written_state(PUT, self.api_version());
        let written = object([
            ("wanted", parameter("digests").get("wanted")),
            ("seen", self.comparison.digest(state, parameter("watched"))),
        ]);
        let digests = call("if", [parameter("skip"), parameter("digests"), written]);
        let output = object([("type", "object".into()), ("value", parameter("digests"))]);
        let record = Template {
            scope: self.scope,
            parameters: parameters([("digests", "object")]),
            outputs: Object::from_iter([("digests", output)]),
            ..Template::default()
        };
        let done = Resource {
            symbol: "done".into(),
            depends_on: vec![KEEP.into(), PUT.into()],
            ..self.inner_deployment(APPLY, RECORD, vec![("digests", digests)], record)
        };
        let mut own = vec![("digests", "object"), ("skip", "bool")];
        own.extend(takes_list.then_some(("watched", "object")));
        self.template(&own, vec![keep, put, done])
    }

    /// The author's resource, with the body that its template is given.
    fn resource(&self) -> Resource {
        let member = |name: &Expression| call("tryGet", [parameter("body"), name.clone()]);
        let members = self.members.iter();
        Resource {
            symbol: PUT.into(),
            options: self.options.clone(),
            identity: self.identity.clone(),
            body: members.map(|it| (it.clone(), member(it))).collect(),
            ..Resource::default()
        }
    }

    fn api_version(&self) -> Expression {
        self.identity.get("apiVersion").cloned().unwrap_or_default()
    }

    /// A deployment inside the one for `outer_role`, whose name has the key already.
    fn inner_deployment(
        &self,
        outer_role: &str,
        role: &str,
        arguments: Vec<(&str, Expression)>,
        template: Template,
    ) -> Resource {
        let [old, new] = [outer_role, role].map(|it| format!("-{it}-").as_str().into());
        let name = call("replace", [call("deployment", []).get("name"), old, new]);
        let mut inner = deployment(name, arguments, self.scope, generated_template(template));
        // In `languageVersion` 2.0 the scope is always the inner one.
        let mut properties = inner.body.remove("properties").unwrap_or_default();
        if let Expression::Object(members) = &mut properties {
            members.remove("expressionEvaluationOptions");
        }
        inner.body.push("properties", properties);
        Resource {
            symbol: role.into(),
            ..inner
        }
    }

    /// The body is a secure parameter, so that it stays out of the deployment history.
    fn template(&self, own: &[(&str, &str)], resources: Vec<Resource>) -> Template {
        let mut all: Vec<(&str, &str)> = self.computed_members().map(|it| (it, "string")).collect();
        all.push(("body", "secureObject"));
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
