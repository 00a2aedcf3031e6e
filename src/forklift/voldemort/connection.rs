//! One connection. The server takes one request at a time. After an error it is out of step, and must be dropped.

use super::messages::Reply;
use crate::fault::{Kind, Result, excerpt};
use crate::forklift::line::{CONNECTING, Line};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use prost::Message;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub const LARGEST_MESSAGE: usize = 128 << 20;
const LINE: Line = Line { remedy: "check that it runs, and its log" };
const SILENCE: Duration = Duration::from_secs(60);
/// One message gets this long, however steadily it flows. So does the silence in a fetch: some engines scan the whole
/// store.
const EXCHANGE: Duration = Duration::from_secs(600);
const BUFFER: usize = 64 << 10;
const END_OF_STREAM: i32 = -1;

#[derive(Clone, Copy)]
pub enum Protocol {
    Client,
    Admin,
}

/// Messages, each with its length before it.
#[derive(Default)]
pub struct Frames(Vec<u8>);

impl Frames {
    pub fn of(message: &impl Message) -> Self {
        let mut frames = Self::default();
        frames.push(message);
        frames
    }

    pub fn push(&mut self, message: &impl Message) {
        self.0.put_u32(message.encoded_len() as u32);
        // A Vec grows, so it cannot lack room.
        let _ = message.encode(&mut self.0);
    }

    pub fn end_stream(&mut self) {
        self.0.put_i32(END_OF_STREAM);
    }
}

/// Reads the number before a message. Gives `None` at the end of a stream.
pub fn length(announced: i32) -> Result<Option<usize>> {
    match usize::try_from(announced) {
        _ if announced == END_OF_STREAM => Ok(None),
        Ok(length) if length <= LARGEST_MESSAGE => Ok(Some(length)),
        _ => Err(Kind::Refused.because(format!("a message is above the limit of {} MiB", LARGEST_MESSAGE >> 20))),
    }
}

pub struct Connection {
    server: Arc<str>,
    stream: TcpStream,
    input: BytesMut,
}

impl Connection {
    pub async fn open(server: &Arc<str>, host: &str, port: u16, protocol: Protocol) -> Result<Self> {
        let opening = async {
            let (mut stream, mut answer) = (TcpStream::connect((host.trim_matches(['[', ']']), port)).await?, [0; 2]);
            stream.set_nodelay(true)?;
            let code = match protocol {
                Protocol::Client => b"pb0",
                Protocol::Admin => b"ad1",
            };
            stream.write_all(code).await?;
            stream.read_exact(&mut answer).await?;
            if &answer == b"ok" { Ok(stream) } else { Err(std::io::Error::other("it does not answer as Voldemort")) }
        };
        let stream = LINE.within(CONNECTING, server, opening).await?;
        Ok(Self { server: server.clone(), stream, input: BytesMut::new() })
    }

    pub async fn send(&mut self, frames: &Frames) -> Result<()> {
        for part in frames.0.chunks(16 * BUFFER) {
            LINE.within(SILENCE, &self.server, self.stream.write_all(part)).await?;
        }
        Ok(())
    }

    pub async fn call<R: Reply>(&mut self, frames: &Frames) -> Result<R> {
        self.send(frames).await?;
        self.receive(SILENCE).await?.ok_or_else(|| LINE.lost(&self.server, "it ended a stream where none ran"))
    }

    /// Gives `None` at the end of the stream. A server that fails in a stream just hangs up.
    pub async fn next<R: Reply>(&mut self) -> Result<Option<R>> {
        self.receive(EXCHANGE).await
    }

    async fn receive<R: Reply>(&mut self, silence: Duration) -> Result<Option<R>> {
        let Some(frame) = self.frame(silence).await? else { return Ok(None) };
        let reply = R::read(frame).map_err(|error| LINE.lost(&self.server, error))?;
        let Some(failure) = reply.failure() else { return Ok(Some(reply)) };
        let words = excerpt(&String::from_utf8_lossy(&failure.message));
        Err(LINE.lost(&self.server, format_args!("it answers with error {}, {words}", failure.code)))
    }

    async fn frame(&mut self, silence: Duration) -> Result<Option<Bytes>> {
        self.fill(4, silence).await?;
        let announced = length(self.input.get_i32()).map_err(|fault| fault.within(&self.server))?;
        let Some(length) = announced else { return Ok(None) };
        self.fill(length, SILENCE).await?;
        Ok(Some(self.input.split_to(length).freeze()))
    }

    async fn fill(&mut self, length: usize, silence: Duration) -> Result<()> {
        if self.input.len() >= length {
            return Ok(());
        }
        let began = std::time::Instant::now();
        self.input.reserve((length - self.input.len()).max(BUFFER));
        while self.input.len() < length {
            let limit = silence.min(EXCHANGE.saturating_sub(began.elapsed()));
            if LINE.within(limit, &self.server, self.stream.read_buf(&mut self.input)).await? == 0 {
                return Err(LINE.lost(&self.server, "it closed the connection"));
            }
        }
        Ok(())
    }

    /// An idle connection must not keep the memory of its last reply.
    pub fn idle(self) -> Self {
        Self { input: BytesMut::from(&self.input[..]), ..self }
    }
}
