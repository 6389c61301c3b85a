//! The one call path. HTTP, stdio and the console all come through [`App::call`].

mod app;
pub mod catalog;
mod forward;
mod live;
mod record;
pub mod upkeep;

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures::FutureExt;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub use self::app::App;
pub use self::live::{ADMIN_TOKEN_NAME, Live};
use crate::answer;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::store::audit::Record;
use crate::telemetry;
use crate::tenant::Caller;
use crate::tools::{Call, Effect, JsonObject, Tool};

/// Time past the deadline in which a read can hand over its partial answer.
const READ_GRACE: Duration = Duration::from_millis(500);
/// Time past the deadline in which a commit can finish.
const WRITE_GRACE: Duration = Duration::from_secs(30);
const RECORD_WRITE_WITHIN: Duration = Duration::from_secs(5);
/// SQL of this length takes a millisecond or two to read, at worst.
const LONG_ARGUMENT_BYTES: usize = 8 << 10;

impl App {
    /// Runs a tool by name. To stop it, cancel `cancelled` and keep polling, so that the call is still recorded.
    pub async fn call(
        &self,
        caller: Caller,
        name: &str,
        arguments: JsonObject,
        cancelled: CancellationToken,
    ) -> Result<String> {
        let tool = catalog::find(&caller, name);
        self.call_found(caller, name, tool, arguments, cancelled).await
    }

    /// As [`App::call`], for work that is not in the catalog, such as reading a resource.
    pub async fn call_found(
        &self,
        caller: Caller,
        name: &str,
        tool: Result<Cow<'_, Tool>>,
        arguments: JsonObject,
        cancelled: CancellationToken,
    ) -> Result<String> {
        let _in_flight = self.in_flight.token();
        let started = Instant::now();
        let limits = *caller.limits();
        let mut record = record::begin(&caller, name, &arguments);

        let result = async {
            // Counted even if there is no such tool, since it still costs an audit record.
            caller.tenant.quota.count(&caller.identity.root).await?;
            let tool = tool.as_deref().map_err(Clone::clone)?;
            let _turn = caller.tenant.quota.turn().await?;
            let call = Call { caller, deadline: Deadline::or_cancelled(limits.timeout, cancelled.clone()) };
            if tool.effect == Effect::Reads {
                return tokio::select! {
                    biased;
                    result = run(tool, call.clone(), arguments) => result,
                    _ = tokio::time::timeout(limits.timeout + READ_GRACE, cancelled.cancelled()) => Err(call.deadline.error()),
                };
            }
            self.record_before_writing(&mut record).await?;
            tokio::time::timeout(limits.timeout + WRITE_GRACE, run(tool, call, arguments)).await.unwrap_or_else(|_| {
                Err(Error::unavailable("no reply came, so the outcome is unknown")
                    .hint("Check whether it happened before trying again."))
            })
        };
        let result = result.await.map(|text| answer::bound(text, limits.answer_chars));
        let result = result.map_err(|error| bound_error(error, limits.answer_chars));

        record.duration = started.elapsed();
        record.size = result.as_ref().map_or_else(|error| error.to_string().len(), String::len);
        let outcome = match &result {
            Ok(_) => "ok",
            Err(_) if cancelled.is_cancelled() && !record.is_write => "cancelled",
            Err(error) => error.code.as_str(),
        };
        record.outcome = outcome.to_owned();
        telemetry::note_call(&record.tenant, known_name(name, &tool), outcome, record.duration);
        self.audit.push(record);
        result
    }

    async fn record_before_writing(&self, record: &mut Record) -> Result<()> {
        record.is_write = true;
        let stored = async {
            tokio::time::timeout(RECORD_WRITE_WITHIN, self.store.append_audit(std::slice::from_ref(record))).await?
        };
        stored.await.map_err(|error| {
            tracing::error!("refused a write, because it could not be recorded: {error:#}");
            Error::unavailable("the audit trail cannot be written, so nothing was changed")
        })
    }
}

/// The name of a call's tool for telemetry, which never repeats a name that the caller made up.
pub fn known_name<'a>(name: &'a str, tool: &'a Result<Cow<'_, Tool>>) -> Option<&'a str> {
    match tool {
        Ok(tool) => Some(&tool.name),
        Err(_) => catalog::BUILT_IN.iter().any(|tool| tool.name == name).then_some(name),
    }
}

async fn run(tool: &Tool, call: Call, arguments: JsonObject) -> Result<String> {
    let is_long = arguments.values().filter_map(Value::as_str).any(|text| text.len() > LONG_ARGUMENT_BYTES);
    let tenant = is_long.then(|| call.caller.tenant.clone());
    let work = pin!(AssertUnwindSafe(forward::run(tool, call, arguments)).catch_unwind());
    let finished = match tenant {
        Some(tenant) => tenant.slow_lane.run(work).await,
        None => work.await,
    };
    finished.unwrap_or_else(|_| Err(Error::internal(format!("{} panicked", tool.name))))
}

/// An engine's message can repeat a huge value.
fn bound_error(error: Error, max_chars: usize) -> Error {
    let hint = answer::bound(error.next_step().to_owned(), max_chars / 2);
    let room = max_chars - hint.chars().count() - error.code.as_str().len() - ": \n".len();
    Error::new(error.code, answer::bound(error.message, room)).hint(hint)
}
