//! rusqlite's errors as ours, keeping the engine's code and position.

use rusqlite::{Error as Failure, ErrorCode};

use crate::error::Error;
use crate::sql::{lexer, row_too_large};

pub fn error(failure: Failure, sql: &str) -> Error {
    let (report, message, offset) = match failure {
        Failure::SqlInputError { error, msg, offset, .. } => (error, msg, usize::try_from(offset).ok()),
        Failure::SqliteFailure(report, message) => (report, message.unwrap_or_else(|| report.to_string()), None),
        Failure::MultipleStatement => return Error::read_only("a call runs one statement, and this has several"),
        other => return Error::sql(other.to_string()),
    };
    let position = offset.map(|offset| format!(", position {}", lexer::position(sql, offset))).unwrap_or_default();
    let message = format!("{message} (SQLite error {}{position})", report.extended_code);
    match report.code {
        ErrorCode::TooBig => row_too_large(),
        // An interrupt for any other reason has no caller left to tell.
        ErrorCode::OutOfMemory | ErrorCode::OperationInterrupted => out_of_memory(),
        ErrorCode::AuthorizationForStatementDenied => Error::read_only(message),
        // The extended codes are about a journal or WAL file that cannot be written.
        ErrorCode::ReadOnly if report.extended_code == rusqlite::ffi::SQLITE_READONLY => Error::read_only(message),
        ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => {
            Error::unavailable(message).hint("Another program is writing to it. Try again shortly.")
        }
        ErrorCode::ReadOnly
        | ErrorCode::NotADatabase
        | ErrorCode::DatabaseCorrupt
        | ErrorCode::CannotOpen
        | ErrorCode::SystemIoFailure => Error::unavailable(message),
        _ => Error::sql(message),
    }
}

pub fn out_of_memory() -> Error {
    Error::too_large("the statement needs more memory than SQLite may use")
        .hint("Filter earlier, or add a LIMIT to a large sort.")
}
