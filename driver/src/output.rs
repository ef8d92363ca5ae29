//! Writes results, so that a failure never leaves half a file.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::error::Error;
use crate::input::is_standard_stream;

/// Writes the parts one after another to a file, or to standard output for `-`.
pub(crate) fn write(path: &Path, parts: &[impl AsRef<str>]) -> Result<(), Error> {
    write_with(path, |sink| parts.iter().try_for_each(|part| sink.write_all(part.as_ref().as_bytes())))
}

/// As [`write`], for whatever `produce` streams.
pub(crate) fn write_with(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let fill = |sink: &mut dyn Write| produce(sink).and_then(|()| sink.flush());
    let written = if is_standard_stream(path) { fill(&mut io::stdout().lock()) } else { write_file(path, fill) };
    written.map_err(|cause| Error::Write { path: path.into(), cause })
}

/// Refuses to let `flag` write to `path`, if that is the `input`.
pub(crate) fn require_not_input(flag: &'static str, path: &Path, input: &Path) -> Result<(), Error> {
    if replaces_input(path, input) {
        Err(Error::Collision { flag, path: path.into(), role: "the input" })
    } else {
        Ok(())
    }
}

/// Refuses to let `flag` write to `path`, if that is also the `other` output, which has this `role`.
pub(crate) fn require_apart(flag: &'static str, path: &Path, other: &Path, role: &'static str) -> Result<(), Error> {
    if collide(path, other) { Err(Error::Collision { flag, path: path.into(), role }) } else { Ok(()) }
}

/// Whether writing to `path` would replace what is read from `input`, which may be a redirected standard input.
fn replaces_input(path: &Path, input: &Path) -> bool {
    if !is_standard_stream(input) {
        return collide(path, input);
    }
    // Opening anything but a regular file could block.
    if is_standard_stream(path) || !path.is_file() {
        return false;
    }
    Handle::from_path(path).is_ok_and(|file| Handle::stdin().is_ok_and(|stdin| stdin == file))
}

/// Whether writing to one path would replace what the other holds, or is to hold.
fn collide(path: &Path, other: &Path) -> bool {
    if is_standard_stream(path) || is_standard_stream(other) {
        return false;
    }
    if path.exists() {
        return path.is_file() && same_file::is_same_file(path, other).unwrap_or(false);
    }
    follow_links(path).is_ok_and(|target| follow_links(other).is_ok_and(|other| other == target))
}

fn write_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Opening it, without truncation, asks the system whether the file may be written.
    let mut existing = match File::options().write(true).open(path) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::NotFound => return replace(draft_for(path)?, path, fill),
        Err(error) => return Err(error),
    };
    let metadata = existing.metadata()?;
    if !metadata.is_file() {
        return fill(&mut existing);
    }
    // A shell writes to a redirected stream before and after us, so the file must stay and its offset must move.
    let handle = Handle::from_file(existing.try_clone()?)?;
    if Handle::stdout().is_ok_and(|stdout| stdout == handle) {
        return fill(&mut io::stdout().lock());
    }
    if Handle::stderr().is_ok_and(|stderr| stderr == handle) {
        return fill(&mut io::stderr().lock());
    }
    // Whoever handed us this descriptor would go on writing to a file that has lost its name.
    if path.starts_with("/dev/fd") || path.starts_with("/proc") {
        return overwrite(existing, fill);
    }
    match draft_for(path) {
        Ok(draft) if can_stand_in(&draft.as_file().metadata()?, &metadata) => {
            draft.as_file().set_permissions(metadata.permissions())?;
            replace(draft, path, fill)
        }
        _ => overwrite(existing, fill),
    }
}

/// A new file beside the one that `path` leads to.
fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let target = follow_links(path)?;
    tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))
}

fn replace(
    mut draft: NamedTempFile,
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    fill(draft.as_file_mut())?;
    draft.persist(follow_links(path)?)?;
    Ok(())
}

/// For a file that cannot be replaced. It changes only once the whole result is at hand.
fn overwrite(mut file: File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut staged = tempfile::tempfile()?;
    fill(&mut staged)?;
    staged.rewind()?;
    let length = io::copy(&mut staged, &mut file)?;
    file.set_len(length)
}

/// Whether putting `draft` in the place of `existing` loses neither another name of that file nor its owner.
#[cfg(unix)]
fn can_stand_in(draft: &Metadata, existing: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    existing.nlink() == 1 && draft.uid() == existing.uid() && draft.gid() == existing.gid()
}

#[cfg(not(unix))]
fn can_stand_in(_: &Metadata, _: &Metadata) -> bool {
    true
}

/// The absolute path of the file that `path` leads to, which need not exist.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
        let folder = fs::canonicalize(folder)?;
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(ErrorKind::InvalidFilename.into())
}
