//! Shrinks the buffers that only one fused nest uses, to the part that is live at a time or to no memory at all.
//!
//! ```mlir
//! affine.for %i = 0 to 64 {
//!   affine.store %x, %t[%i] : memref<64xf32>
//!   %y = affine.load %t[%i] : memref<64xf32>
//! }
//! ```
//!
//! One element of `%t` is live at a time, so `%y` becomes `%x` and the buffer goes. [`ShrunkBuffer`] finds the live
//! part.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::access::{Access, Accesses, Index};
use tessir_analysis::fusion::{ShrunkBuffer, Window};
use tessir_analysis::storage::{StorageId, StorageMap};
use tessir_dialects::interfaces::view_source;
use tessir_dialects::memref::element_bytes;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, memref};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Builder, Diagnostic, Ir, Op, OpState, Type, Use, Value};

use crate::loops::can_replace_load;
use crate::loops::rewrite::indices::applied;

/// Where small shrunk buffers go.
#[derive(Clone, Copy)]
pub(super) struct FastMemory {
    pub space: u32,
    pub max_bytes: u64,
}

/// An allocation that is only loaded from, stored to, viewed, measured and freed.
struct Buffer {
    memref: Value,
    storage: StorageId,
    /// The op of the allocation's block that holds all loads and stores.
    nest: Op,
    /// The allocation, views and frees, each before its users.
    lifetime_ops: Vec<Op>,
    /// The ops that ask for a size of the buffer or of a view.
    size_queries: Vec<memref::Dim>,
}

/// Shrinks the allocations within `root` whose storage is among `wanted`.
pub(super) fn shrink_buffers(
    ir: &mut Ir,
    storage: &StorageMap,
    root: Op,
    wanted: &HashSet<StorageId>,
    fast_memory: Option<FastMemory>,
    log: &mut Log,
) {
    let allocations = root.walk(ir).filter(|op| [memref::Alloc::DEF, memref::Alloca::DEF].contains(&op.def(ir)));
    let buffer_of = |allocation: Op| {
        let id = storage.private_storage(ir, allocation.results(ir)[0])?;
        if wanted.contains(&id) { Buffer::of(ir, allocation, id) } else { None }
    };
    let mut buffers: Vec<_> = allocations.filter_map(buffer_of).collect();
    // Groups the buffers by nest, in an order that does not depend on ids.
    let mut first_seen = HashMap::new();
    for (position, buffer) in buffers.iter().enumerate() {
        first_seen.entry(buffer.nest).or_insert(position);
    }
    buffers.sort_by_key(|buffer| first_seen[&buffer.nest]);
    // One nest may lie within another, and `storage` knows nothing of new buffers, so all analysis comes first.
    let groups = buffers.chunk_by(|a, b| a.nest == b.nest);
    let analysed: Vec<_> = groups.map(|group| (group, Accesses::of(ir, storage, group[0].nest))).collect();
    for (group, all) in analysed {
        let mut by_storage = HashMap::<_, Vec<&Access>>::new();
        all.iter().for_each(|access| by_storage.entry(access.storage()).or_default().push(access));
        for buffer in group {
            if let Some(accesses) = by_storage.get(&buffer.storage) {
                buffer.shrink(ir, accesses, fast_memory, log);
            }
        }
    }
}

impl Buffer {
    fn of(ir: &Ir, allocation: Op, storage: StorageId) -> Option<Self> {
        let memref = allocation.results(ir)[0];
        let block = allocation.block(ir)?;
        let mut lifetime_ops = vec![allocation];
        let mut size_queries = Vec::new();
        let mut nest = None;
        let mut visited = 0;
        while let Some(&op) = lifetime_ops.get(visited) {
            visited += 1;
            for operand in op.results(ir).iter().flat_map(|view| view.uses(ir)) {
                let user = operand.user();
                if views_or_frees(ir, operand) {
                    lifetime_ops.push(user);
                } else if let Some(dim) = memref::Dim::cast(ir, user) {
                    size_queries.push(dim);
                } else if !is_load_or_store(ir, user) {
                    return None;
                } else {
                    let holder = user.ancestor_in(ir, block)?;
                    if *nest.get_or_insert(holder) != holder {
                        return None;
                    }
                }
            }
        }
        memref.ty(ir).layout(ir).is_none().then_some(Self { memref, storage, nest: nest?, lifetime_ops, size_queries })
    }

    fn shrink(&self, ir: &mut Ir, accesses: &[&Access], fast_memory: Option<FastMemory>, log: &mut Log) -> Option<()> {
        let shrunk = ShrunkBuffer::find(ir, accesses)?;
        if accesses[0].base() != self.memref {
            return None;
        }
        self.size_queries.iter().try_for_each(|&dim| resolve_size(ir, dim))?;
        let whole = Mixed::sizes(ir, self.memref.ty(ir), self.lifetime_ops[0].operands(ir));
        let size = |(whole, window): (Mixed, &Window)| window.size().map_or(whole, Mixed::from);
        let sizes: Vec<Mixed> = whole.into_iter().zip(shrunk.windows()).map(size).collect();

        let outcome = if kept_dimensions(ir, accesses, &sizes).is_empty() && can_forward_stores(ir, accesses) {
            forward_stores(ir, accesses);
            "replaced the buffer by the value that it holds".to_owned()
        } else {
            let buffer = self.replace(ir, accesses, &shrunk, &sizes, fast_memory)?;
            format!("shrank the buffer to {}", buffer.ty(ir).to_text(ir))
        };
        log.count("shrunk-buffers", 1);
        log.passed(|| {
            Diagnostic::remark(self.memref.location(ir), outcome)
                .with_note(self.nest.location(ir), "only this nest uses it")
        });
        self.lifetime_ops.iter().rev().for_each(|&op| ir.erase(op));
        Some(())
    }

    /// Moves `accesses` to a new buffer of `sizes`, unless affine ops cannot express their subscripts there.
    fn replace(
        &self,
        ir: &mut Ir,
        accesses: &[&Access],
        shrunk: &ShrunkBuffer,
        sizes: &[Mixed],
        fast_memory: Option<FastMemory>,
    ) -> Option<Value> {
        let loops: Vec<_> = accesses.iter().map(|access| induction_variables(ir, access)).collect::<Option<_>>()?;
        if !shrunk.subscripts().iter().flatten().all(|subscript| subscript.is_affine(ir)) {
            return None;
        }
        let kept = kept_dimensions(ir, accesses, sizes);
        let kept_sizes: Vec<_> = kept.iter().map(|&dimension| sizes[dimension]).collect();
        let buffer = self.allocate(ir, &kept_sizes, fast_memory);
        for ((access, subscripts), loops) in accesses.iter().zip(shrunk.subscripts()).zip(loops) {
            let subscripts = applied(ir, kept.iter().map(|&dimension| &subscripts[dimension]), &loops);
            let windows = kept.iter().map(|&dimension| &shrunk.windows()[dimension]);
            let wrapped = subscripts.results(ir).iter().zip(windows).map(|(&subscript, window)| match *window {
                Window::Ring(size) => subscript.modulo(ir, size),
                _ => subscript,
            });
            let wrapped = subscripts.with_results(ir, wrapped);
            redirect(ir, access, buffer, &wrapped);
        }
        Some(buffer)
    }

    /// Makes a buffer like this one but of other sizes, which lives just as long as the nest runs.
    fn allocate(&self, ir: &mut Ir, sizes: &[Mixed], fast_memory: Option<FastMemory>) -> Value {
        let allocation = self.lifetime_ops[0];
        let old = self.memref.ty(ir);
        let in_space = |space| ir.memref_type(&Mixed::shape(sizes), old.element_or_self(ir), None, space);
        let ty = in_space(old.memory_space(ir));
        let bytes = || ty.element_count(ir)?.unsigned_abs().checked_mul(element_bytes(ir, ty)?);
        let fast = fast_memory.filter(|fast| bytes().is_some_and(|bytes| bytes <= fast.max_bytes));
        let ty = fast.map_or(ty, |fast| in_space(Some(ir.int_attr(fast.space.into(), Type::I64))));

        let mut state = OpState::of(ir, allocation);
        // The second group of operands is the symbols of a layout.
        state.clear_operands().add_operands(&Mixed::operands(sizes)).add_operands(&[]);
        state.clear_results().add_results(&[ty]);
        let mut builder = Builder::before(ir, self.nest);
        builder.use_location(allocation.location(&builder));
        let buffer = builder.create(&state).results(&builder)[0];
        if allocation.def(ir) == memref::Alloc::DEF {
            memref::Dealloc::build(&mut Builder::after(ir, self.nest), buffer);
        }
        buffer
    }
}

/// The dimensions that have more than one element, or that a vector spans.
fn kept_dimensions(ir: &Ir, accesses: &[&Access], sizes: &[Mixed]) -> Vec<usize> {
    let vectors = accesses.iter().filter_map(|access| affine::AccessOp::cast(ir, access.op())?.vector_type(ir));
    let spanned = vectors.filter_map(|vector| vector.rank(ir)).max().unwrap_or(0);
    (0..sizes.len()).filter(|&at| sizes[at] != Mixed::Static(1) || at + spanned >= sizes.len()).collect()
}

/// Replaces a `memref.dim` with the size, if that can be computed without the buffer.
fn resolve_size(ir: &mut Ir, dim: memref::Dim) -> Option<()> {
    if dim.is_used(ir) {
        let size = Index::of_value(ir, dim.result(ir)).filter(|size| size.is_affine(ir))?;
        let size = applied(ir, [&size], &[]).build_result(&mut Builder::before(ir, dim), 0);
        // A size that is not understood stands for itself.
        if size == dim.result(ir) {
            return None;
        }
        ir.replace_uses(dim.result(ir), size);
    }
    ir.erase(dim);
    Some(())
}

fn views_or_frees(ir: &Ir, operand: Use) -> bool {
    match *operand.user().results(ir) {
        [view] => view_source(ir, view) == Some(operand.value(ir)),
        _ => operand.user().def(ir) == memref::Dealloc::DEF,
    }
}

fn is_load_or_store(ir: &Ir, op: Op) -> bool {
    affine::AccessOp::cast(ir, op).is_some() || [memref::Load::DEF, memref::Store::DEF].contains(&op.def(ir))
}

fn induction_variables(ir: &Ir, access: &Access) -> Option<Vec<Value>> {
    access.loops().into_iter().map(|op| Some(affine::For::cast(ir, op)?.induction_variable(ir))).collect()
}

/// Whether each load of a single cell sees the store that stands last before it, and may be replaced by its value.
fn can_forward_stores(ir: &Ir, accesses: &[&Access]) -> bool {
    if !accesses[0].writes() {
        return false;
    }
    let Some(block) = accesses[0].op().block(ir) else { return false };
    accesses.iter().all(|access| {
        let op = access.op();
        if access.writes() {
            op.block(ir) == Some(block) && can_replace_load(ir, op.operands(ir)[0])
        } else {
            op.ancestor_in(ir, block).is_some()
        }
    })
}

fn forward_stores(ir: &mut Ir, accesses: &[&Access]) {
    let mut current = None;
    for access in accesses {
        if access.writes() {
            current = access.op().operands(ir).first().copied();
            ir.erase(access.op());
        } else {
            ir.replace(access.op(), current.as_slice());
        }
    }
}

fn redirect(ir: &mut Ir, access: &Access, buffer: Value, subscripts: &affine::AppliedMap) {
    if let Some(op) = affine::AccessOp::cast(ir, access.op()) {
        return op.retarget(ir, buffer, subscripts);
    }
    let builder = &mut Builder::before(ir, access.op());
    let new = if access.writes() {
        *affine::Store::create(builder, access.op().operands(builder)[0], buffer, subscripts)
    } else {
        *affine::Load::create(builder, buffer, subscripts)
    };
    ir.replace_with_op(access.op(), new);
}
