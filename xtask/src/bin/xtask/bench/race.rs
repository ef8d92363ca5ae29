//! Starts the race of pretrained models against ONNX Runtime, which is a Python script.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::cargo::{root, run};

pub(super) fn start(opt: &Path, models: &[String]) -> Result {
    run(Command::new("python3").arg(root().join("xtask/race/race.py")).arg(opt).args(models))
}
