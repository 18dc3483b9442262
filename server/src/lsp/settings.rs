//! The user's editor settings: the `tricep` section. What concerns a whole team is in `bicepconfig.json` instead.

use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct UserSettings {
    /// From `initializationOptions`.
    initial: Value,
    /// From the editor's configuration, which wins.
    current: Value,
}

impl UserSettings {
    /// The setting at a dotted `key`, such as `diagnostics.scope`, unless it is unset or of another type.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        [&self.current, &self.initial]
            .into_iter()
            .find_map(|section| {
                let value = section.get(key).or_else(|| {
                    key.split('.')
                        .try_fold(section, |value, name| value.get(name))
                });
                T::deserialize(value?).ok()
            })
    }

    /// Whether files that are not open get diagnostics too.
    pub(crate) fn checks_workspace(&self) -> bool {
        self.get::<String>("diagnostics.scope")
            .is_some_and(|scope| scope == "workspace")
    }

    /// The options may be the section itself, or hold it under `tricep`.
    pub(super) fn new(mut options: Value) -> UserSettings {
        let initial = options
            .get_mut("tricep")
            .map(Value::take)
            .unwrap_or(options);
        UserSettings {
            initial,
            current: Value::Null,
        }
    }

    pub(super) fn with(&self, section: Value) -> UserSettings {
        let is_set = section
            .as_object()
            .is_some_and(|section| !section.is_empty());
        UserSettings {
            initial: self.initial.clone(),
            current: if is_set { section } else { Value::Null },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn configuration_overrides_initial_options_key_by_key() {
        let initial = UserSettings::new(json!({"tricep": {"a": {"b": 1, "c": 2, "d": 3}}}));
        let settings = initial.with(json!({"a.b": 10, "a": {"d": "of the wrong type"}}));
        assert_eq!(
            ["a.b", "a.c", "a.d", "a.e"].map(|key| settings.get(key)),
            [Some(10), Some(2), Some(3), None]
        );
    }
}
