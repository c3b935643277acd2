//! Reads a host's settings file as the host does.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::Scope;
use crate::adapters::Host;

pub struct Settings {
    pub scope: Scope,
    pub path: PathBuf,
    /// Null if there is no such file.
    pub value: Value,
}

pub fn read(host: Host, path: &Path) -> Result<Value> {
    let text = read_text(path)?;
    if path.extension().is_some_and(|extension| extension == "toml") {
        // Its own message would quote the line, which may hold a credential.
        return toml::from_str(&text).map_err(|error: toml::de::Error| {
            let line =
                text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|it| *it == b'\n').count() + 1;
            anyhow!("{} is not valid TOML: {} on line {line}", path.display(), error.message())
        });
    }
    Ok(parse(host, path, &text)?.to_serde_value().unwrap_or_default())
}

/// Empty if there is no such file.
pub fn read_text(path: &Path) -> Result<String> {
    // A cloned project can link its settings to a device that never ends.
    ensure!(path.is_file() || !path.exists(), "{} is not a regular file", path.display());
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_start_matches('\u{FEFF}').to_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Keeps comments and layout. A file that the host would refuse is refused: hooks in it would never run.
pub fn parse(host: Host, path: &Path, text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: host == Host::Gemini,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let root = CstRootNode::parse(text, &options).with_context(|| format!("{} is not valid JSON", path.display()))?;
    ensure!(root.value().is_none() || root.object_value().is_some(), "{} is not a JSON object", path.display());
    Ok(root)
}
