//! The receipts by which a ForkLiftJob runs once, in any cluster. They are at the destinations, because the data that a
//! second run would harm is there, and the source may be retired.

mod course;
mod stored;

pub use course::Course;
pub use stored::Receipt;

use super::settings::Family;
use super::shelf::{PREFIX, Shelf};
use super::{Settings, redis, voldemort};
use crate::api::Time;
use crate::api::forklift_state::{ForkLiftState, ReceiptStatus};
use crate::fault::{Fault, Kind, Result};
use crate::secrets::Secrets;
use crate::storage::format::{decode, encode};
use bytes::Bytes;
use course::Held;
use serde::{Deserialize, Serialize};
use stored::Ending;

/// The resource that a worker runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

fn key(name: &str) -> Bytes {
    format!("{PREFIX}{name}").into()
}

async fn shelves(settings: &Settings, secrets: &Secrets) -> Result<Vec<Box<dyn Shelf>>> {
    let mut shelves = Vec::new();
    for end in &settings.destinations {
        shelves.push(match end.family {
            Family::Voldemort => voldemort::shelf(end).await?,
            Family::Redis => redis::shelf(end, secrets).await?,
        });
    }
    Ok(shelves)
}

/// A person's command may finish what a job began, and a cut-over follow. So no other resource resumes that job.
pub async fn take_over(settings: &Settings, secrets: &Secrets, stores: &[String]) -> Result<()> {
    for shelf in shelves(settings, secrets).await? {
        for store in stores {
            match shelf.read(store, &key("")).await {
                Ok(found) if !found.is_empty() => shelf.remove(store, &key("")).await?,
                Err(fault) if fault.kind != Kind::Refused => return Err(fault),
                _ => {}
            }
        }
    }
    Ok(())
}

/// One job's receipts, at all its destinations.
pub struct Receipts {
    /// What is the same at each.
    own: Receipt,
    shelves: Vec<Box<dyn Shelf>>,
    held: Vec<Held>,
}

impl Receipts {
    pub async fn open(settings: &Settings, job: &Job, secrets: &Secrets) -> Result<Self> {
        let mut fields = settings.fixed_fields.clone();
        // A Service's bare name is another source in each namespace.
        if !settings.source.host.contains(['.', ':']) {
            fields.insert("namespace".into(), job.namespace.clone().into());
        }
        let own = Receipt { name: job.name.clone(), uid: job.uid.clone(), fields, ..Default::default() };
        let (shelves, mut held) = (shelves(settings, secrets).await?, Vec::new());
        for (shelf, end) in shelves.iter().zip(&settings.destinations) {
            held.push(match look(&**shelf, &end.field, &job.name).await {
                // A job that writes nothing can do no harm.
                Err(fault) if fault.kind == Kind::Refused && !settings.writes() => Held::default(),
                held => held.map_err(|fault| needs_rights(&end.field, fault))?,
            });
        }
        Ok(Self { own, shelves, held })
    }

    pub fn course(&self) -> Result<Course> {
        course::course(&self.own, &self.held)
    }

    pub fn check_fields(&self) -> Result<()> {
        course::check_fields(&self.own, &self.held)
    }

    pub fn loss(&self) -> Option<String> {
        course::loss(&self.own, &self.held)
    }

    /// Comes before the job's first write.
    pub async fn begin(&mut self, stores: &[String]) -> Result<()> {
        for (shelf, held) in self.shelves.iter().zip(&mut self.held) {
            let receipt = Receipt { stores: stores.to_vec(), continuity: shelf.continuity(), ..self.own.clone() };
            let value = encode(&receipt)?;
            for store in stores {
                // In this order, a job that is cut off between the two can be resumed.
                for name in ["", &receipt.name] {
                    let written = shelf.write(store, &key(name), value.clone()).await;
                    written.map_err(|fault| needs_rights(&held.field, fault))?;
                }
            }
            held.copies = stores.iter().map(|store| (store.clone(), receipt.clone())).collect();
        }
        Ok(())
    }

    /// Records that the job has ended in `state`. `named` are the stores for a job that left no receipt when it began.
    pub async fn end(&self, state: &ForkLiftState, named: &[String]) -> Result<Option<ReceiptStatus>> {
        let now = jiff::Timestamp::now();
        let ending = Ending::new(state, Time(now.round(jiff::Unit::Second).unwrap_or(now)));
        self.spread(&ending, named).await?;
        Ok(ending.status(false))
    }

    /// Gives an ending to each destination that lacks one.
    pub async fn spread(&self, ending: &Ending, named: &[String]) -> Result<()> {
        for (shelf, held) in self.shelves.iter().zip(&self.held).filter(|(_, held)| !held.has_ended()) {
            let choices = [held.stores(), named.to_vec(), shelf.stores()];
            let stores = choices.into_iter().find(|stores| !stores.is_empty());
            let stores = stores.ok_or_else(|| Kind::Invalid.because("no store takes writes").within(&held.field))?;
            let receipt = Receipt { stores, ending: Some(ending.clone()), ..self.own.clone() };
            for store in &receipt.stores {
                let written = shelf.write(store, &key(&receipt.name), encode(&receipt)?).await;
                written.map_err(|fault| needs_rights(&held.field, fault))?;
                self.withdraw(&**shelf, store).await?;
            }
        }
        Ok(())
    }

    /// After a failure people may finish the move in another way, so only this very resource may try again.
    pub async fn give_up(&self) -> Result<()> {
        let mut result = Ok(());
        for (shelf, held) in self.shelves.iter().zip(&self.held) {
            for store in held.stores() {
                result = result.and(self.withdraw(&**shelf, &store).await);
            }
        }
        result
    }

    async fn withdraw(&self, shelf: &dyn Shelf, store: &str) -> Result<()> {
        match read(shelf, store, "").await?.iter().any(|latest| latest.name == self.own.name) {
            true => shelf.remove(store, &key("")).await,
            false => Ok(()),
        }
    }
}

async fn read(shelf: &dyn Shelf, store: &str, name: &str) -> Result<Vec<Receipt>> {
    let found: Result<_> = shelf.read(store, &key(name)).await?.iter().map(|value| decode(value)).collect();
    found.map_err(|fault| fault.within(format_args!("{store}/{PREFIX}{name}")))
}

/// Looks in every store, since a job of this name may have had others.
async fn look(shelf: &dyn Shelf, field: &str, name: &str) -> Result<Held> {
    let mut held = Held { field: field.into(), continuity: shelf.continuity(), ..Default::default() };
    for store in shelf.stores() {
        let copies = read(shelf, &store, name).await?;
        if !copies.is_empty() {
            held.latest.extend(read(shelf, &store, "").await?.pop().map(|latest| (store.clone(), latest.name)));
        }
        held.copies.extend(copies.into_iter().map(|receipt| (store.clone(), receipt)));
    }
    Ok(held)
}

fn needs_rights(field: &str, fault: Fault) -> Fault {
    match fault.kind {
        Kind::Refused => Kind::Invalid.because(format!("{field}: {fault}; a job needs the keys {PREFIX}* there")),
        Kind::Format => fault.within(field),
        _ => fault,
    }
}
