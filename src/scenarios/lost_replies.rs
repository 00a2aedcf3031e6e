//! A write takes place, and its reply never comes.

use crate::catalog::hive::Hive;
use crate::steps::step::Action;
use crate::testing::host::simulate;
use crate::testing::network::Fate;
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
