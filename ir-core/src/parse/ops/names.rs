//! What the `%names` of a text stand for.
//!
//! A value that is used before it is defined gets a placeholder, which is replaced once the whole file is read.

use std::collections::BTreeMap;

use super::name_table::{NameId, NameTable};
use crate::ir::Shift;
use crate::parse::{Mark, Parser};
use crate::{Block, Id, Op, Result, Type, Use, Value};

/// A `%name` or `%name#1` whose type is not known yet. Two are equal if they name one value.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    name: NameId,
    number: u32,
    mark: Mark,
}

impl Operand {
    /// Where the name is.
    pub fn mark(self) -> Mark {
        self.mark
    }

    fn key(self) -> (NameId, u32) {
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
    table: NameTable<'a>,
    /// One for each [`NameId`].
    entries: Vec<Entry<'a>>,
    /// The names that the open regions define, outermost first.
    in_scope: Vec<NameId>,
    /// For each value that is used but not yet defined, its placeholder and first use.
    forward: BTreeMap<(NameId, u32), (Value, Mark)>,
    /// Placeholders and their values. They are swapped last, as an op that is still being read may hold one.
    resolved: Vec<(Value, Value)>,
    /// The block, in no region, whose arguments the placeholders are.
    placeholders: Option<Block>,
}

struct Entry<'a> {
    text: &'a str,
    /// What the name stands for, while it is in scope.
    values: Option<ValueRun>,
    was_ever_defined: bool,
}

/// Values with consecutive ids, as `%name:3` defines them.
#[derive(Clone, Copy)]
struct ValueRun {
    first: Value,
    count: u32,
}

impl ValueRun {
    fn get(self, number: u32) -> Option<Value> {
        (number < self.count).then(|| Value::from_index(self.first.index() + number as usize))
    }
}

/// How the names of a later part of the text, which another parser has read, connect to those before it.
pub(super) struct Links {
    /// Our id for each name of the later part.
    ids: Vec<NameId>,
    /// Its placeholders, each with our value of that name.
    imports: Vec<(Value, Value)>,
}

impl<'a> Names<'a> {
    #[inline]
    fn intern(&mut self, text: &'a str) -> NameId {
        *self.table.slot(text).get_or_insert_with(|| {
            self.entries.push(Entry { text, values: None, was_ever_defined: false });
            NameId::from_index(self.entries.len() - 1)
        })
    }

    #[inline]
    fn entry(&self, name: NameId) -> &Entry<'a> {
        &self.entries[name.index()]
    }

    #[inline]
    fn define(&mut self, name: NameId, values: ValueRun) {
        let entry = &mut self.entries[name.index()];
        entry.values = Some(values);
        entry.was_ever_defined = true;
        self.in_scope.push(name);
    }

    pub(super) fn open_scope(&self) -> usize {
        self.in_scope.len()
    }

    pub(super) fn close_scope(&mut self, scope: usize) {
        for name in self.in_scope.drain(scope..) {
            self.entries[name.index()].values = None;
        }
    }
}

impl<'a> Parser<'a> {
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
        let value = match self.scopes.values.entry(operand.name).values {
            Some(values) => values.get(operand.number),
            None => Some(self.placeholder(operand, ty)),
        };
        let value = value.ok_or_else(|| self.error_at(operand.mark, "reference to invalid result number"))?;
        if value.ty(&self.ir) == ty { Ok(value) } else { Err(self.type_mismatch(operand, ty, value)) }
    }

    #[cold]
    fn type_mismatch(&self, operand: Operand, ty: Type, value: Value) -> crate::Diagnostic {
        let name = self.scopes.values.entry(operand.name).text;
        let here = ty.to_text(self.cx);
        let before = value.ty(&self.ir).to_text(self.cx);
        let message = format!("use of value '{name}' expects different type than prior uses: '{here}' vs '{before}'");
        self.error_at(operand.mark, message).with_note(value.location(&self.ir), "prior use here")
    }

    fn placeholder(&mut self, operand: Operand, ty: Type) -> Value {
        if let Some(&(known, _)) = self.scopes.values.forward.get(&operand.key()) {
            return known;
        }
        let location = self.location_of(operand.mark);
        let names = &mut self.scopes.values;
        let block = *names.placeholders.get_or_insert_with(|| self.ir.new_block());
        let placeholder = self.ir.add_argument(block, ty, location);
        names.forward.insert(operand.key(), (placeholder, operand.mark));
        placeholder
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
        let text = self.scopes.values.entry(argument.name).text;
        let error = self.error_at(argument.mark, format!("region entry argument '{text}' is already in use"));
        Err(error.with_note(self.location_of(used), "previously referenced here"))
    }

    /// Gives `name` to `first` and the values after it, until the region ends.
    #[inline]
    pub(super) fn define_name(&mut self, name: Operand, first: Value, count: u32) -> Result {
        let entry = self.scopes.values.entry(name.name);
        if let Some(earlier) = entry.values {
            let error = self.error_at(name.mark, format!("redefinition of SSA value '{}'", entry.text));
            return Err(error.with_note(earlier.first.location(&self.ir), "previously defined here"));
        }
        let values = ValueRun { first, count };
        self.scopes.values.define(name.name, values);
        if self.scopes.values.forward.is_empty() { Ok(()) } else { self.meet_forward_references(name, values) }
    }

    fn meet_forward_references(&mut self, name: Operand, values: ValueRun) -> Result {
        for (number, value) in (0..).map_while(|number| Some((number, values.get(number)?))) {
            let Some((placeholder, used)) = self.scopes.values.forward.remove(&(name.name, number)) else { continue };
            if value.ty(&self.ir) != placeholder.ty(&self.ir) {
                let text = self.scopes.values.entry(name.name).text;
                let defined = value.ty(&self.ir).to_text(self.cx);
                let expected = placeholder.ty(&self.ir).to_text(self.cx);
                let message = format!("definition of SSA value '{text}#{number}' has type '{defined}'");
                let note = format!("previously used here with type '{expected}'");
                return Err(self.error_at(name.mark, message).with_note(self.location_of(used), note));
            }
            self.scopes.values.resolved.push((placeholder, value));
        }
        Ok(())
    }

    pub(super) fn require_all_defined(&self) -> Result {
        let names = &self.scopes.values;
        if let Some((&(name, _), &(_, mark))) = names.forward.iter().min_by_key(|(_, (_, mark))| *mark) {
            let text = names.entry(name).text;
            return Err(self.error_at(mark, format!("use of undeclared SSA value name '{text}'")));
        }
        Ok(())
    }

    pub(super) fn replace_placeholders(&mut self) {
        for (placeholder, value) in self.scopes.values.resolved.drain(..) {
            self.ir.replace_uses(placeholder, value);
        }
    }

    /// Connects the names of `later`, which has read the ops that come next, to those that are in scope here.
    ///
    /// `None` if the two clash, or if a forward reference crosses the start or the end of those ops.
    pub(super) fn link_names(&mut self, later: &Self) -> Option<Links> {
        let ours = &mut self.scopes.values;
        let theirs = &later.scopes.values;
        if !ours.forward.is_empty() {
            return None;
        }
        let mut links = Links { ids: Vec::with_capacity(theirs.entries.len()), imports: Vec::new() };
        for entry in &theirs.entries {
            let id = ours.intern(entry.text);
            if entry.was_ever_defined && ours.entry(id).values.is_some() {
                return None;
            }
            links.ids.push(id);
        }
        for (&(name, number), &(placeholder, _)) in &theirs.forward {
            let value = ours.entry(links.ids[name.index()]).values?.get(number)?;
            if value.ty(&self.ir) != placeholder.ty(&later.ir) {
                return None;
            }
            links.imports.push((placeholder, value));
        }
        Some(links)
    }

    /// Takes over the names of the ops that [`Self::link_names`] has accepted, once `shift` has moved those here.
    pub(super) fn adopt_names(&mut self, theirs: Names<'a>, links: Links, shift: &Shift) {
        let ours = &mut self.scopes.values;
        for &name in &theirs.in_scope {
            if let Some(values) = theirs.entry(name).values {
                ours.define(links.ids[name.index()], ValueRun { first: shift.value(values.first), ..values });
            }
        }
        for (placeholder, value) in theirs.resolved {
            ours.resolved.push((shift.value(placeholder), shift.value(value)));
        }
        for (placeholder, value) in links.imports {
            // The oldest use moves first, which leaves the uses in the order that one parser would give them.
            let uses: Vec<Use> = shift.value(placeholder).uses(&self.ir).collect();
            uses.into_iter().rev().for_each(|operand| self.ir.set_operand(operand, value));
        }
    }
}
