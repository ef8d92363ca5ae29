//! Names values and blocks as MLIR does.
//!
//! A region's own values are named before those of the regions within it. A value gets the next number, as in `%7`,
//! unless its op suggests a text. A text that is taken gets a suffix: `%alloc`, then `%alloc_0`.

use std::fmt::Write;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Block, Ir, Op, PrintOptions, Printer, Region, SideTable, Trait, Value};

#[derive(Clone, Copy, Default)]
enum Stem {
    #[default]
    Unknown,
    /// `%7`.
    Number(u32),
    /// `%arg7`.
    Argument(u32),
    /// This part of [`Names::texts`].
    Text(Span),
}

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn of(self, texts: &str) -> &str {
        &texts[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, Copy, Default)]
struct Name {
    stem: Stem,
    /// The position among several results that share the stem.
    position: Option<u32>,
}

#[derive(Default)]
pub(in crate::print) struct Names {
    values: SideTable<Value, Name>,
    blocks: SideTable<Block, u32>,
    texts: String,
}

/// The next free numbers. Sibling regions start from the same ones, except in generic form.
#[derive(Clone, Copy, Default)]
struct Counters {
    value: u32,
    argument: u32,
    conflict: u32,
}

struct Namer<'a> {
    ir: &'a Ir,
    is_generic: bool,
    names: Names,
    next: Counters,
    /// The texts that the region being named and those around it have taken; `in_scope` has them in order.
    taken: HashTable<Span>,
    in_scope: Vec<Span>,
    hasher: DefaultHashBuilder,
    scratch: String,
}

impl Names {
    pub(in crate::print) fn new(ir: &Ir, op: Op, options: &PrintOptions) -> Self {
        let top =
            op.ancestors(ir).find(|op| op.has(ir, Trait::IsolatedFromAbove) || op.parent(ir).is_none()).unwrap_or(op);
        let mut namer = Namer {
            ir,
            is_generic: options.generic,
            names: Self::default(),
            next: Counters::default(),
            taken: HashTable::new(),
            in_scope: Vec::new(),
            hasher: DefaultHashBuilder::default(),
            scratch: String::new(),
        };
        namer.name_results(top);
        let mut pending: Vec<_> =
            top.regions(ir).iter().map(|&region| (region, namer.next, namer.in_scope.len())).collect();
        let mut nested = Vec::new();
        // Later regions come first, which shows in generic form.
        while let Some((region, counters, scope)) = pending.pop() {
            namer.return_to(counters, scope);
            namer.name_region(region, &mut nested);
            pending.extend(nested.drain(..).map(|region| (region, namer.next, namer.in_scope.len())));
        }
        namer.names
    }
}

impl Namer<'_> {
    fn return_to(&mut self, counters: Counters, scope: usize) {
        if !self.is_generic {
            self.next = counters;
        }
        for span in self.in_scope.drain(scope..) {
            let hash = self.hasher.hash_one(span.of(&self.names.texts));
            _ = self.taken.find_entry(hash, |other| other.start == span.start).map(|entry| entry.remove());
        }
    }

    /// Names what `region` itself defines, and appends the regions of its ops to `nested`.
    fn name_region(&mut self, region: Region, nested: &mut Vec<Region>) {
        let ir = self.ir;
        let parent = if self.is_generic { None } else { region.parent(ir) };
        let suggest = |argument| parent.and_then(|parent| parent.def(ir).hooks.argument_name?(ir, parent, argument));
        for (number, block) in (0..).zip(region.blocks(ir)) {
            self.names.blocks[block] = number;
            for &argument in block.arguments(ir) {
                self.names.values[argument].stem = if number > 0 {
                    Stem::Number(take_next(&mut self.next.value))
                } else if let Some(text) = suggest(argument) {
                    self.unique(text)
                } else {
                    Stem::Argument(take_next(&mut self.next.argument))
                };
            }
            for op in block.ops(ir) {
                self.name_results(op);
                nested.extend(op.regions(ir));
            }
        }
    }

    #[inline]
    fn name_results(&mut self, op: Op) {
        let ir = self.ir;
        let hooks = &op.def(self.ir).hooks;
        if self.is_generic {
            self.name_group(op.results(ir), "");
        } else if let Some(texts) = hooks.names {
            for (group, text) in texts.iter().enumerate() {
                self.name_group(op.result_group(ir, group), text);
            }
        } else if let Some(suggest) = hooks.name_with {
            let mut text = std::mem::take(&mut self.scratch);
            suggest(ir, op, &mut text);
            self.name_group(op.results(ir), &text);
            text.clear();
            self.scratch = text;
        } else {
            self.name_group(op.results(ir), "");
        }
    }

    #[inline]
    fn name_group(&mut self, values: &[Value], text: &str) {
        if !values.is_empty() {
            let stem = if text.is_empty() { Stem::Number(take_next(&mut self.next.value)) } else { self.unique(text) };
            for (position, &value) in (0..).zip(values) {
                self.names.values[value] = Name { stem, position: (values.len() > 1).then_some(position) };
            }
        }
    }

    /// Takes `wanted`, made a valid name, or if that is taken, the same with a number after it.
    fn unique(&mut self, wanted: &str) -> Stem {
        let texts = &mut self.names.texts;
        let start = texts.len();
        push_sanitized(texts, wanted);
        let end = texts.len();
        let is_taken = |texts: &str| {
            let text = &texts[start..];
            self.taken.find(self.hasher.hash_one(text), |other| other.of(texts) == text).is_some()
        };
        while is_taken(texts) {
            texts.truncate(end);
            texts.push('_');
            texts.push_str(itoa::Buffer::new().format(take_next(&mut self.next.conflict)));
        }
        let span = Span { start: start as u32, end: texts.len() as u32 };
        let hash = |span: &Span| self.hasher.hash_one(span.of(texts));
        self.taken.insert_unique(hash(&span), span, hash);
        self.in_scope.push(span);
        Stem::Text(span)
    }
}

fn take_next(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

/// Appends `name` in a form that can be read back, and that is neither a number nor `arg` with one.
fn push_sanitized(out: &mut String, name: &str) {
    if name.strip_prefix("arg").unwrap_or(name).starts_with(|first: char| first.is_ascii_digit()) {
        out.push('_');
    }
    for byte in name.bytes() {
        match byte {
            b' ' => out.push('_'),
            _ if byte.is_ascii_alphanumeric() || b"$._-".contains(&byte) => out.push(char::from(byte)),
            _ => _ = write!(out, "{byte:02X}"),
        }
    }
}

impl Printer<'_> {
    /// Writes `%name`.
    #[inline]
    pub fn value(&mut self, value: Value) -> &mut Self {
        let name = self.names.values[value];
        self.stem(name.stem);
        match name.position {
            Some(position) => self.text("#").integer(position.into()),
            None => self,
        }
    }

    #[inline]
    fn stem(&mut self, stem: Stem) -> &mut Self {
        match stem {
            Stem::Unknown => self.text("<<UNKNOWN SSA VALUE>>"),
            Stem::Number(number) => self.text("%").integer(number.into()),
            Stem::Argument(number) => self.text("%arg").integer(number.into()),
            Stem::Text(span) => {
                self.out.push('%');
                self.out.push_str(span.of(&self.names.texts));
                self
            }
        }
    }

    /// Writes the `%a, %b:2 = ` before an op.
    #[inline]
    pub(super) fn result_names(&mut self, op: Op) {
        let mut results = op.results(self.ir);
        while let [first, rest @ ..] = results {
            let followers = rest.iter().take_while(|&&result| self.names.values[result].position > Some(0)).count();
            self.stem(self.names.values[*first].stem);
            if followers > 0 {
                self.text(":").display(followers + 1);
            }
            results = &rest[followers..];
            self.text(if results.is_empty() { " = " } else { ", " });
        }
    }

    /// Writes `^label`.
    pub fn successor(&mut self, block: Block) -> &mut Self {
        let number = self.names.blocks[block];
        self.text("^bb").integer(number.into())
    }
}
