//! Packing into tiles, and unpacking.

use tessir_dialects::linalg::{Pack, Relayout, UnPack};
use tessir_dialects::vector::points;
use tessir_ir_core::Extent;

use super::{Compiled, updating};
use crate::interpret::dialects::shaped::Numbers;
use crate::interpret::{Compiler, Machine, Outcome, Tensor};

/// For each element of `packed`, its position in `plain`, unless it is padding.
fn positions(
    m: &Machine,
    relayout: &Relayout,
    tiles: &[i64],
    plain: &Tensor,
    packed: &Tensor,
) -> Outcome<Vec<Option<usize>>> {
    if tiles.iter().any(|&tile| tile <= 0) {
        return Err(m.fault(format_args!("has tiles of size {tiles:?}")));
    }
    let extents = |sizes: &[i64]| sizes.iter().map(|&size| Extent::new(size)).collect::<Vec<_>>();
    let wanted = relayout.packed_shape(&extents(plain.sizes()), &extents(tiles));
    m.require_sizes(packed.sizes(), &wanted.iter().map(|size| size.raw()).collect::<Vec<_>>())?;
    let dims = relayout.packed_dims();
    let position = |point: Vec<i64>| {
        let index = |&(outer, inner): &(usize, Option<usize>)| {
            inner.map_or(point[outer], |inner| point[outer] * packed.sizes()[inner] + point[inner])
        };
        plain.layout.position(&dims.iter().map(index).collect::<Vec<_>>()).map(|position| position as usize)
    };
    Ok(if packed.elements.is_empty() { Vec::new() } else { points(packed.sizes()).map(position).collect() })
}

pub(super) fn pack<'ir>(c: &mut Compiler<'ir>, op: Pack) -> Compiled<'ir> {
    let relayout = op.relayout(c.ir());
    let tiles = Numbers::of(c, &relayout.tiles);
    let padding = op.padding_value(c.ir()).map(|value| c.slot(value));
    updating(c, *op, move |m, inputs, outputs| {
        let sources = positions(m, &relayout, &tiles.get(m)?, &inputs[0], &outputs[0])?;
        for (element, source) in outputs[0].elements.iter_mut().zip(sources) {
            let value = source.map(|source| &inputs[0].elements[source]).or(padding.map(|padding| m.get(padding)));
            element.clone_from(value.ok_or_else(|| m.fault("has a partial tile, but no padding value"))?);
        }
        Ok(())
    })
}

pub(super) fn unpack<'ir>(c: &mut Compiler<'ir>, op: UnPack) -> Compiled<'ir> {
    let relayout = op.relayout(c.ir());
    let tiles = Numbers::of(c, &relayout.tiles);
    updating(c, *op, move |m, inputs, outputs| {
        let targets = positions(m, &relayout, &tiles.get(m)?, &outputs[0], &inputs[0])?;
        for (element, target) in inputs[0].elements.iter().zip(targets) {
            if let Some(target) = target {
                outputs[0].elements[target].clone_from(element);
            }
        }
        Ok(())
    })
}
