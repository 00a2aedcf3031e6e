//! Checks of transactions, write ids and table locks. Others use a real catalog meanwhile, so its lists have more.

use super::subject::{Subject, names};
use crate::catalog::objects::TableKind::{FullAcid, InsertOnly};
use crate::catalog::objects::field::storage;
use crate::catalog::objects::{Object, Stored, Table};
use crate::catalog::transactions::{TxnId, ValidIds};
use crate::fault::{Kind, Result};
use crate::testing::conformance::fault;
use std::collections::BTreeSet;

fn ids(mark: i64, open: &[i64], aborted: &[i64]) -> ValidIds {
    ValidIds { mark, open: open.iter().copied().collect(), aborted: aborted.iter().copied().collect() }
}

impl Subject {
    async fn begin(&self, table: &str) -> Result<TxnId> {
        Ok(self.writer.begin(&self.database, table).await?.0)
    }

    async fn commit(&self, id: TxnId) -> Result<()> {
        self.catalog.transactions().commit(id).await
    }

    async fn abort(&self, id: TxnId) -> Result<()> {
        self.catalog.transactions().abort(&[id].into()).await
    }

    async fn write_ids(&self, table: &str) -> Result<ValidIds> {
        self.catalog.transactions().current_write_ids(&self.database, table).await
    }

    async fn advance(&self, table: &str, since: i64, mark: i64) -> Result<()> {
        self.catalog.transactions().advance_write_ids(&self.database, table, since, mark).await
    }
}

pub async fn write_ids_are_open_until_they_are_committed_or_aborted(it: &Subject) -> Result<()> {
    let transactions = it.catalog.transactions();
    it.create("t", InsertOnly, &[]).await?;
    it.create("unused", FullAcid, &[]).await?;
    let all @ [committed, open, aborted] = [it.begin("t").await?, it.begin("t").await?, it.begin("t").await?];
    it.commit(committed).await?;
    it.abort(aborted).await?;
    transactions.keep_transaction(open).await?;

    let snapshot = transactions.snapshot().await?;
    assert_eq!(all.map(|id| snapshot.is_committed(id.0)), [true, false, false]);
    assert!(snapshot.open.contains(&open.0) && snapshot.aborted.contains(&aborted.0), "{snapshot:?}");
    let found = transactions.write_ids(&it.database, &names(&["t", "unused"]), &snapshot).await?;
    assert_eq!(found, [("t".into(), ids(3, &[2], &[3])), ("unused".into(), ids(0, &[], &[]))].into());
    let others = transactions.others_open_transactions().await?;
    assert_eq!(all.map(|id| others.contains(&id)), [false, true, false]);
    let mut locks = transactions.transaction_locks().await?;
    locks.retain(|(_, database)| *database == it.database);
    assert_eq!(locks, [(open, it.database.clone())]);

    it.commit(open).await?;
    assert_eq!(it.write_ids("t").await?, ids(3, &[], &[3]));
    Ok(())
}

pub async fn a_snapshot_hides_what_is_committed_after_it(it: &Subject) -> Result<()> {
    it.create("t", InsertOnly, &[]).await?;
    // While an older transaction is open, the catalog does not forget who wrote which id.
    let oldest = it.begin("t").await?;
    it.commit(it.begin("t").await?).await?;
    let spanning = it.begin("t").await?;
    let snapshot = it.catalog.transactions().snapshot().await?;
    it.commit(spanning).await?;
    it.commit(it.begin("t").await?).await?;
    let then = it.catalog.transactions().write_ids(&it.database, &names(&["t"]), &snapshot).await?;
    assert_eq!(then["t"], ids(3, &[1, 3], &[]));
    assert_eq!(it.write_ids("t").await?, ids(4, &[1], &[]));
    it.commit(oldest).await
}

pub async fn an_abort_passes_over_what_has_ended_and_cannot_be_undone(it: &Subject) -> Result<()> {
    let transactions = it.catalog.transactions();
    it.create("t", InsertOnly, &[]).await?;
    let [committed, aborted] = [it.begin("t").await?, it.begin("t").await?];
    it.commit(committed).await?;
    for _ in 0..2 {
        transactions.abort(&[committed, aborted].into()).await?;
    }
    let late = [it.commit(aborted).await, transactions.keep_transaction(aborted).await];
    assert_eq!(late.map(fault), [Some(Kind::Refused); 2]);
    assert_eq!(it.write_ids("t").await?, ids(2, &[], &[2]));
    Ok(())
}

pub async fn a_reader_is_no_ones_writer(it: &Subject) -> Result<()> {
    let transactions = it.catalog.transactions();
    let reader = transactions.open_reader().await?;
    assert_eq!(reader.is_some(), it.habits.opens_readers);
    let Some(reader) = reader else { return Ok(()) };
    transactions.keep_transaction(reader).await?;
    let (others, snapshot) = (transactions.others_open_transactions().await?, transactions.snapshot().await?);
    it.commit(reader).await?;
    assert!(!others.contains(&reader) && !snapshot.open.contains(&reader.0), "{reader:?} {snapshot:?}");
    assert_eq!(fault(transactions.keep_transaction(reader).await), Some(Kind::Refused));
    Ok(())
}

pub async fn write_ids_advance_and_never_go_back(it: &Subject) -> Result<()> {
    it.create("t", FullAcid, &[]).await?;
    let far = if it.catalog.dialect().most_write_id_steps.is_some() { 10_004 } else { 1_000_000 };
    for (since, mark) in [(0, 0), (0, 10_000), (10_000, 10_001), (10_001, far), (10_001, far)] {
        it.advance("t", since, mark).await?;
        assert_eq!(it.write_ids("t").await?, ids(mark, &[], &[]));
    }
    assert_eq!(fault(it.advance("t", 0, far - 1).await), Some(Kind::Changed));
    let (writer, write_id) = it.writer.begin(&it.database, "t").await?;
    it.commit(writer).await?;
    assert_eq!(write_id, far + 1);
    Ok(())
}

pub async fn an_advance_reports_an_id_that_is_not_committed(it: &Subject) -> Result<()> {
    it.create("t", InsertOnly, &[]).await?;
    it.commit(it.begin("t").await?).await?;
    let writer = it.begin("t").await?;
    assert_eq!(fault(it.advance("t", 1, 2).await), Some(Kind::Changed));
    it.abort(writer).await?;
    assert_eq!(fault(it.advance("t", 1, 3).await), Some(Kind::Changed));
    it.advance("t", 2, 3).await?;
    // A jump makes the catalog forget the abort, and steps do not.
    it.advance("t", 3, 6).await?;
    let aborted = Vec::from_iter(it.catalog.dialect().most_write_id_steps.map(|_| 2));
    assert_eq!(it.write_ids("t").await?, ids(6, &[], &aborted));
    Ok(())
}

pub async fn write_ids_follow_a_rename_and_outlive_a_drop_as_the_dialect_says(it: &Subject) -> Result<()> {
    it.create("t", InsertOnly, &[]).await?;
    it.advance("t", 0, 5).await?;
    it.rename("t", "u").await?;
    assert_eq!([it.write_ids("t").await?.mark, it.write_ids("u").await?.mark], [0, 5]);
    let inherited = if it.catalog.dialect().keeps_write_ids_of_dropped { 5 } else { 0 };
    for (delete_data, mark) in [(false, inherited), (true, 0)] {
        it.catalog.drop_table(&it.database, "u", delete_data).await?;
        it.create("u", InsertOnly, &[]).await?;
        assert_eq!(it.write_ids("u").await?.mark, mark, "delete_data is {delete_data}");
    }
    Ok(())
}

pub async fn a_transactional_table_stays_one_and_moves_with_its_name(it: &Subject) -> Result<()> {
    for (name, kind) in [("full", FullAcid), ("insert_only", InsertOnly)] {
        it.write(&it.usual_place(name, kind), "delta_1_1/f").await?;
        assert_eq!(it.create(name, kind, &[]).await?.kind(), kind);
        assert_eq!(it.catalog.tables(&it.database, &names(&[name])).await?[name].clone()?.kind(), kind);
        let new_name = format!("{name}2");
        let (renamed, directory) = (it.rename(name, &new_name).await?, it.usual_place(&new_name, kind));
        assert_eq!(renamed.location(), Some(directory.as_str()));
        assert_eq!(it.files(&directory).await?, ["delta_1_1/f"]);
    }
    assert_eq!(fault(it.alter("full2", |it| it.set_parameter("transactional", "false")).await), Some(Kind::Refused));
    Ok(())
}

pub async fn storage_parameters_are_hidden_as_the_dialect_says(it: &Subject) -> Result<()> {
    fn shown(table: &Table) -> [bool; 2] {
        let descriptor = table.storage().unwrap();
        let serde = descriptor.child(storage::SERDE).unwrap();
        [descriptor.entry(storage::PARAMETERS, "a"), serde.entry(storage::SERDE_PARAMETERS, "b")].map(|it| it.is_some())
    }
    let hides = it.catalog.dialect().hides_acid_parameters;
    for (name, kind, is_shown) in [("full", FullAcid, !hides), ("insert_only", InsertOnly, true)] {
        let mut table = it.define(name, kind, &[]);
        let descriptor = table.storage_mut().unwrap();
        descriptor.set_entry(storage::PARAMETERS, "a", "1");
        descriptor.child_mut(storage::SERDE).unwrap().set_entry(storage::SERDE_PARAMETERS, "b", "2");
        assert_eq!(shown(&it.add(&table).await?), [is_shown; 2], "{name}");
    }
    Ok(())
}

pub async fn table_locks_are_granted_in_turn(it: &Subject) -> Result<()> {
    let (transactions, database) = (it.catalog.transactions(), &it.database);
    let mut locks = Vec::new();
    for (table, is_free) in [("t", true), ("t", false), ("u", true)] {
        let (id, is_granted) = transactions.request_table_lock(database, table).await?;
        assert_eq!((is_granted, transactions.holds_table_lock(id).await?), (is_free, is_free));
        locks.push(id);
    }
    let own: BTreeSet<_> = transactions.own_table_locks(database).await?.iter().map(|id| id.0).collect();
    assert_eq!(own, locks.iter().map(|id| id.0).collect());
    assert_eq!(transactions.own_table_locks(&format!("{database}other")).await?, []);
    transactions.unlock_table(locks[0]).await?;
    assert!(transactions.holds_table_lock(locks[1]).await?);
    assert_eq!(fault(transactions.holds_table_lock(locks[0]).await), Some(Kind::Refused));
    for id in locks {
        transactions.unlock_table(id).await?;
    }
    assert_eq!(transactions.own_table_locks(database).await?, []);
    Ok(())
}

pub async fn a_table_lock_waits_for_a_writer(it: &Subject) -> Result<()> {
    let transactions = it.catalog.transactions();
    it.create("t", InsertOnly, &[]).await?;
    let writer = it.begin("t").await?;
    let (lock, is_granted) = transactions.request_table_lock(&it.database, "t").await?;
    assert_eq!(transactions.own_table_locks(&it.database).await?, [lock]);
    it.commit(writer).await?;
    assert_eq!((is_granted, transactions.holds_table_lock(lock).await?), (false, true));
    transactions.unlock_table(lock).await
}
