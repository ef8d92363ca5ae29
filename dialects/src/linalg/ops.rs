//! The structured ops whose maps or bodies the program states, and the ops within bodies.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::{Index as Counter, *};
use tessir_ir_core::{Folded, Ir, Op, OpDef, Value};

use super::row::pointwise_maps;
use super::structured::{shape_of, stays_in_bounds};
use super::{
    IndexingMaps, IterationSpace, IteratorType, IteratorTypes, Structured, body, canonicalize, syntax, verify,
};
use crate::typing::TensorOrMemRef;

op! {
    /// A loop nest with any indexing maps and any body.
    Generic = "linalg.generic" {
        operands { inputs: Variadic<Any>, outputs: Variadic<AnyShaped> }
        results { result_tensors: Variadic<RankedTensor> }
        attributes { indexing_maps: IndexingMaps, iterator_types: IteratorTypes }
        optional { doc: StringAttr, library_call: StringAttr }
        regions { region: SingleBlock }
        traits [RecursiveEffects, SelfContained]
        effects [Reads(inputs), Reads(outputs), Writes(outputs)]
        parse syntax::parse_generic;
        print syntax::print_generic;
        verify_regions verify::structured;
        canonicalize canonicalize::structured;
        speculatable stays_in_bounds;
        argument_name |ir, op, argument| Some(if is_input(ir, op, argument) { "in" } else { "out" });
    }

    /// Computes each element of the output from the elements at the same place.
    Map = "linalg.map" {
        operands { inputs: Variadic<TensorOrMemRef>, init: TensorOrMemRef }
        results { result: Variadic<AnyTensor> }
        regions { mapper: SingleBlock }
        traits [RecursiveEffects, SelfContained]
        effects [Reads(inputs), Reads(init), Writes(init)]
        parse syntax::parse_map;
        print syntax::print_map;
        verify verify::map;
        verify_regions verify::structured;
        canonicalize canonicalize::structured;
        speculatable stays_in_bounds;
        names &["mapped"];
        argument_name in_or_init;
    }

    /// Combines the elements along some dimensions.
    Reduce = "linalg.reduce" {
        operands { inputs: Variadic<TensorOrMemRef>, inits: Variadic<TensorOrMemRef> }
        results { reduced: Variadic<AnyTensor> }
        attributes { dimensions: DenseI64ArrayAttr }
        regions { combiner: SingleBlock }
        traits [RecursiveEffects, SelfContained, EqualSegments]
        effects [Reads(inputs), Reads(inits), Writes(inits)]
        parse syntax::parse_reduce;
        print syntax::print_reduce;
        verify verify::reduce;
        verify_regions verify::structured;
        canonicalize canonicalize::structured;
        speculatable stays_in_bounds;
        names &["reduced"];
        argument_name in_or_init;
    }

    /// Reorders dimensions: the output's dimension `i` is the input's `permutation[i]`.
    Transpose = "linalg.transpose" {
        operands { input: TensorOrMemRef, init: TensorOrMemRef }
        results { result: Variadic<AnyTensor> }
        attributes { permutation: DenseI64ArrayAttr }
        regions { region: SingleBlock }
        traits [RecursiveEffects, SelfContained]
        effects [Reads(input), Writes(init)]
        parse |parser, state| syntax::parse_rearrangement(parser, state, "permutation");
        print |printer, ir, op| syntax::print_with_dimensions(printer, ir, op, "permutation");
        verify verify::transpose;
        verify_regions body::verify;
        fill_regions body::fill_regions;
        canonicalize canonicalize::transpose;
        speculatable stays_in_bounds;
        names &["transposed"];
    }

    /// Repeats the input along new dimensions.
    Broadcast = "linalg.broadcast" {
        operands { input: TensorOrMemRef, init: TensorOrMemRef }
        results { result: Variadic<AnyTensor> }
        attributes { dimensions: DenseI64ArrayAttr }
        regions { region: SingleBlock }
        traits [RecursiveEffects, SelfContained]
        effects [Reads(input), Writes(init)]
        parse |parser, state| syntax::parse_rearrangement(parser, state, "dimensions");
        print |printer, ir, op| syntax::print_with_dimensions(printer, ir, op, "dimensions");
        verify verify::broadcast;
        verify_regions body::verify;
        fill_regions body::fill_regions;
        canonicalize canonicalize::structured;
        speculatable stays_in_bounds;
        names &["broadcasted"];
    }
}

op! {
    list BODY_OPS;

    /// Ends the body of a structured op with a new element for each init.
    Yield = "linalg.yield" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator, ReturnLike]
        parse syntax::parse_yield;
        print syntax::print_yield;
        verify verify::yielded;
    }

    /// The counter of one loop of the structured op around it.
    Index = "linalg.index" {
        results { result: Counter = _ }
        attributes { dim: I64Attr }
        traits [NoMemoryEffect, DependsOnParent, NonNegative]
        syntax "$dim attr-dict `:` type($result)";
        verify verify::index;
        fold fold_index;
    }
}

fn is_input(ir: &Ir, op: Op, argument: Value) -> bool {
    argument.position(ir) < op.operand_group(ir, 0).len()
}

fn in_or_init(ir: &Ir, op: Op, argument: Value) -> Option<&'static str> {
    Some(if is_input(ir, op, argument) { "in" } else { "init" })
}

/// A named op's body must stay as its name says.
fn fold_index(ir: &Ir, index: Index) -> Option<Folded> {
    let parent = Structured::cast(ir, index.parent(ir)?).filter(|parent| !parent.has_implied_body(ir))?;
    let size = *parent.loop_sizes(ir).get(index.dim(ir) as usize)?;
    (size.fixed() == Some(1)).then(|| ir.index_attr(0).into())
}

pub(super) const SPACES: &[(&OpDef, &dyn IterationSpace)] = &[
    (Generic::DEF, &StatedSpace),
    (Map::DEF, &DerivedSpace(|ir, op| pointwise_maps(ir, op.operands(ir)))),
    (Reduce::DEF, &DerivedSpace(|ir, op| reduce_maps(ir, Reduce(op)))),
    (Transpose::DEF, &DerivedSpace(|ir, op| transpose_maps(ir, Transpose(op)))),
    (Broadcast::DEF, &DerivedSpace(|ir, op| broadcast_maps(ir, Broadcast(op)))),
];

struct StatedSpace;

impl IterationSpace for StatedSpace {
    fn indexing_maps(&self, ir: &Ir, op: Op) -> Vec<AffineMap> {
        Generic(op).indexing_maps(ir)
    }

    fn indexing_map(&self, ir: &Ir, op: Op, position: usize) -> AffineMap {
        let map = op.attr(ir, "indexing_maps").and_then(|maps| maps.as_array(ir)?[position].as_affine_map(ir));
        map.expect("a verified generic has a map for each operand")
    }

    fn iterator_types(&self, ir: &Ir, op: Op) -> Vec<IteratorType> {
        Generic(op).iterator_types(ir)
    }
}

struct DerivedSpace(fn(&Ir, Op) -> Vec<AffineMap>);

impl IterationSpace for DerivedSpace {
    fn indexing_maps(&self, ir: &Ir, op: Op) -> Vec<AffineMap> {
        self.0(ir, op)
    }
}

/// The map from `rank` loops to those that are not `dropped`.
fn without(ir: &Ir, rank: usize, dropped: &[i64]) -> AffineMap {
    ir.projection_map(rank, (0..rank).filter(|&dim| !dropped.contains(&(dim as i64))))
}

fn reduce_maps(ir: &Ir, reduce: Reduce) -> Vec<AffineMap> {
    let rank = reduce.inputs(ir).first().map_or(0, |&input| shape_of(ir, input).len());
    let maps = [ir.identity_map(rank), without(ir, rank, reduce.dimensions(ir))];
    maps.into_iter().flat_map(|map| std::iter::repeat_n(map, reduce.inputs(ir).len())).collect()
}

fn transpose_maps(ir: &Ir, transpose: Transpose) -> Vec<AffineMap> {
    let permutation = transpose.permutation(ir);
    let mut loops: Vec<usize> = (0..permutation.len()).collect();
    loops.sort_by_key(|&counter| permutation[counter]);
    vec![ir.projection_map(permutation.len(), loops), ir.identity_map(permutation.len())]
}

fn broadcast_maps(ir: &Ir, broadcast: Broadcast) -> Vec<AffineMap> {
    let rank = shape_of(ir, broadcast.init(ir)).len();
    vec![without(ir, rank, broadcast.dimensions(ir)), ir.identity_map(rank)]
}
