//! The words of a notification. They show on a locked screen, so they hold no argument.

use crate::protocol::DecisionId;
use crate::protocol::views::Row;
use crate::text::escape;

const LONGEST_NAME: usize = 48;
const LONGEST_REASON: usize = 200;
const MOST_LISTED: usize = 3;

pub struct Notice {
    pub title: String,
    pub body: String,
    /// The call that its Deny button answers.
    pub deniable: Option<DecisionId>,
}

impl Notice {
    pub fn of_one(row: &Row) -> Self {
        let reason = shorten(row.reason.as_deref().unwrap_or_default(), LONGEST_REASON);
        Self {
            title: format!("{} is waiting for approval", shorten(&row.tool, LONGEST_NAME)),
            body: format!("{reason}\n{}, session {}", row.decision, shorten(&row.session, LONGEST_NAME)),
            deniable: Some(row.decision),
        }
    }

    pub fn of_many(waiting: usize, newest: &[Row]) -> Self {
        let line = |row: &Row| format!("{} {}\n", row.decision, shorten(&row.tool, LONGEST_NAME));
        let listed: String = newest.iter().take(MOST_LISTED).map(line).collect();
        let body = format!("{listed}Run secondkey to answer them.");
        Self { title: format!("{waiting} calls are waiting for approval"), body, deniable: None }
    }
}

fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", escape(&text[..cut])),
        None => escape(text).into_owned(),
    }
}
