//! Reads `br:`, `br/alias:`, `ts:` and `ts/alias:` references.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use tricep_codes::{self as codes, Code};

use super::{Artifact, RegistryReference, TemplateSpecReference, Version};
use crate::config::{Config, config};
use crate::db::Db;
use crate::files::File;
use crate::hir::Decl;
use crate::resolve::PathError;

const TAG_LENGTH: usize = 128;
const PATH_LENGTH: usize = 255;
const AZURE_NAME_LENGTH: usize = 90;

impl Artifact {
    /// What a module, an import or a `using` names, unless that is a local path or has an error.
    pub fn linked_by(db: &dyn Db, decl: Decl<'_>) -> Option<Artifact> {
        Artifact::parse(db, decl.file(db), decl.header(db).target.as_ref()?).ok()?
    }

    /// `None` for a local path, which is any text without a colon. `from` decides what the aliases mean.
    pub fn parse(db: &dyn Db, from: File, text: &str) -> Result<Option<Artifact>, PathError> {
        let Some((prefix, rest)) = text.split_once(':') else {
            return Ok(None);
        };
        let (scheme, alias) = prefix
            .split_once('/')
            .map_or((prefix, None), |(scheme, alias)| (scheme, Some(alias)));
        Ok(Some(match (scheme, alias) {
            ("br", None) => Artifact::Registry(registry_reference(rest)?),
            ("br", Some(alias)) => Artifact::Registry(registry_reference(
                &(registry_prefix(config(db, from), alias)? + rest),
            )?),
            ("ts", None) => Artifact::TemplateSpec(template_spec(rest)?),
            ("ts", Some(alias)) => Artifact::TemplateSpec(template_spec(
                &(template_spec_prefix(config(db, from), alias)? + rest),
            )?),
            _ => {
                return problem(
                    codes::UNKNOWN_REFERENCE_SCHEME,
                    "Only `br:` and `ts:` references can hold a colon. A file's path cannot.",
                );
            }
        }))
    }
}

fn registry_prefix(config: &Config, name: &str) -> Result<String, PathError> {
    let alias = find_alias(
        &config.registry_aliases,
        "br",
        name,
        codes::UNKNOWN_REGISTRY_ALIAS,
    )?;
    let registry = alias_part(
        &alias.registry,
        name,
        "registry",
        codes::ALIAS_WITHOUT_REGISTRY,
    )?;
    Ok(
        match alias
            .module_path
            .as_deref()
            .map(|path| path.trim_matches('/'))
        {
            None | Some("") => format!("{registry}/"),
            Some(path) => format!("{registry}/{path}/"),
        },
    )
}

fn template_spec_prefix(config: &Config, name: &str) -> Result<String, PathError> {
    let alias = find_alias(
        &config.template_spec_aliases,
        "ts",
        name,
        codes::UNKNOWN_TEMPLATE_SPEC_ALIAS,
    )?;
    let subscription = alias_part(
        &alias.subscription,
        name,
        "subscription",
        codes::ALIAS_WITHOUT_SUBSCRIPTION,
    )?;
    Ok(format!(
        "{subscription}/{}/",
        alias_part(
            &alias.resource_group,
            name,
            "resourceGroup",
            codes::ALIAS_WITHOUT_RESOURCE_GROUP
        )?
    ))
}

fn find_alias<'a, T>(
    aliases: &'a BTreeMap<String, T>,
    scheme: &str,
    name: &str,
    code: Code,
) -> Result<&'a T, PathError> {
    if !is_made_of(name, "_-") {
        return problem(
            codes::INVALID_ALIAS_NAME,
            "Name an alias after the `/`, in letters, digits, `_` and `-`.",
        );
    }
    aliases.get(name).ok_or_else(|| {
        let known: Vec<String> = aliases
            .keys()
            .take(8)
            .map(|alias| format!("`{alias}`"))
            .collect();
        let choice = if known.is_empty() {
            String::new()
        } else {
            format!(", or use one of {}", known.join(", "))
        };
        PathError::new(
            code,
            format!("Define `{name}` under `moduleAliases.{scheme}` in bicepconfig.json{choice}."),
        )
    })
}

fn alias_part<'a>(
    part: &'a Option<String>,
    alias: &str,
    key: &str,
    code: Code,
) -> Result<&'a str, PathError> {
    part.as_deref().ok_or_else(|| {
        PathError::new(
            code,
            format!("Give the alias `{alias}` a `{key}` in bicepconfig.json."),
        )
    })
}

fn registry_reference(text: &str) -> Result<RegistryReference, PathError> {
    let Some((registry, rest)) = text
        .split_once('/')
        .filter(|(host, rest)| is_host(host) && !rest.is_empty())
    else {
        return problem(
            codes::INVALID_REGISTRY_REFERENCE,
            "Write a registry reference as `br:HOST/PATH:TAG` or `br/ALIAS:PATH:TAG`.",
        );
    };
    let (repository, version) = rest.split_at(rest.find([':', '@']).unwrap_or(rest.len()));
    if let Some(segment) = repository
        .split('/')
        .find(|segment| !is_path_segment(segment))
    {
        let rule = "lower-case letters and digits, joined by `.`, `_` or `-`";
        return problem(
            codes::INVALID_REGISTRY_PATH,
            format!("`{segment}` cannot be part of a registry path. Each part is {rule}."),
        );
    }
    if repository.len() > PATH_LENGTH {
        return problem(
            codes::REGISTRY_PATH_TOO_LONG,
            format!("A registry path can have at most {PATH_LENGTH} characters."),
        );
    }
    let version = match version.split_at_checked(1) {
        None | Some((_, "")) => {
            return problem(
                codes::MISSING_TAG,
                "End the reference with a version, such as `:1.0.0`.",
            );
        }
        Some(("@", digest)) if is_digest(digest) => Version::Digest(digest.to_owned()),
        Some(("@", _)) => {
            return problem(
                codes::INVALID_DIGEST,
                "Write a digest as `sha256:` and 64 digits from `0-9` and `a-f`.",
            );
        }
        Some((_, tag)) if tag.len() > TAG_LENGTH => {
            return problem(
                codes::TAG_TOO_LONG,
                format!("A tag can have at most {TAG_LENGTH} characters."),
            );
        }
        Some((_, tag)) if is_made_of(tag, "._-") && !tag.starts_with(['.', '-']) => {
            Version::Tag(tag.to_owned())
        }
        Some(_) => {
            return problem(
                codes::INVALID_TAG,
                "A tag starts with a letter or a digit, and may also hold `.`, `_` and `-`.",
            );
        }
    };
    Ok(RegistryReference {
        registry: registry.to_ascii_lowercase(),
        repository: repository.to_owned(),
        version,
    })
}

fn template_spec(text: &str) -> Result<TemplateSpecReference, PathError> {
    let (path, version) = text.split_once(':').unwrap_or_default();
    let [subscription, resource_group, name] = path.split('/').collect::<Vec<_>>()[..] else {
        let forms = "`ts:SUBSCRIPTION/GROUP/NAME:VERSION` or `ts/ALIAS:NAME:VERSION`";
        return problem(
            codes::INVALID_TEMPLATE_SPEC_REFERENCE,
            format!("Write a template spec reference as {forms}."),
        );
    };
    if uuid::Uuid::try_parse(subscription).is_err() || !is_made_of(subscription, "-") {
        return problem(
            codes::INVALID_SUBSCRIPTION_ID,
            format!("`{subscription}` is not a subscription's id, which is a GUID."),
        );
    }
    Ok(TemplateSpecReference {
        subscription: subscription.to_owned(),
        resource_group: azure_name(
            resource_group,
            "resource group's name",
            [
                codes::RESOURCE_GROUP_NAME_TOO_LONG,
                codes::INVALID_RESOURCE_GROUP_NAME,
            ],
        )?,
        name: azure_name(
            name,
            "template spec's name",
            [
                codes::TEMPLATE_SPEC_NAME_TOO_LONG,
                codes::INVALID_TEMPLATE_SPEC_NAME,
            ],
        )?,
        version: azure_name(
            version,
            "template spec's version",
            [
                codes::TEMPLATE_SPEC_VERSION_TOO_LONG,
                codes::INVALID_TEMPLATE_SPEC_VERSION,
            ],
        )?,
    })
}

fn azure_name(
    name: &str,
    what: &str,
    [too_long, malformed]: [Code; 2],
) -> Result<String, PathError> {
    if name.chars().count() > AZURE_NAME_LENGTH {
        return problem(
            too_long,
            format!("A {what} can have at most {AZURE_NAME_LENGTH} characters."),
        );
    }
    if name.is_empty()
        || name.ends_with('.')
        || !name
            .chars()
            .all(|it| it.is_alphanumeric() || "._-()".contains(it))
    {
        return problem(
            malformed,
            format!("A {what} is made of letters, digits and `._-()`, and has no final dot."),
        );
    }
    Ok(name.to_owned())
}

fn is_host(text: &str) -> bool {
    let host = text
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(text, |(host, _)| host);
    match host.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => text.len() <= PATH_LENGTH && host.split('.').all(|label| is_made_of(label, "-_")),
    }
}

/// The OCI distribution specification's `[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*`.
fn is_path_segment(segment: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    let is_separator =
        |it: &str| matches!(it, "." | "_" | "__") || it.bytes().all(|byte| byte == b'-');
    segment.starts_with(is_plain)
        && segment.ends_with(is_plain)
        && segment.split(is_plain).all(is_separator)
}

fn is_digest(text: &str) -> bool {
    let is_hexadecimal = |digits: &str| {
        digits
            .bytes()
            .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    };
    text.strip_prefix("sha256:")
        .is_some_and(|digits| digits.len() == 64 && is_hexadecimal(digits))
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || punctuation.contains(it))
}

fn problem<T>(code: Code, message: impl Into<String>) -> Result<T, PathError> {
    Err(PathError::new(code, message))
}
