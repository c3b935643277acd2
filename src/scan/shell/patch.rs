//! Reads the files out of a patch: Codex's `*** Begin Patch` form, or a unified diff.

use super::effect::Change;

pub struct File<'a> {
    pub path: &'a str,
    /// `None` if the file is deleted.
    pub change: Option<Change>,
    /// The lines that the patch shows, as they were and as they become.
    pub before: String,
    pub after: String,
}

pub fn files(patch: &str) -> Vec<File<'_>> {
    let mut files: Vec<File> = Vec::new();
    let file = |path, change| File { path, change, before: String::new(), after: String::new() };
    let is_unified = !patch.contains("*** Begin Patch");
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(": "));
        let old_name = line.strip_prefix("--- ").filter(|_| is_unified);
        if let Some((old, new)) = old_name.and_then(|old| Some((old, lines.next_if(|next| next.starts_with("+++ "))?)))
        {
            files.push(match (unified_name(old), unified_name(&new[4..])) {
                (old, "/dev/null") => file(old, None),
                ("/dev/null", new) => file(new, Some(Change::Replace)),
                (_, new) => file(new, Some(Change::Edit)),
            });
            continue;
        }
        match (header.map(|(verb, path)| (verb, path.trim())), files.last_mut()) {
            (Some(("Add File", path)), _) => files.push(file(path, Some(Change::Replace))),
            (Some(("Update File", path)), _) => files.push(file(path, Some(Change::Edit))),
            (Some(("Delete File", path)), _) => files.push(file(path, None)),
            (Some(("Move to", path)), Some(moved)) => {
                moved.change = None;
                files.push(file(path, Some(Change::Edit)));
            }
            (_, Some(current)) => {
                for (sign, side) in [('-', &mut current.before), ('+', &mut current.after)] {
                    side.extend(line.strip_prefix([sign, ' ']).into_iter().flat_map(|text| [text, "\n"]));
                }
            }
            (_, None) => {}
        }
    }
    files
}

fn unified_name(header: &str) -> &str {
    let name = header.split('\t').next().unwrap_or_default().trim();
    name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name)
}
