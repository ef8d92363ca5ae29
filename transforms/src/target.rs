//! The processor that code is tuned for.
//!
//! Without `fast-math`, a target decides only how fast code runs, and never what it computes.

use std::fmt;

use serde::{Deserialize, Serialize};

const KIB: u32 = 1024;

/// A target as the option `target=` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TargetName {
    /// The processor that runs the compiler.
    #[serde(rename = "host")]
    Host,
    /// x86-64 with SSE 4.2.
    #[serde(rename = "x86-64-v2")]
    X86_64V2,
    /// x86-64 with AVX2 and FMA.
    #[default]
    #[serde(rename = "x86-64-v3")]
    X86_64V3,
    /// x86-64 with AVX-512.
    #[serde(rename = "x86-64-v4")]
    X86_64V4,
    /// 64-bit Arm with NEON.
    #[serde(rename = "aarch64")]
    Aarch64,
    /// The host, with the 128-bit vectors that the Cranelift back end has.
    #[serde(rename = "cranelift")]
    Cranelift,
}

impl TargetName {
    /// The name in `target=`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::X86_64V2 => "x86-64-v2",
            Self::X86_64V3 => "x86-64-v3",
            Self::X86_64V4 => "x86-64-v4",
            Self::Aarch64 => "aarch64",
            Self::Cranelift => "cranelift",
        }
    }

    /// The named instruction set: for the host, the richest that this processor runs.
    pub fn instruction_set(self) -> Self {
        if matches!(self, Self::Host | Self::Cranelift) { host::instruction_set() } else { self }
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// What the cost models know of a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Target {
    /// The width of a vector register; 0 for scalars only.
    pub vector_bits: u32,
    /// The number of vector registers.
    pub registers: u32,
    /// Whether one instruction multiplies and adds.
    pub has_fma: bool,
    /// Whether one instruction loads or stores some lanes of a vector.
    pub has_masked_access: bool,
    /// Whether one instruction multiplies pairs of 16-bit integers and adds the products of each pair.
    pub has_pair_product: bool,
    /// The size of a core's first-level data cache.
    pub l1_bytes: u32,
    /// The size of a core's second-level cache.
    pub l2_bytes: u32,
}

impl Target {
    /// The size of a cache line on every target.
    pub const CACHE_LINE_BYTES: u32 = 64;

    /// The target of this name. A named one has the smallest caches that are common with its instruction set.
    pub fn new(name: TargetName) -> Self {
        let avx2 = Self {
            vector_bits: 256,
            registers: 16,
            has_fma: true,
            has_masked_access: true,
            has_pair_product: true,
            l1_bytes: 32 * KIB,
            l2_bytes: 512 * KIB,
        };
        match name {
            TargetName::Host => host::with_caches(Self::new(host::instruction_set())),
            TargetName::X86_64V2 => {
                Self { vector_bits: 128, has_fma: false, has_masked_access: false, l2_bytes: 256 * KIB, ..avx2 }
            }
            TargetName::Cranelift => {
                let host = Self::new(TargetName::Host);
                let registers = if name.instruction_set() == TargetName::Aarch64 { 32 } else { 16 };
                Self { vector_bits: 128, registers, has_masked_access: false, has_pair_product: false, ..host }
            }
            TargetName::X86_64V3 => avx2,
            TargetName::X86_64V4 => Self { vector_bits: 512, registers: 32, l2_bytes: 1024 * KIB, ..avx2 },
            TargetName::Aarch64 => Self {
                vector_bits: 128,
                registers: 32,
                has_masked_access: false,
                has_pair_product: false,
                l1_bytes: 64 * KIB,
                ..avx2
            },
        }
    }

    /// How many elements of `bits` each a vector holds; 1 for scalars.
    pub fn lanes(&self, bits: u32) -> i64 {
        i64::from(self.vector_bits / bits.max(1)).max(1)
    }
}

#[cfg(target_arch = "x86_64")]
mod host {
    use std::arch::is_x86_feature_detected as has;
    use std::arch::x86_64::{__cpuid, __cpuid_count, CpuidResult};

    use super::{Target, TargetName};

    /// The leaves of `cpuid` that list the caches: Intel's, and AMD's in the same format.
    const CACHE_LEAVES: [u32; 2] = [4, 0x8000_001D];
    const EXTENDED_RANGE: u32 = 0x8000_0000;
    const MAX_CACHES: u32 = 8;
    /// Two of the types that a cache can have.
    const NO_CACHE: u32 = 0;
    const INSTRUCTION_CACHE: u32 = 2;

    pub(super) fn instruction_set() -> TargetName {
        if has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl") {
            TargetName::X86_64V4
        } else if has!("avx2") && has!("fma") && has!("bmi2") && has!("f16c") {
            TargetName::X86_64V3
        } else {
            TargetName::X86_64V2
        }
    }

    pub(super) fn with_caches(target: Target) -> Target {
        let l1_bytes = data_cache_bytes(1).unwrap_or(target.l1_bytes);
        let l2_bytes = data_cache_bytes(2).unwrap_or(target.l2_bytes);
        Target { l1_bytes, l2_bytes, ..target }
    }

    /// The size of the cache for data at `level`, from the bit fields in which `cpuid` describes each cache.
    fn data_cache_bytes(level: u32) -> Option<u32> {
        // The first leaf of the basic and of the extended range gives the last of that range.
        let is_supported = |&leaf: &u32| leaf <= __cpuid(leaf & EXTENDED_RANGE).eax;
        let leaves = CACHE_LEAVES.into_iter().filter(is_supported);
        let mut caches = leaves.flat_map(|leaf| (0..MAX_CACHES).map(move |position| __cpuid_count(leaf, position)));
        let holds_data = |cache: &CpuidResult| ![NO_CACHE, INSTRUCTION_CACHE].contains(&(cache.eax & 0x1F));
        let level_of = |cache: &CpuidResult| (cache.eax >> 5) & 7;
        let cache = caches.find(|cache| holds_data(cache) && level_of(cache) == level)?;
        let ways = (cache.ebx >> 22) + 1;
        let partitions = ((cache.ebx >> 12) & 0x3FF) + 1;
        let line_bytes = (cache.ebx & 0xFFF) + 1;
        let sets = cache.ecx.checked_add(1)?;
        (ways * partitions).checked_mul(line_bytes)?.checked_mul(sets)
    }
}

/// Any other host is tuned for as a processor with 32 registers of 128 bits.
#[cfg(not(target_arch = "x86_64"))]
mod host {
    use super::{Target, TargetName};

    pub(super) fn instruction_set() -> TargetName {
        TargetName::Aarch64
    }

    pub(super) fn with_caches(target: Target) -> Target {
        target
    }
}
