//! A file that several threads read, verify and print gives what one thread gives.

use std::num::NonZeroUsize;

use tessir_ir_core::{Context, Extent, Ir, Op, ParseOptions, Position, PrintOptions, Type};
use xtask::filetest;

const COUNT: usize = 60;

/// Long enough to be cut in three. `special` adds to the function at each position.
fn functions(special: impl Fn(usize) -> String) -> String {
    let function = |at| {
        let padding = " ".repeat(8 << 10);
        let special = special(at);
        format!(
            "toy.function @f{at} {{ // {padding}
               toy.jump ^define
             ^use(%argument: i8 loc(#late)):
               %sum = toy.add %later, %later : i64 loc(#late)
               \"other.end\"(%argument) {{map = #map}} : (i8) -> ()
             ^define:
               %later = toy.constant {at}
               {special}
               toy.jump ^use\n}}\n"
        )
    };
    (0..COUNT).map(function).collect()
}

fn read(body: &str, threads: usize) -> Result<String, String> {
    let text = format!("#map = affine_map<(i) -> (i)>\n{body}\n#late = loc(\"late\")");
    let mut ir = Ir::new(&Context::with_threads(crate::toy::registry(), NonZeroUsize::new(threads).unwrap()));
    let mut reading = ParseOptions::default();
    let mut printing = PrintOptions::default();
    reading.allow_unregistered = true;
    printing.debug_info = true;
    let module = ir.parse(&text, &reading).map_err(|error| filetest::render(&ir, &error))?;
    let line_of = |user: Op| user.location(&ir).position(&ir).map(Position::line);
    let results = module.walk(&ir).flat_map(|op| op.results(&ir));
    let uses: Vec<Vec<_>> = results.map(|value| value.users(&ir).map(line_of).collect()).collect();
    Ok(format!("{}{uses:?}", ir.print(module, &printing)))
}

#[track_caller]
fn read_alike(body: &str) -> Result<String, String> {
    let alone = read(body, 1);
    assert!(alone == read(body, 3));
    alone
}

#[test]
fn ops_keep_their_order_locations_and_uses() {
    let plain = functions(|_| String::new());
    for body in [format!("module {{\n{plain}}}"), plain] {
        assert_eq!(read_alike(&body).unwrap().matches("toy.function").count(), COUNT);
    }
}

#[test]
fn a_distinct_attribute_or_a_resource_is_one_throughout() {
    for (attr, second) in [("distinct[7]<>", "distinct[1]"), ("dense_resource<blob> : tensor<1xi8>", "blob_1")] {
        let printed = read_alike(&functions(|_| format!("\"other.op\"() {{a = {attr}}} : () -> ()"))).unwrap();
        assert!(!printed.contains(second));
    }
}

#[test]
fn a_cut_inside_another_op_is_dropped() {
    let nested = format!("toy.function @first {{}}\nmodule {{\n{}}}", functions(|_| String::new()));
    assert!(read_alike(&nested).unwrap().contains("\n    toy.function @f59"));
}

#[test]
fn the_first_error_is_told() {
    let broken = functions(|at| if at > 30 { format!("wrong{at}") } else { String::new() });
    assert!(read_alike(&broken).unwrap_err().contains("'wrong31' is unknown"));
    let shadowed = functions(|_| String::new()).replace("toy.function @f10 ", "%x = toy.constant 1 toy.function @f10 ");
    let error = read_alike(&shadowed.replace("toy.constant 50", "toy.constant 50 %x = toy.constant 2")).unwrap_err();
    assert!(error.contains("redefinition of SSA value '%x'"), "{error}");
}

/// One block that is long enough to be cut in three. `special` adds a line after the op at each position.
fn long_block(special: impl Fn(usize) -> &'static str) -> String {
    let padding = " ".repeat(8 << 10);
    let step = |at| format!("  %v{} = toy.add %v{at}, %pair#1 : i64 // {padding}\n  {}\n", at + 1, special(at));
    let steps: String = (0..COUNT).map(step).collect();
    format!(
        "toy.function @f {{\n  %v0 = toy.constant 1\n  %pair:2 = \"other.op\"() : () -> (i8, i64)\n{steps}  toy.jump ^end
^end:\n  %last = toy.add %v{COUNT}, %v30 : i64\n  toy.end\n}}"
    )
}

#[test]
fn values_are_used_across_the_cuts_of_a_long_block() {
    let printed = read_alike(&long_block(|_| "")).unwrap();
    assert!(printed.contains("%60 = add %59, %0#1") && printed.contains("%61 = add %60, %30"));
}

#[test]
fn a_name_that_clashes_across_a_cut_is_an_error() {
    let cases = [
        ("%v1 = toy.constant 2", "redefinition of SSA value '%v1'"),
        (r#""other.op"() ({ %v1 = toy.constant 2 }) : () -> ()"#, "redefinition of SSA value '%v1'"),
        ("%x = toy.add %v1, %v1 : i8", "expects different type than prior uses"),
        ("%x = toy.add %pair#2, %v1 : i64", "invalid result number"),
        ("%x = toy.add %missing, %v1 : i64", "undeclared SSA value name '%missing'"),
        ("%x = toy.add %last, %v1 : i64", "does not dominate"),
    ];
    for (line, complaint) in cases {
        let error = read_alike(&long_block(|at| if at == 50 { line } else { "" })).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_forward_reference_may_cross_a_cut() {
    let special = |at| match at {
        10 | 30 => r#""other.use"(%late) : (i64) -> ()"#,
        50 => "%late = toy.constant 9",
        _ => "",
    };
    let graph = long_block(special).replace("toy.function @f", "module");
    let graph = format!("{}}}", graph.split_once("toy.jump").unwrap().0);
    assert_eq!(read_alike(&graph).unwrap().matches("other.use").count(), 2);
}

/// One function of many blocks. `special` adds to the block at each position.
fn long_function(special: impl Fn(usize) -> String) -> String {
    const BLOCKS: usize = 1400;
    let block = |at| {
        format!(
            "^b{at}:
               %sum{at} = toy.add %first, %first {{a.map = affine_map<(i) -> (i + {})>}} : i64 loc(fused[\"{at}\", #shared])
               %name{at} = toy.constant {{a.set = [affine_set<(i) : (i >= {})>, distinct[{}]<affine_map<() -> ()>>]}} 7
               {}
               toy.jump ^b{}\n",
            at % 300,
            at / 300,
            at % 7,
            special(at),
            at + 1
        )
    };
    let blocks: String = (0..BLOCKS).map(block).collect();
    format!(
        "#shared = loc(\"shared\")
         toy.function @f {{ %first = toy.constant 1 toy.jump ^b0 {blocks} ^b{BLOCKS}: toy.end }}"
    )
}

#[test]
fn a_long_function_keeps_its_names_and_aliases() {
    let printed = read_alike(&long_function(|_| String::new())).unwrap();
    assert!(printed.contains("#map300 = ") && printed.contains("^bb1401:"));
}

#[test]
fn the_first_fault_of_a_long_function_is_told() {
    let cases = [
        ("toy.call @missing() : () -> ()", "has no callee"),
        ("%bad = toy.add %sum1000, %first : i64", "does not dominate"),
        ("toy.end", "must be the last operation"),
        (r#""toy.add"(%first) : (i64) -> i64"#, "expected 2 operands"),
    ];
    for (fault, complaint) in cases {
        let special = |at| if at % 400 == 399 { fault.replace("bad", &format!("bad{at}")) } else { String::new() };
        let error = read_alike(&long_function(special)).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn blobs_of_one_name_get_their_keys_in_order() {
    let [alone, shared] = [1, 3].map(|threads| {
        let cx = Context::with_threads(crate::toy::registry(), NonZeroUsize::new(threads).unwrap());
        let (mut ir, module) = filetest::parse(&cx, &long_function(|_| String::new()));
        let ty = cx.tensor_type(&[Extent::new(1)], Type::I8);
        for op in module.walk(&ir).step_by(1000).collect::<Vec<_>>() {
            ir.set_attr(op, "a.blob", ir.blob_attr("w", ty, vec![1]));
        }
        filetest::print(&ir, module)
    });
    assert!(alone == shared && alone.contains("dense_resource<w_3>"));
}
