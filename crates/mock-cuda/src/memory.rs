//! Allocations that know which of their bytes have been written.

use std::collections::BTreeMap;
use std::ops::Range;

/// Addresses on the GPUs start here, where the CPU faults.
const FIRST_ADDRESS: u64 = 1 << 62;

#[derive(Clone)]
pub struct Bytes {
    values: Vec<u8>,
    written: Vec<bool>,
}

impl Bytes {
    pub fn new(len: usize) -> Bytes {
        Bytes { values: vec![0xff; len], written: vec![false; len] }
    }

    fn range(&self, offset: u64, len: usize) -> Range<usize> {
        let room = (self.values.len() as u64).saturating_sub(offset);
        assert!(len as u64 <= room, "{len} bytes at {offset} overrun {}", self.values.len());
        offset as usize..offset as usize + len
    }

    #[inline]
    pub fn read(&self, offset: u64, bytes: &mut [u8]) {
        let range = self.range(offset, bytes.len());
        assert!(!self.written[range.clone()].contains(&false), "nothing was written at {offset}");
        bytes.copy_from_slice(&self.values[range]);
    }

    #[inline]
    pub fn write(&mut self, offset: u64, bytes: &[u8]) {
        let range = self.range(offset, bytes.len());
        self.written[range.clone()].fill(true);
        self.values[range].copy_from_slice(bytes);
    }
}

#[derive(Default)]
pub struct Memory {
    /// By address, with the context that each belongs to.
    allocations: BTreeMap<u64, (usize, Bytes)>,
    /// Page-locked memory on the host, by address.
    pub pinned: BTreeMap<usize, Vec<u128>>,
    used: u64,
}

impl Memory {
    pub fn allocate(&mut self, context: usize, len: usize) -> u64 {
        let address = FIRST_ADDRESS + self.used;
        self.used += len.next_multiple_of(256) as u64 + (1 << 32);
        self.allocations.insert(address, (context, Bytes::new(len)));
        address
    }

    pub fn free(&mut self, context: usize, address: u64) {
        assert_eq!(self.allocations.remove(&address).expect("not an allocation").0, context);
    }

    /// The allocation of this context that holds an address, and the offset within it.
    pub fn find(&mut self, context: usize, address: u64) -> Option<(&mut Bytes, u64)> {
        let (start, (owner, bytes)) = self.allocations.range_mut(..=address).next_back()?;
        (*owner == context && address - start < bytes.values.len() as u64)
            .then_some((bytes, address - start))
    }

    pub fn expect(&mut self, context: usize, address: u64) -> (&mut Bytes, u64) {
        self.find(context, address).unwrap_or_else(|| panic!("{address:#x} is not on this GPU"))
    }

    /// Page-locked bytes, without which a copy would not overlap with kernels.
    pub fn host(&mut self, address: usize, len: usize) -> *mut u8 {
        let (start, values) =
            self.pinned.range_mut(..=address).next_back().expect("not page-locked");
        assert!(address + len <= start + size_of_val(&values[..]), "not page-locked");
        values.as_mut_ptr().cast::<u8>().wrapping_add(address - start)
    }

    pub fn is_on_host(address: u64) -> bool {
        address < FIRST_ADDRESS
    }
}
