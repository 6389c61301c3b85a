//! Where a tenant's calls with very long arguments run. Reading a megabyte of SQL would hold an async thread, and every
//! other tenant's calls behind it, for a fifth of a second.

use std::future::poll_fn;
use std::pin::pin;

use parking_lot::Mutex;

#[derive(Default)]
pub struct SlowLane(Mutex<()>);

impl SlowLane {
    /// Takes each step of `work` off the async threads, and no two steps at once, so that a tenant gets one core.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|context| {
            tokio::task::block_in_place(|| {
                let _alone = self.0.lock();
                work.as_mut().poll(context)
            })
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn other_tasks_go_on_during_a_step() {
        let work = async {
            let (sender, receiver) = mpsc::channel();
            tokio::spawn(async move { sender.send(7) });
            receiver.recv_timeout(Duration::from_secs(30))
        };
        assert_eq!(tokio::spawn(async { SlowLane::default().run(work).await }).await.unwrap(), Ok(7));
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn a_call_that_waits_leaves_the_lane_free() {
        let (lane, (sender, receiver)) = (SlowLane::default(), tokio::sync::oneshot::channel());
        let (received, _) = tokio::join!(biased; lane.run(receiver), lane.run(async { sender.send(7) }));
        assert_eq!(received, Ok(7));
    }
}
