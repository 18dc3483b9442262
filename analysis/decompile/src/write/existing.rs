//! `existing` resources for the ids that a template computes and does not declare.

use tricep_analysis::arm::{DEPLOYMENT_TYPE, Expression, call};
use tricep_analysis::catalog::{ResourceType, Scopes};

use super::loops::loop_of;
use super::{Form, Outline, Writer};
use crate::identity::{Address, Depth, Node, Target, Text};
use crate::names::resource_name;
use crate::read::values::{arguments_of, index_of};
use crate::read::{Repeat, Resource};

/// What the resource is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need<'v> {
    /// Its `.id`, which must come out letter for letter.
    Id,
    /// A read with this API version.
    Read(&'v str),
    /// A `scope` or a vault, which Bicep can only write as a symbol.
    Symbol,
}

impl<'a> Writer<'a> {
    /// The resource with this id, which is declared as `existing` unless the template has it.
    pub(super) fn find_or_add(&mut self, id: &Expression, need: Need<'_>) -> Option<Target> {
        let found = self.directory.find(&self.template, id);
        let is_fit = |target: &Target| match need {
            Need::Id => self.can_stand_for(target, id),
            _ => {
                matches!(self.outlines[target.resource].form, Form::Resource)
                    && self.may_name_target(target)
            }
        };
        let fitting = found.iter().find(|it| is_fit(it)).cloned();
        let may_add = found.is_empty() || need == Need::Symbol && !self.is_symbolic;
        fitting.or_else(|| may_add.then(|| self.add_existing(id, need)).flatten())
    }

    pub(super) fn add_existing(&mut self, id: &Expression, need: Need<'_>) -> Option<Target> {
        // A symbolic template checks the name of each `existing` resource, even where a guard spares its use.
        if self.is_symbolic && need != Need::Symbol || !self.place.sees_resources {
            return None;
        }
        let Address::Resource { holder, path } = self.template.address(id) else {
            return None;
        };
        let levels = [&path[0]].into_iter().chain(path.iter().skip(1).step_by(2));
        let type_name = levels
            .map(Text::as_str)
            .collect::<Option<Vec<_>>>()?
            .join("/");
        if let Some(added) = self.added_for_read(id, need) {
            return Some(added);
        }
        let (api_version, known_type) = self.version_for(&type_name, need)?;
        let type_name = known_type.map_or(type_name, |it| it.name().to_owned());
        let repeat = self.loop_for(id)?;
        let names: Vec<Text> = path.iter().skip(2).step_by(2).cloned().collect();
        let name = self.template.expression(&Text::joined("", &names));
        let mut resource = Resource {
            is_existing: true,
            api_version: Some(api_version.as_str().into()),
            repeat,
            ..Resource::new(self.template.json, type_name, name)
        };
        let holder_id = self.template.expression(&Text::joined("/", &holder));
        let kind = self.set_holder(&mut resource, &holder, &holder_id)?;
        let is_supported = known_type.is_none_or(|it| it.readable_scopes().contains(kind));
        if !is_supported
            || resource.has_type(DEPLOYMENT_TYPE)
            || self.template.text(&resource.name, Depth::Variables).is("")
        {
            return None;
        }
        let mut parent = None;
        if names.len() > 1 {
            let providers = self.template.text(&"providers".into(), Depth::Variables);
            let outer = [&holder[..], &[providers], &path[..path.len() - 2]].concat();
            let parent_id = self.template.expression(&Text::joined("/", &outer));
            let parent_need = if need == Need::Id {
                Need::Id
            } else {
                Need::Symbol
            };
            parent = Some(self.find_or_add(&parent_id, parent_need)?);
        }
        let target = self.push_existing(resource, (api_version, known_type), parent);
        let is_exact =
            need != Need::Id || self.directory.is_spelt_as_id(&self.template, &target, id);
        Some(target).filter(|it| is_exact && self.may_name_target(it))
    }

    /// One that an earlier read of the same version has added.
    fn added_for_read(&self, id: &Expression, need: Need<'_>) -> Option<Target> {
        let Need::Read(version) = need else {
            return None;
        };
        self.directory
            .find(&self.template, id)
            .into_iter()
            .find(|it| {
                let own = self.outlines[it.resource].api_version.as_deref();
                own == Some(version) && self.may_name_target(it)
            })
    }

    fn version_for(
        &self,
        type_name: &str,
        need: Need<'_>,
    ) -> Option<(String, Option<ResourceType>)> {
        let catalog = self.settings.catalog;
        if let Need::Read(version) = need {
            return Some((version.to_owned(), catalog.resource(type_name, version)));
        }
        let versions = catalog.versions(type_name).iter();
        let mut fitting = versions.filter(|it| need != Need::Id || it.name() == type_name);
        let is_in_use = |it: &&ResourceType| {
            let mut used = self.outlines.iter().filter_map(|it| it.known_type);
            used.any(|used| {
                used.api_version() == it.api_version() && is_same_provider(used.name(), type_name)
            })
        };
        let stable = fitting
            .clone()
            .find(|it| it.api_version().len() == "2020-01-01".len());
        match fitting
            .clone()
            .find(is_in_use)
            .or(stable)
            .or_else(|| fitting.next())
        {
            Some(known) => Some((known.api_version().to_owned(), Some(*known))),
            // Nothing is read from it, so any version will do.
            None => {
                (need == Need::Symbol && !self.is_symbolic).then(|| ("2020-01-01".to_owned(), None))
            }
        }
    }

    /// The loop that a resource with this id needs, if any. `None` if it can have none.
    fn loop_for(&self, id: &Expression) -> Option<Option<Repeat>> {
        if id.any(&|it| {
            it.is_read()
                || arguments_of(it, "lambdaVariables").is_some()
                || arguments_of(it, "fail").is_some()
        }) {
            return None;
        }
        if !id.any(&|it| loop_of(it).is_some()) {
            return Some(None);
        }
        let Some(Node::Resource(user)) = self.place.node else {
            return None;
        };
        let own = self.template.resources[user].repeat.as_ref()?;
        let uses_other = id.any(&|it| loop_of(it).is_some_and(|other| other != own.id));
        (!uses_other).then(|| {
            Some(Repeat {
                name: None,
                batch_size: None,
                ..own.clone()
            })
        })
    }

    /// Puts `resource` in the scope with this id, and gives the kind of that.
    fn set_holder(
        &self,
        resource: &mut Resource<'_>,
        segments: &[Text],
        id: &Expression,
    ) -> Option<Scopes> {
        let (kind, scope) = match self.template.address_of(segments) {
            Address::Tenant => (Scopes::TENANT, "/".into()),
            Address::ManagementGroup(_) => (Scopes::MANAGEMENT_GROUP, id.clone()),
            Address::Subscription(_) => (Scopes::SUBSCRIPTION, id.clone()),
            Address::Group { .. } => (Scopes::RESOURCE_GROUP, id.clone()),
            Address::Resource { .. } => (Scopes::EXTENSION, id.clone()),
            Address::Unknown => return None,
        };
        resource.scope = Some(scope);
        Some(kind)
    }

    fn push_existing(
        &mut self,
        resource: Resource<'a>,
        version: (String, Option<ResourceType>),
        parent: Option<Target>,
    ) -> Target {
        let position = self.template.resources.len();
        let node = Node::Resource(position);
        let index = resource.repeat.as_ref().map(|it| index_of(it.id));
        for value in resource.expressions() {
            self.graph.add_variables_in(&self.template, node, value);
        }
        if let Some(parent) = &parent {
            self.graph.link(node, Node::Resource(parent.resource));
        }
        self.template.resources.push(resource);
        let (name, suffix) = resource_name(&self.template.resources[position], &self.template);
        let symbol = self.invent(&name, &suffix);
        self.outlines.push(Outline {
            form: Form::Resource,
            symbol,
            api_version: Some(version.0),
            known_type: version.1,
            parent,
            is_added: true,
        });
        self.directory.update(&self.template);
        Target {
            resource: position,
            index,
        }
    }

    /// The value of `scope` that puts something in the holder with this id. `None` if Bicep has none.
    pub(super) fn scope_text(&mut self, holder: &Expression) -> Option<String> {
        let address = self.template.address(holder);
        if address == Address::Unknown {
            return None;
        }
        if let Address::Resource { .. } = address {
            let target = self.find_or_add(holder, Need::Symbol)?;
            return Some(self.target_symbol(&target));
        }
        let declared = self.directory.find(&self.template, holder);
        if let [only] = declared.as_slice()
            && matches!(self.outlines[only.resource].form, Form::Resource)
            && self.can_stand_for(only, holder)
        {
            return Some(self.target_symbol(only));
        }
        let is_current =
            |value: &Expression, function, member| *value == call(function, []).get(member);
        let (function, args) = match address {
            Address::ManagementGroup(name) => ("managementGroup", vec![name]),
            Address::Subscription(id) if is_current(&id, "subscription", "subscriptionId") => {
                ("subscription", vec![])
            }
            Address::Subscription(id) => ("subscription", vec![id]),
            Address::Group { subscription, name }
                if is_current(&subscription, "subscription", "subscriptionId") =>
            {
                ("resourceGroup", vec![name])
            }
            Address::Group { subscription, name } => ("resourceGroup", vec![subscription, name]),
            _ => ("tenant", vec![]),
        };
        Some(self.plain_call(function, &args))
    }

    /// A scope that comes from a parameter can be anything, and Bicep must know its kind.
    pub(super) fn has_opaque_scope(&self, resource: &Resource<'_>) -> bool {
        resource.scope.is_some()
            && self.template.address(&self.template.holder_id(resource)) == Address::Unknown
    }
}

fn is_same_provider(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|it| it.split('/').next().unwrap_or_default());
    left.eq_ignore_ascii_case(right)
}
