//! The ops of `linalg` and `tm_tensor` that are no single loop nest. Each model maps whole operands to whole outputs.

mod attention;
mod floats;
mod pack;
mod reorder;
mod winograd;

use tessir_dialects::interfaces::DestinationStyle;
use tessir_dialects::linalg::{
    Pack, Softmax, UnPack, WinogradFilterTransform, WinogradInputTransform, WinogradOutputTransform,
};
use tessir_dialects::tm_tensor::{Attention, Scan, Scatter, Sort, TopK};
use tessir_ir_core::Op;

use super::{Compiled, models};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Slot, Step, Tensor};

models! {
    Softmax => attention::softmax,
    Attention => attention::attention,
    Pack => pack::pack,
    UnPack => pack::unpack,
    WinogradFilterTransform | WinogradInputTransform | WinogradOutputTransform => winograd::transform,
    Scan => reorder::scan,
    Scatter => reorder::scatter,
    Sort => reorder::sort,
    TopK => reorder::top_k,
}

/// An op whose `update` gets the contents of the operands before its inits, and changes those of the inits.
fn updating<'ir>(
    c: &mut Compiler<'ir>,
    op: Op,
    update: impl Fn(&mut Machine<'ir>, &[Tensor], &mut [Tensor]) -> Outcome + 'ir,
) -> Compiled<'ir> {
    let inits = op.interface::<dyn DestinationStyle>(c.ir()).expect("the op has inits").inits(c.ir(), op);
    let operands = c.operands();
    let results = c.results();
    Ok(Step::new(move |m| {
        let mut contents: Vec<_> = operands[..inits.end].iter().map(|&it| contents(m, it)).collect::<Outcome<_>>()?;
        let mut outputs = contents.split_off(inits.start);
        update(m, &contents, &mut outputs)?;
        for (position, output) in outputs.into_iter().enumerate() {
            match results.get(position) {
                Some(&result) => m.set(result, output.into_datum()),
                None => m.write(&m.memref(operands[inits.start + position])?.clone(), output.elements())?,
            }
        }
        Ok(())
    }))
}

fn contents(m: &mut Machine, operand: Slot) -> Outcome<Tensor> {
    match m.get(operand) {
        Datum::MemRef(memref) => m.read(&memref.clone()),
        _ => m.take_tensor(operand),
    }
}

/// For each line of `tensor` along dimension `dim`, the positions of its elements.
fn lines(tensor: &Tensor, dim: usize) -> Vec<Vec<usize>> {
    let length = tensor.sizes()[dim] as usize;
    let stride = tensor.layout.strides[dim] as usize;
    let starts = (0..tensor.elements.len()).filter(|position| (position / stride).is_multiple_of(length));
    starts.map(|start| (0..length).map(|step| start + step * stride).collect()).collect()
}
