//! Makes outside text safe to show: nothing in it can move the cursor, reorder a line or hide.

use std::borrow::Cow;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// Whether a character would be unseen, or would act on the terminal, if printed as it is.
pub fn is_hidden(c: char) -> bool {
    use GeneralCategory::*;
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    // Variation selectors, fillers and blanks belong to visible categories but draw nothing.
    let blank = matches!(c, '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}')
        || matches!(c, '\u{2800}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FFA0}' | '\u{E0100}'..='\u{E01EF}');
    blank
        || matches!(
            c.general_category(),
            Control | Format | SpaceSeparator | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned
        )
}

/// The visible stand-in for the character that `rest` starts with, if it needs one.
///
/// The `<` of a literal `<U+` gets one too, so that text cannot imitate an escape.
pub fn stand_in(rest: &str) -> Option<String> {
    let c = rest.chars().next()?;
    (is_hidden(c) || rest.starts_with("<U+")).then(|| format!("<U+{:04X}>", u32::from(c)))
}

/// `text` as one line in which every character is visible.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) && !text.contains("<U+") {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for (at, c) in text.char_indices() {
        match stand_in(&text[at..]) {
            Some(escaped) => shown.push_str(&escaped),
            None => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// `value` as a line of JSON in which hidden characters are `\u` escapes, so that it is as safe to print as to parse.
pub fn json_line(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let mut line = String::new();
    for c in serde_json::to_string(value)?.chars() {
        match is_hidden(c) {
            true => line.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            false => line.push(c),
        }
    }
    Ok(line + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_disguise_a_call_is_spelled_out() {
        for (case, text, want) in [
            ("ordinary text in any script", "café 東京 €40", "café 東京 €40"),
            ("terminal escape", "a\x1b[2Jb", "a<U+001B>[2Jb"),
            ("line break", "a\nb", "a<U+000A>b"),
            ("bidi override", "a\u{202E}b", "a<U+202E>b"),
            ("zero width", "a\u{200B}b", "a<U+200B>b"),
            ("tag character", "a\u{E0041}", "a<U+E0041>"),
            ("odd space", "a\u{A0}b", "a<U+00A0>b"),
            ("imitated escape", "<U+202E>", "<U+003C>U+202E>"),
        ] {
            assert_eq!(escape(text), want, "{case}");
        }
    }

    #[test]
    fn no_hidden_character_survives() {
        let everything: String = (0..=0x10FFFF).step_by(7).filter_map(char::from_u32).collect();
        assert!(!escape(&everything).chars().any(is_hidden));
    }
}
