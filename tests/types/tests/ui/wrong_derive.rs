#[derive(port_rt::Layout)]
enum NotAStruct {}

#[derive(port_rt::Layout)]
#[port(match_with = u32)]
struct UnknownOption(u32);

#[derive(port_rt::Layout)]
struct Unportable {
    length: usize,
}

fn main() {}
