//! The objects that built-in functions return.

use crate::builtins::signature::Spec::{Any, ArrayOf, Int, Object, String};
use crate::builtins::signature::{Field, Spec, field, optional_field};

pub(super) const RESOURCE_GROUP: Spec = shape(
    "resourceGroup",
    &[
        field(
            "id",
            String,
            "The full id, `/subscriptions/.../resourceGroups/...`.",
        ),
        field("name", String, "The group's name."),
        field("type", String, "`Microsoft.Resources/resourceGroups`."),
        field(
            "location",
            String,
            "The region that stores the group's metadata.",
        ),
        field(
            "managedBy",
            String,
            "The id of the resource that manages the group. Absent if none does.",
        ),
        field("tags", Object, "The group's tags. Absent if it has none."),
        field(
            "properties",
            shape(
                "properties",
                &[field("provisioningState", String, "Such as `Succeeded`.")],
            ),
            "The group's state.",
        ),
    ],
);

pub(super) const SUBSCRIPTION: Spec = shape(
    "subscription",
    &[
        field("id", String, "The full id, `/subscriptions/...`."),
        field("subscriptionId", String, "The subscription's GUID."),
        field("tenantId", String, "The GUID of its tenant."),
        field("displayName", String, "The name shown in the portal."),
    ],
);

pub(super) const TENANT: Spec = shape(
    "tenant",
    &[
        field("tenantId", String, "The tenant's GUID."),
        field("displayName", String, "The name shown in the portal."),
        field(
            "country",
            String,
            "The country or region of the tenant's address.",
        ),
        field("countryCode", String, "Its two-letter code."),
    ],
);

pub(super) const MANAGEMENT_GROUP: Spec = shape(
    "managementGroup",
    &[
        field(
            "id",
            String,
            "The full id, `/providers/Microsoft.Management/managementGroups/...`.",
        ),
        field("name", String, "The last segment of the id."),
        field("type", String, "The group's resource type."),
        field(
            "properties",
            MANAGEMENT_GROUP_PROPERTIES,
            "The group's display name, tenant and parent.",
        ),
    ],
);

const MANAGEMENT_GROUP_PROPERTIES: Spec = shape(
    "properties",
    &[
        field("displayName", String, "The name shown in the portal."),
        field("tenantId", String, "The GUID of the group's tenant."),
        field(
            "details",
            MANAGEMENT_GROUP_DETAILS,
            "The group's parent and last change.",
        ),
    ],
);

const MANAGEMENT_GROUP_DETAILS: Spec = shape(
    "details",
    &[
        field(
            "parent",
            MANAGEMENT_GROUP_PARENT,
            "The management group above this one.",
        ),
        field(
            "updatedBy",
            String,
            "The object id of whoever changed the group last.",
        ),
        field("updatedTime", String, "When that was."),
        field("version", String, "The group's revision."),
    ],
);

const MANAGEMENT_GROUP_PARENT: Spec = shape(
    "parent",
    &[
        field("id", String, "The parent's full id."),
        field("name", String, "The last segment of that id."),
        field("type", String, "The parent's resource type."),
    ],
);

pub(super) const GROUP_DEPLOYMENT: Spec =
    shape("deployment", &[DEPLOYMENT_NAME, DEPLOYMENT_PROPERTIES]);

pub(super) const DEPLOYMENT: Spec = shape(
    "deployment",
    &[
        DEPLOYMENT_NAME,
        field("location", String, "The region that stores the deployment."),
        DEPLOYMENT_PROPERTIES,
    ],
);

const DEPLOYMENT_NAME: Field = field("name", String, "The deployment's name.");

const DEPLOYMENT_PROPERTIES: Field = field(
    "properties",
    shape(
        "properties",
        &[
            field("template", TEMPLATE, "The template being deployed."),
            field(
                "templateLink",
                TEMPLATE_LINK,
                "Where the template came from. Absent if it was a local file.",
            ),
        ],
    ),
    "What is being deployed.",
);

const TEMPLATE: Spec = shape(
    "template",
    &[
        field(
            "contentVersion",
            String,
            "The template's own version number.",
        ),
        field(
            "metadata",
            Object,
            "The template's `metadata` declarations.",
        ),
    ],
);

const TEMPLATE_LINK: Spec = shape(
    "templateLink",
    &[
        field("id", String, "The id of the template spec."),
        field("uri", String, "The template's address."),
    ],
);

pub(super) const DEPLOYER: Spec = shape(
    "deployer",
    &[
        field(
            "objectId",
            String,
            "The principal's object id in Microsoft Entra ID.",
        ),
        field("tenantId", String, "The GUID of the principal's tenant."),
        field(
            "userPrincipalName",
            String,
            "The user's sign-in name. A service principal has none.",
        ),
    ],
);

pub(super) const ENVIRONMENT: Spec = shape(
    "environment",
    &[
        field("name", String, "The cloud's name, such as `AzureCloud`."),
        field(
            "resourceManager",
            String,
            "The address of Azure Resource Manager.",
        ),
        field(
            "authentication",
            AUTHENTICATION,
            "Where and how to sign in.",
        ),
        field("suffixes", SUFFIXES, "The endings of services' host names."),
        field("portal", String, "The address of the Azure portal."),
        field("gallery", String, "The address of the template gallery."),
        field("graph", String, "The address of the directory's graph API."),
        field("graphAudience", String, "The token audience of that API."),
        field(
            "activeDirectoryDataLake",
            String,
            "The token audience of Data Lake.",
        ),
        field("batch", String, "The token audience of Batch."),
        field("media", String, "The token audience of Media Services."),
        field("sqlManagement", String, "The address of SQL management."),
        field(
            "vmImageAliasDoc",
            String,
            "The address of the list of aliases for virtual machine images.",
        ),
    ],
);

const AUTHENTICATION: Spec = shape(
    "authentication",
    &[
        field(
            "loginEndpoint",
            String,
            "The address to sign in at, ending in `/`.",
        ),
        field(
            "audiences",
            ArrayOf(&String),
            "The token audiences of Azure Resource Manager.",
        ),
        field("tenant", String, "The tenant to sign in to by default."),
        field(
            "identityProvider",
            String,
            "The kind of directory, such as `AAD`.",
        ),
    ],
);

const SUFFIXES: Spec = shape(
    "suffixes",
    &[
        field("storage", String, "For storage accounts; no leading dot."),
        field("keyvaultDns", String, "For key vaults; with a leading dot."),
        field(
            "sqlServerHostname",
            String,
            "For SQL servers; with a leading dot.",
        ),
        field(
            "acrLoginServer",
            String,
            "For container registries; with a leading dot.",
        ),
        field(
            "azureFrontDoorEndpointSuffix",
            String,
            "For Front Door; no leading dot.",
        ),
        field(
            "azureDatalakeStoreFileSystem",
            String,
            "For Data Lake Store; no leading dot.",
        ),
        field(
            "azureDatalakeAnalyticsCatalogAndJob",
            String,
            "For Data Lake Analytics; no leading dot.",
        ),
    ],
);

pub(super) const PROVIDER: Spec = shape(
    "provider",
    &[
        field("namespace", String, "The provider's name."),
        field(
            "resourceTypes",
            ArrayOf(&PROVIDER_RESOURCE),
            "The types that it offers.",
        ),
    ],
);

pub(super) const PROVIDER_RESOURCE: Spec = shape(
    "providerResource",
    &[
        field(
            "resourceType",
            String,
            "The type's name, without the provider's.",
        ),
        field("locations", ArrayOf(&String), "The regions that offer it."),
        field("apiVersions", ArrayOf(&String), "Its API versions."),
    ],
);

pub(super) const ROLE_DEFINITION: Spec = shape(
    "roleDefinition",
    &[
        field("id", String, "The full id, which a role assignment takes."),
        field(
            "roleDefinitionId",
            String,
            "The GUID at the end of that id.",
        ),
    ],
);

pub(super) const ROLE_ASSIGNMENT_INPUTS: Spec = shape(
    "inputs",
    &[
        field("scope", String, "The id of what the role is assigned on."),
        field("principalId", String, "The object id of who gets the role."),
        field("roleDefinitionId", String, "The id of the role."),
    ],
);

pub(super) const CIDR: Spec = shape(
    "parseCidr",
    &[
        field("network", String, "The first address of the range."),
        field("netmask", String, "The prefix as a mask."),
        field(
            "broadcast",
            String,
            "The last address of the range. IPv4 only.",
        ),
        field(
            "firstUsable",
            String,
            "The first address that a host can have.",
        ),
        field(
            "lastUsable",
            String,
            "The last address that a host can have.",
        ),
        field("cidr", Int, "The prefix length."),
    ],
);

pub(super) const URI: Spec = shape(
    "parseUri",
    &[
        field("scheme", String, "Such as `https`."),
        field("host", String, "The host's name or address."),
        optional_field("port", Int, "`null` where it is the scheme's usual port."),
        optional_field("path", String, "The path, from its leading `/`."),
        optional_field("query", String, "The query, from its leading `?`."),
    ],
);

pub(super) const ENTRY: Spec = shape(
    "entry",
    &[
        field("key", String, "The property's name."),
        field("value", Any, "The property's value."),
    ],
);

pub(super) const FILE_INFO: Spec = shape(
    "fileInfo",
    &[
        field(
            "relativePath",
            String,
            "The file's path from this file's folder.",
        ),
        field("baseName", String, "The file's name, with its extension."),
        field("extension", String, "The extension with its dot, or `''`."),
    ],
);

/// Another scope than the deployment's own, which can be deployed to but not read.
pub(super) const fn scope(name: &'static str) -> Spec {
    shape(name, &[])
}

const fn shape(name: &'static str, fields: &'static [Field]) -> Spec {
    Spec::Shape { name, fields }
}
