//! Messages straight on a TCP or TLS stream.

use super::frames::Frames;
use super::message::{self, Reply};
use super::value::Struct;
use crate::fault::{Fault, Kind, Result};
use bytes::{Buf, BytesMut};
use futures::FutureExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// Thrift negotiates nothing, so a server that expects something else only hangs up or waits.
pub const MISMATCH: &str = "check that tls, auth and, for a metastore, framed and protocol match it";

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub type Stream = Box<dyn Duplex>;

pub struct Socket {
    stream: Stream,
    frames: Option<Frames>,
    raw: BytesMut,
    input: BytesMut,
    has_answered: bool,
}

impl Socket {
    pub fn new(stream: Stream, frames: Option<Frames>) -> Self {
        Self { stream, frames, raw: BytesMut::new(), input: BytesMut::new(), has_answered: false }
    }

    /// Whether the server has neither closed it nor sent anything unasked.
    pub fn is_silent(&mut self) -> bool {
        tokio::task::coop::unconstrained(self.stream.read_u8()).now_or_never().is_none()
    }

    pub async fn exchange(&mut self, request: Vec<u8>, mut reply: Reply) -> Result<Struct> {
        let request = match &mut self.frames {
            Some(frames) => frames.pack(&request)?,
            None => request,
        };
        send(&mut self.stream, &request).await.map_err(broken)?;
        loop {
            self.receive().await?;
            let mut rest = &self.input[..];
            let body = reply.feed(&mut rest);
            self.input.advance(self.input.len() - rest.len());
            if let Some(body) = body.transpose() {
                return body;
            }
        }
    }

    async fn receive(&mut self) -> Result<()> {
        let buffer = if self.frames.is_some() { &mut self.raw } else { &mut self.input };
        buffer.reserve(32 << 10);
        let is_first = !std::mem::replace(&mut self.has_answered, true);
        match self.stream.read_buf(buffer).await {
            Ok(0) | Err(_) if is_first => {
                return Err(Kind::Unavailable.because("the server hung up at the first call").advise(MISMATCH));
            }
            Ok(0) => return Err(Kind::Unavailable.because("the server closed the connection")),
            Ok(_) if is_first => message::recognise(buffer)?,
            Ok(_) => {}
            Err(error) => return Err(broken(error)),
        }
        self.frames.as_mut().map_or(Ok(()), |frames| frames.unpack(&mut self.raw, &mut self.input))
    }
}

pub async fn send(stream: &mut Stream, bytes: &[u8]) -> std::io::Result<()> {
    stream.write_all(bytes).await?;
    stream.flush().await
}

pub fn broken(error: std::io::Error) -> Fault {
    Kind::Unavailable.because(error.to_string())
}
