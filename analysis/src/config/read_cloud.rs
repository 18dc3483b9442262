//! Reads the section `cloud`, and checks that the profile in use may be given a login.

use jsonc_parser::common::Ranged;
use serde_json::json;
use tricep_codes::{self as codes, Code};

use super::chain::{Layer, problem};
use super::cloud::{CREDENTIALS, CloudProfile, Distrust, TRUSTED_CLOUDS};
use super::read::{Entry, Reader, chosen, names_of, nearest_entry};
use super::{Cloud, Config, ConfigProblem, Credential, ManagedIdentity};
use crate::db::Db;

/// The cloud profile in use must exist, in any of the layers, and be one that the user trusts.
pub(super) fn check_profile(
    db: &dyn Db,
    layers: &[Layer<'_>],
    cloud: &mut Cloud,
) -> Option<ConfigProblem> {
    let (file, entry) = nearest_entry(layers, "cloud", "currentProfile")
        .or_else(|| nearest_entry(layers, "cloud", "profiles"))?;
    let error =
        |code: Code, reason: &str| Some(problem(db, file, entry.value.range(), code, reason));
    let name = &cloud.current_profile;
    let Some(profile) = cloud.profiles.get(name) else {
        let names: Vec<&str> = cloud.profiles.keys().map(String::as_str).collect();
        return error(
            codes::CONFIG_INVALID,
            &format!("`currentProfile` must be one of {}", names.join(", ")),
        );
    };
    let Some([manager, authority]) = profile.endpoints() else {
        return error(
            codes::CONFIG_INVALID,
            &format!(
                "the profile `{name}` needs `resourceManagerEndpoint` and `activeDirectoryAuthority`"
            ),
        );
    };
    let trusted_clouds = db.system().variable(TRUSTED_CLOUDS).unwrap_or_default();
    let distrust = profile.check_trust(&trusted_clouds).err()?;
    cloud.is_trusted = false;
    let list = json!([{"resourceManagerEndpoint": manager, "activeDirectoryAuthority": authority}]);
    let advice =
        format!("if `{name}` may receive your Azure login, set {TRUSTED_CLOUDS} to `{list}`");
    match distrust {
        Distrust::NotListed => error(
            codes::UNTRUSTED_CLOUD,
            &format!("this cloud is not one of Azure's; {advice}"),
        ),
        Distrust::InvalidList(reason) => error(
            codes::INVALID_TRUSTED_CLOUDS,
            &format!("{TRUSTED_CLOUDS} is not a list of clouds ({reason}); {advice}"),
        ),
    }
}

impl Reader<'_> {
    pub(super) fn cloud(&mut self, section: Entry<'_>, config: &mut Config) {
        for (name, entry) in self.members(section) {
            match name {
                "currentProfile" => config.cloud.current_profile = self.text(entry),
                "credentialPrecedence" => config.cloud.credentials = self.credentials(entry),
                "credentialOptions" => self.credential_options(entry, &mut config.cloud),
                "profiles" => self
                    .members(entry)
                    .into_iter()
                    .for_each(|(name, it)| self.profile(name, it, config)),
                _ => {}
            }
        }
    }

    fn credentials(&mut self, entry: Entry<'_>) -> Vec<Credential> {
        let names = self.texts(entry);
        let credentials = names.iter().map(|name| chosen(CREDENTIALS, name)).collect();
        self.expect(
            entry,
            &format!("a list of {}", names_of(CREDENTIALS)),
            credentials,
        )
    }

    fn credential_options(&mut self, section: Entry<'_>, cloud: &mut Cloud) {
        let Some(entry) = self.member(section, "managedIdentity") else {
            return;
        };
        let ManagedIdentity {
            client_id,
            resource_id,
        } = &mut cloud.managed_identity;
        self.parts(
            entry,
            [("clientId", client_id), ("resourceId", resource_id)],
        );
        let kind = self.member(entry, "type").map(|kind| self.text(kind));
        if kind.is_some_and(|kind| kind.eq_ignore_ascii_case("SystemAssigned")) {
            cloud.managed_identity = ManagedIdentity::default();
        }
    }

    fn profile(&mut self, name: &str, entry: Entry<'_>, config: &mut Config) {
        let CloudProfile {
            resource_manager_endpoint: manager,
            active_directory_authority: authority,
        } = config.cloud.profiles.entry(name.into()).or_default();
        self.parts(
            entry,
            [
                ("resourceManagerEndpoint", manager),
                ("activeDirectoryAuthority", authority),
            ],
        );
    }
}
