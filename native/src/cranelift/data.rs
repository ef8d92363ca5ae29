//! Memory for a module's globals and strings. It is laid out first, so that code holds their addresses as constants.

use hashbrown::HashMap;
use memmap2::{Mmap, MmapMut};
use tessir_dialects::core::{CString, Global};
use tessir_ir_core::{Attr, Diagnostic, Ir, Op, Result};

use crate::members;

pub(super) struct Data {
    _constants: Mmap,
    _variables: MmapMut,
    globals: HashMap<String, usize>,
    /// Each text, with a zero after it.
    strings: HashMap<Attr, Box<[u8]>>,
}

impl Data {
    pub(super) fn new(ir: &Ir, module: Op) -> Result<Self> {
        let no_memory = |cause| Diagnostic::error(module.location(ir), format!("no memory for the globals: {cause}"));
        let defined = members(ir, module).filter_map(|op| Global::cast(ir, op)).filter(|it| it.contents(ir).is_some());
        let (constants, variables): (Vec<Global>, Vec<Global>) = defined.partition(|global| global.is_constant(ir));
        let mut globals = HashMap::new();
        let constants = lay_out(ir, &constants, &mut globals).and_then(MmapMut::make_read_only).map_err(no_memory)?;
        let variables = lay_out(ir, &variables, &mut globals).map_err(no_memory)?;

        let mut strings = HashMap::new();
        for text in module.walk(ir).filter_map(|op| text_of(ir, CString::cast(ir, op)?)) {
            strings.entry(text).or_insert_with(|| [text.as_bytes(ir).unwrap_or_default(), &[0]].concat().into());
        }
        Ok(Self { _constants: constants, _variables: variables, globals, strings })
    }

    /// The address of each global that the module defines.
    pub(super) fn addresses(&self) -> &HashMap<String, usize> {
        &self.globals
    }

    pub(super) fn string_address(&self, ir: &Ir, string: CString) -> usize {
        let text = text_of(ir, string).and_then(|text| self.strings.get(&text));
        text.expect("every string of the module has been laid out").as_ptr() as usize
    }
}

fn text_of(ir: &Ir, string: CString) -> Option<Attr> {
    string.attr(ir, "text")
}

/// Fresh pages with the contents of `globals`, whose addresses are added to `addresses`.
fn lay_out(ir: &Ir, globals: &[Global], addresses: &mut HashMap<String, usize>) -> std::io::Result<MmapMut> {
    let room = |global: &Global| (global.size(ir) as usize).saturating_add(global.alignment(ir) as usize);
    let mut pages = MmapMut::map_anon(globals.iter().map(room).fold(1, usize::saturating_add))?;
    let mut free = &mut pages[..];
    for global in globals {
        let padding = free.as_ptr().align_offset(global.alignment(ir) as usize);
        let (mut own, rest) = free[padding..].split_at_mut(global.size(ir) as usize);
        addresses.insert(global.sym_name(ir).into(), own.as_mut_ptr() as usize);
        if !global.is_zeroed(ir) {
            global.write_contents(ir, &mut own)?;
        }
        free = rest;
    }
    Ok(pages)
}
