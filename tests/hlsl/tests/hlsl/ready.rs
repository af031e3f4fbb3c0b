//! Modules as other compilers make them.

use hlsl_tests::{Frontend::Builtin, Project, assemble, disassemble};

/// A module with no names, whose entry point writes to the buffer at binding 3.
fn module(entry: &str, header: &str, size: &str) -> Vec<u8> {
    let text = format!(
        "OpCapability Shader\n{header}
        OpEntryPoint GLCompute %main \"{entry}\" %buffer\nOpExecutionMode %main LocalSize 1 1 1
        OpDecorate %size BuiltIn WorkgroupSize\nOpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 3
        %void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%uint3 = OpTypeVector %uint 3
        %zero = OpConstant %uint 0\n%one = OpConstant %uint 1\n{size}
        %block = OpTypeStruct %uint\n%whole = OpTypePointer StorageBuffer %block\n%part = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %whole StorageBuffer
        %main = OpFunction %void None %function\n%start = OpLabel\n%first = OpAccessChain %part %buffer %zero
        %width = OpCompositeExtract %uint %size 0\nOpStore %first %width\nOpReturn\nOpFunctionEnd"
    );
    assemble(text.as_bytes())
}

const LOGICAL: &str = "OpMemoryModel Logical GLSL450";

fn width(threads: u32) -> String {
    format!("%x = OpConstant %uint {threads}\n%size = OpConstantComposite %uint3 %x %one %one")
}

fn pair(second_header: &str) -> Project {
    Project::new(Builtin)
        .file("a.spv", module("a", LOGICAL, &width(8)))
        .file("b.spv", module("b", second_header, &width(64)))
}

#[test]
fn a_workgroup_size_constant_holds_for_its_own_module_alone() {
    let artifact = pair(LOGICAL).build();
    for (entry, threads) in artifact.interface.entry_points.iter().zip([8, 64]) {
        assert_eq!(entry.group_size, Some([threads, 1, 1]));
        let text = disassemble(&artifact.spirv(&entry.name).unwrap());
        assert!(text.contains(&format!("LocalSize {threads} 1 1")), "{text}");
        assert!(!text.contains("WorkgroupSize"), "{text}");
    }
}

#[test]
fn a_group_size_that_is_set_on_loading_is_refused() {
    let size = "%x = OpSpecConstant %uint 8\n%size = OpSpecConstantComposite %uint3 %x %one %one";
    let project = Project::new(Builtin).file("a.spv", module("a", LOGICAL, size));
    project.assert_fails(&["a.spv", "group size of `a`"]);
}

#[test]
fn nameless_resources_of_one_binding_and_type_are_one() {
    for entry in pair(LOGICAL).build().interface.entry_points {
        assert_eq!(entry.parameters[0].name, "set0_binding3");
    }
}

#[test]
fn modules_with_and_without_buffer_addresses_link() {
    let header = "OpCapability PhysicalStorageBufferAddresses
        OpMemoryModel PhysicalStorageBuffer64 GLSL450";
    let text = disassemble(&pair(header).build().spirv("b").unwrap());
    assert!(text.contains("OpMemoryModel PhysicalStorageBuffer64"), "{text}");
}
