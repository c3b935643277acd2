//! Themes: TOML files that give each meaning a style. They never change a mark or a word.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::layout::{Ink, Pen};

const BUILT_IN: [(&str, &str); 4] = [
    ("default", include_str!("../../themes/default.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("colour-blind", include_str!("../../themes/colour-blind.toml")),
    ("mono", include_str!("../../themes/mono.toml")),
];

const MODIFIERS: [(&str, Modifier); 4] = [
    ("bold", Modifier::BOLD),
    ("dim", Modifier::DIM),
    ("italic", Modifier::ITALIC),
    ("underlined", Modifier::UNDERLINED),
];

#[derive(Debug, thiserror::Error)]
pub enum ThemeError {
    #[error("there is no theme {0:?}; name a file, or one of default, light, colour-blind and mono")]
    Unknown(String),
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{file}, line {line}: {problem}")]
    Invalid { file: String, line: usize, problem: String },
}

#[derive(Clone, Debug, Default)]
pub struct Theme {
    /// The style of `text`, which fills the screen first.
    pub base: Style,
    styles: BTreeMap<Ink, Style>,
    /// Draw borders and symbols in ASCII.
    pub ascii: bool,
}

impl Theme {
    /// `name` is a built-in theme, a theme in `folder`, or a path.
    pub fn load(name: &str, folder: &Path) -> Result<Self, ThemeError> {
        let mut lineage = vec![File::read(name, folder)?];
        while let Some((child, parent)) = lineage.last().and_then(|file| Some((file, file.head.inherits.as_ref()?))) {
            let at = parent.span().start;
            let parent = File::read(parent.get_ref(), folder).map_err(|error| match error {
                ThemeError::Unknown(_) => child.source.fault(at, error.to_string()),
                other => other,
            })?;
            if lineage.iter().any(|file| file.source.name == parent.source.name) {
                return Err(child.source.fault(at, format!("inheriting {} makes a cycle", parent.source.name)));
            }
            lineage.push(parent);
        }
        lineage.reverse();
        Self::resolve(&lineage)
    }

    /// Later files override earlier ones, and their palettes recolour what they inherit.
    fn resolve(lineage: &[File]) -> Result<Self, ThemeError> {
        let mut palette = BTreeMap::new();
        for file in lineage {
            for (name, value) in &file.head.palette {
                let colour = colour(value.get_ref(), &BTreeMap::new());
                palette
                    .insert(name.as_str(), colour.map_err(|problem| file.source.fault(value.span().start, problem))?);
            }
        }
        let mut scopes = BTreeMap::new();
        for file in lineage {
            for (key, value) in &file.scopes {
                let (scope, at) = (key.get_ref().as_str(), key.span().start);
                let style = known(scope).and_then(|()| style(value, &palette));
                scopes.insert(scope, (style.map_err(|problem| file.source.fault(at, problem))?, file, at));
            }
        }
        let base = scopes.get(Ink::Text.scope()).map(|(style, ..)| *style).unwrap_or_default();
        for (scope, (style, file, at)) in &scopes {
            let drawn = base.patch(*style);
            if drawn.fg == drawn.bg && drawn.fg.is_some_and(|colour| colour != Color::Reset) {
                return Err(file.source.fault(*at, format!("{scope} has the same colour as its background")));
            }
        }
        // Laid over itself, the base would wipe out a selected row's background.
        scopes.remove(Ink::Text.scope());
        let nearest = |ink: Ink| with_parents(ink.scope()).find_map(|scope| Some(scopes.get(scope)?.0));
        Ok(Self { base, styles: Ink::ALL.iter().filter_map(|&ink| Some((ink, nearest(ink)?))).collect(), ascii: false })
    }

    pub fn in_ascii(self, ascii: bool) -> Self {
        Self { ascii, ..self }
    }

    /// To lay over the base.
    pub fn style(&self, pen: impl Into<Pen>) -> Style {
        let pen = pen.into();
        let style = self.styles.get(&pen.ink).copied().unwrap_or_default();
        if pen.reversed { style.add_modifier(Modifier::REVERSED) } else { style }
    }
}

struct Source {
    name: String,
    text: String,
}

impl Source {
    fn fault(&self, at: usize, problem: String) -> ThemeError {
        let line = 1 + self.text.bytes().take(at).filter(|&byte| byte == b'\n').count();
        ThemeError::Invalid { file: self.name.clone(), line, problem }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, ThemeError> {
        toml::from_str(&self.text)
            .map_err(|error| self.fault(error.span().map_or(0, |span| span.start), error.message().to_owned()))
    }
}

#[derive(Deserialize)]
struct Head {
    inherits: Option<Spanned<String>>,
    #[serde(default)]
    palette: BTreeMap<String, Spanned<String>>,
}

struct File {
    source: Source,
    head: Head,
    scopes: BTreeMap<Spanned<String>, Value>,
}

impl File {
    fn read(name: &str, folder: &Path) -> Result<Self, ThemeError> {
        let source = if let Some((_, text)) = BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
            Source { name: name.to_owned(), text: (*text).to_owned() }
        } else {
            let is_path = name.contains('/') || name.ends_with(".toml");
            let path = if is_path { PathBuf::from(name) } else { folder.join(format!("{name}.toml")) };
            match std::fs::read_to_string(&path) {
                Ok(text) => Source { name: path.display().to_string(), text },
                Err(_) if !is_path && !path.exists() => return Err(ThemeError::Unknown(name.to_owned())),
                Err(cause) => return Err(ThemeError::Unreadable { path, cause }),
            }
        };
        let mut scopes: BTreeMap<Spanned<String>, Value> = source.parse()?;
        scopes.retain(|key, _| !matches!(key.get_ref().as_str(), "inherits" | "palette"));
        Ok(Self { head: source.parse()?, scopes, source })
    }
}

/// `origin.untrusted`, then `origin`.
fn with_parents(scope: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(scope), |scope| Some(scope.rsplit_once('.')?.0))
}

fn known(scope: &str) -> Result<(), String> {
    let scopes = || Ink::ALL.iter().flat_map(|ink| with_parents(ink.scope()));
    if scopes().any(|known| known == scope) {
        return Ok(());
    }
    let nearest = scopes().min_by_key(|known| strsim::levenshtein(known, scope)).unwrap_or_default();
    Err(format!("unknown key {scope:?}; the nearest is {nearest:?}"))
}

fn style(value: &Value, palette: &BTreeMap<&str, Color>) -> Result<Style, String> {
    let fields = match value {
        Value::String(name) => return Ok(Style::new().fg(colour(name, palette)?)),
        Value::Table(fields) => fields,
        _ => return Err("a style is a colour, or a table of fg, bg and modifiers".into()),
    };
    fields.iter().try_fold(Style::new(), |style, (key, value)| match (key.as_str(), value) {
        ("fg", Value::String(name)) => Ok(style.fg(colour(name, palette)?)),
        ("bg", Value::String(name)) => Ok(style.bg(colour(name, palette)?)),
        ("modifiers", Value::Array(names)) => names.iter().try_fold(style, |style, name| {
            let found = MODIFIERS.iter().find(|(known, _)| name.as_str() == Some(known));
            let unknown = || format!("unknown modifier {name}; use bold, dim, italic or underlined");
            found.map(|(_, modifier)| style.add_modifier(*modifier)).ok_or_else(unknown)
        }),
        _ => Err(format!(
            "cannot use {key:?} here; a style has fg, bg and a list of modifiers, and a dotted key needs quotes"
        )),
    })
}

fn colour(name: &str, palette: &BTreeMap<&str, Color>) -> Result<Color, String> {
    let found = palette.get(name).copied().or_else(|| name.parse().ok());
    found.ok_or_else(|| format!("unknown colour {name:?}; use a terminal colour, 0 to 255, #rrggbb or a palette entry"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Theme, ThemeError> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("mine.toml"), text).unwrap();
        Theme::load("mine", folder.path())
    }

    #[test]
    fn every_built_in_theme_loads_and_mono_has_no_colour() {
        for (name, _) in BUILT_IN {
            let theme = Theme::load(name, Path::new("")).unwrap();
            let coloured = theme.styles.values().any(|style| style.fg.is_some() || style.bg.is_some());
            assert_eq!(coloured, name != "mono", "{name}");
        }
    }

    #[test]
    fn a_scope_falls_back_to_its_parent_and_a_palette_recolours_what_is_inherited() {
        assert_eq!(load("origin = 'green'").unwrap().style(Ink::Untrusted).fg, Some(Color::Green));
        let saved_on_windows = "\u{FEFF}inherits = 'default'\r\npalette = { red = '#e69f00' }";
        assert_eq!(load(saved_on_windows).unwrap().style(Ink::Untrusted).fg, Some(Color::Rgb(0xe6, 0x9f, 0)));
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (text, want) in [
            (
                "\n'origin.untrustd' = 'red'",
                "line 2: unknown key \"origin.untrustd\"; the nearest is \"origin.untrusted\"",
            ),
            ("\n\norigin = 'reddish'", "line 3: unknown colour"),
            ("origin.untrusted = 'red'", "a dotted key needs quotes"),
            ("origin = { modifiers = ['hidden'] }", "line 1: unknown modifier"),
            ("\ninherits = 'mine'", "makes a cycle"),
            ("\ninherits = 'lost'", "line 2: there is no theme"),
            ("origin = { fg = 'red', bg = 'red' }", "line 1: origin has the same colour"),
            ("text = { bg = 'red' }\norigin = 'red'", "line 2: origin has the same colour"),
            ("\norigin = ", "line 2"),
        ] {
            let error = load(text).unwrap_err().to_string();
            assert!(error.contains(want), "{text:?}: {error}");
        }
    }
}
