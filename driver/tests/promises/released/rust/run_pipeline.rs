//! Bufferizes a function, fuses its loops, and prints the result with the passes' remarks.

use tessir_ir_core::pass::{Log, Pipeline, Record, Topic};
use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions, Result};
use tessir_transforms::bufferize::OneShotBufferize;
use tessir_transforms::fusion::AffineLoopFusion;
use tessir_transforms::lower::ConvertLinalgToAffineLoops;

const PROGRAM: &str = "
func.func @exp_of_sum(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %sum = linalg.add ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %exp = linalg.exp ins(%sum : tensor<8xf32>) outs(%sum : tensor<8xf32>) -> tensor<8xf32>
  return %exp : tensor<8xf32>
}";

#[test]
fn main() -> Result {
    let mut ir = Ir::new(&Context::new(tessir_transforms::registry()));
    let module = ir.parse(PROGRAM, &ParseOptions::default())?;

    let mut bufferize = OneShotBufferize::default();
    bufferize.bufferize_function_boundaries = true;
    let mut pipeline = Pipeline::new();
    pipeline.add(bufferize).add(ConvertLinalgToAffineLoops::default()).add(AffineLoopFusion::default());

    let mut log = Log::new([Topic::Remarks]);
    pipeline.run(&mut ir, module, &mut log)?;
    for entry in log.entries() {
        if let Record::Passed(remark) | Record::Missed(remark) = entry.record() {
            println!("// {}: {remark}", entry.pass());
        }
    }
    print!("{}", ir.print(module, &PrintOptions::default()));
    Ok(())
}
