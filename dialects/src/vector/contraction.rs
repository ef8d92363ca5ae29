//! Ops that combine many lanes into each lane of the result. [`Accumulation`](super::Accumulation) says which.

use tessir_ir_core::define::*;
use tessir_ir_core::{Context, EnumStorage, Ir, Op, OpState, Parser, Printer, Result, Type};

use super::CombiningKind;
use super::types::{Dimension, RankedVector, dimensions, scalar_of, vector_of};
use crate::arrays::array_property;
use crate::linalg::IndexingMaps;

enum_attr! {
    /// Whether a loop of a contraction runs along the result, or is summed over.
    pub enum IteratorType: EnumStorage::Angled("vector", "iterator_type") => {
        Parallel "parallel" = 0, Reduction "reduction" = 1,
    }
}

array_property! {
    /// Accepts: an array of [`IteratorType`]s, one for each loop.
    IteratorTypes: [IteratorType => IteratorType], "array of iterator types"
}

op! {
    list OPS;

    /// Combines products of lanes with the accumulator, in the order of the loops. Factors are widened to its type.
    Contract = "vector.contract" {
        operands { lhs: RankedVector, rhs: RankedVector, accumulator: Any }
        results { result: Any = same(accumulator) }
        attributes { indexing_maps: IndexingMaps, iterator_types: IteratorTypes }
        defaults { kind: CombiningKind = CombiningKind::Add }
        traits [Pure]
        parse parse_contract;
        print print_contract;
        verify verify_contract;
    }

    /// Each lane of a vector times each lane of another, or times a number. A float accumulator is added by an fma.
    OuterProduct = "vector.outerproduct" {
        operands { lhs: RankedVector, rhs: Any, accumulator: Optional<RankedVector> }
        results { result: RankedVector }
        defaults { kind: CombiningKind = CombiningKind::Add }
        traits [Pure]
        parse parse_outer_product;
        print print_outer_product;
        verify verify_outer_product;
    }

    /// Combines the lanes along some dimensions with the accumulator, in order.
    MultiReduction = "vector.multi_reduction" {
        operands { source: RankedVector, accumulator: Any }
        results { result: Any = same(accumulator) }
        attributes { kind: CombiningKind, reduction_dims: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$kind `,` $source `,` $accumulator attr-dict $reduction_dims `:` type($source) `to` type($result)";
        verify verify_multi_reduction;
    }

    /// The running totals along a dimension, and the last of them. Only an exclusive scan uses its initial value.
    Scan = "vector.scan" {
        operands { source: RankedVector, initial_value: AnyVector }
        results { totals: RankedVector = same(source), last: AnyVector = same(initial_value) }
        attributes { kind: CombiningKind, reduction_dim: I64Attr, is_inclusive as "inclusive": BoolAttr }
        traits [Pure]
        syntax "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)";
        verify verify_scan;
        names &["dest", "accumulated_value"];
    }
}

const TRAITS: [&str; 3] = ["indexing_maps", "iterator_types", "kind"];

fn parse_contract(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let mark = p.mark();
    let traits = p.attr()?;
    let entries = traits.as_dictionary(cx).ok_or_else(|| p.error_at(mark, "expected a dictionary of attributes"))?;
    for &(name, attr) in entries {
        state.set_attr(cx, name.as_str(cx), attr);
    }
    let names = traits.get(cx, "iterator_types").and_then(|names| names.as_array(cx));
    let iterators = names.and_then(|names| names.iter().map(|it| IteratorType::from_keyword(it.as_str(cx)?)).collect());
    let iterators =
        iterators.ok_or_else(|| p.error_at(mark, "expected \"iterator_types\" of parallel and reduction"))?;
    state.set_attr(cx, "iterator_types", IteratorTypes::encode(cx, iterators));
    let operands = p.operands()?;
    p.attr_dict(state)?;
    p.expect(":")?;
    let mut types = p.types()?;
    p.expect("into")?;
    let result = p.ty()?;
    types.push(result);
    let &[lhs, rhs, accumulator] = &*p.resolve_each(&operands, &types)? else {
        return Err(p.op_error("requires three operands"));
    };
    state.add_operands(&[lhs]).add_operands(&[rhs]).add_operands(&[accumulator]).add_results(&[result]);
    Ok(())
}

fn print_contract(p: &mut Printer, ir: &Ir, op: Contract) {
    let maps = IndexingMaps::encode(ir, op.indexing_maps(ir));
    let iterators = ir.array_attr(op.iterator_types(ir).iter().map(|iterator| ir.string_attr(iterator.keyword())));
    let kind = CombiningKind::encode(ir, op.kind(ir));
    p.entries(" {", TRAITS.into_iter().zip([maps, iterators, kind]), "} ");
    p.values(op.operands(ir)).attr_dict(op, &TRAITS);
    p.text(" : ").types_of(&op.operands(ir)[..2]).text(" into ").type_of(op.result(ir));
}

fn outer_product_type(cx: &Context, lhs: Type, rhs: Type) -> Option<Type> {
    let dimensions = [dimensions(cx, lhs), dimensions(cx, rhs)].concat();
    let fits = lhs.is_vector(cx) && lhs.rank(cx) == Some(1) && rhs.rank(cx).is_none_or(|rank| rank == 1);
    (fits && lhs.element(cx) == Some(scalar_of(cx, rhs))).then(|| vector_of(cx, &dimensions, scalar_of(cx, lhs)))
}

const OUTER_PRODUCT_RULE: &str = "requires a vector of rank 1, and another or a number, of one element type";

fn parse_outer_product(p: &mut Parser, state: &mut OpState) -> Result {
    let operands = p.operands()?;
    p.attr_dict(state)?;
    let lhs = p.colon_type()?;
    p.expect(",")?;
    let rhs = p.ty()?;
    let result = outer_product_type(p.context(), lhs, rhs).ok_or_else(|| p.op_error(OUTER_PRODUCT_RULE))?;
    let values = p.resolve_each(&operands, &[lhs, rhs, result][..operands.len().clamp(2, 3)])?;
    state.add_operands(&values[..1]).add_operands(&values[1..2]).add_operands(&values[2..]).add_results(&[result]);
    Ok(())
}

fn print_outer_product(p: &mut Printer, ir: &Ir, op: OuterProduct) {
    p.text(" ").values(op.operands(ir));
    // The kind means nothing without an accumulator; with one, MLIR shows even the default.
    let kind = op.accumulator(ir).map(|_| ("kind", CombiningKind::encode(ir, op.kind(ir))));
    let others = op.discardable_attrs(ir).iter().map(|&(name, attr)| (name.as_str(ir), attr));
    let mut entries: Vec<_> = others.chain(kind).collect();
    entries.sort_by_key(|&(name, _)| name);
    p.entries(" {", entries.into_iter(), "}").text(" : ").types_of(&op.operands(ir)[..2]);
}

fn require_kind(ir: &Ir, op: Op, kind: CombiningKind) -> Result {
    let element = scalar_of(ir, op.results(ir)[0].ty(ir));
    op.require(ir, kind.combiner(ir, element).accepts(ir, element), "has a kind that does not fit its element type")
}

impl Contract {
    /// The size of each loop, if the operands agree on all of them.
    pub(super) fn loop_dimensions(self, ir: &Ir) -> Option<Vec<Dimension>> {
        let mut loops = vec![None; self.iterator_types(ir).len()];
        for (map, operand) in self.indexing_maps(ir).into_iter().zip(self.operands(ir)) {
            for (counter, size) in map.as_projected_permutation(ir)?.into_iter().zip(dimensions(ir, operand.ty(ir))) {
                if *loops.get_mut(counter)?.get_or_insert(size) != size {
                    return None;
                }
            }
        }
        loops.into_iter().collect()
    }
}

fn verify_contract(ir: &Ir, op: Contract) -> Result {
    let maps = op.indexing_maps(ir);
    let iterators = op.iterator_types(ir);
    op.require(ir, maps.len() == 3, "expected an indexing map for each of its three operands")?;
    for (position, (map, operand)) in maps.iter().zip(op.operands(ir)).enumerate() {
        let fits = map.is_projected_permutation(ir)
            && map.symbol_count(ir) == 0
            && map.dim_count(ir) == iterators.len()
            && map.results(ir).len() == dimensions(ir, operand.ty(ir)).len();
        op.require(ir, fits, format_args!("expected map #{position} to pick a distinct loop for each dimension"))?;
    }
    op.require(ir, op.loop_dimensions(ir).is_some(), "expected its operands to give each loop one size")?;
    let mut loops = iterators.iter().enumerate();
    let has_result = loops.all(|(counter, &it)| maps[2].uses_dim(ir, counter) == (it == IteratorType::Parallel));
    op.require(ir, has_result, "expected the result to run along just the parallel loops")?;
    op.require(ir, iterators.contains(&IteratorType::Reduction), "expected at least one contracting dimension")?;
    let factor = scalar_of(ir, op.lhs(ir).ty(ir));
    let total = scalar_of(ir, op.result(ir).ty(ir));
    op.require(ir, factor == scalar_of(ir, op.rhs(ir).ty(ir)), "expected factors of one element type")?;
    let is_same_class = [Type::is_float, Type::is_signless_int].iter().any(|is| is(factor, ir) && is(total, ir));
    let widens = is_same_class && factor.bit_width(ir) < total.bit_width(ir);
    op.require(ir, factor == total || widens, "expected factors of the accumulator's element type, or a narrower one")?;
    require_kind(ir, *op, op.kind(ir))
}

fn verify_outer_product(ir: &Ir, op: OuterProduct) -> Result {
    let product = outer_product_type(ir, op.lhs(ir).ty(ir), op.rhs(ir).ty(ir));
    let product = product.ok_or_else(|| op.error(ir, OUTER_PRODUCT_RULE))?;
    let fits = op.accumulator(ir).iter().chain(op.results(ir)).all(|value| value.ty(ir) == product);
    op.require(ir, fits, "requires a result and an accumulator with the dimensions of both factors")?;
    require_kind(ir, *op, op.kind(ir))
}

/// Requires that `reduced` is `source` without the dimensions `dropped`.
fn require_reduced(ir: &Ir, op: Op, source: Type, dropped: &[i64], reduced: Type) -> Result {
    let all = dimensions(ir, source);
    let is_inside = dropped.iter().all(|dim| (0..all.len() as i64).contains(dim));
    op.require(ir, is_inside, "reduces a dimension that its source lacks")?;
    let kept = all.into_iter().zip(0..).filter(|(_, dim)| !dropped.contains(dim)).map(|(size, _)| size);
    op.require(ir, kept.eq(dimensions(ir, reduced)), "requires the source's shape without the reduced dimensions")?;
    op.require(ir, scalar_of(ir, source) == scalar_of(ir, reduced), "requires one element type")
}

fn verify_multi_reduction(ir: &Ir, op: MultiReduction) -> Result {
    require_reduced(ir, *op, op.source(ir).ty(ir), op.reduction_dims(ir), op.result(ir).ty(ir))?;
    require_kind(ir, *op, op.kind(ir))
}

fn verify_scan(ir: &Ir, op: Scan) -> Result {
    require_reduced(ir, *op, op.source(ir).ty(ir), &[op.reduction_dim(ir)], op.last(ir).ty(ir))?;
    require_kind(ir, *op, op.kind(ir))
}
