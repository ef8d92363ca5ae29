//! What the file tests of `--convert-scf-to-cf` cannot show.

use std::collections::BTreeSet;

use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op};
use xtask::filetest::parse;
use xtask::programs::{Family, seeds};

/// The line of each op that `is_meant` accepts the name of; `None` for one that has no location.
fn lines(ir: &Ir, module: Op, is_meant: fn(&str) -> bool) -> BTreeSet<Option<u32>> {
    let ops = module.walk(ir).filter(|op| is_meant(op.name(ir)));
    ops.map(|op| op.location(ir).position(ir).map(|position| position.line())).collect()
}

#[test]
fn each_new_branch_is_located_at_an_op_of_scf() {
    for seed in seeds(10) {
        let (mut ir, module) = parse(&crate::context(), &Family::Control.program(seed));
        crate::transform(&mut ir, module, "lower-affine", &mut Log::default()).unwrap();
        let before = lines(&ir, module, |name| name.starts_with("scf.") || name.starts_with("cf."));
        crate::transform(&mut ir, module, "convert-scf-to-cf", &mut Log::default()).unwrap();
        let branches = lines(&ir, module, |name| name.starts_with("cf."));
        assert!(!branches.is_empty() && !branches.contains(&None) && branches.is_subset(&before), "seed {seed}");
    }
}
