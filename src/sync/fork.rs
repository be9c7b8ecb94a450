//! A process-wide registry of values that must be in a consistent state at every `fork`.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::alloc;
use crate::error::Error;

static FORK_GENERATION: AtomicUsize = AtomicUsize::new(1);

/// Returns a nonzero number that is greater in the child of a `fork` than in its parent, provided
/// that a value was registered before the fork.
#[inline(always)]
pub fn get_fork_generation() -> usize {
    FORK_GENERATION.load(Ordering::Relaxed)
}

pub trait ForkHandler: Sync + 'static {
    /// Runs before the fork. It must not wait for a thread that waits for another handler.
    fn prepare_fork(&self);
    /// Runs after the fork, in both processes.
    fn finish_fork(&self, is_child: bool);
}

/// A heap-allocated value whose [`ForkHandler`] methods run at each `fork` until it is dropped.
pub struct Registered<T: ForkHandler>(NonNull<registry::Node<T>>);

// SAFETY: this type owns its `T` as a `Box` would, and the registry only uses `&T`, which is `Sync`.
unsafe impl<T: ForkHandler + Send> Send for Registered<T> {}
// SAFETY: a shared reference gives access only to `&T`.
unsafe impl<T: ForkHandler> Sync for Registered<T> {}

impl<T: ForkHandler> Registered<T> {
    pub const HEAP_BYTES: usize = size_of::<registry::Node<T>>();

    pub fn new(value: T) -> Result<Self, Error> {
        registry::install_handlers()?;
        let node = NonNull::from(Box::leak(alloc::allocate_box(registry::Node::new(value))?));
        // SAFETY: the node is new, and `drop` unlinks it before freeing it.
        unsafe { registry::link(node) };
        Ok(Self(node))
    }
}

impl<T: ForkHandler> Deref for Registered<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the node is valid until `drop`, and is only accessed through shared references.
        unsafe { &self.0.as_ref().value }
    }
}

impl<T: ForkHandler> Drop for Registered<T> {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box and linked it. After `unlink`, no other pointer remains.
        unsafe {
            registry::unlink(self.0);
            drop(Box::from_raw(self.0.as_ptr()));
        }
    }
}

/// An intrusive doubly linked list, so that registering takes constant time and cannot fail.
#[cfg(not(loom))]
mod registry {
    use std::cell::Cell;
    use std::ptr::NonNull;
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::{Acquire, Release};

    use super::ForkHandler;
    use crate::sync::thread_lock::ThreadLock;
    use crate::sys;

    type Link = Cell<Option<NonNull<Node<dyn ForkHandler>>>>;

    pub struct Node<T: ?Sized> {
        previous: Link,
        next: Link,
        pub value: T,
    }

    impl<T> Node<T> {
        pub fn new(value: T) -> Self {
            Self { previous: Cell::new(None), next: Cell::new(None), value }
        }
    }

    struct Registry {
        lock: ThreadLock,
        head: Link,
    }

    // SAFETY: every link is accessed only by the thread that holds `lock`.
    unsafe impl Sync for Registry {}

    static REGISTRY: Registry = Registry { lock: ThreadLock::new(), head: Cell::new(None) };

    /// `Once` is not used, because a `fork` during its initialization would block the child
    /// forever. Racing threads can therefore install the handlers twice, which the handlers allow.
    pub fn install_handlers() -> std::io::Result<()> {
        static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
        if !IS_INSTALLED.load(Acquire) {
            sys::register_fork_handlers(prepare_fork, finish_fork::<false>, finish_fork::<true>)?;
            IS_INSTALLED.store(true, Release);
        }
        Ok(())
    }

    /// # Safety
    /// `node` must not be linked, and must stay valid until it is passed to [`unlink`].
    pub unsafe fn link(node: NonNull<Node<dyn ForkHandler>>) {
        let _guard = REGISTRY.lock.lock();
        let next = REGISTRY.head.replace(Some(node));
        // SAFETY: linked nodes are valid, and the lock is held.
        unsafe {
            node.as_ref().next.set(next);
            next.inspect(|next| next.as_ref().previous.set(Some(node)));
        }
    }

    /// # Safety
    /// `node` must be linked.
    pub unsafe fn unlink(node: NonNull<Node<dyn ForkHandler>>) {
        let _guard = REGISTRY.lock.lock();
        // SAFETY: linked nodes are valid, and the lock is held.
        unsafe {
            let (previous, next) = (node.as_ref().previous.get(), node.as_ref().next.get());
            previous.map_or(&REGISTRY.head, |previous| &previous.as_ref().next).set(next);
            next.inspect(|next| next.as_ref().previous.set(previous));
        }
    }

    fn for_each_handler(visit: impl Fn(&dyn ForkHandler)) {
        assert!(REGISTRY.lock.is_owned_by_current_thread());
        let mut link = &REGISTRY.head;
        // SAFETY: linked nodes are valid, and this thread holds the lock.
        while let Some(node) = link.get().map(|node| unsafe { node.as_ref() }) {
            visit(&node.value);
            link = &node.next;
        }
    }

    extern "C" fn prepare_fork() {
        if !REGISTRY.lock.is_owned_by_current_thread() {
            REGISTRY.lock.acquire();
            for_each_handler(|handler| handler.prepare_fork());
        }
    }

    extern "C" fn finish_fork<const IS_CHILD: bool>() {
        if REGISTRY.lock.is_owned_by_current_thread() {
            for_each_handler(|handler| handler.finish_fork(IS_CHILD));
            if IS_CHILD {
                super::FORK_GENERATION.fetch_add(1, Release);
                REGISTRY.lock.reset_after_fork();
            }
            REGISTRY.lock.release();
        }
    }
}

/// The model checker has no `fork`, and its atomics cannot be static.
#[cfg(loom)]
mod registry {
    pub struct Node<T> {
        pub value: T,
    }

    impl<T> Node<T> {
        pub fn new(value: T) -> Self {
            Self { value }
        }
    }

    pub fn install_handlers() -> std::io::Result<()> {
        Ok(())
    }

    pub unsafe fn link<T>(_node: T) {}

    pub unsafe fn unlink<T>(_node: T) {}
}
