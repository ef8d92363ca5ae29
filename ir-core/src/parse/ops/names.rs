//! What the `%names` of a text stand for.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::parse::{Mark, Parser};
use crate::{Block, Id, Op, Result, Type, Value};

/// `%123` up to this is found by its number, with no hashing.
const NUMBERED_NAMES: usize = 1 << 22;

/// A `%name` or `%name#1` whose type is not known yet. Two are equal if they name one value.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    name: u32,
    number: u32,
    mark: Mark,
}

impl Operand {
    /// Where the name is.
    pub fn mark(self) -> Mark {
        self.mark
    }

    fn key(self) -> (u32, u32) {
        (self.name, self.number)
    }
}

impl PartialEq for Operand {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Operand {}

impl std::hash::Hash for Operand {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

#[derive(Default)]
pub(super) struct Names<'a> {
    /// Most names fit a word, which is quicker to hash and to compare than text.
    by_word: HashMap<u64, u32>,
    by_text: HashMap<&'a str, u32>,
    by_number: Vec<Option<u32>>,
    entries: Vec<Entry<'a>>,
    /// The names that the open regions define, outermost first.
    in_scope: Vec<u32>,
    /// For each value that is used but not yet defined, its stand-in and first use.
    forward: BTreeMap<(u32, u32), (Value, Mark)>,
    /// Stand-ins and their values. They are swapped last, as an op that is still being read may hold one.
    resolved: Vec<(Value, Value)>,
    /// The block, in no region, whose arguments the stand-ins are.
    limbo: Option<Block>,
}

struct Entry<'a> {
    text: &'a str,
    /// The first of the values, whose ids are consecutive, and their number.
    values: Option<(Value, u32)>,
}

impl<'a> Names<'a> {
    #[inline]
    fn intern(&mut self, text: &'a str) -> u32 {
        let add = || {
            self.entries.push(Entry { text, values: None });
            self.entries.len() as u32 - 1
        };
        let is_numeral = matches!(text.as_bytes(), [_, b'1'..=b'9', ..] | b"%0");
        match is_numeral.then(|| text[1..].parse::<usize>().ok()).flatten().filter(|&number| number < NUMBERED_NAMES) {
            Some(number) => {
                if self.by_number.len() <= number {
                    self.by_number.resize(number + 1, None);
                }
                *self.by_number[number].get_or_insert_with(add)
            }
            None if text[1..].len() <= size_of::<u64>() => {
                let word = text[1..].bytes().fold(0, |word, byte| word << 8 | u64::from(byte));
                *self.by_word.entry(word).or_insert_with(add)
            }
            None => *self.by_text.entry(text).or_insert_with(add),
        }
    }

    /// Whether no name is in scope, and none is awaited.
    pub(super) fn are_closed(&self) -> bool {
        self.in_scope.is_empty() && self.forward.is_empty()
    }

    pub(super) fn open_scope(&self) -> usize {
        self.in_scope.len()
    }

    pub(super) fn close_scope(&mut self, scope: usize) {
        for name in self.in_scope.drain(scope..) {
            self.entries[name as usize].values = None;
        }
    }
}

impl Parser<'_> {
    /// Whether a `%name` comes next.
    #[inline]
    pub fn is_at_operand(&self) -> bool {
        self.byte(0) == b'%'
    }

    /// Reads `%name`, with no result number.
    #[inline]
    pub fn value_name(&mut self) -> Result<Operand> {
        if !self.is_at_operand() {
            return Err(self.expected("SSA operand"));
        }
        let mark = self.mark();
        let text = self.prefixed_name()?;
        Ok(Operand { name: self.scopes.values.intern(text), number: 0, mark })
    }

    /// Reads `%name` or `%name#1`.
    #[inline]
    pub fn operand(&mut self) -> Result<Operand> {
        let mut operand = self.value_name()?;
        if self.byte(0) == b'#' && self.byte(1).is_ascii_digit() {
            let number = self.prefixed_name()?[1..].parse();
            operand.number = number.map_err(|_| self.error_at(operand.mark, "invalid SSA value result number"))?;
        }
        Ok(operand)
    }

    /// The value that `operand` names, which must be of type `ty`.
    #[inline]
    pub fn resolve(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        let value = match self.scopes.values.entries[operand.name as usize].values {
            Some((first, count)) if operand.number < count => {
                Value::from_index(first.index() + operand.number as usize)
            }
            Some(_) => return Err(self.error_at(operand.mark, "reference to invalid result number")),
            None => self.stand_in(operand, ty),
        };
        if value.ty(&self.ir) == ty { Ok(value) } else { Err(self.type_mismatch(operand, ty, value)) }
    }

    #[cold]
    fn type_mismatch(&self, operand: Operand, ty: Type, value: Value) -> crate::Diagnostic {
        let name = self.scopes.values.entries[operand.name as usize].text;
        let here = ty.to_text(self.cx);
        let before = value.ty(&self.ir).to_text(self.cx);
        let message = format!("use of value '{name}' expects different type than prior uses: '{here}' vs '{before}'");
        self.error_at(operand.mark, message).with_note(value.location(&self.ir), "prior use here")
    }

    fn stand_in(&mut self, operand: Operand, ty: Type) -> Value {
        let location = self.location_of(operand.mark);
        let names = &mut self.scopes.values;
        let limbo = *names.limbo.get_or_insert_with(|| self.ir.new_block());
        names
            .forward
            .entry(operand.key())
            .or_insert_with(|| (self.ir.add_argument(limbo, ty, location), operand.mark))
            .0
    }

    /// Reads `%name` or `%name:2` before an op.
    #[inline]
    pub(super) fn result_name(&mut self) -> Result<(Operand, u32)> {
        let name = self.value_name()?;
        let count = if self.eat(":") { self.integer()? } else { 1 };
        let count = u32::try_from(count).ok().filter(|&count| count > 0);
        Ok((name, count.ok_or_else(|| self.error_at(name.mark, "expected named operation to have at least 1 result"))?))
    }

    #[inline]
    pub(super) fn name_results(&mut self, op: Op, names: &[(Operand, u32)], start: Mark) -> Result {
        let defined = op.results(&self.ir).len();
        let named = names.iter().map(|&(_, count)| count as usize).sum::<usize>();
        if !names.is_empty() && defined != named {
            let message = format!("operation defines {defined} results but was provided {named} to bind");
            return Err(self.error_at(start, message));
        }
        let mut position = 0;
        for &(name, count) in names {
            self.define_name(name, op.results(&self.ir)[position], count)?;
            position += count as usize;
        }
        Ok(())
    }

    /// No use can come before an entry block's argument, so an earlier use of its name means something else.
    pub(super) fn require_unused(&self, argument: Operand) -> Result {
        let Some(&(_, used)) = self.scopes.values.forward.get(&argument.key()) else { return Ok(()) };
        let text = self.scopes.values.entries[argument.name as usize].text;
        let error = self.error_at(argument.mark, format!("region entry argument '{text}' is already in use"));
        Err(error.with_note(self.location_of(used), "previously referenced here"))
    }

    /// Gives `name` to `first` and the values after it, until the region ends.
    #[inline]
    pub(super) fn define_name(&mut self, name: Operand, first: Value, count: u32) -> Result {
        let entry = &mut self.scopes.values.entries[name.name as usize];
        if let Some((earlier, _)) = entry.values.replace((first, count)) {
            let message = format!("redefinition of SSA value '{}'", entry.text);
            let error = self.error_at(name.mark, message);
            return Err(error.with_note(earlier.location(&self.ir), "previously defined here"));
        }
        self.scopes.values.in_scope.push(name.name);
        if self.scopes.values.forward.is_empty() { Ok(()) } else { self.meet_forward_references(name, first, count) }
    }

    fn meet_forward_references(&mut self, name: Operand, first: Value, count: u32) -> Result {
        for number in 0..count {
            let Some((stand_in, used)) = self.scopes.values.forward.remove(&(name.name, number)) else { continue };
            let value = Value::from_index(first.index() + number as usize);
            if value.ty(&self.ir) != stand_in.ty(&self.ir) {
                let text = self.scopes.values.entries[name.name as usize].text;
                let [defined, expected] = [value, stand_in].map(|value| value.ty(&self.ir).to_text(self.cx));
                let error =
                    self.error_at(name.mark, format!("definition of SSA value '{text}#{number}' has type '{defined}'"));
                return Err(
                    error.with_note(self.location_of(used), format!("previously used here with type '{expected}'"))
                );
            }
            self.scopes.values.resolved.push((stand_in, value));
        }
        Ok(())
    }

    pub(super) fn require_all_defined(&self) -> Result {
        let names = &self.scopes.values;
        if let Some((&(name, _), &(_, mark))) = names.forward.iter().min_by_key(|(_, (_, mark))| *mark) {
            let text = names.entries[name as usize].text;
            return Err(self.error_at(mark, format!("use of undeclared SSA value name '{text}'")));
        }
        Ok(())
    }

    pub(super) fn replace_stand_ins(&mut self) {
        for (stand_in, value) in self.scopes.values.resolved.drain(..) {
            self.ir.replace_uses(stand_in, value);
        }
    }
}
