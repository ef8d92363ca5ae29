//! What the functions of a module share: symbol names, strings and declarations.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::Function;
use tessir_ir_core::{Ir, Op, Result, Visibility};

use super::aliasing::Aliasing;
use super::functions::is_program_entry;
use super::types::{Operand, PTR, quoted};

pub(super) struct Module {
    pub(super) aliasing: Aliasing,
    /// The names of the symbols that are not called in LLVM what they are called in MLIR.
    renamed: HashMap<String, String>,
    /// The names that the module's symbols have in LLVM.
    taken: HashSet<String>,
    strings: HashMap<Vec<u8>, usize>,
    hinted_loops: usize,
    /// Definitions and declarations, in order.
    text: String,
    /// What the code needs beyond the module's own symbols, by name.
    support: BTreeMap<String, String>,
}

impl Module {
    pub(super) fn new(ir: &Ir, root: Op, members: &[Op]) -> Result<Self> {
        let symbols = members.iter().filter_map(|&op| Some((op, op.symbol_name(ir)?)));
        let mut module = Self {
            aliasing: Aliasing::new(ir, root),
            renamed: HashMap::new(),
            taken: symbols.clone().map(|(_, name)| name.into()).collect(),
            strings: HashMap::new(),
            hinted_loops: 0,
            text: String::new(),
            support: BTreeMap::new(),
        };
        for (op, name) in symbols {
            let is_usable = !name.is_empty() && !name.contains('\0') && !name.starts_with("llvm.");
            op.require(ir, is_usable, "cannot be written as LLVM IR: LLVM allows no symbol of this name")?;
            // A private `@free` or `@expf` must not take the calls that are meant for libc.
            if is_local(ir, op) {
                let local = module.unused_name(&format!("{name}.local"));
                module.taken.remove(name);
                module.taken.insert(local.clone());
                module.renamed.insert(name.into(), local);
            }
        }
        Ok(module)
    }

    /// A name like `wanted` that no symbol of the module has.
    pub(super) fn unused_name(&self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.taken.contains(&name) {
            name.push('_');
        }
        name
    }

    pub(super) fn has_symbol(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// The address of the symbol that MLIR calls `name`.
    pub(super) fn address_of(&self, name: &str) -> Operand {
        global(self.renamed.get(name).map_or(name, String::as_str))
    }

    /// The address of `bytes` with a zero after them.
    pub(super) fn string(&mut self, bytes: &[u8]) -> Operand {
        let next = self.strings.len();
        let number = *self.strings.entry_ref(bytes).or_insert(next);
        if number == next {
            let (length, text) = (bytes.len() + 1, quoted(bytes.iter().copied().chain([0])));
            self.add(&format!("@{number} = private unnamed_addr constant [{length} x i8] c{text}\n"));
        }
        Operand::new(PTR, format_args!("@{number}"))
    }

    /// The address of `name`, which `text` declares or defines unless the module does.
    pub(super) fn require(&mut self, name: &str, text: impl FnOnce(&str) -> String) -> Operand {
        let address = global(name);
        if !self.taken.contains(name) && !self.support.contains_key(name) {
            self.support.insert(name.into(), text(&address.text));
        }
        address
    }

    /// The metadata for the back edge of a loop that is not to be vectorised. Each loop needs a node of its own.
    pub(super) fn unvectorized_loop(&mut self) -> String {
        self.hinted_loops += 1;
        format!(", !llvm.loop !{}", self.hinted_loops)
    }

    /// Appends a definition or a declaration, which ends in a line break.
    pub(super) fn add(&mut self, text: &str) {
        self.text.extend([text, "\n"]);
    }

    pub(super) fn finish(mut self) -> String {
        self.text.extend(self.support.values().flat_map(|text| [text, "\n"]));
        if self.hinted_loops > 0 {
            self.add("!0 = !{!\"llvm.loop.vectorize.enable\", i1 false}");
            self.text.extend((1..=self.hinted_loops).map(|node| format!("!{node} = distinct !{{!{node}, !0}}\n")));
        }
        self.text
    }
}

/// Whether the module defines `symbol`, and no other object file can refer to it by its name.
pub(super) fn is_local(ir: &Ir, symbol: Op) -> bool {
    let is_hidden = symbol.visibility(ir) != Visibility::Public;
    match symbol.interface::<dyn Function>(ir) {
        Some(function) => function.body(ir, symbol).is_some() && (is_hidden || is_program_entry(ir, symbol, function)),
        None => is_hidden && symbol.attr(ir, "initial_value").is_some(),
    }
}

/// The address of the symbol that LLVM calls `name`.
pub(super) fn global(name: &str) -> Operand {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    if name.bytes().all(is_plain) && !name.starts_with(|first: char| first.is_ascii_digit()) {
        Operand::new(PTR, format_args!("@{name}"))
    } else {
        Operand::new(PTR, format_args!("@{}", quoted(name.bytes())))
    }
}
