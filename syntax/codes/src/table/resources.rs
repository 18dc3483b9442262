//! Resources and modules whose type, scope or parent is wrong.

codes! {
    tags: OFFICIAL;

    /// A resource type is a namespace, one or more type names, `@` and an API version.
    INVALID_RESOURCE_TYPE = "BCP029", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones' = { name: 'a.com', location: 'global' }";

    /// A resource type must be known while compiling, so it cannot hold `${...}`.
    INTERPOLATED_RESOURCE_TYPE = "BCP047", Error,
    example "
        var version = '2018-05-01'
        resource zone 'Microsoft.Network/dnsZones@${version}' = { name: 'a.com', location: 'global' }";

    /// There are no types for this resource type and API version, so its properties are not
    /// checked. It can still be deployed.
    UNKNOWN_RESOURCE_TYPE = "BCP081", Warning, [ALWAYS_DETECTED],
    example "
        resource zone 'Microsoft.Network/dnsZones@2001-01-01' = { name: 'a.com', location: 'global' }";

    /// A deployment to the tenant cannot reach this scope.
    UNSUPPORTED_SCOPE_IN_TENANT = "BCP113", Error;

    /// A deployment to a management group cannot reach this scope.
    UNSUPPORTED_SCOPE_IN_MANAGEMENT_GROUP = "BCP114", Error;

    /// A deployment to a subscription cannot reach this scope.
    UNSUPPORTED_SCOPE_IN_SUBSCRIPTION = "BCP115", Error,
    example "
        targetScope = 'subscription'
        module app 'app.bicep' = { scope: managementGroup('shop') }
        //- app.bicep
        targetScope = 'managementGroup'";

    /// A deployment to a resource group cannot reach this scope.
    UNSUPPORTED_SCOPE_IN_RESOURCE_GROUP = "BCP116", Error,
    example "
        module app 'app.bicep' = { scope: managementGroup('shop') }
        //- app.bicep
        targetScope = 'managementGroup'";

    /// Two resources have the same type, name and scope, so they are one resource in Azure.
    DUPLICATE_RESOURCE = "BCP121", Error,
    example "
        resource first 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
        resource second 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }";

    /// Two modules have the same deployment name and scope, so one would replace the other.
    DUPLICATE_MODULE = "BCP122", Error,
    example "
        module first 'app.bicep' = { name: 'app' }
        module second 'app.bicep' = { name: 'app' }
        //- app.bicep";

    /// The module's `targetScope` is another kind of scope than the one that it is deployed to.
    INVALID_MODULE_SCOPE = "BCP134", Error,
    example "
        module app 'app.bicep' = { scope: subscription() }
        //- app.bicep";

    /// Resources of this type cannot live in this kind of scope.
    INVALID_RESOURCE_SCOPE = "BCP135", Error,
    example "
        targetScope = 'subscription'
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }";

    /// A file deploys resources only to its own scope. Use a module for another.
    RESOURCE_OUTSIDE_FILE_SCOPE = "BCP139", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', scope: resourceGroup('dns') }";

    /// A nested resource names only the last segment of its type.
    INVALID_NESTED_TYPE = "BCP156", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = {
          name: 'a.com'
          resource www 'dnsZones/A' = { name: 'www' }
        }";

    /// A nested resource takes its type from the one around it, which has an error.
    INVALID_PARENT_TYPE = "BCP157", Error,
    example "
        resource zone 'dnsZones' = {
          resource www 'A' = { name: 'www' }
        }";

    /// A loop cannot have nested resources. Declare them outside, with `parent`.
    NESTED_RESOURCE_IN_LOOP = "BCP160", Error,
    example "
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' existing = [for name in ['a.com']: {
          name: name
          resource www 'A' = { name: 'www' }
        }]";

    /// A child lives where its parent does, so it has no `scope` of its own.
    SCOPE_ON_CHILD = "BCP164", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
        resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = { parent: zone, name: 'www', scope: resourceGroup() }";

    /// The parent lies in another scope than this file, so its child must be deployed by a module.
    PARENT_OUTSIDE_FILE_SCOPE = "BCP165", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com', scope: resourceGroup('dns') }
        resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = { parent: zone, name: 'www' }";

    /// Without a `parent`, the name has one segment for each level of the type, joined by `/`.
    WRONG_NAME_SEGMENT_COUNT = "BCP169", Error,
    example "resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = { name: 'www' }";

    /// The parent gives the start of the name, so a child names only its own segment.
    CHILD_NAME_WITH_SLASH = "BCP170", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
        resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = { parent: zone, name: 'a.com/www' }";

    /// A type with `/providers/` in it cannot be checked. Use the last type alone, with `scope`.
    PROVIDERS_IN_TYPE = "BCP174", Warning, [ALWAYS_DETECTED],
    example "
        resource lock 'Microsoft.Network/dnsZones/providers/locks@2020-05-01' = { name: 'a.com/Microsoft.Authorization/keep' }";

    /// Every item of the loop gets the same name and scope, so the deployment fails with more than
    /// one.
    LOOP_IDENTITY_NOT_UNIQUE = "BCP179", Warning,
    example "
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for i in range(0, 2): { name: 'a.com', location: 'global' }]";

    /// This extension has no settings.
    EXTENSION_TAKES_NO_CONFIGURATION = "BCP205", Error,
    example "extension az with { region: 'westus' }";

    /// This extension has required settings. Give them in `with { ... }`.
    EXTENSION_NEEDS_CONFIGURATION = "BCP206", Error,
    example "extension kubernetes";

    /// This extension can be declared once in a file.
    DUPLICATE_EXTENSION = "BCP207", Error,
    example "
        extension az as first
        extension az as second";

    /// The part of the type before the colon must name an extension of this file.
    UNKNOWN_EXTENSION_ALIAS = "BCP208", Error,
    example "resource web 'k8s:apps/Deployment@v1' = {}";

    /// A resource from a parameter cannot be a parent or a scope. Declare it here as `existing`.
    PARAMETER_AS_PARENT = "BCP229", Error,
    example r#"
        param zone resource 'Microsoft.Network/dnsZones@2018-05-01'
        resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = { parent: zone, name: 'www' }
        //- bicepconfig.json
        { "experimentalFeaturesEnabled": { "resourceTypedParamsAndOutputs": true } }"#;

    /// `parent` must name a resource of this file directly.
    PARENT_NOT_A_SYMBOL = "BCP240", Error,
    example "
        resource first 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        resource second 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'b.com' }
        param isFirst bool
        resource www 'Microsoft.Network/dnsZones/A@2018-05-01' = { parent: isFirst ? first : second, name: 'www' }";

    /// More than one extension of this file could own the type. Write the extension's name and a
    /// colon before it.
    AMBIGUOUS_RESOURCE_TYPE = "BCP264", Error,
    example "
        extension kubernetes with { namespace: 'shop', kubeConfig: '' }
        resource web 'Microsoft.Shop/widgets@2025-01-01' = { name: 'web' }";

    /// Resources of this type can be read, but not deployed. Add `existing`.
    READ_ONLY_RESOURCE_TYPE = "BCP245", Warning,
    example "
        resource link 'Microsoft.Sql/servers/recoverableDatabases@2021-11-01' = { name: 'shop/orders' }";

    /// In this kind of scope, resources of this type can be read but not deployed.
    READ_ONLY_RESOURCE_SCOPE = "BCP246", Warning;

    /// A resource that a module outputs has only its id, name, type and API version. Pass it to
    /// another module to read the rest.
    MODULE_OUTPUT_RESOURCE_PROPERTY = "BCP320", Error;

    /// `test` needs the experimental feature `testFramework`.
    TEST_FEATURE_OFF = "BCP348", Error,
    example "
        test small 'app.bicep' = {}
        //- app.bicep";

    /// `assert` needs the experimental feature `assertions`.
    ASSERT_FEATURE_OFF = "BCP349", Error,
    example "assert isSmall = 1 < 2";

    /// The kind of scope must be known while compiling. Move a choice into the arguments of one
    /// call.
    SCOPE_NOT_RESOLVABLE = "BCP420", Error,
    example "
        param isShared bool
        module app 'app.bicep' = { scope: isShared ? resourceGroup('shared') : resourceGroup('own') }
        //- app.bicep";

    /// `using ... with` needs the experimental feature `deployCommands`.
    USING_WITH_FEATURE_OFF = "BCP435", Error,
    example "
        //- main.bicepparam
        using 'app.bicep' with { mode: 'deployment' }
        //- app.bicep";
}
