//! The transforms of a Winograd convolution.

use tessir_dialects::linalg::TileTransform;
use tessir_dialects::vector::points;
use tessir_ir_core::{Extent, Op};

use super::floats::{Floats, apply};
use super::{Compiled, updating};
use crate::interpret::layout::Dims;
use crate::interpret::{Compiler, Datum, Machine, Outcome};

pub(super) fn transform<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    let transform = TileTransform::of(ir, op);
    let floats = Floats::of(ir, op.operands(ir)[0]);
    let input_map = transform.input_map(ir);
    let point_map = transform.point_map(ir);
    let row_of = move |m: &mut Machine, floats: &Floats, side: usize, row: i64| -> Outcome<Vec<Datum>> {
        let length = transform.sides[side].sizes()[1] as usize;
        let entries = transform.sides[side].entries().skip(row as usize * length).take(length);
        entries.map(|entry| floats.constant(m, entry)).collect()
    };
    updating(c, op, move |m, inputs, outputs| {
        let shape =
            transform.output_shape(&inputs[0].sizes().iter().map(|&size| Extent::new(size)).collect::<Vec<_>>());
        let shape = shape.ok_or_else(|| m.fault("has an input whose sizes do not suit its 'fmr'"))?;
        let sizes: Vec<_> = shape.iter().map(|size| size.raw()).collect();
        m.require_sizes(outputs[0].sizes(), &sizes)?;
        for (element, indices) in outputs[0].elements.iter_mut().zip(points(&sizes)) {
            let point: Dims = point_map.evaluate(ir, &indices).unwrap_or_default();
            let left = row_of(m, &floats, 0, point[0])?;
            let right = row_of(m, &floats, 1, point[1])?;
            let mut columns = Vec::new();
            for column in 0..right.len() as i64 {
                let place = |row: i64| input_map.evaluate::<Dims>(ir, &[&[row, column], &point[2..]].concat());
                let position = |row| m.position_in(&inputs[0], &place(row).unwrap_or_default());
                let positions: Vec<_> = (0..left.len() as i64).map(position).collect::<Outcome<_>>()?;
                columns.push(floats.dot(m, left.iter().zip(positions).map(|(it, at)| [it, &inputs[0].elements[at]]))?);
            }
            let value = floats.dot(m, right.iter().zip(&columns).map(Into::into))?;
            *element = match transform.scale.map(|scale| floats.constant(m, scale)).transpose()? {
                Some(scale) => apply(m, &floats.add, [element, &apply(m, &floats.multiply, [&scale, &value])?])?,
                None => value,
            };
        }
        Ok(())
    })
}
