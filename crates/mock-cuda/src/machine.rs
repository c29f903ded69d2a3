//! The state of the mock driver.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use crate::memory::Memory;
use crate::parse::Kernel;

pub struct Gpu {
    pub name: &'static str,
    pub capability: i32,
    pub shared_kib: usize,
    pub reads_pageable_memory: bool,
}

/// Each has the limits of the product that it is named after.
pub const GPUS: [Gpu; 5] = [
    Gpu { name: "mock H100", capability: 9, shared_kib: 227, reads_pageable_memory: false },
    Gpu { name: "mock A100", capability: 8, shared_kib: 163, reads_pageable_memory: false },
    Gpu { name: "mock GH200", capability: 9, shared_kib: 227, reads_pageable_memory: true },
    Gpu { name: "mock P100", capability: 6, shared_kib: 48, reads_pageable_memory: false },
    Gpu { name: "mock L4", capability: 8, shared_kib: 99, reads_pageable_memory: false },
];

pub type Work = Box<dyn FnOnce(&mut Memory) + Send>;

pub enum Kind {
    Context { gpu: usize, retained: usize },
    Module(BTreeMap<String, Arc<Kernel>>),
    Function { module: usize, kernel: Arc<Kernel>, most_shared: usize },
    Stream(Vec<Work>),
}

/// Something that has a handle, and the context that it belongs to.
pub struct Object {
    pub context: usize,
    pub kind: Kind,
}

#[derive(Default)]
pub struct Machine {
    pub initialised: bool,
    pub memory: Memory,
    pub objects: BTreeMap<usize, Object>,
    /// Each GPU's primary context, and each context's default stream.
    pub primary: BTreeMap<usize, usize>,
    pub default_streams: BTreeMap<usize, usize>,
    handles: usize,
}

thread_local! {
    pub static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    /// How many more of this thread's requests for a resource succeed before one is refused.
    pub static UNTIL_REFUSAL: Cell<Option<usize>> = const { Cell::new(None) };
    /// The resources that this thread has taken, less those that it has given back.
    pub static HELD: Cell<isize> = const { Cell::new(0) };
}

pub fn machine() -> MutexGuard<'static, Machine> {
    static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(Mutex::default);
    MACHINE.lock().unwrap()
}

pub fn current() -> usize {
    CONTEXTS.with_borrow(|stack| *stack.last().expect("no context is current"))
}

impl Machine {
    pub fn add(&mut self, context: usize, kind: Kind) -> usize {
        self.handles += 16;
        self.objects.insert(self.handles, Object { context, kind });
        self.handles
    }

    pub fn add_context(&mut self, gpu: usize) -> usize {
        assert!(self.initialised, "cuInit was not called");
        let context = self.add(0, Kind::Context { gpu, retained: 0 });
        let stream = self.add(context, Kind::Stream(Vec::new()));
        self.default_streams.insert(context, stream);
        context
    }

    /// An object of the current context.
    pub fn find(&mut self, handle: usize) -> &mut Kind {
        let object = self.objects.get_mut(&handle).expect("no such handle");
        assert_eq!(object.context, current(), "the handle belongs to another context");
        &mut object.kind
    }

    pub fn gpu(&self) -> &'static Gpu {
        match self.objects[&current()].kind {
            Kind::Context { gpu, retained: 1.. } => &GPUS[gpu],
            _ => panic!("the current context has been released"),
        }
    }

    pub fn queue(&mut self, stream: usize) -> &mut Vec<Work> {
        let stream = if stream == 0 { self.default_streams[&current()] } else { stream };
        let Kind::Stream(queue) = self.find(stream) else { panic!("not a stream") };
        queue
    }

    pub fn drain(&mut self, stream: usize) {
        std::mem::take(self.queue(stream)).into_iter().for_each(|work| work(&mut self.memory));
    }
}
