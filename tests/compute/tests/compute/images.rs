//! Images, samplers, arrays of resources and specialisation constants.

use compute_tests::{cl_images, device, devices, hlsl_resources, runs_hlsl};
use port_rt::image::{Address, D1, D2Array, D3, Filter, Linear, Unorm};
use port_rt::{Api, Error, Image, Sampler};

#[test]
fn a_sampler_blends_texels() -> Result<(), Error> {
    for device in devices() {
        let (mut source, mut target): (Image<Unorm<[u8; 4]>>, Image<[f32; 4]>) =
            (device.image([4, 4])?, device.image([2, 2])?);
        assert_eq!(target.to_vec()?, [[0.0; 4]; 4]);
        source
            .write(&Vec::from_iter((0..16).map(|i| Unorm([i % 2 * 255, i / 8 * 255, 0, 255]))))?;
        // SAFETY: the grid is the size of the target.
        unsafe {
            if runs_hlsl(&device) {
                let (module, blend) = (
                    hlsl_resources::Module::load(&device)?,
                    Sampler::new(Filter::Linear, Address::Repeat),
                );
                module.halve(
                    [2, 2],
                    hlsl_resources::args::halve { source: &source, blend, target: &mut target },
                )?;
                let mut narrow: Image<f32> = device.image([2, 2])?;
                let refusal = module.halve(
                    [2, 2],
                    hlsl_resources::args::halve { source: &source, blend, target: &mut narrow },
                );
                assert!(
                    refusal
                        .unwrap_err()
                        .to_string()
                        .contains("has texels of f32, but the kernel declares [f32; 4]")
                );
            } else {
                let (module, sampler) =
                    (cl_images::Module::load(&device)?, Sampler::in_texels(Filter::Linear));
                module.halve(
                    [2, 2],
                    cl_images::args::halve { source: &source, sampler, target: &mut target },
                )?;
            }
        }
        let expected = [0.0, 0.0, 1.0, 1.0].map(|green| [0.5, green, 0.0, 1.0]);
        let got = target.to_vec()?;
        assert!(
            got.as_flattened()
                .iter()
                .zip(expected.as_flattened())
                .all(|(a, b)| (a - b).abs() < 0.01),
            "{got:?}"
        );
    }
    Ok(())
}

#[test]
fn texels_keep_their_places_in_every_shape() -> Result<(), Error> {
    for device in devices() {
        let texels = |len: u32| Vec::from_iter(0..len);
        let mut volume = device.image::<_, D3>([2, 2, 3])?;
        let (mut layers, mut row) =
            (device.image::<_, D2Array>([3, 2, 2])?, device.image::<_, Linear>(5)?);
        volume.write(&texels(12))?;
        layers.write(&texels(12))?;
        row.write(&texels(5))?;
        assert_eq!((layers.to_vec()?, row.to_vec()?), (texels(12), texels(5)));
        let (volume, layers, row) = (&volume, &layers, &row);
        // SAFETY: the kernels fetch within these sizes, and write three elements.
        let found = unsafe {
            if runs_hlsl(&device) {
                let mut result = device.zeroed(3)?;
                hlsl_resources::Module::load(&device)?.fetch(
                    1,
                    hlsl_resources::args::fetch { volume, layers, row, result: &mut result },
                )?;
                result.to_vec()?.into_iter().map(i32::cast_unsigned).collect()
            } else {
                let mut found = device.zeroed(3)?;
                cl_images::Module::load(&device)?
                    .fetch(1, cl_images::args::fetch { volume, layers, row, found: &mut found })?;
                found.to_vec()?
            }
        };
        assert_eq!(found, [9, 9, 3]);
        assert!(matches!(
            device.image::<f32, D1>(1 << 30),
            Err(Error::Limit { needed: 1_073_741_824, .. })
        ));
    }
    Ok(())
}

#[test]
fn constants_arrays_and_sets_reach_the_shader() -> Result<(), Error> {
    use hlsl_resources::{Config, Module, args};
    for device in compute_tests::hlsl_devices() {
        let term = |value: i32| {
            device.image::<_, D1>(1).and_then(|mut image| image.write(&[value]).map(|()| image))
        };
        let (a, b, c, mut result) = (term(1)?, term(2)?, term(3)?, device.zeroed(1)?);
        assert_eq!(Config::default(), Config { FACTOR: 2, NEGATE: false });
        for (module, expected) in [
            (Module::load(&device)?, 642),
            (Module::load_with(&device, Config { FACTOR: 10, NEGATE: true })?, -3210),
        ] {
            module.combine(1, args::combine { terms: [&a, &b, &c], result: &mut result })?;
            assert_eq!(result.to_vec()?, [expected]);
        }
    }
    Ok(())
}

#[test]
#[cfg(dxc)]
fn an_unbounded_array_takes_any_length_or_names_its_feature() -> Result<(), Error> {
    use compute_tests::hlsl_arrays::{Module, args};
    let Some(device) = device(Api::Vulkan) else { return Ok(()) };
    let module = match Module::load(&device) {
        Ok(module) => module,
        Err(error) => {
            assert!(error.to_string().contains("needs the Vulkan feature"), "{error}");
            return Ok(());
        }
    };
    let (term, mut first, mut second) =
        (device.upload(&[7])?, device.zeroed(1)?, device.zeroed(1)?);
    // The longer ones outgrow a batch's first pool of descriptors, after that has been reused.
    for count in [2, 5, 2, 5, 2000, 2000, 2000, 2000] {
        let (terms, results) = (vec![&*term; count as usize], [&mut *first, &mut *second]);
        match module.total(1, args::total { terms, results, count }) {
            Err(Error::Limit { needed: 2002, .. }) => break,
            launched => launched?,
        }
        assert_eq!([first.to_vec()?, second.to_vec()?], [[7 * count], [count]]);
    }
    Ok(())
}
