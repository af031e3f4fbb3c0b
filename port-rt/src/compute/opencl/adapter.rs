//! The devices of all platforms, and opening one.

use super::context::Core;
use super::hardware::{ASKING, Hardware};
use super::queue::Queue;
use super::sys::Status;
use crate::compute::backend::{Adapter, Backend, Info, Kernel, Result, lock};
use cl3::context::CL_CONTEXT_PLATFORM;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use std::ptr::null_mut;
use std::sync::Mutex;

const NO_LOADER: &str = if cfg!(target_os = "android") {
    "there is no libOpenCL.so: an app must name it in `<uses-native-library>`"
} else {
    "there is no OpenCL loader: install one (ocl-icd-libopencl1 on Debian) and a driver"
};
const NO_DEVICE: &str =
    "there is no OpenCL device: install your GPU's driver, or PoCL (pocl-opencl-icd on Debian)";

pub(crate) fn adapters() -> Result<Vec<Box<dyn Adapter>>, String> {
    // Some drivers set themselves up in their first call, and not thread-safely.
    static DISCOVERY: Mutex<()> = Mutex::new(());
    let _alone = lock(&DISCOVERY);
    #[cfg(target_os = "android")]
    super::android::name_the_library();
    if !cl3::is_opencl_runtime_available() {
        return Err(NO_LOADER.into());
    }
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let ids = platforms.iter().flat_map(|it| it.get_devices(CL_DEVICE_TYPE_ALL)).flatten();
    let usable = ids.map(Device::new).flat_map(Hardware::new);
    let found: Vec<_> = usable.map(|it| Box::new(it) as _).collect();
    if found.is_empty() { Err(NO_DEVICE.into()) } else { Ok(found) }
}

impl Adapter for Hardware {
    fn info(&self) -> &Info {
        &self.info
    }

    fn check(&self, kernel: &Kernel) -> Result<()> {
        self.check_kernel(kernel)
    }

    fn open(&self) -> Result<Box<dyn Backend>> {
        let platform = self.device.platform().of(ASKING)?;
        let properties = [CL_CONTEXT_PLATFORM, platform.expose_provenance() as isize, 0];
        let context = Context::from_devices(&[self.device.id()], &properties, None, null_mut());
        let core = Core::new(self.clone(), context.of("clCreateContext")?, None)?;
        Ok(Box::new(Queue::new(core)))
    }
}
