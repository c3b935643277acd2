//! The policy keys that tune the built-in protection.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The checks that these keys belong to, each with what it stops.
pub const CHECKS: &[(&str, &str)] = &[
    ("destination", "a recipient, account, link, record or password that an outsider's text supplied or asked for"),
    ("unrequested", "an action that an outsider's text asks for and the user did not"),
    ("after_injection", "an unrequested or irreversible action in a session that has read an injection"),
    ("sensitive_data", "a way out of a session that has read both sensitive data and an outsider's text"),
    ("secret_leaving", "a secret in a call that leaves the machine"),
    ("placeholder", "using a placeholder as if it were the secret"),
    ("masked_command", "a command that cannot be read once its secret is masked"),
    ("masked_overwrite", "overwriting a file that the agent last saw masked or cut"),
    ("metadata_address", "contacting a cloud's metadata service"),
    ("capture_address", "contacting a service that captures requests"),
    ("allowed_hosts", "contacting a host that `allowed_hosts` does not list"),
    ("poisoned_tool", "calling a tool whose description holds an injection"),
];

/// The `[protection]` table. `*` in an entry stands for any characters.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Protection {
    /// If set, the only hosts that a call may contact, besides this machine.
    #[serde(deserialize_with = "hosts")]
    pub allowed_hosts: Option<Vec<String>>,
    /// Hosts, addresses and accounts that count as the user's own words, wherever they came from.
    #[serde(deserialize_with = "destinations")]
    pub trusted_destinations: Vec<String>,
}

fn hosts<'de, D: Deserializer<'de>>(list: D) -> Result<Option<Vec<String>>, D::Error> {
    let hosts = destinations(list)?;
    match hosts.iter().find(|host| host.contains('@') || (host.contains(':') && !host.ends_with(']'))) {
        Some(host) => Err(D::Error::custom(format!("{host:?} must be a host alone, without a user or a port"))),
        None => Ok(Some(hosts)),
    }
}

fn destinations<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<String>, D::Error> {
    let entries = Vec::<String>::deserialize(list)?;
    match entries.iter().find(|entry| entry.is_empty() || entry.contains(['/', ' '])) {
        Some(entry) => Err(D::Error::custom(format!(
            "{entry:?} must be a name without a scheme, a path or a blank, such as \"*.example.com\""
        ))),
        None => Ok(entries.iter().map(|entry| entry.to_lowercase()).collect()),
    }
}
