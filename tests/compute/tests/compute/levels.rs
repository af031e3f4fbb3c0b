//! Regions, mip levels, depth, and which samplers may read them.

use compute_tests::hlsl_sampling::{Module, args};
use compute_tests::{cl_images, device, shader_devices};
use port_model::ParameterKind;
use port_rt::dynamic::{self, Arguments};
use port_rt::image::{Address, Compare, D1Array, D2Array, Depth, Filter};
use port_rt::{Api, Error, Image, Sampler};

const LINEAR: Sampler = Sampler::new(Filter::Linear, Address::ClampToEdge);

#[test]
fn regions_move_between_images_and_buffers() -> Result<(), Error> {
    for device in compute_tests::devices() {
        let (mut from, mut to) =
            (device.image::<u32, D2Array>([3, 2, 2])?, device.image([2, 2, 2])?);
        from.write(&Vec::from_iter(0..12))?;
        let corner = from.region([1, 1, 0], [2, 1, 2])?;
        assert_eq!(corner.to_vec()?, [4, 5, 10, 11]);
        to.region_mut([0, 0, 0], [2, 1, 2])?.copy_from_image(&corner)?;
        to.region_mut([1, 1, 1], [1, 1, 1])?.copy_from(&device.upload(&[0, 99])?.slice(1..)?)?;
        assert_eq!(to.to_vec()?, [4, 5, 0, 0, 10, 11, 0, 99]);
        assert_eq!(
            from.region([2, 0, 0], [2, 1, 1]).unwrap_err(),
            Error::OutOfRange { start: 2, end: 4, len: 3 }
        );

        let mut rows = device.image::<u32, D1Array>([2, 3])?;
        rows.region_mut([1, 1], [1, 2])?.write(&[7, 8])?;
        assert_eq!(rows.to_vec()?, [0, 0, 0, 7, 0, 8]);
    }
    Ok(())
}

#[test]
fn a_shader_fills_mip_levels_and_blends_between_them() -> Result<(), Error> {
    for device in compute_tests::hlsl_devices() {
        let (module, mut result) = (Module::load(&device)?, device.zeroed(1)?);
        let (mut source, mut counts): (Image<f32>, Image<u32>) =
            (device.image_with_levels([4, 4], 3)?, device.image([1, 1])?);
        source.write(&[1.0; 16])?;
        counts.write(&[100])?;
        for level in 1..3 {
            let (source, mut target) = (source.level(level - 1)?, source.level(level)?);
            module.shrink(target.size(), args::shrink { source: &source, target: &mut target })?;
        }
        assert_eq!(
            (source.level(1)?.to_vec()?, source.level(2)?.to_vec()?),
            (vec![2.0; 4], vec![4.0])
        );

        let mut sample = |blend, level| {
            let arguments = args::sample_and_load {
                source: &source,
                counts: &counts,
                blend,
                level,
                result: &mut result,
            };
            module.sample_and_load(1, arguments).and_then(|()| result.to_vec())
        };
        if !device.can_filter::<f32>() {
            assert!(sample(LINEAR, 0.0).unwrap_err().to_string().contains("cannot filter the f32"));
            continue;
        }
        assert_eq!(sample(LINEAR, 1.5)?, [103.0], "integers that are only loaded need no filter");
        assert_eq!(sample(LINEAR.between_levels(Filter::Nearest), 1.75)?, [104.0]);
        assert!(
            device.api() == Api::Cpu
                || sample(Sampler::in_texels(Filter::Nearest), 0.0)
                    .unwrap_err()
                    .to_string()
                    .contains("`blend` counts texels")
        );
        let too_many: Result<Image<f32>, _> = device.image_with_levels([4, 4], 4);
        assert!(too_many.unwrap_err().to_string().contains("from 1 to 3 mip levels, not 4"));
    }
    Ok(())
}

#[test]
fn opencl_refuses_to_blend_integers() -> Result<(), Error> {
    let Some(device) = device(Api::OpenCl) else { return Ok(()) };
    let (source, mut target): (Image<[u8; 4]>, Image<[f32; 4]>) =
        (device.image([2, 2])?, device.image([1, 1])?);
    let arguments =
        cl_images::args::halve { source: &source, sampler: LINEAR, target: &mut target };
    // SAFETY: it is refused before it runs.
    let refusal = unsafe { cl_images::Module::load(&device)?.halve([1, 1], arguments) };
    assert!(refusal.unwrap_err().to_string().contains("cannot filter the [u8; 4] of `source`"));
    assert!(device.can_filter::<[f32; 4]>());
    Ok(())
}

#[test]
fn a_comparison_gives_zero_or_one_and_needs_depths_and_its_own_sampler() -> Result<(), Error> {
    for device in shader_devices() {
        let load = |kind: ParameterKind| {
            let mut artifact = compute_tests::artifact("hlsl_sampling");
            let parameters =
                artifact.interface.entry_points.iter_mut().flat_map(|it| &mut it.parameters);
            parameters.filter(|it| it.name == "shadow").for_each(|it| it.kind = kind.clone());
            // SAFETY: both kinds are bound alike, and format 1 has the plain one for every sampler.
            unsafe { dynamic::Module::load(&device, &artifact) }
        };
        let (module, mut result) =
            (load(ParameterKind::ComparisonSampler)?, device.zeroed::<f32>(2)?);
        let (mut depths, colours): (Image<Depth<f32>>, Image<f32>) =
            (device.image([2, 1])?, device.image([2, 1])?);
        depths.write(&[0.125, 0.75].map(Depth))?;
        let nearest = Sampler::new(Filter::Nearest, Address::ClampToEdge);
        // SAFETY: the shader writes two elements.
        unsafe {
            for (how, expected) in
                [(Compare::Less, [0.0, 1.0]), (Compare::GreaterOrEqual, [1.0, 0.0])]
            {
                let arguments =
                    Arguments::new().comparison_sampler("shadow", nearest.comparing(how));
                module.launch(
                    "compare",
                    2,
                    arguments.image("depths", &depths).buffer_mut("result", &mut result),
                )?;
                assert_eq!(result.to_vec()?, expected);
            }
            let arguments =
                Arguments::new().comparison_sampler("shadow", nearest.comparing(Compare::Less));
            let refusal = module.launch(
                "compare",
                2,
                arguments.image("depths", &colours).buffer_mut("result", &mut result),
            );
            assert!(
                refusal.unwrap_err().to_string().contains("`depths` must have texels of `Depth`")
            );
            let arguments = Arguments::new().sampler("shadow", nearest).image("depths", &depths);
            let refusal = load(ParameterKind::Sampler)?.launch(
                "compare",
                2,
                arguments.buffer_mut("result", &mut result),
            );
            assert!(refusal.unwrap_err().to_string().contains("it is no comparison sampler"));
        }
    }
    Ok(())
}
