//! A BLAS for OpenCL that replaces CLBlast.
