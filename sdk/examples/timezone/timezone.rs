//! A hutch plugin in Rust, with no crates: `hutch --timezone Asia/Tokyo date`.
//!
//!     rustc --edition 2021 --crate-type cdylib -O -C panic=abort -o timezone.so timezone.rs
//!     install -D -m 644 -t ~/.local/lib/hutch/plugins timezone.so timezone.json

use std::ffi::{CStr, CString};
use std::mem::size_of;
use std::os::raw::{c_char, c_void};
use std::path::Path;
use std::ptr;

const HUTCH_FORCE: u32 = 1 << 5;
const HUTCH_FAILURE: u32 = 3;
const EINVAL: i32 = 22;

#[repr(C)]
pub struct Hutch {
    host: *const Host,
    data: *mut c_void,
    helpers: *mut c_void,
}

/// `struct hutch_host`, as far as the last call that this plugin makes.
#[repr(C)]
pub struct Host {
    size: u32,
    option: unsafe extern "C" fn(*mut Hutch, *const c_char) -> *const *const c_char,
    option_source_to_guarded: [usize; 4],
    report: unsafe extern "C" fn(*mut Hutch, u32, *const c_char),
    emit_to_guard: [usize; 9],
    setenv: unsafe extern "C" fn(*mut Hutch, *const c_char, *const c_char, u32) -> i32,
}

/// `struct hutch_plugin`, as far as the last hook that this plugin sets.
#[repr(C)]
pub struct Plugin {
    size: u32,
    translate: usize,
    plan: unsafe extern "C" fn(*mut Hutch) -> i32,
}

static PLUGIN: Plugin = Plugin { size: size_of::<Plugin>() as u32, translate: 0, plan };

/// An option's strongest value, which is the last.
unsafe fn value(h: *mut Hutch, option: &[u8]) -> Option<&'static CStr> {
    let mut at = ((*(*h).host).option)(h, option.as_ptr().cast());
    let mut last = None;
    while !at.is_null() && !(*at).is_null() {
        last = Some(CStr::from_ptr(*at));
        at = at.add(1);
    }
    last
}

unsafe extern "C" fn plan(h: *mut Hutch) -> i32 {
    let host = &*(*h).host;
    let zone = match value(h, b"timezone\0") {
        Some(zone) => zone,
        None => return 0,
    };
    let name = zone.to_string_lossy();
    if !Path::new(&format!("/usr/share/zoneinfo/{name}")).is_file() {
        let text = format!("--timezone: no zone is named {name}; see /usr/share/zoneinfo");
        (host.report)(h, HUTCH_FAILURE, CString::new(text).unwrap_or_default().as_ptr());
        return -EINVAL;
    }
    (host.setenv)(h, b"TZ\0".as_ptr().cast(), zone.as_ptr(), HUTCH_FORCE)
}

/// # Safety
/// `host` points to a table that starts with its size.
#[no_mangle]
pub unsafe extern "C" fn hutch_plugin_v1(host: *const Host) -> *const Plugin {
    if *host.cast::<u32>() as usize >= size_of::<Host>() {
        &PLUGIN
    } else {
        ptr::null()
    }
}
