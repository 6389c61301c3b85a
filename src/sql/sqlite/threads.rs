//! Runs statements off the async threads. Waking a thread costs more than a read by key, so a run of quick
//! statements shares one.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::{Error, Result};

/// A thread that has been on one statement for longer is not waited for.
const QUICK: Duration = Duration::from_micros(200);
/// How long a statement waits behind others before it gets a thread of its own.
const PATIENCE: Duration = Duration::from_millis(1);

pub static THREADS: Threads = Threads::new();

/// Run by whichever thread takes it first.
type Job = Mutex<Option<Box<dyn FnOnce() + Send>>>;

pub struct Threads(Mutex<Queue>);

struct Queue {
    /// Weak, so that a job and its connection go as soon as its caller does.
    jobs: VecDeque<Weak<Job>>,
    /// When a thread was last started or took a job. `None` once one has found nothing to do.
    moved_at: Option<Instant>,
}

impl Threads {
    const fn new() -> Self {
        Self(Mutex::new(Queue { jobs: VecDeque::new(), moved_at: None }))
    }

    pub async fn run<T: Send + 'static>(&'static self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (sender, mut receiver) = oneshot::channel();
        let job: Arc<Job> = Arc::new(Mutex::new(Some(Box::new(move || drop(sender.send(work()))))));
        if self.enqueue(&job) {
            tokio::task::spawn_blocking(|| self.drain());
        }
        if let Ok(result) = tokio::time::timeout(PATIENCE, &mut receiver).await {
            return result.map_err(Error::internal);
        }
        if let Some(work) = take(&job) {
            tokio::task::spawn_blocking(|| {
                work();
                self.drain();
            });
        }
        receiver.await.map_err(Error::internal)
    }

    /// Says whether a thread must be started for it.
    fn enqueue(&self, job: &Arc<Job>) -> bool {
        let (mut queue, now) = (self.0.lock(), Instant::now());
        queue.jobs.push_back(Arc::downgrade(job));
        let is_stalled = queue.moved_at.is_none_or(|moved_at| now - moved_at > QUICK);
        if is_stalled {
            queue.moved_at = Some(now);
        }
        is_stalled
    }

    fn drain(&self) {
        while let Some(job) = self.next() {
            if let Some(work) = job.upgrade().and_then(|job| take(&job)) {
                work();
            }
        }
    }

    fn next(&self) -> Option<Weak<Job>> {
        let mut queue = self.0.lock();
        let job = queue.jobs.pop_front();
        queue.moved_at = job.is_some().then(Instant::now);
        job
    }
}

fn take(job: &Job) -> Option<Box<dyn FnOnce() + Send>> {
    job.lock().take()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use futures::FutureExt;
    use futures::future::try_join_all;

    use super::*;

    #[tokio::test]
    async fn no_job_waits_for_another_to_end() {
        static THREADS: Threads = Threads::new();
        let all_running = Arc::new(Barrier::new(20));
        let jobs = (0..20).map(|number| {
            let all_running = all_running.clone();
            THREADS.run(move || (all_running.wait(), number).1)
        });
        let results = tokio::time::timeout(Duration::from_secs(30), try_join_all(jobs)).await;
        assert_eq!(results.unwrap().unwrap(), Vec::from_iter(0..20));
    }

    #[tokio::test]
    async fn a_panic_fails_only_its_own_job() {
        static THREADS: Threads = Threads::new();
        let (failed, next) = tokio::join!(THREADS.run(|| unreachable!("on purpose")), THREADS.run(|| 7));
        assert!(failed.is_err());
        assert_eq!(next.unwrap(), 7);
    }

    #[tokio::test]
    async fn a_waiting_job_goes_with_its_caller() {
        static THREADS: Threads = Threads::new();
        THREADS.0.lock().moved_at = Some(Instant::now() + Duration::from_secs(3600));
        let connection = Arc::new(());
        let held = connection.clone();
        assert!(THREADS.run(move || drop(held)).now_or_never().is_none());
        assert_eq!(Arc::strong_count(&connection), 1);
    }
}
