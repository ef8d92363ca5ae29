//! Names the element that an access touches, so that equal names are the same element.

use smallvec::SmallVec;
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{AccessOp, AppliedMap};
use tessir_dialects::interfaces::{view_index_map, view_source};
use tessir_ir_core::affine::BinaryOp;
use tessir_ir_core::{Ir, Type, Value};

use crate::loops::views::subscripts_in_source;

/// How many views are looked through.
const MAX_VIEWS: usize = 8;

/// The accesses of one memref whose subscripts differ only by constants. Two of them are the same or do not overlap.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Family {
    memref: Value,
    subscripts: AppliedMap,
    vector: Option<Type>,
}

/// What an access adds to the subscripts of its family.
pub(super) type Offsets = SmallVec<[i64; 4]>;

/// The family of `access`, in the furthest memref into which it can be followed, and its place in the family.
pub(super) fn locate(ir: &Ir, storage: &StorageMap, access: AccessOp) -> (Family, Offsets) {
    let mut memref = access.memref(ir);
    let mut subscripts = access.subscripts(ir).composed(ir);
    let vector = access.vector_type(ir);
    let max_views = if vector.is_some() { 0 } else { MAX_VIEWS };
    for _ in 0..max_views {
        let Some((source, index_map)) = view_source(ir, memref).zip(view_index_map(ir, memref)) else { break };
        let Some(outer) = subscripts_in_source(ir, &index_map, source, &[], &subscripts) else { break };
        memref = source;
        subscripts = outer;
    }
    let subscripts = with_sorted_operands(ir, subscripts);
    // Vectors at different subscripts may overlap, and so may elements under a layout such as a stride of zero.
    if vector.is_some() || !storage.is_injective(ir, memref) {
        return (Family { memref, subscripts, vector }, Offsets::new());
    }
    let (variable, offsets): (SmallVec<[_; 4]>, _) = subscripts
        .results(ir)
        .iter()
        .map(|&subscript| match subscript.as_constant(ir) {
            Some(constant) => (ir.constant_expr(0), constant),
            None => subscript.as_binary_with_constant(ir, BinaryOp::Add).unwrap_or((subscript, 0)),
        })
        .unzip();
    (Family { memref, subscripts: subscripts.with_results(ir, variable), vector }, offsets)
}

/// Gives `[%i + %j]` and `[%j + %i]` one form.
fn with_sorted_operands(ir: &Ir, subscripts: AppliedMap) -> AppliedMap {
    let (dims, symbols) = subscripts.dims_and_symbols(ir);
    if dims.is_sorted() && symbols.is_sorted() {
        return subscripts;
    }
    let mut operands = subscripts.operands().to_vec();
    let (sorted_dims, sorted_symbols) = operands.split_at_mut(dims.len());
    sorted_dims.sort_unstable();
    sorted_symbols.sort_unstable();
    let position = |sorted: &[Value], value: &Value| sorted.partition_point(|other| other < value);
    let dims: Vec<_> = dims.iter().map(|dim| ir.dim_expr(position(sorted_dims, dim))).collect();
    let symbols: Vec<_> = symbols.iter().map(|symbol| ir.symbol_expr(position(sorted_symbols, symbol))).collect();
    let results = subscripts.results(ir).iter().map(|result| result.substitute(ir, &dims, &symbols).simplify(ir));
    AppliedMap::new(subscripts.map().with_results(ir, results), &operands)
}
