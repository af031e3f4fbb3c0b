fn main() {
    for (name, file) in [("in_hlsl", "kernels/render.hlsl"), ("in_opencl", "kernels/render.cl")] {
        port_build::Kernel::new(name)
            .file(file)
            .export_type("Volume")
            .export_type("Triangle")
            .export_type("Material")
            .compile();
    }
}
