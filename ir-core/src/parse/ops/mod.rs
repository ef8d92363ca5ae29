//! Reads files and ops.

mod ahead;
mod declared;
mod name_table;
mod names;
mod operands;
mod regions;

use smallvec::SmallVec;

pub use names::Operand;
pub use regions::Argument;

use self::ahead::OpenBlock;
use super::location::TrailingLocation;
use super::{Brackets, Mark, ParseOptions, Parser};
use crate::builtin::Module;
use crate::bytecode::read_module;
use crate::define::{UNREGISTERED, UnregisteredSlot};
use crate::{Block, Diagnostic, Excerpt, InsertPoint, Ir, Location, Op, OpDef, OpState, Position, Result, Type, Value};

/// What the parser knows of the ops so far.
#[derive(Default)]
pub(super) struct Scopes<'a> {
    values: names::Names<'a>,
    blocks: Vec<regions::Labels<'a>>,
    /// The innermost op whose custom form is being read, and where its name is.
    current: Option<(&'static OpDef, Location)>,
    /// Kept for the next op, as allocating would take longer than reading it.
    spare_gathered: Option<Box<declared::Gathered>>,
    /// Those that [`Argument`]s refer to.
    argument_locations: Vec<TrailingLocation<'a>>,
    deferred_locations: Vec<(Located, &'a str, Mark)>,
    /// How often a long block could not be read on several threads.
    failed_read_aheads: usize,
}

#[derive(Clone, Copy)]
enum Located {
    Op(Op),
    Argument(Value),
}

impl Ir {
    /// Reads a file of MLIR text, verifies it and returns its module, which is implied if the text has none.
    ///
    /// The stack grows with the nesting of the text: [`MAX_NESTING`](crate::MAX_NESTING) levels take several megabytes.
    ///
    /// # Errors
    /// The first fault of syntax, or else the verifier's.
    pub fn parse(&mut self, text: &str, options: &ParseOptions) -> Result<Op> {
        let cx = self.context().clone();
        self.read_file(Parser::new(&cx, text, options))
    }

    /// As [`Ir::parse`], for a [`Source`](crate::Source) or a part of one, which gives the file's name and the line.
    ///
    /// The source may hold text or bytecode.
    pub fn parse_source<'a>(&mut self, source: impl Into<Excerpt<'a>>, options: &ParseOptions) -> Result<Op> {
        let excerpt = source.into();
        let file_name = excerpt.source.name().into();
        let options = ParseOptions { file_name, first_line: excerpt.first_line(), ..*options };
        if let Some(bytecode) = &excerpt.source.bytecode {
            let module = read_module(self, bytecode, &options).map_err(|fault| fault.placed(self))?;
            return self.verify(module).map(|()| module);
        }
        let cx = self.context().clone();
        let mut parser = Parser::new(&cx, excerpt.text(), &options);
        parser.decoded_blobs = Some(&excerpt.source.blobs);
        self.read_file(parser)
    }

    fn read_file(&mut self, mut parser: Parser<'_>) -> Result<Op> {
        std::mem::swap(self, &mut parser.ir);
        let module = parser.file();
        *self = parser.ir;
        let module = module.map_err(|fault| fault.placed(self))?;
        self.verify(module).map(|()| module)
    }
}

impl<'a> Parser<'a> {
    fn file(&mut self) -> Result<Op> {
        let implied = Module::new(&mut self.ir, Position::new(self.file, 0, 0).into());
        let mut body = OpenBlock::new(implied.body(&self.ir));
        self.in_region_scope(|p| {
            while !p.is_at_end() {
                match p.byte(0) {
                    b'#' | b'!' => p.alias_definition()?,
                    b'{' if p.is_at("{-#") => p.resource_section()?,
                    _ => p.next_ops(&mut body)?,
                }
            }
            Ok(())
        })?;
        self.require_all_defined()?;
        self.replace_placeholders();
        for (located, alias, mark) in std::mem::take(&mut self.scopes.deferred_locations) {
            self.locate(located, TrailingLocation::Known(self.deferred_location(alias, mark)?));
        }
        Ok(implied.or_sole_module_within(&mut self.ir))
    }

    /// Reads an op, with its result names and location, and appends it to `block`.
    fn op(&mut self, block: Block) -> Result {
        let start = self.mark();
        let mut names = SmallVec::<[(Operand, u32); 2]>::new();
        if self.is_at_operand() {
            self.separated::<(), ()>(|p| p.result_name().map(|name| names.push(name)))?;
            self.punctuation("=", "after SSA name")?;
        }
        let location = self.location_of(self.mark());
        let op = if self.byte(0) == b'"' { self.generic_op(location)? } else { self.custom_op(location)? };
        self.ir.move_op(op, InsertPoint::End(block));
        if let Some(location) = self.trailing_location()? {
            self.locate(Located::Op(op), location);
        }
        self.name_results(op, &names, start)
    }

    fn locate(&mut self, located: Located, location: TrailingLocation<'a>) {
        match (located, location) {
            (Located::Op(op), TrailingLocation::Known(location)) => self.ir.set_location(op, location),
            (Located::Argument(value), TrailingLocation::Known(known)) => self.ir.set_argument_location(value, known),
            (_, TrailingLocation::Deferred { alias, mark }) => {
                self.scopes.deferred_locations.push((located, alias, mark))
            }
        }
    }

    fn custom_op(&mut self, location: Location) -> Result<Op> {
        let mark = self.mark();
        let name = self.optional_keyword().ok_or_else(|| self.expected("operation name in quotes"))?;
        let def = self.cx.registry().op(name).map_or_else(|| self.op_of_default_dialect(name, mark), Ok)?;
        let mut state = OpState::new(def);
        let outer = self.scopes.current.replace((def, location));
        match (def.hooks.parse, def.syntax()) {
            (Some(parse), _) => parse(self, &mut state)?,
            (None, Some(syntax)) => self.declared_op(syntax, &mut state)?,
            (None, None) => return Err(self.op_error("has no custom assembly form")),
        }
        self.scopes.current = outer;
        Ok(self.ir.create_detached(&state, location))
    }

    fn op_of_default_dialect(&self, name: &str, mark: Mark) -> Result<&'static OpDef> {
        let dialect = self.scopes.current.map_or(Some("builtin"), |(def, _)| def.hooks.default_dialect);
        let def = dialect.and_then(|dialect| self.cx.registry().op(&[dialect, name].join(".")));
        def.ok_or_else(|| {
            let advice = "ops that are not built in can be given in generic form, with --allow-unregistered-dialect";
            let error = self.error_at(mark, format!("custom op '{name}' is unknown"));
            error.with_note(self.location_of(mark), advice)
        })
    }

    fn generic_op(&mut self, location: Location) -> Result<Op> {
        let mut state = self.generic_name()?;
        let operands = self.operand_list(Brackets::Round)?;
        if self.eat("[") {
            let successors: SmallVec<[Block; 2]> = self.separated(Self::successor)?;
            self.punctuation("]", "after the successors")?;
            state.add_successors(&successors);
        }
        let properties_mark = self.mark();
        let properties = if self.is_at("<") { Some(self.angled("properties", Self::attr)?) } else { None };
        if self.eat("(") {
            self.separated::<(), ()>(|p| p.region_as_written(&[]).map(|region| _ = state.add_region(region)))?;
            self.punctuation(")", "after the regions")?;
        }
        let mut attrs = Vec::new();
        if self.is_at("{") {
            self.dictionary_entries(&mut attrs)?;
        }
        self.punctuation(":", "followed by operation type")?;
        let mark = self.mark();
        let mut inputs = SmallVec::<[Type; 8]>::new();
        let mut results = SmallVec::<[Type; 4]>::new();
        self.function_type_or_alias(&mut inputs, &mut results)?;
        if inputs.len() != operands.len() {
            return Err(
                self.error_at(mark, format!("expected {} operand types but had {}", operands.len(), inputs.len()))
            );
        }
        state.add_operands(&self.resolve_each(&operands, &inputs)?).add_results(&results).forget_groups();
        match properties {
            Some(properties) if *state.def == UNREGISTERED => {
                state.set_property(self.cx, UnregisteredSlot::Properties as usize, properties);
            }
            Some(properties) => {
                let complaint = || self.error_at(properties_mark, "expected a dictionary of properties");
                state.set_attrs(self.cx, properties.as_dictionary(self.cx).ok_or_else(complaint)?);
            }
            None => {}
        }
        state.set_attrs(self.cx, &attrs);
        Ok(self.ir.create_detached(&state, location))
    }

    fn function_type_or_alias(&mut self, inputs: &mut impl Extend<Type>, results: &mut impl Extend<Type>) -> Result {
        if self.is_at("(") {
            return self.signature(inputs, results);
        }
        let mark = self.mark();
        let signature = self.ty()?.signature(self.cx);
        let (input_types, result_types) = signature.ok_or_else(|| self.error_at(mark, "expected function type"))?;
        inputs.extend(input_types.iter().copied());
        results.extend(result_types.iter().copied());
        Ok(())
    }

    /// Reads `"dialect.op"`, and starts an op of that name.
    fn generic_name(&mut self) -> Result<OpState> {
        let mark = self.mark();
        let name = self.string()?;
        OpState::named(self.cx, &name, self.allow_unregistered).map_err(|complaint| self.error_at(mark, complaint))
    }

    /// The error "custom op 'name' `message`", at the name of the op that is being read.
    #[cold]
    pub fn op_error(&self, message: impl std::fmt::Display) -> Diagnostic {
        match self.scopes.current {
            Some((def, location)) => Diagnostic::error(location, format!("custom op '{}' {message}", def.name())),
            None => self.error_here(message.to_string()),
        }
    }

    /// Reads `{name = value}` into `state` if it comes next.
    #[inline]
    pub fn attr_dict(&mut self, state: &mut OpState) -> Result {
        if self.is_at("{") {
            let mut entries = Vec::new();
            self.dictionary_entries(&mut entries)?;
            state.set_attrs(self.cx, &entries);
        }
        Ok(())
    }

    /// Reads `attributes {name = value}` into `state` if it comes next.
    pub fn attr_dict_with_keyword(&mut self, state: &mut OpState) -> Result {
        if !self.eat("attributes") {
            return Ok(());
        }
        if !self.is_at("{") {
            return Err(self.expected("'{' in attribute dictionary"));
        }
        self.attr_dict(state)
    }
}
