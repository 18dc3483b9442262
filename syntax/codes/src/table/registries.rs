//! References to registries, template specs and extensions.

codes! {
    tags: OFFICIAL;

    /// A path with a colon is a reference, and must start with `br` or `ts`.
    UNKNOWN_REFERENCE_SCHEME = "BCP189", Error,
    example "module app 'https://example.com/app.bicep' = {}";

    /// The module or extension is not in the cache yet. Run `tricep restore`.
    NOT_RESTORED = "BCP190", Error,
    example "module app 'br:example.azurecr.io/app:1.0' = {}";

    /// The module or extension could not be downloaded. The message gives the reason.
    RESTORE_FAILED = "BCP192", Error;

    /// A registry reference is `br:HOST/PATH:TAG` or `br/ALIAS:PATH:TAG`.
    INVALID_REGISTRY_REFERENCE = "BCP193", Error,
    example "module app 'br:example.azurecr.io' = {}";

    /// A template spec reference is `ts:SUBSCRIPTION/GROUP/NAME:VERSION` or
    /// `ts/ALIAS:NAME:VERSION`.
    INVALID_TEMPLATE_SPEC_REFERENCE = "BCP194", Error,
    example "module app 'ts:app' = {}";

    /// A registry path has lower-case letters and digits, with `.`, `_`, `-` or `/` between them.
    INVALID_REGISTRY_PATH = "BCP195", Error,
    example "module app 'br:example.azurecr.io/App:1.0' = {}";

    /// A registry reference ends with a tag or a digest, which picks the version.
    MISSING_TAG = "BCP196", Error,
    example "module app 'br:example.azurecr.io/app' = {}";

    /// A tag can have at most 128 characters.
    TAG_TOO_LONG = "BCP197", Error;

    /// A tag has letters, digits, `.`, `_` and `-`.
    INVALID_TAG = "BCP198", Error,
    example "module app 'br:example.azurecr.io/app:1.0+beta' = {}";

    /// A registry path can have at most 255 characters.
    REGISTRY_PATH_TOO_LONG = "BCP199", Error;

    /// No extension has this name. Give a registry reference, or map the name to one under
    /// `extensions` in `bicepconfig.json`.
    UNKNOWN_EXTENSION = "BCP204", Error,
    example "extension widgets";

    /// An alias has letters, digits, `_` and `-`.
    INVALID_ALIAS_NAME = "BCP211", Error,
    example "module app 'br/my.team:app:1.0' = {}";

    /// `bicepconfig.json` has no such alias under `moduleAliases.ts`.
    UNKNOWN_TEMPLATE_SPEC_ALIAS = "BCP212", Error,
    example "module app 'ts/team:app:1.0' = {}";

    /// `bicepconfig.json` has no such alias under `moduleAliases.br`.
    UNKNOWN_REGISTRY_ALIAS = "BCP213", Error,
    example "module app 'br/team:app:1.0' = {}";

    /// A template spec alias needs a `subscription`.
    ALIAS_WITHOUT_SUBSCRIPTION = "BCP214", Error,
    example r#"
        module app 'ts/team:app:1.0' = {}
        //- bicepconfig.json
        { "moduleAliases": { "ts": { "team": { "resourceGroup": "specs" } } } }"#;

    /// A template spec alias needs a `resourceGroup`.
    ALIAS_WITHOUT_RESOURCE_GROUP = "BCP215", Error,
    example r#"
        module app 'ts/team:app:1.0' = {}
        //- bicepconfig.json
        { "moduleAliases": { "ts": { "team": { "subscription": "00000000-0000-0000-0000-000000000000" } } } }"#;

    /// A registry alias needs a `registry`.
    ALIAS_WITHOUT_REGISTRY = "BCP216", Error,
    example r#"
        module app 'br/team:app:1.0' = {}
        //- bicepconfig.json
        { "moduleAliases": { "br": { "team": { "modulePath": "bicep" } } } }"#;

    /// A template spec reference starts with a subscription's id, which is a GUID.
    INVALID_SUBSCRIPTION_ID = "BCP217", Error,
    example "module app 'ts:production/specs/app:1.0' = {}";

    /// The resource group's name in a template spec reference can have at most 90 characters.
    RESOURCE_GROUP_NAME_TOO_LONG = "BCP218", Error;

    /// The resource group's name in a template spec reference has a character that Azure does not
    /// allow.
    INVALID_RESOURCE_GROUP_NAME = "BCP219", Error,
    example "module app 'ts:00000000-0000-0000-0000-000000000000/my specs/app:1.0' = {}";

    /// A template spec's name can have at most 90 characters.
    TEMPLATE_SPEC_NAME_TOO_LONG = "BCP220", Error;

    /// The template spec's name has a character that Azure does not allow.
    INVALID_TEMPLATE_SPEC_NAME = "BCP221", Error,
    example "module app 'ts:00000000-0000-0000-0000-000000000000/specs/my app:1.0' = {}";

    /// A template spec's version can have at most 90 characters.
    TEMPLATE_SPEC_VERSION_TOO_LONG = "BCP222", Error;

    /// The template spec's version has a character that Azure does not allow.
    INVALID_TEMPLATE_SPEC_VERSION = "BCP223", Error,
    example "module app 'ts:00000000-0000-0000-0000-000000000000/specs/app:1.0+beta' = {}";

    /// A digest is `sha256:` and 64 digits from `0-9` and `a-f`.
    INVALID_DIGEST = "BCP224", Error,
    example "module app 'br:example.azurecr.io/app@sha256:abc' = {}";

    /// An extension's reference must be known while compiling, so it cannot hold `${...}`.
    INTERPOLATED_EXTENSION = "BCP303", Error,
    example "
        param version string
        extension 'br:example.azurecr.io/widgets:${version}'";

    /// The extension's package of types cannot be read.
    INVALID_EXTENSION_PACKAGE = "BCP396", Error,
    example "
        extension 'widgets.tgz'
        //- widgets.tgz
        not an archive";

    /// Microsoft Graph is not built in. Give its registry reference.
    BUILT_IN_GRAPH_EXTENSION = "BCP407", Error,
    example "extension microsoftGraph";

    /// Modules are downloaded only from registries that you trust, since a download sends your
    /// credentials.
    UNTRUSTED_REGISTRY = "BCP446", Error;
}
