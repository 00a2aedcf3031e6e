//! Checks of constraints.

use super::subject::Subject;
use crate::catalog::constraints::{Constraint, ConstraintKind};
use crate::catalog::objects::TableKind::External;
use crate::fault::{Kind, Result};
use crate::testing::conformance::fault;
use crate::thrift::Struct;

/// It is on the column `id`, and a foreign key refers to the table `parent`.
fn constraint(it: &Subject, kind: ConstraintKind) -> Constraint {
    let (name, row) = (format!("{}_{kind:?}", it.database).to_lowercase(), Struct::new());
    // A row's name is followed, sooner or later, by whether it is enabled, validated and relied on.
    let (row, name_field, enabled) = match kind {
        ConstraintKind::PrimaryKey => (row.with(3, "id").with(4, 1), 5, 6),
        ConstraintKind::Unique => (row.with(4, "id").with(5, 1), 6, 7),
        ConstraintKind::NotNull => (row.with(4, "id"), 5, 6),
        ConstraintKind::Default => (row.with(4, "id").with(5, "7"), 6, 7),
        ConstraintKind::Check => (row.with(4, "id").with(5, "id > 0"), 6, 7),
        ConstraintKind::ForeignKey => {
            (row.with(2, "parent").with(3, "id").with(6, "id").with(7, 1).with(8, 0).with(9, 0), 10, 12)
        }
    };
    let row = row.with(name_field, name.as_str()).with(enabled, false).with(enabled + 1, false).with(enabled + 2, true);
    Constraint { kind, name, rows: vec![row] }
}

pub(super) fn not_null(it: &Subject) -> Constraint {
    constraint(it, ConstraintKind::NotNull)
}

pub async fn each_kind_of_constraint_is_listed_as_it_was_added(it: &Subject) -> Result<()> {
    use ConstraintKind::{Check, Default, NotNull, PrimaryKey, Unique};
    let (constraints, database) = (it.catalog.constraints(), &it.database);
    let all = [PrimaryKey, Unique, NotNull, Default, Check].map(|kind| constraint(it, kind));
    it.create("t", External, &[]).await?;
    for one in all.iter().rev() {
        constraints.add(database, "t", one).await?;
    }
    it.rename("t", "u").await?;
    assert_eq!(constraints.list(database, "u").await?, all);
    it.catalog.drop_table(database, "u", false).await?;
    it.create("u", External, &[]).await?;
    assert_eq!(constraints.list(database, "u").await?, []);
    Ok(())
}

pub async fn a_constraint_is_added_once_and_removed_once(it: &Subject) -> Result<()> {
    let (constraints, database, one) = (it.catalog.constraints(), &it.database, not_null(it));
    assert_eq!(fault(constraints.add(database, "t", &one).await), Some(Kind::Refused));
    it.create("t", External, &[]).await?;
    constraints.add(database, "t", &one).await?;
    assert_eq!(fault(constraints.add(database, "t", &one).await), Some(Kind::Refused));
    constraints.remove(database, "t", &one.name).await?;
    assert_eq!(constraints.list(database, "t").await?, []);
    assert_eq!(fault(constraints.remove(database, "t", &one.name).await), Some(Kind::Refused));

    it.create("other", External, &[]).await?;
    constraints.add(database, "t", &one).await?;
    let clash = it.habits.shares_constraint_names.then_some(Kind::Refused);
    assert_eq!(fault(constraints.add(database, "other", &one).await), clash);
    Ok(())
}

pub async fn a_foreign_key_needs_its_parent_and_follows_it(it: &Subject) -> Result<()> {
    let (constraints, database) = (it.catalog.constraints(), &it.database);
    let key = constraint(it, ConstraintKind::ForeignKey);
    it.create("child", External, &[]).await?;
    assert_eq!(fault(constraints.add(database, "child", &key).await), Some(Kind::Refused));
    it.create("parent", External, &[]).await?;
    constraints.add(database, "parent", &constraint(it, ConstraintKind::PrimaryKey)).await?;
    constraints.add(database, "child", &key).await?;
    assert_eq!(constraints.list(database, "child").await?, [key]);
    it.rename("parent", "renamed").await?;
    assert_eq!(constraints.list(database, "child").await?[0].parent(), Some("renamed"));
    it.catalog.drop_table(database, "renamed", false).await?;
    assert_eq!(constraints.list(database, "child").await?, []);
    Ok(())
}
