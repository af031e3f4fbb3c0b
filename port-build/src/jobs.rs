//! Parallel work under cargo's jobserver.

use jobserver::Client;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError, mpsc};
use std::{panic, thread};

static CLIENT: LazyLock<Option<Client>> = LazyLock::new(|| {
    // SAFETY: this runs once, and only in a build script, to which cargo passes the descriptors
    // that the variable names.
    let inherited = crate::cargo::out_dir().and_then(|_| unsafe { Client::from_env() });
    inherited.or_else(|| Client::new(cores() - 1).ok())
});

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Applies `work` to every item, on as many threads as the jobserver grants.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results = Vec::from_iter(items.iter().map(|_| Mutex::new(None)));
    for_each(items.len(), &|index| {
        let result = work(&items[index]);
        *results[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    });
    results.into_iter().filter_map(|result| result.into_inner().ok()?).collect()
}

/// Not generic, so that the code for threads is compiled once.
fn for_each(count: usize, work: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let drain = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.take_while(|&index| index < count).for_each(work);
    };
    let extra_threads = count.min(cores()).saturating_sub(1);
    let (sender, tokens) = mpsc::channel();
    let tokens = Mutex::new(tokens);
    let broker = CLIENT
        .clone()
        .filter(|_| extra_threads > 0)
        .and_then(|client| client.into_helper_thread(move |token| drop(sender.send(token))).ok());

    thread::scope(|scope| {
        let mut workers = Vec::new();
        for broker in broker.iter().cycle().take(extra_threads) {
            broker.request_token();
            workers.push(scope.spawn(|| {
                let token = tokens.lock().ok()?.recv().ok()?;
                token.ok().map(|_held| drain())
            }));
        }
        // This thread owns a token already. Dropping the broker wakes those that got none.
        drain();
        drop(broker);
        for worker in workers {
            worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        }
    });
}
