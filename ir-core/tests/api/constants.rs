//! Dense and sparse constants, and how types and attributes are spelled.

use tessir_ir_core::{Context, ParseOptions};

fn reprinted(text: &str) -> Result<String, String> {
    let cx = Context::default();
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    cx.parse_attr(text, &options).map(|attr| attr.to_text(&cx)).map_err(|error| error.message().into())
}

#[test]
fn canonical_spellings_are_kept() {
    for text in [
        r#"[1, 1.000000e+00, 0x7FF0000000000000 : f64, -1 : si1, 255 : ui8, "s" : i32, unit, true]"#,
        r#"{a = @outer::@"in ner", "b c", d = array<ui8: 255>, e = array<i1: true>, f = array<f32>}"#,
        "memref<?x4xf32, strided<[4, 1], offset: ?>, 1>",
        "(vector<2x[4]xbf16>, tensor<4xf32, 1 : i64>) -> ((tensor<*xi1>) -> ())",
        r#"[#foo<"a b">, #foo.bar<1> : i32, !foo<a<b>c>, distinct[0]<>, distinct[1]<7 : i8>]"#,
        r#"loc(fused<"m">["x":1:2 to :5, "n"("y":3:4 to 5:6), callsite("a" at unknown)])"#,
        "dense<[[[1], [2]], [[3], [-4]]]> : tensor<2x2x1xi7>",
        "dense<[(1.000000e+00,2.000000e+00), (0x7FC00000,0.000000e+00)]> : tensor<2xcomplex<f32>>",
        "dense<340282366920938463463374607431768211455> : vector<ui128>",
        "dense<7> : tensor<1000000x1000000xi32>",
        "dense<> : tensor<2x0xi32>",
        r#"dense<["a", "b"]> : tensor<2x!foo.text>"#,
        "sparse<[[0, 1], [1, 1]], [5, 6]> : tensor<2x2xi32>",
        "sparse<> : tensor<2xi32>",
        r#"dense_resource<"a b"> : tensor<1xi8>"#,
    ] {
        assert_eq!(reprinted(text).as_deref(), Ok(text));
    }
}

#[test]
fn other_spellings_become_canonical() {
    let alternating = format!("dense<[{}0]> : tensor<101xi1>", "0, 1, ".repeat(50));
    for (text, canonical) in [
        ("dense<[3, 3]> : tensor<2xi8>", "dense<3> : tensor<2xi8>"),
        (r#"dense<"0x01000200"> : tensor<2xi16>"#, "dense<[1, 2]> : tensor<2xi16>"),
        (r#"dense<"0x05"> : tensor<3xi1>"#, "dense<[true, false, true]> : tensor<3xi1>"),
        (&alternating, r#"dense<"0xAAAAAAAAAAAAAAAAAAAAAAAA0A"> : tensor<101xi1>"#),
    ] {
        assert_eq!(reprinted(text).as_deref(), Ok(canonical));
    }
}

#[test]
fn bad_constants_are_refused() {
    for (text, cause) in [
        ("dense<[1, 2]> : tensor<3xi8>", "does not match type ([3])"),
        ("dense<[[1], 2]> : tensor<2x1xi8>", "ranks are not consistent"),
        ("dense<256> : tensor<3xi8>", "out of range"),
        ("dense<1.0> : tensor<3xi8>", "expected integer elements"),
        ("dense<1> : tensor<?xi8>", "must have static shape"),
        ("dense<1> : tensor<4294967296x4294967296xi8>", "overflows"),
        ("dense<> : tensor<1xi8>", "parsed zero elements"),
        ("dense<1> : tensor<2xcomplex<i8>>", "expected pairs"),
        (r#"dense<"0x010203"> : tensor<2xi16>"#, "size is invalid"),
        ("sparse<[[2]], [1]> : tensor<2xi8>", "index #0 is not contained"),
        ("sparse<[[0], [1]], [1]> : tensor<2xi8>", "inferred shape of values literal ([1])"),
    ] {
        let error = reprinted(text).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_number_of_another_type_makes_no_constant() {
    use tessir_ir_core::{ApFloat, ApInt, Extent, Scalar, Type};

    let cx = Context::default();
    let pair = |element| cx.tensor_type(&[Extent::new(2)], element);
    let one = || Scalar::from(ApInt::from_i64(32, 1));
    assert_eq!(cx.uniform_attr(one(), pair(Type::I32)).unwrap().to_text(&cx), "dense<1> : tensor<2xi32>");
    for wrong in [Type::F32, Type::I64, pair(Type::F32), pair(Type::I16)] {
        assert_eq!(cx.uniform_attr(one(), wrong), None, "{}", wrong.to_text(&cx));
    }
    assert_eq!(cx.dense_attr(pair(Type::F32), [one(), one()]), None);
    // Its eight bytes would pass for two elements.
    assert_eq!(cx.dense_attr(pair(Type::F32), [ApFloat::from(1.0).into()]), None);
}
