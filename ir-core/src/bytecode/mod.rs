//! MLIR's binary form of IR.
//!
//! A file is a header and some sections. Most are tables: of strings, op names, attributes and types, properties and
//! resources. One holds the ops, which name the entries of the tables by number.
//!
//! [`Ir::parse_source`](crate::Ir::parse_source) reads bytecode, and [`Ir::to_bytecode`](crate::Ir::to_bytecode) makes
//! it.
//!
//! ```
//! use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions, Source};
//!
//! let mut ir = Ir::new(&Context::default());
//! let module = ir.parse("module @empty {}", &ParseOptions::default())?;
//! let mut bytes = Vec::new();
//! ir.to_bytecode(module)?.write_to(&mut bytes)?;
//!
//! let source = Source::from_bytes("empty.mlirbc", bytes)?;
//! let again = ir.parse_source(&source, &ParseOptions::default())?;
//! assert_eq!(ir.print(again, &PrintOptions::default()), "module @empty {\n}\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod format;
mod layout;
mod read;
mod write;

pub use format::MAGIC;
pub use layout::{Field, PropertyLayouts};
pub(crate) use read::read_module;
pub use write::Bytecode;
