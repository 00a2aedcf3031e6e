//! No file goes that a table of another policy reaches.

use crate::scenarios::support::*;

/// Gives the policies of two databases at the same sites. The first has replicated its table `t`.
async fn staging_and_marts(marts_directory: &str) -> (Sites, Sites) {
    let (staging, mut marts) = (sites(), sites());
    staging.east.create_table("t", ROW);
    staging.sync().await;
    (marts.east, marts.west) = (staging.east.beside("marts"), staging.west.beside("marts"));
    marts.east.create_database();
    marts.set("database", json!("marts"));
    marts.set("sites/0/replicationDir", json!(format!("s3a://east/{marts_directory}")));
    marts.set("sites/1/replicationDir", json!(format!("s3a://west/{marts_directory}")));
    (staging, marts)
}

const ONE_OR_TWO_DIRECTORIES: [&str; 2] = ["requeen", "requeen-marts"];

#[test]
fn a_table_that_is_renamed_into_another_policy_keeps_its_files() {
    simulate(async {
        for directory in ONE_OR_TWO_DIRECTORIES {
            let (staging, marts) = staging_and_marts(directory).await;
            staging.east.move_table("t", &marts.east);
            marts.east.write(&marts.east.location("t"), &[("g", "b\n")]);
            marts.sync().await;

            let told = staging.sync().await;

            assert!(staging.west.tables().is_empty());
            marts.west.assert_holds("t", &[("f", "a\n"), ("g", "b\n")]);
            assert_eq!(told.loaded("filesRemoved"), 0);
            staging.assert_settled().await;
        }
    })
}

#[test]
fn a_partition_of_another_policy_keeps_its_part_of_a_dropped_table() {
    simulate(async {
        for directory in ONE_OR_TWO_DIRECTORIES {
            let (staging, marts) = staging_and_marts(directory).await;
            let inner = format!("{}/inner", staging.east.location("t"));
            staging.east.write(&inner, &[("g", "b\n")]);
            staging.sync().await;
            staging.east.drop_table("t");
            staging.run(Action::Dump, 0).await;
            marts.east.create_partitioned("days", TableKind::External, &[]);
            marts.east.add_partition_at("days", "p=1", &inner);
            marts.sync().await;

            staging.run(Action::Load, 0).await;

            marts.west.assert_holds("days/p=1", &[("g", "b\n")]);
            staging.west.assert_kept("trash", &["a\n"]);
        }
    })
}

#[test]
fn a_policy_that_counts_on_files_which_another_is_removing_does_not_report_success() {
    simulate(async {
        let (staging, marts) = staging_and_marts("requeen").await;
        staging.east.move_table("t", &marts.east);
        let removal =
            staging.network.pause(|request| request.effect == Effect::Write && request.subject.ends_with("/t/f"));

        let removing = staging.start(staging.step(Action::Sync));
        removal.come().await;
        assert_says(marts.run(Action::Sync, 3).await.unprotected()["t"], "another policy");
        assert_eq!(removing.finish().await.unwrap().code, 0);
        marts.sync().await;

        marts.west.assert_holds("t", ROW);
    })
}

#[test]
fn a_first_copy_takes_the_files_that_another_policy_wrote_after_its_dump() {
    simulate(async {
        let (staging, marts) = staging_and_marts("requeen").await;
        marts.east.create_at("shared", &staging.east.create_table("shared", ROW), &[]);
        marts.run(Action::Dump, 0).await;
        staging.sync().await;

        marts.run(Action::Load, 0).await;

        marts.west.assert_holds("shared", ROW);
    })
}
