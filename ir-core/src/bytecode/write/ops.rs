//! Encodes ops, regions and blocks.
//!
//! The attributes that an op declares go into its dictionary with the others. MLIR takes them from there by their
//! names, so the file suits every version of it, and also a tool that does not know the op. A list of properties, which
//! has no names, is written only where MLIR does not hold one of them as an attribute.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::buffer::Buffer;
use super::entries::{BUILTIN, Entries};
use super::table::Table;
use crate::bytecode::format::{Section, has};
use crate::bytecode::{Field, PropertyLayouts};
use crate::define::UnregisteredSlot;
use crate::ir::SEGMENT_SIZES;
use crate::{Attr, Block, Ir, Location, Op, OpDef, Region, SideTable, Trait, Type, Value};

/// What decides the dictionary of an op that has only declared attributes.
type Declared<'a> = (&'static OpDef, &'a [Option<Attr>], &'a [u32]);

pub(super) struct OpWriter<'e, 'a> {
    ir: &'a Ir,
    entries: &'e mut Entries<'a>,
    /// Each with whether the op is registered.
    names: Table<(&'a str, bool)>,
    properties: Table<Buffer>,
    /// Programs repeat themselves, and a look-up is quicker than making a dictionary.
    dictionaries: HashMap<Declared<'a>, Option<Attr>>,
    value_numbers: SideTable<Value, u32>,
    block_numbers: SideTable<Block, u32>,
}

impl<'e, 'a> OpWriter<'e, 'a> {
    pub(super) fn new(ir: &'a Ir, entries: &'e mut Entries<'a>) -> Self {
        Self {
            ir,
            entries,
            names: Table::default(),
            properties: Table::default(),
            dictionaries: HashMap::new(),
            value_numbers: SideTable::default(),
            block_numbers: SideTable::default(),
        }
    }

    /// Writes the ops, their names and their properties.
    pub(super) fn write_sections(mut self, module: Op, out: &mut Buffer) {
        // The section is a block with one op and no arguments.
        let mut ops = Buffer::default();
        self.op(module, 0, ops.flagged(1, false));
        out.section(Section::Dialects, &[&self.dialects_and_names()]).section(Section::Ops, &[&ops]);

        let mut properties = Buffer::default();
        properties.size(self.properties.items().len());
        for bytes in self.properties.items() {
            properties.sized(&bytes.0);
        }
        out.section(Section::Properties, &[&properties]);
    }

    fn dialects_and_names(&mut self) -> Buffer {
        let mut dialects = Table::default();
        assert_eq!(dialects.number("builtin"), BUILTIN);
        let mut names = Buffer::default();
        for &(name, is_registered) in self.names.items() {
            let halves = name.split_once('.').filter(|(_, mnemonic)| !mnemonic.is_empty());
            let (dialect, mnemonic) = halves.unwrap_or((name, ""));
            // Each name is a group of its own, which keeps them in the order of their numbers.
            names.size(dialects.number(dialect)).size(1);
            names.flagged(self.entries.string(mnemonic.as_bytes()), is_registered);
        }
        let mut out = Buffer::default();
        out.size(dialects.items().len());
        for dialect in dialects.items() {
            let has_version = false;
            out.flagged(self.entries.string(dialect.as_bytes()), has_version);
        }
        out.size(self.names.items().len()).bytes(&names.0);
        out
    }

    /// The values in the op's regions take the numbers from `next_value` on.
    fn op(&mut self, op: Op, next_value: u32, out: &mut Buffer) {
        let ir = self.ir;
        let (dictionary, properties) = self.attributes(op);
        let parts = [
            (has::ATTRIBUTES, dictionary.is_some()),
            (has::PROPERTIES, properties.is_some()),
            (has::RESULTS, !op.results(ir).is_empty()),
            (has::OPERANDS, !op.operands(ir).is_empty()),
            (has::SUCCESSORS, !op.successors(ir).is_empty()),
            (has::REGIONS, !op.regions(ir).is_empty()),
        ];
        let parts = parts.iter().filter(|(_, is_there)| *is_there).map(|(bit, _)| bit).sum();
        out.size(self.names.number((op.name(ir), op.is_registered(ir))));
        out.byte(parts).size(self.entries.location(op.location(ir)));
        if let Some(dictionary) = dictionary {
            out.size(self.entries.attr(dictionary));
        }
        if let Some(properties) = properties {
            out.size(self.properties.number(properties));
        }
        if parts & has::RESULTS != 0 {
            out.list(op.results(ir).iter().map(|result| self.entries.ty(result.ty(ir))));
        }
        if parts & has::OPERANDS != 0 {
            out.list(op.operands(ir).iter().map(|&operand| self.value_numbers[operand] as usize));
        }
        if parts & has::SUCCESSORS != 0 {
            out.list(op.successors(ir).iter().map(|&block| self.block_numbers[block] as usize));
        }
        if parts & has::REGIONS != 0 {
            self.regions(op, next_value, out);
        }
    }

    /// The op's dictionary and its list of properties.
    fn attributes(&mut self, op: Op) -> (Option<Attr>, Option<Buffer>) {
        let ir = self.ir;
        let discardable = op.discardable_attrs(ir);
        let only_discardable = || (!discardable.is_empty()).then(|| ir.dictionary_attr(discardable.iter().copied()));
        if !op.is_registered(ir) {
            let properties = op.property(ir, UnregisteredSlot::Properties as usize);
            return (only_discardable(), properties.map(|properties| self.opaque_properties(properties)));
        }
        let layout = op.interface::<PropertyLayouts>(ir).and_then(|layouts| layouts.0.first());
        if let Some(layout) = layout
            && layout.iter().any(|field| matches!(field, Field::Flag(_)))
        {
            return (only_discardable(), Some(self.property_list(op, layout)));
        }
        if !discardable.is_empty() {
            return (whole_dictionary(ir, op), None);
        }
        let declared = (op.def(ir), op.properties(ir), op.group_ends(ir));
        (*self.dictionaries.entry(declared).or_insert_with(|| whole_dictionary(ir, op)), None)
    }

    /// The properties of an unregistered op are one attribute.
    fn opaque_properties(&mut self, properties: Attr) -> Buffer {
        let mut out = Buffer::default();
        out.size(self.entries.attr(properties));
        out
    }

    fn property_list(&mut self, op: Op, layout: &[Field]) -> Buffer {
        let ir = self.ir;
        let mut out = Buffer::default();
        for &field in layout {
            let mut number_of = |name| op.attr(ir, name).map(|attr| self.entries.attr(attr));
            match field {
                Field::Required(name) => out.size(number_of(name).expect("a verified op has its required attributes")),
                Field::Optional(name) => {
                    let number = number_of(name);
                    out.flagged(number.unwrap_or(0), number.is_some())
                }
                Field::Flag(name) => out.byte(op.attr(ir, name).is_some_and(|attr| attr != Attr::FALSE).into()),
                Field::SegmentSizes => {
                    let is_sparse = false;
                    let sizes = op.operand_group_sizes(ir);
                    out.flagged(sizes.len(), is_sparse);
                    sizes.fold(&mut out, Buffer::size)
                }
                Field::LaterHint | Field::Unsupported(_) => out.flagged(0, false),
            };
        }
        out
    }

    fn regions(&mut self, op: Op, next_value: u32, out: &mut Buffer) {
        let regions = op.regions(self.ir);
        let is_isolated = op.has(self.ir, Trait::IsolatedFromAbove);
        out.flagged(regions.len(), is_isolated);
        if is_isolated {
            let mut contents = Buffer::default();
            regions.iter().for_each(|&region| self.region(region, 0, &mut contents));
            out.section(Section::Ops, &[&contents]);
        } else {
            regions.iter().for_each(|&region| self.region(region, next_value, out));
        }
    }

    fn region(&mut self, region: Region, first_value: u32, out: &mut Buffer) {
        let ir = self.ir;
        let mut next_value = first_value;
        let mut op_counts = SmallVec::<[usize; 1]>::new();
        for block in region.blocks(ir) {
            self.block_numbers[block] = op_counts.len() as u32;
            let mut op_count = 0;
            let results = block.ops(ir).inspect(|_| op_count += 1).flat_map(|op| op.results(ir));
            for &value in block.arguments(ir).iter().chain(results) {
                self.value_numbers[value] = next_value;
                next_value += 1;
            }
            op_counts.push(op_count);
        }
        out.size(op_counts.len());
        if !op_counts.is_empty() {
            out.number((next_value - first_value).into());
        }
        for (block, op_count) in region.blocks(ir).zip(op_counts) {
            self.block_header(block, op_count, out);
            block.ops(ir).for_each(|op| self.op(op, next_value, out));
        }
    }

    fn block_header(&mut self, block: Block, op_count: usize, out: &mut Buffer) {
        let ir = self.ir;
        let arguments = block.arguments(ir);
        out.flagged(op_count, !arguments.is_empty());
        if arguments.is_empty() {
            return;
        }
        out.size(arguments.len());
        for argument in arguments {
            let location = argument.location(ir);
            out.flagged(self.entries.ty(argument.ty(ir)), location != Location::UNKNOWN);
            if location != Location::UNKNOWN {
                out.size(self.entries.location(location));
            }
        }
        let has_use_orders = false;
        out.byte(has_use_orders.into());
    }
}

/// All attributes of a registered op, as generic form shows them. `None` if there are none.
fn whole_dictionary(ir: &Ir, op: Op) -> Option<Attr> {
    let declared = op.def(ir).attributes.iter().map(|attribute| attribute.name);
    let mut entries: Vec<_> = declared.filter_map(|name| Some((ir.ident(name), op.attr(ir, name)?))).collect();
    let sizes: Vec<_> = op.operand_group_sizes(ir).map(|size| size as i64).collect();
    if !sizes.is_empty() {
        entries.push((ir.ident(SEGMENT_SIZES), ir.dense_array_attr(Type::I32, &sizes)));
    }
    entries.extend(op.discardable_attrs(ir));
    (!entries.is_empty()).then(|| ir.dictionary_attr(entries))
}
