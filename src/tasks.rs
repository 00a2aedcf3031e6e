//! Bounded concurrency.

use crate::fault::{Kind, Result};
use futures::future::LocalBoxFuture;
use futures::{FutureExt, Stream, StreamExt, TryStreamExt};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::{Instrument, Span};

/// Starts `work` at once, in its caller's span, and stops it when the result is dropped.
///
/// Work that runs ahead of its consumer needs a task: an unpolled future would sit on its permits while its timeouts run.
pub fn spawn<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send + Unpin + 'static {
    AbortOnDropHandle::new(tokio::spawn(work.in_current_span())).map(joined)
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    #[cfg(test)]
    if crate::testing::host::is_simulated() {
        return work();
    }
    joined(tokio::task::spawn_blocking(work).await)
}

/// Like `spawn`, for work that cannot move between threads. It gets a thread of its own.
pub fn spawn_apart<T: Send + 'static>(
    work: impl AsyncFnOnce() -> Result<T> + Send + 'static,
) -> LocalBoxFuture<'static, Result<T>> {
    #[cfg(test)]
    if crate::testing::host::is_simulated() {
        return AbortOnDropHandle::new(tokio::task::spawn_local(Box::pin(work()))).map(joined).boxed_local();
    }
    let (stop, runtime, span) = (CancellationToken::new(), Handle::current(), Span::current());
    let stopper = stop.clone().drop_guard();
    let stopped = || Err(Kind::Interrupted.because("its result is no longer wanted"));
    let result = spawn(blocking(move || {
        runtime.block_on(stop.run_until_cancelled(Box::pin(work()).instrument(span))).unwrap_or_else(stopped)
    }));
    result.inspect(|_| drop(stopper)).boxed_local()
}

fn joined<T>(result: Result<Result<T>, tokio::task::JoinError>) -> Result<T> {
    match result {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        Err(_) => Err(Kind::Interrupted.because("the process is shutting down")),
    }
}

/// Runs `work` on each item, `width` at a time, and gives the results in the items' order.
pub async fn each<I, T, F>(
    width: usize,
    items: impl IntoIterator<Item = I>,
    mut work: impl FnMut(I) -> F,
) -> Result<Vec<T>>
where
    F: Future<Output = Result<T>>,
{
    let mut items = items.into_iter().enumerate();
    let mut running = futures::stream::FuturesUnordered::new();
    let mut done = Vec::new();
    loop {
        while running.len() < width.max(1)
            && let Some((index, item)) = items.next()
        {
            running.push(numbered(index, work(item)));
        }
        let Some(result) = running.try_next().await? else { break };
        done.push(result);
    }
    done.sort_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, value)| value).collect())
}

async fn numbered<T>(index: usize, work: impl Future<Output = Result<T>>) -> Result<(usize, T)> {
    Ok((index, work.await?))
}

/// Yields the results in order, while up to `width` pieces of work run ahead.
pub fn ahead<T, F>(width: usize, work: impl Iterator<Item = F>) -> impl Stream<Item = Result<T>> + Unpin
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    futures::stream::iter(work).map(spawn).buffered(width.max(1))
}

/// 128 random bits, in hex.
pub fn unique_id() -> Result<String> {
    #[cfg(test)]
    if let Some(id) = crate::testing::host::unique_id() {
        return Ok(id);
    }
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| Kind::Unavailable.because(format!("no random numbers: {error}")))?;
    Ok(hex::encode(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_width_of_zero_still_does_the_work() {
        assert_eq!(each(0, [1, 2], |n| async move { Ok(n) }).await, Ok(vec![1, 2]));
        assert_eq!(ahead(0, [1, 2].into_iter().map(|n| async move { Ok(n) })).try_collect().await, Ok(vec![1, 2]));
    }
}
