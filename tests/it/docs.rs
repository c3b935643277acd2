//! The manual's examples work, and its links lead somewhere.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::Daemon;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks of one language, each with its page.
fn examples(language: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for (path, text) in pages() {
        let fenced = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        found.extend(fenced.filter(|(named, _)| *named == language).map(|(_, body)| (path.clone(), body.to_owned())));
    }
    assert!(!found.is_empty(), "no {language} example");
    found
}

#[test]
fn every_policy_loads() {
    let folder = Daemon::stopped();
    let file = folder.home().join("example.toml");
    for (page, policy) in examples("toml") {
        std::fs::write(&file, &policy).unwrap();
        let checked = folder.run(&["policy", "check", file.to_str().unwrap()]);
        assert!(checked.status.success(), "{}:\n{policy}\n{checked:?}", page.display());
    }
}

#[test]
fn every_exchange_goes_as_shown() {
    for (_, exchange) in examples("jsonl") {
        let daemon = Daemon::start();
        let mut agent = daemon.agent();
        for line in exchange.lines() {
            match line.split_at(2) {
                ("> ", request) => agent.send_line(request),
                (_, reply) => assert_eq!(agent.read(), serde_json::from_str::<Value>(reply).unwrap()),
            }
        }
    }
}

#[test]
fn every_command_and_flag_exists() {
    let folder = Daemon::stopped();
    for (page, script) in examples("sh") {
        for line in script.lines().filter_map(|line| line.split(" #").next()?.split_once("secondkey ")) {
            if line.0.is_empty() || line.0.ends_with(' ') {
                let words = shlex::split(line.1).unwrap();
                let words =
                    words.iter().map(String::as_str).take_while(|word| !["--", "|", ">", "&&", "&"].contains(word));
                let helped = folder.run(&words.chain(["--help"]).collect::<Vec<_>>());
                assert!(helped.status.success(), "{}: secondkey {}\n{helped:?}", page.display(), line.1);
            }
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|it| !it.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let slug = |heading: &str| heading.to_lowercase().replace(' ', "-").replace(['`', ',', ':', '\''], "");
            let has_heading =
                |text: String| text.lines().any(|line| slug(line.trim_start_matches('#').trim()) == anchor);
            assert!(
                anchor.is_empty() || has_heading(std::fs::read_to_string(target).unwrap()),
                "{}: {link}",
                page.display()
            );
        }
    }
}
