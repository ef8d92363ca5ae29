//! Arrays, and the interpreter's calls with them.

use tessir_analysis::array::{Array, ArrayError, ArrayView, ElementType};
use tessir_analysis::interpret::{Cause, Interpreter};
use tessir_ir_core::{Context, ParseOptions};
use xtask::filetest::parse;

fn context() -> Context {
    Context::new(tessir_analysis::registry())
}

const SIX: [i32; 6] = [1, 2, 3, 4, 5, 6];

fn strided(shape: &[usize], strides: &[isize], offset: usize) -> Result<Vec<i32>, ArrayError> {
    ArrayView::new(&[6], &SIX)?.strided(shape, strides, offset)?.to_vec()
}

#[test]
fn strides_may_be_negative_or_zero() {
    assert_eq!(strided(&[3], &[-2], 5).unwrap(), [6, 4, 2]);
    assert_eq!(strided(&[2, 2], &[0, 1], 1).unwrap(), [2, 3, 2, 3]);
    assert_eq!(strided(&[2], &[1], 4).unwrap(), [5, 6]);
    assert_eq!(strided(&[0, 9], &[99, 99], 99), Ok(Vec::new()));
}

#[test]
fn a_layout_that_leaves_its_bytes_is_refused() {
    for (size, stride, offset) in [(3, -2, 3), (2, 1, 5), (3, isize::MAX, 0), (2, isize::MIN, 0), (1, 1, usize::MAX)] {
        assert!(matches!(strided(&[size], &[stride], offset), Err(ArrayError::Bounds { .. })));
    }
    assert!(matches!(strided(&[2, 2], &[1], 0), Err(ArrayError::Bounds { .. })));
    assert!(matches!(strided(&[usize::MAX, 2], &[0, 0], 0), Err(ArrayError::TooLarge { .. })));
    assert!(matches!(Array::zeros(ElementType::Index, &[1 << 58]), Err(ArrayError::TooLarge { .. })));
    let error = ArrayView::new(&[2, 2], &SIX).unwrap_err();
    assert_eq!(error.to_string(), "the shape [2, 2] of 'i32' does not fit 24 bytes");
}

#[test]
fn elements_are_read_only_as_what_they_are() {
    let array = Array::new(&[2], vec![-1_i32, 2]).unwrap();
    assert_eq!(array.as_slice::<u32>().unwrap(), [u32::MAX, 2]);
    assert_eq!(array.as_slice::<f32>().unwrap_err().to_string(), "the elements are 'i32', not 'f32'");
    assert!(matches!(array.to_scalar::<i32>(), Err(ArrayError::NotScalar { .. })));
    let shifted = ArrayView::from_bytes(array.element(), &[1], &array.bytes()[1..5]);
    assert_eq!(shifted.unwrap_err(), ArrayError::Misaligned { alignment: 4 });
    let mut flag = Array::scalar(true);
    assert_eq!(flag.to_scalar(), Ok(true));
    flag.bytes_mut()[0] = 2;
    assert_eq!(flag.to_scalar::<bool>(), Err(ArrayError::InvalidBool));
}

#[test]
fn attributes_of_every_kind_of_number_come_back() {
    let cx = context();
    for (text, shown) in [
        ("-3 : i24", "-3"),
        ("dense<[[1.5], [-2.0]]> : tensor<2x1xbf16>", "( ( 1.5 ), ( -2 ) )"),
        ("dense<[true, false]> : tensor<2xi1>", "( 1, 0 )"),
        ("dense<255> : tensor<2xui8>", "( 255, 255 )"),
        ("dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f80>>", "( (1,2), (3,4) )"),
    ] {
        let attr = cx.parse_attr(text, &ParseOptions::default()).unwrap();
        let array = Array::from_attr(&cx, attr).unwrap();
        assert_eq!(array.to_string(), shown);
        assert_eq!(array.to_attr(&cx), Some(attr));
    }
}

#[test]
fn the_interpreter_takes_and_gives_arrays() {
    let text = "func.func @f(%t: tensor<?x2xi32>, %i: index) -> (tensor<?x2xi32>, i32) {
        %sum = arith.addi %t, %t : tensor<?x2xi32>
        %x = tensor.extract %t[%i, %i] : tensor<?x2xi32>
        return %sum, %x : tensor<?x2xi32>, i32 }";
    let (ir, module) = parse(&context(), text);
    let interpreter = Interpreter::new(&ir, module);
    let matrix = ArrayView::new(&[2, 3], &SIX).unwrap();
    let one = Array::scalar(1_i64);
    let results = interpreter.call("f", &[matrix.clone().transposed(), one.view()]).unwrap();
    assert_eq!(results, [Array::new(&[3, 2], vec![2, 8, 4, 10, 6, 12]).unwrap(), Array::scalar(5)]);

    let stop = interpreter.call("f", &[matrix, one.view()]).unwrap_err();
    assert_eq!(stop.cause(), Cause::Arguments);
    let message = "'func.func' op cannot take '2x3xi32' for argument 0, of type 'tensor<?x2xi32>'";
    assert_eq!(stop.diagnostic().message(), message);
}
