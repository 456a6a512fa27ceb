//! The files of a model on the Hugging Face hub, or on a mirror of it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use playlike_core::lock::{hidden_beside, holds_something};
use playlike_core::stored::write_whole;

use crate::client::{Failure, header};
use crate::partial::Partial;
use crate::{FetchError, Fetcher, lock};

/// `OWNER/MODEL`, and perhaps `@REVISION`.
#[derive(Clone, Debug)]
pub struct HubModel {
    name: String,
    revision: String,
}

/// The hub's own rule for names, which also makes them safe in a URL and as a folder's name.
fn is_plain(part: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    !part.is_empty() && !part.starts_with('.') && part.chars().all(is_allowed)
}

impl FromStr for HubModel {
    type Err = FetchError;

    fn from_str(text: &str) -> Result<Self, FetchError> {
        let (name, revision) = text.split_once('@').unwrap_or((text, "main"));
        match name.split_once('/').is_some_and(|(owner, model)| [owner, model, revision].into_iter().all(is_plain)) {
            true => Ok(Self { name: name.into(), revision: revision.into() }),
            false => Err(FetchError::NoHubName(text.into())),
        }
    }
}

impl HubModel {
    pub fn folder_in(&self, downloads: &Path) -> PathBuf {
        downloads.join(&self.name).join(&self.revision)
    }
}

impl Fetcher<'_> {
    /// Whether the model has that file, which is then in its folder. One that is there already is not asked for.
    pub fn hub_file(&self, model: &HubModel, file: &str) -> Result<bool, FetchError> {
        let path = model.folder_in(&self.folder).join(file);
        if !is_plain(file) || holds_something(&path) {
            return Ok(is_plain(file));
        }
        let lock = lock(&path)?;
        if holds_something(&path) {
            return Ok(true);
        }
        let url = format!("{}/{}/resolve/{}/{file}", self.settings.hugging_face, model.name, model.revision);
        let (mut partial, version, mut furthest) = (Partial::of(&lock), hidden_beside(&path, "etag"), 0);
        let attempt = || self.receive_from_hub(&url, &version, &mut partial, &mut furthest);
        let exists = self.client.persist(&url, attempt).map_err(|error| match error {
            FetchError::Unreachable { url, why } => FetchError::HubUnreachable { url, why },
            FetchError::Refused { status: 401 | 403, .. } => FetchError::HubRefused(model.name.clone()),
            other => other,
        })?;
        if exists {
            partial.commit()?;
            // It only takes up room if it stays.
            fs_err::remove_file(version).ok();
        }
        Ok(exists)
    }

    /// A branch may move between two attempts, so the `version` of a part is kept, and only that is resumed.
    fn receive_from_hub(
        &self,
        url: &str,
        version: &Path,
        partial: &mut Partial,
        furthest: &mut u64,
    ) -> Result<bool, Failure> {
        let mut headers = Vec::from_iter(
            self.settings.hugging_face_token.iter().map(|token| ("Authorization", format!("Bearer {token}"))),
        );
        let known = fs_err::read_to_string(version).ok().filter(|tag| tag.starts_with('"'));
        // Without a strong tag, the rest might be of another version of the file.
        if partial.len() > 0 && known.is_some() {
            headers.push(("Range", format!("bytes={}-", partial.len())));
            headers.extend(known.clone().map(|tag| ("If-Range", tag)));
        }
        let reply = self.client.get(url, &headers)?;
        let tag = header(&reply, "ETag");
        match reply.status().as_u16() {
            404 => return Ok(false),
            200 => {
                partial.discard()?;
                write_whole(version, tag.unwrap_or_default().as_bytes())?;
            }
            // Some servers ignore `If-Range`.
            status @ (206 | 416) if status == 416 || known.as_deref().zip(tag).is_some_and(|(old, new)| old != new) => {
                partial.discard()?;
                return Err(Failure::broken("the file has changed since a part of it was fetched"));
            }
            _ => {}
        }
        self.append_reply(reply, url, partial, furthest).map(|()| true)
    }
}
