//! `--graphs`: the pictures that passes draw, as files.

use std::collections::HashMap;
use std::path::Path;

use tessir_ir_core::Context;
use tessir_ir_core::pass::{Log, Record};

use crate::error::Error;
use crate::output;

/// Writes `FUNCTION.NAME.dot`, with a number before `.dot` from the second such file on.
pub(super) fn write(folder: &Path, input: &Path, cx: &Context, log: &Log) -> Result<(), Error> {
    const LONGEST_PART: usize = 100;
    // A symbol's name may hold anything, such as `../`.
    let harmless = |part: &str| -> String {
        part.chars().take(LONGEST_PART).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
    };
    std::fs::create_dir_all(folder).map_err(|cause| Error::Write { path: folder.into(), cause })?;
    let mut uses = HashMap::new();
    for entry in log.entries() {
        let Record::Graph { name, dot } = entry.record() else { continue };
        let function = entry.function().map_or("module", |function| function.as_str(cx));
        let stem = format!("{}.{}", harmless(function), harmless(name));
        let count = uses.entry(stem.clone()).or_insert(0);
        *count += 1;
        let file = if *count == 1 { format!("{stem}.dot") } else { format!("{stem}.{count}.dot") };
        let path = folder.join(file);
        output::require_not_input("--graphs", &path, input)?;
        output::write(&path, &[dot])?;
    }
    Ok(())
}
