//! How many bytes of files are on their way at once.
//!
//! A long link needs many. On a thin one they would share so little that each request timed out. So the window starts
//! small, and grows up to the memory that it is given while requests end soon.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

pub const FIRST_BYTES: u64 = 48 << 20;
/// It is a fraction of any request's timeout.
const SOON: Duration = Duration::from_secs(10);

/// It counts in KiB.
pub struct Window {
    free: Semaphore,
    size: AtomicU32,
    most: u32,
}

/// A part of the window, which is freed when this is dropped.
pub struct Room<'a> {
    window: &'a Window,
    permit: Option<SemaphorePermit<'a>>,
}

fn kib(bytes: u64) -> u32 {
    bytes.div_ceil(1024).try_into().unwrap_or(u32::MAX)
}

impl Window {
    pub fn new(most_bytes: u64) -> Self {
        let size = kib(most_bytes.min(FIRST_BYTES));
        Self { free: Semaphore::new(size as usize), size: size.into(), most: kib(most_bytes) }
    }

    /// What is larger than the window gets all of it.
    pub async fn reserve(&self, bytes: u64) -> Room<'_> {
        Room { window: self, permit: self.free.acquire_many(kib(bytes).min(self.size.load(Relaxed))).await.ok() }
    }
}

impl Room<'_> {
    /// Widens the window by this room, if `work` on it ends well and soon.
    pub async fn timed<T, E>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let (began, Window { free, size, most }) = (Instant::now(), self.window);
        let result = work.await;
        if let Some(permit) = self.permit.as_ref().filter(|_| result.is_ok() && began.elapsed() < SOON) {
            let wider = |size: u32| size.saturating_add(permit.num_permits() as u32).min(*most);
            let (Ok(before) | Err(before)) = size.fetch_update(Relaxed, Relaxed, |size| Some(wider(size)));
            free.add_permits((wider(before) - before) as usize);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::host::simulate;

    #[test]
    fn it_grows_while_requests_end_soon_and_never_beyond_its_memory() {
        simulate(async {
            let window = Window::new(100 << 20);
            for (seconds, mib) in [(11, 48), (9, 96), (9, 100), (9, 100)] {
                let request = async {
                    tokio::time::sleep(Duration::from_secs(seconds)).await;
                    Ok::<_, ()>(())
                };
                window.reserve(FIRST_BYTES).await.timed(request).await.unwrap();
                assert_eq!(window.free.available_permits(), mib << 10);
            }
        })
    }
}
