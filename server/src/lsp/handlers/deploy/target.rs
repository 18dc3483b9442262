//! Where a deployment goes, in the words of `az deployment`.

use std::collections::BTreeMap;

use tricep_analysis::resolve::TargetScope;
use tricep_plan::Context;

use super::Question;
use crate::lsp::{Error, Result};

pub(super) struct Target {
    /// What follows `az deployment`.
    pub(super) command: &'static str,
    pub(super) flags: Vec<String>,
    /// For what `az` needs, and neither the configuration nor an answer gives.
    pub(super) questions: Vec<Question>,
}

/// A setting of `tricep.environments`.
struct Setting {
    key: &'static str,
    flag: &'static str,
    prompt: &'static str,
}

const GROUP: Setting = Setting {
    key: "resourceGroup",
    flag: "--resource-group",
    prompt: "The resource group to deploy to",
};
const MANAGEMENT_GROUP: Setting = Setting {
    key: "managementGroupId",
    flag: "--management-group-id",
    prompt: "The id of the management group to deploy to",
};
const LOCATION: Setting = Setting {
    key: "location",
    flag: "--location",
    prompt: "The location for the deployment's record, such as westeurope",
};

impl Target {
    pub(super) fn new(
        scope: TargetScope,
        context: &Context,
        answers: &BTreeMap<String, String>,
    ) -> Result<Target> {
        let location = (LOCATION, &context.location);
        let (command, needed) = match scope {
            TargetScope::ResourceGroup => ("group", vec![(GROUP, &context.resource_group)]),
            TargetScope::Subscription => ("sub", vec![location]),
            TargetScope::ManagementGroup => {
                let group = (MANAGEMENT_GROUP, &context.management_group_id);
                ("mg", vec![group, location])
            }
            TargetScope::Tenant => ("tenant", vec![location]),
            TargetScope::Local => {
                let reason = "A template with the target scope `local` does not deploy to Azure.";
                return Err(Error::Refused(reason.to_owned()));
            }
        };
        let mut target = Target {
            command,
            flags: Vec::new(),
            questions: Vec::new(),
        };
        if let Some(id) = &context.subscription_id
            && matches!(
                scope,
                TargetScope::ResourceGroup | TargetScope::Subscription
            )
        {
            target.add_flag("--subscription", id)?;
        }
        for (Setting { key, flag, prompt }, configured) in needed {
            match configured.as_ref().or(answers.get(key)) {
                Some(value) => target.add_flag(flag, value.trim())?,
                None => target.questions.push(Question {
                    key,
                    prompt,
                    choices: None,
                }),
            }
        }
        if let Some(name) = &context.deployment_name {
            target.add_flag("--name", name)?;
        }
        Ok(target)
    }

    /// Quotes would not be enough: `az` takes `-x` for a flag, and reads the file `x` for `@x`.
    fn add_flag(&mut self, flag: &str, value: &str) -> Result<()> {
        let is_allowed = |it: char| it.is_alphanumeric() || "-_.() ".contains(it);
        if value.is_empty() || value.starts_with('-') || !value.chars().all(is_allowed) {
            return Err(Error::Refused(format!(
                "{value:?} cannot be the value of `{flag}`."
            )));
        }
        self.flags.extend([flag.to_owned(), value.to_owned()]);
        Ok(())
    }
}
