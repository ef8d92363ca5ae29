//! `linalg.pack` and `linalg.unpack`: a tensor as tiles, and back.

use tessir_ir_core::define::{Index as Size, *};
use tessir_ir_core::{Builder, Extent, Folded, Ir, Op, Result, Value};

use super::structured::shape_of;
use super::{Index, compute};
use crate::arith::{self, IntPredicate};
use crate::geometry::Mixed;
use crate::interfaces::{Decompose, RequiresSizes, SizeRelation, SizeRequirements, Temporaries};
use crate::scf;
use crate::shaped::{self, read_element};

op! {
    /// Cuts some dimensions into tiles. The result has the source's dimensions, perhaps permuted, and then a tile's.
    Pack = "linalg.pack" {
        operands { source: RankedTensor, dest: RankedTensor, padding_value: Optional<Any>, inner_tiles: Variadic<Size> }
        results { result: RankedTensor = same(dest) }
        attributes { inner_dims_pos: DenseI64ArrayAttr, static_inner_tiles: DenseI64ArrayAttr }
        optional { outer_dims_perm: DenseI64ArrayAttr }
        traits [NoMemoryEffect]
        syntax "$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? \
                (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
                `inner_tiles` `=` mixed($inner_tiles, $static_inner_tiles) `into` $dest attr-dict \
                `:` type($source) `->` type($dest)";
        verify verify_pack;
        fold fold_pack;
        names &["pack"];
    }

    /// Undoes a `linalg.pack`, and drops the padding.
    UnPack = "linalg.unpack" {
        operands { source: RankedTensor, dest: RankedTensor, inner_tiles: Variadic<Size> }
        results { result: RankedTensor = same(dest) }
        attributes { inner_dims_pos: DenseI64ArrayAttr, static_inner_tiles: DenseI64ArrayAttr }
        optional { outer_dims_perm: DenseI64ArrayAttr }
        traits [NoMemoryEffect]
        syntax "$source (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
                `inner_tiles` `=` mixed($inner_tiles, $static_inner_tiles) `into` $dest attr-dict \
                `:` type($source) `->` type($dest)";
        verify verify_unpack;
        fold fold_unpack;
        names &["unpack"];
    }
}

/// How the elements of a packed tensor lie in the plain one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relayout {
    /// The plain dimension for each leading dimension of the packed tensor.
    pub outer_dims: Vec<usize>,
    /// The plain dimension for each dimension of a tile.
    pub tiled_dims: Vec<usize>,
    /// The sizes of a tile.
    pub tiles: Vec<Mixed>,
}

impl Pack {
    /// How the result lies in the source.
    pub fn relayout(self, ir: &Ir) -> Relayout {
        let tiles = Mixed::join(self.static_inner_tiles(ir), self.inner_tiles(ir));
        Relayout::new(shape_of(ir, self.source(ir)).len(), self.outer_dims_perm(ir), self.inner_dims_pos(ir), tiles)
    }
}

impl UnPack {
    /// How the source lies in the result.
    pub fn relayout(self, ir: &Ir) -> Relayout {
        let tiles = Mixed::join(self.static_inner_tiles(ir), self.inner_tiles(ir));
        Relayout::new(shape_of(ir, self.dest(ir)).len(), self.outer_dims_perm(ir), self.inner_dims_pos(ir), tiles)
    }
}

impl Relayout {
    fn new(rank: usize, outer_dims: Option<&[i64]>, tiled_dims: &[i64], tiles: Vec<Mixed>) -> Self {
        let dims = |list: &[i64]| list.iter().map(|&dim| dim as usize).collect();
        let outer_dims = outer_dims.filter(|list| !list.is_empty()).map_or_else(|| (0..rank).collect(), dims);
        Self { outer_dims, tiled_dims: dims(tiled_dims), tiles }
    }

    /// For each plain dimension, the packed dimension that counts its tiles, and any that runs within a tile.
    pub fn packed_dims(&self) -> Vec<(usize, Option<usize>)> {
        let rank = self.outer_dims.len();
        let mut packed = vec![(0, None); rank];
        self.outer_dims.iter().enumerate().for_each(|(outer, &dim)| packed[dim].0 = outer);
        self.tiled_dims.iter().zip(rank..).for_each(|(&dim, inner)| packed[dim].1 = Some(inner));
        packed
    }

    /// The shape that `plain` is packed to, with tiles of the positive sizes `tiles`.
    pub fn packed_shape(&self, plain: &[Extent], tiles: &[Extent]) -> Vec<Extent> {
        let mut counts = plain.to_vec();
        for (&dim, tile) in self.tiled_dims.iter().zip(tiles) {
            let sizes = plain[dim].fixed().zip(tile.fixed());
            counts[dim] = sizes.map(|(size, tile)| size / tile + i64::from(size % tile != 0)).into();
        }
        self.outer_dims.iter().map(|&dim| counts[dim]).chain(tiles.iter().copied()).collect()
    }

    /// The size of the packed dimension `inner`, which is one of a tile.
    fn tile(&self, ir: &Ir, inner: usize) -> Mixed {
        self.tiles[inner - self.outer_dims.len()].folded(ir)
    }

    /// Requires the tiles of the `packed` sizes to cover the `plain` sizes: exactly, or perhaps with padding.
    fn require(&self, plain: &[Mixed], packed: &[Mixed], cover: SizeRelation, requirements: &mut SizeRequirements) {
        requirements.add_equal(&packed[plain.len()..], &self.tiles);
        for (&size, (outer, inner)) in plain.iter().zip(self.packed_dims()) {
            match inner {
                Some(inner) => {
                    let tile = self.tile(requirements.builder, inner);
                    let covered = packed[outer].mul(requirements.builder, tile);
                    requirements.add(size, cover, covered);
                }
                None => requirements.add(size, SizeRelation::Equal, packed[outer]),
            }
        }
    }

    fn has_static_tiles(&self) -> bool {
        self.tiles.iter().all(|tile| tile.as_static().is_some())
    }

    fn verify(&self, ir: &Ir, op: Op, plain: Value, packed: Value) -> Result {
        let shape = shape_of(ir, plain);
        let are_distinct_dims = |dims: &[usize]| {
            let mut is_taken = vec![false; shape.len()];
            dims.iter().all(|&dim| is_taken.get_mut(dim).is_some_and(|it| !std::mem::replace(it, true)))
        };
        op.require(ir, plain.ty(ir).element(ir) == packed.ty(ir).element(ir), "expected one element type")?;
        op.require(ir, are_distinct_dims(&self.tiled_dims), "invalid inner_dims_pos vector")?;
        let is_permutation = self.outer_dims.len() == shape.len() && are_distinct_dims(&self.outer_dims);
        op.require(ir, is_permutation, "outer_dims_perm must be a permutation or empty")?;
        op.require(ir, self.tiles.len() == self.tiled_dims.len(), "expected one tile size per tiled dimension")?;
        op.require(ir, self.tiles.iter().all(|it| it.as_static().is_none_or(|it| it > 0)), "expected positive tiles")?;
        let expected =
            ir.tensor_type(&self.packed_shape(shape, &Mixed::shape(&self.tiles)), plain.ty(ir).element_or_self(ir));
        let complaint = format_args!("expected the packed tensor to fit '{}'", expected.to_text(ir));
        op.require(ir, packed.ty(ir).has_compatible_shape(ir, expected), complaint)
    }
}

fn verify_pack(ir: &Ir, op: Pack) -> Result {
    Mixed::verify_list(ir, *op, "tile size", op.static_inner_tiles(ir), op.inner_tiles(ir))?;
    let source = op.source(ir);
    let relayout = op.relayout(ir);
    relayout.verify(ir, *op, source, op.dest(ir))?;
    if let Some(padding) = op.padding_value(ir) {
        let is_element = source.ty(ir).element(ir) == Some(padding.ty(ir));
        return op.require(ir, is_element, "expected a padding_value of the element type");
    }
    let is_whole = |(&dim, tile): (&usize, &Mixed)| {
        shape_of(ir, source)[dim].fixed().zip(tile.as_static()).is_none_or(|(size, tile)| size % tile == 0)
    };
    let are_whole = relayout.tiled_dims.iter().zip(&relayout.tiles).all(is_whole);
    op.require(ir, are_whole, "needs a padding_value, as a tile does not divide its dimension")
}

fn verify_unpack(ir: &Ir, op: UnPack) -> Result {
    Mixed::verify_list(ir, *op, "tile size", op.static_inner_tiles(ir), op.inner_tiles(ir))?;
    op.relayout(ir).verify(ir, *op, op.dest(ir), op.source(ir))
}

/// `original`, if `result` is certain to have its sizes.
fn if_alike(ir: &Ir, original: Value, result: Value) -> Option<Folded> {
    (original.ty(ir) == result.ty(ir) && result.ty(ir).has_static_shape(ir)).then(|| original.into())
}

fn fold_pack(ir: &Ir, pack: Pack) -> Option<Folded> {
    let unpack = UnPack::defining(ir, pack.source(ir))?;
    let is_inverse = pack.padding_value(ir).is_none() && unpack.relayout(ir) == pack.relayout(ir);
    if is_inverse { if_alike(ir, unpack.source(ir), pack.result(ir)) } else { None }
}

fn fold_unpack(ir: &Ir, unpack: UnPack) -> Option<Folded> {
    let pack = Pack::defining(ir, unpack.source(ir)).filter(|pack| pack.relayout(ir) == unpack.relayout(ir))?;
    if_alike(ir, pack.source(ir), unpack.result(ir))
}

fn counter(b: &mut Builder, dim: usize) -> Mixed {
    Index::build(b, dim as i64).result(b).into()
}

pub(super) struct PackModel;

impl RequiresSizes for PackModel {
    fn require(&self, op: Op, requirements: &mut SizeRequirements) {
        let pack = Pack(op);
        let [plain, packed] = requirements.operand_sizes(op);
        let is_padded = pack.padding_value(requirements.builder).is_some();
        let cover = if is_padded { SizeRelation::AtMost } else { SizeRelation::Equal };
        pack.relayout(requirements.builder).require(&plain, &packed, cover, requirements);
    }
}

impl Decompose for PackModel {
    fn decompose(&self, b: &mut Builder, op: Op, _: &mut Temporaries) -> Vec<Value> {
        let op = Pack(op);
        let source = op.source(b);
        let relayout = op.relayout(b);
        let packed_rank = shape_of(b, op.dest(b)).len();
        let dest = (op.dest(b), b.identity_map(packed_rank));
        let padding = op.padding_value(b);
        if padding.is_none() && relayout.has_static_tiles() {
            let index = |(outer, inner): (usize, Option<usize>)| match inner {
                Some(inner) => {
                    b.dim_expr(outer).mul(b, relayout.tile(b, inner).extent().raw()).add(b, b.dim_expr(inner))
                }
                None => b.dim_expr(outer),
            };
            let map = b.affine_map(packed_rank, 0, relayout.packed_dims().into_iter().map(index));
            return vec![compute(b, &[(source, map)], dest, |_, elements| elements[0])];
        }
        let sizes = shaped::sizes(b, source);
        vec![compute(b, &[], dest, |b, _| {
            let mut indices = Vec::new();
            let mut is_inside = arith::bool_constant(b, true);
            for ((outer, inner), size) in relayout.packed_dims().into_iter().zip(sizes) {
                let mut index = counter(b, outer).to_value(b);
                if let Some(inner) = inner {
                    let tile = relayout.tile(b, inner);
                    let within = counter(b, inner);
                    index = Mixed::from(index).mul(b, tile).add(b, within).to_value(b);
                    let size = size.to_value(b);
                    let is_below = arith::CmpI::build(b, index, size, IntPredicate::Slt).result(b);
                    is_inside = arith::AndI::build(b, is_inside, is_below).result(b);
                }
                indices.push(index);
            }
            let Some(padding) = padding else { return read_element(b, source, &indices) };
            let types = [padding.ty(b)];
            let read = |b: &mut Builder| vec![read_element(b, source, &indices)];
            scf::If::with_branches(b, is_inside, &types, read, |_| vec![padding]).results(b)[0]
        })]
    }
}

pub(super) struct UnPackModel;

impl RequiresSizes for UnPackModel {
    fn require(&self, op: Op, requirements: &mut SizeRequirements) {
        let [packed, plain] = requirements.operand_sizes(op);
        UnPack(op).relayout(requirements.builder).require(&plain, &packed, SizeRelation::AtMost, requirements);
    }
}

impl Decompose for UnPackModel {
    fn decompose(&self, b: &mut Builder, op: Op, _: &mut Temporaries) -> Vec<Value> {
        let op = UnPack(op);
        let source = op.source(b);
        let relayout = op.relayout(b);
        let rank = relayout.outer_dims.len();
        let dest = (op.dest(b), b.identity_map(rank));
        vec![compute(b, &[], dest, |b, _| {
            let mut indices: Vec<_> = relayout.outer_dims.iter().map(|&dim| counter(b, dim).to_value(b)).collect();
            let packed_dims = relayout.packed_dims();
            for (&dim, tile) in relayout.tiled_dims.iter().zip(&relayout.tiles) {
                let outer = packed_dims[dim].0;
                let tile = tile.to_value(b);
                indices.push(arith::RemUI::build(b, indices[outer], tile).result(b));
                indices[outer] = arith::DivUI::build(b, indices[outer], tile).result(b);
            }
            read_element(b, source, &indices)
        })]
    }
}
