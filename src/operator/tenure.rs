//! Until when this replica may act. That is a time on its own clock, so it needs no word from anyone to stop.

use futures::Stream;
use std::pin::pin;
use std::task::Poll;
use std::time::Instant;
use tokio::sync::watch;

#[derive(Clone)]
pub struct Tenure(watch::Sender<Option<Instant>>);

impl Default for Tenure {
    fn default() -> Self {
        Self(watch::Sender::new(None))
    }
}

fn lasts(end: &Option<Instant>) -> bool {
    end.is_some_and(|end| Instant::now() < end)
}

impl Tenure {
    pub fn holds(&self) -> bool {
        lasts(&self.0.borrow())
    }

    pub fn set(&self, end: Option<Instant>) {
        self.0.send_if_modified(|known| !lasts(&std::mem::replace(known, end)) && lasts(&end));
    }

    /// An item each time that a term begins, also after the shortest lapse: work may have been dropped in it.
    pub fn beginnings(&self) -> impl Stream<Item = ()> + use<> {
        futures::stream::unfold(self.0.subscribe(), async |mut terms| terms.changed().await.ok().map(|()| ((), terms)))
    }

    /// Drops `work` rather than let it take a step after the term, as it would in a process that was frozen.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, terms) = (pin!(work), self.0.subscribe());
        let is_same_term = || self.holds() && terms.has_changed().is_ok_and(|has_changed| !has_changed);
        std::future::poll_fn(|cx| if is_same_term() { work.as_mut().poll(cx).map(Some) } else { Poll::Ready(None) })
            .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::{FutureExt, StreamExt};
    use std::time::Duration;

    fn later() -> Option<Instant> {
        Some(Instant::now() + Duration::from_secs(3600))
    }

    #[tokio::test]
    async fn work_takes_no_step_once_its_term_has_run_out() {
        let tenure = Tenure::default();
        assert_eq!(tenure.during(async { 1 }).await, None);
        for (changes, expected) in
            [(vec![later()], Some(1)), (vec![Some(Instant::now())], None), (vec![None, later()], None)]
        {
            tenure.set(later());
            let work = async {
                changes.into_iter().for_each(|end| tenure.set(end));
                tokio::task::yield_now().await;
                1
            };
            assert_eq!(tenure.during(work).await, expected);
        }
    }

    #[test]
    fn a_renewal_in_time_begins_no_term_and_a_late_one_does() {
        let tenure = Tenure::default();
        let mut beginnings = pin!(tenure.beginnings());
        let mut begins = |end| {
            tenure.set(end);
            beginnings.next().now_or_never().is_some()
        };
        assert_eq!([later(), later(), Some(Instant::now()), later()].map(&mut begins), [true, false, false, true]);
    }
}
