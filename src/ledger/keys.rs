//! The one secret of a ledger, and the keys that are derived from it.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs, io};

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::disk::{Disk, RealDisk, private_folder};
use super::error::Doing;
use super::{LedgerError, holds_chain};

const SECRET_FILE: &str = "secret.key";

/// Both keys come from one secret, so that a ledger that still takes signatures still has its fingerprints.
pub struct Keys {
    signing: SigningKey,
    fingerprint: [u8; 32],
}

impl Keys {
    pub fn load(folder: &Path) -> Result<Option<Self>, LedgerError> {
        let path = folder.join(SECRET_FILE);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => {
                let secret = read.doing("read", &path)?.try_into().map_err(|_| LedgerError::BadKey(path))?;
                Ok(Some(Self::from_secret(secret)))
            }
        }
    }

    /// A fresh key beside an old chain could sign nothing, and would make `verify` call that chain forged.
    pub fn for_ledger(folder: &Path, ledger: &Path) -> Result<Self, LedgerError> {
        if Self::load(folder)?.is_none() && holds_chain(ledger)? {
            return Err(LedgerError::LostKey(folder.join(SECRET_FILE)));
        }
        Self::load_or_create(folder)
    }

    pub fn load_or_create(folder: &Path) -> Result<Self, LedgerError> {
        private_folder(folder).doing("create", folder)?;
        if let Some(keys) = Self::load(folder)? {
            return Ok(keys);
        }
        let (path, mut secret) = (folder.join(SECRET_FILE), [0; 32]);
        getrandom::fill(&mut secret).map_err(io::Error::other).doing("make", &path)?;
        RealDisk.replace(&path, &secret).doing("write", &path)?;
        Ok(Self::from_secret(secret))
    }

    pub(super) fn from_secret(secret: [u8; 32]) -> Self {
        let derive = |purpose: &str| Sha256::new().chain_update(purpose).chain_update(secret).finalize().into();
        Self { signing: SigningKey::from_bytes(&derive("signing")), fingerprint: derive("fingerprint") }
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.signing.verifying_key().to_bytes())
    }

    pub fn fingerprint(&self) -> [u8; 32] {
        self.fingerprint
    }

    pub(super) fn sign(&self, message: &str) -> [u8; 64] {
        self.signing.sign(message.as_bytes()).to_bytes()
    }
}

/// An Ed25519 public key, written in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] [u8; 32]);

impl PublicKey {
    pub(super) fn signed(&self, message: &str, signature: &[u8; 64]) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .is_ok_and(|key| key.verify_strict(message.as_bytes(), &Signature::from_bytes(signature)).is_ok())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = hex::FromHex::from_hex(text);
        bytes.map(Self).map_err(|_| "a public key is 64 hexadecimal digits: the `key` of a checkpoint")
    }
}
