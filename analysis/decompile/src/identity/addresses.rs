//! Taking an id apart.

use tricep_analysis::arm::Expression;

use super::{Depth, Text};
use crate::read::{Resource, Template};

/// What an id names.
#[derive(PartialEq, Eq)]
pub(crate) enum Address {
    Tenant,
    ManagementGroup(Expression),
    Subscription(Expression),
    Group {
        subscription: Expression,
        name: Expression,
    },
    /// With the segments of its holder's id, and those from its namespace on.
    Resource {
        holder: Vec<Text>,
        path: Vec<Text>,
    },
    Unknown,
}

impl Template<'_> {
    /// Whether this is the id of the scope that the template is deployed to.
    pub(crate) fn is_own_scope(&self, holder: &Expression) -> bool {
        let [own, other] = [&self.scope_id(), holder].map(|it| self.text(it, Depth::Variables));
        own.eq_ignoring_case(&other)
    }

    /// Whether `resource` lies in another group or subscription than the template.
    pub(crate) fn needs_module(&self, resource: &Resource<'_>) -> bool {
        if resource.scope.is_none() && resource.subscription.is_none() && resource.group.is_none() {
            return false;
        }
        let holder = self.holder_id(resource);
        let is_scope = matches!(
            self.address(&holder),
            Address::ManagementGroup(_) | Address::Subscription(_) | Address::Group { .. }
        );
        is_scope && !self.is_own_scope(&holder)
    }

    pub(crate) fn address(&self, id: &Expression) -> Address {
        let text = self.text(id, Depth::Segments);
        if !text.0.is_empty() && !text.start().starts_with('/') {
            return Address::Unknown;
        }
        self.address_of(&text.segments())
    }

    pub(crate) fn address_of(&self, segments: &[Text]) -> Address {
        match segments {
            [] => Address::Tenant,
            [word, id] if word.is("subscriptions") => Address::Subscription(self.expression(id)),
            [outer, id, inner, name] if outer.is("subscriptions") && inner.is("resourceGroups") => {
                Address::Group {
                    subscription: self.expression(id),
                    name: self.expression(name),
                }
            }
            [_, namespace, word, name]
                if namespace.is("Microsoft.Management") && word.is("managementGroups") =>
            {
                Address::ManagementGroup(self.expression(name))
            }
            _ => match segments.iter().rposition(|it| it.is("providers")) {
                Some(position)
                    if (segments.len() - position).is_multiple_of(2)
                        && segments.len() - position > 2 =>
                {
                    Address::Resource {
                        holder: segments[..position].to_vec(),
                        path: segments[position + 1..].to_vec(),
                    }
                }
                _ => Address::Unknown,
            },
        }
    }
}
