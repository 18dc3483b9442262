//! The user's Docker login. No error repeats what its credential helper prints.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use oci_client::secrets::RegistryAuth;
use tokio::time::timeout;

/// The user name that tells Azure Container Registry that the password is a refresh token.
const TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";
/// How long another program may take to give a login.
pub(super) const PROGRAM_TIMEOUT: Duration = Duration::from_secs(60);

/// What `docker login` stored for `host`.
pub(super) async fn docker(host: &str) -> Result<RegistryAuth> {
    let server = host.to_owned();
    let lookup = tokio::task::spawn_blocking(move || docker_credential::get_credential(&server));
    match timeout(PROGRAM_TIMEOUT, lookup)
        .await
        .context("Docker's credential helper did not answer")??
    {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(RegistryAuth::Basic(user, password))
        }
        Ok(DockerCredential::IdentityToken(token)) => Ok(refresh_token_login(token)),
        Err(CredentialRetrievalError::HelperCommunicationError) => {
            Err(anyhow!("Docker's credential helper cannot run"))
        }
        Err(_) => Err(anyhow!("Docker has no login for it")),
    }
}

pub(super) fn refresh_token_login(token: String) -> RegistryAuth {
    RegistryAuth::Basic(TOKEN_USER.to_owned(), token)
}
