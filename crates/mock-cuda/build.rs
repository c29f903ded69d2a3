//! Once a library of this name is loaded, asking for the driver finds it.

fn main() {
    println!("cargo::rustc-link-arg=-Wl,-soname,libcuda.so.1");
    println!("cargo::rerun-if-changed=build.rs");
}
