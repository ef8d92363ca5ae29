//! Programs that can be made as long as a benchmark wants: one function that repeats a step.

const BUFFERIZE: &str = "--one-shot-bufferize=bufferize-function-boundaries";

pub struct Workload {
    pub name: &'static str,
    pub flags: &'static [&'static str],
    /// A length that `mlir-opt` manages in seconds.
    pub compared_lines: usize,
    /// The type of the value that each step hands to the next.
    ty: &'static str,
    /// Makes `%out` from `%in`. `T` stands for the type, and `#` for the step's number.
    step: &'static str,
}

impl Workload {
    /// A function of about `lines` lines.
    pub fn text(&self, lines: usize) -> String {
        let ty = self.ty;
        let steps = lines / self.step.lines().count();
        let body = (0..steps).map(|number| {
            let step = self.step.replace("%in", &format!("%v{number}")).replace("%out", &format!("%v{}", number + 1));
            step.replace('#', &number.to_string()).replace('T', ty)
        });
        let header = format!("@main(%v0: {ty}, %other: {ty}, %n: index, %flag: i1)");
        let body = body.collect::<String>();
        format!("func.func {header} -> {ty} {{{body}\n  return %v{steps} : {ty}\n}}\n")
    }
}

const CONTROL_FLOW: &str = "
  %start# = arith.constant 0 : index
  %stride# = arith.constant 2 : index
  %out = scf.for %i = %start# to %n step %stride# iter_args(%sum = %in) -> T {
    %next = scf.if %flag -> T {
      %square = arith.muli %sum, %sum : T
      scf.yield %square : T
    } else {
      scf.yield %other : T
    }
    scf.yield %next : T
  }";

pub const WORKLOADS: &[Workload] = &[
    Workload { name: "read-and-print", flags: &[], compared_lines: 200_000, ty: "i32", step: CONTROL_FLOW },
    Workload {
        name: "clean-up",
        flags: &["--canonicalize", "--cse"],
        compared_lines: 100_000,
        ty: "i64",
        step: "
  %zero# = arith.constant 0 : T
  %same# = arith.addi %zero#, %in : T
  %left# = arith.xori %same#, %other : T
  %right# = arith.xori %in, %other : T
  %out = arith.muli %left#, %right# : T",
    },
    Workload { name: "lower", flags: &["--convert-scf-to-cf"], compared_lines: 20_000, ty: "i32", step: CONTROL_FLOW },
    Workload {
        name: "bufferize-layers",
        flags: &[BUFFERIZE],
        compared_lines: 2_000,
        ty: "tensor<16x16xf32>",
        step: "
  %zero# = arith.constant 0.0 : f32
  %empty# = tensor.empty() : T
  %clear# = linalg.fill ins(%zero# : f32) outs(%empty# : T) -> T
  %product# = linalg.matmul ins(%in, %other : T, T) outs(%clear# : T) -> T
  %out = linalg.add ins(%in, %product# : T, T) outs(%in : T) -> T",
    },
    Workload {
        name: "bufferize-slices",
        flags: &[BUFFERIZE],
        compared_lines: 400,
        ty: "tensor<?xf32>",
        step: "
  %part# = tensor.extract_slice %in[#] [4] [1] : T to tensor<4xf32>
  %new# = linalg.exp ins(%part# : tensor<4xf32>) outs(%part# : tensor<4xf32>) -> tensor<4xf32>
  %out = tensor.insert_slice %new# into %in[#] [4] [1] : tensor<4xf32> into T",
    },
    Workload {
        name: "deallocate",
        flags: &["--buffer-deallocation-pipeline"],
        compared_lines: 1_000,
        ty: "memref<16xf32>",
        step: "
  %out = scf.if %flag -> T {
    %fresh = memref.alloc() : T
    memref.copy %in, %fresh : T to T
    scf.yield %fresh : T
  } else {
    scf.yield %in : T
  }",
    },
    Workload {
        name: "fuse",
        flags: &["--affine-loop-fusion"],
        compared_lines: 1_000,
        ty: "memref<256xf32>",
        step: "
  %out = memref.alloc() : T
  affine.for %i = 0 to 256 {
    %x = affine.load %in[%i] : T
    %y = affine.load %other[%i] : T
    %z = arith.mulf %x, %y : f32
    affine.store %z, %out[%i] : T
  }",
    },
];
