//! The dominator tree agrees with the definition of dominance.

use fastrand::Rng;
use tessir_ir_core::{Block, DominatorTree, Ir};
use xtask::filetest::parse;

use crate::toy::{self, Function};

fn reaches_without(ir: &Ir, entry: Block, target: Block, avoided: Block) -> bool {
    let mut seen = vec![avoided];
    let mut pending = vec![entry];
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(block.successors(ir));
        }
    }
    seen[1..].contains(&target)
}

#[test]
fn random_graphs() {
    let cx = toy::context();
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(2..12);
        let body =
            (0..count).map(|block| format!("^b{block}: jump ^b{} or ^b{}\n", rng.usize(1..count), rng.usize(1..count)));
        let (ir, module) = parse(&cx, &format!("toy.function @f {{ {} }}", body.collect::<String>()));
        let region = module.walk(&ir).find_map(|op| Function::cast(&ir, op)).unwrap().body(&ir);
        let tree = DominatorTree::new(&ir, region);
        let blocks = region.blocks(&ir).collect::<Vec<_>>();
        for (&dominator, &block) in
            blocks.iter().flat_map(|dominator| blocks.iter().map(move |block| (dominator, block)))
        {
            assert_eq!(
                tree.dominates(dominator, block),
                !reaches_without(&ir, blocks[0], block, dominator),
                "seed {seed}"
            );
        }
    }
}
