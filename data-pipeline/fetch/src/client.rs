//! Requests, and what to do when they fail.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};

use crate::{FetchError, Patience, Settings};

/// In a row, with nothing gained in between.
const MAX_ATTEMPTS: u32 = 5;
/// For a server that has never answered, as on a machine without a network.
const MAX_ATTEMPTS_AT_FIRST: u32 = 2;
/// If a server asks for more, the user should decide.
const MAX_PAUSE: Duration = Duration::from_secs(900);
/// For a reply that is held in memory. A month of the busiest chess.com player has some 30 MiB.
const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

pub type Reply = Response<Body>;

/// Why one attempt failed.
pub enum Failure {
    /// Another may work.
    Passing(String),
    RateLimited {
        retry_after: Duration,
    },
    Final(FetchError),
}

impl Failure {
    /// For an error in receiving.
    pub fn broken(cause: impl Display) -> Self {
        Self::Passing(cause.to_string())
    }
}

impl<E: Into<FetchError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Final(error.into())
    }
}

pub struct Client {
    agent: Agent,
    /// Why the authorities that were asked for could not be read.
    distrust: Option<String>,
    patience: Patience,
    has_answered: Cell<bool>,
    has_gained: Cell<bool>,
}

impl Client {
    pub fn new(settings: &Settings) -> Self {
        let purpose =
            settings.contact.as_ref().map_or("learns a chess player's style".into(), |to| format!("contact: {to}"));
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds in seconds and not minutes")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let roots = settings.certificates.as_deref().map_or(Ok(RootCerts::WebPki), authorities);
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography);
        let silence = Some(settings.patience.silence);
        let config = Agent::config_builder()
            .user_agent(format!("playlike/{} ({purpose})", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.root_certs(roots.clone().unwrap_or(RootCerts::new_with_certs(&[]))).build())
            // The hub sends a gated model's small files on to another of its own paths.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .http_status_as_error(false)
            .timeout_connect(silence)
            .timeout_per_read(silence)
            .timeout_per_write(silence);
        Self {
            agent: config.build().new_agent(),
            distrust: roots.err(),
            patience: settings.patience,
            has_answered: false.into(),
            has_gained: false.into(),
        }
    }

    /// Follows redirects. A server's own errors are failures; any other status is the caller's to judge.
    pub fn get(&self, url: &str, headers: &[(&str, String)]) -> Result<Reply, Failure> {
        if let Some(problem) = self.distrust.clone().filter(|_| url.starts_with("https:")) {
            return Err(FetchError::Certificates(problem).into());
        }
        let request = headers.iter().fold(self.agent.get(url), |request, (name, value)| request.header(*name, value));
        let reply = request.call().map_err(|error| match error {
            ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
                FetchError::BadRequest { url: url.into(), why: error.to_string() }.into()
            }
            error => Failure::broken(error),
        })?;
        self.has_answered.set(true);
        match reply.status().as_u16() {
            429 => {
                let seconds = header(&reply, "Retry-After").and_then(|seconds| seconds.parse().ok());
                Err(Failure::RateLimited { retry_after: Duration::from_secs(seconds.unwrap_or(0)) })
            }
            status @ (408 | 500..) => Err(Failure::Passing(format!("status {status}"))),
            _ => Ok(reply),
        }
    }

    /// Tells [`Self::persist`] that the attempt has got further than any before it.
    pub fn note_gain(&self) {
        self.has_gained.set(true);
    }

    /// Repeats `attempt` at `url`, with pauses, for as long as there is hope.
    pub fn persist<T>(&self, url: &str, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T, FetchError> {
        let mut failures = 0;
        loop {
            let outcome = attempt();
            failures = if self.has_gained.take() { 1 } else { failures + 1 };
            let (why, pause) = match outcome {
                Ok(done) => return Ok(done),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Passing(why)) => (why, self.patience.first_pause * (1 << (failures - 1))),
                Err(Failure::RateLimited { retry_after }) => {
                    let pause = retry_after.max(self.patience.rate_limit_pause * failures);
                    (format!("too many requests; the server wants a pause of {} s", pause.as_secs()), pause)
                }
            };
            let most = if self.has_answered.get() { MAX_ATTEMPTS } else { MAX_ATTEMPTS_AT_FIRST };
            if failures >= most || pause > MAX_PAUSE {
                return Err(FetchError::Unreachable { url: url.into(), why });
            }
            tracing::warn!("{url}: {why}; trying again in {} s", pause.as_secs());
            thread::sleep(pause);
        }
    }
}

fn authorities(path: &Path) -> Result<RootCerts, String> {
    let pem = fs_err::read(path).map_err(|error| error.to_string())?;
    let certificate = |item| if let PemItem::Certificate(found) = item { Some(found) } else { None };
    match &Vec::from_iter(parse_pem(&pem).map_while(Result::ok).filter_map(certificate))[..] {
        [] => Err(format!("{} holds no certificate", path.display())),
        found => Ok(RootCerts::new_with_certs(found)),
    }
}

pub fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

pub fn is_web_page(reply: &Reply) -> bool {
    reply.body().mime_type().is_some_and(|kind| kind.eq_ignore_ascii_case("text/html"))
}

/// The body of a successful reply that is no web page.
pub fn body(reply: Reply, url: &str, expected: &'static str) -> Result<impl Read + use<>, FetchError> {
    match reply.status().as_u16() {
        200 | 206 if is_web_page(&reply) => {
            Err(FetchError::Unexpected { url: url.into(), found: "a web page".into(), expected })
        }
        200 | 206 => Ok(reply.into_body().into_reader()),
        status => Err(FetchError::Refused { url: url.into(), status }),
    }
}

/// As [`body`], in memory.
pub fn document(reply: Reply, url: &str, expected: &'static str) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = io::copy(&mut body(reply, url, expected)?.take(MAX_DOCUMENT_BYTES + 1), &mut bytes);
    if read.map_err(Failure::broken)? > MAX_DOCUMENT_BYTES {
        let found = format!("over {} MiB", MAX_DOCUMENT_BYTES >> 20);
        return Err(FetchError::Unexpected { url: url.into(), found, expected }.into());
    }
    Ok(bytes)
}
