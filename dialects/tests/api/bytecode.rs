//! The properties of ops in bytecode.

use std::path::Path;

use tessir_ir_core::{Context, Ir, Op, ParseOptions, Result, Source};
use xtask::filetest;

const TEXT: &str = include_str!("../bytecode/properties.mlir");

fn read(cx: &Context, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<(Ir, Op)> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let mut ir = Ir::new(cx);
    let module = ir.parse_source(&Source::from_bytes("a", bytes).unwrap(), &options)?;
    Ok((ir, module))
}

fn reprinted(cx: &Context, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> String {
    let (ir, module) = read(cx, bytes).unwrap();
    filetest::print(&ir, module)
}

#[test]
fn the_bytecode_of_mlir_reads_as_its_text_does() {
    let cx = Context::new(tessir_dialects::registry());
    let files: [&[u8]; 3] = [
        include_bytes!("../bytecode/properties.22.mlirbc"),
        include_bytes!("../bytecode/properties.22-v5.mlirbc"),
        include_bytes!("../bytecode/properties.24.mlirbc"),
    ];
    for bytes in files {
        assert_eq!(reprinted(&cx, bytes), reprinted(&cx, TEXT));
    }
}

/// MLIR 24 made the file from `arith.addf %x, %x upward : f32`.
#[test]
fn a_rounding_mode_of_a_later_mlir_is_not_dropped() {
    let cx = Context::new(tessir_dialects::registry());
    let error = read(&cx, include_bytes!("../bytecode/rounding.24.mlirbc")).unwrap_err();
    assert!(error.message().ends_with("'arith.addf' has 'roundingmode', which it cannot have in MLIR 22"), "{error}");
}

#[test]
fn every_case_of_the_file_tests_survives_bytecode() {
    let cx = Context::new(tessir_dialects::registry());
    for file in filetest::files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")) {
        let text = std::fs::read_to_string(&file).unwrap();
        for (ir, module) in filetest::cases(&text).filter_map(|(_, case)| read(&cx, case.to_owned()).ok()) {
            let mut bytes = Vec::new();
            ir.to_bytecode(module).unwrap().write_to(&mut bytes).unwrap();
            assert_eq!(reprinted(&cx, bytes), filetest::print(&ir, module), "{}", file.display());
        }
    }
}
