//! The actor that owns the store and the Runs in memory, and puts all changes in one order.
//!
//! It never waits on a process or the network: those are tasks of their own ([`effects`]), which
//! come back here through a [`Handle`].

mod code_effects;
mod draft;
mod effects;
mod handle;
mod job;
mod outages;

use std::{
    collections::{BTreeSet, HashMap, hash_map::Entry},
    path::PathBuf,
    pin::pin,
    time::{Duration, Instant},
};

use model::{Assembly, Event, Recorded, Refusal, Run, RunId, RunInfo, Steer, Timestamp, Troubles};
use tokio::sync::{mpsc, watch};
use tokio_util::task::TaskTracker;

use self::effects::Effects;
pub(crate) use self::{
    draft::Draft,
    handle::{Handle, RunLink, Writes},
    job::{Ended, Job, Talk},
};
use crate::{
    Environment, Error, Result, clock, folders,
    orca::Orca,
    store::{Durability, RunKey, Store},
};

/// Finished Runs kept in memory in case they are asked for again.
const SPARE_RUNS: usize = 4;
/// After one or two of these without a message, memory is given back.
const QUIET: Duration = Duration::from_secs(2);
/// How long to leave a store alone that has refused a write.
const STORE_RETRY: Duration = Duration::from_secs(1);

type Message = Box<dyn FnOnce(&mut Coordinator) + Send>;

pub(crate) struct Coordinator {
    pub store: Store,
    runs: HashMap<RunId, Loaded>,
    environments: HashMap<RunId, Environment>,
    world: World,
    /// Changes whenever a Run's summary may have.
    pub summaries: watch::Sender<()>,
    /// The Runs that have changed, while somebody collects them.
    pub changed: watch::Sender<BTreeSet<RunId>>,
    pub herald: crate::fleet::Herald,
    /// Nothing new starts any more.
    pub closing: bool,
    store_failed_at: Option<Instant>,
}

/// What effects need in order to act.
#[derive(Clone)]
pub(crate) struct World {
    pub home: PathBuf,
    pub orca: Orca,
    pub coordinator: Handle,
    /// Everything that a shutdown waits for.
    pub tasks: TaskTracker,
    pub leases: crate::leases::Leases,
    pub troubles: watch::Sender<Troubles>,
}

impl World {
    /// Sets or clears one trouble. A new one is logged.
    pub fn report(&self, which: fn(&mut Troubles) -> &mut Option<String>, trouble: Option<String>) {
        self.troubles.send_if_modified(|troubles| {
            let is_news = *which(troubles) != trouble;
            if let Some(why) = trouble.as_ref().filter(|_| is_news) {
                tracing::warn!("{why}");
            }
            *which(troubles) = trouble;
            is_news
        });
    }
}

struct Loaded {
    key: Option<RunKey>,
    run: Run,
    link: RunLink,
    effects: Effects,
    /// The inbox items that are no news.
    announced: std::collections::HashSet<model::ItemId>,
    followers: usize,
    used_at: Instant,
}

fn note_change(changed: &watch::Sender<BTreeSet<RunId>>, id: &RunId) {
    if !changed.is_closed() {
        changed.send_if_modified(|ids| ids.insert(id.clone()));
    }
}

impl Coordinator {
    /// Takes up the Runs that an earlier server left, and starts the actor.
    pub fn start(home: PathBuf, orca: Orca) -> Result<World> {
        let store = Store::open(&folders::database(&home))?;
        let (sender, mailbox) = mpsc::unbounded_channel();
        let world = World {
            home,
            orca,
            coordinator: Handle::new(sender),
            tasks: TaskTracker::new(),
            leases: Default::default(),
            troubles: watch::Sender::default(),
        };
        let mut coordinator = Self {
            store,
            runs: HashMap::new(),
            environments: HashMap::new(),
            world: world.clone(),
            summaries: watch::Sender::new(()),
            changed: watch::Sender::default(),
            herald: Default::default(),
            closing: false,
            store_failed_at: None,
        };
        for id in coordinator.store.needing_attention()? {
            let loaded = coordinator.load(&id)?;
            effects::end_leftovers(&loaded.run, &world);
            let taken_up = coordinator.change(&id, Durability::Crash, |draft| {
                if draft.assembly == Assembly::Underway {
                    draft.emit(Event::Assembly(Assembly::CutShort));
                }
            });
            // On a full disk it still serves, so that a person can see why and delete old Runs.
            if taken_up.is_err() {
                coordinator.act(&id);
            }
        }
        let actor = tokio::spawn(coordinator.serve(mailbox));
        // A server without its coordinator would hold the lock and do nothing; the next one recovers.
        tokio::spawn(async {
            if actor.await.is_err_and(|error| error.is_panic()) {
                std::process::abort();
            }
        });
        Ok(world)
    }

    async fn serve(mut self, mut mailbox: mpsc::UnboundedReceiver<Message>) {
        let mut quiet = pin!(tokio::time::sleep(QUIET));
        let (mut was_busy, mut is_tidy) = (false, true);
        loop {
            let wait = self.time_to_next_deadline();
            tokio::select! {
                biased;
                () = tokio::time::sleep(wait.unwrap_or_default()), if wait.is_some() => self.meet_deadlines(),
                message = mailbox.recv() => {
                    let Some(message) = message else { return };
                    message(&mut self);
                    (was_busy, is_tidy) = (true, false);
                }
                () = &mut quiet, if !is_tidy => {
                    is_tidy = !std::mem::take(&mut was_busy);
                    if is_tidy {
                        self.give_memory_back();
                    }
                    quiet.as_mut().reset(tokio::time::Instant::now() + QUIET);
                }
            }
        }
    }

    fn give_memory_back(&mut self) {
        self.keep_spare_runs(0);
        self.store.drop_cache();
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        #[expect(unsafe_code, reason = "glibc keeps freed memory until it is asked for it")]
        // SAFETY: it has no preconditions.
        unsafe {
            nix::libc::malloc_trim(0);
        }
    }

    fn deadlines(&self) -> impl Iterator<Item = (&RunId, Timestamp)> {
        self.runs.iter().filter_map(|(id, loaded)| Some((id, loaded.run.next_deadline()?)))
    }

    fn time_to_next_deadline(&self) -> Option<Duration> {
        let due =
            Duration::from_millis(self.deadlines().map(|(_, at)| at).min()?.since(clock::now()).0);
        Some(
            due.max(
                self.store_failed_at
                    .map_or(Duration::ZERO, |at| STORE_RETRY.saturating_sub(at.elapsed())),
            ),
        )
    }

    fn meet_deadlines(&mut self) {
        let now = clock::now();
        let due: Vec<_> =
            self.deadlines().filter(|&(_, at)| at <= now).map(|(id, _)| id.clone()).collect();
        for id in due {
            // A failure is logged, and the deadline comes round again.
            self.change(&id, Durability::Crash, |_| ()).ok();
        }
    }

    fn load(&mut self, id: &RunId) -> Result<&mut Loaded> {
        if !self.runs.contains_key(id) {
            let (key, run) = self.store.load(id)?.ok_or_else(|| Error::NoSuchRun(id.clone()))?;
            self.admit(Some(key), run);
        }
        let loaded = self.runs.get_mut(id).expect("just admitted");
        loaded.used_at = Instant::now();
        Ok(loaded)
    }

    fn keep_spare_runs(&mut self, count: usize) {
        let mut spare: Vec<_> = self
            .runs
            .values()
            .filter(|loaded| loaded.followers == 0 && !loaded.run.needs_attention())
            .collect();
        spare.sort_by_key(|loaded| std::cmp::Reverse(loaded.used_at));
        let unwanted: Vec<_> =
            spare.iter().skip(count).map(|loaded| loaded.run.id().clone()).collect();
        self.runs.retain(|id, _| !unwanted.contains(id));
    }

    fn admit(&mut self, key: Option<RunKey>, run: Run) {
        self.keep_spare_runs(SPARE_RUNS);

        if let Entry::Vacant(slot) = self.runs.entry(run.id().clone()) {
            let link = RunLink::new(self.world.coordinator.clone(), &run);
            slot.insert(Loaded {
                key,
                link,
                effects: Effects::new(&run),
                announced: run.inbox().into_iter().map(|item| item.id).collect(),
                run,
                followers: 0,
                used_at: Instant::now(),
            });
        }
    }

    pub fn run(&mut self, id: &RunId) -> Result<&Run> {
        Ok(&self.load(id)?.run)
    }

    /// Those in memory, which include every one that needs attention.
    pub fn loaded_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().map(|loaded| &loaded.run)
    }

    pub fn events_after(&mut self, id: &RunId, seq: u64) -> Result<Vec<Recorded>> {
        self.load(id)?.key.map_or(Ok(Vec::new()), |key| self.store.events_after(key, seq))
    }

    /// The way to a task's live conversation.
    pub fn steering(&mut self, id: &RunId, task: &str) -> Result<Option<mpsc::Sender<Steer>>> {
        let Loaded { run, effects, .. } = self.load(id)?;
        let index = run.find(task).ok_or_else(|| Refusal::NoSuchTask(task.into()))?;
        Ok(effects.steering(run, index))
    }

    pub fn environment(&self, id: &RunId) -> Option<&Environment> {
        self.environments.get(id)
    }

    /// Takes effect with the Run's next [`Coordinator::change`].
    pub fn set_environment(&mut self, id: &RunId, environment: Option<Environment>) {
        match environment {
            Some(environment) => self.environments.insert(id.clone(), environment),
            None => self.environments.remove(id),
        };
    }

    /// Keeps the Run in memory, and in step with Orca, until [`Coordinator::unfollow`].
    pub fn follow(&mut self, id: &RunId) -> Result<RunLink> {
        let loaded = self.load(id)?;
        loaded.followers += 1;
        let link = loaded.link.clone();
        self.act(id);
        Ok(link)
    }

    pub fn unfollow(&mut self, link: &RunLink) {
        // A Run that was deleted and read from Orca again has other followers.
        let id = link.id();
        if let Some(loaded) = self.runs.get_mut(id).filter(|loaded| loaded.link.is(link)) {
            loaded.followers -= 1;
            self.act(id);
        }
    }

    /// Like [`Coordinator::change`], but first makes the Run if it is not stored yet.
    pub fn create<T>(
        &mut self,
        info: RunInfo,
        durability: Durability,
        write: impl FnOnce(&mut Draft<'_>) -> T,
    ) -> Result<T> {
        let id = info.id.clone();
        if let Err(Error::NoSuchRun(_)) = self.load(&id) {
            self.admit(None, Run::new(info));
        }
        self.change(&id, durability, write)
    }

    /// The one way a Run changes: `write`'s events and all that follow from them are stored in one
    /// transaction, and only then acted on.
    pub fn change<T>(
        &mut self,
        id: &RunId,
        durability: Durability,
        write: impl FnOnce(&mut Draft<'_>) -> T,
    ) -> Result<T> {
        let was_active = self.load(id)?.run.is_active();
        let outages = if was_active { Vec::new() } else { self.outages_around(id) };
        let loaded = self.runs.get_mut(id).expect("just loaded");
        let mut draft = Draft::new(&mut loaded.run);
        let value = write(&mut draft);
        outages::adopt(&mut draft, outages);
        if draft.is_active() && draft.environment_lost == self.environments.contains_key(id) {
            draft.emit(if draft.environment_lost {
                Event::EnvironmentSupplied
            } else {
                Event::EnvironmentLost
            });
        }
        let events = draft.settle();

        if !events.is_empty() || loaded.key.is_none() {
            crate::context::write(&self.world.home, &loaded.run, &events);
            let stored = self.store.append(loaded.key, &loaded.run, &events, durability);
            let trouble = stored.as_ref().err().map(|error| {
                format!("{error}. Runs wait, and go on by themselves once it can be written")
            });
            self.world.report(|troubles| &mut troubles.store, trouble);
            match stored {
                Ok(key) => loaded.key = Some(key),
                Err(error) => {
                    self.roll_back(id);
                    return Err(error);
                }
            }
            loaded.link.announce(loaded.run.seq);
            note_change(&self.changed, id);
            self.summaries.send_replace(());
            self.herald.announce(&loaded.run, &events, &mut loaded.announced);
        }
        self.act(id);
        self.share_outages(id, &events);
        Ok(value)
    }

    fn act(&mut self, id: &RunId) {
        if let Some(loaded) = self.runs.get_mut(id) {
            loaded.effects.reconcile(
                &loaded.run,
                &loaded.link,
                self.environments.get(id),
                &self.world,
            );
            loaded.effects.keep_session(
                &loaded.run,
                loaded.followers > 0,
                &loaded.link,
                &self.world,
            );
        }
    }

    /// Forgets a Run that needs no attention.
    pub fn delete(&mut self, id: &RunId) -> Result<()> {
        if let Some(key) = self.load(id)?.key {
            self.store.delete(key)?;
        }
        self.runs.remove(id);
        self.environments.remove(id);
        note_change(&self.changed, id);
        self.summaries.send_replace(());
        Ok(())
    }

    fn roll_back(&mut self, id: &RunId) {
        self.store_failed_at = Some(Instant::now());
        match (self.store.load(id), self.runs.get_mut(id)) {
            (Ok(Some((_, stored))), Some(loaded)) => loaded.run = stored,
            _ => drop(self.runs.remove(id)),
        }
    }

    /// Ends the Run's attempts without waiting for the store to take that.
    pub fn halt_unrecorded(&self, id: &RunId) {
        self.runs.get(id).into_iter().for_each(|loaded| loaded.effects.halt_all());
    }

    /// Ends what outlives attempts: sessions with Orca, and processes left in the background.
    pub fn let_go(&mut self) {
        self.runs.values_mut().for_each(|loaded| loaded.effects.let_go());
    }
}
