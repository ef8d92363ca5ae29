//! The instructions that code was compiled for, and whether this processor has them.

use std::env::consts::ARCH;

use serde::{Deserialize, Serialize};
use tessir_transforms::target::TargetName;

use crate::clang::architecture;

/// What each level of x86-64 adds to the one before.
const LEVELS: [&[&str]; 3] = [
    &["cmpxchg16b", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"],
    &["avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe"],
    &["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"],
];

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Processor {
    architecture: String,
    features: Vec<String>,
}

impl Processor {
    pub(super) fn of(target: TargetName) -> Self {
        let features = match target {
            TargetName::X86_64V2 => LEVELS[..1].concat(),
            TargetName::X86_64V3 => LEVELS[..2].concat(),
            TargetName::X86_64V4 => LEVELS.concat(),
            TargetName::Aarch64 => Vec::new(),
            _ => host_features(),
        };
        Self { architecture: architecture(target).into(), features: features.into_iter().map(String::from).collect() }
    }

    /// An error gives the reason why this processor cannot run the code.
    pub(super) fn require_host(&self) -> Result<(), String> {
        if self.architecture != ARCH {
            return Err(format!("it is for {}, and this processor is {ARCH}", self.architecture));
        }
        let present = host_features();
        let missing: Vec<&str> = self.features.iter().map(String::as_str).filter(|it| !present.contains(it)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(format!("it needs {}, which this processor lacks; compile it for another target", missing.join(", ")))
    }
}

/// Those features of this processor that LLVM uses without being asked by an intrinsic.
fn host_features() -> Vec<&'static str> {
    macro_rules! detect {
        ($has:ident: $($feature:tt)*) => {
            [$(($feature, std::arch::$has!($feature))),*]
        };
    }
    #[cfg(target_arch = "x86_64")]
    let features = detect!(is_x86_feature_detected:
        "cmpxchg16b" "popcnt" "sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt"
        "movbe" "adx" "tbm" "gfni" "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "avx512ifma" "avx512vbmi"
        "avx512vbmi2" "avx512vnni" "avx512bitalg" "avx512vpopcntdq" "avx512bf16" "avx512fp16" "avxvnni" "avxifma"
        "avxneconvert" "avxvnniint8" "avxvnniint16");
    #[cfg(target_arch = "aarch64")]
    let features = detect!(is_aarch64_feature_detected:
        "lse" "rcpc" "rcpc2" "rdm" "fp16" "fhm" "fcma" "frintts" "dotprod" "i8mm" "bf16" "sha3" "sve" "sve2");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let features: [(&str, bool); 0] = [];
    features.into_iter().filter_map(|(feature, is_present)| is_present.then_some(feature)).collect()
}
