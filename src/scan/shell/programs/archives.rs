//! Programs that pack and unpack files.

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::arguments::Arguments;
use crate::scan::shell::effect::{Change, Source};
use crate::scan::shell::text::{SOME_NAME, Text};

impl Shell<'_> {
    pub(super) fn tar(&mut self, call: &Call) -> Text {
        // `tar czf x` means `tar -c -z -f x`.
        let mut words = call.words.to_vec();
        if let Some(letters) = words.first().filter(|first| !first.starts_with('-')).cloned() {
            let others: String = letters.chars().filter(|letter| *letter != 'f').collect();
            words[0] = letters.with(&format!("-{others}{}", if letters.contains('f') { "f" } else { "" }));
        }
        let call = &Call { arguments: Arguments::read(&words, call.program, None), ..*call };
        let archive = call.arguments.value("-f --file").map_or("-", Text::as_str);
        if call.arguments.has("-c -r -u --create --append --update") {
            let packed = self.in_folder(call, |this| {
                let mut content = Text::default();
                for file in &call.arguments.operands {
                    content.append(&this.read(file));
                    if call.arguments.has("--remove-files") {
                        this.delete(file, true);
                    }
                }
                this.derived(&content, true)
            });
            return self.write(archive, Change::Replace, &packed);
        }
        let content = self.read_or_stdin(archive, call.stdin);
        if call.arguments.has("-O --to-stdout") {
            return self.derived(&content, true);
        }
        if call.arguments.has("-x --extract --get") {
            self.extract(call, &content);
        }
        self.marked(Source::Unknown)
    }

    pub(super) fn unzip(&mut self, call: &Call) -> Text {
        let content = self.input(call);
        if call.arguments.has("-p -c") {
            return self.derived(&content, true);
        }
        if !call.arguments.has("-l -t -v -Z") {
            self.extract(call, &content);
        }
        self.marked(Source::Unknown)
    }

    fn extract(&mut self, call: &Call, archive: &Text) {
        self.in_folder(call, |this| {
            this.note_unpacked(archive);
            this.write(SOME_NAME, Change::Edit, &Text::default())
        });
    }
}
