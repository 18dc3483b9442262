//! The user's logins, from Docker and the Azure CLI. No error repeats what those programs print.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use oci_client::secrets::RegistryAuth;
use reqwest::{Url, redirect};
use serde::Deserialize;
use serde_json::Value;
use tokio::process::Command;
use tokio::time::timeout;
use tricep_analysis::db::System;

use super::{Policy, http};
use crate::disk::Disk;

/// The user name that tells Azure Container Registry that the password is a refresh token.
const TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";
/// A token for this audience opens registries and nothing else.
const REGISTRY_AUDIENCE: &str = "https://containerregistry.azure.net";
const PROGRAM_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AzureToken {
    pub(super) access_token: String,
    tenant: String,
}

/// What `docker login` stored for `host`.
pub(super) async fn docker(host: &str) -> Result<RegistryAuth> {
    let server = host.to_owned();
    let lookup = tokio::task::spawn_blocking(move || docker_credential::get_credential(&server));
    match timeout(PROGRAM_PATIENCE, lookup)
        .await
        .context("Docker's credential helper did not answer")??
    {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(RegistryAuth::Basic(user, password))
        }
        Ok(DockerCredential::IdentityToken(token)) => {
            Ok(RegistryAuth::Basic(TOKEN_USER.to_owned(), token))
        }
        Err(CredentialRetrievalError::HelperCommunicationError) => {
            Err(anyhow!("Docker's credential helper cannot run"))
        }
        Err(_) => Err(anyhow!("Docker has no login for it")),
    }
}

/// Exchanges the Azure CLI's login for a refresh token of `host`, which must be a registry of the cloud that the CLI
/// is signed in to. So no token goes to another company's host, or to another cloud.
pub(super) async fn azure_registry(
    policy: &Policy,
    origin: &Url,
    host: &str,
) -> Result<RegistryAuth> {
    let cloud = az(&["cloud", "show"]).await?;
    let suffix = cloud["suffixes"]["acrLoginServerEndpoint"]
        .as_str()
        .filter(|suffix| suffix.starts_with('.'));
    let name = host.split(':').next().unwrap_or(host);
    ensure!(
        suffix.is_some_and(|suffix| name.ends_with(suffix)),
        "it is not in the Azure CLI's current cloud"
    );

    let AzureToken {
        access_token,
        tenant,
    } = azure_token(REGISTRY_AUDIENCE, &[]).await?;
    let url = origin.join("/oauth2/exchange")?;
    let client = http::client(policy, &url, redirect::Policy::none())?;
    let form = [
        ("grant_type", "access_token"),
        ("service", host),
        ("tenant", &tenant),
        ("access_token", &access_token),
    ];
    let exchange = async || {
        http::body(
            client.post(url.clone()).form(&form),
            http::TOKEN_BYTES,
            &|_, _| {},
        )
        .await
    };
    let answer = http::retrying(exchange)
        .await
        .context("the Azure CLI's login was not accepted")?;
    let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
    let refresh_token = answer["refresh_token"]
        .as_str()
        .context("the registry gave no token for the Azure login")?;
    Ok(RegistryAuth::Basic(
        TOKEN_USER.to_owned(),
        refresh_token.to_owned(),
    ))
}

pub(super) async fn azure_token(audience: &str, more_arguments: &[&str]) -> Result<AzureToken> {
    let answer = az(&[
        &["account", "get-access-token", "--resource", audience],
        more_arguments,
    ]
    .concat())
    .await?;
    serde_json::from_value(answer)
        .ok()
        .context("the Azure CLI gave no token")
}

async fn az(arguments: &[&str]) -> Result<Value> {
    let mut command = Command::new(if cfg!(windows) { "az.cmd" } else { "az" });
    // Standard input may be the editor's messages, and the current folder may hold settings for `az`.
    command
        .args(arguments)
        .args(["--output", "json"])
        .stdin(Stdio::null())
        .kill_on_drop(true);
    command.current_dir(Disk.home().unwrap_or_else(std::env::temp_dir));
    let output = timeout(PROGRAM_PATIENCE, command.output())
        .await
        .context("the Azure CLI did not answer")?;
    let output = output
        .ok()
        .context("the Azure CLI (`az`) is not installed")?;
    ensure!(output.status.success(), "the Azure CLI has no login for it");
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_default())
}
