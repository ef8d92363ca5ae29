//! Each file goes through the passes of its `RUN` line. If that starts with `remarks`, the output has those too.
//! A line that is just `llvm-ir` asks for the file as LLVM IR.

use tessir_ir_core::pass::{Log, Record, Topic};
use xtask::filetest;

#[test]
fn files() {
    filetest::check(env!("CARGO_MANIFEST_DIR"), &crate::context(), |ir, module, run| {
        if run == "llvm-ir" {
            return tessir_transforms::llvm::to_llvm_ir(ir, module);
        }
        let with_remarks = run.strip_prefix("remarks ");
        let mut log = Log::new(with_remarks.map(|_| Topic::Remarks));
        crate::transform(ir, module, with_remarks.unwrap_or(run), &mut log)?;
        let told = log.entries().iter().filter_map(|entry| match entry.record() {
            Record::Diagnostic(told) | Record::Passed(told) | Record::Missed(told) => Some(filetest::render(ir, told)),
            _ => None,
        });
        Ok(told.collect::<String>() + &filetest::print(ir, module))
    });
}
