//! The decorators of Bicep and of the dialect. All belong to `sys`.

use super::signature::{Field, Param, Spec, optional, required};

#[derive(Debug)]
pub struct Decorator {
    pub name: &'static str,
    /// Markdown.
    pub doc: &'static str,
    pub params: &'static [Param],
    pub targets: Targets,
    /// The type that the decorated declaration must have.
    pub applies_to: Spec,
    /// The experimental feature without which the decorator does not exist.
    pub feature: Option<&'static str>,
    /// Whether completion offers it.
    pub offered: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Targets: u16 {
        const PARAM = 1;
        const VAR = 1 << 1;
        const TYPE = 1 << 2;
        /// A property of an object type, or an item of a tuple type.
        const TYPE_MEMBER = 1 << 3;
        const FUNC = 1 << 4;
        const RESOURCE = 1 << 5;
        const MODULE = 1 << 6;
        const OUTPUT = 1 << 7;
        const IMPORT = 1 << 8;
        const EXTENSION = 1 << 9;
        const METADATA = 1 << 10;
    }
}

pub fn decorator(name: &str) -> Option<&'static Decorator> {
    DECORATORS.iter().find(|decorator| decorator.name == name)
}

pub fn decorators() -> &'static [Decorator] {
    DECORATORS
}

/// Whatever has a type definition in the template.
const TYPED: Targets = Targets::PARAM
    .union(Targets::OUTPUT)
    .union(Targets::TYPE)
    .union(Targets::TYPE_MEMBER);
const DEPLOYED: Targets = Targets::RESOURCE.union(Targets::MODULE);
const SIZED: Spec = Spec::Union(&[Spec::Array, Spec::String]);

const RECOMMENDED: Decorator = on(
    TYPED,
    "recommended",
    "Suggests values without forbidding others. On an array it describes the items.\n\nTricep only.",
    &[required(
        "values",
        Spec::Array,
        "The strings or integers to suggest, in the order to offer them.",
    )],
);

static DECORATORS: &[Decorator] = &[
    on(
        Targets::all(),
        "description",
        "Describes the declaration, in Markdown. Editors show the text on hover.",
        &[required("text", Spec::String, "The description.")],
    ),
    on(
        TYPED.union(Targets::FUNC),
        "metadata",
        "Attaches data of your own to the declaration in the template. Azure does not act on it.",
        &[required("object", Spec::Object, "Any constant properties.")],
    ),
    on(
        Targets::TYPE.union(Targets::VAR).union(Targets::FUNC),
        "export",
        "Lets other files `import` this declaration.",
        &[],
    ),
    on(
        TYPED,
        "secure",
        "Keeps the value out of logs and the deployment history.",
        &[],
    )
    .of(Spec::Union(&[Spec::Object, Spec::String])),
    on(
        Targets::PARAM,
        "allowed",
        "Rejects every value that is not in the list. On an array it restricts the items.",
        &[required("values", Spec::Array, "The only values accepted.")],
    ),
    on(
        TYPED,
        "minValue",
        "Rejects smaller integers.",
        &[required("value", Spec::Int, "The least value accepted.")],
    )
    .of(Spec::Int),
    on(
        TYPED,
        "maxValue",
        "Rejects larger integers.",
        &[required("value", Spec::Int, "The greatest value accepted.")],
    )
    .of(Spec::Int),
    on(
        TYPED,
        "minLength",
        "Rejects shorter strings and arrays.",
        &[required(
            "length",
            Spec::NonNegativeInt,
            "The fewest characters or items accepted.",
        )],
    )
    .of(SIZED),
    on(
        TYPED,
        "maxLength",
        "Rejects longer strings and arrays.",
        &[required(
            "length",
            Spec::NonNegativeInt,
            "The most characters or items accepted.",
        )],
    )
    .of(SIZED),
    on(
        TYPED,
        "sealed",
        "Makes a property that the object type does not declare an error.",
        &[],
    )
    .of(Spec::Object),
    on(
        TYPED,
        "discriminator",
        "Makes a union of object types a tagged union: the value of one property picks the member.",
        &[required(
            "value",
            Spec::String,
            "The name of a property that is a different string literal in each member.",
        )],
    )
    .of(Spec::Object),
    on(
        TYPED,
        "validate",
        "Rejects, at deployment, every value for which a lambda returns `false`.",
        &[
            required(
                "predicate",
                Spec::Lambda {
                    params: &[Spec::Any],
                    required: 1,
                    returns: &Spec::Bool,
                },
                "The test.",
            ),
            optional(
                "errorMessage",
                Spec::String,
                "What to report when the test fails.",
            ),
        ],
    )
    .behind("userDefinedConstraints"),
    on(
        DEPLOYED,
        "batchSize",
        "Deploys a loop in consecutive batches, not all at once.",
        &[required(
            "batchSize",
            Spec::Int,
            "How many run together; 1 deploys them one by one.",
        )],
    ),
    on(
        Targets::RESOURCE,
        "onlyIfNotExists",
        "Creates the resource if it is missing, and otherwise leaves it alone: later edits never reach it.",
        &[optional(
            "condition",
            Spec::Bool,
            "When `false`, the resource is deployed normally. Tricep only.",
        )],
    ),
    on(
        Targets::RESOURCE,
        "nullIfNotFound",
        "Makes an `existing` resource `null` when it is missing, where reading it would fail the deployment.",
        &[],
    ),
    on(
        Targets::RESOURCE,
        "retryOn",
        "Deploys the resource again when it fails with one of these errors.",
        &[
            required(
                "exceptionCodes",
                Spec::ArrayOf(&Spec::String),
                "Error codes, such as `'ResourceNotFound'`.",
            ),
            optional("retryCount", Spec::Int, "The most retries to make."),
        ],
    ),
    on(
        Targets::RESOURCE,
        "waitUntil",
        "Holds back the resource's dependants until a lambda over its properties returns `true`.",
        &[
            required(
                "predicate",
                Spec::Lambda {
                    params: &[Spec::Any],
                    required: 1,
                    returns: &Spec::Bool,
                },
                "The test.",
            ),
            required(
                "maxWaitTime",
                Spec::String,
                "How long to wait, as an ISO 8601 duration such as `'PT5M'`.",
            ),
        ],
    )
    .behind("waitUntil"),
    on(
        Targets::RESOURCE,
        "patch",
        "Updates the resource with PATCH, not PUT, so omitted properties stay.",
        &[],
    )
    .behind("patch"),
    RECOMMENDED,
    Decorator {
        name: "recommend",
        offered: false,
        ..RECOMMENDED
    },
    on(
        TYPED,
        "openEnum",
        "Turns the type's literals into suggestions, and accepts other values.\n\nTricep only.",
        &[],
    ),
    on(
        DEPLOYED,
        "onlyIfModified",
        "Skips the resource when neither its body nor its live state has changed since it was last deployed. \
         On a module call, it does so for the resources of the listed `types`.\n\nTricep only.",
        &[optional(
            "options",
            Spec::Union(&[Spec::Bool, ONLY_IF_MODIFIED_OPTIONS]),
            "A condition, which deploys always when it is `false`, or an object with `when`, `secretsVersion` and `types`.",
        )],
    ),
];

const ONLY_IF_MODIFIED_OPTIONS: Spec = Spec::Shape {
    name: "onlyIfModifiedOptions",
    fields: &[
        Field {
            name: "when",
            spec: Spec::Bool,
            required: false,
            doc: "When `false`, everything is deployed, modified or not.",
        },
        Field {
            name: "secretsVersion",
            spec: Spec::Union(&[Spec::String, Spec::Int]),
            required: false,
            doc: "A value that you change whenever a secret changes. Secrets, and the live values of properties that \
                  Azure does not return, are then not compared, and a new version forces a write.",
        },
        Field {
            name: "types",
            spec: Spec::ArrayOf(&Spec::String),
            required: false,
            doc: "On a module call: the resource types that are skipped when they are not modified, at any depth.",
        },
    ],
};

const fn on(
    targets: Targets,
    name: &'static str,
    doc: &'static str,
    params: &'static [Param],
) -> Decorator {
    Decorator {
        name,
        doc,
        params,
        targets,
        applies_to: Spec::Any,
        feature: None,
        offered: true,
    }
}

impl Decorator {
    const fn of(self, applies_to: Spec) -> Decorator {
        Decorator { applies_to, ..self }
    }

    const fn behind(self, feature: &'static str) -> Decorator {
        Decorator {
            feature: Some(feature),
            ..self
        }
    }
}
