//! Symbols in place of ids, and the record of which declaration names which.

use tricep_analysis::arm::Expression;

use super::existing::Need;
use super::{Form, Place, Writer};
use crate::identity::{Depth, Node, Target, Text};
use crate::read::values::arguments_of;

/// A longer chain of variables is written later, to keep the stack shallow.
const MAX_INTERRUPTIONS: usize = 50;

impl Writer<'_> {
    pub(super) fn may_name(&self, node: Node) -> bool {
        self.place
            .node
            .is_none_or(|user| !self.graph.reaches(node, user))
    }

    pub(super) fn may_name_target(&self, target: &Target) -> bool {
        let is_picked_late = target
            .index
            .as_ref()
            .is_some_and(|it| self.uses_lambda_variable(it));
        self.place.sees_resources
            && !is_picked_late
            && self.may_name(Node::Resource(target.resource))
    }

    /// Notes that the current declaration names `node`, and writes that if it is written only on demand.
    fn note_use(&mut self, node: Node, index: Option<Expression>) {
        if let Some(user) = self.place.node {
            self.graph.link(user, node);
            self.uses.entry(user).or_default().push((node, index));
        }
        let is_on_demand = match node {
            Node::Variable(_) => true,
            Node::Resource(position) => self.outlines[position].is_added,
        };
        if is_on_demand && !self.on_demand.contains_key(&node) {
            self.on_demand.insert(node, None);
            if self.place.depth < MAX_INTERRUPTIONS {
                self.write_on_demand(node);
            }
        }
    }

    pub(super) fn write_on_demand(&mut self, node: Node) {
        let declaration = match node {
            Node::Variable(position) => {
                let place = Place::new(
                    &self.template.variables[position].json.line,
                    Some(node),
                    true,
                );
                self.at(place, |it| it.variable_declaration(position))
            }
            Node::Resource(position) => self.resource_declarations(position).remove(0),
        };
        self.on_demand.insert(node, Some(declaration));
    }

    /// A variable that only holds an id gives way to the resource's own `.id`.
    pub(super) fn variable(&mut self, name: &str) -> String {
        let position = self.template.variable_positions[name];
        let variable = &self.template.variables[position];
        let value = variable
            .value
            .as_ref()
            .filter(|it| variable.comments.is_empty() && is_id_call(it));
        if let Some(id) = value.cloned().and_then(|it| self.symbolic_id(&it)) {
            return id;
        }
        self.note_use(Node::Variable(position), None);
        self.symbol("variables", name)
    }

    pub(super) fn target_symbol(&mut self, target: &Target) -> String {
        self.note_use(Node::Resource(target.resource), target.index.clone());
        self.target_text(target)
    }

    pub(super) fn target_text(&mut self, target: &Target) -> String {
        let symbol = self.outlines[target.resource].symbol.clone();
        match &target.index {
            Some(index) => format!("{symbol}[{}]", self.text(index)),
            None => symbol,
        }
    }

    /// `resource.id`, if `value` computes just that.
    pub(super) fn symbolic_id(&mut self, value: &Expression) -> Option<String> {
        let may_be_id = is_id_call(value)
            || ["concat", "format"]
                .iter()
                .any(|it| arguments_of(value, it).is_some());
        if !may_be_id || !self.place.sees_resources || self.settings.is_literal {
            return None;
        }
        let text = self.template.text(value, Depth::Variables);
        if !text.start().starts_with('/') {
            return None;
        }
        let found = self.directory.find(&self.template, value);
        // People write the other functions as they are, for roles and policies.
        let may_add = found.is_empty() && arguments_of(value, "resourceId").is_some();
        let declared = found.into_iter().find(|it| self.can_stand_for(it, value));
        let target = declared.or_else(|| {
            may_add
                .then(|| self.add_existing(value, Need::Id))
                .flatten()
        });
        match target {
            Some(target) => Some(format!("{}.id", self.target_symbol(&target))),
            None if may_add => self.id_below_parent(value),
            None => None,
        }
    }

    /// Bicep leaves the `resourceGroup` and the `subscriptionId` of a deployment resource out of its id.
    pub(super) fn has_true_id(&self, target: &Target) -> bool {
        let resource = &self.template.resources[target.resource];
        resource.is_existing || resource.group.is_none() && resource.subscription.is_none()
    }

    /// Whether the target's `.id` can be written here in place of `id`.
    pub(super) fn can_stand_for(&self, target: &Target, id: &Expression) -> bool {
        matches!(self.outlines[target.resource].form, Form::Resource)
            && self.directory.is_spelt_as_id(&self.template, target, id)
            && self.has_true_id(target)
            && self.is_in_range(target)
            && self.may_name_target(target)
    }

    /// An id can be that of an item which the loop does not have, and a symbol cannot.
    fn is_in_range(&self, target: &Target) -> bool {
        let resources = &self.template.resources;
        let (Some(repeat), Some(index)) = (&resources[target.resource].repeat, &target.index)
        else {
            return true;
        };
        let count = self.template.resolve(&repeat.count, Depth::Variables);
        if let (Expression::Int(count), Expression::Int(index)) = (&*count, index) {
            return (0..*count).contains(index);
        }
        let is_listed = |user| {
            self.graph
                .listed
                .get(&user)
                .is_some_and(|it| it.contains(target))
        };
        matches!(self.place.node, Some(Node::Resource(user)) if is_listed(user))
            || self.is_index_below(index, &count)
    }

    /// `'${network.id}/subnets/${name}'`, for a child that is not declared.
    fn id_below_parent(&mut self, id: &Expression) -> Option<String> {
        let segments = self.template.text(id, Depth::Segments).segments();
        let (outer, own) = segments.split_at(segments.len().checked_sub(2)?);
        let parent_id = self.template.expression(&Text::joined("/", outer));
        let found = self.directory.find(&self.template, &parent_id);
        let parent = found
            .into_iter()
            .find(|it| self.can_stand_for(it, &parent_id))?;
        let path = self.template.expression(&Text::joined("/", own));
        let path = self.interpolation(&[path]);
        let rest = path.strip_prefix('\'')?;
        Some(format!("'${{{}.id}}{rest}", self.target_symbol(&parent)))
    }

    /// The one resource that a read addresses. `version` is absent, computed, or a constant.
    pub(super) fn read_target(
        &mut self,
        address: &Expression,
        version: Option<Option<&str>>,
    ) -> Option<Target> {
        let mut found = self.directory.find(&self.template, address);
        if found.is_empty() && version.is_none() {
            // Without a version, only a resource of the template can be read.
            found = self.directory.find_leniently(&self.template, address);
        }
        let is_added = |it: &Target| self.outlines[it.resource].is_added;
        let is_foreign = found.iter().all(is_added);
        let is_module = |it: &Target| matches!(self.outlines[it.resource].form, Form::Module(..));
        if self.settings.is_literal && !self.template.is_symbolic && !found.iter().any(is_module) {
            return None;
        }
        match found.as_slice() {
            _ if is_foreign => self.add_existing(address, Need::Read(version??)),
            [only] => {
                let is_one =
                    only.index.is_some() || self.template.resources[only.resource].repeat.is_none();
                Some(only.clone()).filter(|it| is_one && self.may_name_target(it))
            }
            _ => None,
        }
    }

    /// The resource of the template that holds this one, if its name starts with just that resource's.
    pub(super) fn declared_parent(&mut self, child: usize) -> Option<Target> {
        let id = self.parent_id(child, None)?;
        let mut found = self.directory.find(&self.template, &id).into_iter();
        let parent = found.find(|it| self.is_parent(it, child))?;
        let is_linked = self
            .graph
            .link(Node::Resource(child), Node::Resource(parent.resource));
        is_linked.then_some(parent)
    }

    /// An `existing` resource for a parent that the template does not declare.
    pub(super) fn added_parent(&mut self, child: usize) -> Option<Target> {
        let id = self.parent_id(child, None)?;
        let (parent_type, _) = self.template.resources[child].type_name.rsplit_once('/')?;
        let found = self.directory.find(&self.template, &id);
        let is_declared = found.iter().any(|it| !self.outlines[it.resource].is_added);
        let is_known = self.settings.catalog.has_type(parent_type);
        if is_declared || !is_known || self.is_symbolic || self.settings.is_literal {
            return None;
        }
        self.find_or_add(&id, Need::Symbol)
            .filter(|it| self.is_parent(it, child))
    }

    /// `spelling` is that of the parent's type, if it is not the start of the child's.
    fn parent_id(&self, child: usize, spelling: Option<&str>) -> Option<Expression> {
        let resource = &self.template.resources[child];
        if !matches!(self.outlines[child].form, Form::Resource) || resource.levels() < 2 {
            return None;
        }
        let mut names = self.template.name_segments(resource)?;
        names.pop();
        let (parent_type, _) = resource.type_name.rsplit_once('/')?;
        Some(
            self.template
                .id_beside(resource, spelling.unwrap_or(parent_type), names),
        )
    }

    /// The names must agree letter for letter, since the child's whole name is made from the parent's.
    fn is_parent(&self, parent: &Target, child: usize) -> bool {
        let id = self.parent_id(
            child,
            Some(&self.template.resources[parent.resource].type_name),
        );
        matches!(self.outlines[parent.resource].form, Form::Resource)
            && id.is_some_and(|id| self.directory.is_spelt_as_id(&self.template, parent, &id))
    }
}

fn is_id_call(value: &Expression) -> bool {
    matches!(value, Expression::Call(name, _) if name.ends_with("esourceId"))
}
