//! Makes a stencil read the grid itself in place of a padded copy of it.
//!
//! ```text
//! padded[..] = 0
//! padded[1..n+1] = u               =>    for i in 0..n:
//! for i in 0..n:                           x = if i >= 1 { u[i - 1] } else { 0 }
//!   x = padded[i]
//! ```
//!
//! That is right only while `u` holds what it held at the copy. The scheduler then peels off the iterations at the
//! edges, so the others run without the test.

use hashbrown::HashSet;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::{self, AccessOp, AppliedMap, Composer, For, is_valid_dim, is_valid_symbol};
use tessir_dialects::interfaces::{view_index_map, view_source};
use tessir_dialects::memref;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Builder, Diagnostic, EffectKind, Ir, Op, Result, Value, pass};

use super::overwrite::Overwrite;
use crate::loops::rewrite::edit;
use crate::loops::storage_pass;
use crate::loops::views::subscripts_in_source;

pass! {
    /// Removes a buffer that is filled with one value, gets a copy of a smaller one, and is then only read by stencils.
    /// Each load becomes an `affine.if` that gives an element of the smaller buffer or the value.
    pub struct AffineFoldPadding("affine-fold-padding", SurveyedFunction) {
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineFoldPadding);

/// How many ops may stand between the copy and the last load.
const MAX_DISTANCE: usize = 1024;

impl AffineFoldPadding {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let mut copies: Vec<_> = root.walk(ir).filter_map(|op| memref::Copy::cast(ir, op)).collect();
        // A padded buffer gets one copy, so one look at its uses settles all copies into it.
        let mut buffers = HashSet::new();
        copies.retain(|copy| view_source(ir, copy.target(ir)).is_some_and(|buffer| buffers.insert(buffer)));
        let mut storage = None;
        for copy in copies {
            let Some(padding) = Padding::of(ir, copy) else { continue };
            let storage = storage.get_or_insert_with(|| StorageMap::new(ir, root, callers));
            let overwrite = padding.last_reader(ir).and_then(|nest| Overwrite::of(ir, storage, nest, copy.source(ir)));
            if padding.is_source_kept(ir, storage, overwrite) {
                if let Some(overwrite) = overwrite {
                    storage.add_allocation(overwrite.postpone(ir));
                }
                log.count("folded-paddings", 1);
                log.passed(|| Diagnostic::remark(copy.location(ir), "folded the padding into the loads"));
                padding.fold(ir);
            }
        }
        Ok(())
    }
}

struct Padding {
    copy: memref::Copy,
    /// The nest that fills the buffer, and its value.
    fill: (For, Value),
    loads: Vec<PaddedLoad>,
    /// The allocation, views and frees, each before its users.
    handlers: Vec<Op>,
}

struct PaddedLoad {
    load: AccessOp,
    /// The subscripts in the source of the copy.
    subscripts: AppliedMap,
    /// None is negative just if the subscripts lie within that.
    margins: AppliedMap,
}

impl Padding {
    fn of(ir: &Ir, copy: memref::Copy) -> Option<Self> {
        let interior = memref::SubView::defining(ir, copy.target(ir))?;
        let buffer = interior.source(ir);
        if buffer.ty(ir).layout(ir).is_some() {
            return None;
        }
        let allocation = memref::Alloc::defining(ir, buffer)?;
        let block = allocation.block(ir).filter(|&block| copy.block(ir) == Some(block))?;
        let slice = interior.slice(ir);
        if interior.dropped_dims(ir).contains(&true)
            || slice.strides.iter().any(|stride| stride.constant(ir) != Some(1))
        {
            return None;
        }

        let mut handlers = vec![*allocation];
        let mut fills = Vec::new();
        let mut loads = Vec::new();
        let mut users: Vec<Op> = buffer.users(ir).collect();
        while let Some(user) = users.pop() {
            let holder = user.ancestor_in(ir, block)?;
            if let Some(view) = memref::SubView::cast(ir, user).filter(|view| view.source(ir) == buffer) {
                handlers.push(user);
                users.extend(view.result(ir).users(ir));
            } else if memref::Dealloc::cast(ir, user).is_some() {
                handlers.push(user);
            } else if let Some(store) = affine::Store::cast(ir, user) {
                let nest = For::cast(ir, holder).filter(|nest| nest.is_before(ir, *copy))?;
                let only_fills =
                    nest.walk(ir).all(|op| op == user || [For::DEF, affine::Yield::DEF].contains(&op.def(ir)));
                let is_fill =
                    only_fills && nest.results(ir).is_empty() && !store.value(ir).is_defined_within(ir, holder);
                fills.push(is_fill.then_some((nest, store.value(ir)))?);
            } else if user != *copy {
                if affine::Load::cast(ir, user).is_none() || !copy.is_before(ir, holder) {
                    return None;
                }
                loads.push(PaddedLoad::of(ir, AccessOp::cast(ir, user)?, &slice)?);
            }
        }
        let [fill] = fills[..] else { return None };
        (!loads.is_empty()).then_some(Self { copy, fill, loads, handlers })
    }

    /// The last op of the copy's block that holds a load.
    fn last_reader(&self, ir: &Ir) -> Option<Op> {
        let holders = self.loads.iter().filter_map(|padded| padded.load.op().ancestor_in(ir, self.copy.block(ir)?));
        holders.max_by_key(|holder| holder.order(ir))
    }

    /// Whether the source holds at each load what it held at the copy, once `overwrite` is postponed.
    fn is_source_kept(&self, ir: &Ir, storage: &StorageMap, overwrite: Option<Overwrite>) -> bool {
        let source = self.copy.source(ir);
        let end = self.last_reader(ir).and_then(|last| last.next(ir));
        let between = std::iter::successors(Some(*self.copy), |op| op.next(ir)).take_while(|&op| Some(op) != end);
        let leaves_source = |(kind, memref)| kind == EffectKind::Reads || !storage.may_alias(memref, source);
        let stays = |op: &Op| overwrite.is_none_or(|it| it.store.op() != *op);
        between.flat_map(|op| op.walk(ir)).filter(stays).enumerate().all(|(distance, op)| {
            distance < MAX_DISTANCE && op.effects(ir).is_some_and(|mut effects| effects.all(leaves_source))
        })
    }

    fn fold(self, ir: &mut Ir) {
        let source = self.copy.source(ir);
        let (nest, value) = self.fill;
        for PaddedLoad { load, subscripts, margins } in self.loads {
            let direct = affine::Load::create(&mut Builder::before(ir, load.op()), source, &subscripts);
            ir.replace_with_op(load.op(), direct);
            edit::guard_by(ir, *direct, &margins, &[value]);
        }
        ir.erase(nest);
        ir.erase(self.copy);
        self.handlers.into_iter().rev().for_each(|handler| ir.erase(handler));
    }
}

impl PaddedLoad {
    /// `interior` is the part of the padded buffer that the copy writes.
    fn of(ir: &Ir, load: AccessOp, interior: &Slice) -> Option<Self> {
        let memref = load.memref(ir);
        let mut subscripts = load.subscripts(ir);
        if let Some(buffer) = view_source(ir, memref) {
            subscripts = subscripts_in_source(ir, &view_index_map(ir, memref)?, buffer, &[], &subscripts)?;
        }
        let mut composer = Composer::new();
        let padded = composer.import(ir, &subscripts);
        let mut expr_of = |number: Mixed| match number {
            Mixed::Static(number) => ir.constant_expr(number),
            Mixed::Dynamic(value) => composer.value(ir, value),
        };
        let mut inner = Vec::new();
        let mut margins = Vec::new();
        for ((subscript, &offset), &size) in padded.into_iter().zip(&interior.offsets).zip(&interior.sizes) {
            let subscript = subscript.sub(ir, expr_of(offset));
            margins.extend([subscript, expr_of(size).sub(ir, subscript).add(ir, -1)]);
            inner.push(subscript);
        }
        let margins = composer.finish(ir, margins);
        let (dims, symbols) = margins.dims_and_symbols(ir);
        let is_affine =
            dims.iter().all(|&dim| is_valid_dim(ir, dim)) && symbols.iter().all(|&it| is_valid_symbol(ir, it));
        // A test that a window's loop takes part in cannot be peeled off, and would cost more than the copy.
        let follows_one_loop =
            |margin: &AffineExpr| (0..dims.len()).filter(|&dim| margin.uses_dim(ir, dim)).count() <= 1;
        let is_stencil = is_affine && margins.results(ir).iter().all(follows_one_loop);
        is_stencil.then(|| Self { load, subscripts: composer.finish(ir, inner), margins })
    }
}
