//! One connection, logged in. After an error it is out of step, and must be dropped.

use super::batch::{self, Batch};
use super::limits;
use super::reply::{Reply, first, unexpected};
use super::resp::{Budget, Decoder};
use super::slots::Address;
use crate::fault::{Kind, Result};
use crate::forklift::line::{CONNECTING, Line};
use crate::forklift::settings::End;
use crate::secrets::{PASSWORD, Secrets, USERNAME};
use crate::tls::Tls;
use bytes::BytesMut;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};
use tokio::net::TcpStream;
use tokio::time::timeout;

const LINE: Line = Line { remedy: "check that it runs, its URL, and whether it needs TLS" };
const SILENCE: Duration = Duration::from_secs(30);
/// One batch or one dump gets this long, however steadily it flows.
const EXCHANGE: Duration = Duration::from_secs(600);
const BUFFER: usize = 64 << 10;

trait Wire: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Wire for T {}

/// It is the same for each node of a cluster.
pub struct Login {
    pub field: String,
    /// The arguments of AUTH.
    credentials: Vec<String>,
    tls: Option<Tls>,
}

impl Login {
    pub fn new(end: &End, secrets: &Secrets) -> Result<Self> {
        let mut credentials = Vec::new();
        if let Some(secret) = &end.credentials {
            credentials.extend(secrets.line(secret, USERNAME).filter(|name| !name.is_empty()).map(str::to_owned));
            credentials.push(secrets.require(secret, PASSWORD)?.to_owned());
        }
        let tls = end.tls.as_ref().map(|spec| Tls::new(spec, secrets)).transpose()?;
        Ok(Self { field: end.field.clone(), credentials, tls })
    }
}

pub struct Connection {
    pub server: Arc<str>,
    database: u32,
    reader: ReadHalf<Box<dyn Wire>>,
    writer: WriteHalf<Box<dyn Wire>>,
}

impl Connection {
    /// Also returns the server's INFO.
    pub async fn open(address: &Address, login: &Login) -> Result<(Self, String)> {
        let server: Arc<str> = format!("{} ({address})", login.field).into();
        let opening = async {
            let stream = LINE.within(CONNECTING, &server, TcpStream::connect((&*address.host, address.port))).await?;
            stream.set_nodelay(true).map_err(|error| LINE.lost(&server, error))?;
            let wire: Box<dyn Wire> = match &login.tls {
                Some(tls) => Box::new(tls.connect(&address.host, stream).await.map_err(|fault| fault.within(&server))?),
                None => Box::new(stream),
            };
            let (reader, writer) = tokio::io::split(wire);
            let mut connection = Self { server: server.clone(), database: 0, reader, writer };
            let info = connection.log_in(login).await?;
            Ok((connection, info))
        };
        timeout(CONNECTING, opening).await.map_err(|_| LINE.too_slow(&server, CONNECTING))?
    }

    async fn log_in(&mut self, login: &Login) -> Result<String> {
        let server = self.server.clone();
        let refuse = |problem: &str| Err(Kind::Invalid.because(problem).within(&server));
        if !login.credentials.is_empty() {
            let mut words = vec![&b"AUTH"[..]];
            words.extend(login.credentials.iter().map(String::as_bytes));
            // The server's own words could repeat the password.
            match self.call(&words).await? {
                busy if busy.is_error("ERR max number of clients") => {
                    return Err(LINE.lost(&server, "it has too many clients"));
                }
                Reply::Error { .. } => return refuse("it refuses the login; check the Secret in credentialsSecretRef"),
                _ => {}
            }
        }
        match self.call(&[b"INFO", b"all"]).await? {
            reply if reply.is_error("NOAUTH") => refuse("it needs a login; name a Secret in credentialsSecretRef"),
            reply if reply.is_error("NOPERM") => refuse("the user may not run INFO; grant +info"),
            reply => reply.string(),
        }
    }

    pub async fn select(&mut self, database: u32) -> Result<()> {
        if database != self.database {
            self.call(&[b"SELECT", database.to_string().as_bytes()]).await?.ok()?;
            self.database = database;
        }
        Ok(())
    }

    pub async fn call(&mut self, words: &[&[u8]]) -> Result<Reply> {
        let [reply] = first(self.send(&Batch::of(&[words]), &limits::for_answers()).await?)?;
        Ok(reply)
    }

    /// One reply for each request. It reads while it writes, so that neither side waits on a full socket.
    pub async fn send(&mut self, batch: &Batch, budget: &Budget) -> Result<Vec<Reply>> {
        let Self { server, reader, writer, .. } = self;
        let server = &*server;
        let writing = LINE.within(EXCHANGE, server, async {
            writer.write_all(&batch.bytes).await?;
            writer.flush().await
        });
        let reading = async {
            let (mut decoder, mut input) = (Decoder::new(server, budget), BytesMut::new());
            let mut replies = Vec::with_capacity(batch.requests.len());
            for request in &batch.requests {
                let mut answer = Reply::Nil;
                for _ in 0..request.commands {
                    let reply = loop {
                        if let Some(reply) = decoder.next(&mut input)? {
                            break reply;
                        }
                        if input.capacity() < decoder.needs().max(input.len() + BUFFER / 16) {
                            input.reserve(decoder.needs().saturating_sub(input.len()).max(BUFFER));
                        }
                        if LINE.within(SILENCE, server, reader.read_buf(&mut input)).await? == 0 {
                            return Err(LINE.lost(server, "it closed the connection"));
                        }
                    };
                    if answer.error().is_none() {
                        answer = reply;
                    }
                }
                replies.push(answer);
            }
            if input.is_empty() { Ok(replies) } else { Err(unexpected().within(server)) }
        };
        let both = timeout(EXCHANGE, futures::future::try_join(writing, reading)).await;
        Ok(both.map_err(|_| LINE.too_slow(server, EXCHANGE))??.1)
    }

    /// Passes the dump of `key` on to a RESTORE at `to` as it arrives, without holding it. `Nil` if there is no such key.
    pub async fn relay(&mut self, key: &[u8], to: &mut Self, name: &[u8], ttl: &[u8]) -> Result<Reply> {
        let server = self.server.clone();
        let (mut line, mut input) = (Vec::new(), BufReader::with_capacity(BUFFER, &mut self.reader));
        LINE.within(SILENCE, &server, async {
            self.writer.write_all(&Batch::of(&[&[b"DUMP", key]]).bytes).await?;
            self.writer.flush().await?;
            (&mut input).take(4096).read_until(b'\n', &mut line).await
        })
        .await?;
        let length = match String::from_utf8_lossy(&line).trim_end().split_at_checked(1) {
            Some(("$", "-1")) => return Ok(Reply::Nil),
            Some(("$", length)) => {
                length.parse::<u32>().map_err(|_| Kind::Refused.because("its dump is above 4 GiB"))?
            }
            Some(("-", text)) => return Reply::Error { text: text.to_owned(), server }.ok(),
            _ => return Err(unexpected().within(server)),
        };
        let mut head = Vec::new();
        batch::header(&mut head, b'*', 4);
        [b"RESTORE", name, ttl].iter().for_each(|word| _ = batch::argument(&mut head, word));
        batch::header(&mut head, b'$', length as usize);
        let (whole, mut body) = (u64::from(length) + 2, input.take(u64::from(length) + 2));
        let passing = async {
            to.writer.write_all(&head).await?;
            tokio::io::copy_buf(&mut body, &mut to.writer).await
        };
        // A server hangs up on an argument above its limit.
        if !matches!(timeout(EXCHANGE, passing).await, Ok(Ok(passed)) if passed == whole) {
            let problem = format!("its dump of {length} bytes broke off; check the destination's proto-max-bulk-len");
            return Err(Kind::Refused.because(problem));
        }
        let mut nothing_more = Batch::of(&[&[]]);
        nothing_more.bytes.clear();
        let [reply] = first(to.send(&nothing_more, &limits::for_answers()).await?)?;
        Ok(reply)
    }
}
