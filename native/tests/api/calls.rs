//! Arguments and results.

use expect_test::expect;
use tessir_ir_core::FloatFormat;
use tessir_native::{Access, Argument, Array, ArrayView, ElementType, Engine, Error, Function, Mismatch, Program};

use crate::{compile, counting, engines};

const SOURCE: &str = "
memref.global constant @table : memref<2xi32> = dense<[5, 6]>

func.func @double(%x: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %y = linalg.add ins(%x, %x : tensor<?x3xi32>, tensor<?x3xi32>) outs(%x : tensor<?x3xi32>) -> tensor<?x3xi32>
  return %y : tensor<?x3xi32>
}
func.func @consume(%x: tensor<?xi32> {bufferization.writable = true}, %new: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %old = tensor.extract %x[%c0] : tensor<?xi32>
  %position = arith.index_cast %old : i32 to index
  %y = linalg.fill ins(%new : i32) outs(%x : tensor<?xi32>) -> tensor<?xi32>
  %z = tensor.insert %old into %y[%c0] : tensor<?xi32>
  %next = tensor.extract %z[%position] : tensor<?xi32>
  return %next : i32
}
func.func @copy(%from: memref<2x2xi32>, %to: memref<2x2xi32>) {
  memref.copy %from, %to : memref<2x2xi32> to memref<2x2xi32>
  return
}
func.func @address(%x: memref<?xi32, strided<[?], offset: ?>>) -> index {
  %address = memref.extract_aligned_pointer_as_index %x : memref<?xi32, strided<[?], offset: ?>> -> index
  return %address : index
}
func.func @lasting(%x: memref<2xi32>) -> (memref<2xi32>, memref<2xi32>, memref<2xi32>) {
  %table = memref.get_global @table : memref<2xi32>
  return %table, %x, %x : memref<2xi32>, memref<2xi32>, memref<2xi32>
}
func.func @unranked(%x: tensor<*xi32>) -> (index, tensor<*xi32>) {
  %rank = tensor.rank %x : tensor<*xi32>
  return %rank, %x : index, tensor<*xi32>
}
func.func @scalars(%a: i1, %b: i8, %c: f64, %d: i128) -> (i128, f64, i8, i1) {
  return %d, %c, %b, %a : i128, f64, i8, i1
}
func.func @turn(%z: complex<f32>, %all: tensor<?xcomplex<f32>>) -> (complex<f32>, tensor<?xcomplex<f32>>) {
  %turned = linalg.map ins(%all : tensor<?xcomplex<f32>>) outs(%all : tensor<?xcomplex<f32>>)
      (%w: complex<f32>, %old: complex<f32>) {
    %product = complex.mul %z, %w : complex<f32>
    linalg.yield %product : complex<f32>
  }
  %conjugate = complex.conj %z : complex<f32>
  return %conjugate, %turned : complex<f32>, tensor<?xcomplex<f32>>
}
func.func @second(%x: memref<*xi32>, %shape: memref<?xindex>) -> i32 {
  %ranked = memref.cast %x : memref<*xi32> to memref<?xi32, strided<[1], offset: ?>>
  %tail = memref.subview %ranked[1] [2] [1]
      : memref<?xi32, strided<[1], offset: ?>> to memref<2xi32, strided<[1], offset: ?>>
  %any = memref.cast %tail : memref<2xi32, strided<[1], offset: ?>> to memref<*xi32>
  %reshaped = memref.reshape %any(%shape) : (memref<*xi32>, memref<?xindex>) -> memref<*xi32>
  %matrix = memref.cast %reshaped : memref<*xi32> to memref<1x2xi32, strided<[?, ?], offset: ?>>
  %second = affine.load %matrix[0, 0] : memref<1x2xi32, strided<[?, ?], offset: ?>>
  return %second : i32
}
func.func @lanes(%x: vector<4xf32>) { return }";

fn programs() -> &'static [Program] {
    static PROGRAMS: std::sync::OnceLock<Vec<Program>> = std::sync::OnceLock::new();
    PROGRAMS.get_or_init(|| engines().iter().map(|engine| compile(engine, SOURCE)).collect())
}

fn functions(name: &str) -> impl Iterator<Item = Function> {
    programs().iter().map(move |program| program.function(name).unwrap())
}

fn numbers(array: &Array) -> Vec<i32> {
    array.to_vec().unwrap()
}

#[test]
fn a_tensor_may_have_any_strides_and_is_left_alone() {
    let grid = counting(&[3, 3]);
    let layouts: [(&[usize], &[isize], usize); 5] = [
        (&[3, 3], &[3, 1], 0),
        (&[3, 3], &[1, 3], 0),
        (&[2, 3], &[-6, -1], 8),
        (&[4, 3], &[0, 1], 3),
        (&[0, 3], &[3, 1], 0),
    ];
    for double in functions("double") {
        for (shape, strides, offset) in layouts {
            let view = grid.view().strided(shape, strides, offset).unwrap();
            let expected: Vec<i32> = view.to_vec::<i32>().unwrap().iter().map(|it| 2 * it).collect();
            assert_eq!(numbers(&double.call([view.into()]).unwrap()[0]), expected);
        }
    }
}

#[test]
fn only_a_tensor_that_is_lent_mutably_is_donated() {
    for consume in functions("consume") {
        let mut array = Array::new(&[3], vec![1, 2, 3]).unwrap();
        assert_eq!(numbers(&consume.call([(&array).into(), 9.into()]).unwrap()[0]), [9]);
        assert_eq!(numbers(&array), [1, 2, 3]);
        assert_eq!(numbers(&consume.call([(&mut array).into(), 9.into()]).unwrap()[0]), [9]);
        assert_eq!(numbers(&array), [1, 9, 9]);
    }
}

#[test]
fn a_memref_is_written_whatever_its_strides() {
    for copy in functions("copy") {
        let mut to = Array::new(&[2, 2], vec![0; 4]).unwrap();
        copy.call([(&counting(&[2, 2])).into(), to.view_mut().transposed().into()]).unwrap();
        assert_eq!(numbers(&to), [0, 2, 1, 3]);
    }
}

#[test]
fn a_memref_is_not_copied_where_that_would_lose_a_write() {
    let copy = programs()[0].function("copy").unwrap();
    let mut grid = [0, 1, 2, 3, 4, 5, 6, 7];
    let start = grid.as_mut_ptr();
    let view = |offset: usize, strides: [isize; 2]| {
        let first = start.wrapping_add(offset).cast();
        // SAFETY: each view lies within the grid, which nothing else uses during a call.
        unsafe { Argument::from_raw_parts(counting(&[]).element(), first, &[2, 2], &strides, Access::Mutable) }
    };
    for arguments in [[view(0, [2, 1]), view(0, [1, 2])], [view(0, [2, 1]), view(4, [1, 1])]] {
        let error = copy.call(arguments).unwrap_err();
        assert!(matches!(error, Error::Argument { position: 1, mismatch: Mismatch::Overlap, .. }), "{error}");
    }
    // The even and the odd elements interleave, but have none in common.
    copy.call([view(0, [4, 2]), view(1, [4, 2])]).unwrap();
    assert_eq!(grid, [0, 0, 2, 2, 4, 4, 6, 6]);
}

#[test]
fn a_reshape_to_any_rank_keeps_the_offset() {
    for second in functions("second") {
        let shape = Array::new(&[2], vec![1_i64, 2]).unwrap();
        assert_eq!(second.call([counting(&[3]).into(), shape.into()]).unwrap(), [Array::scalar(1)]);
    }
}

#[test]
fn many_large_stack_buffers_fit_the_stack_of_a_thread() {
    let buffer = |number| {
        format!(
            "%{number} = memref.alloca() : memref<250000xi32>
            memref.store %x, %{number}[%i] : memref<250000xi32>
            call @touch(%{number}) : (memref<250000xi32>) -> ()\n"
        )
    };
    let text = format!(
        "func.func private @touch(memref<250000xi32>)
        func.func @f(%x: i32, %i: index) -> i32 {{
          {}
          %last = memref.load %7[%i] : memref<250000xi32>
          return %last : i32
        }}",
        (0..8).map(buffer).collect::<String>()
    );
    let engine = Engine::new().with_host_function("touch", |_| Ok(Vec::new()));
    let function = compile(&engine, &text).function("f").unwrap();
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    let results = thread.spawn(move || function.call([7.into(), 0_i64.into()]).unwrap()).unwrap().join().unwrap();
    assert_eq!(results, [Array::scalar(7)]);
}

#[test]
fn an_argument_is_not_copied() {
    let elements = [0, 1, 2, 3];
    for address in functions("address") {
        let odd = ArrayView::new(&[4], &elements).unwrap().strided(&[2], &[2], 1).unwrap();
        let found: u64 = address.call([odd.into()]).unwrap()[0].to_scalar().unwrap();
        assert_eq!(found as usize, (&raw const elements[1]).addr());
    }
}

#[test]
fn results_are_owned_and_outlive_the_program() {
    let mut results =
        compile(&Engine::new(), SOURCE).function("lasting").unwrap().call([counting(&[2]).into()]).unwrap();
    results[1].bytes_mut().fill(0);
    assert_eq!(results.iter().map(numbers).collect::<Vec<_>>(), [[5, 6], [0, 0], [0, 1]]);
}

#[test]
fn an_unranked_tensor_takes_any_rank() {
    for unranked in functions("unranked") {
        let array = counting(&[2, 1, 3]).transposed();
        assert_eq!(unranked.call([(&array).into()]).unwrap(), [Array::scalar(3_i64), array]);
    }
}

#[test]
fn a_complex_number_is_two_floats() {
    let complex = |shape: &[usize], parts: &[f32]| {
        let mut array = Array::zeros(ElementType::Complex(FloatFormat::F32), shape).unwrap();
        array.bytes_mut().copy_from_slice(&parts.iter().flat_map(|part| part.to_le_bytes()).collect::<Vec<_>>());
        array
    };
    for turn in functions("turn") {
        let results = turn.call([complex(&[], &[1.0, 2.0]).into(), complex(&[2], &[3.0, 0.0, 0.0, 1.0]).into()]);
        assert_eq!(results.unwrap(), [complex(&[], &[1.0, -2.0]), complex(&[2], &[3.0, 6.0, -2.0, 1.0])]);
    }
}

#[test]
fn scalars_keep_their_bits() {
    for scalars in functions("scalars") {
        let results = scalars.call([true.into(), (-5_i8).into(), 0.1.into(), i128::MIN.into()]).unwrap();
        assert_eq!(results, [Array::scalar(i128::MIN), Array::scalar(0.1), Array::scalar(-5_i8), Array::scalar(true)]);
    }
}

#[test]
fn threads_may_call_one_function_at_once() {
    for double in functions("double") {
        std::thread::scope(|scope| {
            for rows in 1..5 {
                let double = &double;
                scope.spawn(move || {
                    for _ in 0..50 {
                        let result = double.call([counting(&[rows, 3]).into()]).unwrap();
                        assert!(numbers(&result[0]).into_iter().eq((0..).step_by(2).take(3 * rows)));
                    }
                });
            }
        });
    }
}

#[test]
fn a_wrong_call_names_its_fault() {
    let program = &programs()[0];
    let square = counting(&[2, 2]);
    let calls: [(&str, Vec<Argument>); 7] = [
        ("double", vec![]),
        ("double", vec![Array::new(&[1, 3], vec![0.0_f32; 3]).unwrap().into()]),
        ("double", vec![counting(&[3]).into()]),
        ("double", vec![counting(&[3, 2]).into()]),
        ("copy", vec![(&square).into(), (&square).into()]),
        ("lanes", vec![]),
        ("absent", vec![]),
    ];
    let errors = calls.map(|(name, arguments)| program.function(name).and_then(|it| it.call(arguments)).unwrap_err());
    expect![[r#"
        'double' takes 1 argument, not 0
        argument #0 of 'double' is '1x3xf32', and must be 'tensor<?x3xi32>': the element types differ
        argument #0 of 'double' is '3xi32', and must be 'tensor<?x3xi32>': the ranks differ
        argument #0 of 'double' is '3x2xi32', and must be 'tensor<?x3xi32>': the sizes differ
        argument #1 of 'copy' is '2x2xi32', and must be 'memref<2x2xi32>': it may be written, and is lent for reading only
        'lanes' cannot be called: no array stands for its type 'vector<4xf32>'
        there is no public function 'absent'
    "#]].assert_eq(&errors.map(|error| format!("{error}\n")).concat());
}

#[cfg(feature = "ndarray")]
#[test]
fn views_of_ndarray_are_arguments() {
    let from = ndarray::array![[1, 2], [3, 4]];
    let mut to = ndarray::Array2::<i32>::zeros((2, 4));
    let arguments = [from.t().into(), to.slice_mut(ndarray::s![.., ..;-2]).into()];
    programs()[0].function("copy").unwrap().call(arguments).unwrap();
    assert_eq!(to, ndarray::array![[0, 3, 0, 1], [0, 4, 0, 2]]);
}

#[test]
fn an_argument_that_is_written_through_a_table_must_be_lent_mutably() {
    let text = "func.func @f(%x: memref<2xi32>, %i: index) {
      %table = memref.alloca() : memref<2xmemref<2xi32>>
      affine.for %k = 0 to 2 {
        affine.store %x, %table[%k] : memref<2xmemref<2xi32>>
      }
      %row = memref.load %table[%i] : memref<2xmemref<2xi32>>
      %seven = arith.constant 7 : i32
      affine.store %seven, %row[0] : memref<2xi32>
      return
    }";
    let function = compile(&Engine::new(), text).function("f").unwrap();
    let mut array = counting(&[2]);
    assert!(function.call([(&array).into(), 1_i64.into()]).is_err());
    function.call([(&mut array).into(), 1_i64.into()]).unwrap();
    assert_eq!(array.to_vec::<i32>().unwrap(), [7, 1]);
}
