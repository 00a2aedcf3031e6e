//! Tests of whole steps on two sites in memory. Each judges by what a reader sees there.

mod lost_replies;
mod support;
