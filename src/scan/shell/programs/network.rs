//! What network clients send, and where what they fetch goes.

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::effect::{Change, Source};
use crate::scan::shell::paths::file_name;
use crate::scan::shell::tables::{self, Role};
use crate::scan::shell::text::Text;

/// The files that a client is told to send in its own words: `put a` for FTP, `FILE:a` for socat.
fn named_files<'a>(call: &'a Call, input: &'a str) -> Vec<&'a str> {
    match call.name {
        "socat" => {
            let files = call.words.iter().filter_map(|word| word.split_once(':'));
            let files = files
                .filter(|(kind, _)| ["file", "open", "gopen"].iter().any(|known| kind.eq_ignore_ascii_case(known)));
            files.filter_map(|(_, file)| file.split(',').next()).collect()
        }
        name if name.ends_with("ftp") => {
            let lines = input.lines().filter_map(|line| line.trim_start().trim_start_matches('m').strip_prefix("put "));
            lines.filter_map(|line| line.split(' ').find(|word| !word.starts_with('-'))).collect()
        }
        _ => Vec::new(),
    }
}

impl Shell<'_> {
    /// Notes the addresses that the program contacts, and what it sends them.
    pub(super) fn talk(&mut self, call: &Call, input: &Text) {
        let (mut leaves, mut addressed) = (false, false);
        for address in call.with_role(Role::Address) {
            addressed = true;
            leaves |= self.contact(address);
        }
        let (mut sent, mut headers) = (Text::default(), Text::default());
        for (role, value) in call.roles() {
            let file = value.split_once(['@', '<']).filter(|(field, _)| !field.contains([' ', '{', '&', '"']));
            let file =
                file.and_then(|(_, file)| file.split(';').next()).filter(|_| matches!(role, Role::Body | Role::Header));
            let data = match (role, file) {
                (_, Some(file)) => self.read_or_stdin(file, call.stdin),
                (Role::Upload, _) => self.read_or_stdin(value, call.stdin),
                _ => Text::default(),
            };
            match role {
                Role::Body | Role::Upload => sent.append(&Text::join(&[value.clone(), data], "")),
                Role::Header => headers.append(&Text::join(&[value.clone(), data], "")),
                _ => {}
            }
        }
        if call.program.sends_input {
            sent.append(input);
            named_files(call, input).into_iter().for_each(|file| sent.append(&self.read(file)));
        }
        if leaves || !addressed {
            self.send(&sent, false);
            self.send(&headers, true);
        }
        let method = call.arguments.value("-X --request --method").or(call.arguments.operands.first());
        if leaves && method.is_some_and(|method| method.eq_ignore_ascii_case("DELETE")) {
            self.hazard_of(tables::hazard("remote_delete"), call.name, call.words);
        }
    }

    /// What a client fetches. It goes to a file of the same name where that is the client's way.
    pub(super) fn response(&mut self, call: &Call) -> Text {
        let mut response = self.marked(Source::Download);
        for file in call.with_role(Role::Address).filter(|address| address.starts_with("file://")) {
            response.append(&self.read(file));
        }
        let by_default =
            call.program.role_of("-O") == Some(Role::Write) && !call.arguments.has("-O --output-document --spider");
        if by_default || (call.name == "curl" && call.arguments.has("-O --remote-name")) {
            for address in call.with_role(Role::Address) {
                let name = file_name(address.split(['?', '#']).next().unwrap_or_default());
                self.write(&format!("./{name}"), Change::Replace, &response);
            }
        }
        response
    }
}
