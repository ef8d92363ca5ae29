//! Which function calls which.

use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use tessir_dialects::interfaces::{Call, is_function};
use tessir_ir_core::{Ir, Op, Symbols, Visibility};

use crate::dot::Digraph;
use crate::referenced_symbols;

/// Whether code outside the module can call `function` by name: it is not private, or its definition has a C wrapper or
/// a linkage that the linker sees.
pub fn is_exported(ir: &Ir, function: Op) -> bool {
    if function.visibility(ir) != Visibility::Private {
        return true;
    }
    let is_defined = function.regions(ir).iter().any(|body| body.entry(ir).is_some());
    let has_wrapper =
        ["llvm.emit_c_interface", "tessir.packed_interface"].iter().any(|it| function.attr(ir, it).is_some());
    let is_linked = function.attr(ir, "llvm.linkage").is_some_and(|linkage| {
        let linkage = linkage.to_text(ir);
        !linkage.contains("private") && !linkage.contains("internal")
    });
    is_defined && (has_wrapper || is_linked)
}

/// The functions within an op and the calls between them, as they were when this was made.
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    /// An edge's weight is the number of calls.
    graph: DiGraph<Node, usize>,
    nodes: HashMap<Op, NodeIndex>,
    functions: Vec<Op>,
    callees: HashMap<Op, Op>,
    components: Vec<Component>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    calls_in: Vec<Op>,
    calls_to: Vec<Op>,
    is_exported: bool,
    is_address_taken: bool,
}

/// Functions that each reach all the others through calls.
#[derive(Clone, Debug)]
pub struct Component {
    functions: Vec<Op>,
    is_recursive: bool,
}

impl Component {
    /// The functions, in the order of the text.
    pub fn functions(&self) -> &[Op] {
        &self.functions
    }

    /// Whether there are several functions, or one that calls itself.
    pub fn is_recursive(&self) -> bool {
        self.is_recursive
    }
}

impl CallGraph {
    /// Finds the functions and calls within `root`, in linear time.
    pub fn new(ir: &Ir, root: Op) -> Self {
        let mut this = Self::default();
        let symbols = Symbols::new(ir, root);
        for function in root.walk(ir).filter(|&op| is_function(ir, op)) {
            let is_exported = is_exported(ir, function);
            this.nodes.insert(function, this.graph.add_node(Node { is_exported, ..Node::default() }));
            this.functions.push(function);
        }
        root.walk(ir).for_each(|op| this.record(ir, op, &symbols));
        this.add_edges();
        this.components = kosaraju_scc(&this.graph).into_iter().map(|nodes| this.component(nodes)).collect();
        this
    }

    fn record(&mut self, ir: &Ir, op: Op, symbols: &Symbols) {
        let mut references = referenced_symbols(ir, op, symbols);
        if let Some(call) = op.interface::<dyn Call>(ir) {
            if let Some(&caller) = op.ancestors(ir).find_map(|ancestor| self.nodes.get(&ancestor)) {
                self.graph[caller].calls_in.push(op);
            }
            if let Some((&callee, &node)) = call.resolve(ir, op, symbols).and_then(|it| self.nodes.get_key_value(&it)) {
                self.graph[node].calls_to.push(op);
                self.callees.insert(op, callee);
                if let Some(position) = references.iter().position(|&symbol| symbol == callee) {
                    references.swap_remove(position);
                }
            }
        }
        // Whoever holds a function's name or address may call it.
        for &node in references.iter().filter_map(|symbol| self.nodes.get(symbol)) {
            self.graph[node].is_address_taken = true;
        }
    }

    fn add_edges(&mut self) {
        for caller in self.graph.node_indices() {
            let callees = self.graph[caller].calls_in.iter().filter_map(|call| self.callees.get(call));
            let mut callees: Vec<NodeIndex> = callees.map(|callee| self.nodes[callee]).collect();
            callees.sort_unstable();
            for calls in callees.chunk_by(|a, b| a == b) {
                self.graph.add_edge(caller, calls[0], calls.len());
            }
        }
    }

    fn component(&self, mut nodes: Vec<NodeIndex>) -> Component {
        nodes.sort_unstable();
        let is_recursive = nodes.len() > 1 || self.graph.contains_edge(nodes[0], nodes[0]);
        Component { functions: nodes.iter().map(|node| self.functions[node.index()]).collect(), is_recursive }
    }

    fn node(&self, function: Op) -> Option<&Node> {
        self.nodes.get(&function).map(|&node| &self.graph[node])
    }

    /// All functions, declared or defined, in the order of the text.
    pub fn functions(&self) -> &[Op] {
        &self.functions
    }

    /// The strongly connected components, each after those that it calls.
    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// The function that `call` runs; `None` if it is an indirect call.
    pub fn callee(&self, call: Op) -> Option<Op> {
        self.callees.get(&call).copied()
    }

    /// The calls in the body of `function`, indirect ones too, in the order of the text.
    pub fn calls_in(&self, function: Op) -> &[Op] {
        self.node(function).map_or(&[], |node| &node.calls_in)
    }

    /// The calls that name `function`, in the order of the text.
    pub fn calls_to(&self, function: Op) -> &[Op] {
        self.node(function).map_or(&[], |node| &node.calls_to)
    }

    /// Whether [`CallGraph::calls_to`] may miss a call: the function is [exported](is_exported), or something else
    /// names it.
    pub fn has_unseen_callers(&self, function: Op) -> bool {
        self.node(function).is_none_or(|node| node.is_exported || node.is_address_taken)
    }

    /// Whether something other than a call names the function.
    pub fn is_address_taken(&self, function: Op) -> bool {
        self.node(function).is_none_or(|node| node.is_address_taken)
    }

    /// A picture for Graphviz. An edge that stands for several calls shows their number.
    pub fn to_dot(&self, ir: &Ir) -> String {
        let mut dot = Digraph::new("calls");
        for (id, function) in self.functions.iter().enumerate() {
            dot.node(id, &format!("@{}", function.symbol_name(ir).unwrap_or_default()));
        }
        for edge in self.graph.edge_references() {
            let label = if *edge.weight() > 1 { edge.weight().to_string() } else { String::new() };
            dot.edge(edge.source().index(), edge.target().index(), &label);
        }
        dot.finish()
    }
}
