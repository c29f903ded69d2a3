//! Creating a scheme, asking about it and freeing it.

use std::ffi::{CString, c_char};
use std::ptr;

use super::arguments::{bins, create, path, reclaim, text};
use super::names::terminated;
use super::status::{Failure, guarded};
use crate::{Engine, Options, Scheme, Solver};

/// The aerosol step, ready to run. Threads may share one.
pub struct aimaci_scheme {
    pub(super) scheme: Scheme,
    engine: CString,
    device: CString,
}

/// The choices of `aimaci_init`. Zero, NULL and "" each mean the default, so zero the struct first.
#[repr(C)]
pub struct aimaci_options {
    /// A model file, in place of the built-in model. It is read only by `aimaci_init`.
    pub model: *const c_char,
    /// "native", "cuda" or "torch". By default "native", or "cuda" if `device` is a GPU.
    pub engine: *const c_char,
    /// "cpu", "cuda:N", or "cuda:local" for the GPU that the MPI rank within the node picks.
    /// By default "cpu", or "cuda:0" for the cuda engine.
    pub device: *const c_char,
    /// "auto" (the default): the emulator where it can be trusted, else the reference solver.
    /// "flag": the emulator where it can be trusted; other cells are left for the host.
    /// "emulator" or "reference": that one for every cell.
    pub solver: *const c_char,
    /// 4 or 8. By default, those of the model.
    pub n_bins: i32,
    /// The most threads that share a step, the caller's included. By default none is started.
    pub threads: i32,
}

impl aimaci_options {
    unsafe fn parse(&self) -> Result<Options, Failure> {
        let [engine, device, solver] = [self.engine, self.device, self.solver]
            .map(|word| unsafe { text(word) }.to_lowercase());
        let refuse = |problem: String| Err(Failure::Argument(problem));
        let device = (!device.is_empty()).then(|| device.parse()).transpose()?;
        let engine = Engine::choose(Some(&*engine).filter(|name| !name.is_empty()), device)?;
        let solver = match solver.as_str() {
            "" | "auto" => Solver::Auto,
            "emulator" => Solver::Emulator,
            "reference" => Solver::Reference,
            "flag" => Solver::Flag,
            _ => {
                return refuse(format!(
                    "the solver {solver:?} is not auto, emulator, reference or flag"
                ));
            }
        };
        let model = unsafe { path(self.model) }.map(Into::into);
        let Ok(threads) = self.threads.try_into() else {
            return refuse(format!("threads is {}, but cannot be negative", self.threads));
        };
        Ok(Options { model, engine, solver, bins: bins(self.n_bins)?, threads })
    }
}

/// Creates a scheme. NULL options mean the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_init(
    options: *const aimaci_options,
    scheme: *mut *mut aimaci_scheme,
) -> i32 {
    let make = || {
        let options = unsafe { options.as_ref().map(|options| options.parse()) }.transpose()?;
        let scheme = Scheme::new(&options.unwrap_or_default())?;
        let info = scheme.info();
        Ok(aimaci_scheme {
            scheme,
            engine: terminated(info.engine),
            device: terminated(&info.device),
        })
    };
    guarded("aimaci_init", || unsafe { create(scheme, make) })
}

/// Frees a scheme. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_free(scheme: *mut aimaci_scheme) {
    guarded("aimaci_free", || {
        drop(unsafe { reclaim(scheme) });
        Ok(())
    });
}

/// The number of size bins; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_n_bins(scheme: *const aimaci_scheme) -> i32 {
    unsafe { scheme.as_ref() }.map_or(0, |handle| handle.scheme.bins().count() as i32)
}

/// The number of columns of `state`: 61 for 4 bins, 117 for 8; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_n_state(scheme: *const aimaci_scheme) -> usize {
    unsafe { scheme.as_ref() }.map_or(0, |handle| handle.scheme.bins().n_state())
}

/// "native", "cuda" or "torch". The text lasts as long as the scheme.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_engine(scheme: *const aimaci_scheme) -> *const c_char {
    unsafe { scheme.as_ref() }.map_or(ptr::null(), |handle| handle.engine.as_ptr())
}

/// What the scheme runs on: an instruction set such as "avx2", "cpu", or a GPU such as
/// "cuda:0 (NVIDIA A100-SXM4-40GB)".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_device(scheme: *const aimaci_scheme) -> *const c_char {
    unsafe { scheme.as_ref() }.map_or(ptr::null(), |handle| handle.device.as_ptr())
}
