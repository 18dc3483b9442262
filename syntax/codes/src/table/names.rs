//! Names that are unknown, repeated or used as what they are not.

codes! {
    tags: OFFICIAL;

    /// An object or an object type has each property once.
    DUPLICATE_PROPERTY = "BCP025", Error,
    example "var tags = { team: 'web', team: 'data' }";

    /// Parameters, variables, resources, modules, types and functions share one set of names.
    DUPLICATE_NAME = "BCP028", Error,
    example "
        param size int
        var size = 3";

    /// A namespace holds functions, and is not a value itself.
    NAMESPACE_AS_VALUE = "BCP041", Error,
    example "var all = [sys]";

    /// Nothing with this name is declared or imported.
    UNKNOWN_NAME = "BCP057", Error,
    example "output size int = diskCount";

    /// Only functions can be called.
    NOT_A_FUNCTION = "BCP059", Error,
    example "
        var size = 3
        var twice = size(2)";

    /// ARM's `variables()` is not needed: write the variable's name.
    VARIABLES_FUNCTION = "BCP060", Error,
    example "
        var size = 3
        output result int = variables('size')";

    /// ARM's `parameters()` is not needed: write the parameter's name.
    PARAMETERS_FUNCTION = "BCP061", Error,
    example "
        param size int
        output result int = parameters('size')";

    /// The declaration that this name refers to has an error. Fix that one first.
    INVALID_REFERENCE = "BCP062", Error,
    example "
        var size = missing
        output result int = size";

    /// This name is not that of a parameter, variable, resource or module, so it has no value.
    NOT_A_VALUE = "BCP063", Error,
    example "var group = resourceGroup";

    /// Only namespaces and resources have functions to call after a dot.
    FUNCTION_OF_NON_OBJECT = "BCP067", Error,
    example "
        var name = 'Shop'
        var lower = name.toLower()";

    /// Bicep writes this ARM function as an operator.
    ARM_OPERATOR_FUNCTION = "BCP069", Error,
    example "var total = add(1, 2)";

    /// A declaration cannot be defined in terms of itself.
    SELF_REFERENCE = "BCP079", Error,
    example "var count = count + 1";

    /// These declarations depend on each other, so none can be computed first.
    REFERENCE_CYCLE = "BCP080", Error,
    example "
        var width = height
        var height = width";

    /// Nothing has this name, but a built-in function has a similar one.
    MISSPELT_NAME = "BCP082", Error,
    example "output region string = resourceGrop().location";

    /// This is the name of a namespace, and cannot be declared again.
    RESERVED_NAME = "BCP084", Error,
    example "var sys = 1";

    /// ARM's `if()` is written `condition ? a : b`.
    ARM_IF_FUNCTION = "BCP100", Error,
    example "var size = if(true, 1, 2)";

    /// ARM's `createArray()` is written `[a, b]`.
    ARM_CREATE_ARRAY = "BCP101", Error,
    example "var ports = createArray(80, 443)";

    /// ARM's `createObject()` is written `{ name: value }`.
    ARM_CREATE_OBJECT = "BCP102", Error,
    example "var tags = createObject('team', 'web')";

    /// The namespace has no function of this name.
    UNKNOWN_NAMESPACE_FUNCTION = "BCP107", Error,
    example "var group = sys.resourceGroup()";

    /// The namespace has no function of this name, but one with a similar name.
    MISSPELT_NAMESPACE_FUNCTION = "BCP108", Error,
    example "var name = sys.toLowr('Shop')";

    /// This resource or object has no function of this name.
    UNKNOWN_METHOD = "BCP109", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        var result = zone.refresh()";

    /// This resource has no function of this name, but one with a similar name.
    MISSPELT_METHOD = "BCP110", Error,
    example "
        resource vault 'Microsoft.KeyVault/vaults@2024-11-01' existing = { name: 'shop' }
        var secret = vault.getSecrt('password')";

    /// A file has one `targetScope`.
    DUPLICATE_TARGET_SCOPE = "BCP112", Error,
    example "
        targetScope = 'subscription'
        targetScope = 'tenant'";

    /// Each output needs a name of its own.
    DUPLICATE_OUTPUT = "BCP145", Error,
    example "
        output size int = 1
        output size int = 2";

    /// `::` picks a nested resource, so it needs a resource before it.
    CHILD_OF_NON_RESOURCE = "BCP158", Error,
    example "
        var zone = {}
        var record = zone::www";

    /// The resource has no nested resource with this symbolic name.
    UNKNOWN_CHILD = "BCP159", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
        output id string = zone::www.id";

    /// Templates keep their loops under the name `copy`, so no variable can have it.
    VARIABLE_NAMED_COPY = "BCP239", Error,
    example "var copy = 1";

    /// A declaration hides the built-in function of the same name. Call that through its namespace,
    /// `az` or `sys`.
    SHADOWED_FUNCTION = "BCP265", Error,
    example "
        param resourceGroup string
        var location = resourceGroup().location";

    /// Metadata whose name starts with `_` belongs to the compiler.
    RESERVED_METADATA_NAME = "BCP268", Error,
    example "metadata _owner = 'web'";

    /// This name is that of a value, but a type is needed here.
    VALUE_AS_TYPE = "BCP287", Error,
    example "
        var size = 3
        param count size";

    /// This name is that of a type, but a value is needed here.
    TYPE_AS_VALUE = "BCP288", Error,
    example "
        type size = int
        var count = size";

    /// This name already has a meaning in types.
    RESERVED_TYPE_NAME = "BCP301", Error,
    example "type resource = string";

    /// No type of this name is built in, declared or imported.
    UNKNOWN_TYPE = "BCP302", Error,
    example "param size integer";

    /// A namespace is not a type. Name a type in it.
    NAMESPACE_AS_TYPE = "BCP306", Error,
    example "param size sys";

    /// Templates ignore letter case, so these names would become one.
    NAMES_DIFFER_ONLY_IN_CASE = "BCP353", Error,
    example "
        param size int
        param Size int";

    /// The file does not export this name. Put `@export()` on its declaration.
    UNKNOWN_EXPORT = "BCP360", Error,
    example "
        import { size } from 'shared.bicep'
        //- shared.bicep
        var size = 3";

    /// One export is imported twice, under two names.
    DUPLICATE_IMPORT = "BCP362", Error,
    example "
        import { size, size as count } from 'shared.bicep'
        //- shared.bicep
        @export()
        var size = 3";

    /// What a file exports cannot depend on its parameters, resources or modules, which the
    /// importing file does not have.
    EXPORT_NEEDS_DEPLOYMENT = "BCP372", Error,
    example "
        param base int
        @export()
        var size = base * 2";

    /// The ARM template exports several things under this name.
    AMBIGUOUS_IMPORT = "BCP373", Error,
    example r#"
        import { size } from 'shared.json'
        //- shared.json
        {
          "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
          "languageVersion": "2.0",
          "metadata": { "__bicep_exported_variables!": [{ "name": "size" }] },
          "variables": { "size": 3 },
          "definitions": { "size": { "type": "int", "metadata": { "__bicep_export!": true } } },
          "resources": {}
        }"#;

    /// The ARM template exports several things under one name, so it cannot be imported whole.
    AMBIGUOUS_WILDCARD_IMPORT = "BCP374", Error,
    example r#"
        import * as shared from 'shared.json'
        //- shared.json
        {
          "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
          "languageVersion": "2.0",
          "metadata": { "__bicep_exported_variables!": [{ "name": "size" }] },
          "variables": { "size": 3 },
          "definitions": { "size": { "type": "int", "metadata": { "__bicep_export!": true } } },
          "resources": {}
        }"#;
}
