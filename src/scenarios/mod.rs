//! Tests of whole steps on two sites in memory. Each judges by what a reader sees there.

mod continuous;
mod failover;
mod guards;
mod locks;
mod lost_replies;
mod migration;
mod moved_directories;
mod objects;
mod races;
mod replication;
mod scope;
mod support;
mod transactional;
