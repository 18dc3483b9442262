//! Text that does not follow the grammar.

codes! {
    tags: OFFICIAL;

    /// Each line at the top of a file starts a declaration, with a keyword such as `param`, `var`
    /// or `resource`.
    EXPECTED_DECLARATION = "BCP007", Error,
    example "size = 3";

    /// After a parameter's type comes `=` and a default value, or the end of the line.
    EXPECTED_DEFAULT_VALUE = "BCP008", Error,
    example "param size int 3";

    /// A value is missing here.
    EXPECTED_EXPRESSION = "BCP009", Error,
    example "var size =";

    /// A keyword, such as `in` or `from`, is missing here.
    EXPECTED_KEYWORD = "BCP012", Error,
    example "var names = [for i of range(0, 2): 'vm${i}']";

    /// `param` must be followed by a name.
    EXPECTED_PARAMETER_NAME = "BCP013", Error,
    example "param = 3";

    /// `var` and `func` must be followed by a name.
    EXPECTED_VARIABLE_NAME = "BCP015", Error,
    example "var = 3";

    /// `output` must be followed by a name.
    EXPECTED_OUTPUT_NAME = "BCP016", Error,
    example "output = 3";

    /// `resource` must be followed by a symbolic name, by which the rest of the file refers to it.
    EXPECTED_RESOURCE_NAME = "BCP017", Error,
    example "
        resource 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }";

    /// A bracket or another sign is missing here.
    EXPECTED_CHARACTER = "BCP018", Error,
    example "var tags = { team 'web' }";

    /// Each declaration and each decorator stands on a line of its own.
    EXPECTED_NEW_LINE = "BCP019", Error,
    example "var width = 1 var height = 2";

    /// A name must follow `.` or `::`.
    EXPECTED_MEMBER_NAME = "BCP020", Error,
    example "var location = resourceGroup().";

    /// Each entry of an object starts with a name or a string.
    EXPECTED_PROPERTY_NAME = "BCP022", Error,
    example "var ports = { 80: 'http' }";

    /// `${...}` holds exactly one expression.
    EXTRA_TEXT_IN_INTERPOLATION = "BCP064", Error,
    example "var name = 'vm-${1 2}'";

    /// A resource's symbolic name is followed by its type and API version in quotes.
    EXPECTED_RESOURCE_TYPE = "BCP068", Error,
    example "resource zone = { name: 'a.com', location: 'global' }";

    /// An object or array cannot be written directly inside `${...}`. Put it in a variable.
    LITERAL_IN_INTERPOLATION = "BCP087", Error,
    example "var text = 'ports: ${[80, 443]}'";

    /// `module` must be followed by a symbolic name.
    EXPECTED_MODULE_NAME = "BCP096", Error,
    example "module 'app.bicep' = {}";

    /// The path of a file, in quotes, is missing here.
    EXPECTED_MODULE_PATH = "BCP097", Error,
    example "module app = {}";

    /// Square brackets after a value hold an index or a property's name.
    EMPTY_INDEX = "BCP117", Error,
    example "
        var ports = [80]
        var port = ports[]";

    /// After `=`, a resource or module has an object, an `if` or a `for`.
    EXPECTED_BODY = "BCP118", Error,
    example "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = 'example.com'";

    /// `@` must be followed by the call of a decorator.
    EXPECTED_DECORATOR = "BCP123", Error,
    example "
        @
        param size int";

    /// A decorator applies to the declaration below it, and there is none.
    DECORATOR_WITHOUT_DECLARATION = "BCP132", Error,
    example "@description('The size.')";

    /// This decorator must be followed by a parameter.
    EXPECTED_PARAMETER_AFTER_DECORATOR = "BCP147", Error,
    example "@allowed(['S', 'M'])";

    /// This decorator must be followed by a resource or a module.
    EXPECTED_LOOP_AFTER_DECORATOR = "BCP153", Error,
    example "@batchSize(1)";

    /// `for` is followed by a name for the item, or by `(item, index)`.
    EXPECTED_LOOP_VARIABLE = "BCP162", Error,
    example "var sizes = [for 1 in [1]: 2]";

    /// In a loop of resources or modules, the colon is followed by an object or an `if`.
    EXPECTED_LOOP_BODY = "BCP167", Error,
    example "
        resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for name in ['a.com']: name]";

    /// `extension` must be followed by a name, or by an address in quotes.
    EXPECTED_EXTENSION = "BCP201", Error,
    example "extension 3";

    /// `as` must be followed by a name.
    EXPECTED_ALIAS = "BCP202", Error,
    example "extension az as";

    /// Items are separated by commas or by new lines.
    EXPECTED_SEPARATOR = "BCP236", Error,
    example "var ports = [80 443]";

    /// Arguments are separated by commas, even where each has its own line.
    EXPECTED_COMMA = "BCP237", Error,
    example "
        var smaller = min(
          1
          2
        )";

    /// In an array or object, a new line already separates items. Remove the comma.
    COMMA_BEFORE_NEW_LINE = "BCP238", Error,
    example "
        var ports = [
          80,
          443
        ]";

    /// Parentheses hold exactly one value. A list is written in square brackets.
    INVALID_PARENTHESES = "BCP243", Error,
    example "var ports = (80, 443)";

    /// A loop's parentheses hold two names: the item and its index.
    INVALID_LOOP_VARIABLES = "BCP249", Error,
    example "var sizes = [for (size) in [1]: size]";

    /// `using` is followed by a path in quotes, or by `none`.
    EXPECTED_USING_PATH = "BCP257", Error,
    example "
        //- main.bicepparam
        using";

    /// `metadata` must be followed by a name.
    EXPECTED_METADATA_NAME = "BCP266", Error,
    example "metadata = 'Shop'";

    /// A type is missing here.
    EXPECTED_TYPE = "BCP279", Error,
    example "param size = 3";

    /// This decorator must be followed by a parameter, an output or a type.
    EXPECTED_TYPED_DECLARATION = "BCP292", Error,
    example "@minLength(3)";

    /// An extension's name can be followed by `with { ... }`, and then by `as name`.
    EXPECTED_EXTENSION_CLAUSE = "BCP305", Error,
    example "extension az azure";

    /// Each entry of an object type is a name, a string or `*`, then a colon and a type.
    EXPECTED_TYPE_MEMBER = "BCP317", Error,
    example "type ports = { 80: string }";

    /// `.?` reads a property, and cannot call a function. Use `.`, under a condition if need be.
    SAFE_CALL = "BCP322", Error,
    example "
        resource store 'Microsoft.Storage/storageAccounts@2025-01-01' existing = { name: 'shop' }
        var keys = store.?listKeys()";

    /// `type` must be followed by a name.
    EXPECTED_TYPE_NAME = "BCP325", Error,
    example "type = string";

    /// A parameter file cannot hold this kind of declaration.
    INVALID_PARAMETER_FILE_DECLARATION = "BCP337", Error,
    example "
        //- main.bicepparam
        using none
        output size int = 3";

    /// `assert` must be followed by a name.
    EXPECTED_ASSERTION_NAME = "BCP344", Error,
    example "assert = true";

    /// `test` must be followed by a name.
    EXPECTED_TEST_NAME = "BCP346", Error,
    example "test 'app.bicep' = {}";

    /// A test's name is followed by the path of the file to test, in quotes.
    EXPECTED_TEST_PATH = "BCP347", Error,
    example "test small = {}";

    /// `import` is followed by names in braces, or by `* as name`.
    EXPECTED_IMPORT_LIST = "BCP354", Error,
    example "import size from 'shared.bicep'";

    /// The braces of an import list exported names.
    EXPECTED_IMPORTED_NAME = "BCP355", Error,
    example "import { 3 } from 'shared.bicep'";

    /// An export whose name needs quotes must be given another with `as`.
    QUOTED_IMPORT_WITHOUT_ALIAS = "BCP375", Error,
    example "import { 'max-size' } from 'shared.json'";

    /// `extends` is followed by the path of a `.bicepparam` file, in quotes.
    EXPECTED_EXTENDS_PATH = "BCP404", Error,
    example "
        //- main.bicepparam
        using none
        extends";
}
