//! The shell's own commands, and the small programs whose output can be worked out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::paths::{Path, file_name, parent};
use crate::scan::shell::text::{SOME_NAME, Text, has_marks, unescape};

fn line(mut text: Text) -> Text {
    text.push_filler("\n");
    text
}

impl Shell<'_> {
    pub(super) fn echo(&mut self, call: &Call) -> Text {
        let is_option =
            |word: &&Text| word.strip_prefix('-').is_some_and(|rest| rest.chars().all(|c| "neE".contains(c)));
        let options = call.words.iter().take_while(is_option).count();
        // Some shells' `echo` resolves escapes without being asked to.
        line(unescape(&Text::join(&call.words[options..], " ")))
    }

    pub(super) fn printf(&mut self, call: &Call) -> Text {
        let (variable, words) = match call.words {
            [flag, name, rest @ ..] if flag.as_str() == "-v" => (Some(name), rest),
            [dashes, rest @ ..] if dashes.as_str() == "--" => (None, rest),
            words => (None, words),
        };
        let Some((format, values)) = words.split_first() else { return Text::default() };
        let (format, mut values, mut output) = (unescape(format), values.iter(), Text::default());
        while self.spend(1 + format.len()) {
            let (mut rest, left) = (format.as_str(), values.len());
            while let Some((before, after)) = rest.split_once('%') {
                output.append(&format.part(before));
                let conversion = after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+. #".contains(c));
                match conversion.chars().next() {
                    Some('%') => output.push_filler("%"),
                    Some('b') => output.append(&values.next().map(unescape).unwrap_or_default()),
                    _ => output.append(values.next().unwrap_or(&Text::default())),
                }
                rest = conversion.get(1..).unwrap_or(conversion);
            }
            output.append(&format.part(rest));
            if values.len() == 0 || values.len() == left {
                break;
            }
        }
        if let Some(name) = variable {
            self.set(name, std::mem::take(&mut output));
        }
        output
    }

    pub(super) fn cd(&mut self, call: &Call) -> Text {
        let target = match call.arguments.operands.first().map(Text::as_str) {
            None if call.name == "cd" => "~".to_owned(),
            None | Some("-") => self.variable("OLDPWD", self.at).first().map(|old| old.to_string()).unwrap_or_default(),
            Some("") => return Text::default(),
            Some(folder) => format!("{folder}/"),
        };
        let previous = self.variable("PWD", self.at).first().cloned().unwrap_or_default();
        // Where the session's own folder has no name, only a path relative to it leads back.
        let back =
            if self.scope.cwd.text == self.around.project && self.around.project == "." { "~." } else { &previous };
        self.set("OLDPWD", previous.with(back));
        self.scope.cwd = if target == "~." { Path::new(".") } else { self.path(&target) };
        Text::default()
    }

    /// The variables hold each line of the input at once, as a loop around `read` would see them in turn.
    pub(super) fn read_variables(&mut self, call: &Call) -> Text {
        let names = &call.arguments.operands;
        let lines = call.stdin.lines().filter(|line| !line.is_empty());
        let mut values: Vec<_> = lines.map(|line| Text::new(line, self.at)).collect();
        if values.is_empty() || names.len() > 1 {
            values = vec![self.derived(call.stdin, true)];
        }
        let values: std::rc::Rc<[Text]> = values.into();
        for name in names.iter().map(Text::as_str).chain(names.is_empty().then_some("REPLY")) {
            self.scope.variables.insert(name.into(), values.clone());
        }
        Text::default()
    }

    pub(super) fn set_arguments(&mut self, call: &Call) -> Text {
        match call.words.first().map(Text::as_str) {
            None => return self.environment(),
            Some(first) if first == "--" || !first.starts_with(['-', '+']) => {
                self.scope.variables.insert("@".into(), call.arguments.operands.as_slice().into());
            }
            Some(_) => {}
        }
        Text::default()
    }

    pub(super) fn variables(&mut self, call: &Call) -> Text {
        let mut output = Text::default();
        for operand in &call.arguments.operands {
            if call.name == "export" {
                self.scope.exported.extend(operand.split('=').next().map(Into::into));
            }
            match operand.split_once('=') {
                Some((name, value)) => self.set(name, operand.part(value)),
                None if call.name == "unset" => self.set(operand, Text::default()),
                None if call.name == "printenv" || call.arguments.has("-p") => {
                    output.append(&line(Text::join(&self.variable(operand, self.at), " ")));
                }
                None => {}
            }
        }
        if call.arguments.operands.is_empty() { self.environment() } else { output }
    }

    /// An alias is followed where it is defined, since a later call to the same shell could use it.
    pub(super) fn alias(&mut self, call: &Call) -> Text {
        for operand in &call.arguments.operands {
            if let Some((name, value)) = operand.split_once('=') {
                let function = format!("{name}() {{ {value} \"$@\"\n}}");
                self.script(&operand.with(&function), &Text::default());
            }
        }
        Text::default()
    }

    pub(super) fn path_name(&mut self, call: &Call) -> Text {
        let operand = call.arguments.operands.first().map_or("", Text::as_str);
        let name = match call.name {
            "pwd" => return line(Text::join(&self.variable("PWD", self.at), "")),
            "mktemp" => {
                let in_temporary = operand.is_empty() || call.arguments.has("-t");
                let default = if in_temporary { "/tmp" } else { "" };
                let folder = call.arguments.value("-p --tmpdir").map_or(default, Text::as_str);
                format!("{folder}{}{operand}{SOME_NAME}", if folder.is_empty() { "" } else { "/" })
            }
            "which" => format!("/usr/bin/{operand}"),
            "dirname" if !has_marks(operand) => parent(operand).to_owned(),
            "basename" => file_name(operand).to_owned(),
            _ => operand.to_owned(),
        };
        line(Text::new(&name, self.at))
    }

    pub(super) fn base64(&mut self, call: &Call) -> Text {
        let decodes = call.arguments.has("-d -D --decode") && call.arguments.operands.is_empty();
        let decoded = decodes.then(|| STANDARD_NO_PAD.decode(call.stdin.replace(['\n', ' ', '='], "")).ok()).flatten();
        match decoded
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .filter(|text| !text.is_empty() && !has_marks(text))
        {
            Some(text) => call.stdin.with(&text),
            None => self.by_roles(call),
        }
    }
}
