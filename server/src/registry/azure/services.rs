//! The logins that are one request to a token service: an application named in the environment, and a managed identity.

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Client, Url, redirect};
use tricep_analysis::config::SignIn;
use tricep_analysis::db::System;

use super::Token;
use crate::disk::Disk;
use crate::registry::{Policy, http};

/// The metadata service of a virtual machine. `AZURE_POD_IDENTITY_AUTHORITY_HOST` names another.
const METADATA_SERVICE: &str = "http://169.254.169.254";
const FEDERATED_TOKEN_FILE: &str = "AZURE_FEDERATED_TOKEN_FILE";

/// An application with a client secret or a federated token, in the variables that all of Azure's SDKs read.
pub(super) async fn environment(
    policy: &Policy,
    sign_in: &SignIn,
    resource: String,
) -> Result<Token> {
    let (Some(tenant), Some(client_id)) =
        (variable("AZURE_TENANT_ID"), variable("AZURE_CLIENT_ID"))
    else {
        bail!("AZURE_TENANT_ID and AZURE_CLIENT_ID are not both set");
    };
    ensure!(
        tenant
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '-' || it == '.'),
        "AZURE_TENANT_ID is neither an id nor a domain"
    );
    let mut form = vec![
        ("grant_type", "client_credentials".to_owned()),
        ("client_id", client_id),
        ("scope", format!("{resource}/.default")),
    ];
    form.extend(application_proof()?);

    let authority = sign_in.authority.trim_end_matches('/');
    let url = http::secure_url(&format!("{authority}/{tenant}/oauth2/v2.0/token"))
        .context("the cloud profile has no usable authority")?;
    let client = http::client(policy, &url, redirect::Policy::none())?;
    let answer = http::json(|| client.post(url.clone()).form(&form))
        .await
        .context("the application in AZURE_CLIENT_ID could not sign in")?;
    Token::from_json(&answer["access_token"], Some(&tenant))
        .context("Microsoft Entra gave no token")
}

/// The fields of the form by which the application proves who it is.
fn application_proof() -> Result<Vec<(&'static str, String)>> {
    if let Some(secret) = variable("AZURE_CLIENT_SECRET") {
        return Ok(vec![("client_secret", secret)]);
    }
    let Some(path) = variable(FEDERATED_TOKEN_FILE) else {
        bail!(
            "neither AZURE_CLIENT_SECRET nor {FEDERATED_TOKEN_FILE} is set, and Tricep cannot sign in with a certificate"
        );
    };
    let assertion = Disk
        .read(path.as_ref())
        .with_context(|| format!("the file in {FEDERATED_TOKEN_FILE} cannot be read"))?;
    let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    Ok(vec![
        ("client_assertion_type", kind.to_owned()),
        (
            "client_assertion",
            String::from_utf8_lossy(&assertion).trim().to_owned(),
        ),
    ])
}

/// The identity of the virtual machine, container, app or Cloud Shell that Tricep runs in.
pub(super) async fn managed_identity(
    policy: &Policy,
    sign_in: &SignIn,
    resource: String,
) -> Result<Token> {
    // In Kubernetes a managed identity is a federated application, and the metadata service would give the node's.
    if variable(FEDERATED_TOKEN_FILE).is_some() {
        return environment(policy, sign_in, resource).await;
    }
    let service = IdentityService::of_this_host();
    let mut url = Url::parse(&service.address)
        .context("the address of the managed identity service is not a URL")?;
    let identity = &sign_in.managed_identity;
    url.query_pairs_mut()
        .append_pair("api-version", service.api_version)
        .append_pair("resource", &resource)
        .extend_pairs(identity.client_id.iter().map(|id| ("client_id", id)))
        .extend_pairs(
            identity
                .resource_id
                .iter()
                .map(|id| (service.resource_id_key, id)),
        );

    // The service is local and has no TLS, so the token must not pass through a proxy.
    let client = Client::builder()
        .no_proxy()
        .redirect(redirect::Policy::none())
        .connect_timeout(http::CONNECT_TIMEOUT)
        .read_timeout(policy.timeout)
        .build()?;
    let (header, value) = &service.header;
    let answer = http::json(|| client.get(url.clone()).header(*header, value))
        .await
        .context("this machine has no managed identity for it")?;
    Token::from_json(&answer["access_token"], None)
        .context("the managed identity service gave no token")
}

struct IdentityService {
    address: String,
    api_version: &'static str,
    header: (&'static str, String),
    /// The query parameter that names a user-assigned identity by its resource id.
    resource_id_key: &'static str,
}

impl IdentityService {
    fn of_this_host() -> IdentityService {
        // App Service, Functions and Container Apps.
        if let (Some(address), Some(secret)) =
            (variable("IDENTITY_ENDPOINT"), variable("IDENTITY_HEADER"))
        {
            return IdentityService {
                address,
                api_version: "2019-08-01",
                header: ("X-IDENTITY-HEADER", secret),
                resource_id_key: "mi_res_id",
            };
        }
        let host =
            variable("AZURE_POD_IDENTITY_AUTHORITY_HOST").unwrap_or(METADATA_SERVICE.to_owned());
        let on_machine = format!(
            "{}/metadata/identity/oauth2/token",
            host.trim_end_matches('/')
        );
        IdentityService {
            // Cloud Shell speaks the protocol of a virtual machine, at an address of its own.
            address: variable("MSI_ENDPOINT").unwrap_or(on_machine),
            api_version: "2018-02-01",
            header: ("Metadata", "true".to_owned()),
            resource_id_key: "msi_res_id",
        }
    }
}

fn variable(name: &str) -> Option<String> {
    Disk.variable(name).filter(|value| !value.is_empty())
}
