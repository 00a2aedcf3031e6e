//! Thrift as a tree of values, so that fields of any Hive version survive a round trip.

mod binary;
mod compact;
mod connection;
mod decode;
mod dialer;
mod frames;
#[cfg(any(test, feature = "fuzz"))]
pub mod fuzz;
mod http;
mod message;
mod protocol;
mod sasl;
mod socket;
mod value;

pub use connection::Connection;
pub use dialer::{Address, Dialer, Login};
pub use protocol::Protocol;
pub use value::{Struct, Value};
