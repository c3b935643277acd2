//! A disk that fails at a chosen step, and knows what a power cut would lose. It keeps real files, and syncs none.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;

use crate::ledger::disk::{Disk, RealDisk};

#[derive(Default)]
pub struct Faulty {
    /// Syncs wait while a test holds this.
    pub stall: Mutex<()>,
    syncs: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    steps: usize,
    /// The steps that fail.
    failing: std::ops::Range<usize>,
    /// A failed sync loses what it should have saved, as on Linux.
    forgetful: bool,
    /// Each file that was written, and how much of it is synced.
    files: Vec<(File, u64)>,
    /// Changes of names since the folder was synced.
    naming: Vec<Naming>,
}

enum Naming {
    Created(PathBuf),
    Renamed { from: PathBuf, to: PathBuf, replaced: Option<Vec<u8>> },
    Removed(PathBuf, Vec<u8>),
}

impl Faulty {
    pub fn sound() -> Self {
        Self::default()
    }

    /// Does half of step `step`, and nothing after it.
    pub fn killed_at(step: usize) -> Self {
        Self { state: Mutex::new(State { failing: step..usize::MAX, ..State::default() }), ..Self::default() }
    }

    pub fn failing(steps: std::ops::Range<usize>) -> Self {
        Self { state: Mutex::new(State { failing: steps, forgetful: true, ..State::default() }), ..Self::default() }
    }

    pub fn has_failed(&self) -> bool {
        let state = self.state.lock();
        state.steps > state.failing.start
    }

    pub fn syncs(&self) -> usize {
        self.syncs.load(SeqCst)
    }

    /// Loses some of what was not synced.
    pub fn cut_power(&self, random: &mut fastrand::Rng) {
        let state = &mut *self.state.lock();
        for (file, synced) in &state.files {
            file.set_len(random.u64(*synced..=file.metadata().unwrap().len())).unwrap();
        }
        for naming in state.naming.drain(random.usize(..=state.naming.len())..).rev() {
            match naming {
                Naming::Created(path) => fs::remove_file(path).unwrap(),
                Naming::Removed(path, bytes) => fs::write(path, bytes).unwrap(),
                Naming::Renamed { from, to, replaced } => {
                    fs::rename(&to, from).unwrap();
                    replaced.into_iter().for_each(|bytes| fs::write(&to, bytes).unwrap());
                }
            }
        }
    }
}

impl State {
    fn step(&mut self) -> io::Result<()> {
        self.steps += 1;
        if self.failing.contains(&(self.steps - 1)) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn synced(&mut self, file: &File) -> &mut u64 {
        let inode = |file: &File| file.metadata().unwrap().ino();
        let at = self.files.iter().position(|(known, _)| inode(known) == inode(file)).unwrap_or_else(|| {
            self.files.push((file.try_clone().unwrap(), file.metadata().unwrap().len()));
            self.files.len() - 1
        });
        &mut self.files[at].1
    }
}

impl Disk for Faulty {
    fn create(&self, path: &Path) -> io::Result<File> {
        let mut state = self.state.lock();
        state.step()?;
        state.naming.extend((!path.exists()).then(|| Naming::Created(path.to_owned())));
        RealDisk.create(path).inspect(|file| *state.synced(file) = 0)
    }

    fn write(&self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut state = self.state.lock();
        state.synced(file);
        match state.step() {
            Ok(()) => RealDisk.write(file, bytes, offset),
            Err(error) if state.steps > state.failing.start + 1 => Err(error),
            Err(error) => RealDisk.write(file, &bytes[..bytes.len() / 2], offset).and(Err(error)),
        }
    }

    fn truncate(&self, file: &File, length: u64) -> io::Result<()> {
        let mut state = self.state.lock();
        state.step()?;
        let synced = state.synced(file);
        *synced = length.min(*synced);
        RealDisk.truncate(file, length)
    }

    fn sync(&self, file: &File) -> io::Result<()> {
        self.syncs.fetch_add(1, SeqCst);
        drop(self.stall.lock());
        let (mut state, length) = (self.state.lock(), file.metadata()?.len());
        let (outcome, forgetful) = (state.step(), state.forgetful);
        let synced = state.synced(file);
        match outcome {
            Ok(()) => *synced = length,
            Err(_) if forgetful => file.write_all_at(&vec![0; (length - *synced) as usize], *synced)?,
            Err(_) => {}
        }
        outcome
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.state.lock();
        state.step()?;
        state.naming.push(Naming::Renamed { from: from.into(), to: to.into(), replaced: fs::read(to).ok() });
        RealDisk.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut state = self.state.lock();
        state.step()?;
        state.naming.push(Naming::Removed(path.into(), fs::read(path)?));
        RealDisk.remove(path)
    }

    fn sync_folder(&self, _folder: &Path) -> io::Result<()> {
        let mut state = self.state.lock();
        state.step().map(|()| state.naming.clear())
    }
}
