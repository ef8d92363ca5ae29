//! Writes regions and blocks.

use crate::shares::Shares;
use crate::{Block, Op, OpDef, Predecessors, Printer, Region, Value};

/// Whether a region's print has a header with its entry block's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryArguments {
    /// It has, if there are any.
    Shown,
    /// The op's custom form has named them.
    Hidden,
}

/// Whether a region's print has its terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminator {
    /// It has.
    Shown,
    /// It is left out if it is the one that the parser would add.
    Implicit,
}

const INDENT: usize = 2;

/// How the blocks of one region are written.
struct Body {
    has_entry_header: bool,
    /// The terminator that is left out.
    implied: Option<&'static OpDef>,
    predecessors: Predecessors,
}

impl Printer<'_> {
    /// Starts a line, as deeply indented as the op that is being written.
    #[inline]
    pub fn newline(&mut self) -> &mut Self {
        const SPACES: &str = "                                ";
        self.out.push('\n');
        for _ in 0..self.indent / SPACES.len() {
            self.out.push_str(SPACES);
        }
        self.text(&SPACES[..self.indent % SPACES.len()])
    }

    /// Runs `print` with lines indented one step further.
    pub fn indented(&mut self, print: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.indent += INDENT;
        print(self).indent -= INDENT;
        self
    }

    /// Writes `{ ... }`.
    pub fn region(&mut self, region: Region, arguments: EntryArguments, terminator: Terminator) -> &mut Self {
        let has_header = arguments == EntryArguments::Shown && !region.arguments(self.ir).is_empty();
        self.blocks(region, has_header, terminator)
    }

    /// Only its header tells an empty block from no block.
    pub(super) fn generic_region(&mut self, region: Region) -> &mut Self {
        let needs_header = |entry: Block| !entry.arguments(self.ir).is_empty() || entry.first_op(self.ir).is_none();
        let has_header = region.entry(self.ir).is_some_and(needs_header);
        self.blocks(region, has_header, Terminator::Shown)
    }

    fn blocks(&mut self, region: Region, has_entry_header: bool, terminator: Terminator) -> &mut Self {
        let ir = self.ir;
        let parent = region.parent(ir).map(|parent| &parent.def(ir).hooks);
        let outer_dialect =
            std::mem::replace(&mut self.default_dialect, parent.and_then(|hooks| hooks.default_dialect));
        let implied = if terminator == Terminator::Implicit { parent.and_then(|hooks| hooks.terminator) } else { None };
        let predecessors = match region.single_block(ir) {
            Some(_) => Predecessors::default(),
            None => Predecessors::new(ir, region),
        };
        let body = Body { has_entry_header, implied, predecessors };
        self.text("{");
        match self.sharing.divide(ir, region) {
            Some(shares) => self.shares(&shares, &body),
            None => {
                for block in region.blocks(ir) {
                    self.header_line(block, &body);
                    block.ops(ir).for_each(|op| self.op_line(op, &body));
                }
            }
        }
        self.default_dialect = outer_dialect;
        self.newline().text("}")
    }

    /// Writes the ops of a long region on several threads.
    fn shares(&mut self, shares: &Shares, body: &Body) {
        for round in shares.rounds() {
            let forks = self.cx.shared.workers.map(&round, |ops| {
                let mut fork = self.fork(shares.within);
                fork.share(ops, body);
                fork
            });
            for (ops, fork) in round.into_iter().zip(forks) {
                if !self.join(fork) {
                    self.share(ops, body);
                }
            }
        }
    }

    fn share(&mut self, ops: &[Op], body: &Body) {
        for &op in ops {
            if let (None, Some(block)) = (op.previous(self.ir), op.block(self.ir)) {
                self.header_line(block, body);
            }
            self.op_line(op, body);
        }
    }

    fn header_line(&mut self, block: Block, body: &Body) {
        if !block.is_entry(self.ir) || body.has_entry_header {
            self.newline().block_header(block, &body.predecessors);
        }
    }

    #[inline]
    fn op_line(&mut self, op: Op, body: &Body) {
        if Some(op.def(self.ir)) != body.implied || !self.is_bare(op) {
            self.indented(|p| p.newline().op(op));
        }
    }

    fn is_bare(&self, op: Op) -> bool {
        let ir = self.ir;
        op.operands(ir).is_empty() && op.discardable_attrs(ir).is_empty() && op.walk(ir).nth(1).is_none()
    }

    fn block_header(&mut self, block: Block, predecessors: &Predecessors) {
        let arguments = block.arguments(self.ir);
        self.successor(block);
        if !arguments.is_empty() {
            self.text("(").separated(arguments, |p, &argument| p.argument(argument)).text(")");
        }
        self.text(":");
        let edges = predecessors.of(block);
        match edges.len() {
            0 if block.is_entry(self.ir) => return,
            0 => self.text("  // no predecessors"),
            1 => self.text("  // pred: "),
            count => self.text("  // ").display(count).text(" preds: "),
        };
        self.separated(edges, |p, edge| p.successor(edge.from()));
    }

    /// Writes `%name: type`, with its location if those are printed.
    pub fn argument(&mut self, argument: Value) -> &mut Self {
        self.value(argument).text(": ").type_of(argument).location_of_argument(argument)
    }

    /// Writes the ` loc(...)` of a block argument, if locations are printed.
    pub fn location_of_argument(&mut self, argument: Value) -> &mut Self {
        self.argument_location(argument.location(self.ir))
    }

    /// Writes `^label`, or `^label(%a, %b : i32, f32)` if there are operands.
    pub fn successor_with_operands(&mut self, block: Block, operands: &[Value]) -> &mut Self {
        self.successor(block);
        if operands.is_empty() { self } else { self.text("(").typed_values(operands).text(")") }
    }
}
