//! A write takes place, and its reply never comes.

use crate::catalog::hive::Hive;
use crate::steps::step::Action;
use crate::testing::host::simulate;
use crate::testing::network::Fate;
use crate::testing::sites::Sites;

#[test]
fn a_file_whose_reply_was_lost_is_not_copied_twice() {
    simulate(async {
        let sites = Sites::new(Hive::V3, Hive::V4);
        sites.east.create_table("t", &[("f", "1\n")]);
        let mut fate = Some(Fate::LoseReply);
        sites.network.rule(move |request| fate.take_if(|_| request.call == "put" && request.subject.ends_with("/t/f")));
        sites.start(sites.step(Action::Sync)).finish().await;
        sites.network.take_requests();

        sites.run(Action::Sync, 0).await;

        assert_eq!(sites.west.rows("t"), ["1"]);
        assert!(sites.network.take_requests().iter().all(|it| it.call != "put" || !it.subject.ends_with("/t/f")));
    })
}
