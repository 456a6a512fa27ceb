//! The networks that CSSLab has released: Maia-1 on GitHub, Maia-2 on Google Drive, and Maia-3 on Hugging Face.

use std::path::PathBuf;

use crate::{FetchError, Fetcher};

/// The lowest rating of each network's band, and its SHA-256.
const MAIA1: [(u16, &str); 9] = [
    (1100, "e1cf1cd0c96b8a4fa6a275f4b9fd54ed1ffebf9fe44641b9fceded310e9619c4"),
    (1200, "ead4ba953f233ae732999ebc1e2b675378148527ebcfad2f0acbc5e4c224d98e"),
    (1300, "36195f87bf4761834baa0bf87472b18509a7261a9d7d6f1a8443261369a733f2"),
    (1400, "d5353ea6766356dad2d28920c6692f37a5f30963767f1a3105d33b4d0af011e8"),
    (1500, "35ab6f20421d59e1df3b17c5a5016947af4c6761368ef84044a9a9c7619a9a00"),
    (1600, "d2c9e5948581acf4b9fc0b1e720c5dc0fe64ce80cfc4a239d3f8a42e1176c876"),
    (1700, "d277eacd792d340a30abb464dc65127254e65cac57abca17facc469889b96478"),
    (1800, "0031ad7c4256b1fd09fbebd28418d644d68b26cd2a45df4967ccf5c7ec9c4965"),
    (1900, "e2f565f42d7cd9f122557e6dc4eb84e5bbaedceda1d404dc485d3611c7c97a12"),
];

/// A community network of the same kind, for players rated 2200.
const MAIA2200: (&str, &str) = ("maia-2200.pb.gz", "284dc0280faef11f78b9ccd62b51cc6861afc4d8de646fe3d32039cc1432ba8b");

#[derive(Clone, Copy, Debug)]
pub enum Maia2 {
    Blitz,
    Rapid,
}

#[derive(Clone, Copy, Debug)]
pub struct Maia3 {
    /// As its repository's name ends.
    pub size: &'static str,
    revision: &'static str,
    sha256: &'static str,
}

impl Maia3 {
    pub const ALL: [Self; 4] = [
        Self {
            size: "5M",
            revision: "b6559de2398d7140b985f28fd2c19fb5e47ddabe",
            sha256: "ba14208b2992d85502f5fb501934abf6aaaeb355e9f3fdf90e326911f562524f",
        },
        Self {
            size: "23M",
            revision: "51a0145a8178046f7de23119160b136672deeb2b",
            sha256: "bce6cd1af5f0399ac7eed33fabb7a6a2ef6193662c2740f262bf93af7bfb3569",
        },
        Self {
            size: "79M",
            revision: "a107d6ceb7b298cb04ae1da4edffe2939858b894",
            sha256: "3fc6181d5db789b45a15305732148757ae74efa3e0028e81ba335b462dac45c2",
        },
        Self {
            size: "23M-ponder",
            revision: "34ec2be9d651102e4ad0e9eda3d838acd69f5f9a",
            sha256: "0ac9fb74256f9be7d74808404364b90130c4d193f999c45b01e9b5ef64281bd1",
        },
    ];
}

impl Fetcher<'_> {
    pub fn maia3(&self, Maia3 { size, revision, sha256 }: Maia3) -> Result<PathBuf, FetchError> {
        tracing::info!("Maia-3 is CSSLab's work, under the AGPL-3.0 licence. playlike includes none of its weights");
        let (name, site) = (format!("maia3-{}.pt", size.to_lowercase()), &self.settings.hugging_face);
        self.file(&name, &format!("{site}/UofTCSSLab/Maia3-{size}/resolve/{revision}/{name}"), sha256)
    }

    /// Gives the folder of the nine networks and Maia-2200. The nine work without it, so it may fail with a warning.
    pub fn maia1(&self) -> Result<PathBuf, FetchError> {
        for (rating, sha256) in MAIA1 {
            let name = format!("maia-{rating}.pb.gz");
            self.file(&name, &format!("{}/{name}", self.settings.maia1), sha256)?;
        }
        let (name, sha256) = MAIA2200;
        if let Err(error) = self.file(name, &format!("{}/{name}", self.settings.maia2200), sha256) {
            tracing::warn!("Maia-2200 is not installed, so `maia1-plus` stands for `maia1-plus-v1`: {error}");
        }
        Ok(self.folder.clone())
    }

    pub fn maia2(&self, model: Maia2) -> Result<PathBuf, FetchError> {
        let (name, id, sha256) = match model {
            Maia2::Blitz => (
                "blitz_model.pt",
                "1X-Z4J3PX3MQFJoa8gRt3aL8CIH0PWoyt",
                "5090d5d0d49dc29787c08d13febbed5b2da81a18c2ddcd8a90070cd3b43c44b2",
            ),
            Maia2::Rapid => (
                "rapid_model.pt",
                "1gbC1-c7c0EQOPPAVpGWubezeEW8grVwc",
                "65aae8465eed5e65df66a24ea7370715579f9e5435098d06fe18bdb1e267e997",
            ),
        };
        // Without `confirm`, Drive answers for a large file with a page about viruses.
        self.file(name, &format!("{}/download?id={id}&export=download&confirm=t", self.settings.maia2), sha256)
    }
}
