//! `approve`.

use std::time::Duration;

use super::Common;
use crate::policy::parse_duration;
use crate::protocol::DecisionId;
use crate::protocol::arguments::read_arguments;
use crate::protocol::operator::{Approve, GetCase};
use crate::text::escape;

#[derive(clap::Args)]
pub struct Options {
    /// Its id, such as d-41
    decision: DecisionId,
    /// Refuse unless the case still has this digest, as `show` printed it
    #[arg(long)]
    digest: Option<String>,
    /// Run it with these arguments instead. They are ruled on afresh
    #[arg(long, value_name = "JSON", conflicts_with = "grant")]
    arguments: Option<String>,
    /// Also allow, for this long, what `show` says that a grant would cover
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    grant: Option<Duration>,
    #[command(flatten)]
    common: Common,
}

pub fn run(Options { decision, digest, arguments, grant, common }: Options) -> anyhow::Result<()> {
    let arguments = arguments.map(|json| read_arguments(&json).map_err(anyhow::Error::msg)).transpose()?;
    let mut client = common.connect()?;
    let case = client.request(&GetCase { decision })?;
    let digest = digest.or(case.row.digest).unwrap_or_default();
    let grant_seconds = grant.map(|grant| grant.as_secs());
    let receipt = client.request(&Approve { decision, digest, arguments, grant_seconds })?;
    common.print(&[receipt], || {
        let granted = grant.and(case.grant).map(|covers| format!("Granted: {}.\n", escape(&covers)));
        let tool = escape(&case.row.tool);
        format!("Approved {decision}, {tool}; recorded as entry {}.\n{}", receipt.entry, granted.unwrap_or_default())
    })
}
