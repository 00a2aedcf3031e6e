//! The migration rule, by which a managed table that is not Hive's own becomes external at the standby.

mod held_tables;
mod legacy;
mod rule;
