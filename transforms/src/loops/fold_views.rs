//! Makes loads and stores bypass the views between them and their buffers.
//!
//! ```mlir
//! %tail = memref.subview %a[2] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1], offset: 2>>
//! %x = affine.load %tail[%i] : memref<6xf32, strided<[1], offset: 2>>
//! ```
//!
//! The load becomes one of `%a[%i + 2]`. A view stays where the op could not have the new subscripts, or where a vector
//! would no longer be a block of the last dimensions.

use hashbrown::HashMap;
use tessir_dialects::affine::{AccessOp, AppliedMap, is_valid_dim, is_valid_symbol};
use tessir_dialects::interfaces::{IndexMap, view_index_map, view_source};
use tessir_dialects::{memref, vector};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, InsertPoint, Ir, Op, Result, Use, Value, pass};

use super::views::subscripts_in_source;

pass! {
    /// Folds subviews, reshapes, transposes and casts into the subscripts of loads and stores, and subviews into each other.
    pub struct FoldMemRefAliasOps("fold-memref-alias-ops", Function) {}
}

pass! {
    /// Folds subviews, reshapes, transposes and casts into the subscripts of affine loads and stores only.
    pub struct AffineFoldMemRefAliasOps("affine-fold-memref-alias-ops", Function) {}
}

/// How many views one access is folded through, so that a chain of them with an access at each is not quadratic.
const MAX_VIEWS: usize = 64;

impl Pass for FoldMemRefAliasOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut folder = Folder::default();
        for op in root.walk(ir).collect::<Vec<_>>() {
            if let Some(site) = Site::of(ir, op) {
                log.count("folded-views", folder.fold_access(ir, site));
            } else if let Some(subview) = memref::SubView::cast(ir, op) {
                log.count("folded-views", usize::from(folder.merge_subviews(ir, subview).is_some()));
            }
        }
        folder.erase_leftovers(ir);
        Ok(())
    }
}

impl Pass for AffineFoldMemRefAliasOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut folder = Folder::default();
        for op in root.walk(ir).filter(|&op| AccessOp::cast(ir, op).is_some()).collect::<Vec<_>>() {
            log.count("folded-views", Site::of(ir, op).map_or(0, |site| folder.fold_access(ir, site)));
        }
        folder.erase_leftovers(ir);
        Ok(())
    }
}

/// An op that accesses a memref at subscripts.
struct Site {
    memref: Use,
    subscripts: AppliedMap,
    /// How many of the last dimensions the access spans: the rank of its vector, or 0.
    span: usize,
}

impl Site {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        if let Some(access) = AccessOp::cast(ir, op) {
            let span = access.vector_type(ir).and_then(|vector| vector.rank(ir)).unwrap_or(0);
            return Some(Self { memref: access.memref_use(), subscripts: access.subscripts(ir), span });
        }
        let is_load = [memref::Load::DEF, vector::Load::DEF, vector::TransferRead::DEF].contains(&op.def(ir));
        let is_store = [memref::Store::DEF, vector::Store::DEF, vector::TransferWrite::DEF].contains(&op.def(ir));
        if !is_load && !is_store {
            return None;
        }
        // A store has its value first, and both have the subscripts after the memref.
        let memref = Use::new(op, usize::from(is_store));
        let value_type = if is_load { op.results(ir)[0] } else { op.operands(ir)[0] }.ty(ir);
        let is_element = memref.value(ir).ty(ir).element(ir) == Some(value_type);
        let subscripts = AppliedMap::identity(ir, op.operand_group(ir, memref.position() + 1));
        let span = if is_element { 0 } else { value_type.rank(ir)? };
        (!is_transfer(ir, op) || is_plain_transfer(ir, op, span)).then_some(Self { memref, subscripts, span })
    }

    /// Whether the op may have these subscripts.
    fn admits(&self, ir: &Ir, subscripts: &AppliedMap) -> bool {
        let (dims, symbols) = subscripts.dims_and_symbols(ir);
        if AccessOp::cast(ir, self.memref.user()).is_some() {
            dims.iter().all(|&dim| is_valid_dim(ir, dim)) && symbols.iter().all(|&symbol| is_valid_symbol(ir, symbol))
        } else {
            symbols.iter().all(|&symbol| is_valid_symbol(ir, symbol) || !is_valid_dim(ir, symbol))
        }
    }

    fn retarget(&self, ir: &mut Ir, memref: Value) {
        let op = self.memref.user();
        if let Some(access) = AccessOp::cast(ir, op) {
            return access.retarget(ir, memref, &self.subscripts);
        }
        let indices = self.subscripts.build_results(&mut Builder::before(ir, op));
        ir.set_operand(self.memref, memref);
        ir.set_operand_group(op, "indices", &indices);
        if is_transfer(ir, op) {
            ir.set_attr(op, "permutation_map", Attr::from(ir.minor_identity_map(indices.len(), self.span)));
        }
    }
}

fn is_transfer(ir: &Ir, op: Op) -> bool {
    [vector::TransferRead::DEF, vector::TransferWrite::DEF].contains(&op.def(ir))
}

/// Whether a transfer is in order and in bounds. Any other depends on where the view ends.
fn is_plain_transfer(ir: &Ir, op: Op, span: usize) -> bool {
    let map = op.attr(ir, "permutation_map").and_then(|map| map.as_affine_map(ir));
    let in_bounds = op.attr(ir, "in_bounds").and_then(|flags| flags.as_array(ir));
    map.is_some_and(|map| map.is_minor_identity(ir) && map.results(ir).len() == span)
        && in_bounds.is_some_and(|flags| flags.iter().all(|flag| flag.as_bool() == Some(true)))
}

/// Whether a block of the view's last `span` dimensions is a block of the source's last ones too.
fn keeps_blocks(ir: &Ir, index_map: &IndexMap, span: usize) -> bool {
    match index_map {
        _ if span == 0 => true,
        IndexMap::Identity => true,
        IndexMap::Slice { slice, dropped } => {
            let mut last = slice.strides.iter().zip(dropped).rev().take(span);
            last.all(|(stride, is_dropped)| stride.constant(ir) == Some(1) && !is_dropped)
        }
        IndexMap::Expand { groups, .. } => {
            !groups.is_empty() && groups.groups().rev().take(span - 1).all(|group| group.len() == 1)
        }
        IndexMap::Collapse(groups) => groups.groups().rev().take(span).all(|group| group.len() == 1),
        _ => false,
    }
}

#[derive(Default)]
struct Folder {
    dynamic_sizes: HashMap<Value, Vec<Value>>,
    /// Values that may have lost their last use.
    leftovers: Vec<Value>,
}

impl Folder {
    /// Folds as many views into the access as it can take, and gives their number.
    fn fold_access(&mut self, ir: &mut Ir, mut site: Site) -> usize {
        let mut memref = site.memref.value(ir);
        let mut count = 0;
        while let Some((source, subscripts)) = self.step(ir, &site, memref)
            && count < MAX_VIEWS
        {
            memref = source;
            site.subscripts = subscripts;
            count += 1;
        }
        if count > 0 {
            self.leftovers.extend(site.memref.user().operands(ir));
            site.retarget(ir, memref);
        }
        count
    }

    /// The source of `view` and the subscripts of `site` there, if the access can be folded through it.
    fn step(&mut self, ir: &mut Ir, site: &Site, view: Value) -> Option<(Value, AppliedMap)> {
        let source = view_source(ir, view)?;
        let index_map = view_index_map(ir, view).filter(|index_map| keeps_blocks(ir, index_map, site.span))?;
        let last_stride = || source.ty(ir).strides_and_offset(ir)?.0.last()?.fixed();
        if site.span > 0 && last_stride() != Some(1) {
            return None;
        }
        let sizes = if let IndexMap::Collapse(_) = index_map { self.dynamic_sizes(ir, source) } else { &[] };
        let subscripts = subscripts_in_source(ir, &index_map, source, sizes, &site.subscripts)?;
        site.admits(ir, &subscripts).then_some((source, subscripts))
    }

    /// The sizes are taken where the memref is defined, as they are most likely to be valid symbols there.
    fn dynamic_sizes(&mut self, ir: &mut Ir, memref: Value) -> &[Value] {
        self.dynamic_sizes.entry(memref).or_insert_with(|| {
            let point = InsertPoint::after_definition(ir, memref);
            let location = memref.location(ir);
            let sizes = memref::dynamic_sizes(&mut Builder::new(ir, point, location), memref);
            self.leftovers.extend(&sizes);
            sizes
        })
    }

    fn merge_subviews(&mut self, ir: &mut Ir, inner: memref::SubView) -> Option<()> {
        let outer = memref::SubView::defining(ir, inner.source(ir))?;
        let source = outer.source(ir);
        let ty = inner.result(ir).ty(ir);
        let cx = ir.context().clone();
        let outer_slice = outer.slice(ir);
        let dropped = outer.dropped_dims(ir);
        let inner_slice = inner.slice(ir);
        let builder = &mut Builder::before(ir, inner);
        let slice = outer_slice.compose(builder, &dropped, &inner_slice);
        let merged = memref::SubView::create_reduced(builder, source, &slice, ty.shape(&cx)?);
        self.leftovers.extend([outer.result(builder), merged]);
        if !memref::can_cast(builder, merged.ty(builder), ty) {
            return None;
        }
        let replacement = memref::cast(builder, merged, ty);
        ir.replace(inner, &[replacement]);
        self.leftovers.push(replacement);
        Some(())
    }

    fn erase_leftovers(mut self, ir: &mut Ir) {
        while let Some(value) = self.leftovers.pop() {
            let is_needless =
                |op: &Op| !op.is_erased(ir) && op.regions(ir).is_empty() && op.is_dead(ir) && op.is_effect_free(ir);
            if let Some(op) = value.defining_op(ir).filter(is_needless) {
                self.leftovers.extend(op.operands(ir));
                ir.erase(op);
            }
        }
    }
}
