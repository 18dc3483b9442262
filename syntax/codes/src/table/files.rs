//! Paths and the files that they lead to.

codes! {
    tags: OFFICIAL;

    /// The path is empty.
    EMPTY_PATH = "BCP050", Error,
    example "module app '' = {}";

    /// A path starts from the folder of the file that it is written in, so that the project works
    /// wherever it lies.
    ABSOLUTE_PATH = "BCP051", Error,
    example "module app '/modules/app.bicep' = {}";

    /// A path cannot hold a character that Windows forbids in names.
    INVALID_PATH_CHARACTER = "BCP085", Error,
    example "module app 'app?.bicep' = {}";

    /// A path cannot end with a space or a dot, which Windows drops.
    INVALID_PATH_ENDING = "BCP086", Error,
    example "module app 'app.bicep ' = {}";

    /// The file does not exist, or cannot be read.
    UNREADABLE_FILE = "BCP091", Error,
    example "module app 'app.bicep' = {}";

    /// A path must be known while compiling, so it cannot hold `${...}`.
    INTERPOLATED_PATH = "BCP092", Error,
    example "
        param kind string
        module app '${kind}.bicep' = {}";

    /// A file cannot use itself as a module, or import from itself.
    MODULE_REFERS_TO_ITSELF = "BCP094", Error,
    example "module again 'main.bicep' = {}";

    /// These files use each other, so none can be built first.
    MODULE_CYCLE = "BCP095", Error,
    example "
        module app 'app.bicep' = {}
        //- app.bicep
        module back 'main.bicep' = {}";

    /// Folders are separated by `/`, on Windows too.
    BACKSLASH_IN_PATH = "BCP098", Error,
    example r"module app 'modules\\app.bicep' = {}";

    /// The file that this one uses has errors of its own.
    MODULE_HAS_ERRORS = "BCP104", Error,
    example "
        module app 'app.bicep' = {}
        //- app.bicep
        output size int = missing";

    /// A path cannot hold a control character, such as a tab.
    CONTROL_CHARACTER_IN_PATH = "BCP111", Error,
    example r"module app 'modules\tapp.bicep' = {}";

    /// The file is too large to be embedded in a template.
    LOADED_FILE_TOO_LARGE = "BCP184", Error;

    /// The file's byte order mark names another encoding than the call does. The mark wins.
    ENCODING_MISMATCH = "BCP185", Info;

    /// The text is not valid JSON.
    INVALID_JSON = "BCP186", Error,
    example "var settings = json('{ size }')";

    /// The JSON file is not an ARM template that can be used as a module.
    INVALID_TEMPLATE = "BCP188", Error,
    example "
        module app 'app.json' = {}
        //- app.json
        []";

    /// The JSONPath cannot be read, or selects nothing.
    INVALID_JSON_PATH = "BCP235", Error,
    example r#"
        var size = loadJsonContent('disk.json', '$.capacity')
        //- disk.json
        { "size": 32 }"#;

    /// The path leads to a folder, but a file is needed.
    PATH_IS_A_FOLDER = "BCP275", Error,
    example "
        module app 'modules' = {}
        //- modules/app.bicep";

    /// A module is a `.bicep` file or an ARM template, not a parameter file.
    MODULE_IS_PARAMETER_FILE = "BCP277", Error,
    example "
        module app 'app.bicepparam' = {}
        //- app.bicepparam
        using none";

    /// The text is not valid YAML.
    INVALID_YAML = "BCP340", Error,
    example "
        var settings = loadYamlContent('disk.yaml')
        //- disk.yaml
        sizes: [32";

    /// A test needs a `.bicep` file, not an ARM template.
    TEST_OF_TEMPLATE = "BCP345", Error,
    example r#"
        test small 'app.json' = {}
        //- app.json
        {}
        //- bicepconfig.json
        { "experimentalFeaturesEnabled": { "testFramework": true } }"#;

    /// The folder does not exist, or cannot be read.
    UNREADABLE_FOLDER = "BCP428", Error,
    example "var scripts = loadDirectoryFileInfo('scripts')";

    /// The folder's files cannot be listed with this pattern.
    FOLDER_NOT_LISTED = "BCP429", Error;

    /// The path leads to a file, but a folder is needed.
    PATH_IS_A_FILE = "BCP430", Error,
    example "var scripts = loadDirectoryFileInfo('main.bicep')";
}
