use crate::{Body, DT, bodies, nbody, simulate};
use port_rt::{Api, Device};

fn reference_step(bodies: &[Body]) -> Vec<Body> {
    let advance = |body: &Body| {
        let mut next = *body;
        for other in bodies {
            let offset = [0, 1, 2].map(|axis| other.position[axis] - body.position[axis]);
            let squared = offset.iter().map(|d| d * d).sum::<f32>() + nbody::SOFTENING;
            for (velocity, offset) in next.velocity.iter_mut().zip(offset) {
                *velocity += offset * other.mass / squared.powf(1.5) * DT;
            }
        }
        next.position = [0, 1, 2].map(|axis| body.position[axis] + next.velocity[axis] * DT);
        next
    };
    bodies.iter().map(advance).collect()
}

#[test]
fn the_device_agrees_with_plain_rust() {
    let device = Device::best_for::<nbody::Module>().unwrap();
    println!("on {device}");
    let has_gpu = Device::all().iter().any(|it| it.api() == Api::Vulkan && it.kind().is_gpu());
    assert_eq!(device.kind().is_gpu(), has_gpu);

    let start = bodies::galaxy(200);
    let expected = (0..5).fold(start.clone(), |bodies, _| reference_step(&bodies));
    let actual = simulate(&device, &start, 5).unwrap();
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(&expected) {
        let numbers =
            |body: &Body| body.position.into_iter().chain(body.velocity).chain([body.mass]);
        let close = numbers(actual).zip(numbers(expected)).all(|(a, b)| (a - b).abs() < 1e-4);
        assert!(close, "{actual:?} is not {expected:?}");
    }
}

#[test]
fn files_are_read_as_spreadsheets_save_them() {
    let path = std::env::temp_dir().join(format!("nbody test {}.csv", std::process::id()));
    let read = |text: &str| {
        std::fs::write(&path, text).unwrap();
        bodies::read(&path).map_err(|error| error.to_string())
    };
    let body = Body::new([1.0, 2.0, 3.0], 7.0, [4.0, 5.0, 6.0]);
    assert_eq!(read("1,2,3,4,5,6,7"), Ok(vec![body]));
    assert_eq!(
        read("\u{feff}Mass,name,x,y,z,vx,vy,vz\r\n7,\"a, b\", 1,2,3,4,5,6\r\n\r\n"),
        Ok(vec![body])
    );
    assert_eq!(
        read("1,2,3,4,5,6,7\n1,two,3,4,5,6,7\n"),
        Err("line 2: `y` is \"two\", not a number".into())
    );
    assert_eq!(read("# stars\n# mass;x;y;z;vx;vy;vz\n7;1;2;3;4;5;6"), Ok(vec![body]));
    assert_eq!(read("1\t2\t3\t4\t5\t6\t7\t"), Ok(vec![body]));
    assert_eq!(read("#N/A,2,3,4,5,6,7"), Err("line 1: `x` is \"#N/A\", not a number".into()));
    assert_eq!(read("0,1,2,3,4,5,6,7"), Err("line 1: it has 8 cells, not 7".into()));
    assert_eq!(read("1,2,3\n"), Err("line 1: `vx` is missing".into()));
    assert_eq!(read(""), Err("it has no bodies".into()));
    std::fs::remove_file(&path).unwrap();
}
