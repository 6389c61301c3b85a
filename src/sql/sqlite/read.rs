//! One statement, with each value as SQLite itself turns it into text.

use std::fmt::Write;

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, Statement, ToSql};

use super::error::out_of_memory;
use super::{Sqlite, blocking, error};
use crate::error::{Error, Result};
use crate::sql::params::{Bound, number_in};
use crate::sql::pool::Pool;
use crate::sql::{Cap, MAX_ROW_BYTES, ReadQuery, Rows, row_too_large};

pub async fn read(pool: &Pool<Sqlite>, query: &ReadQuery, cap: Cap) -> Result<Rows> {
    let query = query.clone();
    let (connection, rows) = blocking(pool.lease().await?, move |sqlite| {
        // EXPLAIN never checks whether the schema has changed, and would miss a new index. Any real read does.
        if query.is_utility {
            sqlite.execute_batch("SELECT 1 FROM sqlite_schema LIMIT 0").map_err(|failure| error(failure, ""))?;
        }
        let mut statement = sqlite.prepare(&query.sql).map_err(|failure| error(failure, &query.sql))?;
        if !statement.readonly() && !query.is_utility {
            return Err(Error::read_only("the statement would change the database"));
        }
        let mut rows = Rows::new(cap);
        collect(sqlite, &mut statement, &query.params, &mut rows).map(|()| rows)
    })
    .await?;
    connection.release();
    rows
}

/// Runs a statement until it ends or `rows` is full.
pub fn collect(sqlite: &Connection, statement: &mut Statement<'_>, params: &[Bound], rows: &mut Rows) -> Result<()> {
    let is_read = !rows.from_write;
    let failed = |failure: rusqlite::Error| match failure.sqlite_error_code() {
        // A read fills only its temporary files, which are in memory.
        Some(ErrorCode::DiskFull) if is_read => out_of_memory(),
        _ => error(failure, ""),
    };
    for slot in 1..=statement.parameter_count() {
        let number = statement.parameter_name(slot).and_then(number_in).unwrap_or(slot);
        let param = params.get(number.wrapping_sub(1)).unwrap_or(&Bound::Null);
        statement.raw_bind_parameter(slot, param).map_err(failed)?;
    }
    let mut text = String::new();
    let mut found = statement.raw_query();
    while let Some(row) = found.next().map_err(failed)? {
        if !rows.begin_row() {
            if rows.from_write {
                continue;
            }
            break;
        }
        let mut size = 0;
        for column in 0..row.as_ref().column_count() {
            let value = row.get_ref(column).map_err(failed)?;
            size += value.as_bytes().map_or(0, <[u8]>::len);
            if size > MAX_ROW_BYTES {
                return Err(row_too_large());
            }
            match value {
                ValueRef::Null => rows.push(None),
                ValueRef::Integer(number) => rows.push(Some(itoa::Buffer::new().format(number))),
                ValueRef::Real(number) => rows.push(Some(real(sqlite, number, &mut text).map_err(failed)?)),
                ValueRef::Text(bytes) if let Ok(text) = str::from_utf8(bytes) => rows.push(Some(text)),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => rows.push_binary("X'", bytes, "'"),
            }
        }
    }
    drop(found);
    // Only now are they certain: the first step prepares again if the schema has changed.
    let name = |column| statement.column_name(column).map(str::to_owned).map_err(failed);
    rows.columns = (0..statement.column_count()).map(name).collect::<Result<_>>()?;
    Ok(())
}

/// Short plain decimals are the same in Rust and SQLite. For the rest, SQLite is asked.
fn real<'a>(sqlite: &Connection, number: f64, text: &'a mut String) -> rusqlite::Result<&'a str> {
    text.clear();
    let _ = write!(text, "{number:?}");
    if text.len() > 12 || !(0.001..1e10).contains(&number.abs()) {
        *text = sqlite.prepare_cached("SELECT CAST(? AS TEXT)")?.query_one([number], |row| row.get(0))?;
    }
    Ok(text)
}

impl ToSql for Bound {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Number(digits) if let Ok(whole) = digits.parse() => ValueRef::Integer(whole),
            Self::Number(digits) if let Ok(real) = digits.parse() => ValueRef::Real(real),
            Self::Number(text) | Self::Text(text) => ValueRef::Text(text.as_bytes()),
        }))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_real_is_printed_as_sqlite_prints_it() {
        let sqlite = Connection::open_in_memory().unwrap();
        let mut cast = sqlite.prepare("SELECT CAST(? AS TEXT)").unwrap();
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        for _ in 0..50_000 {
            let digits = random.random_range(-1_000_000_000_000_i64..1_000_000_000_000) >> random.random_range(0..40);
            let number: f64 = format!("{digits}e{}", random.random_range(-16..6)).parse().unwrap();
            let expected: String = cast.query_one([number], |row| row.get(0)).unwrap();
            assert_eq!(real(&sqlite, number, &mut String::new()).unwrap(), expected);
        }
    }
}
