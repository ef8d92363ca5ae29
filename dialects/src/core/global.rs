//! Memory that lives as long as the program.

use std::io::{self, Read, Write};

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Elements, Ir, Result, Symbols};

use super::Pointer;
use crate::memref::AlignmentAttr;

/// From this many bytes on, contents are better kept out of a back end's text.
const WEIGHT_BYTES: i64 = 1024;

/// How many bytes of contents are written at a time.
const CHUNK_BYTES: usize = 1 << 16;

op! {
    list OPS;

    /// Declares or defines named bytes. They start as zeros if the contents are `unit`, and else as those elements,
    /// each padded to its share of the size.
    Global = "core.global" {
        attributes { sym_name: SymbolNameAttr, size: I64Attr, alignment: AlignmentAttr }
        optional { sym_visibility: StringAttr, contents: AnyAttr, space: I64Attr }
        flags { is_constant as "constant" }
        traits [Symbol]
        syntax "($sym_visibility^)? (`constant` $constant^)? $sym_name `size` $size (`=` $contents^)? attr-dict";
        verify verify_global;
    }

    /// The address of a global or a function.
    AddressOf = "core.address_of" {
        results { result: Pointer }
        attributes { symbol: FlatSymbolRefAttr }
        traits [Pure]
        syntax "$symbol attr-dict `:` type($result)";
        verify_symbols verify_reference;
    }

    /// The address of constant bytes with a zero after them.
    CString = "core.string" {
        results { result: Pointer }
        attributes { text: StringAttr }
        traits [Pure]
        syntax "$text attr-dict `->` type($result)";
    }
}

impl Global {
    /// Whether the global is defined here, and starts as zeros.
    pub fn is_zeroed(self, ir: &Ir) -> bool {
        self.contents(ir) == Some(Attr::UNIT)
    }

    /// Whether the global is defined here, with many bytes that are not all zero, and an assembler can spell its name.
    pub fn is_weight(self, ir: &Ir) -> bool {
        let needs_escape = |letter: char| letter.is_control() || matches!(letter, '"' | '\\');
        self.elements(ir).is_some() && self.size(ir) >= WEIGHT_BYTES && !self.sym_name(ir).contains(needs_escape)
    }

    fn elements(self, ir: &Ir) -> Option<Elements<'_>> {
        self.contents(ir)?.as_elements(ir).filter(|elements| !elements.is_empty())
    }

    /// Writes the `size` bytes that the global starts with.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_contents(self, ir: &Ir, out: &mut dyn Write) -> io::Result<()> {
        let size = self.size(ir) as usize;
        let Some(elements) = self.elements(ir) else {
            return io::copy(&mut io::repeat(0).take(size as u64), out).map(drop);
        };
        if elements.bytes().len() == size {
            return out.write_all(elements.bytes());
        }
        let stride = size / elements.len();
        let mut chunk = Vec::with_capacity(CHUNK_BYTES + stride);
        for bytes in (0..elements.len()).filter_map(|index| elements.bytes_at(index)) {
            chunk.extend_from_slice(bytes);
            chunk.resize(chunk.len() + stride - bytes.len(), 0);
            if chunk.len() >= CHUNK_BYTES {
                out.write_all(&chunk)?;
                chunk.clear();
            }
        }
        out.write_all(&chunk)
    }
}

fn verify_global(ir: &Ir, global: Global) -> Result {
    global.require(ir, global.size(ir) >= 0, "has a negative size")?;
    if global.contents(ir).is_none() || global.is_zeroed(ir) {
        return Ok(());
    }
    let size = global.size(ir) as usize;
    let fits = global.elements(ir).is_some_and(|elements| {
        let needed = elements.bytes_at(0).map_or(0, <[u8]>::len);
        size.is_multiple_of(elements.len()) && size / elements.len() >= needed
    });
    global.require(ir, fits, "needs contents that are unit, or elements that share its size equally")
}

fn verify_reference(ir: &Ir, op: AddressOf, symbols: &Symbols) -> Result {
    let exists = symbols.get(ir, *op, op.symbol(ir)).is_some();
    op.require(ir, exists, format_args!("'{}' does not reference a symbol", op.symbol(ir).as_str(ir)))
}
