//! Finds secrets and instruction-like text, and turns a shell command into what it would do.

pub mod decode;
pub mod injection;
pub mod lexicon;
pub mod secrets;
pub mod sensitive;
pub mod shell;
pub mod words;

/// Where the run of bytes that starts at `from` and satisfies `belongs` ends.
fn run_end(text: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text[from..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// Whether a word can start at `at`. An escape such as `\n` or `%3D` ends the word before it.
pub fn starts_word(text: &[u8], at: usize) -> bool {
    match &text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
