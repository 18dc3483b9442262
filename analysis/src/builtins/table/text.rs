//! Functions of `sys` on strings, encodings, URIs, dates and addresses.

use super::shapes;
use crate::builtins::evaluate::{cidr, convert, dates, encoding, format, hashes, text, uri};
use crate::builtins::signature::Spec::{
    Any, Array, ArrayOf, Bool, Int, String, StringOfLength, Union,
};
use crate::builtins::signature::{
    Function, FunctionFlags, Param, optional, repeated, required, takes,
};
use crate::builtins::typing::ResultRule;

const NETWORK: Param = required(
    "network",
    String,
    "A range in CIDR notation, such as `'10.0.0.0/16'`.",
);
const DATE_FORMAT: Param = optional(
    "format",
    String,
    "A .NET date format, such as `'u'` or `'yyyy-MM-dd'`.",
);

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::sys(
        "string",
        "Converts a value to text. Arrays and objects become JSON, and booleans `'True'` or `'False'`.",
        &[takes(&[required("valueToConvert", Any, "The value to write.")], String)],
    )
    .unfolded(convert::string),
    Function::sys(
        "int",
        "Reads a whole number from text. An integer is returned unchanged.",
        &[takes(&[required("valueToConvert", Union(&[Int, String]), "Decimal digits, with an optional sign.")], Int)],
    )
    .unfolded(convert::int),
    Function::sys(
        "bool",
        "Converts `'true'` or `'false'` in any letter case, or an integer, of which only 0 is false.",
        &[takes(&[required("value", Any, "A string, an integer or a boolean.")], Bool)],
    )
    .unfolded(convert::bool),
    Function::sys(
        "json",
        "Parses JSON text. It is also the way to write a fraction: `json('0.5')`.",
        &[takes(&[required("json", String, "The JSON text.")], Any)],
    )
    .pure(convert::json)
    .returns(ResultRule::ParsedJson),
    Function::sys(
        "format",
        "Fills the placeholders `{0}`, `{1}` and so on. They take .NET number formats, as in `{0:D3}`.",
        &[takes(
            &[
                required("formatString", String, "Text with placeholders. Write `{{` and `}}` for braces."),
                repeated(0, "values", Any, "The values for the placeholders."),
            ],
            String,
        )],
    )
    .pure(format::format),
    Function::sys(
        "join",
        "Makes one string of the items, with a delimiter between each two.",
        &[takes(
            &[
                required("inputArray", ArrayOf(&Union(&[Bool, Int, String])), "The items."),
                required("delimiter", String, "What goes between them."),
            ],
            String,
        )],
    )
    .pure(text::join),
    Function::sys(
        "split",
        "Cuts a string at every delimiter. Empty pieces are kept.",
        &[takes(
            &[
                required("inputString", String, "The string to cut."),
                required("delimiter", Union(&[Array, String]), "A delimiter, or an array of them."),
            ],
            ArrayOf(&String),
        )],
    )
    .pure(text::split)
    .returns(ResultRule::Pieces),
    Function::sys(
        "replace",
        "Replaces every occurrence of one string with another. Letter case matters.",
        &[takes(
            &[
                required("originalString", String, "The string to search."),
                required("oldString", String, "What to look for; not empty."),
                required("newString", String, "What to put in its place."),
            ],
            String,
        )],
    )
    .pure(text::replace),
    Function::sys(
        "substring",
        "Part of a string. It fails if that part reaches past the end, where `take` and `skip` do not.",
        &[takes(
            &[
                required("stringToParse", String, "The whole string."),
                required("startIndex", Int, "Where the part starts, counting from 0."),
                optional("length", Int, "How many characters; by default, all the rest."),
            ],
            String,
        )],
    )
    .pure(text::substring)
    .returns(ResultRule::Substring),
    Function::sys(
        "startsWith",
        "Whether a string begins with another, ignoring letter case.",
        &[takes(
            &[required("stringToSearch", String, "The whole string."), required("stringToFind", String, "The prefix.")],
            Bool,
        )],
    )
    .pure(text::starts_with),
    Function::sys(
        "endsWith",
        "Whether a string ends with another, ignoring letter case.",
        &[takes(
            &[required("stringToSearch", String, "The whole string."), required("stringToFind", String, "The suffix.")],
            Bool,
        )],
    )
    .pure(text::ends_with),
    Function::sys(
        "like",
        "Whether a whole string matches a pattern, ignoring letter case.",
        &[takes(
            &[
                required("input", String, "The string to test."),
                required("pattern", String, "Text in which `*` stands for any run of characters."),
            ],
            Bool,
        )],
    )
    .pure(text::like),
    Function::sys(
        "toLower",
        "The string in lower case.",
        &[takes(&[required("stringToChange", String, "Any string.")], String)],
    )
    .pure(text::to_lower)
    .returns(ResultRule::SameLength),
    Function::sys(
        "toUpper",
        "The string in upper case.",
        &[takes(&[required("stringToChange", String, "Any string.")], String)],
    )
    .pure(text::to_upper)
    .returns(ResultRule::SameLength),
    Function::sys(
        "trim",
        "The string without the white space at either end.",
        &[takes(&[required("stringToTrim", String, "Any string.")], String)],
    )
    .pure(text::trim)
    .returns(ResultRule::Trimmed),
    Function::sys(
        "padLeft",
        "Lengthens a value by adding characters in front: `padLeft(7, 3, '0')` is `'007'`.",
        &[takes(
            &[
                required("valueToPad", Union(&[Int, String]), "The value, which is never shortened."),
                required("totalLength", Int, "The length to reach."),
                optional("paddingCharacter", String, "One character; a space by default."),
            ],
            String,
        )],
    )
    .pure(text::pad_left)
    .returns(ResultRule::Padded),
    Function::sys(
        "uniqueString",
        "A hash of 13 letters and digits, always the same for the same arguments. Useful in names that must be \
         unique across Azure.",
        &[takes(
            &[repeated(1, "values", String, "The strings to hash, such as `resourceGroup().id`.")],
            StringOfLength(13, 13),
        )],
    )
    .pure(hashes::unique_string),
    Function::sys(
        "guid",
        "A GUID that is always the same for the same arguments. Useful in names of role assignments.",
        &[takes(&[repeated(1, "values", String, "The strings to derive it from.")], StringOfLength(36, 36))],
    )
    .pure(hashes::guid),
    Function::sys(
        "newGuid",
        "A random GUID, different in each deployment. Allowed only in a parameter's default value.",
        &[takes(&[], StringOfLength(36, 36))],
    )
    .with(FunctionFlags::PARAM_DEFAULTS_ONLY),
    Function::sys(
        "base64",
        "Encodes a string's UTF-8 bytes as Base64.",
        &[takes(&[required("inputString", String, "The text to encode.")], String)],
    )
    .pure(encoding::base64),
    Function::sys(
        "base64ToString",
        "Decodes Base64 into text.",
        &[takes(&[required("base64Value", String, "Base64 of UTF-8 text.")], String)],
    )
    .pure(encoding::base64_to_string),
    Function::sys(
        "base64ToJson",
        "Decodes Base64, and parses the text as JSON.",
        &[takes(&[required("base64Value", String, "Base64 of JSON text.")], Any)],
    )
    .unfolded(encoding::base64_to_json),
    Function::sys(
        "dataUri",
        "Wraps a value in a `data:` URI, as Base64.",
        &[takes(&[required("valueToConvert", Any, "A string; anything else is written as JSON.")], String)],
    )
    .pure(encoding::data_uri),
    Function::sys(
        "dataUriToString",
        "The text inside a `data:` URI.",
        &[takes(&[required("dataUriToConvert", String, "A URI that starts with `data:`.")], String)],
    )
    .pure(encoding::data_uri_to_string),
    Function::sys(
        "uriComponent",
        "Percent-encodes a string, so that it can be one segment or query value of a URI.",
        &[takes(&[required("stringToEncode", String, "The text to encode.")], String)],
    )
    .pure(encoding::uri_component),
    Function::sys(
        "uriComponentToString",
        "Decodes a percent-encoded string.",
        &[takes(&[required("uriEncodedString", String, "The text to decode.")], String)],
    )
    .pure(encoding::uri_component_to_string),
    Function::sys(
        "uri",
        "Resolves a relative URI as a browser would: what follows the base's last `/` is replaced.",
        &[takes(
            &[
                required("baseUri", String, "An absolute URI. End it with `/` to keep its whole path."),
                required("relativeUri", String, "The URI to resolve."),
            ],
            String,
        )],
    )
    .pure(uri::uri),
    Function::sys(
        "parseUri",
        "Splits a URI into scheme, host, port, path and query.",
        &[takes(&[required("baseUrl", String, "An absolute URI.")], shapes::URI)],
    )
    .unfolded(uri::parse_uri),
    Function::sys(
        "buildUri",
        "Puts a URI together from scheme, host, port, path and query.",
        &[takes(&[required("components", shapes::URI, "The parts, as `parseUri` returns them.")], String)],
    )
    .pure(uri::build_uri),
    Function::sys(
        "utcNow",
        "The time of the deployment in UTC, by default as `yyyyMMddTHHmmssZ`. Allowed only in a parameter's \
         default value.",
        &[takes(&[DATE_FORMAT], String)],
    )
    .with(FunctionFlags::PARAM_DEFAULTS_ONLY),
    Function::sys(
        "dateTimeAdd",
        "Adds a duration to a time. A year counts as 365 days, and a month as 30.",
        &[takes(
            &[
                required("base", String, "The time to start from."),
                required("duration", String, "An ISO 8601 duration, such as `'P1DT2H'` or `'-P9D'`."),
                DATE_FORMAT,
            ],
            String,
        )],
    )
    .unfolded(dates::add),
    Function::sys(
        "dateTimeFromEpoch",
        "Converts Unix time to an ISO 8601 time in UTC.",
        &[takes(&[optional("epochTime", Int, "Seconds since the start of 1970.")], String)],
    )
    .unfolded(dates::from_epoch),
    Function::sys(
        "dateTimeToEpoch",
        "Converts a time to seconds since the start of 1970.",
        &[takes(&[optional("dateTime", String, "An ISO 8601 time.")], Int)],
    )
    .unfolded(dates::to_epoch),
    Function::sys(
        "parseCidr",
        "The network address, mask and usable addresses of an IPv4 or IPv6 range.",
        &[takes(&[NETWORK], shapes::CIDR)],
    )
    .unfolded(cidr::parse),
    Function::sys(
        "cidrSubnet",
        "Divides a range into equal subnets, and returns one of them in CIDR notation.",
        &[takes(
            &[
                NETWORK,
                required("cidr", Int, "The subnets' prefix length."),
                required("subnetIndex", Int, "Which subnet, counting from 0."),
            ],
            String,
        )],
    )
    .unfolded(cidr::subnet),
    Function::sys(
        "cidrHost",
        "One usable address of a range. It does not skip the addresses that Azure reserves in a subnet.",
        &[takes(&[NETWORK, required("hostIndex", Int, "Which address, counting from 0.")], String)],
    )
    .unfolded(cidr::host),
];
