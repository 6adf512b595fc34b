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
pending!(Gemv Gbmv Hemv Hbmv Hpmv Symv Sbmv Spmv Trmv Tbmv Tpmv Trsv Tbsv Tpsv Ger Geru Gerc Her Hpr Her2 Hpr2 Syr Spr Syr2 Spr2);
