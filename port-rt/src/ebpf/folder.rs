//! The folder of a deployment, which is whole wherever a process is killed.
//!
//! ```text
//! maps/NAME           each map, and each section of globals
//! links/PROGRAM@PLACE what keeps one program attached at one place:
//!     link-N            its links,
//!     filter            or a symbolic link that names its classic tc filter,
//!     array-ID          and the program arrays that it may jump through
//! next/               during an upgrade only:
//!     maps/NAME         the maps that replace others,
//!     program-ID        which count from the moment that a link runs this program
//! ```

use super::sys::netlink::{Filter, Socket};
use super::sys::{self, Fd, commands, links};
use std::fs::{self, File};
use std::io::{self, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The priority of classic filters, which the kernel would otherwise choose anew each time.
const FILTER_PRIORITY: u16 = 40_000;

/// Maps by their names in the plan.
pub(super) type Named = Vec<(String, Arc<Fd>)>;

/// A folder that no other process changes while this lives.
pub(super) struct Folder {
    root: PathBuf,
    _lock: File,
}

/// The entries of a folder, by name; none if there is no such folder.
fn list(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let entry = |it: Result<fs::DirEntry>| {
        it.map(|it| (it.file_name().to_string_lossy().into_owned(), it.path()))
    };
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(entry).collect(),
    }
}

fn unless_absent(result: Result<()>) -> Result<()> {
    result
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// A BPF file system takes no dot in a name, and no name of C has a dash.
fn file_name(map: &str) -> String {
    map.strip_prefix('.')
        .map_or(map.to_owned(), |section| format!("globals-{section}"))
        .replace(['.', '/'], "-")
}

fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |sum, byte| {
        (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// Pins `fd` at `path`, in place of whatever is there, in one step.
pub(super) fn replace_pin(fd: &Fd, path: &Path) -> Result<()> {
    if !path.exists() {
        return commands::pin(fd, path);
    }
    let mut temporary = path.as_os_str().to_owned();
    temporary.push("-new");
    unless_absent(fs::remove_file(&temporary))?;
    commands::pin(fd, temporary.as_ref())?;
    fs::rename(temporary, path)
}

impl Folder {
    /// Creates the folder if need be, and finishes or undoes any upgrade that was cut short.
    pub(super) fn lock(root: &Path) -> Result<Self> {
        fs::create_dir_all(root.join("maps"))?;
        let lock = File::open(root)?;
        lock.lock()?;
        let folder = Self { root: root.to_owned(), _lock: lock };
        folder.end_upgrade(folder.is_upgrade_live()?)?;
        Ok(folder)
    }

    /// Only for reading.
    pub(super) fn view(root: &Path) -> Result<Self> {
        let lock = File::open(root)?;
        lock.lock_shared()?;
        Ok(Self { root: root.to_owned(), _lock: lock })
    }

    /// Where the map of this name is pinned, if it is.
    pub(super) fn map_path(&self, name: &str) -> Result<PathBuf> {
        let [current, next] =
            ["maps", "next/maps"].map(|it| self.root.join(it).join(file_name(name)));
        Ok(if next.exists() && self.is_upgrade_live()? { next } else { current })
    }

    /// What each attachment holds.
    fn held(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut held = Vec::new();
        for (_, site) in list(&self.root.join("links"))? {
            held.append(&mut list(&site)?);
        }
        Ok(held)
    }

    fn is_upgrade_live(&self) -> Result<bool> {
        let next = self.root.join("next");
        for (_, path) in
            self.held()?.iter().filter(|(name, _)| name.starts_with("link-") && next.exists())
        {
            let program =
                commands::pinned(path)?.map(|link| commands::linked_program(&link)).transpose()?;
            if program.is_some_and(|id| next.join(format!("program-{id}")).exists()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn begin_upgrade(&self, maps: &Named) -> Result<()> {
        fs::create_dir_all(self.root.join("next/maps"))?;
        for (name, map) in maps {
            let pinned = commands::pinned(&self.root.join("maps").join(file_name(name)))?;
            let old = pinned.map(|it| commands::map_info(&it)).transpose()?;
            if old.map(|it| it.id) != Some(commands::map_info(map)?.id) {
                commands::pin(map, &self.root.join("next/maps").join(file_name(name)))?;
            }
        }
        Ok(())
    }

    fn end_upgrade(&self, keep: bool) -> Result<()> {
        for (name, path) in list(&self.root.join("next/maps"))?.into_iter().filter(|_| keep) {
            fs::rename(path, self.root.join("maps").join(name))?;
        }
        unless_absent(fs::remove_dir_all(self.root.join("next")))
    }

    /// Pins the maps that are new. Those that replace others wait for `attach`, if any program is attached.
    pub(super) fn store(&self, maps: &Named) -> Result<()> {
        if !self.held()?.iter().any(|(name, _)| name.starts_with("link-") || name == "filter") {
            return self.begin_upgrade(maps).and_then(|()| self.end_upgrade(true));
        }
        let paths =
            maps.iter().map(|(name, map)| (self.root.join("maps").join(file_name(name)), map));
        paths
            .filter(|(path, _)| !path.exists())
            .try_for_each(|(path, map)| commands::pin(map, &path))
    }

    /// The folder for `program` at `place`. It takes over that of a program that is not among `programs` any more.
    pub(super) fn site(&self, program: &str, place: &str, programs: &[&str]) -> Result<PathBuf> {
        let readable: String = place
            .chars()
            .take(48)
            .map(|it| if it.is_ascii_alphanumeric() { it } else { '-' })
            .collect();
        let (place, links) = (format!("{readable}-{:016x}", hash(place)), self.root.join("links"));
        let site = links.join(format!("{program}@{place}"));
        let is_orphan = |name: &str| {
            name.split_once('@').is_some_and(|it| it.1 == place && !programs.contains(&it.0))
        };
        match list(&links)?.into_iter().find(|(name, _)| is_orphan(name) && !site.exists()) {
            Some((_, orphan)) => fs::rename(orphan, &site)?,
            None => fs::create_dir_all(&site)?,
        }
        Ok(site)
    }

    /// Has `program` run at `site`, with `maps` as the folder's from that moment. `create` makes
    /// new links, if there is none that the kernel can hand over.
    pub(super) fn attach(
        &self,
        site: &Path,
        program: &Fd,
        (maps, arrays): (&Named, &Named),
        create: impl FnOnce() -> Result<Vec<Fd>>,
    ) -> Result<Vec<Fd>> {
        self.begin_upgrade(maps)?;
        fs::create_dir(
            self.root.join(format!("next/program-{}", commands::program_ids(program)?.0)),
        )?;
        let mut wanted = vec!["filter".to_owned()];
        for (_, array) in arrays {
            let name = format!("array-{}", commands::map_info(array)?.id);
            replace_pin(array, &site.join(&name))?;
            wanted.push(name);
        }
        let links = match commands::pinned(&site.join("link-0"))? {
            Some(link) if links::update_link(&link, program).is_ok() => vec![link],
            _ => {
                let links = create()?;
                for (index, link) in links.iter().enumerate() {
                    replace_pin(link, &site.join(format!("link-{index}")))?;
                }
                links
            }
        };
        self.end_upgrade(true)?;
        wanted.extend((0..links.len()).map(|index| format!("link-{index}")));
        for (_, path) in list(site)?.into_iter().filter(|(name, _)| !wanted.contains(name)) {
            fs::remove_file(path)?;
        }
        Ok(links)
    }

    /// Detaches everything, and removes what is Port's. The folder goes if nothing else is in it.
    pub(super) fn remove(self) -> Result<()> {
        list(&self.root.join("links"))?.iter().try_for_each(|(_, site)| detach(site))?;
        for part in ["links", "next", "maps"] {
            unless_absent(fs::remove_dir_all(self.root.join(part)))?;
        }
        fs::remove_dir(&self.root).or_else(|error| match error.kind() {
            io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::ResourceBusy => Ok(()),
            _ => Err(error),
        })
    }
}

/// The classic filter of a site, with the inode of its network namespace.
fn recorded_filter(site: &Path) -> Option<(u64, Filter)> {
    let text = fs::read_link(site.join("filter")).ok()?;
    let numbers: Option<Vec<u64>> = text.to_str()?.split(' ').map(|it| it.parse().ok()).collect();
    let [namespace, interface, egress, handle] = numbers?[..] else { return None };
    Some((
        namespace,
        Filter {
            interface: interface as u32,
            egress: egress == 1,
            priority: FILTER_PRIORITY,
            handle: handle as u32,
        },
    ))
}

/// The filter that a site has on an interface. It is recorded before it exists, so none is ever forgotten.
pub(super) fn filter(site: &Path, interface: u32, egress: bool) -> Result<Filter> {
    if recorded_filter(site).is_none() {
        let (namespace, handle) =
            (sys::network_namespace()?.inode()?, hash(&site.to_string_lossy()) as u32 | 1);
        sys::symlink(
            format!("{namespace} {interface} {} {handle}", u8::from(egress)),
            site.join("filter"),
        )?;
    }
    recorded_filter(site)
        .map(|it| it.1)
        .ok_or_else(|| sys::invalid("the record of its filter is damaged"))
}

/// Detaches what a site keeps attached, and removes it.
pub(super) fn detach(site: &Path) -> Result<()> {
    if let Some((namespace, filter)) = recorded_filter(site) {
        if namespace != sys::network_namespace()?.inode()? {
            return Err(sys::invalid(format!(
                "`{}` has a tc filter in another network namespace",
                site.display()
            )));
        }
        match Socket::open()?.remove_filter(filter) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error),
            // Otherwise it has gone with its interface or its qdisc.
            _ => {}
        }
    }
    for (_, path) in list(site)?.iter().filter(|(name, _)| name.starts_with("link-")) {
        // The kinds that cannot be detached so go when their last holder does.
        let _ = commands::pinned(path)?.map(|link| links::detach_link(&link));
    }
    unless_absent(fs::remove_dir_all(site))
}
