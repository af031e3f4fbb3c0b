//! Copies and fills of any bytes and texels. wgpu has them only for whole words, for rows of 256
//! bytes, and between different buffers; small shaders do the rest.

use super::context::Context;
use super::image::{self, Texture};
use super::memory::{self, buffer, temporary};
use super::plan::{Counts, Dispatch, Plan, Step};
use crate::compute::backend::{Channel, Patch, Region, Result};
use wgpu::BufferUsages as As;

/// The bytes that one dispatch may span, within the smallest limits on groups and on bindings.
const SPAN: u64 = 16 << 20;
const GROUP: u64 = 128;

/// Rows of bytes in a buffer: the first byte, and the distance from each row to the next.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a>(pub &'a wgpu::Buffer, pub u64, pub u64);

impl<'a> Rows<'a> {
    pub fn of(region: &'a Region, usage: As, pitch: u64) -> Result<Self> {
        Ok(Self(buffer(region, usage)?, region.offset as u64, pitch))
    }
}

fn shaders(device: &wgpu::Device) -> wgpu::ShaderModule {
    device.create_shader_module(wgpu::include_wgsl!("copies.wgsl"))
}

/// Copies one row of `size` bytes.
pub(super) fn copy(
    context: &Context,
    plan: &mut Plan,
    from: Rows<'_>,
    to: Rows<'_>,
    size: u64,
) -> Result<()> {
    if from.0 == to.0 {
        let between = temporary(context, size)?;
        copy(context, plan, from, Rows(&between, 0, 0), size)?;
        return copy(context, plan, Rows(&between, 0, 0), to, size);
    }
    let mut done = 0;
    if (from.1 | to.1).is_multiple_of(4) && size >= 4 {
        done = size - size % 4;
        let (source, destination, offsets) = (from.0.clone(), to.0.clone(), (from.1, to.1));
        plan.add(move |it| {
            it.copy_buffer_to_buffer(&source, offsets.0, &destination, offsets.1, done)
        });
    }
    (done..size).step_by(SPAN as usize).try_for_each(|start| {
        let length = SPAN.min(size - start);
        let [from, to] = [from, to].map(|it| Rows(it.0, it.1 + start, length));
        copy_rows(context, plan, from, to, length, 1)
    })
}

pub(super) fn fill(context: &Context, plan: &mut Plan, to: &Region, word: u32) -> Result<()> {
    let (to, size) = (Rows::of(to, As::COPY_DST, 4)?, to.size as u64);
    if word == 0 {
        let (buffer, offset) = (to.0.clone(), to.1);
        plan.add(move |encoder| encoder.clear_buffer(&buffer, offset, Some(size)));
        return Ok(());
    }
    let pattern = memory::temporary_with(context, &word.to_ne_bytes())?;
    copy_rows(context, plan, Rows(&pattern, 0, 0), to, 4, size / 4)
}

fn copy_rows(
    context: &Context,
    plan: &mut Plan,
    from: Rows<'_>,
    to: Rows<'_>,
    length: u64,
    count: u64,
) -> Result<()> {
    let at_once = (SPAN / from.2.max(to.2)).max(1);
    for first in (0..count).step_by(at_once as usize) {
        let count = at_once.min(count - first);
        // The binding that covers the rows, and where they start in it.
        let [(source, source_start), (destination, destination_start)] =
            [from, to].map(|Rows(buffer, start, pitch)| {
                let start = start + first * pitch;
                let offset = start - start % context.info.buffer_alignment as u64;
                let end = (start + (count - 1) * pitch + length).next_multiple_of(4);
                (
                    wgpu::BufferBinding {
                        buffer,
                        offset,
                        size: wgpu::BufferSize::new(end - offset),
                    },
                    start - offset,
                )
            });
        let rows =
            [source_start, from.2, destination_start, to.2, length, count].map(|it| it as u32);
        let rows = memory::temporary_with(context, bytemuck::bytes_of(&rows))?;
        let words = destination.size.map_or(0, |it| it.get()) / 4;
        let (pipeline, group) = context.checked("create_bind_group", |device| {
            let pipeline = context.row_copier.get_or_init(|| row_copier(device));
            let entries = (0..).zip([rows.as_entire_buffer_binding(), source, destination]);
            let entries: Vec<_> = entries
                .map(|(binding, it)| wgpu::BindGroupEntry {
                    binding,
                    resource: wgpu::BindingResource::Buffer(it),
                })
                .collect();
            let layout = &pipeline.get_bind_group_layout(0);
            (
                pipeline.clone(),
                device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries: &entries,
                }),
            )
        })?;
        let counts = Counts::Direct([words.div_ceil(GROUP) as u32, 1, 1]);
        plan.steps.push(Step::Dispatch(Dispatch { pipeline, group, offsets: Vec::new(), counts }));
    }
    Ok(())
}

pub(super) fn row_copier(device: &wgpu::Device) -> wgpu::ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("copy_rows"),
        layout: None,
        module: &shaders(device),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

/// The texels of a patch in a buffer, in rows as wgpu wants them.
struct Padded {
    buffer: wgpu::Buffer,
    layout: wgpu::TexelCopyBufferLayout,
    extent: wgpu::Extent3d,
    /// The bytes of a row's texels, the bytes from one row to the next, and the rows.
    rows: [u64; 3],
}

impl Padded {
    /// That is `region` itself if its rows need no padding.
    fn new(context: &Context, patch: &Patch, region: &Region, usage: As) -> Result<Self> {
        let extent = image::extent(&patch.image.layout(), patch.size);
        let count = u64::from(extent.height) * u64::from(extent.depth_or_array_layers);
        let length = region.size as u64 / count;
        let pitch = length.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
        let (buffer, offset) = match pitch == length {
            true => (buffer(region, usage)?.clone(), region.offset as u64),
            false => (temporary(context, pitch * count)?, 0),
        };
        let layout = wgpu::TexelCopyBufferLayout {
            offset,
            bytes_per_row: Some(pitch as u32),
            rows_per_image: Some(extent.height),
        };
        Ok(Self { buffer, layout, extent, rows: [length, pitch, count] })
    }

    fn info(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout: self.layout }
    }
}

pub(super) fn copy_to_image(
    context: &Context,
    plan: &mut Plan,
    from: &Region,
    to: Patch,
) -> Result<()> {
    let padded = Padded::new(context, &to, from, As::COPY_SRC)?;
    let [length, pitch, count] = padded.rows;
    if pitch != length {
        copy_rows(
            context,
            plan,
            Rows::of(from, As::STORAGE, length)?,
            Rows(&padded.buffer, 0, pitch),
            length,
            count,
        )?;
    }
    if to.image.layout().format.channel == Channel::Depth32 {
        return (0..padded.extent.depth_or_array_layers)
            .try_for_each(|layer| draw_depths(context, plan, &padded, &to, layer));
    }
    plan.add(move |it| it.copy_buffer_to_texture(padded.info(), image::corner(&to), padded.extent));
    Ok(())
}

pub(super) fn copy_from_image(
    context: &Context,
    plan: &mut Plan,
    from: Patch,
    to: &Region,
) -> Result<()> {
    let padded = Padded::new(context, &from, to, As::COPY_DST)?;
    let (buffer, [length, pitch, count]) = (padded.buffer.clone(), padded.rows);
    plan.add(move |it| {
        it.copy_texture_to_buffer(image::corner(&from), padded.info(), padded.extent)
    });
    if pitch == length {
        return Ok(());
    }
    copy_rows(
        context,
        plan,
        Rows(&buffer, 0, pitch),
        Rows::of(to, As::STORAGE, length)?,
        length,
        count,
    )
}

pub(super) fn copy_image(plan: &mut Plan, from: Patch, to: Patch) {
    let extent = image::extent(&from.image.layout(), from.size);
    plan.add(move |it| {
        it.copy_texture_to_texture(image::corner(&from), image::corner(&to), extent)
    });
}

/// wgpu copies nothing into depths of 32 bits, so one layer of them is drawn.
fn draw_depths(
    context: &Context,
    plan: &mut Plan,
    from: &Padded,
    to: &Patch,
    layer: u32,
) -> Result<()> {
    let (corner, whole) = (image::corner(to), to.image.layout());
    let (origin, extent) = (
        wgpu::Origin3d { z: 0, ..corner.origin },
        wgpu::Extent3d { depth_or_array_layers: 1, ..from.extent },
    );
    let (floats, pipeline, group, target) = context.checked("create_bind_group", |device| {
        let floats = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                depth_or_array_layers: 1,
                ..image::extent(&whole, whole.axes())
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::R32Float,
            usage: wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let (pipeline, view) = (
            context.depth_writer.get_or_init(|| depth_writer(device)),
            floats.create_view(&Default::default()),
        );
        let entries = &[wgpu::BindGroupEntry {
            binding: 3,
            resource: wgpu::BindingResource::TextureView(&view),
        }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        });
        let target = to.image.handle::<Texture>().raw.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            base_mip_level: corner.mip_level,
            mip_level_count: Some(1),
            base_array_layer: corner.origin.z + layer,
            array_layer_count: Some(1),
            ..Default::default()
        });
        (floats, pipeline.clone(), group, target)
    })?;
    let (buffer, mut layout) = (from.buffer.clone(), from.layout);
    layout.offset += u64::from(layer) * from.rows[1] * u64::from(extent.height);
    plan.add(move |encoder| {
        let corner = wgpu::TexelCopyTextureInfo { origin, ..floats.as_image_copy() };
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            corner,
            extent,
        );
        let depth_ops =
            Some(wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store });
        let depths =
            wgpu::RenderPassDepthStencilAttachment { view: &target, depth_ops, stencil_ops: None };
        let wish = wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(depths),
            ..Default::default()
        };
        let mut pass = encoder.begin_render_pass(&wish);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_scissor_rect(origin.x, origin.y, extent.width, extent.height);
        pass.draw(0..3, 0..1);
    });
    Ok(())
}

fn depth_writer(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let (module, compilation_options) =
        (&shaders(device), wgpu::PipelineCompilationOptions::default());
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("write_depth"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: compilation_options.clone(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options,
            targets: &[],
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: wgpu::TextureFormat::Depth32Float,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Always),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
