//! Functions of `az`, which ask Azure about the deployment and its resources.

use super::shapes;
use crate::builtins::signature::Spec::{Any, Array, ArrayOf, Int, Object, String};
use crate::builtins::signature::{
    Function, FunctionFlags, Param, ScopeSet, optional, repeated, required, takes,
};
use crate::builtins::typing::ResultRule;

const IN_SUBSCRIPTION: ScopeSet = ScopeSet::SUBSCRIPTION.union(ScopeSet::RESOURCE_GROUP);
const ABOVE_GROUP: ScopeSet = ScopeSet::ALL.difference(ScopeSet::RESOURCE_GROUP);

const SUBSCRIPTION: Param = required("subscriptionId", String, "The subscription's GUID.");
const GROUP: Param = required("resourceGroupName", String, "The resource group's name.");
const TYPE: Param = required(
    "resourceType",
    String,
    "Such as `'Microsoft.Sql/servers/databases'`.",
);
const NAMES: Param = repeated(
    1,
    "resourceName",
    String,
    "One name for each level of the type.",
);
const PROVIDER: Param = required(
    "providerNamespace",
    String,
    "Such as `'Microsoft.Compute'`.",
);
const TYPE_IN_PROVIDER: Param = required("resourceType", String, "Such as `'virtualMachines'`.");
const LOCATION: Param = required("location", String, "The region.");
const RESOURCE: Param = required(
    "resourceNameOrIdentifier",
    String,
    "The resource's id, or its name if this file deploys it.",
);

pub(crate) static LIST: Function = Function::az(
    "list*",
    "Calls the action of this name on a resource during the deployment. The result often holds secrets.",
    &[takes(
        &[
            RESOURCE,
            required("apiVersion", String, "The API version to call."),
            optional("functionValues", Object, "The request's body."),
        ],
        Any,
    )],
)
.with(FunctionFlags::RUNTIME);

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::az(
        "resourceGroup",
        "Describes the resource group being deployed to. With arguments, names a group to use as a `scope`.",
        &[
            takes(&[], shapes::RESOURCE_GROUP).at(ScopeSet::RESOURCE_GROUP),
            takes(&[GROUP], shapes::scope("resourceGroup")).at(IN_SUBSCRIPTION),
            takes(&[SUBSCRIPTION, GROUP], shapes::scope("resourceGroup")),
        ],
    ),
    Function::az(
        "subscription",
        "Describes the subscription being deployed to. With an argument, names one to use as a `scope`.",
        &[takes(&[], shapes::SUBSCRIPTION).at(IN_SUBSCRIPTION), takes(&[SUBSCRIPTION], shapes::scope("subscription"))],
    ),
    Function::az(
        "managementGroup",
        "Describes the management group being deployed to. With an argument, names one to use as a `scope`.",
        &[
            takes(&[], shapes::MANAGEMENT_GROUP).at(ScopeSet::MANAGEMENT_GROUP),
            takes(
                &[required("name", String, "The management group's name, not its display name.")],
                shapes::scope("managementGroup"),
            ),
        ],
    ),
    Function::az(
        "tenant",
        "Describes the tenant being deployed to, and can be used as a `scope`.",
        &[takes(&[], shapes::TENANT)],
    ),
    Function::az(
        "deployment",
        "Describes the running deployment. It has a `location` only above a resource group.",
        &[
            takes(&[], shapes::GROUP_DEPLOYMENT).at(ScopeSet::RESOURCE_GROUP),
            takes(&[], shapes::DEPLOYMENT).at(ABOVE_GROUP),
        ],
    ),
    Function::az(
        "deployer",
        "Describes the user or service principal that started the deployment.",
        &[takes(&[], shapes::DEPLOYER)],
    ),
    Function::az(
        "environment",
        "The endpoints and DNS suffixes of the Azure cloud being deployed to.",
        &[takes(&[], shapes::ENVIRONMENT)],
    ),
    Function::az(
        "resourceId",
        "The id of a resource, by default in the scope being deployed to.",
        &[
            takes(&[TYPE, NAMES], String),
            takes(&[SUBSCRIPTION, TYPE, NAMES], String),
            takes(&[GROUP, TYPE, NAMES], String),
            takes(&[SUBSCRIPTION, GROUP, TYPE, NAMES], String),
        ],
    ),
    Function::az(
        "subscriptionResourceId",
        "The id of a resource that lies directly in a subscription, such as a role definition.",
        &[takes(&[TYPE, NAMES], String), takes(&[SUBSCRIPTION, TYPE, NAMES], String)],
    ),
    Function::az(
        "managementGroupResourceId",
        "The id of a resource that lies directly in a management group.",
        &[
            takes(&[TYPE, NAMES], String),
            takes(&[required("managementGroupId", String, "The management group's name."), TYPE, NAMES], String),
        ],
    ),
    Function::az(
        "tenantResourceId",
        "The id of a resource that lies directly in the tenant, such as a built-in policy.",
        &[takes(&[TYPE, NAMES], String)],
    ),
    Function::az(
        "extensionResourceId",
        "The id of a resource that is attached to another, such as a lock.",
        &[takes(
            &[required("resourceId", String, "The id of the resource that it is attached to."), TYPE, NAMES],
            String,
        )],
    ),
    Function::az(
        "reference",
        "Reads a resource's `properties` during the deployment.",
        &[takes(
            &[
                RESOURCE,
                optional("apiVersion", String, "Makes the read a separate GET. Without it, properties may be missing."),
                optional(
                    "full",
                    String,
                    "`'Full'` returns the whole resource, with `location`, `identity` and the rest.",
                ),
            ],
            Object,
        )],
    )
    .with(FunctionFlags::RUNTIME)
    .returns(ResultRule::ResourceProperties),
    Function::az(
        "providers",
        "The resource types of a provider, with their regions and API versions. Deprecated.",
        &[takes(&[PROVIDER], shapes::PROVIDER), takes(&[PROVIDER, TYPE_IN_PROVIDER], shapes::PROVIDER_RESOURCE)],
    )
    .with(FunctionFlags::DEPRECATED),
    Function::az(
        "roleDefinitions",
        "Finds a role definition by its name.",
        &[takes(&[required("roleName", String, "Such as `'Key Vault Reader'`.")], shapes::ROLE_DEFINITION)],
    ),
    Function::az(
        "getRoleAssignmentName",
        "A name for a role assignment that is always the same for one scope, principal and role.",
        &[takes(&[required("inputs", shapes::ROLE_ASSIGNMENT_INPUTS, "What is assigned, to whom and where.")], String)],
    ),
    Function::az(
        "pickZones",
        "Availability zones that a resource type supports in a region; empty if there are none.",
        &[takes(
            &[
                PROVIDER,
                TYPE_IN_PROVIDER,
                LOCATION,
                optional("numberOfZones", Int, "How many to return; 1 by default."),
                optional("offset", Int, "How many to pass over first; 0 by default."),
            ],
            Array,
        )],
    ),
    Function::az(
        "toLogicalZone",
        "A subscription's number for a physical availability zone.",
        &[takes(&[SUBSCRIPTION, LOCATION, required("physicalZone", String, "Such as `'westus2-az1'`.")], String)],
    )
    .with(FunctionFlags::RUNTIME),
    Function::az(
        "toLogicalZones",
        "A subscription's numbers for physical availability zones.",
        &[takes(
            &[SUBSCRIPTION, LOCATION, required("physicalZones", Array, "Such as `['westus2-az1']`.")],
            ArrayOf(&String),
        )],
    )
    .with(FunctionFlags::RUNTIME),
    Function::az(
        "toPhysicalZone",
        "The physical availability zone behind a subscription's zone number.",
        &[takes(&[SUBSCRIPTION, LOCATION, required("logicalZone", String, "Such as `'1'`.")], String)],
    )
    .with(FunctionFlags::RUNTIME),
    Function::az(
        "toPhysicalZones",
        "The physical availability zones behind a subscription's zone numbers.",
        &[takes(&[SUBSCRIPTION, LOCATION, required("logicalZones", Array, "Such as `['1', '2']`.")], ArrayOf(&String))],
    )
    .with(FunctionFlags::RUNTIME),
];
