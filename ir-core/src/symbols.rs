//! Ops that are referred to by name.

use hashbrown::HashMap;

use crate::{Attr, AttrKind, Ident, Ir, Op, Trait};

/// Who may refer to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// Anyone, even outside the IR.
    Public,
    /// Only ops of the same symbol table.
    Private,
    /// Also ops of the tables around it.
    Nested,
}

impl Ir {
    /// Makes the symbol that `op` defines private.
    pub fn make_private(&mut self, op: impl Into<Op>) {
        self.set_attr(op, "sym_visibility", self.string_attr("private"));
    }
}

impl Op {
    /// The name of the symbol that the op defines.
    pub fn symbol_name(self, ir: &Ir) -> Option<&str> {
        self.attr(ir, "sym_name")?.as_str(ir)
    }

    /// Who may refer to the symbol that the op defines.
    pub fn visibility(self, ir: &Ir) -> Visibility {
        match self.attr(ir, "sym_visibility").and_then(|attr| attr.as_str(ir)) {
            Some("private") => Visibility::Private,
            Some("nested") => Visibility::Nested,
            _ => Visibility::Public,
        }
    }

    /// The innermost symbol table that is this op or holds it.
    pub fn symbol_table(self, ir: &Ir) -> Option<Op> {
        self.ancestors(ir).find(|op| op.has(ir, Trait::SymbolTable))
    }
}

/// An index of symbols by name. Making it costs the number of ops outside functions, so make it once per pass.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    tables: HashMap<Op, HashMap<Ident, Op>>,
}

impl Symbols {
    /// Indexes the tables around and within `op`. Those inside functions are searched when they are asked.
    pub fn new(ir: &Ir, op: Op) -> Self {
        let top = op.ancestors(ir).last().unwrap_or(op);
        let tables =
            top.walk_where(ir, |op| op.has(ir, Trait::SymbolTable)).filter(|op| op.has(ir, Trait::SymbolTable));
        let index = |table: Op| {
            let mut index = HashMap::new();
            for (name, symbol) in symbols_of(ir, table) {
                index.entry(name).or_insert(symbol);
            }
            (table, index)
        };
        Self { tables: tables.map(index).collect() }
    }

    /// The op that `@name` means at `user`.
    pub fn get(&self, ir: &Ir, user: Op, name: Ident) -> Option<Op> {
        let table = user.symbol_table(ir)?;
        match self.tables.get(&table) {
            Some(index) => index.get(&name).copied().filter(|symbol| !symbol.is_erased(ir)),
            None => symbols_of(ir, table).find(|&(other, _)| other == name).map(|(_, symbol)| symbol),
        }
    }

    /// The op that a reference such as `@outer::@inner` means at `user`.
    pub fn resolve(&self, ir: &Ir, user: Op, reference: Attr) -> Option<Op> {
        let AttrKind::SymbolRef { root, nested } = reference.kind(ir) else { return None };
        nested.iter().try_fold(self.get(ir, user, *root)?, |outer, &name| {
            if outer.has(ir, Trait::SymbolTable) { self.get(ir, outer, name) } else { None }
        })
    }

    /// Records a symbol that has been put into a table since the index was made.
    pub fn insert(&mut self, ir: &Ir, symbol: Op) {
        if let Some(index) = symbol.parent(ir).and_then(|table| self.tables.get_mut(&table))
            && let Some(name) = symbol.symbol_name(ir)
        {
            index.insert(ir.ident(name), symbol);
        }
    }
}

/// The symbols that `table` holds, with their names.
pub(crate) fn symbols_of(ir: &Ir, table: Op) -> impl Iterator<Item = (Ident, Op)> + use<'_> {
    let ops = table.regions(ir).iter().flat_map(|region| region.ops(ir));
    ops.filter_map(|op| Some((ir.ident(op.symbol_name(ir)?), op)))
}
