//! A read transaction at the primary, which keeps the cleaner from the files of transactional tables.

use crate::catalog::transactions::TxnId;
use crate::fault::{Outcomes, Result};
use crate::site::Site;
use std::time::Duration;

/// A metastore aborts a transaction after 300 s of silence, unless it is configured otherwise.
const HEARTBEAT: Duration = Duration::from_secs(30);

/// Runs `work`, and tells also why the cleaner may have run meanwhile, if the transaction failed.
pub async fn with_read_transaction<T>(
    primary: &Site,
    needed: bool,
    work: impl Future<Output = Result<T>>,
) -> Result<(T, Result<()>)> {
    let transactions = primary.catalog.transactions();
    if !needed {
        return Ok((work.await?, Ok(())));
    }
    let reader = match transactions.open_reader().await.isolate()? {
        Ok(Some(reader)) => reader,
        Ok(None) => return Ok((work.await?, Ok(()))),
        Err(fault) => return Ok((work.await?, Err(fault))),
    };
    let result = tokio::select! {
        biased;
        result = work => result,
        never = keep(primary, reader) => never,
    };
    let ended = transactions.commit(reader).await;
    Ok((result?, ended))
}

async fn keep<T>(primary: &Site, reader: TxnId) -> T {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        if let Err(fault) = primary.catalog.transactions().keep_transaction(reader).await {
            tracing::warn!("cannot keep a read transaction open: {fault}");
        }
    }
}
