//! The validation of a template's resources: loops are unrolled, and each item gets its condition, id and body.

use tricep_analysis::arm::eval::{
    Alphabet, Causes, Error, ErrorKind, Evaluated, Evaluator, Facts, Kind, Members, Scope, Unknown,
    Value, resource_id,
};
use tricep_analysis::arm::{self, Expression};

use crate::planner::{Argument, Frame};
use crate::{Resource, ResourceId, Subject};

/// Resource Manager's limit for one template. `existing` resources do not count.
const MAX_RESOURCES: usize = 800;

/// The identities of the type and the name of a loop's items, where those can be computed.
pub(crate) type LoopKey = [Option<u64>; 2];

/// What the planner keeps beside a `Resource` while its deployment is planned.
pub(crate) struct Instance<'t> {
    pub(crate) definition: &'t arm::Resource,
    pub(crate) has_failed: bool,
    /// Its body has made a read, so the run must evaluate it again.
    pub(crate) needs_reads: bool,
    /// Those of a module call.
    pub(crate) arguments: Option<Vec<Argument>>,
    /// The whole resource, as its PUT or GET gave it.
    pub(crate) response: Option<Value>,
    /// The round in which it was done, once it is.
    pub(crate) last_round: Option<u32>,
}

impl<'f> Frame<'f, '_> {
    pub(crate) fn expand(&mut self, evaluator: &mut Evaluator<'f>) -> Evaluated<()> {
        for definition in &self.template.resources {
            self.unroll(evaluator, definition)?;
        }
        self.check_resource_count();
        self.fill_directory();
        for id in self.deployment().resources.clone() {
            self.enter(evaluator, id);
            if self.planner.plan[id].is_written() {
                self.evaluate_body(evaluator, id)?;
            } else if self.planner.plan[id].is_active() {
                self.evaluate_options(evaluator, id)?;
            }
            self.resolve_depends_on(evaluator, id)?;
        }
        Ok(())
    }

    /// A deployment's resources are numbered in a row, since it adds them all before any nested deployment starts.
    pub(crate) fn position(&self, resource: ResourceId) -> usize {
        resource.0 - self.deployment().resources[0].0
    }

    pub(crate) fn instance(&mut self, resource: ResourceId) -> &mut Instance<'f> {
        let position = self.position(resource);
        &mut self.instances[position]
    }

    /// Makes `copyIndex` give the position of this resource in its loop.
    pub(crate) fn enter(&mut self, evaluator: &mut Evaluator<'_>, id: ResourceId) {
        let definition = self.instance(id).definition;
        evaluator.enter_resource(definition.loop_name(), self.planner.plan[id].index.as_ref());
    }

    fn unroll(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        definition: &'f arm::Resource,
    ) -> Evaluated<()> {
        evaluator.enter_resource("", None);
        let Some(copy_loop) = &definition.copy_loop else {
            let id = self.add_resource(definition)?;
            return self.identify(evaluator, id);
        };
        let (count, causes) = evaluator.traced(|it| it.loop_count(self, &copy_loop.count));
        let size = copy_loop
            .batch_size
            .as_ref()
            .map(|size| evaluator.evaluate(self, size));
        let batch_size = size.and_then(|size| usize::try_from(size.ok()?.as_int()?).ok());
        let indices = match &count {
            Ok(Value::Int(count)) => (0..*count).map(Value::Int).collect(),
            _ => vec![self.unknown_index(evaluator, definition)],
        };
        for index in indices {
            let id = self.add_resource(definition)?;
            let count = self.recover(Subject::Resource(id), count.clone())?;
            let resource = &mut self.planner.plan[id];
            resource.index = Some(index);
            resource.count = Some(count);
            resource.batch_size = batch_size.filter(|&size| size > 0);
            resource.causes = causes;
            self.enter(evaluator, id);
            self.identify(evaluator, id)?;
        }
        Ok(())
    }

    /// Stands for any position in a loop. It is told from that of another loop by the names of the items, so that
    /// neither a new symbol nor a new resource above changes the values in a plan.
    fn unknown_index(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        definition: &arm::Resource,
    ) -> Value {
        let any: Unknown = Unknown::call("copyIndex", &[]).with(Facts::of(Kind::Int));
        let any: Unknown = any.distinguished_by(self.record_id.identity());
        evaluator.enter_resource(definition.loop_name(), Some(&any.clone().into()));
        let is_observed: bool = std::mem::take(&mut evaluator.settings.is_observed);
        let key: LoopKey = ["type", "name"].map(|member| {
            let value = evaluator.evaluate(self, definition.identity.get(member)?);
            Some(value.ok()?.identity())
        });
        evaluator.settings.is_observed = is_observed;
        let namesakes: usize = self.unknown_loops.iter().filter(|it| **it == key).count();
        self.unknown_loops.push(key);
        any.distinguished_by((key, namesakes)).into()
    }

    fn add_resource(&mut self, definition: &'f arm::Resource) -> Evaluated<ResourceId> {
        self.planner.budget.spend(2 * size_of::<Resource>())?;
        let id = ResourceId(self.planner.plan.resources.len());
        let extension = ["import", "extension"]
            .iter()
            .find_map(|key| definition.identity.get(key));
        let empty = Value::from(Members::default());
        let resource = Resource {
            deployment: self.id,
            source: definition.source,
            definition: self
                .template
                .resources
                .element_offset(definition)
                .unwrap_or_default(),
            symbol: definition.symbol.clone(),
            index: None,
            count: None,
            batch_size: None,
            condition: true.into(),
            is_existing: definition.is_existing,
            extension: extension.and_then(Expression::as_str).map(Into::into),
            type_name: Default::default(),
            api_version: Value::Null,
            name: Value::Null,
            id: self.opaque(),
            scope: self.deployment().scope.clone(),
            body: empty.clone(),
            options: empty,
            depends_on: Vec::new(),
            has_unknown_dependencies: false,
            is_used: !definition.is_existing,
            nested: None,
            reads: Vec::new(),
            causes: Causes::default(),
        };
        self.planner.plan.resources.push(resource);
        self.planner.plan[self.id].resources.push(id);
        self.instances.push(Instance {
            definition,
            has_failed: false,
            needs_reads: false,
            arguments: None,
            response: None,
            last_round: None,
        });
        Ok(id)
    }

    /// Computes the condition, the type, the name and the id.
    fn identify(&mut self, evaluator: &mut Evaluator<'f>, id: ResourceId) -> Evaluated<()> {
        if let Some(condition) = &self.instance(id).definition.condition {
            let (result, causes) = evaluator.traced(|it| it.condition(self, condition));
            self.planner.plan[id].condition = self.recover(Subject::Resource(id), result)?;
            self.planner.plan[id].causes |= causes;
        }
        let (result, causes) = evaluator.traced(|evaluator| self.compute_identity(evaluator, id));
        let is_active = self.planner.plan[id].is_active();
        match result {
            // The name of a resource that is not deployed need not make sense.
            Err(error) if !is_active && error.kind != ErrorKind::Exhausted => {}
            Err(error) => {
                self.recover(Subject::Name(id), Err(error))?;
                self.forget_scope(id);
            }
            Ok(()) => {}
        }
        let resource = &mut self.planner.plan[id];
        resource.causes |= causes;
        if resource.name.is_null() {
            resource.name = resource.id.clone();
        }
        self.planner.budget.spend(resource.id.size())
    }

    /// A resource whose own scope could not be computed goes to an unknown one, not to that of its deployment.
    fn forget_scope(&mut self, id: ResourceId) {
        if self.planner.plan[id].scope != self.deployment().scope {
            return;
        }
        let identity = &self.instance(id).definition.identity;
        let names_subscription = identity.get("subscriptionId").is_some();
        let names_group = identity.get("resourceGroup").is_some();
        if !names_subscription && !names_group {
            let is_above_subscriptions = self.deployment().scope.subscription().is_none();
            if is_above_subscriptions && identity.get("scope").is_some() {
                let name = self.opaque();
                self.planner.plan[id].scope = Scope::ManagementGroup { name };
            }
            return;
        }
        let subscription = match self.deployment().scope.subscription() {
            Some(own) if !names_subscription => own.clone(),
            _ => self.opaque(),
        };
        self.planner.plan[id].scope = if names_group {
            let name = self.opaque();
            Scope::ResourceGroup { subscription, name }
        } else {
            Scope::Subscription { id: subscription }
        };
    }

    fn compute_identity(&mut self, evaluator: &mut Evaluator<'f>, id: ResourceId) -> Evaluated<()> {
        let identity = &self.instance(id).definition.identity;
        let mut text = |frame: &mut Self, key: &str| {
            let Some(expression) = identity.get(key) else {
                return Ok(None);
            };
            let value = evaluator.evaluate(frame, expression)?;
            match value.kind() {
                None | Some(Kind::String) => Ok(Some(value.assuming(Facts::of(Kind::String)))),
                Some(Kind::Null) => Ok(None),
                Some(other) => Err(Error::new(format!(
                    "The `{key}` must be a string, but it is {}.",
                    other.described()
                ))),
            }
        };
        let type_name = text(self, "type")?.unwrap_or_default();
        let Some(type_name) = type_name.as_str().map(|it| it.trim_matches('/')) else {
            return Err(Error::unsupported(
                "The type of this resource is not known.",
            ));
        };
        self.planner.plan[id].type_name = type_name.into();
        self.planner.plan[id].api_version = text(self, "apiVersion")?.unwrap_or_default();
        if self.planner.plan[id].extension.is_some() {
            return Ok(());
        }
        let name = text(self, "name")?.unwrap_or("".into());
        self.planner.plan[id].name = name.clone();
        let mut given =
            |key: &str| Ok::<_, Box<Error>>(text(self, key)?.filter(|it| it.as_str() != Some("")));
        let (subscription, group, holder) = (
            given("subscriptionId")?,
            given("resourceGroup")?,
            given("scope")?,
        );
        let own = &self.deployment().scope;
        let (scope, holder) = match (subscription, group, holder) {
            (None, None, None) => (own.clone(), self.scope_id.clone()),
            (subscription, group, holder) => held_by(moved(own, subscription, group)?, holder),
        };
        let resource = &mut self.planner.plan[id];
        resource.scope = scope;
        resource.id = resource_id(&holder, type_name, &name_segments(&name, type_name)?);
        Ok(())
    }

    /// During the validation every read is unknown, and is only noted.
    pub(crate) fn evaluate_body(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        id: ResourceId,
    ) -> Evaluated<()> {
        let definition = self.instance(id).definition;
        let subject = Subject::Resource(id);
        let mut body = Members::default();
        for (key, expression) in &definition.body.0 {
            let key = evaluator.evaluate(self, key);
            let Value::String(key) = self.recover(subject.clone(), key)? else {
                continue;
            };
            let is_properties = key.eq_ignore_ascii_case("properties");
            if is_properties {
                self.reads.open(subject.clone());
            }
            let (result, _) = evaluator.traced(|evaluator| {
                if is_properties && self.planner.plan[id].is_module() {
                    return self.module_properties(evaluator, id, expression);
                }
                evaluator.evaluate_member(self, &key, expression)
            });
            self.reads.close();
            let value = self.recover(subject.clone(), result)?;
            if is_properties || !value.is_null() {
                body.insert(key, value);
            }
        }
        self.evaluate_options(evaluator, id)?;
        let resource = &mut self.planner.plan[id];
        resource.body = body.into();
        self.planner.budget.spend(resource.body.size())
    }

    fn evaluate_options(&mut self, evaluator: &mut Evaluator<'f>, id: ResourceId) -> Evaluated<()> {
        let definition = self.instance(id).definition;
        if definition.options.is_empty() {
            return Ok(());
        }
        let subject = Subject::Resource(id);
        let mut options = Members::default();
        self.reads.open(subject.clone());
        for (name, arguments) in definition.options.named() {
            let result = evaluator.evaluate(self, arguments);
            options.insert(name.into(), self.recover(subject.clone(), result)?);
        }
        self.reads.close();
        self.planner.plan[id].options = options.into();
        Ok(())
    }

    fn check_resource_count(&mut self) {
        let plan = &self.planner.plan;
        let counted = plan[self.id].resources.iter().map(|&id| &plan[id]);
        let count = counted
            .filter(|it| !it.is_existing && it.count.as_ref().is_none_or(Value::is_known))
            .count();
        if count > MAX_RESOURCES {
            let message = format!(
                "The template has {count} resources, and the limit is {MAX_RESOURCES}. Those whose condition is false count too."
            );
            self.fail(Subject::Template, Error::new(message));
        }
    }
}

/// The scope that a resource's `subscriptionId` and `resourceGroup` name.
fn moved(own: &Scope, subscription: Option<Value>, group: Option<Value>) -> Evaluated<Scope> {
    if let Some(id) = subscription
        .as_ref()
        .filter(|id| !Scope::may_be_subscription_id(id))
    {
        return Err(Error::new(format!(
            "The id of a subscription is a GUID, but this is {}.",
            id.quoted()
        )));
    }
    if let Some(name) = group.as_ref().filter(|name| name.segments().len() > 1) {
        return Err(Error::new(format!(
            "The name of a resource group has no slash, but this is {}.",
            name.quoted()
        )));
    }
    Ok(match (subscription, group) {
        (None, None) => own.clone(),
        (Some(id), None) => Scope::Subscription { id },
        (subscription, Some(name)) => {
            let Some(subscription) = subscription.or_else(|| own.subscription().cloned()) else {
                return Err(Error::new(
                    "At this scope, a resource group needs the id of its subscription.",
                ));
            };
            Scope::ResourceGroup { subscription, name }
        }
    })
}

/// The scope and the id of what holds a resource, given its `scope` member. That may be relative.
fn held_by(scope: Scope, holder: Option<Value>) -> (Scope, Value) {
    let Some(holder) = holder else {
        let id = scope.id();
        return (scope, id);
    };
    let segments = holder.segments();
    let words: Vec<String> = segments
        .iter()
        .map(|it| it.as_str().unwrap_or("?").to_ascii_lowercase())
        .collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let last = segments[segments.len() - 1].clone();
    let named = match words[..] {
        ["", ""] => Scope::Tenant,
        ["microsoft.management", "managementgroups", _]
        | [
            "",
            "providers",
            "microsoft.management",
            "managementgroups",
            _,
        ] => Scope::ManagementGroup { name: last },
        ["", "subscriptions", _] => Scope::Subscription { id: last },
        ["", "subscriptions", _, "resourcegroups", _] => Scope::ResourceGroup {
            subscription: segments[2].clone(),
            name: last,
        },
        ["" | "?", ..] => return (scope, holder),
        _ => {
            let id = Value::concatenated(&[scope.id(), "/providers/".into(), holder]);
            return (scope, id);
        }
    };
    let id = named.id();
    (named, id)
}

/// One name for each level of the type.
fn name_segments(name: &Value, type_name: &str) -> Evaluated<Vec<Value>> {
    let levels = type_name
        .split('/')
        .filter(|it| !it.is_empty())
        .count()
        .saturating_sub(1);
    let mut segments = name.segments();
    segments.retain(|segment| segment.as_str() != Some(""));
    if segments.len() == levels {
        return Ok(segments);
    }
    if name.as_str() == Some("") {
        return Err(Error::new("The name is empty."));
    }
    let may_hide_slash = |it: &Value| !it.is_known() && it.text_facts().alphabet.may_hold('/');
    let has_too_many = segments
        .iter()
        .filter(|it| it.facts().min_length > 0)
        .count()
        > levels;
    let has_too_few = segments.len() < levels && !name.pieces().iter().any(may_hide_slash);
    if has_too_many || has_too_few {
        return Err(Error::new(format!(
            "The name {} has {} between its slashes, but `{type_name}` needs {levels}.",
            name.quoted(),
            match segments.len() {
                1 => "1 part".to_owned(),
                count => format!("{count} parts"),
            },
        )));
    }
    let parts = Value::from(Unknown::call("split", &[name.clone(), "/".into()]));
    let facts = Facts::string(1, usize::MAX, Alphabet::ALL);
    let part = |level: usize| {
        Unknown::access(&parts, &Value::Int(level as i64))
            .with(facts)
            .into()
    };
    Ok((0..levels).map(part).collect())
}
