//! A name that breaks its type's rule. The plan finds it.

use crate::lints::Lint;

pub(super) static LINT: Lint = Lint {
    code: tricep_plan::INVALID_RESOURCE_NAME,
    is_official: false,
    documentation: "
A name that is too long or too short for its resource type, or has a character that the type does not allow.

A name that is only partly known is reported if no value of the rest can make it valid. It is found by the
[plan](plan.md#findings), which has the rules of some 300 types.",
    bad: "
resource logs 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: 'logs-${uniqueString(resourceGroup().id)}'
  location: resourceGroup().location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
}",
    good: "
resource logs 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: 'logs${uniqueString(resourceGroup().id)}'
  location: resourceGroup().location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
}",
    ..Lint::WARNING
};
