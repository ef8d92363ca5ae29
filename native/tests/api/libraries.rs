//! Libraries that were written earlier.

use std::fs;
use std::path::Path;

use tessir_ir_core::Context;
use tessir_ir_core::pass::{Log, Pipeline};
use tessir_native::{Array, ArtifactKind, Clang, Engine, Exports, Program, Result};
use tessir_transforms::pipeline::TensorToCfgPipeline;
use tessir_transforms::target::TargetName;
use xtask::filetest::parse;

/// A library whose `@div`, a name that libc has too, gives `number` out of a weight, and the weight's address.
fn library(clang: &Path, number: i32) -> Vec<u8> {
    let elements: Vec<String> = (number..).take(300).map(|it| it.to_string()).collect();
    let text = format!(
        r#"memref.global "private" constant @weight : memref<300xi32> = dense<[{}]>
        func.func @div(%i: index) -> (i32, index) {{
          %weight = memref.get_global @weight : memref<300xi32>
          %number = memref.load %weight[%i] : memref<300xi32>
          %address = memref.extract_aligned_pointer_as_index %weight : memref<300xi32> -> index
          return %number, %address : i32, index
        }}"#,
        elements.join(", ")
    );
    let (mut ir, module) = parse(&Context::new(tessir_transforms::registry()), &text);
    let exports = Exports::request(&mut ir, module);
    Pipeline::new().add(TensorToCfgPipeline::default()).run(&mut ir, module, &mut Log::default()).unwrap();
    let artifact =
        Clang::at(clang).unwrap().compile(&mut ir, module, &exports, TargetName::Host, ArtifactKind::SharedLibrary);
    fs::read(artifact.unwrap().path()).unwrap()
}

fn load(path: &Path, contents: &[u8]) -> Result<Program> {
    _ = fs::remove_file(path);
    fs::write(path, contents).unwrap();
    // SAFETY: the library is the test's own, or is refused before it runs.
    unsafe { Engine::new().load(path) }
}

#[test]
fn a_library_that_was_replaced_is_loaded_anew() {
    let Some(clang) = xtask::tools::for_test("clang") else { return };
    let folder = tempfile::tempdir().unwrap();
    let programs = [7, 8].map(|number| (number, load(&folder.path().join("a.so"), &library(&clang, number)).unwrap()));
    for (number, program) in programs {
        let function = program.function("div").unwrap();
        assert_eq!(function.signature().to_string(), "(index) -> (i32, index)");
        let results = function.call([0_i64.into()]).unwrap();
        assert_eq!(results[0], Array::scalar(number));
        assert_eq!(results[1].to_scalar::<u64>().unwrap() % 64, 0);
    }
}

#[test]
fn a_library_for_another_processor_or_version_is_refused() {
    let Some(clang) = xtask::tools::for_test("clang") else { return };
    let folder = tempfile::tempdir().unwrap();
    let original = library(&clang, 0);
    let edits = [
        (r#""format":1"#, r#""format":9"#, "it has format 9, and this version of tessir reads format 1"),
        (r#""architecture":""#, r#""architecture":"Z"#, "it is for Z"),
        (r#""features":[""#, r#""features":["Z"#, "which this processor lacks"),
        (".tessir.manifest", ".Z", "it was not written by tessir-opt"),
        ("\x7fELF", "text", "it is not an ELF library"),
    ];
    for (old, new, cause) in edits {
        let mut edited = original.clone();
        let start = edited.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        edited[start..][..new.len()].copy_from_slice(new.as_bytes());
        let error = load(&folder.path().join("a.so"), &edited).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
