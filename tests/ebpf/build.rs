//! Builds the kernels under test.

use port_build::Kernel;

fn main() {
    for name in
        ["maps", "records", "network", "tracing", "cgroups", "rejected", "overwriting", "exact"]
    {
        Kernel::new(name).file(format!("kernels/{name}.c")).compile();
    }
    Kernel::new("idioms").files(["kernels/idioms.c", "kernels/idioms_more.c"]).compile();
    Kernel::new("linked").files(["kernels/linked_user.c", "kernels/linked_owner.c"]).compile();
}
