//! A file system for SQLite whose temporary files are in its heap, so that a read cannot fill the disk.
//!
//! `temp_store = MEMORY` does that too, but then a sort is one list with an allocation for each row, and is ordered in
//! one step that cannot be paced or stopped. With files it works in compact runs that fit the processor's cache.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::sync::LazyLock;

use rusqlite::ffi::{self, sqlite3_file, sqlite3_vfs};

const NAME: &CStr = c"lookout";
/// A file's room is doubled as it grows. This keeps the last doubling from passing the heap's limit.
const MAX_FILE_BYTES: i64 = super::HEAP_PRESSURE - super::LARGE_GROWTH;

/// The name to open a database with. If it could not be registered, opening fails.
pub fn file_system() -> &'static CStr {
    static REGISTERED: LazyLock<()> = LazyLock::new(register);
    LazyLock::force(&REGISTERED);
    NAME
}

/// The platform's file system, and SQLite's own one in memory.
fn parts() -> Option<(&'static sqlite3_vfs, &'static sqlite3_vfs)> {
    // SAFETY: both are static, and are not unregistered.
    unsafe { ffi::sqlite3_vfs_find(ptr::null()).as_ref().zip(ffi::sqlite3_vfs_find(c"memdb".as_ptr()).as_ref()) }
}

fn register() {
    let Some((disk, memory)) = parts() else { return };
    let room = disk.szOsFile.max(memory.szOsFile);
    let both = sqlite3_vfs { zName: NAME.as_ptr(), xOpen: Some(open), szOsFile: room, ..*disk };
    // SAFETY: it lives for good. The methods that it keeps read only the fields that it keeps.
    unsafe { ffi::sqlite3_vfs_register(Box::leak(Box::new(both)), 0) };
}

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    name: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    out_flags: *mut c_int,
) -> c_int {
    let Some((disk, memory)) = parts() else { return ffi::SQLITE_CANTOPEN };
    // Temporary files, and only they, have no name.
    let system = if name.is_null() { memory } else { disk };
    let Some(open) = system.xOpen else { return ffi::SQLITE_CANTOPEN };
    // SAFETY: the arguments are SQLite's own, and `file` has room for either kind. An open file has its methods.
    unsafe {
        let status = open(ptr::from_ref(system).cast_mut(), name, file, flags, out_flags);
        if name.is_null()
            && status == ffi::SQLITE_OK
            && let Some(control) = (*(*file).pMethods).xFileControl
        {
            let mut limit = MAX_FILE_BYTES;
            control(file, ffi::SQLITE_FCNTL_SIZE_LIMIT, (&raw mut limit).cast());
        }
        status
    }
}
