//! What the guards leave out, and what they cannot tame. `tests/compute` has what they do.

use crate::single;
use hlsl_tests::{Frontend, Project, assemble, disassemble, validate};
use port_spirv::Robustness;

/// How many more of an instruction there are with the guards than without.
fn added(op: &str, device: &Robustness, declarations: &str, code: &str) -> usize {
    let plain = single(Frontend::Builtin, declarations, code).build().spirv("main").unwrap();
    let mut module = port_spirv::load("main", &plain).unwrap();
    port_spirv::guard(&mut module, device).unwrap();
    let guarded = port_spirv::write(&module);
    validate(&guarded).unwrap();
    let count = |words| disassemble(words).matches(&format!("Op{op} ")).count();
    count(&guarded) - count(&plain)
}

#[test]
fn an_index_that_is_proven_in_range_is_not_checked() {
    let mut device = Robustness::default();
    (device.buffers, device.shared_memory) = (true, true);
    let checks = |index: &str| {
        let code = format!("uint j = i; j += 1; r = table[{index}];");
        added("SelectionMerge", &device, "groupshared float table[8];", &code)
    };
    assert_eq!(["7", "i & 7", "i % 8", "i >> 29", "min(i, 3) * 2 + 1"].map(checks), [0; 5]);
    assert_eq!(["i", "i & 8", "int(i) % 8", "(i & 7) - 1", "(i & 3) + j"].map(checks), [1; 5]);
}

#[test]
fn a_branch_proves_an_index_until_that_changes() {
    let mut device = Robustness::default();
    (device.buffers, device.shared_memory) = (true, true);
    let declarations = "groupshared float table[8]; static uint far; void grow(inout uint k) { k += 9; far += 9; }";
    let checks = |code| added("SelectionMerge", &device, declarations, code);
    for proven in [
        "for (uint k = 0; k < 8; k++) r += table[k];",
        "for (int k = 0; k <= 3; k++) for (int n = 0; 2 > n; n++) r += table[k * 2 + n];",
        "if (i >= 8) return; r = table[i];",
        "for (uint step = 4; step > 0; step /= 2) if (i < step) r += table[i + step];",
    ] {
        assert_eq!(checks(proven), 0, "{proven}");
    }
    for doubtful in [
        "for (uint k = 0; k <= 8; k++) r += table[k];",
        "for (uint k = 0; k < 8;) r += table[++k];",
        "for (uint k = i; k++ < 8;) r += table[k];",
        "for (int k = 7; k < 8; k--) r += table[k];",
        "for (int k = i; k < 8; k++) r += table[k];",
        "uint k = i; do { r += table[k++]; } while (k < 8);",
        "uint k = i; if (k < 8) for (uint n = 0; n < i; n++) { r += table[k]; k += 2; }",
        "uint k = i; if (k < 8) { grow(k); r = table[k]; }",
        "uint k = i; far = i; if (far < 8) { grow(k); r = table[far]; }",
        "uint2 k = i; if (k.x < 8) { k += 1; r = table[k.x]; }",
        "uint k = i; while (k >= 8) k--; r = table[k];",
        "if (i < 8) r = 1; r += table[i];",
        "if (i < 8 || x > 0) r = table[i];",
        "for (uint step = 4; step > 0; step *= 2) r += table[step];",
    ] {
        assert_eq!(checks(doubtful), 1, "{doubtful}");
    }
}

#[test]
fn a_loop_up_to_a_value_of_the_launch_assumes_that_it_is_modest() {
    let declarations = "cbuffer C { float pad; int n; }; StructuredBuffer<float4> In;";
    let project =
        single(Frontend::Builtin, declarations, "for (int k = 0; k < n; k++) r += In[2 * k].x;");
    let mut module = port_spirv::load("main", &project.build().spirv("main").unwrap()).unwrap();
    let mut device = Robustness::default();
    device.buffers = true;
    assert_eq!(port_spirv::guard(&mut module.clone(), &device).unwrap(), []);
    device.assumptions = true;
    let assumed = port_spirv::guard(&mut module, &device).unwrap();
    assert_eq!(Vec::from_iter(assumed.iter().map(|it| (it.offset, it.most))), [(4, 1 << 26)]);
}

#[test]
fn only_barriers_that_some_threads_may_skip_are_doubled() {
    let declarations = "cbuffer C { uint n; }; static uint seen;
        void wait() { GroupMemoryBarrierWithGroupSync(); }
        void set(out uint to, uint from) { to = from; }";
    let is_doubled = |code| added("ControlBarrier", &Default::default(), declarations, code) > 0;
    for together in [
        "wait();",
        "for (uint k = n; k > 0; k /= 2) { wait(); if (i < k) r += 1; }",
        "if (n == 0) return; wait();",
        "for (uint k = 0; k < 4; k++) { wait(); if (i == k) continue; r += 1; }",
        "for (uint k = 0; k < i; k++) r += 1; wait();",
    ] {
        assert!(!is_doubled(together), "{together}");
    }
    for apart in [
        "if (i > 1) return; wait();",
        "for (uint k = 0; k < 4; k++) { wait(); if (i == k) break; }",
        "if (i == 0) seen = 1; if (seen == 1) wait();",
        "uint k; set(k, i); while (k-- > 0) wait();",
        "if (Out[0] > 0) wait();",
        "if (WaveIsFirstLane()) wait();",
    ] {
        assert!(is_doubled(apart), "{apart}");
    }
}

#[test]
fn memory_that_is_reached_by_its_address_keeps_a_launch_unsafe() {
    assert!(single(Frontend::Builtin, "", "").build().is_safe("main"));
    let module = assemble(
        br#"OpCapability Shader
        OpCapability PhysicalStorageBufferAddresses
        OpExtension "SPV_KHR_physical_storage_buffer"
        OpMemoryModel PhysicalStorageBuffer64 GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %file = OpString "raw.hlsl"
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %pair = OpTypeVector %uint 2
        %pointer = OpTypePointer PhysicalStorageBuffer %uint
        %eight = OpConstant %uint 8
        %address = OpConstantComposite %pair %eight %eight
        %main = OpFunction %void None %signature
        %start = OpLabel
        OpLine %file 4 1
        %place = OpBitcast %pointer %address
        OpStore %place %eight Aligned 4
        OpReturn
        OpFunctionEnd"#,
    );
    let artifact = Project::new(Frontend::Builtin).file("raw.spv", module).build();
    assert_eq!(artifact.unguarded("main"), Some("it reaches memory by its address (raw.hlsl:4)"));
}
