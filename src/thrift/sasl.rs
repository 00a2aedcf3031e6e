//! SASL logins: PLAIN, and Kerberos as in RFC 4752. The caller bounds the time.

use super::frames::{Frames, frame};
use super::message;
use super::socket::{Stream, send};
use crate::fault::{Fault, Kind, Result, excerpt};
use crate::kerberos::Context;
use tokio::io::AsyncReadExt;

const START: u8 = 1;
const OK: u8 = 2;
const COMPLETE: u8 = 5;
const LONGEST_ANSWER: u32 = 64 << 10;

/// What follows a Kerberos login. Hadoop calls these auth, auth-int and auth-conf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Protection {
    None = 1,
    Signed = 2,
    Encrypted = 4,
}

impl Protection {
    fn strongest(offer: &[u8]) -> Option<Self> {
        let [offered, _, _, _] = offer else { return None };
        [Self::Encrypted, Self::Signed, Self::None].into_iter().find(|each| offered & *each as u8 != 0)
    }

    /// With the longest frame that we take, as far as three bytes can say it.
    fn choice(self) -> [u8; 4] {
        let size = if self == Self::None { 0 } else { 0xff };
        [self as u8, size, size, size]
    }
}

pub async fn plain(stream: &mut Stream, user: &str, password: &str) -> Result<Frames> {
    let login = format!("\0{user}\0{password}");
    let greeting = [step(START, b"PLAIN"), step(COMPLETE, login.as_bytes())].concat();
    ask(stream, &greeting, COMPLETE).await.map_err(|fault| fault.within(format_args!("login of {user}")))?;
    Ok(Frames::Plain)
}

pub async fn kerberos(stream: &mut Stream, mut context: Context, token: &[u8]) -> Result<Frames> {
    let proof = ask(stream, &[step(START, b"GSSAPI"), step(OK, token)].concat(), OK).await?;
    let (token, true) = context.step(&proof)? else {
        return Err(Kind::Unavailable.because("the server did not prove who it is").advise("check servicePrincipal"));
    };
    let (offer, _) = context.unseal(&ask(stream, &step(OK, &token), OK).await?)?;
    let protection = Protection::strongest(&offer).ok_or_else(not_sasl)?;
    ask(stream, &step(COMPLETE, &context.seal(&protection.choice(), false)?), COMPLETE).await?;
    Ok(match protection {
        Protection::None => Frames::Plain,
        _ => Frames::Sealed { context, encrypted: protection == Protection::Encrypted },
    })
}

/// Offers a mechanism that does not exist, which a SASL server refuses in words. Fails if it knows the server by that.
pub async fn probe(stream: &mut Stream) -> Result<()> {
    let mut header = [0; 5];
    match send(stream, &step(START, b"NONE")).await.and(stream.read_exact(&mut header).await) {
        Ok(_) => message::recognise(&header),
        Err(_) => Ok(()),
    }
}

fn step(status: u8, payload: &[u8]) -> Vec<u8> {
    [&[status][..], &frame(payload)].concat()
}

async fn ask(stream: &mut Stream, question: &[u8], expected: u8) -> Result<Vec<u8>> {
    let broken = |error: std::io::Error| {
        Kind::Unavailable
            .because(format!("the server ended the SASL login ({error})"))
            .advise("check that auth matches it")
    };
    send(stream, question).await.map_err(broken)?;
    let mut header = [0; 5];
    stream.read_exact(&mut header).await.map_err(broken)?;
    let [status, length @ ..] = header;
    let length = u32::from_be_bytes(length);
    if !(START..=COMPLETE).contains(&status) || length > LONGEST_ANSWER {
        return message::recognise(&header).and(Err(not_sasl()));
    }
    let mut answer = vec![0; length as usize];
    stream.read_exact(&mut answer).await.map_err(broken)?;
    if status == expected {
        return Ok(answer);
    }
    let why = excerpt(&String::from_utf8_lossy(&answer));
    Err(Kind::Unavailable.because(format!("the server refused it ({why})")).advise("check auth, and the server's log"))
}

fn not_sasl() -> Fault {
    Kind::Unavailable.because("the server does not speak SASL").advise("check that auth matches it")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_protection_on_offer_is_taken() {
        let taken = [1, 3, 5, 8].map(|offered| Protection::strongest(&[offered, 1, 0, 0]));
        assert_eq!(taken, [Some(Protection::None), Some(Protection::Signed), Some(Protection::Encrypted), None]);
        assert_eq!(Protection::strongest(&[7]), None);
    }
}
