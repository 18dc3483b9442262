//! The tools. One table gives each one's JSON schema, the checking of its arguments, and its command line.

use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

pub(super) struct Tool {
    pub(super) name: &'static str,
    description: &'static str,
    /// The start of its command line.
    command: &'static [&'static str],
    /// Whether the command downloads modules unless it is told not to.
    restores: bool,
    /// Whether the status 1 is an answer, and no failure.
    reports_findings: bool,
    inputs: &'static [Input],
}

pub(super) struct Call {
    pub(super) arguments: Vec<String>,
    pub(super) reports_findings: bool,
}

struct Input {
    name: &'static str,
    kind: Kind,
    place: Place,
    description: &'static str,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Count,
    Switch,
    /// Parameters' values by name.
    Values,
}

/// Where a value goes on the command line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// After `--`. It is required.
    Operand,
    OptionalOperand,
    Flag(&'static str),
}

const fn operand(name: &'static str, description: &'static str) -> Input {
    Input {
        name,
        kind: Kind::Text,
        place: Place::Operand,
        description,
    }
}

const fn flag(
    name: &'static str,
    flag: &'static str,
    kind: Kind,
    description: &'static str,
) -> Input {
    Input {
        name,
        kind,
        place: Place::Flag(flag),
        description,
    }
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "check",
        description: "Report the errors and warnings of Bicep files and of the local modules that they use, \
                      including what would fail at deployment. One line each: FILE:LINE:COLUMN: LEVEL[CODE]: MESSAGE.",
        command: &["check", "--diagnostics-format=concise"],
        restores: true,
        reports_findings: true,
        inputs: &[operand(
            "path",
            "A .bicep or .bicepparam file, or a folder to search.",
        )],
    },
    Tool {
        name: "plan",
        description: "Show what a file would deploy, without Azure: each resource with its computed name and scope, \
                      the outputs, and what would fail. Secrets are hidden, and what only Azure knows stays an expression.",
        command: &["plan", "--diagnostics-format=concise"],
        restores: true,
        reports_findings: true,
        inputs: &[
            operand(
                "path",
                "A .bicepparam file, a .bicep or JSON template, or a folder of parameter files.",
            ),
            flag(
                "parameters",
                "parameters",
                Kind::Values,
                "Values for parameters, by name. They replace the file's.",
            ),
            flag(
                "bodies",
                "bodies",
                Kind::Switch,
                "Also show each resource's whole body.",
            ),
            flag(
                "subscriptionId",
                "subscription-id",
                Kind::Text,
                "The subscription to deploy to.",
            ),
            flag(
                "resourceGroup",
                "resource-group",
                Kind::Text,
                "The resource group to deploy to.",
            ),
            flag(
                "location",
                "location",
                Kind::Text,
                "The location of that group, or of the deployment.",
            ),
        ],
    },
    Tool {
        name: "format",
        description: "Return the text of a Bicep file in the standard style. The file itself is not changed.",
        command: &["format", "--stdout"],
        restores: false,
        reports_findings: false,
        inputs: &[operand("path", "A .bicep or .bicepparam file.")],
    },
    Tool {
        name: "schema",
        description: "List the properties of an Azure resource type with its API versions, or the parameters and \
                      outputs of a module. A part of a type's name, such as `vaults`, gives the types that match.",
        command: &["schema"],
        restores: true,
        reports_findings: false,
        inputs: &[
            operand(
                "name",
                "A type such as Microsoft.KeyVault/vaults, with or without @VERSION; the path of a .bicep or JSON \
                 file; or a reference such as br/public:avm/res/key-vault/vault:0.13.0.",
            ),
            flag(
                "property",
                "property",
                Kind::Text,
                "Only this property, such as properties.networkAcls.",
            ),
            flag(
                "depth",
                "depth",
                Kind::Count,
                "How many levels of objects to open. The default is 4.",
            ),
            flag(
                "readOnly",
                "read-only",
                Kind::Switch,
                "Also list a resource's read-only properties.",
            ),
        ],
    },
    Tool {
        name: "values",
        description: "Look up Azure's regions, virtual machine sizes, SKUs, runtime stacks, built-in roles with their \
                      GUIDs, subnet delegations, and private endpoints' groups and DNS zones. Without `list`, it names \
                      the lists. Azure may have newer values.",
        command: &["values"],
        restores: false,
        reports_findings: false,
        inputs: &[
            Input {
                place: Place::OptionalOperand,
                ..operand(
                    "list",
                    "Such as region, role, vm-size or private-link-group.",
                )
            },
            flag(
                "search",
                "search",
                Kind::Text,
                "Only the lines that hold all these words.",
            ),
        ],
    },
    Tool {
        name: "decompile",
        description: "Return an ARM JSON template as Bicep, with a note on anything that it would deploy differently. \
                      No file is written.",
        command: &["decompile", "--stdout"],
        restores: false,
        reports_findings: false,
        inputs: &[operand("path", "A JSON template.")],
    },
];

impl Tool {
    pub(super) fn definition(&self, may_restore: bool) -> rmcp::model::Tool {
        let mut properties = JsonObject::new();
        for input in self.inputs {
            let schema = json!({"type": input.kind.json_type(), "description": input.description});
            properties.insert(input.name.to_owned(), schema);
        }
        let required = self.inputs.iter().filter(|it| it.place == Place::Operand);
        let schema = JsonObject::from_iter([
            ("type".to_owned(), "object".into()),
            ("properties".to_owned(), properties.into()),
            ("required".to_owned(), required.map(|it| it.name).collect()),
            ("additionalProperties".to_owned(), false.into()),
        ]);
        let annotations = ToolAnnotations::new()
            .read_only(true)
            .open_world(may_restore && self.restores);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(annotations)
    }

    /// The error is a sentence for the agent.
    pub(super) fn call(&self, given: &JsonObject, may_restore: bool) -> Result<Call, String> {
        let names = || self.inputs.iter().map(|it| it.name);
        if let Some(unknown) = given.keys().find(|key| names().all(|name| name != *key)) {
            let known = names().collect::<Vec<_>>().join("`, `");
            return Err(format!("There is no argument `{unknown}`, only `{known}`."));
        }
        let mut arguments: Vec<String> = self.command.iter().map(|it| (*it).to_owned()).collect();
        if self.restores && !may_restore {
            arguments.push("--no-restore".to_owned());
        }
        let mut operands = vec!["--".to_owned()];
        for input in self.inputs {
            let Some(value) = given.get(input.name).filter(|it| !it.is_null()) else {
                if input.place == Place::Operand {
                    return Err(format!("`{}` is required.", input.name));
                }
                continue;
            };
            let text = input.kind.text(value).ok_or_else(|| {
                format!(
                    "`{}` must be of the type {}.",
                    input.name,
                    input.kind.json_type()
                )
            })?;
            match (input.place, value) {
                (Place::Operand | Place::OptionalOperand, _) => operands.push(text),
                (Place::Flag(_), Value::Bool(false)) => {}
                (Place::Flag(flag), Value::Bool(true)) => arguments.push(format!("--{flag}")),
                (Place::Flag(flag), _) => arguments.push(format!("--{flag}={text}")),
            }
        }
        arguments.extend(operands);
        Ok(Call {
            arguments,
            reports_findings: self.reports_findings,
        })
    }
}

impl Kind {
    fn json_type(self) -> &'static str {
        match self {
            Kind::Text => "string",
            Kind::Count => "integer",
            Kind::Switch => "boolean",
            Kind::Values => "object",
        }
    }

    /// `None` if `value` is of another kind.
    fn text(self, value: &Value) -> Option<String> {
        match self {
            Kind::Text => value.as_str().map(str::to_owned),
            Kind::Count => value.as_u64().map(|it| it.to_string()),
            Kind::Switch => value.as_bool().map(|it| it.to_string()),
            Kind::Values => {
                let values = value.as_object()?.iter();
                let entries = values.map(|(name, value)| (name.clone(), json!({"value": value})));
                Some(Value::Object(entries.collect()).to_string())
            }
        }
    }
}
