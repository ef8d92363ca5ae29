//! `vector.mask`, which confines one op to some of its lanes.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, OpState, Parser, Printer, Result, Type, Value};

use super::transfer::mask_type;
use super::types::{MaskVector, vector_of};
use super::{Accumulation, Gather, TransferRead, TransferWrite};
use crate::arith;

op! {
    list OPS;

    /// Runs the op within it on the lanes whose mask is set. A result has the lanes of `pass_thru` elsewhere.
    Mask = "vector.mask" {
        operands { mask: MaskVector, pass_thru: Optional<Any> }
        results { values: Variadic<Any> }
        regions { body: SingleBlock }
        traits [RecursiveEffects, ModifiesContents]
        parse parse;
        print print;
        verify_regions verify;
        terminator Yield::DEF;
    }

    /// Ends the body of a `vector.mask`.
    Yield = "vector.yield" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator, ReturnLike]
        syntax "attr-dict ($values^ `:` type($values))?";
        parent &["vector.mask"];
    }
}

/// The mask that a `vector.mask` around `op` puts on it.
pub fn enclosing_mask(ir: &Ir, op: Op) -> Option<Value> {
    Some(Mask::cast(ir, op.parent(ir)?)?.mask(ir))
}

/// The type of the mask that `op` takes, if it can be masked.
fn mask_type_of(ir: &Ir, op: Op) -> Option<Type> {
    if let Some(read) = TransferRead::cast(ir, op) {
        Some(mask_type(ir, read.result(ir).ty(ir), read.permutation_map(ir)))
    } else if let Some(write) = TransferWrite::cast(ir, op) {
        Some(mask_type(ir, write.value(ir).ty(ir), write.permutation_map(ir)))
    } else if let Some(gather) = Gather::cast(ir, op) {
        Some(gather.mask(ir).ty(ir))
    } else {
        Some(vector_of(ir, &Accumulation::of(ir, op)?.loops, Type::I1))
    }
}

impl Mask {
    /// The op that is masked, unless the body only yields.
    pub fn masked_op(self, ir: &Ir) -> Option<Op> {
        self.body(ir).ops(ir).find(|&op| mask_type_of(ir, op).is_some())
    }

    /// Replaces the op with its body, where an access takes the mask as its own. Any other op loses the mask.
    pub fn inline(self, ir: &mut Ir) {
        let b = &mut Builder::before(ir, self);
        let mask = self.mask(b);
        if let Some(access) = self.masked_op(b).filter(|&op| Accumulation::of(b, op).is_none()) {
            let own = TransferRead::cast(b, access).and_then(|read| read.mask(b));
            let own = own.or_else(|| TransferWrite::cast(b, access)?.mask(b));
            let own = own.or_else(|| Some(Gather::cast(b, access)?.mask(b)));
            let both = own.map_or(mask, |own| arith::AndI::build(b, own, mask).result(b));
            b.set_operand_group(access, "mask", &[both]);
        }
        let body = self.body(b);
        let mut results = b.inline_body(body, InsertPoint::Before(*self), &[]);
        if let Some(pass_thru) = self.pass_thru(b) {
            results[0] = arith::Select::build(b, mask, results[0], pass_thru).result(b);
        }
        b.replace(self, &results);
    }
}

fn parse(p: &mut Parser, state: &mut OpState) -> Result {
    let mask = p.operand()?;
    let pass_thru = if p.eat(",") { Some(p.operand()?) } else { None };
    let region = p.region(&[])?;
    let ir = p.ir();
    // The custom form leaves out the yield of the masked op's results.
    let ops: Vec<_> = region.ops(ir).collect();
    if let &[op, last] = &*ops
        && Yield::cast(ir, last).is_some_and(|last| last.values(ir).is_empty())
    {
        let results = op.results(ir).to_vec();
        ir.set_operand_group(last, "values", &results);
    }
    p.attr_dict(state)?;
    let mask_type = p.colon_type()?;
    let results = p.optional_arrow_types()?;
    state.add_operands(&[p.resolve(mask, mask_type)?]);
    let pass_thru = match (pass_thru, results.first()) {
        (Some(pass_thru), Some(&ty)) => Some(p.resolve(pass_thru, ty)?),
        (Some(_), None) => return Err(p.op_error("requires a result for its pass-through value")),
        (None, _) => None,
    };
    state.add_operands(pass_thru.as_slice()).add_results(&results).add_region(region);
    Ok(())
}

fn print(p: &mut Printer, ir: &Ir, op: Mask) {
    let first = op.body(ir).first_op(ir).expect("a body has its terminator");
    p.text(" ").values(op.operands(ir)).text(" { ").bare_op(first).text(" }");
    p.attr_dict(op, &[]).text(" : ").type_of(op.mask(ir));
    if !op.values(ir).is_empty() {
        p.text(" -> ").types_of(op.values(ir));
    }
}

fn verify(ir: &Ir, op: Mask) -> Result {
    let body = op.body(ir);
    op.require(ir, body.arguments(ir).is_empty(), "expects a body without arguments")?;
    let yielded = body.last_op(ir).map_or(&[][..], |last| last.operands(ir));
    op.require(ir, ir.types_of(yielded) == ir.types_of(op.values(ir)), "expects results of the types that it yields")?;
    match *body.ops_before_terminator(ir).collect::<Vec<_>>() {
        [] => {}
        [masked] => {
            let expected = mask_type_of(ir, masked).ok_or_else(|| op.error(ir, "holds an op that cannot be masked"))?;
            let complaint = format_args!("expects a mask of type '{}'", expected.to_text(ir));
            op.require(ir, op.mask(ir).ty(ir) == expected, complaint)?;
            op.require(ir, masked.results(ir) == yielded, "expects to yield the results of the masked op")?;
        }
        _ => return Err(op.error(ir, "expects at most one op to mask")),
    }
    let Some(pass_thru) = op.pass_thru(ir).map(|value| value.ty(ir)) else { return Ok(()) };
    let has_lanes = pass_thru.is_vector(ir) && pass_thru.with_element(ir, Type::I1) == op.mask(ir).ty(ir);
    let fits = has_lanes && ir.types_of(op.values(ir)) == [pass_thru];
    op.require(ir, fits, "expects a pass-through value of the type of its one result, and of the mask's shape")
}
