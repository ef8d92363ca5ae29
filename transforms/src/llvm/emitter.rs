//! The state of one function's text: its registers, its blocks and the values that they stand for.

use std::fmt::{self, Display, Write};

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::Branch;
use tessir_ir_core::{Block, Diagnostic, Ir, Op, Region, Result, Type, Value};

use super::loops::outer_back_edges;
use super::module::Module;
use super::types::{LlvmType, Operand, commas};
use super::{EmitLlvm, refusal};

/// Writes the instructions of one function.
pub struct Emitter<'a> {
    pub(super) ir: &'a Ir,
    pub(super) module: &'a mut Module,
    /// The op at which errors are located.
    op: Op,
    /// What ends each of its instructions, if the module asks for source lines.
    location: String,
    operands: HashMap<Value, Operand>,
    blocks: HashMap<Block, BlockStart>,
    /// The text so far, cut where the phis of a block are to go: those are known only at the end.
    sections: Vec<(String, Block)>,
    text: String,
    /// The blocks that split the edges of the current branch, each with its target. They are written after it.
    split_edges: Vec<(Label, Label)>,
    outer_back_edges: HashSet<Op>,
    label: Label,
    next_number: usize,
}

/// The name of an LLVM block, which displays with its `%`.
#[derive(Clone, Copy, Debug)]
struct Label(usize);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%b{}", self.0)
    }
}

struct BlockStart {
    label: Label,
    phis: Vec<Operand>,
    /// For each edge, where it comes from and its value for each phi.
    incoming: Vec<(Label, Vec<Operand>)>,
}

impl fmt::Debug for Emitter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emitter").field("op", &self.op).finish_non_exhaustive()
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn new(ir: &'a Ir, module: &'a mut Module, function: Op) -> Self {
        Self {
            ir,
            module,
            op: function,
            location: String::new(),
            operands: HashMap::new(),
            blocks: HashMap::new(),
            sections: Vec::new(),
            text: String::new(),
            split_edges: Vec::new(),
            outer_back_edges: HashSet::new(),
            label: Label(0),
            next_number: 1,
        }
    }

    /// The IR that is being written.
    pub fn ir(&self) -> &'a Ir {
        self.ir
    }

    /// The error that the current op cannot be written, for this `reason`.
    pub fn refuse(&self, reason: impl Display) -> Diagnostic {
        refusal(self.ir, self.op, reason)
    }

    /// What `ty` becomes. A vector of any rank becomes a flat one, and a memref the struct of its descriptor.
    ///
    /// # Errors
    /// If LLVM has no such type.
    pub fn lower_type(&self, ty: Type) -> Result<LlvmType> {
        LlvmType::of(self.ir, ty)
            .ok_or_else(|| self.refuse(format_args!("the type '{}' has no equivalent", ty.to_text(self.ir))))
    }

    /// What an operand of the current op has become.
    ///
    /// # Errors
    /// If it is a memref, which is no single value: see [`Emitter::element_address`].
    pub fn value(&self, value: Value) -> Result<Operand> {
        if value.ty(self.ir).is_memref(self.ir) {
            return Err(self.refuse("it is not supported on memrefs"));
        }
        self.defined(value)
    }

    pub(super) fn defined(&self, value: Value) -> Result<Operand> {
        self.operands.get(&value).cloned().ok_or_else(|| self.refuse("nothing was written for an operand"))
    }

    pub(super) fn values(&self, values: &[Value]) -> Result<Vec<Operand>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// Says that `value` has become `operand`, which has its [lowered type](Emitter::lower_type).
    pub fn define(&mut self, value: Value, operand: Operand) {
        self.operands.insert(value, operand);
    }

    /// Writes the instruction that gives the only result of the current op.
    pub(super) fn compute(&mut self, text: impl Display) -> Result {
        let result = self.op.results(self.ir)[0];
        let register = self.instruction(self.lower_type(result.ty(self.ir))?, text);
        self.define(result, register);
        Ok(())
    }

    pub(super) fn new_register(&mut self, ty: LlvmType) -> Operand {
        Operand::new(ty, format_args!("%v{}", self.new_label().0))
    }

    /// Writes an instruction that gives a value of type `ty`, and returns that value.
    pub fn instruction(&mut self, ty: LlvmType, text: impl Display) -> Operand {
        let result = self.new_register(ty);
        self.statement(format_args!("{} = {text}", result.text));
        result
    }

    /// Writes an instruction that gives no value.
    pub fn statement(&mut self, text: impl Display) {
        // A `String` takes any text.
        _ = writeln!(self.text, "  {text}{}", self.location);
    }

    fn new_label(&mut self) -> Label {
        self.next_number += 1;
        Label(self.next_number - 1)
    }

    /// Starts an LLVM block. The one before must have its terminator.
    fn start(&mut self, label: Label) {
        self.text += &format!("b{}:\n", label.0);
        self.label = label;
    }

    /// The label at which the current op, which has a [`Branch`] model, reaches the successor at `position`.
    ///
    /// # Errors
    /// If the op has no such model.
    pub fn successor(&mut self, position: usize) -> Result<impl Display + use<>> {
        let ir = self.ir;
        let op = self.op;
        let branch = op.interface::<dyn Branch>(ir).ok_or_else(|| self.refuse("it does not say what it forwards"))?;
        let values = self.values(branch.forwarded(ir, op, position))?;
        let target = op.successors(ir)[position];
        let target_label = self.blocks[&target].label;
        // A phi tells edges apart only by the block that they leave, so an edge with arguments gets a block of its own.
        let is_split = !values.is_empty() && op.successors(ir).len() > 1;
        let from = if is_split { self.new_label() } else { self.label };
        if is_split {
            self.split_edges.push((from, target_label));
        }
        self.blocks.entry(target).and_modify(|start| start.incoming.push((from, values)));
        Ok(if is_split { from } else { target_label })
    }

    /// What follows the current branch if it closes a loop that LLVM is not to vectorise.
    pub(super) fn loop_hint(&mut self) -> String {
        if self.outer_back_edges.contains(&self.op) { self.module.outer_loop() } else { String::new() }
    }

    /// Writes the blocks that the entry reaches, in an order in which each value is defined before it is used.
    pub(super) fn write_body(&mut self, body: Region) -> Result {
        self.outer_back_edges = outer_back_edges(self.ir, body);
        let order = body.reverse_post_order(self.ir);
        for &block in &order[1..] {
            let mut phis = Vec::new();
            for &argument in block.arguments(self.ir) {
                let phi = self.new_register(self.lower_type(argument.ty(self.ir))?);
                phis.push(phi.clone());
                self.define(argument, phi);
            }
            let label = self.new_label();
            self.blocks.insert(block, BlockStart { label, phis, incoming: Vec::new() });
        }
        for block in order {
            if let Some(label) = self.blocks.get(&block).map(|start| start.label) {
                self.start(label);
                self.sections.push((std::mem::take(&mut self.text), block));
            }
            block.ops(self.ir).try_for_each(|op| self.write_op(op))?;
            for (edge, target) in std::mem::take(&mut self.split_edges) {
                self.start(edge);
                self.statement(format_args!("br label {target}"));
            }
        }
        Ok(())
    }

    fn write_op(&mut self, op: Op) -> Result {
        self.op = op;
        self.location = self.module.op_location(self.ir, op);
        let model = op.interface::<dyn EmitLlvm>(self.ir).ok_or_else(|| self.refuse("it is not an op of the core"))?;
        model.emit(self, op)
    }

    /// Adds the function to the module. `header` is all that comes between `define` and the body.
    pub(super) fn finish(self, header: impl Display) {
        let mut text = format!("define {header} {{\nb0:\n");
        for (section, block) in &self.sections {
            text += section;
            let BlockStart { phis, incoming, .. } = &self.blocks[block];
            for (position, phi) in phis.iter().enumerate() {
                let edges = incoming.iter().map(|(from, values)| format!("[ {}, {from} ]", values[position].text));
                text += &format!("  {} = phi {} {}\n", phi.text, phi.ty, commas(edges));
            }
        }
        self.module.add(&(text + &self.text + "}\n"));
    }
}
