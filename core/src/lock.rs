//! The sole right to make, change or remove a file, among processes that all ask for it.
//!
//! What is locked is a hidden file beside it. The file itself may not exist yet, or be about to be
//! replaced, and on Windows a lock on it would shut out its readers too.

use std::ffi::OsString;
use std::fs::TryLockError;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use same_file::Handle;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
/// One fails only if another process has just held the lock, so after a few the file counts as busy.
const MOST_ATTEMPTS: usize = 5;

/// The system frees it if the process is killed, and the next one takes over the file that is left.
pub struct Lock {
    guarded: PathBuf,
    path: PathBuf,
    _file: Handle,
}

impl Lock {
    /// `None` if another has it. Creates missing parent folders too.
    pub fn try_take(guarded: &Path) -> io::Result<Option<Self>> {
        let guarded = behind_links(guarded);
        guarded.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        let path = hidden_beside(&guarded, "playlike-lock");
        for _ in 0..MOST_ATTEMPTS {
            // Windows locks no file that is open only for appending.
            let file = fs_err::OpenOptions::new().write(true).create(true).truncate(false).open(&path)?.into_file();
            // Some cluster file systems have no locks, which must not stop the work.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Ok(None);
            }
            // The last holder may have removed the file since it was opened, and a lock on that stops nobody.
            let file = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(named) if named == file => return Ok(Some(Self { guarded, path, _file: file })),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The file to write to: if a link was named, the one that it leads to.
    pub fn guarded(&self) -> &Path {
        &self.guarded
    }
}

impl Drop for Lock {
    /// Removes the file while it is still locked, so that nobody else can have taken it.
    fn drop(&mut self) {
        // One that stays does no harm.
        fs_err::remove_file(&self.path).ok();
    }
}

/// `.NAME.ending`, in the folder of `path`.
pub fn hidden_beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    path.with_file_name(name).with_added_extension(ending)
}

/// Whether writing a new file to `path` would destroy anything.
pub fn holds_something(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 0)
}

/// Unlike `canonicalize`, this also follows a link to a file that is yet to be made.
pub(crate) fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.into()), follow).take(MOST_LINKS).last().unwrap_or(path.into())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;
    use std::thread;

    use super::*;

    #[test]
    fn no_two_ever_hold_it_and_it_leaves_nothing() {
        let (folder, holders) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
        let contend = || {
            for _ in 0..5000 {
                if let Some(_lock) = Lock::try_take(&folder.path().join("file")).unwrap() {
                    assert_eq!(holders.fetch_add(1, SeqCst), 0);
                    thread::yield_now();
                    holders.fetch_sub(1, SeqCst);
                }
            }
        };
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(contend))));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_shares_the_lock_of_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        std::os::unix::fs::symlink("file", &link).unwrap();
        let lock = Lock::try_take(&link).unwrap().unwrap();
        assert!(lock.guarded() == file && Lock::try_take(&file).unwrap().is_none());
    }
}
