//! Tricep's own settings, whether they come from the `tricep` section or from `--config`.

use serde_json::Value;

use super::{Config, Level};
use crate::finding::Severity;

const LEVELS: [(&str, Level); 5] = [
    ("off", None),
    ("hint", Some(Severity::Hint)),
    ("info", Some(Severity::Info)),
    ("warning", Some(Severity::Warning)),
    ("error", Some(Severity::Error)),
];

/// Checks one `--config KEY=VALUE`, and returns it as `Settings::overrides` takes it.
pub fn parse_override(argument: &str) -> Result<(String, Value), String> {
    let (key, text) = argument
        .split_once('=')
        .ok_or("write KEY=VALUE, such as freshReads=false")?;
    let key = key.trim();
    let key = key.strip_prefix("tricep.").unwrap_or(key);
    let value = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.trim()));
    apply(&mut Config::defaults(None), key, &value)?;
    Ok((key.to_owned(), value))
}

/// `key` is a dotted path inside the `tricep` section.
pub(super) fn apply(config: &mut Config, key: &str, value: &Value) -> Result<(), String> {
    let flag = || {
        value
            .as_bool()
            .ok_or_else(|| format!("`{key}` must be true or false"))
    };
    match (key, key.strip_prefix("diagnostics.")) {
        ("freshReads", _) => config.fresh_reads = flag()?,
        ("alwaysDeploy", _) => config.always_deploy = flag()?,
        ("dialect", _) => {
            config.is_portable = match value.as_str() {
                Some("portable") => true,
                Some("full") => false,
                _ => return Err("`dialect` must be full or portable".into()),
            }
        }
        ("environments", _) => return Err("`environments` can be set only in a file".into()),
        (_, Some(code)) if is_compiler_code(code) => {
            _ = config
                .warnings
                .insert(code.to_ascii_uppercase(), level(value)?)
        }
        (_, Some(code)) => {
            return Err(format!(
                "`{code}` is not a code such as BCP318; rules belong under analyzers.core.rules"
            ));
        }
        _ => {
            return Err(format!(
                "`{key}` is not a setting; there are dialect, freshReads, alwaysDeploy, environments and diagnostics.CODE"
            ));
        }
    }
    Ok(())
}

pub(super) fn level(value: &Value) -> Result<Level, String> {
    let known = LEVELS.iter().find(|(name, _)| {
        value
            .as_str()
            .is_some_and(|text| text.eq_ignore_ascii_case(name))
    });
    known
        .map(|(_, level)| *level)
        .ok_or_else(|| "a level must be off, hint, info, warning or error".to_owned())
}

/// As written in `bicepconfig.json`.
pub fn level_name(level: Level) -> &'static str {
    LEVELS
        .iter()
        .find(|(_, known)| *known == level)
        .map_or("off", |(name, _)| *name)
}

pub fn is_compiler_code(code: &str) -> bool {
    code.split_at_checked(3).is_some_and(|(prefix, number)| {
        prefix.eq_ignore_ascii_case("BCP") && number.parse::<u16>().is_ok()
    })
}
