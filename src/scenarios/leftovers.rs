//! What a failed request leaves at the standby is still Requeen's own.

use super::failover::steps::nth;
use crate::catalog::hive::Hive;
use crate::catalog::objects::TableKind;
use crate::fault::Kind;
use crate::steps::step::Action;
use crate::testing::host::simulate;
use crate::testing::network::{Fate, Request};
use crate::testing::sites::Sites;

#[test]
fn a_copy_whose_reply_was_lost_is_not_taken_for_someone_elses_file() {
    simulate(async {
        let sites = Sites::new(Hive::V3, Hive::V4);
        let directory = sites.east.create_table("t", &[("f", "1\n")]);
        let mut fate = Some(Fate::LoseReply);
        sites.network.rule(move |request| fate.take_if(|_| request.call == "put" && request.subject.ends_with("/t/f")));
        sites.run(Action::Sync, 0).await;
        sites.east.write(&directory, &[("f", "2\n")]);

        sites.run(Action::Sync, 0).await;

        assert_eq!(sites.west.rows("t"), ["2"]);
    })
}

#[test]
fn a_trial_table_that_could_not_be_dropped_is_not_taken_for_someone_elses() {
    simulate(async {
        let sites = Sites::new(Hive::V3, Hive::V4);
        sites.east.create_table("t", &[("f", "1\n")]);
        sites.sync().await;
        sites.east.drop_table("t");
        sites.east.create_partitioned("t", TableKind::External, &["1"]);
        let drops = nth(2, |request: &Request| request.call == "drop_table");
        sites.network.strike(drops, Fate::Fail(Kind::Refused.because("access is denied")));
        sites.run(Action::Sync, 3).await;
        assert_eq!(sites.west.table_names().len(), 2);

        sites.sync().await;

        sites.assert_equal();
    })
}

#[test]
fn a_file_is_swapped_in_though_its_staged_copy_cannot_be_deleted() {
    simulate(async {
        let sites = Sites::new(Hive::V3, Hive::V4);
        let directory = sites.east.create_table("t", &[("f", "1\n")]);
        sites.sync().await;
        sites.east.write(&directory, &[("f", "2\n")]);
        let unstages = |request: &Request| request.call == "delete" && request.subject.contains("/staging/");
        let refused = sites.network.strike(unstages, Fate::Fail(Kind::Refused.because("access is denied")));
        sites.sync().await;
        assert!(refused.has_come());
        sites.east.write(&directory, &[("f", "3\n")]);

        sites.sync().await;

        assert_eq!(sites.west.rows("t"), ["3"]);
        sites.west.assert_no_leftovers();
    })
}
