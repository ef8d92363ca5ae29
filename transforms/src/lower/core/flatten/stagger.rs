//! Starts large buffers at different places within a page.
//!
//! An allocator gives large blocks about the same offset in their pages. Equal subscripts of two such buffers then fall
//! into one set of the first-level cache, and a load from one waits for a store to the other as if they overlapped.

use tessir_dialects::arith::{AndI, IntPredicate, SubI, index_constant};
use tessir_dialects::core;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Builder, Value};

use crate::lower::arithmetic::Arithmetic;
use crate::target::Target;

const PAGE_BYTES: i64 = 4096;
const LINE_BYTES: i64 = Target::CACHE_LINE_BYTES as i64;

/// A page more would be a noticeable waste for a smaller buffer.
const MIN_BYTES: i64 = 16 * PAGE_BYTES;

/// Deals out offsets within a page to the allocations of a module.
#[derive(Default)]
pub(super) struct Stagger {
    dealt: u8,
}

/// Where a buffer starts within a block that is larger than it by `slack`.
pub(super) struct Start {
    /// One less than a power of two.
    pub(super) slack: Value,
    page_offset: i64,
}

impl Stagger {
    /// The start of a buffer of so many `bytes`, unless it is known to be small or needs more than a line's alignment.
    pub(super) fn next(&mut self, b: &mut Builder, bytes: Mixed, alignment: i64) -> Option<Start> {
        if alignment > LINE_BYTES {
            return None;
        }
        let slack = match bytes {
            Mixed::Static(..MIN_BYTES) => return None,
            Mixed::Static(_) => index_constant(b, PAGE_BYTES - 1),
            Mixed::Dynamic(bytes) => {
                let is_large = b.compare(IntPredicate::Sge, bytes, MIN_BYTES);
                let within_page = index_constant(b, PAGE_BYTES - 1);
                b.select(is_large, within_page, alignment - 1)
            }
        };
        // With their bits reversed, consecutive numbers lie far apart: 0, 1/2, 1/4, 3/4 of a page, and so on.
        let fraction = i64::from(self.dealt.reverse_bits());
        self.dealt = self.dealt.wrapping_add(1);
        let page_offset = fraction * PAGE_BYTES / 256 / LINE_BYTES * LINE_BYTES;
        Some(Start { slack, page_offset })
    }
}

impl Start {
    /// The number of bytes from `block` to the start.
    pub(super) fn padding(&self, b: &mut Builder, block: Value) -> Value {
        let address = core::ToInt::build(b, block).result(b);
        let wanted = index_constant(b, self.page_offset);
        let distance = b.binary(SubI::DEF, wanted, address);
        b.binary(AndI::DEF, distance, self.slack)
    }
}
