//! Loads, stores and prefetches, and the interface through which passes see them alike.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::*;
use tessir_ir_core::{Brackets, Builder, Changed, Ir, Op, OpState, Operand, Parser, Printer, Result, Type, Use, Value};

use super::AppliedMap;
use super::role::{Role, verify_role};
use super::syntax::parse_memref_type;
use crate::memref;

type_constraints! {
    RankedVector "vector of non-zero rank" where |cx, ty| ty.is_vector(cx) && ty.rank(cx) != Some(0);
}

op! {
    list OPS;

    /// Reads one element.
    Load = "affine.load" {
        operands { memref: RankedMemRef, indices: Variadic<Index> }
        results { result: Any = element_of(memref) }
        attributes { map: AffineMapAttr }
        traits [AffineOperands]
        effects [Reads(memref)]
        parse parse_load;
        print print_access;
        verify verify_access;
        canonicalize canonicalize;
    }

    /// Writes one element.
    Store = "affine.store" {
        operands { value: Any = element_of(memref), memref: RankedMemRef, indices: Variadic<Index> }
        attributes { map: AffineMapAttr }
        traits [AffineOperands]
        effects [Writes(memref)]
        parse parse_store;
        print print_access;
        verify verify_access;
        canonicalize canonicalize;
    }

    /// Reads the block of elements, shaped as a vector, that starts at the subscripts.
    VectorLoad = "affine.vector_load" {
        operands { memref: RankedMemRef, indices: Variadic<Index> }
        results { result: RankedVector }
        attributes { map: AffineMapAttr }
        traits [AffineOperands]
        effects [Reads(memref)]
        parse parse_load;
        print print_access;
        verify verify_access;
        canonicalize canonicalize;
    }

    /// Writes the block of elements, shaped as a vector, that starts at the subscripts.
    VectorStore = "affine.vector_store" {
        operands { value: RankedVector, memref: RankedMemRef, indices: Variadic<Index> }
        attributes { map: AffineMapAttr }
        traits [AffineOperands]
        effects [Writes(memref)]
        parse parse_store;
        print print_access;
        verify verify_access;
        canonicalize canonicalize;
    }

    /// Hints that an element will soon be used.
    Prefetch = "affine.prefetch" {
        operands { memref: RankedMemRef, indices: Variadic<Index> }
        attributes {
            is_write as "isWrite": BoolAttr,
            locality as "localityHint": I32Attr,
            is_data_cache as "isDataCache": BoolAttr,
            map: AffineMapAttr,
        }
        traits [Observable, AffineOperands]
        effects [Reads(memref)]
        parse parse_prefetch;
        print print_prefetch;
        verify verify_prefetch;
        canonicalize canonicalize_prefetch;
    }
}

impl Load {
    /// Reads `memref` at `subscripts`.
    pub fn create(builder: &mut Builder<'_>, memref: Value, subscripts: &AppliedMap) -> Self {
        Self::build(builder, memref, subscripts.operands(), subscripts.map())
    }
}

impl Store {
    /// Writes `value` to `memref` at `subscripts`.
    pub fn create(builder: &mut Builder<'_>, value: Value, memref: Value, subscripts: &AppliedMap) -> Self {
        Self::build(builder, value, memref, subscripts.operands(), subscripts.map())
    }
}

impl Prefetch {
    /// The subscripts with their operands.
    pub fn subscripts(self, ir: &Ir) -> AppliedMap {
        AppliedMap::new(self.map(ir), self.indices(ir))
    }
}

/// Which way an access moves data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// From the memref to the op's only result.
    Load,
    /// From the op's first operand to the memref.
    Store,
}

/// An op whose only effect is to load or store at affine subscripts. Ask it through [`AccessOp`].
///
/// Its operands are the stored value if there is one, the memref, and the operands of its `map` attribute. A value that
/// is not of the memref's element type is a vector, which covers a block of the last dimensions.
pub trait AffineAccess: Sync {
    /// Whether the op loads or stores.
    fn kind(&self) -> AccessKind;

    /// The map to the subscripts.
    fn map(&self, ir: &Ir, op: Op) -> AffineMap {
        op.attr(ir, "map").and_then(|map| map.as_affine_map(ir)).expect("an affine access has its map")
    }
}

/// Any [`AffineAccess`].
#[derive(Clone, Copy)]
pub struct AccessOp {
    op: Op,
    model: &'static dyn AffineAccess,
}

impl AccessOp {
    /// `op`, if it is an affine load or store.
    pub fn cast(ir: &Ir, op: Op) -> Option<Self> {
        Some(Self { op, model: op.interface::<dyn AffineAccess>(ir)? })
    }

    /// The op.
    pub fn op(self) -> Op {
        self.op
    }

    /// Whether it loads or stores.
    pub fn kind(self) -> AccessKind {
        self.model.kind()
    }

    /// The value that is loaded or stored.
    pub fn value(self, ir: &Ir) -> Value {
        if self.kind() == AccessKind::Load { self.op.results(ir)[0] } else { self.op.operands(ir)[0] }
    }

    /// The operand that is the accessed memref.
    pub fn memref_use(self) -> Use {
        Use::new(self.op, usize::from(self.kind() == AccessKind::Store))
    }

    /// The accessed memref.
    pub fn memref(self, ir: &Ir) -> Value {
        self.memref_use().value(ir)
    }

    /// The map to the subscripts.
    pub fn map(self, ir: &Ir) -> AffineMap {
        self.model.map(ir, self.op)
    }

    /// The operands of the map.
    pub fn indices(self, ir: &Ir) -> &[Value] {
        &self.op.operands(ir)[self.memref_use().position() + 1..]
    }

    /// The subscripts with their operands.
    pub fn subscripts(self, ir: &Ir) -> AppliedMap {
        AppliedMap::new(self.map(ir), self.indices(ir))
    }

    /// The type of the vector, if the access covers a block of elements.
    pub fn vector_type(self, ir: &Ir) -> Option<Type> {
        let ty = self.value(ir).ty(ir);
        (self.memref(ir).ty(ir).element(ir) != Some(ty)).then_some(ty)
    }

    /// Makes the op access `memref` at `subscripts`.
    pub fn retarget(self, ir: &mut Ir, memref: Value, subscripts: &AppliedMap) {
        retarget(ir, self.memref_use(), memref, subscripts);
    }
}

impl std::fmt::Debug for AccessOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("AccessOp").field(&self.op).finish()
    }
}

fn retarget(ir: &mut Ir, memref_use: Use, memref: Value, subscripts: &AppliedMap) {
    let op = memref_use.user();
    let operands = [&op.operands(ir)[..memref_use.position()], &[memref], subscripts.operands()].concat();
    ir.set_operands(op, &operands);
    ir.set_attr(op, "map", Some(subscripts.map().into()));
}

fn access_of(ir: &Ir, op: Op) -> AccessOp {
    AccessOp::cast(ir, op).expect("the dialect attaches a model to each of its accesses")
}

/// Reads `%memref[%i + 1]`, and gives `state` the map.
fn parse_element(p: &mut Parser<'_>, state: &mut OpState) -> Result<(Operand, Vec<Value>)> {
    let memref = p.operand()?;
    let (map, indices) = p.affine_exprs_of_values(Brackets::Square)?;
    state.set_attr(p.context(), "map", map.into());
    Ok((memref, indices))
}

/// Reads `{attributes} : memref<...>`, and for a vector access `, vector<...>`. Gives the memref's and the value's
/// type.
fn parse_types(p: &mut Parser<'_>, state: &mut OpState) -> Result<(Type, Type)> {
    p.attr_dict(state)?;
    p.expect(":")?;
    let memref = parse_memref_type(p)?;
    if [VectorLoad::DEF, VectorStore::DEF].contains(&state.def()) {
        p.expect(",")?;
        return Ok((memref, p.ty()?));
    }
    Ok((memref, memref.element_or_self(p.context())))
}

fn parse_load(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let (memref, indices) = parse_element(p, state)?;
    let (memref_type, value_type) = parse_types(p, state)?;
    state.add_operands(&[p.resolve(memref, memref_type)?]).add_operands(&indices).add_results(&[value_type]);
    Ok(())
}

fn parse_store(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let value = p.operand()?;
    p.expect(",")?;
    let (memref, indices) = parse_element(p, state)?;
    let (memref_type, value_type) = parse_types(p, state)?;
    state.add_operands(&[p.resolve(value, value_type)?]).add_operands(&[p.resolve(memref, memref_type)?]);
    state.add_operands(&indices);
    Ok(())
}

fn parse_prefetch(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let (memref, indices) = parse_element(p, state)?;
    memref::parse_prefetch_hints(p, state)?;
    let (memref_type, _) = parse_types(p, state)?;
    state.add_operands(&[p.resolve(memref, memref_type)?]).add_operands(&indices);
    Ok(())
}

/// Writes `%memref[%i + 1]`.
pub(super) fn print_element(p: &mut Printer<'_>, memref: Value, map: AffineMap, indices: &[Value]) {
    p.value(memref).text("[").affine_exprs_of_values(map, indices).text("]");
}

fn print_access(p: &mut Printer<'_>, ir: &Ir, op: Op) {
    let access = access_of(ir, op);
    p.text(" ");
    if access.kind() == AccessKind::Store {
        p.value(access.value(ir)).text(", ");
    }
    print_element(p, access.memref(ir), access.map(ir), access.indices(ir));
    p.attr_dict(op, &["map"]).text(" : ").type_of(access.memref(ir));
    if let Some(vector) = access.vector_type(ir) {
        p.text(", ").ty(vector);
    }
}

fn print_prefetch(p: &mut Printer<'_>, ir: &Ir, prefetch: Prefetch) {
    print_element(p.text(" "), prefetch.memref(ir), prefetch.map(ir), prefetch.indices(ir));
    memref::print_prefetch_hints(p, ir, *prefetch);
    p.attr_dict(prefetch, &["isWrite", "localityHint", "isDataCache", "map"]).text(" : ").type_of(prefetch.memref(ir));
}

/// As in MLIR, a symbol of a subscript need only be a valid dimension.
pub(super) fn verify_element(ir: &Ir, op: Op, memref: Value, map: AffineMap, indices: &[Value]) -> Result {
    let has_rank = memref.ty(ir).rank(ir) == Some(map.results(ir).len());
    op.require(ir, has_rank, "affine map num results must equal memref rank")?;
    op.require(ir, map.input_count(ir) == indices.len(), "expects as many subscripts as affine map inputs")?;
    verify_role(ir, op, indices, Role::Dim)
}

fn verify_access(ir: &Ir, op: Op) -> Result {
    let access = access_of(ir, op);
    verify_element(ir, op, access.memref(ir), access.map(ir), access.indices(ir))?;
    let is_scalar = [Load::DEF, Store::DEF].contains(&op.def(ir));
    let fits = is_scalar || access.value(ir).ty(ir).element(ir) == access.memref(ir).ty(ir).element(ir);
    op.require(ir, fits, "requires memref and vector types of the same elemental type")
}

fn verify_prefetch(ir: &Ir, prefetch: Prefetch) -> Result {
    memref::verify_prefetch_hints(ir, *prefetch)?;
    verify_element(ir, *prefetch, prefetch.memref(ir), prefetch.map(ir), prefetch.indices(ir))
}

fn canonicalize(builder: &mut Builder<'_>, op: Op) -> Option<Changed> {
    let access = access_of(builder, op);
    canonicalize_element(builder, access.memref_use(), &access.subscripts(builder))
}

fn canonicalize_prefetch(builder: &mut Builder<'_>, prefetch: Prefetch) -> Option<Changed> {
    canonicalize_element(builder, Use::new(*prefetch, 0), &prefetch.subscripts(builder))
}

fn canonicalize_element(builder: &mut Builder<'_>, memref_use: Use, subscripts: &AppliedMap) -> Option<Changed> {
    let Some(simpler) = subscripts.simplified(builder) else {
        return memref::fold_casts_from(builder, memref_use.user(), memref_use.position());
    };
    let memref = memref_use.value(builder);
    retarget(builder, memref_use, memref, &simpler);
    Some(Changed)
}
