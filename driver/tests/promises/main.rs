//! The two promises: what the manual shows works, now and in later releases, and what a release stored still opens.
//!
//! The fields of the JSON report are held to a stored one in `api/accounts.rs`.

#![cfg(unix)]

#[path = "released/rust/mod.rs"]
mod released_rust;
mod shell;

use std::fs;
use std::path::{Path, PathBuf};

use shell::Shell;
use xtask::filetest::{files_under, files_with_extension};
use xtask::process::pipe;

const MLP_PRINTS: &str = "5.125\n2.875\n-3.875\n5.25\n";

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn released(path: &str) -> PathBuf {
    root().join("driver/tests/promises/released").join(path)
}

fn opt(flags: &[&str], input: &str) -> String {
    let finished = pipe(Path::new(env!("CARGO_BIN_EXE_tessir-opt")), flags, input).unwrap();
    finished.into_output().unwrap_or_else(|error| panic!("{flags:?}: {error}"))
}

fn run(flags: &[&str], input: &str) -> String {
    pipe(Path::new(env!("CARGO_BIN_EXE_tessir-run")), flags, input).unwrap().into_output().unwrap()
}

#[test]
fn the_commands_of_the_manual_work() {
    let readmes = xtask::LAYERS.iter().chain(&["."]).map(|folder| root().join(folder).join("README.md"));
    let mut scripts = 0;
    for page in readmes.chain(files_with_extension(&root().join("docs"), "md")) {
        let Some(shell) = Shell::with_examples(&root().join("examples")) else { return };
        scripts += shell.run_page(&page);
    }
    assert!(scripts >= 10, "only {scripts} blocks of commands were found");
}

#[test]
fn the_commands_of_the_released_manual_give_the_same_results() {
    let Some(shell) = Shell::with_examples(&released("examples")) else { return };
    shell.run_page(&released("commands.md"));
    for file in ["mlp.txt", "lowered.txt", "model.txt"] {
        assert_eq!(shell.read(file), MLP_PRINTS, "{file}");
    }
    assert_eq!(shell.read("scale.txt"), "( 3, 6 )\n");
    assert_eq!(shell.read("layer.txt"), "7.5 0\n16.5 0\n0 4\n");
}

#[test]
fn the_released_passes_and_options_are_accepted() {
    for flag in fs::read_to_string(released("passes.txt")).unwrap().lines() {
        assert_eq!(opt(&[flag], ""), opt(&[], ""), "{flag}");
    }
}

#[test]
fn released_text_opens_whole() {
    let files = files_under(&released("ir"));
    assert!(!files.is_empty());
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        let mut flags = vec!["--allow-unregistered-dialect", "--split-input-file"];
        if file.ends_with("mlp-generic.mlir") {
            flags.extend(["--mlir-print-op-generic", "--mlir-print-debuginfo"]);
        }
        let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        assert_eq!(words(&opt(&flags, &text)), words(&text), "{}", file.display());
    }
}

#[test]
fn released_programs_run_and_compile_at_every_level() {
    for level in ["generic", "loops", "lowered"] {
        let text = fs::read_to_string(released(&format!("ir/mlp-{level}.mlir"))).unwrap();
        assert_eq!(run(&[], &text), MLP_PRINTS, "{level}");
        assert_eq!(run(&[], &opt(&["--tensor-to-cfg-pipeline"], &text)), MLP_PRINTS, "{level}");
    }
}
