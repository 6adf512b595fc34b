//! An exported name, and what stands behind it for each caller. Nothing here takes a lock, so a
//! forked child finds it in order.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::{
    AtomicPtr, AtomicUsize,
    Ordering::{Relaxed, Release},
};

use once_cell::race::OnceBox;

use super::export::Hidden;
use crate::account::{Route, Routine};
use crate::fallback::{Definition, Function, HostGemm, Language, Lookup, look_up};
use crate::process::unload;

#[repr(C)]
pub struct Symbol {
    /// The binding whose shortcut was opened last, or null. `export!` reads it.
    latest: AtomicPtr<Binding>,
    bindings: OnceBox<Binding>,
    pub name: &'static CStr,
    pub routine: Routine,
    pub language: Language,
    pub integer_bits: u32,
}

/// For the callers in one library, or for all. Bindings form a list that only grows.
#[repr(C)]
pub struct Binding {
    /// `export!` reads these first three words.
    first_caller: usize,
    /// It becomes 0 when their library is unloaded.
    callers_len: AtomicUsize,
    /// The program's function, once small calls may go there with no more ado.
    shortcut: AtomicPtr<()>,
    next: OnceBox<Binding>,
    pub fallback: Option<Definition>,
    gemm: OnceBox<Option<Definition>>,
    lapack_integer_bits: OnceBox<u32>,
    /// Set once the device has failed for good.
    pub refusal: OnceBox<Route>,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub symbol: &'static Symbol,
    /// The return address.
    pub caller: usize,
}

impl Symbol {
    pub const fn new(
        name: &'static CStr,
        routine: Routine,
        language: Language,
        integer_bits: u32,
    ) -> Self {
        let latest = AtomicPtr::new(ptr::null_mut());
        Self { latest, bindings: OnceBox::new(), name, routine, language, integer_bits }
    }

    /// The integer in a register, whose upper half may hold anything.
    pub fn integer(&self, register: isize) -> isize {
        if self.integer_bits == 64 { register } else { register as c_int as isize }
    }

    /// # Safety
    /// An integer of this function's width is there.
    pub unsafe fn integer_at(&self, address: *const c_void) -> isize {
        // SAFETY: the contract.
        unsafe {
            if self.integer_bits == 64 {
                *address.cast()
            } else {
                *address.cast::<c_int>() as isize
            }
        }
    }

    /// The name that another routine has in the same interface.
    pub fn sibling(&self, routine: &str) -> CString {
        let name = self.name.to_string_lossy().replace(self.routine.name, routine);
        CString::new(name).expect("names hold no zero")
    }
}

impl Call {
    /// # Safety
    /// They are what `export!` passed.
    #[inline]
    pub unsafe fn new(caller: Hidden, symbol: Hidden) -> Self {
        // SAFETY: it passes the address of a static.
        Self { symbol: unsafe { &*(symbol.address() as *const Symbol) }, caller: caller.address() }
    }

    /// Nearly every call takes this way, so it must cost no more than a few instructions.
    #[inline]
    pub fn shortcut(self) -> Option<Function> {
        let mut binding = self.symbol.bindings.get()?;
        while !binding.serves(self.caller) {
            binding = binding.next.get()?;
        }
        // SAFETY: it is null, or a function.
        unsafe { transmute::<*mut (), Option<Function>>(binding.shortcut.load(Relaxed)) }
    }

    pub fn open_shortcut(self, function: Function) {
        let binding = self.binding();
        if binding.shortcut.load(Relaxed).is_null() {
            binding.shortcut.store(function as *mut (), Relaxed);
            self.symbol.latest.store(ptr::from_ref(binding).cast_mut(), Release);
        }
    }

    pub fn binding(self) -> &'static Binding {
        let mut link = &self.symbol.bindings;
        loop {
            let is_new = link.get().is_none();
            let binding = link.get_or_init(|| Box::new(self.bind()));
            if is_new && binding.first_caller != 0 {
                unload::clear_on_unload(binding.first_caller, &binding.callers_len);
            }
            if binding.serves(self.caller) {
                return binding;
            }
            link = &binding.next;
        }
    }

    /// The GEMM of the same precision in the program's BLAS, and that library.
    pub fn host_gemm(self) -> Option<(HostGemm, &'static CStr)> {
        let Symbol { routine, language, integer_bits, .. } = *self.symbol;
        let find = || {
            let name = self.symbol.sibling(&format!("{}gemm", &routine.name[..1]));
            Box::new(look_up(&name, self.caller).definition.inspect(Definition::pin))
        };
        let Definition { function, library } = self.binding().gemm.get_or_init(find).as_ref()?;
        Some((HostGemm { function: *function, language, integer_bits }, library))
    }

    /// The width of the pivots and `info` of the program's LAPACK. Some have 64 bits under the
    /// usual names, which shows in how much of `info` their GETRF clears for an empty matrix.
    pub fn lapack_integer_bits(self) -> u32 {
        type Getrf = unsafe extern "C-unwind" fn(&i64, &i64, *mut c_void, &i64, &mut i64, &mut i64);
        let name = self.symbol.sibling(&format!("{}getrf", &self.symbol.routine.name[..1]));
        let find = || {
            let Some(getrf) = look_up(&name, self.caller).definition else {
                return Box::new(self.symbol.integer_bits);
            };
            // Both halves of the leading dimension are positive, so it is legal in either order.
            let (ld, mut pivots, mut info) = (1 << 32 | 1, 0, -1);
            // SAFETY: that is GETRF's signature, and it reads no element of an empty matrix.
            unsafe {
                transmute::<Function, Getrf>(getrf.function)(
                    &0,
                    &0,
                    ptr::dangling_mut(),
                    &ld,
                    &mut pivots,
                    &mut info,
                )
            };
            Box::new(if info == 0 { 64 } else { 32 })
        };
        *self.binding().lapack_integer_bits.get_or_init(find)
    }

    fn bind(self) -> Binding {
        let Lookup { callers, definition } = look_up(self.symbol.name, self.caller);
        Binding {
            first_caller: callers.start,
            callers_len: callers.len().into(),
            shortcut: AtomicPtr::default(),
            next: OnceBox::new(),
            fallback: definition.inspect(Definition::pin),
            gemm: OnceBox::new(),
            lapack_integer_bits: OnceBox::new(),
            refusal: OnceBox::new(),
        }
    }
}

impl Binding {
    #[inline]
    fn serves(&self, caller: usize) -> bool {
        caller.wrapping_sub(self.first_caller) < self.callers_len.load(Relaxed)
    }
}
