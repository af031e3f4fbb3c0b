//! The vectors and matrices of glam and mint, as the arrays that kernels have.

#[cfg(feature = "glam")]
mod glam {
    use crate::layout::shape::Kind;
    use crate::{Layout, Matches, Padded, Shape};

    macro_rules! like {
        ($($($name:ident)+ => $array:ty;)*) => {$($(
            impl Layout for glam::$name {
                const SHAPE: &'static Shape =
                    &Shape::of::<Self>(stringify!($name), Kind::Holds(<$array>::SHAPE));
            }
            const _: () = assert!(size_of::<glam::$name>() == size_of::<$array>());
            // SAFETY: glam stores lanes and columns in order, and the sizes are asserted above.
            unsafe impl Matches<$array> for glam::$name {}
        )+)*};
    }

    macro_rules! vectors {
        ($($scalar:ty: $two:ident $three:ident $four:ident;)*) => {
            like! {$($two => [$scalar; 2]; $three => [$scalar; 3]; $four => [$scalar; 4];)*}
        };
    }

    vectors! {
        f32: Vec2 Vec3 Vec4;
        f64: DVec2 DVec3 DVec4;
        i8: I8Vec2 I8Vec3 I8Vec4;
        u8: U8Vec2 U8Vec3 U8Vec4;
        i16: I16Vec2 I16Vec3 I16Vec4;
        u16: U16Vec2 U16Vec3 U16Vec4;
        i32: IVec2 IVec3 IVec4;
        u32: UVec2 UVec3 UVec4;
        i64: I64Vec2 I64Vec3 I64Vec4;
        u64: U64Vec2 U64Vec3 U64Vec4;
    }

    like! {
        Vec3A => Padded<[f32; 3], 16>;
        Quat => [f32; 4];
        DQuat => [f64; 4];
        Mat2 => [[f32; 2]; 2];
        Mat3 => [[f32; 3]; 3];
        Mat3A => [Padded<[f32; 3], 16>; 3];
        Mat4 => [[f32; 4]; 4];
        DMat2 => [[f64; 2]; 2];
        DMat3 => [[f64; 3]; 3];
        DMat4 => [[f64; 4]; 4];
    }
}

#[cfg(feature = "mint")]
mod mint {
    use crate::layout::shape::Kind;
    use crate::{Layout, Shape};

    macro_rules! like {
        ($($($name:ident)+ => $array:ty;)*) => {$($(
            impl<T: Layout> Layout for mint::$name<T> {
                const SHAPE: &'static Shape =
                    &Shape::of::<Self>(stringify!($name), Kind::Holds(<$array>::SHAPE));
            }
        )+)*};
    }

    like! {
        Vector2 Point2 => [T; 2];
        Vector3 Point3 => [T; 3];
        Vector4 Quaternion => [T; 4];
        RowMatrix2 ColumnMatrix2 => [[T; 2]; 2];
        RowMatrix3 ColumnMatrix3 => [[T; 3]; 3];
        RowMatrix4 ColumnMatrix4 => [[T; 4]; 4];
        RowMatrix2x3 ColumnMatrix3x2 => [[T; 3]; 2];
        RowMatrix2x4 ColumnMatrix4x2 => [[T; 4]; 2];
        RowMatrix3x2 ColumnMatrix2x3 => [[T; 2]; 3];
        RowMatrix3x4 ColumnMatrix4x3 => [[T; 4]; 3];
        RowMatrix4x2 ColumnMatrix2x4 => [[T; 2]; 4];
        RowMatrix4x3 ColumnMatrix3x4 => [[T; 3]; 4];
    }
}
