//! Turns words into the arguments that a program would get.

use std::rc::Rc;

use super::effect::Source;
use super::paths::{file_name, wildcard};
use super::syntax::{Kind, Part, Word};
use super::text::{SOME_NAME, Text, has_marks};
use super::{Shell, tables};
use crate::text::Span;

/// Longer values are not trimmed by `${name%pattern}` and the like, which tries every length.
const MAX_TRIMMED: usize = 256;

impl Shell<'_> {
    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<Text> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            let start = fields.len();
            self.split(word, &mut fields);
            let opens_brace =
                |part: &Part| matches!(&part.kind, Kind::Literal(text) if !part.quoted && text.contains('{'));
            if word.iter().any(opens_brace) {
                let mut pending: Vec<_> = fields.drain(start..).rev().collect();
                while let Some(field) = pending.pop().filter(|field| self.spend(Self::STEP + field.len())) {
                    match self.alternatives(&field) {
                        Some(alternatives) => pending.extend(alternatives.into_iter().rev()),
                        None => fields.push(field),
                    }
                }
            }
        }
        fields
    }

    /// The word as one string, as in an assignment.
    pub(super) fn joined(&mut self, word: &Word) -> Text {
        let mut joined = Text::default();
        word.iter().for_each(|part| joined.append(&Text::join(&self.values(part), " ")));
        joined
    }

    fn split(&mut self, word: &Word, fields: &mut Vec<Text>) {
        // A variable with several values gives the word once for each of them.
        let mut open = vec![Text::default()];
        for part in word {
            let values = self.values(part);
            if values.is_empty() && word.len() > 1 {
                continue;
            }
            let splits = !part.quoted && !matches!(part.kind, Kind::Literal(_));
            let mut next = Vec::new();
            let copies =
                std::mem::take(&mut open).into_iter().flat_map(|field| std::iter::repeat_n(field, values.len()));
            for (mut field, value) in copies.zip(values.iter().cycle()) {
                if !self.spend(16 + value.len() + if values.len() > 1 { field.len() } else { 0 }) {
                    return;
                }
                if !splits {
                    field.append(value);
                }
                for (index, piece) in value.split([' ', '\t', '\n']).enumerate().take_while(|_| splits) {
                    if index > 0 && !field.is_empty() {
                        fields.push(std::mem::take(&mut field));
                    }
                    field.append(&value.part(piece));
                }
                next.push(field);
            }
            open = next;
        }
        let keeps_empty = word.iter().any(|part| part.quoted);
        fields.extend(open.into_iter().filter(|field| keeps_empty || !field.is_empty()));
    }

    fn values(&mut self, part: &Part) -> Vec<Text> {
        let here = |value: &str| Text::new(value, part.span);
        let values = match &part.kind {
            Kind::Literal(text) => vec![text.clone()],
            Kind::Parameter { name, operator, operand } => {
                let operand = self.joined(operand);
                let values = self.variable(name, part.span);
                values.iter().map(|value| here(&self.operate(name, value, operator, &operand))).collect()
            }
            Kind::Output(body) => {
                let output = self.isolated(|this| this.run(body, &Text::default()));
                vec![here(output.trim_end_matches('\n'))]
            }
            Kind::Process { body, written } => {
                let input = if *written { self.piped.clone() } else { Text::default() };
                let output = self.isolated(|this| this.run(body, &input));
                let name = format!("/dev/fd/{}", 63 + self.files.len());
                self.files.insert((self.scope.remote.clone(), name.clone()), output);
                vec![here(&name)]
            }
            Kind::Number(inside) => {
                self.joined(inside);
                vec![here(SOME_NAME)]
            }
        };
        if self.spend(values.iter().map(|value| value.len()).sum()) { values } else { Vec::new() }
    }

    pub(super) fn variable(&mut self, name: &str, span: Span) -> Rc<[Text]> {
        let variables = &self.scope.variables;
        if let Some(values) = variables.get(if name == "*" { "@" } else { name }) {
            return Rc::clone(values);
        }
        if let Some((position, arguments)) = name.parse::<usize>().ok().filter(|n| *n > 0).zip(variables.get("@")) {
            return [arguments.get(position - 1).cloned().unwrap_or_default()].into();
        }
        let home = &self.scope.home;
        let value = match name {
            "HOME" => home.to_string(),
            "PWD" if self.scope.cwd.known => self.here(),
            "USER" | "LOGNAME" => if home.starts_with('/') { file_name(home) } else { SOME_NAME }.to_owned(),
            "CLAUDE_PROJECT_DIR" | "GEMINI_PROJECT_DIR" | "GITHUB_WORKSPACE" => self.around.project.to_owned(),
            _ => match tables::usual_value(name) {
                Some(value) => value.to_owned(),
                None => return [self.marked_at(Source::Variable(name.to_owned()), true, span)].into(),
            },
        };
        [Text::new(&value, span)].into()
    }

    /// The value of `${name<operator>operand}`.
    fn operate(&mut self, name: &str, value: &Text, operator: &str, operand: &Text) -> String {
        let pattern = operand.trim_matches(['"', '\'']);
        let cuts = || (0..=value.len()).filter(|at| value.is_char_boundary(*at));
        let mut prefixes = cuts().filter(|at| wildcard(pattern, &value[..*at])).map(|at| &value[at..]);
        let mut suffixes = cuts().filter(|at| wildcard(pattern, &value[*at..])).map(|at| &value[..at]);
        let plain = !has_marks(value) && !has_marks(operand) && value.len().max(operand.len()) <= MAX_TRIMMED;
        let (old, new) = pattern.split_once('/').unwrap_or((pattern, ""));
        match operator {
            ":-" | "-" | ":=" | "=" if value.is_empty() => pattern.to_owned(),
            "" | ":-" | "-" | ":=" | "=" | ":?" | "?" => value.to_string(),
            ":+" | "+" => pattern.to_owned(),
            "#" if plain => prefixes.next().unwrap_or(value).to_owned(),
            "##" if plain => prefixes.next_back().unwrap_or(value).to_owned(),
            "%" if plain => suffixes.next_back().unwrap_or(value).to_owned(),
            "%%" if plain => suffixes.next().unwrap_or(value).to_owned(),
            "/" if plain => value.replacen(old, new, 1),
            "//" if plain => value.replace(old, new),
            // A few characters of a secret are how people check that it is set.
            ":" => self.derived(value, false).to_string(),
            _ => self.derived(value, name != "!").to_string(),
        }
    }

    /// The words that the first innermost `{a,b}` of `word` gives. A range gives one word with an unknown part.
    fn alternatives(&mut self, word: &Text) -> Option<Vec<Text>> {
        let mut opened = Vec::new();
        for (at, byte) in word.bytes().enumerate() {
            match (byte, opened.last_mut()) {
                (b'{', _) => opened.push((at, false)),
                (b',', Some((_, expands))) => *expands = true,
                (b'.', Some((_, expands))) if word[at..].starts_with("..") => *expands = true,
                (b'}', Some((_, false))) => drop(opened.pop()),
                (b'}', Some((open, true))) => {
                    let (before, inside, after) = (&word[..*open], &word[*open + 1..at], &word[at + 1..]);
                    let choices = if inside.contains(',') { inside } else { SOME_NAME };
                    let affordable = choices.split(',').take_while(|_| self.spend(word.len()));
                    return Some(affordable.map(|choice| word.with(&format!("{before}{choice}{after}"))).collect());
                }
                _ => {}
            }
        }
        None
    }
}
