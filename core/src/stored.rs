//! What all of playlike's files have in common: they appear whole or not at all, and they say
//! what they are and which version of their format they follow.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

const PENDING_PREFIX: &str = ".tmp";
/// The key of a document's checksum. Files from before there was one lack it. Damage to the key itself
/// passes for that, but then the rest is whole.
const SEAL: &str = "seal";

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{path} is not a {expected} file, or is damaged ({detail}); check the path, or restore the file")]
    Unreadable { path: PathBuf, expected: &'static str, detail: String },
    #[error(
        "{path} is a {} file of version {found}, and this playlike reads up to version {}; upgrade playlike",
        format.name, format.version
    )]
    Newer { path: PathBuf, format: Format, found: u32 },
}

/// A kind of file, and the version of it that this build writes.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub name: &'static str,
    pub version: u32,
}

#[derive(Serialize, Deserialize)]
struct Labelled<T> {
    format: String,
    format_version: u32,
    #[serde(flatten)]
    body: T,
}

impl Format {
    pub fn unreadable(self, path: &Path, detail: impl ToString) -> StoredError {
        StoredError::Unreadable { path: path.into(), expected: self.name, detail: detail.to_string() }
    }

    /// `body`, which must serialise as an object, with the format's name and version ahead of it.
    pub fn to_json(self, body: &impl Serialize) -> String {
        serde_json::to_string_pretty(&self.label(body)).expect("stored types have string keys only")
    }

    /// As [`Self::to_json`], on one line.
    pub fn to_json_line(self, body: &impl Serialize) -> String {
        serde_json::to_string(&self.label(body)).expect("stored types have string keys only")
    }

    fn label<T>(self, body: T) -> Labelled<T> {
        Labelled { format: self.name.into(), format_version: self.version, body }
    }

    /// As [`Self::to_json`], with a checksum of it all as the last key.
    pub fn to_sealed_json(self, body: &impl Serialize) -> String {
        // From the text, since an f32 is another number once it has been printed and read.
        let mut document: Value = serde_json::from_str(&self.to_json_line(body)).expect("it has just been written");
        document[SEAL] = Checksum::of_text(&document.to_string()).into();
        format!("{document:#}")
    }

    /// The inverse of [`Self::to_json`] and [`Self::to_sealed_json`]. `path` names the file in errors.
    pub fn parse<T: DeserializeOwned>(self, json: &[u8], path: &Path) -> Result<T, StoredError> {
        match self.unseal(json, path)? {
            (body, true) => self.body(body, path),
            (_, false) => Err(self.unreadable(path, "its contents do not match their checksum")),
        }
    }

    /// As [`Self::parse`], for a file that people have reasons to edit.
    pub fn parse_editable<T: DeserializeOwned>(self, json: &[u8], path: &Path) -> Result<T, StoredError> {
        let (body, is_intact) = self.unseal(json, path)?;
        if !is_intact {
            let path = path.display();
            tracing::warn!(
                "{path} is damaged or was edited; restore it, or if the change is meant, remove its `{SEAL}`"
            );
        }
        self.body(body, path)
    }

    /// The document without its label, and whether any seal holds.
    fn unseal(self, json: &[u8], path: &Path) -> Result<(Value, bool), StoredError> {
        let mut document: Value = serde_json::from_slice(json).map_err(|error| self.unreadable(path, error))?;
        let seal = document.as_object_mut().and_then(|keys| keys.shift_remove(SEAL));
        let is_intact = seal.is_none_or(|seal| seal == Checksum::of_text(&document.to_string()));
        // The label is read first, since a newer version's body need not parse.
        let label: Labelled<Value> = self.body(document, path)?;
        if label.format != self.name {
            return Err(self.unreadable(path, format!("it is a {:?} file", label.format)));
        }
        if label.format_version > self.version {
            return Err(StoredError::Newer { path: path.into(), format: self, found: label.format_version });
        }
        Ok((label.body, is_intact))
    }

    fn body<T: DeserializeOwned>(self, value: Value, path: &Path) -> Result<T, StoredError> {
        serde_json::from_value(value).map_err(|error| self.unreadable(path, error))
    }

    pub fn write(self, path: &Path, body: &impl Serialize) -> io::Result<()> {
        write_whole(path, (self.to_json(body) + "\n").as_bytes())
    }

    pub fn write_sealed(self, path: &Path, body: &impl Serialize) -> io::Result<()> {
        write_whole(path, (self.to_sealed_json(body) + "\n").as_bytes())
    }

    pub fn read<T: DeserializeOwned>(self, path: &Path) -> Result<T, StoredError> {
        self.parse(&fs_err::read(path)?, path)
    }
}

/// A file that takes its name only on [`Self::commit`], and vanishes if dropped before.
pub struct PendingFile {
    file: NamedTempFile,
    path: PathBuf,
}

impl PendingFile {
    /// Creates missing parent folders too. It gets the permissions of a file that it is to replace.
    pub fn create(path: &Path) -> io::Result<Self> {
        let folder = folder_of(path);
        fs_err::create_dir_all(folder)?;
        // Opened plainly, as tempfile's own files are readable by their owner alone.
        let file =
            tempfile::Builder::new().prefix(PENDING_PREFIX).make_in(folder, |path| std::fs::File::create_new(path));
        let file = file.map_err(|error| naming(path, error))?;
        if let Ok(old) = path.metadata() {
            // Some file systems have no permissions to set.
            file.as_file().set_permissions(old.permissions()).ok();
        }
        Ok(Self { file, path: path.into() })
    }

    /// Removes those that killed processes have left in `folder`, where nobody else may be writing.
    pub fn remove_abandoned(folder: &Path) {
        let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PENDING_PREFIX)) {
            // One that stays only takes up room.
            fs_err::remove_file(entry.path()).ok();
        }
    }

    pub fn commit(self) -> io::Result<()> {
        let Self { file, path } = self;
        file.as_file().sync_all().map_err(|error| naming(&path, error))?;
        file.persist(&path).map_err(|failure| naming(&path, failure.error))?;
        Ok(())
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file().write(bytes).map_err(|error| naming(&self.path, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| parent != &Path::new("")).unwrap_or(Path::new("."))
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = PendingFile::create(path)?;
    file.write_all(bytes)?;
    file.commit()
}

/// A running SHA-256.
#[derive(Clone, Default)]
pub struct Checksum(Sha256);

impl Checksum {
    pub fn of_file(path: &Path) -> io::Result<String> {
        let mut checksum = Self::default();
        io::copy(&mut fs_err::File::open(path)?, &mut checksum)?;
        Ok(checksum.hex())
    }

    pub fn of_text(text: &str) -> String {
        Self(Sha256::new_with_prefix(text)).hex()
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
