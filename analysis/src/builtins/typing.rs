//! The typing rules that a row of the table can name.
//!
//! A signature says little about a function such as `map`, whose types depend on those of its arguments.
//! The row picks one of these rules, and `infer` holds the code for each. So the checker never needs
//! to know a function by its name.

/// How the type of a call follows from those of its arguments. "The input" is the first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultRule {
    /// What the overload says.
    Declared,
    /// `any`, which keeps the input's type as a hint for the editor.
    Unchecked,
    /// The name that the input is written with.
    NameOfInput,
    /// A string that may be any allowed value, until it has been read.
    EnvironmentText,
    /// The properties of the resource that the input names.
    ResourceProperties,
    /// The type of the file's content.
    Loaded(Loader),
    /// The type of the JSON in the input, if that is a constant.
    ParsedJson,

    /// An array of the input's items.
    SameItems,
    /// An array of what the lambda returns.
    MappedItems,
    /// An object of what the lambda returns.
    MappedValues,
    /// What the lambda returns.
    Accumulated,
    /// An object of the input's items, or of what the second lambda makes of them.
    ItemsByKey,
    /// Like `ItemsByKey`, with an array under each key.
    GroupsByKey,
    /// An array of the items of the input's items.
    Flattened,
    /// The items or the characters of all arguments.
    Concatenated,
    /// The items or the properties of all arguments.
    Merged,
    FirstItem,
    LastItem,
    /// An array of at least one string.
    Pieces,
    /// An array of integers within the bounds that the arguments give.
    Range,
    /// An integer within the bounds of the input's length.
    Length,
    Keys,
    /// An array of the input's keys with their values.
    Entries,

    /// The start of an array or a string.
    Prefix,
    /// What follows the start of an array or a string.
    Suffix,
    /// A part of a string, which must lie inside it.
    Substring,
    /// A string as long as the input.
    SameLength,
    /// A string as long as the input or as the second argument says, whichever is more.
    Padded,
    /// A string no longer than the input.
    Trimmed,
}

/// What a `load*` function makes of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    Text,
    Base64,
    Json,
    Yaml,
    Directory,
}

/// What is expected of an argument. Completion reads it, and literals are checked against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// What the parameter says.
    Declared,
    /// What is expected of the call, because the argument's items or properties end up in the result.
    Result,
    /// An array of what is expected of the call.
    ArrayOfResult,
    /// An item of the first argument.
    ItemOfInput,
    Lambda(&'static [LambdaInput], LambdaOutput),
}

/// What a lambda's parameter is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LambdaInput {
    /// An item of the first argument.
    Item,
    Index,
    /// The value of a property of the first argument.
    PropertyValue,
    /// The second argument, and from then on the lambda's last result.
    Accumulator,
}

/// What is expected of a lambda's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LambdaOutput {
    Any,
    Bool,
    /// What is expected of the call.
    Result,
    /// What is expected of an item of the call's result.
    ItemOfResult,
    /// What is expected of a property of the call's result.
    PropertyOfResult,
}
