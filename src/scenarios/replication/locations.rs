//! Where files land at the standby.

use crate::scenarios::support::*;

#[test]
fn a_location_under_no_root_goes_under_the_external_warehouse() {
    simulate(async {
        let sites = sites();
        sites.east.create_at("t", "s3a://east/elsewhere/t", ROW);

        sites.sync().await;

        assert_eq!(sites.west.location("t"), "s3a://west/external/elsewhere/t");
        sites.assert_equal();
    })
}

#[test]
fn a_partition_outside_its_table_is_followed() {
    simulate(async {
        let (sites, outside) = (sites(), "s3a://east/landing");
        let Sites { east, west, .. } = &sites;
        east.create_partitioned("t", TableKind::External, &["in"]);
        east.write(outside, &[("f", "b\n")]);
        east.add_partition_at("t", "p=out", outside);
        sites.sync().await;
        sites.assert_equal();

        east.write(outside, &[("f", "B\n")]);
        sites.sync().await;
        assert_eq!(west.partition_rows("t"), json!({"p=in": ["in"], "p=out": ["B"]}));

        let copy = west.location("t/p=out");
        east.drop_partition("t", "p=out");
        sites.sync().await;
        sites.assert_equal();
        assert_eq!(west.texts(&copy), [].into());
    })
}

#[test]
fn partitions_move_out_of_their_table_share_a_directory_and_move_back() {
    simulate(async {
        for (primary, standby) in EVERY_PAIRING {
            let (sites, landing) = (Sites::new(primary, standby), "s3a://east/landing");
            let Sites { east, west, .. } = &sites;
            east.create_partitioned("t", TableKind::External, &[]);
            let home = east.add_partition("t", "p=moves", ROW);
            east.write(landing, &[("f", "b\n")]);
            east.add_partition_at("t", "p=latest", landing);
            sites.sync().await;

            east.alter_partition("t", "p=moves", |it| it.set_location(landing));
            sites.sync().await;
            sites.assert_equal();
            assert_eq!(west.partition_rows("t"), json!({"p=latest": ["b"], "p=moves": ["b"]}));

            east.drop_partition("t", "p=latest");
            sites.sync().await;
            assert_eq!(west.partition_rows("t"), json!({"p=moves": ["b"]}));

            east.alter_partition("t", "p=moves", |it| it.set_location(&home));
            sites.sync().await;
            sites.assert_equal();
            assert_eq!(west.partition_rows("t"), json!({"p=moves": ["a"]}));
            assert_eq!(west.texts(&sites.mapped(landing)), [].into());
        }
    })
}

#[test]
fn files_stay_while_another_table_reaches_them() {
    simulate(async {
        let sites = sites();
        let east = &sites.east;
        let outer = east.create_table("outer_t", ROW);
        east.create_at("twin", &outer, &[]);
        east.create_at("nested", &format!("{outer}/nested"), &[("g", "b\n")]);
        sites.sync().await;
        sites.assert_equal();

        east.write(&outer, &[("f", "A\n"), ("nested/g", "B\n")]);
        sites.sync().await;
        sites.assert_equal();

        let copy = sites.west.location("twin");
        for name in ["outer_t", "twin"] {
            east.drop_table(name);
            sites.sync().await;
            sites.assert_equal();
        }
        assert_eq!(json!(sites.west.texts(&copy)), json!({"nested/g": "B\n"}));
    })
}

#[test]
fn a_table_whose_name_begins_another_keeps_to_its_own_files() {
    simulate(async {
        let sites = sites();
        sites.east.create_table("t", &[("f", "t")]);
        sites.east.create_table("t2", &[("f", "t2")]);
        sites.sync().await;

        sites.east.drop_table("t");
        sites.sync().await;

        sites.assert_equal();
    })
}

#[test]
fn two_sources_for_one_place_are_refused() {
    simulate(async {
        let sites = sites();
        sites.east.create_at("inside", "s3a://east/external/place", &[("f", "inside")]);
        sites.sync().await;
        sites.east.create_at("outside", "s3a://east/place", &[("f", "outside")]);

        assert!(sites.run(Action::Sync, 3).await.unprotected().contains_key("outside"));

        assert_eq!(sites.west.table_names(), ["inside"]);
        sites.assert_equal_table("inside");
    })
}

#[test]
fn with_files_mode_none_definitions_follow_and_no_data_file_is_touched() {
    simulate(async {
        let mut sites = sites();
        sites.set("files/mode", json!("None"));
        let Sites { east, west, .. } = &sites;
        let flat = east.create_with("flat", ROW, &[("external.table.purge", "true")]);
        east.create_partitioned("parts", TableKind::External, &["1", "2"]);

        assert_eq!(sites.files_read_by_sync().await, [].into());
        assert_eq!(west.location("flat"), sites.mapped(&flat));
        assert_eq!(west.data_files(), [].into());

        // Something else copies the files.
        east.data_files().into_iter().for_each(|(uri, text)| west.bucket.put(&sites.mapped(&uri), text));
        let copied = west.data_files();
        sites.assert_equal();
        sites.run(VERIFY, 0).await;
        assert!(
            sites
                .network
                .take_requests()
                .iter()
                .all(|it| !it.subject.starts_with("s3a://east/external") || it.call == "list")
        );

        east.drop_table("flat");
        east.drop_partition("parts", "p=1");
        assert_eq!(sites.files_read_by_sync().await, [].into());
        assert_eq!(west.table_names(), ["parts"]);
        assert_eq!(west.partition_rows("parts"), json!({"p=2": ["2"]}));
        assert_eq!(west.data_files(), copied);
    })
}

#[test]
fn with_files_mode_none_a_transactional_table_is_listed() {
    simulate(async {
        let mut sites = sites();
        sites.set("files/mode", json!("None"));
        sites.east.create_transactional("journal", TableKind::InsertOnly, &["a"]);

        assert_says(sites.run(Action::Sync, 3).await.unprotected()["journal"], "files.mode");
        assert!(sites.west.tables().is_empty());
    })
}
