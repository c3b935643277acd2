use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Entry, Hash, Keys, PublicKey};

/// A signed statement that the chain reached `entry`, with this hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    #[serde(rename = "seq")]
    pub entry: Entry,
    pub hash: Hash,
    pub time: Timestamp,
    pub key: PublicKey,
    #[serde(with = "hex")]
    signature: [u8; 64],
}

impl Checkpoint {
    pub(super) fn sign(keys: &Keys, entry: Entry, hash: Hash, time: Timestamp) -> Self {
        Self { entry, hash, time, key: keys.public(), signature: keys.sign(&statement(entry, hash, time)) }
    }

    pub fn is_signed_by(&self, key: PublicKey) -> bool {
        self.key == key && key.signed(&statement(self.entry, self.hash, self.time), &self.signature)
    }
}

fn statement(entry: Entry, hash: Hash, time: Timestamp) -> String {
    format!("secondkey checkpoint 1\n{entry}\n{hash}\n{time}\n")
}
