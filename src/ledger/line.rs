//! One entry as it is stored:
//!
//! ```text
//! {"v":1,"seq":7,"time":"…","kind":"…","prev":"…","hash":"…","salt":"…","body":{…}}
//! └─────────────────── envelope ─────────────────┘           └────── content ─────┘
//! ```
//!
//! Hashes cover these very bytes. Parsing and writing JSON again could change a float or a large integer.

use std::{fmt, io};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Break, Entry, Fault, LedgerError};

const OPENING: &str = r#"{"v":1,"seq":"#;
const HASH_CHARS: usize = 43;
const SALT_BYTES: usize = 12;
const SALT_CHARS: usize = 16;
/// More than the longest envelope with its hash.
const HEADROOM: usize = 256;
pub(super) const MAX_LINE_BYTES: usize = 256 << 20;
/// serde_json reads no deeper than 128, and what cannot be read back must never be written.
const MAX_DEPTH: usize = 120;

/// A SHA-256, held as its text: unpadded base64url.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hash([u8; HASH_CHARS]);

impl Hash {
    /// All zero bits: what the first entry of a chain links to.
    pub const NONE: Self = Self([b'A'; HASH_CHARS]);

    pub fn of(parts: &[&[u8]]) -> Self {
        let digest = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
        let mut text = [0; HASH_CHARS];
        BASE64.encode_slice(digest, &mut text).map_or(Self::NONE, |_| Self(text))
    }

    fn from_text(text: &[u8]) -> Option<Self> {
        let text = <[u8; HASH_CHARS]>::try_from(text).ok()?;
        // No early exit, so that the loop is vectorised.
        let valid =
            text.iter().fold(true, |valid, c| valid & (c.is_ascii_alphanumeric() | (*c == b'-') | (*c == b'_')));
        valid.then_some(Self(text))
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(str::from_utf8(&self.0).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TryFrom<String> for Hash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::from_text(text.as_bytes()).ok_or("a hash is 43 characters of base64url")
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        hash.to_string()
    }
}

/// An entry's content, serialised and hashed, which is all the work that needs no place in the chain.
pub struct Draft {
    kind: &'static str,
    /// `HEADROOM` spare bytes, so that the envelope can be put in front without copying a large body.
    bytes: Vec<u8>,
    digest: Hash,
}

/// A whole line, ready to be written.
pub(super) struct Sealed {
    bytes: Vec<u8>,
    start: usize,
    pub hash: Hash,
}

impl Draft {
    pub fn new(kind: &'static str, body: &impl Serialize) -> Result<Self, LedgerError> {
        let refuse = |cause: &dyn fmt::Display| LedgerError::Unrecordable(cause.to_string());
        // The digest outlives an erasure. Without a salt, a short body could be found again by guessing.
        let mut salt = [0; SALT_BYTES];
        getrandom::fill(&mut salt).map_err(|cause| refuse(&cause))?;
        let mut bytes = Vec::with_capacity(4 * HEADROOM);
        bytes.resize(HEADROOM, 0);
        for part in [r#""salt":""#, &BASE64.encode(salt), r#"","body":"#] {
            bytes.extend_from_slice(part.as_bytes());
        }
        let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Shallow { depth: 0 });
        body.serialize(&mut serializer).map_err(|cause| refuse(&cause))?;
        bytes.push(b'}');
        if bytes.len() >= MAX_LINE_BYTES {
            return Err(refuse(&format_args!("it is larger than {} MiB", MAX_LINE_BYTES >> 20)));
        }
        let digest = Hash::of(&[&bytes[HEADROOM..]]);
        bytes.push(b'\n');
        Ok(Self { kind, bytes, digest })
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn seal(self, entry: Entry, time: Timestamp, previous: Hash) -> Sealed {
        let Self { kind, mut bytes, digest } = self;
        let mut front = Vec::with_capacity(HEADROOM);
        // Writing to a Vec cannot fail.
        let envelope = format_args!(r#"{OPENING}{entry},"time":"{time}","kind":"{kind}","prev":"{previous}","#);
        let _ = io::Write::write_fmt(&mut front, envelope);
        let hash = Hash::of(&[&front, &digest.0]);
        for part in [&br#""hash":""#[..], &hash.0, b"\","] {
            front.extend_from_slice(part);
        }
        let start = HEADROOM - front.len();
        bytes[start..HEADROOM].copy_from_slice(&front);
        Sealed { bytes, start, hash }
    }
}

impl Sealed {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

/// Compact JSON that refuses to nest past `MAX_DEPTH`.
struct Shallow {
    depth: usize,
}

impl Shallow {
    fn enter<W: ?Sized + io::Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(io::Error::other(format!("it is nested more than {MAX_DEPTH} levels deep")));
        }
        out.write_all(bracket)
    }

    fn leave<W: ?Sized + io::Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(bracket)
    }
}

impl serde_json::ser::Formatter for Shallow {
    fn begin_array<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.enter(out, b"[")
    }

    fn end_array<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.leave(out, b"]")
    }

    fn begin_object<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.enter(out, b"{")
    }

    fn end_object<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.leave(out, b"}")
    }
}

/// A stored line, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub entry: Entry,
    pub kind: &'a str,
    pub previous: Hash,
    pub hash: Hash,
    time: &'a str,
    envelope: &'a [u8],
    content: &'a [u8],
    /// The digest that stands in place of an erased content.
    erased: Option<Hash>,
}

impl<'a> Line<'a> {
    /// Takes a line without its line feed. It checks the layout, and no hash.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (entry, rest) = entry_number(bytes)?;
        let (time, rest) = field(rest, br#""time":""#)?;
        let (kind, rest) = field(rest, br#""kind":""#)?;
        let (previous, rest) = field(rest, br#""prev":""#)?;
        let envelope = &bytes[..bytes.len() - rest.len()];
        let (hash, content) = field(rest, br#""hash":""#)?;
        let erased = match content.strip_prefix(br#""erased":""#) {
            Some(digest) => Some(Hash::from_text(digest.strip_suffix(b"\"}")?)?),
            None => body_of(content).map(|_| None)?,
        };
        let kind =
            str::from_utf8(kind).ok().filter(|kind| kind.bytes().all(|c| c.is_ascii_lowercase() || c == b'_'))?;
        let (previous, hash) = (Hash::from_text(previous)?, Hash::from_text(hash)?);
        Some(Self { entry, kind, previous, hash, time: str::from_utf8(time).ok()?, envelope, content, erased })
    }

    /// Like `parse`, for a line that also matches its own hash.
    pub fn intact(bytes: &'a [u8]) -> Option<Self> {
        Self::parse(bytes).filter(Self::is_intact)
    }

    pub fn is_intact(&self) -> bool {
        Hash::of(&[self.envelope, &self.digest().0]) == self.hash
    }

    pub fn is_erased(&self) -> bool {
        self.erased.is_some()
    }

    pub fn time(&self) -> Result<Timestamp, Break> {
        self.time.parse().map_err(|_| Break::new(self.entry, Fault::Edited, "its time is not a time"))
    }

    /// The body's JSON, or `None` if it was erased.
    pub fn body(&self) -> Result<Option<&'a str>, Break> {
        let text = body_of(self.content).map(str::from_utf8).transpose();
        text.map_err(|_| Break::new(self.entry, Fault::Edited, "its body is not UTF-8"))
    }

    /// The body of one of the ledger's own kinds, which are never erased.
    pub fn own_body<T: Deserialize<'a>>(&self) -> Result<T, Break> {
        let body = self.body()?.and_then(|body| serde_json::from_str(body).ok());
        body.ok_or_else(|| Break::new(self.entry, Fault::Edited, "its body does not fit its kind"))
    }

    /// The same entry with its content erased, as a whole line.
    pub(super) fn without_content(&self) -> Vec<u8> {
        [self.envelope, br#""hash":""#, &self.hash.0, br#"","erased":""#, &self.digest().0, b"\"}\n"].concat()
    }

    fn digest(&self) -> Hash {
        self.erased.unwrap_or_else(|| Hash::of(&[self.content]))
    }
}

/// The number that a line opens with, and what follows its comma.
pub(super) fn entry_number(line: &[u8]) -> Option<(Entry, &[u8])> {
    let rest = line.strip_prefix(OPENING.as_bytes())?;
    let comma = rest.iter().take(20).position(|c| *c == b',')?;
    Some((str::from_utf8(&rest[..comma]).ok()?.parse().ok()?, &rest[comma + 1..]))
}

/// The string that follows `opening`, and what follows its comma.
fn field<'a>(bytes: &'a [u8], opening: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let rest = bytes.strip_prefix(opening)?;
    let (value, rest) = rest.split_at(memchr::memchr(b'"', rest)?);
    Some((value, rest.strip_prefix(b"\",")?))
}

fn body_of(content: &[u8]) -> Option<&[u8]> {
    content.strip_prefix(br#""salt":""#)?.get(SALT_CHARS..)?.strip_prefix(br#"","body":"#)?.strip_suffix(b"}")
}
