//! A failure in compiled code is an error, after which the function works on.

use tessir_native::Error;

use crate::{compile, engines};

const SOURCE: &str = r#"
func.func @tasks(%bad: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 2000 : index
  scf.parallel (%i) = (%c0) to (%count) step (%c1) {
    %is_good = arith.cmpi ult, %i, %bad : index
    cf.assert %is_good, "the task is bad"
    scf.reduce
  } {tessir.threads = 3 : i64}
  return %bad : index
}
func.func @allocate(%count: index) -> memref<?xi64> {
  %buffer = memref.alloc(%count) : memref<?xi64>
  return %buffer : memref<?xi64>
}
func.func @chatter() {
  vector.print str "a line\n"
  return
}"#;

#[test]
fn failures_come_back_as_errors() {
    for engine in engines() {
        let program = compile(&engine, SOURCE);
        let tasks = program.function("tasks").unwrap();
        for bad in (0..2000_i64).step_by(37) {
            let error = tasks.call([bad.into()]).unwrap_err();
            assert!(matches!(&error, Error::Failed { message, .. } if message.contains("the task is bad")), "{error}");
            assert_eq!(tasks.call([2000_i64.into()]).unwrap()[0].to_scalar::<i64>().unwrap(), 2000);
        }

        let allocate = program.function("allocate").unwrap();
        for count in [1_i64 << 59, 1 << 62] {
            assert!(matches!(allocate.call([count.into()]), Err(Error::Failed { .. })));
        }
        assert_eq!(allocate.call([3_i64.into()]).unwrap()[0].shape(), [3]);

        let mut too_short = [0; 2];
        let outcome = program.function("chatter").unwrap().call_with_output([], &mut &mut too_short[..]);
        assert!(matches!(outcome, Err(Error::Output(_))));
    }
}
