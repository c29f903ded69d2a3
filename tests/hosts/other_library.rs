//! Another Rust library that a host links, with its own allocations and panics.

#[unsafe(no_mangle)]
pub extern "C" fn other_digits(number: i32) -> i32 {
    let digits = || u32::try_from(number).expect("no sign").to_string().len() as i32;
    std::panic::catch_unwind(digits).unwrap_or(-1)
}
