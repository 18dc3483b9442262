//! Errors in `bicepconfig.json`, which are shown in each file that it applies to.

codes! {
    tags: OFFICIAL;

    /// `bicepconfig.json` is not valid JSON. Comments are allowed.
    CONFIG_NOT_JSON = "BCP271", Error,
    example r#"
        var size = 3
        //- bicepconfig.json
        { "analyzers": }"#;

    /// A configuration file does not exist, or cannot be read.
    CONFIG_UNREADABLE = "BCP272", Error,
    example r#"
        var size = 3
        //- bicepconfig.json
        { "extends": "./base.json" }"#;

    /// A setting in `bicepconfig.json` has the wrong kind of value.
    CONFIG_INVALID = "BCP273", Error,
    example r#"
        var size = 3
        //- bicepconfig.json
        { "extends": 3 }"#;

    /// `extends` in `bicepconfig.json` is a path relative to that file.
    CONFIG_EXTENDS_ABSOLUTE = "BCP453", Error,
    example r#"
        var size = 3
        //- bicepconfig.json
        { "extends": "/shared/base.json" }"#;

    /// These configuration files extend each other.
    CONFIG_EXTENDS_CYCLE = "BCP454", Error,
    example r#"
        var size = 3
        //- bicepconfig.json
        { "extends": "./bicepconfig.json" }"#;

    /// A chain of `extends` can hold at most 64 configuration files.
    CONFIG_EXTENDS_TOO_DEEP = "BCP455", Error;

    /// `bicep.version` in `bicepconfig.json` rules out the version of Bicep that Tricep follows.
    VERSION_CONSTRAINT = "BCP456", Warning,
    example r#"
        var size = 3
        //- bicepconfig.json
        { "bicep": { "version": "<0.30" } }"#;

    /// A cloud profile of your own receives your credentials, so the environment variable
    /// `BICEP_TRUSTED_CLOUDS` must list it.
    UNTRUSTED_CLOUD = "BCP458", Error;

    /// `BICEP_TRUSTED_CLOUDS` must hold a JSON array of objects with `resourceManagerEndpoint` and
    /// `activeDirectoryAuthority`.
    INVALID_TRUSTED_CLOUDS = "BCP459", Error;
}
