//! An open wgpu device, and its errors.

use super::adapter_info;
use crate::compute::backend::{Error, Info, Result, Sampler};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{self, Poll, Waker};
use std::time::{Duration, Instant};

/// How long a wait polls before it sleeps.
const PATIENCE: Duration = Duration::from_micros(200);

pub(super) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// None if the device is the caller's.
    adapter: Option<wgpu::Adapter>,
    pub backend: wgpu::Backend,
    pub info: Info,
    pub limits: wgpu::Limits,
    pub samplers: Mutex<HashMap<Sampler, wgpu::Sampler>>,
    /// By the serial numbers and the ranges of what they bind. They would keep that alive, so they
    /// go whenever any of it does.
    pub groups: Mutex<HashMap<Vec<u64>, wgpu::BindGroup>>,
    /// The buffer of the last download, for the next: a new one costs more than the copy.
    pub staging: Mutex<Option<wgpu::Buffer>>,
    pub row_copier: OnceLock<wgpu::ComputePipeline>,
    pub depth_writer: OnceLock<wgpu::RenderPipeline>,
}

/// The result of a call that is asynchronous only in a browser.
pub(super) fn ready<T>(call: impl Future<Output = T>) -> Option<T> {
    match std::pin::pin!(call).poll(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}

/// Runs `work`, and catches what wgpu would otherwise panic for.
pub(super) fn checked<T>(
    device: &wgpu::Device,
    call: &'static str,
    work: impl FnOnce() -> T,
) -> Result<T> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let mut scopes = [OutOfMemory, Internal, Validation].map(|it| device.push_error_scope(it));
    let value = work();
    scopes.reverse();
    match scopes.map(|scope| ready(scope.pop()).flatten()) {
        [None, None, None] => Ok(value),
        [Some(error), _, None] | [_, Some(error), None] => {
            Err(Error::Driver { call, status: one_line(&error.to_string()) })
        }
        _ => Err(Error::OutOfMemory),
    }
}

pub(super) fn one_line(text: &str) -> String {
    // The rest is naga's drawing of a source that does not exist.
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.contains(['│', '┌']));
    lines.map(|line| line.trim_start_matches("= ")).collect::<Vec<_>>().join("; ")
}

impl Context {
    pub fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        adapter: Option<wgpu::Adapter>,
    ) -> Arc<Self> {
        let (limits, backend) = (device.limits(), device.adapter_info().backend);
        let info = adapter_info::info(&device.adapter_info(), device.features(), &limits);
        let (samplers, groups, staging, row_copier, depth_writer) = Default::default();
        Arc::new(Self {
            device,
            queue,
            adapter,
            backend,
            info,
            limits,
            samplers,
            groups,
            staging,
            row_copier,
            depth_writer,
        })
    }

    pub fn checked<T>(
        &self,
        call: &'static str,
        work: impl FnOnce(&wgpu::Device) -> T,
    ) -> Result<T> {
        checked(&self.device, call, || work(&self.device))
    }

    pub fn lacks(&self, reason: impl Into<String>) -> Error {
        Error::unsupported(&self.info.name, reason)
    }

    pub fn has(&self, feature: wgpu::Features) -> bool {
        self.device.features().contains(feature)
    }

    pub fn format_features(&self, format: wgpu::TextureFormat) -> wgpu::TextureFormatFeatures {
        match &self.adapter {
            Some(adapter) if self.has(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) => {
                adapter.get_texture_format_features(format)
            }
            _ => format.guaranteed_format_features(self.device.features()),
        }
    }

    /// Waits for a submission, or for all of them.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        // Waking from sleep takes longer than a small launch.
        let until = Instant::now() + PATIENCE;
        while submission_index.is_none() && self.info.kind.is_gpu() && Instant::now() < until {
            let status = self.device.poll(wgpu::PollType::Poll).map_err(|_| Error::DeviceLost)?;
            if status.is_queue_empty() {
                return Ok(());
            }
        }
        let wait = wgpu::PollType::Wait { submission_index, timeout: None };
        self.device.poll(wait).map(drop).map_err(|_| Error::DeviceLost)
    }
}
