//! How the sizes of an op's operands must relate at run time.

use tessir_ir_core::{Builder, Ir, Op, Value};

use crate::geometry::Mixed;

/// How one size must compare to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SizeRelation {
    /// The two are equal.
    Equal,
    /// The first is not greater than the second.
    AtMost,
    /// The first is a subscript of a dimension whose size is the second.
    Indexes,
}

/// Something without which an op is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SizeRequirement {
    /// A size, or the end of a range of indices.
    pub lhs: Mixed,
    /// How it must compare to `rhs`.
    pub relation: SizeRelation,
    /// The other size.
    pub rhs: Mixed,
}

/// An op that is defined only for some dynamic sizes.
///
/// Structured linalg ops and [elementwise](tessir_ir_core::Trait::Elementwise) ops need no model.
pub trait RequiresSizes: Sync {
    /// States what `op` requires.
    fn require(&self, op: Op, requirements: &mut SizeRequirements<'_, '_>);
}

/// The model of an op whose requirements a function states.
pub(crate) struct Requires(pub(crate) fn(Op, &mut SizeRequirements));

impl RequiresSizes for Requires {
    fn require(&self, op: Op, requirements: &mut SizeRequirements) {
        self.0(op, requirements);
    }
}

/// The rule that all tensors and memrefs among the operands have the same sizes.
pub(crate) fn operands_agree(op: Op, requirements: &mut SizeRequirements) {
    let ir = &*requirements.builder;
    let mut operands = op.operands(ir).to_vec();
    operands.retain(|operand| operand.ty(ir).is_tensor(ir) || operand.ty(ir).is_memref(ir));
    for pair in operands.windows(2) {
        let ours = requirements.sizes(pair[0]);
        let theirs = requirements.sizes(pair[1]);
        requirements.add_equal(&ours, &theirs);
    }
}

/// Collects the requirements of one op, and builds the sizes that they compare.
pub struct SizeRequirements<'a, 'ir> {
    /// Builds where the op's operands are known.
    pub builder: &'a mut Builder<'ir>,
    pub(crate) size_of: &'a mut dyn FnMut(&mut Ir, Value, usize) -> Mixed,
    pub(crate) found: Vec<SizeRequirement>,
}

impl SizeRequirements<'_, '_> {
    /// The sizes of the tensor or memref `shaped`; none if it is unranked.
    pub fn sizes(&mut self, shaped: Value) -> Vec<Mixed> {
        let rank = shaped.ty(self.builder).rank(self.builder).unwrap_or(0);
        (0..rank).map(|dimension| (self.size_of)(self.builder, shaped, dimension)).collect()
    }

    /// The sizes of each of the first `N` operands of `op`.
    pub(crate) fn operand_sizes<const N: usize>(&mut self, op: Op) -> [Vec<Mixed>; N] {
        std::array::from_fn(|position| self.sizes(op.operands(self.builder)[position]))
    }

    /// Requires `sizes` to be those that the type of the result of `op` states.
    pub(crate) fn add_result_sizes(&mut self, op: Op, sizes: &[Mixed]) {
        let ty = op.results(self.builder)[0].ty(self.builder);
        let shape = ty.shape(self.builder).unwrap_or_default().to_vec();
        for (&size, stated) in sizes.iter().zip(shape) {
            self.add(size, SizeRelation::Equal, stated.fixed().map_or(size, Mixed::Static));
        }
    }

    /// Adds a requirement, unless it plainly holds.
    pub fn add(&mut self, lhs: Mixed, relation: SizeRelation, rhs: Mixed) {
        let lhs = lhs.folded(self.builder);
        let rhs = rhs.folded(self.builder);
        let is_less = lhs.as_static().zip(rhs.as_static()).is_some_and(|(lhs, rhs)| lhs < rhs);
        let holds = match relation {
            SizeRelation::Equal => lhs == rhs,
            SizeRelation::AtMost => lhs == rhs || is_less,
            SizeRelation::Indexes => is_less,
        };
        if !holds {
            self.found.push(SizeRequirement { lhs, relation, rhs });
        }
    }

    /// Requires the sizes at each position to be equal.
    pub fn add_equal(&mut self, ours: &[Mixed], theirs: &[Mixed]) {
        for (&ours, &theirs) in ours.iter().zip(theirs) {
            self.add(ours, SizeRelation::Equal, theirs);
        }
    }
}
