//! Functions that the compiler itself acts on: escapes from the checker, loaded files, and inputs of parameter files.

use super::shapes;
use crate::builtins::signature::Spec::{Any, ArrayOf, Literal, Never, String, Union};
use crate::builtins::signature::{
    Function, FunctionFlags, Namespace, Param, optional, required, takes,
};
use crate::builtins::typing::{Expectation, Loader, ResultRule};

const FILE: Param = required(
    "filePath",
    String,
    "A constant path, relative to this file.",
);
const ENCODING: Param = optional(
    "encoding",
    Union(&[
        Literal("iso-8859-1"),
        Literal("us-ascii"),
        Literal("utf-16"),
        Literal("utf-16BE"),
        Literal("utf-8"),
    ]),
    "`'utf-8'` by default. A byte order mark in the file takes precedence.",
);

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::sys(
        "any",
        "Turns off type checking for a value. It leaves no trace in the template.",
        &[takes(&[required("value", Any, "The value to pass through.").expects(Expectation::Result)], Any)],
    )
    .returns(ResultRule::Unchecked),
    Function::sys(
        "nameof",
        "The name of a declaration or a property, as it is written in the source.",
        &[takes(&[required("symbol", Any, "A reference to it, which is not evaluated.")], String)],
    )
    .returns(ResultRule::NameOfInput),
    Function::sys(
        "fail",
        "Stops the deployment with an error. Use it after `??`, or in a branch of `? :`.",
        &[takes(&[required("message", String, "What to report.")], Never)],
    ),
    Function::sys(
        "loadTextContent",
        "Embeds a text file of up to 131,072 characters at compile time.",
        &[takes(&[FILE, ENCODING], String)],
    )
    .returns(ResultRule::Loaded(Loader::Text)),
    Function::sys(
        "loadFileAsBase64",
        "Embeds a file of up to 96 KiB at compile time, as Base64.",
        &[takes(&[FILE], String)],
    )
    .returns(ResultRule::Loaded(Loader::Base64)),
    Function::sys(
        "loadJsonContent",
        "Embeds the value in a JSON file of up to 1,048,576 characters at compile time. Comments are allowed.",
        &[takes(&[FILE, optional("jsonPath", String, "A JSONPath that selects part of the value."), ENCODING], Any)],
    )
    .returns(ResultRule::Loaded(Loader::Json)),
    Function::sys(
        "loadYamlContent",
        "Embeds the value in a YAML file of up to 1,048,576 characters at compile time.",
        &[takes(&[FILE, optional("pathFilter", String, "A JSONPath that selects part of the value."), ENCODING], Any)],
    )
    .returns(ResultRule::Loaded(Loader::Yaml)),
    Function::sys(
        "loadDirectoryFileInfo",
        "Lists the files directly inside a folder at compile time.",
        &[takes(
            &[
                required("directoryPath", String, "A constant path, relative to this file."),
                optional("searchPattern", String, "Which names to list; `*` and `?` are wildcards."),
            ],
            ArrayOf(&shapes::FILE_INFO),
        )],
    )
    .returns(ResultRule::Loaded(Loader::Directory)),
    Function::sys(
        "readEnvironmentVariable",
        "The value of an environment variable when the parameter file is built.",
        &[takes(
            &[
                required("variableName", String, "The variable's name."),
                optional("default", String, "The value if it is not set."),
            ],
            String,
        )],
    )
    .with(FunctionFlags::PARAMETERS_ONLY)
    .returns(ResultRule::EnvironmentText),
    Function::sys(
        "externalInput",
        "A value that the deploying tool supplies, after the parameter file is built.",
        &[takes(
            &[
                required("kind", String, "Which source the tool should ask."),
                optional("config", Any, "What that source needs to find the value."),
            ],
            Any,
        )],
    )
    .with(FunctionFlags::PARAMETERS_ONLY)
    .with(FunctionFlags::LITERAL_ARGUMENTS),
    Function::sys(
        "readCliArg",
        "The value of a command-line argument of the deploying tool.",
        &[takes(&[required("argName", String, "The argument's name, without dashes.")], Any)],
    )
    .with(FunctionFlags::PARAMETERS_ONLY)
    .behind("deployCommands"),
    Function::sys(
        "readEnvVar",
        "The value of an environment variable of the deploying tool.",
        &[takes(&[required("name", String, "The variable's name.")], Any)],
    )
    .with(FunctionFlags::PARAMETERS_ONLY)
    .behind("deployCommands"),
    Function {
        namespace: Namespace::Az,
        ..Function::sys(
            "getSecret",
            "Has Azure pass a Key Vault secret to a secure parameter. The secret never enters a file.",
            &[takes(
                &[
                    required("subscriptionId", String, "The vault's subscription."),
                    required("resourceGroupName", String, "The vault's resource group."),
                    required("keyVaultName", String, "The vault's name."),
                    required("secretName", String, "The secret's name."),
                    optional("secretVersion", String, "By default, the latest."),
                ],
                String,
            )],
        )
        .with(FunctionFlags::PARAMETERS_ONLY)
    },
];
