//! Vulkan's failures as Port's.

use crate::compute::backend::{Error, Result};
use ash::prelude::VkResult;
use ash::vk;

pub(super) trait Status<T> {
    fn of(self, call: &'static str) -> Result<T>;
}

impl<T> Status<T> for VkResult<T> {
    fn of(self, call: &'static str) -> Result<T> {
        self.map_err(|status| match status {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                Error::OutOfMemory
            }
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
            _ => Error::Driver { call, status: format!("VK_{status:?}") },
        })
    }
}
