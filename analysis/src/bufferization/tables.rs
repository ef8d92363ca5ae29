//! Tables keyed by parts of the IR, for look-ups that go through a function roughly in order.
//!
//! Neighbouring keys lie side by side. In a long function, a plain hash map would miss the cache for nearly every key.

use std::ops::Range;

use hashbrown::HashMap;
use tessir_ir_core::{Id, Op, SideTable, Use, Value};

const PAGE_LENGTH: usize = 16;

/// A map from values. Unlike a [`SideTable`], its size does not depend on the rest of the module.
pub(super) struct ValueMap<T> {
    pages: HashMap<usize, [Option<T>; PAGE_LENGTH]>,
}

impl<T: Copy> ValueMap<T> {
    pub(super) fn new() -> Self {
        Self { pages: HashMap::new() }
    }

    pub(super) fn get(&self, value: Value) -> Option<T> {
        self.pages.get(&(value.index() / PAGE_LENGTH))?[value.index() % PAGE_LENGTH]
    }

    pub(super) fn slot(&mut self, value: Value) -> &mut Option<T> {
        let page = self.pages.entry(value.index() / PAGE_LENGTH).or_insert([None; _]);
        &mut page[value.index() % PAGE_LENGTH]
    }
}

/// A list of operands that can be searched.
#[derive(Debug, Default)]
pub(super) struct OperandList {
    operands: Vec<Use>,
    /// Each op's part of `operands`.
    parts: SideTable<Op, Range<u32>>,
}

impl OperandList {
    /// The operands of one op must be appended together, and in order.
    pub(super) fn extend(&mut self, operands: impl IntoIterator<Item = Use>) {
        for operand in operands {
            let position = self.operands.len() as u32;
            let part = &mut self.parts[operand.user()];
            if Range::is_empty(part) {
                part.start = position;
            }
            part.end = position + 1;
            self.operands.push(operand);
        }
    }

    pub(super) fn position(&self, operand: Use) -> Option<usize> {
        let Range { start, end } = self.parts[operand.user()];
        let offset = self.operands[start as usize..end as usize].binary_search(&operand).ok()?;
        Some(start as usize + offset)
    }
}
