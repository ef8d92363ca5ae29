//! Which memrefs a program may write through.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Branch, Call, function_body, is_function, returns};
use tessir_ir_core::{EffectKind, Ir, Op, Region, Symbols, Value};

/// The memrefs of a module that may be written: directly, or through a view, a block argument or a call.
///
/// It follows values, not memory, so a write through one argument says nothing of another that overlaps it.
#[derive(Debug)]
pub struct WrittenBuffers(HashSet<Value>);

impl WrittenBuffers {
    /// Takes time linear in the module. An op of unknown effects writes all its operands.
    pub fn new(ir: &Ir, module: Op) -> Self {
        let symbols = Symbols::new(ir, module);
        let mut flow = Flow { ir, written: Vec::new(), sources: HashMap::new() };
        module.walk(ir).for_each(|op| flow.add(op, &symbols));

        let mut written = HashSet::new();
        while let Some(node) = flow.written.pop() {
            if let Node::Value(value) = node {
                written.insert(value);
            }
            flow.written.extend(flow.sources.remove(&node).into_iter().flatten());
        }
        Self(written)
    }

    /// Whether `memref` may be written.
    pub fn contains(&self, memref: Value) -> bool {
        self.0.contains(&memref)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    /// What a function's body returns at a position.
    Returned(Region, usize),
    /// Any result of an op.
    Results(Op),
}

struct Flow<'a> {
    ir: &'a Ir,
    written: Vec<Node>,
    /// What is written if the key is.
    sources: HashMap<Node, Vec<Node>>,
}

impl Flow<'_> {
    fn add(&mut self, op: Op, symbols: &Symbols) {
        let ir = self.ir;
        let call = op.interface::<dyn Call>(ir);
        if let Some(body) = function_body(ir, op) {
            for exit in returns(ir, body) {
                for (position, &value) in exit.operands(ir).iter().enumerate() {
                    self.link(Node::Returned(body, position), value);
                }
            }
        } else if let Some(call) = call
            && let Some(body) = call.resolve(ir, op, symbols).and_then(|callee| function_body(ir, callee))
        {
            self.link_all(body.arguments(ir), call.arguments(ir, op));
            for (position, &result) in op.results(ir).iter().enumerate() {
                self.sources.entry(Node::Value(result)).or_default().push(Node::Returned(body, position));
            }
        } else if let Some(branch) = op.interface::<dyn Branch>(ir) {
            for (position, successor) in op.successors(ir).iter().enumerate() {
                self.link_all(successor.arguments(ir), branch.forwarded(ir, op, position));
            }
        } else {
            self.add_plain(op);
        }
    }

    fn add_plain(&mut self, op: Op) {
        let ir = self.ir;
        let is_memref = |value: &&Value| value.ty(ir).is_memref(ir);
        let memrefs = || op.operands(ir).iter().filter(is_memref);
        if memrefs().next().is_none() {
            return;
        }
        // Neither what enters a region or leaves one, nor a memref that is stored in memory, is followed.
        let leaves_region = op.next(ir).is_none() && op.parent(ir).is_some_and(|it| !is_function(ir, it));
        let holds_memrefs = memrefs().any(|memref| memref.ty(ir).element_or_self(ir).is_memref(ir));
        match op.effects(ir) {
            Some(effects) if op.regions(ir).is_empty() && !leaves_region && !holds_memrefs => {
                let writes = effects.filter(|&(kind, _)| kind == EffectKind::Writes);
                self.written.extend(writes.map(|(_, memref)| Node::Value(memref)));
            }
            _ => self.written.extend(memrefs().map(|&memref| Node::Value(memref))),
        }
        for &result in op.results(ir).iter().filter(is_memref) {
            self.sources.entry(Node::Value(result)).or_default().push(Node::Results(op));
        }
        memrefs().for_each(|&memref| self.link(Node::Results(op), memref));
    }

    fn link_all(&mut self, targets: &[Value], sources: &[Value]) {
        targets.iter().zip(sources).for_each(|(&target, &source)| self.link(Node::Value(target), source));
    }

    fn link(&mut self, target: Node, source: Value) {
        if source.ty(self.ir).is_memref(self.ir) {
            self.sources.entry(target).or_default().push(Node::Value(source));
        }
    }
}
