//! A call on a thread of its own, so that the caller is free to show its progress and to interrupt it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::Duration;
use std::{process, thread};

use playlike_core::interrupt::Interrupt;
use playlike_core::panics;
use playlike_core::progress::{Progress, Task, Unit};
use playlike_core::text::printable;

use super::log::keep_log;
use super::{Failure, FailureKind};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Dropping it interrupts the work.
pub struct Job<T> {
    watch: Arc<Watch>,
    outcome: Mutex<Receiver<Result<T, Failure>>>,
}

/// What a job's work reports its progress to.
#[derive(Default)]
pub struct Watch {
    interrupt: Interrupt,
    tasks: Mutex<Vec<Weak<TaskState>>>,
    started: AtomicU64,
}

#[derive(Clone)]
pub struct TaskView {
    /// Among the job's tasks.
    pub number: u64,
    pub label: String,
    /// `None` for bytes.
    pub unit: Option<&'static str>,
    pub done: u64,
    pub total: Option<u64>,
    pub status: String,
}

struct TaskState {
    view: Mutex<TaskView>,
    interrupt: Interrupt,
}

/// Nothing that these locks guard is left half changed.
fn locked<T>(lock: &Mutex<T>) -> MutexGuard<'_, T> {
    lock.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce(&Watch) -> Result<T, Failure> + Send + 'static) -> Result<Self, Failure> {
        require_same_process()?;
        keep_log();
        let (watch, (sender, receiver)) = (Arc::<Watch>::default(), channel());
        let shared = watch.clone();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(shared.guard(work)).ok())?;
        Ok(Self { watch, outcome: receiver.into() })
    }

    /// `None` if the work is not done by then. It gives the outcome once.
    pub fn wait(&self, at_most: Duration) -> Option<Result<T, Failure>> {
        locked(&self.outcome).recv_timeout(at_most).ok()
    }

    /// Tells whether the work has ended by then.
    pub fn interrupt(&self, at_most: Duration) -> bool {
        self.watch.interrupt.ask();
        !matches!(locked(&self.outcome).recv_timeout(at_most), Err(RecvTimeoutError::Timeout))
    }

    /// Those that are under way.
    pub fn tasks(&self) -> Vec<TaskView> {
        let mut tasks = locked(&self.watch.tasks);
        tasks.retain(|task| task.strong_count() > 0);
        tasks.iter().filter_map(Weak::upgrade).map(|task| locked(&task.view).clone()).collect()
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.watch.interrupt.ask();
    }
}

/// A forked child has its parent's pool of threads without the threads, and would wait for them for ever.
pub(super) fn require_same_process() -> Result<(), Failure> {
    static OWNER: OnceLock<u32> = OnceLock::new();
    match *OWNER.get_or_init(process::id) == process::id() {
        true => Ok(()),
        false => Err(Failure::of_settings(
            "this process was forked after playlike had started its threads; start it with \"spawn\". \
             `batches` needs no DataLoader workers, as it has threads of its own",
        )),
    }
}

impl Watch {
    /// No panic gets past this.
    pub(super) fn guard<T>(&self, work: impl FnOnce(&Self) -> Result<T, Failure>) -> Result<T, Failure> {
        self.interrupt.watch(|| work(self)).unwrap_or_else(|cause| {
            Err(Failure::new(FailureKind::Internal, format!("a fault in playlike: {}", panics::message(&*cause))))
        })
    }
}

impl Progress for Watch {
    fn start(&self, label: &str, unit: Unit, done: u64, total: Option<u64>) -> Box<dyn Task> {
        let (number, unit) = (
            self.started.fetch_add(1, Ordering::Relaxed),
            if let Unit::Items(name) = unit { Some(name) } else { None },
        );
        let view = TaskView { number, label: printable(label), unit, done, total, status: String::new() };
        let task = Arc::new(TaskState { view: view.into(), interrupt: self.interrupt.clone() });
        locked(&self.tasks).push(Arc::downgrade(&task));
        Box::new(WatchedTask(task))
    }
}

struct WatchedTask(Arc<TaskState>);

impl Task for WatchedTask {
    fn advance(&self, units: u64) {
        locked(&self.0.view).done += units;
        self.0.interrupt.point();
    }

    fn status(&self, text: String) {
        locked(&self.0.view).status = printable(&text);
    }
}
