//! Where the sockets, the ledger and the policies live.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// One folder if `SECONDKEY_HOME` is set, else the XDG folders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    /// The sockets, the ledger, its index and the keys.
    ///
    /// The sockets are not in `XDG_RUNTIME_DIR`: hosts start hooks without it, and they must find the same daemon.
    pub state: PathBuf,
    /// Policies and themes.
    pub config: PathBuf,
}

impl Home {
    pub fn at(folder: impl AsRef<Path>) -> Self {
        let folder = std::path::absolute(&folder).unwrap_or_else(|_| folder.as_ref().to_owned());
        Self { state: folder.clone(), config: folder }
    }

    pub fn locate() -> std::io::Result<Self> {
        if let Some(folder) = std::env::var_os("SECONDKEY_HOME").filter(|folder| !folder.is_empty()) {
            return Ok(Self::at(folder));
        }
        let base = etcetera::base_strategy::Xdg::new()
            .map_err(|_| std::io::Error::other("this user has no home folder; set SECONDKEY_HOME"))?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        Ok(Self { state: state.join("secondkey"), config: base.config_dir().join("secondkey") })
    }

    pub fn agent_socket(&self) -> PathBuf {
        self.state.join("agent.sock")
    }

    pub fn operator_socket(&self) -> PathBuf {
        self.state.join("operator.sock")
    }

    /// Held by the running daemon, whose pid it holds.
    pub fn lock(&self) -> PathBuf {
        self.state.join("daemon.lock")
    }

    pub fn ledger(&self) -> PathBuf {
        self.state.join("ledger")
    }

    pub fn index(&self) -> PathBuf {
        self.state.join("index")
    }

    /// The private keys. They are apart from the ledger, so that its folder can be handed to an auditor.
    pub fn keys(&self) -> PathBuf {
        self.state.join("keys")
    }

    /// The log of a daemon that was started automatically.
    pub fn log(&self) -> PathBuf {
        self.state.join("daemon.log")
    }

    pub fn policy(&self) -> PathBuf {
        self.config.join("policy.toml")
    }

    /// The named policies.
    pub fn policies(&self) -> PathBuf {
        self.config.join("policies")
    }

    pub fn themes(&self) -> PathBuf {
        self.config.join("themes")
    }
}
