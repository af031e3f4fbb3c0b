//! The declarations of a header that `bpftool btf dump` wrote, and which of them some code can reach.

use std::collections::{HashMap, HashSet};

/// The words that come before the name in a typedef, and are no typedefs themselves.
#[rustfmt::skip]
const KEYWORDS: [&str; 19] = [
    "typedef", "struct", "union", "enum", "const", "volatile", "restrict", "void", "char", "short",
    "int", "long", "float", "double", "signed", "unsigned", "_Bool", "__int128", "__builtin_va_list",
];

pub(super) struct Declarations<'a> {
    lines: Vec<&'a str>,
    /// The lines of each, in order. All others are blank, comments or directives.
    items: Vec<std::ops::Range<usize>>,
    /// The items that declare each struct, union and enum.
    tags: HashMap<&'a str, Vec<usize>>,
    typedefs: HashMap<&'a str, usize>,
    /// Enumerators and functions, which only other code names.
    values: Vec<(&'a str, usize)>,
}

/// How much of a declaration is needed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    /// Only pointers lead to it, and the code follows none of them.
    Name,
    Whole,
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|it| !it.is_empty())
}

/// Each word that is no keyword, with whether it is the tag of a struct, a union or an enum.
fn names(line: &str) -> impl Iterator<Item = (&str, bool)> {
    let before = [""].into_iter().chain(words(line));
    let named = words(line).zip(before).filter(|(word, _)| !KEYWORDS.contains(word));
    named.map(|(word, before)| (word, matches!(before, "struct" | "union" | "enum")))
}

impl<'a> Declarations<'a> {
    /// None if the header has anything that bpftool does not write.
    pub(super) fn parse(header: &'a str) -> Option<Self> {
        let (items, tags, typedefs, values) = Default::default();
        let mut all = Self { lines: header.lines().collect(), items, tags, typedefs, values };
        let mut open = None;
        for at in 0..all.lines.len() {
            let line = all.lines[at];
            match (line.as_bytes(), open) {
                ([b'#', ..], _) if line.contains("include") => return None,
                ([b'\t', .., b','], Some(_)) => {
                    all.values.push((line.trim_start().split_once(' ')?.0, all.items.len()));
                }
                ([b'\t', ..], Some(_)) | ([] | [b'#', ..] | [b'/', b'*', .., b'*', b'/'], None) => {
                }
                ([b'a'..=b'z', .., b'{'], None) => open = Some(at),
                ([b'a'..=b'z', .., b';'], None) | ([b'}', .., b';'], Some(_)) => {
                    all.add(open.take().unwrap_or(at), at)?;
                }
                _ => return None,
            }
        }
        Some(all)
    }

    fn add(&mut self, first: usize, last: usize) -> Option<()> {
        let (item, (keyword, rest)) = (self.items.len(), self.lines[first].split_once(' ')?);
        match keyword {
            "struct" | "union" | "enum" => {
                let tag = rest.split([' ', ';', ':']).next()?;
                self.tags.entry(tag).or_default().push(item);
            }
            "typedef" => {
                let end = self.lines[last].rsplit('}').next()?;
                let end = end.strip_prefix(" __attribute__((packed))").unwrap_or(end);
                let is_new =
                    |&(name, is_tag): &(&str, bool)| !is_tag && !self.typedefs.contains_key(name);
                self.typedefs.insert(names(end).find(is_new)?.0, item);
            }
            "extern" => self.values.push((words(rest.split_once('(')?.0).last()?, item)),
            _ => return None,
        }
        self.items.push(first..last + 1);
        Some(())
    }

    /// The header with only what code of these words can reach, each on the line that it had.
    pub(super) fn excerpt(&self, mentioned: &HashSet<&str>) -> String {
        let mut lines: Vec<&str> = self.lines.clone();
        for (item, need) in self.items.iter().zip(self.needs(mentioned)) {
            let head = self.lines[item.start];
            if need != Need::Whole {
                lines[item.clone()].fill("");
            }
            match (need, head.split_once(" {")) {
                (Need::Name, Some((name, _))) if item.len() > 1 => {
                    (lines[item.start], lines[item.start + 1]) = (name, ";");
                }
                (Need::Name, _) => lines[item.start] = head,
                _ => {}
            }
        }
        lines.join("\n")
    }

    fn needs(&self, mentioned: &HashSet<&str>) -> Vec<Need> {
        let mut needs = vec![Need::Nothing; self.items.len()];
        let tagged = |tag: &str| self.tags.get(tag).map_or(&[][..], Vec::as_slice);
        let values = self.values.iter().filter(|(name, _)| mentioned.contains(name));
        let types = mentioned.iter().flat_map(|&it| tagged(it).iter().chain(self.typedefs.get(it)));
        let mut pending: Vec<usize> = values.map(|(_, item)| item).chain(types).copied().collect();
        while let Some(item) = pending.pop() {
            if std::mem::replace(&mut needs[item], Need::Whole) == Need::Whole {
                continue;
            }
            for &line in self.lines[self.items[item].clone()].iter().filter(|it| !it.ends_with(','))
            {
                let names: Vec<_> = names(line).collect();
                let is_named = |&(name, is_tag): &(&str, bool)| {
                    !is_tag && !self.typedefs.contains_key(name) && mentioned.contains(name)
                };
                let is_idle_pointer =
                    line.starts_with('\t') && line.contains('*') && !names.iter().any(is_named);
                for (name, is_tag) in names {
                    if !is_tag {
                        pending.extend(self.typedefs.get(name));
                    } else if is_idle_pointer && !line.contains("enum ") {
                        for &other in tagged(name) {
                            needs[other] = needs[other].max(Need::Name);
                        }
                    } else {
                        pending.extend(tagged(name));
                    }
                }
            }
        }
        needs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "#ifndef GUARD\ntypedef unsigned int u32;\ntypedef long unused_t;\n\
        enum {\n\tRED = 0,\n};\nenum size {\n\tSMALL = 0,\n};\n\
        struct far {\n\tunused_t x;\n};\nstruct near {\n\tenum size size;\n};\n\
        typedef struct {\n\tu32 word;\n} __attribute__((packed)) lock_t;\n\
        struct task {\n\tlock_t lock;\n\tstruct far *other;\n\tstruct near *next;\n};\n\
        /* BPF kfuncs */\nextern struct far *find(u32 key) __ksym;\n#endif";

    fn excerpt(code: &str) -> String {
        let excerpt = Declarations::parse(HEADER).unwrap().excerpt(&words(code).collect());
        assert_eq!(excerpt.lines().count(), HEADER.lines().count());
        excerpt.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_pointer_is_followed_only_if_the_code_names_it() {
        assert_eq!(
            excerpt("struct task *it; it->next"),
            "#ifndef GUARD typedef unsigned int u32; enum size { SMALL = 0, }; struct far ; \
             struct near { enum size size; }; typedef struct { u32 word; } __attribute__((packed)) lock_t; \
             struct task { lock_t lock; struct far *other; struct near *next; }; /* BPF kfuncs */ #endif"
        );
    }

    #[test]
    fn enumerators_and_functions_bring_their_declarations() {
        assert_eq!(
            excerpt("find(RED)"),
            "#ifndef GUARD typedef unsigned int u32; typedef long unused_t; enum { RED = 0, }; \
             struct far { unused_t x; }; /* BPF kfuncs */ extern struct far *find(u32 key) __ksym; #endif"
        );
    }

    #[test]
    fn a_header_that_was_written_by_hand_is_left_alone() {
        for header in
            ["static int f() {\n\treturn 0;\n}", "#define A \\\n\t1", "struct a {\n#if B\n};"]
        {
            assert!(Declarations::parse(header).is_none(), "{header}");
        }
    }
}
