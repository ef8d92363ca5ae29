//! Rearranges constants when the program is compiled, not each time that it runs.

use hashbrown::HashMap;
use tessir_dialects::{arith, linalg};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Context, Ir, Op, Result, pass};

pass! {
    /// Replaces a transpose of a constant, such as a model's weights, with the transposed constant.
    pub struct LinalgFoldConstantTransposes("linalg-fold-constant-transposes", Function);
}

impl Pass for LinalgFoldConstantTransposes {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut transposer = Transposer::default();
        for op in root.walk(ir).filter_map(|op| linalg::Transpose::cast(ir, op)).collect::<Vec<_>>() {
            let order: Vec<_> = op.permutation(ir).iter().map(|&dim| dim as usize).collect();
            let constant = op.input(ir).constant(ir).and_then(|constant| transposer.transposed(ir, constant, order));
            if let Some(constant) = constant.filter(|constant| constant.ty(ir) == Some(op.init(ir).ty(ir))) {
                let transposed = arith::constant(&mut Builder::before(ir, op), constant);
                ir.replace(op, &[transposed]);
                log.count("folded-transposes", 1);
            }
        }
        Ok(())
    }
}

/// Transposes each constant once, however many ops ask for it.
#[derive(Default)]
struct Transposer(HashMap<(Attr, Vec<usize>), Option<Attr>>);

impl Transposer {
    /// The constant whose dimension `i` is dimension `order[i]` of `constant`, if its elements are at hand.
    fn transposed(&mut self, cx: &Context, constant: Attr, order: Vec<usize>) -> Option<Attr> {
        *self.0.entry((constant, order)).or_insert_with_key(|(_, order)| transpose(cx, constant, order))
    }
}

fn transpose(cx: &Context, constant: Attr, order: &[usize]) -> Option<Attr> {
    let ty = constant.ty(cx)?;
    let elements = constant.as_elements(cx)?;
    let shape = ty.shape(cx)?;
    let transposed = cx.tensor_type(&order.iter().map(|&dim| shape[dim]).collect::<Vec<_>>(), ty.element(cx)?);
    if elements.is_splat() || elements.is_empty() {
        return constant.reshaped(cx, transposed);
    }
    let sizes: Vec<_> = shape.iter().map(|size| size.raw() as usize).collect();
    // The position in `constant` of each element of the result, built up one dimension at a time.
    let mut positions = vec![0];
    for &dim in order {
        let size = sizes[dim];
        let stride = sizes[dim + 1..].iter().product::<usize>();
        positions =
            positions.into_iter().flat_map(|start| (0..size).map(move |index| start + index * stride)).collect();
    }
    let mut bytes = Vec::new();
    for position in positions {
        bytes.extend_from_slice(elements.bytes_at(position)?);
    }
    cx.dense_attr_from_bytes(transposed, bytes)
}
