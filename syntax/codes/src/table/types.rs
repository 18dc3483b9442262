//! Type declarations and decorators that make no sense.

codes! {
    tags: OFFICIAL;

    /// `@allowed` with no values would reject everything.
    EMPTY_ALLOWED = "BCP099", Error,
    example "
        @allowed([])
        param tier string";

    /// The decorator does not apply to values of this type.
    DECORATOR_TYPE_MISMATCH = "BCP124", Error,
    example "
        @minLength(1)
        param size int";

    /// This decorator cannot stand on a parameter.
    NOT_A_PARAMETER_DECORATOR = "BCP125", Error,
    example "
        @batchSize(1)
        param size int";

    /// This decorator cannot stand on a variable.
    NOT_A_VARIABLE_DECORATOR = "BCP126", Error,
    example "
        @secure()
        var password = ''";

    /// This decorator cannot stand on a resource.
    NOT_A_RESOURCE_DECORATOR = "BCP127", Error,
    example "
        @secure()
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }";

    /// This decorator cannot stand on a module.
    NOT_A_MODULE_DECORATOR = "BCP128", Error,
    example "
        @secure()
        module app 'app.bicep' = {}
        //- app.bicep";

    /// This decorator cannot stand on an output.
    NOT_AN_OUTPUT_DECORATOR = "BCP129", Error,
    example "
        @allowed([1])
        output size int = 1";

    /// This decorator cannot stand here.
    DECORATOR_NOT_ALLOWED = "BCP130", Error,
    example "
        @batchSize(1)
        func double(x int) int => x * 2";

    /// A decorator is a call, with parentheses even if it has no arguments.
    DECORATOR_NOT_A_CALL = "BCP141", Error,
    example "
        var note = 'The size.'
        @note
        param size int";

    /// This is a function, and cannot be used as a decorator.
    NOT_A_DECORATOR = "BCP152", Error,
    example "
        @toLower('A')
        param name string";

    /// A batch holds at least one resource.
    BATCH_SIZE_TOO_SMALL = "BCP154", Error,
    example "
        @batchSize(0)
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for name in ['a.com']: { name: name, location: 'global' }]";

    /// `@batchSize` applies only to a loop of resources or modules.
    BATCH_SIZE_WITHOUT_LOOP = "BCP155", Error,
    example "
        @batchSize(1)
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }";

    /// A declaration has each decorator once.
    DUPLICATE_DECORATOR = "BCP166", Error,
    example "
        @minValue(1)
        @minValue(2)
        param size int";

    /// A length cannot be below zero.
    NEGATIVE_LENGTH = "BCP168", Error,
    example "
        @minLength(-1)
        param name string";

    /// Only Azure's own resources can be passed between modules.
    EXTENSION_RESOURCE_AS_TYPE = "BCP227", Error;

    /// A parameter or output of type `resource` needs the experimental feature
    /// `resourceTypedParamsAndOutputs`.
    RESOURCE_TYPE_FEATURE_OFF = "BCP231", Error,
    example "param zone resource 'Microsoft.Network/dnsZones@2018-05-01'";

    /// This decorator cannot stand on metadata.
    NOT_A_METADATA_DECORATOR = "BCP269", Error,
    example "
        @secure()
        metadata owner = 'web'";

    /// A value that is used as a type must be a plain literal.
    TYPE_NOT_LITERAL = "BCP285", Error,
    example "type name = 'vm-${1}'";

    /// The members of a tagged union are all objects.
    UNION_MEMBER_NOT_OBJECT = "BCP286", Error,
    example "
        @discriminator('kind')
        type disk = { kind: 'ssd' } | 'none'";

    /// `null` alone is not a type. Put `?` after the type that may be null.
    INVALID_TYPE = "BCP289", Error,
    example "type nothing = null";

    /// A union lists literals. A union of objects needs `@discriminator`.
    UNION_MEMBER_NOT_LITERAL = "BCP293", Error,
    example "type size = int | bool";

    /// The members of a union share one type, since a template declares only one.
    MIXED_UNION = "BCP294", Error,
    example "type size = 'small' | 3";

    /// The type already lists its values, so `@allowed` cannot list them again.
    ALLOWED_ON_UNION = "BCP295", Error,
    example "
        @allowed(['S'])
        param size 'S' | 'M'";

    /// A type cannot compute a property's name. `*` stands for any name.
    COMPUTED_TYPE_PROPERTY = "BCP296", Error,
    example "type tags = { 'team${1}': string }";

    /// This decorator cannot stand on a type.
    NOT_A_TYPE_DECORATOR = "BCP297", Error,
    example "
        @allowed(['S'])
        type size = string";

    /// The type must contain itself, so no value can have it. Make the inner use nullable.
    RECURSIVE_TYPE = "BCP298", Error,
    example "type node = { next: node }";

    /// These types must contain each other, so no value can have them. Make one use nullable.
    TYPE_CYCLE = "BCP299", Error,
    example "
        type left = { right: right }
        type right = { left: left }";

    /// This decorator cannot change a type that is declared elsewhere. Put it on that declaration.
    DECORATOR_ON_TYPE_REFERENCE = "BCP308", Error,
    example "
        type password = string
        @secure()
        param admin password";

    /// An object type has at most one `*` entry.
    DUPLICATE_ADDITIONAL_PROPERTIES = "BCP315", Error,
    example "type tags = { *: string, *: int }";

    /// `@sealed` forbids further properties, and a `*` entry allows them.
    SEALED_WITH_ADDITIONAL_PROPERTIES = "BCP316", Error,
    example "
        @sealed()
        type tags = { *: string }";

    /// No value can satisfy both bounds.
    MINIMUM_ABOVE_MAXIMUM = "BCP331", Error,
    example "
        @minValue(5)
        @maxValue(1)
        param size int";

    /// Only a whole type, variable or function can be exported.
    MISPLACED_EXPORT = "BCP361", Error,
    example "
        type disk = {
          @export()
          size: int
        }";

    /// `@discriminator` needs a union of two or more object types.
    DISCRIMINATOR_WITHOUT_UNION = "BCP363", Error,
    example "
        @discriminator('kind')
        type disk = { kind: 'ssd' }";

    /// Each member of a tagged union needs the tag, as a required property whose type is one
    /// string.
    MEMBER_WITHOUT_DISCRIMINATOR = "BCP364", Error,
    example "
        @discriminator('kind')
        type disk = { kind: 'ssd' } | { size: int }";

    /// Each member of a tagged union needs its own value of the tag.
    DUPLICATE_DISCRIMINATOR_VALUE = "BCP365", Error,
    example "
        @discriminator('kind')
        type disk = { kind: 'ssd' } | { kind: 'ssd', size: int }";

    /// The union is already told apart by another property.
    CONFLICTING_DISCRIMINATOR = "BCP366", Error,
    example "
        @discriminator('kind')
        type disk = { kind: 'ssd' } | { kind: 'hdd' }
        @discriminator('tier')
        param data disk";

    /// Only `resourceInput` and `resourceOutput` take `<...>`.
    TYPE_NOT_GENERIC = "BCP383", Error,
    example "type names = array<'string'>";

    /// `resourceInput` and `resourceOutput` need a resource type in `<...>`.
    MISSING_TYPE_ARGUMENT = "BCP384", Error,
    example "type settings = resourceInput";

    /// A type that comes from a resource cannot be sealed.
    SEALED_RESOURCE_TYPE = "BCP386", Error,
    example "
        @sealed()
        type settings = resourceInput<'Microsoft.Network/dnsZones@2018-05-01'>.properties";

    /// A position in a tuple type cannot be negative.
    NEGATIVE_TUPLE_INDEX = "BCP387", Error,
    example "
        type pair = [string, int]
        type last = pair[-1]";

    /// Only a tuple type has positions. `[*]` gives the type of an array's items.
    NOT_A_TUPLE = "BCP388", Error,
    example "
        type names = string[]
        type name = names[0]";

    /// `.*` picks the `*` entry of an object type, and this one has none.
    NO_ADDITIONAL_PROPERTIES = "BCP389", Error,
    example "
        type disk = { size: int }
        type other = disk.*";

    /// `[*]` needs an array type that says what its items are.
    NO_ITEM_TYPE = "BCP390", Error,
    example "
        type name = string
        type letter = name[*]";

    /// A part can be picked only from a type that has a name.
    ACCESS_ON_UNNAMED_TYPE = "BCP391", Error,
    example "type size = { size: int }.size";

    /// An ARM template takes a type from something that is not a resource type, so values of it are
    /// not checked.
    INVALID_DERIVED_TYPE = "BCP392", Warning;

    /// The whole body of a resource is not a type. Pick a part, such as `.properties`.
    WHOLE_RESOURCE_AS_TYPE = "BCP394", Error,
    example "param zone resourceInput<'Microsoft.Network/dnsZones@2018-05-01'>";

    /// `@secure` needs a type that is certainly a string or an object.
    SECURE_ON_UNCERTAIN_TYPE = "BCP440", Error,
    example "
        @secure()
        param password any";

    /// Only an `existing` resource can be missing.
    NULL_IF_NOT_FOUND_ON_DEPLOYED = "BCP445", Error,
    example "
        @nullIfNotFound()
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }";
}
