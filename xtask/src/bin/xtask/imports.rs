//! Checks that the modules at the top of the dialects' crate import each other one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::Result;

/// For each module, those that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

pub fn check_dialects() -> Result {
    let mut imports = read_imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../dialects/src"))?;
    if let Some(module) = imports["interfaces"].iter().find(|&module| module != "geometry") {
        return Err(format!("the interfaces import {module}, but may depend on no dialect").into());
    }
    // A module that imports none of the others, or that none imports, is on no cycle.
    while let Some(module) = imports.keys().find(|module| is_at_an_end(&imports, module)).cloned() {
        imports.remove(&module);
    }
    if imports.is_empty() {
        return Ok(());
    }
    Err(format!("these modules of dialects import each other in a cycle: {:?}", imports.keys()).into())
}

fn is_at_an_end(imports: &Imports, module: &str) -> bool {
    let imports_another = imports[module].iter().any(|other| imports.contains_key(other));
    let is_imported = imports.values().any(|imported| imported.contains(module));
    !imports_another || !is_imported
}

fn read_imports(folder: &Path) -> Result<Imports> {
    let mut imports = Imports::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let module = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut imported = imported_within(&path)?;
        imported.remove(&module);
        imports.insert(module, imported);
    }
    Ok(imports)
}

/// The modules that the code in a file or folder names after `crate::`. Links in comments do not count.
fn imported_within(path: &Path) -> Result<BTreeSet<String>> {
    let mut imported = BTreeSet::new();
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            imported.extend(imported_within(&entry?.path())?);
        }
        return Ok(imported);
    }
    let code: String = fs::read_to_string(path)?.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    for rest in code.split("crate::").skip(1) {
        // The paths in braces are `a, b`: no import here nests further.
        let paths = match rest.strip_prefix('{') {
            Some(group) => group.split_once('}').map_or(group, |(paths, _)| paths).split(',').collect(),
            None => vec![rest],
        };
        imported.extend(paths.into_iter().map(first_segment));
    }
    Ok(imported)
}

fn first_segment(path: &str) -> String {
    path.trim_start().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect()
}
