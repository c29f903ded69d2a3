//! A block's shared memory, which notices accesses that no barrier keeps apart.

/// Stands for more than one warp or lane.
const SEVERAL: u8 = u8::MAX;

/// Who made an access, and how many barriers the block and the warp had passed.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub block_barriers: u16,
    pub warp_barriers: u32,
    pub warp: u8,
    pub lane: u8,
}

impl Access {
    #[inline]
    fn precedes(self, next: Access) -> bool {
        self.block_barriers < next.block_barriers
            || (self.warp == next.warp
                && (self.warp_barriers < next.warp_barriers || self.lane == next.lane))
    }
}

#[derive(Clone, Copy, Default)]
struct Word {
    value: u32,
    written: Option<Access>,
    read: Option<Access>,
}

pub struct Shared(Vec<Word>);

impl Shared {
    pub fn new(bytes: usize) -> Shared {
        Shared(vec![Word::default(); bytes / 4])
    }

    #[inline]
    fn word(&mut self, address: u64, now: Access) -> &mut Word {
        let word = self.0.get_mut(address as usize / 4).expect("beyond the block's shared memory");
        assert!(
            word.written.is_none_or(|then| then.precedes(now)),
            "{now:?} races a write at {address}"
        );
        word
    }

    #[inline]
    pub fn read(&mut self, address: u64, now: Access) -> u32 {
        let word = self.word(address, now);
        assert!(word.written.is_some(), "nothing was written at {address} in shared memory");
        word.read = Some(match word.read {
            Some(then) if !then.precedes(now) => Access {
                warp: if then.warp == now.warp { now.warp } else { SEVERAL },
                lane: SEVERAL,
                ..now
            },
            _ => now,
        });
        word.value
    }

    #[inline]
    pub fn write(&mut self, address: u64, value: u32, now: Access) {
        let word = self.word(address, now);
        assert!(
            word.read.is_none_or(|then| then.precedes(now)),
            "{now:?} races a read at {address}"
        );
        *word = Word { value, written: Some(now), read: None };
    }
}
