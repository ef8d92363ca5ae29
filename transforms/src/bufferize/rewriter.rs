//! Carries out the decisions of the analysis, one function at a time and callees first.
//!
//! For each function, all buffer types are solved first. Then the ops are rewritten in order, each by its own model.
//! The invariant is that an op's tensor operands are buffers by the time its turn comes, and that an operand which is
//! not used in place is a new buffer. So a model never sees a conflict.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::Component;
use tessir_analysis::bufferization::{Contents, InPlaceAnalysis, OperandCopy};
use tessir_dialects::interfaces::{BufferFacts, BufferRewriter, BufferTypes, Filler, Function, returns, view_source};
use tessir_dialects::{arith, linalg, memref};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Attr, Builder, Diagnostic, InsertPoint, Ir, Location, Op, Result, Type, Use, Value};

use super::OneShotBufferize;
use super::body::{Body, Step, tensor_operands, tensors};
use super::borders::add_borders;
use super::globals::Globals;
use super::signatures::{describe_tensor_arguments, remove_tensor_attributes};
use super::types::{Types, USED_BEFORE_DEFINED};
use crate::buffers::clone_buffer;

pub(super) struct Rewriter<'a> {
    analysis: &'a InPlaceAnalysis,
    log: &'a mut Log,
    types: Types<'a>,
    alignment: Option<Attr>,
    globals: Globals,
    /// The tensors that are filled again somewhere.
    refilled: HashSet<Value>,
    /// What those are filled with, once their ops have been reached.
    fillers: HashMap<Value, Filler>,
    /// The allocations and the `to_buffer` ops of the current function, which may end up unused.
    made: Vec<Op>,
}

/// The copy of a view, which has to wait until the op that makes the view has been replaced.
struct ViewCopy {
    contents: Contents,
    uses: Vec<Use>,
    point: InsertPoint,
    location: Location,
}

impl<'a> Rewriter<'a> {
    pub(super) fn run(
        ir: &mut Ir,
        root: Op,
        analysis: &'a InPlaceAnalysis,
        options: &'a OneShotBufferize,
        log: &'a mut Log,
    ) -> Result {
        let refilled_tensor = |copy: &OperandCopy| match copy.contents() {
            Contents::Refilled(tensor) => Some(tensor),
            _ => None,
        };
        let mut this = Self {
            analysis,
            log,
            types: Types::new(analysis, options),
            alignment: (options.buffer_alignment != 0).then(|| ir.int_attr(options.buffer_alignment as i64, Type::I64)),
            globals: Globals::default(),
            refilled: analysis.copies().iter().filter_map(refilled_tensor).collect(),
            fillers: HashMap::new(),
            made: Vec::new(),
        };
        if options.bufferize_function_boundaries && options.covers_dialect("func") {
            this.types.convert_function_values(ir, root);
        }
        analysis.call_graph().components().iter().try_for_each(|component| this.rewrite_component(ir, component))?;
        for &unit in analysis.other_units() {
            let body = Body::of(ir, unit, analysis);
            this.types.solve(ir, &body)?;
            this.rewrite_body(ir, &body)?;
        }
        this.globals.define(ir, this.alignment);
        Ok(())
    }

    fn rewrite_component(&mut self, ir: &mut Ir, component: &Component) -> Result {
        let analysis = self.analysis;
        let converted = |ir: &Ir, op: Op| analysis.summary(op).and(op.interface::<dyn Function>(ir));
        for &op in component.functions() {
            if let Some(function) = converted(ir, op) {
                self.types.declare(ir, op, function)?;
            }
        }
        for &op in component.functions() {
            let _span = tracing::debug_span!("rewrite", function = op.symbol_name(ir)).entered();
            let body = Body::of(ir, op, analysis);
            let function = converted(ir, op);
            self.types.solve(ir, &body)?;
            // Calls within a cycle need the result types before the body can tell them, and indirect ones never learn.
            let has_fixed_results = component.is_recursive() || analysis.call_graph().is_address_taken(op);
            if let Some(function) = function
                && !has_fixed_results
            {
                self.types.infer_results(ir, op, function)?;
            }
            self.rewrite_body(ir, &body)?;
            if let Some(function) = function {
                self.rewrite_boundary(ir, op, function)?;
            }
        }
        Ok(())
    }

    fn rewrite_boundary(&mut self, ir: &mut Ir, op: Op, function: &dyn Function) -> Result {
        let signature = self.types.signatures[&op];
        let results = signature.signature(ir).unwrap_or_default().1.to_vec();
        let exits: Vec<Op> = function.body(ir, op).into_iter().flat_map(|body| returns(ir, body)).collect();
        for exit in exits {
            for (operand, &ty) in exit.operand_uses(ir).zip(&results) {
                let buffer = operand.value(ir);
                let converted = self.convert(&mut Builder::before(ir, exit), buffer, ty)?;
                ir.set_operand(operand, converted);
            }
        }
        if let Some(summary) = self.analysis.summary(op)
            && self.analysis.borrows_arguments(op)
            && function.body(ir, op).is_some()
        {
            describe_tensor_arguments(ir, op, function, summary);
        }
        function.set_function_type(ir, op, signature);
        remove_tensor_attributes(ir, op);
        Ok(())
    }

    fn rewrite_body(&mut self, ir: &mut Ir, body: &Body) -> Result {
        self.made = add_borders(ir, body, &self.types)?;
        for &argument in &body.arguments {
            ir.set_type(argument, self.types.of(ir, argument)?);
        }
        body.steps.iter().try_for_each(|&step| self.rewrite_step(ir, step))?;
        self.erase_unused(ir);
        Ok(())
    }

    fn rewrite_step(&mut self, ir: &mut Ir, Step { op, model }: Step) -> Result {
        if let Some(operand) = tensor_operands(ir, op).next() {
            return Err(Diagnostic::error(operand.value(ir).location(ir), USED_BEFORE_DEFINED));
        }
        for result in tensors(ir, op.results(ir)).filter(|result| self.refilled.contains(result)) {
            self.fillers.extend(model.filler(ir, result).map(|filler| (result, filler)));
        }
        let view_copy = self.copy_operands(ir, op)?;
        model.rewrite(ir, op, self)?;
        view_copy.map_or(Ok(()), |view_copy| self.copy_view(ir, view_copy))
    }

    /// Gives `op` new buffers for the operands that are not used in place, but for one whose view is copied instead.
    fn copy_operands(&mut self, ir: &mut Ir, op: Op) -> Result<Option<ViewCopy>> {
        let analysis = self.analysis;
        let mut view_copy = None;
        for copy in op.operand_uses(ir).filter_map(|operand| analysis.copy(operand)) {
            let buffer = copy.operand().value(ir);
            let contents = copy.contents();
            if let Some(view) = self.types.copied_view(ir, copy.operand()) {
                let point = InsertPoint::after(ir, op);
                let location = op.location(ir);
                view_copy = Some(ViewCopy { contents, uses: view.uses(ir).collect(), point, location });
            } else {
                let new = self.new_buffer_for(&mut Builder::before(ir, op), buffer, contents)?;
                ir.set_operand(copy.operand(), new);
            }
        }
        Ok(view_copy)
    }

    fn copy_view(&mut self, ir: &mut Ir, ViewCopy { contents, uses, point, location }: ViewCopy) -> Result {
        let Some(view) = uses.first().map(|first| first.value(ir)) else { return Ok(()) };
        let new = self.new_buffer_for(&mut Builder::new(ir, point, location), view, contents)?;
        uses.into_iter().for_each(|operand| ir.set_operand(operand, new));
        Ok(())
    }

    /// A new buffer with the sizes of `buffer`, which gets its `contents` by a copy, by a fill or not at all.
    fn new_buffer_for(&mut self, builder: &mut Builder, buffer: Value, contents: Contents) -> Result<Value> {
        let ty = memref::with_identity_layout(builder, buffer.ty(builder));
        if ty.rank(builder).is_none() {
            return self.clone_irregular(builder, buffer, ty);
        }
        let new = self.allocate_like(builder, buffer, ty);
        let filler = if let Contents::Refilled(origin) = contents { self.fillers.get(&origin) } else { None };
        match filler {
            Some(&Filler::Value(element)) => _ = linalg::fill(builder, element, new),
            Some(&Filler::Constant(element)) => {
                let element = arith::constant(builder, element);
                linalg::fill(builder, element, new);
            }
            _ if contents == Contents::Unneeded => {}
            _ => _ = memref::Copy::build(builder, buffer, new),
        }
        Ok(new)
    }

    fn allocate_like(&mut self, builder: &mut Builder, buffer: Value, ty: Type) -> Value {
        let rewriter: &mut dyn BufferRewriter = self;
        rewriter.allocate_with(builder, ty, &mut |builder, dim| memref::dim(builder, buffer, dim))
    }

    /// A copy of `buffer` that is unranked or not contiguous.
    fn clone_irregular(&mut self, builder: &mut Builder, buffer: Value, ty: Type) -> Result<Value> {
        let copy = clone_buffer(builder, buffer, ty)?;
        let views = std::iter::successors(Some(copy), |&view| view_source(builder, view));
        if let Some(alloc) = views.last().and_then(|storage| memref::Alloc::defining(builder, storage)) {
            builder.set_attr(alloc, "alignment", self.alignment);
        }
        Ok(copy)
    }

    /// Erases the new buffers that nothing uses but fills. That is what remains when each user got a buffer of its own.
    fn erase_unused(&mut self, ir: &mut Ir) {
        while let Some(op) = self.made.pop() {
            let buffer = op.results(ir)[0];
            let is_fill = |user: Op| linalg::Fill::cast(ir, user).is_some();
            if buffer.users(ir).all(is_fill) {
                let fills: Vec<Op> = buffer.users(ir).collect();
                fills.into_iter().for_each(|fill| ir.erase(fill));
                ir.erase(op);
            }
        }
    }
}

impl BufferTypes for Rewriter<'_> {
    fn facts(&self) -> &dyn BufferFacts {
        self.analysis
    }

    fn operand_type(&self, ir: &Ir, operand: Use) -> Result<Type> {
        self.types.operand_type(ir, operand)
    }

    fn callee_type(&self, ir: &Ir, call: Op) -> Result<Type> {
        self.types.callee_type(ir, call)
    }
}

impl BufferRewriter for Rewriter<'_> {
    fn buffer_type(&self, ir: &Ir, value: Value) -> Result<Type> {
        self.types.of(ir, value)
    }

    fn is_idle_write(&self, written: Use) -> bool {
        self.analysis.is_idle_write(written)
    }

    fn allocate(&mut self, builder: &mut Builder, ty: Type, dynamic_sizes: &[Value]) -> Value {
        let alloc = memref::Alloc::create(builder, ty, dynamic_sizes);
        builder.set_attr(alloc, "alignment", self.alignment);
        self.made.push(*alloc);
        alloc.result(builder)
    }

    fn duplicate(&mut self, builder: &mut Builder, buffer: Value) -> Result<Value> {
        let message = "the buffer is copied, as nothing promises that it stays as it is while the tensor is in use";
        self.log.missed(|| Diagnostic::remark(builder.location(), message));
        self.new_buffer_for(builder, buffer, Contents::Copied)
    }

    fn copy_unranked(&mut self, builder: &mut Builder, buffer: Value) -> Result<Value> {
        let message = "an unranked buffer is copied, as it may not be contiguous";
        self.log.missed(|| Diagnostic::remark(builder.location(), message));
        self.new_buffer_for(builder, buffer, Contents::Copied)
    }

    fn convert(&mut self, builder: &mut Builder, buffer: Value, ty: Type) -> Result<Value> {
        if memref::cast_always_succeeds(builder, buffer.ty(builder), ty) {
            return Ok(memref::cast(builder, buffer, ty));
        }
        self.log.missed(|| {
            let from = buffer.ty(builder).to_text(builder);
            let to = ty.to_text(builder);
            Diagnostic::remark(builder.location(), format!("a '{from}' is copied, as it may not fit a '{to}'"))
        });
        let contiguous = memref::with_identity_layout(builder, ty);
        if ty.rank(builder).is_none() || !memref::cast_always_succeeds(builder, contiguous, ty) {
            return self.clone_irregular(builder, buffer, ty);
        }
        let new = self.allocate_like(builder, buffer, contiguous);
        memref::Copy::build(builder, buffer, new);
        Ok(memref::cast(builder, new, ty))
    }

    fn constant(&mut self, builder: &mut Builder, elements: Attr, ty: Type) -> Result<Value> {
        self.globals.get(builder, elements, ty)
    }

    fn retype(&mut self, ir: &mut Ir, op: Op) -> Result {
        let Some(model) = self.analysis.model(ir, op) else { return Ok(()) };
        for operand in op.operand_uses(ir) {
            let buffer = operand.value(ir);
            if buffer.ty(ir).is_memref(ir)
                && let Some(alias) = model.access(ir, operand, self.analysis).aliases().first().copied()
                && let Ok(ty) = self.types.of(ir, alias)
            {
                let cast = memref::cast(&mut Builder::before(ir, op), buffer, ty);
                ir.set_operand(operand, cast);
            }
        }
        for result in Vec::from_iter(tensors(ir, op.results(ir))) {
            ir.set_type(result, self.types.of(ir, result)?);
        }
        Ok(())
    }
}
