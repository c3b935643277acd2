//! Files that a command runs without having written them: earlier calls may have, or an archive that it unpacked.

use super::Shell;
use super::effect::{Act, Effect, Gap, Leftover, Source};
use super::paths::{Path, below};
use super::text::{SOME_NAME, Text, is_mark};

/// How many times one command may ask what earlier calls left in a file.
pub const MAX_RECALLS: usize = 4;

/// A whole script is full of variables and branches, so only what it plainly does counts against running it.
fn is_plain(act: &Act) -> bool {
    match act {
        Act::Unclear(gap) => *gap != Gap::Syntax,
        Act::Run(source) => *source == Source::Download,
        Act::Print(_) => false,
        Act::Delete { path, .. } | Act::Write(path, _) | Act::Move { path, .. } | Act::Permit { path, .. } => {
            path.known
        }
        _ => true,
    }
}

impl Shell<'_> {
    /// The file whose content `code` is, if nothing else is known of that.
    pub(super) fn unread_file(&self, code: &str) -> Option<Path> {
        let is_one_mark = code.trim().chars().map(is_mark).eq([true]);
        match is_one_mark.then(|| self.sources(code).pop())?? {
            Source::File(path) => Some(path),
            _ => None,
        }
    }

    /// Has `follow` run what earlier calls left in `file`.
    pub(super) fn run_leftover(&mut self, file: &Path, follow: impl FnOnce(&mut Self, &Text)) {
        if self.scope.remote.is_some() || self.recalls_left == 0 {
            return;
        }
        self.recalls_left -= 1;
        match (self.around.recall)(file) {
            Some(Leftover::Download) => self.emit(Act::Run(Source::Download)),
            Some(Leftover::Text(text)) => {
                let (first, at) = (self.effects.len(), self.at);
                follow(self, &Text::new(&Text::argument(&text), at));
                let plain = self.effects.split_off(first).into_iter().filter(|effect| is_plain(&effect.act));
                self.effects.extend(plain.map(|effect| Effect { span: at, ..effect }));
            }
            None => {}
        }
    }

    /// Notes that `archive` has been unpacked into the working folder.
    pub(super) fn note_unpacked(&mut self, archive: &str) {
        if self.sources(archive).contains(&Source::Download) {
            self.unpacked.push(self.scope.cwd.text.clone());
        }
    }

    /// Which files an archive held is not known, so any program in its folder is taken to be one, bar hidden ones.
    pub(super) fn run_unpacked(&mut self, file: &Path) {
        let holds = |folder: &String| below(&file.text, folder).is_some_and(|rest| !rest.starts_with('.'));
        if self.spend(self.unpacked.len()) && self.unpacked.iter().any(holds) {
            self.emit(Act::Run(Source::Download));
        }
    }

    /// Says what the command has left in files on this machine, for later calls.
    pub(super) fn leave_files(&mut self) {
        for ((_, file), content) in std::mem::take(&mut self.files).into_iter().filter(|((host, _), _)| host.is_none())
        {
            let leftover = match self.sources(&content).contains(&Source::Download) {
                true => Leftover::Download,
                false => Leftover::Text(content.replace(is_mark, SOME_NAME)),
            };
            self.emit(Act::Leave(Path::new(&file), leftover));
        }
    }
}
