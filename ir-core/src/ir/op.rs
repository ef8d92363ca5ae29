//! Questions about an op.

use std::fmt::Display;
use std::ops::Range;

use super::{Block, Ir, Op, Region, Use, Value};
use crate::define::{Grouping, UNREGISTERED, UnregisteredSlot};
use crate::{Attr, Diagnostic, Location, NamedAttr, OpDef, Trait};

impl Op {
    /// The op's definition. All unregistered ops share one, which has no traits.
    #[inline]
    pub fn def(self, ir: &Ir) -> &'static OpDef {
        ir.ops[self].def
    }

    /// Whether the op belongs to a dialect that the context knows.
    #[inline]
    pub fn is_registered(self, ir: &Ir) -> bool {
        *self.def(ir) != UNREGISTERED
    }

    /// The name, with its dialect.
    pub fn name(self, ir: &Ir) -> &str {
        if !self.is_registered(ir)
            && let Some(name) = self.property(ir, UnregisteredSlot::Name as usize).and_then(|name| name.as_str(ir))
        {
            return name;
        }
        self.def(ir).name()
    }

    /// Whether the op's definition has the trait.
    #[inline]
    pub fn has(self, ir: &Ir, wanted: Trait) -> bool {
        self.def(ir).has(wanted)
    }

    /// The model of the interface `I` (a `dyn Trait`) that is attached to this kind of op.
    #[inline]
    pub fn interface<I: ?Sized + Sync + 'static>(self, ir: &Ir) -> Option<&'static I> {
        ir.registry().interface(self.def(ir))
    }

    /// Where the op came from.
    #[inline]
    pub fn location(self, ir: &Ir) -> Location {
        ir.ops[self].location
    }

    /// The error "'name' op `message`", at the op.
    #[cold]
    pub fn error(self, ir: &Ir, message: impl Display) -> Diagnostic {
        Diagnostic::error(self.location(ir), format!("'{}' op {message}", self.name(ir))).placed(ir)
    }

    /// Nothing if `holds`; else the error "'name' op `message`". Pass `format_args!`, which costs nothing until then.
    #[inline]
    pub fn require(self, ir: &Ir, holds: bool, message: impl Display) -> crate::Result {
        if holds { Ok(()) } else { Err(self.error(ir, message)) }
    }

    /// Whether the op, or one around it, has been erased.
    #[inline]
    pub fn is_erased(self, ir: &Ir) -> bool {
        ir.ops[self].is_erased
    }

    /// All operands.
    #[inline]
    pub fn operands(self, ir: &Ir) -> &[Value] {
        &ir.operand_pool[ir.ops[self].operands.range()]
    }

    /// All operands, each with its position.
    pub fn operand_uses(self, ir: &Ir) -> impl DoubleEndedIterator<Item = Use> + ExactSizeIterator + use<> {
        (0..self.operands(ir).len()).map(move |position| Use::new(self, position))
    }

    /// The positions of the operands that the `group`th declaration of the definition covers.
    #[inline]
    pub fn operand_group_range(self, ir: &Ir, group: usize) -> Range<usize> {
        let data = &ir.ops[self];
        if data.def.operand_grouping != Grouping::Stored {
            return data.def.operand_grouping.range(data.def.operands, data.operands.len as usize, group);
        }
        let ends = self.group_ends(ir);
        let start = if group == 0 { 0 } else { ends[group - 1] };
        start as usize..ends[group] as usize
    }

    /// The operands that the `group`th declaration of the definition covers.
    #[inline]
    pub fn operand_group(self, ir: &Ir, group: usize) -> &[Value] {
        &self.operands(ir)[self.operand_group_range(ir, group)]
    }

    /// The number of operands in each group, if the op stores that; otherwise their total decides it.
    #[inline]
    pub fn operand_group_sizes(self, ir: &Ir) -> impl ExactSizeIterator<Item = usize> + use<'_> {
        (0..self.group_ends(ir).len()).map(move |group| self.operand_group_range(ir, group).len())
    }

    /// Where each operand group ends; empty unless the definition stores that.
    #[inline]
    pub(crate) fn group_ends(self, ir: &Ir) -> &[u32] {
        let data = &ir.ops[self];
        &ir.group_end_pool[data.group_ends as usize..][..data.def.stored_group_count()]
    }

    /// All results.
    #[inline]
    pub fn results(self, ir: &Ir) -> &[Value] {
        &ir.result_pool[ir.ops[self].results.range()]
    }

    /// The results that the `group`th declaration of the definition covers.
    #[inline]
    pub fn result_group(self, ir: &Ir, group: usize) -> &[Value] {
        let def = self.def(ir);
        let results = self.results(ir);
        &results[def.result_grouping.range(def.results, results.len(), group)]
    }

    /// Whether any result is used.
    #[inline]
    pub fn is_used(self, ir: &Ir) -> bool {
        self.results(ir).iter().any(|result| result.is_used(ir))
    }

    /// All regions.
    #[inline]
    pub fn regions(self, ir: &Ir) -> &[Region] {
        &ir.region_pool[ir.ops[self].regions.range()]
    }

    /// The blocks that a terminator may branch to.
    #[inline]
    pub fn successors(self, ir: &Ir) -> &[Block] {
        &ir.successor_pool[ir.ops[self].successors.range()]
    }

    /// One entry for each attribute that the definition declares; `None` if it is absent or has its default.
    #[inline]
    pub fn properties(self, ir: &Ir) -> &[Option<Attr>] {
        let data = &ir.ops[self];
        &ir.property_pool[data.properties as usize..][..data.def.attributes.len()]
    }

    #[inline]
    pub(crate) fn property(self, ir: &Ir, slot: usize) -> Option<Attr> {
        self.properties(ir)[slot]
    }

    /// The attributes that the definition does not declare, sorted by name.
    #[inline]
    pub fn discardable_attrs(self, ir: &Ir) -> &[NamedAttr] {
        ir.ops[self].discardable.and_then(|dictionary| dictionary.as_dictionary(ir)).unwrap_or_default()
    }

    /// The attribute called `name`, declared or not.
    pub fn attr(self, ir: &Ir, name: &str) -> Option<Attr> {
        match self.def(ir).attribute_slot(name) {
            Some(slot) => self.property(ir, slot).or_else(|| self.def(ir).attributes[slot].filled_default(ir)),
            None => ir.ops[self].discardable?.get(ir, name),
        }
    }

    /// The block that holds the op.
    #[inline]
    pub fn block(self, ir: &Ir) -> Option<Block> {
        ir.ops[self].parent
    }

    /// The region that holds the op.
    #[inline]
    pub fn parent_region(self, ir: &Ir) -> Option<Region> {
        self.block(ir)?.region(ir)
    }

    /// The op that holds the op.
    #[inline]
    pub fn parent(self, ir: &Ir) -> Option<Op> {
        self.block(ir)?.parent(ir)
    }

    /// The op itself and then the ops around it, from the inside out.
    pub fn ancestors(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        std::iter::successors(Some(self), |op| op.parent(ir))
    }

    /// Whether `other` is this op or lies within it.
    pub fn contains(self, ir: &Ir, other: Op) -> bool {
        other.ancestors(ir).any(|ancestor| ancestor == self)
    }

    /// The op of `block` that is this op or holds it.
    pub fn ancestor_in(self, ir: &Ir, block: Block) -> Option<Op> {
        self.ancestors(ir).find(|ancestor| ancestor.block(ir) == Some(block))
    }

    /// The next op of the block.
    #[inline]
    pub fn next(self, ir: &Ir) -> Option<Op> {
        ir.ops[self].next
    }

    /// The previous op of the block.
    #[inline]
    pub fn previous(self, ir: &Ir) -> Option<Op> {
        ir.ops[self].previous
    }

    /// Whether the op comes before `other`, which is in the same block. It takes constant time.
    #[inline]
    pub fn is_before(self, ir: &Ir, other: Op) -> bool {
        debug_assert_eq!(self.block(ir), other.block(ir));
        self.order(ir) < other.order(ir)
    }

    /// A key that sorts the ops of one block. Any insertion into the block may change it.
    #[inline]
    pub fn order(self, ir: &Ir) -> impl Ord + Copy + use<> {
        ir.ops[self].order
    }
}
