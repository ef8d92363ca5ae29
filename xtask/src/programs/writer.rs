//! MLIR text in the making, with the values that are in scope.

use std::fmt::Display;
use std::ops::RangeInclusive;

use fastrand::Rng;

/// A type, as it is written.
pub(super) type Type = &'static str;

pub(super) const INT: Type = "i32";
pub(super) const BOOL: Type = "i1";

/// Blocks nest no deeper than this, which keeps programs quick to run.
const MAX_DEPTH: usize = 4;

pub(super) struct Writer {
    pub(super) rng: Rng,
    text: String,
    depth: usize,
    names: usize,
    in_scope: Vec<(String, Type)>,
}

impl Writer {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), text: String::new(), depth: 0, names: 0, in_scope: Vec::new() }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }

    pub(super) fn line(&mut self, line: impl Display) {
        self.text += &format!("{:1$}{line}\n", "", 2 * self.depth);
    }

    pub(super) fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(super) fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub(super) fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    /// Writes an op with one result, which only the caller gets to use.
    pub(super) fn temporary(&mut self, op: impl Display) -> String {
        let name = self.fresh();
        self.line(format_args!("{name} = {op}"));
        name
    }

    /// Writes an op with one result, which any later op may use.
    pub(super) fn define(&mut self, ty: Type, op: impl Display) -> String {
        let name = self.temporary(op);
        self.offer(&name, ty);
        name
    }

    pub(super) fn offer(&mut self, name: &str, ty: Type) {
        self.in_scope.push((name.into(), ty));
    }

    pub(super) fn offer_all(&mut self, names: &[String], types: &[Type]) {
        self.in_scope.extend(names.iter().cloned().zip(types.iter().copied()));
    }

    /// A value in scope, more likely a recent one.
    pub(super) fn pick(&mut self, ty: Type) -> String {
        let candidates: Vec<_> = self.in_scope.iter().rev().filter(|(_, other)| *other == ty).collect();
        let reach = if self.rng.bool() { candidates.len().min(2) } else { candidates.len() };
        candidates[self.rng.usize(..reach)].0.clone()
    }

    pub(super) fn picks<const N: usize>(&mut self, ty: Type) -> [String; N] {
        std::array::from_fn(|_| self.pick(ty))
    }

    /// `%a, %b` for values of these types.
    pub(super) fn pick_list(&mut self, types: &[Type]) -> String {
        types.iter().map(|ty| self.pick(ty)).collect::<Vec<_>>().join(", ")
    }

    /// Writes `op %a, %b : types`, for values in scope.
    pub(super) fn end_with(&mut self, op: &str, types: &[Type]) {
        let values = self.pick_list(types);
        self.line(if types.is_empty() { op.into() } else { format!("{op} {values} : {}", types.join(", ")) });
    }

    /// Names for results of these types, and the `%a, %b = ` that binds them.
    pub(super) fn bind(&mut self, types: &[Type]) -> (Vec<String>, String) {
        let names: Vec<_> = types.iter().map(|_| self.fresh()).collect();
        let binding = if names.is_empty() { String::new() } else { names.join(", ") + " = " };
        (names, binding)
    }

    /// Names for a loop's arguments of these types, and the `%a = %x, %b = %y` that starts them.
    pub(super) fn carry(&mut self, types: &[Type]) -> (Vec<String>, String) {
        let names = self.bind(types).0;
        let starts: Vec<_> = names.iter().zip(types).map(|(name, ty)| format!("{name} = {}", self.pick(ty))).collect();
        (names, starts.join(", "))
    }

    pub(super) fn index(&mut self, range: RangeInclusive<i64>) -> String {
        let value = self.rng.i64(range);
        self.temporary(format_args!("arith.constant {value} : index"))
    }

    /// An index below `limit` that only a run can tell.
    pub(super) fn unknown_index(&mut self, limit: i64) -> String {
        let (value, limit) = (self.pick(INT), self.temporary(format_args!("arith.constant {limit} : i32")));
        let remainder = self.temporary(format_args!("arith.remui {value}, {limit} : i32"));
        self.temporary(format_args!("arith.index_cast {remainder} : i32 to index"))
    }

    /// Writes `header {`, what `body` writes and `}`. What the body defines is then out of scope.
    pub(super) fn block(&mut self, header: impl Display, body: impl FnOnce(&mut Self)) {
        self.line(format_args!("{header} {{"));
        self.depth += 1;
        self.scoped(body);
        self.depth -= 1;
        self.line("}");
    }

    pub(super) fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.in_scope.len();
        body(self);
        self.in_scope.truncate(outer);
    }

    pub(super) fn may_nest(&self) -> bool {
        self.depth < MAX_DEPTH
    }

    /// Calls `statement` a few times: fewer, the deeper the block is.
    pub(super) fn several(&mut self, statement: fn(&mut Self)) {
        for _ in 0..self.rng.usize(1..=14 / self.depth.pow(2) + 1) {
            statement(self);
        }
    }
}
