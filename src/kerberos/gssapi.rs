//! The few calls into MIT's GSSAPI library. It is loaded on first use, so the binary starts without it.
#![allow(unsafe_code)]

use super::advice::explain;
use crate::fault::{Kind, Result};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

const LIBRARY: &str = "libgssapi_krb5.so.2";
const CONTINUE_NEEDED: u32 = 1;
const INITIATE: i32 = 1;
/// Mutual authentication, replay and sequence checks, privacy and integrity. The ticket is never delegated.
const FLAGS: u32 = 2 | 4 | 8 | 16 | 32;

/// 1.2.840.113554.1.2.2 is Kerberos, and with a last 1 its kind of name.
const OID_BYTES: &[u8; 10] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01";
static KERBEROS: Oid = Oid(9, OID_BYTES);
static PRINCIPAL_NAME: Oid = Oid(10, OID_BYTES);

type Handle = *mut c_void;
#[repr(C)]
struct Oid(u32, &'static [u8; 10]);
#[repr(C)]
struct OidSet(usize, &'static Oid);
#[repr(C)]
struct Setting(*const c_char, *const c_char);
#[repr(C)]
struct Settings(u32, *const Setting);
#[repr(C)]
struct Buffer(usize, *const u8);

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        /// Each takes a place for the minor status first, and returns the major one.
        struct Library {
            $($name: unsafe extern "C" fn(&mut u32, $($argument),*) -> u32,)*
            _loaded: libloading::Library,
        }

        fn load() -> Result<Library, libloading::Error> {
            // SAFETY: the signatures are those of gssapi.h and gssapi_ext.h, and the library is never unloaded.
            unsafe {
                let loaded = libloading::Library::new(LIBRARY)?;
                Ok(Library { $($name: *loaded.get(stringify!($name))?,)* _loaded: loaded })
            }
        }
    };
}

functions! {
    gss_import_name(&Buffer, &Oid, &mut Handle);
    gss_acquire_cred_from(Handle, u32, &OidSet, i32, &Settings, &mut Handle, *mut Handle, *mut u32);
    gss_init_sec_context(
        Handle, &mut Handle, Handle, &Oid, u32, u32, Handle, &Buffer, *mut Handle, &mut Buffer, *mut u32, *mut u32
    );
    gss_wrap(Handle, i32, u32, &Buffer, &mut i32, &mut Buffer);
    gss_unwrap(Handle, &Buffer, &mut Buffer, &mut i32, *mut u32);
    gss_display_status(u32, i32, &Oid, &mut u32, &mut Buffer);
    gss_release_buffer(&mut Buffer);
    gss_release_name(&mut Handle);
    gss_release_cred(&mut Handle);
    gss_delete_sec_context(&mut Handle, *mut Buffer);
}

static LOADED: LazyLock<Option<Library>> = LazyLock::new(|| load().ok().inspect(|_| skip_destructors()));

/// A step may end while a thread is still in the library, whose destructors would then crash the process and change its
/// exit code. This handler runs before them, and after Rust has flushed its output.
fn skip_destructors() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(i32, Handle), argument: Handle) -> i32;
            safe fn _exit(code: i32) -> !;
        }
        extern "C" fn leave(code: i32, _: Handle) {
            _exit(code)
        }
        // SAFETY: the handler is a plain function, and ignores its argument.
        unsafe { on_exit(leave, null_mut()) };
    }
}

pub fn is_installed() -> bool {
    LOADED.is_some()
}

impl Buffer {
    const EMPTY: Self = Self(0, null());

    fn of(bytes: &[u8]) -> Self {
        Self(bytes.len(), bytes.as_ptr())
    }
}

impl Library {
    /// Makes a call that fills a buffer. Gives the major status, if it is at most `worst`, and a copy of the buffer.
    fn call(&self, worst: u32, call: impl FnOnce(&mut u32, &mut Buffer) -> u32) -> Result<(u32, Vec<u8>)> {
        let (mut minor, mut output) = (0, Buffer::EMPTY);
        let major = call(&mut minor, &mut output);
        let output = self.take(output);
        if major <= worst {
            return Ok((major, output));
        }
        let ((status, kind), mut text) = (if minor == 0 { (major, 1) } else { (minor, 2) }, Buffer::EMPTY);
        // SAFETY: all arguments are plain values or live references.
        unsafe { (self.gss_display_status)(&mut 0, status, kind, &KERBEROS, &mut 0, &mut text) };
        Err(explain(minor, &String::from_utf8_lossy(&self.take(text))))
    }

    fn take(&self, mut buffer: Buffer) -> Vec<u8> {
        if buffer.1.is_null() {
            return Vec::new();
        }
        // SAFETY: the library allocated that many bytes, and they are released once, after the copy.
        unsafe {
            let bytes = std::slice::from_raw_parts(buffer.1, buffer.0).to_vec();
            (self.gss_release_buffer)(&mut 0, &mut buffer);
            bytes
        }
    }
}

/// The client's side of one login. Each handle is null or its own.
pub struct Context {
    library: &'static Library,
    client: Handle,
    service: Handle,
    credential: Handle,
    context: Handle,
}

// SAFETY: the handles are tied to no thread, and are used only through `&mut self`.
unsafe impl Send for Context {}

impl Context {
    /// Blocks while it asks the KDC, which it does if `cache` has no ticket, or one past half its life.
    pub fn new(client: &str, service: &str, keytab: &CStr, cache: &CStr) -> Result<Self> {
        let library = LOADED.as_ref().ok_or_else(|| Kind::Unavailable.because(format!("cannot load {LIBRARY}")))?;
        let none = null_mut();
        let mut own = Self { library, client: none, service: none, credential: none, context: none };
        for (name, handle) in [(client, &mut own.client), (service, &mut own.service)] {
            // SAFETY: the buffer borrows `name` for the call.
            library.call(0, |minor, _| unsafe {
                (library.gss_import_name)(minor, &Buffer::of(name.as_bytes()), &PRINCIPAL_NAME, handle)
            })?;
        }
        let store = [Setting(c"client_keytab".as_ptr(), keytab.as_ptr()), Setting(c"ccache".as_ptr(), cache.as_ptr())];
        let (store, only, to) = (Settings(2, store.as_ptr()), OidSet(1, &KERBEROS), &mut own.credential);
        // SAFETY: the settings outlive the call, and the two null outputs are optional.
        library.call(0, |minor, _| unsafe {
            (library.gss_acquire_cred_from)(minor, own.client, 0, &only, INITIATE, &store, to, null_mut(), null_mut())
        })?;
        Ok(own)
    }

    /// Gives the token to send, and whether the server has proved who it is. The first step may ask the KDC.
    pub fn step(&mut self, token: &[u8]) -> Result<(Vec<u8>, bool)> {
        // SAFETY: the handles are live, the buffer borrows `token`, and the null arguments are optional.
        let (major, output) = self.library.call(CONTINUE_NEEDED, |minor, output| unsafe {
            (self.library.gss_init_sec_context)(
                minor,
                self.credential,
                &mut self.context,
                self.service,
                &KERBEROS,
                FLAGS,
                0,
                null_mut(),
                &Buffer::of(token),
                null_mut(),
                output,
                null_mut(),
                null_mut(),
            )
        })?;
        Ok((output, major != CONTINUE_NEEDED))
    }

    /// Signs, and perhaps encrypts.
    pub fn seal(&mut self, plain: &[u8], encrypt: bool) -> Result<Vec<u8>> {
        // SAFETY: the library checks the context for null, and the buffer borrows `plain`.
        let (_, sealed) = self.library.call(0, |minor, output| unsafe {
            (self.library.gss_wrap)(minor, self.context, encrypt.into(), 0, &Buffer::of(plain), &mut 0, output)
        })?;
        Ok(sealed)
    }

    /// Tells also whether it was encrypted. A token that is replayed or out of order is an error.
    pub fn unseal(&mut self, sealed: &[u8]) -> Result<(Vec<u8>, bool)> {
        let mut encrypted = 0;
        // SAFETY: as in `seal`.
        let (_, plain) = self.library.call(0, |minor, output| unsafe {
            (self.library.gss_unwrap)(minor, self.context, &Buffer::of(sealed), output, &mut encrypted, null_mut())
        })?;
        Ok((plain, encrypted != 0))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: each handle is released once, and the library checks them for null.
        unsafe {
            (self.library.gss_delete_sec_context)(&mut 0, &mut self.context, null_mut());
            (self.library.gss_release_cred)(&mut 0, &mut self.credential);
            (self.library.gss_release_name)(&mut 0, &mut self.service);
            (self.library.gss_release_name)(&mut 0, &mut self.client);
        }
    }
}

/// The library takes the place of its settings only from the environment, which a lone thread may change.
pub fn set_variable(name: &str, value: &str) -> std::io::Result<()> {
    if std::fs::read_dir("/proc/self/task")?.count() != 1 {
        return Err(std::io::Error::other("other threads have started"));
    }
    // SAFETY: no other thread exists that could be reading the environment.
    unsafe { std::env::set_var(name, value) };
    Ok(())
}
