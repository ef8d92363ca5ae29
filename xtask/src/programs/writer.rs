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
    /// Each value's name and type, oldest first.
    in_scope: Vec<(String, String)>,
}

pub(super) fn joined(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

pub(super) fn commas(items: impl IntoIterator<Item: ToString>) -> String {
    joined(items, ", ")
}

impl Writer {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), text: String::new(), depth: 0, names: 0, in_scope: Vec::new() }
    }

    /// What `body` writes, which is kept out of the text.
    pub(super) fn capture(&mut self, body: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.text);
        body(self);
        std::mem::replace(&mut self.text, outer)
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

    pub(super) fn fresh_names<const N: usize>(&mut self) -> [String; N] {
        std::array::from_fn(|_| self.fresh())
    }

    pub(super) fn label(&mut self) -> String {
        self.fresh().replace('%', "^")
    }

    /// Writes an op with one result, which only the caller gets to use.
    pub(super) fn temporary(&mut self, op: impl Display) -> String {
        let name = self.fresh();
        self.line(format_args!("{name} = {op}"));
        name
    }

    /// Writes an op with one result, which any later op may use.
    pub(super) fn define(&mut self, ty: &str, op: impl Display) -> String {
        let name = self.temporary(op);
        self.offer(&name, ty);
        name
    }

    pub(super) fn offer(&mut self, name: &str, ty: &str) {
        self.in_scope.push((name.into(), ty.into()));
    }

    pub(super) fn offer_all(&mut self, names: &[String], types: &[Type]) {
        names.iter().zip(types).for_each(|(name, ty)| self.offer(name, ty));
    }

    /// A value in scope, more likely a recent one.
    pub(super) fn pick(&mut self, ty: &str) -> String {
        let candidates: Vec<_> = self.in_scope.iter().rev().filter(|(_, other)| other == ty).collect();
        let reach = if self.rng.bool() { candidates.len().min(2) } else { candidates.len() };
        candidates[self.rng.usize(..reach)].0.clone()
    }

    pub(super) fn picks<const N: usize>(&mut self, ty: &str) -> [String; N] {
        std::array::from_fn(|_| self.pick(ty))
    }

    /// `%a, %b` for values of these types.
    pub(super) fn pick_list(&mut self, types: &[Type]) -> String {
        commas(types.iter().map(|ty| self.pick(ty)))
    }

    /// `%a, %b : i32, i1` for values of these types.
    pub(super) fn typed_picks(&mut self, types: &[Type]) -> String {
        if types.is_empty() { String::new() } else { format!("{} : {}", self.pick_list(types), commas(types)) }
    }

    /// Writes `op %a, %b : types`, for values in scope.
    pub(super) fn end_with(&mut self, op: &str, types: &[Type]) {
        let values = self.typed_picks(types);
        self.line(format_args!("{op} {values}"));
    }

    /// Names for results of these types, and the `%a, %b = ` that binds them.
    pub(super) fn bind(&mut self, types: &[Type]) -> (Vec<String>, String) {
        let names: Vec<_> = types.iter().map(|_| self.fresh()).collect();
        let binding = if names.is_empty() { String::new() } else { commas(&names) + " = " };
        (names, binding)
    }

    /// Names for a loop's arguments of these types, and the `%a = %x, %b = %y` that starts them.
    pub(super) fn carry(&mut self, types: &[Type]) -> (Vec<String>, String) {
        let (names, _) = self.bind(types);
        let starts = commas(names.iter().zip(types).map(|(name, ty)| format!("{name} = {}", self.pick(ty))));
        (names, starts)
    }

    /// `%a: i32, %b: i1` for new arguments of a block, which are then in scope.
    pub(super) fn arguments(&mut self, types: &[Type]) -> String {
        let (names, _) = self.bind(types);
        self.offer_all(&names, types);
        commas(names.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")))
    }

    pub(super) fn index(&mut self, range: RangeInclusive<i64>) -> String {
        let value = self.rng.i64(range);
        self.temporary(format_args!("arith.constant {value} : index"))
    }

    /// An index below `limit` that only a run can tell.
    pub(super) fn unknown_index(&mut self, limit: i64) -> String {
        let value = self.pick(INT);
        let limit = self.temporary(format_args!("arith.constant {limit} : i32"));
        let remainder = self.temporary(format_args!("arith.remui {value}, {limit} : i32"));
        self.temporary(format_args!("arith.index_cast {remainder} : i32 to index"))
    }

    /// Writes `header {`. What is defined until the matching [`close`](Self::close) stays in scope.
    pub(super) fn open(&mut self, header: impl Display) {
        self.line(format_args!("{header} {{"));
        self.depth += 1;
    }

    pub(super) fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    /// Writes `header {`, what `body` writes and `}`. What the body defines is then out of scope.
    pub(super) fn block(&mut self, header: impl Display, body: impl FnOnce(&mut Self)) {
        self.open(header);
        self.scoped(body);
        self.close();
    }

    pub(super) fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.in_scope.len();
        body(self);
        self.in_scope.truncate(outer);
    }

    /// Writes a function that returns values which are in scope after `body`.
    pub(super) fn function(&mut self, signature: &Signature, body: impl FnOnce(&mut Self)) {
        self.scoped(|w| {
            let parameters = w.arguments(signature.inputs);
            let Signature { visibility, name, results, .. } = signature;
            w.block(format_args!("func.func {visibility} @{name}({parameters}) -> ({})", commas(*results)), |w| {
                body(w);
                w.end_with("return", results);
            });
        });
    }

    /// Calls a function on values in scope. Its results are then in scope too.
    pub(super) fn call(&mut self, callee: &Signature) {
        self.write_call(callee, &format!("func.call @{}", callee.name));
    }

    /// As [`call`](Self::call), through the function's address.
    pub(super) fn call_indirectly(&mut self, callee: &Signature) {
        let address = self.temporary(format_args!("func.constant @{} : {}", callee.name, callee.ty()));
        self.write_call(callee, &format!("func.call_indirect {address}"));
    }

    fn write_call(&mut self, callee: &Signature, op: &str) {
        let arguments = self.pick_list(callee.inputs);
        let (names, binding) = self.bind(callee.results);
        self.line(format_args!("{binding}{op}({arguments}) : {}", callee.ty()));
        self.offer_all(&names, callee.results);
    }

    pub(super) fn may_nest(&self) -> bool {
        self.depth < MAX_DEPTH
    }

    /// Calls `statement` a few times: fewer, the deeper the block is.
    pub(super) fn several(&mut self, mut statement: impl FnMut(&mut Self)) {
        for _ in 0..self.rng.usize(1..=14 / self.depth.pow(2) + 1) {
            statement(self);
        }
    }
}

/// A function of the program.
#[derive(Clone, Copy)]
pub(super) struct Signature<'a> {
    /// `public` or `private`.
    pub(super) visibility: &'a str,
    pub(super) name: &'a str,
    pub(super) inputs: &'a [Type],
    pub(super) results: &'a [Type],
}

impl<'a> Signature<'a> {
    pub(super) const MAIN: Self = Self::public("main", &[], &[]);

    pub(super) const fn public(name: &'a str, inputs: &'a [Type], results: &'a [Type]) -> Self {
        Self { visibility: "public", name, inputs, results }
    }

    pub(super) const fn private(name: &'a str, inputs: &'a [Type], results: &'a [Type]) -> Self {
        Self { visibility: "private", name, inputs, results }
    }

    fn ty(&self) -> String {
        format!("({}) -> ({})", commas(self.inputs), commas(self.results))
    }
}
