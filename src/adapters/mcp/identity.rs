//! Names a proxied server and its session.

use std::ffi::OsString;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::adapters::Target;
use crate::protocol::Audience;
use crate::protocol::agent::Open;

/// Words of a command that start a server without naming it.
const LAUNCHERS: [&str; 13] =
    ["npx", "bunx", "pnpm", "dlx", "node", "deno", "uv", "uvx", "pipx", "python", "python3", "docker", "run"];

/// A session for this run, and a name for the server that lasts from run to run.
pub fn session(command: &[OsString], name: Option<String>, target: &Target) -> Open {
    let label = name.clone().unwrap_or_else(|| label(command));
    let session = format!("{label}-{:x}-{}", jiff::Timestamp::now().as_second(), std::process::id());
    // Only a digest of the command: its arguments often hold credentials.
    let digest = Sha256::digest(command.join("\0".as_ref()).as_encoded_bytes());
    Open {
        server: Some(name.unwrap_or_else(|| format!("{label}-{}", hex::encode(&digest[..3])))),
        audience: Some(Audience::Unheard),
        cwd: std::env::current_dir().ok().and_then(|folder| folder.into_os_string().into_string().ok()),
        ..target.open(&session, "mcp")
    }
}

fn label(command: &[OsString]) -> String {
    let is_name = |word: &&str| !word.starts_with('-') && !word.contains(['=', ':', ' ']);
    let words = command.iter().filter_map(|word| word.to_str()).filter(is_name);
    let mut stems = words.filter_map(|word| Path::new(word).file_stem()?.to_str()?.split('@').next());
    stems.find(|stem| !stem.is_empty() && !LAUNCHERS.contains(stem)).unwrap_or("server").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_named_after_its_program_and_not_its_launcher() {
        for (command, want) in [
            ("/opt/bin/mcp-server-git --repository .", "mcp-server-git"),
            ("npx -y @scope/server-filesystem@2.1.0 /work", "server-filesystem"),
            ("docker run -i -e TOKEN=abc example/notes", "notes"),
            ("python3.12 shop.py", "shop"),
            ("node", "server"),
        ] {
            assert_eq!(label(&command.split(' ').map(OsString::from).collect::<Vec<_>>()), want);
        }
    }
}
