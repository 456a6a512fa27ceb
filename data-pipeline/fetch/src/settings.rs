//! Where the services are, and how they are approached.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

const MAIA2200: &str =
    "https://raw.githubusercontent.com/CallOn84/LeelaNets/2157ad6f0697e83e33eddff2bd0d5f13f6d325e5/Nets/Maia%202200";

#[derive(Clone)]
pub struct Settings {
    pub lichess: String,
    pub lichess_database: String,
    pub chesscom: String,
    pub maia1: String,
    pub maia2200: String,
    pub maia2: String,
    pub hugging_face: String,
    /// An address at which a service can reach the user.
    pub contact: Option<String>,
    pub lichess_token: Option<String>,
    pub hugging_face_token: Option<String>,
    /// A PEM file of the authorities to trust, in place of Mozilla's.
    pub certificates: Option<PathBuf>,
    pub patience: Patience,
}

#[derive(Clone, Copy)]
pub struct Patience {
    /// How long a server may send nothing. There is no limit on the total, as a download may take hours.
    pub silence: Duration,
    /// After a failure; it doubles with each further one.
    pub first_pause: Duration,
    /// After "too many requests". Lichess asks for a minute.
    pub rate_limit_pause: Duration,
}

impl Settings {
    pub fn from_environment() -> Self {
        let variable =
            |name| env::var(name).ok().map(|value| value.trim().to_string()).filter(|value| !value.is_empty());
        let url = |name, default: &str| variable(name).as_deref().unwrap_or(default).trim_end_matches('/').into();
        Self {
            lichess: url("PLAYLIKE_LICHESS_URL", "https://lichess.org"),
            lichess_database: url("PLAYLIKE_LICHESS_DATABASE_URL", "https://database.lichess.org"),
            chesscom: url("PLAYLIKE_CHESSCOM_URL", "https://api.chess.com"),
            maia1: url("PLAYLIKE_MAIA1_URL", "https://github.com/CSSLab/maia-chess/releases/download/v1.0"),
            maia2200: url("PLAYLIKE_MAIA2200_URL", MAIA2200),
            maia2: url("PLAYLIKE_MAIA2_URL", "https://drive.usercontent.google.com"),
            hugging_face: url("HF_ENDPOINT", "https://huggingface.co"),
            contact: variable("PLAYLIKE_CONTACT"),
            lichess_token: variable("LICHESS_TOKEN"),
            hugging_face_token: variable("HF_TOKEN"),
            certificates: variable("SSL_CERT_FILE").map(PathBuf::from),
            patience: Patience {
                silence: Duration::from_secs(60),
                first_pause: Duration::from_secs(2),
                rate_limit_pause: Duration::from_secs(60),
            },
        }
    }
}
