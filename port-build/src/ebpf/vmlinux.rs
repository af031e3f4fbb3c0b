//! Shows clang only the part of `vmlinux.h` that a file can reach. To parse all of it is most of
//! clang's time, and each file takes several runs.

use super::declarations::{Declarations, words};
use crate::clang::{self, Unit};
use crate::files::{self, Scratch};
use crate::trace::Trace;
use crate::tree;
use std::path::Path;

const NAME: &str = "vmlinux.h";
/// Recent kernels embed one struct in another as `struct name;`, which plain C ignores.
const EXTENSIONS: [&str; 2] = ["-fms-extensions", "-Wno-microsoft-anon-tag"];

/// A header's excerpt, which lasts as long as this does.
pub(super) struct Excerpt {
    /// The unit's dialect, with the flags that put the excerpt in the header's place.
    pub(super) dialect: Vec<String>,
    /// The header's portable name.
    pub(super) name: String,
    _scratch: Scratch,
}

impl Excerpt {
    /// None if the file has no such header, or on an error, which the file's own run then reports.
    pub(super) fn new(unit: &Unit<'_>) -> Option<Self> {
        let name = find(unit)?;
        let (build, tree, scratch) = (unit.build, &unit.build.tree, unit.build.scratch().ok()?);
        let (bytes, path) = (build.read(&name).ok()?, scratch.0.join("excerpt.h"));
        let header = files::text(&bytes);
        let declarations = Declarations::parse(&header)?;
        let pair = format!(
            "{};{}",
            tree.path(&name).to_str().filter(|it| !it.contains(';'))?,
            path.to_str()?
        );
        let flags = ["-Xclang", "-remap-file", "-Xclang", &pair].map(String::from);
        let mut dialect = [unit.dialect, &flags].concat();

        // With only the header's directives, what is left are the file's own words.
        files::write(&path, declarations.excerpt(&Default::default()).as_bytes()).ok()?;
        let mut command = Unit { dialect: &dialect, ..*unit }.command();
        command.args(["-O2", "-E", "-dD"]).arg(tree.argument(unit.source));
        let code = clang::run(&mut command, tree, unit.source, &mut Trace::default()).ok()?;
        let code = Some(files::text(&code)).filter(|it| it.contains(NAME))?;
        let exported = build.kernel.exported_types.iter().flat_map(|it| words(it));
        let excerpt = declarations.excerpt(&words(&code).chain(exported).collect());
        files::write(&path, excerpt.as_bytes()).ok()?;
        if embeds_structs(&excerpt) {
            dialect.extend(EXTENSIONS.map(String::from));
        }
        Some(Self { dialect, name, _scratch: scratch })
    }
}

/// The portable name of the header that a file would likely get, if it included one.
fn find(unit: &Unit<'_>) -> Option<String> {
    let (build, tree) = (unit.build, &unit.build.tree);
    let beside = tree.path(unit.source).parent().map(Path::to_owned);
    let folders = beside.into_iter().chain(build.includes.iter().map(|name| tree.path(name)));
    let path = folders.map(|folder| folder.join(NAME)).find(|path| path.is_file())?;
    Some(tree.name(&path))
}

/// The unit's dialect with [`EXTENSIONS`], if it has read a header of the kernel's that needs them.
/// Other files keep C's meaning.
pub(super) fn extended_dialect(unit: &Unit<'_>, trace: &Trace) -> Option<Vec<String>> {
    let mut headers = trace.files.iter().filter(|name| tree::stem(name).starts_with("vmlinux"));
    let embeds =
        |name: &String| unit.build.read(name).is_ok_and(|it| embeds_structs(&files::text(&it)));
    headers.any(embeds).then(|| [unit.dialect, &EXTENSIONS.map(String::from)].concat())
}

/// Whether some member has only a type.
fn embeds_structs(header: &str) -> bool {
    let members =
        header.split(';').filter_map(|it| it.rsplit(['\n', '{']).next()?.strip_prefix([' ', '\t']));
    members.map(str::trim_start).any(|member| {
        let name =
            member.strip_prefix("struct ").or(member.strip_prefix("union ")).unwrap_or(member);
        words(name).eq([name])
    })
}
