//! Rules of SPIR-V and of Vulkan that only modules from other compilers put to the test.

use hlsl_tests::{Frontend::Glslang, Project, assemble, disassemble};

const COMPUTE: &str =
    "OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1";

/// The sections of a module with one function, `%main`.
#[derive(Default)]
struct Text<'a> {
    capabilities: &'a str,
    /// Entry points, names and decorations.
    head: &'a str,
    globals: &'a str,
    code: &'a str,
}

impl Text<'_> {
    fn assemble(&self) -> Vec<u8> {
        let Self { capabilities, head, globals, code } = self;
        let text = format!(
            "OpCapability Shader\nOpCapability Linkage\n{capabilities}
            OpMemoryModel Logical GLSL450\n{head}
            %void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0
            %float = OpTypeFloat 32\n%subgroup = OpConstant %uint 3\n{globals}
            %main = OpFunction %void None %function\n%start = OpLabel\n{code}\nOpReturn\nOpFunctionEnd"
        );
        assemble(text.as_bytes())
    }

    fn project(&self) -> Project {
        Project::new(Glslang).file("a.spv", self.assemble())
    }
}

fn linked(project: &Project) -> String {
    disassemble(&project.build().spirv("main").unwrap())
}

/// A library that defines `f`.
fn library(linkage: &str, head: &str, globals: &str, code: &str) -> Vec<u8> {
    let head = &format!("OpDecorate %main LinkageAttributes \"f\" {linkage}\n{head}");
    Text { capabilities: "OpExtension \"SPV_KHR_linkonce_odr\"", head, globals, code }.assemble()
}

/// An entry point that calls `f`.
fn caller(head: &str, globals: &str, code: &str) -> Project {
    let head = &format!("{COMPUTE}\nOpDecorate %f LinkageAttributes \"f\" Import\n{head}");
    let globals = &format!("{globals}\n%f = OpFunction %void None %function\nOpFunctionEnd");
    let code = &format!("{code}\n%call = OpFunctionCall %void %f");
    Text { head, globals, code, ..Text::default() }.project()
}

#[test]
fn a_subgroup_barrier_keeps_its_capability() {
    let text = Text {
        capabilities: "OpCapability GroupNonUniform",
        head: COMPUTE,
        globals: "%semantics = OpConstant %uint 264",
        code: "OpControlBarrier %subgroup %subgroup %semantics",
    };
    assert!(linked(&text.project()).contains("OpCapability GroupNonUniform"));
}

#[test]
fn only_link_once_functions_may_repeat() {
    let pair = |first, second| {
        let project = caller("", "", "").file("b.spv", library(first, "", "", ""));
        project.file("c.spv", library(second, "", "", ""))
    };
    assert!(!linked(&pair("LinkOnceODR", "LinkOnceODR")).contains("OpExtension"));
    pair("Export", "LinkOnceODR").assert_fails(&["defined twice", "b.spv", "c.spv"]);
    pair("LinkOnceODR", "Export").assert_fails(&["defined twice", "b.spv", "c.spv"]);
}

#[test]
fn a_decoration_of_a_local_value_keeps_its_id() {
    let library = library(
        "Export",
        "OpDecorateId %sum UniformId %subgroup",
        "%one = OpConstant %uint 1",
        "%sum = OpIAdd %uint %one %one",
    );
    assert!(linked(&caller("", "", "").file("b.spv", library)).contains("UniformId %uint_3"));
}

#[test]
fn decoration_groups_and_types_decorated_by_id_are_refused() {
    for (decoration, cause) in [
        ("%group = OpDecorationGroup", "OpDecorationGroup"),
        ("OpDecorateId %uint AlignmentId %subgroup", "OpDecorateId on a type"),
    ] {
        let head = &format!("{COMPUTE}\n{decoration}");
        Text { head, ..Text::default() }.project().assert_fails(&["a.spv", cause]);
    }
}

#[test]
fn outputs_that_no_code_sets_stay() {
    let text = Text {
        head: "OpEntryPoint Vertex %main \"main\" %outputs %size\nOpMemberName %block 1 \"fog\"
            OpDecorate %size BuiltIn PointSize\nOpDecorate %block Block
            OpMemberDecorate %block 0 Location 2\nOpMemberDecorate %block 1 Location 5",
        globals: "%block = OpTypeStruct %uint %float\n%whole = OpTypePointer Output %block
            %outputs = OpVariable %whole Output\n%two = OpConstant %float 2
            %single = OpTypePointer Output %float\n%size = OpVariable %single Output %two",
        ..Text::default()
    };
    let artifact = text.project().build();
    assert!(disassemble(&artifact.spirv("main").unwrap()).contains("PointSize"));
    let outputs = &artifact.interface.entry_points[0].outputs;
    let outputs: Vec<_> = outputs.iter().map(|it| (it.name.as_str(), it.location)).collect();
    assert_eq!(outputs, [("member0", 2), ("fog", 5)]);
}

#[test]
fn a_built_in_has_one_variable() {
    let head = "OpDecorate %index BuiltIn LocalInvocationIndex";
    let globals = |ty| {
        format!(
            "%int = OpTypeInt 32 1\n%input = OpTypePointer Input {ty}\n%index = OpVariable %input Input"
        )
    };
    let code = |ty| format!("%value = OpLoad {ty} %index");
    let project = |ty| {
        caller(head, &globals("%uint"), &code("%uint"))
            .file("b.spv", library("Export", head, &globals(ty), &code(ty)))
    };
    assert_eq!(linked(&project("%uint")).matches("BuiltIn").count(), 1);
    project("%int").assert_fails(&["`LocalInvocationIndex`", "a.spv", "b.spv"]);
}

#[test]
fn entry_points_of_one_function_give_its_modes_once() {
    let head = &format!("OpEntryPoint GLCompute %main \"other\"\n{COMPUTE}");
    let bytes = Text { head, ..Text::default() }.assemble();
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let text = disassemble(&port_build::spirv::link(&[&words]).unwrap());
    assert_eq!(text.matches("OpExecutionMode").count(), 1, "{text}");
}

#[test]
fn an_interface_must_fit_one_instruction() {
    let each = |line: fn(u32) -> String| (0..33_000).map(line).collect::<String>();
    let variables = each(|n| format!("%v{n} = OpVariable %private Private\n"));
    let globals = format!("%private = OpTypePointer Private %uint\n{variables}");
    let code = each(|n| format!("OpStore %v{n} %subgroup\n"));
    caller("", &globals, &code)
        .file("b.spv", library("Export", "", &globals, &code))
        .assert_fails(&["`main` uses more than the 65530 variables", "a.spv"]);
}
