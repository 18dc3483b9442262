//! Downloads template specs from Azure Resource Manager, with the Azure CLI's login.

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{Url, redirect};
use rustc_hash::FxHashMap;
use serde_json::Value;
use tokio::sync::Mutex;
use tricep_analysis::limits::FILE_BYTES;
use tricep_analysis::resolve::artifact::TemplateSpecReference;

use super::cache::Entry;
use super::http::{self, Fault};
use super::{Policy, credentials};

const KNOWN_CLOUDS: &[&str] = &[
    "management.azure.com",
    "management.chinacloudapi.cn",
    "management.usgovcloudapi.net",
];
const API_VERSION: &str = "2022-02-01";

/// Keeps the tokens of one run, since the Azure CLI takes a second to give one.
#[derive(Default)]
pub(super) struct TemplateSpecs {
    /// By endpoint and subscription.
    tokens: Mutex<FxHashMap<(String, String), Result<String, String>>>,
}

impl TemplateSpecs {
    /// `endpoint` comes from `bicepconfig.json`, which anyone may have written.
    pub(super) async fn pull(
        &self,
        policy: &Policy,
        endpoint: &str,
        spec: &TemplateSpecReference,
    ) -> Result<Entry> {
        let origin = trusted_origin(policy, endpoint)?;
        let token = self.token(&origin, &spec.subscription).await?;
        let url = Url::parse(&format!(
            "{origin}{}?api-version={API_VERSION}",
            spec.resource_id()
        ))?;
        let client = http::client(policy, &url, redirect::Policy::none())?;
        let get = async || {
            http::body(
                client.get(url.clone()).bearer_auth(&token),
                FILE_BYTES,
                &|_, _| {},
            )
            .await
        };
        let content =
            http::retrying(get)
                .await
                .map_err(|error| match Fault::status_of(&error) {
                    Some(401 | 403) => anyhow!("the Azure CLI's account may not read it"),
                    Some(404) => anyhow!("Azure has no such template spec or version"),
                    _ => error,
                })?;
        let resource: Value = serde_json::from_slice(&content).unwrap_or_default();
        ensure!(
            resource["properties"]["mainTemplate"].is_object(),
            "Azure's answer holds no template"
        );
        Ok(Entry {
            content,
            companions: Vec::new(),
        })
    }

    async fn token(&self, origin: &str, subscription: &str) -> Result<String> {
        let mut tokens = self.tokens.lock().await;
        let key = (origin.to_owned(), subscription.to_owned());
        if !tokens.contains_key(&key) {
            let token =
                credentials::azure_token(&format!("{origin}/"), &["--subscription", subscription])
                    .await;
            tokens.insert(
                key.clone(),
                token
                    .map(|it| it.access_token)
                    .map_err(|error| format!("{error}; sign in with `az login`")),
            );
        }
        tokens[&key].clone().map_err(|reason| anyhow!(reason))
    }
}

fn trusted_origin(policy: &Policy, endpoint: &str) -> Result<String> {
    let url = http::secure_url(endpoint)
        .context("the cloud profile in bicepconfig.json has no usable endpoint")?;
    let origin = url.origin().ascii_serialization();
    let host = origin.rsplit('/').next().unwrap_or_default();
    ensure!(
        KNOWN_CLOUDS.contains(&host) || policy.is_added_by_user(host),
        "`{host}` is not one of Azure's clouds; to send it your login, add it to TRICEP_TRUSTED_REGISTRIES"
    );
    Ok(origin)
}
