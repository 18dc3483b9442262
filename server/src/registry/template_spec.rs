//! Downloads template specs from Azure Resource Manager.

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{Url, redirect};
use rustc_hash::FxHashMap;
use serde_json::Value;
use tokio::sync::Mutex;
use tricep_analysis::config::SignIn;
use tricep_analysis::limits::FILE_BYTES;
use tricep_analysis::resolve::artifact::TemplateSpecReference;

use super::Policy;
use super::azure::{self, Audience};
use super::cache::Entry;
use super::http::{self, HttpError};

const API_VERSION: &str = "2022-02-01";

/// Keeps the tokens of one run, since the Azure CLI takes a second to give one.
#[derive(Default)]
pub(super) struct TemplateSpecs {
    /// By login and subscription.
    tokens: Mutex<FxHashMap<(SignIn, String), Result<String, String>>>,
}

impl TemplateSpecs {
    pub(super) async fn pull(
        &self,
        policy: &Policy,
        sign_in: &SignIn,
        spec: &TemplateSpecReference,
    ) -> Result<Entry> {
        let endpoint = http::secure_url(&sign_in.resource_manager)
            .context("the cloud profile in bicepconfig.json has no usable endpoint")?;
        let origin = endpoint.origin().ascii_serialization();
        let token = self
            .token(policy, sign_in, &origin, &spec.subscription)
            .await?;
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
                .map_err(|error| match HttpError::status_of(&error) {
                    Some(401 | 403) => anyhow!("the Azure account may not read it"),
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
            metadata: None,
        })
    }

    async fn token(
        &self,
        policy: &Policy,
        sign_in: &SignIn,
        origin: &str,
        subscription: &str,
    ) -> Result<String> {
        let mut tokens = self.tokens.lock().await;
        let key = (sign_in.clone(), subscription.to_owned());
        if !tokens.contains_key(&key) {
            let audience = Audience::ResourceManager {
                origin,
                subscription,
            };
            let token = match azure::token(policy, sign_in, audience).await {
                Ok(token) => Ok(token.secret),
                Err(error) => Err(format!(
                    "there is no Azure login ({error}); sign in with `az login`"
                )),
            };
            tokens.insert(key.clone(), token);
        }
        tokens[&key].clone().map_err(|reason| anyhow!(reason))
    }
}
