//! Where buffers start.

use tessir_native::Array;

use crate::{compile, engines};

const SOURCE: &str = "
func.func @addresses(%n: index) -> (index, index, memref<?xi8>, memref<?xi8>) {
  %a = memref.alloc(%n) {alignment = 64} : memref<?xi8>
  %b = memref.alloc(%n) {alignment = 64} : memref<?xi8>
  %first = memref.extract_aligned_pointer_as_index %a : memref<?xi8> -> index
  %second = memref.extract_aligned_pointer_as_index %b : memref<?xi8> -> index
  return %first, %second, %a, %b : index, index, memref<?xi8>, memref<?xi8>
}";

#[test]
fn buffers_are_aligned_and_large_ones_lie_apart_within_a_page() {
    for engine in engines() {
        let addresses = compile(&engine, SOURCE).function("addresses").unwrap();
        for bytes in [1_i64, 100, 65_535, 65_536, 1 << 22] {
            let results = addresses.call([Array::scalar(bytes).view().into()]).unwrap();
            let [first, second] = [0, 1].map(|position| results[position].to_scalar::<u64>().unwrap());
            assert_eq!([first % 64, second % 64], [0, 0]);
            if bytes >= 65_536 {
                assert_eq!(second.wrapping_sub(first) % 4096, 2048);
            }
        }
    }
}
