//! Reading and writing bytecode, whole and damaged.

use std::sync::Arc;

use tessir_ir_core::pass::STACK_SIZE;
use tessir_ir_core::{Attr, Context, Ir, MAX_NESTING, Op, ParseOptions, PrintOptions, Result, Source, Type};

const BUILTIN: &str = include_str!("../bytecode/builtin.mlir");
/// What MLIR made of [`BUILTIN`].
const FROM_MLIR: [&[u8]; 3] = [
    include_bytes!("../bytecode/builtin.22.mlirbc"),
    include_bytes!("../bytecode/builtin.22-v0.mlirbc"),
    include_bytes!("../bytecode/builtin.24.mlirbc"),
];

const TOY: &str = r#"
    toy.function @f {
    ^entry(%buffer: memref<?xi32>, %n: index):
      %one = toy.constant 1 : i32
      %two = toy.add %one, %one overflow<nsw> {a.note} : i32
      %holds = toy.compare lt, %one, %two : i32
      toy.if %holds { toy.fill volatile %two, %buffer[%n, 4] if %holds {alignment = 8} : memref<?xi32> }
      toy.call @f() : () -> ()
      "a.foreign"() <{kept = 1}> {beside} : () -> ()
      toy.jump ^next or ^next
    ^next:
      toy.end
    }
    {-# external_resources: { tool: { flag: true, text: "words", blob: "0x0800000001AB" } } #-}"#;

fn read(cx: &Context, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<(Ir, Op)> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let mut ir = Ir::new(cx);
    let module = ir.parse_source(&Source::from_bytes("builtin.mlir", bytes).unwrap(), &options)?;
    Ok((ir, module))
}

fn written((ir, module): &(Ir, Op)) -> Vec<u8> {
    let mut bytes = Vec::new();
    ir.to_bytecode(*module).unwrap().write_to(&mut bytes).unwrap();
    bytes
}

fn printed((ir, module): &(Ir, Op)) -> String {
    let mut options = PrintOptions::default();
    options.generic = true;
    options.debug_info = true;
    ir.print(*module, &options)
}

fn complaint(bytes: Vec<u8>) -> String {
    read(&Context::default(), bytes).unwrap_err().to_string()
}

/// The bytecode of an empty module that holds `attr`.
fn holding(cx: &Context, attr: Attr) -> Vec<u8> {
    let (mut ir, module) = read(cx, "module {}").unwrap();
    ir.set_attr(module, "a.b", attr);
    written(&(ir, module))
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let start = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..start], new, &bytes[start + old.len()..]].concat()
}

fn on_deep_stack(test: fn()) {
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(test).unwrap().join().unwrap();
}

#[test]
fn the_bytecode_of_mlir_reads_as_its_text_does() {
    let cx = Context::default();
    let expected = printed(&read(&cx, BUILTIN).unwrap());
    for bytes in FROM_MLIR {
        assert_eq!(printed(&read(&cx, bytes).unwrap()), expected);
    }
}

#[test]
fn what_is_written_reads_back_whole() {
    let cx = crate::toy::context();
    for text in [BUILTIN, TOY] {
        let original = read(&cx, text).unwrap();
        let copy = read(&cx, written(&original)).unwrap();
        assert_eq!(printed(&copy), printed(&original));
        assert_eq!(written(&copy), written(&original));
    }
}

#[test]
fn a_stream_of_bytecode_is_recognised() {
    let source = Source::read("a", holding(&Context::default(), Attr::TRUE).as_slice()).unwrap();
    let mut ir = Ir::new(&Context::default());
    let module = ir.parse_source(&source, &ParseOptions::default()).unwrap();
    assert_eq!(module.attr(&ir, "a.b"), Some(Attr::TRUE));
}

#[test]
fn a_blob_is_used_where_it_lies() {
    let cx = Context::default();
    let text = r#"module attributes {a.b = dense_resource<w> : tensor<2xi8>} {}
                  {-# dialect_resources: { builtin: { w: "0x400000000709" } } #-}"#;
    let file: Arc<[u8]> = written(&read(&cx, text).unwrap()).into();
    let (ir, module) = read(&cx, file.clone()).unwrap();
    let blob = module.attr(&ir, "a.b").and_then(|attr| attr.as_resource(&ir)?.blob(&ir)).unwrap();
    drop(ir);
    assert_eq!((blob.bytes(), blob.alignment()), (&[7, 9][..], 64));
    assert_eq!(file.element_offset(&blob.bytes()[0]).map(|offset| offset % 64), Some(0));
    drop(blob);
    assert_eq!(Arc::strong_count(&file), 1);
}

#[test]
fn blobs_of_one_name_stay_apart() {
    let cx = Context::default();
    let owner = Ir::new(&cx);
    let ty = cx.parse_type("tensor<1xi8>", &ParseOptions::default()).unwrap();
    let both = cx.array_attr([1, 2].map(|byte| owner.blob_attr("w", ty, vec![byte]).unwrap()));
    let text = printed(&read(&cx, holding(&cx, both)).unwrap());
    assert!(text.contains(r#"w: "0x4000000001""#) && text.contains(r#"w_1: "0x4000000002""#), "{text}");
}

#[test]
fn an_op_that_needs_its_surroundings_is_not_written() {
    let (ir, module) = read(&crate::toy::context(), TOY).unwrap();
    let conditional = module.walk(&ir).find(|op| op.name(&ir) == "toy.if").unwrap();
    assert!(ir.to_bytecode(conditional).unwrap_err().message().contains("must be isolated"));
}

#[test]
fn an_unknown_op_needs_permission() {
    let source = Source::from_bytes("a", FROM_MLIR[0]).unwrap();
    let error = Ir::new(&Context::default()).parse_source(&source, &ParseOptions::default()).unwrap_err();
    assert!(error.message().contains("--allow-unregistered-dialect"), "{error}");
}

#[test]
fn a_later_version_is_refused_with_advice() {
    let error = read(&Context::default(), b"ML\xEFR\x0FMLIR99\0").unwrap_err();
    let message =
        "builtin.mlir:0:0: cannot read the bytecode at byte 12: the format has version 7, and 6 is the latest known";
    assert_eq!(error.to_string(), message);
    assert!(error.notes()[0].message().starts_with("'MLIR99' wrote the file"));
}

#[test]
fn a_count_that_the_file_cannot_hold_is_refused() {
    let strings_section = b"ML\xEFR\x0D\0\x00\x13\x00\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x0F";
    assert!(
        complaint(strings_section.to_vec())
            .ends_with("1152921504606846975 items cannot fit in the 0 bytes that are left")
    );
}

#[test]
fn an_attribute_that_holds_itself_is_refused() {
    let cx = Context::default();
    // The module's file, its position and the name come first, so `unit` is attribute 3 and the array is 4.
    let bytes = holding(&cx, cx.array_attr([Attr::UNIT]));
    let array_of = |number: u8| [0x01, 0x03, number << 1 | 1];
    assert!(complaint(replaced(&bytes, &array_of(3), &array_of(4))).ends_with("contains itself"));
}

#[test]
fn sharing_cannot_describe_more_than_can_be_printed() {
    let cx = Context::default();
    let doubled = (0..60).fold(Attr::UNIT, |half, _| cx.array_attr([half, half]));
    assert!(complaint(holding(&cx, doubled)).contains("expand by more than the limit"));
}

#[test]
fn nesting_has_the_limit_of_text() {
    on_deep_stack(|| {
        let cx = Context::default();
        let nest = |depth| (0..depth).fold(Attr::UNIT, |inner, _| cx.array_attr([inner]));
        assert!(read(&cx, holding(&cx, nest(MAX_NESTING))).is_ok());
        assert!(complaint(holding(&cx, nest(2 * MAX_NESTING))).contains("nesting is deeper"));

        let text = "module {".repeat(MAX_NESTING) + &"}".repeat(MAX_NESTING);
        let deepest = read(&cx, text).unwrap();
        assert!(read(&cx, written(&deepest)).is_ok());
    });
}

#[test]
fn a_sum_in_the_encoding_of_mlir_24_has_no_length_limit() {
    const TERMS: usize = 2 * MAX_NESTING;
    let number = |value: u8| value << 1 | 1;
    // The map's code, one dimension in the general form, no symbols and one result: `d0 + d0 + ...` in prefix form.
    let mut map = [23, 1 << 2 | 3, 0, 1].map(number).to_vec();
    map.extend([number(3); TERMS - 1]);
    map.extend([number(0); 2 * TERMS]);

    // It takes the place of an array of bytes, whose code, type, count and length take six bytes.
    let cx = Context::default();
    let mut bytes = holding(&cx, cx.dense_array_attr(Type::I8, &vec![0x55; map.len() - 6]));
    let start = bytes.windows(8).position(|window| window == [0x55; 8]).unwrap() - 6;
    bytes[start..start + map.len()].copy_from_slice(&map);
    let (ir, module) = read(&cx, bytes).unwrap();
    assert_eq!(module.attr(&ir, "a.b").unwrap().to_text(&ir), format!("affine_map<(d0) -> (d0 * {TERMS})>"));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let cx = Context::default();
    for bytes in [FROM_MLIR[0].to_vec(), written(&read(&cx, BUILTIN).unwrap())] {
        for length in 4..bytes.len() {
            assert!(read(&cx, bytes[..length].to_vec()).is_err(), "{length} of {} bytes", bytes.len());
        }
    }
}

/// Whatever the reader accepts must be a program that text can hold too.
#[test]
fn a_damaged_file_is_refused_or_is_another_program() {
    const MUTANTS_PER_SEED: usize = 200;
    let cx = crate::toy::context();
    let mut originals: Vec<_> = FROM_MLIR.map(<[u8]>::to_vec).into();
    originals.extend([BUILTIN, TOY].map(|text| written(&read(&cx, text).unwrap())));
    for seed in xtask::programs::seeds(10) {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..MUTANTS_PER_SEED {
            let mut bytes = random.choice(&originals).unwrap().clone();
            for _ in 0..random.usize(1..3) {
                damage(&mut bytes, &mut random);
            }
            let Ok(mutant) = read(&cx, bytes) else { continue };
            let text = printed(&mutant);
            assert!(read(&cx, text.clone()).is_ok(), "seed {seed}: {:?} in\n{text}", read(&cx, text.clone()).err());
            assert_eq!(printed(&read(&cx, written(&mutant)).unwrap()), text, "seed {seed}");
        }
    }
}

/// Keeps the magic number and the length, as any other change is refused before the ops are read.
fn damage(bytes: &mut [u8], random: &mut fastrand::Rng) {
    let at = random.usize(4..bytes.len());
    match random.u8(..4) {
        0 => bytes[at] = random.u8(..),
        1 => bytes[at] ^= 1 << random.u8(..8),
        2 => bytes[at] = random.u8(..32) << 1 | 1,
        _ => bytes[at..].iter_mut().take(9).zip([0x00].into_iter().chain([0xFF; 8])).for_each(|(old, new)| *old = new),
    }
}
