//! Declares a module's C interface in C.

use std::collections::BTreeSet;
use std::fmt::Write;

use hashbrown::HashSet;
use tessir_dialects::func::Func;
use tessir_ir_core::{Context, FloatFormat, Ir, Op, Result, Signedness, Type, TypeKind};

use crate::interface::c_entries;

const OPENING: &str = "\
/* Written by tessir. A memref's element (i, j) is aligned[offset + i * strides[0] + j * strides[1]].
   The caller keeps its arguments, and passes `allocated` of each memref that is returned to free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {
#endif
";

const CLOSING: &str = "
#ifdef __cplusplus
}
#endif
";

/// A header for C and C++ that declares `_mlir_ciface_f` for each function `@f` with `llvm.emit_c_interface`.
///
/// Tensors stand for the memrefs that they become, so the module may be at any level.
///
/// # Errors
/// If such a function takes or returns a value that C has no type for.
pub fn c_header(ir: &Ir, module: Op) -> Result<String> {
    let mut header = Header { ir, descriptors: BTreeSet::new(), identifiers: HashSet::new() };
    let mut declarations = String::new();
    for (name, function) in c_entries(ir, module) {
        declarations += &header.declare(function, &name)?;
    }
    let descriptors: String = header.descriptors.into_iter().collect();
    Ok([OPENING, &descriptors, &declarations, CLOSING].concat())
}

struct Header<'a> {
    ir: &'a Ir,
    /// The definitions of the descriptor types that the declarations use.
    descriptors: BTreeSet<String>,
    identifiers: HashSet<String>,
}

impl Header<'_> {
    fn declare(&mut self, function: Func, name: &str) -> Result<String> {
        let identifier = self.identifier(name);
        let mut text = String::from("\n");
        let mut parameters = Vec::new();
        let returned = match *function.result_types(self.ir) {
            [] => "void".into(),
            [only] if !is_descriptor(self.ir, only) => self.c_type(function, only)?,
            [only] => {
                parameters.push(format!("{} *result", self.c_type(function, only)?));
                "void".into()
            }
            ref several => {
                text += "typedef struct {\n";
                for (position, &ty) in several.iter().enumerate() {
                    _ = writeln!(text, "  {} result{position};", self.c_type(function, ty)?);
                }
                _ = writeln!(text, "}} tessir_results_{identifier};");
                parameters.push(format!("tessir_results_{identifier} *results"));
                "void".into()
            }
        };
        for (position, &ty) in function.argument_types(self.ir).iter().enumerate() {
            let c_type = self.c_type(function, ty)?;
            parameters.push(if is_descriptor(self.ir, ty) {
                format!("const {c_type} *arg{position}")
            } else {
                format!("{c_type} arg{position}")
            });
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let link_name = if identifier == name { String::new() } else { link_name(name) };
        _ = writeln!(text, "{returned} _mlir_ciface_{identifier}({parameters}){link_name};");
        Ok(text)
    }

    /// `name` with underscores for what C does not allow, and unlike any before.
    fn identifier(&mut self, name: &str) -> String {
        let mut identifier = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        while !self.identifiers.insert(identifier.clone()) {
            identifier.push('_');
        }
        identifier
    }

    fn c_type(&mut self, function: Func, ty: Type) -> Result<String> {
        if is_descriptor(self.ir, ty) {
            return Ok(self.descriptor(ty));
        }
        number_type(self.ir, ty).ok_or_else(|| {
            let ty = ty.to_text(self.ir);
            function.error(self.ir, format_args!("cannot be declared in C, which has no type for '{ty}'"))
        })
    }

    fn descriptor(&mut self, ty: Type) -> String {
        let element = ty.element_or_self(self.ir);
        let (label, pointee) = match number_type(self.ir, element) {
            Some(c_type) => (element.to_text(self.ir), c_type),
            None => ("void".into(), "void".into()),
        };
        let start = format!("  {pointee} *allocated;\n  {pointee} *aligned;\n  int64_t offset;\n");
        let (name, fields) = match ty.rank(self.ir) {
            None => ("tessir_memref_unranked".into(), "  int64_t rank;\n  void *descriptor;\n".into()),
            Some(0) => (format!("tessir_memref_0d_{label}"), start),
            Some(rank) => (
                format!("tessir_memref_{rank}d_{label}"),
                format!("{start}  int64_t sizes[{rank}];\n  int64_t strides[{rank}];\n"),
            ),
        };
        // The headers of two modules may meet in one file.
        let guard = name.to_ascii_uppercase();
        self.descriptors
            .insert(format!("\n#ifndef {guard}\n#define {guard}\ntypedef struct {{\n{fields}}} {name};\n#endif\n"));
        name
    }
}

fn is_descriptor(cx: &Context, ty: Type) -> bool {
    ty.is_memref(cx) || ty.is_tensor(cx)
}

fn number_type(cx: &Context, ty: Type) -> Option<String> {
    Some(match *ty.kind(cx) {
        TypeKind::Index => "int64_t".into(),
        TypeKind::Integer { width: 1, .. } => "bool".into(),
        TypeKind::Integer { width: width @ (8 | 16 | 32 | 64), signedness } => {
            format!("{}int{width}_t", if signedness == Signedness::Unsigned { "u" } else { "" })
        }
        TypeKind::Float(FloatFormat::F16) => "_Float16".into(),
        TypeKind::Float(FloatFormat::BF16) => "__bf16".into(),
        TypeKind::Float(FloatFormat::F32) => "float".into(),
        TypeKind::Float(FloatFormat::F64) => "double".into(),
        _ => return None,
    })
}

/// The clause that binds a declaration to the wrapper of `name`, whatever bytes that holds.
fn link_name(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'_' | b'.' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!(" __asm__(\"_mlir_ciface_{}\")", name.bytes().map(escape).collect::<String>())
}
