//! A request that can reach Azure too early. The plan finds it.

use crate::lints::{Lint, planned};

pub(super) static LINT: Lint = Lint {
    code: tricep_plan::DEPLOYMENT_RACE,
    is_official: false,
    documentation: "
A read or a write that does not wait for what creates its target, or siblings that Azure cannot write at once.

Such a deployment fails the first time, or now and then. `listKeys` and other reads of an `existing` resource are made
at once, whatever the reader depends on: the `dependsOn` belongs on the `existing` resource. The siblings are subnets,
federated credentials, model deployments, rule collection groups, host name bindings, and the settings of a flexible
server. It is found by the [plan](plan.md#findings).

The fix adds the missing `dependsOn`, or `@batchSize(1)`.",
    bad: "
param names string[]

resource network 'Microsoft.Network/virtualNetworks@2024-01-01' existing = {
  name: 'hub'
}

resource subnets 'Microsoft.Network/virtualNetworks/subnets@2024-01-01' = [
  for name in names: {
    parent: network
    name: name
  }
]",
    good: "
param names string[]

resource network 'Microsoft.Network/virtualNetworks@2024-01-01' existing = {
  name: 'hub'
}

@batchSize(1)
resource subnets 'Microsoft.Network/virtualNetworks/subnets@2024-01-01' = [
  for name in names: {
    parent: network
    name: name
  }
]",
    fix: Some(planned::fix),
    ..Lint::WARNING
};
