//! Compares each crate's public API with its `public-api.txt`; with `UPDATE_EXPECT=1`, writes that file.

use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let target = root.join("target/api");
    for layer in xtask::LAYERS {
        let mut rustdoc = Command::new(env!("CARGO"));
        rustdoc.args(["rustdoc", "--quiet", "--lib", "--package", &format!("tessir-{layer}"), "--target-dir"]);
        // Rustdoc's JSON is unstable; the variable unlocks it without a nightly toolchain.
        rustdoc.arg(&target).args(["--", "-Zunstable-options", "--output-format=json"]).env("RUSTC_BOOTSTRAP", "1");
        if !rustdoc.status()?.success() {
            return Err(format!("rustdoc failed on {layer}").into());
        }
        let json = target.join(format!("doc/tessir_{}.json", layer.replace('-', "_")));
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).omit_auto_trait_impls(true);
        let api = api.omit_auto_derived_impls(true).build()?.to_string();
        expect_test::expect_file![root.join(layer).join("public-api.txt")].assert_eq(&api);
    }
    Ok(())
}
