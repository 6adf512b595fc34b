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
pending!(Symm Hemm Syrk Herk Syr2k Her2k Trmm Trsm);
