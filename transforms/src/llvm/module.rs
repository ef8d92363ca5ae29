//! What the functions of a module share: symbols, strings, types and declarations.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hashbrown::HashMap;
use tessir_dialects::core::{CONSTRUCTOR, DESTRUCTOR};
use tessir_ir_core::{Ir, Op};

use super::lines::Lines;
use super::metadata::{Metadata, Node};
use super::types::{LlvmType, Operand, PTR, commas, quoted};

/// The lowest priority that is not reserved, so that a program's own constructors run later and its destructors earlier.
const PRIORITY: u32 = 101;

/// A struct of more results than this gets a name. The instruction for each field repeats the type, so spelling it out
/// would make the text quadratic.
const MAX_SPELLED_FIELDS: usize = 8;

pub(super) struct Module {
    symbols: HashMap<String, Op>,
    strings: HashMap<Vec<u8>, usize>,
    struct_names: HashMap<String, usize>,
    metadata: Metadata,
    lines: Option<Lines>,
    outer_loop_hints: Option<[Node; 2]>,
    /// What is complete, and not yet written.
    text: String,
    /// The declarations that the code needs beyond the module's own symbols, by name.
    declarations: BTreeMap<String, String>,
}

impl Module {
    pub(super) fn new(ir: &Ir, root: Op) -> Self {
        let members = || root.regions(ir).iter().flat_map(|region| region.ops(ir));
        let mut metadata = Metadata::default();
        let mut module = Self {
            symbols: members().filter_map(|op| Some((op.symbol_name(ir)?.into(), op))).collect(),
            strings: HashMap::new(),
            struct_names: HashMap::new(),
            lines: Lines::new(ir, root, &mut metadata),
            metadata,
            outer_loop_hints: None,
            text: String::new(),
            declarations: BTreeMap::new(),
        };
        module.add_target(ir, root);
        for (attr, list) in [(CONSTRUCTOR, "llvm.global_ctors"), (DESTRUCTOR, "llvm.global_dtors")] {
            let functions = members().filter(|op| op.attr(ir, attr).is_some());
            module.add_function_list(list, functions.filter_map(|op| op.symbol_name(ir)));
        }
        module
    }

    /// LLVM reads the target only at the very start of the text.
    fn add_target(&mut self, ir: &Ir, root: Op) {
        for (attr, keyword) in [("llvm.data_layout", "datalayout"), ("llvm.target_triple", "triple")] {
            let text = root.attr(ir, attr).and_then(|attr| attr.as_bytes(ir)).unwrap_or_default();
            if !text.is_empty() {
                self.add(&format!("target {keyword} = {}\n", quoted(text)));
            }
        }
    }

    /// Defines the `list` of constructors or of destructors, unless it would be empty.
    fn add_function_list<'a>(&mut self, list: &str, names: impl Iterator<Item = &'a str>) {
        const ENTRY: &str = "{ i32, ptr, ptr }";
        let entry = |name| format!("{ENTRY} {{ i32 {PRIORITY}, {}, ptr null }}", global(name));
        let entries: Vec<String> = names.map(entry).collect();
        if !entries.is_empty() {
            self.add(&format!("@{list} = appending global [{} x {ENTRY}] [{}]\n", entries.len(), commas(&entries)));
        }
    }

    pub(super) fn symbol(&self, name: &str) -> Option<Op> {
        self.symbols.get(name).copied()
    }

    /// The address of `bytes` with a zero after them.
    pub(super) fn string(&mut self, bytes: &[u8]) -> Operand {
        let next = self.strings.len();
        let number = *self.strings.entry_ref(bytes).or_insert(next);
        if number == next {
            let text = quoted(&[bytes, &[0]].concat());
            self.add(&format!("@{number} = private unnamed_addr constant [{} x i8] c{text}\n", bytes.len() + 1));
        }
        Operand::new(PTR, format_args!("@{number}"))
    }

    /// What a function with results of these types returns.
    pub(super) fn result_type(&mut self, mut types: Vec<LlvmType>) -> LlvmType {
        if types.len() <= 1 {
            return types.pop().unwrap_or(LlvmType::Void);
        }
        if types.len() <= MAX_SPELLED_FIELDS {
            return LlvmType::Struct(types);
        }
        let spelled = LlvmType::Struct(types).to_string();
        let next = self.struct_names.len();
        let number = *self.struct_names.entry_ref(spelled.as_str()).or_insert(next);
        let named = LlvmType::Named(format!("results.{number}"));
        if number == next {
            self.add(&format!("{named} = type {spelled}\n"));
        }
        named
    }

    /// The address of `name`, which `declaration` declares unless the module does.
    pub(super) fn require(&mut self, name: &str, declaration: impl FnOnce(&str) -> String) -> Operand {
        let address = global(name);
        if !self.symbols.contains_key(name) && !self.declarations.contains_key(name) {
            self.declarations.insert(name.into(), declaration(&address.text));
        }
        address
    }

    /// The metadata for the back edge of a loop that is neither to be vectorised nor unrolled. Each loop needs a node
    /// of its own.
    pub(super) fn outer_loop(&mut self) -> String {
        let metadata = &mut self.metadata;
        let [no_vectors, no_unrolling] = self.outer_loop_hints.get_or_insert_with(|| {
            ["!{!\"llvm.loop.vectorize.enable\", i1 false}", "!{!\"llvm.loop.unroll.disable\"}"]
                .map(|it| metadata.add(it))
        });
        let own = metadata.next();
        format!(", !llvm.loop {}", metadata.add(format_args!("distinct !{{{own}, {no_vectors}, {no_unrolling}}}")))
    }

    /// What ends the header of the definition of `function`, whose body is written next.
    pub(super) fn function_location(&mut self, ir: &Ir, function: Op) -> String {
        let node = self.lines.as_mut().and_then(|lines| lines.enter(ir, function, &mut self.metadata));
        node.map(|node| format!(" !dbg {node}")).unwrap_or_default()
    }

    /// What ends each instruction of `op`.
    pub(super) fn op_location(&mut self, ir: &Ir, op: Op) -> String {
        let node = self.lines.as_mut().and_then(|lines| lines.locate(ir, op, &mut self.metadata));
        node.map(|node| format!(", !dbg {node}")).unwrap_or_default()
    }

    /// Appends a definition or a declaration, which ends in a line break.
    pub(super) fn add(&mut self, text: &str) {
        self.text.extend([text, "\n"]);
    }

    pub(super) fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(std::mem::take(&mut self.text).as_bytes())
    }

    pub(super) fn finish(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.text.extend(self.declarations.values().flat_map(|text| [text, "\n"]));
        self.text += self.metadata.text();
        self.flush(out)
    }
}

/// The address of the symbol `name`.
pub(super) fn global(name: &str) -> Operand {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    if name.bytes().all(is_plain) && !name.starts_with(|first: char| first.is_ascii_digit()) {
        Operand::new(PTR, format_args!("@{name}"))
    } else {
        Operand::new(PTR, format_args!("@{}", quoted(name.as_bytes())))
    }
}
