//! What git does to the working tree. Its plainer hazards are in `tables/hazards.toml`.

use super::Call;
use super::remote::address_of;
use crate::scan::shell::effect::{Act, Change, Source};
use crate::scan::shell::paths::below;
use crate::scan::shell::pattern::fits;
use crate::scan::shell::text::{SOME_NAME, Text, is_spelled_out};
use crate::scan::shell::{Shell, tables};

/// Settings whose value git runs as a command.
const COMMAND_SETTINGS: &[&str] = &["core.sshcommand", "core.pager", "core.editor", "core.fsmonitor", "diff.external"];
/// Subcommands that change nothing outside the repository, and run nothing but its hooks.
const LOCAL: &str = "status|diff|log|show|blame|grep|ls-files|rev-parse|describe|shortlog|branch|add|checkout|switch|\
    restore|stash|commit|apply|mv|rm|reset|tag|merge-base|cat-file";

impl Shell<'_> {
    pub(super) fn git(&mut self, call: &Call) -> Text {
        let Some((verb, words)) = call.arguments.operands.split_first() else { return Text::default() };
        if !fits(LOCAL, std::slice::from_ref(verb)) {
            self.emit(Act::Start);
        }
        self.in_folder(call, |this| {
            this.git_commands(call, verb, words);
            let valued =
                |index: usize| index > 0 && matches!(words[index - 1].as_str(), "-e" | "--exclude" | "-s" | "--source");
            let operands = words.iter().enumerate().filter(|(index, word)| !word.starts_with('-') && !valued(*index));
            let operands: Vec<_> = operands.map(|(_, word)| word).collect();
            let is_excused = this.is_excused(["git"; 2], call.words) || this.is_in_throwaway_clone(call.words);
            if !is_excused && this.discards_tree(verb, words, &operands) {
                this.hazard_of(tables::hazard("discard_work"), "git", call.words);
            }
            this.git_files(verb, words, &operands)
        })
    }

    /// Whether the command has moved out of the project, into a temporary folder.
    pub(super) fn is_in_throwaway_clone(&self, words: &[Text]) -> bool {
        let cwd = &self.scope.cwd;
        let is_related = cwd.is_within(self.around.project) || below(self.around.project, &cwd.text).is_some();
        let is_redirected = fits("-C|--git-dir|--work-tree|-R", words) || self.scope.variables.contains_key("GIT_DIR");
        cwd.known && cwd.is_within("/tmp") && !is_related && !is_redirected
    }

    /// Follows the commands that git is told to run.
    fn git_commands(&mut self, call: &Call, verb: &str, words: &[Text]) {
        let mut scripts = Vec::new();
        for setting in call.arguments.values().map(|(_, value)| value) {
            match setting.split_once('=').map(|(name, value)| (name.to_ascii_lowercase(), value)) {
                Some((_, value)) if value.starts_with('!') => scripts.push(setting.part(&value[1..])),
                Some((name, value)) if name.starts_with("alias.") => {
                    scripts.push(setting.with(&format!("git {value}")))
                }
                Some((name, value)) if COMMAND_SETTINGS.contains(&name.as_str()) => scripts.push(setting.part(value)),
                _ => {}
            }
        }
        let after =
            |marks: &[&str]| words.iter().position(|word| marks.contains(&word.as_str())).map(|at| &words[at + 1..]);
        match verb {
            "submodule" | "bisect" => {
                let command = after(&["foreach", "run"]).unwrap_or_default();
                scripts
                    .push(Text::join(&command[command.iter().take_while(|word| word.starts_with('-')).count()..], " "));
            }
            "rebase" => scripts.extend(after(&["-x", "--exec"]).and_then(<[Text]>::first).cloned()),
            "config" => scripts.extend(words.iter().filter_map(|word| Some(word.part(word.strip_prefix('!')?)))),
            _ => {}
        }
        for script in scripts.iter().filter(|script| !script.is_empty()) {
            self.subscript(script);
        }
    }

    fn discards_tree(&mut self, verb: &str, words: &[Text], operands: &[&Text]) -> bool {
        let mut names_tree = || {
            operands.iter().any(|operand| {
                let path = self.path(operand.trim_start_matches(":/").trim_start_matches(":(top)"));
                let folder = path.text.trim_end_matches('*').trim_end_matches('/');
                operand.starts_with(":!")
                    || below(self.around.project, folder).is_some()
                    || folder == self.scope.cwd.text
            })
        };
        match verb {
            "checkout" => !fits("-b|-B|-p|--patch|--ours|--theirs", words) && names_tree(),
            "restore" => (!fits("-S|--staged|-p|--patch", words) || fits("-W|--worktree", words)) && names_tree(),
            "rm" => fits("-f|--force !--cached|-n|--dry-run", words) && names_tree(),
            "clean" => !fits("-n|--dry-run|-i|-X|-h|--help", words) && (operands.is_empty() || names_tree()),
            _ => false,
        }
    }

    fn git_files(&mut self, verb: &str, words: &[Text], operands: &[&Text]) -> Text {
        match verb {
            "clone" | "fetch" | "pull" | "push" | "remote" | "ls-remote" | "submodule" => {
                let is_address = |word: &&&Text| word.contains("://") || (word.contains('@') && word.contains(':'));
                for address in operands.iter().filter(is_address) {
                    self.contact(&address_of(address));
                }
                if verb == "push" {
                    self.emit(Act::Send { source: Source::Unknown, header: false });
                }
                if let ("clone", [_, .., folder]) = (verb, operands) {
                    self.write(&format!("{}/{SOME_NAME}", folder.as_str()), Change::Edit, &Text::default());
                }
            }
            // What it removes can be checked out again, but settings and hooks are missed in the meantime.
            "rm" if !fits("--cached|-n|--dry-run", words) => {
                let is_hidden = |file: &&&Text| file.starts_with('.') && is_spelled_out(file) && file.len() > 2;
                operands.iter().filter(is_hidden).for_each(|file| self.delete(file, true));
            }
            "add" => {
                for file in operands {
                    let stored = Act::Store(Source::File(self.path(file)), self.path(".git/index"));
                    self.emit(stored);
                }
            }
            "rev-parse" if fits("--show-toplevel", words) => return Text::new(self.around.project, self.at),
            "rev-parse" | "describe" | "merge-base" => return Text::new(SOME_NAME, self.at),
            "branch" if fits("--show-current", words) => return Text::new(SOME_NAME, self.at),
            "ls-files" | "diff" if verb == "ls-files" || fits("--name-only", words) => {
                let narrowed = operands.iter().any(|operand| operand.contains(['*', '/']))
                    || fits("-i|--ignored|-d|--deleted|--diff-filter", words);
                return Text::new(if narrowed { SOME_NAME } else { "*" }, self.at);
            }
            "show" | "cat-file" | "diff" => {
                let files = operands.iter().filter_map(|operand| match operand.split_once(':') {
                    Some((_, file)) => Some(file),
                    None => fits("--no-index", words).then_some(operand.as_str()),
                });
                let content: Vec<_> = files.map(|file| self.read(file)).collect();
                return self.derived(&Text::join(&content, ""), true);
            }
            _ => {}
        }
        self.marked(Source::Unknown)
    }
}
