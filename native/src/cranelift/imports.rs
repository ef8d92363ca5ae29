//! The functions that compiled code calls and its module does not define.

use std::sync::LazyLock;

use libloading::Library;

/// Where C functions are looked up, in this order. A Rust program may not have loaded libm.
static LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| {
    #[cfg(unix)]
    let process = Some(libloading::os::unix::Library::this().into());
    #[cfg(not(unix))]
    let process = None;
    let math = if cfg!(windows) { "ucrtbase.dll" } else { "libm.so.6" };
    // SAFETY: loading the system's own C library runs nothing that could harm.
    process.into_iter().chain(unsafe { Library::new(math) }.ok()).collect()
});

/// The address of a routine on 128-bit integers, or of a C function of this process.
pub(super) fn address_of(name: &str) -> Option<usize> {
    wide_routine(name).or_else(|| {
        // SAFETY: only the address is taken, and the libraries stay loaded for good.
        let look_up = |library: &Library| unsafe { library.get::<*const ()>(name) }.ok().map(|symbol| *symbol as usize);
        LIBRARIES.iter().find_map(look_up)
    })
}

/// Rust links these routines too, but does not export them. A division by zero is undefined, and must not panic.
fn wide_routine(name: &str) -> Option<usize> {
    macro_rules! routine {
        (|$($operand:ident: $ty:ty),+| -> $result:ty $body:block) => {{
            extern "C" fn routine($($operand: $ty),+) -> $result $body
            routine as *const () as usize
        }};
    }
    Some(match name {
        "__divti3" => routine!(|a: i128, b: i128| -> i128 { a.checked_div(b).unwrap_or(0) }),
        "__udivti3" => routine!(|a: u128, b: u128| -> u128 { a.checked_div(b).unwrap_or(0) }),
        "__modti3" => routine!(|a: i128, b: i128| -> i128 { a.checked_rem(b).unwrap_or(0) }),
        "__umodti3" => routine!(|a: u128, b: u128| -> u128 { a.checked_rem(b).unwrap_or(0) }),
        "__floattisf" => routine!(|a: i128| -> f32 { a as f32 }),
        "__floattidf" => routine!(|a: i128| -> f64 { a as f64 }),
        "__floatuntisf" => routine!(|a: u128| -> f32 { a as f32 }),
        "__floatuntidf" => routine!(|a: u128| -> f64 { a as f64 }),
        "__fixsfti" => routine!(|a: f32| -> i128 { a as i128 }),
        "__fixdfti" => routine!(|a: f64| -> i128 { a as i128 }),
        "__fixunssfti" => routine!(|a: f32| -> u128 { a as u128 }),
        "__fixunsdfti" => routine!(|a: f64| -> u128 { a as u128 }),
        _ => return None,
    })
}
