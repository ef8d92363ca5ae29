//! Lays out the blocks of sequential ops. An `scf.for` becomes:
//!
//! ```mlir
//!   cf.br ^header(%lower : index)
//! ^header(%i: index):
//!   %continues = arith.cmpi slt, %i, %upper : index
//!   cf.cond_br %continues, ^body, ^exit
//! ^body:
//!   %next = arith.addi %i, %step : index
//!   cf.br ^header(%next : index)
//! ^exit:
//! ```
//!
//! That form is for a counter that cannot wrap around. Any other loop tests the distance to its bound at the end of its
//! body. A region is rebuilt from front to back and no block is split, so each op moves at most once.

use smallvec::SmallVec;
use tessir_dialects::arith::{AddI, CmpI, IndexCast, IntPredicate, Overflow, SubI, int_constant};
use tessir_dialects::cf::{Br, CondBr, Switch};
use tessir_dialects::scf::{ExecuteRegion, For, If, IndexSwitch, While, Yield};
use tessir_ir_core::{ApInt, Block, Builder, InsertPoint, Ir, Op, Region, Type, Value};

type Values = SmallVec<[Value; 4]>;

/// Lowers the structured ops of `region`, and those nested in them.
pub(super) fn flatten_region(ir: &mut Ir, region: Region) {
    let mut next = region.entry(ir);
    while let Some(block) = next {
        next = block.next(ir);
        Layout { ir, current: block }.flatten();
    }
}

struct Layout<'a> {
    ir: &'a mut Ir,
    /// The block that was placed last, in which the program goes on.
    current: Block,
}

impl Layout<'_> {
    /// Lowers the ops of the current block, and returns its terminator, which is then in the new current block.
    fn flatten(&mut self) -> Option<Op> {
        let origin = self.current;
        let mut next = self.current.first_op(self.ir);
        while let Some(op) = next {
            next = op.next(self.ir);
            if self.current != origin {
                self.ir.move_op(op, InsertPoint::End(self.current));
            }
            self.lower(op);
        }
        self.current.last_op(self.ir)
    }

    /// Lowers `op` if it is sequential control flow.
    fn lower(&mut self, op: Op) {
        if let Some(op) = For::cast(self.ir, op) {
            if counter_may_wrap(self.ir, op) { self.lower_wrapping_for(op) } else { self.lower_for(op) }
        } else if let Some(op) = If::cast(self.ir, op) {
            self.lower_if(op);
        } else if let Some(op) = While::cast(self.ir, op) {
            self.lower_while(op);
        } else if let Some(op) = IndexSwitch::cast(self.ir, op) {
            self.lower_switch(op);
        } else if let Some(op) = ExecuteRegion::cast(self.ir, op) {
            self.lower_execute_region(op);
        }
    }

    /// Puts `block` next, and goes on in it.
    fn place(&mut self, block: Block) {
        self.ir.move_block_after(block, self.current);
        self.current = block;
    }

    /// Puts a block of a structured op next, lowers its ops and returns its terminator.
    fn place_body(&mut self, block: Block) -> Op {
        self.place(block);
        self.flatten().expect("a verified block has its terminator")
    }

    /// Removes `terminator`, and returns its operands.
    fn take_operands(&mut self, terminator: Op) -> Values {
        let operands = terminator.operands(self.ir).into();
        self.ir.erase(terminator);
        operands
    }

    /// A builder at the end of the current block, with the location of `op`.
    fn append_for(&mut self, op: impl Into<Op>) -> Builder<'_> {
        let location = op.into().location(self.ir);
        Builder::new(self.ir, InsertPoint::End(self.current), location)
    }

    /// A block that is not placed yet, with an argument like each of `values`.
    fn block_like(&mut self, values: impl Fn(&Ir) -> &[Value]) -> Block {
        let block = self.ir.new_block();
        for position in 0..values(self.ir).len() {
            let value = values(self.ir)[position];
            self.ir.add_argument(block, value.ty(self.ir), value.location(self.ir));
        }
        block
    }

    /// Goes on in `exit`, whose arguments replace the results of `op`.
    fn leave_through(&mut self, op: Op, exit: Block) {
        self.place(exit);
        let results = Values::from(exit.arguments(self.ir));
        self.ir.replace(op, &results);
    }

    /// A header tests the counter, and its arguments are the results once the test fails.
    fn lower_for(&mut self, op: For) {
        let body = op.body(self.ir);
        let exit = self.ir.new_block();
        let header = self.block_like(|ir| body.arguments(ir));
        let arguments = Values::from(header.arguments(self.ir));
        let entering = entering_values(self.ir, op);
        for (position, &argument) in arguments.iter().enumerate() {
            self.ir.replace_uses(body.arguments(self.ir)[position], argument);
        }
        self.ir.retain_arguments(body, |_| false);
        Br::build(&mut Builder::before(self.ir, op), &entering, header);

        self.place(header);
        let builder = &mut self.append_for(op);
        let continues = is_below_bound(builder, op, arguments[0]);
        CondBr::build(builder, continues, &[], &[], body, exit);

        let terminator = self.place_body(body);
        let mut next = self.take_operands(terminator);
        let builder = &mut self.append_for(op);
        next.insert(0, advance(builder, op, arguments[0]));
        let back_edge = Br::build(builder, &next, header);
        self.ir.copy_discardable_attrs(op, back_edge);
        self.place(exit);
        self.ir.replace(op, &arguments[1..]);
    }

    /// The end of the body tests the distance to the bound, so a counter that has wrapped is never compared.
    fn lower_wrapping_for(&mut self, op: For) {
        let body = op.body(self.ir);
        let counter = op.induction_variable(self.ir);
        let entering = entering_values(self.ir, op);
        let exit = self.block_like(|ir| op.outputs(ir));
        let builder = &mut Builder::before(self.ir, op);
        let starts = is_below_bound(builder, op, entering[0]);
        CondBr::build(builder, starts, &entering, &entering[1..], body, exit);

        let terminator = self.place_body(body);
        let mut next = self.take_operands(terminator);
        let upper = op.upper(self.ir);
        let step = op.step(self.ir);
        let builder = &mut self.append_for(op);
        let distance = SubI::build(builder, upper, counter).result(builder);
        let continues = CmpI::build(builder, distance, step, IntPredicate::Ugt).result(builder);
        let advanced = AddI::build(builder, counter, step);
        // The sum is used only where it is below the bound, which a back end may know.
        let promise = if op.is_unsigned(builder) { Overflow::NO_UNSIGNED_WRAP } else { Overflow::NO_SIGNED_WRAP };
        advanced.edit(builder).overflow(promise);
        next.insert(0, advanced.result(builder));
        let back_edge = CondBr::build(builder, continues, &next, &next[1..], body, exit);
        self.ir.copy_discardable_attrs(op, back_edge);
        self.leave_through(*op, exit);
    }

    fn lower_while(&mut self, op: While) {
        let before = op.before(self.ir);
        let after = op.after(self.ir);
        let exit = self.ir.new_block();
        let only_forwards =
            after.first_op(self.ir) == after.last_op(self.ir) && op.yielded(self.ir) == after.arguments(self.ir);
        let inits = Values::from(op.inits(self.ir));
        Br::build(&mut Builder::before(self.ir, op), &inits, before);

        let terminator = self.place_body(before);
        let operands = self.take_operands(terminator);
        let again = if only_forwards { before } else { after };
        let mut back_edge =
            *CondBr::build(&mut self.append_for(terminator), operands[0], &operands[1..], &[], again, exit);
        if !only_forwards {
            let terminator = self.place_body(after);
            let next = self.take_operands(terminator);
            back_edge = *Br::build(&mut self.append_for(terminator), &next, before);
        }
        self.ir.copy_discardable_attrs(op, back_edge);
        self.place(exit);
        self.ir.replace(op, &operands[1..]);
    }

    fn lower_if(&mut self, op: If) {
        let condition = op.condition(self.ir);
        let then = op.then_block(self.ir);
        let otherwise = op.else_block(self.ir);
        let exit = self.block_like(|ir| op.outputs(ir));
        CondBr::build(&mut Builder::before(self.ir, op), condition, &[], &[], then, otherwise.unwrap_or(exit));
        self.join(*op, [then].into_iter().chain(otherwise), exit);
    }

    fn lower_switch(&mut self, op: IndexSwitch) {
        let selector = op.selector(self.ir);
        let default = op.default_block(self.ir);
        let cases: Vec<(i64, Block)> = op.case_blocks(self.ir).collect();
        let exit = self.block_like(|ir| op.outputs(ir));
        let builder = &mut Builder::before(self.ir, op);
        // Any narrower type would let a large selector match a small case.
        let mut flag = IndexCast::build(builder, selector, Type::I64).result(builder);
        let origin = case_origin(op.cases(builder));
        if origin != 0 {
            let origin = int_constant(builder, origin, Type::I64);
            flag = SubI::build(builder, flag, origin).result(builder);
        }
        let jumps = cases.iter().map(|&(value, block)| (ApInt::from_i64(64, value - origin), (block, Vec::new())));
        Switch::with_cases(builder, flag, (default, Vec::new()), jumps.collect());
        self.join(*op, cases.into_iter().map(|(_, block)| block).chain([default]), exit);
    }

    fn lower_execute_region(&mut self, op: ExecuteRegion) {
        let blocks: Vec<Block> = op.body(self.ir).blocks(self.ir).collect();
        let exit = self.block_like(|ir| op.outputs(ir));
        Br::build(&mut Builder::before(self.ir, op), &[], blocks[0]);
        self.join(*op, blocks, exit);
    }

    /// Places the blocks of `op`, whose yields become branches to `exit`, and goes on there.
    fn join(&mut self, op: Op, blocks: impl IntoIterator<Item = Block>, exit: Block) {
        for block in blocks {
            let terminator = self.place_body(block);
            if Yield::cast(self.ir, terminator).is_some() {
                let results = self.take_operands(terminator);
                Br::build(&mut self.append_for(terminator), &results, exit);
            }
        }
        self.leave_through(op, exit);
    }
}

/// What to count the cases from so that none is negative: `mlir-opt` cannot read its own print of such a case.
fn case_origin(cases: &[i64]) -> i64 {
    let least = cases.iter().copied().fold(0, i64::min);
    if cases.iter().all(|case| case.checked_sub(least).is_some()) { least } else { 0 }
}

/// The counter and the carried values of the first iteration.
fn entering_values(ir: &Ir, op: For) -> Values {
    [op.lower(ir)].iter().chain(op.inits(ir)).copied().collect()
}

fn less_than(ir: &Ir, op: For) -> IntPredicate {
    if op.is_unsigned(ir) { IntPredicate::Ult } else { IntPredicate::Slt }
}

fn is_below_bound(builder: &mut Builder, op: For, counter: Value) -> Value {
    let upper = op.upper(builder);
    let less = less_than(builder, op);
    CmpI::build(builder, counter, upper, less).result(builder)
}

fn advance(builder: &mut Builder, op: For, counter: Value) -> Value {
    let step = op.step(builder);
    AddI::build(builder, counter, step).result(builder)
}

/// Whether the last step may take the counter past the end of its type, and so back below the bound.
fn counter_may_wrap(ir: &Ir, op: For) -> bool {
    let constant = |value: Value| value.constant(ir)?.as_ap_int(ir);
    match (constant(op.upper(ir)), constant(op.step(ir))) {
        (_, Some(step)) if step.to_u64() == Some(1) => false,
        (Some(upper), Some(step)) => {
            let greatest = upper + &(step - &ApInt::from_i64(step.width(), 1));
            less_than(ir, op).holds(&greatest, upper)
        }
        _ => true,
    }
}
