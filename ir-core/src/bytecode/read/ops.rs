//! Reads ops, regions and blocks.
//!
//! An operand is the number of its value. Each region says how many values it defines, and they take the numbers after
//! those of the regions around it. Within an isolated op the numbers start at zero again.

use smallvec::SmallVec;

use super::cursor::{Cursor, Result};
use super::entries::Entries;
use super::properties;
use super::tables::OpName;
use crate::builtin::Module;
use crate::bytecode::Field;
use crate::bytecode::format::{Section, has, version};
use crate::define::{UNREGISTERED, UnregisteredSlot};
use crate::{Block, InsertPoint, Ir, Location, MAX_NESTING, Op, OpState, Region, Type, Value};

/// What the ops of one name share.
struct OpKind {
    blank: OpState,
    layouts: Vec<Vec<Field>>,
}

/// The region that is being read.
struct Scope {
    blocks: SmallVec<[Block; 1]>,
    /// The places in [`OpReader::values`] of the values that are still to be defined.
    undefined: std::ops::Range<usize>,
}

pub(super) struct OpReader<'a> {
    ir: &'a mut Ir,
    version: u64,
    entries: Entries<'a>,
    names: Vec<OpName<'a>>,
    /// One for each of `names`, made when the first op has that name.
    kinds: Vec<Option<OpKind>>,
    properties: Vec<Cursor<'a>>,
    /// The values of all open regions. A value that is used before its definition has a placeholder until then.
    values: Vec<Option<Value>>,
    /// The place in `values` of number zero.
    first_value: usize,
    /// The block, in no region, whose arguments the placeholders are.
    placeholders: Block,
    /// Placeholders and their values. They are swapped last, as an op that is still being read may hold one.
    resolved: Vec<(Value, Value)>,
    /// How many more values and blocks the regions may announce. Each takes at least a byte.
    room: usize,
    depth: usize,
}

impl<'a> OpReader<'a> {
    pub(super) fn new(
        ir: &'a mut Ir,
        version: u64,
        entries: Entries<'a>,
        names: Vec<OpName<'a>>,
        properties: Vec<Cursor<'a>>,
    ) -> Self {
        Self {
            placeholders: ir.new_block(),
            ir,
            version,
            entries,
            kinds: names.iter().map(|_| None).collect(),
            names,
            properties,
            values: Vec::new(),
            first_value: 0,
            resolved: Vec::new(),
            room: 0,
            depth: 0,
        }
    }

    /// Reads the section of the ops, which is one block. As in text, a module is implied if it holds anything else.
    pub(super) fn module(mut self, mut input: Cursor<'a>, location: Location) -> Result<Op> {
        self.room = input.rest().len();
        let implied = Module::new(self.ir, location);
        let body = implied.body(self.ir);
        self.block(body, &mut Scope { blocks: SmallVec::new(), undefined: 0..0 }, &mut input)?;
        input.require_end("the ops")?;
        for (placeholder, value) in self.resolved {
            self.ir.replace_uses(placeholder, value);
        }
        Ok(implied.or_sole_module_within(self.ir))
    }

    fn block(&mut self, block: Block, scope: &mut Scope, input: &mut Cursor<'a>) -> Result {
        let (op_count, has_arguments) = input.flagged()?;
        if has_arguments {
            self.arguments(block, scope, input)?;
        }
        for _ in 0..input.plausible(op_count)? {
            let op = self.op(scope, input)?;
            self.ir.move_op(op, InsertPoint::End(block));
            for position in 0..op.results(self.ir).len() {
                self.define(op.results(self.ir)[position], scope, *input)?;
            }
        }
        Ok(())
    }

    fn arguments(&mut self, block: Block, scope: &mut Scope, input: &mut Cursor) -> Result {
        let count = input.count()?;
        for _ in 0..count {
            let may_lack_location = self.version >= version::OPTIONAL_ARGUMENT_LOCATIONS;
            let (number, has_location) = if may_lack_location { input.flagged()? } else { (input.number()?, true) };
            let ty = self.entries.type_numbered(number, *input)?;
            let location = if has_location { self.entries.location(input)? } else { Location::UNKNOWN };
            let argument = self.ir.add_argument(block, ty, location);
            self.define(argument, scope, *input)?;
        }
        if self.version >= version::USE_ORDERS && input.byte()? != 0 {
            skip_use_orders(count, input)?;
        }
        Ok(())
    }

    fn op(&mut self, scope: &Scope, input: &mut Cursor<'a>) -> Result<Op> {
        let number = input.number()?;
        let name = input.entry_of(&self.names, number, "op name")?;
        let mut state = self.blank_op(name, *input)?;
        let parts = input.byte()?;
        input.require(parts & !has::ANY == 0, "an op has a part of an unknown kind")?;
        let location = self.entries.location(input)?;
        let attrs = if parts & has::ATTRIBUTES != 0 { Some(self.entries.attr(input)?) } else { None };
        let properties =
            if parts & has::PROPERTIES != 0 { Some(input.pick(&self.properties, "property")?) } else { None };

        let result_count = if parts & has::RESULTS != 0 { input.count()? } else { 0 };
        for _ in 0..result_count {
            state.add_results(&[self.entries.ty(input)?]);
        }
        if parts & has::OPERANDS != 0 {
            let operands: SmallVec<[Value; 8]> = input.list(|input| self.operand(input))?;
            state.add_operands(&operands).forget_groups();
        }
        if parts & has::SUCCESSORS != 0 {
            let successors: SmallVec<[Block; 2]> = input.list(|input| input.pick(&scope.blocks, "block"))?;
            state.add_successors(&successors);
        }
        if parts & has::USE_ORDERS != 0 {
            skip_use_orders(result_count, input)?;
        }
        // These come after the operands, as they may say how those are grouped.
        if let Some(properties) = properties {
            self.set_properties(name, properties, &mut state)?;
        }
        if let Some(attrs) = attrs {
            let attrs =
                attrs.as_dictionary(self.ir).ok_or_else(|| input.fault("expected a dictionary of attributes"))?;
            state.set_attrs(self.ir, attrs);
        }
        if parts & has::REGIONS != 0 {
            self.regions(&mut state, input)?;
        }
        Ok(self.ir.create_detached(&state, location))
    }

    /// An op with the name at this position, and no parts.
    fn blank_op(&mut self, name: usize, at: Cursor) -> Result<OpState> {
        if let Some(kind) = &self.kinds[name] {
            return Ok(kind.blank.clone());
        }
        let OpName { dialect, mnemonic, .. } = self.names[name];
        self.entries.spend(mnemonic.len(), at)?;
        let text = if mnemonic.is_empty() { dialect.into() } else { [dialect.as_bytes(), mnemonic].join(&b'.') };
        let blank = OpState::named(self.ir, &text, self.entries.options.allow_unregistered);
        let blank = blank.map_err(|complaint| at.fault(complaint))?;
        let layouts = properties::layouts(self.ir, blank.def, self.version);
        Ok(self.kinds[name].insert(OpKind { blank, layouts }).blank.clone())
    }

    fn set_properties(&mut self, name: usize, mut input: Cursor, state: &mut OpState) -> Result {
        let is_registered = *state.def != UNREGISTERED;
        let OpName { dialect, mnemonic, was_registered } = self.names[name];
        if was_registered {
            let mnemonic = mnemonic.escape_ascii();
            let complaint = format_args!("only a tool that knows '{dialect}.{mnemonic}' can decode its properties");
            input.require(is_registered, complaint)?;
            let layouts = self.kinds[name].as_ref().map_or(&[][..], |kind| &kind.layouts);
            return properties::read(&mut self.entries, input, layouts, state);
        }
        let properties = self.entries.attr(&mut input)?;
        if is_registered {
            let entries = properties.as_dictionary(self.ir);
            state.set_attrs(self.ir, entries.ok_or_else(|| input.fault("expected a dictionary of properties"))?);
        } else {
            state.set_property(self.ir, UnregisteredSlot::Properties as usize, properties);
        }
        input.require_end("the properties of an op")
    }

    fn regions(&mut self, state: &mut OpState, input: &mut Cursor<'a>) -> Result {
        let (count, is_isolated) = input.flagged()?;
        let count = input.plausible(count)?;
        let outer_first = self.first_value;
        if is_isolated {
            self.first_value = self.values.len();
        }
        let has_section = is_isolated && count > 0 && self.version >= version::SECTIONS_FOR_ISOLATED_REGIONS;
        let mut section = has_section.then(|| input.section_of(Section::Ops)).transpose()?;
        for _ in 0..count {
            state.add_region(self.region(section.as_mut().unwrap_or(input))?);
        }
        self.first_value = outer_first;
        section.map_or(Ok(()), |section| section.require_end("the regions of an op"))
    }

    fn region(&mut self, input: &mut Cursor<'a>) -> Result<Region> {
        let region = self.ir.new_region();
        let block_count = self.announced(input)?;
        if block_count == 0 {
            return Ok(region);
        }
        // Text does not count a module that it implies.
        input.require(self.depth <= MAX_NESTING, format_args!("nesting is deeper than the limit of {MAX_NESTING}"))?;
        let outer_count = self.values.len();
        let value_count = self.announced(input)?;
        self.values.resize(outer_count + value_count, None);
        let blocks = (0..block_count).map(|_| self.ir.append_block(region, &[], Location::UNKNOWN)).collect();
        let mut scope = Scope { blocks, undefined: outer_count..self.values.len() };
        self.depth += 1;
        for position in 0..block_count {
            self.block(scope.blocks[position], &mut scope, input)?;
        }
        self.depth -= 1;
        input.require(scope.undefined.is_empty(), "a region defines fewer values than it announces")?;
        self.values.truncate(outer_count);
        Ok(region)
    }

    /// Reads how many blocks or values a region has.
    fn announced(&mut self, input: &mut Cursor) -> Result<usize> {
        let count = input.count()?;
        let room = self.room.checked_sub(count);
        self.room = room.ok_or_else(|| input.fault("the regions announce more than the file can hold"))?;
        Ok(count)
    }

    #[inline]
    fn operand(&mut self, input: &mut Cursor) -> Result<Value> {
        let number = input.number()?;
        let visible = &mut self.values[self.first_value..];
        let value = &mut visible[input.entry_of(visible, number, "value")?];
        Ok(*value.get_or_insert_with(|| self.ir.add_argument(self.placeholders, Type::NONE, Location::UNKNOWN)))
    }

    #[inline]
    fn define(&mut self, value: Value, scope: &mut Scope, at: Cursor) -> Result {
        let place = scope.undefined.next().ok_or_else(|| at.fault("a region defines more values than it announces"))?;
        if let Some(placeholder) = self.values[place].replace(value) {
            self.resolved.push((placeholder, value));
        }
        Ok(())
    }
}

/// MLIR can record the order of the uses of `value_count` values. It has no bearing on what a program means.
fn skip_use_orders(value_count: usize, input: &mut Cursor) -> Result {
    let are_numbered = value_count > 1;
    let order_count = if are_numbered { input.count()? } else { 1 };
    for _ in 0..order_count {
        if are_numbered {
            input.number()?;
        }
        let (length, _) = input.flagged()?;
        for _ in 0..input.plausible(length)? {
            input.number()?;
        }
    }
    Ok(())
}
