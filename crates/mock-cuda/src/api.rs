//! The driver's functions, as `cuda.h` declares them, and two for tests. A broken rule aborts.
#![allow(non_snake_case, clippy::missing_safety_doc)]

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use crate::block::Launch;
use crate::machine::{CONTEXTS, GPUS, HELD, Kind, UNTIL_REFUSAL, current, machine};
use crate::parse;

const SUCCESS: i32 = 0;
const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const NO_DEVICE: i32 = 100;

/// Exports functions that succeed unless they return early.
macro_rules! export {
    ($($(#[$note:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        $(#[$note])*
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> i32 {
            unsafe { $body };
            SUCCESS
        }
    )*};
}

/// Counts a resource as held, or returns as if there were no memory for it.
macro_rules! take_resource {
    () => {
        let left = UNTIL_REFUSAL.get();
        UNTIL_REFUSAL.set(left.and_then(|left| left.checked_sub(1)));
        if left == Some(0) {
            return OUT_OF_MEMORY;
        }
        HELD.set(HELD.get() + 1);
    };
}

fn give_back_resource() {
    HELD.set(HELD.get() - 1);
}

export! {
    /// Refuses one of this thread's requests for a resource, after granting `granted`; or none if negative.
    fn mock_refuse_after(granted: isize) { UNTIL_REFUSAL.set(granted.try_into().ok()) }
    /// How many contexts, modules, streams and allocations this thread holds.
    fn mock_resources_held(held: &mut isize) { *held = HELD.get() }

    fn cuInit(flags: u32) {
        assert_eq!(flags, 0);
        if std::env::var("CUDA_VISIBLE_DEVICES").is_ok_and(|list| list.is_empty()) {
            return NO_DEVICE;
        }
        machine().initialised = true;
    }
    fn cuGetErrorString(status: i32, text: &mut *const c_char) {
        *text = match status {
            OUT_OF_MEMORY => c"out of memory",
            NO_DEVICE => c"no CUDA-capable device is detected",
            _ => c"invalid argument",
        }
        .as_ptr();
    }
    fn cuDeviceGetCount(count: &mut i32) {
        assert!(machine().initialised, "cuInit was not called");
        *count = GPUS.len() as i32;
    }
    fn cuDeviceGet(device: &mut i32, ordinal: i32) {
        assert!((ordinal as usize) < GPUS.len());
        *device = ordinal;
    }
    fn cuDeviceGetName(name: *mut u8, room: i32, device: i32) {
        let text = format!("{}\0", GPUS[device as usize].name);
        slice::from_raw_parts_mut(name, room as usize)[..text.len()].copy_from_slice(text.as_bytes());
    }
    fn cuDeviceGetAttribute(value: &mut i32, attribute: i32, device: i32) {
        let gpu = &GPUS[device as usize];
        *value = match attribute {
            // One multiprocessor, so that few cells already make several batches.
            16 => 1,
            75 => gpu.capability,
            88 => gpu.reads_pageable_memory.into(),
            97 => (gpu.shared_kib << 10) as i32,
            _ => panic!("the mock does not know attribute {attribute}"),
        };
    }

    fn cuDevicePrimaryCtxRetain(context: &mut usize, device: i32) {
        take_resource!();
        let (mut machine, gpu) = (machine(), device as usize);
        *context = machine.primary.get(&gpu).copied().unwrap_or_else(|| machine.add_context(gpu));
        machine.primary.insert(gpu, *context);
        drop(machine);
        change_retained(*context, 1);
    }
    fn cuDevicePrimaryCtxRelease_v2(device: i32) {
        give_back_resource();
        let context = machine().primary[&(device as usize)];
        change_retained(context, -1);
    }
    fn cuCtxCreate_v2(context: &mut usize, _flags: u32, device: i32) {
        *context = machine().add_context(device as usize);
        change_retained(*context, 1);
        cuCtxPushCurrent_v2(*context);
    }
    fn cuCtxPushCurrent_v2(context: usize) {
        CONTEXTS.with_borrow_mut(|stack| stack.push(context));
        machine().gpu();
    }
    fn cuCtxPopCurrent_v2(context: &mut usize) {
        *context = CONTEXTS.with_borrow_mut(Vec::pop).expect("no context is current");
    }
    fn cuCtxGetCurrent(context: &mut usize) {
        *context = CONTEXTS.with_borrow(|stack| stack.last().copied().unwrap_or(0));
    }

    fn cuModuleLoadDataEx(module: &mut usize, image: *const c_char, _n: u32, _options: *mut i32, _values: *mut c_void) {
        take_resource!();
        let text = CStr::from_ptr(image).to_str().unwrap();
        std::env::var_os("MOCK_CUDA_SAVE").into_iter().for_each(|path| std::fs::write(path, text).unwrap());
        let kernels = parse::module(text);
        *module = machine().add(current(), Kind::Module(kernels));
    }
    fn cuModuleUnload(module: usize) {
        give_back_resource();
        let mut machine = machine();
        assert!(matches!(machine.find(module), Kind::Module(_)));
        machine.objects.retain(|&handle, object| {
            handle != module && !matches!(object.kind, Kind::Function { module: of, .. } if of == module)
        });
    }
    fn cuModuleGetFunction(function: &mut usize, module: usize, name: *const c_char) {
        let mut machine = machine();
        let Kind::Module(kernels) = machine.find(module) else { panic!("not a module") };
        let kernel = kernels[CStr::from_ptr(name).to_str().unwrap()].clone();
        *function = machine.add(current(), Kind::Function { module, kernel, most_shared: 48 << 10 });
    }
    fn cuFuncSetAttribute(function: usize, attribute: i32, value: i32) {
        let mut machine = machine();
        assert!(attribute == 8 && value as usize <= machine.gpu().shared_kib << 10);
        let Kind::Function { most_shared, .. } = machine.find(function) else { panic!("not a function") };
        *most_shared = value as usize;
    }
    fn cuLaunchKernel(
        function: usize, blocks: u32, grid_y: u32, grid_z: u32, threads: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: usize, arguments: *const *const u64, extra: *const c_void,
    ) {
        let mut machine = machine();
        let (context, reads_pageable_memory) = (current(), machine.gpu().reads_pageable_memory);
        let (threads, shared_bytes) = (threads as usize, shared_bytes as usize);
        let Kind::Function { kernel, most_shared, .. } = machine.find(function) else { panic!("not a function") };
        assert!(blocks > 0 && [grid_y, grid_z, block_y, block_z] == [1; 4] && extra.is_null());
        assert!(threads.is_multiple_of(32) && threads <= kernel.most_threads && shared_bytes <= *most_shared);
        let kernel = kernel.clone();
        let parameters: Vec<_> = (0..kernel.n_parameters).map(|index| **arguments.add(index)).collect();
        machine.queue(stream).push(Box::new(move |memory| {
            let (kernel, parameters) = (&*kernel, &parameters[..]);
            let launch = Launch { kernel, parameters, threads, shared_bytes, context, reads_pageable_memory };
            (0..blocks as usize).rev().for_each(|block| launch.run(block, memory));
        }));
    }

    fn cuMemAlloc_v2(address: &mut u64, len: usize) {
        assert!(len > 0);
        take_resource!();
        *address = machine().memory.allocate(current(), len);
    }
    fn cuMemFree_v2(address: u64) {
        give_back_resource();
        machine().memory.free(current(), address);
    }
    fn cuMemAllocHost_v2(address: &mut usize, len: usize) {
        assert!(len > 0 && current() != 0);
        take_resource!();
        let mut values = vec![u128::MAX; len.div_ceil(16)];
        *address = values.as_mut_ptr().expose_provenance();
        machine().memory.pinned.insert(*address, values);
    }
    fn cuMemFreeHost(address: usize) {
        give_back_resource();
        machine().memory.pinned.remove(&address).expect("not page-locked");
    }
    fn cuMemcpyHtoDAsync_v2(to: u64, from: usize, len: usize, stream: usize) {
        let context = current();
        machine().queue(stream).push(Box::new(move |memory| {
            let bytes = slice::from_raw_parts(memory.host(from, len), len);
            let (allocation, offset) = memory.expect(context, to);
            allocation.write(offset, bytes);
        }));
    }
    fn cuMemcpyDtoHAsync_v2(to: usize, from: u64, len: usize, stream: usize) {
        let context = current();
        machine().queue(stream).push(Box::new(move |memory| {
            let bytes = slice::from_raw_parts_mut(memory.host(to, len), len);
            let (allocation, offset) = memory.expect(context, from);
            allocation.read(offset, bytes);
        }));
    }
    fn cuPointerGetAttribute(reached: &mut u64, attribute: i32, address: u64) {
        assert_eq!(attribute, 3);
        if machine().memory.find(current(), address).is_none() {
            return INVALID_VALUE;
        }
        *reached = address;
    }

    fn cuStreamCreate(stream: &mut usize, _flags: u32) {
        take_resource!();
        *stream = machine().add(current(), Kind::Stream(Vec::new()));
    }
    fn cuStreamDestroy_v2(stream: usize) {
        give_back_resource();
        let mut machine = machine();
        assert!(machine.queue(stream).is_empty(), "the stream was never waited for");
        machine.objects.remove(&stream);
    }
    fn cuStreamGetCtx(stream: usize, context: &mut usize) {
        *context = if stream == 0 { current() } else { machine().objects[&stream].context };
    }
    fn cuStreamSynchronize(stream: usize) { machine().drain(stream) }
}

fn change_retained(context: usize, change: isize) {
    let mut machine = machine();
    let Kind::Context { retained, .. } = &mut machine.objects.get_mut(&context).unwrap().kind
    else {
        panic!("not a context")
    };
    *retained = retained.checked_add_signed(change).expect("released too often");
}
