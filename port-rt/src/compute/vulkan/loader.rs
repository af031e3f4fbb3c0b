//! Finding Vulkan's library, and the instance that serves the process.

use ash::{ext, khr, vk};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(super) const API_VERSION: u32 = vk::API_VERSION_1_3;
pub(super) const INSTALL_DRIVER: &str = if cfg!(target_vendor = "apple") {
    "install MoltenVK, with the Vulkan SDK or `brew install molten-vk`"
} else {
    "install your GPU's driver, or lavapipe (mesa-vulkan-drivers on Debian)"
};

pub(super) struct Instance {
    pub raw: ash::Instance,
    pub debug_utils: bool,
    _library: ash::Entry,
}

/// It is never destroyed: drivers unload badly.
pub(super) fn instance() -> Result<&'static Instance, String> {
    static INSTANCE: OnceLock<Result<Instance, String>> = OnceLock::new();
    Ok(INSTANCE.get_or_init(|| create(library()?)).as_ref()?)
}

fn library() -> Result<ash::Entry, String> {
    let is_apple = cfg!(target_vendor = "apple");
    let others = is_apple.then(|| apple_libraries(env::var_os("VULKAN_SDK"))).into_iter().flatten();
    // SAFETY: the system's Vulkan libraries are trusted, and stay loaded.
    let found = unsafe {
        ash::Entry::load().ok().or_else(|| others.flat_map(|it| ash::Entry::load_from(it)).next())
    };
    found.ok_or_else(|| match is_apple {
        true => format!("there is no Vulkan library: {INSTALL_DRIVER}"),
        false => format!(
            "there is no Vulkan loader: install one (libvulkan1 on Debian); also {INSTALL_DRIVER}"
        ),
    })
}

/// macOS searches none of the folders to which Vulkan is installed. MoltenVK also serves alone.
fn apple_libraries(sdk: Option<OsString>) -> Vec<PathBuf> {
    let sdk = sdk.map(|sdk| Path::new(&sdk).join("lib")).filter(|folder| folder.has_root());
    let system = ["/usr/local/lib", "/opt/homebrew/lib", "/opt/local/lib", ""].map(PathBuf::from);
    let folders: Vec<_> = sdk.into_iter().chain(system).collect();
    let everywhere = |name| folders.iter().map(move |folder| folder.join(name));
    ["libvulkan.1.dylib", "libMoltenVK.dylib"].into_iter().flat_map(everywhere).collect()
}

fn create(library: ash::Entry) -> Result<Instance, String> {
    // SAFETY: the library is loaded.
    let offered =
        unsafe { library.enumerate_instance_extension_properties(None) }.unwrap_or_default();
    let has = |name| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
    let (portability, debug_utils) = (khr::portability_enumeration::NAME, ext::debug_utils::NAME);
    let is_portable = cfg!(target_vendor = "apple") && has(portability);
    let wanted = [(is_portable, portability), (has(debug_utils), debug_utils)];
    let names: Vec<_> = wanted.iter().filter(|it| it.0).map(|it| it.1.as_ptr()).collect();

    let application = vk::ApplicationInfo::default().engine_name(c"Port").api_version(API_VERSION);
    let mut info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_extension_names(&names);
    if is_portable {
        info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    // SAFETY: the description is complete, and its extensions are offered.
    let raw = unsafe { library.create_instance(&info, None) }
        .map_err(|status| format!("no Vulkan driver starts ({status:?}): {INSTALL_DRIVER}"))?;
    Ok(Instance { raw, debug_utils: has(debug_utils), _library: library })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_tries_the_sdk_first_and_any_loader_before_moltenvk_alone() {
        let tried = apple_libraries(Some("/sdk".into()));
        let place = |path| tried.iter().position(|it| it == Path::new(path)).unwrap();
        assert_eq!(place("/sdk/lib/libvulkan.1.dylib"), 0);
        assert!(
            place("/opt/homebrew/lib/libvulkan.1.dylib")
                < place("/usr/local/lib/libMoltenVK.dylib")
        );
        assert_eq!(apple_libraries(Some("".into())), apple_libraries(None));
    }
}
