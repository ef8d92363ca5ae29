//! Function types on buffers.

use tessir_dialects::bufferization::{BUFFER_LAYOUT, WRITABLE};
use tessir_dialects::interfaces::{BufferTypes, Function, returns};
use tessir_dialects::memref::buffer_for;
use tessir_ir_core::{Attr, AttrKind, Ir, NamedAttr, Op, Result, Type, Use};

use super::Layouts;
use super::types::{Types, join_at};

impl Types<'_> {
    /// Finds the signature as far as the function's own type and attributes tell it.
    pub(super) fn declare(&mut self, ir: &Ir, op: Op, function: &dyn Function) -> Result {
        let (inputs, results) = function.function_type(ir, op).signature(ir).unwrap_or_default();
        let layouts = (0..inputs.len()).map(|position| function.argument_attr(ir, op, position, BUFFER_LAYOUT));
        let inputs = inputs.iter().zip(layouts).map(|(&ty, layout)| self.boundary_type(ir, op, ty, layout));
        let inputs: Vec<Type> = inputs.collect::<Result<_>>()?;
        let results = results.iter().map(|&ty| self.boundary_type(ir, op, ty, None));
        self.signatures.insert(op, ir.function_type(&inputs, &results.collect::<Result<Vec<_>>>()?));
        for (&argument, ty) in function.body(ir, op).map_or(&[][..], |body| body.arguments(ir)).iter().zip(inputs) {
            self.state(argument, ty);
        }
        Ok(())
    }

    fn boundary_type(&self, ir: &Ir, function: Op, ty: Type, layout: Option<Attr>) -> Result<Type> {
        if !ty.is_tensor(ir) {
            return Ok(ty);
        }
        let space = self.encoded_space(ir, ty);
        let Some(layout) = layout else {
            return Ok(self.options.function_boundary_type_conversion.buffer_type(ir, ty, space));
        };
        let rank = match layout.kind(ir) {
            AttrKind::Strided { strides, .. } => Some(strides.len()),
            _ => layout.as_affine_map(ir).map(|map| map.dim_count(ir)),
        };
        let fits = rank.is_some() && rank == ty.rank(ir);
        function.require(
            ir,
            fits,
            format_args!("has a '{BUFFER_LAYOUT}' that is no layout for '{}'", ty.to_text(ir)),
        )?;
        Ok(buffer_for(ir, ty, Some(layout), space))
    }

    /// Takes the memory spaces of the results, and their layouts if the options allow, from what is returned.
    pub(super) fn infer_results(&mut self, ir: &Ir, op: Op, function: &dyn Function) -> Result {
        let Some(body) = function.body(ir, op) else { return Ok(()) };
        let (inputs, declared) = self.signatures[&op].signature(ir).unwrap_or_default();
        let (exits, mut results) = (Vec::from_iter(returns(ir, body)), declared.to_vec());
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

/// Removes the argument attributes that speak of tensors only.
pub(super) fn remove_tensor_attributes(ir: &mut Ir, function: Op) {
    edit_argument_attributes(ir, function, 0, |ir, _, entries| {
        entries.retain(|(name, _)| ![WRITABLE, BUFFER_LAYOUT].contains(&name.as_str(ir)));
    });
}

/// Lets `edit` change the attributes of each argument that has a dictionary, and at least of the first `count`.
pub(super) fn edit_argument_attributes(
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
