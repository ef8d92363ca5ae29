//! Shrinks the buffers that only one fused nest uses, to the part that is live at a time or to no memory at all.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::access::{Access, Accesses};
use tessir_analysis::fusion::{Contraction, Window};
use tessir_analysis::statistics::element_bytes;
use tessir_analysis::storage::{Storage, StorageId};
use tessir_dialects::interfaces::view_source;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, memref};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Builder, Diagnostic, Ir, Op, OpState, Type, Value};

use super::indices::applied;

/// The size of a dimension that a shrunk buffer does without.
const UNIT: Mixed = Mixed::Static(1);

/// Where small shrunk buffers go.
#[derive(Clone, Copy)]
pub(super) struct FastMemory {
    pub space: u32,
    pub max_bytes: u64,
}

/// An allocation that is only loaded from, stored to, viewed and freed.
struct Buffer {
    memref: Value,
    storage: StorageId,
    /// The op of the allocation's block that holds all loads and stores.
    nest: Op,
    /// The allocation, views and frees, each before its users.
    handlers: Vec<Op>,
}

/// Shrinks the allocations within `root` whose storage is among `wanted`.
pub(super) fn shrink_buffers(
    ir: &mut Ir,
    storage: &Storage,
    root: Op,
    wanted: &HashSet<StorageId>,
    fast_memory: Option<FastMemory>,
    log: &mut Log,
) {
    let allocations = root.walk(ir).filter(|op| [memref::Alloc::DEF, memref::Alloca::DEF].contains(&op.def(ir)));
    let private = allocations
        .filter_map(|op| Some((op, storage.private_storage(ir, op.results(ir)[0]).filter(|id| wanted.contains(id))?)));
    let mut buffers: Vec<_> = private.filter_map(|(op, storage)| Buffer::of(ir, op, storage)).collect();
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
        let (memref, block) = (allocation.results(ir)[0], allocation.block(ir)?);
        let (mut handlers, mut nest, mut visited) = (vec![allocation], None, 0);
        while let Some(&handler) = handlers.get(visited) {
            visited += 1;
            for user in handler.results(ir).iter().flat_map(|view| view.users(ir)) {
                if matches!(user.results(ir), &[view] if view_source(ir, view).is_some())
                    || user.def(ir) == memref::Dealloc::DEF
                {
                    handlers.push(user);
                } else if !is_load_or_store(ir, user)
                    || *nest.get_or_insert(user.ancestor_in(ir, block)?) != user.ancestor_in(ir, block)?
                {
                    return None;
                }
            }
        }
        memref.ty(ir).layout(ir).is_none().then_some(Self { memref, storage, nest: nest?, handlers })
    }

    fn shrink(&self, ir: &mut Ir, accesses: &[&Access], fast_memory: Option<FastMemory>, log: &mut Log) -> Option<()> {
        let contraction = Contraction::find(ir, accesses).filter(|_| accesses[0].base() == self.memref)?;
        let old = self.memref.ty(ir);
        let sizes = Mixed::sizes(ir, old, self.handlers[0].operands(ir)).into_iter().zip(contraction.windows());
        let sizes: Vec<Mixed> = sizes.map(|(whole, window)| window.size().map_or(whole, Mixed::from)).collect();
        let kept: Vec<Mixed> = sizes.iter().copied().filter(|&size| size != UNIT).collect();

        let outcome = if kept.is_empty() && is_one_value_at_a_time(ir, accesses) {
            forward_stores(ir, accesses);
            "replaced the buffer by the value that it holds".to_owned()
        } else {
            let is_affine = contraction.subscripts().iter().flatten().all(|subscript| subscript.is_affine(ir));
            let loops = accesses
                .iter()
                .map(|access| induction_variables(ir, access))
                .collect::<Option<Vec<_>>>()
                .filter(|_| is_affine)?;
            let buffer = self.allocate(ir, &kept, fast_memory);
            for ((access, subscripts), loops) in accesses.iter().zip(contraction.subscripts()).zip(loops) {
                let all = applied(ir, subscripts, &loops);
                let subscripts = kept_subscripts(ir, &all, &sizes, contraction.windows());
                redirect(ir, access, buffer, &subscripts);
            }
            format!("shrank the buffer to {}", buffer.ty(ir).to_text(ir))
        };
        log.count("shrunk-buffers", 1);
        log.passed(|| {
            Diagnostic::remark(self.memref.location(ir), outcome)
                .with_note(self.nest.location(ir), "only this nest uses it")
        });
        self.handlers.iter().rev().for_each(|&handler| ir.erase(handler));
        Some(())
    }

    /// Makes a buffer like this one but of other sizes, which lives just as long as the nest runs.
    fn allocate(&self, ir: &mut Ir, sizes: &[Mixed], fast_memory: Option<FastMemory>) -> Value {
        let (allocation, old) = (self.handlers[0], self.memref.ty(ir));
        let in_space = |space| ir.memref_type(&Mixed::shape(sizes), old.element_or_self(ir), None, space);
        let ty = in_space(old.memory_space(ir));
        let bytes = || ty.element_count(ir)?.unsigned_abs().checked_mul(element_bytes(ir, ty)?);
        let fast = fast_memory.filter(|fast| bytes().is_some_and(|bytes| bytes <= fast.max_bytes));
        let ty = fast.map_or(ty, |fast| in_space(Some(ir.int_attr(fast.space.into(), Type::I64))));

        let mut state = OpState::of(ir, allocation);
        state
            .clear_operands()
            .add_operands(&Mixed::operands(sizes))
            .add_operands(&[])
            .clear_results()
            .add_results(&[ty]);
        let mut builder = Builder::before(ir, self.nest);
        builder.use_location(allocation.location(&builder));
        let buffer = builder.create(&state).results(&builder)[0];
        if allocation.def(ir) == memref::Alloc::DEF {
            memref::Dealloc::build(&mut Builder::after(ir, self.nest), buffer);
        }
        buffer
    }
}

/// The subscripts of the dimensions that stay, wrapped around in rings.
fn kept_subscripts(ir: &Ir, all: &affine::AppliedMap, sizes: &[Mixed], windows: &[Window]) -> affine::AppliedMap {
    let kept = all.results(ir).iter().zip(windows).zip(sizes).filter(|&(_, &size)| size != UNIT);
    let wrapped = kept.map(|((&subscript, window), _)| match *window {
        Window::Ring(size) => subscript.modulo(ir, size),
        _ => subscript,
    });
    all.with_results(ir, wrapped).composed(ir)
}

fn is_load_or_store(ir: &Ir, op: Op) -> bool {
    affine::Access::cast(ir, op).is_some() || [memref::Load::DEF, memref::Store::DEF].contains(&op.def(ir))
}

fn induction_variables(ir: &Ir, access: &Access) -> Option<Vec<Value>> {
    access.loops().into_iter().map(|op| Some(affine::For::cast(ir, op)?.induction_var(ir))).collect()
}

/// Whether each load of a single cell sees the store that stands last before it.
fn is_one_value_at_a_time(ir: &Ir, accesses: &[&Access]) -> bool {
    let Some(block) = accesses[0].op().block(ir).filter(|_| accesses[0].writes()) else { return false };
    accesses
        .iter()
        .all(|access| access.op().ancestor_in(ir, block).is_some_and(|outer| outer == access.op() || !access.writes()))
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
    let builder = &mut Builder::before(ir, access.op());
    let new = if access.writes() {
        *affine::Store::create(builder, access.op().operands(builder)[0], buffer, subscripts)
    } else {
        *affine::Load::create(builder, buffer, subscripts)
    };
    ir.replace_with_op(access.op(), new);
}
