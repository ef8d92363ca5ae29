//! Relations between integer points.

use super::Set;

/// Pairs of an input and an output point, which may depend on symbols.
///
/// The coordinates of the underlying set are the input's, then the output's, then the symbols.
#[derive(Clone, Debug)]
pub struct Relation {
    inputs: usize,
    outputs: usize,
    pairs: Set,
}

impl Relation {
    /// Reads the points of `pairs` as pairs. Panics if it has fewer than `inputs + outputs` dimensions.
    pub fn new(inputs: usize, outputs: usize, pairs: Set) -> Self {
        assert!(inputs + outputs <= pairs.dimensions(), "too few dimensions for the relation");
        Self { inputs, outputs, pairs }
    }

    /// The pairs as a set.
    pub fn pairs(&self) -> &Set {
        &self.pairs
    }

    /// The inputs that have an output, followed by the symbols.
    pub fn domain(&self) -> Set {
        self.arranged(self.inputs, Some(0), None)
    }

    /// The outputs that have an input, followed by the symbols.
    pub fn range(&self) -> Set {
        self.arranged(self.outputs, None, Some(0))
    }

    /// The relation from outputs to inputs.
    pub fn inverse(&self) -> Self {
        let pairs = self.arranged(self.inputs + self.outputs, Some(self.outputs), Some(0));
        Self { inputs: self.outputs, outputs: self.inputs, pairs }
    }

    /// This relation followed by `next`. Panics unless `next` takes these outputs and has the same symbols.
    pub fn then(&self, next: &Self) -> Self {
        assert_eq!(self.outputs, next.inputs, "composition of different spaces");
        let inputs = self.inputs;
        let outputs = next.outputs;
        let triple = self.outputs + inputs + outputs;
        let first = self.arranged(triple, Some(self.outputs), Some(0));
        let both = first.intersection(&next.arranged(triple, Some(0), Some(self.outputs + inputs)));
        let pairs = both.mapped(both.dimensions() - self.outputs, |dimension| dimension.checked_sub(self.outputs));
        Self { inputs, outputs, pairs }
    }

    /// Places the input and the output among `width` coordinates, or projects them out. The symbols follow.
    fn arranged(&self, width: usize, input_at: Option<usize>, output_at: Option<usize>) -> Set {
        let paired = self.inputs + self.outputs;
        self.pairs.mapped(width + self.pairs.dimensions() - paired, |dimension| match dimension {
            _ if dimension < self.inputs => Some(input_at? + dimension),
            _ if dimension < paired => Some(output_at? + dimension - self.inputs),
            _ => Some(width + dimension - paired),
        })
    }
}
