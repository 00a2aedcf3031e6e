//! Acts at a chosen request of a worker's.

use super::*;
use crate::fault::Kind;
use crate::testing::network::Network;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// It is long enough for a whole step of another worker's, and too short for a lock to expire.
const PAUSE: Duration = Duration::from_secs(10);

/// Tells whether the chosen request has come.
pub struct Moment(CancellationToken);

impl Moment {
    pub fn has_come(&self) -> bool {
        self.0.is_cancelled()
    }

    pub async fn come(&self) {
        tokio::time::timeout(Duration::from_secs(3600), self.0.cancelled()).await.expect("the request never came");
    }
}

/// Matches only the one with this number, from 1, of the requests that match.
pub fn nth(number: usize, mut matches: impl FnMut(&Request) -> bool) -> impl FnMut(&Request) -> bool {
    let mut seen = 0;
    move |request| {
        matches(request) && {
            seen += 1;
            seen == number
        }
    }
}

/// The requests that match fail in this way until the rules are cleared.
pub fn fail(sites: &Sites, kind: Kind, matches: impl Fn(&Request) -> bool + Send + 'static) {
    sites.network.rule(move |request| matches(request).then(|| Fate::Fail(kind.because("the server said no"))));
}

impl Network {
    fn at_first(
        &self,
        mut matches: impl FnMut(&Request) -> bool + Send + 'static,
        decide: impl FnOnce() -> Option<Fate> + Send + 'static,
    ) -> Moment {
        let (moment, mut decide) = (CancellationToken::new(), Some(decide));
        let come = moment.clone();
        self.rule(move |request| {
            let decide = decide.take_if(|_| matches(request))?;
            come.cancel();
            decide()
        });
        Moment(moment)
    }

    /// Acts as a writer just before the server sees the first request that matches.
    pub fn once(
        &self,
        matches: impl FnMut(&Request) -> bool + Send + 'static,
        act: impl FnOnce() + Send + 'static,
    ) -> Moment {
        self.at_first(matches, || {
            act();
            None
        })
    }

    /// Gives the first request that matches this fate.
    pub fn strike(&self, matches: impl FnMut(&Request) -> bool + Send + 'static, fate: Fate) -> Moment {
        self.at_first(matches, || Some(fate))
    }

    /// Holds the first request that matches for a while, so that the test can run another step meanwhile.
    pub fn pause(&self, matches: impl FnMut(&Request) -> bool + Send + 'static) -> Moment {
        self.strike(matches, Fate::Delay(PAUSE))
    }
}

impl Sites {
    /// Runs a step, whose `nth` request that counts, from 1, gets the fate `Kill` or `KillAfter`.
    /// Gives its report if it ended first.
    pub async fn run_until_killed(
        &self,
        action: Action,
        counts: impl Fn(&Request) -> bool + Send + 'static,
        nth: usize,
        fate: Fate,
    ) -> Option<Told> {
        let (step, mut seen) = (self.step(action), 0);
        let worker = step.holder.clone().unwrap();
        let is_nth = move |request: &Request| {
            seen += usize::from(*request.worker == *worker && counts(request));
            seen == nth
        };
        self.network.strike(is_nth, fate);
        self.start(step).finish().await
    }
}
