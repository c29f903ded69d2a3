//! Prints the C header. `make header` stores it, and the test fails when the stored one is stale.

use std::path::Path;

fn header() -> String {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config =
        cbindgen::Config::from_file(here.join("cbindgen.toml")).expect("a valid cbindgen.toml");
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(here.join("../../src/ffi/mod.rs"));
    let mut bytes = Vec::new();
    builder.generate().expect("src/ffi to parse").write(&mut bytes);
    String::from_utf8(bytes).expect("a header in UTF-8")
}

fn main() {
    print!("{}", header());
}

#[test]
fn the_stored_header_is_current() {
    assert!(header() == include_str!("../../../include/aimaci.h"), "run `make header`");
}
