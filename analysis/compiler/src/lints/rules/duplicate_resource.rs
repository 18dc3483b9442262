//! One name for two things. The plan finds it.

use crate::lints::Lint;

pub(super) static LINT: Lint = Lint {
    code: tricep_plan::DUPLICATE_RESOURCE,
    is_official: false,
    documentation: "
One name for two things that cannot share it.

That is one id twice in a template, one deployment name in use twice at the same time, one role assignment name for two
grants, or a name that must be unique in all of Azure in two places. It is found by the [plan](plan.md#findings).",
    bad: "
param principal string

resource grants 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in ['acdd72a7-3385-48ef-bd42-f606fba81ae7', '43d0d8ad-25c7-4714-9337-8ba259a9fe05']: {
    name: guid(resourceGroup().id, principal)
    properties: {
      principalId: principal
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
    }
  }
]",
    good: "
param principal string

resource grants 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in ['acdd72a7-3385-48ef-bd42-f606fba81ae7', '43d0d8ad-25c7-4714-9337-8ba259a9fe05']: {
    name: guid(resourceGroup().id, principal, role)
    properties: {
      principalId: principal
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
    }
  }
]",
    ..Lint::WARNING
};
