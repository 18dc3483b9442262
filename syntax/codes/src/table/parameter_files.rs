//! Parameter files that do not fit their template, or cannot be computed.

codes! {
    tags: OFFICIAL;

    /// The template has a required parameter that gets no value.
    MISSING_PARAMETER = "BCP258", Error,
    example "
        //- main.bicepparam
        using 'app.bicep'
        //- app.bicep
        param size int";

    /// The template has no parameter of this name.
    UNKNOWN_PARAMETER = "BCP259", Error,
    example "
        //- main.bicepparam
        using 'app.bicep'
        param size = 3
        //- app.bicep";

    /// A parameter file names its template with `using`, or says `using none`.
    MISSING_USING = "BCP261", Error,
    example "
        //- main.bicepparam
        param size = 3";

    /// A parameter file has one `using`.
    DUPLICATE_USING = "BCP262", Error,
    example "
        //- main.bicepparam
        using 'app.bicep'
        using 'app.bicep'
        //- app.bicep";

    /// `using` names a template. To inherit the values of another parameter file, write `extends`.
    USING_PARAMETER_FILE = "BCP276", Error,
    example "
        //- main.bicepparam
        using 'base.bicepparam'
        //- base.bicepparam
        using none";

    /// A parameter file cannot use or extend itself.
    PARAMETER_FILE_REFERS_TO_ITSELF = "BCP278", Error,
    example "
        //- main.bicepparam
        using 'main.bicepparam'";

    /// The values of a parameter file are computed while it is built, and this one fails.
    PARAMETER_NOT_COMPUTABLE = "BCP338", Error,
    example "
        //- main.bicepparam
        using none
        param size = 1 / 0";

    /// `getSecret` gives a reference, not the secret, so it can only be the whole value of a
    /// `param`.
    MISPLACED_GET_SECRET_IN_PARAMETERS = "BCP351", Error,
    example "
        //- main.bicepparam
        using none
        var password = getSecret('id', 'shop', 'vault', 'admin')";

    /// This parameter's value comes from a key vault during the deployment, so other values cannot
    /// use it.
    READ_OF_KEY_VAULT_PARAMETER = "BCP368", Error,
    example "
        //- main.bicepparam
        using none
        param password = getSecret('id', 'shop', 'vault', 'admin')
        param again = password";

    /// This parameter is null, which stands for the template's default, so other values cannot use
    /// it.
    READ_OF_NULL_PARAMETER = "BCP369", Error,
    example "
        //- main.bicepparam
        using none
        param size = null
        param again = size";

    /// A parameter file extends at most one other.
    DUPLICATE_EXTENDS = "BCP405", Error,
    example "
        //- main.bicepparam
        using none
        extends 'base.bicepparam'
        extends 'base.bicepparam'
        //- base.bicepparam
        using none";

    /// The environment variable is not set. Set it, or pass a default after its name. Where only
    /// a pipeline sets it, lower this code under `tricep.diagnostics`; a build still fails on it.
    MISSING_ENVIRONMENT_VARIABLE = "BCP427", Error,
    example "
        //- main.bicepparam
        using none
        param size = readEnvironmentVariable('SHOP_SIZE')";

    /// In a parameter file, `base` stands for the values that `extends` inherits, and cannot name
    /// anything else.
    BASE_WITHOUT_EXTENDS = "BCP437", Error,
    example "
        //- main.bicepparam
        using none
        var base = 1
        param size = base";

    /// With the feature `deployCommands`, `using` must say how to deploy, in `with { ... }`.
    USING_WITHOUT_DEPLOYMENT = "BCP443", Error,
    example r#"
        //- main.bicepparam
        using 'app.bicep'
        //- app.bicep
        //- bicepconfig.json
        { "experimentalFeaturesEnabled": { "deployCommands": true } }"#;

    /// The import calls a function that needs a deployment, and a parameter file is built without
    /// one.
    IMPORT_NEEDS_DEPLOYMENT = "BCP452", Error,
    example "
        //- main.bicepparam
        using none
        import { region } from 'shared.bicep'
        param location = region
        //- shared.bicep
        @export()
        var region = resourceGroup().location";
}
