//! Opens shared libraries.

use std::path::Path;

use libloading::Library;

use crate::{Error, Result};

/// Opens a copy of the file, whose globals are then its own. All that open one file share its globals.
///
/// # Safety
/// As for [`open`].
pub(super) unsafe fn open_copy(path: &Path) -> Result<Library> {
    let copy = tempfile::Builder::new().prefix("tessir").tempfile()?;
    std::fs::copy(path, copy.path())?;
    // SAFETY: the caller vouches for the library.
    unsafe { open(copy.path()) }.map_err(|error| match error {
        Error::Load { cause, .. } => Error::Load { path: path.into(), cause },
        other => other,
    })
}

/// Opens the file that `path` names now, and binds all its symbols.
///
/// # Safety
/// The library's constructors run, so it must be trusted.
#[cfg(unix)]
pub(super) unsafe fn open(path: &Path) -> Result<Library> {
    use libloading::os::unix;

    // The module's own symbols come first, even if the process has one of the same name.
    #[cfg(target_env = "gnu")]
    const FLAGS: i32 = unix::RTLD_NOW | unix::RTLD_LOCAL | libc::RTLD_DEEPBIND;
    #[cfg(not(target_env = "gnu"))]
    const FLAGS: i32 = unix::RTLD_NOW | unix::RTLD_LOCAL;

    // Given a name that it has loaded before, the loader hands out the old library, even if the file has been
    // replaced. So each load goes through a link with a new name.
    let folder = tempfile::Builder::new().prefix("tessir").tempdir()?;
    let link = folder.path().join("module.so");
    std::os::unix::fs::symlink(std::path::absolute(path)?, &link)?;
    // SAFETY: the caller vouches for the library.
    unsafe { unix::Library::open(Some(&link), FLAGS) }.map(Library::from).map_err(|error| {
        let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
        Error::Load { path: path.into(), cause: cause.replace(&format!("{}: ", link.display()), "") }
    })
}

/// # Safety
/// Nothing is opened.
#[cfg(not(unix))]
pub(super) unsafe fn open(path: &Path) -> Result<Library> {
    Err(Error::Load { path: path.into(), cause: "this system does not load ELF libraries".into() })
}
