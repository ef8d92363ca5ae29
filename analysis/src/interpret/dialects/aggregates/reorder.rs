//! Scans, scatters, sorting and selection.

use tessir_dialects::tm_tensor::{Scan, Scatter, Sort, TopK};
use tessir_dialects::vector::ScanOrder;
use tessir_ir_core::ApInt;

use super::{Compiled, lines, updating};
use crate::interpret::layout::Dims;
use crate::interpret::{Code, Compiler, Datum, Machine, Outcome};

fn without(sizes: &[i64], dim: usize) -> Vec<i64> {
    [&sizes[..dim], &sizes[dim + 1..]].concat()
}

fn holds<'ir>(m: &mut Machine<'ir>, body: &Code<'ir>, arguments: impl IntoIterator<Item = Datum>) -> Outcome<bool> {
    let answer = body.evaluate(m, arguments)?;
    Ok(!m.as_int(&answer)?.is_zero())
}

pub(super) fn scan<'ir>(c: &mut Compiler<'ir>, op: Scan) -> Compiled<'ir> {
    let ir = c.ir();
    let body = c.region(op.regions(ir)[0]);
    let dim = op.dimension(ir) as usize;
    updating(c, *op, move |m, inputs, outputs| {
        let sizes = inputs[0].sizes();
        m.require_sizes(outputs[0].sizes(), sizes)?;
        m.require_sizes(outputs[1].sizes(), &without(sizes, dim))?;
        let combine = |total: &Datum, element: &Datum| body.evaluate(m, [total.clone(), element.clone()]);
        let order = ScanOrder::new(sizes, dim, op.is_inclusive(ir));
        [outputs[0].elements, outputs[1].elements] = order.run(&inputs[0].elements, &outputs[1].elements, combine)?;
        Ok(())
    })
}

pub(super) fn scatter<'ir>(c: &mut Compiler<'ir>, op: Scatter) -> Compiled<'ir> {
    let ir = c.ir();
    let body = c.region(op.regions(ir)[0]);
    let map = op.dimension_map(ir);
    updating(c, *op, move |m, inputs, outputs| {
        let output = &mut outputs[0];
        let rank = output.sizes().len();
        let count = inputs[0].sizes()[0];
        m.require_sizes(inputs[1].sizes(), &[count, map.len() as i64])?;
        let extents = [&vec![1; rank + 1 - inputs[0].sizes().len()], &inputs[0].sizes()[1..]].concat();
        let mut updates = inputs[0].elements.iter();
        for row in 0..count as usize {
            m.spend(1)?;
            let mut origin = Dims::from_elem(0, rank);
            for (&dim, index) in map.iter().zip(&inputs[1].elements[row * map.len()..]) {
                let index = m.as_index(index)?;
                origin[dim as usize] = if index < 0 { index + output.sizes()[dim as usize] } else { index };
            }
            let sizes = output.sizes();
            let is_inside = (0..rank).all(|dim| (0..=sizes[dim] - extents[dim]).contains(&origin[dim]));
            let slice = is_inside.then(|| output.layout.slice(&origin, &extents, &vec![1; rank])).flatten();
            let slice = slice.ok_or_else(|| {
                m.fault(format_args!("is out of bounds: a slice {extents:?} at {origin:?} in size {sizes:?}"))
            })?;
            for (position, update) in slice.positions().zip(&mut updates) {
                let element = &mut output.elements[position as usize];
                *element = body.evaluate(m, [update.clone(), element.clone()])?;
            }
        }
        Ok(())
    })
}

/// Merges as compiled code does, so that the two agree even where the body is no order, as among NaNs.
pub(super) fn sort<'ir>(c: &mut Compiler<'ir>, op: Sort) -> Compiled<'ir> {
    let body = c.region(op.regions(c.ir())[0]);
    let dim = op.dimension(c.ir()) as usize;
    updating(c, *op, move |m, _, outputs| {
        outputs.iter().try_for_each(|output| m.require_sizes(output.sizes(), outputs[0].sizes()))?;
        for line in lines(&outputs[0], dim) {
            let order = merge_sort(line.clone(), |earlier, later| {
                holds(m, &body, outputs.iter().flat_map(|it| [earlier, later].map(|at| it.elements[at].clone())))
            })?;
            for output in &mut *outputs {
                let sorted: Vec<_> = order.iter().map(|&position| output.elements[position].clone()).collect();
                line.iter().zip(sorted).for_each(|(&position, element)| output.elements[position] = element);
            }
        }
        Ok(())
    })
}

fn merge_sort(
    mut items: Vec<usize>,
    mut may_precede: impl FnMut(usize, usize) -> Outcome<bool>,
) -> Outcome<Vec<usize>> {
    let mut run = 1;
    while run < items.len() {
        let mut merged = Vec::with_capacity(items.len());
        for pair in items.chunks(2 * run) {
            let (mut left, mut right) = pair.split_at(run.min(pair.len()));
            while let ([earlier, ..], [later, ..]) = (left, right) {
                let side = if may_precede(*earlier, *later)? { &mut left } else { &mut right };
                merged.extend(side.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        items = merged;
        run *= 2;
    }
    Ok(items)
}

pub(super) fn top_k<'ir>(c: &mut Compiler<'ir>, op: TopK) -> Compiled<'ir> {
    let ir = c.ir();
    let body = c.region(op.regions(ir)[0]);
    let dim = op.dimension(ir) as usize;
    let index_width = op.outputs(ir)[1].ty(ir).element_or_self(ir).bit_width(ir).unwrap_or(64);
    updating(c, *op, move |m, inputs, outputs| {
        m.require_sizes(inputs[inputs.len() - 1].sizes(), inputs[0].sizes())?;
        m.require_sizes(outputs[1].sizes(), outputs[0].sizes())?;
        m.require_sizes(&without(outputs[0].sizes(), dim), &without(inputs[0].sizes(), dim))?;
        for (line, slots) in lines(&inputs[0], dim).into_iter().zip(lines(&outputs[0], dim)) {
            for (position, number) in line.into_iter().zip(0..) {
                let mut value = inputs[0].elements[position].clone();
                let given = inputs.get(1).map(|indices| indices.elements[position].clone());
                let mut index = given.unwrap_or_else(|| ApInt::from_i64(index_width, number).into());
                for &slot in &slots {
                    let held = &outputs[0].elements[slot];
                    let wins = holds(m, &body, [value.clone(), held.clone()])?;
                    let is_tie = wins == holds(m, &body, [held.clone(), value.clone()])?;
                    let held_index = &mut outputs[1].elements[slot];
                    if wins || is_tie && m.as_int(&index)?.compare_signed(m.as_int(held_index)?).is_lt() {
                        std::mem::swap(&mut index, held_index);
                    }
                    if wins {
                        std::mem::swap(&mut value, &mut outputs[0].elements[slot]);
                    }
                }
            }
        }
        Ok(())
    })
}
