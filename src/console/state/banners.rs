//! What is said on every tab: the tabs' own titles, and anything wrong with the link, the ledger or a policy.

use super::{State, Tab};
use crate::console::event::Audit;
use crate::console::layout::{Ink, Page, Text, shorten};

impl State {
    pub fn tab_title(&self, tab: Tab) -> Text {
        let (number, name) = match tab {
            Tab::Queue => (1, "Queue"),
            Tab::Sessions => (2, "Sessions"),
            Tab::History => (3, "History"),
            Tab::Chain => (4, "Chain"),
            Tab::Policy => (5, "Policy"),
        };
        let waiting = Some(self.queue.waiting()).filter(|&n| n > 0 && tab == Tab::Queue);
        let waiting = waiting.map(|n| format!("({n}) ")).unwrap_or_default();
        if tab == self.tab {
            Text::of(format!(" {number} {name} {waiting}"), Ink::Accent.reversed())
        } else {
            Text::of(format!(" {number} "), Ink::Muted).then(format!("{name} "), Ink::Text).then(waiting, Ink::Warning)
        }
    }

    /// One row each.
    pub fn banners(&self) -> Vec<Text> {
        let mut banners = Vec::new();
        let mut raise = |word, ink, said: String| banners.push(Text::badge(word, ink).then(format!(" {said}"), ink));
        if let Some(offline) = &self.offline {
            let (since, retry) = (self.clock.tell(offline.since), offline.retry_in.as_secs().max(1));
            raise("OFFLINE", Ink::Bad, format!("Data from {since}, retry in {retry}s: {}", offline.why));
        }
        if let Some((Audit::Broken(problem), _)) = &self.chain.found {
            raise("CHAIN BROKEN", Ink::Bad, problem.clone());
        }
        if let Some(problem) = &self.status.storage_problem {
            raise("STORAGE", Ink::Bad, format!("Nothing is recorded or allowed: {problem}"));
        }
        let policies = &self.status.policies;
        if let Some(problem) = policies.iter().find_map(|policy| policy.problem.as_ref()) {
            let first_line = problem.lines().next().unwrap_or_default();
            raise("POLICY", Ink::Warning, format!("An edit is not in force (5 shows why): {first_line}"));
        }
        let shadowed: Vec<_> =
            policies.iter().filter(|policy| policy.shadow).map(|policy| policy.name.as_str()).collect();
        if !shadowed.is_empty() {
            raise("SHADOW", Ink::Shadow, format!("Policy {} only records what it would stop", shadowed.join(", ")));
        }
        banners
    }

    pub fn notice_page(&self, width: usize) -> Page {
        let mut page = Page::new(width);
        match &self.notice {
            Some(notice) if notice.as_str().len() <= width * 3 => page.wrap(notice.clone()),
            Some(notice) => page.wrap(Text::of(shorten(notice.as_str(), width * 3), Ink::Warning)),
            None => page.blank(),
        }
        page
    }

    /// The policies in force, each with what is wrong with its file.
    pub fn policies_page(&self, width: usize) -> Page {
        let mut page = Page::new(width);
        for policy in &self.status.policies {
            let (mode, ink) = if policy.shadow { ("shadow", Ink::Shadow) } else { ("enforced", Ink::Good) };
            let start = Text::default().cell(&policy.name, 16, Ink::Strong).cell(mode, 8, ink);
            page.line(start.then(policy.path.as_deref().unwrap_or("the built-in protection alone"), Ink::Muted));
            if let Some(problem) = &policy.problem {
                page.line(Text::of("  The file as saved is not in force; the last good version is.", Ink::Warning));
                let gutter = Text::of("  │ ", Ink::Warning);
                problem
                    .lines()
                    .for_each(|line| page.guttered(gutter.clone(), gutter.clone(), Text::of(line, Ink::Text)));
            }
        }
        page
    }
}
