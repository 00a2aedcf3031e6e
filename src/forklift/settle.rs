//! Looks at keys that may differ until they are equal, mended or given up.

use super::Tally;
use super::suspect::{Fingerprint, HOT, Look, Suspect, Verdict};
use crate::api::forklift_state::KeyCounts;
use crate::fault::{Fault, Kind, Result};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::time::Duration;

/// This is far longer than a double write takes from the source to a destination.
const PAUSE: Duration = Duration::from_millis(250);
const LOOKS: usize = 5;

pub const KEPT: &str = "; it was kept, since deleteExtraKeys is not true";

#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// Mends what the copy has just written. It finishes even after the order to stop.
    Recheck,
    Repair,
    /// It works like `Repair`, but deletes no key, not even one that the source loses meanwhile.
    RepairValues,
    /// It only reports, and adds these words to each finding.
    Report(&'static str),
}

pub type Suspects<P> = BTreeMap<Bytes, Suspect<P>>;

/// One store, at the source and at one destination.
pub trait Sides {
    type Print: Fingerprint;

    fn tally(&self) -> &Tally;

    /// In the order of `keys`, which must be distinct.
    async fn look(&self, keys: Vec<Bytes>) -> Result<Vec<(Bytes, Result<Look<Self::Print>>)>>;

    /// Mends those `keys` that still look as they last did. One that cannot be mended leaves `suspects`.
    async fn mend(&self, keys: Vec<Bytes>, suspects: &mut Suspects<Self::Print>, aim: Aim) -> Result<()>;

    fn give_up(&self, key: &[u8], why: &str, aim: Aim);

    fn fail(&self, key: &[u8], fault: &Fault);
}

/// Each key ends up equal, or in the tally.
pub async fn settle<S: Sides>(sides: &S, keys: Vec<Bytes>, aim: Aim) -> Result<()> {
    let mut suspects: Suspects<S::Print> = keys.into_iter().map(|key| (key, Suspect::unseen())).collect();
    for round in 1..=LOOKS {
        if suspects.is_empty() {
            break;
        }
        if round > 1 {
            tokio::time::sleep(PAUSE).await;
        }
        let (mut still, mut counts) = (Vec::new(), KeyCounts::default());
        for (key, look) in sides.look(suspects.keys().cloned().collect()).await? {
            let Some(mut suspect) = suspects.remove(&key) else { continue };
            let look = match look {
                Err(fault) if fault.kind != Kind::Changed => {
                    sides.fail(&key, &fault);
                    continue;
                }
                look => look.ok(),
            };
            let is_extra = look.as_ref().is_some_and(|look| look.source.is_absent());
            match (suspect.judge(look), aim) {
                (Verdict::Equal, _) => counts.repaired += u64::from(suspect.was_mended),
                (Verdict::Leave(why), _) => sides.give_up(&key, &why, aim),
                (Verdict::Differs(how), Aim::Report(note)) => sides.give_up(&key, &format!("{how}{note}"), aim),
                (Verdict::Differs(how), Aim::RepairValues) if is_extra => {
                    sides.give_up(&key, &format!("{how}{KEPT}"), aim);
                }
                // A repair counts only once a later look has confirmed it.
                _ if round == LOOKS => sides.give_up(&key, HOT, aim),
                (verdict, _) => {
                    still.extend((verdict != Verdict::LookAgain).then(|| key.clone()));
                    suspects.insert(key, suspect);
                }
            }
        }
        sides.tally().count(counts);
        sides.mend(still, &mut suspects, aim).await?;
    }
    Ok(())
}
