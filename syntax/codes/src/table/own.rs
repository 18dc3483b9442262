//! The codes that only Tricep has, apart from its linter rules.

codes! {
    tags: ;

    /// `@sys.allowed` on a member of a type is accepted, but the template does not enforce it. Write
    /// the values as the type: `tier: 'hot' | 'cold'`.
    ALLOWED_NOT_ENFORCED = "allowed-not-enforced", Warning,
    example "
        param disk {
          @sys.allowed(['hot', 'cold'])
          tier: string
        }";

    /// The file is neither UTF-8 nor UTF-16 with a byte order mark, so some characters cannot be read.
    /// Tricep checks the rest, and never rewrites the file. Save it as UTF-8. On the path in a `load*`
    /// call it means that the loaded file does not fit the encoding named there, which is `utf-8` by
    /// default. A JSON template gets the warning on the path of the module, import or `using` that
    /// names it, and a `bicepconfig.json` on the first line of each file that it applies to.
    INVALID_ENCODING = "invalid-encoding", Warning,
    example "
        var city = loadTextContent('city.txt', 'us-ascii')
        //- city.txt
        Zürich";

    /// `@onlyIfModified` stands on a resource whose live state cannot be compared: one that is
    /// `existing`, belongs to an extension, has no GET, uses `this`, or also has `@onlyIfNotExists`,
    /// `@patch` or `@waitUntil`. Remove the decorator. Or its options are wrong: a module call lacks
    /// `types`, or `secretsVersion` is computed from a secret.
    INVALID_ONLY_IF_MODIFIED = "invalid-only-if-modified", Error,
    example "
        @onlyIfModified()
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }";

    /// `@onlyIfNotExists(condition)` needs a condition that is known when the deployment starts, on an
    /// Azure resource that is not `existing`.
    INVALID_ONLY_IF_NOT_EXISTS = "invalid-only-if-not-exists", Error,
    example "
        param keep bool
        @onlyIfNotExists(keep)
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }";

    /// `@recommended` or `@openEnum` is used wrongly. The list of `@recommended` needs at least one
    /// value, each a constant of the declared type that meets its other constraints, and it cannot
    /// stand beside `@allowed`. `@openEnum()` needs a type that has literals.
    INVALID_OPEN_ENUM = "invalid-open-enum", Error,
    example "
        @recommended([])
        param tier string";

    /// A setting in `bicepconfig.json` is misspelt, names no rule or has the wrong kind of value, and
    /// is ignored. The message names its line. It is shown on the first line of each file that the
    /// configuration applies to.
    INVALID_SETTING = "invalid-setting", Warning,
    example r#"
        var size = 3
        //- bicepconfig.json
        { "tricep": { "freshRead": false } }"#;

    /// The input passes one of the [limits](limits.md) that keep any file quick to check, and the
    /// message says which. Real files stay far below them. Split the file, the declaration or the chain
    /// of modules. As a note on the first line, it says that a file has too many diagnostics to show
    /// them all.
    LIMIT_EXCEEDED = "limit-exceeded", Error;

    /// `loadJsonContent` or `loadYamlContent` accepts the file, but the value is probably not what its
    /// author meant. The value is the same as the official compiler's. The message names the first line
    /// of each kind. Put a value in quotes to keep it as text.
    ///
    /// | in the file | what is loaded |
    /// |---|---|
    /// | a second JSON value, or a second YAML document | only the first |
    /// | JSON that ends with a bracket still open | what is there |
    /// | a JSON key that is repeated with another value | the last value |
    /// | `0755` | in JSON the octal number 493, and in YAML 755 |
    /// | an integer beyond 64 bits | a rounded number |
    /// | `1e999`, `NaN`, `.inf` | a number that JSON cannot hold |
    MISREAD_FILE = "misread-file", Warning,
    example r#"
        var disk = loadJsonContent('disk.json')
        //- disk.json
        { "size": 32, "size": 64 }"#;

    /// The `name` or `type` of a resource or module is needed where the template cannot supply it: after
    /// a module has output the whole resource as a value, or in a lambda over a whole loop of modules.
    /// Azure's value for a resource lacks both, so the deployment fails. Output an object such as
    /// `{ name: app.name }`, or read it from the symbol, as in `apps[i].name`.
    ///
    /// It also marks a value that may be a scope such as `resourceGroup('shared')`, where a property of
    /// it is read, here or in a function or module. That call only names a scope. Pass its name, or
    /// declare the group as an `existing` resource.
    NAME_NOT_AVAILABLE = "name-not-available", Warning,
    example "
        module dns 'dns.bicep' = {}
        output name string = dns.outputs.zone.name
        //- dns.bicep
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
        output zone object = zone";

    /// Two resources or modules in one scope have names that differ only in letter case. Azure ignores
    /// case, so it takes them for one and refuses the deployment. Rename or remove one.
    RESOURCE_NAMES_DIFFER_IN_CASE = "names-differ-in-case", Warning,
    example "
        resource first 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
        resource second 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'A.com', location: 'global' }";

    /// The file builds to `languageVersion` 2.0, in which this fails or means something else.
    ///
    /// | what | write instead |
    /// |---|---|
    /// | `reference()` or `list*()` with a resource's bare name, which is taken for a symbol | `r.properties`, `r.listKeys()` |
    /// | a nested template in the `outer` scope, beside `@onlyIfModified` or `@onlyIfNotExists(condition)` | a module, or the scope `inner` |
    NEEDS_CLASSIC_TEMPLATE = "needs-classic-template", Warning;

    /// `tricep.dialect` is `portable`, and Microsoft's compiler would reject this part of the dialect. The
    /// fix writes the closest standard Bicep, and `tricep eject` does so for a whole project. See
    /// [Sharing and leaving](sharing.md).
    NOT_PORTABLE = "not-portable", Error,
    example r#"
        @recommended(['hot', 'cool'])
        param tier string
        //- bicepconfig.json
        { "tricep": { "dialect": "portable" } }"#;

    /// A parameter file overrides an `@allowed` of its template, and was built to a file of its own. Resource
    /// Manager rejects that file with the template that `tricep build` writes. Run `build-params
    /// --with-template`, and deploy the template that it writes beside the parameters.
    OVERRIDE_NEEDS_TEMPLATE = "override-needs-template", Warning;

    /// An expression or a type nests more than 500 levels deep. Each link of a chain such as
    /// `a + b + c` counts as a level. Move a part into a variable.
    NESTING_TOO_DEEP = "nesting-too-deep", Error;

    /// The source passes every other check, but no template can express it. The message names the
    /// construct, and [Building](building.md#what-is-refused) lists them. `check` and the editor report
    /// it once the file has no other error.
    NO_TEMPLATE_FORM = "no-template-form", Error;

    /// A `reference()` or `list*()` call names a resource in a way that the template cannot follow: by
    /// an id of uncertain type and without an API version under `@onlyIfModified`, or by a string under
    /// `@onlyIfNotExists(condition)`. Give the API version, or read it through its symbol. See
    /// [the dialect](dialect.md#deploying-only-when-needed). It is only a warning where nothing in the
    /// id points to the decorated resource.
    READ_DOES_NOT_WAIT = "read-does-not-wait", Error,
    example "
        param keep bool
        @onlyIfNotExists(keep)
        resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }
        output servers array = reference('zone').nameServers";

    /// The scope is [chosen](checks.md#a-scope-that-is-chosen) when the deployment starts, and that may
    /// go wrong. Either a value such as a spread parameter may replace it, which must then have the
    /// `name` and `id` of a scope; or it belongs to a resource that is deployed, which works only in the
    /// file's own scope. Choose the ids instead, as in `resourceGroup(groupName)`, and deploy to another
    /// scope with a module.
    UNCERTAIN_SCOPE = "uncertain-scope", Warning,
    example "
        param overrides object
        var groups = { web: resourceGroup('web'), ...overrides }
        module app 'app.bicep' = { scope: groups.web }
        //- app.bicep";
}
