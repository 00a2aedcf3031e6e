//! Checks of what the catalog's calls do to files.

use super::subject::Subject;
use crate::catalog::objects::TableKind::{External, Managed};
use crate::catalog::objects::{Object, Stored};
use crate::fault::{Kind, Result};
use crate::testing::conformance::fault;

pub async fn a_new_table_or_partition_gets_its_directory(it: &Subject) -> Result<()> {
    let directory = it.usual_place("t", External);
    let table = it.create("t", External, &["p"]).await?;
    assert_eq!(it.listing(&directory).await?, [""]);
    it.add_partitions(&table, &["p=1"]).await?;
    assert_eq!(it.listing(&format!("{directory}/p=1")).await?, [""]);

    it.write(&it.usual_place("filled", External), "f").await?;
    let filled = it.create("filled", External, &[]).await?;
    assert_eq!(it.files(filled.location().unwrap()).await?, ["f"]);
    let altered = it.alter("filled", |it| it.set_parameter("note", "new")).await?;
    assert_eq!([&filled, &altered].map(|it| it.parameter("numFiles")), [None; 2], "no file is counted");
    Ok(())
}

pub async fn a_drop_deletes_only_owned_files_and_only_when_asked(it: &Subject) -> Result<()> {
    for (name, kind, purge, delete_data, is_deleted) in [
        ("external", External, "false", true, false),
        ("purged", External, "true", true, it.habits.purges_external),
        ("kept", Managed, "true", false, false),
        ("managed", Managed, "true", true, true),
    ] {
        let mut table = it.define(name, kind, &["p"]);
        if kind == External {
            table.set_parameter("external.table.purge", purge);
        }
        let mut partition = it.define_partition(&table, "p=1");
        partition.set_location(&it.usual_place(&format!("{name}_outside"), kind));
        let directories = [table.location().unwrap(), partition.location().unwrap()];
        for directory in directories {
            it.write(directory, "f").await?;
        }
        it.catalog.create_table(&it.database, &table).await?;
        it.catalog.add_partitions(&it.database, name, &[&partition]).await?;
        it.catalog.drop_table(&it.database, name, delete_data).await?;
        for directory in directories {
            assert_eq!(it.files(directory).await?.is_empty(), is_deleted, "{directory}");
        }
    }
    Ok(())
}

pub async fn a_rename_moves_an_owned_directory_from_its_usual_place(it: &Subject) -> Result<()> {
    let [old, new] = ["t", "u"].map(|name| it.usual_place(name, Managed));
    it.write(&old, "p=1/f").await?;
    it.add_partitions(&it.create("t", Managed, &["p"]).await?, &["p=1"]).await?;
    assert_eq!(it.rename("t", "u").await?.location(), Some(new.as_str()));
    assert_eq!(it.partition("u", "p=1").await?.location(), Some(format!("{new}/p=1").as_str()));
    assert_eq!(it.files(&new).await?, ["p=1/f"]);
    assert_eq!(it.listing(&old).await?, [""; 0]);

    it.write(&old, "in the way").await?;
    assert_eq!(fault(it.rename("u", "t").await), Some(Kind::Refused));
    assert_eq!(it.files(&new).await?, ["p=1/f"]);
    Ok(())
}

pub async fn a_rename_moves_no_other_directory_unless_its_table_was_made_external(it: &Subject) -> Result<()> {
    for (name, kind, place) in [("a", External, "a"), ("b", Managed, "other"), ("c", Managed, "deeper/c")] {
        let (mut table, directory) = (it.define(name, kind, &[]), it.usual_place(place, kind));
        table.set_location(&directory);
        it.write(&directory, "f").await?;
        it.catalog.create_table(&it.database, &table).await?;
        let (new_name, moves) = (format!("{name}2"), kind == Managed && it.habits.makes_managed_external);
        let expected = if moves { it.usual_place(&new_name, kind) } else { directory };
        assert_eq!(it.rename(name, &new_name).await?.location(), Some(expected.as_str()));
        assert_eq!(it.files(&expected).await?, ["f"]);
    }
    Ok(())
}

pub async fn a_table_made_external_among_the_managed_ones_keeps_its_name(it: &Subject) -> Result<()> {
    let mut table = it.define("t", Managed, &[]);
    table.set_location(&it.warehouse.join(format!("{}.db/t", it.database)).to_string());
    it.add(&table).await?;
    assert_eq!(fault(it.rename("t", "u").await), it.habits.makes_managed_external.then_some(Kind::Refused));
    Ok(())
}
