//! Expressions that are valid, but that a template cannot hold where they stand.

codes! {
    tags: OFFICIAL;

    /// This function gives another value on every run, so only a parameter's default can call it.
    ONLY_IN_PARAMETER_DEFAULT = "BCP065", Error,
    example "var started = utcNow()";

    /// This function runs during the deployment, but the value is needed before that starts.
    RUNTIME_FUNCTION_TOO_EARLY = "BCP066", Error,
    example "param key string = listKeys('shop', '2025-01-01').keys[0].value";

    /// A default value can refer only to other parameters.
    DEFAULT_REFERS_TO_NON_PARAMETER = "BCP072", Error,
    example "
        var small = 1
        param size int = small";

    /// This property is needed when the deployment starts, so it cannot depend on what another
    /// resource returns. Move the resource into a module.
    RUNTIME_VALUE_IN_PROPERTY = "BCP120", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        resource copy 'Microsoft.Network/dnsZones@2018-05-01' = { name: zone.properties.nameServers[0], location: 'global' }";

    /// A `for` can only be the whole value of a resource, module, variable or output, or of a
    /// property in a resource or module. Elsewhere use `map`.
    MISPLACED_LOOP = "BCP138", Error,
    example "var count = length([for i in range(0, 2): i])";

    /// A property's loop cannot hold another. Use `map` for the inner one.
    NESTED_PROPERTY_LOOP = "BCP142", Error,
    example "
        module app 'app.bicep' = {
          params: { rows: [for y in [1]: { cells: [for x in [1]: x] }] }
        }
        //- app.bicep
        param rows array";

    /// A property whose value is a loop needs a name that is known while compiling.
    LOOP_UNDER_COMPUTED_NAME = "BCP143", Error,
    example "
        param key string
        module app 'app.bicep' = {
          params: { lists: { '${key}': [for x in [1]: x] } }
        }
        //- app.bicep
        param lists object";

    /// A loop of resources or modules cannot be used whole here. Pick one item by its index.
    WHOLE_COLLECTION = "BCP144", Error,
    example "
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for name in ['a.com']: { name: name, location: 'global' }]
        var all = [for i in [1]: zones]";

    /// Conditions are decided when the deployment starts, so they cannot depend on what a resource
    /// returns.
    RUNTIME_VALUE_IN_CONDITION = "BCP177", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        resource other 'Microsoft.Network/dnsZones@2018-05-01' = if (zone.properties.numberOfRecordSets > 9) { name: 'b.com', location: 'global' }";

    /// Loops are counted when the deployment starts, so they cannot run over what a resource
    /// returns. Use `map`, or a module.
    RUNTIME_VALUE_IN_LOOP = "BCP178", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        output servers array = [for server in zone.properties.nameServers: server]";

    /// `getSecret` gives a reference, not the secret, so it can only be passed to a module's
    /// `@secure()` parameter.
    MISPLACED_GET_SECRET = "BCP180", Error,
    example "
        resource vault 'Microsoft.KeyVault/vaults@2024-11-01' existing = { name: 'shop' }
        var password = vault.getSecret('admin')";

    /// The arguments of `reference` and the `list*` functions must be known when the deployment
    /// starts.
    RUNTIME_VALUE_IN_ARGUMENT = "BCP181", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        output other object = reference(zone.properties.nameServers[0], '2018-05-01')";

    /// A variable's loop is computed when the deployment starts, so it cannot use what a resource
    /// returns. Use `map`.
    RUNTIME_VALUE_IN_VARIABLE_LOOP = "BCP182", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        var servers = [for i in range(0, 2): zone.properties.nameServers[i]]";

    /// A module's `params` must be written out as an object.
    PARAMS_NOT_AN_OBJECT_LITERAL = "BCP183", Error,
    example "
        var values = { size: 1 }
        module app 'app.bicep' = { params: values }
        //- app.bicep
        param size int";

    /// An index into a loop of resources cannot use a lambda's variable. Use a `for`.
    LAMBDA_VARIABLE_IN_INDEX = "BCP247", Error,
    example "
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for name in ['a.com']: { name: name, location: 'global' }]
        output ids array = map([0], i => zones[i].id)";

    /// The arguments of `reference` and the `list*` functions cannot use a lambda's variable. Use a
    /// `for`.
    LAMBDA_VARIABLE_IN_RUNTIME_CALL = "BCP248", Error,
    example "output keys array = map(['shop'], id => listKeys(id, '2025-01-01'))";

    /// This `existing` resource is identified by a runtime value, so its properties cannot be read.
    /// Read it in a module.
    RUNTIME_IDENTITY_READ = "BCP307", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        resource other 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: zone.properties.nameServers[0] }
        output count int = other.properties.numberOfRecordSets";

    /// `[?]` does not work on a loop of resources or modules.
    SAFE_INDEX_OF_COLLECTION = "BCP323", Error,
    example "
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for name in ['a.com']: { name: name, location: 'global' }]
        output id string? = zones[?0].id";

    /// A function cannot read what a resource returns. Pass that in as an argument.
    RUNTIME_VALUE_IN_FUNCTION = "BCP341", Error,
    example "func state(id string) object => reference(id, '2018-05-01')";

    /// The properties at the top of a resource, a module or its `params` must be written one by
    /// one.
    SPREAD_AT_TOP_OF_BODY = "BCP401", Error,
    example "
        var common = { location: 'global' }
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', ...common }";

    /// A template cannot merge an object that holds a `for`. Use `map` for the loop.
    SPREAD_BESIDE_LOOP = "BCP417", Error,
    example "
        param extra object
        module app 'app.bicep' = {
          params: { lists: { ...extra, ports: [for port in [80]: port] } }
        }
        //- app.bicep
        param lists object";

    /// A resource cannot read an extension's configuration. Pass the value as a parameter.
    EXTENSION_CONFIGURATION_IN_RESOURCE = "BCP418", Error;

    /// A local deployment cannot use a module that has secure outputs.
    SECURE_OUTPUT_IN_LOCAL_DEPLOYMENT = "BCP421", Error,
    example r#"
        targetScope = 'local'
        module app 'app.bicep' = { scope: resourceGroup('id', 'shop') }
        //- app.bicep
        @secure()
        output key string = ''
        //- bicepconfig.json
        { "experimentalFeaturesEnabled": { "localDeploy": true } }"#;

    /// A secure output must be read straight from its module's name.
    INDIRECT_SECURE_OUTPUT = "BCP426", Error,
    example "
        module app 'app.bicep' = {}
        var same = app
        var key = same.outputs.key
        //- app.bicep
        @secure()
        output key string = ''";

    /// An `existing` resource that a runtime value identifies is not in the template, so it cannot
    /// wait for others.
    DEPENDS_ON_IN_INLINED_RESOURCE = "BCP433", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        resource other 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: zone.properties.nameServers[0], dependsOn: [zone] }";

    /// An `existing` resource that a runtime value identifies is not in the template, so nothing
    /// can wait for it.
    DEPENDS_ON_INLINED_RESOURCE = "BCP434", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        resource other 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: zone.properties.nameServers[0] }
        resource own 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'b.com', location: 'global', dependsOn: [other] }";

    /// An extension's default configuration must be known when the deployment starts.
    RUNTIME_VALUE_IN_EXTENSION_DEFAULT = "BCP444", Error;
}
