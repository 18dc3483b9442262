//! Plain downloads, and the errors and retries that all requests share.
//!
//! A request is tried again after throttling, a server's error or a broken transfer. A body is read
//! only up to a limit that the caller gives. Failures that a caller acts on become an `HttpError`,
//! whose text is ours alone, since a URL or a server's answer may hold a token.

use std::time::Duration;
use std::{fmt, iter};

use anyhow::{Context, Error, Result, anyhow, ensure};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url, redirect};

use super::Policy;
use super::policy::is_loopback;

pub(super) const USER_AGENT: &str = concat!("tricep/", env!("CARGO_PKG_VERSION"));
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const TOKEN_BYTES: u64 = 1 << 20;
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause is not asked again.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// The errors that a caller acts on. Their messages never repeat the server's words, or a URL, which may hold a token.
#[derive(Clone, Debug)]
pub(super) enum HttpError {
    Status {
        status: StatusCode,
        retry_after: Option<Duration>,
    },
    /// With the cause.
    Unreachable(String),
    Silent,
    Interrupted(String),
}

/// Runs network work to its end on this thread.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    // An error says that it is installed already.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    // A name lookup or a credential helper that timed out may still be running.
    runtime.shutdown_background();
    Ok(result)
}

/// Downloads a public file, following redirects. `progress` is told the bytes so far, and of how many.
pub(crate) fn download(
    policy: &Policy,
    url: &str,
    limit: u64,
    progress: &dyn Fn(u64, Option<u64>),
) -> Result<Vec<u8>> {
    policy.ensure_online()?;
    let url = secure_url(url)?;
    block_on(async {
        let client = client(policy, &url, redirect::Policy::default())?;
        retrying(async || body(client.get(url.clone()), limit, progress).await).await
    })?
}

pub(super) fn secure_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).context("the address is not a URL")?;
    let is_local = url.scheme() == "http" && url.host_str().is_some_and(is_loopback);
    ensure!(
        url.scheme() == "https" || is_local,
        "the address must start with https://"
    );
    Ok(url)
}

/// A client for requests that start at `origin`.
pub(super) fn client(policy: &Policy, origin: &Url, redirects: redirect::Policy) -> Result<Client> {
    let builder = Client::builder()
        .user_agent(USER_AGENT)
        .redirect(redirects)
        .https_only(origin.scheme() == "https");
    Ok(builder
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(policy.timeout)
        .build()?)
}

/// The body of a successful response.
pub(super) async fn body(
    request: RequestBuilder,
    limit: u64,
    progress: &dyn Fn(u64, Option<u64>),
) -> Result<Vec<u8>> {
    read(send(request).await?, limit, progress).await
}

/// The small JSON answer of a token service, tried again as `retrying` does. It is null if it is not JSON.
pub(super) async fn json(request: impl Fn() -> RequestBuilder) -> Result<serde_json::Value> {
    let answer = retrying(async || body(request(), TOKEN_BYTES, &|_, _| {}).await).await?;
    Ok(serde_json::from_slice(&answer).unwrap_or_default())
}

/// A successful response, whose body has not been read yet.
pub(super) async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(HttpError::from)?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(HttpError::of(&response).into())
    }
}

/// Stops as soon as the body is known to pass `limit`.
pub(super) async fn read(
    mut response: Response,
    limit: u64,
    progress: &dyn Fn(u64, Option<u64>),
) -> Result<Vec<u8>> {
    let total = response.content_length();
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(HttpError::from)? {
        bytes.extend_from_slice(&chunk);
        ensure_within(total.unwrap_or(bytes.len() as u64), limit)?;
        progress(bytes.len() as u64, total);
    }
    Ok(bytes)
}

pub(super) fn ensure_within(size: u64, limit: u64) -> Result<()> {
    if size > limit {
        Err(anyhow!(
            "it is larger than the limit of {} MiB",
            limit >> 20
        ))
    } else {
        Ok(())
    }
}

/// Tries again after throttling, a server's error or a broken transfer: when the server says, or after growing pauses.
pub(super) async fn retrying<T>(attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    for round in 0..ATTEMPTS - 1 {
        let result = attempt().await;
        let pause = match result.as_ref().err().and_then(Error::downcast_ref) {
            Some(problem @ HttpError::Status { retry_after, .. }) if problem.is_passing() => {
                *retry_after
            }
            Some(HttpError::Interrupted(_)) => None,
            _ => return result,
        };
        match pause.unwrap_or(FIRST_PAUSE * (1 << round)) {
            pause if pause > LONGEST_PAUSE => return result,
            pause => tokio::time::sleep(pause).await,
        }
    }
    attempt().await
}

/// The value of a `Retry-After` header: seconds, or a date.
fn pause_asked(value: &str, now: Timestamp) -> Option<Duration> {
    value.parse().ok().map(Duration::from_secs).or_else(|| {
        let until = DateTimeParser::new().parse_timestamp(value).ok()?;
        until.duration_since(now).try_into().ok()
    })
}

impl HttpError {
    /// The error that `response` is, if it is not the one hoped for.
    pub(super) fn of(response: &Response) -> HttpError {
        let value = response
            .headers()
            .get(RETRY_AFTER)
            .and_then(|value| value.to_str().ok());
        HttpError::Status {
            status: response.status(),
            retry_after: value.and_then(|it| pause_asked(it, Timestamp::now())),
        }
    }

    /// Whether it is a status that the same request may not get again.
    pub(super) fn is_passing(&self) -> bool {
        matches!(self, HttpError::Status { status, .. } if matches!(status.as_u16(), 408 | 429 | 500 | 502..=504))
    }

    pub(super) fn status_of(error: &Error) -> Option<u16> {
        match error.downcast_ref()? {
            HttpError::Status { status, .. } => Some(status.as_u16()),
            _ => None,
        }
    }
}

impl From<u16> for HttpError {
    fn from(code: u16) -> HttpError {
        HttpError::Status {
            status: StatusCode::from_u16(code).unwrap_or(StatusCode::BAD_REQUEST),
            retry_after: None,
        }
    }
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> HttpError {
        let error = error.without_url();
        let causes = iter::successors(Some(&error as &dyn std::error::Error), |error| {
            error.source()
        });
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        match error.status() {
            Some(status) => status.as_u16().into(),
            None if error.is_timeout() => HttpError::Silent,
            None if error.is_connect() || error.is_redirect() || error.is_builder() => {
                HttpError::Unreachable(cause)
            }
            None => HttpError::Interrupted(cause),
        }
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            HttpError::Status { status, .. } => write!(formatter, "the server answered {status}"),
            HttpError::Unreachable(cause) => {
                write!(formatter, "the server cannot be reached ({cause})")
            }
            HttpError::Silent => write!(formatter, "the server did not answer in time"),
            HttpError::Interrupted(cause) => write!(formatter, "the transfer broke off ({cause})"),
        }
    }
}

impl std::error::Error for HttpError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2024-03-01T12:00:00Z".parse().unwrap();
        let values = [
            "7",
            "Fri, 01 Mar 2024 12:00:30 GMT",
            "Fri, 01 Mar 2024 11:00:00 GMT",
            "-1",
            "soon",
        ];
        let seconds = values.map(|value| pause_asked(value, now).map(|pause| pause.as_secs()));
        assert_eq!(seconds, [Some(7), Some(30), None, None, None]);
    }
}
