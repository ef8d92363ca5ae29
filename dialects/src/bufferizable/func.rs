//! Functions and calls on buffers. The pass itself converts signatures, and the operands of returns.

use tessir_ir_core::{Attr, Builder, Ir, Op, Registry, Result, Type, Use, Value};

use crate::func::{Call, CallIndirect, Func, Return};
use crate::interfaces::{
    Access, ArgumentSummary, BufferFacts, BufferRewriter, BufferTypes, Bufferizable, Function, FunctionSummary,
    Reading, Relation, ResultSummary, Storage,
};
use crate::{bufferization, memref};

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn Bufferizable>(Func::DEF, &FuncModel);
    registry.attach::<dyn Bufferizable>(Return::DEF, &FuncModel);
    registry.attach::<dyn Bufferizable>(Call::DEF, &CallModel);
    registry.attach::<dyn Bufferizable>(CallIndirect::DEF, &CallModel);
}

struct FuncModel;

impl Bufferizable for FuncModel {
    fn storage(&self, ir: &Ir, argument: Value, facts: &dyn BufferFacts) -> Storage {
        let Some(op) = argument.block(ir).and_then(|entry| entry.parent(ir)) else { return Storage::ReadOnly };
        let attr = |name| op.interface::<dyn Function>(ir)?.argument_attr(ir, op, argument.position(ir), name);
        let access = attr(ArgumentSummary::ATTRIBUTE).and_then(|access| ArgumentSummary::from_text(access.as_str(ir)?));
        if access.is_some_and(|access| !access.is_written) {
            return Storage::ReadOnly;
        }
        match attr(bufferization::WRITABLE).and_then(Attr::as_bool) {
            Some(false) => Storage::ReadOnly,
            None if facts.borrows_arguments(op) => Storage::Lent,
            _ => Storage::Borrowed,
        }
    }
}

/// A call answers from the summary of its callee. An unknown callee may read, write and return each argument, and may
/// return a constant.
struct CallModel;

/// The argument that the callee returns as `result`, unless another result may be a different view of its buffer.
fn kept_argument(summary: &FunctionSummary, result: usize) -> Option<usize> {
    let argument = summary.results[result].equivalent_argument?;
    let mut aliases = summary.arguments[argument].aliasing_results.iter();
    aliases.all(|&alias| summary.results[alias].equivalent_argument == Some(argument)).then_some(argument)
}

fn result_summary<'a>(ir: &Ir, result: Value, facts: &'a dyn BufferFacts) -> Option<&'a ResultSummary> {
    facts.callee_summary(ir, result.defining_op(ir)?)?.results.get(result.position(ir))
}

impl Bufferizable for CallModel {
    fn access(&self, ir: &Ir, operand: Use, facts: &dyn BufferFacts) -> Access {
        let results = operand.user().results(ir);
        let Some(summary) = facts.callee_summary(ir, operand.user()) else {
            let tensors = results.iter().copied().filter(|result| result.ty(ir).is_tensor(ir));
            return Access::read().aliased_by(tensors, Relation::Unknown).writing();
        };
        let argument = &summary.arguments[operand.position()];
        let is_kept = argument.aliasing_results.first().is_some_and(|&result| kept_argument(summary, result).is_some());
        let aliases = argument.aliasing_results.iter().map(|&result| results[result]);
        let access = Access::new(if argument.is_read { Reading::Always } else { Reading::Never })
            .aliased_by(aliases, if is_kept { Relation::Equivalent } else { Relation::Unknown });
        if argument.is_destination {
            access.materializing()
        } else if argument.is_written {
            access.writing()
        } else {
            access
        }
    }

    fn storage(&self, ir: &Ir, result: Value, facts: &dyn BufferFacts) -> Storage {
        // An argument that the callee may not write is still the caller's to write, once it is handed back.
        let is_writable = |it: &ResultSummary| !it.is_read_only || it.equivalent_argument.is_some();
        if result_summary(ir, result, facts).is_some_and(is_writable) { Storage::Owned } else { Storage::ReadOnly }
    }

    fn sibling(&self, ir: &Ir, result: Value, facts: &dyn BufferFacts) -> Option<Value> {
        Some(result.defining_op(ir)?.results(ir)[result_summary(ir, result, facts)?.aliasing_result?])
    }

    fn buffer_type(&self, ir: &Ir, result: Value, types: &dyn BufferTypes) -> Result<Option<Type>> {
        let Some(call) = result.defining_op(ir) else { return Ok(None) };
        let position = result.position(ir);
        if types.facts().callee_summary(ir, call).and_then(|summary| kept_argument(summary, position)).is_some() {
            return Ok(None);
        }
        Ok(types.callee_type(ir, call)?.signature(ir).map(|(_, results)| results[position]))
    }

    /// A result that is an argument is replaced with the caller's own buffer, which keeps its layout and identity.
    fn rewrite(&self, ir: &mut Ir, call: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let context = ir.context().clone();
        let (inputs, outputs) = rewriter.callee_type(ir, call)?.signature(&context).unwrap_or_default();
        let buffers = call.operands(ir).to_vec();
        let arguments = call.operand_uses(ir).skip(buffers.len() - inputs.len());
        for (operand, &ty) in arguments.zip(inputs) {
            let converted = rewriter.convert(&mut Builder::before(ir, call), buffers[operand.position()], ty)?;
            ir.set_operand(operand, converted);
        }
        let builder = &mut Builder::after(ir, call);
        for (position, &ty) in outputs.iter().enumerate() {
            let result = call.results(builder)[position];
            builder.set_type(result, ty);
            let Some(summary) = rewriter.facts().callee_summary(builder, call) else { continue };
            let Some(argument) = kept_argument(summary, position) else { continue };
            let buffer = buffers[argument];
            let passed = call.operands(builder)[argument];
            let was_cast = memref::Cast::defining(builder, passed).is_some_and(|cast| cast.source(builder) == buffer);
            if passed != buffer && !was_cast && summary.arguments[argument].is_written {
                memref::Copy::build(builder, passed, buffer);
            }
            let ty = rewriter.buffer_type(builder, result)?;
            let own = memref::cast(builder, buffer, ty);
            builder.replace_uses(result, own);
        }
        copy_back_destinations(builder, call, &buffers, rewriter.facts());
        Ok(())
    }
}

/// A destination that had to be copied to fit the callee's layout gets what the callee has put into the copy.
fn copy_back_destinations(builder: &mut Builder, call: Op, buffers: &[Value], facts: &dyn BufferFacts) {
    let Some(summary) = facts.callee_summary(builder, call) else { return };
    for (position, argument) in summary.arguments.iter().enumerate().filter(|(_, argument)| argument.is_destination) {
        let buffer = buffers[position];
        let passed = call.operands(builder)[position];
        let is_returned = argument.aliasing_results.iter().any(|&result| kept_argument(summary, result).is_some());
        if !is_returned && !memref::cast_always_succeeds(builder, buffer.ty(builder), passed.ty(builder)) {
            memref::Copy::build(builder, passed, buffer);
        }
    }
}
