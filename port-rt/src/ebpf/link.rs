//! What keeps a program attached.

use super::context;
use super::error::{Error, Result};
use super::folder::{self, Folder, Named};
use super::program::{Program, kind};
use super::sys::{self, Fd, links};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// Does something when it is dropped.
pub(super) struct Undo(Option<Box<dyn FnOnce() + Send + Sync>>);

impl Drop for Undo {
    fn drop(&mut self) {
        if let Some(action) = self.0.take() {
            action();
        }
    }
}

/// What attaching has made.
#[derive(Default)]
pub(super) struct Attachment {
    /// The kernel's links.
    pub(super) links: Vec<Fd>,
    /// Detaches what has no link.
    pub(super) undo: Vec<Undo>,
    /// Frees what the links use, once they are gone for good.
    pub(super) cleanup: Vec<Undo>,
}

impl Undo {
    pub(super) fn new(action: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(action)))
    }
}

impl Attachment {
    pub(super) fn link(fd: Fd) -> Self {
        Self { links: vec![fd], ..Self::default() }
    }

    pub(super) fn until(action: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self { undo: vec![Undo::new(action)], ..Self::default() }
    }

    pub(super) fn join(&mut self, other: Self) {
        self.links.extend(other.links);
        self.undo.extend(other.undo);
        self.cleanup.extend(other.cleanup);
    }

    /// Its links, which are to outlive the process.
    fn into_links(mut self) -> io::Result<Vec<Fd>> {
        if !self.undo.is_empty() {
            return Err(no_link());
        }
        self.cleanup.iter_mut().for_each(|cleanup| cleanup.0 = None);
        Ok(self.links)
    }
}

fn no_link() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "this kind of attachment has no link in this kernel")
}

/// An attached program. Dropping it detaches the program, unless it was loaded with `persist`.
///
/// Its descriptor is the kernel's link; for an attachment that has none, it is the program's.
///
/// ```
/// use port_rt::ebpf::{Program, Result, kind};
///
/// fn switch(old: &Program<kind::Xdp>, new: &Program<kind::Xdp>) -> Result<()> {
///     let mut link = old.attach("eth0")?;
///     link.replace(new)?; // Each packet sees one of the two.
///     link.pin("/sys/fs/bpf/filter")
/// }
/// ```
#[must_use = "dropping a link detaches its program"]
pub struct Link {
    attachment: Attachment,
    name: &'static str,
    program: Arc<Fd>,
    /// Tail calls stop working when the last descriptor of their map closes.
    arrays: Named,
    /// Where a deployment keeps it.
    site: Option<PathBuf>,
}

sys::descriptor!(Link, |link| link.attachment.links.first().unwrap_or(&link.program));

impl Link {
    pub(super) fn new(
        attachment: Attachment,
        name: &'static str,
        program: Arc<Fd>,
        arrays: Named,
    ) -> Self {
        Self { attachment, name, program, arrays, site: None }
    }

    /// The kernel's one link.
    pub(super) fn only(&self) -> io::Result<&Fd> {
        match &self.attachment.links[..] {
            [link] => Ok(link),
            _ => Err(no_link()),
        }
    }

    /// Keeps the program attached after this process, until `path` in a BPF file system is removed.
    ///
    /// If it makes tail calls, each program array is pinned too, at `path` followed by `_` and its
    /// name. So are further links, by their numbers, of a USDT probe or a timer that has several.
    /// Socket filters and classic tc filters have no link in the kernel, and cannot be pinned.
    pub fn pin(self, path: impl AsRef<Path>) -> Result<()> {
        let action = format!("pin the link of `{}` at `{}`", self.name, path.as_ref().display());
        let pinned = self.attachment.into_links().and_then(|links| {
            let mut links = links.into_iter();
            let first = links.next().ok_or_else(no_link)?;
            let further = links
                .zip(1..)
                .map(|(link, number): (Fd, u32)| (number.to_string(), Arc::new(link)));
            context::pin_with_arrays(
                &first,
                path.as_ref(),
                &further.chain(self.arrays).collect::<Named>(),
            )
        });
        pinned.map_err(|cause| Error::during(action, cause))
    }

    /// Has it run another program, in one step. The kernel can do so for network and cgroup hooks.
    pub fn replace<K>(&mut self, program: &Program<K>) -> Result<()> {
        let (action, fd) =
            (format!("put `{}` in place of `{}`", program.name(), self.name), program.fd()?);
        if self.site.is_some() {
            return Err(Error::invalid(action, "under `persist`, `attach` does that"));
        }
        self.only()
            .and_then(|link| links::update_link(link, fd))
            .map_err(|cause| Error::during(action, cause))?;
        (self.name, self.program, self.arrays) =
            (program.name(), fd.clone(), program.arrays().to_vec());
        Ok(())
    }

    /// Detaches the program, also if it was loaded with `persist`.
    pub fn detach(self) -> Result<()> {
        let detached = self.site.as_deref().map_or(Ok(()), folder::detach);
        detached.map_err(|cause| Error::during(format!("detach `{}`", self.name), cause))
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.name).finish()
    }
}

type Create<'a> = dyn Fn(&Arc<Fd>, Option<&Path>) -> io::Result<Attachment> + 'a;

/// What attaching does, behind references so that it is compiled once.
impl Program<kind::Other> {
    fn hook_lastingly(
        &self,
        label: &dyn fmt::Display,
        place: &dyn Fn() -> io::Result<String>,
        create: &Create<'_>,
    ) -> Result<Link> {
        let Some(root) = &self.context.folder else {
            return self.link(label, &mut |fd| create(fd, None));
        };
        let (context, mut site) = (&self.context, None);
        let link = self.link(label, &mut |fd| {
            let (place, folder) = (format!("{} {}", place()?, self.cookie), Folder::lock(root)?);
            let programs: Vec<&str> =
                context.plan.programs.iter().map(|it| it.name.as_str()).collect();
            let site = site.insert(folder.site(self.name(), &place, &programs)?);
            let links =
                folder.attach(site, fd, (&context.maps, &self.arrays().to_vec()), || {
                    create(fd, Some(site))?.into_links()
                })?;
            Ok(Attachment { links, ..Attachment::default() })
        })?;
        Ok(Link { site, ..link })
    }

    fn link(
        &self,
        label: &dyn fmt::Display,
        create: &mut dyn FnMut(&Arc<Fd>) -> io::Result<Attachment>,
    ) -> Result<Link> {
        let (name, fd) = (self.name(), self.fd()?);
        let attachment = create(fd)
            .map_err(|cause| Error::during(format!("attach `{name}` to `{label}`"), cause))?;
        Ok(Link::new(attachment, name, fd.clone(), self.arrays().to_vec()))
    }
}

impl<K> Program<K> {
    /// Attaches it by `create`, which gets the program and, under `persist`, the folder of its site.
    ///
    /// `label` names the hook to the user, and `place` tells it from all others on this machine.
    pub(super) fn hook(
        &self,
        label: impl fmt::Display,
        place: impl Fn() -> io::Result<String>,
        create: impl Fn(&Arc<Fd>, Option<&Path>) -> io::Result<Attachment>,
    ) -> Result<Link> {
        self.cast().hook_lastingly(&label, &place, &create)
    }

    /// The same for a hook that goes with the process anyway, such as one of its sockets.
    pub(super) fn hook_briefly(
        &self,
        label: impl fmt::Display,
        mut create: impl FnMut(&Arc<Fd>) -> io::Result<Attachment>,
    ) -> Result<Link> {
        self.cast().link(&label, &mut create)
    }

    /// The same for a hook that its label tells from all others.
    pub(super) fn hook_named(
        &self,
        label: impl fmt::Display,
        create: impl Fn(&Arc<Fd>) -> io::Result<Attachment>,
    ) -> Result<Link> {
        self.hook(
            &label,
            || Ok(format!("{} {label}", self.plan().section.name)),
            |fd, _| create(fd),
        )
    }

    /// What `parse` makes of the target in the section's name.
    pub(super) fn section_target<'a, T>(
        &'a self,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T> {
        self.plan().target.as_deref().and_then(parse).ok_or_else(|| self.undirected("target"))
    }

    pub(super) fn undirected(&self, what: &str) -> Error {
        let reason =
            format!("its section `{}` names no {what}: call `attach_to`", self.spec.section);
        Error::invalid(format!("attach `{}`", self.name()), reason)
    }
}

/// Detaches and unpins all that the builder's `persist` has left in `folder`, whatever version made it.
pub fn remove_persisted(folder: impl AsRef<Path>) -> Result<()> {
    let folder = folder.as_ref();
    let removed = folder.join("maps").metadata().and_then(|_| Folder::lock(folder)?.remove());
    removed.map_err(|cause| Error::during(format!("remove `{}`", folder.display()), cause))
}
