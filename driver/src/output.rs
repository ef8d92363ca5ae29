//! Writes results, so that a failure never leaves half a file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::error::Error;
use crate::input::is_standard_stream;

/// Writes the parts one after another to a file, or to standard output for `-`.
pub(crate) fn write(path: &Path, parts: &[impl AsRef<str>]) -> Result<(), Error> {
    write_with(path, |sink| parts.iter().try_for_each(|part| sink.write_all(part.as_ref().as_bytes())))
}

/// As [`write`], for whatever `produce` streams.
pub(crate) fn write_with(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let fill = |sink: &mut dyn Write| produce(sink).and_then(|()| sink.flush());
    let written = match fs::metadata(path) {
        _ if is_standard_stream(path) => fill(&mut io::stdout().lock()),
        // A device or a pipe cannot be replaced.
        Ok(existing) if !existing.is_file() => fs::File::create(path).and_then(|mut device| fill(&mut device)),
        existing => replace(path, existing.ok().map(|existing| existing.permissions()), fill),
    };
    written.map_err(|cause| Error::Write { path: path.into(), cause })
}

fn replace(
    path: &Path,
    permissions: Option<fs::Permissions>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    fill(draft.as_file_mut())?;
    draft.persist(&target)?;
    Ok(())
}
