//! A worker is killed after each write to a site record. Running the request again finishes the work.

use super::steps::*;
use crate::scenarios::support::*;

async fn is_killed(sites: &Sites, request: &Promotion, nth: usize) -> bool {
    println!("killed after write {nth}");
    let told =
        request.watch(sites, sites.run_until_killed(request.action(), writes_record, nth, Fate::KillAfter)).await;
    sites.network.clear_rules();
    told.inspect(|told| assert_eq!(told.code, 0, "{}", told.json)).is_none()
}

/// Gives false if the request makes fewer writes. Either way it has then been run to its end.
async fn crash(sites: &Sites, request: Promotion, nth: usize) -> bool {
    let request = request.named(&format!("at-{nth}"));
    let killed = is_killed(sites, &request, nth).await;
    request.run(sites, 0).await;
    killed
}

#[test]
fn a_planned_failover_is_finished_with_every_write() {
    simulate(async {
        let sites = &caught_up().await;
        let (mut primary, mut standby) = (&sites.east, &sites.west);
        let mut files = primary.texts(&primary.directory("t"));
        for nth in 1.. {
            files.insert(format!("f{nth}"), B.1.into());
            primary.write(&primary.directory("t"), &[(&format!("f{nth}"), B.1)]);
            let killed = crash(sites, promote(standby), nth).await;
            (primary, standby) = (standby, primary);
            assert_roles(primary, standby, nth as u64 + 1);
            assert_eq!(primary.texts(&primary.directory("t")), files);
            if !killed {
                return assert!(nth > 20);
            }
            sites.sync().await;
        }
    })
}

#[test]
fn an_abort_is_finished() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        for nth in 1.. {
            promote(west).hold().named(&format!("at-{nth}")).run(sites, 0).await;
            let killed = crash(sites, promote(west).abort(), nth).await;
            assert_roles(east, west, 1);
            assert!(ready_markers(west).is_empty());
            if !killed {
                assert!(nth > 2);
                break;
            }
        }
        sites.assert_settled().await;
    })
}

#[test]
fn a_killed_failover_can_be_aborted_until_it_has_committed() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        for nth in 1.. {
            let request = promote(west).named(&format!("at-{nth}"));
            assert!(is_killed(sites, &request, nth).await);
            if sites.attempt(request.abort().action()).await.code == 2 {
                break;
            }
            assert_roles(east, west, 1);
            assert!(ready_markers(west).is_empty());
            sites.sync().await;
        }
        sites.sync().await;
        assert_roles(west, east, 2);
    })
}

#[test]
fn a_forced_failover_is_finished_and_undoes_half_a_copy() {
    simulate(async {
        let sites = &caught_up().await;
        let (mut primary, mut standby) = (&sites.east, &sites.west);
        for nth in 1.. {
            primary.write(&primary.directory("t"), &[B, ("c", "3,c\n")]);
            let copies = |it: &Request| it.call == "put" && it.subject.contains("/t/");
            assert!(sites.run_until_killed(Action::Sync, copies, 2, Fate::Kill).await.is_none());
            let killed = crash(sites, force(standby), nth).await;
            (primary, standby) = (standby, primary);
            assert_promoted(primary, nth as u64 + 1);
            primary.assert_holds("t", &[A]);
            if !killed {
                return assert!(nth > 8);
            }
            sites.approve(&sites.run(Action::Sync, 5).await).await;
        }
    })
}
