//! Maps every location that a definition holds. Pure.

use crate::catalog::objects::field::{function, storage, table};
use crate::catalog::objects::{Function, Stored, Table};
use crate::fault::Result;
use crate::formats;
use crate::site::locations::Shape;
use crate::thrift::{Struct, Value};

const AVRO_SCHEMA: &str = "avro.schema.url";

pub type Mapping<'a> = dyn FnMut(&str, Shape) -> Result<String> + 'a;

/// Also maps the locations that only a table format has.
pub fn relocate_table(table: &mut Table, map: &mut Mapping) -> Result<()> {
    relocate(table, map)?;
    let mut keys = formats::of(table).location_parameters().into_iter();
    keys.try_for_each(|(key, shape)| relocate_entry(&mut table.0, table::PARAMETERS, key, shape, map))
}

/// Maps every location in a table or partition, its own first.
pub fn relocate<T: Stored>(object: &mut T, map: &mut Mapping) -> Result<()> {
    if let Some(location) = object.location() {
        let mapped = map(location, Shape::Directory)?;
        object.set_location(&mapped);
    }
    relocate_entry(object.tree_mut(), T::PARAMETERS, AVRO_SCHEMA, Shape::File, map)?;
    let Some(descriptor) = object.storage_mut() else { return Ok(()) };
    if let Some(serde) = descriptor.child_mut(storage::SERDE) {
        // Spark reads this path, whatever the location says.
        relocate_entry(serde, storage::SERDE_PARAMETERS, "path", Shape::Directory, map)?;
        relocate_entry(serde, storage::SERDE_PARAMETERS, AVRO_SCHEMA, Shape::File, map)?;
    }
    if let Some(Value::Map(_, _, pairs)) =
        descriptor.child_mut(storage::SKEW).and_then(|skew| skew.get_mut(storage::SKEW_LOCATIONS))
    {
        for (_, location) in pairs {
            *location = map(location.as_text().unwrap_or_default(), Shape::Directory)?.into();
        }
    }
    Ok(())
}

fn relocate_entry(parent: &mut Struct, id: i16, key: &str, shape: Shape, map: &mut Mapping) -> Result<()> {
    if let Some(location) = parent.entry(id, key).filter(|location| belongs_to_site(location)) {
        let mapped = map(location, shape).map_err(|fault| fault.within(key))?;
        parent.set_entry(id, key, &mapped);
    }
    Ok(())
}

pub fn relocate_resources(function: &mut Function, map: &mut Mapping) -> Result<()> {
    let Some(Value::List(_, resources)) = function.0.get_mut(function::RESOURCES) else { return Ok(()) };
    for resource in resources {
        if let Value::Struct(resource) = resource
            && let Some(uri) = resource.text(function::RESOURCE_URI).filter(|uri| belongs_to_site(uri))
        {
            let mapped = map(uri, Shape::File)?;
            resource.set(function::RESOURCE_URI, mapped);
        }
    }
    Ok(())
}

/// Schemas and JARs may come from a web server or a package repository, which both sites use as it is.
fn belongs_to_site(location: &str) -> bool {
    !matches!(location, "" | "none")
        && !["http://", "https://", "ivy://"].iter().any(|scheme| location.starts_with(scheme))
}
