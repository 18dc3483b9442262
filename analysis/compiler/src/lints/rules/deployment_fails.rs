//! A deployment that Resource Manager will reject or stop. The plan finds it.

use crate::lints::Lint;

pub(super) static LINT: Lint = Lint {
    code: tricep_plan::DEPLOYMENT_FAILS,
    is_official: false,
    documentation: "
Something that compiles, but that Resource Manager will reject or stop at.

That is an expression that cannot be computed, a value that breaks a module's constraint, a read of something that is not
deployed, a name with the wrong number of parts, a loop or a deployment name over its limit, a cycle, or a resource
group that is given the name of a module. It is found by the [plan](plan.md#findings).",
    bad: "
param network string

output subnet string = resourceId('Microsoft.Network/virtualNetworks/subnets', network)",
    good: "
param network string

output subnet string = resourceId('Microsoft.Network/virtualNetworks/subnets', network, 'web')",
    ..Lint::WARNING
};
