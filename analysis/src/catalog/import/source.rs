//! The JSON in which types are published: one `index.json`, which points into lists of types.

use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Index {
    /// By `type@version`.
    pub(super) resources: Ordered<Reference>,
    /// By type, then by version.
    pub(super) resource_functions: Option<Ordered<Ordered<Vec<Reference>>>>,
    pub(super) settings: Option<Settings>,
    pub(super) fallback_resource_type: Option<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) is_singleton: bool,
    pub(super) configuration_type: Option<Reference>,
}

/// `{"$ref": "FILE#/POSITION"}`. Within a list of types the file is left out.
#[derive(Deserialize)]
#[serde(try_from = "RawReference")]
pub(super) struct Reference {
    pub(super) file: String,
    pub(super) position: usize,
}

/// The fields of every kind of entry together. A tagged enum would make serde buffer each entry.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    #[serde(rename = "$type")]
    pub(super) tag: Tag,
    #[serde(default)]
    pub(super) name: String,
    #[serde(default)]
    pub(super) value: String,
    pub(super) kind: Option<u8>,
    #[serde(alias = "minValue", alias = "minLength")]
    pub(super) min: Option<i64>,
    #[serde(alias = "maxValue", alias = "maxLength")]
    pub(super) max: Option<i64>,
    pub(super) pattern: Option<String>,
    pub(super) sensitive: Option<bool>,
    pub(super) item_type: Option<Reference>,
    #[serde(default, alias = "baseProperties")]
    pub(super) properties: Ordered<Member>,
    pub(super) additional_properties: Option<Reference>,
    #[serde(default)]
    pub(super) discriminator: String,
    pub(super) elements: Option<Elements>,
    pub(super) body: Option<Reference>,
    pub(super) readable_scopes: Option<u8>,
    pub(super) writable_scopes: Option<u8>,
    /// Older packages give the scopes in these three fields.
    pub(super) scope_type: Option<u8>,
    pub(super) read_only_scopes: Option<u8>,
    pub(super) flags: Option<u8>,
    pub(super) functions: Option<Ordered<Member>>,
    pub(super) parameters: Option<Vec<Member>>,
    pub(super) input: Option<Reference>,
    pub(super) output: Option<Reference>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub(super) enum Tag {
    #[serde(rename = "NullType")]
    Null,
    #[serde(rename = "BooleanType")]
    Boolean,
    #[serde(rename = "IntegerType")]
    Integer,
    #[serde(rename = "StringType")]
    String,
    #[serde(rename = "StringLiteralType")]
    StringLiteral,
    #[serde(rename = "ArrayType")]
    Array,
    #[serde(rename = "ObjectType")]
    Object,
    #[serde(rename = "DiscriminatedObjectType")]
    Discriminated,
    #[serde(rename = "UnionType")]
    Union,
    #[serde(rename = "BuiltInType")]
    BuiltIn,
    /// `any`, resources, functions, and whatever a later package adds. As the type of a value, each is `any`.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Elements {
    Members(Vec<Reference>),
    Variants(Ordered<Reference>),
}

/// A property, a parameter or a method.
#[derive(Deserialize)]
pub(super) struct Member {
    #[serde(default)]
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) ty: Reference,
    #[serde(default)]
    pub(super) flags: u32,
    pub(super) description: Option<String>,
}

/// The members of a JSON object, in their order.
pub(super) struct Ordered<T>(Vec<(String, T)>);

impl<T> Ordered<T> {
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&String, &T)> {
        self.0.iter().map(|(name, value)| (name, value))
    }
}

pub(super) fn parse<T: DeserializeOwned>(path: &str, bytes: &[u8]) -> Result<T, String> {
    let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(bytes);
    serde_json::from_str(&text)
        .map_err(|error| format!("{path} is not a file of Bicep types: {error}"))
}

pub(super) fn normal_path(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").to_owned()
}

#[derive(Deserialize)]
struct RawReference {
    #[serde(rename = "$ref")]
    text: String,
}

impl TryFrom<RawReference> for Reference {
    type Error = &'static str;

    fn try_from(raw: RawReference) -> Result<Self, Self::Error> {
        let parts = raw
            .text
            .split_once("#/")
            .and_then(|(file, position)| Some((file, position.parse().ok()?)));
        let (file, position) = parts.ok_or("a reference must end with `#/` and a number")?;
        Ok(Reference {
            file: normal_path(file),
            position,
        })
    }
}

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Ordered<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Ordered<T> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
