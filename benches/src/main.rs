//! Times every interface of aimaci.

fn main() {}
