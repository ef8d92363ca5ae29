//! Functions and calls on buffers. The pass itself converts signatures, and the operands of returns.

use tessir_ir_core::{Attr, Builder, Ir, Op, Registry, Result, Type, Use, Value};

use super::{Call, Func, Return};
use crate::interfaces::{
    Access, ArgumentSummary, BufferFacts, BufferRewriter, BufferTypes, Bufferizable, Function, FunctionSummary,
    Reading, Relation, ResultSummary, Storage,
};
use crate::{bufferization, memref};

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn Bufferizable>(Func::DEF, &FuncModel);
    registry.attach::<dyn Bufferizable>(Return::DEF, &FuncModel);
    registry.attach::<dyn Bufferizable>(Call::DEF, &CallModel);
}

struct FuncModel;

impl Bufferizable for FuncModel {
    fn storage(&self, ir: &Ir, argument: Value, _: &dyn BufferFacts) -> Storage {
        let attr = |name| {
            let op = argument.block(ir)?.parent(ir)?;
            op.interface::<dyn Function>(ir)?.argument_attr(ir, op, argument.position(ir), name)
        };
        let access = attr(ArgumentSummary::ATTRIBUTE).and_then(|access| ArgumentSummary::from_text(access.as_str(ir)?));
        let is_writable = attr(bufferization::WRITABLE) != Some(Attr::FALSE) && access.is_none_or(|it| it.is_written);
        if is_writable { Storage::Borrowed } else { Storage::ReadOnly }
    }
}

/// A call answers from the summary of its callee.
struct CallModel;

/// The argument that `result` is, if all results that may share its buffer are too.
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
        let Some(summary) = facts.callee_summary(ir, operand.user()) else { return Access::read().writing() };
        let argument = &summary.arguments[operand.position()];
        let is_kept = argument.aliasing_results.first().is_some_and(|&result| kept_argument(summary, result).is_some());
        let aliases = argument.aliasing_results.iter().map(|&result| operand.user().results(ir)[result]);
        let access = Access::new(if argument.is_read { Reading::Always } else { Reading::Never })
            .aliased_by(aliases, if is_kept { Relation::Equivalent } else { Relation::Unknown });
        if argument.is_written { access.writing() } else { access }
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
        let (Some(call), position) = (result.defining_op(ir), result.position(ir)) else { return Ok(None) };
        let is_kept = types.facts().callee_summary(ir, call).and_then(|it| kept_argument(it, position)).is_some();
        Ok(types.callee_type(ir, call)?.signature(ir).filter(|_| !is_kept).map(|(_, results)| results[position]))
    }

    /// A result that is an argument is replaced with the caller's own buffer, which keeps its layout and identity.
    fn rewrite(&self, ir: &mut Ir, call: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let context = ir.context().clone();
        let (inputs, outputs) = rewriter.callee_type(ir, call)?.signature(&context).unwrap_or_default();
        let buffers = call.operands(ir).to_vec();
        for (operand, &ty) in call.operand_uses(ir).zip(inputs) {
            let converted = rewriter.convert(&mut Builder::before(ir, call), buffers[operand.position()], ty)?;
            ir.set_operand(operand, converted);
        }
        let builder = &mut Builder::after(ir, call);
        for (position, &ty) in outputs.iter().enumerate() {
            let result = call.results(builder)[position];
            builder.set_type(result, ty);
            let Some(summary) = rewriter.facts().callee_summary(builder, call) else { continue };
            let Some(argument) = kept_argument(summary, position) else { continue };
            let (buffer, passed) = (buffers[argument], call.operands(builder)[argument]);
            let was_cast = memref::Cast::defining(builder, passed).is_some_and(|cast| cast.source(builder) == buffer);
            if passed != buffer && !was_cast && summary.arguments[argument].is_written {
                memref::Copy::build(builder, passed, buffer);
            }
            let ty = rewriter.buffer_type(builder, result)?;
            let own = memref::cast(builder, buffer, ty);
            builder.replace_uses(result, own);
        }
        Ok(())
    }
}
