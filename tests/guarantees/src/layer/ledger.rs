//! The references that the process holds, its own and the library's, and the rules about them:
//! nothing is released too often or used afterwards, and a kernel is launched by the thread that
//! last set its arguments.

use std::collections::BTreeMap;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use super::{Call, Detail, Kind, Object};

struct Entry {
    references: usize,
    bytes: usize,
    arguments_set_by: Option<ThreadId>,
}

static ENTRIES: Mutex<BTreeMap<Object, Entry>> = Mutex::new(BTreeMap::new());

/// Every object that is held, with the number of its references.
pub fn snapshot() -> Vec<(Object, usize)> {
    ENTRIES.lock().iter().map(|(object, entry)| (*object, entry.references)).collect()
}

pub fn count(kind: Kind) -> usize {
    ENTRIES.lock().keys().filter(|object| object.kind == kind).count()
}

/// Explicit references only: those that a driver's objects hold on each other do not show.
pub fn references(object: Object) -> usize {
    ENTRIES.lock().get(&object).map_or(0, |entry| entry.references)
}

pub fn buffer_bytes() -> usize {
    ENTRIES.lock().values().map(|entry| entry.bytes).sum()
}

pub(super) fn retain(object: Object, detail: &Detail) {
    let bytes = if let Detail::Bytes(bytes) = *detail { bytes } else { 0 };
    let new = Entry { references: 0, bytes, arguments_set_by: None };
    ENTRIES.lock().entry(object).or_insert(new).references += 1;
}

pub(super) fn release(object: Object) {
    let mut entries = ENTRIES.lock();
    let entry =
        entries.get_mut(&object).unwrap_or_else(|| panic!("{object:x?} released too often"));
    entry.references -= 1;
    if entry.references == 0 {
        entries.remove(&object);
    }
}

pub(super) fn enforce_rules(call: &Call) {
    let mut entries = ENTRIES.lock();
    // A queue keeps its device and context alive, so those may be used without a reference.
    let counted = |object: &&Object| !matches!(object.kind, Kind::Device | Kind::Context);
    for object in call.objects.iter().filter(counted) {
        let Some(entry) = entries.get_mut(object) else {
            panic!("{} was given {object:x?} after its release", call.name)
        };
        if object.kind == Kind::Kernel && call.name == "clSetKernelArg" {
            entry.arguments_set_by = Some(thread::current().id());
        } else if object.kind == Kind::Kernel && call.is_launch() {
            let own = Some(thread::current().id());
            assert_eq!(entry.arguments_set_by, own, "a launch has another thread's arguments");
        }
    }
}
