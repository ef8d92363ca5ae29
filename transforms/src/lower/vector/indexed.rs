//! Gathers and scatters of any rank, expanding loads and compressing stores become gathers and scatters of rank 1.

use tessir_dialects::arith::{self, AtomicRmwKind};
use tessir_dialects::vector::{self, Gather, ScanOrder, Scatter};
use tessir_ir_core::{Builder, Op, Result, Type, Value};

use super::accumulate::scan_lanes;
use super::lanes;

pub(super) fn flatten(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    let base = op.operands(b)[0];
    let start = op.operand_group(b, 1).to_vec();
    let vectors = op.operands(b)[1 + start.len()..].to_vec();
    let vectors: Vec<_> = vectors.into_iter().map(|vector| lanes::flatten(b, vector)).collect();
    let [indices, mask, vector] = match *vectors {
        [mask, vector] => [set_lanes_before(b, mask), mask, vector],
        _ => [vectors[0], vectors[1], vectors[2]],
    };
    let Some(ty) = op.results(b).first().map(|result| result.ty(b)) else {
        Scatter::build(b, base, &start, indices, mask, vector, None);
        return Ok(Vec::new());
    };
    let gathered = Gather::build(b, base, &start, indices, mask, vector).result(b);
    Ok(vec![lanes::reshape(b, gathered, ty)])
}

/// For each lane, how many of those before it are set.
fn set_lanes_before(b: &mut Builder, mask: Value) -> Value {
    let counts_type = mask.ty(b).with_element(b, Type::I32);
    let order = ScanOrder::new(&vector::sizes(b, counts_type), 0, false);
    let ones = arith::ExtUI::build(b, mask, counts_type).result(b);
    let zero = arith::int_constant(b, 0, Type::I32);
    let zero = lanes::flatten(b, zero);
    scan_lanes(b, order, AtomicRmwKind::AddI, [ones, zero])[0]
}
