//! `tricep.environments`: where each parameter file is deployed, which its plan cannot know otherwise.

use super::Config;
use super::keys::Key;
use super::read::{Entry, Reader, present};
use crate::files::normalise;

/// The flags of `snapshot`, spelt as keys.
const ENVIRONMENT_KEYS: [&str; 6] = [
    "tenantId",
    "managementGroupId",
    "subscriptionId",
    "resourceGroup",
    "location",
    "deploymentName",
];

impl Reader<'_> {
    /// A mistake here is only a warning, since a build does not use the section.
    pub(super) fn environments(&mut self, section: Entry<'_>, config: &mut Config) {
        let folder = self.file.path(self.db).parent();
        for (path, environment) in self.entries_of(section) {
            if !is_parameter_path(path) {
                let reason =
                    "each key of `environments` is the path of a .bicepparam or .json file";
                self.ignore(environment, reason);
                continue;
            }
            let path = normalise(&folder.unwrap_or("/".as_ref()).join(path));
            let settings = config.environments.entry(path).or_default();
            for (name, entry) in self.entries_of(environment) {
                let key = ENVIRONMENT_KEYS.into_iter().find(|known| *known == name);
                let text = entry.value.as_string_lit().map(|it| it.value.to_string());
                match (key, text.filter(|it| !it.is_empty())) {
                    (Some(key), Some(text)) => _ = settings.insert(key, text),
                    (Some(key), None) => {
                        self.ignore(
                            entry,
                            &format!("`{key}` must be a string that is not empty"),
                        );
                    }
                    (None, _) => {
                        let known = ENVIRONMENT_KEYS.join(", ");
                        let reason = format!("`{name}` is not a setting; there are {known}");
                        self.ignore(entry, &reason);
                    }
                }
            }
        }
    }

    fn entries_of<'e>(&mut self, entry: Entry<'e>) -> Vec<(&'e str, Entry<'e>)> {
        let Some(object) = entry.value.as_object() else {
            let name = entry.name.as_str();
            self.ignore(entry, &format!("`{name}` must be an object"));
            return Vec::new();
        };
        let is_comment = |name: &str, it: Entry<'_>| {
            !is_parameter_path(name) && Key::of(self.file, it).is_comment()
        };
        present(&object.properties)
            .filter(|(name, it)| !is_comment(name, it))
            .collect()
    }
}

fn is_parameter_path(key: &str) -> bool {
    key.ends_with(".bicepparam") || key.ends_with(".json")
}
