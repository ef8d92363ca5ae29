//! Names the attributes that are printed through aliases, and writes their definitions.
//!
//! An alias's number depends on the whole file. So that the IR is walked only once, each use leaves a hole in the
//! text, and the holes are filled at the end.

use std::borrow::Cow;
use std::mem::{replace, take};
use std::ops::Range;

use hashbrown::HashMap;

use super::Printer;
use crate::{Attr, AttrKind, Context, Type, TypeKind};

/// Tuples of more members than this get an alias.
const LONGEST_INLINE_TUPLE: usize = 16;

/// Longer texts, such as weights, are not worth a second copy.
const LONGEST_REMEMBERED_TEXT: usize = 256;

/// A type or an attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Type(Type),
    Attr(Attr),
}

impl Subject {
    /// What the subject's alias is called, less its number, if it gets one.
    fn alias_stem(self, cx: &Context) -> Option<&'static str> {
        match self {
            Self::Type(ty) => matches!(ty.kind(cx), TypeKind::Tuple(members) if members.len() > LONGEST_INLINE_TUPLE)
                .then_some("!tuple"),
            Self::Attr(attr) => match attr.kind(cx) {
                AttrKind::AffineMap { .. } => Some("#map"),
                AttrKind::IntegerSet { .. } => Some("#set"),
                AttrKind::Location(_) => Some("#loc"),
                AttrKind::Distinct { referenced, .. } if *referenced != Attr::UNIT => Some("#distinct"),
                _ => None,
            },
        }
    }
}

/// How a subject was written when it was first met.
#[derive(Clone)]
enum Spelling {
    /// As this part of [`Aliases::remembered`].
    Text(Range<usize>),
    /// As this one of [`Aliases::definitions`].
    Alias(usize),
}

#[derive(Clone, Copy)]
enum Filling {
    /// The name of one of [`Aliases::definitions`].
    Alias(usize),
    /// The number of the distinct attribute with this identity.
    DistinctNumber(u64),
}

/// A place where text is still missing.
#[derive(Clone, Copy)]
pub(super) struct Hole {
    /// `None` for a use that only takes part in numbering.
    offset: Option<usize>,
    filling: Filling,
    /// Whether the definition may follow the use, as that of an op's location may.
    allows_late_definition: bool,
}

struct Definition {
    subject: Subject,
    stem: &'static str,
    /// One more than that of the deepest type or attribute within that holds an alias.
    depth: u32,
    text: String,
    holes: Vec<Hole>,
}

/// The aliases used so far.
#[derive(Default)]
pub(super) struct Aliases {
    spellings: HashMap<Subject, Spelling>,
    remembered: String,
    definitions: Vec<Definition>,
    /// In the order in which MLIR would meet them, which decides the numbers.
    holes: Vec<Hole>,
    /// The greatest depth among the parts of the subject that is being written.
    depth: u32,
    distinct_numbers: HashMap<u64, usize>,
}

impl Aliases {
    /// Takes over the aliases of a text that goes on at `offset` of this one's.
    pub(super) fn absorb(&mut self, later: Self, offset: usize) {
        let renumber = |hole: &mut Hole, numbers: &[usize]| {
            if let Filling::Alias(alias) = &mut hole.filling {
                *alias = numbers[*alias];
            }
        };
        // A definition comes after those that it uses.
        let mut numbers = Vec::with_capacity(later.definitions.len());
        for mut definition in later.definitions {
            if let Some(&Spelling::Alias(known)) = self.spellings.get(&definition.subject) {
                numbers.push(known);
                continue;
            }
            definition.holes.iter_mut().for_each(|hole| renumber(hole, &numbers));
            numbers.push(self.definitions.len());
            self.spellings.insert(definition.subject, Spelling::Alias(self.definitions.len()));
            self.definitions.push(definition);
        }
        self.holes.extend(later.holes.into_iter().map(|mut hole| {
            renumber(&mut hole, &numbers);
            Hole { offset: hole.offset.map(|within| offset + within), ..hole }
        }));
    }

    /// The definitions in the order in which they are written, each with whether it comes after the ops.
    fn schedule(&self) -> Vec<(usize, bool)> {
        let mut order = Vec::new();
        let mut is_late = vec![None; self.definitions.len()];
        let mut pending: Vec<_> =
            self.holes.iter().rev().map(|hole| (hole.filling, hole.allows_late_definition)).collect();
        while let Some((filling, late)) = pending.pop() {
            let Filling::Alias(alias) = filling else { continue };
            match is_late[alias] {
                None => order.push(alias),
                // This use needs the definition earlier than the others did, and so those that it uses too.
                Some(true) if !late => {}
                Some(_) => continue,
            }
            is_late[alias] = Some(late);
            pending.extend(self.definitions[alias].holes.iter().rev().map(|hole| (hole.filling, late)));
        }
        order.sort_by_key(|&alias| (self.definitions[alias].depth, self.definitions[alias].stem));
        order.into_iter().map(|alias| (alias, is_late[alias] == Some(true))).collect()
    }

    /// The name of each definition: `#map`, `#map1` and so on.
    fn names(&self, schedule: &[(usize, bool)]) -> Vec<String> {
        let mut names = vec![String::new(); self.definitions.len()];
        let mut counts = HashMap::<_, u32>::new();
        for &(alias, _) in schedule {
            let stem = self.definitions[alias].stem;
            let count = counts.entry(stem).or_default();
            names[alias] = if *count == 0 { stem.to_owned() } else { format!("{stem}{count}") };
            *count += 1;
        }
        names
    }

    fn number_distinct(&mut self, identity: u64) -> usize {
        let next = self.distinct_numbers.len();
        *self.distinct_numbers.entry(identity).or_insert(next)
    }

    /// The text of the ops with its holes filled, between the definitions.
    fn complete(&mut self, ops: String) -> String {
        let schedule = self.schedule();
        let names = self.names(&schedule);
        let holes = take(&mut self.holes);
        let placed = |place| schedule.iter().filter(move |&&(_, is_late)| is_late == place).map(|&(alias, _)| alias);
        let early: String = placed(false).map(|alias| self.definition_line(alias, &names)).collect();
        let mut file = self.fill(&early, ops, holes, &names);
        file.extend(placed(true).map(|alias| self.definition_line(alias, &names)));
        file
    }

    fn definition_line(&mut self, alias: usize, names: &[String]) -> String {
        let definition = &mut self.definitions[alias];
        let text = take(&mut definition.text);
        let holes = take(&mut definition.holes);
        self.fill(&format!("{} = ", names[alias]), text, holes, names) + "\n"
    }

    /// `prefix`, and then `text` with its holes filled.
    fn fill(&mut self, prefix: &str, text: String, mut holes: Vec<Hole>, names: &[String]) -> String {
        holes.sort_by_key(|hole| hole.offset);
        let mut insertions = vec![(0, Cow::Borrowed(prefix))];
        for Hole { offset, filling, .. } in holes {
            let Some(offset) = offset else { continue };
            let inserted = match filling {
                Filling::Alias(alias) => Cow::Borrowed(&*names[alias]),
                Filling::DistinctNumber(identity) => self.number_distinct(identity).to_string().into(),
            };
            insertions.push((offset, inserted));
        }
        insert_all(text, &insertions)
    }
}

/// Inserts texts at rising offsets. It works in place and from the end, as a second copy of a large file is costly.
fn insert_all(text: String, insertions: &[(usize, Cow<str>)]) -> String {
    let mut bytes = text.into_bytes();
    let mut end = bytes.len();
    let mut distance: usize = insertions.iter().map(|(_, inserted)| inserted.len()).sum();
    bytes.resize(end + distance, 0);
    for (offset, inserted) in insertions.iter().rev() {
        bytes.copy_within(*offset..end, offset + distance);
        end = *offset;
        distance -= inserted.len();
        bytes[offset + distance..][..inserted.len()].copy_from_slice(inserted.as_bytes());
    }
    String::from_utf8(bytes).expect("holes lie between tokens")
}

impl Printer<'_> {
    /// Writes `subject` through its alias, or as it was written before, or else with `write`.
    pub(super) fn subject(&mut self, subject: Subject, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        match self.aliases.spellings.get(&subject).cloned() {
            Some(Spelling::Text(range)) => self.out.push_str(&self.aliases.remembered[range]),
            Some(Spelling::Alias(alias)) => self.use_alias(alias),
            None => {
                let start = self.out.len();
                let first_hole = self.aliases.holes.len();
                let outer_depth = take(&mut self.aliases.depth);
                write(self);
                let depth = replace(&mut self.aliases.depth, outer_depth) + 1;
                self.remember(subject, start, first_hole, depth);
            }
        }
        self
    }

    /// Keeps the text from `start` on, which spells `subject`, and puts its alias in its place if it gets one.
    fn remember(&mut self, subject: Subject, start: usize, first_hole: usize, depth: u32) {
        let aliases = &mut self.aliases;
        if let Some(stem) = subject.alias_stem(self.cx)
            && !self.options.local_scope
        {
            let mut holes = aliases.holes.split_off(first_hole);
            holes.iter_mut().filter_map(|hole| hole.offset.as_mut()).for_each(|offset| *offset -= start);
            let alias = aliases.definitions.len();
            aliases.definitions.push(Definition { subject, stem, depth, text: self.out.split_off(start), holes });
            aliases.spellings.insert(subject, Spelling::Alias(alias));
            self.use_alias(alias);
        } else if depth > 1 {
            aliases.depth = aliases.depth.max(depth);
        } else if aliases.holes.len() == first_hole && self.out.len() - start <= LONGEST_REMEMBERED_TEXT {
            let first = aliases.remembered.len();
            aliases.remembered.push_str(&self.out[start..]);
            aliases.spellings.insert(subject, Spelling::Text(first..aliases.remembered.len()));
        }
    }

    fn use_alias(&mut self, alias: usize) {
        self.aliases.depth = self.aliases.depth.max(self.aliases.definitions[alias].depth);
        self.leave_hole(Filling::Alias(alias));
    }

    fn leave_hole(&mut self, filling: Filling) {
        self.aliases.holes.push(Hole { offset: Some(self.out.len()), filling, allows_late_definition: false });
    }

    /// Writes the number of a distinct attribute. Numbers rise through the file, definitions included.
    pub(super) fn distinct_number(&mut self, identity: u64) -> &mut Self {
        if self.options.local_scope {
            let number = self.aliases.number_distinct(identity);
            return self.display(number);
        }
        self.leave_hole(Filling::DistinctNumber(identity));
        self
    }

    /// Numbers the aliases that `write` uses, and drops its text.
    pub(super) fn mention(&mut self, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let start = self.out.len();
        let first_hole = self.aliases.holes.len();
        write(self).out.truncate(start);
        self.aliases.holes[first_hole..].iter_mut().for_each(|hole| hole.offset = None);
        self
    }

    /// Lets the aliases that `write` uses be defined after the ops.
    pub(super) fn deferring_aliases(&mut self, write: impl FnOnce(&mut Self) -> &mut Self) {
        let first_hole = self.aliases.holes.len();
        write(self).aliases.holes[first_hole..].iter_mut().for_each(|hole| hole.allows_late_definition = true);
    }

    /// Runs `write`, whose aliases are numbered only once the result is given to [`Self::release_aliases`].
    ///
    /// In a generic op, MLIR numbers those of the regions first, then those of the types, then those of the attributes.
    #[must_use]
    pub(super) fn hold_aliases(&mut self, write: impl FnOnce(&mut Self) -> &mut Self) -> Vec<Hole> {
        let first_hole = self.aliases.holes.len();
        write(self).aliases.holes.drain(first_hole..).collect()
    }

    pub(super) fn release_aliases(&mut self, held: Vec<Hole>) -> &mut Self {
        self.aliases.holes.extend(held);
        self
    }

    /// Takes what has been written, with the definitions of its aliases around it.
    pub(super) fn finish_ops(&mut self) -> String {
        let ops = take(&mut self.out);
        if self.aliases.holes.is_empty() { ops } else { self.aliases.complete(ops) }
    }
}
