use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "cannot fetch {url} ({why}); run the same command again to go on, \
         or fetch it on another machine and install it with `playlike fetch ... --from DIR`"
    )]
    Unreachable { url: String, why: String },
    #[error(
        "cannot ask for {url} ({why}); check the PLAYLIKE_*_URL, PLAYLIKE_CONTACT, LICHESS_TOKEN, HF_ENDPOINT and HF_TOKEN variables"
    )]
    BadRequest { url: String, why: String },
    #[error("{url} answered with status {status}; {}", remedy(*status))]
    Refused { url: String, status: u16 },
    #[error(
        "{url} answered with {found}, and not with {expected}; a proxy, a login page or a quota may be in the way, \
         so try again later, or download it in a browser"
    )]
    Unexpected { url: String, found: String, expected: &'static str },
    #[error("{service} has no player called {name:?}; check the name")]
    NoSuchPlayer { service: String, name: String },
    #[error(
        "Lichess answered with a web page, status 404: either it has no player called {0:?}, or it turned this \
         program away; check the name, and set PLAYLIKE_CONTACT to your e-mail address"
    )]
    NoSuchPlayerOrRefused(String),
    #[error(
        "{name:?} has no standard games on {service} of the kind asked for; check the name, the speeds and the dates"
    )]
    NoGames { service: String, name: String },
    #[error("{list} does not have {name}; {remedy}")]
    NotListed { list: String, name: String, remedy: String },
    #[error(
        "{origin} has the SHA-256 {found}, and should have {expected}; it is damaged or another file, so get it again"
    )]
    Checksum { origin: String, found: String, expected: String },
    #[error("there is no {0}; `--from` names a folder that holds a file of that name")]
    NotInFolder(PathBuf),
    #[error("{path} would be replaced, and {why}; move it away, or give another `--out`")]
    InTheWay { path: PathBuf, why: String },
    #[error("{0:?} is neither a folder nor a name on Hugging Face; give a model's folder, or OWNER/MODEL")]
    NoHubName(String),
    #[error(
        "cannot fetch {url} ({why}); run the same command again to go on, set HF_ENDPOINT to a mirror and \
         SSL_CERT_FILE to its authority, or give a folder that holds the model"
    )]
    HubUnreachable { url: String, why: String },
    #[error(
        "{0} is no folder here, and on the hub it is gated, private or missing; check the name, accept the model's terms on \
         its page, and set HF_TOKEN"
    )]
    HubRefused(String),
    #[error("SSL_CERT_FILE: {0}; name a PEM file of certificates, or unset it")]
    Certificates(String),
    #[error("another playlike is fetching {0}; wait for it to end")]
    Busy(PathBuf),
}

impl FetchError {
    pub(crate) fn in_the_way(path: &Path, why: impl ToString) -> Self {
        Self::InTheWay { path: path.into(), why: why.to_string() }
    }
}

fn remedy(status: u16) -> &'static str {
    match status {
        401 => "check LICHESS_TOKEN, or unset it",
        403 => "set PLAYLIKE_CONTACT to your e-mail address, which the services ask of programs",
        404 | 410 => "the file has moved, so get it in a browser and install it with `--from DIR`",
        _ => "try again later",
    }
}
