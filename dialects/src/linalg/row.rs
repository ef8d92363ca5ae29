//! What a row of the table of named ops means.

use tessir_ir_core::affine::{AffineExpr, AffineMap};
use tessir_ir_core::define::Property;
use tessir_ir_core::{Attr, Context, Ir, Op, Value};

use super::body::Body;
use super::structured::shape_of;
use super::{IndexingMaps, IterationSpace, WindowSteps};

/// The meaning of a named op.
pub(super) struct Row {
    pub(super) indexing: Indexing,
    pub(super) body: Body,
}

/// Where a named op's indexing maps come from, unless its `indexing_maps` attribute gives them.
#[derive(Clone, Copy)]
pub(super) enum Indexing {
    /// Every operand but a scalar is indexed as the output is.
    Pointwise,
    /// As in `"mnk: m k, k n -> m n"`: the loops from the outside in, then the indices of each operand.
    ///
    /// Two letters, as in `hH`, slide a window: they stand for `h * stride + H * dilation`.
    Letters(&'static str),
    /// Only the attribute gives them.
    Stated,
}

impl Indexing {
    /// How many dimensions the sliding window has.
    pub(super) fn window_rank(self) -> usize {
        let Self::Letters(letters) = self else { return 0 };
        letters.split([' ', ',']).skip(1).filter(|index| index.len() == 2 && *index != "->").count()
    }

    /// The maps of an op with these operands, whose attributes `attr` looks up.
    pub(super) fn maps(self, ir: &Ir, operands: &[Value], attr: impl Fn(&str) -> Option<Attr>) -> Vec<AffineMap> {
        match self {
            Self::Pointwise => pointwise_maps(ir, operands),
            Self::Letters(letters) => {
                let window = [attr("strides"), attr("dilations")];
                let maps = ir.derived_attr(letters, window, || {
                    let [strides, dilations] =
                        window.map(|steps| steps.and_then(|steps| WindowSteps::decode(ir, steps)).unwrap_or_default());
                    ir.array_attr(maps_of_letters(ir, letters, &strides, &dilations).into_iter().map(Attr::from))
                });
                IndexingMaps::decode(ir, maps).unwrap_or_default()
            }
            Self::Stated => Vec::new(),
        }
    }
}

pub(super) fn pointwise_maps(ir: &Ir, operands: &[Value]) -> Vec<AffineMap> {
    let rank = operands.last().map_or(0, |&output| shape_of(ir, output).len());
    let identity = ir.identity_map(rank);
    let is_scalar = |operand| shape_of(ir, operand).is_empty();
    operands.iter().map(|&operand| if is_scalar(operand) { ir.minor_identity_map(rank, 0) } else { identity }).collect()
}

fn maps_of_letters(cx: &Context, letters: &str, strides: &[i64], dilations: &[i64]) -> Vec<AffineMap> {
    let (loops, operands) = letters.split_once(':').expect("a row names its loops");
    let counter = |letter| cx.dim_expr(loops.bytes().position(|name| name == letter).expect("a letter is a loop"));
    let mut strides = strides.iter().copied();
    let mut dilations = dilations.iter().copied();
    let mut index = |text: &str| -> AffineExpr {
        let &[position, offset] = text.as_bytes() else { return counter(text.as_bytes()[0]) };
        let offset = counter(offset).mul(cx, dilations.next().unwrap_or(1));
        counter(position).mul(cx, strides.next().unwrap_or(1)).add(cx, offset)
    };
    let operands = operands.split("->").flat_map(|side| side.split(','));
    operands.map(|indices| cx.affine_map(loops.len(), 0, indices.split_whitespace().map(&mut index))).collect()
}

impl Row {
    pub(super) fn of(ir: &Ir, op: Op) -> &'static Self {
        op.interface::<Self>(ir).expect("a named op is registered with its row")
    }
}

impl IterationSpace for Row {
    fn indexing_maps(&self, ir: &Ir, op: Op) -> Vec<AffineMap> {
        // An undeclared attribute of the same name means nothing.
        let declared = |name: &str| op.attr(ir, name).filter(|&attr| op.properties(ir).contains(&Some(attr)));
        let stated = declared("indexing_maps").and_then(|maps| IndexingMaps::decode(ir, maps));
        stated.unwrap_or_else(|| self.indexing.maps(ir, op.operands(ir), declared))
    }
}
