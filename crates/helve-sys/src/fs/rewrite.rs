//! Changing the content of someone else's file, and nothing else about it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use helve_core::Result;

use super::{Audience, Draft, failure, resolve};

/// As [`super::write_durably`], for another program's file: it keeps its links, owner and permissions, and is
/// refused if it is read-only.
pub fn rewrite(path: &Path, bytes: &[u8], audience: Audience) -> Result<()> {
    // Only a link whose target is still to be made is left after resolving.
    let targets = std::iter::successors(Some(resolve(path)), |link| {
        Some(resolve(&link.parent()?.join(fs::read_link(link).ok()?)))
    });
    let path = targets.take(8).last().unwrap_or_default();
    let draft = Draft::create(&path, audience);
    if path.is_file() {
        let mut file =
            OpenOptions::new().write(true).open(&path).map_err(failure("write", &path))?;
        if !draft.as_ref().is_ok_and(|draft| can_stand_for(draft.file.as_file(), &file)) {
            return overwrite(&mut file, bytes).map_err(failure("write", &path));
        }
    }
    let mut draft = draft?;
    if let Ok(old) = fs::metadata(&path) {
        draft.file.as_file().set_permissions(old.permissions()).map_err(failure("write", &path))?;
    }
    draft.write(bytes)?;
    draft.commit_durably()
}

/// Writes a file in place. It grows first, so that a full disk leaves it as it was.
fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    let length = file.seek(SeekFrom::End(0))?;
    let (head, growth) =
        bytes.split_at(usize::try_from(length).unwrap_or(usize::MAX).min(bytes.len()));
    file.write_all(growth).inspect_err(|_| drop(file.set_len(length)))?;
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Whether putting `new` in the place of `old` changes no owner, and parts it from no other name.
fn can_stand_for(new: &File, old: &File) -> bool {
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        let identity =
            |file: &File| file.metadata().ok().map(|it| (it.uid(), it.gid(), it.nlink(), it.dev()));
        identity(new) == identity(old)
    };
    #[cfg(not(unix))]
    return {
        let _ = (new, old);
        true
    };
}
