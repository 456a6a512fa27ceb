//! The processes that train one model together, and the little that they tell each other.
//!
//! Every method that involves the others must be called by all of them, in the same order.

use once_cell::sync::OnceCell;
use playlike_core::Shard;

use crate::EngineError;

/// Where Open MPI, MPICH and `srun` say how many copies of the command they started.
const SIZE_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

static JOINED: OnceCell<Ranks> = OnceCell::new();

/// This process among them. The default is a process on its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ranks {
    /// Its rank and their number, which are also its part of each batch.
    pub part: Shard,
    /// Its rank among those on its machine.
    pub local: usize,
}

/// Dropping it waits for the other ranks to finish.
pub struct Membership {
    _universe: Option<transport::Universe>,
}

impl Drop for Membership {
    /// After a panic they never would.
    fn drop(&mut self) {
        if std::thread::panicking() {
            Ranks::current().abort();
        }
    }
}

impl Ranks {
    /// Meets the other copies of this command, if a launcher has started any.
    pub fn join() -> Result<Membership, EngineError> {
        let started = SIZE_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse::<usize>().ok());
        let Some(started) = started.filter(|&count| count > 1) else { return Ok(Membership { _universe: None }) };
        let (universe, ranks) = transport::start(started)?;
        JOINED.get_or_init(|| ranks);
        Ok(Membership { _universe: Some(universe) })
    }

    pub fn current() -> Self {
        JOINED.get().copied().unwrap_or_default()
    }

    /// The leader alone writes and prints.
    pub fn is_leader(self) -> bool {
        self.part.index() == 0
    }

    pub fn is_alone(self) -> bool {
        self.part.is_whole()
    }

    /// Ends the other ranks, which would wait for this one for ever, and with them this one.
    pub fn abort(self) {
        if !self.is_alone() {
            transport::abort();
        }
    }

    /// Replaces each number by its sum over the ranks.
    pub(crate) fn sum(self, values: &mut [f32]) {
        if !self.is_alone() {
            transport::sum(values);
        }
    }

    /// Returns once all have come here, which may take hours.
    pub fn wait(self) {
        if !self.is_alone() {
            transport::wait();
        }
    }

    /// Each rank's `bytes`, of which all have equally many.
    pub(crate) fn gather(self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let slot = |shard: Shard| bytes.iter().map(move |&byte| if shard == self.part { byte.into() } else { 0.0 });
        let mut slots = Vec::from_iter(self.part.all().flat_map(slot));
        self.sum(&mut slots);
        slots.chunks(bytes.len()).map(|slot| slot.iter().map(|&byte| byte as u8).collect()).collect()
    }

    /// The leader's answer, so that nobody reads what the leader is changing.
    pub fn ask_leader<E: From<EngineError>>(self, question: impl FnOnce() -> Result<bool, E>) -> Result<bool, E> {
        let answer = self.is_leader() && question()?;
        self.wait();
        Ok(self.gather(&[answer.into()])[0] == [1])
    }

    /// For work that writes what is missing: the others then find it all there.
    pub fn leader_first<T, E: From<EngineError>>(self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if !self.is_leader() {
            self.wait();
        }
        let result = work()?;
        if self.is_leader() {
            self.wait();
        }
        Ok(result)
    }
}

#[cfg(feature = "mpi")]
mod transport {
    use std::time::Duration;

    use mpi::collective::SystemOperation;
    pub use mpi::environment::Universe;
    use mpi::topology::SimpleCommunicator;
    use mpi::traits::{Communicator, CommunicatorCollectives};

    use super::{EngineError, Ranks, Shard};

    /// 64 MiB. MPI counts in 32 bits, and takes as much memory again for a sum.
    const NUMBERS_AT_ONCE: usize = 1 << 24;
    const NAP: Duration = Duration::from_millis(2);

    pub fn start(started: usize) -> Result<(Universe, Ranks), EngineError> {
        // A step runs on whichever of the pool's threads is free.
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Serialized).expect("ranks join only once");
        let world = universe.world();
        let part = Shard::new(world.rank() as u64, world.size() as u64).filter(|part| part.count() == started);
        let part = part.ok_or(EngineError::Ranks(format!(
            "{started} copies of this command were started, and MPI joined {} of them; \
             use `srun --mpi=pmix`, or the `mpirun` of the MPI that playlike was built with",
            world.size()
        )))?;
        let local = world.split_shared(0).rank() as usize;
        Ok((universe, Ranks { part, local }))
    }

    pub fn sum(values: &mut [f32]) {
        for values in values.chunks_mut(NUMBERS_AT_ONCE) {
            let own = values.to_vec();
            SimpleCommunicator::world().all_reduce_into(&own[..], values, SystemOperation::sum());
        }
    }

    /// A plain barrier spins, and would take the cores that the leader is working on.
    pub fn wait() {
        let mut barrier = SimpleCommunicator::world().immediate_barrier();
        while let Err(unfinished) = barrier.test() {
            barrier = unfinished;
            std::thread::sleep(NAP);
        }
    }

    pub fn abort() {
        SimpleCommunicator::world().abort(1)
    }
}

/// Since `start` fails, every process is alone.
#[cfg(not(feature = "mpi"))]
mod transport {
    use super::{EngineError, Ranks};

    pub enum Universe {}

    pub fn start(started: usize) -> Result<(Universe, Ranks), EngineError> {
        Err(EngineError::Ranks(format!(
            "{started} copies of this command were started, and this build has no MPI; \
             build with `--features mpi`, or start one"
        )))
    }

    pub fn sum(_: &mut [f32]) {}
    pub fn wait() {}
    pub fn abort() {}
}
