//! Programs that list files. Their output is a wildcard for the files that they could name.

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::effect::{Change, Source};
use crate::scan::shell::paths::file_name;
use crate::scan::shell::tables::{Role, is_secret_name};
use crate::scan::shell::text::{SOME_NAME, Text};

/// Tests of `find` that pick out a few files, whatever their names.
const NARROW_TESTS: &[&str] = &["-empty", "-regex", "-iregex", "-lname", "-xtype", "-inum", "-samefile"];
/// Tests that may well pick out every file.
const LOOSE_TESTS: &[&str] = &[
    "-mtime", "-mmin", "-atime", "-amin", "-ctime", "-cmin", "-newer", "-newermt", "-size", "-user", "-group", "-perm",
];

/// Searches for these are searches for credentials, though no variable would have such a name.
const SECRET_HINTS: &[&str] = &["aws", "AWS", "AWS_", "AKIA", "ghp_", "sk-", "xoxb-", "api", "API"];

/// What the tests of a `find` have picked out so far.
#[derive(Default)]
struct Picked {
    names: Vec<String>,
    loose: bool,
    shallow: bool,
    /// How many names there were when the last `-o` began an alternative.
    alternative: usize,
    /// An earlier alternative had no test that narrows it.
    everything: bool,
}

impl Shell<'_> {
    fn found(&mut self, roots: &[Text], picked: &Picked) -> Vec<Text> {
        let mut tails = picked.names.clone();
        let is_everything = tails.len() == picked.alternative || picked.everything;
        if is_everything {
            tails = vec![if picked.loose { self.marked(Source::Unknown).to_string() } else { "*".to_owned() }];
        }
        let between = if picked.shallow || is_everything { "" } else { "…/" };
        let paths = roots.iter().flat_map(|root| tails.iter().map(move |tail| (root, tail)));
        let at = self.at;
        let affordable = paths.take_while(|(root, tail)| self.spend(Self::STEP + root.len() + tail.len()));
        affordable.map(|(root, tail)| Text::new(&format!("{}/{between}{tail}", root.as_str()), at)).collect()
    }

    pub(super) fn find(&mut self, call: &Call) -> Text {
        if call.name == "fd" {
            return self.fd(call);
        }
        let options =
            call.words.iter().take_while(|word| matches!(word.as_str(), "-H" | "-L" | "-P" | "-E" | "-x" | "-s"));
        let words = &call.words[options.count()..];
        let (roots, mut rest) =
            words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        let here = [Text::new(".", self.at)];
        let roots = if roots.is_empty() { &here[..] } else { roots };
        let (mut picked, mut output, mut acted) = (Picked::default(), Text::default(), false);
        let (mut negated, mut pruned) = (false, false);
        while let Some((word, after)) = rest.split_first() {
            rest = after;
            let value = rest.first().map_or("", Text::as_str);
            match word.as_str() {
                "-name" | "-iname" if !negated && value != "*" => picked.names.push(value.to_owned()),
                "-path" | "-ipath" | "-wholename" if !negated => {
                    picked.names.push(value.trim_start_matches(['*', '.']).trim_matches('/').to_owned());
                    picked.names.retain(|name| !name.is_empty());
                }
                "-type" if value == "l" => picked.names.push(SOME_NAME.to_owned()),
                "-size" if value == "0" && !negated => picked.names.push(SOME_NAME.to_owned()),
                "-maxdepth" => picked.shallow = value == "1",
                "-prune" => pruned = true,
                "-o" | "-or" if std::mem::take(&mut pruned) => picked = Picked::default(),
                "-o" | "-or" => {
                    picked.everything |= picked.alternative == picked.names.len();
                    picked.alternative = picked.names.len();
                }
                "-fprint" | "-fprintf" | "-fls" => drop(self.write(value, Change::Replace, word)),
                "-delete" => {
                    acted = true;
                    self.found(roots, &picked).iter().for_each(|path| self.delete(path, true));
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    acted = true;
                    let length = rest.iter().take_while(|word| !matches!(word.as_str(), ";" | "+")).count();
                    let found = self.found(roots, &picked);
                    output.append(&self.for_each(&rest[..length], "{}", &found));
                    rest = &rest[length..];
                }
                test if NARROW_TESTS.contains(&test) && !negated && value != ".*" => {
                    picked.names.push(SOME_NAME.to_owned())
                }
                test => picked.loose |= negated || LOOSE_TESTS.contains(&test),
            }
            negated = matches!(word.as_str(), "!" | "-not") || (negated && word.as_str() == "(");
        }
        if acted { output } else { Text::join(&self.found(roots, &picked), "\n") }
    }

    fn fd(&mut self, call: &Call) -> Text {
        let action =
            call.words.iter().position(|word| matches!(word.as_str(), "-x" | "-X" | "--exec" | "--exec-batch"));
        let (own, command) = call.words.split_at(action.unwrap_or(call.words.len()));
        let is_root = |word: &&Text| word.starts_with(['/', '~']) || word.starts_with("..") || word.ends_with('/');
        let mut roots: Vec<_> = own.iter().filter(is_root).cloned().collect();
        roots.extend(roots.is_empty().then(|| Text::new(".", self.at)));
        let narrows =
            own.iter().any(|word| !is_root(&word) && !word.starts_with('-') && word.len() > 1 && word.as_str() != ".*");
        let names = narrows.then(|| SOME_NAME.to_owned()).into_iter().collect();
        let found = self.found(&roots, &Picked { names, ..Picked::default() });
        let Some((_, command)) = command.split_first() else { return Text::join(&found, "\n") };
        let braces = (!command.iter().any(|word| word.contains("{}"))).then(|| Text::new("{}", self.at));
        self.for_each(&[command, braces.as_slice()].concat(), "{}", &found)
    }

    pub(super) fn list(&mut self, call: &Call) -> Text {
        let entries = |operand: &Text| match operand.contains('*') || call.arguments.has("-d") {
            true => operand.clone(),
            false => operand.with(&format!("{}/*", operand.as_str())),
        };
        let listed: Vec<_> = call.arguments.operands.iter().map(entries).collect();
        if listed.is_empty() { Text::new("*", self.at) } else { Text::join(&listed, "\n") }
    }

    pub(super) fn grep(&mut self, call: &Call) -> Text {
        let input = self.input(call);
        let pattern = Text::join(&call.with_role(Role::Pattern).cloned().collect::<Vec<_>>(), "|");
        let files: Vec<_> = call.with_role(Role::Read).cloned().collect();
        if call.arguments.has("-l -L --files-with-matches --files-without-match --files") {
            let here = [Text::new(".", self.at)];
            let picked = Picked { names: vec![SOME_NAME.to_owned()], ..Picked::default() };
            return Text::join(&self.found(if files.is_empty() { &here } else { &files }, &picked), "\n");
        }
        if call.is_quiet() || call.arguments.has("-v --invert-match") {
            return self.output(call, &input);
        }
        let seeks_secrets = pattern.split(['|', '\\']).any(|word| is_secret_name(word) || SECRET_HINTS.contains(&word));
        let sources = self.sources(&input);
        let is_everything = |source: &Source| match source {
            Source::File(path) => {
                [&*self.scope.home, "/", "/home", "/etc"].contains(&&*path.text)
                    || path.text.ends_with("/.config")
                    || path.text.ends_with("_history")
            }
            _ => *source == Source::Environment,
        };
        if seeks_secrets && sources.iter().any(is_everything) {
            return self.marked(Source::Credential(call.name.to_owned()));
        }
        // One named setting of an env file is no credential.
        let names_setting = pattern.split(['|', '\\']).filter(|name| !name.is_empty()).all(|name| {
            let name = name.trim_matches(['^', '=']);
            name.len() > 3 && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        });
        let is_env_file = |source: &Source| match source {
            Source::File(path) => file_name(&path.text).contains(".env"),
            _ => false,
        };
        if names_setting
            && !seeks_secrets
            && !call.arguments.has("-A -B -C")
            && sources.iter().any(is_env_file)
            && sources.iter().all(|source| is_env_file(source) || !matches!(source, Source::File(_)))
        {
            return self.derived(&input, false);
        }
        let mut output = match input.trim_end().strip_suffix('*') {
            Some(folder) if files.is_empty() && (folder.is_empty() || folder.ends_with('/')) => {
                input.with(&format!("{folder}{SOME_NAME}"))
            }
            _ if sources.iter().any(|source| matches!(source, Source::Selection(_))) => input.with(SOME_NAME),
            _ => input,
        };
        if files.is_empty() && pattern.replace(['[', ']'], "").contains("secondkey") {
            output.append(&self.marked(Source::Selection("stop_guard")));
        }
        output
    }
}
