//! The operands of a `linalg.generic` that is about to take the place of a structured op.

use tessir_dialects::linalg::{self, Structured};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Builder, Ir, Value};

/// An operand with its indexing map.
pub(super) type Indexed = (Value, AffineMap);

/// The operands of `op`, each with its map.
pub(super) fn indexed_operands(ir: &Ir, op: Structured) -> Vec<Indexed> {
    op.operands(ir).iter().copied().zip(op.indexing_maps(ir)).collect()
}

pub(super) struct Draft {
    inputs: Vec<Indexed>,
    inits: Vec<Indexed>,
}

impl Draft {
    pub(super) fn with_inits(inits: Vec<Indexed>) -> Self {
        Self { inputs: Vec::new(), inits }
    }

    /// Adds an input unless it is there, and returns its position.
    pub(super) fn add_input(&mut self, input: Indexed) -> usize {
        self.inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        })
    }

    pub(super) fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// Whether some operand's dimension gives the size of each loop of `op`, and a static size where `op` has one.
    pub(super) fn gives_loop_sizes(&self, ir: &Ir, op: Structured) -> bool {
        let mut missing: Vec<_> = op.loop_sizes(ir).into_iter().map(Some).collect();
        for (operand, map) in self.inputs.iter().chain(&self.inits) {
            for (index, size) in map.results(ir).iter().zip(operand.ty(ir).shape(ir).unwrap_or_default()) {
                if let Some(counter) = index.as_dim(ir) {
                    missing[counter].take_if(|wanted| wanted.is_dynamic() || wanted == size);
                }
            }
        }
        missing.iter().all(Option::is_none)
    }

    /// Makes the op, with the loops of `like` and an empty body.
    pub(super) fn build(&self, builder: &mut Builder, like: Structured) -> Structured {
        let (operands, maps): (Vec<_>, Vec<_>) = self.inputs.iter().chain(&self.inits).copied().unzip();
        let (inputs, inits) = operands.split_at(self.inputs.len());
        let iterators = like.iterator_types(builder);
        linalg::generic(builder, inputs, inits, maps, iterators)
    }
}
