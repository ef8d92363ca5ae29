//! Moves the layouts of memrefs into the subscripts of their accesses.
//!
//! ```mlir
//! %x = affine.load %m[%i] : memref<16xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
//! // becomes
//! %x = affine.load %m[%i floordiv 4, %i mod 4] : memref<4x4xf32>
//! ```
//!
//! Memrefs that calls and returns hand to each other must keep one type, so they change together or not at all.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_dialects::affine::{AppliedMap, Interval};
use tessir_dialects::func::{Call, Func};
use tessir_dialects::interfaces::returns;
use tessir_dialects::memref;
use tessir_ir_core::affine::{AffineMap, BinaryOp, ExprKind};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Diagnostic, Extent, Ir, Op, Result, Type, Use, Value, pass};

use super::ElementAccess;

pass! {
    /// Gives the identity layout to each memref of static shape and layout that is only loaded from, stored to, freed
    /// and passed between functions.
    pub struct NormalizeMemRefs("normalize-memrefs", Module);
}

impl Pass for NormalizeMemRefs {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let graph = CallGraph::new(ir, root);
        let functions: Vec<Func> = graph.functions().iter().filter_map(|&op| Func::cast(ir, op)).collect();
        let mut links = Links::default();
        functions.iter().for_each(|&function| links.add(ir, function, &graph));

        let mut seen = HashSet::new();
        for memref in root.walk(ir).flat_map(|op| defined_by(ir, op)).collect::<Vec<_>>() {
            if seen.contains(&memref) {
                continue;
            }
            let Some((map, normal)) = normal_form(ir, memref.ty(ir)) else { continue };
            let class = links.class_of(memref, &mut seen);
            if class.iter().all(|&member| links.can_change(ir, member)) {
                log.count("normalized-memrefs", class.len());
                class.into_iter().for_each(|member| normalize(ir, member, map, normal));
            } else {
                let complaint = "not normalized: an op other than a load, a store or a call relies on the layout";
                log.missed(|| Diagnostic::remark(memref.location(ir), complaint));
            }
        }
        functions.into_iter().for_each(|function| update_type(ir, function));
        Ok(())
    }
}

fn defined_by(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    op.results(ir).iter().chain(op.regions(ir).iter().flat_map(|region| region.arguments(ir))).copied()
}

/// The layout of `ty` as a map, and the type that holds all its results.
fn normal_form(ir: &Ir, ty: Type) -> Option<(AffineMap, Type)> {
    let layout = ty.layout(ir)?;
    let sizes: Vec<i64> = ty.shape(ir)?.iter().map(|size| size.fixed().filter(|&it| it > 0)).collect::<Option<_>>()?;
    let map = layout.as_affine_map(ir).or_else(|| strided_map(ir, ty)).filter(|map| map.symbol_count(ir) == 0)?;
    let bounds = |kind| match kind {
        ExprKind::Constant(number) => Interval::point(number),
        ExprKind::Dim(dim) => Interval::default().combine(BinaryOp::Mod, Interval::point(sizes[dim as usize])),
        ExprKind::Binary(op, lhs, rhs) => Interval::combine(lhs, op, rhs),
        _ => Interval::default(),
    };
    let mut shape = Vec::new();
    let mut count = 1_i64;
    for reached in map.results(ir).iter().map(|result| result.fold(ir, bounds)) {
        if !reached.is_at_least(0) {
            return None;
        }
        let size = reached.high()?.checked_add(1)?;
        count = count.checked_mul(size)?;
        shape.push(Extent::new(size));
    }
    Some((map, ir.memref_type(&shape, ty.element(ir)?, None, ty.memory_space(ir))))
}

fn strided_map(ir: &Ir, ty: Type) -> Option<AffineMap> {
    let (strides, offset) = ty.strides_and_offset(ir)?;
    let mut position = ir.constant_expr(offset.fixed()?);
    for (dim, stride) in strides.iter().enumerate() {
        position = position.add(ir, ir.dim_expr(dim).mul(ir, stride.fixed()?));
    }
    Some(ir.affine_map(strides.len(), 0, [position]))
}

/// The values that must have one type, because a call or a return hands one to the other.
#[derive(Default)]
struct Links {
    neighbours: HashMap<Value, Vec<Value>>,
    /// The arguments and call results whose type follows that of their neighbours.
    receivers: HashSet<Value>,
    senders: HashSet<Use>,
}

impl Links {
    fn add(&mut self, ir: &Ir, function: Func, graph: &CallGraph) {
        let body = function.regions(ir)[0];
        let calls = graph.calls_to(*function);
        let exits: Vec<Op> = returns(ir, body).collect();
        let has_plain_calls = calls.iter().all(|&call| Call::cast(ir, call).is_some());
        if exits.is_empty() || !has_plain_calls || graph.is_address_taken(*function) {
            return;
        }
        // Unseen callers rely on a strided type. No other layout has a calling convention.
        let may_change = |value: Value| {
            let ty = value.ty(ir);
            ty.layout(ir).is_some() && !(graph.has_unseen_callers(*function) && ty.strides_and_offset(ir).is_some())
        };
        for (position, &argument) in body.arguments(ir).iter().enumerate().filter(|(_, it)| may_change(**it)) {
            self.join(ir, argument, calls.iter().map(|&call| Use::new(call, position)), [argument]);
        }
        for (position, &first) in exits[0].operands(ir).iter().enumerate().filter(|(_, it)| may_change(**it)) {
            let results = calls.iter().map(|call| call.results(ir)[position]);
            self.join(ir, first, exits.iter().map(|&exit| Use::new(exit, position)), results);
        }
    }

    fn join(
        &mut self,
        ir: &Ir,
        hub: Value,
        senders: impl Iterator<Item = Use>,
        receivers: impl IntoIterator<Item = Value>,
    ) {
        for sender in senders {
            self.senders.insert(sender);
            self.link(hub, sender.value(ir));
        }
        for receiver in receivers {
            self.receivers.insert(receiver);
            self.link(hub, receiver);
        }
    }

    fn link(&mut self, one: Value, other: Value) {
        self.neighbours.entry(one).or_default().push(other);
        self.neighbours.entry(other).or_default().push(one);
    }

    fn class_of(&self, start: Value, seen: &mut HashSet<Value>) -> Vec<Value> {
        let mut class = Vec::new();
        let mut pending = vec![start];
        while let Some(member) = pending.pop() {
            if seen.insert(member) {
                class.push(member);
                pending.extend(self.neighbours.get(&member).into_iter().flatten());
            }
        }
        class
    }

    fn can_change(&self, ir: &Ir, memref: Value) -> bool {
        let allocates = |op: Op| [memref::Alloc::DEF, memref::Alloca::DEF].contains(&op.def(ir));
        let follows = |operand: Use| {
            self.senders.contains(&operand)
                || ElementAccess::through(ir, operand).is_some()
                || memref::Dealloc::cast(ir, operand.user()).is_some()
        };
        (self.receivers.contains(&memref) || memref.defining_op(ir).is_some_and(allocates))
            && memref.uses(ir).all(follows)
    }
}

fn normalize(ir: &mut Ir, memref: Value, layout: AffineMap, normal: Type) {
    let accesses: Vec<_> = memref.uses(ir).filter_map(|operand| ElementAccess::through(ir, operand)).collect();
    ir.set_type(memref, normal);
    for access in accesses {
        let old = access.subscripts(ir);
        let new = AppliedMap::new(layout.compose(ir, old.map()), old.operands());
        access.retarget(ir, memref, &new);
    }
}

fn update_type(ir: &mut Ir, function: Func) {
    let body = function.regions(ir)[0];
    let Some(exit) = returns(ir, body).next() else { return };
    let ty = ir.function_type(&ir.types_of(body.arguments(ir)), &ir.types_of(exit.operands(ir)));
    ir.set_attr(function, "function_type", ir.type_attr(ty));
}
