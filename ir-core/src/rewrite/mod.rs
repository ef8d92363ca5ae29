//! The greedy rewrite driver: applies rewrites until none applies.
//!
//! Every op starts on a worklist. The IR's journal records which ops a rewrite touches, and only those go back on the
//! list. So each op is either on the list or unchanged since no rewrite applied to it.
//!
//! ```mlir
//! %zero = arith.constant 0 : i32
//! %sum = arith.addi %x, %zero : i32
//! return %sum : i32
//! ```
//!
//! Folding `%sum` to `%x` touches the `return`, which gets a new operand, and `%zero`, which loses a use. When `%zero`
//! is visited again, it is dead.

mod worklist;

use hashbrown::{HashMap, HashSet};

use self::worklist::Worklist;
use crate::{Attr, Block, Builder, InsertPoint, Ir, Op, OpDef, Trait, Type, Use, Value};

/// What an op's only result is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    /// A value of the same type that is there already.
    Value(Value),
    /// A constant.
    Constant(Attr),
}

impl From<Value> for Folded {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Attr> for Folded {
    fn from(constant: Attr) -> Self {
        Self::Constant(constant)
    }
}

/// Says that a rewrite applied. One that gives `None` instead has left the IR as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Changed;

impl Op {
    /// What the op's only result is known to be, if that is simpler than the op.
    pub fn fold(self, ir: &Ir) -> Option<Folded> {
        let fold = self.def(ir).hooks.fold?;
        let &[result] = self.results(ir) else { return None };
        fold(ir, self).filter(|folded| match *folded {
            Folded::Value(value) => value != result && value.ty(ir) == result.ty(ir),
            Folded::Constant(_) => true,
        })
    }

    /// Applies one of the op's own canonical rewrites; `builder` is before the op.
    pub fn canonicalize(self, builder: &mut Builder<'_>) -> Option<Changed> {
        self.def(builder).hooks.canonicalize?(builder, self)
    }
}

/// The order in which ops are first offered to a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VisitOrder {
    /// As they are written.
    TopDown,
    /// The reverse: users before what they use.
    BottomUp,
}

/// Rewrites that undo each other would run for ever. The driver stops after this many for each op of its input.
const REWRITES_PER_OP: usize = 64;

impl Ir {
    /// Within `root`, erases dead ops, folds, gathers constants at the top of their function, and applies `rewrite`
    /// with a builder before the op, until nothing changes. Returns the number of changes.
    ///
    /// An op is looked at again only if something near it has changed, so the time is linear in the changes.
    pub fn rewrite_greedily(
        &mut self,
        root: Op,
        rewrite: impl FnMut(&mut Builder<'_>, Op) -> Option<Changed>,
    ) -> usize {
        self.rewrite_greedily_in(VisitOrder::TopDown, root, rewrite)
    }

    /// As [`rewrite_greedily`](Self::rewrite_greedily), with the first visits in this order.
    pub fn rewrite_greedily_in(
        &mut self,
        order: VisitOrder,
        root: Op,
        mut rewrite: impl FnMut(&mut Builder<'_>, Op) -> Option<Changed>,
    ) -> usize {
        let mut ops: Vec<Op> = root.walk(self).skip(1).collect();
        if order == VisitOrder::BottomUp {
            ops.reverse();
        }
        let limit = REWRITES_PER_OP * (ops.len() + 1);
        let worklist = Worklist::new(ops);
        let mut driver = Driver { root, worklist, constants: HashMap::new(), gathered: HashSet::new() };
        let mut outer_journal = self.set_journal(Some(Vec::new()));
        let mut changes = 0;
        while let Some(op) = driver.worklist.pop()
            && changes < limit
        {
            if op.is_erased(self) {
                continue;
            }
            let Some(parent) = op.parent(self) else { continue };
            let changed = driver.simplify(self, op).or_else(|| rewrite(&mut Builder::before(self, op), op));
            if changed.is_some() {
                let mut touched = self.set_journal(None).unwrap_or_default();
                changes += 1;
                touched.push(op);
                driver.revisit(self, op, parent, &touched);
                outer_journal.iter_mut().for_each(|journal| journal.extend(&touched));
                touched.clear();
                self.set_journal(Some(touched));
            }
        }
        self.set_journal(outer_journal);
        changes
    }
}

struct Driver {
    root: Op,
    worklist: Worklist,
    /// The one op that stands for each constant, by the entry block that it has been hoisted to.
    constants: HashMap<(Block, &'static OpDef, Attr, Type), Op>,
    /// The values of `constants`.
    gathered: HashSet<Op>,
}

impl Driver {
    /// Queues what a change to `rewritten`, which was an op of `parent`, may have made simpler.
    fn revisit(&mut self, ir: &Ir, rewritten: Op, parent: Op, touched: &[Op]) {
        // The operands of a terminator are the results of its parent.
        let terminated = touched.iter().filter(|op| op.has(ir, Trait::Terminator)).filter_map(|op| op.parent(ir));
        // The users of a changed op may now match a pattern. A constant has only moved, and may have many users.
        let results = if rewritten.has(ir, Trait::ConstantLike) { &[] } else { rewritten.results(ir) };
        let users = results.iter().flat_map(|result| result.users(ir));

        for op in touched.iter().copied().chain(terminated).chain(users) {
            if op == self.root || op.is_erased(ir) || self.worklist.contains(op) || !self.root.contains(ir, op) {
                continue;
            }
            if !op.regions(ir).is_empty() && op.contains(ir, parent) {
                self.worklist.defer(op, op.ancestors(ir).count());
            } else {
                self.worklist.push(op);
            }
        }
    }

    fn simplify(&mut self, ir: &mut Ir, op: Op) -> Option<Changed> {
        if op.is_dead(ir) {
            ir.erase(op);
            return Some(Changed);
        }
        if op.has(ir, Trait::ConstantLike) {
            return self.gather_constant(ir, op);
        }
        let reordered = put_constant_last(ir, op);
        self.fold(ir, op).or(reordered)
    }

    fn fold(&mut self, ir: &mut Ir, op: Op) -> Option<Changed> {
        let value = match op.fold(ir)? {
            Folded::Value(value) => value,
            Folded::Constant(attr) => {
                let def = op.def(ir);
                let ty = op.results(ir)[0].ty(ir);
                Builder::before(ir, op).materialize(def, attr, ty)?
            }
        };
        ir.replace(op, &[value]);
        Some(Changed)
    }

    /// Replaces a constant with an equal one, or else moves it to the top of its function.
    fn gather_constant(&mut self, ir: &mut Ir, op: Op) -> Option<Changed> {
        let is_top = |inner: &Op| {
            inner.parent(ir).is_none_or(|parent| {
                parent == self.root || parent.has(ir, Trait::IsolatedFromAbove) || !parent.is_registered(ir)
            })
        };
        let top = op.ancestors(ir).find(is_top)?;
        let block = top.parent_region(ir)?.entry(ir)?;
        let result = op.results(ir)[0];
        let key = (block, op.def(ir), result.constant(ir)?, result.ty(ir));
        match self.constants.get(&key).filter(|equal| !equal.is_erased(ir)) {
            Some(&equal) if equal == op => return None,
            Some(&equal) => {
                // A rewrite may have put `op` and its users above the gathered constants.
                if top.block(ir) == equal.block(ir) && top.is_before(ir, equal) {
                    ir.move_op(equal, InsertPoint::start_of(ir, block));
                }
                ir.replace_with_op(op, equal);
            }
            None => {
                self.constants.insert(key, op);
                // Gathered constants lead their block, so one that follows another is in its place.
                let is_gathered = |other: Op| self.gathered.contains(&other);
                let is_in_place = op.block(ir) == Some(block) && op.previous(ir).is_none_or(is_gathered);
                self.gathered.insert(op);
                if is_in_place {
                    return None;
                }
                ir.move_op(op, InsertPoint::start_of(ir, block));
            }
        }
        Some(Changed)
    }
}

/// Lets the folders of commutative ops look for a constant in one place.
fn put_constant_last(ir: &mut Ir, op: Op) -> Option<Changed> {
    let &[lhs, rhs] = op.operands(ir) else { return None };
    if !op.has(ir, Trait::Commutative) || lhs.constant(ir).is_none() || rhs.constant(ir).is_some() {
        return None;
    }
    ir.set_operand(Use::new(op, 0), rhs);
    ir.set_operand(Use::new(op, 1), lhs);
    Some(Changed)
}
