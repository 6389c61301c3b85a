//! SQLite runs on this process's own cores, so one tenant's long statements together get at most half of them.

use std::num::NonZeroU32;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long a statement runs before it must take turns.
pub const HEAD_START: Duration = Duration::from_millis(4);
/// Short, because another tenant's call that wakes on the same core may wait for the turn to end.
const TURN: Duration = Duration::from_micros(400);
/// Between the turns of statements that queue, so that such a call runs before the next one. Yielding would do that
/// too, but on a busy machine Linux then all but starves the thread.
const GAP: Duration = Duration::from_micros(100);

static CORES: LazyLock<NonZeroU32> = LazyLock::new(|| {
    let half = std::thread::available_parallelism().map_or(0, |cores| cores.get() / 2);
    NonZeroU32::new(half as u32).unwrap_or(NonZeroU32::MIN)
});

/// Hands out turns by the clock. Nothing is held, so a statement that blocks keeps no other waiting.
#[derive(Debug, Default)]
pub struct Pace {
    next_turn: Mutex<Option<Instant>>,
}

impl Pace {
    /// Blocks until the caller's turn, and gives the moment at which that ends. A statement alone never waits.
    pub fn wait_for_turn(&self) -> Instant {
        let now = Instant::now();
        let start = self.book(now, *CORES);
        std::thread::sleep(start - now);
        start + TURN
    }

    fn book(&self, now: Instant, cores: NonZeroU32) -> Instant {
        let mut next_turn = self.next_turn.lock();
        let start = next_turn.filter(|next| *next > now).map_or(now, |next| next + GAP / cores.get());
        *next_turn = Some(start + TURN / cores.get());
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_overlap_no_more_than_there_are_cores() {
        let (pace, now, two) = (Pace::default(), Instant::now(), NonZeroU32::new(2).unwrap());
        let waits = [(); 4].map(|()| pace.book(now, two) - now);
        assert_eq!(waits, [0, 1, 2, 3].map(|turns| (TURN + GAP) * turns / 2));
        for alone in [now + TURN * 9, now + TURN * 10] {
            assert_eq!(pace.book(alone, two), alone);
        }
    }
}
