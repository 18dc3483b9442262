//! Values that do not have the type that is needed.

codes! {
    tags: OFFICIAL;

    /// This value must be known while compiling.
    NOT_A_CONSTANT = "BCP032", Error,
    example "
        param smallest int
        @minValue(smallest)
        param size int";

    /// The value does not have the type that is declared for it.
    TYPE_MISMATCH = "BCP033", Error, [LENIENT, ALWAYS_DETECTED, OVERRIDABLE],
    example "param size int = 'large'";

    /// An item of the array does not have the type that its items must have.
    ITEM_TYPE_MISMATCH = "BCP034", Error, [LENIENT, ALWAYS_DETECTED, OVERRIDABLE],
    example "param ports int[] = [80, 'https']";

    /// The object lacks a property that its type requires.
    MISSING_PROPERTY = "BCP035", Error, [LENIENT, ALWAYS_DETECTED],
    example "param disk { size: int } = {}";

    /// The property's value does not have the type that is declared for it.
    PROPERTY_TYPE_MISMATCH = "BCP036", Error, [LENIENT, ALWAYS_DETECTED, OVERRIDABLE],
    example "param disk { size: int } = { size: 'large' }";

    /// The object's type has no such property.
    UNKNOWN_PROPERTY = "BCP037", Error, [LENIENT, ALWAYS_DETECTED],
    example "
        @sealed()
        param disk { size: int? } = { colour: 'red' }";

    /// This object has a fixed set of properties, so their names cannot be computed.
    COMPUTED_PROPERTY_NAME = "BCP040", Error, [LENIENT, ALWAYS_DETECTED],
    example "
        param key string
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', '${key}': 1 }";

    /// `!` needs a boolean, and `-` an integer.
    INVALID_OPERAND = "BCP044", Error,
    example "var isOff = !'yes'";

    /// The operator does not work on these two types. Text is joined by interpolation, not with
    /// `+`.
    INVALID_OPERANDS = "BCP045", Error,
    example "var name = 'vm' + 1";

    /// A condition must be `true` or `false`. No other value counts as either.
    CONDITION_NOT_BOOLEAN = "BCP046", Error,
    example "var size = 'yes' ? 1 : 2";

    /// None of the function's forms takes these arguments.
    NO_MATCHING_OVERLOAD = "BCP048", Error,
    example "var count = length(3)";

    /// An index must be a string or an integer.
    INVALID_INDEX_TYPE = "BCP049", Error,
    example "
        param settings object
        var value = settings.sizes[true]";

    /// The value's type has no properties to read.
    NO_SUCH_PROPERTY = "BCP052", Error, [LENIENT],
    example "
        var tags = {}
        var team = tags.team";

    /// The value's type has properties, but not this one.
    NO_SUCH_PROPERTY_AMONG_OTHERS = "BCP053", Error, [LENIENT, ALWAYS_DETECTED],
    example "
        var disk = { size: 32 }
        var tier = disk.performance";

    /// Only objects have properties.
    PROPERTY_OF_NON_OBJECT = "BCP055", Error,
    example "
        var name = 'shop'
        var size = name.length";

    /// The argument does not have the type that the function takes here.
    ARGUMENT_TYPE_MISMATCH = "BCP070", Error, [LENIENT],
    example "var name = toLower(3)";

    /// The function takes another number of arguments.
    WRONG_ARGUMENT_COUNT = "BCP071", Error,
    example "var name = toLower()";

    /// Azure computes this property. It can be read, but not set.
    READ_ONLY_PROPERTY = "BCP073", Error, [LENIENT, ALWAYS_DETECTED],
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', id: 'zone' }";

    /// An array's index must be an integer.
    ARRAY_INDEX_NOT_INTEGER = "BCP074", Error,
    example "
        var ports = [80]
        var port = ports['http']";

    /// An object's index must be a string.
    OBJECT_INDEX_NOT_STRING = "BCP075", Error,
    example "
        var ports = { http: 80 }
        var port = ports[0]";

    /// Only arrays and objects can be indexed. For part of a string, use `substring`.
    NOT_INDEXABLE = "BCP076", Error,
    example "
        var name = 'shop'
        var initial = name[0]";

    /// This property can be set, but not read back.
    WRITE_ONLY_PROPERTY = "BCP077", Error, [LENIENT, ALWAYS_DETECTED],
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
        var waitsFor = zone.dependsOn";

    /// The object lacks the property that says which member of a tagged union it is.
    MISSING_DISCRIMINATOR = "BCP078", Error, [LENIENT],
    example "
        @discriminator('kind')
        param disk { kind: 'ssd' } | { kind: 'hdd' } = {}";

    /// The value has no such property, but one with a similar name.
    MISSPELT_PROPERTY_READ = "BCP083", Error, [LENIENT, ALWAYS_DETECTED],
    example "
        var disk = { capacity: 32 }
        var size = disk.capacty";

    /// The value is not one of those allowed, but is close to one.
    MISSPELT_VALUE = "BCP088", Error, [LENIENT, ALWAYS_DETECTED, OVERRIDABLE],
    example "param disk { tier: 'Premium' | 'Standard' } = { tier: 'Premum' }";

    /// The object's type has no such property, but one with a similar name.
    MISSPELT_PROPERTY = "BCP089", Error, [LENIENT, ALWAYS_DETECTED],
    example "
        @sealed()
        param disk { capacity: int? } = { capacty: 32 }";

    /// A loop runs over an array. Use `range` for numbers, and `items` for an object.
    LOOP_OVER_NON_ARRAY = "BCP137", Error,
    example "var names = [for i in 3: 'vm${i}']";

    /// An `existing` resource is only looked up, so its properties cannot be set.
    PROPERTY_ON_EXISTING = "BCP173", Error,
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com', location: 'global' }";

    /// A parent, a scope or a dependency must be named directly, because the template is built from
    /// it.
    ANY_NOT_ALLOWED = "BCP176", Error,
    example "
        param other object
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', dependsOn: [any(other)] }";

    /// The resource type does not declare this top-level property. Azure may accept it all the
    /// same.
    UNDECLARED_RESOURCE_PROPERTY = "BCP187", Warning, [ALWAYS_DETECTED],
    example "
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', kind: 'public' }";

    /// The property that picks a member of a tagged union is not known while compiling, so the
    /// others are not checked.
    UNKNOWN_DISCRIMINATOR = "BCP225", Warning, [ALWAYS_DETECTED],
    example "
        param kind string
        resource script 'Microsoft.Resources/deploymentScripts@2023-08-01' = { name: 'setup', location: 'westus', kind: kind }";

    /// The function fails on these constant arguments, and so will the deployment.
    FUNCTION_FAILS = "BCP234", Warning,
    example "var part = substring('shop', 9, 2)";

    /// This function is deprecated, and may be removed.
    DEPRECATED_FUNCTION = "BCP241", Warning, [ALWAYS_DETECTED],
    example "var storage = providers('Microsoft.Storage')";

    /// A lambda can only be the argument of a function such as `map`. Declare a reusable one with
    /// `func`.
    MISPLACED_LAMBDA = "BCP242", Error,
    example "var double = x => x * 2";

    /// `flatten` needs an array whose items are all arrays.
    NOT_FLATTENABLE = "BCP309", Error,
    example "var ports = flatten([[80], 443])";

    /// The array is known to have no item at this index.
    INDEX_OUT_OF_BOUNDS = "BCP311", Error,
    example "
        var ports = [80, 443]
        var port = ports[2]";

    /// The value may be null, and then the deployment fails here. Use `.?`, test it first, or add
    /// `!` if it never is.
    POSSIBLY_NULL_ACCESS = "BCP318", Warning, [ALWAYS_DETECTED],
    example "
        param disk { size: int }?
        output size int = disk.size";

    /// The value may be null where null is not allowed. Give a default with `??`, or add `!` if it
    /// never is.
    POSSIBLY_NULL_VALUE = "BCP321", Warning, [ALWAYS_DETECTED],
    example "
        param size int?
        output result int = size";

    /// A nullable parameter already defaults to null, so it cannot have another default.
    NULLABLE_WITH_DEFAULT = "BCP326", Error,
    example "param size int? = 3";

    /// The number is always above the maximum.
    VALUE_TOO_LARGE = "BCP327", Error, [LENIENT],
    example "
        @maxValue(10)
        param size int = 11";

    /// The number is always below the minimum.
    VALUE_TOO_SMALL = "BCP328", Error, [LENIENT],
    example "
        @minValue(1)
        param size int = 0";

    /// The number's own minimum lies below the one that is required here.
    VALUE_MAY_BE_TOO_SMALL = "BCP329", Warning, [ALWAYS_DETECTED],
    example "
        @minValue(0)
        param size int
        @minValue(1)
        output result int = size";

    /// The number's own maximum lies above the one that is required here.
    VALUE_MAY_BE_TOO_LARGE = "BCP330", Warning, [ALWAYS_DETECTED],
    example "
        @maxValue(20)
        param size int
        @maxValue(10)
        output result int = size";

    /// The string or array is always longer than allowed.
    VALUE_TOO_LONG = "BCP332", Error, [LENIENT],
    example "
        @maxLength(3)
        param name string = 'shop'";

    /// The string or array is always shorter than allowed.
    VALUE_TOO_SHORT = "BCP333", Error, [LENIENT],
    example "
        @minLength(5)
        param name string = 'shop'";

    /// The value's own minimum length lies below the one that is required here.
    VALUE_MAY_BE_TOO_SHORT = "BCP334", Warning, [ALWAYS_DETECTED],
    example "
        @minLength(1)
        param name string
        @minLength(3)
        output result string = name";

    /// The value's own maximum length lies above the one that is required here.
    VALUE_MAY_BE_TOO_LONG = "BCP335", Warning, [ALWAYS_DETECTED],
    example "
        @maxLength(30)
        param name string
        @maxLength(24)
        output result string = name";

    /// An index cannot be negative. `[^1]` is the last item.
    NEGATIVE_INDEX = "BCP339", Error,
    example "
        param ports int[]
        var last = ports[-1]";

    /// An assertion must be `true` or `false`.
    ASSERTION_NOT_BOOLEAN = "BCP350", Error,
    example r#"
        assert isSmall = 3
        //- bicepconfig.json
        { "experimentalFeaturesEnabled": { "assertions": true } }"#;

    /// An object can spread only objects, and an array only arrays.
    INVALID_SPREAD = "BCP402", Error,
    example "var ports = [...{ http: 80 }]";

    /// The spread array's items do not have the type that is needed.
    SPREAD_ITEM_MISMATCH = "BCP403", Error, [LENIENT],
    example "
        param names string[]
        output ports int[] = [...names]";

    /// `nameof` gives the name of a symbol or a property, and this expression has none.
    NAMEOF_WITHOUT_NAME = "BCP408", Error,
    example "var name = nameof('shop')";

    /// `^` counts from the end of an array, and this is not one.
    FROM_END_OF_NON_ARRAY = "BCP414", Error,
    example "
        var tags = { team: 'web' }
        var last = tags[^1]";

    /// `^` must be followed by an integer.
    FROM_END_NOT_INTEGER = "BCP415", Error,
    example "
        var ports = [80]
        var last = ports[^'1']";

    /// The text does not match the pattern that the resource type gives for it.
    PATTERN_MISMATCH = "BCP416", Warning,
    example "
        resource registry 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = { name: 'my_registry' }";

    /// The resource has a condition, and calling its function fails if that is false.
    POSSIBLY_ABSENT_CALL = "BCP422", Warning, [ALWAYS_DETECTED],
    example "
        param isUsed bool
        resource store 'Microsoft.Storage/storageAccounts@2025-01-01' existing = if (isUsed) { name: 'shop' }
        var keys = store.listKeys()";
}
