//! Carries out one fusion.
//!
//! The two nests are first moved next to each other. The source then moves into the destination's loops, under an
//! `affine.if` if it runs in only some of their iterations. Each of its loops that the slice gives a value is replaced
//! by its body.
//!
//! ```text
//! for i in 0..8:                   for t in 0..8:
//!   for j in 0..4: S(i, j)   =>      for j in 0..4: S(t, j)      under the slice i = t
//! for t in 0..8: D(t)                D(t)
//! ```
//!
//! Where the destination's loops are too short or must carry the source's results, both nests move into new loops.

use tessir_analysis::access::{Condition, Index, Variable};
use tessir_analysis::fusion::{DependenceGraph, Fusion, Placement, Side, Slice};
use tessir_dialects::affine::For;
use tessir_ir_core::affine::Constraint;
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Value};

use crate::loops::rewrite::edit;
use crate::loops::rewrite::indices::{applied, replace_variable};
use crate::loops::rewrite::permute::loop_range;

/// Fuses two nests as `fusion` says, updates `graph`, which gave it, and returns the fused loop.
///
/// Loops that the slice leaves with one iteration are replaced by their bodies. Results of either nest become results
/// of the fused loop.
///
/// # Panics
/// If either nest has changed since `fusion` was found.
pub fn fuse_loops(ir: &mut Ir, graph: &mut DependenceGraph, fusion: Fusion) -> Op {
    let band_of = |node| -> Vec<For> {
        graph.nest(node).into_iter().flat_map(|nest| nest.band()).filter_map(|op| For::cast(ir, op)).collect()
    };
    let first = band_of(fusion.nests().0);
    let second = band_of(fusion.nests().1);
    bring_together(ir, *first[0], *second[0], fusion.placement());
    let slice = fusion.slice();
    let (source, destination) = slice.source_side().pick(&first, &second);
    let source = Part { band: source, values: slice.values(), guard: slice.source_guard() };
    let root = if slice.rebuilds_destination() {
        let values: Vec<_> = (0..slice.depth()).map(|level| Some(Index::of_loop(level))).collect();
        let destination = Part { band: destination, values: &values, guard: slice.destination_guard() };
        let (first, second) = slice.source_side().pick(source, destination);
        fuse_in_new_loops(ir, slice, [first, second])
    } else {
        let body = destination[slice.depth() - 1].body(ir);
        let point = match slice.source_side() {
            Side::First => InsertPoint::start_of(ir, body),
            Side::Second => InsertPoint::before_terminator(ir, body),
        };
        source.move_to(ir, point, &variables(ir, &destination[..slice.depth()]));
        destination[0]
    };
    graph.merge(ir, fusion, *root);
    *root
}

fn variables(ir: &Ir, band: &[For]) -> Vec<Value> {
    band.iter().map(|for_loop| for_loop.induction_variable(ir)).collect()
}

fn bring_together(ir: &mut Ir, first: Op, second: Op, placement: &Placement) {
    match placement {
        Placement::Hoist(ops) => {
            ops.iter().for_each(|&op| ir.move_op(op, InsertPoint::Before(first)));
            if first.next(ir) != Some(second) {
                ir.move_op(second, InsertPoint::after(ir, first));
            }
        }
        Placement::Sink(ops) => {
            let below = InsertPoint::after(ir, second);
            ops.iter().for_each(|&op| ir.move_op(op, below));
            ir.move_op(first, InsertPoint::Before(second));
        }
    }
}

fn fuse_in_new_loops(ir: &mut Ir, slice: &Slice, parts: [Part; 2]) -> For {
    let roots = parts.map(|part| part.band[0]);
    let mut inits = roots.map(|root| root.inits(ir)).concat();
    let mut point = InsertPoint::Before(*roots[0]);
    let location = slice.source_side().pick(roots[0], roots[1]).1.location(ir);
    let mut band = Vec::new();
    for range in slice.loops() {
        let outer = variables(ir, &band);
        let range = loop_range(ir, range, &outer);
        let for_loop = For::create(&mut Builder::new(ir, point, location), &range, &std::mem::take(&mut inits));
        point = InsertPoint::before_terminator(ir, for_loop.body(ir));
        band.push(for_loop);
    }

    // Each part becomes one step of the fused loop: it starts from the carried values, and its results are yielded.
    let fused = band[0];
    let mut yielded = Vec::new();
    for root in roots {
        let own = root.results(ir).to_vec();
        let at = yielded.len();
        for (position, &result) in own.iter().enumerate() {
            ir.replace_uses(result, fused.results(ir)[at + position]);
        }
        let carried = fused.iter_args(ir)[at..at + own.len()].to_vec();
        ir.set_operand_group(root, "inits", &carried);
        yielded.extend(own);
    }
    ir.set_operands(fused.terminator(ir), &yielded);
    parts.iter().for_each(|part| part.move_to(ir, point, &variables(ir, &band)));
    fused
}

/// A nest on its way into the fused loops.
#[derive(Clone, Copy)]
struct Part<'a> {
    band: &'a [For],
    /// For each loop of the band, the value that replaces it.
    values: &'a [Option<Index>],
    guard: &'a [Condition],
}

impl Part<'_> {
    fn move_to(self, ir: &mut Ir, point: InsertPoint, fused: &[Value]) {
        let root = self.band[0];
        ir.move_op(root, point);
        if !self.guard.is_empty() {
            self.add_guard(ir, fused);
        }
        let replaced =
            self.band.iter().zip(self.values).filter_map(|(&for_loop, value)| Some((for_loop, value.as_ref()?)));
        for (for_loop, value) in replaced.clone() {
            let value = match value.as_variable() {
                Some(Variable::Loop(level)) => fused[level as usize],
                _ => applied(ir, [value], fused).build_result(&mut Builder::before(ir, root), 0),
            };
            replace_variable(ir, for_loop.induction_variable(ir), value);
        }
        // From the outside in, so that the body moves only once.
        for (for_loop, _) in replaced {
            for_loop.replace_with_iteration(ir, for_loop.induction_variable(ir));
        }
    }

    /// Puts the nest under an `affine.if`, whose other branch leaves the carried values as they are.
    fn add_guard(self, ir: &mut Ir, fused: &[Value]) {
        let root = self.band[0];
        let exprs = applied(ir, self.guard.iter().map(Condition::index), fused);
        let constraints = self.guard.iter().zip(exprs.results(ir)).map(|(condition, &expr)| match condition {
            Condition::Zero(_) => Constraint::Zero(expr),
            Condition::NonNegative(_) => Constraint::NonNegative(expr),
        });
        let set = ir.integer_set(exprs.map().dim_count(ir), exprs.map().symbol_count(ir), constraints);
        let inits = root.inits(ir).to_vec();
        edit::guard(ir, *root, set, exprs.operands(), &inits);
    }
}

/// Replaces each `affine.for` within `root` that runs exactly once with its body.
pub fn promote_single_iteration_loops(ir: &mut Ir, root: Op) {
    let loops: Vec<For> = root.walk(ir).filter_map(|op| For::cast(ir, op)).collect();
    for for_loop in loops {
        let range = for_loop.range(ir);
        if range.lower.results(ir).len() == 1 && range.trip_count(ir) == Some(1) {
            // A constant goes before the nest, which then stays perfect.
            let outermost = || for_loop.ancestors(ir).take_while(|&op| For::cast(ir, op).is_some()).last();
            let anchor = if range.lower.operands().is_empty() { outermost().unwrap_or(*for_loop) } else { *for_loop };
            let first = range.lower.build_result(&mut Builder::before(ir, anchor), 0);
            replace_variable(ir, for_loop.induction_variable(ir), first);
            for_loop.replace_with_iteration(ir, for_loop.induction_variable(ir));
        }
    }
}
