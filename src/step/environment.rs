//! The floating-point environment, which hosts change with flags such as `-ffpe-trap` and `-ffast-math`.
#![allow(unsafe_code)]

/// What arithmetic does with numbers below the normal range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subnormals {
    /// IEEE 754 gradual underflow.
    Kept,
    /// Treated as zero, since some processors are a hundred times slower on them.
    Flushed,
}

/// Runs `work` with traps off and rounding to nearest, then restores the caller's control and
/// status bits, so that neither our results nor the host's depend on the other.
pub fn with_default_environment<T>(subnormals: Subnormals, work: impl FnOnce() -> T) -> T {
    struct Restore(register::State);
    impl Drop for Restore {
        fn drop(&mut self) {
            register::write(self.0);
        }
    }
    // A call that is not inlined keeps the compiler from moving arithmetic across the switch.
    #[inline(never)]
    fn isolated<T>(work: impl FnOnce() -> T) -> T {
        std::hint::black_box(std::hint::black_box(work)())
    }

    let _restore = Restore(register::read());
    register::write(if subnormals == Subnormals::Flushed {
        register::FLUSHING
    } else {
        register::DEFAULT
    });
    isolated(work)
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    /// MXCSR.
    pub type State = u32;
    pub const DEFAULT: State = 0x1f80;
    /// Adds flush-to-zero and denormals-are-zero.
    pub const FLUSHING: State = DEFAULT | 0x8040;

    pub fn read() -> State {
        let mut state = 0;
        // SAFETY: stores four bytes in `state`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut state, options(nostack)) };
        state
    }

    pub fn write(state: State) {
        // SAFETY: `state` was read from the register or is a constant above, so no reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &state, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    /// FPCR and FPSR.
    pub type State = (u64, u64);
    pub const DEFAULT: State = (0, 0);
    /// Adds flush-to-zero.
    pub const FLUSHING: State = (1 << 24, 0);

    pub fn read() -> State {
        let (control, status);
        // SAFETY: only reads two registers.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack))
        };
        (control, status)
    }

    pub fn write((control, status): State) {
        // SAFETY: the values were read from the registers or are constants above.
        unsafe {
            asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack))
        };
    }
}

/// Other processors keep the host's environment.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type State = ();
    pub const DEFAULT: State = ();
    pub const FLUSHING: State = ();

    pub fn read() -> State {}

    pub fn write((): State) {}
}
