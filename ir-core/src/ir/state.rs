//! The parts of an op that is about to be made.

use smallvec::{SmallVec, smallvec};

use super::{Block, InsertPoint, Ir, Op, OpData, Owner, Region, Span, Value, ValueData};
use crate::define::{Arity, Group, TypeSource, UNREGISTERED, UnregisteredSlot};
use crate::{Attr, Context, Location, NamedAttr, OpDef, Type};

/// The attribute through which generic form gives the sizes of the operand groups.
pub(crate) const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// The parts of an op that is about to be made, by [`Builder::create`](crate::Builder::create) or by the parser.
#[derive(Clone, Debug)]
pub struct OpState {
    pub(crate) def: &'static OpDef,
    pub(super) operands: SmallVec<[Value; 8]>,
    group_ends: SmallVec<[u32; 6]>,
    result_types: SmallVec<[Type; 4]>,
    pub(crate) properties: SmallVec<[Option<Attr>; 6]>,
    discardable: Vec<NamedAttr>,
    regions: SmallVec<[Region; 4]>,
    pub(super) successors: SmallVec<[Block; 4]>,
}

impl OpState {
    /// An op of this definition, with no parts yet.
    #[inline]
    pub fn new(def: &'static OpDef) -> Self {
        Self {
            def,
            operands: SmallVec::new(),
            group_ends: SmallVec::new(),
            result_types: SmallVec::new(),
            properties: smallvec![None; def.attributes.len()],
            discardable: Vec::new(),
            regions: SmallVec::new(),
            successors: SmallVec::new(),
        }
    }

    /// An op of the name that a file gives, or why there can be none.
    pub(crate) fn named(cx: &Context, name: &[u8], allow_unregistered: bool) -> Result<Self, String> {
        let name = str::from_utf8(name).ok().filter(|name| !name.is_empty() && !name.contains('\0'));
        let name = name.ok_or("an operation name is UTF-8, is not empty and has no null")?;
        if let Some(def) = cx.registry().op(name) {
            return Ok(Self::new(def));
        }
        let dialect = name.split_once('.').map_or(name, |(dialect, _)| dialect);
        if cx.registry().dialect(dialect).is_some_and(|dialect| !dialect.is_partial) {
            return Err(format!("dialect '{dialect}' has no operation '{name}'"));
        }
        if !allow_unregistered {
            return Err(format!("operation '{name}' is unregistered; --allow-unregistered-dialect lets it through"));
        }
        let mut state = Self::new(&UNREGISTERED);
        state.set_property(cx, UnregisteredSlot::Name as usize, cx.string_attr(name));
        Ok(state)
    }

    /// All parts of `op` but its regions: the start for a changed copy.
    pub fn of(ir: &Ir, op: impl Into<Op>) -> Self {
        let op = op.into();
        Self {
            def: op.def(ir),
            operands: op.operands(ir).into(),
            group_ends: op.group_ends(ir).into(),
            result_types: op.results(ir).iter().map(|result| result.ty(ir)).collect(),
            properties: op.properties(ir).into(),
            discardable: op.discardable_attrs(ir).to_vec(),
            regions: SmallVec::new(),
            successors: op.successors(ir).into(),
        }
    }

    /// The op's definition.
    pub fn def(&self) -> &'static OpDef {
        self.def
    }

    /// Appends the next group of operands. Call it once for each group that the definition declares, even if empty.
    #[inline]
    pub fn add_operands(&mut self, group: &[Value]) -> &mut Self {
        // For so few items, pushing is quicker than `extend`.
        group.iter().for_each(|&operand| self.operands.push(operand));
        self.group_ends.push(self.operands.len() as u32);
        self
    }

    /// Forgets how the operands are grouped: generic form tells that through an attribute.
    pub(crate) fn forget_groups(&mut self) {
        self.group_ends.clear();
    }

    /// The types of a part that has been added. Result groups before the last count as one result each.
    pub(crate) fn source_types(&self, ir: &Ir, source: TypeSource) -> SmallVec<[Type; 4]> {
        match source {
            TypeSource::Group(Group::Operand(group)) => {
                let start = group.checked_sub(1).map_or(0, |before| self.group_ends[before] as usize);
                self.operands[start..self.group_ends[group] as usize].iter().map(|value| value.ty(ir)).collect()
            }
            TypeSource::Group(Group::Result(group)) => self.result_types[group..=group].into(),
            TypeSource::Attribute(slot) => self.properties[slot].and_then(|attr| attr.ty(ir)).into_iter().collect(),
            TypeSource::Fixed(ty) => smallvec![ty],
        }
    }

    /// Forgets the operands.
    pub fn clear_operands(&mut self) -> &mut Self {
        self.operands.clear();
        self.group_ends.clear();
        self
    }

    /// The operands so far, to be replaced one for one.
    pub fn operands_mut(&mut self) -> &mut [Value] {
        &mut self.operands
    }

    /// Appends results.
    #[inline]
    pub fn add_results(&mut self, types: &[Type]) -> &mut Self {
        types.iter().for_each(|&ty| self.result_types.push(ty));
        self
    }

    /// Forgets the results.
    pub fn clear_results(&mut self) -> &mut Self {
        self.result_types.clear();
        self
    }

    /// Appends a region that belongs to no op. Declared regions that are never added start empty.
    pub fn add_region(&mut self, region: Region) -> &mut Self {
        self.regions.push(region);
        self
    }

    /// Appends successors.
    pub fn add_successors(&mut self, blocks: &[Block]) -> &mut Self {
        self.successors.extend_from_slice(blocks);
        self
    }

    /// Sets the attribute called `name`, declared or not.
    pub fn set_attr(&mut self, cx: &Context, name: &str, attr: Attr) -> &mut Self {
        if let Some(slot) = self.def.attribute_slot(name) {
            self.set_property(cx, slot, attr);
        } else if name == SEGMENT_SIZES && self.def.stored_group_count() > 0 {
            self.set_group_sizes(attr.as_dense_array(cx, Type::I32).unwrap_or_default());
        } else {
            // Of entries with one name, the dictionary keeps the first.
            self.discardable.insert(0, (cx.ident(name), attr));
        }
        self
    }

    /// Sets many attributes, in time linear in their number.
    pub(crate) fn set_attrs(&mut self, cx: &Context, attrs: &[NamedAttr]) {
        let mut discardable = std::mem::take(&mut self.discardable);
        for &(name, attr) in attrs {
            self.set_attr(cx, name.as_str(cx), attr);
            discardable.append(&mut self.discardable);
        }
        self.discardable = discardable;
    }

    /// The attribute called `name`, if it has been set.
    pub fn attr(&self, cx: &Context, name: &str) -> Option<Attr> {
        match self.def.attribute_slot(name) {
            Some(slot) => self.properties[slot],
            None => self.discardable.iter().find(|(key, _)| key.as_str(cx) == name).map(|&(_, attr)| attr),
        }
    }

    /// Sets the attribute that the definition declares at position `slot`.
    #[inline]
    pub fn set_property(&mut self, cx: &Context, slot: usize, attr: Attr) -> &mut Self {
        self.properties[slot] = self.def.attributes[slot].stored_form(cx, Some(attr));
        self
    }

    fn set_group_sizes(&mut self, sizes: &[i64]) {
        let ends = sizes.iter().scan(0_u32, |end, &size| {
            *end = end.saturating_add(size.try_into().unwrap_or(u32::MAX));
            Some(*end)
        });
        self.group_ends = ends.collect();
    }
}

impl Ir {
    /// Makes an op that is in no block.
    pub fn create_detached(&mut self, state: &OpState, location: Location) -> Op {
        let op = self.create_without_operands(state, location);
        self.link_operands(op, &state.operands);
        op
    }

    /// Ends `block` with the terminator that its parent's definition implies, unless it has one.
    pub fn ensure_terminator(&mut self, block: Block) {
        if let Some(parent) = block.parent(self)
            && let Some(terminator) = parent.def(self).hooks.terminator
        {
            self.terminate_with(block, terminator, parent.location(self));
        }
    }

    pub(crate) fn terminate_with(&mut self, block: Block, terminator: &'static OpDef, location: Location) {
        if block.terminator(self).is_none() {
            let op = self.create_detached(&OpState::new(terminator), location);
            for position in 0..op.regions(self).len() {
                self.append_block(op.regions(self)[position], &[], location);
            }
            self.link_op(op, InsertPoint::End(block));
        }
    }

    pub(super) fn create_without_operands(&mut self, state: &OpState, location: Location) -> Op {
        let op = self.ops.next_id();
        let def = state.def;
        let results = state.result_types.iter().zip(0..).map(|(&ty, position)| {
            self.values.alloc(ValueData { ty, first_use: None, owner: Owner::Op(op), position })
        });
        let results = Span::append(&mut self.result_pool, results);
        // Sizes that do not fit the definition become ones that the verifier refuses.
        let fits = state.group_ends.len() == def.stored_group_count();
        let ends = (0..def.stored_group_count()).map(|group| if fits { state.group_ends[group] } else { u32::MAX });
        let data = OpData {
            def,
            order: 0,
            parent: None,
            previous: None,
            next: None,
            operands: Span::default(),
            results,
            regions: self.adopt_regions(op, state),
            successors: Span::append(&mut self.successor_pool, state.successors.iter().copied()),
            properties: Span::append(&mut self.property_pool, state.properties.iter().copied()).start,
            group_ends: Span::append(&mut self.group_end_pool, ends).start,
            discardable: self.discardable(state.discardable.clone()),
            location,
            is_erased: false,
        };
        self.ops.alloc(data)
    }

    #[inline]
    fn adopt_regions(&mut self, op: Op, state: &OpState) -> Span {
        let declared = state.def.regions.iter().filter(|region| region.arity == Arity::One).count();
        let span = Span { start: self.region_pool.len() as u32, len: declared.max(state.regions.len()) as u32 };
        for position in 0..span.len {
            let region = state.regions.get(position as usize).copied().unwrap_or_else(|| self.new_region());
            let data = &mut self.regions[region];
            assert!(data.parent.is_none(), "a region belongs to one op: move its blocks instead");
            data.parent = Some(op);
            data.position = position;
            self.region_pool.push(region);
        }
        span
    }

    #[inline]
    pub(super) fn discardable(&self, entries: Vec<NamedAttr>) -> Option<Attr> {
        (!entries.is_empty()).then(|| self.dictionary_attr(entries))
    }
}
