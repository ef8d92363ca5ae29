//! What the bufferization pass offers to the models of ops.

use tessir_ir_core::{Attr, Builder, Ir, Op, Result, Type, Use, Value};

use super::BufferFacts;

/// The buffer types that have been found so far.
pub trait BufferTypes {
    /// The results of the analysis.
    fn facts(&self) -> &dyn BufferFacts;

    /// The type of the buffer that the op gets for a tensor operand.
    fn operand_type(&self, ir: &Ir, operand: Use) -> Result<Type>;

    /// The function type, on buffers, of what `call` calls.
    fn callee_type(&self, ir: &Ir, call: Op) -> Result<Type>;
}

/// Makes the ops that bufferization needs again and again, as the options of the pass say.
pub trait BufferRewriter: BufferTypes {
    /// The buffer type of a result or block argument that was a tensor.
    fn buffer_type(&self, ir: &Ir, value: Value) -> Result<Type>;

    /// Whether the [`stored_operand`](super::Bufferizable::stored_operand) of `written` need not be stored.
    fn is_idle_write(&self, written: Use) -> bool;

    /// A new buffer.
    fn allocate(&mut self, builder: &mut Builder, ty: Type, dynamic_sizes: &[Value]) -> Value;

    /// A new buffer with the identity layout, and the sizes and contents of `buffer`, which others may change.
    fn duplicate(&mut self, builder: &mut Builder, buffer: Value) -> Result<Value>;

    /// A contiguous copy of the unranked `buffer`, whose strides may be any.
    fn copy_unranked(&mut self, builder: &mut Builder, buffer: Value) -> Result<Value>;

    /// `buffer` as a value of type `ty`: a cast of it if its layout is sure to fit, or else a copy.
    fn convert(&mut self, builder: &mut Builder, buffer: Value, ty: Type) -> Result<Value>;

    /// A read-only buffer that holds `elements`.
    fn constant(&mut self, builder: &mut Builder, elements: Attr, ty: Type) -> Result<Value>;

    /// Gives the results of `op` their buffer types, and casts its operands to the types of their aliases. That is all
    /// that an op needs which only hands buffers on. Block arguments get their types without it.
    fn retype(&mut self, ir: &mut Ir, op: Op) -> Result;
}
