//! Calls on transactions, write ids and table locks.

use super::Hive;
use super::client::{Call, Metastore, first, structs};
use crate::catalog::BATCH;
use crate::catalog::transactions::{LockId, Transactions, TxnId, ValidIds};
use crate::fault::{Kind, Outcomes, Result};
use crate::thrift::{Struct, Value};
use async_trait::async_trait;
use std::collections::{BTreeMap, BTreeSet};

/// This is the user, host and agent of our transactions and locks.
const AGENT: &str = "requeen";
const REPL_CREATED: i32 = 1;
const READ_ONLY: i32 = 2;

impl ValidIds {
    fn parse(source: &Struct, mark: i16, invalid: i16, aborted_bits: i16) -> Option<Self> {
        let Value::Bytes(bits) = source.get(aborted_bits)? else { return None };
        let mut ids = Self { mark: source.int(mark)?, ..Self::default() };
        for (index, id) in source.items(invalid).iter().enumerate() {
            let aborted = bits.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1);
            if aborted { &mut ids.aborted } else { &mut ids.open }.insert(id.as_int()?);
        }
        Some(ids)
    }

    fn to_list(&self) -> String {
        let joined = |ids: &BTreeSet<i64>| ids.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        let lowest_open = self.open.first().unwrap_or(&i64::MAX);
        format!("{}:{lowest_open}:{}:{}", self.mark, joined(&self.open), joined(&self.aborted))
    }
}

fn open_request(count: i32) -> Struct {
    Struct::new().with(1, count).with(2, AGENT).with(3, AGENT).with(4, AGENT)
}

#[async_trait]
impl Transactions for Metastore {
    async fn snapshot(&self) -> Result<ValidIds> {
        if self.hive == Hive::V2 {
            return Err(super::version::no_write_ids());
        }
        self.read(Call::new("get_open_txns"), |reply| ValidIds::parse(reply.as_struct()?, 1, 2, 4)).await
    }

    async fn write_ids(
        &self,
        database: &str,
        tables: &[String],
        transactions: &ValidIds,
    ) -> Result<BTreeMap<String, ValidIds>> {
        let mut all = BTreeMap::new();
        for batch in tables.chunks(BATCH) {
            let names = Value::texts(batch.iter().map(|table| format!("{database}.{table}")));
            let call =
                Call::new("get_valid_write_ids").arg(Struct::new().with(1, names).with(2, transactions.to_list()));
            let parse =
                |list: &Struct| Some((list.text(1)?.split_once('.')?.1.to_owned(), ValidIds::parse(list, 2, 3, 5)?));
            all.extend(self.read(call, |r| structs(first(r)?)?.iter().map(parse).collect::<Option<Vec<_>>>()).await?);
        }
        Ok(all)
    }

    async fn open_reader(&self) -> Result<Option<TxnId>> {
        if self.hive != Hive::V4 {
            return Ok(None);
        }
        Ok(self.open_transactions(open_request(1).with(7, READ_ONLY)).await?.first().copied())
    }

    async fn others_open_transactions(&self) -> Result<BTreeSet<TxnId>> {
        let open = self.open_transaction_details().await?;
        Ok(open.iter().filter(|t| t.text(3) != Some(AGENT)).filter_map(|t| t.int(1).map(TxnId)).collect())
    }

    async fn transaction_locks(&self) -> Result<Vec<(TxnId, String)>> {
        let call = Call::new("show_locks").arg(Struct::new());
        let locks = self.read(call, |reply| Some(first(reply).and_then(structs).unwrap_or_default())).await?;
        Ok(locks.iter().filter_map(|lock| Some((TxnId(lock.int(7)?), lock.text(2)?.to_owned()))).collect())
    }

    async fn abort(&self, ids: &BTreeSet<TxnId>) -> Result<()> {
        self.write(Call::new("abort_txns").arg(Struct::new().with(1, Value::longs(ids.iter().map(|id| id.0))))).await
    }

    async fn keep_transaction(&self, id: TxnId) -> Result<()> {
        self.write(Call::new("heartbeat").arg(Struct::new().with(2, id.0))).await
    }

    async fn commit(&self, id: TxnId) -> Result<()> {
        self.write(Call::new("commit_txn").arg(Struct::new().with(1, id.0))).await
    }

    async fn advance_write_ids(&self, database: &str, table: &str, since: i64, mark: i64) -> Result<()> {
        self.finish_own_transactions(database, table).await?;
        let mut present = self.current_write_ids(database, table).await?;
        if self.hive == Hive::V4 && !present.open.is_empty() {
            // A killed jump leaves its id open. The server ignores an id that no jump took.
            for id in present.open.range(..=mark) {
                self.commit_jump(database, table, *id).await?;
            }
            present = self.current_write_ids(database, table).await?;
        }
        if present.mark == 0 && mark > 0 {
            // This call does nothing, silently, once the table has had a write id.
            let request = Struct::new().with(1, format!("{database}.{table}:{mark}:{}::", i64::MAX)).with(2, AGENT);
            self.write(
                Call::new("repl_tbl_writeid_state").arg(request.with(3, AGENT).with(4, database).with(5, table)),
            )
            .await?;
            present = self.current_write_ids(database, table).await?;
        }
        if present.mark < mark {
            match self.hive {
                Hive::V2 | Hive::V3 => self.step_write_ids(database, table, present.mark, mark).await?,
                Hive::V4 => self.jump_write_ids(database, table, mark).await?,
            }
            present = self.current_write_ids(database, table).await?;
        }
        if present.mark == mark && present.is_clean_after(since) {
            return Ok(());
        }
        Err(Kind::Changed.because(format!(
            "the standby's write ids are {}, and should be committed up to {mark}",
            present.to_list()
        )))
    }

    async fn request_table_lock(&self, database: &str, table: &str) -> Result<(LockId, bool)> {
        const EXCLUSIVE: i32 = 3;
        const TABLE: i32 = 2;
        const NO_TXN: i32 = 6;
        let component =
            Struct::new().with(1, EXCLUSIVE).with(2, TABLE).with(3, database).with(4, table).with(6, NO_TXN);
        let request = Struct::new().with(1, Value::structs([component])).with(3, AGENT).with(4, AGENT).with(5, AGENT);
        self.write_for(Call::new("lock").arg(request), lock_response).await
    }

    async fn holds_table_lock(&self, id: LockId) -> Result<bool> {
        Ok(self.read(Call::new("check_lock").arg(Struct::new().with(1, id.0)), lock_response).await?.1)
    }

    async fn unlock_table(&self, id: LockId) -> Result<()> {
        self.write(Call::new("unlock").arg(Struct::new().with(1, id.0)).missing(1)).await.found().map(drop)
    }

    async fn own_table_locks(&self, database: &str) -> Result<Vec<LockId>> {
        let call = Call::new("show_locks").arg(Struct::new().with(1, database));
        let locks = self.read(call, |reply| Some(first(reply).and_then(structs).unwrap_or_default())).await?;
        Ok(locks
            .iter()
            .filter(|lock| lock.text(10) == Some(AGENT))
            .filter_map(|lock| lock.int(1).map(LockId))
            .collect())
    }
}

impl Metastore {
    async fn open_transactions(&self, request: Struct) -> Result<Vec<TxnId>> {
        let ids = |reply| first(reply)?.into_items(|id| id.as_int().map(TxnId)).filter(|ids| !ids.is_empty());
        self.write_for(Call::new("open_txns").arg(request), ids).await
    }

    async fn open_transaction_details(&self) -> Result<Vec<Struct>> {
        const OPEN: i64 = 3;
        let mut all =
            self.read(Call::new("get_open_txns_info"), |reply| structs(reply.into_struct()?.take(2)?)).await?;
        all.retain(|transaction| transaction.int(2) == Some(OPEN));
        Ok(all)
    }

    /// A killed load leaves transactions open. Their ids stand for files that are already whole, so they are committed.
    async fn finish_own_transactions(&self, database: &str, table: &str) -> Result<()> {
        let all = self.open_transaction_details().await?;
        let subject = format!("{database}.{table}");
        let own = all.iter().filter(|t| t.text(3) == Some(AGENT) && t.text(4) == Some(&subject));
        for id in own.filter_map(|transaction| transaction.int(1)).collect::<BTreeSet<_>>() {
            self.commit(TxnId(id)).await?;
        }
        Ok(())
    }

    /// Hive 3 hands out ids only one after another.
    async fn step_write_ids(&self, database: &str, table: &str, mut present: i64, mark: i64) -> Result<()> {
        while present < mark {
            let request = open_request((mark - present).min(100) as i32).with(3, format!("{database}.{table}"));
            let ids = self.open_transactions(request).await?;
            let request =
                Struct::new().with(1, database).with(2, table).with(3, Value::longs(ids.iter().map(|id| id.0)));
            self.write(Call::new("allocate_table_write_ids").arg(request)).await?;
            present += ids.len() as i64;
            for id in ids {
                self.commit(id).await?;
            }
        }
        Ok(())
    }

    /// Hive 4 lets a replayed transaction take any id. Its source id is the mark, so a repeat finds the same transaction.
    async fn jump_write_ids(&self, database: &str, table: &str, mark: i64) -> Result<()> {
        let policy = format!("{database}.{table}");
        let open = open_request(1).with(5, policy.as_str()).with(6, Value::longs([mark])).with(7, REPL_CREATED);
        self.write(Call::new("open_txns").arg(open)).await?;
        let pair = Value::structs([Struct::new().with(1, mark).with(2, mark)]);
        let allocate = Struct::new().with(1, database).with(2, table).with(4, policy.as_str()).with(5, pair);
        self.write(Call::new("allocate_table_write_ids").arg(allocate)).await?;
        self.commit_jump(database, table, mark).await
    }

    async fn commit_jump(&self, database: &str, table: &str, mark: i64) -> Result<()> {
        let request = Struct::new().with(1, mark).with(2, format!("{database}.{table}")).with(7, REPL_CREATED);
        self.write(Call::new("commit_txn").arg(request)).await
    }
}

fn lock_response(reply: Value) -> Option<(LockId, bool)> {
    const ACQUIRED: i64 = 1;
    let reply = reply.into_struct()?;
    Some((LockId(reply.int(1)?), reply.int(2)? == ACQUIRED))
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    /// Acts as a Hive 4 where a jump of `sales.t` to write id 7 was never committed.
    async fn serve_killed_jump(listener: TcpListener) {
        let (mut stream, _) = listener.accept().await.unwrap();
        let mut open = Some(7);
        while stream.read_u32().await.is_ok() {
            let mut name = vec![0; stream.read_u32().await.unwrap() as usize];
            stream.read_exact(&mut name).await.unwrap();
            let (sequence, mut body) = (stream.read_u32().await.unwrap(), Vec::new());
            let arguments = loop {
                stream.read_buf(&mut body).await.unwrap();
                if let Ok(arguments) = Struct::from_bytes(&body) {
                    break arguments;
                }
            };
            let result = match &name[..] {
                b"get_open_txns_info" => Struct::new().with(2, Value::structs([])),
                b"get_open_txns" => Struct::new().with(1, 1i64).with(4, ""),
                b"get_valid_write_ids" => {
                    let ids = Struct::new().with(1, "sales.t").with(2, 7i64).with(3, Value::longs(open)).with(5, "");
                    Struct::new().with(1, Value::structs([ids]))
                }
                b"commit_txn" => {
                    let request = arguments.child(1).unwrap();
                    open.take_if(|id| request.int(1) == Some(*id) && request.text(2) == Some("sales.t"));
                    Struct::new()
                }
                _ => Struct::new(),
            };
            let (length, result) = ((name.len() as u32).to_be_bytes(), Struct::new().with(0, result).to_bytes());
            let reply = [&[0x80, 1, 0, 2][..], &length, &name, &sequence.to_be_bytes(), &result].concat();
            stream.write_all(&reply).await.unwrap();
        }
    }

    #[tokio::test]
    async fn a_jump_that_was_killed_before_its_commit_is_finished() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = crate::catalog::hive::Endpoint {
            addresses: vec![crate::thrift::Address::of(&listener)],
            ..Default::default()
        };
        tokio::spawn(serve_killed_jump(listener));
        let metastore = Metastore::connect("test", &endpoint).await.unwrap();
        assert_eq!(metastore.advance_write_ids("sales", "t", 3, 7).await, Ok(()));
    }

    #[test]
    fn the_lowest_bit_marks_the_first_id_as_aborted() {
        let reply = Struct::new().with(1, 12i64).with(2, Value::longs(1..=10)).with(4, Value::Bytes(vec![0xfd, 0x01]));
        let ids = ValidIds::parse(&reply, 1, 2, 4).unwrap();
        assert_eq!(ids.to_list(), "12:2:2,10:1,3,4,5,6,7,8,9");
        assert_eq!([1, 2, 11, 13].map(|id| ids.is_committed(id)), [false, false, true, false]);
    }
}
