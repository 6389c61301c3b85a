//! SQLite, which runs inside this process and so is limited in memory, disk and time.

pub mod authorizer;
mod error;
mod pace;
mod read;
mod temp_files;
mod threads;

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{InterruptHandle, OpenFlags};

pub use self::error::error;
pub use self::pace::Pace;
pub use self::read::{collect, read};
use super::pool::{Connector, Lease};
use super::url::SqlitePath;
use super::{MAX_ROW_BYTES, Reach, sample};
use crate::error::{Error, Result};

/// For all of SQLite in the process, the store included.
const HEAP_LIMIT: i64 = 512 << 20;
/// Past this, statements that have themselves grown by `LARGE_GROWTH` are stopped, which leaves room for the others.
const HEAP_PRESSURE: i64 = 384 << 20;
const LARGE_GROWTH: i64 = 32 << 20;
/// Past this, a connection gives up its cached pages between statements, so that idle ones do not add up.
const KEEP_PAGES_BELOW: i64 = 32 << 20;
const CHECK_EVERY_STEPS: i32 = 2000;
const WAIT_FOR_WRITER: Duration = Duration::from_secs(5);

pub struct Sqlite {
    pub path: SqlitePath,
    pub reach: Reach,
    pub writable: bool,
}

pub struct Connection {
    pub sqlite: rusqlite::Connection,
    file: PathBuf,
    identity: FileIdentity,
    watch: Arc<Watch>,
}

/// Shared with the thread that runs the statement.
struct Watch {
    interrupt: InterruptHandle,
    /// An interrupt that comes before the statement starts is forgotten, and this is not.
    stopped: AtomicBool,
    heap_at_start: AtomicI64,
    pace: Arc<Pace>,
    turn_ends: Mutex<Instant>,
}

impl Watch {
    fn keep_pace(&self) {
        let mut turn_ends = self.turn_ends.lock();
        if Instant::now() >= *turn_ends {
            *turn_ends = self.pace.wait_for_turn();
        }
    }

    fn must_stop(&self) -> bool {
        let heap = heap_used();
        self.stopped.load(Ordering::Relaxed)
            || (heap > HEAP_PRESSURE && heap - self.heap_at_start.load(Ordering::Relaxed) > LARGE_GROWTH)
    }
}

#[allow(unsafe_code)]
fn heap_used() -> i64 {
    // SAFETY: it takes no argument, and reads a counter under SQLite's own mutex.
    unsafe { rusqlite::ffi::sqlite3_memory_used() }
}

struct StopOnDrop(Option<Arc<Watch>>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        if let Some(watch) = &self.0 {
            watch.stopped.store(true, Ordering::Relaxed);
            watch.interrupt.interrupt();
        }
    }
}

/// Runs `work` off the async threads. Dropping the future stops its statement, and closes the connection.
pub async fn blocking<T: Send + 'static>(
    mut connection: Lease<Sqlite>,
    work: impl FnOnce(&mut rusqlite::Connection) -> T + Send + 'static,
) -> Result<(Lease<Sqlite>, T)> {
    let mut stop = StopOnDrop(Some(connection.watch.clone()));
    let task = threads::THREADS.run(move || {
        let heap = heap_used();
        connection.watch.heap_at_start.store(heap, Ordering::Relaxed);
        // The first turn is not waited for, so a quick statement never queues behind long ones.
        *connection.watch.turn_ends.lock() = Instant::now() + pace::HEAD_START;
        let result = work(&mut connection.sqlite);
        if heap > KEEP_PAGES_BELOW {
            let _ = connection.sqlite.release_memory();
        }
        (connection, result)
    });
    let finished = task.await;
    stop.0 = None;
    finished
}

impl Connector for Sqlite {
    type Connection = Connection;

    async fn connect(&self) -> Result<Connection> {
        let (path, reach, writable) = (self.path.clone(), self.reach.clone(), self.writable);
        tokio::task::spawn_blocking(move || open(path.resolve(), &reach, writable)).await.map_err(Error::internal)?
    }

    /// An export or a restore replaces the file, and an open connection would go on reading the old one.
    fn is_usable(&self, connection: &Connection) -> bool {
        connection.file.metadata().is_ok_and(|metadata| identity(&metadata) == connection.identity)
    }

    async fn abandon(&self, _: Connection) {}
}

fn open(file: &Path, reach: &Reach, writable: bool) -> Result<Connection> {
    let cannot_open = |cause: &dyn std::fmt::Display| {
        Error::unavailable(format!("cannot open the SQLite file {}: {cause}", file.display()))
    };
    if reach.sample.as_deref() == Some(file) && !file.exists() {
        sample::generate(file).map_err(|error| cannot_open(&error))?;
    }
    let metadata = file.metadata().map_err(|error| cannot_open(&error))?;
    if !metadata.is_file() {
        return Err(cannot_open(&"it is not a regular file"));
    }
    if reach.private_files.covers(file, &metadata) {
        return Err(Error::forbidden("Lookout's own files cannot be opened as a database"));
    }
    let mut flags = OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags |= if writable { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
    // A caller's path was checked with its links resolved, so a link now is a swap since the check.
    flags.set(OpenFlags::SQLITE_OPEN_NOFOLLOW, reach.egress.is_some());
    let opened = match writable {
        true => rusqlite::Connection::open_with_flags(file, flags),
        false => rusqlite::Connection::open_with_flags_and_vfs(file, flags, temp_files::file_system()),
    };
    let mut sqlite = opened.map_err(|error| cannot_open(&error))?;
    let watch = Arc::new(Watch {
        interrupt: sqlite.get_interrupt_handle(),
        stopped: AtomicBool::new(false),
        heap_at_start: AtomicI64::new(0),
        pace: reach.pace.clone(),
        turn_ends: Mutex::new(Instant::now()),
    });
    confine(&mut sqlite, watch.clone(), writable).map_err(|failure| error(failure, ""))?;
    Ok(Connection { sqlite, file: file.to_owned(), identity: identity(&metadata), watch })
}

fn confine(sqlite: &mut rusqlite::Connection, watch: Arc<Watch>, writable: bool) -> rusqlite::Result<()> {
    sqlite.busy_timeout(WAIT_FOR_WRITER)?;
    sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    sqlite.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES as i32)?;
    sqlite.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    sqlite.pragma_update_and_check(None, "hard_heap_limit", HEAP_LIMIT, |_| Ok(()))?;
    // Either way sorts count against the heap limit. A writer has no `temp_files`, so "full" means its disk.
    sqlite.pragma_update(None, "temp_store", if writable { "MEMORY" } else { "FILE" })?;
    sqlite.pragma_update(None, "cache_size", -1000)?;
    let check = move || {
        watch.keep_pace();
        watch.must_stop()
    };
    sqlite.progress_handler(CHECK_EVERY_STEPS, Some(check))?;
    if writable { Ok(()) } else { sqlite.authorizer(Some(authorizer::reads_only)) }
}

type FileIdentity = (u64, u64);

#[cfg(unix)]
fn identity(metadata: &Metadata) -> FileIdentity {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

/// An open file cannot be replaced there.
#[cfg(not(unix))]
fn identity(_: &Metadata) -> FileIdentity {
    (0, 0)
}
