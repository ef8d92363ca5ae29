//! Generates `docs/reference.md` from the declarations of the passes and ops.

use std::fmt::Write;

use tessir_ir_core::Dialect;
use tessir_ir_core::pass::PassDef;

const INTRODUCTION: &str = "\
# Passes and ops

`cargo xtask bless` generates this page from the declarations. [The command line](command-line.md) says how to give
a pass its options.
";

#[test]
fn the_reference_is_current() {
    let mut page = format!("{INTRODUCTION}\n## Passes\n");
    tessir_transforms::passes().into_iter().for_each(|pass| describe_pass(&mut page, pass));
    page.push_str("\n## Ops\n");
    let registry = tessir_driver::registry();
    let mut dialects: Vec<_> = registry.dialects().iter().filter(|dialect| !dialect.ops().is_empty()).collect();
    dialects.sort_by_key(|dialect| dialect.name());
    dialects.into_iter().for_each(|dialect| describe_dialect(&mut page, dialect));
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md")].assert_eq(&page);
}

fn describe_pass(page: &mut String, pass: &PassDef) {
    writeln!(page, "\n### `--{}`\n\n{}", pass.flag(), pass.summary()).unwrap();
    if !pass.options().is_empty() {
        page.push_str("\n| option | default | meaning |\n| --- | --- | --- |\n");
    }
    for option in pass.options() {
        let default = Some(option.default_text()).filter(|text| !text.is_empty());
        let default = default.map_or("none".into(), |text| format!("`{text}`"));
        writeln!(page, "| `{}` | {default} | {} |", option.name(), cell(&option.summary())).unwrap();
    }
}

fn describe_dialect(page: &mut String, dialect: &Dialect) {
    writeln!(page, "\n### {}\n\n| op | meaning |\n| --- | --- |", dialect.name()).unwrap();
    let mut ops = dialect.ops().to_vec();
    ops.sort_by_key(|op| op.name());
    for op in ops {
        writeln!(page, "| `{}` | {} |", op.name(), cell(&op.summary())).unwrap();
    }
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}
