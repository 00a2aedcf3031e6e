//! Which of a recovery point's objects a restore makes, and under which names. Pure.

use crate::catalog::CatalogKind;
use crate::catalog::Domain;
use crate::catalog::objects::Table;
use crate::fault::{Kind, Result, invalid};
use crate::recovery::planning::sources;
use crate::replication::inventory::{Class, Inventory, InventoryEntry};
use crate::site::database_name;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub enum Naming<'a> {
    Into(&'a str),
    Suffix(&'a str),
}

#[derive(Clone)]
pub struct Selection {
    pub inventory: Inventory,
    /// Each has its entry at the point, and its new name with the database's.
    pub objects: Vec<(InventoryEntry, String)>,
    /// The new name of each database, by the policy's name for it.
    pub databases: BTreeMap<String, String>,
    /// It was asked for everything.
    pub is_whole: bool,
}

impl Selection {
    /// Without `names` it has every table, view and function.
    pub fn new(domain: &Domain, inventory: Inventory, names: &[String], naming: Naming) -> Result<Self> {
        let (named, is_there) = (BTreeSet::from_iter(names), |name: &String| {
            [Class::Table, Class::Function].iter().any(|class| inventory.entry(*class, name).is_some())
        });
        if let Some(name) = names.iter().find(|name| !is_there(name)) {
            let form = if domain.is_estate() { ", written DATABASE.TABLE" } else { "" };
            return Err(Kind::Invalid.because(format!("it has no table {name:?}{form}; choose another time")));
        }
        let (mut objects, mut databases) = (Vec::new(), BTreeMap::new());
        for entry in inventory
            .objects
            .iter()
            .filter(|entry| names.is_empty() || (entry.class != Class::Database && named.contains(&entry.name)))
        {
            let member = entry.member(domain);
            let database = match naming {
                Naming::Into(name) => database_name("--into", name, CatalogKind::Hive)?,
                Naming::Suffix(suffix) => database_name(
                    "--suffix",
                    &format!("{}{suffix}", member.replace(['.', '-'], "_")),
                    CatalogKind::Hive,
                )?,
            };
            if entry.class != Class::Database {
                objects.push((entry.clone(), format!("{database}.{}", domain.locate(&entry.name).1)));
            }
            databases.insert(member.to_owned(), database);
        }
        if BTreeSet::from_iter(databases.values()).len() < databases.len() && matches!(naming, Naming::Suffix(_)) {
            return Err(invalid(
                "--suffix",
                "two of these databases differ only in dots or hyphens; restore them one by one",
            ));
        }
        if databases.len() > 1 && matches!(naming, Naming::Into(_)) {
            return Err(invalid("--into", "these tables are of several databases; give --suffix in its place"));
        }
        Ok(Self { inventory, objects, databases, is_whole: names.is_empty() })
    }

    pub fn has_database(&self, label: &str) -> bool {
        self.inventory.objects.iter().any(|entry| entry.class == Class::Database && entry.label() == label)
    }

    pub fn has(&self, name: &str) -> bool {
        self.objects.binary_search_by_key(&(Class::Table, name), |(entry, _)| (entry.class, &entry.name)).is_ok()
    }
}

/// Gives the point's tables that a view reads, and that are not `chosen`. `own` are the sites' names for one database.
pub fn missing_sources(
    (domain, own): (&Domain, [&str; 2]),
    inventory: &Inventory,
    (name, view): (&str, &Table),
    is_chosen: impl Fn(&str) -> bool,
) -> Vec<String> {
    let read = sources(view, domain.locate(name).0).into_iter();
    let read = read.filter(|(database, _)| domain.is_estate() || own.contains(&&**database));
    let read = read.map(|(database, name)| domain.qualify(&database, &name));
    read.filter(|name| inventory.entry(Class::Table, name).is_some() && !is_chosen(name)).collect()
}
