//! One-to-many type conversion, throughout functions whose bodies are plain blocks.
//!
//! Each value of some types is replaced with several *parts*, as a `vector<2x4xf32>` is with two `vector<4xf32>`.
//! Blocks are converted in reverse post-order, so the parts of every operand are known when its op is reached.
//!
//! ```mlir
//! cf.br ^next(%v : vector<2x4xf32>)
//! // becomes
//! cf.br ^next(%v0, %v1 : vector<4xf32>, vector<4xf32>)
//! ```
//!
//! Signatures, block arguments, branches, calls, selects and poison are the same for every such conversion, and are
//! done here. An op of an outside dialect keeps its types, between casts from and to the parts.

use std::ops::{Deref, DerefMut};

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};
use tessir_dialects::interfaces::{Branch, Function};
use tessir_dialects::{arith, core, func, ub};
use tessir_ir_core::builtin::UnrealizedConversionCast;
use tessir_ir_core::{Attr, Block, Builder, Context, InsertPoint, Ir, Op, OpState, Region, Result, Type, Value};

use crate::lower::arithmetic::Arithmetic;

pub(super) type Parts = SmallVec<[Value; 4]>;

/// The types of the parts of a value, or `None` if its type stays.
pub(super) type Split<'a> = &'a dyn Fn(&Context, Type) -> Option<Vec<Type>>;

/// What a [`Conversion`] has done with an op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// It has built what replaces the op, and defined its results.
    Replaced,
    /// It has no rule for the op.
    Unknown,
}

pub(super) trait Conversion {
    /// Whether `op` is converted even if all its types stay.
    fn claims(&self, _ir: &Ir, _op: Op) -> bool {
        false
    }

    /// Builds the replacement of `op` right before it. The new ops are not converted again.
    fn convert(&mut self, c: &mut Converter, op: Op) -> Result<Outcome>;

    /// A value of type `ty` again, for an op that needs one.
    fn join(&self, b: &mut Builder, parts: &[Value], ty: Type) -> Value {
        cast(b, parts, &[ty])[0]
    }

    /// The parts, which have these types, of a value that an unknown op gives.
    fn take_apart(&self, b: &mut Builder, value: Value, types: &[Type]) -> Parts {
        cast(b, &[value], types)
    }
}

/// `values` as these types, by a cast that is left to the back end.
pub(super) fn cast(b: &mut Builder, values: &[Value], types: &[Type]) -> Parts {
    UnrealizedConversionCast::build(b, values, types).outputs(b).into()
}

/// A builder that knows what each value has become.
pub(super) struct Converter<'a> {
    builder: Builder<'a>,
    split: Split<'a>,
    types: HashMap<Type, Option<Vec<Type>>>,
    parts: HashMap<Value, Parts>,
}

impl<'a> Deref for Converter<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Converter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// Converts the functions of `module`. Every block must be reachable.
pub(super) fn convert_module(ir: &mut Ir, module: Op, split: Split, conversion: &mut dyn Conversion) -> Result {
    let functions: Vec<Op> = super::members(ir, module).collect();
    let location = module.location(ir);
    let point = InsertPoint::End(super::body_of(ir, module));
    let builder = Builder::new(ir, point, location);
    let mut c = Converter { builder, split, types: HashMap::new(), parts: HashMap::new() };
    for function in functions {
        let Some(model) = function.interface::<dyn Function>(&c) else { continue };
        c.convert_signature(function, model);
        if let Some(body) = model.body(&c, function) {
            c.convert_body(body, conversion)?;
        }
    }
    Ok(())
}

impl Converter<'_> {
    /// The parts of `value`; the value itself if its type stays.
    pub(super) fn parts(&self, value: Value) -> Parts {
        self.parts.get(&value).cloned().unwrap_or_else(|| smallvec![value])
    }

    /// The first part of `value`, which for most is the only one.
    pub(super) fn value(&self, value: Value) -> Value {
        self.parts.get(&value).map_or(value, |parts| parts[0])
    }

    pub(super) fn all_parts(&self, values: &[Value]) -> Vec<Value> {
        values.iter().flat_map(|&value| self.parts(value)).collect()
    }

    /// The types of the parts of a value of type `ty`.
    pub(super) fn part_types(&mut self, ty: Type) -> Vec<Type> {
        self.split_type(ty).map_or_else(|| vec![ty], <[Type]>::to_vec)
    }

    pub(super) fn all_part_types(&mut self, types: &[Type]) -> Vec<Type> {
        types.iter().flat_map(|&ty| self.part_types(ty)).collect()
    }

    /// Says what `value` has become.
    pub(super) fn define(&mut self, value: Value, parts: &[Value]) {
        if self.changes(value) {
            self.parts.insert(value, parts.into());
        } else {
            self.replace_uses(value, parts[0]);
        }
    }

    /// Says what the only result of `op` has become.
    pub(super) fn define_result(&mut self, op: impl Into<Op>, parts: &[Value]) {
        self.define(op.into().results(self)[0], parts);
    }

    /// Gives each of `values` its share of `parts`.
    pub(super) fn define_all(&mut self, values: &[Value], mut parts: &[Value]) {
        for &value in values {
            let count = self.split_type(value.ty(self)).map_or(1, <[Type]>::len);
            let (own, rest) = parts.split_at(count);
            self.define(value, own);
            parts = rest;
        }
    }

    /// Makes an op like `op`, which has no regions, with the parts of its operands and results in their places.
    pub(super) fn rebuild_with_parts(&mut self, op: Op) -> Op {
        let results = self.types_of(op.results(self));
        let mut state = OpState::of(self, op);
        state.clear_operands().clear_results().add_results(&self.all_part_types(&results));
        for group in 0..op.def(self).operand_group_count() {
            state.add_operands(&self.all_parts(op.operand_group(self, group)));
        }
        self.create(&state)
    }

    fn split_type(&mut self, ty: Type) -> Option<&[Type]> {
        self.types.entry(ty).or_insert_with(|| (self.split)(&self.builder, ty)).as_deref()
    }

    fn changes(&mut self, value: Value) -> bool {
        self.split_type(value.ty(self)).is_some()
    }

    fn changes_a_type_of(&mut self, op: Op) -> bool {
        op.operands(self).iter().any(|operand| self.parts.contains_key(operand))
            || (0..op.results(self).len()).any(|position| self.changes(op.results(self)[position]))
    }

    fn convert_signature(&mut self, function: Op, model: &dyn Function) {
        let (inputs, results) = model.function_type(self, function).signature(self).unwrap_or_default();
        let sides = [("arg_attrs", inputs.to_vec()), ("res_attrs", results.to_vec())];
        let [inputs, results] = sides.map(|(name, types)| {
            self.spread_attributes(function, name, &types);
            self.all_part_types(&types)
        });
        let ty = self.function_type(&inputs, &results);
        model.set_function_type(self, function, ty);
    }

    /// Gives the list `name`, which has a dictionary for each of `types`, one for each of their parts.
    pub(super) fn spread_attributes(&mut self, op: Op, name: &str, types: &[Type]) {
        let Some(old) = op.attr(self, name).and_then(|list| list.as_array(self)).map(<[Attr]>::to_vec) else { return };
        let none = self.dictionary_attr([]);
        let mut new = Vec::new();
        for (&ty, attrs) in types.iter().zip(old) {
            for position in 0..self.part_types(ty).len() {
                new.push(if takes_attributes(self, ty, position) { attrs } else { none });
            }
        }
        let list = self.array_attr(new);
        self.set_attr(op, name, list);
    }

    fn convert_body(&mut self, body: Region, conversion: &mut dyn Conversion) -> Result {
        self.parts = HashMap::new();
        let blocks = body.reverse_post_order(self);
        for &block in &blocks {
            self.convert_arguments(block);
        }
        let ops: Vec<Op> = blocks.iter().flat_map(|block| block.ops(self)).collect();
        for op in ops {
            if self.changes_a_type_of(op) || conversion.claims(self, op) {
                self.convert_op(op, conversion)?;
            }
        }
        Ok(())
    }

    fn convert_arguments(&mut self, block: Block) {
        let old = block.arguments(self).to_vec();
        if !old.iter().any(|&argument| self.changes(argument)) {
            return;
        }
        for &argument in &old {
            let location = argument.location(self);
            let types = self.part_types(argument.ty(self));
            let parts: Parts = types.into_iter().map(|ty| self.add_argument(block, ty, location)).collect();
            self.define(argument, &parts);
        }
        self.retain_arguments(block, |position| position >= old.len());
    }

    fn convert_op(&mut self, op: Op, conversion: &mut dyn Conversion) -> Result {
        let location = op.location(self);
        self.move_to(InsertPoint::Before(op));
        self.use_location(location);
        if conversion.convert(self, op)? == Outcome::Replaced || self.convert_common(op) == Outcome::Replaced {
            let operands = op.operands(self).to_vec();
            self.erase(op);
            // Dead values drop their parts. Otherwise a chain of n insertions into n rows would hold n² of them.
            for operand in operands {
                if !operand.is_used(self) {
                    self.parts.remove(&operand);
                }
            }
        } else {
            self.forward_parts(op);
            self.bridge(op, conversion);
        }
        Ok(())
    }

    /// Converts the ops that only hand values on.
    fn convert_common(&mut self, op: Op) -> Outcome {
        let results = op.results(self).to_vec();
        let result_types = self.types_of(&results);
        let types = self.all_part_types(&result_types);
        let calls = [func::Call::DEF, func::Return::DEF, core::CallC::DEF, core::CallIndirect::DEF];
        let parts: Vec<Value> = if calls.contains(&op.def(self)) {
            let new = self.rebuild_with_parts(op);
            let operand_types = self.types_of(op.operands(self));
            self.spread_attributes(new, "arg_attrs", &operand_types);
            self.spread_attributes(new, "res_attrs", &result_types);
            new.results(self).to_vec()
        } else if let Some(select) = arith::Select::cast(self, op) {
            // A scalar condition serves all parts.
            let conditions = self.parts(select.condition(self)).into_vec();
            let pairs = self.parts(select.true_value(self)).into_iter().zip(self.parts(select.false_value(self)));
            let choices = conditions.into_iter().cycle().zip(pairs);
            choices.map(|(condition, (on_true, on_false))| self.select(condition, on_true, on_false)).collect()
        } else if ub::Poison::cast(self, op).is_some() {
            types.into_iter().map(|ty| ub::Poison::build(self, ty).result(self)).collect()
        } else if UnrealizedConversionCast::cast(self, op).is_some()
            && let inputs = self.all_parts(op.operands(self))
            && self.types_of(&inputs) == types
        {
            inputs
        } else {
            return Outcome::Unknown;
        };
        self.define_all(&results, &parts);
        Outcome::Replaced
    }

    /// Makes a branch hand parts to its successors.
    fn forward_parts(&mut self, op: Op) {
        let Some(branch) = op.interface::<dyn Branch>(self) else { return };
        let ranges = branch.forwarded_ranges(self, op);
        let forwarded: Vec<&[Value]> = ranges.into_iter().map(|range| &op.operands(self)[range]).collect();
        let parts: Vec<Vec<Value>> = forwarded.iter().map(|values| self.all_parts(values)).collect();
        if parts != forwarded {
            branch.set_all_forwarded(self, op, &parts);
        }
    }

    /// Lets `op` keep the types of its operands and results.
    fn bridge(&mut self, op: Op, conversion: &dyn Conversion) {
        for operand in op.operand_uses(self) {
            let value = operand.value(self);
            if let Some(parts) = self.parts.get(&value) {
                let ty = value.ty(self);
                let joined = conversion.join(&mut self.builder, parts, ty);
                self.set_operand(operand, joined);
            }
        }
        let after = InsertPoint::after(self, op);
        self.move_to(after);
        for result in op.results(self).to_vec() {
            if let Some(types) = self.split_type(result.ty(self)).map(<[Type]>::to_vec) {
                let parts = conversion.take_apart(self, result, &types);
                self.define(result, &parts);
            }
        }
    }
}

/// Whether the part at `position` takes the attributes of a value. Those of a memref, such as `llvm.noalias`, go to
/// its aligned pointer.
fn takes_attributes(cx: &Context, ty: Type, position: usize) -> bool {
    const ALIGNED_POINTER: usize = 1;
    !ty.is_memref(cx) || (ty.rank(cx).is_some() && position == ALIGNED_POINTER)
}
