//! Large files over a long link, and what is kept of a copy that did not end.

use crate::scenarios::support::*;
use std::time::Duration;
use tokio::time::Instant;

const MIB: usize = 1 << 20;

fn large(mib: usize) -> Vec<u8> {
    (0..mib).map(|number| vec![number as u8; MIB]).collect::<Vec<_>>().concat()
}

fn is_part(request: &Request) -> bool {
    request.call == "part"
}

/// Gives how many round trips in a row the copy of 160 MiB takes.
fn round_trips(memory: &str) -> u64 {
    const ROUND_TRIP: Duration = Duration::from_secs(1);
    simulate(async {
        let mut sites = sites();
        sites.set("files/memory", json!(memory));
        let file = sites.east.create_table("t", &[]) + "/large";
        sites.east.bucket.put(&file, large(160));
        sites.network.rule(|it| (is_part(it) || it.call == "read").then_some(Fate::Delay(ROUND_TRIP)));

        let began = Instant::now();
        sites.sync().await;
        assert!(sites.west.bucket.get(&sites.mapped(&file)) == sites.east.bucket.get(&file));
        began.elapsed().as_secs()
    })
}

#[test]
fn a_slow_link_is_filled_as_far_as_the_memory_allows() {
    // After one probe, its 160 pieces are read in four waves, and then the last parts are written.
    assert!(round_trips("192Mi") <= 6);
    assert!(round_trips("32Mi") > 2 * 160 / 32);
}

#[test]
fn a_large_file_goes_on_from_the_parts_that_have_arrived() {
    for fate in [Fate::Kill, Fate::Fail(crate::fault::Kind::Unavailable.because("the site is down"))] {
        simulate(async {
            let sites @ Sites { east, west, .. } = &sites();
            let file = east.create_table("t", &[]) + "/large";
            east.bucket.put(&file, large(128));
            let (mut parts, fate) = (0, fate.clone());
            sites.network.rule(move |request| {
                parts += usize::from(is_part(request));
                (parts > 12).then(|| fate.clone())
            });
            assert!(sites.start(sites.step(Action::Sync)).finish().await.is_none_or(|told| told.code == 1));
            sites.network.clear_rules();
            sites.network.take_requests();
            tokio::time::sleep(Duration::from_secs(3600)).await;

            sites.sync().await;
            assert_eq!(sites.network.take_requests().into_iter().filter(is_part).count(), 4);
            assert!(west.bucket.get(&sites.mapped(&file)) == east.bucket.get(&file));
        })
    }
}

#[test]
fn what_was_staged_for_a_partition_that_then_waited_is_not_read_again() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        east.create_partitioned("t", TableKind::External, &["1"]);
        sites.sync().await;
        let directory = east.location("t/p=1");
        east.write(&directory, &[("a", "cold\n"), ("part-0", "hot\n")]);
        let (site, hot) = (east.clone(), format!("{directory}/part-0"));
        let read = hot.clone();
        sites
            .network
            .once(move |it| it.call == "read" && it.subject == read, move || site.bucket.put(&hot, "hotter\n"));
        sites.run(Action::Dump, 0).await;
        sites.run(Action::Load, 3).await;

        assert_eq!(sites.files_read_by_sync().await, [format!("{directory}/part-0")].into());
        sites.assert_equal();
    })
}
