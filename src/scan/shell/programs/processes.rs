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

impl Shell<'_> {
    pub(super) fn kill(&mut self, call: &Call) -> Text {
        if fits("-0|-l|-L|-s=0", call.words) && call.words.first().is_some_and(|first| first.len() == 2) {
            return Text::default();
        }
        let signal = usize::from(call.words.len() > 1 && call.words[0].starts_with('-'));
        let signal = signal + usize::from(matches!(call.words.first().map(Text::as_str), Some("-s" | "-n")));
        for target in call.words.iter().skip(signal) {
            let chosen = self.sources(target).into_iter().find_map(|source| match source {
                Source::Processes(hazard) => Some(hazard),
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

    /// `pkill`, `pgrep`, `killall` and `pidof`.
    pub(super) fn processes(&mut self, call: &Call) -> Text {
        let by_pattern = call.name.starts_with('p') && call.name != "pidof" || call.arguments.has("-r -m --regexp");
        let operands = &call.arguments.operands;
        let patterns: Vec<_> = operands
            .iter()
            .filter(|_| by_pattern)
            .take(4)
            .filter_map(|pattern| {
                let anchored = if call.arguments.has("-x --exact") {
                    format!("^({})$", pattern.as_str())
                } else {
                    pattern.to_string()
                };
                regex::bytes::RegexBuilder::new(&anchored)
                    .case_insensitive(true)
                    .unicode(false)
                    .size_limit(1 << 16)
                    .build()
                    .ok()
            })
            .collect();
        let whole_user = operands.is_empty() && call.arguments.has("-u -U --uid --user");
        let picks = |name: &str| {
            whole_user != call.arguments.has("-v --inverse") && call.name != "killall"
                || whole_user
                || operands.iter().any(|operand| operand.as_str() == name || operand.as_str() == ".")
                || patterns.iter().any(|pattern| pattern.is_match(name.as_bytes()))
        };
        let hazard = if picks("secondkey") || (call.arguments.has("-f --full") && picks("secondkey daemon")) {
            Some("stop_guard")
        } else {
            tables::vital_processes().iter().any(|name| picks(name)).then_some("stop_service")
        };
        match hazard {
            Some(name) if call.name.contains("kill") && !call.arguments.has("-0") => {
                self.hazard(tables::hazard(name), self.spelled_out(call.name, call.words));
                Text::default()
            }
            Some(name) => self.marked(Source::Processes(name)),
            None => Text::new(SOME_NAME, self.at),
        }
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
