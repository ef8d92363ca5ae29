//! A few seconds of `cargo xtask fuzz`.

use xtask::fuzz::{Fuzzer, Tools};
use xtask::programs::{Family, seeds};

#[test]
fn random_passes_and_machine_code_keep_what_random_programs_print() {
    let tools = Tools { opt: env!("CARGO_BIN_EXE_tessir-opt").into(), run: env!("CARGO_BIN_EXE_tessir-run").into() };
    let fuzzer = Fuzzer::new(tools, vec!["cranelift".into()]).unwrap();
    for seed in seeds(Family::ALL.len() as u64) {
        if let Some(finding) = fuzzer.test(Family::for_seed(seed), seed).unwrap().findings.pop() {
            panic!("seed {seed}:\n{}", finding.to_file());
        }
    }
}
