//! Softmax and attention.

use tessir_dialects::linalg::{EmptyRows, Softmax};
use tessir_dialects::tm_tensor::Attention;
use tessir_ir_core::{ApFloat, ApInt, Scalar};

use super::floats::{Floats, apply};
use super::{Compiled, lines, updating};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Tensor};

impl Floats {
    fn softmax(&self, m: &mut Machine, values: &mut Tensor, dim: usize, empty_rows: EmptyRows) -> Outcome {
        let lowest = m.constant(empty_rows.lowest(m.ir, self.ty))?;
        let zero = self.constant(m, 0.0)?;
        let one = self.constant(m, 1.0)?;
        for line in lines(values, dim) {
            let row = line.iter().map(|&position| &values.elements[position]);
            let maximum = row.clone().try_fold(lowest.clone(), |most, x| apply(m, &self.maximum, [x, &most]))?;
            let numerator = |x| apply(m, &self.exp, [&apply(m, &self.subtract, [x, &maximum])?]);
            let numerators: Vec<_> = row.map(numerator).collect::<Outcome<_>>()?;
            let mut sum = numerators.iter().try_fold(zero.clone(), |sum, x| apply(m, &self.add, [x, &sum]))?;
            if empty_rows == EmptyRows::Zero {
                sum = apply(m, &self.maximum, [&sum, &one])?;
            }
            for (position, numerator) in line.into_iter().zip(&numerators) {
                values.elements[position] = apply(m, &self.divide, [numerator, &sum])?;
            }
        }
        Ok(())
    }

    /// Sets each matrix of `output` to the product of one of `lhs` and one whose element `rhs` gives.
    fn product<'a>(
        &self,
        m: &mut Machine,
        lhs: &Tensor,
        rhs: impl Fn(usize, usize, usize) -> &'a Datum,
        output: &mut Tensor,
    ) -> Outcome {
        let [rows, columns] = matrix_sizes(output);
        let [_, depth] = matrix_sizes(lhs);
        for (position, total) in output.elements.iter_mut().enumerate() {
            let row = position / columns;
            let factors = |k| [&lhs.elements[row * depth + k], rhs(row / rows, k, position % columns)];
            *total = self.dot(m, (0..depth).map(factors))?;
        }
        Ok(())
    }
}

fn matrix_sizes(tensor: &Tensor) -> [usize; 2] {
    tensor.sizes().last_chunk().map_or([0; 2], |sizes| sizes.map(|size| size as usize))
}

pub(super) fn softmax<'ir>(c: &mut Compiler<'ir>, op: Softmax) -> Compiled<'ir> {
    let floats = Floats::of(c.ir(), op.input(c.ir()));
    let dim = op.dimension(c.ir()) as usize;
    updating(c, *op, move |m, inputs, outputs| {
        m.require_sizes(outputs[0].sizes(), inputs[0].sizes())?;
        outputs[0].clone_from(&inputs[0]);
        floats.softmax(m, &mut outputs[0], dim, EmptyRows::NaN)
    })
}

pub(super) fn attention<'ir>(c: &mut Compiler<'ir>, op: Attention) -> Compiled<'ir> {
    let ir = c.ir();
    let floats = Floats::of(ir, op.inputs(ir)[0]);
    let format = floats.ty.float_format(ir).expect("the verifier asks for floats");
    let stated_scale = op.scale(ir);
    updating(c, *op, move |m, inputs, outputs| {
        let [queries, depth] = matrix_sizes(&inputs[0]);
        let [keys, width] = matrix_sizes(&inputs[2]);
        let batch = &inputs[0].sizes()[..inputs[0].sizes().len() - 2];
        let batched = |sizes: [usize; 2]| [batch, &sizes.map(|size| size as i64)].concat();
        m.require_sizes(outputs[0].sizes(), &batched([queries, width]))?;
        for (input, sizes) in inputs[1..].iter().zip([[keys, depth], [keys, width], [queries, keys]]) {
            m.require_sizes(input.sizes(), &batched(sizes))?;
        }

        let mut scores = m.filled(&batched([queries, keys]), Datum::Undefined(*op))?;
        let key = |matrix, k, key| &inputs[1].elements[(matrix * keys + key) * depth + k];
        floats.product(m, &inputs[0], key, &mut scores)?;
        let length = ApFloat::from_signed(format, &ApInt::from_u64(64, depth as u64)).into();
        let (scaling, factor) = match stated_scale {
            Some(scale) => (&floats.multiply, floats.constant(m, scale)?),
            None => (&floats.divide, apply(m, &floats.sqrt, [&length])?),
        };
        let seen = floats.constant(m, 0.0)?;
        let hidden = floats.constant(m, f64::NEG_INFINITY)?;
        for (position, score) in scores.elements.iter_mut().enumerate() {
            *score = apply(m, scaling, [score, &factor])?;
            let Some(entry) = inputs.get(3).map(|mask| &mask.elements[position]) else { continue };
            let is_seen = entry.as_scalar().and_then(Scalar::as_int).map(|bit| !bit.is_zero());
            let bias = is_seen.map_or(entry, |is_seen| if is_seen { &seen } else { &hidden });
            *score = apply(m, &floats.add, [score, bias])?;
        }
        floats.softmax(m, &mut scores, batch.len() + 1, EmptyRows::Zero)?;
        let value = |matrix, key, column| &inputs[2].elements[(matrix * keys + key) * width + column];
        floats.product(m, &scores, value, &mut outputs[0])
    })
}
