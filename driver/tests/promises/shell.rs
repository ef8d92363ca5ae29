//! Runs the commands of a page of the manual, in a folder that has the files which they name.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// Commands that install, build or draw. CI runs the first two kinds in its own steps.
const OTHER_TOOLS: [&str; 8] = ["apt-get", "cargo", "dot", "git", "pip", "python", "python3", "target/"];

/// What stands for the reader's own `kernel.mlir`.
const KERNEL: &str = "
func.func @scale(%t: tensor<2xi32>, %factor: i32) -> tensor<2xi32> {
  %factors = tensor.splat %factor : tensor<2xi32>
  %scaled = linalg.mul ins(%t, %factors : tensor<2xi32>, tensor<2xi32>) outs(%t : tensor<2xi32>) -> tensor<2xi32>
  return %scaled : tensor<2xi32>
}";

/// The reader's `model.mlir`, which is their standard input too, is `examples/mlp.mlir` and this function.
const FORWARD: &str = "
func.func @forward(%input: tensor<2x4xf32>) -> tensor<2x2xf32> {
  %output = call @mlp(%input) : (tensor<2x4xf32>) -> tensor<2x2xf32>
  return %output : tensor<2x2xf32>
}";

/// What gives the reader's `input.npy`.
const INPUT: &str = "
func.func @main() -> tensor<2x4xf32> {
  %input = arith.constant dense<0.5> : tensor<2x4xf32>
  return %input : tensor<2x4xf32>
}";

pub struct Shell {
    folder: TempDir,
}

impl Shell {
    /// A shell whose `examples/` is a copy of this folder, if there is a clang.
    pub fn with_examples(examples: &Path) -> Option<Self> {
        let clang = xtask::tools::for_test("clang")?;
        let folder = tempfile::tempdir().unwrap();
        let inside = |path: &str| folder.path().join(path);
        copy_folder(examples, &inside("examples"));
        copy_folder(&crate::root().join("driver/tests/reports"), &inside("driver/tests/reports"));
        fs::write(inside("model.mlir"), fs::read_to_string(examples.join("mlp.mlir")).unwrap() + FORWARD).unwrap();
        crate::run(&["--result", inside("input.npy").to_str().unwrap()], INPUT);
        fs::write(inside("kernel.mlir"), KERNEL).unwrap();

        fs::create_dir(inside("bin")).unwrap();
        symlink(clang, inside("bin/clang")).unwrap();
        symlink(env!("CARGO_BIN_EXE_tessir-opt"), inside("bin/tessir-opt")).unwrap();
        symlink(env!("CARGO_BIN_EXE_tessir-run"), inside("bin/tessir-run")).unwrap();
        Some(Self { folder })
    }

    /// Runs each `sh` block of a Markdown file that uses one of our commands, and gives their number.
    pub fn run_page(&self, page: &Path) -> usize {
        let scripts = scripts(&fs::read_to_string(page).unwrap());
        for script in &scripts {
            let folder = self.folder.path();
            let path = format!("{}:{}", folder.join("bin").display(), std::env::var("PATH").unwrap());
            let mut bash = Command::new("bash");
            bash.args(["-e", "-x", "-o", "pipefail", "-c", script]).current_dir(folder).env("PATH", path);
            let output = bash.stdin(File::open(folder.join("model.mlir")).unwrap()).output().unwrap();
            assert!(output.status.success(), "{}:\n{}", page.display(), String::from_utf8_lossy(&output.stderr));
        }
        scripts.len()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).unwrap()
    }
}

fn scripts(markdown: &str) -> Vec<String> {
    let script = |block: &str| {
        let block = block.split("```").next().unwrap_or_default().replace("\\\n", " ");
        let ours = block.lines().filter(|line| !OTHER_TOOLS.iter().any(|tool| line.starts_with(tool)));
        ours.collect::<Vec<_>>().join("\n")
    };
    let scripts = markdown.split("```sh\n").skip(1).map(script);
    scripts.filter(|script| script.contains("tessir-opt ") || script.contains("tessir-run ")).collect()
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
