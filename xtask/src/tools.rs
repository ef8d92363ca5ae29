//! Finds the programs of LLVM and MLIR.

use std::io::Write;
use std::path::PathBuf;

/// The program called `name` on the `PATH`: that of LLVM 22 if there is one.
pub fn find(name: &str) -> Option<PathBuf> {
    which::which(format!("{name}-22")).or_else(|_| which::which(name)).ok()
}

/// The program that the running test needs. Without it the test says that it is skipped, or fails if `CI` is set.
pub fn for_test(name: &str) -> Option<PathBuf> {
    let path = find(name);
    if path.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{name} is not on the PATH, and CI skips no test");
        let thread = std::thread::current();
        // `eprintln!` would be captured, and never shown for a test that passes.
        _ = writeln!(std::io::stderr(), "skipped {}: {name} is not on the PATH", thread.name().unwrap_or("a test"));
    }
    path
}
