//! Types, attributes and locations: what is read, what is refused, and that printing undoes reading.

use fastrand::Rng;
use tessir_ir_core::{Context, MAX_NESTING, ParseOptions, Result};

fn reprinted(cx: &Context, text: &str) -> Result<String> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    cx.parse_attr(text, &options).map(|attr| attr.to_text(cx))
}

#[test]
fn each_thing_has_one_spelling() {
    let cx = Context::default();
    for (text, canonical) in [
        ("tensor< 4 x ? x f32 >", "tensor<4x?xf32>"),
        ("tensor<0xf32>", "tensor<0xf32>"),
        ("memref<4xf32, affine_map<(i) -> (i)>, 0>", "memref<4xf32>"),
        ("memref<4xf32, strided<[1], offset: 0>>", "memref<4xf32, strided<[1]>>"),
        ("(i32) -> (f32)", "(i32) -> f32"),
        ("tuple<i1, // a comment\r\n tuple<>>", "tuple<i1, tuple<>>"),
        ("0xFF : i8", "-1 : i8"),
        ("1 : i1", "true"),
        ("0x3F800000 : f32", "1.000000e+00 : f32"),
        (r#""\t\41\"""#, r#""\09A\22""#),
        (r#"{b = unit, "a" = 1 : i8}"#, "{a = 1 : i8, b}"),
        (r#"@"plain""#, "@plain"),
        ("!foo<bar<1>>", "!foo.bar<1>"),
        (r#"loc(fused["a", unknown, fused["b", "a"]])"#, r#"loc(fused["a", "b"])"#),
        (r#"loc(fused["a"])"#, r#"loc("a")"#),
        ("[distinct[7]<1 : i8>, distinct[7]<1 : i8>]", "[distinct[0]<1 : i8>, distinct[0]<1 : i8>]"),
    ] {
        assert_eq!(reprinted(&cx, text).as_deref(), Ok(canonical));
    }
}

#[test]
fn an_error_names_its_cause_and_column() {
    let cx = Context::default();
    for (text, column, cause) in [
        ("tensor<4f32>", 9, "expected 'x' in dimension list"),
        ("tensor<4xtensor<f32>>", 10, "invalid tensor element type"),
        ("tensor<99999999999999999999xf32>", 8, "invalid dimension"),
        ("tensor<4294967296x4294967296xf32>", 1, "overflows"),
        ("vector<0xf32>", 1, "positive constant sizes"),
        ("complex<index>", 9, "invalid element type for complex"),
        ("memref<4xf32, strided<[1, 1]>>", 30, "number of strides to match the rank"),
        ("memref<4xf32, 1, 2>", 19, "multiple memory spaces"),
        ("memref<*xf32, strided<[]>>", 26, "unranked memref"),
        ("i16777216", 1, "limited to 16777215 bits"),
        ("256 : i8", 1, "out of range"),
        ("128 : si8", 1, "out of range"),
        ("-1 : ui8", 2, "not valid for unsigned integer type"),
        ("1 : f32", 1, "unexpected decimal integer literal"),
        ("1.0 : i32", 10, "not valid for specified type"),
        ("{a, b, a}", 8, "duplicate key 'a'"),
        (r#""\q""#, 2, "unknown escape"),
        ("array<i3: 1>", 7, "multiple of 8"),
        ("[distinct[0]<1>, distinct[0]<2>]", 18, "does not match previous definition"),
        ("#foo<(]>", 5, "unbalanced '('"),
        ("#missing", 9, "undefined symbol alias id 'missing'"),
    ] {
        let error = reprinted(&cx, text).unwrap_err();
        assert!(error.message().contains(cause), "{text}: {error}");
        assert_eq!(error.location().position(&cx).unwrap().column(), column, "{text}");
    }
}

#[test]
fn an_unknown_dialect_needs_permission() {
    let error = Context::default().parse_type("!foo.bar", &ParseOptions::default()).unwrap_err();
    assert!(error.message().contains("--allow-unregistered-dialect"), "{error}");
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_beyond() {
    let check = || {
        let cx = Context::default();
        for (open, leaf, close) in [("[", "unit", "]"), ("{a = ", "true", "}"), ("tuple<", "i1", ">")] {
            let nest = |depth| format!("{}{leaf}{}", open.repeat(depth), close.repeat(depth));
            assert_eq!(reprinted(&cx, &nest(MAX_NESTING)), Ok(nest(MAX_NESTING)));
            for depth in [MAX_NESTING + 1, 100_000] {
                assert!(reprinted(&cx, &nest(depth)).unwrap_err().message().contains("nesting is deeper"));
            }
        }
    };
    std::thread::Builder::new().stack_size(tessir_ir_core::pass::STACK_SIZE).spawn(check).unwrap().join().unwrap();
}

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].into()
}

fn several(rng: &mut Rng, mut item: impl FnMut(&mut Rng, usize) -> String) -> String {
    (0..rng.usize(..4)).map(|position| item(rng, position)).collect::<Vec<_>>().join(", ")
}

fn random_type(rng: &mut Rng, depth: usize) -> String {
    let scalar = pick(rng, &["i1", "si7", "ui128", "index", "f8E4M3FN", "bf16", "f32", "f80", "!x.y<\">\">"]);
    let shape = pick(rng, &["", "0x", "?x3x", "1x2x3x"]);
    match rng.usize(..if depth == 0 { 4 } else { 7 }) {
        0 => scalar,
        1 => format!("tensor<{shape}{scalar}>"),
        2 => format!("memref<{shape}{scalar}, {}>", rng.u8(..3)),
        3 => format!("vector<2x[4]x{scalar}>"),
        4 => format!("tensor<{shape}{scalar}, {}>", random_attr(rng, depth - 1)),
        5 => format!("tuple<{}>", several(rng, |rng, _| random_type(rng, depth - 1))),
        _ => {
            let mut types = || several(rng, |rng, _| random_type(rng, depth - 1));
            format!("({}) -> ({})", types(), types())
        }
    }
}

fn random_attr(rng: &mut Rng, depth: usize) -> String {
    match rng.usize(..if depth == 0 { 8 } else { 11 }) {
        0 => format!("{} : {}", rng.i64(..), pick(rng, &["i64", "si65", "index", "i200"])),
        1 => format!("0x{:X} : {}", rng.u16(..), pick(rng, &["f16", "bf16", "f32", "f128"])),
        2 => format!("0x{:X} : f64", rng.u64(..)),
        3 => format!("\"\\{:02X}é\"", rng.u8(..)),
        4 => format!("dense<[0x{:X}, 0x{:X}]> : tensor<2x{}>", rng.u32(..), rng.u32(..), pick(rng, &["f32", "i32"])),
        5 => format!("affine_map<(i)[n] -> (i * {} + n, (i - n) floordiv {})>", rng.i8(..), rng.u8(1..)),
        6 => pick(rng, &["unit", "@a::@\"b c\"", "array<i8: -1>", "strided<[?], offset: -2>", "loc(\"f\":1:2)"]),
        7 => random_type(rng, depth),
        8 => format!("[{}]", several(rng, |rng, _| random_attr(rng, depth - 1))),
        9 => format!("{{{}}}", several(rng, |rng, key| format!("\"{key}\" = {}", random_attr(rng, depth - 1)))),
        _ => format!("loc(fused<{}>[\"a\", \"b\"])", random_attr(rng, depth - 1)),
    }
}

#[test]
fn reading_a_printed_attribute_gives_it_back() {
    let cx = Context::default();
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    for seed in xtask::programs::seeds(500) {
        let text = random_attr(&mut Rng::with_seed(seed), 3);
        let attr = cx.parse_attr(&text, &options).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(cx.parse_attr(&attr.to_text(&cx), &options), Ok(attr), "{text}");
    }
}

#[test]
fn a_damaged_attribute_is_refused_or_prints_stably() {
    let cx = Context::default();
    for seed in xtask::programs::seeds(3_000) {
        let rng = &mut Rng::with_seed(seed);
        let mut text: Vec<char> = random_attr(rng, 2).chars().collect();
        let from = rng.usize(..text.len());
        let to = rng.usize(..text.len());
        match rng.u8(..3) {
            0 => text.truncate(to),
            1 => _ = text.remove(to),
            _ => text[to] = text[from],
        }
        let text = String::from_iter(text);
        if let Ok(printed) = reprinted(&cx, &text) {
            assert_eq!(reprinted(&cx, &printed).as_ref(), Ok(&printed), "{text}");
        }
    }
}

#[test]
fn a_dialect_name_that_ends_in_a_dash_reads_back() {
    for text in ["#other.name-", "!other.name-"] {
        assert_eq!(reprinted(&Context::default(), text).unwrap(), text);
    }
}
