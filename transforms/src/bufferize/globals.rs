//! The globals that hold constant tensors.

use hashbrown::HashMap;
use tessir_dialects::memref::{GetGlobal, Global};
use tessir_ir_core::{Attr, Builder, Ident, InsertPoint, Ir, Op, Result, Type, Value};

use crate::names::FreshNames;

/// A constant within one symbol table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Constant {
    table: Op,
    elements: Attr,
    ty: Type,
}

/// The globals are made last, as a constant that is only refilled elsewhere needs none.
#[derive(Default)]
pub(super) struct Globals {
    requests: Vec<(Constant, GetGlobal)>,
}

impl Globals {
    /// The buffer of a global that holds `elements`.
    pub(super) fn get(&mut self, builder: &mut Builder, elements: Attr, ty: Type) -> Result<Value> {
        let name = builder.ident("");
        let get = GetGlobal::build(builder, name, ty);
        let table = get.symbol_table(builder).ok_or_else(|| get.error(builder, "needs a module around it"))?;
        self.requests.push((Constant { table, elements, ty }, get));
        Ok(get.result(builder))
    }

    /// Makes one global for each constant that is used, at the start of its module.
    pub(super) fn define(self, ir: &mut Ir, alignment: Option<Attr>) {
        // The unused requests go first, as one of them may be the op before which the globals would be put.
        let (used, unused): (Vec<_>, Vec<_>) = self.requests.into_iter().partition(|(_, get)| get.is_used(ir));
        unused.into_iter().for_each(|(_, get)| ir.erase(get));
        let mut fresh_names = HashMap::new();
        let mut names = HashMap::new();
        let mut points = HashMap::new();
        for (constant, get) in used {
            let name = *names.entry(constant).or_insert_with(|| {
                let Constant { table, ty, .. } = constant;
                let block = table.regions(ir)[0].entry(ir).expect("the table holds the constant");
                let point = *points.entry(block).or_insert_with(|| InsertPoint::start_of(ir, block));
                let fresh_names = fresh_names.entry(table).or_insert_with(|| FreshNames::new(ir, table));
                let name = ir.ident(&fresh_names.like(&name_for(ir, ty)));
                let location = get.location(ir);
                build_global(&mut Builder::new(ir, point, location), name, constant, alignment);
                name
            });
            ir.set_attr(get, "name", ir.symbol_ref_attr(name));
        }
    }
}

fn build_global(builder: &mut Builder, name: Ident, constant: Constant, alignment: Option<Attr>) {
    let name = name.as_str(builder).to_owned();
    let global = Global::build(builder, &name, constant.ty);
    builder.make_private(global);
    builder.set_attr(global, "constant", Attr::UNIT);
    builder.set_attr(global, "initial_value", constant.elements);
    builder.set_attr(global, "alignment", alignment);
}

/// A name such as `__constant_4x2xf32`.
fn name_for(ir: &Ir, ty: Type) -> String {
    let sizes: Vec<String> = ty.shape(ir).unwrap_or_default().iter().map(ToString::to_string).collect();
    let element = ty.element_or_self(ir).to_text(ir).replace(|it: char| !it.is_ascii_alphanumeric(), "");
    format!("__constant_{}x{element}", sizes.join("x"))
}
