//! The `cloud` section: which of Azure's clouds to sign in to, and with which logins.
//!
//! A login is sent to the endpoints of the current profile, and anyone may have written `bicepconfig.json`. So a
//! profile counts only if its endpoints are those of a built-in cloud, or the user lists them in the environment.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Holds a JSON array of the profiles that the user trusts.
pub(super) const TRUSTED_CLOUDS: &str = "BICEP_TRUSTED_CLOUDS";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cloud {
    pub(super) current_profile: String,
    pub(super) profiles: BTreeMap<String, CloudProfile>,
    pub(super) is_trusted: bool,
    /// In the order to try them.
    pub(super) credentials: Vec<Credential>,
    pub(super) managed_identity: ManagedIdentity,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CloudProfile {
    pub(super) resource_manager_endpoint: Option<String>,
    pub(super) active_directory_authority: Option<String>,
}

/// All that is needed to sign in to a trusted cloud.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SignIn {
    pub resource_manager: String,
    pub authority: String,
    /// How the hosts of the cloud's container registries end; `None` for a cloud of the user's own.
    pub registry_suffix: Option<&'static str>,
    /// In the order to try them.
    pub credentials: Vec<Credential>,
    pub managed_identity: ManagedIdentity,
}

/// An entry of `credentialPrecedence`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Credential {
    AzureCli,
    AzurePowerShell,
    Environment,
    ManagedIdentity,
    VisualStudio,
    VisualStudioCode,
}

pub(super) const CREDENTIALS: &[(&str, Credential)] = &[
    ("AzureCLI", Credential::AzureCli),
    ("AzurePowerShell", Credential::AzurePowerShell),
    ("Environment", Credential::Environment),
    ("ManagedIdentity", Credential::ManagedIdentity),
    ("VisualStudio", Credential::VisualStudio),
    ("VisualStudioCode", Credential::VisualStudioCode),
];

/// `credentialOptions.managedIdentity`. With neither id, it is the machine's system-assigned identity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ManagedIdentity {
    pub client_id: Option<String>,
    pub resource_id: Option<String>,
}

struct BuiltInCloud {
    name: &'static str,
    resource_manager: &'static str,
    authority: &'static str,
    registry_suffix: &'static str,
}

const BUILT_IN: &[BuiltInCloud] = &[
    BuiltInCloud {
        name: "AzureCloud",
        resource_manager: "https://management.azure.com",
        authority: "https://login.microsoftonline.com",
        registry_suffix: ".azurecr.io",
    },
    BuiltInCloud {
        name: "AzureChinaCloud",
        resource_manager: "https://management.chinacloudapi.cn",
        authority: "https://login.chinacloudapi.cn",
        registry_suffix: ".azurecr.cn",
    },
    BuiltInCloud {
        name: "AzureUSGovernment",
        resource_manager: "https://management.usgovcloudapi.net",
        authority: "https://login.microsoftonline.us",
        registry_suffix: ".azurecr.us",
    },
    BuiltInCloud {
        name: "AzureBleuCloud",
        resource_manager: "https://management.sovcloud-api.fr",
        authority: "https://login.sovcloud-identity.fr",
        registry_suffix: ".azurecr.sovcloud-azure.fr",
    },
];

/// Why a profile may not be used.
pub(super) enum Distrust {
    NotListed,
    /// With the JSON parser's reason.
    InvalidList(String),
}

impl Cloud {
    /// `None` if the current profile is not trusted.
    pub fn sign_in(&self) -> Option<SignIn> {
        if !self.is_trusted {
            return None;
        }
        let profile = self.profiles.get(&self.current_profile)?;
        Some(SignIn {
            resource_manager: profile.resource_manager_endpoint.clone()?,
            authority: profile.active_directory_authority.clone()?,
            registry_suffix: profile.built_in().map(|cloud| cloud.registry_suffix),
            credentials: self.credentials.clone(),
            managed_identity: self.managed_identity.clone(),
        })
    }

    pub(super) fn defaults() -> Cloud {
        let profiles = BUILT_IN
            .iter()
            .map(|cloud| (cloud.name.to_owned(), cloud.profile()));
        Cloud {
            current_profile: "AzureCloud".into(),
            profiles: profiles.collect(),
            is_trusted: true,
            credentials: vec![Credential::AzureCli, Credential::AzurePowerShell],
            managed_identity: ManagedIdentity::default(),
        }
    }
}

impl CloudProfile {
    /// `trusted_clouds` is the value of [`TRUSTED_CLOUDS`]. The profile's name plays no part, since a file can give a
    /// built-in name other endpoints.
    pub(super) fn check_trust(&self, trusted_clouds: &str) -> Result<(), Distrust> {
        if self.built_in().is_some() {
            return Ok(());
        }
        if trusted_clouds.trim().is_empty() {
            return Err(Distrust::NotListed);
        }
        let listed: Vec<CloudProfile> = serde_json::from_str(trusted_clouds)
            .map_err(|error| Distrust::InvalidList(error.to_string()))?;
        if listed.iter().any(|other| other.endpoints().is_none()) {
            return Err(Distrust::InvalidList("an entry lacks an endpoint".into()));
        }
        if listed
            .iter()
            .any(|other| other.endpoints() == self.endpoints())
        {
            Ok(())
        } else {
            Err(Distrust::NotListed)
        }
    }

    /// Both, in a form to compare.
    pub(super) fn endpoints(&self) -> Option<[String; 2]> {
        let manager = self.resource_manager_endpoint.as_deref()?;
        let authority = self.active_directory_authority.as_deref()?;
        Some([manager, authority].map(|url| url.trim_end_matches('/').to_ascii_lowercase()))
    }

    fn built_in(&self) -> Option<&'static BuiltInCloud> {
        let endpoints = self.endpoints()?;
        BUILT_IN
            .iter()
            .find(|cloud| endpoints == [cloud.resource_manager, cloud.authority])
    }
}

impl BuiltInCloud {
    fn profile(&self) -> CloudProfile {
        CloudProfile {
            resource_manager_endpoint: Some(self.resource_manager.to_owned()),
            active_directory_authority: Some(self.authority.to_owned()),
        }
    }
}
