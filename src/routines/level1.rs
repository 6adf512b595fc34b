//! Not built yet: these return NotImplemented.

macro_rules! pending {
    ($($name:ident)*) => {$(
        impl super::Routine for crate::arguments::$name {
            fn plan(&self, _: &mut crate::plan::Plan) -> crate::error::Result<()> {
                Err(crate::error::Error::OpenCl { call: stringify!($name), code: -1024 })
            }
        }
    )*};
}
pending!(Rotg Rotmg Rot Rotm Swap Scal Copy Axpy Dot Dotu Dotc Nrm2 Asum Sum Amax Amin Max Min Had AxpyBatched);
