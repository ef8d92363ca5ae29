//! The checks that need no test to run.

use xtask::LAYERS;

use crate::Result;
use crate::cargo::{cargo, run};

pub fn all() -> Result {
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--all-features", "--", "-D", "warnings"]))?;
    run(&mut cargo(&["check", "--workspace", "--locked"]))?;
    run(cargo(&["doc", "--workspace", "--no-deps", "--lib"]).env("RUSTDOCFLAGS", "-D warnings"))?;
    crate::imports::check_dialects()?;
    layers()
}

/// Checks that no crate, not even in its tests, depends on a layer that is built on it.
fn layers() -> Result {
    for (position, layer) in LAYERS.iter().enumerate() {
        let package = format!("tessir-{layer}");
        let tree =
            cargo(&["tree", "--package", &package, "--prefix", "none", "--edges", "normal,build,dev"]).output()?;
        if !tree.status.success() {
            return Err(String::from_utf8(tree.stderr)?.into());
        }
        let tree = String::from_utf8(tree.stdout)?;
        let mut used = tree.lines().filter_map(|line| line.split(' ').next()?.strip_prefix("tessir-"));
        if let Some(later) = used.find(|name| !LAYERS[..=position].contains(name)) {
            return Err(format!("{layer} depends on {later}, which is a later layer").into());
        }
    }
    Ok(())
}
