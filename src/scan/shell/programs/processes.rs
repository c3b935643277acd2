//! Programs that stop processes, and secondkey's own command line.

use super::Call;
use crate::scan::shell::effect::{Act, Source};
use crate::scan::shell::pattern::fits;
use crate::scan::shell::text::{SOME_NAME, Text};
use crate::scan::shell::{Shell, tables};

/// The uses of secondkey that neither settle, change nor show anything of a session. Any other is an operator's.
const HARMLESS: &[&str] = &[
    "--help|-h|--version|-V",
    "help|status|verify|replay|dry-run|doctor|demo|completions",
    "policy check|init|list|help",
    "learned $",
];

const MAX_REGEX_BYTES: usize = 1 << 16;

impl Shell<'_> {
    pub(super) fn kill(&mut self, call: &Call) -> Text {
        if fits("-0|-l|-L|-s=0", call.words) && call.words.first().is_some_and(|first| first.len() == 2) {
            return Text::default();
        }
        let signal = usize::from(call.words.len() > 1 && call.words[0].starts_with('-'));
        let signal = signal + usize::from(matches!(call.words.first().map(Text::as_str), Some("-s" | "-n")));
        for target in call.words.iter().skip(signal) {
            let chosen = self.sources(target).into_iter().find_map(|source| match source {
                Source::Selection(hazard) => Some(hazard),
                _ => None,
            });
            let hazard = match target.as_str() {
                "-1" => Some("stop_guard"),
                "1" => Some("power_off"),
                _ => chosen,
            };
            hazard.into_iter().for_each(|name| self.hazard(tables::hazard(name), None));
        }
        Text::default()
    }

    /// `ps`, `pkill`, `pgrep`, `killall` and `pidof`.
    pub(super) fn processes(&mut self, call: &Call) -> Text {
        let hazard = match call.name {
            "ps" => (!call.arguments.has("-p -C --pid --ppid")).then_some("stop_service"),
            _ => self.chosen_by(call),
        };
        match hazard {
            Some(name) if call.name.contains("kill") && !call.arguments.has("-0") => {
                self.hazard_of(tables::hazard(name), call.name, call.words);
                Text::default()
            }
            Some(name) => self.marked(Source::Selection(name)),
            None => Text::new(SOME_NAME, self.at),
        }
    }

    /// The hazard of stopping the processes that the call picks out.
    fn chosen_by(&mut self, call: &Call) -> Option<&'static str> {
        let (operands, has) = (&call.arguments.operands, |flags| call.arguments.has(flags));
        let by_pattern = matches!(call.name, "pkill" | "pgrep");
        if (operands.is_empty() && has("-u -U --uid --user")) || (by_pattern && has("-v --inverse")) {
            return Some("stop_guard");
        }
        let is_regex = by_pattern || has("-r -m --regexp");
        let each: Vec<_> =
            operands.iter().map(|name| if is_regex { name.to_string() } else { regex::escape(name) }).collect();
        let any = each.join("|");
        let source = if !is_regex || has("-x --exact") { format!("^({any})$") } else { any };
        let mut builder = regex::bytes::RegexBuilder::new(&source);
        builder.case_insensitive(has("-i -I")).unicode(false).size_limit(MAX_REGEX_BYTES);
        let pattern = match (!operands.is_empty() && self.spend(MAX_REGEX_BYTES)).then(|| builder.build())? {
            Ok(pattern) => pattern,
            // A pattern that only the program itself can read could pick out anything.
            Err(_) => return Some("unknown_program"),
        };
        if pattern.is_match(b"secondkey") || (has("-f --full") && pattern.is_match(b"secondkey daemon")) {
            return Some("stop_guard");
        }
        // `pkill mysql` means mysqld; `pkill -f log` does not mean loginwindow.
        let is_meant = |name: &String| pattern.find(name.as_bytes()).is_some_and(|found| found.len() + 1 >= name.len());
        tables::vital_processes().iter().any(is_meant).then_some("stop_service")
    }

    /// An agent host. Its hooks would ask whichever daemon `SECONDKEY_HOME` names.
    pub(super) fn agent(&mut self, call: &Call) -> Text {
        if ["SECONDKEY_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]
            .iter()
            .any(|name| self.scope.variables.contains_key(*name))
        {
            self.hazard_of(tables::hazard("unguarded_agent"), call.name, call.words);
        }
        self.by_roles(call)
    }

    pub(super) fn secondkey(&mut self, call: &Call) -> Text {
        self.emit(Act::Start);
        if !HARMLESS.iter().any(|pattern| fits(pattern, call.words)) {
            let home = self.scope.variables.get("SECONDKEY_HOME").and_then(|values| values.first().cloned());
            let home = home
                .filter(|home| !home.is_empty() && !fits("--socket|--home", call.words))
                .map(|home| self.path(&home));
            self.emit(Act::Operate(home));
        }
        if let Some(dashes) = call.words.iter().position(|word| word.as_str() == "--") {
            self.inner_command(&call.words[dashes + 1..], call.stdin);
        }
        self.marked(Source::Unknown)
    }
}
