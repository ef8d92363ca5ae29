//! Programs on strided views that overlap each other and themselves, on globals, and on buffers that escape.

use super::control::{self, Contents, arithmetic, control_flow, unforeseeable};
use super::writer::{BOOL, INT, Signature, Type, Writer};

const ROOT: Type = "memref<16xi32>";
const LINE: Type = "memref<4xi32, strided<[?], offset: ?>>";
const GRID: Type = "memref<2x2xi32, strided<[?, ?], offset: ?>>";
const SCRATCH: Type = "memref<4xi32>";

const PARAMETERS: [Type; 7] = [ROOT, LINE, LINE, GRID, GRID, INT, BOOL];
const HELPER: Signature = Signature::private("helper", &PARAMETERS, &[]);
const KERNEL: Signature = Signature::public("kernel", &PARAMETERS, &[]);

const SUPPORT: &str = r#"
memref.global @shared : memref<16xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]>
memref.global "private" @hidden : memref<16xi32> = dense<3>
memref.global "private" @slot : memref<memref<4xi32>> = uninitialized
func.func private @find() -> memref<16xi32> {
  %hidden = memref.get_global @hidden : memref<16xi32>
  return %hidden : memref<16xi32>
}
func.func private @consume(%m: memref<4xi32>) {
  %x = affine.load %m[3] : memref<4xi32>
  vector.print %x : i32
  memref.dealloc %m : memref<4xi32>
  return
}
func.func private @keep(%m: memref<4xi32>) {
  %slot = memref.get_global @slot : memref<memref<4xi32>>
  memref.store %m, %slot[] : memref<memref<4xi32>>
  return
}
func.func private @stash(%x: i32) {
  %m = memref.alloc() : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
  call @keep(%m) : (memref<4xi32>) -> ()
  return
}
func.func private @show(%m: memref<16xi32>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %m[%i] : memref<16xi32>
    vector.print %x : i32
  }
  return
}"#;

pub(super) fn program(w: &mut Writer) {
    w.line(control::STATE);
    w.line(SUPPORT);
    w.function(&HELPER, |w| (0..w.rng.u32(1..4)).for_each(|_| straight_statement(w)));
    w.function(&KERNEL, |w| w.several(statement));
    w.function(&Signature::MAIN, |w| {
        let roots = ["shared", "hidden"].map(|name| w.define(ROOT, format_args!("memref.get_global @{name} : {ROOT}")));
        let local = w.define(ROOT, format_args!("memref.alloc() : {ROOT}"));
        w.line(format_args!("memref.copy {}, {local} : {ROOT} to {ROOT}", roots[0]));
        for flag in ["true", "false"] {
            w.define(BOOL, format_args!("arith.constant {flag}"));
            unforeseeable(w);
            for view in [line, line, grid, grid] {
                view(w);
            }
            w.call(&KERNEL);
        }
        for root in roots.iter().chain([&local]) {
            w.line(format_args!("func.call @show({root}) : ({ROOT}) -> ()"));
        }
        w.line(format_args!("memref.dealloc {local} : {ROOT}"));
    });
}

fn statement(w: &mut Writer) {
    match w.rng.u32(..12) {
        0 | 1 if w.may_nest() => control_flow(w, Contents { statement, types: &[LINE, GRID, INT] }),
        2 => w.call(&HELPER),
        3 => escape(w),
        _ => straight_statement(w),
    }
}

fn straight_statement(w: &mut Writer) {
    let statements: [fn(&mut Writer); 12] =
        [arithmetic, root, line, grid, update, update, update, staged, staged, forwarded, structured, guarded];
    w.choose(&statements)(w);
}

fn root(w: &mut Writer) {
    let choice = format!("arith.select {} : {ROOT}", w.pick_list(&[BOOL, ROOT, ROOT]));
    let found = format!("func.call @find() : () -> {ROOT}");
    let op = w.choose(&[choice, found, format!("memref.get_global @shared : {ROOT}")]);
    w.define(ROOT, op);
}

fn line(w: &mut Writer) {
    let stride = w.choose(&[1, 1, 2, 0, -1]);
    view(w, &[4], &[stride], LINE);
}

fn grid(w: &mut Writer) {
    let strides = w.choose(&[[2, 1], [4, 1], [1, 2], [1, 1], [0, 1], [2, 0], [-2, 1]]);
    view(w, &[2, 2], &strides, GRID);
}

/// A view of a root, near the same place each time so that views meet.
fn view(w: &mut Writer, sizes: &[i64], strides: &[i64], ty: Type) {
    let root = w.pick(ROOT);
    let offset = w.rng.i64(3..8);
    let shape: String = sizes.iter().map(|size| format!("{size}x")).collect();
    let exact = format!("memref<{shape}i32, strided<{strides:?}, offset: {offset}>>");
    let start = format!("memref.reinterpret_cast {root} to offset: [{offset}], sizes: {sizes:?}, strides:");
    // A type cannot state a stride of 0.
    if strides.contains(&0) || w.rng.bool() {
        let strides = super::writer::commas(strides.iter().map(|&stride| w.index(stride..=stride)));
        let unknown = vec!["?"; sizes.len()].join(", ");
        let loose = format!("memref<{shape}i32, strided<[{unknown}], offset: {offset}>>");
        let view = w.temporary(format_args!("{start} [{strides}] : {ROOT} to {loose}"));
        w.define(ty, format_args!("memref.cast {view} : {loose} to {ty}"));
    } else {
        let view = w.temporary(format_args!("{start} {strides:?} : {ROOT} to {exact}"));
        w.define(ty, format_args!("memref.cast {view} : {exact} to {ty}"));
    }
}

/// `%memref[subscripts] : type`, for an index from 0 to 3.
fn element(w: &mut Writer, index: &str) -> String {
    match w.rng.u32(..8) {
        0 => format!("{}[{index} + {}] : {ROOT}", w.pick(ROOT), w.rng.u32(3..8)),
        1 => format!("{}[{index} floordiv 2, {index} mod 2] : {GRID}", w.pick(GRID)),
        2 => format!("{}[{}] : {LINE}", w.pick(LINE), w.rng.u32(..4)),
        _ => format!("{}[{index}] : {LINE}", w.pick(LINE)),
    }
}

/// A loop of four iterations that computes the element which `target` names from the one which `source` does.
fn transfer(
    w: &mut Writer,
    source: impl Fn(&mut Writer, &str) -> String,
    target: impl Fn(&mut Writer, &str) -> String,
) {
    let index = w.fresh();
    w.block(format_args!("affine.for {index} = 0 to 4"), |w| {
        let source = source(w, &index);
        let old = w.temporary(format_args!("affine.load {source}"));
        let minuend = w.pick(INT);
        let new = w.temporary(format_args!("arith.subi {minuend}, {old} : i32"));
        let target = target(w, &index);
        w.line(format_args!("affine.store {new}, {target}"));
    });
}

fn update(w: &mut Writer) {
    if w.rng.bool() {
        return transfer(w, element, element);
    }
    let line = w.pick(LINE);
    let own = |_: &mut Writer, index: &str| format!("{line}[{index}] : {LINE}");
    transfer(w, own, own);
    transfer(w, own, element);
}

/// Goes through a temporary, which makes the loops right however their operands overlap.
fn staged(w: &mut Writer) {
    let scratch = w.temporary(format_args!("memref.alloc() : {SCRATCH}"));
    let held = |_: &mut Writer, index: &str| format!("{scratch}[{index}] : {SCRATCH}");
    let [source, target] = w.picks(LINE);
    if w.one_in(3) {
        w.line(format_args!("memref.copy {source}, {scratch} : {LINE} to {SCRATCH}"));
    } else {
        transfer(w, element, held);
    }
    transfer(w, held, |w, index| if w.rng.bool() { element(w, index) } else { format!("{target}[{index}] : {LINE}") });
    w.line(format_args!("memref.dealloc {scratch} : {SCRATCH}"));
}

/// Stores, stores elsewhere or not, and loads the first element again.
fn forwarded(w: &mut Writer) {
    let indices = [w.rng.u32(..4), w.rng.u32(..4)];
    let elements = indices.map(|index| element(w, &index.to_string()));
    for element in &elements {
        let value = control::constant(w);
        w.line(format_args!("affine.store {value}, {element}"));
    }
    let loaded = w.define(INT, format_args!("affine.load {}", elements[0]));
    w.line(format_args!("vector.print {loaded} : i32"));
}

/// A structured op whose output may overlap itself. Its inputs are a copy, as MLIR does not let them overlap the output.
fn structured(w: &mut Writer) {
    const SQUARE: Type = "memref<2x2xi32>";
    let [source, target] = w.picks(GRID);
    let copy = w.temporary(format_args!("memref.alloc() : {SQUARE}"));
    w.line(format_args!("memref.copy {source}, {copy} : {GRID} to {SQUARE}"));
    w.line(format_args!("linalg.matmul ins({copy}, {copy} : {SQUARE}, {SQUARE}) outs({target} : {GRID})"));
    w.line(format_args!("memref.dealloc {copy} : {SQUARE}"));
}

/// A loop that may not run, with an allocation whose size would then be negative.
fn guarded(w: &mut Writer) {
    let trips = w.unknown_index(3);
    let zero = w.index(0..=0);
    let one = w.index(1..=1);
    let three = w.index(3..=3);
    let scaled = w.temporary(format_args!("arith.muli {trips}, {three} : index"));
    let size = w.temporary(format_args!("arith.subi {scaled}, {one} : index"));
    let counter = w.fresh();
    w.block(format_args!("scf.for {counter} = {zero} to {trips} step {one}"), |w| {
        let scratch = w.temporary(format_args!("memref.alloc({size}) : memref<?xi32>"));
        let value = w.pick(INT);
        w.line(format_args!("memref.store {value}, {scratch}[{counter}] : memref<?xi32>"));
        forwarded(w);
        let again = w.temporary(format_args!("memref.load {scratch}[{counter}] : memref<?xi32>"));
        w.line(format_args!("vector.print {again} : i32"));
        w.line(format_args!("memref.dealloc {scratch} : memref<?xi32>"));
    });
}

/// In a loop, hands a buffer to a callee that frees it. The buffer is fresh, or another callee has left it in a global.
fn escape(w: &mut Writer) {
    let counter = w.fresh();
    w.block(format_args!("affine.for {counter} = 0 to 2"), |w| {
        let value = w.pick(INT);
        let buffer = if w.rng.bool() {
            let buffer = w.temporary(format_args!("memref.alloc() : {SCRATCH}"));
            w.line(format_args!("linalg.fill ins({value} : i32) outs({buffer} : {SCRATCH})"));
            buffer
        } else {
            w.line(format_args!("func.call @stash({value}) : (i32) -> ()"));
            let slot = w.temporary(format_args!("memref.get_global @slot : memref<{SCRATCH}>"));
            w.temporary(format_args!("memref.load {slot}[] : memref<{SCRATCH}>"))
        };
        w.line(format_args!("func.call @consume({buffer}) : ({SCRATCH}) -> ()"));
    });
}
