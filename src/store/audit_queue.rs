//! Holds audit records so that calls never wait for the store, and writes them in batches.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Store;
use super::audit::Record;

/// What may wait while the store is down.
const MAX_WAITING_BYTES: usize = 32 << 20;
const MAX_BATCH: usize = 2048;
const GATHER: Duration = Duration::from_millis(100);
/// Each tenant in a batch costs pages and totals of its own, so with many of them it pays to write less often.
const GATHER_PER_TENANT: Duration = Duration::from_millis(10);
const MAX_GATHER: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(1);
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct AuditQueue {
    store: Store,
    waiting: Mutex<Waiting>,
    /// The records being written, by tenant. Each is kept until the store confirms it.
    writing: tokio::sync::Mutex<Vec<Record>>,
    arrived: Notify,
    dropped: AtomicU64,
}

#[derive(Default)]
struct Waiting {
    records: Vec<Record>,
    /// These two also count the records being written.
    count: usize,
    bytes: usize,
}

fn weight(record: &Record) -> usize {
    256 + record.arguments.len()
}

impl AuditQueue {
    pub fn start(store: Store) -> Arc<Self> {
        let queue = Arc::new(Self {
            store,
            waiting: Mutex::default(),
            writing: tokio::sync::Mutex::default(),
            arrived: Notify::new(),
            dropped: AtomicU64::new(0),
        });
        tokio::spawn(queue.clone().write_forever());
        queue
    }

    pub fn push(&self, record: Record) {
        let mut waiting = self.waiting.lock();
        if waiting.bytes >= MAX_WAITING_BYTES && !record.is_write {
            let dropped = self.dropped.fetch_add(1, Ordering::Relaxed) + 1;
            if dropped.is_power_of_two() {
                tracing::error!(dropped, "the audit queue is full, so records are being dropped");
            }
            return;
        }
        waiting.bytes += weight(&record);
        waiting.count += 1;
        waiting.records.push(record);
        if waiting.records.len() == 1 {
            self.arrived.notify_one();
        }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.lock().count
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    async fn write_forever(self: Arc<Self>) {
        let mut tenants = 0;
        loop {
            self.arrived.notified().await;
            tokio::time::sleep((GATHER_PER_TENANT * tenants as u32).clamp(GATHER, MAX_GATHER)).await;
            tenants = self.flush_until_stored().await;
        }
    }

    async fn flush_until_stored(&self) -> usize {
        let mut failures = 0_u64;
        loop {
            match self.flush().await {
                Ok(tenants) => {
                    if failures > 0 {
                        tracing::info!(dropped = self.dropped(), "the store is taking audit records again");
                    }
                    return tenants;
                }
                Err(error) => {
                    failures += 1;
                    if failures.is_power_of_two() {
                        let (waiting, dropped) = (self.waiting(), self.dropped());
                        tracing::warn!(waiting, dropped, "audit records must wait: {error:#}");
                    }
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    /// Writes all that was waiting when it was called, and says how many tenants that was for.
    pub async fn flush(&self) -> anyhow::Result<usize> {
        let mut writing = self.writing.lock().await;
        // What a failed try left goes first and in the same batches, since the store may have taken one after all.
        self.write(&mut writing).await?;
        *writing = std::mem::take(&mut self.waiting.lock().records);
        writing.sort_by(|a, b| a.tenant.cmp(&b.tenant));
        let tenants = writing.chunk_by(|a, b| a.tenant == b.tenant).count();
        self.write(&mut writing).await?;
        *writing = Vec::new();
        Ok(tenants)
    }

    async fn write(&self, records: &mut Vec<Record>) -> anyhow::Result<()> {
        while !records.is_empty() {
            let count = records.len().min(MAX_BATCH);
            tokio::time::timeout(WRITE_TIMEOUT, self.store.append_audit(&records[..count])).await??;
            let bytes: usize = records.drain(..count).map(|record| weight(&record)).sum();
            let mut waiting = self.waiting.lock();
            waiting.count -= count;
            waiting.bytes -= bytes;
        }
        Ok(())
    }
}
