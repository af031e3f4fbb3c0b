//! Times on the device's clock.

use super::backend::{Error, Result};
use super::capture::PROFILING;
use super::device::Device;
use super::outcome::Outcome;
use std::io;
use std::time::Duration;

/// When each launch of some work ran: see [`Device::profile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile<R = ()> {
    /// The entry point and the time of each launch, in the order of submission.
    pub launches: Vec<(String, Duration)>,
    /// When each of them started, after the first.
    pub starts: Vec<Duration>,
    /// What the work returned.
    pub value: R,
}

impl Device {
    /// Runs `work`, waits for what it submitted, and gives the time that took on the device's clock.
    ///
    /// If `work` returns a value, this gives `(value, time)`.
    pub fn time<R: Outcome>(&self, work: impl FnOnce() -> Result<R>) -> Result<R::With<Duration>> {
        self.forbid_recording("timing")?;
        let stop = self.backend().start_timer()?;
        let (value, time) = (work()?, stop()?);
        self.0.report().map(|()| value.with(time))
    }

    /// Runs `work`, and gives the time of each launch that it makes on this device from this thread.
    ///
    /// Only the end is waited for, so launches are batched and overlap as they otherwise would.
    pub fn profile<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<Profile<R>> {
        self.forbid_recording("profiling")?;
        let nested = || Error::Invalid("this thread is being profiled already".into());
        let (value, timings) = PROFILING.gather(self.0.id, nested, work)?;
        self.wait()?;
        let (mut profile, mut first) = (Profile { launches: vec![], starts: vec![], value }, None);
        for (name, stopwatch) in timings {
            let span = stopwatch()?;
            profile.starts.push(span.start.saturating_sub(*first.get_or_insert(span.start)));
            profile.launches.push((name.into(), span.end.saturating_sub(span.start)));
        }
        Ok(profile)
    }
}

impl<R> Profile<R> {
    /// Writes it in the Trace Event format, as JSON that Perfetto opens.
    pub fn write_trace(&self, mut to: impl io::Write) -> io::Result<()> {
        let micros = |time: &Duration| time.as_nanos() as f64 / 1e3;
        let event = |((name, time), start): (&(String, Duration), &Duration)| {
            let escape = |unit: u16| match u8::try_from(unit).map(char::from) {
                Ok(plain) if plain.is_ascii_alphanumeric() || plain == '_' => plain.to_string(),
                _ => format!("\\u{unit:04x}"),
            };
            let name: String = name.encode_utf16().map(escape).collect();
            let (start, time) = (micros(start), micros(time));
            format!(r#"{{"name":"{name}","ph":"X","pid":1,"tid":1,"ts":{start},"dur":{time}}}"#)
        };
        let events: Vec<String> = self.launches.iter().zip(&self.starts).map(event).collect();
        writeln!(to, "{{\"traceEvents\":[\n{}\n]}}", events.join(",\n"))
    }
}
