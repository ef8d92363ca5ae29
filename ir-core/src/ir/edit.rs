//! Changes to ops and values that leave them where they are, and erasure.

use smallvec::SmallVec;

use super::{Block, Ir, Op, Owner, Slot, Span, Use, UseLink, Value, ValueData};
use crate::id::Id;
use crate::{Attr, Location, NamedAttr, Type};

impl Ir {
    /// Makes `operand` use `value`.
    pub fn set_operand(&mut self, operand: Use, value: Value) {
        let slots = self.ops[operand.user()].operands.range();
        assert!(operand.position() < slots.len(), "the op has that operand");
        self.redirect(Slot::from_index(slots.start + operand.position()), value);
    }

    /// Replaces all operands. If the op stores the sizes of its operand groups, their number must stay.
    pub fn set_operands(&mut self, op: impl Into<Op>, values: &[Value]) {
        let op = op.into();
        self.unlink_operands(op);
        self.link_operands(op, values);
        self.touch(op);
    }

    /// Replaces the operands of the group that the op's definition calls `name`.
    pub fn set_operand_group(&mut self, op: impl Into<Op>, name: &str, values: &[Value]) {
        let op = op.into();
        let group = op.def(self).operand_group_named(name);
        let old = op.operand_group_range(self, group);
        let all = op.operands(self);
        let operands = [&all[..old.start], values, &all[old.end..]].concat();
        let start = self.ops[op].group_ends as usize;
        let count = op.group_ends(self).len();
        for end in self.group_end_pool[start..start + count].iter_mut().skip(group) {
            *end = *end - old.len() as u32 + values.len() as u32;
        }
        self.set_operands(op, &operands);
    }

    /// Adds operands to the end of the op's last group.
    pub fn append_operands(&mut self, op: impl Into<Op>, values: &[Value]) {
        let op = op.into();
        if let Some(last) = op.group_ends(self).len().checked_sub(1) {
            self.group_end_pool[self.ops[op].group_ends as usize + last] += values.len() as u32;
        }
        self.set_operands(op, &[op.operands(self), values].concat());
    }

    /// Makes every use of `old` use `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        while let Some(slot) = self.values[old].first_use {
            self.redirect(slot, new);
        }
    }

    /// Makes the uses of `old` that `accepts` picks use `new`.
    pub fn replace_uses_where(&mut self, old: Value, new: Value, mut accepts: impl FnMut(&Ir, Use) -> bool) {
        let picked: SmallVec<[Use; 8]> = old.uses(self).filter(|&operand| accepts(self, operand)).collect();
        for operand in picked {
            self.set_operand(operand, new);
        }
    }

    /// Replaces the results of `op` with `values`, and erases it.
    pub fn replace(&mut self, op: impl Into<Op>, values: &[Value]) {
        let op = op.into();
        assert_eq!(op.results(self).len(), values.len(), "one value for each result of {}", op.name(self));
        for (position, &value) in values.iter().enumerate() {
            self.replace_uses(op.results(self)[position], value);
        }
        self.erase(op);
    }

    /// Replaces the results of `op` with those of `new`, and erases it.
    pub fn replace_with_op(&mut self, op: impl Into<Op>, new: impl Into<Op>) {
        let values = SmallVec::<[Value; 4]>::from_slice(new.into().results(self));
        self.replace(op, &values);
    }

    /// Removes `op` and all within it. Any op that still uses its results must be changed or erased too.
    pub fn erase(&mut self, op: impl Into<Op>) {
        let op = op.into();
        if op.is_erased(self) {
            return;
        }
        for doomed in op.walk(self).collect::<SmallVec<[Op; 8]>>() {
            self.unlink_operands(doomed);
            self.ops[doomed].is_erased = true;
        }
        self.detach(op);
    }

    /// Makes a terminator's successor at `position` be `block`.
    pub fn set_successor(&mut self, op: impl Into<Op>, position: usize, block: Block) {
        let op = op.into();
        self.successor_pool[self.ops[op].successors.range()][position] = block;
        self.touch(op);
    }

    /// Sets the attribute called `name`, declared or not, or with `None` removes it.
    pub fn set_attr(&mut self, op: impl Into<Op>, name: &str, attr: impl Into<Option<Attr>>) {
        let op = op.into();
        let attr = attr.into();
        let def = op.def(self);
        if let Some(slot) = def.attribute_slot(name) {
            self.property_pool[self.ops[op].properties as usize + slot] = def.attributes[slot].stored_form(self, attr);
        } else {
            let name = self.ident(name);
            let others = op.discardable_attrs(self).iter().copied().filter(|&(other, _)| other != name);
            self.ops[op].discardable = self.discardable(others.chain(attr.map(|attr| (name, attr))).collect());
        }
        self.touch(op);
    }

    /// Sets many undeclared attributes at once.
    pub fn add_discardable_attrs(&mut self, op: Op, attrs: &[NamedAttr]) {
        self.ops[op].discardable = self.discardable([attrs, op.discardable_attrs(self)].concat());
        self.touch(op);
    }

    /// Gives `to` the undeclared attributes of `from`, in place of its own.
    pub fn copy_discardable_attrs(&mut self, from: impl Into<Op>, to: impl Into<Op>) {
        self.forget_verification();
        self.ops[to.into()].discardable = self.ops[from.into()].discardable;
    }

    /// Sets where an op came from.
    pub fn set_location(&mut self, op: impl Into<Op>, location: Location) {
        self.ops[op.into()].location = location;
    }

    /// Sets where a block argument came from.
    pub fn set_argument_location(&mut self, argument: Value, location: Location) {
        if let Owner::Block(_, place) = self.values[argument].owner {
            self.argument_locations[place as usize] = location;
        }
    }

    /// Changes a value's type, and nothing else.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.forget_verification();
        self.values[value].ty = ty;
        if let Some(mut journal) = self.journal.take() {
            journal.extend(value.users(self).chain(value.defining_op(self)));
            self.journal = Some(journal);
        }
    }

    /// Appends an argument to `block`.
    pub fn add_argument(&mut self, block: Block, ty: Type, location: Location) -> Value {
        self.forget_verification();
        let owner = Owner::Block(block, self.argument_locations.len() as u32);
        self.argument_locations.push(location);
        let position = block.arguments(self).len() as u32;
        let argument = self.values.alloc(ValueData { ty, first_use: None, owner, position });
        self.blocks[block].arguments.push(argument);
        argument
    }

    /// Keeps the arguments whose positions `keeps` accepts. The others must be unused by the time the IR is verified.
    pub fn retain_arguments(&mut self, block: Block, mut keeps: impl FnMut(usize) -> bool) {
        self.forget_verification();
        let mut arguments = std::mem::take(&mut self.blocks[block].arguments);
        arguments.retain(|argument| keeps(argument.position(self)));
        for (position, &argument) in arguments.iter().enumerate() {
            self.values[argument].position = position as u32;
        }
        self.blocks[block].arguments = arguments;
    }

    /// Gives `op`, whose operands are in no use list, these operands.
    pub(super) fn link_operands(&mut self, op: Op, values: &[Value]) {
        let span = &mut self.ops[op].operands;
        if values.len() > span.len as usize {
            *span = Span::append(&mut self.operand_pool, values.iter().copied());
            self.use_links.resize(self.operand_pool.len(), UseLink { user: op, previous: None, next: None });
        }
        span.len = values.len() as u32;
        for (slot, &value) in span.range().zip(values) {
            self.link_use(Slot::from_index(slot), value);
        }
    }

    fn unlink_operands(&mut self, op: Op) {
        for slot in self.ops[op].operands.range() {
            self.unlink_use(Slot::from_index(slot));
        }
    }

    fn redirect(&mut self, slot: Slot, value: Value) {
        self.unlink_use(slot);
        self.link_use(slot, value);
        self.touch(self.use_links[slot.index()].user);
    }

    #[inline]
    fn link_use(&mut self, slot: Slot, value: Value) {
        self.operand_pool[slot.index()] = value;
        let next = self.values[value].first_use.replace(slot);
        let link = &mut self.use_links[slot.index()];
        link.previous = None;
        link.next = next;
        if let Some(next) = next {
            self.use_links[next.index()].previous = Some(slot);
        }
    }

    fn unlink_use(&mut self, slot: Slot) {
        let UseLink { user, previous, next } = self.use_links[slot.index()];
        debug_assert!(!user.is_erased(self), "an erased op is not changed");
        let value = self.operand_pool[slot.index()];
        match previous {
            Some(previous) => self.use_links[previous.index()].next = next,
            None => self.values[value].first_use = next,
        }
        if let Some(next) = next {
            self.use_links[next.index()].previous = previous;
        }
        if self.journal.is_some()
            && let Some(definer) = value.defining_op(self).or_else(|| value.block(self)?.parent(self))
        {
            self.touch(definer);
        }
    }
}
