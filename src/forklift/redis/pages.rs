//! Reads a group's values by type, all in step.

use super::Redis;
use super::batch::Batch;
use super::cluster::Database;
use super::limits::{self, KEYS_PER_BATCH};
use super::pager::Pager;
use super::piece::Piece;
use super::print::Print;
use super::reply::of_key;
use super::small::{self, Group};
use crate::fault::Result;
use bytes::Bytes;
use std::collections::HashMap;
use tokio::sync::{Mutex, MutexGuard};

pub struct Pages<'a> {
    database: Database<'a>,
    turn: &'a Mutex<()>,
    /// Held until the caller has dropped the last step's pieces and asks for more.
    held: Option<MutexGuard<'a, ()>>,
    pagers: Vec<Pager>,
}

impl<'a> Pages<'a> {
    pub fn new(redis: &'a Redis, database: Database<'a>, group: &Group) -> Self {
        let pager = |key: &Bytes| Pager::new(key.clone(), database.cluster.dialect, group.is_large());
        Self { database, turn: &redis.paging, held: None, pagers: group.keys.iter().map(pager).collect() }
    }

    pub fn abandon(&mut self, index: usize) {
        self.pagers[index].abandon();
    }

    /// The next piece of some of the values, by their keys' indexes. Gives `None` after the last.
    pub async fn next(&mut self) -> Result<Option<Vec<(usize, Result<Piece>)>>> {
        self.held = None;
        let mut open: Vec<usize> = (0..self.pagers.len()).filter(|&index| !self.pagers[index].is_done()).collect();
        match open.iter().find(|&&index| self.pagers[index].is_alone) {
            Some(&alone) => open = vec![alone],
            None if open.is_empty() => return Ok(None),
            None => {}
        }
        self.held = Some(self.turn.lock().await);
        let mut batch = Batch::default();
        open.iter().for_each(|&index| self.pagers[index].ask(&mut batch));
        let mut pieces = Vec::new();
        for (index, reply) in open.into_iter().zip(self.database.send(&batch, &limits::for_pages()).await?) {
            pieces.extend(of_key(self.pagers[index].take(reply))?.transpose().map(|piece| (index, piece)));
        }
        Ok(Some(pieces))
    }
}

/// A print for each of `keys`.
pub async fn prints(redis: &Redis, database: Database<'_>, keys: Vec<Bytes>) -> Result<HashMap<Bytes, Result<Print>>> {
    let mut all = HashMap::new();
    for group in small::groups(database, keys, KEYS_PER_BATCH).await? {
        let mut prints = vec![Ok(Print::default()); group.keys.len()];
        let mut pages = Pages::new(redis, database, &group);
        while let Some(pieces) = pages.next().await? {
            for (index, piece) in pieces {
                match (piece, &mut prints[index]) {
                    (Ok(piece), Ok(print)) => print.add(piece),
                    (Err(fault), print) => *print = Err(fault),
                    (Ok(_), Err(_)) => {}
                }
            }
        }
        all.extend(group.keys.into_iter().zip(prints));
    }
    Ok(all)
}
