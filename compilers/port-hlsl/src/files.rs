//! Where source text comes from.

/// The source file and its headers.
pub trait Files {
    /// The file that `#include` means by `header`, under the one name that errors know it by.
    /// `beside` names the including file if the header stands in quotes.
    fn find(&mut self, header: &str, beside: Option<&str>) -> Option<String>;

    /// The bytes of a file, in UTF-8 or in UTF-16 with a byte order mark, or why there are none.
    fn read(&mut self, name: &str) -> Result<Vec<u8>, String>;
}

/// Files in memory, each a name and a text. A header is included by its whole name.
impl<const N: usize> Files for [(&str, &str); N] {
    fn find(&mut self, header: &str, _beside: Option<&str>) -> Option<String> {
        self.iter().any(|&(name, _)| name == header).then(|| header.to_owned())
    }

    fn read(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let file = self.iter().find(|&&(known, _)| known == name);
        file.map(|(_, text)| text.as_bytes().to_vec())
            .ok_or_else(|| format!("there is no file `{name}`"))
    }
}
