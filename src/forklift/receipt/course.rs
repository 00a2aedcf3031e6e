//! Decides, from what the destinations hold under a job's name, whether the job may run.

use super::stored::{Ending, Receipt};
use crate::fault::{Result, invalid};
use std::collections::BTreeMap;

/// It must be safe both before a cut-over and after one.
const REMEDY: &str = "If the application still writes to the source first, give the job a new name; if not, remove it";

/// What one destination has.
#[derive(Clone, Debug, Default)]
pub struct Held {
    /// The destination's path in the spec.
    pub field: String,
    /// Each comes with its store.
    pub copies: Vec<(String, Receipt)>,
    /// For each store, it names the job that may be resumed there.
    pub latest: BTreeMap<String, String>,
    pub continuity: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Course {
    Run,
    Ended(Ending),
}

impl Held {
    fn receipts(&self) -> impl Iterator<Item = &Receipt> {
        self.copies.iter().map(|(_, receipt)| receipt)
    }

    pub fn has_ended(&self) -> bool {
        !self.copies.is_empty() && self.receipts().all(|receipt| receipt.ending.is_some())
    }

    /// Gives those that the receipt was written to.
    pub fn stores(&self) -> Vec<String> {
        self.receipts().next().map(|receipt| receipt.stores.clone()).unwrap_or_default()
    }

    /// Whether it still has all that the resource with this UID wrote.
    fn is_intact(&self, uid: &str) -> bool {
        let has_copy = |store: &String| self.copies.iter().any(|(found, _)| found == store);
        let is_current = |receipt: &Receipt| {
            receipt.uid == uid && receipt.continuity == self.continuity && receipt.stores.iter().all(has_copy)
        };
        !self.copies.is_empty() && self.receipts().all(is_current)
    }
}

pub fn check_fields(own: &Receipt, all: &[Held]) -> Result<()> {
    for held in all {
        for Receipt { fields, .. } in held.receipts() {
            let mut names = own.fields.keys().chain(fields.keys());
            if let Some(name) = names.find(|name| own.fields.get(*name) != fields.get(*name)) {
                let field = &held.field;
                let problem = format!("{field} has the receipt of a job of this name with another {name}. {REMEDY}");
                return Err(invalid("metadata.name", problem));
            }
        }
    }
    Ok(())
}

/// One receipt of an ending is enough to stop the job, since people may have cut over once they saw it.
pub fn course(own: &Receipt, all: &[Held]) -> Result<Course> {
    check_fields(own, all)?;
    let refuse = |held: &Held, problem: &str| Err(invalid(&held.field, format_args!("{problem}. {REMEDY}")));
    if let Some(ending) = all.iter().flat_map(Held::receipts).find_map(|receipt| receipt.ending.clone()) {
        return match all.iter().find(|held| held.copies.is_empty()) {
            Some(held) => {
                refuse(held, "the job has ended, but only others have its receipt, so this one may lack keys")
            }
            None => Ok(Course::Ended(ending)),
        };
    }
    let is_given_up = |held: &&Held| {
        held.copies.iter().any(|(store, receipt)| receipt.uid != own.uid && held.latest.get(store) != Some(&own.name))
    };
    match all.iter().find(is_given_up) {
        Some(held) => refuse(held, "a job of this name failed there, or another fork-lift took over from it"),
        None => Ok(Course::Run),
    }
}

/// Why the partitions that earlier attempts completed no longer count.
pub fn loss(own: &Receipt, all: &[Held]) -> Option<String> {
    let held = all.iter().find(|held| !held.is_intact(&own.uid))?;
    Some(format!("{}: since the last attempt it may have restarted, been emptied or evicted keys", held.field))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Time;

    fn receipt(uid: &str) -> Receipt {
        let fields = [("verify".to_owned(), "Repair".into())].into_iter().collect();
        Receipt { name: "job".into(), uid: uid.into(), fields, stores: vec!["0".into()], ..Default::default() }
    }

    fn ending() -> Ending {
        Ending::new(&Default::default(), Time(jiff::Timestamp::UNIX_EPOCH))
    }

    fn held(receipt: Receipt, latest: &str) -> Held {
        Held { copies: vec![("0".into(), receipt)], latest: [("0".into(), latest.into())].into(), ..Default::default() }
    }

    fn refusal(own: &Receipt, all: &[Held]) -> String {
        course(own, all).unwrap_err().message
    }

    #[test]
    fn one_ending_stops_the_job_and_is_believed_only_if_each_destination_knows_the_job() {
        let ended = held(Receipt { ending: Some(ending()), ..receipt("old") }, "");
        let own = receipt("new");
        assert_eq!(course(&own, &[held(receipt("old"), "job"), ended.clone()]), Ok(Course::Ended(ending())));
        assert!(refusal(&own, &[ended, Held::default()]).contains("may lack keys"));
    }

    #[test]
    fn another_resource_resumes_only_what_was_cut_off_and_not_followed() {
        assert_eq!(course(&receipt("new"), &[Held::default()]), Ok(Course::Run));
        assert_eq!(course(&receipt("new"), &[held(receipt("old"), "job"), Held::default()]), Ok(Course::Run));
        assert_eq!(course(&receipt("old"), &[held(receipt("old"), "other")]), Ok(Course::Run));
        assert!(refusal(&receipt("new"), &[held(receipt("old"), "other")]).contains("took over"));
    }

    #[test]
    fn a_field_that_was_changed_added_or_removed_is_named() {
        let found = [held(receipt("old"), "job")];
        for (name, value) in [("verify", Some("Report")), ("keyPattern", Some("a*")), ("verify", None)] {
            let mut own = receipt("new");
            own.fields.remove(name);
            own.fields.extend(value.map(|value| (name.to_owned(), value.into())));
            assert!(refusal(&own, &found).contains(&format!("with another {name}.")));
        }
    }

    #[test]
    fn earlier_attempts_count_only_while_every_copy_is_as_they_left_it() {
        let (own, intact) = (receipt("own"), held(receipt("own"), "job"));
        assert_eq!(loss(&own, std::slice::from_ref(&intact)), None);
        for lossy in [
            Held::default(),
            Held { continuity: Some("restarted".into()), ..intact.clone() },
            held(Receipt { stores: vec!["0".into(), "1".into()], ..own.clone() }, "job"),
            held(receipt("other"), "job"),
        ] {
            assert!(loss(&own, &[intact.clone(), lossy]).is_some());
        }
    }
}
