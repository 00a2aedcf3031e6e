//! Which files are copied, and what becomes of those that are removed.

use crate::scenarios::support::*;

#[test]
fn writers_staging_directories_are_not_copied() {
    simulate(async {
        let sites = sites();
        sites
            .east
            .create_table("t", &[("f", "a\n"), (".hive-staging_hive_1/-ext-1/f", "b\n"), ("_temporary/0/f", "c\n")]);

        sites.sync().await;

        sites.west.assert_holds("t", ROW);
        sites.run(VERIFY, 0).await;
    })
}

#[test]
fn whatever_is_removed_or_overwritten_is_in_the_trash() {
    simulate(async {
        let sites = sites();
        let east = &sites.east;
        let kept = east.create_table("kept", &[("a", "deleted"), ("b", "overwritten"), ("c", "untouched")]);
        east.create_managed("dropped", &[("f", "in a dropped table")]);
        east.create_partitioned("parts", TableKind::Managed, &[]);
        east.add_partition("parts", "p=1", &[("f", "in a dropped partition")]);
        sites.sync().await;

        east.bucket.delete(&format!("{kept}/a"));
        east.write(&kept, &[("b", "OVERWRITTEN")]);
        east.drop_table("dropped");
        east.purge_partition("parts", "p=1");
        sites.sync().await;
        sites.sync().await;

        sites.assert_equal();
        sites.west.assert_kept("trash", &["deleted", "overwritten", "in a dropped table", "in a dropped partition"]);
        assert!(!sites.west.kept("trash").contains("untouched"));
    })
}

#[test]
fn a_file_that_changes_under_the_copy_is_listed_again() {
    simulate(async {
        let sites = sites();
        let east = sites.east.clone();
        let directory = east.create_table("t", &[("a", "old\n"), ("b", "old\n")]);
        let file = format!("{directory}/a");
        let change = move || east.write(&directory, &[("a", "new\n"), ("c", "new\n")]);
        let changed = sites.network.once(move |request| request.subject == file, change);

        sites.sync().await;

        assert!(changed.has_come());
        sites.assert_equal();
    })
}
