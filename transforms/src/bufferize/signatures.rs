//! Function types on buffers.

use tessir_analysis::storage::NOALIAS;
use tessir_dialects::bufferization::{BUFFER_LAYOUT, DONATED, WRITABLE};
use tessir_dialects::interfaces::{BufferTypes, Function, FunctionSummary, returns};
use tessir_dialects::memref::buffer_for;
use tessir_ir_core::{Attr, AttrKind, Ir, NamedAttr, Op, Result, Type, Use};

use super::Layouts;
use super::types::{Types, join_at};
use crate::boundary::{TENSOR_INPUT, TENSOR_OUTPUT};

impl Types<'_> {
    /// Finds the signature as far as the function's own type and attributes tell it.
    pub(super) fn declare(&mut self, ir: &Ir, op: Op, function: &dyn Function) -> Result {
        let (inputs, results) = function.function_type(ir, op).signature(ir).unwrap_or_default();
        let layouts = (0..inputs.len()).map(|position| function.argument_attr(ir, op, position, BUFFER_LAYOUT));
        let inputs = inputs.iter().zip(layouts).map(|(&ty, layout)| self.boundary_type(ir, op, ty, layout));
        let inputs: Vec<Type> = inputs.collect::<Result<_>>()?;
        let results = results.iter().map(|&ty| self.boundary_type(ir, op, ty, None));
        let results: Vec<Type> = results.collect::<Result<_>>()?;
        self.signatures.insert(op, ir.function_type(&inputs, &results));
        let arguments = function.body(ir, op).map(|body| body.arguments(ir)).unwrap_or_default();
        for (&argument, ty) in arguments.iter().zip(inputs) {
            self.state(argument, ty);
        }
        Ok(())
    }

    fn boundary_type(&self, ir: &Ir, function: Op, ty: Type, layout: Option<Attr>) -> Result<Type> {
        let layout = match layout {
            Some(layout) if ty.is_tensor(ir) => layout,
            _ => return Ok(self.passed_type(ir, ty)),
        };
        let is_known_to_callers = !self.analysis.call_graph().is_address_taken(function);
        let complaint = format_args!("has a '{BUFFER_LAYOUT}', which those who take its address cannot see");
        function.require(ir, is_known_to_callers, complaint)?;
        let rank = match layout.kind(ir) {
            AttrKind::Strided { strides, .. } => Some(strides.len()),
            _ => layout.as_affine_map(ir).map(|map| map.dim_count(ir)),
        };
        if rank.is_none() || rank != ty.rank(ir) {
            let ty = ty.to_text(ir);
            return Err(function.error(ir, format_args!("has a '{BUFFER_LAYOUT}' that is no layout for '{ty}'")));
        }
        Ok(buffer_for(ir, ty, Some(layout), self.encoded_space(ir, ty)))
    }

    /// Takes the memory spaces of the results, and their layouts if the options allow, from what is returned.
    pub(super) fn infer_results(&mut self, ir: &Ir, op: Op, function: &dyn Function) -> Result {
        let Some(body) = function.body(ir, op) else { return Ok(()) };
        let (inputs, declared) = self.signatures[&op].signature(ir).unwrap_or_default();
        let exits = Vec::from_iter(returns(ir, body));
        let mut results = declared.to_vec();
        for (position, result) in results.iter_mut().enumerate() {
            let mut known = None;
            let operands = exits.iter().map(|&exit| Use::new(exit, position));
            for operand in operands.filter(|operand| operand.value(ir).ty(ir).is_tensor(ir)) {
                let given = match (self.operand_type(ir, operand)?, self.options.function_boundary_type_conversion) {
                    (given, Layouts::InferLayoutMap) => given,
                    (given, layouts) => layouts.buffer_type(ir, given, given.memory_space(ir)),
                };
                known = Some(known.map_or(Ok(given), |known| join_at(ir, operand, known, given))?);
            }
            *result = known.unwrap_or(*result);
        }
        self.signatures.insert(op, ir.function_type(inputs, &results));
        Ok(())
    }
}

/// Records what later passes may know of the buffers that stand for the tensor arguments of a function which borrows
/// them. The function still has its type on tensors.
pub(super) fn describe_tensor_arguments(ir: &mut Ir, op: Op, function: &dyn Function, summary: &FunctionSummary) {
    let inputs = function.function_type(ir, op).signature(ir).unwrap_or_default().0.to_vec();
    // No tensor changes while it is in use, unless the caller also passes its buffer to be written.
    let has_outputs =
        inputs.iter().any(|input| input.is_memref(ir)) || summary.arguments.iter().any(|it| it.is_destination);
    edit_argument_attributes(ir, op, inputs.len(), |ir, position, entries| {
        if !inputs[position].is_tensor(ir) || inputs[position].rank(ir).is_none() {
            return;
        }
        let argument = &summary.arguments[position];
        let is_donated = entries.contains(&(ir.ident(WRITABLE), Attr::TRUE));
        let mut set = |name: &str, value: Attr| {
            entries.retain(|&(other, _)| other != ir.ident(name));
            entries.push((ir.ident(name), value));
        };
        set(if argument.is_destination { TENSOR_OUTPUT } else { TENSOR_INPUT }, Attr::UNIT);
        if is_donated || !has_outputs {
            set(NOALIAS, Attr::UNIT);
        }
        if is_donated && let [result] = argument.aliasing_results[..] {
            set(DONATED, ir.int_attr(result as i64, Type::I64));
        }
    });
}

/// Removes the argument attributes that speak of tensors only.
pub(super) fn remove_tensor_attributes(ir: &mut Ir, function: Op) {
    edit_argument_attributes(ir, function, 0, |ir, _, entries| {
        entries.retain(|(name, _)| ![WRITABLE, BUFFER_LAYOUT].contains(&name.as_str(ir)));
    });
}

/// Lets `edit` change the attributes of each argument that has a dictionary, and at least of the first `count`.
pub(crate) fn edit_argument_attributes(
    ir: &mut Ir,
    function: Op,
    count: usize,
    edit: impl Fn(&Ir, usize, &mut Vec<NamedAttr>),
) {
    let old = function.attr(ir, "arg_attrs").and_then(|all| all.as_array(ir)).unwrap_or_default();
    let edited = (0..old.len().max(count)).map(|position| {
        let mut entries = old.get(position).and_then(|it| it.as_dictionary(ir)).unwrap_or_default().to_vec();
        edit(ir, position, &mut entries);
        entries
    });
    let edited: Vec<_> = edited.collect();
    let has_any = edited.iter().any(|entries| !entries.is_empty());
    let all = has_any.then(|| ir.array_attr(edited.into_iter().map(|entries| ir.dictionary_attr(entries))));
    ir.set_attr(function, "arg_attrs", all);
}
