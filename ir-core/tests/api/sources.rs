//! Reading files, and the lives of their blobs.

use tessir_ir_core::{Context, Ir, Op, ParseOptions, PrintOptions, ReadError, Resource, Result, Source};

/// A module that names the resource `w` from within a dictionary, and a section that gives it these digits.
fn with_blob(digits: &str) -> String {
    let module = "module attributes {a.b = {c = dense_resource<w> : tensor<?xi8>}} {\n}\n";
    let section = "\n{-#\n  dialect_resources: {\n    builtin: {\n      w: \"0x04000000DIGITS\"\n    }\n  }\n#-}\n";
    [module, &section.replace("DIGITS", digits)].concat()
}

fn digits(byte_count: usize) -> String {
    (0..byte_count).map(|position| format!("{:02X}", position % 251)).collect()
}

fn streamed(text: &str) -> Result<(Ir, Op)> {
    let mut ir = Ir::new(&Context::default());
    let module = ir.parse_source(&Source::read("a", text.as_bytes()).unwrap(), &ParseOptions::default())?;
    Ok((ir, module))
}

fn reprinted(text: &str) -> String {
    let (ir, module) = streamed(text).unwrap();
    let mut output = Vec::new();
    ir.print_to(module, &PrintOptions::default(), &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn resource_of(ir: &Ir, module: Op) -> Resource {
    module.attr(ir, "a.b").and_then(|dictionary| dictionary.get(ir, "c")?.as_resource(ir)).unwrap()
}

#[test]
fn a_blob_of_any_length_is_read_whole() {
    for byte_count in [0, 1, 100_000].into_iter().chain(2_030..2_050).chain(34_800..34_810) {
        let text = with_blob(&digits(byte_count));
        assert!(reprinted(&text) == text, "{byte_count} bytes");
        assert!(reprinted(&text.replace('\n', "\r\n").replace("w:", " w:")) == text, "{byte_count} bytes");
    }
}

#[test]
fn the_digits_of_a_large_blob_are_not_kept() {
    let source = Source::read("a", with_blob(&digits(100_000)).as_bytes()).unwrap();
    assert_eq!(source.split("none")[0].text(), with_blob(""));
}

#[test]
fn bad_digits_in_a_large_blob_are_an_error_on_their_line() {
    let good = digits(50_000);
    for bad in [format!("{good}A"), format!("{good}XY{good}"), format!("{good}\n")] {
        let error = streamed(&with_blob(&bad)).unwrap_err().to_string();
        assert!(error.starts_with("a:7:"), "{error}");
    }
    let truncated = with_blob(&good);
    assert!(streamed(&truncated[..60_000]).unwrap_err().to_string().starts_with("a:7:"));
}

#[test]
fn the_long_strings_of_other_tools_pass_through() {
    let section = "\n{-#\n  external_resources: {\n    tool: {\n      w: \"0x04000000DIGITS\"\n    }\n  }\n#-}\n";
    let text = ["module {\n}\n", &section.replace("DIGITS", &digits(10_000))].concat();
    assert!(reprinted(&text) == text);
}

#[test]
fn a_blob_that_has_moved_is_not_read_as_empty() {
    let source = Source::read("a", with_blob(&digits(10_000)).as_bytes()).unwrap();
    let mut ir = Ir::new(&Context::default());
    ir.parse_source(&source, &ParseOptions::default()).unwrap();
    assert!(ir.parse_source(&source, &ParseOptions::default()).unwrap_err().message().contains("read the file again"));
}

#[test]
fn a_blob_lives_while_a_live_op_of_some_ir_names_it() {
    let (mut ir, module) = streamed(&with_blob("0102")).unwrap();
    let resource = resource_of(&ir, module);
    ir.release_unused_blobs();
    let mut other = Ir::new(&ir);
    other.import(&ir, module);

    ir.erase(module);
    ir.release_unused_blobs();
    assert_eq!(resource.blob(&ir).unwrap().bytes(), [1, 2]);
    drop(other);
    assert!(resource.blob(&ir).is_none());
}

#[test]
fn a_stray_byte_passes_only_in_a_comment() {
    let place = |text: &[u8]| match Source::read("a", text) {
        Err(ReadError::Encoding { line, column }) => Some((line, column)),
        _ => None,
    };
    assert_eq!(place(b"\"x\\\"\" // \xFF"), None);
    assert_eq!(place(b"\n\"x\\\"// \xFF\""), Some((2, 8)));
}

#[test]
fn a_character_that_does_not_show_is_named() {
    let complaint = |text| streamed(text).unwrap_err().to_string();
    assert_eq!(
        complaint("\x1B[1mmodule {}"),
        "a:1:1: expected operation name in quotes, but found the character U+001B"
    );
    assert_eq!(complaint("module\u{A0}{}"), "a:1:7: expected '{' to begin a region, but found the character U+00A0");
}

#[test]
fn the_uses_of_aliases_are_limited_together() {
    let mut text: String = (1..=24).map(|level| format!("#a{level} = [#a{0}, #a{0}]\n", level - 1)).collect();
    text = format!("#a0 = [1]\n{text}{}", "module attributes {a.b = #a24} {}\n".repeat(20));
    assert!(streamed(&text).unwrap_err().message().starts_with("the uses of aliases expand by more than"));
}
