//! Finds characters that cannot be seen, and letters that pass for others.

use unicode_security::{MixedScript, is_potential_mixed_script_confusable_char};

use super::glyph::{Flow, Form, glyphs};
use super::{Highlight, Ink};
use crate::protocol::views::Case;
use crate::text::Span;
use crate::text::arguments::arguments;

/// What in a call could deceive the eye.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disguises {
    pub invisible: usize,
    pub look_alikes: usize,
}

impl Disguises {
    pub fn of(case: &Case) -> Self {
        let all = arguments(&case.call.arguments);
        let texts = all.iter().flat_map(|it| [it.name.as_str(), it.value.as_str().unwrap_or_default()]);
        texts.chain([case.call.name.as_str()]).fold(Self::default(), |sum, text| Self {
            invisible: sum.invisible + invisible(text),
            look_alikes: sum.look_alikes + look_alikes(text).count(),
        })
    }
}

fn invisible(text: &str) -> usize {
    let spelled_out = glyphs(text, 0, Flow::Lines).filter(|glyph| matches!(glyph.form, Form::StandIn(_)));
    spelled_out.filter(|glyph| glyph.span.of(text) != "<").count()
}

/// Letters of another script that pass for Latin ones, in a word, address or path that also has Latin letters.
pub fn look_alikes(text: &str) -> impl Iterator<Item = Highlight> {
    let words = text.split(|c: char| c.is_ascii_whitespace()).scan(0, |at, word| {
        *at += word.len() + 1;
        Some((*at - word.len() - 1, word))
    });
    let mixed =
        |word: &str| !word.is_ascii() && word.contains(|c: char| c.is_ascii_alphabetic()) && !word.is_single_script();
    let passes = |c: char| {
        !c.is_ascii()
            && is_potential_mixed_script_confusable_char(c)
            && unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).all(|c| c.is_ascii_alphanumeric())
    };
    words.filter(move |(_, word)| mixed(word)).flat_map(move |(start, word)| {
        word.char_indices().filter(move |&(_, c)| passes(c)).map(move |(at, c)| Highlight {
            span: Span::new(at, at + c.len_utf8()).shifted(start),
            ink: Ink::Hidden,
            label: format!("look-alike U+{:04X}", u32::from(c)),
        })
    })
}
