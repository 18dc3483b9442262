//! A registry under one login. `oci_client` pulls layers and pushes, behind two requests of our own.
//!
//! We fetch the token, because the library would send a password to a token service without TLS, or to one that a
//! redirect names. And we fetch the manifest, because it hides `Retry-After` and reads one of any size.

use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, ensure};
use futures::StreamExt;
use oci_client::Reference;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use reqwest::header::{ACCEPT, HeaderValue, LINK, WWW_AUTHENTICATE};
use reqwest::{Client, Method, RequestBuilder, Response, Url, redirect};
use serde_json::Value;
use tricep_analysis::limits::FILE_BYTES;
use tricep_analysis::resolve::artifact::{RegistryReference, Version};

use super::Policy;
use super::http::{self, HttpError};

/// The size that the distribution specification asks clients to accept.
const MANIFEST_BYTES: u64 = 4 << 20;
const TAG_PAGES: usize = 50;
const WRONG_DIGEST: &str = "what the registry sent does not match its digest";

pub(super) struct Session {
    client: Client,
    origin: Url,
    login: RegistryAuth,
    timeout: Duration,
}

/// One artifact's path in the registry, with what opens it.
pub(super) struct Repository<'a> {
    session: &'a Session,
    artifact: &'a RegistryReference,
    /// Its own, since a client keeps the first token that it is given for a host.
    library: oci_client::Client,
    access: RegistryAuth,
}

impl Session {
    pub(super) fn new(policy: &Policy, origin: Url, login: RegistryAuth) -> Result<Session> {
        let client = http::client(policy, &origin, redirect::Policy::default())?;
        Ok(Session {
            client,
            origin,
            login,
            timeout: policy.timeout,
        })
    }

    /// `actions` is `pull` or `pull,push`.
    pub(super) async fn open<'a>(
        &'a self,
        artifact: &'a RegistryReference,
        actions: &str,
    ) -> Result<Repository<'a>> {
        let response = self
            .client
            .get(self.origin.join("/v2/")?)
            .send()
            .await
            .map_err(HttpError::from)?;
        ensure!(
            !HttpError::of(&response).is_passing(),
            HttpError::of(&response)
        );
        let name = &artifact.repository;
        // A host that the registry redirects to has no say in where the login goes.
        let is_own = response.url().origin() == self.origin.origin();
        let access = match token_service(&response) {
            _ if !is_own => RegistryAuth::Anonymous,
            Some((realm, service)) => {
                self.token(&realm, service, &format!("repository:{name}:{actions}"))
                    .await?
            }
            None => self.login.clone(),
        };
        let library = oci_client::Client::try_from(ClientConfig {
            protocol: if self.origin.scheme() == "http" {
                ClientProtocol::Http
            } else {
                ClientProtocol::Https
            },
            use_monolithic_push: true,
            connect_timeout: Some(http::CONNECT_TIMEOUT),
            read_timeout: Some(self.timeout),
            user_agent: http::USER_AGENT,
            ..ClientConfig::default()
        })?;
        Ok(Repository {
            session: self,
            artifact,
            library,
            access,
        })
    }

    async fn token(
        &self,
        realm: &str,
        service: Option<String>,
        scope: &str,
    ) -> Result<RegistryAuth> {
        let mut url =
            http::secure_url(realm).context("the registry's token service is not safe to use")?;
        url.query_pairs_mut()
            .append_pair("scope", scope)
            .extend_pairs(service.map(|it| ("service", it)));
        let answer = http::body(
            signed(self.client.get(url), &self.login),
            http::TOKEN_BYTES,
            &|_, _| {},
        )
        .await;
        // No specification says which status a token service refuses with.
        let answer = answer.map_err(|error| match error.downcast_ref() {
            Some(problem @ HttpError::Status { .. }) if !problem.is_passing() => {
                HttpError::from(401).into()
            }
            Some(_) => error,
            None => error.context("the registry's token is not usable"),
        })?;
        let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        let token = ["token", "access_token"]
            .iter()
            .find_map(|key| answer[key].as_str().filter(|it| !it.is_empty()));
        let token = token
            .filter(|it| HeaderValue::from_str(it).is_ok())
            .context("the registry gave no usable token")?;
        Ok(RegistryAuth::Bearer(token.to_owned()))
    }
}

impl Repository<'_> {
    pub(super) async fn has_version(&self) -> Result<bool> {
        match self.ask_for_manifest(Method::HEAD).await {
            Err(error) if HttpError::status_of(&error) == Some(404) => Ok(false),
            result => result.map(|_| true),
        }
    }

    /// The next page is asked for by its last tag, so that no address from an answer is followed with the login.
    pub(super) async fn tags(&self) -> Result<Vec<String>> {
        let path = format!("/v2/{}/tags/list", self.artifact.repository);
        let mut tags: Vec<String> = Vec::new();
        for _ in 0..TAG_PAGES {
            let mut url = self.session.origin.join(&path)?;
            if let Some(last) = tags.last() {
                url.query_pairs_mut().append_pair("last", last);
            }
            let response = http::send(signed(self.session.client.get(url), &self.access)).await?;
            let has_more = response.headers().contains_key(LINK);
            let bytes = http::read(response, MANIFEST_BYTES, &|_, _| {}).await?;
            let page: Value =
                serde_json::from_slice(&bytes).context("its list of tags is not JSON")?;
            let page = page["tags"].as_array().map_or(&[][..], Vec::as_slice);
            tags.extend(page.iter().filter_map(Value::as_str).map(str::to_owned));
            if !has_more || page.is_empty() {
                return Ok(tags);
            }
        }
        Err(anyhow!("its list of tags has more than {TAG_PAGES} pages"))
    }

    /// With its digest, which agrees with the one that is pinned or announced.
    pub(super) async fn manifest(&self) -> Result<(Vec<u8>, String)> {
        let response = self.ask_for_manifest(Method::GET).await?;
        let announced = response
            .headers()
            .get("Docker-Content-Digest")
            .and_then(|it| it.to_str().ok());
        // The specification lets a client ignore the header, as we do if it names another algorithm.
        let announced = announced
            .filter(|it| it.starts_with("sha256:"))
            .map(str::to_owned);
        let bytes = http::read(response, MANIFEST_BYTES, &|_, _| {})
            .await
            .context("its manifest is not usable")?;
        let digest = ImageLayer::oci_v1(bytes.clone(), None).sha256_digest();
        let is_another_pinned =
            matches!(&self.artifact.version, Version::Digest(pinned) if *pinned != digest);
        ensure!(
            !is_another_pinned && announced.is_none_or(|it| it == digest),
            WRONG_DIGEST
        );
        Ok((bytes, digest))
    }

    pub(super) async fn blob(&self, layer: &OciDescriptor) -> Result<Vec<u8>> {
        let size = layer.size.unsigned_abs();
        http::ensure_within(size, FILE_BYTES)?;
        // It becomes a part of the address.
        ensure!(
            layer
                .digest
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == ':'),
            "a layer's digest is malformed"
        );
        // Told of an anonymous user, the library would look for a token by itself.
        if self.access != RegistryAuth::Anonymous {
            self.library
                .store_auth_if_needed(self.reference().resolve_registry(), &self.access)
                .await;
        }
        // Given the whole descriptor, the library would also follow the `urls` that the module's author chose.
        let mut stream = self
            .library
            .pull_blob_stream(&self.reference(), &*layer.digest)
            .await
            .map_err(explain)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = stream.next().await {
            bytes.extend_from_slice(&chunk.map_err(
                |error| match error.downcast::<reqwest::Error>() {
                    Ok(error) => HttpError::from(error).into(),
                    Err(_) => anyhow!(WRONG_DIGEST),
                },
            )?);
            ensure!(
                bytes.len() as u64 <= size,
                "the registry sent more than its manifest announced"
            );
        }
        Ok(bytes)
    }

    pub(super) async fn push(
        &self,
        layers: &[ImageLayer],
        config: Config,
        manifest: OciImageManifest,
    ) -> Result<()> {
        let pushed = self
            .library
            .push(
                &self.reference(),
                layers,
                config,
                &self.access,
                Some(manifest),
            )
            .await;
        pushed.map(drop).map_err(explain)
    }

    async fn ask_for_manifest(&self, method: Method) -> Result<Response> {
        let (Version::Tag(version) | Version::Digest(version)) = &self.artifact.version;
        let url = self.session.origin.join(&format!(
            "/v2/{}/manifests/{version}",
            self.artifact.repository
        ))?;
        let request = signed(self.session.client.request(method, url), &self.access);
        http::send(request.header(ACCEPT, OCI_IMAGE_MEDIA_TYPE)).await
    }

    fn reference(&self) -> Reference {
        let RegistryReference {
            registry,
            repository,
            version,
        } = self.artifact.clone();
        match version {
            Version::Tag(tag) => Reference::with_tag(registry, repository, tag),
            Version::Digest(digest) => Reference::with_digest(registry, repository, digest),
        }
    }
}

fn explain(error: OciDistributionError) -> Error {
    use OciErrorCode as Code;
    let problem: HttpError = match error {
        OciDistributionError::RequestError(error) => error.into(),
        OciDistributionError::UnauthorizedError { .. }
        | OciDistributionError::AuthenticationFailure(_) => 401.into(),
        OciDistributionError::ServerError { code, .. } => code.into(),
        // The library keeps an error's code but not its status, which the specification derives from the code.
        OciDistributionError::RegistryError { envelope, .. } => {
            match envelope.errors.first().map(|it| &it.code) {
                Some(
                    Code::ManifestUnknown | Code::NameUnknown | Code::BlobUnknown | Code::NotFound,
                ) => 404.into(),
                Some(Code::Unauthorized | Code::Denied) => 403.into(),
                Some(Code::Toomanyrequests) => 429.into(),
                _ => 400.into(),
            }
        }
        OciDistributionError::DigestError(_) => return anyhow!(WRONG_DIGEST),
        _ => {
            return anyhow!(
                "the registry's answer does not follow the OCI distribution specification"
            );
        }
    };
    problem.into()
}

/// The `realm` and `service` of a `Bearer` challenge.
fn token_service(response: &Response) -> Option<(String, Option<String>)> {
    let headers = response.headers().get_all(WWW_AUTHENTICATE).into_iter();
    let mut challenges = headers
        .filter_map(|it| http_auth::parse_challenges(it.to_str().ok()?).ok())
        .flatten();
    let bearer = challenges.find(|it| it.scheme.eq_ignore_ascii_case("Bearer"))?;
    let param = |name| {
        Some(
            bearer
                .params
                .iter()
                .find(|it| it.0.eq_ignore_ascii_case(name))?
                .1
                .to_unescaped(),
        )
    };
    Some((param("realm")?, param("service")))
}

/// `reqwest` drops the header at a redirect to another origin.
fn signed(request: RequestBuilder, auth: &RegistryAuth) -> RequestBuilder {
    match auth {
        RegistryAuth::Anonymous => request,
        RegistryAuth::Basic(user, password) => request.basic_auth(user, Some(password)),
        RegistryAuth::Bearer(token) => request.bearer_auth(token),
    }
}
