//! Where data goes: into files, to other hosts, to the agent's eyes.

use super::Shell;
use super::effect::{Act, Change, Gap, Source};
use super::paths::{Path, below};
use super::text::{SOME_NAME, Text, is_mark, mark, marks};
use crate::text::Span;

/// What a mark stands for.
pub struct Flow {
    source: Source,
    /// False once the data has been through a program that may or may not print it.
    readable: bool,
    span: Span,
}

/// Whether `address` names this machine.
fn is_local(address: &str) -> bool {
    let authority = address.split_once("://").map_or(address, |(_, rest)| rest).split(['/', '?', '#']).next();
    let host = authority.and_then(|authority| authority.rsplit('@').next()).unwrap_or_default();
    let host = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(host, _)| host);
    let ip = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    matches!(host, "" | "localhost") || ip.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

impl Shell<'_> {
    /// A mark for data from `source`.
    pub(super) fn marked(&mut self, source: Source) -> Text {
        self.marked_at(source, true, self.at)
    }

    pub(super) fn marked_at(&mut self, source: Source, readable: bool, span: Span) -> Text {
        let Some(mark) = mark(self.flows.len()) else {
            self.give_up(Gap::TooLarge);
            return Text::default();
        };
        self.flows.push(Flow { source, readable, span });
        Text::new(mark.encode_utf8(&mut [0; 4]), span)
    }

    fn flows_in(&self, text: &str) -> impl Iterator<Item = &Flow> {
        let distinct: std::collections::BTreeSet<_> = marks(text).collect();
        distinct.into_iter().filter_map(|number| self.flows.get(number))
    }

    pub(super) fn sources(&self, text: &str) -> Vec<Source> {
        self.flows_in(text).map(|flow| flow.source.clone()).collect()
    }

    /// Unknown text that was made from `input`.
    pub(super) fn derived(&mut self, input: &str, readable: bool) -> Text {
        let flows = self.flows_in(input).filter(|flow| flow.source != Source::Unknown);
        let flows: Vec<_> = flows.map(|flow| (flow.source.clone(), flow.readable && readable, flow.span)).collect();
        let mut output = self.marked(Source::Unknown);
        flows.into_iter().for_each(|(source, readable, span)| output.append(&self.marked_at(source, readable, span)));
        output
    }

    /// All variables, with those that have come from files.
    pub(super) fn environment(&mut self) -> Text {
        Text::join(&[self.marked(Source::Environment), self.sourced.clone()], "")
    }

    pub(super) fn print(&mut self, output: &Text) {
        let shown = self.flows_in(output).filter(|flow| flow.readable && flow.source != Source::Unknown);
        for (source, span) in shown.map(|flow| (flow.source.clone(), flow.span)).collect::<Vec<_>>() {
            self.emit_at(Act::Print(source), span);
        }
    }

    /// Notes that `code` is run, which matters if some of it was downloaded.
    pub(super) fn note_run(&mut self, code: &str) {
        if self.sources(code).contains(&Source::Download) {
            self.emit(Act::Run(Source::Download));
        }
    }

    /// Notes a program or script that is named by its URL.
    pub(super) fn run_address(&mut self, name: &Text) {
        if name.starts_with("http") && name.contains("://") {
            self.contact(name);
            self.emit(Act::Run(Source::Download));
        }
    }

    /// Notes a connection, and gives whether it leaves this machine.
    pub(super) fn contact(&mut self, address: &Text) -> bool {
        self.emit_at(Act::Contact(address.replace(is_mark, SOME_NAME)), address.span());
        let leaves = !is_local(address);
        if leaves {
            let (login, rest) =
                address.split_once('@').filter(|(login, _)| login.matches('/').count() <= 2).unwrap_or(("", address));
            self.send_sources(login, true);
            self.send_sources(rest, false);
        }
        leaves
    }

    pub(super) fn send(&mut self, data: &str, header: bool) {
        if !data.is_empty() && !header {
            self.emit(if self.shell_reads_input {
                Act::Run(Source::Download)
            } else {
                Act::Send { source: Source::Unknown, header }
            });
        }
        self.send_sources(data, header);
    }

    fn send_sources(&mut self, data: &str, header: bool) {
        self.sources(data).into_iter().for_each(|source| self.emit(Act::Send { source, header }));
    }

    /// The working folder, written so that it can be resolved again.
    pub(super) fn here(&self) -> String {
        if self.scope.cwd.text.starts_with('.') { "~+".to_owned() } else { self.scope.cwd.text.clone() }
    }

    pub(super) fn path(&mut self, written: &str) -> Path {
        let mut path = self.scope.cwd.resolve(written, &self.scope.home);
        // Each path is later compared with every listed place.
        if !self.spend(16 * path.text.len() + self.links.len()) {
            return Path { text: "?".to_owned(), known: false };
        }
        // Without a slash at its end, a link's name means the link itself.
        let through = |link: &str| below(&path.text, link).filter(|rest| !rest.is_empty() || written.ends_with('/'));
        if let Some((rest, target)) = self.links.iter().rev().find_map(|(link, target)| Some((through(link)?, target)))
        {
            path = target.resolve(&format!("./{rest}"), &self.scope.home);
        }
        path
    }

    /// The path whose content is meant, so a link's target.
    fn content_path(&mut self, written: &str) -> Path {
        if self.links.is_empty() { self.path(written) } else { self.path(&format!("{written}/")) }
    }

    /// What an earlier part of the command wrote to this file.
    pub(super) fn written(&mut self, file: &str) -> Option<Text> {
        let path = (!self.files.is_empty()).then(|| self.content_path(file))?;
        let content = self.files.get(&(self.scope.remote.clone(), path.text))?.clone();
        self.spend(content.len()).then_some(content)
    }

    pub(super) fn read(&mut self, file: &str) -> Text {
        let path = self.content_path(file);
        if path.text == "/dev/null" {
            return Text::default();
        }
        if let Some(address) = self.socket_address(&path) {
            self.contact(&address);
            return self.marked(Source::Download);
        }
        self.emit(Act::Read(path.clone()));
        let mut content = self.marked(Source::File(path));
        content.push_filler("\n");
        content.append(&self.written(file).unwrap_or_default());
        content
    }

    /// Gives what still reaches the output, as it does through `/dev/stderr`.
    pub(super) fn write(&mut self, file: &str, change: Change, content: &Text) -> Text {
        let path = self.content_path(file);
        match path.text.as_str() {
            _ if file.is_empty() || file == "-" => return content.clone(),
            "/dev/stdout" | "/dev/stderr" | "/dev/tty" | "/dev/fd/1" | "/dev/fd/2" => return content.clone(),
            "/dev/null" => return Text::default(),
            _ => {}
        }
        if let Some(address) = self.socket_address(&path) {
            if self.contact(&address) {
                self.send(content, false);
            }
            return Text::default();
        }
        let sources = self.sources(content);
        let is_noise = |source: &Source| matches!(source, Source::File(from) if from.is_within("/dev") && !from.is_within("/dev/fd"));
        let erases = change == Change::Replace && (content.trim().is_empty() || sources.iter().any(is_noise));
        self.emit(Act::Write(path.clone(), if erases { Change::Erase } else { change }));
        for source in sources.into_iter().filter(|source| *source != Source::Unknown) {
            self.emit(Act::Store(source, path.clone()));
        }
        self.spend(content.len());
        let file = self.files.entry((self.scope.remote.clone(), path.text)).or_default();
        if change != Change::Edit {
            *file = Text::default();
        }
        file.append(content);
        Text::default()
    }

    pub(super) fn delete(&mut self, written: &str, recursive: bool) {
        for line in written.lines().filter(|line| !line.is_empty()) {
            let path = self.path(line);
            self.emit(Act::Delete { path, recursive });
        }
    }

    /// Bash opens a connection for `/dev/tcp/host/port`.
    fn socket_address(&self, path: &Path) -> Option<Text> {
        let address = below(&path.text, "/dev/tcp").or_else(|| below(&path.text, "/dev/udp"))?;
        Some(Text::new(&address.replacen('/', ":", 1), self.at))
    }
}
