//! Checks that IR is well formed.
//!
//! Each function is walked twice. The first walk checks every op against its declaration, so that the second, which
//! runs the ops' own verifiers and checks dominance, may use any accessor. Symbol references are checked last. A long
//! region is divided among threads, and the fault that is reported is always the one that a single thread would find.

mod declaration;
mod repeats;
mod traits;

use std::sync::Arc;

use hashbrown::HashMap;

use self::declaration::Declarations;
use self::repeats::{PassedOps, are_twins, self_contained_body};
use crate::shares::{Shares, Sharing};
use crate::{
    AttrSite, Block, Definition, Diagnostic, DominatorTree, Ir, NamedAttr, Op, Region, Result, Symbols, Trait, Use,
    Value,
};

impl Ir {
    /// Checks `root` and all within it. Values from outside `root` are taken to dominate it.
    ///
    /// # Errors
    /// The first fault, at the op that has it.
    pub fn verify(&self, root: impl Into<Op>) -> Result {
        let root = root.into();
        self.first_fault(root).map_err(|fault| fault.placed(self))?;
        self.verified.get_or_init(|| root);
        Ok(())
    }

    /// As [`Ir::verify`], but at no cost if `root` has passed and the IR has not changed since.
    pub fn verify_if_changed(&self, root: impl Into<Op>) -> Result {
        let root = root.into();
        if self.verified.get() == Some(&root) { Ok(()) } else { self.verify(root) }
    }

    fn first_fault(&self, root: Op) -> Result {
        let mut verifier = Verifier::new(self, root);
        verifier.tree(root)?;
        if !verifier.held.symbol_users.is_empty() {
            let symbols = Symbols::new(self, root);
            verifier.held.symbol_users.iter().try_for_each(|&(op, verify)| verify(self, op, &symbols))?;
        }
        verifier.held.misplaced_use.map_or(Ok(()), Err)
    }

    /// Lets the dialect that prefixes each attribute's name check it. [`Ir::verify`] does so for [`AttrSite::Op`].
    #[inline]
    pub fn verify_dialect_attrs(&self, op: Op, site: AttrSite, attrs: &[NamedAttr]) -> Result {
        attrs.iter().try_for_each(|&(name, attr)| {
            let name = name.as_str(self);
            let verify = name.split_once('.').and_then(|(prefix, _)| self.registry().dialect(prefix)?.verify_attr);
            verify.map_or(Ok(()), |verify| verify(self, op, site, name, attr))
        })
    }
}

type VerifySymbols = fn(&Ir, Op, &Symbols) -> Result;

struct Verifier<'a> {
    ir: &'a Ir,
    root: Op,
    declarations: Declarations,
    /// Ops that are [`Trait::SelfContained`], and have passed with their bodies.
    passed: PassedOps,
    /// One for each region around the op that is being checked.
    frames: Vec<Frame>,
    frame_of: HashMap<Region, usize>,
    /// The outermost frame whose values are in reach.
    isolated_from: usize,
    held: HeldBack,
    sharing: Sharing,
}

/// What is reported or checked only once all else is in order.
#[derive(Default)]
struct HeldBack {
    /// A fault of any other kind says more.
    misplaced_use: Option<Diagnostic>,
    symbol_users: Vec<(Op, VerifySymbols)>,
}

#[derive(Clone)]
struct Frame {
    /// The region's op that is, or holds, the one being checked.
    current: Op,
    is_graph: bool,
    /// Only a region with several blocks has one.
    dominators: Option<Arc<DominatorTree>>,
}

impl<'a> Verifier<'a> {
    fn new(ir: &'a Ir, root: Op) -> Self {
        Self {
            ir,
            root,
            declarations: Declarations::new(),
            passed: PassedOps::new(),
            frames: Vec::new(),
            frame_of: HashMap::new(),
            isolated_from: 0,
            held: HeldBack::default(),
            sharing: Sharing::Allowed,
        }
    }

    /// A verifier at the same place, for another thread.
    fn fork(&self, sharing: Sharing) -> Self {
        Self {
            frames: self.frames.clone(),
            frame_of: self.frame_of.clone(),
            isolated_from: self.isolated_from,
            sharing,
            ..Self::new(self.ir, self.root)
        }
    }

    /// Checks the root or an isolated op, with all within it.
    fn tree(&mut self, top: Op) -> Result {
        let ir = self.ir;
        self.declarations.verify(ir, top)?;
        for &region in top.regions(ir) {
            let Some(shares) = self.sharing.divide(ir, region) else {
                self.declarations.verify_nests(ir, region.ops(ir))?;
                continue;
            };
            let outcomes = shares.map(ir, |ops| Declarations::new().verify_nests(ir, ops.iter().copied()));
            outcomes.into_iter().collect::<Result>()?;
        }
        self.op(top)
    }

    fn op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        ir.verify_dialect_attrs(op, AttrSite::Op, op.discardable_attrs(ir))?;
        traits::verify(ir, op)?;
        let Some(body) = self_contained_body(ir, op) else { return self.op_in_full(op) };
        let first_in_body = body.first_op(ir).map(|first| first.def(ir));
        if self.passed.slot(ir, op, first_in_body).is_some_and(|other| are_twins(ir, op, other)) {
            self.references(op);
        } else {
            self.op_in_full(op)?;
            *self.passed.slot(ir, op, first_in_body) = Some(op);
        }
        Ok(())
    }

    /// Runs the op's own verifiers, and checks all within it.
    fn op_in_full(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let hooks = &op.def(ir).hooks;
        hooks.verify.map_or(Ok(()), |verify| verify(ir, op))?;
        self.references(op);
        if !op.regions(ir).is_empty() {
            let outer_isolation = self.isolated_from;
            if op.has(ir, Trait::IsolatedFromAbove) {
                self.isolated_from = self.frames.len();
            }
            op.regions(ir).iter().try_for_each(|&region| self.region(op, region))?;
            self.isolated_from = outer_isolation;
            traits::verify_regions(ir, op)?;
        }
        hooks.verify_regions.map_or(Ok(()), |verify| verify(ir, op))
    }

    /// Checks that the operands dominate the op, and notes it if it names symbols.
    #[inline]
    fn references(&mut self, op: Op) {
        let ir = self.ir;
        if self.held.misplaced_use.is_none() {
            let distant = op.operands(ir).iter().enumerate().filter(|&(_, &value)| !is_just_above(ir, value, op));
            let mut uses = distant.map(|(position, _)| Use::new(op, position));
            self.held.misplaced_use = uses.find_map(|operand| self.operand(operand).err());
        }
        if let Some(verify) = op.def(ir).hooks.verify_symbols {
            self.held.symbol_users.push((op, verify));
        }
    }

    fn region(&mut self, op: Op, region: Region) -> Result {
        let ir = self.ir;
        let Some(entry) = region.entry(ir) else { return Ok(()) };
        if region.blocks(ir).any(|block| block.successors(ir).contains(&entry)) {
            return Err(op.error(ir, "entry block of region may not have predecessors"));
        }
        let dominators = entry.next(ir).map(|_| Arc::new(DominatorTree::new(ir, region)));
        self.frame_of.insert(region, self.frames.len());
        self.frames.push(Frame { current: op, is_graph: region.is_graph(ir), dominators });
        match self.sharing.divide(ir, region) {
            Some(shares) => self.shares(op, region, &shares)?,
            None => region.blocks(ir).try_for_each(|block| self.block(op, region, block))?,
        }
        self.frames.pop();
        self.frame_of.remove(&region);
        Ok(())
    }

    /// Checks the ops of `region` on several threads, and finds the fault that one thread would.
    fn shares(&mut self, parent: Op, region: Region, shares: &Shares) -> Result {
        let findings = shares.map(self.ir, |ops| {
            let mut fork = self.fork(shares.within);
            ops.iter().try_for_each(|&op| fork.member(parent, region, op)).map(|()| fork.held)
        });
        for found in findings {
            let HeldBack { misplaced_use, symbol_users } = found?;
            self.held.misplaced_use = self.held.misplaced_use.take().or(misplaced_use);
            self.held.symbol_users.extend(symbol_users);
        }
        Ok(())
    }

    fn block(&mut self, parent: Op, region: Region, block: Block) -> Result {
        let ir = self.ir;
        if block.first_op(ir).is_none() && needs_terminators(ir, parent, region) {
            return Err(Diagnostic::error(parent.location(ir), "empty block: expect at least a terminator"));
        }
        block.ops(ir).try_for_each(|op| self.member(parent, region, op))
    }

    /// Checks an op of the innermost frame's region, with all within it.
    #[inline]
    fn member(&mut self, parent: Op, region: Region, op: Op) -> Result {
        let ir = self.ir;
        let is_last = op.next(ir).is_none();
        if !op.successors(ir).is_empty() {
            op.require(ir, is_last, "with block successors must terminate its parent block")?;
            let stays = op.successors(ir).iter().all(|successor| successor.region(ir) == Some(region));
            op.require(ir, stays, "branching to block of a different region")?;
        }
        let depth = self.frames.len() - 1;
        self.frames[depth].current = op;
        if op.has(ir, Trait::IsolatedFromAbove) {
            self.tree(op)?;
        } else {
            self.op(op)?;
        }
        if is_last && !op.has(ir, Trait::Terminator) && op.is_registered(ir) && needs_terminators(ir, parent, region) {
            return Err(Diagnostic::error(op.location(ir), "block with no terminator"));
        }
        Ok(())
    }

    fn operand(&self, operand: Use) -> Result {
        let ir = self.ir;
        let value = operand.value(self.ir);
        let user = operand.user();
        let undominated = || {
            let message = format!("operand #{} does not dominate this use", operand.position());
            Diagnostic::error(user.location(ir), message).with_note(value.location(ir), "operand defined here")
        };
        let Some((block, region)) = value.block(ir).and_then(|block| Some((block, block.region(ir)?))) else {
            return Err(user.error(ir, format_args!("operand #{} has been erased", operand.position())));
        };
        let Some(&depth) = self.frame_of.get(&region) else {
            let is_outside = self.root.ancestors(ir).any(|op| op.parent_region(ir) == Some(region));
            return if is_outside { Ok(()) } else { Err(undominated()) };
        };
        if depth < self.isolated_from {
            let isolated = self.frames[self.isolated_from - 1].current;
            let error = user.error(ir, "using value defined outside the region");
            return Err(error.with_note(isolated.location(ir), "required by region isolation constraints"));
        }
        let frame = &self.frames[depth];
        let dominates = match (value.definition(ir), frame.current.block(ir), &frame.dominators) {
            (_, Some(used_in), Some(tree)) if used_in != block || !tree.is_reachable(block) => {
                tree.dominates(block, used_in)
            }
            (Definition::Result(op, _), ..) => frame.is_graph || op.is_before(ir, frame.current),
            (Definition::Argument(block, position), ..) => block.arguments(ir).get(position) == Some(&value),
        };
        if dominates { Ok(()) } else { Err(undominated()) }
    }
}

fn needs_terminators(ir: &Ir, parent: Op, region: Region) -> bool {
    let may_be_open = parent.has(ir, Trait::NoTerminator) || !parent.is_registered(ir);
    !may_be_open || region.single_block(ir).is_none()
}

/// Whether an earlier op of the user's own block defines `value`, which settles most uses.
#[inline]
fn is_just_above(ir: &Ir, value: Value, user: Op) -> bool {
    value.defining_op(ir).is_some_and(|op| op.block(ir) == user.block(ir) && op.is_before(ir, user))
}
