//! Azure logins, in the order of `cloud.credentialPrecedence`: the first that gives a token is used.
//!
//! A token is asked for an [`Audience`], and is sent only to that audience's host. No error repeats what a program
//! printed or a server said, since that may hold a token. Callers have checked that the network may be used.
//!
//! The `azure_identity` crate was decided against. It has no Azure PowerShell or environment login and no Cloud Shell
//! identity, and it puts the server's words in its errors. What it does have is one request each.

mod programs;
mod services;

use anyhow::{Context, Result, bail, ensure};
use oci_client::secrets::RegistryAuth;
use reqwest::{Url, redirect};
use serde_json::Value;
use tricep_analysis::config::{Credential, SignIn};

use super::policy::without_port;
use super::{Policy, credentials, http};

/// A token for this audience opens registries and nothing else.
const REGISTRY_AUDIENCE: &str = "https://containerregistry.azure.net";

/// What a token is for.
#[derive(Clone, Copy)]
pub(super) enum Audience<'a> {
    Registry {
        host: &'a str,
    },
    ResourceManager {
        origin: &'a str,
        subscription: &'a str,
    },
}

pub(super) struct Token {
    pub(super) secret: String,
    tenant: Option<String>,
}

/// Exchanges an Azure login for a refresh token of the container registry `host`.
pub(super) async fn registry_login(
    policy: &Policy,
    sign_in: Option<&SignIn>,
    origin: &Url,
    host: &str,
) -> Result<RegistryAuth> {
    let token = token(policy, trusted(sign_in)?, Audience::Registry { host }).await?;
    let url = origin.join("/oauth2/exchange")?;
    let client = http::client(policy, &url, redirect::Policy::none())?;
    let mut form = vec![("grant_type", "access_token"), ("service", host)];
    if let Some(tenant) = &token.tenant {
        form.push(("tenant", tenant));
    }
    form.push(("access_token", &token.secret));
    let answer: Value = http::json(|| client.post(url.clone()).form(&form))
        .await
        .context("the Azure login was not accepted")?;
    let refresh_token = answer["refresh_token"]
        .as_str()
        .context("the registry gave no token for the Azure login")?;
    Ok(credentials::refresh_token_login(refresh_token.to_owned()))
}

pub(super) fn trusted(sign_in: Option<&SignIn>) -> Result<&SignIn> {
    sign_in.context(
        "the cloud profile in bicepconfig.json is not trusted; add it to BICEP_TRUSTED_CLOUDS",
    )
}

/// The error gives the reason for each login that was tried.
pub(super) async fn token(
    policy: &Policy,
    sign_in: &SignIn,
    audience: Audience<'_>,
) -> Result<Token> {
    ensure!(
        !sign_in.credentials.is_empty(),
        "`credentialPrecedence` names no Azure login"
    );
    let mut reasons = Vec::new();
    for &credential in &sign_in.credentials {
        match token_from(credential, policy, sign_in, audience).await {
            Ok(token) => return Ok(token),
            Err(error) => reasons.push(format!("{error:#}")),
        }
    }
    reasons.dedup();
    bail!("{}", reasons.join(", "))
}

async fn token_from(
    credential: Credential,
    policy: &Policy,
    sign_in: &SignIn,
    audience: Audience<'_>,
) -> Result<Token> {
    match credential {
        Credential::AzureCli => programs::azure_cli(audience).await,
        Credential::AzurePowerShell => programs::powershell(audience).await,
        Credential::Environment => {
            ensure_in_profile(policy, sign_in, audience)?;
            services::environment(policy, sign_in, audience.resource()).await
        }
        Credential::ManagedIdentity => {
            ensure_in_profile(policy, sign_in, audience)?;
            services::managed_identity(policy, sign_in, audience.resource()).await
        }
        Credential::VisualStudio | Credential::VisualStudioCode => {
            bail!("Tricep cannot use the logins of Visual Studio and Visual Studio Code")
        }
    }
}

/// For logins that have no current cloud of their own, the profile says which registries are Azure's.
fn ensure_in_profile(policy: &Policy, sign_in: &SignIn, audience: Audience<'_>) -> Result<()> {
    let Audience::Registry { host } = audience else {
        return Ok(());
    };
    let is_in_cloud = match sign_in.registry_suffix {
        Some(suffix) => is_registry_of(host, Some(suffix)),
        None => policy.is_added_by_user(host),
    };
    ensure!(is_in_cloud, "it is not in the cloud of the current profile");
    Ok(())
}

/// Whether `host` is in the cloud whose registries end with `suffix`. A token must not reach another company's host,
/// or another cloud.
fn is_registry_of(host: &str, suffix: Option<&str>) -> bool {
    let domain = suffix.unwrap_or_default().trim_start_matches('.');
    !domain.is_empty() && without_port(host).ends_with(&format!(".{domain}"))
}

impl Audience<'_> {
    /// As Microsoft Entra names it.
    fn resource(self) -> String {
        match self {
            Audience::Registry { .. } => REGISTRY_AUDIENCE.to_owned(),
            Audience::ResourceManager { origin, .. } => format!("{origin}/"),
        }
    }
}

impl Token {
    /// `None` unless `secret` is a string with something in it.
    fn from_json(secret: &Value, tenant: Option<&str>) -> Option<Token> {
        let secret = secret.as_str().filter(|secret| !secret.is_empty())?;
        Some(Token {
            secret: secret.to_owned(),
            tenant: tenant.map(str::to_owned),
        })
    }
}
