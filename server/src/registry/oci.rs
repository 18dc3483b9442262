//! Modules and extensions as OCI artifacts: pulling, pushing, and finding the login that a registry accepts.
//!
//! A `Registry` stands for one host during one run. It tries each kind of `Login` in turn, and
//! looks none up before it is needed. It keeps the sessions, and the reasons why there are none, so
//! that further artifacts on that host do not wait for the same outcome.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use oci_client::annotations::{
    ORG_OPENCONTAINERS_IMAGE_DESCRIPTION, ORG_OPENCONTAINERS_IMAGE_DOCUMENTATION,
    ORG_OPENCONTAINERS_IMAGE_TITLE,
};
use oci_client::client::{Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use serde_json::json;
use tokio::time::timeout;
use tricep_analysis::config::SignIn;
use tricep_analysis::limits::FILE_BYTES;
use tricep_analysis::resolve::artifact::RegistryReference;

use super::cache::Entry;
use super::http::{self, HttpError};
use super::policy::is_loopback;
use super::session::Session;
use super::{Policy, azure, credentials, source};

const MODULE_ARTIFACT: &str = "application/vnd.ms.bicep.module.artifact";
const MODULE_CONFIG: &str = "application/vnd.ms.bicep.module.config.v1+json";
const TEMPLATE_LAYER: &str = "application/vnd.ms.bicep.module.layer.v1+json";
const SOURCE_LAYER: &str = "application/vnd.ms.bicep.module.source.v1.tar+gzip";
const TYPES_LAYER: &str = "application/vnd.ms.bicep.provider.layer.v1.tar+gzip";
/// One artifact may take this many times the user's patience, so that a trickle of bytes ends too.
const TRANSFER_TIMEOUT: u32 = 10;

/// What `publish` pushes.
pub(crate) struct Module {
    pub template: Vec<u8>,
    /// From `source::pack`.
    pub source: Option<Vec<u8>>,
    pub description: Option<String>,
    pub documentation: Option<String>,
}

/// The host is one that the user typed or chose, so it need not be a trusted one.
pub(crate) fn publish(
    policy: &Policy,
    sign_in: Option<&SignIn>,
    target: &RegistryReference,
    module: &Module,
    may_replace: bool,
) -> Result<()> {
    policy.ensure_online()?;
    let registry = Registry::new(policy, sign_in, &target.registry);
    http::block_on(
        registry.authorised(async |session| push(session, target, module, may_replace).await),
    )?
}

/// One host, and what has been learnt about it in this run.
pub(super) struct Registry<'a> {
    policy: &'a Policy,
    sign_in: Option<&'a SignIn>,
    host: &'a str,
    /// For each of `LOGINS`, the session or why there is none.
    sessions: [tokio::sync::OnceCell<Result<Session, String>>; 3],
    /// Once it is set, other artifacts do not wait for the same outcome.
    outage: OnceCell<HttpError>,
}

impl<'a> Registry<'a> {
    pub(super) fn new(policy: &'a Policy, sign_in: Option<&'a SignIn>, host: &'a str) -> Self {
        Registry {
            policy,
            sign_in,
            host,
            sessions: Default::default(),
            outage: OnceCell::new(),
        }
    }

    pub(super) async fn pull(
        &self,
        artifact: &RegistryReference,
        is_extension: bool,
    ) -> Result<Entry> {
        self.authorised(async |session| pull(session, artifact, is_extension).await)
            .await
            .map_err(|error| {
                if HttpError::status_of(&error) == Some(404) {
                    anyhow!("the registry has no such path or version")
                } else {
                    error
                }
            })
    }

    pub(super) async fn tags(&self, module: &RegistryReference) -> Result<Vec<String>> {
        self.authorised(async |session| session.open(module, "pull").await?.tags().await)
            .await
    }

    /// Runs `work` with each login in turn until one is accepted. None is looked up before it is needed.
    async fn authorised<T>(&self, work: impl AsyncFn(&Session) -> Result<T>) -> Result<T> {
        let mut reasons = Vec::new();
        for (login, session) in LOGINS.into_iter().zip(&self.sessions) {
            let open = async || {
                self.session(login)
                    .await
                    .map_err(|error| format!("{error:#}"))
            };
            match session.get_or_init(open).await {
                Err(reason) if login == Login::Anonymous => bail!("{reason}"),
                Err(reason) => reasons.push(&**reason),
                Ok(session) => {
                    match http::retrying(async || self.attempt(work(session)).await).await {
                        Err(error) if matches!(HttpError::status_of(&error), Some(401 | 403)) => {
                            reasons.extend(login.refusal())
                        }
                        result => return result,
                    }
                }
            }
        }
        bail!(
            "the registry refused access ({}); sign in with `az login` or `docker login {}`",
            reasons.join(", "),
            self.host
        )
    }

    async fn attempt<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        if let Some(outage) = self.outage.get() {
            return Err(outage.clone().into());
        }
        let result = timeout(self.policy.timeout * TRANSFER_TIMEOUT, work).await;
        let result = result.unwrap_or_else(|_| Err(HttpError::Silent.into()));
        if let Some(outage @ (HttpError::Unreachable(_) | HttpError::Silent)) =
            result.as_ref().err().and_then(Error::downcast_ref)
        {
            _ = self.outage.set(outage.clone());
        }
        result
    }

    async fn session(&self, login: Login) -> Result<Session> {
        let scheme = if is_loopback(self.host) {
            "http"
        } else {
            "https"
        };
        let origin = http::secure_url(&format!("{scheme}://{}", self.host))?;
        let auth = match login {
            Login::Anonymous => RegistryAuth::Anonymous,
            Login::Docker => credentials::docker(self.host).await?,
            Login::Azure => {
                azure::registry_login(self.policy, self.sign_in, &origin, self.host).await?
            }
        };
        Session::new(self.policy, origin, auth)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Login {
    Anonymous,
    Docker,
    Azure,
}

const LOGINS: [Login; 3] = [Login::Anonymous, Login::Docker, Login::Azure];

impl Login {
    fn refusal(self) -> Option<&'static str> {
        match self {
            Login::Anonymous => None,
            Login::Docker => Some("Docker's login was not accepted"),
            Login::Azure => Some("the Azure account lacks the right"),
        }
    }
}

async fn pull(
    session: &Session,
    artifact: &RegistryReference,
    is_extension: bool,
) -> Result<Entry> {
    let repository = session.open(artifact, "pull").await?;
    let (manifest_bytes, digest) = repository.manifest().await?;
    let is_image = |it: &OciImageManifest| {
        it.media_type
            .as_deref()
            .is_none_or(|own| own == OCI_IMAGE_MEDIA_TYPE)
    };
    let manifest = serde_json::from_slice(&manifest_bytes)
        .ok()
        .filter(is_image);
    let manifest = manifest.context("the registry did not send an OCI manifest")?;
    let layer = |media_type| {
        manifest
            .layers
            .iter()
            .find(|layer| layer.media_type == media_type)
    };
    let content = match (is_extension, layer(TEMPLATE_LAYER), layer(TYPES_LAYER)) {
        (false, Some(content), _) | (true, _, Some(content)) => repository.blob(content).await?,
        (false, _, Some(_)) => bail!("it is an extension, not a module"),
        (true, Some(_), _) => bail!("it is a module, not an extension"),
        _ => bail!("it is neither a Bicep module nor an extension"),
    };
    let metadata = json!({ "manifestDigest": digest }).to_string().into_bytes();
    let mut companions = vec![("manifest", manifest_bytes)];
    if let Some(source) = layer(SOURCE_LAYER).filter(|layer| layer.size <= FILE_BYTES as i64) {
        companions.push((source::ARCHIVE_NAME, repository.blob(source).await?));
    }
    // An extension may also hold programs for `local-deploy`. We skip them, so the official tools must fetch it again.
    let has_skipped_layer = is_extension
        && manifest
            .layers
            .iter()
            .any(|layer| layer.media_type != TYPES_LAYER);
    Ok(Entry {
        content,
        companions,
        metadata: (!has_skipped_layer).then_some(metadata),
    })
}

async fn push(
    session: &Session,
    target: &RegistryReference,
    module: &Module,
    may_replace: bool,
) -> Result<()> {
    let repository = session.open(target, "pull,push").await?;
    ensure!(
        may_replace || !repository.has_version().await?,
        "that version exists already; choose another, or replace it with --force"
    );
    let layer = |bytes: &Vec<u8>, media_type: &str, title: &str| {
        let annotations = [(ORG_OPENCONTAINERS_IMAGE_TITLE.to_owned(), title.to_owned())];
        ImageLayer::new(
            bytes.clone(),
            media_type.to_owned(),
            Some(annotations.into()),
        )
    };
    let mut layers = vec![layer(&module.template, TEMPLATE_LAYER, "main.json")];
    layers.extend(
        module
            .source
            .as_ref()
            .map(|source| layer(source, SOURCE_LAYER, source::ARCHIVE_NAME)),
    );
    let notes = [
        (ORG_OPENCONTAINERS_IMAGE_DESCRIPTION, &module.description),
        (
            ORG_OPENCONTAINERS_IMAGE_DOCUMENTATION,
            &module.documentation,
        ),
    ];
    let annotations: BTreeMap<_, _> = notes
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value.clone()?)))
        .collect();
    let config = Config::new(&b"{}"[..], MODULE_CONFIG.to_owned(), None);
    let manifest = OciImageManifest {
        media_type: Some(OCI_IMAGE_MEDIA_TYPE.to_owned()),
        artifact_type: Some(MODULE_ARTIFACT.to_owned()),
        ..OciImageManifest::build(&layers, &config, Some(annotations))
    };
    repository.push(&layers, config, manifest).await
}
