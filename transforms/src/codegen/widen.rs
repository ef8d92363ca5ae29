//! The vectoriser of scalar code: it repeats elementwise ops on vectors, and leaves scalar what all lanes share.

use smallvec::SmallVec;
use tessir_dialects::vector;
use tessir_ir_core::{Attr, Builder, Context, Extent, Ir, Op, OpDef, OpState, Trait, Type, Value};

/// An elementwise op on numbers, apart from its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    def: &'static OpDef,
    properties: SmallVec<[Option<Attr>; 2]>,
    result: Type,
}

impl Operation {
    /// The op of this kind with default attributes, which gives a `result`.
    pub fn new(def: &'static OpDef, result: Type) -> Self {
        Self { def, properties: SmallVec::new(), result }
    }

    /// What `op` does, if it maps numbers to one number and has no effect.
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        let &[result] = op.results(ir) else { return None };
        let is_elementwise = op.has(ir, Trait::Elementwise) && op.is_effect_free(ir) && op.regions(ir).is_empty();
        let is_on_numbers = op.operands(ir).iter().chain([&result]).all(|value| is_number(ir, value.ty(ir)));
        let has_plain_operands = op.operand_group_sizes(ir).all(|size| size == 1);
        let operation = Self { def: op.def(ir), properties: op.properties(ir).into(), result: result.ty(ir) };
        (is_elementwise && is_on_numbers && has_plain_operands).then_some(operation)
    }

    /// The kind of op.
    pub fn def(&self) -> &'static OpDef {
        self.def
    }

    /// The type of a scalar result.
    pub fn result(&self) -> Type {
        self.result
    }

    /// Makes the op. If an operand is a vector, so is the result, and the scalar operands are broadcast.
    pub fn build(&self, builder: &mut Builder, operands: &[Value]) -> Value {
        let lanes = operands.iter().map(|&operand| lanes_of(builder, operand)).max().unwrap_or(1);
        let mut state = OpState::new(self.def);
        for &operand in operands {
            state.add_operands(&[widen(builder, operand, lanes)]);
        }
        for (slot, property) in self.properties.iter().enumerate() {
            if let &Some(property) = property {
                state.set_property(builder, slot, property);
            }
        }
        state.add_results(&[widened_type(builder, self.result, lanes)]);
        builder.create(&state).results(builder)[0]
    }
}

/// Whether a vector can hold elements of type `ty`, and arith can compute with them.
pub fn is_number(cx: &Context, ty: Type) -> bool {
    ty.is_float(cx) || ty.is_signless_int(cx) || ty == Type::INDEX
}

/// The number of elements in a vector; 1 for a scalar.
pub fn lanes_of(ir: &Ir, value: Value) -> i64 {
    value.ty(ir).element_count(ir).unwrap_or(1)
}

/// A vector of `lanes` elements, or the element itself for one lane.
pub fn widened_type(cx: &Context, element: Type, lanes: i64) -> Type {
    if lanes == 1 { element } else { cx.vector_type(&[Extent::new(lanes)], element) }
}

/// `value` in each of so many lanes, unless it is a vector already.
pub fn widen(builder: &mut Builder, value: Value, lanes: i64) -> Value {
    if lanes == 1 || value.ty(builder).is_vector(builder) {
        return value;
    }
    let ty = widened_type(builder, value.ty(builder), lanes);
    vector::Broadcast::build(builder, value, ty).result(builder)
}
