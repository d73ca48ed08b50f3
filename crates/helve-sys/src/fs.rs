//! Files. Reads are bounded, files are replaced by rename so that a reader never
//! sees half of one, and private ones are private from creation.

mod appender;
mod lock;
mod rewrite;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use helve_core::{Code, Error, Result, text};
use memmap2::Mmap;
use tempfile::NamedTempFile;

pub use self::appender::Appender;
pub use self::lock::Lock;
pub use self::rewrite::rewrite;
#[cfg(feature = "process")]
use crate::process::reaper;

/// Who may read a new file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Only its owner.
    Owner,
    /// Whoever the umask allows.
    Anyone,
}

pub(crate) fn failure<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |error| {
        let is_missing = action == "read" && error.kind() == io::ErrorKind::NotFound;
        let code = if is_missing { Code::NotFound } else { Code::IoError };
        Error::new(code, format!("cannot {action} {}: {error}", path.display()))
    }
}

/// The whole file, unless it is longer than `limit`. A missing one is `not_found`.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = || {
        let message = format!("{} is over the size limit of {}", path.display(), text::size(limit));
        Error::new(Code::LimitExceeded, message)
    };
    let file = File::open(path).map_err(failure("read", path))?;
    let length = file.metadata().map_err(failure("read", path))?.len();
    if length > limit {
        return Err(too_large());
    }
    // Pipes and devices report no length, so the limit is applied to the read too.
    let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or(0));
    file.take(limit + 1).read_to_end(&mut bytes).map_err(failure("read", path))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// A text file in whatever encoding it was saved.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(text::decode(&read(path, limit)?).into_owned())
}

/// As [`read_text`], with `None` for a file that does not exist.
pub fn read_text_if_exists(path: &Path, limit: u64) -> Result<Option<String>> {
    match read_text(path, limit) {
        Err(error) if error.code == Code::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Whether users other than its owner may read the file.
pub fn is_shared(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path)
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o044 != 0);
    #[cfg(not(unix))]
    return {
        let _ = path;
        false
    };
}

/// The size of a regular file, or `None` if there is none.
pub fn size(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len())
}

/// When a file was written, or `None` if there is none.
pub fn modified(path: &Path) -> Option<std::time::SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// How long ago that was.
pub fn age(path: &Path) -> Option<Duration> {
    Some(modified(path)?.elapsed().unwrap_or_default())
}

/// Removes the files of a folder that are at least `limit` old, as far as it can, and
/// gives the sorted paths of the others.
pub fn remove_older(dir: &Path, limit: Duration) -> Vec<PathBuf> {
    let paths = names(dir).unwrap_or_default().into_iter().map(|name| dir.join(name));
    paths.filter(|path| age(path).is_some_and(|age| age < limit || remove(path).is_err())).collect()
}

/// The sorted names in a folder. Names that are not Unicode are left out.
pub fn names(dir: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(dir).map_err(failure("read", dir))?;
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort_unstable();
    Ok(names)
}

/// Where the absolute `path` really leads: symbolic links are followed as far
/// as it exists, and the rest is added as written.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = fs::canonicalize(path) {
        return real;
    }
    path.components().fold(PathBuf::new(), |mut real, component| {
        if component == Component::ParentDir {
            real.pop();
            return real;
        }
        real.push(component);
        fs::canonicalize(&real).unwrap_or(real)
    })
}

/// Where the name `path` itself is: as [`resolve`], but a last link is not followed.
pub fn resolve_name(path: &Path) -> Option<PathBuf> {
    Some(resolve(path.parent()?).join(path.file_name()?))
}

/// Creates a folder and its parents.
pub fn create_dir(dir: &Path, audience: Audience) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    if audience == Audience::Owner {
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    }
    #[cfg(not(unix))]
    let _ = audience;
    builder.recursive(true).create(dir).map_err(failure("create", dir))
}

/// Creates the folder that `path` is to be in, for its owner alone.
fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |dir| create_dir(dir, Audience::Owner))
}

/// Replaces a file in one step, creating its folder if need be.
pub fn write(path: &Path, bytes: &[u8], audience: Audience) -> Result<()> {
    let mut draft = Draft::create(path, audience)?;
    draft.write(bytes)?;
    draft.commit()
}

/// As [`write`], for what cannot be made again: it is on the disk when this returns.
pub fn write_durably(path: &Path, bytes: &[u8], audience: Audience) -> Result<()> {
    let mut draft = Draft::create(path, audience)?;
    draft.write(bytes)?;
    draft.commit_durably()
}

/// How sure a write must be before it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// It survives the process, but perhaps not a power cut.
    Buffered,
    /// It is on the disk.
    OnDisk,
}

/// Options by which a new file is its owner's alone.
#[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has a mode to set"))]
fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Adds whole lines to a private file, creating it and its folder if need be.
///
/// Writers take turns. A line that a killed writer left unfinished is ended first,
/// and lines that do not fit on the disk are taken back.
pub fn append_lines(path: &Path, lines: &[u8], durability: Durability) -> Result<()> {
    let mut options = private();
    options.read(true).append(true).create(true);
    let mut file = options.open(path).or_else(|_| {
        create_parent(path)?;
        options.open(path).map_err(failure("write", path))
    })?;
    let mut append = || {
        file.lock()?;
        let length = file.metadata()?.len();
        let mut last = [b'\n'];
        if length > 0 {
            file.seek(SeekFrom::Start(length - 1))?;
            file.read_exact(&mut last)?;
        }
        let mend: &[u8] = if last == *b"\n" { b"" } else { b"\n" };
        file.write_all(&[mend, lines].concat()).inspect_err(|_| drop(file.set_len(length)))?;
        if durability == Durability::OnDisk {
            file.sync_data()?;
            if length == 0 {
                sync_parent(path);
            }
        }
        Ok(())
    };
    append().map_err(failure("write", path))
}

/// Makes a new name in a folder last. Not every system can, and the data is safe either way.
fn sync_parent(path: &Path) {
    let _ = path.parent().map(|dir| File::open(dir).and_then(|dir| dir.sync_all()));
}

/// Creates a private folder, and says whether this call was the one that did.
pub fn claim_dir(dir: &Path) -> Result<bool> {
    create_parent(dir)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    match builder.recursive(false).create(dir) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        made => made.inspect(|()| sync_parent(dir)).map(|()| true).map_err(failure("create", dir)),
    }
}

/// Removes a file, and says whether there was one.
pub fn remove(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).map_err(failure("remove", path)),
    }
}

/// Removes a folder and all in it, if it is there. Links are not followed.
pub fn remove_tree(dir: &Path) -> Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(failure("remove", dir)),
    }
}

/// Copies a file, or the files under a folder, to where only their owner can reach them.
/// Links, sockets and whatever `is_wanted` turns down by name are left out.
pub fn copy_tree(from: &Path, to: &Path, is_wanted: &impl Fn(&str) -> bool) -> Result<()> {
    let kind = fs::symlink_metadata(from).map_err(failure("read", from))?.file_type();
    if kind.is_file() {
        create_parent(to)?;
        fs::copy(from, to).map_err(failure("copy", from))?;
    } else if kind.is_dir() {
        for name in names(from)?.iter().filter(|name| is_wanted(name)) {
            copy_tree(&from.join(name), &to.join(name), is_wanted)?;
        }
    }
    Ok(())
}

/// Moves a file, to another disk if need be. It appears at `to` only once it is whole.
pub fn relocate(from: &Path, to: &Path) -> Result<()> {
    let mut draft = Draft::create(to, Audience::Anyone)?;
    if fs::rename(from, to).is_ok() {
        return Ok(());
    }
    let mut source = File::open(from).map_err(failure("read", from))?;
    io::copy(&mut source, draft.file.as_file_mut()).map_err(failure("write", to))?;
    draft.commit().and_then(|()| remove(from)).map(drop)
}

/// Gives a file or a folder another name on the same disk.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    create_parent(to)?;
    fs::rename(from, to).map_err(failure("move", from))
}

/// Gives a file a second name, which must be free.
pub fn link(file: &Path, name: &Path) -> Result<()> {
    fs::hard_link(file, name).map_err(failure("create", name))
}

/// Makes `name`, which must be free, a symbolic link to a file.
pub fn symlink(file: &Path, name: &Path) -> Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(file, name).map_err(failure("create", name));
    #[cfg(windows)]
    return std::os::windows::fs::symlink_file(file, name)
        .map_err(failure("create", name))
        .map_err(|error| error.suggest("Windows allows links in Developer Mode."));
}

/// What a symbolic link holds, if `path` is one.
pub fn link_target(path: &Path) -> Option<PathBuf> {
    fs::read_link(path).ok()
}

/// Lets its owner run a file.
pub fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    return fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .map_err(failure("write", path));
    #[cfg(not(unix))]
    return {
        let _ = path;
        Ok(())
    };
}

/// Whether anything may be at `path`: a file, a broken link, or something that cannot be looked at.
pub fn may_exist(path: &Path) -> bool {
    let is_absent = |error: io::Error| {
        matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
    };
    !fs::symlink_metadata(path).is_err_and(is_absent)
}

/// A file being written. It appears under its name only on [`Draft::commit`];
/// dropped, it leaves nothing behind.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    const PREFIX: &str = ".helve-";

    /// Removes the drafts that killed writers left in `dir`. One that is being written is locked.
    pub fn remove_abandoned(dir: &Path) {
        let drafts = names(dir)
            .unwrap_or_default()
            .into_iter()
            .filter(|name| name.starts_with(Self::PREFIX));
        for path in drafts.map(|name| dir.join(name)).filter(|path| path.is_file()) {
            // It goes under its lock, so a writer who had yet to lock it finds it gone.
            if let Some(_held) = File::open(&path).ok().filter(|file| file.try_lock().is_ok()) {
                let _ = remove(&path);
            }
        }
    }

    /// Starts a file that will replace `path`.
    pub fn create(path: &Path, audience: Audience) -> Result<Self> {
        // Renaming over a device or a pipe would replace the thing itself.
        if path.exists() && !path.is_file() {
            return Err(failure("write", path)(io::Error::other("it is not a regular file")));
        }
        let dir = path.parent().unwrap_or(Path::new("."));
        create_dir(dir, audience)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if audience == Audience::Anyone {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        loop {
            let file =
                builder.prefix(Self::PREFIX).tempfile_in(dir).map_err(failure("write", path))?;
            // Where files cannot be locked, none is taken for abandoned either.
            if file.as_file().lock().is_err() || may_exist(file.path()) {
                return Ok(Self { file, path: path.to_owned() });
            }
        }
    }

    /// Appends to it.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.as_file_mut().write_all(bytes).map_err(failure("write", &self.path))
    }

    /// Puts it in place.
    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|e| failure("write", &self.path)(e.error))
    }

    /// Puts it in place once its bytes are on the disk, for what cannot be made again.
    pub fn commit_durably(self) -> Result<()> {
        let path = self.path.clone();
        self.file.as_file().sync_all().map_err(failure("write", &path))?;
        self.commit().inspect(|()| sync_parent(&path))
    }
}

/// A private folder that is removed, with all in it, when dropped.
#[derive(Debug)]
pub struct Scratch {
    dir: tempfile::TempDir,
    #[cfg(feature = "process")]
    _watch: Option<reaper::Watch>,
}

impl Scratch {
    /// Makes one in the system's temporary folder.
    pub fn create() -> Result<Self> {
        Self::create_in(&std::env::temp_dir())
    }

    /// Makes one whose path is short enough for sockets in it, which have about 100 bytes.
    pub fn for_sockets() -> Result<Self> {
        let usual = std::env::temp_dir();
        let is_too_long = cfg!(unix) && usual.as_os_str().len() > 45;
        Self::create_in(if is_too_long { Path::new("/tmp") } else { &usual })
    }

    fn create_in(parent: &Path) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        #[cfg(feature = "process")]
        let reaper = reaper::input();
        let dir = builder
            .prefix("helve-")
            .tempdir_in(parent)
            .map_err(failure("create a folder in", parent))?;
        Ok(Self {
            #[cfg(feature = "process")]
            _watch: reaper.and_then(|input| reaper::Watch::path(input, dir.path())),
            dir,
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

/// A file mapped into memory.
#[derive(Debug)]
pub struct Mapping(Mmap);

impl Mapping {
    /// Maps a file that is only ever replaced by [`write`].
    #[expect(unsafe_code, reason = "mapping a file is inherently unsafe")]
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(failure("read", path))?;
        // SAFETY: helve replaces mapped files by rename and never writes to them in
        // place, so the bytes behind this mapping do not change while it lives.
        let mapping = unsafe { Mmap::map(&file) }.map_err(failure("map", path))?;
        // Otherwise reading one byte can map two megabytes.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::NoHugePage);
        Ok(Self(mapping))
    }

    /// Stops counting the pages read so far as this process's memory.
    #[cfg_attr(unix, expect(unsafe_code, reason = "this advice empties other kinds of mapping"))]
    pub fn release(&self) {
        #[cfg(unix)]
        // SAFETY: the mapping is of a file, shared and read-only, so the same bytes come
        // back when they are next read.
        let _ = unsafe { self.0.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_no_draft_from_a_writer_who_has_just_begun() {
        let scratch = Scratch::create().unwrap();
        let path = scratch.path().join("file");
        std::thread::scope(|scope| {
            let writer =
                scope.spawn(|| (0..2000).try_for_each(|_| write(&path, &[], Audience::Owner)));
            while !writer.is_finished() {
                Draft::remove_abandoned(scratch.path());
            }
            writer.join().unwrap().unwrap();
        });
    }
}
