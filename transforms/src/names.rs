//! Names for the symbols that passes add.

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::{Ir, Op, Trait};

/// Deals out names that no symbol of a table has, nor of the tables within it.
pub(crate) struct FreshNames {
    taken: HashSet<String>,
    /// The next suffix to try for each name that was taken, so that many requests for it take linear time.
    suffixes: HashMap<String, usize>,
}

impl FreshNames {
    pub(crate) fn new(ir: &Ir, table: Op) -> Self {
        let symbols = table.walk_where(ir, |op| op.has(ir, Trait::SymbolTable)).skip(1);
        let taken = symbols.filter_map(|op| op.symbol_name(ir)).map(String::from).collect();
        Self { taken, suffixes: HashMap::new() }
    }

    /// Takes `name`, and tells whether it was free.
    pub(crate) fn claim(&mut self, name: &str) -> bool {
        self.taken.insert(name.into())
    }

    /// Takes the first free name of `wanted`, `wanted_0`, `wanted_1` and so on.
    pub(crate) fn like(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.claim(&name) {
            let suffix = self.suffixes.entry_ref(wanted).or_default();
            name = format!("{wanted}_{suffix}");
            *suffix += 1;
        }
        name
    }
}
