//! The mock notices the faults that it is trusted to notice.

use crate::block::Launch;
use crate::memory::Memory;
use crate::parse;

/// Runs two warps. Each thread has its own word of shared memory at `%own`, and the word of the
/// thread whose number differs in the bits `flip` at `%other`.
fn run(flip: u32, body: &str) {
    let text = format!(
        ".visible .entry test(.param .b64 array)
        ld.param.u64 %array, [array]; mov.u32 %thread, %tid.x; mul.lo.u32 %own, %thread, 4;
        xor.b64 %other, %own, {}; {body} ret;",
        4 * flip
    );
    let kernel = &parse::module(&text.replace(';', ";\n"))["test"];
    let mut memory = Memory::default();
    let parameters = &[memory.allocate(1, 252)];
    Launch {
        kernel,
        parameters,
        threads: 64,
        shared_bytes: 256,
        context: 1,
        reads_pageable_memory: false,
    }
    .run(0, &mut memory);
}

#[test]
fn faults_are_caught_and_their_cures_are_accepted() {
    let (write, read) = ("st.shared.f32 [%own], %own;", "ld.shared.f32 %value, [%other];");
    let (warp, block) = ("bar.warp.sync -1;", "bar.sync 0;");
    run(1, &[write, warp, read, warp, write].concat());
    run(32, &[write, block, read, block, write].concat());
    let faults: [(u32, &[&str], &str); 7] = [
        (1, &[write, read], "races a write"),
        (1, &[write, warp, read, write], "races a read"),
        (32, &[write, block, read, warp, write], "races"),
        (0, &["ld.global.f32 %value, [%array];"], "nothing was written"),
        (0, &["st.global.f32 [%array+2], %own;"], "misaligned"),
        (
            0,
            &["mad.wide.u32 %at, %own, 1, %array; st.global.f32 [%at], %own;"],
            "is not on this GPU",
        ),
        (0, &["setp.lt.u32 %few, %thread, 3; @%few bra on;", warp, "on:\n"], "miss a barrier"),
    ];
    for (flip, body, complaint) in faults {
        let panic = std::panic::catch_unwind(|| run(flip, &body.concat())).unwrap_err();
        let message = panic
            .downcast_ref::<String>()
            .map_or_else(|| *panic.downcast_ref().unwrap(), |text| &text[..]);
        assert!(message.contains(complaint), "{message}");
    }
}
