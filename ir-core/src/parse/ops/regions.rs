//! Reads regions, blocks and their arguments.

use hashbrown::HashMap;

use super::{Located, OpenBlock, Operand};
use crate::parse::{Brackets, Mark, Parser};
use crate::{Block, Region, Result, Type, Value};

/// A block argument that a custom form names before the region.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    name: Operand,
    ty: Type,
    /// A position in `Scopes::argument_locations`.
    location: Option<usize>,
}

impl Argument {
    /// The argument `name`, of type `ty`.
    pub fn new(name: Operand, ty: Type) -> Self {
        Self { name, ty, location: None }
    }

    /// The argument's type.
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// A region's blocks by their labels, each with where it was first named.
pub(super) type Labels<'a> = HashMap<&'a str, (Block, Mark)>;

impl<'a> Parser<'a> {
    /// Reads `%name: type`, with any location after it.
    pub fn argument(&mut self) -> Result<Argument> {
        let name = self.value_name()?;
        let ty = self.colon_type()?;
        self.with_location(Argument::new(name, ty))
    }

    /// Gives `argument` the `loc(...)` that comes next, if one does.
    pub fn with_location(&mut self, mut argument: Argument) -> Result<Argument> {
        if let Some(location) = self.trailing_location()? {
            argument.location = Some(self.scopes.argument_locations.len());
            self.scopes.argument_locations.push(location);
        }
        Ok(argument)
    }

    /// Reads a region whose entry block has `arguments`, and adds the op's terminator if that is left out.
    pub fn region(&mut self, arguments: &[Argument]) -> Result<Region> {
        let region = self.region_as_written(arguments)?;
        if let Some((def, location)) = self.scopes.current
            && let Some(terminator) = def.hooks.terminator
        {
            let block = region.last_block(&self.ir).unwrap_or_else(|| self.ir.append_block(region, &[], location));
            self.ir.terminate_with(block, terminator, location);
        }
        Ok(region)
    }

    pub(super) fn region_as_written(&mut self, arguments: &[Argument]) -> Result<Region> {
        self.punctuation("{", "to begin a region")?;
        let region = self.ir.new_region();
        if !arguments.is_empty() || !self.is_at("}") {
            self.nested(|p| p.in_region_scope(|p| p.blocks(region, arguments)))?;
        }
        self.expect("}")?;
        Ok(region)
    }

    /// Runs `read`; the values and blocks that it defines are then out of scope.
    pub(super) fn in_region_scope(&mut self, read: impl FnOnce(&mut Self) -> Result) -> Result {
        let scope = self.scopes.values.open_scope();
        self.scopes.blocks.push(Labels::new());
        read(self)?;
        self.scopes.values.close_scope(scope);
        let labels = self.scopes.blocks.pop().into_iter().flatten();
        let undefined = labels.filter(|(_, (block, _))| block.region(&self.ir).is_none());
        match undefined.min_by_key(|&(_, (_, mark))| mark) {
            Some((label, (_, mark))) => Err(self.error_at(mark, format!("reference to an undefined block '{label}'"))),
            None => Ok(()),
        }
    }

    fn blocks(&mut self, region: Region, arguments: &[Argument]) -> Result {
        if self.byte(0) != b'^' {
            let entry = self.ir.new_block();
            self.ir.move_block_to_end(entry, region);
            for &argument in arguments {
                self.require_unused(argument.name)?;
                self.define_argument(entry, argument)?;
            }
            self.block_body(entry)?;
        } else if !arguments.is_empty() {
            return Err(self.error_here("invalid block name in region with named arguments"));
        }
        while self.byte(0) == b'^' {
            let block = self.block_header(region)?;
            self.block_body(block)?;
        }
        Ok(())
    }

    fn block_header(&mut self, region: Region) -> Result<Block> {
        let mark = self.mark();
        let block = self.successor()?;
        if block.region(&self.ir).is_some() {
            return Err(self.error_at(mark, "redefinition of block"));
        }
        self.ir.move_block_to_end(block, region);
        if self.is_at("(") {
            self.list::<(), ()>(Brackets::Round, |p| {
                p.argument().and_then(|argument| p.define_argument(block, argument))
            })?;
        }
        self.punctuation(":", "after block name")?;
        Ok(block)
    }

    fn block_body(&mut self, block: Block) -> Result {
        let mut block = OpenBlock::new(block);
        while !matches!(self.byte(0), b'^' | b'}') {
            self.next_ops(&mut block)?;
        }
        Ok(())
    }

    fn define_argument(&mut self, block: Block, argument: Argument) -> Result {
        let location = self.location_of(argument.name.mark());
        let value = self.ir.add_argument(block, argument.ty, location);
        if let Some(place) = argument.location {
            self.locate(Located::Argument(value), self.scopes.argument_locations[place]);
        }
        self.define_name(argument.name, value, 1)
    }

    /// Reads `^label`.
    pub fn successor(&mut self) -> Result<Block> {
        if self.byte(0) != b'^' || self.scopes.blocks.is_empty() {
            return Err(self.expected("block name"));
        }
        let mark = self.mark();
        let label = self.prefixed_name()?;
        let innermost = self.scopes.blocks.len() - 1;
        Ok(self.scopes.blocks[innermost].entry(label).or_insert_with(|| (self.ir.new_block(), mark)).0)
    }

    /// Reads `^label` or `^label(%a, %b : i32, f32)`.
    pub fn successor_with_operands(&mut self) -> Result<(Block, Vec<Value>)> {
        let block = self.successor()?;
        let mut operands = Vec::new();
        if self.eat("(") {
            operands = self.typed_operands()?;
            self.expect(")")?;
        }
        Ok((block, operands))
    }
}
