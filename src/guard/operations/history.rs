//! What the session's earlier calls left in a file that this one runs.

use super::places::Places;
use super::reasons::REASONS;
use super::tools::{Kind, Request};
use crate::conversation::BlockId;
use crate::guard::{CallRecord, Session};
use crate::scan::shell::paths::file_name;
use crate::scan::shell::{Act, Change, Leftover, Path};

/// How far back calls are looked for, in blocks of the conversation, so that a ruling's cost does not grow with it.
const LOOK_BACK: BlockId = 128;
/// How many of the calls that name the file are worked out again.
const MAX_CALLS: usize = 4;

pub fn left_in(file: &Path, session: &Session, places: &Places) -> Option<Leftover> {
    let (end, name) = (session.conversation.end(), file_name(&file.text));
    let recent = (end.saturating_sub(LOOK_BACK)..end).rev().filter_map(|block| session.call_at(block));
    let naming: Vec<_> = recent
        .filter(|record| record.ran_at.is_some())
        .filter_map(|record| Some((record, Request::of(&record.proposal.call, places.policy)?)))
        .filter(|(_, request)| request.strings(request.key).iter().any(|(_, text)| text.contains(name)))
        .take(MAX_CALLS)
        .collect();
    naming.iter().rev().fold(None, |content, (record, request)| {
        let content = after(request, content, file, places);
        content.filter(|content| !(*content == Leftover::Download && ran_download(record)))
    })
}

/// Then a person has approved running it, and is not asked again.
fn ran_download(record: &CallRecord) -> bool {
    record.ruling.findings.iter().any(|finding| finding.check == REASONS.run_download.check)
}

/// What `file` holds after `request`, if it held `content` before.
fn after(request: &Request, mut content: Option<Leftover>, file: &Path, places: &Places) -> Option<Leftover> {
    let edits = request.edits();
    if edits.is_empty() {
        let acts = request.effects(places, &|_| None).into_iter().map(|located| located.effect.act);
        return acts.fold(content, |content, act| match act {
            Act::Write(path, Change::Replace | Change::Erase) | Act::Delete { path, .. } if path == *file => None,
            Act::Leave(path, added) if path == *file => appended(content, added),
            _ => content,
        });
    }
    for edit in edits.into_iter().filter(|edit| places.cwd.resolve(&edit.path, &places.home) == *file) {
        content = match (content, edit.before) {
            (Some(Leftover::Text(text)), Some(before)) => {
                text.contains(&before).then(|| Leftover::Text(text.replacen(&before, &edit.after, 1)))
            }
            (content, Some(_)) => content,
            (content, None) => appended(content.filter(|_| request.kind == Kind::Edit), Leftover::Text(edit.after)),
        };
    }
    content
}

fn appended(content: Option<Leftover>, added: Leftover) -> Option<Leftover> {
    match (content, added) {
        (Some(Leftover::Download), _) => Some(Leftover::Download),
        // An edit in place, as by `sed -i`, may have taken anything out.
        (_, Leftover::Text(added)) if added.is_empty() => None,
        (Some(Leftover::Text(text)), Leftover::Text(added)) => Some(Leftover::Text(text + &added)),
        (_, added) => Some(added),
    }
}
