//! Damages the file tests at random. The result must be refused, or else survive being printed and read again.
//!
//! `MUTANTS=1000000` turns this test into a fuzzer, and `SAMPLES=FOLDER` adds the files there.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use tessir_ir_core::{Context, Ir, Op, ParseOptions, PrintOptions};
use xtask::filetest;

const QUICK_COUNT: u64 = 3_000;
const EDGE_NUMBERS: &[&str] =
    &["0", "1", "2", "-1", "64", "4294967296", "9223372036854775807", "-9223372036854775808", "?"];
const ODD_TOKENS: &[&str] =
    &["é", "\0", "\r", "\"", "\\", "//", "{-#", "0x", "1.e", "-", "#", "!", "@", "%", "^", "*", "::"];

#[test]
fn a_damaged_file_is_refused_or_round_trips() {
    let count = std::env::var("MUTANTS").map_or(QUICK_COUNT, |count| count.parse().unwrap());
    let samples = samples(&Context::new(tessir_dialects::registry()));
    let samples: Vec<_> = samples.iter().map(|sample| tokens(sample)).filter(|tokens| !tokens.is_empty()).collect();
    let mut cx = Context::default();
    let failing_seeds = (0..count).filter(|&seed| {
        // A context never forgets, so a long run renews it.
        if seed % QUICK_COUNT == 0 {
            cx = Context::new(tessir_dialects::registry());
        }
        let text = mutant(&mut Rng::with_seed(seed), &samples);
        let check = || {
            let mut ir = Ir::new(&cx);
            let module = ir.parse(&text, &options()).ok().filter(|&module| !repeats_a_subscript(&ir, module));
            module.map(|module| filetest::assert_round_trips(&ir, module))
        };
        catch_unwind(AssertUnwindSafe(check)).inspect_err(|_| eprintln!("// seed {seed}\n{text}")).is_err()
    });
    assert_eq!(failing_seeds.collect::<Vec<_>>(), [0_u64; 0]);
}

/// As in MLIR, custom form makes one variable of a value that generic form gives twice. The meaning stays.
#[test]
fn a_repeated_subscript_is_merged_by_custom_form() {
    let cx = Context::new(tessir_dialects::registry());
    let (ir, module) = filetest::parse(
        &cx,
        r#"func.func @f(%m: memref<10xf32>, %i: index) {
          %x = "affine.load"(%m, %i, %i) <{map = affine_map<(d)[s] -> (d - s + 7)>}> : (memref<10xf32>, index, index) -> f32
          return }"#,
    );
    assert!(repeats_a_subscript(&ir, module));
    let printed = filetest::print(&ir, module);
    assert!(printed.contains("%arg0[%arg1 - symbol(%arg1) + 7]"), "{printed}");
    let (ir, module) = filetest::parse(&cx, &printed);
    assert!(filetest::print(&ir, module).contains("%arg0[7]"));
}

fn repeats_a_subscript(ir: &Ir, module: Op) -> bool {
    let mut operands = module.walk(ir).filter(|op| op.def(ir).dialect() == "affine").map(|op| op.operands(ir));
    operands.any(|values| (1..values.len()).any(|at| values[..at].contains(&values[at])))
}

fn options() -> ParseOptions {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    options
}

/// Each top-level op of each valid case, in custom and in generic form, and each invalid case as it is.
fn samples(cx: &Context) -> Vec<String> {
    let mut samples = Vec::new();
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let folders = [own].into_iter().chain(std::env::var_os("SAMPLES").map(PathBuf::from));
    for file in folders.flat_map(|folder| filetest::files_under(&folder)) {
        for (_, case) in filetest::cases(&std::fs::read_to_string(file).unwrap()) {
            let mut ir = Ir::new(cx);
            let Ok(module) = ir.parse(case, &options()) else {
                samples.push(case.into());
                continue;
            };
            for (op, generic) in module.regions(&ir)[0].ops(&ir).flat_map(|op| [(op, false), (op, true)]) {
                let mut options = PrintOptions::default();
                options.generic = generic;
                samples.push(ir.print(op, &options));
            }
        }
    }
    samples
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Digit,
    Letter,
    Space,
    Other,
}

fn class(byte: u8) -> Class {
    match byte {
        b'0'..=b'9' => Class::Digit,
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' | 0x80.. => Class::Letter,
        b' ' | b'\n' => Class::Space,
        _ => Class::Other,
    }
}

fn tokens(text: &str) -> Vec<&str> {
    let runs = text.as_bytes().chunk_by(|&a, &b| class(a) == class(b) && class(a) != Class::Other);
    runs.map(|run| str::from_utf8(run).unwrap()).collect()
}

/// Most changes swap a token for one of its class, which gets past the parser to the verifiers.
fn mutant(rng: &mut Rng, samples: &[Vec<&str>]) -> String {
    let sample = &samples[rng.usize(..samples.len())];
    let mut mutant = sample.clone();
    for _ in 0..rng.usize(1..=2) {
        let donor = if rng.bool() { sample } else { &samples[rng.usize(..samples.len())] };
        let at = rng.usize(..sample.len());
        let from = rng.usize(..donor.len());
        let first_like = |tokens: &[&str], start, wanted| {
            (start..tokens.len()).find(|&at| class(tokens[at].as_bytes()[0]) == wanted).unwrap_or(start)
        };
        match rng.u8(..10) {
            0 => mutant.iter_mut().skip(at).take(rng.usize(1..12)).for_each(|token| *token = ""),
            1 => mutant.iter_mut().skip(at).zip(&donor[from..]).take(rng.usize(1..8)).for_each(|(old, new)| *old = new),
            2 | 3 => mutant[first_like(sample, at, Class::Digit)] = EDGE_NUMBERS[rng.usize(..EDGE_NUMBERS.len())],
            4 => mutant[first_like(sample, at, Class::Digit)] = donor[first_like(donor, from, Class::Digit)],
            5 | 6 => mutant[first_like(sample, at, Class::Letter)] = donor[first_like(donor, from, Class::Letter)],
            7 => mutant[at] = ODD_TOKENS[rng.usize(..ODD_TOKENS.len())],
            8 if rng.u8(..4) == 0 => mutant[at..].fill(""),
            _ => empty_one_item(sample, &mut mutant, at),
        }
    }
    mutant.concat()
}

/// Drops the next `, item` of a list, or all that the next brackets hold.
fn empty_one_item(sample: &[&str], mutant: &mut [&str], from: usize) {
    const OPENERS: &str = "([{<";
    let Some(start) = (from..sample.len()).find(|&at| sample[at] == "," || OPENERS.contains(sample[at])) else {
        return;
    };
    let is_one_item = sample[start] == ",";
    let mut depth = 0;
    for at in start + 1..sample.len() {
        match sample[at] {
            ")" | "]" | "}" | ">" if depth == 0 => break,
            "," | ":" if depth == 0 && is_one_item => break,
            ")" | "]" | "}" | ">" => depth -= 1,
            token => depth += usize::from(OPENERS.contains(token)),
        }
        mutant[at] = "";
    }
    if is_one_item {
        mutant[start] = "";
    }
}
