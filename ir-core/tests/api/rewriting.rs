//! The greedy rewrite driver.

use tessir_ir_core::{Changed, InsertPoint, Type};
use xtask::filetest::{assert_valid, parse};

use crate::toy::{self, Add, Call, Constant, If};

#[test]
fn an_op_is_not_visited_again_for_each_change_within_it() {
    let sums: String = (0..100).map(|at| format!("%v{} = toy.add %v{at}, %v{at} : i1\n", at + 1)).collect();
    let text = format!("toy.function @f {{ ^entry(%v0: i1): toy.if %v0 {{ {sums} toy.call @f() : () -> () }} end }}");
    let (mut ir, module) = parse(&toy::context(), &text);
    let mut visits = 0;
    let changes = ir.rewrite_greedily(module, |builder, op| {
        visits += usize::from(If::cast(builder, op).is_some());
        None
    });
    assert_eq!((changes, visits), (100, 2));
}

#[test]
fn a_gathered_constant_stays_above_the_users_that_it_gains() {
    let text = "toy.function @f { ^entry(%x: i32): %one = toy.constant 1 : i32  toy.call @f(%one) : (i32) -> ()  end }";
    let (mut ir, module) = parse(&toy::context(), text);
    let mut is_done = false;
    ir.rewrite_greedily(module, |builder, op| {
        let call = Call::cast(builder, op)?;
        if std::mem::replace(&mut is_done, true) {
            return None;
        }
        let entry = call.block(builder)?;
        let x = entry.arguments(builder)[0];
        let one = builder.int_attr(1, Type::I32);
        builder.move_to(InsertPoint::start_of(builder, entry));
        let one = Constant::build(builder, one).result(builder);
        let sum = Add::build(builder, x, one).sum(builder);
        builder.append_operands(call, &[sum]);
        Some(Changed)
    });
    assert_valid(&ir, module);
    assert_eq!(module.walk(&ir).filter_map(|op| Constant::cast(&ir, op)).count(), 1);
}
