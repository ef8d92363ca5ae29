//! Functions that the host supplies.

use std::panic::{AssertUnwindSafe, catch_unwind};

use expect_test::expect;
use tessir_native::{Argument, Array, Engine, HostError};

use crate::{compile, counting, engines};

const SOURCE: &str = "
func.func private @reverse(tensor<?xi32>, i8, memref<i32>) -> (tensor<?xi32>, f32)

func.func @relay(%x: tensor<?xi32>, %mode: i8, %count: memref<i32>) -> (tensor<?xi32>, f32) {
  %y, %half = call @reverse(%x, %mode, %count) : (tensor<?xi32>, i8, memref<i32>) -> (tensor<?xi32>, f32)
  %z = arith.addi %y, %y : tensor<?xi32>
  return %z, %half : tensor<?xi32>, f32
}";

fn reverse(arguments: &mut [Argument]) -> Result<Vec<Array>, HostError> {
    let mut numbers: Vec<i32> = arguments[0].to_array()?.to_vec()?;
    numbers.reverse();
    arguments[2].assign(&Array::scalar(numbers.len() as i32).view())?;
    match arguments[1].to_array()?.to_scalar::<i8>()? {
        -1 => Ok(vec![Array::new(&[numbers.len()], numbers)?, Array::scalar(0.5_f32)]),
        1 => Err("it will not".into()),
        2 => Ok(Vec::new()),
        3 => Ok(vec![Array::scalar(0), Array::scalar(0)]),
        _ => panic!("on purpose"),
    }
}

#[test]
fn a_host_function_takes_and_gives_arrays_and_may_fail() {
    for engine in engines() {
        let relay = compile(&engine.with_host_function("reverse", reverse), SOURCE).function("relay").unwrap();
        let mut count = Array::scalar(0);
        let mut call = |mode: i8| relay.call([counting(&[3]).into(), mode.into(), (&mut count).into()]);
        expect![[r#"
            the host function 'reverse' failed: it will not
            the host function 'reverse' failed: it gives 0 results, and its type is '(tensor<?xi32>, i8, memref<i32>) -> (tensor<?xi32>, f32)'
            the host function 'reverse' failed: its result #0 is 'i32', and must be 'tensor<?xi32>': the ranks differ
        "#]].assert_eq(&[1, 2, 3].map(|mode| format!("{}\n", call(mode).unwrap_err())).concat());
        let panic = catch_unwind(AssertUnwindSafe(|| call(4))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"on purpose"));
        assert_eq!(call(-1).unwrap(), [Array::new(&[3], vec![4, 2, 0]).unwrap(), Array::scalar(0.5_f32)]);
        assert_eq!(count, Array::scalar(3));
    }
}

#[test]
fn a_host_function_may_call_compiled_code_that_fails() {
    let checks = r#"func.func @check(%holds: i1) { cf.assert %holds, "no" return }"#;
    let check = compile(&Engine::new(), checks).function("check").unwrap();
    let engine = Engine::new()
        .with_host_function("fails", move |_| Ok(vec![Array::scalar(check.call([false.into()]).is_err())]));
    let text =
        "func.func private @fails() -> i1\nfunc.func @f() -> i1 { %0 = call @fails() : () -> i1 return %0 : i1 }";
    assert_eq!(compile(&engine, text).function("f").unwrap().call([]).unwrap(), [Array::scalar(true)]);
}
